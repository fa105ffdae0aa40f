import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { Readable } from 'node:stream';
import type { DuckDBConnection } from '@duckdb/node-api';
import type { Changes } from '../check-results.ts';
import type { ConvertedColumn } from '../conversion.ts';
import { cellsOf } from '../csv-reader.ts';
import { type Comparison, sharedColumns, type Sides, writeFingerprints } from '../fingerprints.ts';
import { headerAs } from '../lineage.ts';
import { pickerOf, type TableFile } from '../unmatched-rows.ts';
import { allRows, csvSource, SHORT_LINE_ROOM, streamRows, withEngine } from './engine.ts';

export interface RowChange {
  change: 'added' | 'removed' | 'changed';
  /** The values of `sharedColumns`. */
  old: string[] | undefined;
  new: string[] | undefined;
}

interface ComparedTable {
  path: string;
  rows: number;
  columns: ConvertedColumn[];
  primary_key: string[];
}

export function comparisonOf(old: ComparedTable, next: ComparedTable): Comparison {
  const header = headerAs(old, next);
  const oldKey = header.filter((_, at) => old.primary_key.includes(old.columns[at]?.name ?? ''));
  const tables = {
    old: { path: old.path, rows: old.rows, header },
    new: { path: next.path, rows: next.rows, header: next.columns.map(({ name }) => name) },
  };
  // A release may add a column to its key, as OEWS did with the area. Rows are then matched on the rest of it.
  const shared = sharedColumns(tables);
  const key = next.primary_key.filter((name) => shared.includes(name));
  const oldShared = oldKey.filter((name) => shared.includes(name));
  if (oldShared.length !== key.length || !oldShared.every((name) => key.includes(name))) return { ...tables, key: [] };
  return { ...tables, key, isKeyPartial: key.length < Math.max(oldKey.length, next.primary_key.length) };
}

export async function countChanges(comparison: Comparison, scratch: string): Promise<Changes> {
  if (comparison.old.rows === 0 || comparison.new.rows === 0) return allReplaced(comparison);
  const counted = (counts: Changes): Promise<Changes> => Promise.resolve(counts);
  if (comparison.isKeyPartial || sharedColumns(comparison).length === 0)
    return listChanges(comparison, scratch, counted);
  const paths = await writeFingerprints(comparison, scratch);
  const bytes = [...paths.old, ...paths.new].reduce((sum, path) => sum + statSync(path).size, 0);
  if (bytes <= FEW_FINGERPRINTS_BYTES) return countInMemory(paths);
  return withSides(paths, scratch, (engine) => countInEngine(engine, paths));
}

/** Some 10,000 rows, which are counted in less time than DuckDB takes to start. */
const FEW_FINGERPRINTS_BYTES = 800_000;

/** Gives the counts of `countInEngine` without starting DuckDB. It cannot say which rows differ, and cannot spill. */
function countInMemory(paths: Sides): Changes {
  const ids = new Map<string, { surplus: number; content: string; differs: boolean }>();
  for (const [files, step] of [
    [paths.old, -1],
    [paths.new, 1],
  ] as const) {
    const text = files.map((path) => readFileSync(path, 'latin1')).join('');
    for (const [, id = '', content = ''] of text.matchAll(/^(\w+),(\w+)/gm)) {
      const seen = ids.get(id) ?? { surplus: 0, content, differs: false };
      ids.set(id, { surplus: seen.surplus + step, content, differs: seen.differs || seen.content !== content });
    }
  }
  const counts = { added: 0, removed: 0, changed: 0 };
  for (const { surplus, differs } of ids.values()) {
    if (surplus !== 0) counts[surplus > 0 ? 'added' : 'removed'] += Math.abs(surplus);
    else if (differs) counts.changed += 1;
  }
  return counts;
}

const fingerprintsIn = (path: string): string => {
  const source = csvSource(path, ['UUID', 'UUID', 'DOUBLE', 'INTEGER'], false, SHORT_LINE_ROOM);
  return `(SELECT c0 AS id, c1 AS content, c2 AS start, c3 AS bytes FROM ${source})`;
};

/** Lends a DuckDB that has the fingerprints as `old_side` and `new_side`. */
function withSides<T>(paths: Sides, scratch: string, work: (engine: DuckDBConnection) => Promise<T>): Promise<T> {
  const views = Object.entries(paths).map(
    ([side, files]) => `CREATE TEMP VIEW ${side}_side AS ${files.map(fingerprintsIn).join(' UNION ALL ')}`,
  );
  return withEngine(scratch, (engine) => engine.run(views.join(';')).then(() => work(engine)), { allThreads: true });
}

/** Gives `report` the counts, the rows that differ, which are read only if it asks, and the key that matched them. */
export async function listChanges<T>(
  comparison: Comparison,
  scratch: string,
  report: (counts: Changes, rows: AsyncIterable<RowChange[]>, key: string[]) => Promise<T>,
): Promise<T> {
  const columns = sharedColumns(comparison);
  if (columns.length === 0) return report(allReplaced(comparison), Readable.from([]), []);
  const paths = await writeFingerprints(comparison, scratch);
  const reported = await withSides(paths, scratch, async (engine) => {
    if (comparison.isKeyPartial && (await hasDuplicateKeys(engine, paths))) return undefined;
    const counts = await countInEngine(engine, paths);
    return { result: await report(counts, differingRows(engine, comparison, counts), comparison.key) };
  });
  if (reported) return reported.result;
  const unwatched = { old: { ...comparison.old, watcher: undefined }, new: { ...comparison.new, watcher: undefined } };
  return listChanges({ ...unwatched, key: [] }, scratch, report);
}

