import { createHash, hash } from 'node:crypto';
import { statSync, symlinkSync } from 'node:fs';
import { z } from 'zod';
import { readFromDisk, tryLink, writeToDisk } from '../disk.ts';
import { pipelineError } from '../errors.ts';
import { missingObject } from './records.ts';
import { sealed, sealedHash } from './sealed-files.ts';
import type { ObjectStore } from './storage.ts';

export const fileRefSchema = z.object({ key: z.string(), sha256: z.string(), bytes: z.number() });
export type FileRef = z.infer<typeof fileRefSchema>;
export const digestSchema = fileRefSchema.omit({ key: true });
export type Digest = z.infer<typeof digestSchema>;

/** A file on the local disk, hashed as it was written. */
export interface LocalFile extends Digest {
  path: string;
}

export const fileNameOf = ({ key }: { key: string }): string => key.slice(key.lastIndexOf('/') + 1);

export const digestOf = (bytes: Uint8Array): Digest => ({ sha256: hash('sha256', bytes), bytes: bytes.length });

export const haveSameBytes = (some: readonly Digest[], others: readonly Digest[]): boolean =>
  some.length === others.length && some.every((file, at) => file.sha256 === others[at]?.sha256);

export async function digestChunks(chunks: AsyncIterable<Uint8Array>): Promise<Digest> {
  const sha256 = createHash('sha256');
  let bytes = 0;
  for await (const chunk of chunks) {
    sha256.update(chunk);
    bytes += chunk.length;
  }
  return { sha256: sha256.digest('hex'), bytes };
}

/** Writes what `produce` gives to `path`, hashing it on the way. */
export async function writeHashed<T>(
  path: string,
  produce: (write: (chunk: Uint8Array) => Promise<void>) => Promise<T>,
): Promise<{ file: LocalFile; result: T }> {
  const sha256 = createHash('sha256');
  let bytes = 0;
  const result = await writeToDisk(path, (write) =>
    produce(async (chunk) => {
      sha256.update(chunk);
      bytes += chunk.length;
      write(chunk);
    }),
  );
  return { file: sealed({ path, sha256: sha256.digest('hex'), bytes }), result };
}

export async function spool(path: string, chunks: AsyncIterable<Uint8Array>): Promise<LocalFile> {
  const { file } = await writeHashed(path, async (write) => {
    for await (const chunk of chunks) await write(chunk);
  });
  return file;
}

export async function* chunksOf(objects: ObjectStore, key: string): AsyncIterable<Uint8Array> {
  const stream = await objects.open(key);
  if (!stream) throw missingObject(objects, key);
  yield* stream as AsyncIterable<Uint8Array>;
}

/** A stored file's bytes. It throws at the end if they are not those that were recorded. */
export async function* verifiedChunks(objects: ObjectStore, file: FileRef): AsyncIterable<Uint8Array> {
  const sha256 = createHash('sha256');
  for await (const chunk of chunksOf(objects, file.key)) {
    sha256.update(chunk);
    yield chunk;
  }
  if (sha256.digest('hex') !== file.sha256) throw alteredObject(objects, file.key);
}

export async function verifiedBytes(objects: ObjectStore, file: FileRef): Promise<Buffer> {
  const found = await objects.get(file.key);
  if (!found) throw missingObject(objects, file.key);
  if (digestOf(found.bytes).sha256 !== file.sha256) throw alteredObject(objects, file.key);
  return asBuffer(found.bytes);
}

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export async function copyToDisk(objects: ObjectStore, file: FileRef, path: string): Promise<LocalFile> {
  const copy = await spool(path, chunksOf(objects, file.key));
  if (copy.sha256 !== file.sha256) throw alteredObject(objects, file.key);
  return copy;
}

/**
 * Like `copyToDisk`, for a caller that only reads. From a folder, `path` becomes a link to the stored file. `storedBy` is
 * the time of the commit that made the file: one that has not been written since is not hashed again.
 */
export async function linkToDisk(objects: ObjectStore, file: FileRef, path: string, storedBy = 0): Promise<LocalFile> {
  const stream = await objects.open(file.key);
  if (!stream) throw missingObject(objects, file.key);
  const from = typeof stream.path === 'string' ? stream.path : undefined;
  // The temporary folder may be on another file system, which only a symbolic link reaches.
  const isLinked = from !== undefined && (tryLink(from, path) || tryLink(from, path, symlinkSync));
  if (isLinked) stream.destroy();
  const sha256 = isLinked ? await hashOfLink(path, file, storedBy) : (await spool(path, stream)).sha256;
  if (sha256 !== file.sha256) throw alteredObject(objects, file.key);
  return { path, sha256, bytes: file.bytes };
}

async function hashOfLink(path: string, file: Digest, storedBy: number): Promise<string> {
  const { size, mtimeMs } = statSync(path);
  if (size === file.bytes && mtimeMs <= storedBy) return file.sha256;
  return sealedHash(path) ?? (await digestChunks(readFromDisk(path))).sha256;
}

/** Stores a file create-only. False when the key already holds other bytes. */
export async function createFile(objects: ObjectStore, key: string, file: LocalFile): Promise<boolean> {
  return (await objects.create(key, { path: file.path })) || holds(objects, key, file);
}

/** Like `createFile`, for a file that is in the store already. The store copies it without a download. */
export async function copyFile(objects: ObjectStore, file: FileRef, key: string): Promise<boolean> {
  return (await objects.copy(file.key, key)) || holds(objects, key, file);
}

const holds = async (objects: ObjectStore, key: string, { sha256 }: Digest): Promise<boolean> =>
  (await digestChunks(chunksOf(objects, key))).sha256 === sha256;

export const alteredObject = (objects: ObjectStore, key: string): Error =>
  pipelineError(
    'altered_object',
    `${objects.locate(key)} no longer has the bytes that were stored. Restore its previous version.`,
  );
