import { timestamp } from '../clock.ts';
import { noRequests } from '../http/request-stats.ts';
import type { Amendment } from '../lake/commit.ts';
import { requireNoHold } from '../lake/holds.ts';
import { builtOnWithdrawn, type PinnedInput, pinNewest, tablesRead } from '../lake/inputs.ts';
import { isDerived } from '../manifest/inputs.ts';
import { firstAdopted } from '../lake/upgrade.ts';
import type { DatasetView } from '../lake/view.ts';
import { datasetId, ownerOf } from '../manifest/dataset-names.ts';
import { conversionOf, isSameAs } from '../manifest/edits.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { cannotWithdraw } from '../modes/amendments.ts';
import { entryChanged, requestEdit } from '../modes/edits.ts';
import { modeFor } from '../modes/index.ts';
import type { Mode } from '../modes/mode.ts';
import { updateCatalog } from '../outputs/catalog.ts';
import { updateCurrentFiles } from '../outputs/current-files.ts';
import { keepsHistory } from '../outputs/history-settings.ts';
import { relabelled } from '../outputs/relabel.ts';
import { sourceFor } from '../sources/index.ts';
import type { Context, Step } from '../workflow/context.ts';
import { auditRecovery } from '../workflow/evidence.ts';
import type { Input } from '../workflow/input.ts';
import { queuedBatch } from '../workflow/staging.ts';
import type { DueBatch, State, StateAt } from '../workflow/state.ts';
import { attemptId, nextAttempt, toCheckpoint } from '../workflow/transitions.ts';

/** All that decides what a run does next with one dataset. */
export interface Situation {
  state: State;
  entry: Entry;
  input: Input;
  /** Nothing for a dataset that has no commit yet. */
  view: DatasetView | undefined;
  /** The view from before a restart that has not caught up, or else the same one. */
  beforeRestart: DatasetView | undefined;
  mode: Mode;
  /** The commits that were built from what an input has since withdrawn. */
  retracts?: number[] | undefined;
  /** The next batch that a listing found, or that the source says is due. */
  dueBatch: () => DueBatch | undefined;
}

export type Action =
  /** Commit a restart, a keep_history or a withdrawal. */
  | { do: 'amend'; amendment: Amendment; retracts?: number[] }
  | { do: 'fetch'; batch: DueBatch }
  /** Convert again the windows or releases that an edit of the entry has outdated. */
  | { do: 'rebuild' }
  /** The releases are rebuilt, so the source's own batches come next. */
  | { do: 'resume' }
  /** Merge the windows: on the way through a long backfill, or as the run's last work. */
  | { do: 'merge'; isLast: boolean }
  | { do: 'end' };

/** The first line that applies is what the run does. It comes back here after each action, until one ends it. */
export function nextAction(situation: Situation): Action {
  const { state, input, view, mode, retracts } = situation;
  if (mode.parent?.isLeftAlone) return { do: 'end' };

  const amendment = dueAmendment(situation);
  if (amendment) return { do: 'amend', amendment };
  if (retracts?.length && !state.error) return { do: 'amend', amendment: 'withdraw', retracts };

  // Releases are rebuilt before the source is asked, so that its next one is compared with like. A replay goes first.
  const isRebuildDue = view && !state.rebuilt && !state.error && !input.withdraw && mode.isRebuildDue?.(view);
  if (isRebuildDue && !input.replay && !state.queue) return { do: 'rebuild' };

  return nextBatchAction(situation) ?? (isRebuildDue ? { do: 'rebuild' } : afterBatches(situation));
}

/** No batch starts after a window has failed (`halted`), or once the last merge has begun. */
function nextBatchAction({ state, view, mode, dueBatch }: Situation): Action | undefined {
  const batch = state.halted || state.stage === 'merge' ? undefined : dueBatch();
  if (!batch) return undefined;
  return view && mode.merging?.isDue(view, state) ? { do: 'merge', isLast: false } : { do: 'fetch', batch };
}

function afterBatches({ state, input, view, mode }: Situation): Action {
  if (!mode.merging) return state.stage === 'rebuild' && !input.replay ? { do: 'resume' } : { do: 'end' };
  const work = view && mode.merging.workLeft(view);
  if (work === 'rebuild' && !state.stage) return { do: 'rebuild' };
  return work ? { do: 'merge', isLast: true } : { do: 'end' };
}

/** The amendment to commit before anything else. It refuses an edit that would mix two meanings in one table. */
function dueAmendment({ state, entry, input, view, beforeRestart = view, mode }: Situation): Amendment | undefined {
  const asked: Input = state.amended ? {} : input;
  if (!view || !beforeRestart) {
    if (asked.withdraw) throw cannotWithdraw('Nothing has been published yet.');
    return undefined;
  }
  const edit = requestEdit(view, entry);
  const isRestarting = view.phase === 'restarting';
  const isConvertedOtherwise = !mode.parent && !isSameAs(view.commit.converted_with, conversionOf(entry));
  if (asked.restart && (edit || isConvertedOtherwise || mode.merging)) return 'restart';
  if (asked.keep_history && (edit || isConvertedOtherwise || isRestarting)) return 'keep_history';
  if (!edit) return asked.withdraw && 'withdraw';
  // Putting the entry back calls the restart off.
  if (!requestEdit(beforeRestart, entry)) return 'keep_history';
  throw entryChanged(entry, `${edit}, so old and new rows would not mean the same.`, true);
}

