import { createReadStream } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { pipelineError } from '../../errors.ts';
import type { Commit, Current } from '../../lake/commit.ts';
import { keysBeside } from '../../lake/list-keys.ts';
import { droppedOf } from '../../lake/dropped-records.ts';
import type { ObjectStore } from '../../lake/storage.ts';
import type { DatasetView } from '../../lake/view.ts';

/**
 * A table, and a store that has its files. A merge on read writes none, and a superseded snapshot is removed after a day,
 * so those are made from their windows, under `scratch`. `made` is the commit that made the table.
 */
export async function withFiles(
  table: Current,
  view: DatasetView,
  objects: ObjectStore,
  scratch: string,
): Promise<{ table: Current; objects: ObjectStore; made: Commit }> {
  const merge = await view.at(table.commit_seq);
  const made = merge.commit;
  if (made.kind !== 'merge') return { table, objects, made };
  const [csv] = table.files;
  const stored = await keysBeside(objects, table.files);
  if (csv && table.files.every(({ key }) => stored.has(key))) return { table, objects, made };

  const { newestOfEachKey } = await import('./newest.ts');
  const rules = { key: made.primary_key, window: made.ordered_by };
  const folder = await mkdtemp(join(scratch, 'merge-'));
  const merged = await newestOfEachKey(await windowsOf(merge), rules, folder, { objects, entry: made });
  const { path, ...digest } = merged.csv;
  if (csv && digest.sha256 !== csv.sha256) {
    throw pipelineError(
      'missing_object',
      `The snapshot of commit ${made.seq} was removed, and its windows no longer give the same table.`,
    );
  }
  const file = { key: csv?.key ?? path, ...digest };
  const open: ObjectStore['open'] = async (key) => (key === file.key ? createReadStream(path) : objects.open(key));
  return {
    table: { ...table, ...(!csv && { rows: merged.rows, columns: merged.columns }), files: [file] },
    objects: Object.assign(Object.create(objects) as ObjectStore, { open }),
    made,
  };
}

/** The windows of a merge's table. Those that brought nothing new are left out, since they might reorder its rows. */
async function windowsOf(view: DatasetView): Promise<Current[]> {
  const idle = new Set<number>();
  for (let merge = view.commit; merge.kind === 'merge' && merge.builds_on && merge.current.files[0];) {
    const before = await view.commitAt(merge.builds_on);
    if (before.current.files[0]?.key === merge.current.files[0].key)
      for (let seq = before.seq; seq < merge.seq; seq++) idle.add(seq);
    merge = before;
  }
  return (await view.mergedBuilds()).flatMap(({ seq, table }) =>
    !idle.has(seq) ? table : droppedOf(table) ? { ...table, rows: 0 } : [],
  );
}
