import type { DatasetStepName } from '../lambdas/workflow/state.ts';

export type FunctionName = DatasetStepName | 'plan' | 'summarise' | 'freshness';

/** A function's size and permissions. The tests in test/aws check every call that it makes against these. */
export interface FunctionSpec {
  /** 1,769 MB buys one whole processor. A new account may have no more than 3,008. */
  memoryMb: number;
  minutes: number;
  /** Patterns of keys in the bucket. */
  reads: string[];
  writes: string[];
  deletes?: string[];
  checkpoints?: 'read' | 'write';
  /** It keeps whole files in /tmp, and uploads them in parts. */
  usesDisk?: true;
  /** It has S3 copy objects, in parts. */
  copiesObjects?: true;
  /** It replaces the files under current/, and aborts the uploads of late writers there. */
  keepsCopies?: true;
  usesDuckDb?: true;
  /** It shares each host's rate limit through DynamoDB, and runs in the VPC if there is one. */
  contactsSources?: true;
  readsSecrets?: true;
  readsManifest?: true;
  notifies?: true;
  putsEvents?: true;
  /** With `athenaDatabase`, it writes Glue tables. */
  updatesCatalog?: true;
  /** Its Glue tables read links to the current files, so the function also gains CATALOG_SPEC. */
  linksFiles?: true;
}

/** Such a function writes in parts, and with `largeSteps` has a task beside it. */
export const handlesWholeFiles = (spec: FunctionSpec): true | undefined => spec.usesDisk ?? spec.copiesObjects;

/** Any dataset step reads its frozen entry, and may be the one that ends the child execution, and writes its outcome. */
const ENTRIES = 'runs/*/entries/*';
const OUTCOMES = 'runs/*/outcomes/*';
const RUN = 'runs/*/run.json';
export const PLANS = 'runs/*/plan*.json';
const SUMMARY = 'runs/*/summary.json';

/** A dataset of details takes its `for_each` values from the table of its list. */
const LIST_TABLES = ['data/*', 'snapshots/*'];

/** These steps handle only small records. They get minutes because a long commit log takes many reads. */
const LIGHT = { memoryMb: 512, minutes: 5 };

/** Prepare and Checkpoint both bring current/ up to date. S3 does the copying, and gets as long as it does for Publish. */
const CURRENT = {
  ...LIGHT,
  minutes: 15,
  copiesObjects: true,
  keepsCopies: true,
  deletes: ['current/*'],
} satisfies Partial<FunctionSpec>;
const CURRENT_READS = ['current/*', 'data/*', 'snapshots/*'];

/** A table whose names are respelt needs a renamed copy of its Parquet file, which passes through the disk. */
const CATALOG_SPEC = {
  reads: ['catalog/*'],
  writes: ['catalog/*', 'data/*.parquet.catalog', 'snapshots/*.parquet.catalog'],
  usesDisk: true,
  notifies: true,
} satisfies Partial<FunctionSpec>;

/** A function's spec in a stack that has a catalog. */
export function specWithCatalog(spec: FunctionSpec): FunctionSpec {
  if (!spec.linksFiles) return spec;
  const { reads, writes } = CATALOG_SPEC;
  return { ...spec, ...CATALOG_SPEC, reads: [...spec.reads, ...reads], writes: [...spec.writes, ...writes] };
}

export const FUNCTION_SPECS: Record<FunctionName, FunctionSpec> = {
  plan: { ...LIGHT, reads: [PLANS], writes: [RUN, ENTRIES, PLANS], readsManifest: true },
  prepare: {
    ...CURRENT,
    reads: [ENTRIES, ...CURRENT_READS, 'latest/*', 'commits/*', 'staging/*', 'audit/*'],
    writes: [OUTCOMES, 'current/*', 'audit/*'],
    checkpoints: 'read',
    updatesCatalog: true,
    linksFiles: true,
  },
  // Fetch mostly waits for the network, and hands over to a new invocation before its time is up.
  fetch: {
    memoryMb: 1024,
    minutes: 15,
    reads: [
      ENTRIES,
      ...LIST_TABLES,
      'latest/*',
      'commits/*',
      'raw/*',
      'receipts/*',
      'staging/*',
      'unchanged/*',
      'listings/*',
      'quarantine/*',
      'holds/*',
    ],
    writes: [OUTCOMES, 'raw/*', 'receipts/*', 'staging/*', 'quarantine/*', 'listings/*', 'unchanged/*/parts/*'],
    usesDisk: true,
    contactsSources: true,
    readsSecrets: true,
  },
  // Convert uses one processor, and streams everything but legacy workbooks.
  convert: {
    memoryMb: 2048,
    minutes: 15,
    reads: [ENTRIES, 'commits/*', 'raw/*', 'receipts/*', 'staging/*'],
    writes: [OUTCOMES, 'staging/*', 'quarantine/*'],
    usesDisk: true,
  },
  validate: {
    memoryMb: 1769,
    minutes: 15,
    // An input's history is read from its Iceberg table.
    reads: [ENTRIES, 'commits/*', 'data/*', 'snapshots/*', 'iceberg/*', 'staging/*'],
    writes: [OUTCOMES, 'staging/*', 'quarantine/*'],
    usesDisk: true,
    usesDuckDb: true,
  },
  // S3 does the copying. Publish reads a file only to compare it with one that is there already.
  publish: {
    memoryMb: 1024,
    minutes: 15,
    reads: [ENTRIES, 'commits/*', 'data/*', 'snapshots/*datapackage.json', 'staging/*'],
    writes: [OUTCOMES, 'data/*', 'snapshots/*.datapackage.json', 'commits/*'],
    copiesObjects: true,
  },
  checkpoint: {
    ...CURRENT,
    reads: [ENTRIES, ...CURRENT_READS, 'commits/*', 'latest/*', 'staging/*'],
    writes: [OUTCOMES, 'current/*', 'latest/*', 'audit/*', 'unchanged/*'],
    checkpoints: 'write',
    putsEvents: true,
    updatesCatalog: true,
    linksFiles: true,
  },
  // Merge may read all of a dataset's windows, so it gets all the memory that a new account allows.
  merge: {
    memoryMb: 3008,
    minutes: 15,
    reads: [ENTRIES, 'commits/*', 'data/*', 'snapshots/*'],
    writes: [OUTCOMES, 'snapshots/*', 'commits/*', 'quarantine/*'],
    deletes: ['snapshots/*'],
    usesDisk: true,
    usesDuckDb: true,
  },
  // History writes one data file at a time, and hands over to a new invocation before its time is up.
  history: {
    memoryMb: 2048,
    minutes: 15,
    reads: [ENTRIES, 'commits/*', 'latest/*', 'data/*.csv', 'data/*.landfall', 'iceberg/*'],
    writes: [OUTCOMES, 'latest/*', 'iceberg/*'],
    deletes: ['iceberg/*'],
    usesDisk: true,
    usesDuckDb: true,
    notifies: true,
    updatesCatalog: true,
  },
  record_failure: {
    ...LIGHT,
    reads: [ENTRIES, 'latest/*', 'commits/*', 'staging/*'],
    writes: [OUTCOMES, 'audit/*'],
  },
  summarise: {
    ...LIGHT,
    reads: [RUN, PLANS, OUTCOMES, SUMMARY, 'latest/*', 'commits/*'],
    writes: [SUMMARY, PLANS],
    notifies: true,
  },
  freshness: { ...LIGHT, reads: ['latest/*', 'commits/*', 'audit/*'], writes: [], readsManifest: true, notifies: true },
};
