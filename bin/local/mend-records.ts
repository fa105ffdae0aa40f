// Mends the records that a power failure has cut, so that a run can go on. mend-tables.ts does the same for files.
import { existsSync } from 'node:fs';
import type { FolderStore } from '../../lambdas/adapters/local/folder-store.ts';
import { checkpointsIn } from '../../lambdas/adapters/local/tables.ts';
import { codeOf } from '../../lambdas/errors.ts';
import { ignoring } from '../../lambdas/ignoring.ts';
import { type Commit, type DownloadCommit, hasDownload, isTablelessCommit } from '../../lambdas/lake/commit.ts';
import { CommitLog } from '../../lambdas/lake/commit-log.ts';
import { keysUnder } from '../../lambdas/lake/list-keys.ts';
import type { FileRef } from '../../lambdas/lake/files.ts';
import { keys, runOf } from '../../lambdas/lake/keys.ts';
import { findLastPart } from '../../lambdas/lake/parts.ts';
import { receiptFor } from '../../lambdas/lake/receipts.ts';
import { isCutRecord } from '../../lambdas/lake/records.ts';
import { datasetId, type TableRef } from '../../lambdas/manifest/dataset-names.ts';
import { filesIn } from '../../lambdas/outputs/iceberg/table.ts';
import { newestVersion } from '../../lambdas/outputs/iceberg/versions.ts';
import { counted } from '../../lambdas/text.ts';

/** An operating system has written a file out by itself after this long. */
const WRITE_BACK_TIME = 60_000;

interface LostCommit {
  seq: number;
  version: string;
}

/** Gives the number of the first commit that was lost, or Infinity. For one of a parent's tables, `parentLostFrom` is the parent's number. */
export async function mendRecords(
  objects: FolderStore,
  dataset: TableRef,
  notice: (dataset: TableRef, message: string) => void,
  parentLostFrom = Infinity,
): Promise<number> {
  const log = new CommitLog(objects, dataset);
  await objects.flushNames(keys.commits(dataset));
  const lost = await lostCommits(objects, log, dataset, parentLostFrom);
  const first = lost.at(-1);
  if (first) {
    const loss = `The log goes on from commit ${first.seq - 1} without ${counted(lost.length, 'commit')}`;
    notice(dataset, `Commit ${first.seq} was cut short, as by a power failure. ${loss}, whose raw bytes stay`);
    // The cut commit goes last, so that a run which is stopped here finds the damage again.
    for (const key of [keys.checkpoint(datasetId(dataset)), keys.latest(dataset), keys.iceberg(dataset)])
      await objects.setAside(key);
    await pointLatestAt(await log.base(first.seq - 1), log);
    for (const { seq, version } of lost) {
      await objects.setAside(keys.unchanged(dataset, seq));
      await objects.setAside(keys.commit(dataset, seq), version);
    }
  }
  await mendLatest(objects, log, dataset);
  await forgetCutParts(objects, dataset);
  if (await isHistoryCut(objects, dataset)) {
    notice(dataset, 'The Iceberg table is damaged, and is built again from the log');
    await objects.setAside(keys.iceberg(dataset));
  }
  return first?.seq ?? Infinity;
}

/** The cut commits at the end of the log, newest first, with any that the same run built on them. */
async function lostCommits(
  objects: FolderStore,
  log: CommitLog,
  dataset: TableRef,
  parentLostFrom: number,
): Promise<LostCommit[]> {
  const tail: LostCommit[] = [];
  let count = 0;
  let newest: Commit | undefined;
  for (let seq = (await keysUnder(objects, keys.commits(dataset))).length; seq > 0; seq -= 1) {
    const stored = await objects.get(keys.commit(dataset, seq));
    if (!stored) break;
    const commit = isCutRecord(stored.bytes) ? undefined : await log.read(seq);
    tail.push({ seq, version: stored.version });
    if (!commit || (hasDownload(commit) && (await isUseless(commit, parentLostFrom, objects)))) count = tail.length;
    else if (!isOfSeries(commit, (newest ??= commit))) break;
  }
  return tail.slice(0, count);
}

