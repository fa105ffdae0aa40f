// What a step is given to work with in AWS, and what becomes of work that needs more.
import { codeOf, LandfallError, messageOf, pipelineError } from './errors.ts';
import { formatBytes } from './text.ts';

/** A step on a laptop has no capacity, and so no limits. */
export interface Capacity {
  /** `lambda_first` is a Lambda in a stack with `largeSteps`, where a task takes over what does not fit. */
  runsOn: 'lambda' | 'lambda_first' | 'task';
  diskBytes: number;
  memoryBytes: number;
  cpus: number;
  minutes: number;
}

/** Each is a field of the prop `largeSteps`. */
export type Resource = 'disk' | 'memory' | 'hours';

/** The state machine catches this error by its name, and runs the step again as a task. */
export const NEEDS_TASK = 'NeedsTask';

export const needsTask = (cause: string): Error => Object.assign(new Error(cause), { name: NEEDS_TASK });

export const isNeedForTask = (error: unknown): boolean => error instanceof Error && error.name === NEEDS_TASK;

const whose = ({ runsOn }: Capacity): string => (runsOn === 'task' ? "the task's" : "Lambda's");

export const diskOf = (capacity: Capacity): string => `${whose(capacity)} ${formatBytes(capacity.diskBytes)} of disk`;

export const timeOf = (capacity: Capacity): string =>
  `${whose(capacity)} ${capacity.minutes >= 120 ? `${Math.round(capacity.minutes / 60)} hours` : `${capacity.minutes} minutes`}`;

/** How to give a step more, as the end of a sentence. */
export const howToRaise = (runsOn: Capacity['runsOn'], lacking: Resource): string =>
  runsOn === 'task' ? `raise largeSteps.${lacking}` : 'set the prop largeSteps, which runs such a step on Fargate';

/** `cause` goes on from "This batch is too large, ". */
export const tooLarge = ({ runsOn }: Capacity, lacking: Resource, cause: string): LandfallError =>
  pipelineError(
    runsOn === 'task' ? 'too_large_for_task' : 'too_large_for_lambda',
    `This batch is too large, ${cause}. Readers keep their table. To land it whole, ${howToRaise(runsOn, lacking)}. Or land it in smaller tables (with member, sheet_name, tables, a narrower request or a shorter window.step), or run it without --stack on a machine that has room.`,
  );

/** In Node's words or in DuckDB's. */
const FULL_DISK = /^ENOSPC\b|^IO Error: .*No space left on device|^Out of Memory Error: .*max_temp_directory_size/s;

/** Gives the refusal in place of an error that says that the disk is full. */
export function explainFullDisk(error: unknown, capacity: Capacity | undefined): unknown {
  const isFull = codeOf(error) === 'ENOSPC' || FULL_DISK.test(messageOf(error));
  return capacity && isFull ? tooLarge(capacity, 'disk', `and has filled ${diskOf(capacity)}`) : error;
}

const MENDED_BY_TASK = new Set(['too_large_for_lambda', 'merge_too_large', 'fetcher_too_slow']);

/** Whether an error says that some work needs more disk or time than its step has. */
export const doesNotFitStep = (error: unknown): boolean =>
  ['too_large_for_lambda', 'too_large_for_task', 'fetcher_too_slow', 'ENOSPC'].includes(codeOf(error) ?? '');

/** Ends the invocation if a task is there to take the step over, and would not meet this failure. */
export function handOverIfTooLarge(failure: { code: string } | undefined, capacity: Capacity | undefined): void {
  if (capacity?.runsOn === 'lambda_first' && failure && MENDED_BY_TASK.has(failure.code))
    throw needsTask(`The step does not fit a Lambda (${failure.code})`);
}

/** For the `catch` of optional work. A foreseen failure gives undefined, unless it is one of size and a task can take over. */
export const ignoringUnlessTooLarge =
  (capacity: Capacity | undefined) =>
  (error: unknown): undefined => {
    if (!(error instanceof LandfallError)) throw error;
    handOverIfTooLarge(error, capacity);
  };
