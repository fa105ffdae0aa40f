import { expect, it } from 'vitest';
import { findLayout } from '../../../../lambdas/convert/layout/find-layout.ts';
import { collect } from '../../../support/convert.ts';

async function layoutOf(text: string, settings = {}) {
  const rows = text.split('\n').map((line, at) => ({ number: at + 1, cells: line.split(',') }));
  // One row in each batch, so that no role depends on where a batch ends.
  const layout = await findLayout({ rows: () => rows.map((row) => [row]), delimiter: ',' }, settings);
  const roles = (await collect(layout.runs())).flatMap(({ rule, rows: own }) =>
    own.map(({ number }) => `${number} ${rule.verdict}`),
  );
  return { ...layout, roles, levels: layout.header.levels.map(({ texts }) => texts) };
}

const TEXT =
  'Jobs\nState,Men,,Women,\n,Young,Old,Young,Old\nUS,9,8,7,9\nInland\nOhio,1,5,2,4\nCoast\nMaine,7,3,9,1\nSource: A survey';

it('keeps the header as levels, and gives each row its role', async () => {
  const { levels, roles } = await layoutOf(TEXT);
  expect(levels).toEqual([
    ['State', 'Men', 'Men', 'Women', 'Women'],
    ['', 'Young', 'Old', 'Young', 'Old'],
  ]);
  expect(roles.join(', ')).toBe('1 title, 2 header, 3 header, 4 data, 5 section, 6 data, 7 section, 8 data, 9 note');
});

it('gives the same value where settings declare the header and the data', async () => {
  const [found, declared] = [
    await layoutOf(TEXT),
    await layoutOf(TEXT, { header_row: [2, 3], data_rows: { last: 8 } }),
  ];
  expect([declared.levels, declared.roles.slice(0, 8)]).toEqual([found.levels, found.roles.slice(0, 8)]);
});

it('keeps the rows in order while possible notes are held back', async () => {
  const { roles } = await layoutOf(
    '# Jobs\nstate,jobs\nOhio,1\nUtah,2\nSource: A survey\n# made daily\n* Revised figures',
  );
  expect(roles.slice(4)).toEqual(['5 note', '6 note', '7 note']);
});
