import { describe, expect, it } from 'vitest';
import { convert } from '../../../support/convert.ts';
import { type StyledCell, WORKBOOKS } from '../../../support/styled-builder.ts';

const MONTHS = { columns: { month: { format: 'yyyy.MM' } } };
const SHARES = { columns: { share: { type: 'number', number_format: {} } } };
const percent = (value: number): StyledCell => ({ value, format: '0.0%' });

describe.each(Object.entries(WORKBOOKS))('%s', (_, write) => {
  it('reads 1990.1 as October where two decimals are shown, and leaves other columns as stored', async () => {
    const rows = [1990.01, 1990.1].map((value): StyledCell[] => [
      { value, format: '0.00' },
      { value: 41.5, format: '0.00' },
    ]);
    const { csv } = await convert(await write({ rows: [['Month', 'price'], ...rows] }), MONTHS);
    expect(csv).toBe('month,price\n1990-01-01,41.5\n1990-10-01,41.5\n');
  });

  it('brings stored percentages to the scale of typed ones, in that column only', async () => {
    const rows = [
      ['town', 'share', 'rate'],
      ['Alder', percent(0.07), percent(0.5)],
      ['Birch', '12.5%', percent(0.25)],
    ];
    expect(await convert(await write({ rows }), SHARES)).toMatchObject({
      csv: 'town,share,rate\nAlder,7,0.5\nBirch,12.5,0.25\n',
      misfits: [],
    });
  });

  it('keeps the stored scale where one percentage is typed to carry a mark', async () => {
    const rows = [
      ['town', 'share'],
      ['Alder', percent(0.07)],
      ['Birch', '31.9% p'],
      ['Cedar', percent(0.25)],
    ];
    expect(await convert(await write({ rows }), { columns: { share: { flags: true } } })).toMatchObject({
      csv: 'town,share,share_flag\nAlder,0.07,\nBirch,0.319,p\nCedar,0.25,\n',
      misfits: [],
    });
  });

  const among = (typed: StyledCell) =>
    write({
      rows: [
        ['town', 'share'],
        ['Alder', percent(0.07)],
        ['Birch', typed],
        ['Cedar', percent(0.25)],
      ],
    });

  it.each([
    ['(3.2%)', '-0.032,'],
    ['≤0.1%', '0.001,≤'],
    ['.5%', '0.005,'],
    ['1,250.5%', '12.505,'],
  ])('brings %s to the stored scale', async (typed, read) => {
    const share = { flags: true, number_format: { negative: 'brackets', thousands: ',' } };
    const { csv, misfits } = await convert(await among(typed), { columns: { share } });
    expect(csv).toContain(`Alder,0.07,\nBirch,${read}\n`);
    expect(misfits).toEqual([]);
  });

  it.each([
    ['4.1%*', '0.041,*2'],
    ['4.1% §', '0.041,§2'],
    ['4.1% p*', '0.041,p*2'],
    ['4.1% (p)', '0.041,(p)2'],
    ['(4.1%)', '-0.041,2'],
  ])('moves a raised footnote behind %s to the flag', async (text, read) => {
    const file = await among({ value: [{ text }, { text: '2', raised: true }] });
    const share = { flags: true, number_format: { negative: 'brackets' } };
    expect(await convert(file, { columns: { share } })).toMatchObject({
      csv: expect.stringContaining(`Birch,${read}\n`),
      misfits: [],
    });
  });

  it.each(['10%-20%', '12% (3%)', '5% or more'])('leaves the text %s as it is', async (typed) => {
    expect((await convert(await among(typed), {})).csv).toContain(`Alder,0.07\nBirch,${typed}\n`);
  });

  it('gives one scale to the figures of a cross-tab, and leaves its labels', async () => {
    const rows = [
      ['top', '2022', '2023', '2024'],
      ['10%', percent(0.07), percent(0.08), '8.1% p'],
      ['20%', percent(0.3), percent(0.31), '31.9% p'],
    ];
    const crosstab = { rows: ['top'], columns: ['year'] };
    const { csv, misfits } = await convert(await write({ rows }), { crosstab, columns: { value: { flags: true } } });
    expect(csv).toContain('20%,2023,0.31,\n20%,2024,0.319,p\n');
    expect(misfits).toEqual([]);
  });

  it('does so across the columns that are unpivoted', async () => {
    const rows = [
      ['town', 'y2023', 'y2024'],
      ['Alder', '12.5%', percent(0.302)],
    ];
    const unpivot = { columns: '^y', names_to: 'year', values_to: 'share' };
    expect((await convert(await write({ rows }), { ...SHARES, unpivot })).csv).toBe(
      'town,year,share\nAlder,y2023,12.5\nAlder,y2024,30.2\n',
    );
  });
});

it('refuses 1990.1 where nothing tells January from October', async () => {
  const text = 'month,price\n1990.09,1\n1990.1,2\n1990.11,3\n';
  const [misfit] = (await convert(text, MONTHS)).misfits;
  expect(misfit).toMatchObject({ samples: [{ row: 2, value: '1990.1' }], fixes: [{ setting: { format: 'yyyy.M' } }] });
  expect((await convert(text, { columns: { month: misfit!.fixes![0]!.setting } })).misfits).toEqual([]);
});

it.each([
  ['12.5%', '0.302', 2],
  ['0.302', '12.5%', 1],
])('refuses %s above %s, until the unit is said to be the same', async (first, second, row) => {
  const text = `town,share\nAlder,${first}\nBirch,${second}\nCedar,0\n`;
  const [misfit] = (await convert(text, SHARES)).misfits;
  expect(misfit).toMatchObject({ count: 1, samples: [{ row, value: '0.302' }] });
  expect((await convert(text, { columns: { share: misfit!.fixes![0]!.setting } })).misfits).toEqual([]);
});
