// Runs the SQL of a manifest entry: `sql` and `expect.checks`.
import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import type { DuckDBConnection, DuckDBDataChunk } from '@duckdb/node-api';
import { howToRaise, needsTask, type Resource } from '../../capacity.ts';
import { configError, LandfallError, quoting } from '../../errors.ts';
import { excerpt, listed } from '../../text.ts';
import type { ConvertedColumn } from '../conversion.ts';
import { csvLine } from '../csv-writer.ts';
import type { ColumnType } from '../declarations.ts';
import { allRows, csvSource, sqlText, withEngine } from './engine.ts';
import { engineSize } from './engine-size.ts';
import { lineSizesOf, type MeasuredFile } from './line-sizes.ts';
import { engineMessage, lockEngine, parseSelect, problemAt, problemText } from './sandbox.ts';
import type { Select, SqlNode, SqlProblem } from './sandbox.ts';
import { engineNames, memoryLimit, sqlName, typedColumns } from './typed-csv.ts';

/** The tables that each kind of SQL may read. */
export const SQL_TABLES = { sql: ['source'], check: ['batch', 'previous'], checkWithoutSnapshot: ['batch'] };

/** A sample of a check's rows has no room for more, and each takes time to plan. */
const SHOWN_COLUMNS = 100;

// DuckDB marks most of these as volatile, and a test compares the two lists. The others are macros or read the clock.
const VOLATILE_FUNCTION = RegExp(
  `^(?:${[
    'random|setseed|uuid|uuidv[47]|gen_random_uuid|(?:list_)?reservoir_quantile|nextval|currval|setval',
    'now|today|ago|(?:get_)?current_\\w+|transaction_timestamp|txid_current',
    'sleep_ms|write_log|stats|vector_type|getvariable|in_search_path|json_serialize_plan|pg_\\w+',
  ].join('|')})$`,
  'i',
);
const CLOCK_KEYWORD = /^(?:current_(?:date|time|timestamp)|localtime|localtimestamp)$/i;

/** What the node is called, if it can give another result on another day. */
function volatileName({
  function_name: name = '',
  arguments: given = [],
  column_names,
  sample,
}: SqlNode): string | undefined {
  if (sample) return 'Sampling';
  // With one argument, age() counts from today.
  if (VOLATILE_FUNCTION.test(name) || (name.toLowerCase() === 'age' && given.length < 2)) return `${name}()`;
  return column_names?.length === 1 ? column_names.find((word) => CLOCK_KEYWORD.test(word)) : undefined;
}

/** All that can be known without the table: its syntax, what it reads, and that it is repeatable. */
export async function parseEntrySql(
  engine: DuckDBConnection,
  sql: string,
  tables: string[],
): Promise<Select | SqlProblem> {
  const select = await parseSelect(engine, sql);
  if ('message' in select) return select;
  const unknown = select.tables.find(
    ({ schema_name, table_name }) => schema_name || !tables.includes(table_name.toLowerCase()),
  );
  if (unknown) {
    const under =
      tables.includes('batch') && !tables.includes('previous') ? 'Under merge: on_read, a check' : 'This SQL';
    const message = `There is no table "${excerpt(unknown.table_name, 60)}". ${under} reads only ${listed(tables)}.`;
    return problemAt(sql, unknown.query_location, message);
  }
  for (const node of select.nodes) {
    if (node.type === 'SHOW_REF') return problemAt(sql, 0, 'Write a SELECT, not SHOW, DESCRIBE or SUMMARIZE.');
    const name = volatileName(node);
    if (name === undefined) continue;
    return problemAt(sql, node.query_location, `${name} is not allowed, since a retry must give the same result.`);
  }
  return select;
}

/** One of our CSV files on the local disk. */
export interface SqlTable {
  csv: MeasuredFile;
  rows: number;
  columns: ConvertedColumn[];
}

/** A SELECT over files on the local disk. */
export interface SqlView {
  sql: string;
  paths: string[];
  /** How many columns the files have. */
  width: number;
}

/** Other datasets: every name that SQL may read, and by name those that it does. */
export interface SqlInputs {
  names: string[];
  views: Map<string, SqlView>;
}
export const NO_INPUTS: SqlInputs = { names: [], views: new Map() };

export interface ResultColumn {
  name: string;
  /** Absent for a column that is null by its very type. */
  type: ColumnType | undefined;
  engineType: string;
}

