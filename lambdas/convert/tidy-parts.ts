// Parts are mostly stacked first and tidied as one. Where an override gives some their own markers, formats or
// aliases, each part is tidied by itself, and the tidy tables are stacked.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { sourceError } from '../errors.ts';
import { writeHashed } from '../lake/files.ts';
import { dataRows } from '../lake/tables.ts';
import { conversionSettings } from '../manifest/edits.ts';
import { fieldsOf } from '../manifest/fields.ts';
import { entryOfPart, overridesFor, valuesOfPart } from '../manifest/overrides.ts';
import { type FailedCheck, MAX_SAMPLES } from '../table/check-results.ts';
import { type Conversion, type ConvertedColumn, type Misfit, PART_COLUMN } from '../table/conversion.ts';
import type { ColumnType, Declarations } from '../table/declarations.ts';
import { excerpt } from '../text.ts';
import { judged } from '../verdict/table-ends.ts';
import { describeUnit, isOtherUnit } from './columns/numbers.ts';
import type { FileBody } from './file-body.ts';
import { locatingErrors } from './read-file.ts';
import type { ReadSettings } from './readers/reader.ts';
import type { NamedPart } from './stack.ts';
import { storesValues, writeTable } from './write-table.ts';
import { groupBy } from './lists.ts';

/** The fields that only say where a part's table is. Any other field is taken to change its cells. */
const FINDS_TABLE = new Set([
  'expected_format',
  'member',
  'sheet_name',
  'block',
  'encoding',
  'delimiter',
  'escape',
  'records',
  'language',
  'positions',
  'pages',
  'column_edges',
  'header_row',
  'data_rows',
  'keep_all_rows',
  'hidden',
]);

export function needsOwnTidying(files: FileBody[], settings: ReadSettings): boolean {
  if (!settings.overrides) return false;
  const ofRelease = overridesFor(settings);
  return files.some(({ part }) => {
    const values = valuesOfPart(settings, part);
    const own = overridesFor(settings, values).filter((override) => !ofRelease.includes(override));
    const actsOnCells = own.some((override) => {
      const { columns, ...fields } = conversionSettings(override);
      const declarations = columns === null ? [null] : Object.values(fieldsOf(columns));
      const declares = declarations.some((each) => each === null || Object.keys(fieldsOf(each)).length > 0);
      return declares || Object.keys(fields).some((name) => !FINDS_TABLE.has(name));
    });
    // A workbook's 1.204 is a number, and a text file's depends on how it writes numbers.
    const { expected_format } = own.length > 0 ? entryOfPart(settings, values) : settings;
    return actsOnCells || storesValues(expected_format) !== storesValues(settings.expected_format);
  });
}

interface TidyPart {
  part: NamedPart;
  table: Conversion;
  cut: FailedCheck | undefined;
}

export async function tidyEach(
  parts: AsyncIterable<NamedPart & { settings: ReadSettings }>,
  settings: ReadSettings,
  scratch: string,
  stack: (parts: () => AsyncIterable<NamedPart>, settings: ReadSettings) => Promise<Conversion>,
): Promise<Conversion> {
  const tidy: TidyPart[] = [];
  // Each part takes up the names that the parts before it gave to their headers, as a release does.
  let { naming } = settings;
  for await (const part of parts) {
    const path = join(scratch, `tidy-${tidy.length}.csv`);
    const own = await locatingErrors(part.place, () => tidyPart(part, { ...part.settings, naming }, path));
    naming = own.table.naming;
    tidy.push(own);
  }
  const columns = columnsOf(tidy);
  // No part has `_part`, so what the entry declares about that column applies only now.
  const [partName = PART_COLUMN, ofPart = {}] =
    Object.entries(settings.columns ?? {}).find(([name, { aliases = [] }]) =>
      [name, ...aliases].includes(PART_COLUMN),
    ) ?? [];
  const ownKey = tidy[0]?.table.primary_key ?? [];
  const stacked = await stack(
    async function* () {
      for (const { part } of tidy) yield part;
    },
    {
      parser_name: 'table',
      encoding: 'utf-8',
      // Like a Parquet file's, these cells are values already.
      expected_format: 'parquet',
      columns: { ...declarationsOf(columns), [partName]: ofPart },
      primary_key: settings.primary_key ?? (ownKey.length > 0 ? [partName, ...ownKey] : []),
      limits: settings.limits,
    },
  );
  const misfits = gathered(tidy, ({ misfits: own }) => own);
  const unclear = gathered(tidy, ({ unclear_points = [] }) => unclear_points);
  const cuts = tidy.flatMap(({ cut }) => cut ?? []).slice(0, MAX_SAMPLES);
  return {
    ...stacked,
    columns: stacked.columns.map((column) => withFactsOf(columns.get(column.name) ?? [], column)),
    naming: naming ?? stacked.naming,
    missing_required: [...new Set(tidy.flatMap(({ table }) => table.missing_required))].filter(
      (name) => name !== partName,
    ),
    misfits: [...misfits, ...stacked.misfits.filter(({ column }) => !misfits.some((own) => own.column === column))],
    unclear_points: unclear.length > 0 ? unclear : undefined,
    cut_short: cuts.length > 0 ? cuts : undefined,
  };
}

