import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withScratchPool } from '../../lambdas/scratch.ts';

test('a pool lends each piece of work an empty folder of its own, and leaves nothing behind', async () => {
  const lent = new Set<string>();
  async function piece(folder) {
    lent.add(folder);
    expect(readdirSync(folder)).toEqual([]);
    writeFileSync(join(folder, 'body'), 'a');
    mkdirSync(join(folder, 'unpacked/deep'), { recursive: true });
  }
  await withScratchPool(async (lend) => {
    await Promise.all([lend(piece), lend(piece)]);
    await expect(lend((folder) => piece(folder).then(() => Promise.reject(new Error('cut'))))).rejects.toThrow('cut');
    await lend(piece);
  });
  expect([...lent].map((folder) => existsSync(folder))).toEqual([false, false]);
});
