import { join } from 'node:path';
import { sourceError } from '../errors.ts';
import type { LocalFile } from '../lake/files.ts';
import type { Conversion, ConvertedColumn } from '../table/conversion.ts';
import type { TableSettings } from '../table/declarations.ts';
import {
  isSqlError,
  type ResultColumn,
  SQL_TABLES,
  NO_INPUTS,
  type SqlInputs,
  type SizeLimits,
  SqlSession,
  type SqlTable,
} from '../table/duckdb/entry-sql.ts';
import { engineNames, sqlName, typedNull } from '../table/duckdb/typed-csv.ts';
import { speltAsIn } from '../table/names.ts';
import { limitError, LIMITS } from './limits.ts';
import { readResult } from './read-result.ts';

export type TableOnDisk = Conversion & { csv: LocalFile };

export interface SqlSettings extends Pick<TableSettings, 'columns' | 'primary_key'> {
  /** The table has only the fields that some record has. */
  isFromRecords: boolean;
  /** The entry is derived from its inputs, so its SQL has no table called `source`. */
  isDerived?: boolean;
  inputs?: SqlInputs;
}

/** A SELECT of the table. Records leave fields out, so there a declared column is present whether or not it came. */
export async function selectOf(table: SqlTable, settings: SqlSettings, session: SqlSession): Promise<string> {
  const present = new Set(table.columns.map(({ name }) => name.toLowerCase()));
  const absent = Object.entries((settings.isFromRecords && settings.columns) || {})
    .filter(([name]) => !present.has(name.toLowerCase()))
    .map(([name, { type }]) => `${typedNull(type)} AS ${sqlName(name)}`);
  return `SELECT ${['*', ...absent].join(', ')} FROM (${await session.read(table)})`;
}

/** A table of no records has no columns either, so SQL that fails by naming one is not at fault. */
export const lacksFields = (error: unknown, table: SqlTable, { isFromRecords }: SqlSettings): boolean =>
  isSqlError(error) && isFromRecords && table.rows === 0;

function resultLimits(): SizeLimits {
  const advice = 'Shorten what it builds, as with left(text, 1000)';
  const limitOf = (limit: keyof typeof LIMITS, own = advice): SizeLimits['cell'] => ({
    max: LIMITS[limit].max,
    error: limitError(limit, 'The result of sql', own),
  });
  const cause = 'sql needs more memory than it may use, as it does for far too many characters in a cell';
  const memory = sourceError('limit_exceeded', `${cause}. ${advice}, or gather fewer values in one group.`);
  return {
    cell: limitOf('cellLength'),
    row: limitOf('rowLength'),
    file: limitOf('tableBytes', 'Check the conditions of its joins'),
    columns: limitOf('columns', 'Select fewer'),
    memory,
  };
}

/** Writes the result of an entry's `sql` as a CSV. Every cell of `source` must fit its column's type. */
export async function applySql(
  sql: string,
  source: TableOnDisk,
  settings: SqlSettings,
  scratch: string,
): Promise<TableOnDisk & { hasSoundKey?: boolean }> {
  const path = join(scratch, 'result.csv');
  const result = await SqlSession.open(scratch, settings.inputs ?? NO_INPUTS, async (session) => {
    const select = await session.parse(sql, settings.isDerived ? [] : SQL_TABLES.sql, 'sql');
    if (!settings.isDerived) await session.define('source', await selectOf(source, settings, session));
    await session.requireExact(source);
    await session.lock(path);
    return session.copy(select, path, resultLimits()).catch((error: unknown) => {
      if (!lacksFields(error, source, settings)) throw error;
    });
  });
  if (!result) return source;

  const names = result.columns.map(({ name }) => name);
  const primary_key = keyAfter(names, source, settings);
  const key = primary_key.map((name) => names.indexOf(name));
  const read = await readResult(result, key.includes(-1) ? [] : key);
  const origins = new Map(engineNames(source.columns).map((name, at) => [name, source.columns[at]]));
  const columns = read.columns.map((column, at) =>
    typed(column, result.columns[at]?.type, origins.get(column.name), result.rows),
  );
  return { ...source, ...read, rows: result.rows, columns, primary_key };
}

/**
 * A column has the type that the SQL gives it. A column that passes through unchanged keeps its `declared`. Any other
 * column counts as declared only if its values alone would give another type, since drift is checked only in undeclared
 * columns.
 */
function typed(
  inferred: ConvertedColumn,
  type: ResultColumn['type'],
  origin: ConvertedColumn | undefined,
  rows: number,
): ConvertedColumn {
  const { nulled: _, ...passed } = { ...inferred, ...origin, name: inferred.name, empty: inferred.empty };
  if (origin && origin.type === (type ?? 'string')) return passed;
  const declared = type !== undefined && type !== inferred.type && inferred.empty < rows;
  return { ...passed, type: type ?? 'string', declared };
}

/** The entry's key names columns of the result. A parser's key holds only if the result still has all of it. */
function keyAfter(names: string[], source: Conversion, { primary_key }: SqlSettings): string[] {
  if (primary_key) return primary_key.map(speltAsIn(names));
  return source.primary_key.every((name) => names.includes(name)) ? source.primary_key : [];
}
