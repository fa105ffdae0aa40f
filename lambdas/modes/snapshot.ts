import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Drift, driftChecks, type Shape } from '../checks/drift.ts';
import { keyReaderFor, type KeyRules } from '../checks/keys.ts';
import { rewrite, type WrittenTable } from '../convert/rewrite.ts';
import type { LandfallError } from '../errors.ts';
import { type Commit, csvOf, type Current, orderedBy, parquetOf, tableOf } from '../lake/commit.ts';
import { type HistoryEntry, mergedEntries, readHistory } from '../lake/history.ts';
import type { DatasetRef } from '../manifest/dataset-names.ts';
import type { ObjectStore } from '../lake/storage.ts';
import { headerOf, realigned, rowsOf } from '../lake/tables.ts';
import { conversionOf, isSameAs } from '../manifest/edits.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { mergesOnRead } from '../outputs/history-settings.ts';
import type { Changes, FailedCheck } from '../table/check-results.ts';
import { findDuplicates, withoutDuplicates } from '../table/duckdb/duplicates.ts';
import { successorOf } from '../table/lineage.ts';
import { looseName } from '../table/names.ts';
import { counted } from '../text.ts';
import type { Context } from '../workflow/context.ts';
import { entryChanged } from './amendments.ts';
import { needsRebuild } from './merge.ts';

export interface MergeInput {
  /** Oldest first. */
  tables: Current[];
  /** The last merge's table, if the others are only the windows since. */
  last?: Current | undefined;
  /** The windows whose rows nothing has yet checked for today's key and timestamp. */
  unchecked: Current[];
  /** Nothing has happened since the last snapshot but withdrawals, and perhaps new windows. */
  followsWithdrawal: boolean;
}

/** The last snapshot and the windows since. A snapshot cannot give rows back, so after anything else all are merged anew. */
export async function tablesToMerge(base: Commit, { log, entry }: Context): Promise<MergeInput> {
  let [hasWithdrawal, hasOnlyNewWindows] = [false, true];
  const windows: Pick<HistoryEntry, 'table' | 'ordered_by'>[] = [];
  for await (const commit of log.backwards(base.seq, base.merged_seq)) {
    hasWithdrawal ||= commit.kind === 'withdraw';
    hasOnlyNewWindows &&= commit.kind === 'batch' && commit.window !== null;
    windows.unshift({ table: tableOf(commit), ordered_by: commit.ordered_by });
  }
  const conversion = conversionOf(entry);
  const isUniform = isSameAs(base.converted_with, conversion);
  const followsWithdrawal = isUniform && hasWithdrawal && !base.catch_up_to;
  const last = base.merged_seq > 0 ? base.current : undefined;
  const isSwitching = last && mergesOnRead(entry) !== (last.files.length === 0);

  const rules = [entry.primary_key ?? [], orderedBy(entry.api?.window)] as const;
  // An earlier Landfall did not record the timestamp that ordered a merge.
  const hasSameRules =
    !last || isDeepStrictEqual([last.primary_key, (await log.read(last.commit_seq)).ordered_by ?? rules[1]], rules);
  const uncheckedOf = (some: typeof windows): Current[] =>
    some
      .filter(({ table }) => !(hasSameRules && table.commit_seq < base.merged_seq))
      .filter(({ table, ordered_by }) => !isDeepStrictEqual([table.primary_key, ordered_by], rules))
      .map(({ table }) => table);
  if (isUniform && hasOnlyNewWindows && hasSameRules && !isSwitching) {
    const tables = [last ?? [], windows.map(({ table }) => table)].flat();
    return { tables, last, unchecked: uncheckedOf(windows), followsWithdrawal };
  }

  const entries = mergedEntries(await readHistory(log, base.seq, base.restart_seq), base);
  const stale =
    isUniform || isSameAs(base.kept_with, conversion) ? [] : entries.filter((commit) => needsRebuild(commit, entry));
  if (stale.length > 0)
    throw entryChanged(
      entry,
      `Another run has just converted ${counted(stale.length, 'window')} by another entry.`,
      true,
    );
  return { tables: entries.map(({ table }) => table), unchecked: uncheckedOf(entries), followsWithdrawal };
}

