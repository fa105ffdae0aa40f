// What the simulation drives. build.ts bundles it.
import { entrySchema } from '../../lambdas/manifest/entry-schema.ts';
import { parseManifest } from '../support/manifest.ts';

export { runLocally, STEPS } from '../../bin/local/loop.ts';
export { findLeftovers, prune } from '../../bin/upkeep/prune.ts';
export { checkpointsIn, hostSlotsIn } from '../../lambdas/adapters/local/tables.ts';
export { CommitLog } from '../../lambdas/lake/commit-log.ts';
export { verifyDataset } from '../../lambdas/lake/verify.ts';
export { DatasetView } from '../../lambdas/lake/view.ts';
export { parseManifest };
export { verifyHistory } from '../../lambdas/outputs/history/verify.ts';
export { newRunId, plan } from '../../lambdas/steps/plan.ts';
export { summarise } from '../../lambdas/steps/summarise.ts';
export { runStep } from '../../lambdas/workflow/run-step.ts';

// Parsing the same few entries at every step took a fifth of a schedule's time, so the results are remembered.
const parse = entrySchema.parse.bind(entrySchema);
const parsed = new Map<string, ReturnType<typeof parse>>();
entrySchema.parse = (entry) => {
  const text = JSON.stringify(entry);
  if (!parsed.has(text)) parsed.set(text, parse(entry));
  return parsed.get(text)!;
};

const manifests = new Map<string, ReturnType<typeof parseManifest>>();

/** As `parseManifest`, with the results remembered for the same reason. */
export function manifestOf(text: string) {
  if (!manifests.has(text)) manifests.set(text, parseManifest(text, 'manifest.yaml'));
  return manifests.get(text)!;
}
