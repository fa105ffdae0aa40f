// A windowed entry's `sql` sees one window at a time. That gives the right table only if the SQL takes each record by
// itself, and if the record behind each row is known. Both are read from DuckDB's syntax tree.
import type { DuckDBConnection } from '@duckdb/node-api';
import { z } from 'zod';
import { allRows, sqlText, syntaxTreeJson } from './engine.ts';

type Tree = Record<string, unknown>;

const isTree = (value: unknown): value is Tree => typeof value === 'object' && value !== null;
const child = (value: unknown): Tree => (isTree(value) ? value : {});
const children = (value: unknown): Tree[] => (Array.isArray(value) ? value.filter(isTree) : []);
const lower = (name: unknown): string => (typeof name === 'string' ? name.toLowerCase() : '');
const namesIn = (names: unknown): string[] => (Array.isArray(names) ? names.map(lower) : []);

/** The tree with each WITH table written out where it is read, so that a table's name can only mean `source` or an input. */
function inlined(value: unknown, outer: Map<string, Tree>): unknown {
  if (Array.isArray(value)) return value.map((item) => inlined(item, outer));
  if (!isTree(value)) return value;
  const { cte_map, ...node } = value;
  const tables = new Map(outer);
  for (const { key, value: table } of children(child(cte_map).map)) {
    const { query_node, aliases } = child(table);
    tables.set(lower(key), { subquery: { node: inlined(query_node, tables) }, column_name_alias: aliases });
  }
  const table = node.type === 'BASE_TABLE' && tables.get(lower(node.table_name));
  if (table) return { ...table, type: 'SUBQUERY', alias: node.alias || node.table_name };
  return Object.fromEntries(Object.entries(node).map(([name, field]) => [name, inlined(field, tables)]));
}

function* nodesIn(value: unknown): Iterable<Tree> {
  if (!isTree(value)) return;
  yield value;
  for (const field of Object.values(value)) yield* nodesIn(field);
}

const readsSource = (value: unknown): boolean =>
  [...nodesIn(value)].some(({ type, table_name }) => type === 'BASE_TABLE' && lower(table_name) === 'source');

/** The ways in which a query that reads `source` lets one record change the rows of another. */
const ACROSS_RECORDS: Record<string, (node: Tree) => boolean> = {
  'GROUP BY': (node) => children(node.group_expressions).length > 0 || node.aggregate_handling === 'FORCE_AGGREGATES',
  PIVOT: (node) => node.type === 'PIVOT' && children(node.aggregates).length > 0,
  'a window function': (node) => [...nodesIn([node.select_list, node.qualify])].some((each) => each.class === 'WINDOW'),
  LIMIT: (node) => children(node.modifiers).some(({ type }) => lower(type).startsWith('limit')),
  'DISTINCT ON': (node) => children(node.modifiers).some((each) => children(each.distinct_on_targets).length > 0),
  'EXCEPT or INTERSECT': (node) => /except|intersect/.test(lower(node.setop_type)),
  'a subquery of source': (node) => node.class === 'SUBQUERY',
  'a join of source with itself': (node) => node.type === 'JOIN' && readsSource(node.left) && readsSource(node.right),
  "a join that keeps another table's unmatched rows": (node) =>
    node.type === 'JOIN' && (readsSource(node.left) ? /right|full/ : /left|full|semi|anti/).test(lower(node.join_type)),
  'a UNION with another table': (node) => 'setop_type' in node && !children(node.children).every(readsSource),
};

/** A column that tells apart the rows of one record, such as the items of an unnested list. */
const WITHIN_RECORD = Symbol('within a record');
/** How a column is computed from a row of `source`. Undefined where that cannot be told. */
type Origin = Tree | typeof WITHIN_RECORD | undefined;

const SPLITTING_FUNCTIONS = ['unnest', 'unlist', 'regexp_split_to_table', 'generate_subscripts'];

/** The columns of `source`, by their names in lower case. True for those that the entry's `unpivot` made. */
export type SourceColumns = Map<string, boolean>;

function originInQuery(query: Tree, name: string, source: SourceColumns): Origin {
  const [firstBranch] = children(query.children);
  if (firstBranch) return originInQuery(firstBranch, name, source);
  const [items, from] = [children(query.select_list), child(query.from_table)];
  const named = items.find((item) => (lower(item.alias) || namesIn(item.column_names).at(-1)) === name);
  const stars = items.filter((item) => item.class === 'STAR');
  const replaced = stars.flatMap((star) => children(star.replace_list)).find(({ key }) => lower(key) === name);
  const renamed = stars.flatMap((star) => children(star.rename_list)).find(({ value }) => lower(value) === name);
  const expression = named ?? replaced?.value;
  if (isTree(expression)) return originOf(expression, query, source);
  if (renamed) return originInTable(from, [lower(child(renamed.key).column)], source);
  // unnest(list, recursive := true) names its columns after the items' fields.
  const isSpread = items.some((item) => !item.alias && SPLITTING_FUNCTIONS.includes(lower(item.function_name)));
  return (stars.length > 0 ? originInTable(from, [name], source) : undefined) ?? (isSpread ? WITHIN_RECORD : undefined);
}

