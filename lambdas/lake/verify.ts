import pMap from 'p-map';
import { LandfallError } from '../errors.ts';
import { counted, listed } from '../text.ts';
import { type Commit, isParentCommit } from './commit.ts';
import { CommitLog } from './commit-log.ts';
import { alteredObject, chunksOf, digestChunks, type FileRef, haveSameBytes } from './files.ts';
import { keys } from './keys.ts';
import { datasetId, type DatasetRef } from '../manifest/dataset-names.ts';
import { receiptFor } from './receipts.ts';
import type { CheckpointStore, ObjectStore } from './storage.ts';

export interface Verification extends DatasetRef {
  commits: number;
  files: number;
  /** What is lost, altered or out of step. */
  problems: string[];
  /** Harmless findings, such as a checkpoint that the next run catches up. */
  notes: string[];
}

/** Hashes every file that the log names, and holds the log, `latest` and the checkpoint against each other. */
export async function verifyDataset(
  objects: ObjectStore,
  checkpoints: CheckpointStore,
  dataset: DatasetRef,
  rawKeptSince = -Infinity,
): Promise<Verification> {
  const log = new CommitLog(objects, dataset);
  const problems: string[] = [];
  const notes: string[] = [];
  const noting = <T>(work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      if (!(error instanceof LandfallError)) throw error;
      problems.push(error.message);
      return undefined;
    });

  // In the reverse of the order in which a run writes them, so that a run under way is not taken for damage.
  const checkpoint = await noting(checkpoints.read(datasetId(dataset)));
  const latest = await noting(log.latest());
  let head = 0;
  for await (const key of objects.list(keys.commits(dataset)))
    head = Math.max(head, Number(/(\d{10})\.json$/.exec(key)?.[1] ?? 0));

  let expired = 0;
  let isParent = false;
  const checked = new Set<string>();
  for (let seq = head; seq > 0; seq -= 1) {
    const commit = await noting(log.read(seq));
    if (!commit) continue;
    if (commit.seq !== seq) problems.push(`Commit ${seq} calls itself ${commit.seq}.`);
    if (seq === latest?.seq && !haveSameBytes(latest.files, commit.current.files))
      problems.push(`latest differs from commit ${seq}.`);
    if (seq === checkpoint?.seq && (checkpoint.watermark !== commit.watermark || checkpoint.run_id !== commit.run_id)) {
      problems.push(`The checkpoint differs from commit ${seq}.`);
    }
    if (seq === head) isParent = isParentCommit(commit);
    if (seq === head) problems.push(...withdrawnInUse(commit));
    if (commit.withdraws)
      notes.push(`Commit ${seq} withdrew commit ${listed(commit.withdraws.map(String))}, whose files are kept.`);
    const hasExpired = commit.raw.length > 0 && Date.parse(commit.parts?.oldest_at ?? commit.fetched_at) < rawKeptSince;
    expired += Number(hasExpired);
    const files = filesOf(hasExpired ? { ...commit, raw: [] } : commit, seq === head).filter(
      ({ key }) => !checked.has(key) && checked.add(key),
    );
    await pMap(files, (file) => noting(verifyFile(objects, file)), { concurrency: 8 });
  }

  if (expired > 0)
    notes.push(`The raw bytes of ${counted(expired, 'commit')} are past rawExpiry, and were not looked for.`);
  for (const [name, seq = 0] of [
    ['The checkpoint', checkpoint?.seq],
    ['latest', isParent ? head : latest?.seq],
  ] as const) {
    if (seq > head)
      problems.push(`${name} is at commit ${seq}, but the log ends at ${head}. Restore the missing commits.`);
    if (seq < head) notes.push(`${name} is at commit ${seq} of ${head}. The next run catches it up.`);
  }
  if (!isParent && (checkpoint?.seq ?? 0) > (latest?.seq ?? 0)) {
    problems.push('latest is behind the checkpoint, so it was deleted or put back. Restore its newest version.');
  }
  const { source_name, dataset_name } = dataset;
  return { source_name, dataset_name, commits: head, files: checked.size, problems, notes };
}

const withdrawnInUse = ({ withdrawn, current, releases }: Commit): string[] =>
  withdrawn
    .filter((seq) => seq === current.commit_seq || Object.values(releases).includes(seq))
    .map((seq) => `Commit ${seq} is withdrawn, but readers are still sent to it.`);

/** Superseded snapshots are removed in time, so only the current one must be there. */
const filesOf = (commit: Commit, isHead: boolean): FileRef[] => [
  ...commit.raw,
  ...commit.files,
  ...(isHead ? commit.current.files : []),
];

async function verifyFile(objects: ObjectStore, file: FileRef): Promise<void> {
  const { sha256 } = await digestChunks(chunksOf(objects, file.key));
  if (sha256 !== file.sha256) throw alteredObject(objects, file.key);
  if (file.key.startsWith('raw/')) await receiptFor(objects, file.key, sha256);
}
