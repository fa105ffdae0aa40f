// The first differences between two tables. `diff` lists them all.
import { addTo } from '../../../lambdas/convert/lists.ts';
import type { ObjectStore } from '../../../lambdas/lake/storage.ts';
import { withScratch } from '../../../lambdas/scratch.ts';
import { comparisonOf, listChanges, type RowChange } from '../../../lambdas/table/duckdb/compare.ts';
import { sharedColumns } from '../../../lambdas/table/fingerprints.ts';
import { changeLines } from '../../diff/readable.ts';
import { comparisonOnDisk, type Versions } from '../../diff/versions.ts';
import type { Excerpt } from './excerpt.ts';

const MAX_LINES = 8;
/** Without a key, a removed row is held against this many of the added ones. */
const MAX_CANDIDATES = 200;

export interface Differences {
  /** The row's key, the column, the old value and the new. */
  lines: string[][];
  /** More differences were found than `lines` has. */
  hasMore: boolean;
  /** Every row of both tables was compared. */
  isComplete: boolean;
}

/** The rows that only the old table has, and those that only the new one has. */
type Unmatched = [gone: string[][], come: string[][]];

export function differencesOfExcerpts(old: Excerpt, next: Excerpt): Differences {
  const comparison = comparisonOf({ ...old.table, path: '' }, { ...next.table, path: '' });
  const columns = sharedColumns(comparison);
  const sharedCells = ({ rows }: Excerpt, header: string[]): string[][] => {
    const places = columns.map((name) => header.indexOf(name));
    return rows.map((row) => places.map((at) => row[at] ?? ''));
  };
  const rows = unmatched(sharedCells(old, comparison.old.header), sharedCells(next, comparison.new.header));
  const key = comparison.isKeyPartial ? [] : comparison.key;
  return differencesAmong(rows, columns, key, old.isComplete && next.isComplete);
}

/** Compares two whole tables on the disk, as `diff` does. */
export const differencesOfTables = (versions: Versions, objects: ObjectStore): Promise<Differences> =>
  withScratch(async (scratch) => {
    const comparison = await comparisonOnDisk(versions, objects, scratch);
    return listChanges(comparison, scratch, async (_, batches, key) => {
      const first: Record<RowChange['change'], RowChange[]> = { changed: [], added: [], removed: [] };
      for await (const batch of batches) {
        for (const row of batch) if (first[row.change].length < MAX_CANDIDATES) first[row.change].push(row);
        if (first.changed.length > MAX_LINES) break;
      }
      const rowsOf = (side: 'old' | 'new'): string[][] =>
        Object.values(first).flatMap((changes) => changes.map((row) => row[side]).filter((row) => row !== undefined));
      return differencesAmong([rowsOf('old'), rowsOf('new')], sharedColumns(comparison), key, true);
    });
  });

function differencesAmong([gone, come]: Unmatched, columns: string[], key: string[], isComplete: boolean): Differences {
  // A row that an excerpt lacks may lie among those that were not read.
  if (columns.length === 0 || (!isComplete && key.length === 0)) return { lines: [], hasMore: false, isComplete };

  const places = key.map((name) => columns.indexOf(name));
  const changes = (key.length > 0 ? pairedByKey(gone, come, places) : pairedByLikeness(gone, come))
    .filter(({ change }) => isComplete || change === 'changed')
    .sort((a, b) => Number(a.change !== 'changed') - Number(b.change !== 'changed'));
  const lines = changes.slice(0, MAX_LINES + 1).flatMap((row) => {
    const unchanged = columns.filter((_, at) => row.old?.[at] === row.new?.[at]);
    return changeLines(row, columns, key.length > 0 ? key : unchanged.slice(0, 3), 120);
  });
  return { lines: lines.slice(0, MAX_LINES), hasMore: lines.length > MAX_LINES, isComplete };
}

/** A row that comes twice counts twice. */
function unmatched(before: string[][], after: string[][]): Unmatched {
  const waiting = new Map<string, string[][]>();
  for (const row of before) {
    const id = JSON.stringify(row);
    addTo(waiting, id, row);
  }
  const come = after.filter((row) => !waiting.get(JSON.stringify(row))?.pop());
  return [[...waiting.values()].flat(), come];
}

/** Each removed row, with the added row that `partnerOf` gives it, and then the added rows that are left. */
function paired(
  gone: string[][],
  come: string[][],
  partnerOf: (old: string[], left: Set<string[]>) => string[] | undefined,
): RowChange[] {
  const left = new Set(come);
  const changes = gone.map((old): RowChange => {
    const next = partnerOf(old, left);
    if (next) left.delete(next);
    return { change: next ? 'changed' : 'removed', old, new: next };
  });
  return [...changes, ...[...left].map((row): RowChange => ({ change: 'added', old: undefined, new: row }))];
}

function pairedByKey(gone: string[][], come: string[][], places: number[]): RowChange[] {
  const keyOf = (row: string[]): string => JSON.stringify(places.map((at) => row[at]));
  const byKey = new Map(come.map((row) => [keyOf(row), row]));
  return paired(gone, come, (old) => byKey.get(keyOf(old)));
}

/** Two rows are one row revised if they share at least half of their cells, and no other added row shares more. */
const pairedByLikeness = (gone: string[][], come: string[][]): RowChange[] =>
  paired(gone.slice(0, MAX_CANDIDATES), come.slice(0, MAX_CANDIDATES), (old, left) => {
    const scored = [...left].map((row) => ({ row, shared: row.filter((cell, at) => cell === old[at]).length }));
    return scored.filter(({ shared }) => 2 * shared >= old.length).sort((a, b) => b.shared - a.shared)[0]?.row;
  });
