// Large files on the local disk. Each trip to the thread pool costs about as much CPU as copying 100 KB.
import {
  closeSync,
  createReadStream,
  fstatSync,
  linkSync,
  lstatSync,
  openSync,
  readFileSync,
  readSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';

export type Chunks = AsyncIterable<Uint8Array>;

/** For `createReadStream`. */
export const LARGE_READS = { highWaterMark: 512 * 1024 };

/** Up to this many bytes, a file is read at once. A stream would cost more than the reading. */
export const SMALL_FILE = 1024 * 1024;

/** A file as a stream that knows its path. The file is open, or has been read, when this returns. */
export function readFromDisk(path: string): Readable {
  const fd = openSync(path, 'r');
  const stats = fstatSync(fd);
  const isSmall = stats.isFile() && stats.size <= SMALL_FILE;
  try {
    const stream = isSmall
      ? Readable.from(readFileSync(fd), { objectMode: false })
      : createReadStream(path, { ...LARGE_READS, fd });
    return Object.assign(stream, { path });
  } finally {
    if (isSmall) closeSync(fd);
  }
}

/** V8 makes a string of this size cheaply, and its rows die young. */
const PIECE_BYTES = 64 * 1024;

/** Cuts what was read into pieces of a size to decode and parse. */
export function* piecesOf(chunk: Uint8Array): Iterable<Uint8Array> {
  for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield chunk.subarray(at, at + PIECE_BYTES);
}

/** A file's bytes in one buffer, which each read overwrites. A new buffer for each would keep the collector busy. */
export async function* readIntoOneBuffer(path: string): AsyncGenerator<Uint8Array> {
  const buffer = Buffer.allocUnsafeSlow(LARGE_READS.highWaterMark);
  const file = openSync(path, 'r');
  try {
    for (let length; (length = readSync(file, buffer)) > 0; await setImmediate()) yield buffer.subarray(0, length);
  } finally {
    closeSync(file);
  }
}

/** Gives a file a second name. False where that cannot be done, as between two file systems. */
export function tryLink(from: string, to: string, link: (from: string, to: string) => void = linkSync): boolean {
  try {
    rmSync(to, { force: true });
    link(realpathSync(from), to);
    return true;
  } catch {
    return false;
  }
}

function isLink(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && (stats.nlink > 1 || stats.isSymbolicLink());
}

/** Lends `produce` a function that writes to `path`. It is synchronous, since a write only copies to the page cache. */
export async function writeToDisk<T>(
  path: string,
  produce: (write: (chunk: Uint8Array | string) => void) => Promise<T>,
  flags: 'w' | 'a' = 'w',
): Promise<T> {
  // The file that has this name now may be a stored one too, by a link.
  if (flags === 'w' && isLink(path)) rmSync(path);
  const file = openSync(path, flags);
  try {
    return await produce((chunk) => writeFileSync(file, chunk));
  } finally {
    closeSync(file);
  }
}
