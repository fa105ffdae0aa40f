import { basename } from 'node:path';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { combined } from '../../lambdas/advice.ts';
import { columnChecks } from '../../lambdas/checks/declared.ts';
import type { NamedFile } from '../../lambdas/convert/read-file.ts';
import type { WriteChunk } from '../../lambdas/convert/write-table.ts';
import { configError, sourceError } from '../../lambdas/errors.ts';
import type { Entry } from '../../lambdas/manifest/entry-schema.ts';
import { withScratch } from '../../lambdas/scratch.ts';
import type { Conversion } from '../../lambdas/table/conversion.ts';
import { type TableSettings, tableSettingsShape } from '../../lambdas/table/declarations.ts';
import { DEFAULTS } from '../cli/options.ts';
import { requireFile } from './files.ts';
import { type Row, typedRows } from './rows.ts';

const settingsSchema = z.strictObject(tableSettingsShape);
export type Settings = z.input<typeof settingsSchema>;

export interface ConvertOptions {
  /** Apply this entry of the manifest, with its SQL and checks, as a first run would. */
  entry?: string | undefined;
  manifest?: string | undefined;
  /** The folder that holds the entry's `inputs`. It is only read. */
  store?: string | undefined;
  /** Fields of an entry, such as `sheet_name`. They take the place of the entry's own. */
  settings?: Settings | undefined;
}

export interface ConvertedTable extends Omit<Conversion, 'rows'> {
  rows: Row[];
}

/** Reads a local file, or the parts of one download, and gives all of its rows. It throws what a run would refuse. */
export function convert(files: string | string[], options?: ConvertOptions): Promise<ConvertedTable>;
/** Streams the table to `write` as CSV. With `infersTypes: false`, undeclared columns are reported as text, which is quicker. */
export function convert(
  files: string | string[],
  options: ConvertOptions & { infersTypes?: boolean | undefined },
  write: WriteChunk,
): Promise<Conversion>;
export async function convert(
  paths: string | string[],
  options: ConvertOptions & { infersTypes?: boolean | undefined } = {},
  write?: WriteChunk,
): Promise<ConvertedTable | Conversion> {
  if (!write) return gathered(paths, options);
  const [file, ...others] = (await Promise.all([paths].flat().map(requireFile))).map(named);
  if (!file || (others.length > 0 && options.entry === undefined))
    throw configError('bad_option', 'Give one file. Only an entry takes several.');
  if (options.entry !== undefined) {
    const { tryEntry } = await import('../convert/try-entry.ts');
    const [entry, names] = await entryWith(options, file);
    return tryEntry([file, ...others], entry, write, entry.inputs && { store: options.store ?? DEFAULTS.store, names });
  }
  const { convertFile } = await import('../../lambdas/convert/pipeline.ts');
  const settings = parseSettings(options.settings);
  if (settings.sql) throw configError('bad_option', 'settings.sql needs an entry.');
  const conversion = await convertFile(file, settings, write, { profile: options.infersTypes ?? true });
  const faults = combined([...columnChecks(conversion)]);
  if (faults.message) throw sourceError('invalid_table', `${file.name}: ${faults.message}`, faults);
  return conversion;
}

async function gathered(paths: string | string[], options: ConvertOptions): Promise<ConvertedTable> {
  const { dataRows } = await import('../../lambdas/lake/tables.ts');
  const chunks: Uint8Array[] = [];
  const table = await convert(paths, options, (chunk) => void chunks.push(chunk));
  return { ...table, rows: await typedRows(table.columns, dataRows(Readable.from(chunks))) };
}

export const named = (path: string): NamedFile => ({ path, name: basename(path) });

/** `nameOf` is how an error names a field. */
export function parseSettings(
  given: object = {},
  nameOf = (field: string): string => `settings.${field}`,
): TableSettings {
  // Compiling the schema would take longer than its one use.
  const { data, error } = settingsSchema.safeParse(given, { jitless: true });
  if (data) return data;
  const [issue] = error.issues;
  const field = issue?.code === 'unrecognized_keys' && issue.path.length === 0 ? issue.keys[0] : issue?.path[0];
  throw configError('bad_option', `${nameOf(String(field))}: ${issue?.message}`);
}

/** The entry with the given settings in place of its fields, and what SQL calls its inputs. */
export async function entryWith(
  { entry: id = '', manifest = DEFAULTS.manifest, settings = {} }: ConvertOptions,
  file: NamedFile,
): Promise<[Entry, Record<string, string>]> {
  const { loadManifest } = await import('../../lambdas/manifest/load.ts');
  const { inputNamesOf } = await import('../../lambdas/manifest/dependencies.ts');
  const { entryFor } = await import('../convert/try-entry.ts');
  const given = Object.entries(parseSettings(settings)).filter(([field]) => Reflect.get(settings, field) !== undefined);
  const { datasets } = loadManifest(manifest);
  const entry = await withScratch((scratch) => entryFor(id, datasets, file, scratch));
  return [{ ...entry, ...Object.fromEntries(given) }, inputNamesOf(entry, datasets)];
}
