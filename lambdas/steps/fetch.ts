import { READING_RULES_VERSION } from '../convert/rules-version.ts';
import { LandfallError } from '../errors.ts';
import { Pause } from '../http/messages.ts';
import { type Commit, hasDownload, tableOf } from '../lake/commit.ts';
import { isSameDownload } from '../lake/parts.ts';
import { asLastSeen } from '../lake/unchanged.ts';
import type { DatasetView } from '../lake/view.ts';
import { askingOf, checksOf, conversionOf, isSameAs, wouldMakeAgain } from '../manifest/edits.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { entryOfTable, isConvertedBy } from '../manifest/overrides.ts';
import { modeFor } from '../modes/index.ts';
import { clientFor, maskedError } from '../sources/client.ts';
import { sourceFor } from '../sources/index.ts';
import type { Fetched, FetchTask } from '../sources/source.ts';
import { resumeSession, stageSession } from '../sources/staged-session.ts';
import type { Context, Step } from '../workflow/context.ts';
import { quarantine } from '../workflow/quarantine.ts';
import { readAllHosts } from '../workflow/run.ts';
import { type Download, readDownload, stageDownload, stageQueue } from '../workflow/staging.ts';
import type { State, StateAt } from '../workflow/state.ts';
import { afterUnchanged, failed, toPrepare } from '../workflow/transitions.ts';
import { repeatableCommit } from './last-served.ts';

type FetchState = StateAt<'fetch' | 'wait'>;

/** Stores the batch's raw bytes, and skips Convert if they are unchanged. */
export const fetchBatch: Step<'fetch' | 'wait'> = async (given, context) => {
  const { objects } = context;
  const source = sourceFor(given, context);
  // The client adds to these counts as it goes, so they are up to date however Fetch ends.
  const state = { ...given, requests: structuredClone(given.requests) };
  const base = await modeFor(context).view(state);
  const published = await reusableCommit(state.batch.source_release_id, base, state, context);
  const task: FetchTask = {
    state,
    batch: state.batch,
    base,
    published,
    partial: state.download && (await readDownload(objects, state.download)),
    client: clientFor(state.requests, context, () => readAllHosts(objects, state.run_id)),
  };
  try {
    await resumeSession(task.client, state, objects);
    return await afterFetch(await source.fetch(task), state, base, context);
  } catch (thrown) {
    const error = thrown instanceof Pause ? thrown : maskedError(thrown, task.client);
    if (!(error instanceof Pause || error instanceof LandfallError)) throw error;
    // Whether the batch resumes or is given up, what it has so far must not be forgotten.
    const stopped = { ...state, download: task.partial && (await stageDownload(objects, state, task.partial)) };
    if (error instanceof LandfallError) return failed(stopped, error);
    await stageSession(task.client, state, objects);
    return error.duration > 0
      ? { ...stopped, next: 'wait', wait_seconds: Math.ceil(error.duration / 1000) }
      : { ...stopped, next: 'fetch' };
  } finally {
    await task.client.close();
  }
};

async function afterFetch(
  fetched: Fetched,
  state: FetchState,
  base: DatasetView | undefined,
  context: Context,
): Promise<State> {
  const { objects } = context;
  if ('notModified' in fetched) return afterUnchanged(state, fetched.notModified, context);
  if ('listed' in fetched) {
    const queue = await stageQueue(objects, state, fetched.listed);
    return {
      ...toPrepare(state),
      queue,
      position: 0,
      listing: { started_at: state.batch.started_at, requests: state.requests },
    };
  }
  const { download, refusal } = fetched;
  const next = { ...state, download: await stageDownload(objects, state, download) };
  if (refusal) return quarantine(next, download, [refusal], [], context);
  const published = await reusableCommit(download.source_release_id, base, state, context);
  if (published && isSameDownload(published, download.bodies)) return afterUnchanged(next, published, context);
  const reuses_all_pages = !published && context.entry.api !== undefined && state.requests.requests === 0;
  return {
    ...next,
    next: 'convert',
    reuses_all_pages,
    outdated: base && (await outdatedTable(download, base, context)),
  };
}

/** The commit of what the source last gave, if the same bytes again would change nothing. */
async function reusableCommit(
  release: string | null,
  base: DatasetView | undefined,
  state: State,
  context: Context,
): Promise<Commit | undefined> {
  const { objects, entry } = context;
  const served = await repeatableCommit(release, base, state, context);
  if (!base || !served) return undefined;
  const seen = await asLastSeen(objects, served);
  const commit = seen.asked_with === askingOf(entry) ? seen : { ...seen, validators: {} };
  // Withdrawn bytes stay out, and kept tables stay in, however the bytes would be read today.
  if (base.isWithdrawn(commit.seq) || isKept(commit, base, entry)) return commit;
  const isChecked = commit.seq !== base.current.commit_seq || commit.checked_with === checksOf(entry);
  return isChecked &&
    wouldMakeAgain(entryOfTable(entry, commit), commit) &&
    (commit.reading_rules >= READING_RULES_VERSION || tableOf(commit).raw_files)
    ? commit
    : undefined;
}

/** Whether --keep-history has left the commit's table as an earlier entry converted it. */
function isKept(commit: Commit, { commit: { kept_with } }: DatasetView, entry: Entry): boolean {
  return hasDownload(commit) && isSameAs(kept_with, conversionOf(entry)) && !isConvertedBy(entry, commit);
}

/** The table that this download follows, if older reading rules found it and so may have misread it. */
async function outdatedTable(download: Download, base: DatasetView, { objects }: Context): Promise<State['outdated']> {
  if (download.receipt.window) return undefined;
  const seq = base.holderOf(download.source_release_id) ?? base.current.commit_seq;
  const commit = await asLastSeen(objects, await base.commitAt(seq));
  const [raw] = commit.raw;
  return raw && !tableOf(commit).raw_files && commit.reading_rules < READING_RULES_VERSION
    ? { seq: commit.seq, raw }
    : undefined;
}
