import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FolderStore } from '../../../../lambdas/adapters/local/folder-store.ts';
import { PENDING_FOLDER } from '../../../../lambdas/adapters/local/own-folders.ts';
import { sweep } from '../../../../lambdas/adapters/local/sweep.ts';
import { checkpointsIn, hostSlotsIn } from '../../../../lambdas/adapters/local/tables.ts';
import { DAY } from '../../../../lambdas/clock.ts';
import { updateObject } from '../../../../lambdas/lake/records.ts';
import { collect, temporaryFolder } from '../../../support/lake.ts';
import {
  checkpointStoreContract,
  hostSlotStoreContract,
  objectStoreContract,
  rangeStoreContract,
  oldHostSlotContract,
} from '../../../support/store-contract.ts';

const open = () => new FolderStore(temporaryFolder());

objectStoreContract('a folder', open);
rangeStoreContract('a folder', open);
checkpointStoreContract('a folder', () => checkpointsIn(open()));
hostSlotStoreContract('a folder', () => hostSlotsIn(open()));
let lastOpened;
oldHostSlotContract(
  'a folder',
  () => hostSlotsIn((lastOpened = open())),
  (host, slot) => lastOpened.put(`hosts/${host}.json`, Buffer.from(JSON.stringify({ format_version: 1, slot }))),
);

test('a swap whose winner was killed is completed by the next writer, who loses', async () => {
  const folder = temporaryFolder();
  const store = new FolderStore(folder);
  await store.put('latest/a.json', Buffer.from('first'));
  const { version } = await store.get('latest/a.json');
  const pending = join(folder, PENDING_FOLDER, 'killed');
  writeFileSync(pending, 'winner');
  writeFileSync(join(folder, PENDING_FOLDER, `claim-${hash('sha256', `latest/a.json ${version}`)}`), pending);

  expect(await store.swap('latest/a.json', version, Buffer.from('late'))).toBe(false);
  expect(String((await store.get('latest/a.json')).bytes)).toBe('winner');
  expect(readdirSync(join(folder, PENDING_FOLDER))).toEqual([]);
});

test('no key leads out of the folder', async () => {
  await expect(open().put('raw/../../x', Buffer.from(''))).rejects.toThrow('is not a key');
});

test("a file manager's droppings are not keys", async () => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, 'audit'));
  writeFileSync(join(folder, 'audit/.DS_Store'), '');
  expect(await collect(new FolderStore(folder).list('audit/'))).toEqual([]);
});

test('staging expires after a week, and nothing else does', async () => {
  const folder = temporaryFolder();
  const store = new FolderStore(folder);
  for (const key of ['staging/a/b/run/x', 'raw/a/b/r/run/x']) await store.put(key, Buffer.from('x'));
  await sweep(folder, Date.now() + 6 * DAY);
  expect(await collect(store.list(''))).toHaveLength(2);
  await sweep(folder, Date.now() + 8 * DAY);
  expect(await collect(store.list(''))).toEqual(['raw/a/b/r/run/x']);
});

test.each([(folder) => folder, () => '', () => '\0\0\0'])('a claim that was cut blocks no swap', async (cut) => {
  const folder = temporaryFolder();
  const store = new FolderStore(folder);
  await store.create('checkpoints/a.json', Buffer.from('first'));
  const { version } = await store.get('checkpoints/a.json');
  writeFileSync(join(folder, PENDING_FOLDER, `claim-${hash('sha256', `checkpoints/a.json ${version}`)}`), cut(folder));
  await updateObject(store, 'checkpoints/a.json', () => Buffer.from('second'));
  expect(String((await store.get('checkpoints/a.json')).bytes)).toBe('second');
});
