import { timestamp } from '../clock.ts';
import { noRequests } from '../http/request-stats.ts';
import type { Commit } from '../lake/commit.ts';
import { datasetId } from '../manifest/dataset-names.ts';
import { dueAmendment } from '../modes/amendments.ts';
import { modeFor } from '../modes/index.ts';
import { repairCatalog } from '../outputs/catalog.ts';
import { keepsHistory } from '../outputs/history-settings.ts';
import { sourceFor } from '../sources/index.ts';
import type { Context, Step } from '../workflow/context.ts';
import { auditRecovery } from '../workflow/evidence.ts';
import { isOnlyForTables, toTables } from '../workflow/parent.ts';
import { queuedBatch } from '../workflow/staging.ts';
import type { DueBatch, State } from '../workflow/state.ts';
import { attemptId, toCheckpoint } from '../workflow/transitions.ts';

/** Sends a commit that a crash left unfinished to Checkpoint. Otherwise it freezes the next batch on top of the last. */
export const prepare: Step<'prepare'> = async ({ listing, raced_window, ...given }, context) => {
  const { checkpoints, log, clock } = context;
  const checkpoint = await checkpoints.read(datasetId(given));
  // Without a checkpoint, the commit at `latest` may be unfinished too. Finishing it again is harmless.
  const nextSeq = checkpoint ? checkpoint.seq + 1 : ((await log.latest())?.seq ?? 1);
  if (await log.find(nextSeq)) return toCheckpoint({ ...given, listing, raced_window }, nextSeq);

  const now = clock.now();
  const mode = modeFor(context);
  const state: State = { ...given, base_seq: nextSeq - 1, base_at: now };
  if (isOnlyForTables(context)) return toTables(state, context);
  const base = await mode.base(state);
  const amendment = await dueAmendment(state, base, mode, context);
  if (amendment) return { ...state, next: 'publish', amendment };
  // An empty log needs no restart, and must not get one after its first window.
  if (!base) state.amended = true;

  const due = await nextBatch(state, base, context);
  // The count of lost races starts again when the window changes.
  if (due?.window?.start !== raced_window) state.races_lost = 0;
  // A long backfill merges as it goes.
  if (due && base && mode.isMergeDue?.(base, state)) return { ...state, next: 'merge' };
  if (due) {
    const batch = { ...due, run_id: attemptId(state, due.suffix), started_at: listing?.started_at ?? timestamp(now) };
    return { ...state, next: 'fetch', batch, requests: listing?.requests ?? noRequests() };
  }
  const work = base && mode.workLeft?.(base);
  if (work === 'rebuild' && !state.stage)
    return { ...state, stage: work, queue: undefined, position: 0, halted: false };
  if (work) return { ...state, next: 'merge', stage: 'merge' };
  await auditRecovery(state, mode.window !== undefined, context);
  if (context.entry.tables) return toTables(state, context);
  await repairCatalog(context);
  return { ...state, next: base && keepsHistory(context.entry) ? 'history' : 'done' };
};

async function nextBatch(state: State, base: Commit | undefined, context: Context): Promise<DueBatch | undefined> {
  if (state.halted || state.stage === 'merge') return undefined;
  if (state.queue) return queuedBatch(context.objects, state.queue, state.position);
  return sourceFor(state, context).nextBatch(state, base);
}
