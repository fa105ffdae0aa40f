import { configError } from '../../lambdas/errors.ts';
import { loadManifest } from '../../lambdas/manifest/load.ts';
import { withParquet } from '../../lambdas/manifest/with-parquet.ts';
import { parseInput } from '../../lambdas/workflow/input.ts';
import type { ExecuteOptions } from '../cli/execute.ts';
import { parseMirror, parseNow } from '../cli/run-flags.ts';
import { openTarget, requireStore } from '../cli/open-target.ts';
import { targetFlags } from '../cli/options.ts';
import { printJson } from '../cli/output.ts';
import { type RunListener, withProgress } from '../cli/progress.ts';
import { exitCodeOf } from '../cli/summary.ts';
import { wordingOf } from '../cli/wording.ts';
import { makePlan } from './make-plan.ts';
import { planMarkdown, withoutValues } from './markdown.ts';
import { planText } from './text.ts';

export interface PlanOptions extends Omit<ExecuteOptions, 'file'> {
  fetch?: boolean;
  accept?: boolean;
  restart?: boolean;
  keepHistory?: boolean;
  markdown?: boolean;
  values?: boolean;
}

export async function showPlan(names: string[], options: PlanOptions): Promise<void> {
  const { accept, restart, keepHistory: keep_history, fetch } = options;
  if (options.mirror && !fetch)
    throw configError('bad_option', '--mirror needs --fetch. Without it, no source is asked.');
  const input = parseInput(
    { datasets: names[0] === undefined ? undefined : names, accept, restart, keep_history },
    'flags',
  );
  const [now = Date.now(), mirrors] = [parseNow(options.now), new Map(options.mirror?.map(parseMirror))];
  const written = loadManifest(options.manifest, { contact: process.env.LANDFALL_CONTACT });
  await requireStore(options);
  const target = await openTarget({ ...options, now });
  const manifest = target.athenaDatabase === undefined ? written : withParquet(written);

  const plan = await withProgress((display) => {
    // Under --fetch, a dataset may be rehearsed twice.
    const said = new Set<string>();
    const listener: RunListener = {
      ...display,
      notice(dataset, message) {
        if (!said.has(dataset + message)) display.notice(dataset, `a run would say: ${message}`);
        said.add(dataset + message);
      },
    };
    return makePlan({ manifest, input, now, fetch, mirrors }, target, listener);
  });
  // Markdown is read on other machines, where this program's path means nothing.
  const wording = options.markdown ? { flags: targetFlags(options) } : wordingOf(options);
  if (options.json) printJson(plan);
  else if (options.markdown) console.log(planMarkdown(options.values ? plan : withoutValues(plan), wording));
  else console.log(planText(plan, wording));
  process.exitCode = exitCodeOf(plan.datasets.flatMap(({ errors }) => errors));
}
