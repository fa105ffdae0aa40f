// The one graph of datasets. A dataset comes after its `inputs`, the lists behind its `for_each`, and its parent.
import type { Api, ForEach, ListColumn } from './api-schema.ts';
import { catalogTableName, datasetId, ownerOf, type TableRef } from './dataset-names.ts';
import type { Entry } from './entry-schema.ts';
import { isRaw } from './raw.ts';
import { noSuchDataset } from './select.ts';
import { entryBehind, tableEntry, tableNameIn, withDeclaredTables } from './tables.ts';
import type { FieldProblem } from './fields.ts';

/** An API's `for_each` names, by where their values come from. */
export function listsOf(api: Api | undefined): {
  written: Record<string, ForEach>;
  fromLists: Record<string, ListColumn>;
} {
  const lists: ReturnType<typeof listsOf> = { written: {}, fromLists: {} };
  for (const [name, list] of Object.entries(api?.for_each ?? {})) {
    if ('dataset' in list) lists.fromLists[name] = list;
    else lists.written[name] = list;
  }
  return lists;
}

/** The lists whose current tables give this entry's `for_each` values. */
export const listsBehind = (entry: Entry): string[] => [
  ...new Set(Object.values(listsOf(entry.api).fromLists).map(({ dataset }) => dataset)),
];

/** A parent has no table, so its `inputs` are only for its tables to inherit. */
export const inputsOf = ({ inputs, tables }: Entry): string[] => (tables ? [] : (inputs ?? []));

/** The datasets that come just before this one. */
export const upstreamOf = (entry: Entry): string[] => [
  ...inputsOf(entry),
  ...listsBehind(entry),
  ...(entry.table_of ? [datasetId(ownerOf(entry))] : []),
];

/** The entry of any dataset, a table's too. */
function entryNamed(entries: Entry[], id: string): Entry | undefined {
  const entry = entryBehind(entries, id);
  const table = entry && tableNameIn(entry, id);
  return table ? tableEntry(entry, table) : entry;
}

/** The `inputs` of an entry and of its tables. */
const allInputsOf = (entry: Entry): string[] => [
  ...new Set(entry.tables === 'all' ? entry.inputs : withDeclaredTables([entry]).flatMap(inputsOf)),
];

const datasetsReadBy = (entry: Entry): string[] => [...allInputsOf(entry), ...listsBehind(entry)];

/** By dataset, what SQL calls each input of an entry or of its tables. */
export const inputNamesOf = (entry: Entry, entries: Entry[]): Record<string, string> =>
  Object.fromEntries(allInputsOf(entry).map((id) => [id, catalogTableName(entryNamed(entries, id) as TableRef)]));

/** The other entries, enabled or not, that read this one or one of its tables. */
export function dependantsOf(entries: Entry[], id: string): Entry[] {
  const isOurs = (input: string): boolean => entryBehind(entries, input) === entryBehind(entries, id);
  return entries.filter((entry) => datasetId(entry) !== id && datasetsReadBy(entry).some(isOurs));
}

/** The other enabled entries that come after one of these, however many lie between. */
export function downstreamOf(chosen: Entry[], entries: Entry[], before = datasetsReadBy): Entry[] {
  const reached = new Set(chosen.map(datasetId));
  const others = entries.filter((entry) => entry.enabled && !reached.has(datasetId(entry)));
  const edges = others.flatMap((entry) =>
    before(entry).map((id) => ({ from: datasetId(entryBehind(entries, id) ?? entry), to: datasetId(entry) })),
  );
  // A set's loop also visits what is added to it on the way.
  for (const id of reached) for (const { from, to } of edges) if (from === id) reached.add(to);
  return others.filter((entry) => reached.has(datasetId(entry)));
}

/** The entries that a run of these goes on to. A list's details spend a source's quota, so they keep to their own runs. */
export const followersOf = (chosen: Entry[], entries: Entry[]): Entry[] =>
  downstreamOf(
    chosen.filter(({ enabled }) => enabled),
    entries,
    allInputsOf,
  );

/** Inputs and lists that are unknown, have no table to read, or wait for themselves. Paths start at the list of entries. */
export function* graphProblems(entries: Entry[]): Iterable<FieldProblem> {
  /** The datasets that lead from `id` back to `reader`, if any do. */
  function wayBack(id: string, reader: Entry, visited: Set<string>): string[] | undefined {
    if (id === datasetId(reader)) return [id];
    const entry = visited.has(id) ? undefined : entryNamed(entries, id);
    visited.add(id);
    // Every table that `all` finds has the entry's inputs.
    if (entry && reader.tables === 'all' && datasetId(ownerOf(entry)) === datasetId(reader)) return [id];
    for (const next of entry ? upstreamOf(entry) : []) {
      const rest = wayBack(next, reader, visited);
      if (rest) return [id, ...rest];
    }
    return undefined;
  }

  function problemWith(id: string, reader: Entry): string | undefined {
    const input = entryNamed(entries, id);
    if (!input) return noSuchDataset(id, entries, withDeclaredTables(entries).map(datasetId));
    const cycle = wayBack(id, reader, new Set());
    if (cycle) return `These datasets wait for each other in a cycle: ${[datasetId(reader), ...cycle].join(' → ')}.`;
    if (isRaw(input)) return `${id} is raw, and has no table to read.`;
    return input.tables && `${id} has several tables. Name one, as ${id}.TABLE.`;
  }

  function problemWithList(id: string, details: Entry): string | undefined {
    if (details.api?.window && entryBehind(entries, id))
      return 'A value that the list gains later would lack its earlier windows. Give the window to the list instead.';
    const isOnRead = entryBehind(entries, id)?.api?.window?.merge === 'on_read';
    return (
      problemWith(id, details) ??
      (isOnRead ? `${id} is merged on read, so it has no table to take values from.` : undefined)
    );
  }

  for (const [index, entry] of entries.entries()) {
    for (const [name, { dataset }] of Object.entries(listsOf(entry.api).fromLists)) {
      const message = problemWithList(dataset, entry);
      if (message) yield { path: [index, 'api', 'for_each', name, 'dataset'], message };
    }
    for (const reader of withDeclaredTables([entry])) {
      const table = tableNameIn(entry, datasetId(reader)) ?? '';
      const isOwn = entry.tables !== 'all' && entry.tables?.[table]?.inputs;
      for (const [at, id] of (reader.tables === 'all' ? allInputsOf(reader) : inputsOf(reader)).entries()) {
        const message = problemWith(id, reader);
        if (message) yield { path: [index, ...(isOwn ? ['tables', table] : []), 'inputs', at], message };
      }
    }
  }
}