/** A CSV with our header, and DuckDB's spelling of the rows. */
export interface CopiedResult {
  path: string;
  header: string;
  rows: number;
  columns: ResultColumn[];
}

export interface SqlResult {
  columns: ResultColumn[];
  chunks: AsyncIterable<DuckDBDataChunk>;
}

/** The most that a result may have (characters in a cell or a row, bytes in the file), and the error for passing each. */
export type SizeLimits = Record<'cell' | 'row' | 'file' | 'columns', { max: number; error: Error }> & { memory: Error };

/** A DuckDB for an entry's SQL. Define its tables, lock it, and then query. */
export class SqlSession {
  private readonly paths: string[] = [];
  private readonly raised = new Map<string, Error>();
  private memory = engineSize().memoryBytes;

  private constructor(
    private readonly engine: DuckDBConnection,
    private readonly inputs: SqlInputs,
  ) {}

  static open<T>(scratch: string, inputs: SqlInputs, work: (session: SqlSession) => Promise<T>): Promise<T> {
    return withEngine(scratch, async (engine) => {
      const session = new SqlSession(engine, inputs);
      for (const [name, { sql, paths, width }] of inputs.views) {
        session.paths.push(...paths);
        await session.makeRoom(memoryLimit({ heaviestRun: 0 }, width));
        await session.define(sqlName(name), sql);
      }
      return work(session);
    });
  }

  /** `setting` names the SQL in a message. */
  async parse(sql: string, tables: string[], setting: string): Promise<Select> {
    const select = await parseEntrySql(this.engine, sql, [...tables, ...this.inputs.names]);
    if ('message' in select) throw configError('invalid_sql', `${setting}: ${problemText(select)}`);
    return select;
  }

  /** A SELECT of the file's columns, which reads it anew each time and so holds none of it. */
  async read(table: SqlTable): Promise<string> {
    const sizes = await lineSizesOf(table.csv);
    this.paths.push(table.csv.path);
    await this.makeRoom(memoryLimit(sizes, table.columns.length));
    const { source, values } = await typedColumns(table, sizes, this.engine);
    const names = engineNames(table.columns);
    // An undeclared column without a value could be text or figures next time. A bare NULL serves as either.
    const selected = table.columns.map(
      ({ declared, empty }, at) =>
        `${!declared && empty === table.rows ? 'NULL' : values[at]} AS ${sqlName(names[at] ?? '')}`,
    );
    return `SELECT ${selected.join(', ')} FROM ${source}`;
  }

  /**
   * A declared number may be a whole one, such as 18014398509481992, that a double holds and yet prints with fewer
   * digits. Inferred numbers never are. Call it after `read`.
   */
  async requireExact({ csv, columns }: SqlTable): Promise<void> {
    const numbers = [...columns.entries()].filter(([, { type, declared }]) => declared && type === 'number');
    if (numbers.length === 0) return;
    const { lineRoom } = await lineSizesOf(csv);
    const types = columns.map(() => 'VARCHAR');
    const source = csvSource(csv.path, types, true, lineRoom);
    const digits = (text: string): string => String.raw`rtrim(regexp_replace(${text}, 'e.*|\D', '', 'g'), '0')`;
    const cases = numbers.map(([at]) => {
      const isLong = String.raw`regexp_full_match(c${at}, '[-+]?\d{16,}(\.0*)?')`;
      return `WHEN ${isLong} AND ${digits(`c${at}`)} <> ${digits(`c${at}::DOUBLE::VARCHAR`)} THEN ${at}`;
    });
    const found = `SELECT CASE ${cases.join(' ')} END AS place FROM ${source} WHERE place IS NOT NULL LIMIT 1`;
    const [row] = await allRows<[at: number]>(this.engine, found);
    if (!row) return;
    throw configError(
      'invalid_sql',
      `sql: Column "${excerpt(columns[row[0]]?.name ?? '')}" has whole numbers that are too long for a DOUBLE to give back. Declare it as integer or string.`,
    );
  }

  /** A SQL expression that, if it is ever evaluated, makes `query` throw this error. */
  raise(error: Error): string {
    const token = randomUUID();
    this.raised.set(token, error);
    return `error('${token}')`;
  }

  async define(name: string, select: string): Promise<void> {
    await this.engine.run(`CREATE TEMP VIEW ${name} AS ${select}`);
  }

