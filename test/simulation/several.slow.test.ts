import { expect, test } from 'vitest';
import { buildProduct } from './build.ts';
import { withBug } from './planted-bugs.ts';
import { EDITS } from './several/entry.ts';
import { SEVERAL_BUGS } from './several/planted-bugs.ts';
import { searchSeveral } from './several/search.ts';
import { type Event, simulate } from './several/simulate.ts';

const product = await buildProduct();

test('parts, tables and calendars keep the five promises', { timeout: 300_000 }, async () => {
  const counts = await searchSeveral(product, { seed: 1, count: 60, themes: ['plain'] });
  expect(counts.commits).toBeGreaterThan(300);
  expect(counts['runs with faults']).toBeGreaterThan(20);
});

test('they keep them under edits, withdrawals and stale copies', { timeout: 300_000 }, async () => {
  const themes = ['edits', 'edits', 'withdrawals', 'caches', 'all'] as const;
  const counts = await searchSeveral(product, { seed: 1, count: 70, themes });
  expect(Object.keys(counts)).toEqual(
    expect.arrayContaining([
      ...EDITS.map((edit) => `edit: ${edit}`),
      ...['shrunk', 'column_vanished', 'entry_changed'].map((code) => `clean runs refused as ${code}`),
      ...['accept', 'restart', 'keep_history', 'undo'].map((way) => `advice: ${way}`),
      'rebuilt releases',
      'withdraw commits',
      'stale answers',
    ]),
  );
});

test('wherever a run stalls while its entry is edited, each set of parts stays a release', async () => {
  const shape = { hasParts: true, hasEtags: true, hasDates: true };
  for (let calls = 30; calls < 70; calls += 4) {
    const events: Event[] = [
      { pick: 0, calls, edit: 'hasMarkers' },
      { starts: { input: {} }, pick: 0, calls: Infinity, change: 'add' },
    ];
    const happened = await simulate(product, { shape, retries: 0, stepsPerExecution: 2000, events, advice: 0 });
    expect(happened.filter((name) => name === 'batch commits')).toHaveLength(2);
  }
});

test.each(SEVERAL_BUGS)('the search finds that $name', { timeout: 300_000 }, async (bug) => {
  const { seed = 1, shape, theme } = bug;
  const found = searchSeveral(withBug(product, bug), { seed, count: 1000, shape, themes: [theme], shrinks: false });
  await expect(found).rejects.toThrow(bug.breaks);
});
