import { DAY } from '../clock.ts';
import { type Commit, isMergedOnRead } from './commit.ts';
import type { CommitLog } from './commit-log.ts';
import { keys, paddedSeq } from './keys.ts';
import type { DatasetRef } from '../manifest/dataset-names.ts';
import type { ObjectStore } from './storage.ts';

/** How long a reader has to finish with a snapshot once it is no longer current. */
const SNAPSHOT_GRACE = DAY;

export const snapshotFolder = (dataset: DatasetRef, seq: number, runId: string): string =>
  `${keys.snapshots(dataset)}${paddedSeq(seq)}/${runId}/`;

/** Removes what lies before the newest snapshot that has been current for the whole grace period, orphans included. */
export async function removeOldSnapshots(
  objects: ObjectStore,
  base: Commit,
  log: CommitLog,
  now: number,
): Promise<void> {
  const prefix = keys.snapshots(base);
  const stored: { key: string; seq: number }[] = [];
  for await (const key of objects.list(prefix))
    stored.push({ key, seq: Number.parseInt(key.slice(prefix.length), 10) });

  const isOld = ({ committed_at }: Commit): boolean => now - Date.parse(committed_at) >= SNAPSHOT_GRACE;
  let keepFrom = 0;
  for (const seq of new Set(stored.map((file) => file.seq))) {
    const commit = await log.find(seq);
    // A merge may have kept the files of the one before, and then those under its number are a loser's.
    const isOwn = commit?.current.files[0]?.key.startsWith(prefix + paddedSeq(seq));
    if (commit && isOwn && isOld(commit)) keepFrom = seq;
  }
  const last = stored.at(-1);
  const switched = last && (await switchToOnRead(last.seq, base, log));
  if (switched && isOld(switched)) keepFrom = switched.seq + 1;
  for (const { key, seq } of stored) if (seq < keepFrom) await objects.delete(key);
}

/** If the dataset is merged on read: the first such merge since the last snapshot. */
async function switchToOnRead(snapshotSeq: number, base: Commit, log: CommitLog): Promise<Commit | undefined> {
  if (base.current.files.length > 0) return undefined;
  for await (const commit of log.forwards(snapshotSeq, base.seq)) if (isMergedOnRead(commit)) return commit;
  return undefined;
}