  /** `copy` may write to `output`. */
  async lock(output?: string): Promise<void> {
    await this.engine.run(`SET max_execution_time = ${engineSize().sqlMinutes * 60_000}`);
    await lockEngine(this.engine, output ? [...this.paths, output] : this.paths);
  }

  /** The result's first columns, and its rows as text in the spelling of our CSV. Only what is read is computed. */
  async query(select: Select, setting: string): Promise<SqlResult> {
    const { engine, raised } = this;
    const columns = (await this.describe(select, setting)).slice(0, SHOWN_COLUMNS);
    const texts = columns.map(({ engineType }, at) => `coalesce(${textSql(`#${at + 1}`, engineType)}, '') AS c${at}`);
    async function* chunks(): AsyncIterable<DuckDBDataChunk> {
      try {
        const result = await engine.stream(`SELECT ${texts.join(', ')} FROM ${tableOf(select)}`);
        for (let chunk; (chunk = await result.fetchChunk()) && chunk.rowCount > 0;) yield chunk;
      } catch (error) {
        throw failure(error, setting, raised, true);
      }
    }
    return { columns, chunks: chunks() };
  }

  /** Writes the result of an entry's `sql` to `path`. */
  async copy(select: Select, path: string, limits: SizeLimits): Promise<CopiedResult> {
    const columns = await this.describe(select, 'sql', limits.memory);
    if (columns.length > limits.columns.max) throw limits.columns.error;
    const header = csvLine(columns.map(({ name }) => name));
    const long = columns.flatMap(({ engineType }, at) => (hasAnyLength(engineType) ? `c${at}` : []));
    const rows = `FROM (${printable(select, columns)}) WHERE ${long.length > 0 ? this.withinLimits(long, limits) : 'true'}`;
    const options = `FORMAT csv, HEADER false, PREFIX ${sqlText(header)}, SUFFIX '\n', NEW_LINE '\n', USE_TMP_FILE false`;

    // A join that has lost its condition would fill the disk. Once interrupted, DuckDB removes the file.
    let bytes = 0;
    const isTooLarge = (): boolean =>
      (bytes = statSync(path, { throwIfNoEntry: false })?.size ?? bytes) > limits.file.max;
    const watch = setInterval(() => isTooLarge() && this.engine.interrupt(), 1000);
    const copied = await this.engine
      .run(`COPY (${rows}) TO ${sqlText(path)} (${options})`)
      .catch((error: unknown) => {
        if (!isTooLarge()) throw failure(error, 'sql', this.raised, true, limits.memory);
      })
      .finally(() => clearInterval(watch));
    if (!copied || isTooLarge()) throw limits.file.error;
    return { path, header, rows: copied.rowsChanged, columns };
  }

  private async describe(select: Select, setting: string, outOfMemory?: Error): Promise<ResultColumn[]> {
    const described = await allRows<[name: string, type: string]>(
      this.engine,
      `DESCRIBE FROM ${tableOf(select)}`,
    ).catch((error: unknown) => {
      throw failure(error, setting, this.raised, false, outOfMemory);
    });
    return described.map(([name, engineType]) => ({ name, type: columnTypeOf(engineType), engineType }));
  }

  /** The engine measures each row, so that no long cell is written first. Bytes are quicker to count. */
  private withinLimits(columns: string[], { cell, row }: SizeLimits): string {
    const lengths = (measure: string): string => columns.map((column) => `${measure}(${column})`).join(', ');
    return `CASE
      WHEN greatest(0, ${lengths('strlen')}) <= ${Math.min(cell.max, Math.floor(row.max / columns.length))} THEN true
      WHEN greatest(${lengths('length')}) > ${cell.max} THEN ${this.raise(cell.error)}
      WHEN list_sum([${lengths('length')}]) > ${row.max} THEN ${this.raise(row.error)}
      ELSE true END`;
  }

  private async makeRoom(bytes: number): Promise<void> {
    this.memory = Math.max(this.memory, bytes);
    await this.engine.run(`SET memory_limit = '${this.memory}B'`);
  }
}

const tableOf = ({ sql }: Select): string => `query(${sqlText(sql)})`;

/**
 * The result as columns c0, c1 and so on, for DuckDB's CSV writer. Only a type that it would spell otherwise gets an
 * expression, since the time to plan them grows with the square of their number.
 */
function printable(select: Select, columns: ResultColumn[]): string {
  const texts = columns.map(({ engineType }, at) =>
    PRINTED_AS_OURS.test(engineType) ? `c${at}` : textSql(`c${at}`, engineType),
  );
  // A row of one NULL would be a blank line.
  if (columns.length === 1) texts[0] = `coalesce(${texts[0]}::VARCHAR, '')`;
  const names = columns.map((_, at) => `c${at}`);
  return `SELECT ${texts.map((text, at) => `${text} AS c${at}`).join(', ')} FROM ${tableOf(select)} AS result(${names.join(', ')})`;
}

/**
 * The types that DuckDB prints as our CSV does, except for the `.0` of a float, which convert/read-result.ts drops.
 * DECIMAL(2,2) is left out, since it prints 0.25 as .25.
 */
const PRINTED_AS_OURS =
  /^(?:VARCHAR|U?(?:\w+INT|INTEGER)|DOUBLE|FLOAT|DECIMAL\((\d+),(?!\1\))\d+\)|BOOLEAN|DATE|"NULL")$/;

