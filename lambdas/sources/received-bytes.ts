import { createCipheriv, createHash, hash } from 'node:crypto';
import { createReadStream, existsSync, renameSync, rmSync } from 'node:fs';
import { type Chunks, readFromDisk, writeToDisk } from '../disk.ts';
import { Retryable } from '../http/messages.ts';
import { type FileRef, type LocalFile, spool } from '../lake/files.ts';
import { sealed } from '../lake/sealed-files.ts';
import type { ObjectStore } from '../lake/storage.ts';

export interface PieceStore {
  objects: ObjectStore;
  prefix: string;
  /** The entry's secret, if it has one. */
  secret(): Promise<string | undefined>;
}

/** The bytes of one download so far, as they were sent: pieces that earlier invocations staged, then a local file. */
export class ReceivedBytes {
  private local = { bytes: 0, hash: createHash('sha256') };

  constructor(
    private readonly path: string,
    private readonly store: PieceStore,
    private pieces: FileRef[],
  ) {}

  get length(): number {
    return this.pieces.reduce((sum, { bytes }) => sum + bytes, this.local.bytes);
  }

  get isAllLocal(): boolean {
    return this.pieces.length === 0;
  }

  clear(): void {
    this.pieces = [];
    if (this.local.bytes > 0) this.local = { bytes: 0, hash: createHash('sha256') };
  }

  /** What came before an error is kept. `afterChunk` may throw to stop. */
  async append(chunks: Chunks, afterChunk: () => void): Promise<void> {
    const receive = async (write: (chunk: Uint8Array) => void): Promise<void> => {
      for await (const chunk of chunks) {
        write(chunk);
        this.local.hash.update(chunk);
        this.local.bytes += chunk.length;
        afterChunk();
      }
    };
    await writeToDisk(this.path, receive, this.local.bytes === 0 ? 'w' : 'a');
  }

  /** For bytes that are all local, and need no decoding. */
  moveTo(path: string): LocalFile {
    renameSync(this.path, path);
    return sealed({ path, sha256: this.local.hash.copy().digest('hex'), bytes: this.local.bytes });
  }

  /** Stages the local file as one more piece, and gives all the pieces. Each byte is staged only once. */
  async stage(): Promise<FileRef[]> {
    if (this.local.bytes === 0) return this.pieces;
    const sha256 = this.local.hash.copy().digest('hex');
    const piece = { key: `${this.store.prefix}${sha256}`, sha256, bytes: this.local.bytes };
    const secret = await this.store.secret();
    const { path } = secret
      ? await spool(`${this.path}.enciphered`, ciphered(createReadStream(this.path), piece, secret))
      : { path: this.path };
    await this.store.objects.put(piece.key, { path });
    return [...this.pieces, piece];
  }

  async *chunks(): Chunks {
    const secret = this.isAllLocal ? undefined : await this.store.secret();
    for (const piece of this.pieces) {
      const stored: Chunks | undefined = await this.store.objects.open(piece.key);
      const sha256 = createHash('sha256');
      for await (const chunk of stored && secret ? ciphered(stored, piece, secret) : (stored ?? [])) {
        sha256.update(chunk);
        yield chunk;
      }
      // It was removed or altered, or the secret was rotated.
      if (sha256.digest('hex') !== piece.sha256) throw new Retryable('cut_body', 'A staged piece cannot be read back');
    }
    yield* readFromDisk(this.path);
  }

  remove(): void {
    if (existsSync(this.path)) rmSync(this.path);
  }
}

/**
 * Enciphers a piece, or deciphers it. A source may echo the secret, and that can be masked only in the whole, decoded
 * file. So the pieces are unreadable to anyone who does not hold the secret already.
 */
async function* ciphered(chunks: Chunks, { sha256 }: FileRef, secret: string): Chunks {
  const [key, counter] = [hash('sha256', secret, 'buffer'), Buffer.from(sha256.slice(0, 32), 'hex')];
  const cipher = createCipheriv('aes-256-ctr', key, counter);
  for await (const chunk of chunks) yield cipher.update(chunk);
}
