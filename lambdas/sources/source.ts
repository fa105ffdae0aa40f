import type { WalkCount } from '../checks/records.ts';
import { compactTime, isoTime } from '../clock.ts';
import type { Body } from '../convert/pipeline.ts';
import type { HttpClient } from '../http/client.ts';
import type { BatchFacts, Commit } from '../lake/commit.ts';
import type { DatasetView } from '../lake/view.ts';
import type { FailedCheck } from '../table/check-results.ts';
import type { Run } from '../workflow/run.ts';
import type { Download } from '../workflow/staging.ts';
import type { Batch, DueBatch, State } from '../workflow/state.ts';

/** Says which of an entry's batches are due, and how their bytes arrive. */
export interface Source {
  /** Prepare asks this, unless the source has listed its batches. */
  nextBatch(state: State, base: DatasetView | undefined): DueBatch | undefined;
  /** Fetch asks this. It throws `Pause` to be called again later. */
  fetch(task: FetchTask): Promise<Fetched>;
  /** Convert asks this. `walks` is complete once the bodies have been read. */
  read(download: Download): { bodies: Body[]; walks: WalkCount[] };
  /** Publish asks this: what the commit records of how the download came. `before` holds the table that it follows. */
  provenance(download: Download, batch: Batch, before: Commit | undefined): Provenance;
  /** It publishes even bytes that are published already. */
  republishes?: true | undefined;
}

export interface FetchTask {
  state: State;
  batch: Batch;
  /** The dataset that the batch builds on. */
  base: DatasetView | undefined;
  client: HttpClient;
  /** The commit whose bytes need not be downloaded again. */
  published: Commit | undefined;
  /** What earlier invocations stored. A source updates it before it throws, and Fetch keeps it for the next. */
  partial: Download | undefined;
}

export type Fetched =
  | { download: Download; refusal?: FailedCheck }
  | { notModified: Commit }
  /** The batch was a listing, and these take its place. */
  | { listed: DueBatch[] };

export type Provenance = Pick<
  BatchFacts,
  'kind' | 'download_order' | 'served_at' | 'validators' | 'supersedes' | 'silent_revision' | 'table_of' | 'from_parent'
>;

/** For a source with one batch in each run. By default only its download can tell its release. */
export const once =
  (batch: () => DueBatch = () => ({ source_release_id: null })): Source['nextBatch'] =>
  ({ position }) =>
    position === 0 ? batch() : undefined;

/** Where neither a rule nor a file names the release, it is the time of the run. */
export const releaseOfRun = ({ now }: Run): string => compactTime(isoTime(Math.floor(Date.parse(now) / 1000) * 1000));

/**
 * The release of a pull or a set of parts. A run may ask its source again after it has landed one, when it has rebuilt or
 * lost a race. The second download is then named `TIME.2`, since a revision would take the first out of the history.
 */
export async function releaseOfPull({ state: { attempt }, base }: FetchTask, run: Run): Promise<string> {
  const release = releaseOfRun(run);
  const landed = attempt && base ? await base.builds() : [];
  return landed.some(({ table }) => table.source_release_id === release) ? `${release}.${attempt}` : release;
}
