import pMap from 'p-map';
import type { Commit } from '../lake/commit.ts';
import { CommitLog } from '../lake/commit-log.ts';
import { batchOfKey, keysUnder, type StoredDownload } from '../lake/downloads.ts';
import { downloadId, downloadRefOf, type HistoryEntry, liveEntries, readHistory } from '../lake/history.ts';
import { keys } from '../lake/keys.ts';
import { ownerOf } from '../manifest/dataset-names.ts';
import { findIndex } from '../lake/parts.ts';
import { type Receipt, receiptFor } from '../lake/receipts.ts';
import { releaseOf, unmatchedRelease } from '../lake/releases.ts';
import { modeFor } from '../modes/index.ts';
import type { TablePlace } from '../table/contents.ts';
import type { Context } from '../workflow/context.ts';
import { downloadOf } from '../workflow/staging.ts';
import type { DueBatch } from '../workflow/state.ts';
import { fileSource } from './file.ts';
import { once, type Source } from './source.ts';

/** One of an entry's `tables`. It contacts nobody: it follows its parent's log, and reads the bytes that are stored. */
export function tableSource(context: Context): Source | undefined {
  const { entry } = context;
  const { table_of } = entry;
  if (!table_of) return undefined;
  const file = fileSource(context);
  return {
    ...file,
    nextBatch: once(),
    async fetch({ state, batch: { from_parent, source_release_id } }) {
      if (!from_parent || source_release_id === null) return { listed: await dueDownloads(state.base_seq, context) };
      // Another run may have taken the table past this download.
      const served = await modeFor(context).lastServed(source_release_id, state);
      if (served?.from_parent && served.from_parent.order > from_parent.order) return { notModified: served };
      const receipt = await receiptOf(await parentLog(context).read(from_parent.seq), context);
      return { download: downloadOf(source_release_id, receipt) };
    },
    placeOf: async ({ from_parent }) =>
      entry.is_found && placeIn(await parentLog(context).read(from_parent?.seq ?? 0), context),
    provenance: (download, batch, before) => ({
      ...file.provenance(download, batch, before),
      table_of,
      from_parent: batch.from_parent,
    }),
  };
}

const parentLog = ({ objects, entry }: Context): CommitLog => new CommitLog(objects, ownerOf(entry));

const listingIn = ({ contents }: Commit, { entry }: Context): { place?: TablePlace | undefined } | undefined =>
  contents?.tables.find(({ name }) => `${entry.table_of}.${name}` === entry.dataset_name);

const placeIn = (commit: Commit, context: Context): TablePlace | undefined => listingIn(commit, context)?.place;

async function receiptOf(commit: Commit, { objects }: Context): Promise<Receipt> {
  const index = commit.parts && (await findIndex(objects, commit, commit.parts));
  return index ?? receiptFor(objects, commit.raw[0]?.key ?? '', commit.raw[0]?.sha256 ?? '');
}

/** The place in the parent's log up to which the table has taken its downloads. */
async function reachedIn(log: CommitLog, seq: number): Promise<number> {
  let commit = await log.base(seq);
  while (commit && !commit.from_parent) commit = await log.base(commit.seq - 1);
  return commit?.from_parent?.reached ?? 0;
}

/**
 * The parent's downloads that the table has not taken yet, in order. The current one, or those that the run names, are
 * always among them, so that an edit of the table is noticed.
 */
async function dueDownloads(baseSeq: number, context: Context): Promise<DueBatch[]> {
  const { objects, log, entry, run } = context;
  const parent = parentLog(context);
  const [head, reached] = await Promise.all([parent.head(), reachedIn(log, baseSeq)]);
  if (!head) return [];
  const { releases } = run.input;
  const named = Object.entries(head.releases).filter(([id]) => releases?.includes(id) || releases?.includes('all'));
  const asked = releases ? named.map(([, seq]) => seq) : [head.current.commit_seq];
  const fresh = liveEntries(await readHistory(parent, head.seq, Math.floor(reached)), head)
    .filter(({ order }) => order > reached)
    .map(({ seq }) => seq);

  const batchOf = async (seq: number): Promise<(DueBatch & Required<Pick<DueBatch, 'from_parent'>>)[]> => {
    const commit = await parent.read(seq);
    // A table that is added to the manifest starts at the current download.
    const isIn = entry.is_found ? placeIn(commit, context) : (listingIn(commit, context) ?? asked.includes(seq));
    if (!isIn) return [];
    const receipt = await receiptOf(commit, context);
    const release = releaseOf({ ...downloadRefOf(commit), receipt }, entry);
    if (release === undefined) throw unmatchedRelease(receipt.url ?? receipt.file_name);
    const suffix = `.d${seq}`;
    // As for any dataset, an older download that was refused waits for a replay.
    const refusals = asked.includes(seq) ? [] : await keysUnder(objects, keys.quarantines(entry, release));
    if (refusals.some((key) => `${batchOfKey(key).run_id}.`.includes(`${suffix}.`))) return [];
    const order = commit.download_order ?? seq;
    return [{ source_release_id: release, suffix, from_parent: { seq, order, reached: Math.max(order, reached) } }];
  };
  const batches = await pMap(new Set([...fresh, ...asked]), batchOf, { concurrency: 8 });
  return batches.flat().sort((a, b) => (a.from_parent?.order ?? 0) - (b.from_parent?.order ?? 0));
}

/** For a replay: the parent's downloads that hold the table, each placed after the table's last commit from an older one. */
export async function parentDownloads(
  history: HistoryEntry[],
  context: Context,
): Promise<(StoredDownload & Pick<DueBatch, 'from_parent'>)[]> {
  const parent = parentLog(context);
  const [head, reached] = await Promise.all([parent.head(), reachedIn(context.log, history.at(-1)?.seq ?? 0)]);
  if (!head) return [];
  const theirs = (await readHistory(parent, head.seq)).filter(({ seq }) => !head.withdrawn.includes(seq));
  const downloads = [...new Map(theirs.map((each) => [downloadId(each.download), each])).values()];
  const ownOrders = new Map(history.map(({ download, order }) => [downloadId(download), order]));
  const found = [];
  let base_seq = 0;
  for (const { seq, order, download, bodies } of downloads.sort((a, b) => a.order - b.order)) {
    base_seq = Math.max(base_seq, Math.floor(ownOrders.get(downloadId(download)) ?? 0));
    const commit = await parent.read(seq);
    if (context.entry.is_found && !placeIn(commit, context)) continue;
    const receipt = { ...(await receiptOf(commit, context)), base_seq };
    const hashes = new Set(commit.raw.map(({ sha256 }) => sha256));
    found.push({ ...download, receipt, bodies, hashes, from_parent: { seq, order, reached } });
  }
  return found;
}
