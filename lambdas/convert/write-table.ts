import { withScratch } from '../scratch.ts';
import { type Conversion, type Misfit, PART_COLUMN } from '../table/conversion.ts';
import { CsvWriter } from '../table/csv-writer.ts';
import { type Batches, Lines } from '../table/lines.ts';
import { formatNamed } from '../plugins/registry.ts';
import { uniqueNames } from '../table/names.ts';
import { unclearPoints } from './columns/unclear-points.ts';
import { CellCleaner, cleanRows } from './columns/clean-cells.ts';
import { formatFigureColumns } from './columns/figure-columns.ts';
import { filledDown } from './columns/fill-down.ts';
import { KeyWatch } from './columns/key-watch.ts';
import type { Misfits } from './columns/misfits.ts';
import { isLatecomer, namingAfter, recogniseHeaders } from './columns/naming.ts';
import type { PeriodColumn } from './columns/period-column.ts';
import { type Column, planColumns } from './columns/plan-columns.ts';
import { ColumnProfile } from './columns/profile.ts';
import { checkLimit, withTableLimit } from './limits.ts';
import type { ReadSettings } from './readers/reader.ts';
import { unpivot } from './unpivot.ts';
import type { FileFormat } from '../table/declarations.ts';
import type { Table } from './readers/table.ts';

/** Receives the CSV. The receiver may keep each chunk, unless it says `keepsNoChunk`. */
export type WriteChunk = (chunk: Uint8Array) => void | Promise<void>;

export interface ConvertOptions {
  /** Infer the type of each undeclared column. Without it they are all reported as strings. */
  profile?: boolean;
  keepsNoChunk?: boolean;
  /** Give the conversion its `measures`. */
  measure?: boolean;
  /** A scratch folder for the hashes of the keys. Without one, keys are not looked at. */
  hashesKeysIn?: string | undefined;
}

export const storesValues = (format: FileFormat | undefined): boolean =>
  Boolean(format && formatNamed(format).storesValues);

/** What the checks must know of columns that were turned into rows. */
const turningOf = (
  { emptyHeadings = [] }: Table,
  rowsPerRecord: number | undefined,
): Pick<Conversion, 'rows_per_record' | 'empty_headings'> => ({
  ...(rowsPerRecord !== undefined && { rows_per_record: rowsPerRecord }),
  ...(emptyHeadings.length > 0 && { empty_headings: emptyHeadings }),
});

/** Writes a table as canonical CSV, in the order: fill_down, unpivot, parser, names, columns. Rows keep their order. */
export async function writeTable(
  source: Table,
  settings: ReadSettings,
  write: WriteChunk,
  { profile = false, ...wanted }: ConvertOptions = {},
): Promise<Conversion> {
  checkLimit('columns', source.header.length, 'The table');
  const known = recogniseHeaders(filledDown(source, settings), settings);
  const unpivoted = settings.unpivot && unpivot(known.table, settings.unpivot, settings);
  const table = known.asKnown(unpivoted ?? known.table);
  const { columns, primaryKey, keyNeedsFilling, missing, respelt, reshape } = planColumns(
    table.header,
    settings,
    table.key,
  );
  for (const column of columns) column.fileType = table.types?.get(column.source_name);
  const rows = reshape ? mapRows(table.rows, reshape) : table.rows;

  const format = settings.number_format;
  const options: ColumnOptions = {
    profile,
    ...wanted,
    key: primaryKey,
    storesValues: storesValues(settings.expected_format) && !source.storesNoFraction,
    numberFormat: format,
    now: settings.fetchedAt ?? Date.now(),
    isLatecomer: isLatecomer(known.headers, settings.naming),
  };
  const undeclared = [...columns.entries()].filter(
    ([, column]) => !(column.type ?? column.number_format ?? column.format),
  );
  const written =
    format && undeclared.length > 0
      ? await withScratch(async (scratch) => {
          const stored = await formatFigureColumns(rows, undeclared, { ...options, format }, scratch);
          return writeColumns(columns, stored, write, options);
        })
      : await writeColumns(columns, rows, write, options);

  const levels = new Set([...(settings.crosstab?.rows ?? []), ...(settings.crosstab?.columns ?? [])]);
  const hasGaps = (name: string): boolean => written.columns.some((it) => it.name === name && it.empty > 0);
  return {
    ...written,
    ...turningOf(table, unpivoted?.rowsPerRecord),
    primary_key: keyNeedsFilling ? primaryKey.filter((name) => !hasGaps(name)) : primaryKey,
    columns: written.columns.map((column) => {
      const metadata = table.metadata?.get(column.source_name);
      return { ...column, ...(metadata && { metadata }), ...(levels.has(column.source_name) && { level: true }) };
    }),
    naming: namingAfter(known.headers, { columns, respelt }, settings.naming),
    missing_required: missing,
  };
}