export const rowsIn = (chunk: DuckDBDataChunk): string[][] => chunk.getRows() as string[][];

export const isSqlError = (error: unknown): boolean => error instanceof LandfallError && error.code === 'invalid_sql';

/** Once it `hasReadRows`, DuckDB's message may quote a cell, as in "Could not convert string 'Alder' to INT32". */
function failure(
  error: unknown,
  setting: string,
  raised: Map<string, Error>,
  hasReadRows: boolean,
  outOfMemory?: Error,
): unknown {
  const message = engineMessage(error);
  if (message.includes('max_temp_directory_size') && engineSize().capacity) return error;
  if (/^(?:Out of Memory|INTERRUPT)/.test(message) && engineSize().capacity?.runsOn === 'lambda_first')
    return needsTask(`${setting} needs more memory or time than a Lambda has`);
  // A cell of hundreds of megabytes fills the engine's memory before it can be measured.
  if (outOfMemory && /^Out of Memory|Cannot create a string of size/.test(message)) return outOfMemory;
  for (const [token, own] of raised) if (message.includes(token)) return own;
  // A full disk is no fault of the SQL.
  if (message.startsWith('IO Error')) return error;
  if (message.startsWith('INTERRUPT'))
    return configError(
      'invalid_sql',
      `${setting}: It ran for more than ${engineSize().sqlMinutes} minutes.${adviceOn('hours')}`,
    );
  if (message.startsWith('Out of Memory'))
    return configError('invalid_sql', `${setting}: ${message}${adviceOn('memory')}`);
  if (!hasReadRows) return configError('invalid_sql', `${setting}: ${message}`);
  const [, kind = 'Error', words = message] = /^([\w ]+ Error): (.*)/.exec(message) ?? [];
  return configError('invalid_sql', `${setting}: It failed on a row (${kind}).`, quoting(words));
}

function adviceOn(lacking: Resource): string {
  const { capacity } = engineSize();
  return capacity ? ` If the SQL is right, ${howToRaise(capacity.runsOn, lacking)}.` : '';
}

const isNested = (type: string): boolean => /\]$|^(?:STRUCT|MAP|UNION|TUPLE)\(/.test(type);

const hasAnyLength = (type: string): boolean => columnTypeOf(type) === 'string' || type === 'BIGNUM';

export function columnTypeOf(type: string): ColumnType | undefined {
  if (type === '"NULL"') return undefined;
  if (isNested(type)) return 'string';
  if (/^(?:U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM)$/.test(type)) return 'integer';
  if (/^(?:FLOAT|DOUBLE|DECIMAL)/.test(type)) return 'number';
  if (type.startsWith('TIMESTAMP')) return 'datetime';
  return type === 'BOOLEAN' ? 'boolean' : type === 'DATE' ? 'date' : 'string';
}

/** DuckDB prints a double with the fewest digits that give it back, so nothing is rounded. */
function textSql(value: string, type: string): string {
  if (isNested(type)) return `to_json(${value})::VARCHAR`;
  const text = `${value}::VARCHAR`;
  if (type === 'DOUBLE' || type === 'FLOAT') return String.raw`regexp_replace(${text}, '\.0$', '')`;
  if (type.startsWith('DECIMAL')) return String.raw`regexp_replace(${text}, '^(-?)\.', '\10.')`;
  return type.startsWith('TIMESTAMP') ? `replace(replace(${text}, ' ', 'T'), '+00', 'Z')` : text;
}
