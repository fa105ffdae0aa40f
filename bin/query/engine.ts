import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { configError } from '../../lambdas/errors.ts';
import type { Commit } from '../../lambdas/lake/commit.ts';
import type { KnownDataset } from '../../lambdas/lake/health.ts';
import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import { allRows, sqlText, streamRows, withEngine } from '../../lambdas/table/duckdb/engine.ts';
import { engineMessage, lockEngine, parseSelect, problemText } from '../../lambdas/table/duckdb/sandbox.ts';
import { sqlName } from '../../lambdas/table/duckdb/typed-csv.ts';
import { openPublished } from '../cli/open-target.ts';
import type { Target } from '../cli/target.ts';
import { viewAsOf } from '../export/as-of.ts';
import { tableNamed, tablesOf } from './names.ts';
import { forQuery, SqlViews } from '../../lambdas/modes/sql-views.ts';

export interface QueryResult {
  /** `type` is DuckDB's. */
  columns: { name: string; type: string }[];
  /** Runs the query. Each value comes as text, and null as an empty cell. */
  rows(): AsyncIterable<string[][]>;
  /** Runs the query into a Parquet file, and gives its path and its rows. */
  toParquet(): Promise<{ path: string; rows: number }>;
  /** The commit that made the current table of each dataset that is read. */
  commits(): Promise<Commit[]>;
}

export interface Query {
  sql: string;
  asOf?: string | undefined;
  target: Target;
  datasets: KnownDataset[];
}

const SHOW_TABLES = /^\s*show\s+tables[\s;]*$/i;

/** Lends the query's result. The SQL reaches no file but those of the tables that it names. */
export function withQuery<T>(query: Query, scratch: string, use: (result: QueryResult) => Promise<T>): Promise<T> {
  return withEngine(scratch, async (engine) => {
    const names = tablesOf(query.datasets).map(({ name }) => sqlText(name));
    const sql = SHOW_TABLES.test(query.sql) ? `SELECT unnest([${names.join(', ')}]::VARCHAR[]) AS name` : query.sql;
    const { paths, opened } = await createViews({ ...query, sql }, engine, scratch);
    const [result, parquet] = [`query(${sqlText(sql)})`, join(scratch, 'result.parquet')];
    // Unlike a step, a query may use the whole machine.
    await engine.run('RESET threads; RESET memory_limit');
    await lockEngine(engine, [...paths, parquet]);
    const described = await allRows<[string, string]>(engine, `DESCRIBE FROM ${result}`).catch(asBadQuery);
    return use({
      columns: described.map(([name, type]) => ({ name, type })),
      async *rows() {
        // A string costs much to take from DuckDB, so each row comes as one. No cell can foresee the separator.
        const separator = `\x1f${randomBytes(6).toString('base64')}`;
        const texts = `SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM ${result}`;
        const lines = `SELECT concat_ws(${sqlText(separator)}, *COLUMNS(*)) FROM (${texts})`;
        try {
          for await (const batch of streamRows<[string]>(engine, lines))
            yield batch.map(([line]) => line.split(separator));
        } catch (error) {
          asBadQuery(error);
        }
      },
      async toParquet() {
        const values = described.map(([name, type], at) => `${exactInParquet(`#${at + 1}`, type)} AS ${sqlName(name)}`);
        const copy = `COPY (SELECT ${values.join(', ')} FROM ${result}) TO ${sqlText(parquet)} (FORMAT parquet, USE_TMP_FILE false)`;
        const [[rows] = [0]] = await allRows<[bigint]>(engine, copy).catch(asBadQuery);
        return { path: parquet, rows: Number(rows) };
      },
      commits: () => Promise.all(opened.map(({ view }) => view.origin())),
    });
  });
}

/** Parquet has no integer over 64 bits, and DuckDB would round one to a double. A list or a struct may hold them too. */
function exactInParquet(value: string, type: string): string {
  const exact = type.replace(/"[^"]*"|'[^']*'|\b(?:(U?HUGEINT)|(BIGNUM))(?=[,)[]|$)/g, (quoted, huge, unbounded) =>
    huge ? 'DECIMAL(38,0)' : unbounded ? 'VARCHAR' : quoted,
  );
  return exact === type ? value : `CAST(${value} AS ${exact})`;
}

/** What to write instead, for SQL that was pasted from Athena. */
const HINTS: [RegExp, string][] = [
  [/near "FOR"|does not support time travel/i, 'To read the tables as they were, give --as-of TIME.'],
  [/schema ".*" does not exist/, "Leave out the database's name."],
  [/Could not cast value -?\d{39} to DECIMAL\(38,0\)/, 'A decimal holds 38 digits. Cast the column to VARCHAR.'],
];

const badQuery = (message: string): Error =>
  configError('bad_query', [message, ...HINTS.flatMap(([sign, hint]) => (sign.test(message) ? hint : []))].join(' '));

function asBadQuery(error: unknown): never {
  throw badQuery(engineMessage(error));
}

async function createViews(
  { sql, asOf, target, datasets }: Query,
  engine: DuckDBConnection,
  scratch: string,
): Promise<{ paths: string[]; opened: SqlViews[] }> {
  const parsed = await parseSelect(engine, sql);
  if ('message' in parsed) throw badQuery(problemText(parsed));
  const known = tablesOf(datasets);
  const named = new Set(parsed.tables.map(({ table_name }) => tableNamed(table_name, known)));
  const opened = new Map<KnownDataset, SqlViews>();
  const paths: string[] = [];
  for (const { name, dataset, isHistory } of named) {
    let views = opened.get(dataset);
    if (!views) {
      const { view } = await openPublished(target, datasetId(dataset));
      opened.set(dataset, (views = new SqlViews(await viewAsOf(asOf, view), target.objects, scratch, console.error)));
    }
    const view = await (isHistory ? views.history() : views.current(forQuery(engine)));
    await engine.run(`CREATE VIEW ${sqlName(name)} AS ${view.sql}`);
    paths.push(...view.paths);
  }
  return { paths, opened: [...opened.values()] };
}
