import { expect, test } from 'vitest';
import { buildProduct } from './build.ts';
import { PLANTED_BUGS, withBug } from './planted-bugs.ts';
import { search } from './search.ts';

const product = await buildProduct();

// No schedule is written for a bug: the search that `npm run soak` makes has to come upon it.
test.each(PLANTED_BUGS)('the simulation finds that $name', { timeout: 300_000 }, async (bug) => {
  const found = search(withBug(product, bug), {
    seed: bug.seed ?? 1,
    count: 2000,
    kinds: bug.kinds,
    themes: [bug.theme ?? 'plain'],
    history: bug.history,
    shrinks: false,
  });
  await expect(found).rejects.toThrow(bug.breaks);
});

test('a failure is shrunk, and printed with its seed and its story', async () => {
  const bug = PLANTED_BUGS[0]!;
  await expect(
    search(withBug(product, bug), { seed: 7, count: 10, kinds: bug.kinds, themes: ['plain'] }),
  ).rejects.toThrow(/Seed 7, schedule 1, shrunk \d+ times to:\n.*"events":\[\][^]*advance checkpoint/);
});

test('a bug that no longer fits the code is an error', () => {
  const bug = { ...PLANTED_BUGS[0]!, plant: ({ publish }) => ({ announce: publish }) as object };
  expect(() => withBug(product, bug)).toThrow('no longer has');
});
