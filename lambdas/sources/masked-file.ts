// Keeps secrets out of a raw file, however it is packed. A file that holds none is stored as it was served.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import { gunzip } from '../convert/containers/gzip.ts';
import { listZip } from '../convert/containers/zip.ts';
import { LIMITS } from '../convert/limits.ts';
import { startOf } from '../convert/readers/declared-text.ts';
import { runReader } from '../convert/readers/run-reader.ts';
import { type Chunks, readFromDisk } from '../disk.ts';
import { codeOf, isInputError, messageOf, sourceError } from '../errors.ts';
import { Retryable } from '../http/messages.ts';
import type { Redactor } from '../http/redaction.ts';
import type { SecretSearch } from '../http/secret-search.ts';
import { type LocalFile, spool } from '../lake/files.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { isBuiltIn } from '../plugins/registry.ts';
import { withScratch } from '../scratch.ts';
import { sniffBytes } from '../verdict/sniff.ts';

/** The download, or a file inside it. */
interface Layer {
  bytes(this: void): Chunks;
  path(this: void): Promise<string>;
  /** How many containers lie around it. */
  depth: number;
}

/** Convert reads archives this far down, and the members of a workbook inside them. */
const MAX_DEPTH = LIMITS.nesting.max + 1;

/** Many large files lie behind a signed redirect, and decoding each of them for its signature could outlast Fetch. */
const MAX_ALWAYS_DECODED_BYTES = 20_000_000;

/** Any fixed time will do, so that the same download gives the same bytes and counts as unchanged. */
const REPACKED_AT = new Date(2000, 0, 1);

/** The file as it may be stored. `masked` says that it held a secret, a session's cookie or a signature. */
export async function maskedFile(
  file: LocalFile,
  redactor: Redactor,
  entry: Entry,
): Promise<{ file: LocalFile; masked: boolean }> {
  const search = redactor.searchFor('certain');
  if (!search) return { file, masked: false };
  const whole = { bytes: () => readFromDisk(file.path), path: async () => file.path, depth: 0 };
  return withScratch(async (scratch) => {
    const masker = new Masker(search, redactor.searchFor(), entry, file.bytes, scratch);
    if (!(await masker.isIn(whole))) return { file, masked: false };
    return { file: await spool(`${file.path}.repacked`, masker.masked(whole)), masked: true };
  }).catch((error: unknown) => {
    // Damage keeps a secret from being masked, and the next attempt may bring the file whole.
    if (!codeOf(error)?.startsWith('broken_')) throw error;
    throw new Retryable(
      'garbled_body',
      `The file may hold a secret, and was not stored. ${messageOf(error).split('. ')[0]}`,
    );
  });
}

class Masker {
  constructor(
    private readonly search: SecretSearch,
    /** For the entry's own secrets alone. Only those are worth decoding a large Parquet file for, or refusing a damaged ZIP. */
    private readonly secrets: SecretSearch | undefined,
    private readonly entry: Entry,
    private readonly downloadBytes: number,
    private readonly scratch: string,
  ) {}

  /** It reads as far as Convert could. Convert is the one to refuse what is damaged, locked or too large. */
  async isIn(layer: Layer): Promise<boolean> {
    try {
      // A container's own bytes hold its members' names, and its comments.
      if (await this.search.isIn(layer.bytes())) return true;
      const kind = await kindOf(layer);
      if (kind === 'gzip') return await this.isIn(this.inGzip(layer));
      if (kind === 'parquet') {
        const search = this.downloadBytes <= MAX_ALWAYS_DECODED_BYTES ? this.search : this.secrets;
        return (await search?.isIn(this.cellsOf(layer))) ?? false;
      }
      for (const member of kind === 'zip' ? await this.inZip(layer) : []) if (await this.isIn(member)) return true;
      return false;
    } catch (error) {
      // A ZIP that was cut has no directory, though other tools could still unpack its members.
      const isCutZip = layer.depth === 0 && codeOf(error) === 'broken_zip';
      if (!isInputError(error) || (isCutZip && this.secrets)) throw error;
      return false;
    }
  }

  async *masked(layer: Layer): Chunks {
    const kind = await kindOf(layer);
    if (kind === 'gzip') return yield* pipeline(this.masked(this.inGzip(layer)), createGzip(), () => {});
    if (kind === 'zip') return yield* this.maskedZip(layer);
    if (kind === 'parquet' && (await this.isIn(layer))) throw unmaskable('a Parquet file');
    yield* this.search.stream(layer.bytes(), kind !== undefined || readsByPosition(this.entry));
  }

  private async *maskedZip(layer: Layer): Chunks {
    const { MAX_ZIP_BYTES, zipOf } = await import('../convert/containers/write-zip.ts');
    const members = await this.inZip(layer);
    if (members.reduce((sum, { size }) => sum + size, 0) > MAX_ZIP_BYTES) throw unmaskable('a ZIP of over 4 GB');
    yield* zipOf(
      members.map((member) => [this.search.data(member.name), this.masked(member)]),
      REPACKED_AT,
    );
  }

  private inGzip(layer: Layer): Layer {
    return this.inside(layer, () => gunzip(layer.bytes(), this.downloadBytes));
  }

  private async inZip(layer: Layer): Promise<(Layer & { name: string; size: number })[]> {
    const members = await listZip(await layer.path(), this.downloadBytes);
    return members.map((member) => ({ ...member, ...this.inside(layer, member.bytes) }));
  }

  private inside({ depth }: Layer, bytes: Layer['bytes']): Layer {
    const copy = join(this.scratch, `unpacked-${depth}`);
    return { bytes, path: () => writeFile(copy, bytes()).then(() => copy), depth: depth + 1 };
  }

  /** Parquet packs each page by itself, so only its reader can look inside. */
  private async *cellsOf(layer: Layer): Chunks {
    const file = { ...layer, format: 'parquet', sample: '', members: [] };
    const contents = await runReader('parquet', file, this.entry, this.scratch);
    if ('table' in contents) for await (const rows of contents.table.rows) yield Buffer.from(`${rows.join('\n')}\n`);
  }
}

/** Whether the entry, one of its tables or an override may find fields by their positions, as any plug-in's format may. */
function readsByPosition(entry: Entry): boolean {
  const tables = typeof entry.tables === 'object' ? Object.values(entry.tables) : [];
  return [entry, ...tables]
    .flatMap((own) => [own, ...(own.overrides ?? [])])
    .some(
      ({ expected_format: format = 'csv', positions }) =>
        positions || format === 'fixed_width' || !isBuiltIn(String(format)),
    );
}

const kindOf = async ({ bytes, depth }: Layer): Promise<ReturnType<typeof sniffBytes>> =>
  depth < MAX_DEPTH ? sniffBytes(await startOf(bytes())) : undefined;

const unmaskable = (container: string): Error =>
  sourceError(
    'secret_in_file',
    `The source echoes a secret inside ${container}, where it cannot be masked, so the file was not stored. Ask for another format, such as CSV.`,
  );
