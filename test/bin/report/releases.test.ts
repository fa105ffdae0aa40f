import { expect, test } from 'vitest';
import { releaseLabel } from '../../../bin/status/wording.ts';
import { changingFile } from '../../lambdas/modes/support.ts';
import { viewOf } from '../status/view.ts';
import { yearlyFiles } from './support.ts';

const pay = (wage) => `id,wage\na,${wage}\nb,7\n`;

test.each([
  ['later', [{ 2024: pay(10), 2025: pay(20) }, { 2024: pay(11) }]],
  ['in the run that lands a newer one', [{ 2024: pay(10) }, { 2024: pay(11), 2025: pay(20) }]],
])('a release that is not current, revised %s, has a notice and its own changes', async (_, runs) => {
  const { lake, land } = await yearlyFiles();
  for (const files of runs) await land(files);
  const view = await viewOf(lake);
  expect(view.findings).toMatchObject([
    {
      messages: ['The source revised 2024 in place. Rows: 0 added, 0 removed, 1 changed.'],
      remedies: [
        { command: 'landfall diff test/data --release 2024' },
        { command: `landfall withdraw test/data --seq ${view.head.releases[2024]}` },
      ],
    },
  ]);
  const panels = [...view.document.querySelectorAll('details:has(> .changes)')].map((panel) =>
    [
      /^\D+\d{4}/.exec(panel.querySelector('summary').textContent)[0],
      ...[...panel.querySelectorAll('th, td')].map((cell) => cell.textContent),
    ].join('|'),
  );
  expect(panels.sort()).toEqual([
    'Release 2025|Row|Column|In 2024|In 2025|a|wage|11|20',
    'Revision of 2024|Row|Column|Old|New|a|wage|10|11',
  ]);

  // The notice ends with the next new release, and the list of releases keeps the revision.
  await land({ 2026: pay(30) });
  const later = await viewOf(lake);
  expect(later.findings).toEqual([]);
  expect(later.rows('.releases').at(-1)[3]).toMatch(/^Revised .* UTC: 0 added, 0 removed, 1 changed$/);
});

test('36 releases are all listed with their dates, and the current one is marked', async () => {
  const { lake, land } = await yearlyFiles();
  const years = Array.from({ length: 36 }, (_, at) => String(1990 + at));
  await land(Object.fromEntries(years.map((year) => [year, pay(1)])));
  const rows = (await viewOf(lake)).rows('.releases');
  expect(rows.map(([release]) => release)).toEqual(years.with(-1, '2025 current').reverse());
  expect(rows.filter(([, fetched]) => !/^\d{4}-\d\d-\d\d \d\d:\d\d UTC$/.test(fetched))).toEqual([]);
});

test('a revision without a key shows the old value beside the new, before any rows that were only added', async () => {
  const { lake, site } = await changingFile();
  const added = Array.from({ length: 10 }, (_, at) => `New ${at},2025,${at}\n`).join('');
  for (const rows of ['North,2024,10\nSouth,2024,20\n', `${added}North,2024,10\nSouth,2024,21\n`]) {
    site.body = `area,year,jobs\n${rows}`;
    await lake.run();
  }
  expect((await viewOf(lake)).rows('.changes').slice(0, 2)).toEqual([
    ['South, 2024', 'jobs', '20', '21'],
    ['', '(row added)', '', 'New 0, 2025, 0'],
  ]);
});

test('two releases of one minute, or of one second, have two labels', () => {
  const ids = ['20260803T000000Z', '20260803T000001Z', '20260803T101500Z', '20260803T101510Z', '20260803T101510250Z'];
  expect([...ids, `${ids[0]}_${ids[2]}`].map(releaseLabel)).toEqual([
    '2026-08-03',
    '2026-08-03 00:00:01',
    '2026-08-03 10:15',
    '2026-08-03 10:15:10',
    '2026-08-03 10:15:10.250',
    '2026-08-03 to 2026-08-03 10:15',
  ]);
  expect(releaseLabel('20260803T101500Z.2')).toBe('2026-08-03 10:15 (2)');
});
