import { pipeline } from 'node:stream';
import { createGunzip, gunzipSync } from 'node:zlib';
import { SMALL_FILE } from '../../disk.ts';
import { codeOf, messageOf } from '../../errors.ts';
import { checkExpansion } from '../limits.ts';
import { brokenFile } from '../readers/reader.ts';

/** The last four bytes give the unpacked size of the last member, which is mostly the only one. */
const statedSize = (end: Uint8Array): number =>
  new DataView(end.buffer, end.byteOffset, end.length).getUint32(end.length - 4, true);

/** All of a small file's contents, for a fraction of a stream's cost. Undefined if they are large or damaged. */
export function gunzipSmall(packed: Uint8Array): Buffer | undefined {
  const maxOutputLength = 8 * SMALL_FILE;
  try {
    const size = statedSize(packed);
    // Large enough for one buffer to hold all.
    const chunkSize = Math.max(size, packed.length) + 64;
    return size > maxOutputLength ? undefined : gunzipSync(packed, { maxOutputLength, chunkSize });
  } catch {
    return undefined;
  }
}

/** A gzip file states its size only at its end, so the limits are checked as it expands. */
export async function* gunzip(packed: AsyncIterable<Uint8Array>, downloadBytes: number): AsyncGenerator<Uint8Array> {
  let size = 0;
  try {
    // A failure reaches the reader through the last stream.
    for await (const chunk of pipeline(packed, createGunzip({ chunkSize: 96 * 1024 }), () => {})) {
      checkExpansion((size += (chunk as Buffer).length), downloadBytes, 'The gzip file');
      yield chunk as Buffer;
    }
  } catch (error) {
    throw codeOf(error)?.startsWith('Z_') ? brokenFile('gzip', messageOf(error)) : error;
  }
}