async function* mapRows(
  batches: AsyncIterable<string[][]>,
  map: (cells: string[]) => string[],
): AsyncIterable<string[][]> {
  for await (const batch of batches) yield batch.map(map);
}

interface ColumnOptions extends ConvertOptions {
  profile: boolean;
  /** It may name a column of flags, or one that is absent. */
  key: string[];
  storesValues: boolean;
  numberFormat: ReadSettings['number_format'];
  now: number;
  isLatecomer: (column: Column) => boolean;
}

type Written = Pick<Conversion, 'rows' | 'columns' | 'misfits' | 'unclear_points' | 'measures'>;

async function writeColumns(
  columns: Column[],
  batches: Batches,
  write: WriteChunk,
  options: ColumnOptions,
): Promise<Written> {
  const places = [...columns.entries()].filter(([, { format }]) => format === 'period');
  if (places.length === 0) return writeCleaned(columns, batches, write, options);
  const { PeriodColumn, withPeriodsLearnt } = await import('./columns/period-column.ts');
  const periods = new Map(places.map(([at, column]) => [at, new PeriodColumn(column)]));
  return withScratch((scratch) =>
    writeCleaned(columns, withPeriodsLearnt(batches, periods, scratch), write, options, periods),
  );
}

async function writeCleaned(
  columns: Column[],
  batches: Batches,
  write: WriteChunk,
  options: ColumnOptions,
  periods?: Map<number, PeriodColumn>,
): Promise<Written> {
  const cleaners = await Promise.all(columns.map((column, at) => cleanerFor(column, options, periods?.get(at))));
  const output = withFlagColumns(columns, cleaners, options).map(({ column, cleaner }) => ({
    cleaner,
    profile: new ColumnProfile(column, options.profile, cleaner?.checks),
  }));

  const csv = new CsvWriter(withTableLimit(write), options.keepsNoChunk);
  const header = output.map(({ profile }) => profile.column.name);
  await csv.writeRows([header]);
  const keyAt = options.key.map((name) => header.indexOf(name));
  const hasKey = keyAt.length > 0 && !keyAt.includes(-1);
  const keys = options.hashesKeysIn && hasKey ? new KeyWatch(keyAt, options.hashesKeysIn) : undefined;
  const rows = await writeBatches(batches, { cleaners, output, keys }, csv);
  const unclear_points = options.storesValues
    ? []
    : await unclearPoints(
        output.map(({ profile }) => profile),
        options.numberFormat,
      );
  return {
    rows,
    columns: output.map(({ profile }) => profile.summary(rows)),
    misfits: await misfitsOf(output),
    ...(unclear_points.length > 0 && { unclear_points }),
    ...(options.measure && { measures: { lineSizes: csv.meter.sizes, hasSoundKey: keys?.isSound() } }),
  };
}

interface Stages {
  cleaners: (CellCleaner | undefined)[];
  output: OutputColumn[];
  keys: KeyWatch | undefined;
}

