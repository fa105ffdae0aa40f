import { createHash } from 'node:crypto';
import { datasetId, type DatasetRef } from '../manifest/dataset-names.ts';

/** One download: the folder that its raw bytes, receipts and tables share. */
export interface BatchRef {
  source_release_id: string;
  run_id: string;
}

/** The run that made a batch. What follows a dot only keeps the keys of one run's batches apart. */
export const runOf = ({ run_id }: { run_id: string }): string => run_id.split('.')[0] ?? run_id;

/** How the names of a long run's later executions start. Each ends in its number. */
export const laterExecutionsOf = (runId: string): string => `${runId}-part-`;

/** When a run started, by its ID, or NaN for a name that is no run's. */
export const startOfRun = (runId: string): number =>
  Date.parse(
    /^\d{8}T\d{9}Z-/.test(runId) ? runId.replace(/^(.{4})(..)(.{5})(..)(..)(...).*/, '$1-$2-$3:$4:$5.$6Z') : '',
  );

/** The download that a raw, receipt or quarantine key belongs to. */
export function batchOfKey(key: string): BatchRef {
  const [, , , source_release_id = '', run_id = ''] = key.split('/');
  return { source_release_id, run_id };
}

/** With its last slash. */
export const folderOf = (key: string): string => key.slice(0, key.lastIndexOf('/') + 1);

const paddedSeq = (seq: number): string => String(seq).padStart(10, '0');

const batchPath = (dataset: DatasetRef, batch: BatchRef): string =>
  `${datasetId(dataset)}/${batch.source_release_id}/${batch.run_id}`;

export const PART_INDEX = 'parts.json';

/** The last body of a download of details. It sorts after the pages, as a replay lists them. */
export const WALK_INDEX_NAME = 'walks.landfall.json';

export const CURRENT_FORMATS = ['csv', 'parquet'] as const;
export type CurrentFormat = (typeof CURRENT_FORMATS)[number];

/** Every key of the bucket. docs/reference/storage.md says what each holds. */
export const keys = {
  raw: (dataset: DatasetRef, batch: BatchRef, name: string) => `raw/${batchPath(dataset, batch)}/${name}`,
  allRaw: (dataset: DatasetRef) => `raw/${datasetId(dataset)}/`,
  receipts: (dataset: DatasetRef) => `receipts/${datasetId(dataset)}/`,
  releaseReceipts: (dataset: DatasetRef, release: string) => `receipts/${datasetId(dataset)}/${release}/`,
  /** A record about a raw body, in the folder of its download's receipts. */
  receipt: (rawKey: string, name: string) => `receipts/${rawKey.slice('raw/'.length, rawKey.lastIndexOf('/'))}/${name}`,
  partIndex: (dataset: DatasetRef, batch: BatchRef) => `receipts/${batchPath(dataset, batch)}/${PART_INDEX}`,
  allListings: (dataset: DatasetRef) => `listings/${datasetId(dataset)}/`,
  listing: (dataset: DatasetRef) => `listings/${datasetId(dataset)}.json`,
  recheckTurn: (dataset: DatasetRef) => `listings/${datasetId(dataset)}/turn.json`,
  recheck: (dataset: DatasetRef, release: string) => `listings/${datasetId(dataset)}/rechecks/${release}.json`,
  unfinishedDetails: (dataset: DatasetRef) => `listings/${datasetId(dataset)}/unfinished.json`,
  staging: (dataset: DatasetRef, runId: string, name = '') => `staging/${datasetId(dataset)}/${runId}/${name}`,
  /** The state that a task starts from, or ends with. The state machine gives `{}` for each name, and fills them in. */
  taskState: (dataset: DatasetRef, runId: string, task: string, end: 'input' | 'output') =>
    `staging/${datasetId(dataset)}/${runId}/task_${task}.${end}`,
  allStaging: (dataset: DatasetRef) => `staging/${datasetId(dataset)}/`,
  uploads: () => 'staging/_uploads/',
  upload: (id: string) => `staging/_uploads/${id}/file`,
  allData: (dataset: DatasetRef) => `data/${datasetId(dataset)}/`,
  data: (dataset: DatasetRef, batch: BatchRef) => `data/${batchPath(dataset, batch)}/`,
  /** A descriptor with newer labels. It lies beside the `old` one, since it names the table's files by their own names. */
  laterDescriptor: (old: string, sha256: string) => old.replace(/[^/]*$/, `${sha256.slice(0, 12)}.datapackage.json`),
  snapshots: (dataset: DatasetRef) => `snapshots/${datasetId(dataset)}/`,
  snapshot: (dataset: DatasetRef, seq: number, runId: string) =>
    `snapshots/${datasetId(dataset)}/${paddedSeq(seq)}/${runId}/`,
  catalog: (dataset: DatasetRef, columnsHash: string) => `catalog/${datasetId(dataset)}/${columnsHash}/`,
  iceberg: (dataset: DatasetRef) => `iceberg/${datasetId(dataset)}/`,
  commits: (dataset: DatasetRef) => `commits/${datasetId(dataset)}/`,
  commit: (dataset: DatasetRef, seq: number) => `commits/${datasetId(dataset)}/${paddedSeq(seq)}.json`,
  allLatest: () => 'latest/',
  latest: (dataset: DatasetRef) => `latest/${datasetId(dataset)}.json`,
  allCurrent: () => 'current/',
  /** A copy of one of the current table's files, at a key that never changes. */
  current: (dataset: DatasetRef, format: CurrentFormat) => `current/${datasetId(dataset)}.${format}`,
  allUnchanged: (dataset: DatasetRef) => `unchanged/${datasetId(dataset)}/`,
  unchanged: (dataset: DatasetRef, seq: number) => `unchanged/${datasetId(dataset)}/${paddedSeq(seq)}.json`,
  lastParts: (dataset: DatasetRef) => `unchanged/${datasetId(dataset)}/parts/`,
  lastPart: (dataset: DatasetRef, hash: string) => `unchanged/${datasetId(dataset)}/parts/${hash}.json`,
  adopted: (dataset: DatasetRef) => `audit/${datasetId(dataset)}.adopted.json`,
  audit: (dataset: DatasetRef, name = '') => `audit/${datasetId(dataset)}/${name}`,
  allQuarantines: (dataset: DatasetRef) => `quarantine/${datasetId(dataset)}/`,
  quarantines: (dataset: DatasetRef, release: string) => `quarantine/${datasetId(dataset)}/${release}/`,
  quarantine: (dataset: DatasetRef, batch: BatchRef) => `quarantine/${batchPath(dataset, batch)}/report.json`,
  samples: (dataset: DatasetRef, runId: string, failure: number) =>
    `quarantine/${datasetId(dataset)}/${runId}.samples-${failure}.json`,
  holds: (dataset: DatasetRef) => `holds/${datasetId(dataset)}/`,
  hold: (dataset: DatasetRef, command: 'copy' | 'purge') => `holds/${datasetId(dataset)}/${command}.json`,
  pruneHold: (dataset: DatasetRef, name = '') => `holds/${datasetId(dataset)}/prune/${name}`,
  allRuns: () => 'runs/',
  allOfRun: (runId: string) => `runs/${runId}/`,
  run: (runId: string) => `runs/${runId}/run.json`,
  entry: (runId: string, dataset: DatasetRef) => `runs/${runId}/entries/${datasetId(dataset)}.json`,
  hosts: (runId: string) => `runs/${runId}/entries/hosts.json`,
  /** Results that left the state to keep it small. */
  results: (runId: string, sha256: string) => `runs/${runId}/outcomes/results/${sha256}.json`,
  summary: (runId: string) => `runs/${runId}/summary.json`,
  /** A run that outgrows one execution goes on in others. They are numbered from 1. */
  plan: (runId: string, execution: number) => `runs/${runId}/${execution === 1 ? 'plan' : `plan-${execution}`}.json`,
  outcomes: (runId: string, execution: number) => `runs/${runId}/outcomes/${execution}/`,
  outcome: (runId: string, execution: number, dataset: DatasetRef) =>
    `runs/${runId}/outcomes/${execution}/${datasetId(dataset)}.json`,
  /** A stack keeps these two in DynamoDB. */
  checkpoint: (id: string) => `checkpoints/${id}.json`,
  hostSlot: (host: string) => `hosts/${safeSegment(host)}.json`,
};