/** A snapshot is named like a window, by the bounds of all that it holds. */
export function spanOf(tables: Current[]): string {
  const bounds = tables.flatMap((table) => table.source_release_id.split('_')).sort();
  return `${bounds[0]}_${bounds.at(-1)}`;
}

export const hasWantedFiles = (snapshot: Current, entry: Entry): boolean =>
  entry.outputs.includes('parquet') === (parquetOf(snapshot) !== undefined);

/** The same but for the order of its rows, which a window that brings old ones again may change. */
export function isSameTable(last: Shape, table: Shape, changes: Changes | undefined): boolean {
  const describe = ({ columns }: Shape): string => JSON.stringify(columns.map(({ name, type }) => [name, type]));
  return (
    changes !== undefined &&
    changes.added + changes.removed + changes.changed === 0 &&
    describe(last) === describe(table)
  );
}

/** The rows of several tables, under one header. */
export async function* rowsUnder(
  header: Pick<Current, 'columns'>,
  tables: Current[],
  objects: ObjectStore,
): AsyncIterable<string[][]> {
  for (const table of tables) yield* realigned(rowsOf(objects, csvOf(table)), headerOf(table), headerOf(header));
}

/** `tables` run from oldest to newest, so a later one wins a tie. `progress` hears what share of the work is done. */
export async function newestOfEachKey(
  tables: Current[],
  rules: KeyRules,
  scratch: string,
  { objects, entry }: { objects: ObjectStore; entry: DatasetRef },
  progress?: (share: number) => void,
): Promise<WrittenTable> {
  const filled = tables.filter((table) => table.rows > 0);
  // A column keeps its first place, and takes its newest description.
  const columns = [
    ...new Map(
      (filled.length > 0 ? filled : tables).flatMap((table) =>
        table.columns.map((column) => [column.name, column] as const),
      ),
    ).values(),
  ];
  // Each row is read twice: for its key, and to be written.
  const total = 2 * filled.reduce((sum, table) => sum + table.rows, 0);
  let read = 0;
  async function* rows(): AsyncIterable<string[][]> {
    for await (const batch of rowsUnder({ columns }, filled, objects)) {
      progress?.((read += batch.length) / total);
      yield batch;
    }
  }
  const path = join(scratch, 'snapshot.csv');
  if (filled.length === 0) return rewrite(path, columns, rows());

  const reader = keyReaderFor(columns, rules);
  const duplicates = Array.isArray(reader) ? undefined : await findDuplicates(reader.keyed(rows()), scratch);
  const [fault] = Array.isArray(reader) ? reader : reader.failedChecks();
  if (fault || !duplicates) throw unfitWindows(entry, fault);
  return rewrite(path, columns, withoutDuplicates(rows(), duplicates));
}

export const unfitWindows = (dataset: DatasetRef, fault: FailedCheck | undefined): LandfallError =>
  entryChanged(dataset, `Earlier windows do not fit today's entry. ${fault?.message}`, false);

/** A snapshot is judged like any other table. The source's own word for a column, which the entry lists as an alias, is no loss. */
export async function snapshotDrift(
  table: Shape,
  rows: Drift['rows'],
  before: Current,
  entry: Entry,
): Promise<FailedCheck[]> {
  const aliases = new Set(
    Object.values(entry.columns ?? {})
      .flatMap((column) => column.aliases ?? [])
      .map(looseName),
  );
  const columns = before.columns.filter((old) => successorOf(old, table) ?? !aliases.has(looseName(old.name)));
  const drift = { table, before: { rows: before.rows, columns }, label: 'the current table', rows };
  // A snapshot has one row for each key, where `merge: on_read` counted every version.
  const mayShrink = before.files.length === 0 && !mergesOnRead(entry) && table.rows > 0;
  return (await driftChecks(drift, false, true)).filter(({ code }) => !(mayShrink && code === 'shrunk'));
}