/** Sends a commit that a crash left unfinished to Checkpoint. Otherwise it starts the next action on top of the last commit. */
export const prepare: Step<'prepare'> = async (given, withoutPins) => {
  const { objects, checkpoints, log, entry, run, clock, observer } = withoutPins;
  const isFirstStep = given.steps === 1;
  if (isFirstStep) await requireNoHold(objects, ownerOf(given));
  const checkpoint = await checkpoints.read(datasetId(given));
  // Without a checkpoint, the commit at `latest` may be unfinished too. Finishing it again is harmless.
  const nextSeq = checkpoint ? checkpoint.seq + 1 : ((await log.latest())?.seq ?? 1);
  if (await log.find(nextSeq)) return toCheckpoint(given, nextSeq);
  // Whatever the source will say, this makes the files that an older store lacks, or that someone has changed.
  if (isFirstStep) await updateCurrentFiles(withoutPins);

  const { listing, raced_window, ...kept } = given;
  const inputs = await pinNewest(objects, tablesRead(entry, run.input_names));
  const pins = entry.inputs && inputs.map(({ pin }) => pin);
  const context = { ...withoutPins, entry: { ...entry, pins } };
  const state = { ...kept, base_seq: nextSeq - 1, base_at: clock.now(), pins };
  const situation = await situationOf(state, inputs, context);
  const action = nextAction(situation);
  if (action.do === 'amend')
    return { ...state, next: 'publish', amendment: action.amendment, retracts: action.retracts };

  const { view, input, mode } = situation;
  if (view && !mode.parent && isFirstStep && (input.restart || input.keep_history))
    observer.notice(
      `There is nothing for --${input.restart ? 'restart' : 'keep-history'} to do, so this is an ordinary run`,
    );
  // An empty log needs no restart, and must not get one after its first window.
  if (!view) state.amended = true;
  // The count of lost races starts again when the window changes.
  if ((action.do === 'fetch' ? action.batch.window?.start : undefined) !== raced_window) state.races_lost = 0;
  return start(action, { ...state, listing }, situation, context);
};

async function situationOf(state: State, inputs: PinnedInput[], context: Context): Promise<Situation> {
  const { objects, log, entry, run } = context;
  const mode = modeFor(context);
  let view = await mode.view(state);
  if (view?.isWindowed && state.position === 0)
    view = view.with(await firstAdopted(await log.read(view.seq), view.commit, objects));
  const queued = state.queue === undefined ? undefined : await queuedBatch(objects, state.queue, state.position);
  return {
    state,
    entry,
    input: run.input,
    view,
    beforeRestart: await view?.beforeRestart(),
    mode,
    retracts: view && isDerived(entry) ? await builtOnWithdrawn(view, inputs) : undefined,
    dueBatch: () => (state.queue ? queued : sourceFor(state, context).nextBatch(state, view)),
  };
}

async function start(
  action: Exclude<Action, { do: 'amend' }>,
  { listing, ...state }: StateAt<'prepare'>,
  situation: Situation,
  context: Context,
): Promise<State> {
  switch (action.do) {
    case 'fetch': {
      const started_at = listing?.started_at ?? timestamp(state.base_at);
      const batch = { ...action.batch, run_id: attemptId(state, action.batch.suffix), started_at };
      return { ...state, next: 'fetch', batch, requests: listing?.requests ?? noRequests() };
    }
    case 'rebuild':
      // The source is asked again afterwards. If this run has asked it already, those downloads need another run ID.
      if (!situation.mode.merging && !context.run.input.replay && (state.position > 0 || state.queue))
        state.attempt = nextAttempt(state);
      return { ...state, stage: 'rebuild', rebuilt: true, queue: undefined, position: 0, halted: false };
    case 'resume':
      return { ...state, stage: undefined, queue: undefined, position: 0 };
    case 'merge':
      return { ...state, next: 'merge', stage: action.isLast ? 'merge' : state.stage };
    case 'end':
      return end(state, situation, context);
  }
}

async function end(state: StateAt<'prepare'>, { view, mode }: Situation, context: Context): Promise<State> {
  if (view && !state.described && !state.error && (await relabelled(view, context.entry, context.objects)))
    return { ...state, next: 'publish', amendment: 'describe', described: true };
  if (!mode.parent?.isLeftAlone) await auditRecovery(state, mode.merging !== undefined, context);
  if (mode.parent) return { ...state, next: 'done', tables: await mode.parent.tablesToRun(state) };
  // The run's last try, made even if it published nothing.
  await updateCatalog(context, true);
  return { ...state, next: view && keepsHistory(context.entry) ? 'history' : 'done' };
}
