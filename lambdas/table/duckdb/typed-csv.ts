import type { DuckDBConnection } from '@duckdb/node-api';
import { type ColumnType, TYPE_NAMES } from '../declarations.ts';
import { uniqueNames } from '../names.ts';
import { allRows, csvSource } from './engine.ts';
import type { LineSizes, MeasuredFile } from './line-sizes.ts';

/** One of our CSV files on the local disk, whose every cell fits its column's type. */
export interface TypedCsv {
  csv: MeasuredFile;
  columns: { name: string; type: ColumnType }[];
}

export const typedNull = (type: ColumnType | undefined): string =>
  type === undefined ? 'NULL' : `NULL::${TYPE_NAMES[type].duckdb}`;

export const sqlName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** The CSV's names, except that query engines cannot hold a NUL or tell names apart by letter case. */
export const engineNames = (columns: { name: string }[]): string[] =>
  uniqueNames(
    columns.map(({ name }) => name.replaceAll('\0', '_')),
    (name) => name.toLowerCase(),
  );

/** SQL that reads the file (`source`), and gives each column its type (`values`). An empty cell becomes null. */
export async function typedColumns(
  table: TypedCsv,
  { lineRoom }: LineSizes,
  engine: DuckDBConnection,
): Promise<{ source: string; values: string[] }> {
  // The CSV reader would drop an offset, so times are read as text and cast afterwards.
  const types = table.columns.map(({ type }) => (type === 'datetime' ? 'VARCHAR' : TYPE_NAMES[type].duckdb));
  const source = csvSource(table.csv.path, types, true, lineRoom);
  const times = table.columns.flatMap(({ type }, at) => (type === 'datetime' ? `c${at}` : []));
  const local = new Set(await withoutZones(times, source, engine));
  // A column whose times name a zone holds instants. Any other holds the times as written.
  const values = table.columns.map(({ type }, at) => {
    if (type !== 'datetime') return `c${at}`;
    const withSeconds = String.raw`regexp_replace(c${at}, '^(.{16})([-+Z])', '\1:00\2')`;
    return local.has(`c${at}`) ? `c${at}::TIMESTAMP` : `${withSeconds}::TIMESTAMPTZ`;
  });
  return { source, values };
}

/**
 * The columns in which no time names a zone. Each query rules out the columns that have a zone in one row, which is
 * usually all that have one.
 */
async function withoutZones(columns: string[], source: string, engine: DuckDBConnection): Promise<string[]> {
  if (columns.length === 0) return [];
  const hasZone = columns.map((column) => `regexp_matches(${column}, ':.*[-+Z]')`).join(', ');
  const [found] = await allRows<boolean[]>(
    engine,
    `SELECT ${hasZone} FROM ${source} WHERE greatest(${hasZone}) LIMIT 1`,
  );
  return found
    ? withoutZones(
        columns.filter((_, at) => !found[at]),
        source,
        engine,
      )
    : columns;
}

const MIB = 2 ** 20;

/**
 * Without a limit, DuckDB keeps buffers that it has read. The rows in hand cannot spill, so the limit leaves room for
 * each column's buffers and for copies of the longest rows.
 */
export const memoryLimit = ({ heaviestRun }: Pick<LineSizes, 'heaviestRun'>, columns: number): number =>
  200 * MIB + (columns * MIB) / 2 + 8 * heaviestRun;
