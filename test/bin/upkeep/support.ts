import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { verifyAll } from '../../../bin/cli/verify-all.ts';
import { Copy } from '../../../bin/upkeep/copy.ts';
import { familiesIn, familyNamed, membersOf } from '../../../bin/upkeep/family.ts';
import { findLeftovers, prune } from '../../../bin/upkeep/prune.ts';
import { purge, requireNoDependant } from '../../../bin/upkeep/purge.ts';
import type { Store } from '../../../bin/upkeep/store.ts';
import { folderInventory } from '../../../lambdas/adapters/local/folder-inventory.ts';
import { FolderStore } from '../../../lambdas/adapters/local/folder-store.ts';
import { checkpointsIn } from '../../../lambdas/adapters/local/tables.ts';
import { digestOf } from '../../../lambdas/lake/files.ts';
import { ROOT } from '../../support/cli.ts';
import { collect, temporaryFolder } from '../../support/lake.ts';
import { parseManifest } from '../../support/manifest.ts';

const quiet = { notice() {}, advance() {} };

export function storeIn(folder = temporaryFolder(), more: Partial<Store> = {}): Store {
  const objects = new FolderStore(folder);
  const own = { objects, checkpoints: checkpointsIn(objects), inventory: folderInventory(objects) };
  return { ...own, entries: [], liveRuns: async () => [], ...more };
}

/** A copy of a store that a released version wrote, with its manifest's entries. */
export function releasedStore(version: 1 | 2) {
  const [fixture, folder] = [join(ROOT, `test/fixtures/store-v${version}`), temporaryFolder()];
  cpSync(join(fixture, 'store'), folder, { recursive: true });
  const { datasets } = parseManifest(readFileSync(join(fixture, 'manifest.yaml'), 'utf8'), 'manifest.yaml');
  return storeIn(folder, { entries: datasets });
}

const familyIn = async (store: Store, name: string) => familyNamed(await familiesIn(store), name);

export async function copyDataset(store: Store, name: string, newName = name, target = store) {
  const [source_name, dataset_name] = newName.split('/') as [string, string];
  const copy = new Copy(store, await familyIn(store, name), target, { source_name, dataset_name });
  await copy.check();
  await copy.perform(quiet);
}

export async function purgeDataset(store: Store, name: string) {
  const family = await familyIn(store, name);
  await requireNoDependant(store, family, await familiesIn(store));
  return purge(store, family, () => familyIn(store, name), quiet);
}

/** Gives the reason for each thing that went. By default nothing is too young. */
export async function pruneDataset(store: Store, name = 'test/data', before = Infinity) {
  const [family, options] = [await familyIn(store, name), { before, now: Date.now() }];
  const gone = await prune(store, family, await findLeftovers(store, family, options), options, quiet);
  return gone.map(({ reason }) => reason).sort();
}

export async function expectSound(store: Store) {
  for (const dataset of (await familiesIn(store)).flatMap(membersOf))
    expect((await verifyAll(store, dataset, -Infinity)).problems).toEqual([]);
}

/** The hash of each key's bytes. */
export async function contentsOf({ objects }: Store, keep = (_key: string) => true) {
  const hashed = async (key: string) => [key, digestOf((await objects.get(key))!.bytes).sha256];
  return Object.fromEntries(await Promise.all((await collect(objects.list(''))).filter(keep).map(hashed)));
}

/** The keys whose name or bytes match. */
export async function keysWith({ objects }: Store, pattern: RegExp) {
  const found = [];
  for await (const key of objects.list(''))
    if (pattern.test(`${key}\n${Buffer.from((await objects.get(key))!.bytes).toString()}`)) found.push(key);
  return found;
}

/** The store, as a process sees it that is killed after this many writes and deletes. */
export function stoppedAfter(store: Store, writes: number): Store {
  const pending = new Set<Promise<unknown>>();
  const counted = <T extends object>(service: T, methods: string[]) =>
    new Proxy(service, {
      get: (target, method: string) =>
        !methods.includes(method)
          ? target[method].bind(target)
          : async (...given) => {
              if ((writes -= 1) < 0) throw await Promise.allSettled(pending).then(() => new Error('stopped'));
              const write = target[method](...given);
              pending.add(write);
              return write;
            },
    });
  const objects = counted(store.objects, ['put', 'create', 'copy', 'swap', 'delete', 'keepCopy']);
  const erase = async (versions) => {
    for (const { key } of versions) await objects.delete(key);
  };
  return { ...store, objects, checkpoints: checkpointsIn(objects), inventory: { ...store.inventory, erase } };
}

/** False if the work was stopped. */
export const ends = (work: Promise<unknown>) =>
  work.then(
    () => true,
    (error) => (error.message === 'stopped' ? false : Promise.reject(error)),
  );
