import { createReadStream } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { pipelineError } from '../../lambdas/errors.ts';
import type { Commit, Current } from '../../lambdas/lake/commit.ts';
import type { CommitLog } from '../../lambdas/lake/commit-log.ts';
import { keysUnder } from '../../lambdas/lake/downloads.ts';
import { fileNameOf } from '../../lambdas/lake/files.ts';
import { mergedEntries, readHistory } from '../../lambdas/lake/history.ts';
import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import type { ObjectStore } from '../../lambdas/lake/storage.ts';
import type { WindowSettings } from '../../lambdas/manifest/api-schema.ts';
import { newestOfEachKey } from '../../lambdas/modes/snapshot.ts';
import type { Target } from '../cli/target.ts';

/**
 * A table, and a store that has its files. A merge on read writes none, and a superseded snapshot is removed after a day,
 * so those are made from their windows, under `scratch`.
 */
export async function withFiles(
  table: Current,
  log: CommitLog,
  target: Target,
  scratch: string,
): Promise<{ table: Current; objects: ObjectStore }> {
  const { objects } = target;
  const made = await log.read(table.commit_seq);
  if (made.kind !== 'merge') return { table, objects };
  const [csv] = table.files;
  const stored = new Set(csv && (await keysUnder(objects, csv.key.slice(0, -fileNameOf(csv).length))));
  if (csv && table.files.every(({ key }) => stored.has(key))) return { table, objects };

  // An earlier Landfall did not record the timestamp that ordered a merge.
  const entryWindow = async (): Promise<WindowSettings | undefined> =>
    (await target.manifest()).datasets.find((entry) => datasetId(entry) === datasetId(made))?.api?.window;
  const rules = { key: made.primary_key, window: made.ordered_by ?? (await entryWindow()) };
  const folder = await mkdtemp(join(scratch, 'merge-'));
  const merged = await newestOfEachKey(await windowsOf(made, log), rules, folder, { objects, entry: made });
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
  };
}

/** What a merge's table was made of. Windows that brought nothing new left a snapshot as it was, even in its order. */
async function windowsOf(made: Commit, log: CommitLog): Promise<Current[]> {
  const idle = new Set<number>();
  for (let merge = made; merge.builds_on && merge.current.files[0];) {
    const before = await log.read(merge.builds_on);
    if (before.current.files[0]?.key === merge.current.files[0].key)
      for (let seq = before.seq; seq < merge.seq; seq++) idle.add(seq);
    merge = before;
  }
  const entries = mergedEntries(await readHistory(log, made.seq, made.restart_seq), made);
  return entries.filter(({ seq }) => !idle.has(seq)).map(({ table }) => table);
}
