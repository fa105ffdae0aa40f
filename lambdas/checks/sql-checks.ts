import { lacksFields, selectOf, type SqlSettings } from '../convert/apply-sql.ts';
import { decimalMarkOf } from '../table/tidy-settings.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { type FailedCheck, MAX_SAMPLES } from '../table/check-results.ts';
import type { ConvertedColumn } from '../table/conversion.ts';
import { sqlText } from '../table/duckdb/engine.ts';
import { NO_INPUTS, rowsIn, SQL_TABLES, SqlSession, type SqlTable } from '../table/duckdb/entry-sql.ts';
import type { Select } from '../table/duckdb/sandbox.ts';
import { engineNames, sqlName } from '../table/duckdb/typed-csv.ts';
import { headerAs } from '../table/lineage.ts';
import { counted, excerpt } from '../text.ts';
import { declarationOf } from './drift.ts';

/** Puts the table before on the local disk. It gives `lost` if that table's file is gone. */
export type LoadPrevious = () => Promise<SqlTable | 'lost' | undefined>;

/** A check has read a cell of `previous` that has no value in today's terms. */
class UnreadableCell extends Error {}

const couldNotRun = (name: string, cause: string): FailedCheck => ({
  code: 'check_failed',
  message: `Check "${excerpt(name, 80)}" could not run, since ${cause}`,
});

const CASTS = { integer: 'DOUBLE', number: 'DOUBLE', boolean: 'BOOLEAN', date: 'DATE', datetime: 'TIMESTAMP' };

export const checkTablesOf = (entry: Entry): string[] =>
  entry.api?.window?.merge === 'on_read' ? SQL_TABLES.checkWithoutSnapshot : SQL_TABLES.check;

const settingOf = (name: string): string => `expect.checks "${excerpt(name, 80)}"`;
const readsPrevious = ({ tables }: Select): boolean =>
  tables.some(({ table_name }) => table_name.toLowerCase() === 'previous');

/** Runs an entry's `expect.checks`. Each is a SELECT, and fails if it returns a row. */
export function sqlChecks(
  entry: Entry,
  batch: SqlTable,
  loadPrevious: LoadPrevious,
  settings: SqlSettings,
  scratch: string,
): Promise<FailedCheck[]> {
  return SqlSession.open(scratch, settings.inputs ?? NO_INPUTS, async (session) => {
    const selects = new Map<string, Select>();
    for (const [name, sql] of Object.entries(entry.expect.checks ?? {}))
      selects.set(name, await session.parse(sql, checkTablesOf(entry), settingOf(name)));
    const previous = [...selects.values()].some(readsPrevious) ? await loadPrevious() : undefined;
    await session.define('batch', await selectOf(batch, settings, session));
    const isThere = previous && previous !== 'lost' && previous.rows > 0;
    await session.define('previous', isThere ? await likeBatch(previous, batch, entry, session) : 'FROM batch LIMIT 0');
    await session.lock();

    const failed: FailedCheck[] = [];
    for (const [name, select] of selects) {
      if (previous === 'lost' && readsPrevious(select)) {
        failed.push(couldNotRun(name, "the previous table's file is missing."));
        continue;
      }
      const failure = await runCheck(name, select, session).catch((error: unknown): FailedCheck | undefined => {
        if (error instanceof UnreadableCell) return couldNotRun(name, error.message);
        if (!lacksFields(error, batch, settings)) throw error;
        return undefined;
      });
      if (failure) failed.push(failure);
    }
    return failed;
  });
}

/**
 * The table before, as a check written for today's columns expects it: under their names, with nulls for new ones,
 * and with figures and dates where it had only text. Otherwise one edit of the entry would fail the check for good.
 */
async function likeBatch(previous: SqlTable, batch: SqlTable, entry: Entry, session: SqlSession): Promise<string> {
  const header = headerAs(previous, batch);
  const columns = previous.columns.map((column, at) => ({ ...column, name: header[at] ?? column.name }));
  const selected = engineNames(columns).map((name, at) => {
    const [then, now] = [columns[at], batch.columns.find((column) => column.name === header[at])];
    return then && now ? `${asToday(sqlName(name), then, now, entry, session)} AS ${sqlName(name)}` : sqlName(name);
  });
  const known = `SELECT ${selected.join(', ')} FROM (${await session.read({ ...previous, columns })})`;
  return `(${known}) UNION ALL BY NAME (FROM batch LIMIT 0)`;
}

/** SQL for a cell of `previous`. One that a cast would lose or misread is an error, in the checks that read it. */
function asToday(cell: string, then: ConvertedColumn, now: ConvertedColumn, entry: Entry, session: SqlSession): string {
  const format = now.read_with?.number_format;
  // 1.200 was published as it stood, and is now known to be 1200.
  const pointChanged = format && !then.read_with?.number_format && decimalMarkOf(format) === ',';
  const needsCast = then.type === 'string' || (then.type === 'number' && !then.read_with && pointChanged);
  if (now.type === 'string' || !needsCast) return cell;

  const { null_markers = [], suppression_markers = [] } = declarationOf(now.name, entry);
  const markers = [...null_markers, ...suppression_markers];
  const text = `${cell}::VARCHAR`;
  const cast = `TRY_CAST(${text} AS ${CASTS[now.type]})`;
  // DuckDB would read 24/03/15 as a day in the year 24.
  const spelling = now.type.startsWith('date') ? String.raw`^\d{4}-\d\d-\d\d` : pointChanged ? '^[^.]*$' : '';
  const message = `the previous table was read under other settings: its "${excerpt(now.name, 60)}" is not spelt as a plain ${now.type}. Compare the two yourself before you accept this one.`;
  return `CASE WHEN coalesce(${text}, '') IN (${['', ...markers].map(sqlText).join(', ')}) THEN NULL
    WHEN ${cast} IS NOT NULL AND regexp_matches(${text}, '${spelling}') THEN ${cast}
    ELSE ${session.raise(new UnreadableCell(message))} END`;
}

async function runCheck(name: string, select: Select, session: SqlSession): Promise<FailedCheck | undefined> {
  const { columns, chunks } = await session.query(select, settingOf(name));
  const rows: string[][] = [];
  let count = 0;
  for await (const chunk of chunks) {
    if (count < MAX_SAMPLES) rows.push(...rowsIn(chunk).slice(0, MAX_SAMPLES - count));
    count += chunk.rowCount;
  }
  if (count === 0) return undefined;
  const textOf = (cells: string[]): string =>
    cells.map((cell, at) => `${excerpt(columns[at]?.name ?? '', 40)}=${excerpt(cell, 40)}`).join(', ');
  return {
    code: 'check_failed',
    message: `Check "${excerpt(name, 80)}" returned ${counted(count, 'row')}.`,
    samples: rows.map((cells) => ({ value: excerpt(textOf(cells), 400) })),
  };
}
