import { fixesWithin } from '../advice.ts';
import { type LandfallError, pipelineError } from '../errors.ts';
import { type Commit, tableOf } from '../lake/commit.ts';
import type { ObjectStore } from '../lake/storage.ts';
import { MAX_SAMPLES } from '../table/check-results.ts';
import { excerpt } from '../text.ts';
import type { Context } from './context.ts';
import { stageRecord, type Validated, validatedSchema } from './staging.ts';
import { type BatchResult, datasetProgressSchema, type Downloaded, type State, type StateAt } from './state.ts';

// How one step hands over to the next. What a run does next with a dataset is `nextAction`, in steps/prepare.ts.

/** Each lost race means that another run made progress, so many in a row are most unlikely. */
const MAX_RACES = 12;

/** The state stays small whatever a source says. The quarantine report has the whole account. */
const MAX_LENGTH = { message: 2500, fixes: 4000 };

/** With `report`, the key of a quarantine report, the batch was refused. */
export function failed(state: State, error: LandfallError, report?: string): State {
  const fixes = fixesWithin(MAX_LENGTH.fixes, error.fixes);
  const samples = error.samples
    ?.slice(0, MAX_SAMPLES)
    .map((sample) => ({ ...sample, value: excerpt(sample.value, 300) }));
  const { kind, code } = error;
  const details = { ...(fixes[0] && { fixes }), ...(samples && { samples }), ...(report && { report }) };
  const failure = { kind, code, message: excerpt(error.message, MAX_LENGTH.message), ...details };
  return { ...state, next: 'record_failure', failure };
}

/** Drops all that belongs to the current batch. */
export const toPrepare = (state: State): StateAt<'prepare'> => ({
  ...datasetProgressSchema.parse(state),
  next: 'prepare',
});

export const toPublish = async (state: Downloaded, table: Validated, objects: ObjectStore): Promise<State> => ({
  ...state,
  next: 'publish',
  amendment: undefined,
  validated: await stageRecord(objects, state, validatedSchema.parse(table)),
});

export const toCheckpoint = (state: State, commit_seq: number): State => ({
  ...state,
  next: 'checkpoint',
  commit_seq,
  unchanged: undefined,
});

export const afterBatch = (state: State, result: BatchResult): State => ({
  ...toPrepare(state),
  results: [...state.results, result],
  position: state.position + 1,
  races_lost: 0,
});

/** Another run committed first. Our bytes may be the older ones, so we start again and never just take the next slot. */
export function afterLostRace(state: State, { observer }: Context): State {
  if (state.races_lost >= MAX_RACES) {
    throw pipelineError(
      'contention',
      `Other runs committed first ${MAX_RACES + 1} times in a row. Run again when they are done.`,
    );
  }
  observer.notice('Another run committed first; starting again from its commit');
  return {
    ...toPrepare(state),
    attempt: nextAttempt(state),
    races_lost: state.races_lost + 1,
    raced_window: state.queue ? undefined : state.batch?.window?.start,
  };
}

export const nextAttempt = ({ attempt = 1 }: State): number => attempt + 1;

/** Each try after a lost race has a run ID of its own. Under an earlier try's ID, it would adopt that try's older bytes. */
export const attemptId = ({ run_id, attempt }: State, suffix = ''): string =>
  `${run_id}${suffix}${attempt ? `.${attempt}` : ''}`;

/** Ends a batch that would only publish the commit's table again. */
export async function afterUnchanged(
  state: StateAt<'fetch' | 'wait' | 'validate'>,
  commit: Commit,
  context: Context,
): Promise<State> {
  // If another run has committed meanwhile, these bytes may well differ from what is published now.
  if (await context.log.find(state.base_seq + 1)) return afterLostRace(state, context);
  const { seq, source_release_id, rows } = commit;
  return {
    ...state,
    next: 'checkpoint',
    unchanged: { seq, source_release_id, rows, ...(tableOf(commit).raw_files && { is_raw: true }) },
  };
}
