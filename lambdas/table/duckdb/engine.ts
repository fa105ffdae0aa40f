import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { LandfallError, messageOf, pipelineError, quoting } from '../../errors.ts';
import { engineSize } from './engine-size.ts';

/**
 * Lends a DuckDB that spills to `scratch` and fetches nothing. One thread keeps the order of its output the same from
 * run to run, which a repeated step relies on. Work whose result holds in any order may use `allThreads`.
 */
export async function withEngine<T>(
  scratch: string,
  work: (engine: DuckDBConnection) => Promise<T>,
  { allThreads = false } = {},
): Promise<T> {
  const { capacity, memoryBytes, threads } = engineSize();
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const instance = await DuckDBInstance.create(':memory:', {
    threads: String(allThreads ? threads : 1),
    // Threads that read ahead gain nothing from a file in the page cache, and spin while they wait for a busy processor.
    ...(!allThreads && { async_threads: '0' }),
    memory_limit: `${memoryBytes}B`,
    ...(capacity && { max_temp_directory_size: `${capacity.diskBytes}B` }),
    temp_directory: join(scratch, 'spill'),
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
  });
  const connection = await instance.connect();
  try {
    return await work(connection);
  } catch (error) {
    // Left as it is, the message would go into the log and the audit record.
    const [, kind] = /^((?:Conversion|Invalid Input|Out of Range|Constraint) Error):/.exec(messageOf(error)) ?? [];
    if (kind === undefined || error instanceof LandfallError) throw error;
    throw pipelineError('step_failed', `DuckDB failed on a cell (${kind}).`, quoting(messageOf(error)));
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

export const sqlText = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** For a file of hashes or shortened keys. Small buffers save memory. */
export const SHORT_LINE_ROOM = 100_000;

/**
 * SQL for one of our own CSV files. Its columns are c0, c1 and so on, so that no source text enters a query.
 * `lineRoom` is the bytes that a line may have, and sizes the buffers.
 */
export function csvSource(path: string, types: readonly string[], hasHeader: boolean, lineRoom: number): string {
  const columns = types.map((type, at) => `c${at}: '${type}'`).join(', ');
  const dialect = `delim = ',', quote = '"', escape = '"', new_line = '\\n', auto_detect = false`;
  const sizes = `max_line_size = ${lineRoom}, buffer_size = ${lineRoom * 2}`;
  return `read_csv(${sqlText(path)}, columns = {${columns}}, header = ${hasHeader}, ${dialect}, ${sizes})`;
}

/** A query's rows in batches, without holding the result. */
export async function* streamRows<Row>(engine: DuckDBConnection, sql: string): AsyncIterable<Row[]> {
  const result = await engine.stream(sql);
  for (let chunk; (chunk = await result.fetchChunk()) && chunk.rowCount > 0;) yield chunk.getRows() as Row[];
}

export async function allRows<Row>(engine: DuckDBConnection, sql: string): Promise<Row[]> {
  return (await engine.runAndReadAll(sql)).getRows() as Row[];
}

/** DuckDB's syntax tree of a query, as JSON. Nothing is run. */
export async function syntaxTreeJson(engine: DuckDBConnection, sql: string): Promise<string> {
  const [[json] = ['{}']] = await allRows<[string]>(engine, `SELECT json_serialize_sql(${sqlText(sql)})`);
  return json;
}
