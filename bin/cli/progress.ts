import type { Fix } from '../../lambdas/errors.ts';
import type { Observer } from '../../lambdas/workflow/context.ts';
import type { State } from '../../lambdas/workflow/state.ts';
import { alignedLines } from './output.ts';

const DOING: Record<State['next'], string> = {
  prepare: 'preparing',
  fetch: 'fetching',
  wait: 'waiting',
  convert: 'converting',
  validate: 'validating',
  publish: 'publishing',
  checkpoint: 'checkpointing',
  merge: 'merging',
  history: 'updating the history',
  record_failure: 'recording a failure',
  done: 'done',
};

type Display = RunListener & { close(): void };

/** Shows a run on standard error while `work` lasts: live on a terminal, and as plain lines otherwise. */
export async function withProgress<T>(work: (listener: RunListener) => Promise<T>): Promise<T> {
  const display = process.stderr.isTTY && process.env.TERM !== 'dumb' ? await liveDisplay() : plainDisplay();
  try {
    return await work(display);
  } finally {
    display.close();
  }
}

const noticeLine = (dataset: string | undefined, message: string): string =>
  dataset ? `${dataset}: ${message}` : message;

function plainDisplay(): Display {
  const steps = new Map<string, State['next']>();
  return {
    planned() {},
    progress(dataset, step, detail) {
      const isNew = steps.get(dataset) !== step;
      steps.set(dataset, step);
      // Only the steps that take time, so that a long backfill's log stays readable.
      if (isNew && ['fetch', 'convert', 'merge'].includes(step))
        console.error(`${dataset}: ${DOING[step]} ${detail}`.trimEnd());
    },
    notice: (dataset, message) => console.error(noticeLine(dataset, message)),
    close() {},
  };
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

async function liveDisplay(): Promise<Display> {
  const { createLogUpdate } = await import('log-update');
  const screen = createLogUpdate(process.stderr, { showCursor: true });
  const datasets = new Map<string, { step?: State['next']; detail?: string }>();
  let frame = 0;
  const draw = (): void => {
    const spinner = SPINNER[(frame += 1) % SPINNER.length] ?? '';
    const busy = [...datasets].flatMap(([name, { step, detail = '' }]) =>
      step && step !== 'done' ? [[`${spinner} ${name}`, DOING[step], detail]] : [],
    );
    const done = [...datasets.values()].filter(({ step }) => step === 'done').length;
    screen(
      [...alignedLines(busy), datasets.size > 0 ? `${done} of ${datasets.size} done` : `${spinner} starting`].join(
        '\n',
      ),
    );
  };
  const timer = setInterval(draw, 100);
  return {
    planned(names) {
      for (const name of names) datasets.set(name, {});
    },
    progress: (dataset, step, detail) => void datasets.set(dataset, { step, detail }),
    notice(dataset, message) {
      screen.clear();
      console.error(noticeLine(dataset, message));
    },
    close() {
      clearInterval(timer);
      screen.clear();
      screen.done();
    },
  };
}

/** How a driver tells the terminal what a run is doing. */
export interface RunListener {
  /** The datasets of the run, or of its next execution. */
  planned(datasets: string[]): void;
  /** What a dataset is busy with now. */
  progress(dataset: string, step: State['next'], detail: string): void;
  /** A line to keep. Without a dataset, it is about the run. */
  notice(dataset: string | undefined, message: string, fixes?: Fix[]): void;
}

export const SILENT: RunListener = { planned() {}, progress() {}, notice() {} };

/** For a command that does a step's work outside a run. */
export const PRINTS_NOTICES: Observer = {
  notice: (message) => console.error(message),
  progress() {},
  async batchEnded() {},
};
