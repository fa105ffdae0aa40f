// Names a table's columns by their headers, and as the dataset has named those headers before (`settings.naming`).
import { parserOf } from '../../plugins/registry.ts';
import type { Parser } from '../../parsers/parser.ts';
import { type Naming, NO_NAMING, PART_COLUMN } from '../../table/conversion.ts';
import type { TableSettings } from '../../table/declarations.ts';
import { headersOf, knownWith, recognised, type SourceHeader, textOf, unmarked } from '../../table/headers.ts';
import { looseName, snakeCaseWords } from '../../table/names.ts';
import { repeatedIn } from '../../table/pairing.ts';
import { respell, type Respellings, signsIn } from '../../table/respelling.ts';
import { MAX_COLUMNS } from '../limits.ts';
import { meaningsOf } from './meanings.ts';
import type { Table } from '../readers/table.ts';

export type NamingSettings = TableSettings & { naming?: Naming | undefined; expect?: unknown };

interface RecognisedTable {
  headers: SourceHeader[];
  /** The table for `unpivot`. A repeated header has its earlier suffix, and every header still has its marks. */
  table: Table;
  /** Gives the columns that `unpivot` has left the names under which they are known. */
  asKnown(this: void, table: Table): Table;
}

export function recogniseHeaders(source: Table, settings: NamingSettings): RecognisedTable {
  const own = source.sourceHeaders ?? headersOf(source.header);
  const before = settings.naming?.headers ?? [];
  const headers = recognised(own, before, {
    meaningOf: meaningsOf(settings),
    // A first table keeps the source's own spelling, unless the entry asks for another.
    ...((before.length > 0 || (settings.names && !source.isFromRecords)) && { nameOfNew: newNames(own, settings) }),
  });
  const [atOnce, afterUnpivot] = [new Map<string, string>(), new Map<string, string>()];
  const marked = new Map<string, string>();
  const known = new Set(headers.map(({ source_name }) => source_name));
  for (const [at, header] of headers.entries()) {
    const [today = '', name, text] = [source.header[at], header.source_name, textOf(header)];
    if (name === today) continue;
    const differsBySuffix = name === text || name.replace(/_\d+$/, '') === text;
    // Rename before `unpivot` if the header's present name is about to be given to another column.
    (differsBySuffix || known.has(today) ? atOnce : afterUnpivot).set(today, name);
    if (!differsBySuffix && text !== '' && !source.isFromRecords) marked.set(name, text);
  }
  return {
    headers,
    table: renamed(source, atOnce),
    asKnown: (table) => withHeaderTexts(renamed(table, afterUnpivot), marked),
  };
}

/** A column that joins the dataset as `2025 p` is called `2025`, unless the entry declares or uses it with its mark. */
function newNames(headers: SourceHeader[], settings: NamingSettings): (header: SourceHeader) => string {
  const declarations = [parserOf(settings).columns, settings.columns ?? {}].flatMap(Object.entries);
  const declared = new Set(declarations.flatMap(([name, { aliases = [] }]) => [name, ...aliases].map(looseName)));
  const used = looseName(JSON.stringify([settings.primary_key, settings.sql, settings.expect]));
  let twins: Set<string> | undefined;
  return (header) => {
    const bare = unmarked(header);
    twins ??= repeatedIn(headers.map(unmarked));
    const name = looseName(textOf(header));
    return bare === '' || twins.has(bare) || declared.has(name) || used.includes(name) ? header.source_name : bare;
  };
}

function renamed(table: Table, names: Map<string, string>): Table {
  if (names.size === 0) return table;
  const rename = (name: string): string => names.get(name) ?? name;
  const rekeyed = <T>(facts?: Map<string, T>): Map<string, T> | undefined =>
    facts && new Map([...facts].map(([name, fact]) => [rename(name), fact]));
  const [header, key] = [table.header.map(rename), table.key?.map(rename)];
  return { ...table, header, key, metadata: rekeyed(table.metadata), types: rekeyed(table.types) };
}

/** A header such as `2025 p` is named `2025`, so its full text is kept in the metadata as `Header`. */
function withHeaderTexts(table: Table, texts: Map<string, string>): Table {
  const facts = [...texts].map(([name, Header]) => [name, { ...table.metadata?.get(name), Header }] as const);
  return facts.length > 0 ? { ...table, metadata: new Map([...(table.metadata ?? []), ...facts]) } : table;
}

/** A parser's name for a column may depend on the whole header. So only the names that have clashed are remembered. */
export function parsedNames(header: string[], { rename }: Parser, known: Respellings = []): ReturnType<typeof respell> {
  if (!rename) return { names: header, known };
  const names = rename(header).map((name, at) => (header[at] === PART_COLUMN ? PART_COLUMN : name));
  const contested = new Set(['', ...repeatedIn(names), ...known.map(([, name]) => name)]);
  const pinned = new Set(known.map(([text]) => text));
  const settled = header.flatMap((text, at): Respellings => {
    const name = names[at] ?? '';
    return contested.has(name) || pinned.has(text) ? [] : [[text, name]];
  });
  const result = respell(header, (text) => rename([text])[0] ?? '', [...settled, ...known]);
  const isSettled = new Set(settled.map(([text]) => text));
  return { ...result, known: result.known.filter(([text]) => !isSettled.has(text)) };
}

/** `_part` is Landfall's own name, and stays. */
export const snakeCaseNames = (names: string[], known?: Respellings): ReturnType<typeof respell> =>
  respell(names, (name) => (name === PART_COLUMN ? name : snakeCaseWords(name)), known);

/** A declared name that has stood for `Wage ($)` does not pass to `Wage (€)` just because the two are spelt alike. */
export const keepsSigns =
  ({ headers }: Naming = NO_NAMING) =>
  (declared: string, header: string): boolean => {
    const holders = headers.filter(({ name }) => name === declared);
    return holders.length === 0 || holders.some(({ source_name }) => signsIn(source_name) === signsIn(header));
  };

/** Whether a column joins the dataset only today, or had to take a suffix when it did. */
export const isLatecomer =
  (headers: SourceHeader[], before: Naming = NO_NAMING) =>
  ({ name, source_name }: { name: string; source_name: string }): boolean => {
    const isOwn = (header: SourceHeader): boolean => header.source_name === source_name;
    const old = before.headers.find(isOwn);
    if (!old) return before.headers.length > 0 && headers.some(isOwn);
    return old.name !== name && old.name?.replace(/_\d+$/, '') === name;
  };

/** What the next conversion must know. Past the limit on columns, the headers that have been absent longest are forgotten. */
export function namingAfter(
  headers: SourceHeader[],
  { columns, respelt }: { columns: { name: string; source_name: string }[]; respelt: Omit<Naming, 'headers'> },
  before: Naming = NO_NAMING,
): Naming {
  const names = new Map(columns.map(({ name, source_name }) => [source_name, name]));
  const named = headers.map((header) => ({ ...header, name: names.get(header.source_name) }));
  return {
    headers: knownWith(named, before.headers).slice(0, MAX_COLUMNS),
    parsed: respelt.parsed.slice(0, MAX_COLUMNS),
    snake_case: respelt.snake_case.slice(0, MAX_COLUMNS),
  };
}
