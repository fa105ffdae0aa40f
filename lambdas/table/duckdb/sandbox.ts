// SQL that a user wrote passes two guards: `parseSelect` admits only a query, and `lockEngine` confines what it reaches.
import type { DuckDBConnection } from '@duckdb/node-api';
import { z } from 'zod';
import { messageOf } from '../../errors.ts';
import { excerpt } from '../../text.ts';
import { sqlText, syntaxTreeJson } from './engine.ts';

/** From now on the engine opens no file but these and its own spill, reaches no network, and keeps its settings. */
export async function lockEngine(engine: DuckDBConnection, paths: string[]): Promise<void> {
  // type_pushdown hands casts to the CSV reader, where a TRY_CAST, or a cast of only some rows, fails on any cell.
  await engine.run(`
    SET disabled_optimizers = 'type_pushdown';
    SET TimeZone = 'UTC';
    SET Calendar = 'gregorian';
    SET allowed_paths = [${paths.map(sqlText).join(', ')}];
    SET enable_external_access = false;
    SET lock_configuration = true`);
}

export interface SqlProblem {
  message: string;
  /** The SQL up to the fault. Empty where the fault has no one place. */
  before: string;
}

/** "Line 2: syntax error at or near "FORM"." */
export const problemText = ({ message, before }: SqlProblem): string => `Line ${before.split('\n').length}: ${message}`;

/** The fields of DuckDB's syntax tree that the guards look at. */
const nodeSchema = z.object({
  type: z.string().optional().catch(undefined),
  query_location: z.number().optional(),
  function_name: z.string().optional(),
  function: z.object({ function_name: z.string() }).optional(),
  arguments: z.array(z.unknown()).optional(),
  column_names: z.array(z.string()).optional(),
  schema_name: z.string().optional(),
  table_name: z.string().optional(),
  sample: z.unknown().optional(),
  cte_map: z.object({ map: z.array(z.object({ key: z.string(), value: z.unknown() })) }).optional(),
  cte_name: z.string().optional(),
});
export type SqlNode = z.infer<typeof nodeSchema>;

const parsedSchema = z.object({
  error_type: z.string().optional(),
  error_message: z.string().optional(),
  position: z.coerce.number().optional(),
  statements: z.array(z.unknown()).default([]),
});

export interface Select {
  sql: string;
  nodes: SqlNode[];
  /** The nodes that name a table, other than one of the query's own WITH. */
  tables: (SqlNode & { table_name: string })[];
}

/** The table functions that SQL may call. The others read files, run further SQL, or look at the engine itself. */
const TABLE_FUNCTIONS = ['range', 'generate_series', 'unnest', 'repeat', 'json_each', 'json_tree'];

const ONE_SELECT = 'Write one SELECT, and no other statement.';

/** Parses without running anything. */
export async function parseSelect(engine: DuckDBConnection, sql: string): Promise<Select | SqlProblem> {
  if (sql.includes('\0')) return { message: 'It has a NUL character.', before: sql.slice(0, sql.indexOf('\0')) };
  const json = await syntaxTreeJson(engine, sql);
  const { error_type, error_message = '', position, statements } = parsedSchema.parse(JSON.parse(json));
  if (error_type === 'parser') return problemAt(sql, position, `${excerpt(error_message, 200)}.`);
  if (statements.length !== 1) {
    const pivot = /\bpivot\b/i.test(sql) ? ' A PIVOT must list its columns, as in ON year IN (2023, 2024).' : '';
    return problemAt(sql, 0, ONE_SELECT + pivot);
  }

  const scoped = [...nodesIn(statements, [])];
  const nodes = scoped.map(({ node }) => node);
  for (const { type = '', function: called, query_location } of nodes) {
    // A WITH may hold an INSERT, an UPDATE or the like.
    if (type.endsWith('_QUERY_NODE')) return problemAt(sql, 0, ONE_SELECT);
    const name = called?.function_name.toLowerCase() ?? '';
    if (type === 'TABLE_FUNCTION' && !TABLE_FUNCTIONS.includes(name)) {
      const allowed = `The table functions here are ${TABLE_FUNCTIONS.join(', ')}.`;
      const message = `${excerpt(name, 40)}() is not allowed: SQL reaches no file, network or setting. ${allowed}`;
      return problemAt(sql, query_location, message);
    }
  }
  const tables = scoped.flatMap(({ node: { table_name = '', ...node }, ctes }) =>
    node.type === 'BASE_TABLE' && (node.schema_name || !ctes.includes(foldCase(table_name)))
      ? [{ ...node, table_name }]
      : [],
  );
  return { sql, nodes, tables };
}

/** DuckDB's offsets count bytes. A node that has no place in the SQL has an offset past its end. */
export function problemAt(sql: string, offset = 0, message: string): SqlProblem {
  const bytes = Buffer.from(sql);
  return { message, before: bytes.toString('utf8', 0, offset <= bytes.length ? offset : 0) };
}

/** DuckDB ignores the case of ASCII letters only. */
const foldCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** Each node, with the names of the WITH tables that it sees. Such a table sees those before it. */
function* nodesIn(value: unknown, outer: string[]): Iterable<{ node: SqlNode; ctes: string[] }> {
  if (typeof value !== 'object' || value === null) return;
  const node = Array.isArray(value) ? undefined : nodeSchema.parse(value);
  if (node) yield { node, ctes: outer };
  let ctes = outer;
  for (const { key, value: query } of node?.cte_map?.map ?? []) {
    yield* nodesIn(query, ctes);
    ctes = [...ctes, foldCase(key)];
  }
  for (const [field, child] of Object.entries(value)) {
    // A recursive one sees itself, but only after its UNION.
    const itself = node?.type === 'RECURSIVE_CTE_NODE' && field === 'right' ? [foldCase(node.cte_name ?? '')] : [];
    if (field !== 'cte_map') yield* nodesIn(child, [...ctes, ...itself]);
  }
}

/** DuckDB's message on one line, without its copy of the query. */
export const engineMessage = (error: unknown): string => excerpt(messageOf(error).replace(/\n+LINE \d+:[^]*/, ''), 400);