/** `path` is a column's name, perhaps behind its table's, and perhaps before a struct's fields. */
function originInTable(table: Tree, path: string[], source: SourceColumns): Origin {
  if (table.type === 'JOIN') {
    const sides = [table.left, table.right].map((side) => originInTable(child(side), path, source));
    return sides.find(isTree) ?? sides.find(Boolean);
  }
  const isQualified = path.length > 1 && path[0] === lower(table.alias || table.table_name);
  const [name = '', ...fields] = path.slice(Number(isQualified));
  const renames = namesIn(table.column_name_alias);
  if (table.type === 'TABLE_FUNCTION')
    return renames.length === 0 || renames.includes(name) ? WITHIN_RECORD : undefined;
  if (renames.length > 0) return undefined;
  const origin = originOfColumn(table, name, source);
  return isTree(origin) && fields.length > 0 ? undefined : origin;
}

function originOfColumn(table: Tree, name: string, source: SourceColumns): Origin {
  if (table.type === 'SUBQUERY') return originInQuery(child(child(table.subquery).node), name, source);
  if (table.type === 'PIVOT') {
    const made = [table, ...children(table.pivots)].flatMap(({ unpivot_names }) => namesIn(unpivot_names));
    return made.includes(name) ? WITHIN_RECORD : originInTable(child(table.source), [name], source);
  }
  // A join with an input may give one record several rows, as an unnested list does.
  if (table.type === 'BASE_TABLE' && !readsSource(table)) return WITHIN_RECORD;
  if (table.type !== 'BASE_TABLE' || !source.has(name)) return undefined;
  return source.get(name) ? WITHIN_RECORD : { class: 'COLUMN_REF', type: 'COLUMN_REF', column_names: [name] };
}

function originOf(expression: Tree, query: Tree, source: SourceColumns): Origin {
  const origins: Origin[] = [];
  // An expression may use the name of one before it.
  const items = children(query.select_list);
  const earlier = { ...query, select_list: items.slice(0, Math.max(0, items.indexOf(expression))) };
  const traced = replacing(expression, (node) => {
    const { class: kind, column_names, function_name } = node;
    if (SPLITTING_FUNCTIONS.includes(lower(function_name))) {
      origins.push(WITHIN_RECORD);
      return node;
    }
    if (kind !== 'COLUMN_REF') return undefined;
    const path = namesIn(column_names);
    const origin =
      originInTable(child(query.from_table), path, source) ?? originInQuery(earlier, path[0] ?? '', source);
    origins.push(origin);
    return child(origin);
  });
  // A constant tells apart the branches of a UNION.
  if (origins.every((origin) => origin === WITHIN_RECORD)) return WITHIN_RECORD;
  // A mix, such as `id || '-' || item`, hides which record a row is of.
  return !origins.every(isTree) ? undefined : { ...child(traced), alias: '' };
}

function replacing(value: unknown, replacement: (node: Tree) => Tree | undefined): unknown {
  if (Array.isArray(value)) return value.map((item) => replacing(item, replacement));
  if (!isTree(value)) return value;
  const fields = (): [string, unknown][] =>
    Object.entries(value).map(([name, field]) => [name, replacing(field, replacement)]);
  return replacement(value) ?? Object.fromEntries(fields());
}

async function treeOf(engine: DuckDBConnection, sql: string): Promise<Tree> {
  const json = await syntaxTreeJson(engine, sql);
  // Places are dropped, since a node that has none is given a number too large for a double.
  const tree: unknown = JSON.parse(json, (name, value: unknown) =>
    name.startsWith('query_location') ? undefined : value,
  );
  return z.record(z.string(), z.unknown()).parse(tree);
}

const queryIn = async (engine: DuckDBConnection, sql: string): Promise<Tree> =>
  child(inlined(children((await treeOf(engine, sql)).statements)[0]?.node, new Map()));

/** Why a SELECT cannot be a windowed entry's `sql`, if it cannot. */
export async function problemOverWindows(engine: DuckDBConnection, sql: string): Promise<string | undefined> {
  const nodes = [...nodesIn(await queryIn(engine, sql))].filter(readsSource);
  const [found] = Object.entries(ACROSS_RECORDS).find(([, isUsed]) => nodes.some(isUsed)) ?? [];
  return (
    found &&
    `With api.window, SQL sees one window at a time, so ${found} would give a wrong table. Take each record by itself here, and combine records in \`landfall query\`.`
  );
}

export interface Lineage {
  /** Those of the columns that differ among the rows of one record. */
  withinRecord: string[];
  /** Those whose origin cannot be told. */
  untraced: string[];
  /** A SELECT of the others, with one row for each row of `source`, whatever the SQL filters out. */
  select: string;
}

/** Where these columns of a SELECT's result come from. */
export async function lineageOf(
  engine: DuckDBConnection,
  sql: string,
  columns: string[],
  source: SourceColumns,
): Promise<Lineage> {
  const query = await queryIn(engine, sql);
  const origins = columns.map((name) => originInQuery(query, name.toLowerCase(), source));
  const traced = origins.filter(isTree);
  // A cast may fail for a record that the SQL filters out.
  const outline = await treeOf(engine, `SELECT ${traced.map(() => 'TRY(c)').join(', ') || 1} FROM source`);
  const tree = replacing(outline, (node) => (node.class === 'COLUMN_REF' ? traced.shift() : undefined));
  const [[select] = ['']] = await allRows<[string]>(
    engine,
    `SELECT json_deserialize_sql(${sqlText(JSON.stringify(tree))})`,
  );
  const namesWith = (origin: Origin): string[] => columns.filter((_, at) => origins[at] === origin);
  return { withinRecord: namesWith(WITHIN_RECORD), untraced: namesWith(undefined), select };
}
