import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { addReports } from '../../bin/cli/refusals.ts';
import { runLocally } from '../../bin/local/loop.ts';
import { FolderStore } from '../../lambdas/adapters/local/folder-store.ts';
import { checkpointsIn, hostSlotsIn } from '../../lambdas/adapters/local/tables.ts';
import { describeProblem } from '../../lambdas/advice.ts';
import { AuditTrail } from '../../lambdas/lake/audit-trail.ts';
import { CommitLog } from '../../lambdas/lake/commit-log.ts';
import { DatasetView } from '../../lambdas/lake/view.ts';
import { newRunId } from '../../lambdas/steps/plan.ts';
import { parseManifest } from './manifest.ts';
import { Roles } from './roles.ts';

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'landfall-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Real time, but a sleep is noted and skipped over. */
export function skippingClock() {
  let skipped = 0;
  const sleeps = [];
  return {
    sleeps,
    now: () => Date.now() + skipped,
    skip: (duration) => void (skipped += duration),
    async sleep(duration) {
      sleeps.push(duration);
      skipped += duration;
    },
  };
}

/** Tests reach no name but those that they say are loopback. */
const onlyLocalhost = async (hostname) => {
  if (hostname === 'localhost') return [{ address: '127.0.0.1', family: 4 }];
  throw new Error(`A test tried to resolve ${hostname}`);
};

export const collect = async (items) => {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
};

/**
 * The real steps on a temporary folder, for one dataset, test/data. `fields` are its manifest entry.
 * `run(input, overrides)` takes the state machine's input, and gives the dataset's summary. Overrides are `entry`
 * (fields), `others` (more entries), `now`, `stepsPerExecution`, and any of the steps' services. Each step is held to its role in the stack.
 */
export function lakeFor(fields, { secrets = {}, mirrors = {}, roles = new Roles(), ...topLevel } = {}) {
  const folder = temporaryFolder();
  const objects = new FolderStore(folder);
  const checkpoints = checkpointsIn(objects);
  const dataset = { source_name: 'test', dataset_name: 'data' };
  const log = new CommitLog(objects, dataset);
  const clock = skippingClock();
  const notices = [];
  const steps = [];
  const summaries = [];
  const text = async (key) => Buffer.from((await objects.get(key)).bytes).toString();
  const keys = (prefix) => collect(objects.list(prefix));

  async function run(input = {}, { entry, others = [], now, stepsPerExecution, ...services } = {}) {
    const written = {
      contact: 'team@example.org',
      ...topLevel,
      datasets: [{ ...dataset, ...fields, ...entry }, ...others],
    };
    const time = now === undefined ? clock.now() : Date.parse(now);
    const summary = await runLocally(
      {
        input: { datasets: ['test/data'], ...input },
        manifest: parseManifest(stringify(written), 'manifest.yaml'),
        runId: newRunId(time),
        now: time,
        stepsPerExecution,
      },
      {
        objects,
        checkpoints,
        hostSlots: hostSlotsIn(objects),
        secrets: { read: async (name) => secrets[name] },
        network: { resolve: onlyLocalhost, mirrors: new Map(Object.entries(mirrors)) },
        clock,
        deadline: Infinity,
        ...services,
      },
      {
        planned() {},
        progress: (_, step) => steps.push(step),
        notice: (_, message, fixes) => notices.push(describeProblem({ message, fixes })),
      },
      roles.assume,
    );
    roles.throwIfDenied();
    summaries.push(summary);
    return { ...summary.datasets[0], run_id: summary.run_id };
  }

  return {
    run,
    folder,
    objects,
    checkpoints,
    log,
    clock,
    notices,
    steps,
    summaries,
    keys,
    text,
    json: async (key) => JSON.parse(await text(key)),
    /** The table that a reader who starts from latest/ gets, or undefined. */
    async csv() {
      const latest = await log.latest();
      return latest && text(latest.files[0].key);
    },
    /** A run's error as the terminal shows it, with its samples and its fixes. */
    async shown(error) {
      const result = { error };
      await addReports(objects, [result]);
      return describeProblem(result.error);
    },
    audits: () => AuditTrail.open(objects, dataset, Infinity).then((trail) => trail.all()),
    view: () => DatasetView.open(log),
    checkpoint: () => checkpoints.read('test/data'),
    /** Every stored byte, to search. */
    everything: async () =>
      (await Promise.all((await keys('')).map(async (key) => `${key}\n${await text(key)}`))).join('\n'),
  };
}

/** The store, with `before(method, key)` and `after(method, key)` around each call. Either may throw. */
export const intercepted = (store, { before, after }) =>
  new Proxy(store, {
    get: (target, method) =>
      method === 'list' || method === 'locate'
        ? target[method].bind(target)
        : async (key, ...rest) => {
            await before?.(method, key);
            const result = await target[method](key, ...rest);
            await after?.(method, key);
            return result;
          },
  });