/** A table's commit is lost with the parent's that it was read from, and a parent's with bytes that a table still needs. */
async function isUseless(commit: DownloadCommit, parentLostFrom: number, objects: FolderStore): Promise<boolean> {
  const { seq, source_name, dataset_name, from_parent, contents, raw } = commit;
  if (!contents || !raw[0] || !existsSync(objects.locate(raw[0].key))) return (from_parent?.seq ?? 0) >= parentLostFrom;
  if (!(await isCutBody(objects, raw[0]))) return false;
  for (const { name } of contents.tables) {
    const log = new CommitLog(objects, { source_name, dataset_name: `${dataset_name}.${name}` });
    const table = await log.head().catch(ignoring('corrupt_record'));
    if (!table || (hasDownload(table) && (table.from_parent?.reached ?? 0) < seq)) return true;
  }
  return false;
}

/** Only windows and releases come several to a run. What a person asked for, such as a withdrawal, is never given up. */
const isOfSeries = (commit: Commit, newest: Commit): boolean =>
  (hasDownload(commit) || commit.kind === 'merge') &&
  (commit.request !== null || Object.keys(commit.releases).length > 0) &&
  runOf(commit) === runOf(newest) &&
  Date.parse(newest.committed_at) - Date.parse(commit.committed_at) < WRITE_BACK_TIME;

/** A run finishes only the commits after the checkpoint, so it would leave a cut or older `latest` as it is. */
async function mendLatest(objects: FolderStore, log: CommitLog, dataset: TableRef): Promise<void> {
  const checkpoint = await checkpointsIn(objects).read(datasetId(dataset));
  const stored = await objects.get(keys.latest(dataset));
  if (stored && isCutRecord(stored.bytes)) await objects.setAside(keys.latest(dataset), stored.version);
  const latest = await log.latest();
  if (!latest || latest.seq < (checkpoint?.seq ?? 0)) await pointLatestAt(await log.head(), log);
}

async function pointLatestAt(commit: Commit | undefined, log: CommitLog): Promise<void> {
  if (commit && !isTablelessCommit(commit)) await log.moveLatest(commit, true);
}

/** A part that has not changed is taken from an earlier download, which may have been under way at the failure. */
async function forgetCutParts(objects: FolderStore, dataset: TableRef): Promise<void> {
  for (const key of await keysUnder(objects, keys.lastParts(dataset))) {
    const part = await findLastPart(objects, key);
    if (part && !(await isWholeBody(objects, part.stored))) await objects.delete(key);
  }
}

export const isWhole = async (objects: FolderStore, file: FileRef): Promise<boolean> =>
  existsSync(objects.locate(file.key)) && !(await objects.isCut(file));

/** Whether raw bytes can be converted, which takes their receipt too. */
export const isWholeBody = async (objects: FolderStore, body: FileRef): Promise<boolean> =>
  (await isWhole(objects, body)) &&
  Boolean(await receiptFor(objects, body.key, body.sha256).catch(ignoring('missing_receipt', 'corrupt_record')));

/** A receipt that is missing is no sign of a power failure, since someone may have removed it. */
const isCutBody = async (objects: FolderStore, body: FileRef): Promise<boolean> =>
  (await objects.isCut(body)) ||
  receiptFor(objects, body.key, body.sha256).then(
    () => false,
    (error: unknown) => codeOf(error) === 'corrupt_record',
  );

async function isHistoryCut(objects: FolderStore, dataset: TableRef): Promise<boolean> {
  try {
    const version = await newestVersion(objects, keys.iceberg(dataset));
    for (const file of version ? filesIn(version.ledger) : []) if (await objects.isCut(file)) return true;
    return false;
  } catch (error) {
    if (codeOf(error) === 'damaged_history') return true;
    throw error;
  }
}