/** Gives the number of rows. Lines can stay bytes unless a column's cells are respelt. */
async function writeBatches(batches: Batches, { cleaners, output, keys }: Stages, csv: CsvWriter): Promise<number> {
  const [cleans, hasParts] = [cleaners.some(Boolean), output[0]?.profile.column.source_name === PART_COLUMN];
  let rows = 0;
  for await (const batch of (!cleans && batches.orLines?.()) || batches) {
    if (batch instanceof Lines) {
      for (const [at, { profile }] of output.entries()) profile.addLines(batch, at, rows);
      if (hasParts) noteParts(output, () => batch.cell(0, 0));
      keys?.add(batch);
      rows += batch.count;
      await csv.writeLines(batch);
      continue;
    }
    const cleaned = cleans ? cleanRows(batch, cleaners, rows) : batch;
    for (const [at, { profile }] of output.entries()) profile.add(cleaned, at, rows);
    if (hasParts) noteParts(output, (row) => batch[row - rows - 1]?.[0]);
    keys?.add(cleaned);
    rows += cleaned.length;
    await csv.writeRows(cleaned);
  }
  await csv.flush();
  return rows;
}

async function cleanerFor(
  column: Column,
  { storesValues, now }: ColumnOptions,
  periods: PeriodColumn | undefined,
): Promise<CellCleaner | undefined> {
  if (periods) return new CellCleaner(column, false, periods.read);
  const { format, locale, first_year } = column;
  if (format === undefined) {
    const cleaner = new CellCleaner(column, storesValues);
    return cleaner.isIdle ? undefined : cleaner;
  }
  // Luxon takes a while to load, so only an entry with a date format waits for it.
  const [{ dateReader }, { watchFor }] = await Promise.all([
    import('./columns/dates.ts'),
    import('./columns/date-doubts.ts'),
  ]);
  const type = column.type === 'date' ? 'date' : 'datetime';
  return new CellCleaner(column, storesValues, dateReader(format, type, locale, first_year), watchFor(column, now));
}

/** Puts {column}_flag beside each column that has flags. If the source has that name too, the one that came later gives way. */
function withFlagColumns(
  columns: Column[],
  cleaners: (CellCleaner | undefined)[],
  options: ColumnOptions,
): { column: Column; cleaner?: CellCleaner | undefined }[] {
  const flags = columns.map(({ name }, at): Column[] =>
    cleaners[at]?.hasFlag ? [{ name: `${name}_flag`, source_name: '', type: 'string' }] : [],
  );
  const flagNames = new Set(flags.flat().map(({ name }) => name));
  const late = columns.filter((column) => flagNames.has(column.name) && !column.isKey && options.isLatecomer(column));
  const all = [...columns.filter((column) => !late.includes(column)), ...flags.flat(), ...late];
  const names = uniqueNames(all.map(({ name }) => name));
  for (const [at, column] of all.entries()) column.name = names[at] ?? column.name;
  return columns.flatMap((column, at) => [
    { column, cleaner: cleaners[at] },
    ...(flags[at] ?? []).map((flag) => ({ column: flag })),
  ]);
}

interface OutputColumn {
  profile: ColumnProfile;
  cleaner?: CellCleaner | undefined;
}

const misfitsIn = ({ profile, cleaner }: OutputColumn): Misfits =>
  cleaner?.checks ? cleaner.misfits : profile.misfits;

function noteParts(output: OutputColumn[], partOfRow: (row: number) => string | undefined): void {
  for (const misfits of output.map(misfitsIn)) {
    const [first] = misfits.samples;
    if (first) misfits.part ??= partOfRow(first.row);
  }
}

async function misfitsOf(output: OutputColumn[]): Promise<Misfit[]> {
  const unfit = output.flatMap(({ profile, cleaner }) => {
    const found = misfitsIn({ profile, cleaner });
    const misfits = found.count > 0 ? found : cleaner?.unclearCells;
    const type = profile.column.type ?? cleaner?.type ?? 'number';
    return misfits ? [{ column: profile.column, type, misfits, isUnclear: misfits !== found }] : [];
  });
  if (unfit.length === 0) return [];
  const advice = (await import('./columns/advice.ts')).adviceFor(unfit);
  return unfit.map(({ column, type, isUnclear, misfits: { count, samples, part } }, at) => ({
    column: column.name,
    type,
    count,
    samples,
    ...(part && { part }),
    ...(isUnclear && { is_unclear: true }),
    ...advice[at],
  }));
}
