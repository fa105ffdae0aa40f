import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { withScratch } from '../../lambdas/scratch.ts';
import { openSite } from '../ageing/driver.ts';
import { inProcess } from '../ageing/product.ts';
import { collect } from '../support/lake.ts';
import { faultOf } from './oracle.ts';
import { brokenPromises, faultLines, tally, trials } from './trial.ts';

test('a cross-tab comes back as its long table by the entry that add proposes, or is refused', async () => {
  const { counts, faults } = await tally({ seed: 1, count: 60 });
  const cases = ['To see one whole, give its flags to test/crosstab/run.ts.', ...faultLines(faults)];
  const broken = brokenPromises(counts);
  assert.ok(broken.length === 0, [...broken, ...cases].join('\n'));
  expect(counts.back + counts.refused).toBe(60);
}, 300_000);

test('the oracle notices a lost, repeated, moved or misflagged figure', async () => {
  // Industries are indented under sizes of firm, with years across.
  const [{ table, published }] = (await collect(trials({ seed: 21, count: 1 }))) as [any];
  const at = published.rows.findIndex((row) => row.is_total === 'false');
  const [row, level] = [published.rows[at], Object.keys(published.rows[at])[1]!];
  const faultWith = (...rows) => faultOf(table, { ...published, rows: published.rows.toSpliced(at, 1, ...rows) });
  expect(faultWith(row)).toBeUndefined();
  const spoilt = [[], [row, row], [{ ...row, [level]: '' }], [{ ...row, is_total: 'true' }], [{ ...row, value: '1' }]];
  for (const rows of spoilt) expect(faultWith(...rows)).toBeDefined();
});

test.each([
  ['spaces for thousands, under periods of two words', 1083],
  ['spaces for thousands in the totals alone', 30028],
  ['a row of figures that look like years', 4006],
  ['numbers inside labels of aligned text', 20009],
  ['underlined groups in the first full row', 20121],
  ['a group whose words end where its columns do', 23152],
  ['a heading in the second column of aligned text', 22240],
  ['headings in a column that no row fills', 40405],
  ['a total left of all the indented rows', 40966],
  ['a footnote that breaks where a column starts', 22029],
  ['a unit that reaches over some of the columns', 21520],
  ['a unit centred under the names', 21279],
  ['a unit under the names, where the first labels are years', 1036],
  ['a unit boxed under the names', 20379],
  ['a unit under the first name alone', 21018],
  ['a unit over the first wrapped name', 21215],
  ['a Japanese date over the header', 22507],
  ['a wrapped name before a total', 30032],
  ['two wrapped names that start alike', 20180],
  ['years over half of the columns, and no other name', 21194],
  ['points for thousands in the totals alone', 22184],
  ['headings on a page whose labels are all bold', 10023],
  ['rows between a parent by its sum and their own parent', 41826],
  ['sections under the second of two parents', 40166],
  ['a set-off row whose figures look like years', 40085],
  ['spans of years over half of the columns', 40181],
  ['a bold row among the headings of such a page', 505],
  ['sections of which only the first is set off', 22540],
  ['a bold row without parts among the headings of a page', 1393],
  ['such a row, where parents stand under their rows', 1913],
  ['a word for counts over the last wrapped name', 1359],
  ['a unit under the middle of columns that add up', 1955],
  ['wrapped names that all start alike', 1954],
  ['a raised mark on a Japanese band', 588],
  ['a scale at the far end, over names of one and two lines', 20274750],
  ['a number inside labels, under the slash of their name', 20273117],
  ['labels that all break where their name has a slash', 20274022],
  ['a heading after a bold total, on a page whose labels are all bold', 20273742],
  ['a unit that is centred across the names above it', 20270287],
  ['a word for counts under the middle of grouped periods', 20272700],
])('%s', async (_, seed) => {
  expect((await tally({ seed, count: 1 })).faults.map(({ cause }) => cause)).toEqual([]);
});

test('add refuses a cross-tab whose rows its levels do not tell apart', async () => {
  const site = await openSite();
  onTestFinished(() => site.close());
  const rows = ['North,,', 'Men,11,12', 'Women,27,21', 'Men,35,39', 'Women,83,47', 'Men,58,51', 'Women,19,66'];
  site.files.set('/jobs.csv', Buffer.from(['Area,2023,2024', ...rows, 'South,,', ...rows.slice(1), ''].join('\n')));
  const refusal = await withScratch((folder) => {
    writeFileSync(join(folder, 'manifest.yaml'), 'contact: data@example.org\ndatasets:\n');
    return inProcess.add(folder, `${site.origin}/jobs.csv`);
  });
  expect(refusal?.message).toContain('8 of 12 rows have the labels of an earlier row');
});