async function tidyPart(part: NamedPart, settings: ReadSettings, path: string): Promise<TidyPart> {
  const source = await part.open();
  const { rows, verdict } = judged(source.table);
  const { result: table } = await writeHashed(path, (write) =>
    writeTable({ ...source.table, rows }, settings, write, { profile: true }),
  );
  const layout = source.layout();
  const facts = <T>(pick: (column: ConvertedColumn) => T | undefined): Map<string, T> =>
    new Map(table.columns.flatMap((column) => (pick(column) ? [[column.name, pick(column) as T]] : [])));
  const open: NamedPart['open'] = async () => ({
    table: {
      header: table.columns.map(({ name }) => name),
      rows: rowsIn(path),
      isFromRecords: source.table.isFromRecords,
      key: source.table.key && table.primary_key,
      metadata: facts(({ metadata }) => metadata),
      types: facts(({ declared_by_file, type }) => (declared_by_file ? type : undefined)),
    },
    layout: () => layout,
  });
  return { part: { ...part, grid: undefined, open }, table, cut: verdict(layout, part.name) };
}

/** The file is opened only when its rows are asked for. */
async function* rowsIn(path: string): AsyncIterable<string[][]> {
  yield* dataRows(createReadStream(path));
}

type ColumnOfPart = ConvertedColumn & { part: string };

/** Each column as every part has it. */
function columnsOf(tidy: TidyPart[]): Map<string, ColumnOfPart[]> {
  const all = tidy.flatMap(({ part, table }) => table.columns.map((column) => ({ ...column, part: part.name })));
  return groupBy(all, ({ name }) => name);
}

/** A column keeps a type that every part declares, or text if any part does. Otherwise its type is judged over all parts. */
function declarationsOf(columns: Map<string, ColumnOfPart[]>): Declarations {
  const declared = [...columns].flatMap(([name, own]) => {
    const types = new Set(own.map((each) => (each.declared && !each.declared_by_file ? each.type : undefined)));
    const type: ColumnType | undefined = types.has('string') ? 'string' : types.size === 1 ? [...types][0] : undefined;
    return type ? [[name, { type }] as const] : [];
  });
  return Object.fromEntries(declared);
}

/** Adds how the column's cells were read, and refuses figures whose dropped signs put them on two scales. */
function withFactsOf(own: ColumnOfPart[], column: ConvertedColumn): ConvertedColumn {
  const [first, ...others] = own.filter(({ read_with }) => read_with?.unit !== undefined);
  const other = others.find(({ read_with }) => isOtherUnit(first?.read_with?.unit, read_with));
  if (first && other) {
    const inUnit = ({ read_with, part }: ColumnOfPart): string =>
      `${describeUnit(read_with?.unit)} in part ${excerpt(part)}`;
    throw sourceError(
      'type_mismatch',
      `Column "${excerpt(column.name)}" is ${inUnit(first)}, and ${inUnit(other)}. Give them two names with aliases, or set number_format.same_unit if only the sign was left out.`,
    );
  }
  const read_with = own.findLast((each) => each.read_with)?.read_with;
  const nulled = own.reduce((sum, each) => sum + (each.nulled ?? 0), 0);
  const level = own.some((each) => each.level) || undefined;
  return { ...column, ...(level && { level }), ...(read_with && { read_with }), ...(nulled > 0 && { nulled }) };
}

/** One for each column, with the samples of the first part that has any, numbered as rows of the whole table. */
function gathered<T extends Misfit>(tidy: TidyPart[], pick: (table: Conversion) => T[]): T[] {
  const found = new Map<string, T>();
  let before = 0;
  for (const { part, table } of tidy) {
    for (const misfit of pick(table)) {
      const samples = misfit.samples.map(({ row, value }) => ({ row: row + before, value }));
      const first = found.get(misfit.column) ?? { ...misfit, samples, part: part.name, count: 0 };
      found.set(misfit.column, { ...first, count: first.count + misfit.count });
    }
    before += table.rows;
  }
  return [...found.values()];
}