/** Each of these has a folder for each dataset. */
export const DATASET_AREAS = [
  'catalog/',
  'iceberg/',
  'commits/',
  'data/',
  'snapshots/',
  'raw/',
  'receipts/',
  'unchanged/',
  'listings/',
  'quarantine/',
  'staging/',
  'audit/',
  'holds/',
];

/** The names of all the folders at the top of a store. */
export const STORE_FOLDERS = [...DATASET_AREAS, 'latest/', 'current/', 'runs/', 'checkpoints/', 'hosts/'].map((area) =>
  area.slice(0, -1),
);

/**
 * Every key outside runs/ that bears a dataset's name, as exact keys and as prefixes that end in a slash. So `cpi` has
 * none of the keys of `cpi_urban` or `cpi.tables`. What leads readers to a file comes before the file.
 */
export const placesOf = (dataset: DatasetRef): string[] => [
  keys.latest(dataset),
  ...CURRENT_FORMATS.map((format) => keys.current(dataset, format)),
  keys.checkpoint(datasetId(dataset)),
  keys.listing(dataset),
  keys.adopted(dataset),
  ...DATASET_AREAS.map((area) => `${area}${datasetId(dataset)}/`),
];

/** What a key under runs/ holds. A frozen entry and an outcome are one dataset's, and the rest may be of several. */
export function placeInRun(key: string): {
  run_id: string;
  kind: 'entry' | 'outcome' | 'results' | 'shared';
  dataset?: string;
} {
  const [, run_id = '', folder, execution] = key.split('/');
  const dataset = /^runs\/[^/]+\/(?:entries|outcomes\/\d+)\/([^/]+\/[^/]+)\.json$/.exec(key)?.[1];
  if (dataset) return { run_id, kind: folder === 'entries' ? 'entry' : 'outcome', dataset };
  return { run_id, kind: execution === 'results' ? 'results' : 'shared' };
}

const MAX_SEGMENT_LENGTH = 120;

/** A name from a server, made safe as a key segment and a file name. Its ending survives shortening. */
export function safeSegment(name: string): string {
  const safe = name.replace(/[^\w.-]/gu, '_').replace(/^\.+|\.+$/g, '_') || '_';
  if (safe.length <= MAX_SEGMENT_LENGTH) return safe;
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 8);
  return `${safe.slice(0, MAX_SEGMENT_LENGTH - 30)}-${hash}-${safe.slice(-20)}`;
}