async function hasDuplicateKeys(engine: DuckDBConnection, paths: Sides): Promise<boolean> {
  for (const path of [...paths.old, ...paths.new]) {
    const repeats = `SELECT 1 FROM ${fingerprintsIn(path)} GROUP BY id HAVING count(*) > 1 LIMIT 1`;
    if ((await allRows(engine, repeats)).length > 0) return true;
  }
  return false;
}

const allReplaced = ({ old, new: next }: Comparison): Changes => ({ added: next.rows, removed: old.rows, changed: 0 });

/** Counts any number of rows. It leaves the table `differences`: for each ID that differs, how many rows each side has. */
async function countInEngine(engine: DuckDBConnection, paths: Sides): Promise<Changes> {
  await engine.run('CREATE TEMP TABLE differences (id UUID, old_rows INTEGER, new_rows INTEGER)');
  for (const [slice, path] of paths.old.entries()) {
    const [old, next] = [path, paths.new[slice] ?? ''].map(fingerprintsIn);
    await engine.run(`
      INSERT INTO differences
      SELECT id, sum(1 - is_new)::INTEGER AS old_rows, sum(is_new)::INTEGER AS new_rows
      FROM (SELECT id, content, 0 AS is_new FROM ${old} UNION ALL SELECT id, content, 1 FROM ${next})
      GROUP BY id HAVING old_rows <> new_rows OR min(content) <> max(content)`);
  }
  const total = (amount: string): string => `coalesce(sum(greatest(${amount}, 0)), 0)::INTEGER`;
  const [[added, removed, changed] = [0, 0, 0]] = await allRows<[number, number, number]>(
    engine,
    `SELECT ${total('new_rows - old_rows')}, ${total('old_rows - new_rows')}, ${total('(old_rows = new_rows)::INTEGER')} FROM differences`,
  );
  return { added, removed, changed };
}

/** Where a row starts in each table and how long it is. It has no length in a table that lacks it. */
type Places = [oldStart: number, oldBytes: number, newStart: number, newBytes: number];

/** Identical rows cannot be told apart, so the last of those that were not paired off stand for the surplus. */
const surplusOf = (side: string, other: string): string => `
  FROM ${side}_side JOIN differences USING (id) WHERE ${side}_rows > ${other}_rows
  QUALIFY row_number() OVER (PARTITION BY id ORDER BY start) > ${other}_rows ORDER BY start`;

const PLACES_OF: Record<RowChange['change'], string> = {
  changed: `
    SELECT o.start, o.bytes, n.start, n.bytes FROM old_side o JOIN new_side n USING (id)
    WHERE o.content <> n.content ORDER BY n.start`,
  added: `SELECT 0, 0, start, bytes ${surplusOf('new', 'old')}`,
  removed: `SELECT start, bytes, 0, 0 ${surplusOf('old', 'new')}`,
};

/** Larger batches outlive the young heap, which doubles the cost. */
const BYTES_PER_BATCH = 64 * 1024;

async function* differingRows(
  engine: DuckDBConnection,
  comparison: Comparison,
  counts: Changes,
): AsyncIterable<RowChange[]> {
  const columns = sharedColumns(comparison);
  const old = new RowReader(comparison.old, columns);
  const next = new RowReader(comparison.new, columns);
  try {
    for (const change of ['changed', 'added', 'removed'] as const) {
      if (counts[change] === 0) continue;
      let batch: RowChange[] = [];
      let bytes = 0;
      for await (const places of streamRows<Places>(engine, PLACES_OF[change])) {
        for (const [oldStart, oldBytes, newStart, newBytes] of places) {
          batch.push({ change, old: old.read(oldStart, oldBytes), new: next.read(newStart, newBytes) });
          if ((bytes += oldBytes + newBytes) < BYTES_PER_BATCH) continue;
          yield batch;
          [batch, bytes] = [[], 0];
        }
      }
      yield batch;
    }
  } finally {
    old.close();
    next.close();
  }
}

/** Finds rows again by their place. It reads synchronously, since the thread pool costs more than reading one row. */
class RowReader {
  private readonly file: number;
  private readonly pick: ReturnType<typeof pickerOf>;

  constructor(table: TableFile, columns: string[]) {
    this.file = openSync(table.path, 'r');
    this.pick = pickerOf(table.header, columns);
  }

  read(start: number, bytes: number): string[] | undefined {
    if (bytes === 0) return undefined;
    const line = Buffer.allocUnsafe(bytes);
    const cells = cellsOf(line.toString('utf8', 0, readSync(this.file, line, 0, bytes, start)));
    return this.pick?.(cells) ?? cells;
  }

  close(): void {
    closeSync(this.file);
  }
}
