import { closeSync, createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { crc32, createInflateRaw, inflateRawSync } from 'node:zlib';
import yauzl, { type Entry as MemberHeader } from 'yauzl';
import { LARGE_READS, SMALL_FILE } from '../../disk.ts';
import { isDamage, type LandfallError, messageOf, sourceError } from '../../errors.ts';
import { excerpt } from '../../text.ts';
import { checkExpansion, checkLimit } from '../limits.ts';

const STORED = 0;
const DEFLATED = 8;
const DEFLATED_64 = 9;

/** A larger read is in use for so long that its buffer grows old, and stays until the next full collection. */
const PACKED_READ_BYTES = 256 * 1024;
const INFLATED_BYTES = 1024 * 1024;

export interface ZipMember {
  name: string;
  /** The unpacked size. Reading fails as soon as it passes this. */
  size: number;
  /** The checksum is verified after the last chunk. */
  bytes(this: void): AsyncIterable<Uint8Array>;
  /** All its bytes, for a fraction of a stream's cost. Undefined if it is large, or if `bytes` may find a fault. */
  held(this: void): Buffer | undefined;
}

/** yauzl's own file reader crashes the process on a ZIP64 offset too large to seek to. This one fails the read. */
class FileReader extends yauzl.RandomAccessReader {
  constructor(private readonly file: number) {
    super();
  }

  override read(buffer: Buffer, offset: number, length: number, position: number, done: ReadCallback): void {
    if (!Number.isSafeInteger(position + length)) return done(new Error('an offset lies outside the file'));
    // A trip to the thread pool would cost several times as much as reading a member's header.
    Promise.resolve()
      .then(() => readSync(this.file, buffer, offset, length, position))
      .then((bytesRead) => done(null, bytesRead), done);
  }
}

type ReadCallback = (error: Error | null, bytesRead?: number) => void;

/** Lists a ZIP's files. None may expand beyond the limit from `downloadBytes`, so that nesting multiplies nothing. */
export async function listZip(path: string, downloadBytes = Infinity): Promise<ZipMember[]> {
  const file = openSync(path, 'r');
  try {
    const zip = await yauzl.fromRandomAccessReaderPromise(new FileReader(file), fstatSync(file).size);
    checkLimit('zipMembers', zip.entryCount, 'The archive');
    const members: ZipMember[] = [];
    for await (const header of zip.eachEntry()) {
      if (header.fileName.endsWith('/')) continue;
      const { fileDataStart } = await zip.readLocalFileHeaderPromise(header, { minimal: true });
      const bytes = (): AsyncIterable<Uint8Array> => verified(path, header, fileDataStart, downloadBytes);
      const held = (): Buffer | undefined => unpackSmall(path, header, fileDataStart);
      members.push({ name: header.fileName, size: header.uncompressedSize, bytes, held });
    }
    return members;
  } catch (error) {
    return rethrow(error);
  } finally {
    closeSync(file);
  }
}

function unpackSmall(path: string, header: MemberHeader, start: number): Buffer | undefined {
  const { compressionMethod: method, compressedSize, uncompressedSize: size } = header;
  const isSmall = Math.max(size, compressedSize) <= SMALL_FILE;
  if (!isSmall || header.isEncrypted() || (method !== STORED && method !== DEFLATED)) return undefined;
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(compressedSize);
    const packed = buffer.subarray(0, readSync(file, buffer, 0, compressedSize, start));
    const bytes = method === STORED ? packed : inflateRawSync(packed, { maxOutputLength: size, chunkSize: size + 64 });
    return bytes.length === size && crc32(bytes) === header.crc32 ? bytes : undefined;
  } catch {
    return undefined;
  } finally {
    closeSync(file);
  }
}

async function* verified(
  path: string,
  header: MemberHeader,
  start: number,
  downloadBytes: number,
): AsyncGenerator<Uint8Array> {
  const name = excerpt(header.fileName);
  checkReadable(header, name);
  checkExpansion(header.uncompressedSize, Math.min(header.compressedSize, downloadBytes), name);
  const small = unpackSmall(path, header, start);
  if (small) return yield small;
  let size = 0;
  let checksum = 0;
  try {
    for await (const chunk of await unpacked(path, header, start)) {
      size += chunk.length;
      if (size > header.uncompressedSize) break;
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
  } catch (error) {
    rethrow(error);
  }
  if (size !== header.uncompressedSize) throw brokenZip(`${name} is not of its recorded size`);
  if (checksum !== header.crc32) throw brokenZip(`${name} fails its CRC check`);
}

function checkReadable(header: MemberHeader, name: string): void {
  const { compressionMethod: method } = header;
  if (header.isEncrypted() || ![STORED, DEFLATED, DEFLATED_64].includes(method)) {
    const cause = header.isEncrypted() ? 'is protected by a password' : `is packed with method ${method}, not Deflate`;
    throw sourceError('unsupported_zip', `${name} ${cause}. Unpack it and use that copy.`);
  }
}

// yauzl's own stream inflates in 16 KiB steps, each one a trip to the thread pool.
async function unpacked(
  path: string,
  header: MemberHeader,
  start: number,
): Promise<AsyncIterable<Uint8Array> | never[]> {
  if (header.compressedSize === 0) return [];
  if (header.compressionMethod === DEFLATED_64) {
    return (await import('./deflate64.ts')).inflate64(path, header.relativeOffsetOfLocalHeader);
  }
  const range = { start, end: start + header.compressedSize - 1 };
  if (header.compressionMethod === STORED) return createReadStream(path, { ...LARGE_READS, ...range });
  const packed = createReadStream(path, { highWaterMark: PACKED_READ_BYTES, ...range });
  // A failure reaches the reader through the last stream.
  return pipeline(packed, createInflateRaw({ chunkSize: INFLATED_BYTES }), () => {});
}

const brokenZip = (cause: string): LandfallError =>
  sourceError('broken_zip', `The ZIP is damaged or cut short (${cause}). Fetch it again, or tell its publisher.`);

function rethrow(error: unknown): never {
  if (!isDamage(error)) throw error;
  throw brokenZip(excerpt(messageOf(error).split('. ')[0] ?? ''));
}
