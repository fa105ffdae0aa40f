import { describeProblem } from '../../lambdas/advice.ts';
import { type RunOptions, runAs } from '../library/run.ts';
import type { TargetOptions } from './options.ts';
import { printJson } from './output.ts';
import { type RunListener, withProgress } from './progress.ts';
import { parseMirror } from './run-flags.ts';
import { exitCodeOf, printErrors, printSummary } from './summary.ts';
import { wordingOf } from './wording.ts';

export interface ExecuteOptions extends TargetOptions {
  json?: boolean;
  now?: string;
  mirror?: string[];
  file?: string;
}

/** What `run`, `replay` and `withdraw` share: turn flags into the state machine's input, run it, and report. */
export async function execute(input: RunOptions, options: ExecuteOptions): Promise<void> {
  const { manifest, store, stack, now, file, mirror } = options;
  const mirrors = mirror && Object.fromEntries(mirror.map(parseMirror));
  const wording = wordingOf(options);
  const summary = await withProgress((display) => {
    const listener: RunListener = {
      ...display,
      notice: (dataset, message, fixes) => display.notice(dataset, describeProblem({ message, fixes }, wording)),
    };
    return runAs('flags', { ...input, manifest, store, stack, now, file, mirrors, listener });
  });
  if (options.json) printJson(summary);
  else printSummary(summary);
  printErrors(summary, wording);
  process.exitCode = exitCodeOf(summary.datasets.flatMap(({ error }) => error ?? []));
}
