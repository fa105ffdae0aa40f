import { createReadStream, readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gunzipSmall } from '../convert/containers/gzip.ts';
import { SMALL_FILE } from '../disk.ts';
import { codeOf } from '../errors.ts';
import { decodedBody } from '../http/body.ts';
import type { LocalFile } from '../lake/files.ts';
import { sniffBytes } from '../verdict/sniff.ts';
import { START_BYTES } from '../verdict/text.ts';
import type { FileFormat } from '../table/declarations.ts';

// A quick look at a download, to decide whether to ask for it again. Convert alone decides whether it can be read.

/** What a file's own format says of its end. Plain text says nothing. */
export type Ending = 'whole' | 'broken' | 'unknown';

type OnDisk = Pick<LocalFile, 'path' | 'bytes'>;

/** A ZIP's last record may be followed by a comment of 65,535 bytes. */
const TAIL_BYTES = 65_557;

const bytesOf = async ({ path, bytes }: OnDisk, start: number, end: number): Promise<Buffer> =>
  bytes <= SMALL_FILE
    ? readFileSync(path).subarray(start, end)
    : buffer(createReadStream(path, { start, end: end - 1 }));

export const startOf = (file: OnDisk): Promise<Buffer> => bytesOf(file, 0, START_BYTES);

export async function endingOf(file: OnDisk, start: Buffer, expected: FileFormat): Promise<Ending> {
  const kind = sniffBytes(start);
  const tail = (): Promise<Buffer> => bytesOf(file, Math.max(0, file.bytes - TAIL_BYTES), file.bytes);
  if (kind === 'zip') return zipEnding(await tail(), file.bytes);
  if (kind === 'gzip') return gzipEnding(file);
  if (kind === 'pdf' && ['pdf', 'raw'].includes(expected))
    return (await tail()).includes('%%EOF') ? 'unknown' : 'broken';
  // Parquet ends in the four bytes with which it starts.
  if (kind === 'parquet')
    return file.bytes >= 12 && (await tail()).subarray(-4).equals(start.subarray(0, 4)) ? 'whole' : 'broken';
  if (['json', 'json_stat'].includes(expected) && /^\s*[[{]/.test(start.toString())) return jsonEnding(file);
  if (expected === 'html' && /<\/html>\s*$/i.test((await tail()).toString('latin1'))) return 'whole';
  return 'unknown';
}

function zipEnding(tail: Buffer, size: number): Ending {
  const at = tail.lastIndexOf('PK\x05\x06', undefined, 'latin1');
  if (at < 0 || at + 22 > tail.length) return 'broken';
  // The record of a ZIP that is stored inside this one gives other offsets, and so does that of a ZIP64.
  const directoryEnd = tail.readUInt32LE(at + 16) + tail.readUInt32LE(at + 12);
  return directoryEnd === size - tail.length + at ? 'whole' : 'unknown';
}

async function gzipEnding({ path, bytes }: OnDisk): Promise<Ending> {
  if (bytes <= SMALL_FILE && gunzipSmall(readFileSync(path))) return 'whole';
  const limit = { bytes: Infinity, description: '' };
  try {
    for await (const _ of decodedBody(createReadStream(path), { 'content-encoding': 'gzip' }, limit, ''));
    return 'whole';
  } catch (error) {
    if (codeOf(error) === 'cut_body') return 'broken';
    if (codeOf(error) === 'too_large') return 'unknown';
    throw error;
  }
}

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** Only brackets are counted, which takes a fraction of the time that parsing would. */
async function jsonEnding({ path }: OnDisk): Promise<Ending> {
  let [depth, documents, inString, isEscaped] = [0, 0, false, false];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    for (const byte of chunk) {
      if (isEscaped) isEscaped = false;
      else if (byte === QUOTE) inString = !inString;
      else if (inString) isEscaped = byte === BACKSLASH;
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth += 1;
      else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && (depth -= 1) === 0) documents += 1;
    }
  }
  if (depth !== 0 || inString) return 'broken';
  // Several documents are JSON lines, which may be cut between any two.
  return documents === 1 ? 'whole' : 'unknown';
}
