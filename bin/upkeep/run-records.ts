// A run's plan, frozen entries and summary are shared by all of its datasets. A purge takes one dataset out of them.
import { isDeepStrictEqual } from 'node:util';
import { pMapIterable } from 'p-map';
import { z } from 'zod';
import { isFields } from '../../lambdas/manifest/fields.ts';
import { eraseAll, type ObjectVersion } from '../../lambdas/lake/inventory.ts';
import { keys, placeInRun } from '../../lambdas/lake/keys.ts';
import { jsonIn } from '../../lambdas/lake/records.ts';
import type { Store } from './store.ts';

interface StoredRun {
  run_id: string;
  versions: ObjectVersion[];
}

const earlierSchema = z.object({ earlier: z.string().optional() });
const runSchema = z.object({
  input: z.object({ file: z.object({ key: z.string() }).optional() }),
  entries: z.array(z.unknown()),
});

/** Runs in which one of these datasets took part, or was listed as disabled. */
export async function runsWith(store: Store, ids: Set<string>): Promise<string[]> {
  const hasTrace = async ({ run_id, versions }: StoredRun): Promise<string[]> => {
    if (versions.some(({ key }) => ids.has(placeInRun(key).dataset ?? ''))) return [run_id];
    // run.json is written once, so a second version is from a purge that was stopped.
    if (versions.filter(({ key, bytes }) => key === keys.run(run_id) && bytes > 0).length > 1) return [run_id];
    const record = (await readJson(store, keys.run(run_id))) ?? (await readJson(store, keys.summary(run_id)));
    return isDeepStrictEqual(without(record, ids), record) ? [] : [run_id];
  };
  const found: string[] = [];
  for await (const some of pMapIterable(storedRuns(store), hasTrace, { concurrency: 16 })) found.push(...some);
  return found;
}

/** The records by which `runsWith` finds the run are erased last, so that a stopped purge finds the run again. */
export async function removeFromRun(store: Store, runId: string, ids: Set<string>): Promise<void> {
  const { objects, inventory } = store;
  const listAll = async (): Promise<ObjectVersion[]> => {
    const all = [];
    for await (const version of inventory.versions(keys.allOfRun(runId))) all.push(version);
    return all;
  };
  const isOwn = ({ key }: ObjectVersion): boolean => ids.has(placeInRun(key).dataset ?? '');
  const before = await listAll();
  const run = runSchema.safeParse(await readJson(store, keys.run(runId))).data;
  const hasOthers = run
    ? run.entries.some((entry) => !isOf(entry, ids))
    : before.some((version) => placeInRun(version.key).dataset && !isOwn(version));

  if (!hasOthers) {
    // A file that was landed by hand waits under a key that names no dataset.
    const upload = run?.input.file?.key;
    if (upload?.startsWith('staging/') && !upload.endsWith('/')) await eraseAll(inventory, upload);
    const isSign = (version: ObjectVersion): boolean => isOwn(version) || version.key === keys.run(runId);
    await inventory.erase(before.filter((version) => !isSign(version)));
    return inventory.erase(before.filter(isSign));
  }

  const current = before.filter((version) => version.isCurrent && !isOwn(version)).map(({ key }) => key);
  const usedResults = await resultsBehind(
    store,
    current.filter((key) => placeInRun(key).kind === 'outcome'),
  );
  const shared = current.filter((key) => placeInRun(key).kind === 'shared' && key !== keys.run(runId));
  const unreadable = new Set<string>();
  for (const key of [...shared, ...(run ? [keys.run(runId)] : [])]) {
    const record = await readJson(store, key);
    const rest = without(record, ids);
    if (record === undefined) unreadable.add(key);
    else if (!isDeepStrictEqual(rest, record)) await objects.put(key, Buffer.from(`${JSON.stringify(rest)}\n`));
  }
  const after = await listAll();
  const isUnused = ({ key }: ObjectVersion): boolean =>
    unreadable.has(key) || (placeInRun(key).kind === 'results' && !usedResults.has(key));
  await inventory.erase(after.filter((version) => !isOwn(version) && (!version.isCurrent || isUnused(version))));
  await inventory.erase(after.filter(isOwn));
}

async function* storedRuns({ inventory }: Store): AsyncIterable<StoredRun> {
  let run: StoredRun | undefined;
  for await (const version of inventory.versions(keys.allRuns())) {
    const { run_id } = placeInRun(version.key);
    if (run && run.run_id !== run_id) yield run;
    if (run?.run_id !== run_id) run = { run_id, versions: [] };
    run.versions.push(version);
  }
  if (run) yield run;
}

/** Results are named by their hash, so only the outcomes that lead to them say whose they are. */
async function resultsBehind(store: Store, outcomes: string[]): Promise<Set<string>> {
  const reached = new Set(outcomes);
  for (const key of reached) {
    const earlier = earlierSchema.safeParse(await readJson(store, key)).data?.earlier;
    if (earlier) reached.add(earlier);
  }
  return reached;
}

/** As it was stored, since a schema would drop what another version of Landfall wrote. */
async function readJson({ objects }: Store, key: string): Promise<unknown> {
  const found = await objects.get(key);
  return found && jsonIn(found.bytes);
}

/** An entry, a state, a dataset's summary, its name, or a remark that starts with its name. */
const isOf = (item: unknown, ids: Set<string>): boolean =>
  typeof item === 'string'
    ? ids.has(item.split(': ')[0] ?? '')
    : isFields(item) && ids.has(`${String(item.source_name)}/${String(item.dataset_name)}`);

/** The record, less each item of a list that is of these datasets. */
function without(value: unknown, ids: Set<string>): unknown {
  if (Array.isArray(value)) return value.filter((item) => !isOf(item, ids)).map((item) => without(item, ids));
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, without(child, ids)]));
}
