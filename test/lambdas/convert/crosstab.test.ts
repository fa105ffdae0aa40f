import { describe, expect, test } from 'vitest';
import { convert, refusal } from '../../support/convert.ts';
import { STYLED_FORMATS } from '../../support/styled-builder.ts';
import { changingFile } from '../modes/support.ts';

const lines = (...rows: string[]) => `${rows.join('\n')}\n`;
const BY_YEAR = { rows: ['region', 'town'], columns: ['year'] };
const tidy = (content: string | Uint8Array, crosstab: object = BY_YEAR, more = {}) =>
  convert(content, { crosstab, ...more });

/** The labels of 2023's figures, with ! after a total's. */
async function paths(content: string | Uint8Array, rows = BY_YEAR.rows) {
  const { records } = await tidy(content, { rows, columns: ['year'] });
  return records()
    .filter(({ year }) => year === '2023')
    .map((row) => rows.map((name) => row[name]).join('/') + (row.is_total === 'true' ? '!' : ''));
}

const HEADER = 'Area,2023,2024';
const TOWNS = ['North/Ash', 'North/Elm', 'South/Fir', 'South/Oak'];
const WITH_PARENTS = ['North/!', ...TOWNS.slice(0, 2), 'South/!', ...TOWNS.slice(2)];
const [NORTH, ASH, ELM] = ['North,3579,4680', 'Ash,1234,2340', 'Elm,2345,2340'];
const [SOUTH, FIR, OAK] = ['South,9135,7770', 'Fir,4567,1110', 'Oak,4568,6660'];

describe('levels of rows', () => {
  test.each([
    ['section rows', [HEADER, 'North,,', ASH, ELM, 'South,,', FIR, OAK], TOWNS],
    ['spaces', [HEADER, NORTH, `  ${ASH}`, `  ${ELM}`, SOUTH, `  ${FIR}`, `  ${OAK}`], WITH_PARENTS],
    ['dots', [HEADER, NORTH, `.${ASH}`, `.${ELM}`, SOUTH, `.${FIR}`, `.${OAK}`], WITH_PARENTS],
    ['sums alone', [HEADER, NORTH, ASH, ELM, SOUTH, FIR, OAK], WITH_PARENTS],
    ['labels written once', [`Region,${HEADER}`, `North,${ASH}`, `,${ELM}`, `South,${FIR}`, `,${OAK}`], TOWNS],
    [
      'stepped columns',
      [`Region,${HEADER}`, 'North,,3579,4680', `,${ASH}`, `,${ELM}`, 'South,,9135,7770', `,${FIR}`, `,${OAK}`],
      WITH_PARENTS,
    ],
    [
      'parents under their rows',
      [HEADER, `  ${ASH}`, `  ${ELM}`, NORTH, `  ${FIR}`, `  ${OAK}`, SOUTH],
      [...TOWNS.slice(0, 2), 'North/!', ...TOWNS.slice(2), 'South/!'],
    ],
  ])('come from %s', async (_, rows, expected) => {
    expect(await paths(lines(...rows))).toEqual(expected);
  });

  test('do not come from sums that leave a third of the rows over', async () => {
    const others = ['West,90311,70123', 'Yew,4111,3907', 'Box,517,2203'];
    const text = lines(HEADER, NORTH, ASH, ELM, SOUTH, FIR, OAK, ...others);
    const { csv } = await convert(text, { crosstab: { rows: ['place'], columns: ['year'], values_to: 'value' } });
    expect(csv).toContain('\nAsh,');
  });

  test.each(Object.entries(STYLED_FORMATS))('come from bold and indented cells in %s', async (_, build) => {
    for (const [parent, child] of [
      [{ bold: true }, {}],
      [{}, { indent: 1 }],
    ]) {
      const row = (text: string, style: object, at: number) => [{ value: text, ...style }, 40 + at * 1.5, 50.5 - at];
      const names = ['North', 'Ash', 'Elm', 'South', 'Fir', 'Oak'];
      const rows = [HEADER.split(','), ...names.map((name, at) => row(name, at % 3 === 0 ? parent! : child!, at))];
      expect(await paths(await build({ rows }))).toEqual(WITH_PARENTS);
    }
  });

  test('come from the indent of fixed-width text', async () => {
    const rows = [HEADER, 'North,1.5,2.5', '  Ash,7.5,4.5', '  Elm,3.5,1.5', 'South,2.5,9.5', '  Fir,6.5,8.5'];
    const text = lines(
      ...rows.map((row) =>
        row
          .split(',')
          .map((cell) => cell.padEnd(10))
          .join(''),
      ),
    );
    const positions = { area: [1, 10], y2023: [11, 20], y2024: [21, 30] };
    const { csv } = await tidy(text, { rows: BY_YEAR.rows }, { expected_format: 'fixed_width', positions });
    expect(csv).toContain('North,Elm,3.5,1.5,false');
  });

  test('a label without figures is a section only where the table has sections', async () => {
    expect(await paths(lines(HEADER, ASH, ELM, 'Yew,,', FIR, OAK), ['town'])).toEqual(['Ash', 'Elm', 'Fir', 'Oak']);
  });

  test('a code stays beside its label, and is not filled down', async () => {
    const rows = [',North,,', `N1,${ASH}`, `N2,${ELM}`, ',South,,', `S1,${FIR}`, `,${OAK}`];
    const { csv } = await tidy(lines(`Code,${HEADER}`, ...rows), { rows: BY_YEAR.rows });
    expect(csv).toBe(
      lines(
        'region,town,Code,2023,2024',
        'North,Ash,N1,1234,2340',
        'North,Elm,N2,2345,2340',
        'South,Fir,S1,4567,1110',
        'South,Oak,,4568,6660',
      ),
    );
  });

  test('a long table keeps its tree from one stretch to the next', async () => {
    const towns = (group: number) => [1, 2, 3].map((at) => `  Town ${at},${group + at},7`);
    const groups = Array.from({ length: 6000 }, (_, at) => [`Group ${at},${3 * at + 6},21`, ...towns(at)]);
    const body = [0, 3000].flatMap((from) => [`Part ${from}:,,`, ...groups.slice(from, from + 3000).flat()]);
    const expected = groups.flatMap((_, at) =>
      ['!', 'Town 1', 'Town 2', 'Town 3'].map((town) => `Part ${at < 3000 ? 0 : 3000}/Group ${at}/${town}`),
    );
    expect(await paths(lines(HEADER, ...body), ['part', 'group', 'town'])).toEqual(expected);
    expect(await refusal(lines(HEADER, ...body, '    Deeper,1,2'), { crosstab: { rows: ['a', 'b', 'c'] } })).toMatch(
      /^layout_changed: .*Row 24004 is deeper/,
    );
  });
});

describe('totals', () => {
  test('a total under the last section is that of the whole table', async () => {
    const rows = ['North,,', ASH, ELM, 'Total,3579,4680', 'South,,', FIR, OAK, 'Total,9135,7770', 'Total,12714,12450'];
    const expected = [...TOWNS.slice(0, 2), 'North/Total!', ...TOWNS.slice(2), 'South/Total!', 'Total/!'];
    expect(await paths(lines(HEADER, ...rows))).toEqual(expected);
  });

  test('a total is told by its sum in any language, and a word alone makes none of "Total fertility"', async () => {
    const rows = ['Total fertility,1.6,1.5', ASH, ELM, FIR, 'Kaikki,8146,5790'];
    expect(await paths(lines(HEADER, ...rows), ['town'])).toEqual(['Total fertility', 'Ash', 'Elm', 'Fir', 'Kaikki!']);
  });

  test("the rows under a total, and a parent's own measures, count again what others do", async () => {
    const measures = (mean: number) => [`        Mean,${mean},${mean + 1}`, '        SE,1.5,2.5'];
    const items = [
      ['Food', 900],
      ['  Meat', 500],
      ['  Fish', 400],
      ['Rent', 700],
    ] as const;
    const table = lines(HEADER, ...items.flatMap(([label, mean]) => [`${label},,`, ...measures(mean)]));
    const means = (await paths(table, ['group', 'item', 'measure'])).filter((path) => path.includes('Mean'));
    expect(means).toEqual(['Food//Mean!', 'Food/Meat/Mean', 'Food/Fish/Mean', 'Rent//Mean']);
  });

  test('the figures that are no totals sum to the grand total, across rows and columns', async () => {
    const rows = ['Ash,1200,340,1540', 'Elm,2300,450,2750', 'Fir,500,60,560', 'Total,4000,850,4850'];
    const { records } = await tidy(lines('Town,Men,Women,Total', ...rows), { rows: ['town'], columns: ['sex'] });
    const parts = records().filter(({ is_total }) => is_total === 'false');
    expect(parts.reduce((sum, { value }) => sum + Number(value), 0)).toBe(4850);
  });
});

describe('the header', () => {
  const GROUPED = lines(
    'Town,2023,,2024,',
    ',Farms,Hectares,Farms,Hectares',
    'Ash,12,340.5,13,',
    'Elm,21,450.5,22,460.5',
  );
  const levels = { rows: ['town'], columns: ['year', 'measure'] };

  test('gives a row for each figure, and none for an empty cell', async () => {
    const { table } = await tidy(GROUPED, levels);
    expect(table.slice(0, 5).map(String)).toEqual([
      'town,year,measure,value',
      'Ash,2023,Farms,12',
      'Ash,2023,Hectares,340.5',
      'Ash,2024,Farms,13',
      'Elm,2023,Farms,21',
    ]);
  });

  test('joins a wrapped word that starts every name of every year', async () => {
    const header = [',2023,,2024,', ',Term,Term,Term,Term', 'Town,fixed,open,fixed,open'];
    const text = lines(...header, 'Ash,51,17,80,23', 'Elm,62,19,75,31');
    const { csv } = await tidy(text, { rows: ['town'], columns: ['year', 'contract'] });
    expect(csv).toContain('\nAsh,2023,Term fixed,51\nAsh,2023,Term open,17\n');
  });

  test('does not take in a grand total above a column of years', async () => {
    const rows = [
      '2019,Ash,"248,5","485,0"',
      '2019,Elm,"183,9","416,5"',
      '2020,Ash,"217,3","436,3"',
      '2020,Elm,"404,5","78,6"',
    ];
    const { table } = await convert(lines(',,Jobs,Hours', 'Total,,"1054,2","1416,4"', ...rows));
    expect(table.slice(0, 2).map((row) => row.slice(2))).toEqual([
      ['Jobs', 'Hours'],
      ['1054,2', '1416,4'],
    ]);
  });

  test('is not a total that looks like years, under a unit and a section', async () => {
    const top = ['Town,2021,2022,2023,2024', ',Thousands,,,', 'North:,,,,', 'Total,2072,2010,1903,1938'];
    const text = lines(...top, 'Farms:,,,,', 'Ash,498,488,414,497', 'Elm,639,614,657,638', 'Fir,935,908,832,803');
    expect((await convert(text)).table[0][1]).toMatch(/^2021/);
  });

  test('keeps a centred headnote out of the middle name', async () => {
    const header = ['Town,Jobs,Hours,Vacancies', ',,[Numbers in thousands],'];
    const { csv } = await tidy(lines(...header, 'Ash,51,17,80', 'Elm,62,19,75'), { rows: ['town'] });
    expect(csv).toMatch(/^town,Jobs,Hours,Vacancies\n/);
  });

  test('does not take in a first row whose figures all look like years', async () => {
    const header = [',2023,,2024,', 'Town,Jobs,Hours,Jobs,Hours', 'Ash,1806,2097,1823,2103'];
    const text = lines(...header, 'Elm,238,398,248,404', 'Fir,164,475,160,489', 'Oak,605,218,606,196');
    const { csv } = await tidy(text, { rows: ['town'], columns: ['year', 'measure'] });
    expect(csv).toContain('\nAsh,2023,Jobs,1806\n');
  });

  test('may keep a level as columns', async () => {
    const { csv } = await tidy(GROUPED, { ...levels, keep_as_columns: 'measure' });
    expect(csv).toBe(
      lines('town,year,Farms,Hectares', 'Ash,2023,12,340.5', 'Ash,2024,13,', 'Elm,2023,21,450.5', 'Elm,2024,22,460.5'),
    );
  });

  test('with other levels than declared is refused, with the entry that reads it', async () => {
    expect(await refusal(GROUPED, { crosstab: { rows: ['town'], columns: ['year'] } })).toMatch(
      /^layout_changed: .*The header has 2 levels, and crosstab.columns names 1.*year, measure/,
    );
    expect(await refusal(GROUPED, { crosstab: { ...levels, rows: ['region', 'town'] } })).toMatch(
      /^layout_changed: .*The row labels have 1 level, and crosstab.rows names 2/,
    );
  });
});

describe('a column of figures stays one', () => {
  test.each(['13¢', '13 €', 'US$13', '$-13', '+13%', '13‰', '13 e^2'])('when all are written like %s', async (cell) => {
    const { csv } = await tidy(lines('Town,Pay,Rent', `Ash,${cell},${cell}`, `Elm,${cell},${cell}`), {
      rows: ['town'],
      columns: ['measure'],
    });
    expect(csv).toContain(`\nAsh,Pay,${cell}\nAsh,Rent,${cell}\n`);
  });

  test.each([
    ['the first year', ['Town,2023,2024', 'Ash,13 cents,5', 'Elm,14 cents,6'], ['year'], 'Ash,2023,13 cents'],
    ['the last year', ['Town,2023,2024', 'Ash,5,13 cents', 'Elm,6,14 cents'], ['year'], 'Ash,2024,13 cents'],
    [
      'the first group',
      [',Public,,Private,', 'Town,Pay,Jobs,Pay,Jobs', 'Ash,13 cents,51,7,80', 'Elm,14 cents,62,9,75'],
      ['sector', 'measure'],
      'Ash,Public,Pay,13 cents',
    ],
  ])('when those of %s gain a word', async (_, rows, columns, expected) => {
    expect((await tidy(lines(...rows), { rows: ['town'], columns })).csv).toContain(`\n${expected}\n`);
  });
});

test('a footnote leaves its label, and its text goes with the rows under it', async () => {
  const rows = ['North (1),,', ASH, 'Grade (2),2345,2340', 'South,,', FIR, OAK, '', '(1) Without the islands.'];
  const { records } = await tidy(lines(HEADER, ...rows));
  expect(
    records()
      .filter(({ year }) => year === '2023')
      .map(({ region, town, note }) => [region, town, note]),
  ).toEqual([
    ['North', 'Ash', 'Without the islands.'],
    ['North', 'Grade (2)', 'Without the islands.'],
    ['South', 'Fir', ''],
    ['South', 'Oak', ''],
  ]);
});

test.each(['1/', '[note 1]', '(1)', '*'])('unpivot turns a quarter whose header gains the mark %s', async (mark) => {
  const unpivot = { columns: String.raw`^\d{4} Q\d$`, names_to: 'period' };
  const { csv } = await convert(lines(`Town,2023 Q4 ${mark},2024 ${mark} Q1,2024 Q2`, 'Ash,5,6,7'), { unpivot });
  expect(csv).toBe('Town,period,value\nAsh,2023 Q4,5\nAsh,2024 Q1,6\nAsh,2024 Q2,7\n');
});

test('a new group and year flow in under a key with empty levels, and a lost level is refused', async () => {
  const { site, lake } = await changingFile({ crosstab: BY_YEAR, primary_key: ['region', 'town', 'year'] });
  site.body = lines(HEADER, 'North*,3579,4680', `  ${ASH}`, `  ${ELM}`);
  expect(await lake.run()).toMatchObject({ status: 'published' });
  site.body = lines(`${HEADER},2025`, `${NORTH},3`, `  ${ASH},1`, `  ${ELM},2`, `${SOUTH},4`, `  ${FIR},4`);
  expect(await lake.run()).toMatchObject({ status: 'published' });
  expect(await lake.csv()).toContain('South,,2025,4,true,\nSouth,Fir,2023,4567,false,\n');
  site.body = lines(HEADER, NORTH, SOUTH);
  expect(JSON.stringify(await lake.run())).toContain('layout_changed');
});

test('a year that keeps its heading and loses its figures is refused, but one may go, or come empty', async () => {
  const crosstab = { rows: ['town'], columns: ['year'] };
  const { site, lake } = await changingFile({ crosstab, primary_key: ['town', 'year'] });
  const towns = ['Ash', 'Elm', 'Fir', 'Oak', 'Yew', 'Box'];
  const file = (years: number[], empty?: number) =>
    lines(
      `Town,${years.join()}`,
      ...towns.map((town, at) => [town, ...years.map((year) => (year === empty ? '' : year - 1900 + at * 37))].join()),
    );
  site.body = file([2021, 2022, 2023, 2024]);
  expect(await lake.run()).toMatchObject({ status: 'published' });
  site.body = file([2021, 2022, 2023, 2024], 2022);
  expect(JSON.stringify(await lake.run())).toMatch(/for 2022 was filled in release \w+, and is now all empty/);
  site.body = file([2022, 2023, 2024, 2025], 2025);
  expect(await lake.run()).toMatchObject({ status: 'published' });
});

test('a plain heading among headings with colons is a section if its own total ends it', async () => {
  const farms = ['Farms:,,', 'Ash,1,2', 'Elm,3,4', 'Total farms,4,6'];
  const mines = ['Mines,,', 'Fir,5,6', 'Oak,7,9', 'Total mines,12,15'];
  const shops = ['Shops:,,', 'Yew,2,2', 'Box,9,1', 'Total shops,11,3'];
  const text = lines('Town,2023,2024', ...farms, ...mines, ...shops);
  expect(await paths(text, ['sector', 'town'])).toContain('Mines/Fir');
});

test('an indented total above the grand total closes its section, as the others do', async () => {
  const section = (size, name) => [`${size},${name}:,,`, ',  Ash,1.5,2.5', ',  Elm,3.5,4.5', ',    Total,2.5,3.5'];
  const groups = ['Small', 'Large'].flatMap((size) => [...section(size, 'North'), ...section('', 'South')]);
  const found = await paths(lines('Size,Town,2023,2024', ...groups, 'Total,,2.5,3.5'), ['size', 'region', 'town']);
  expect(found.slice(-3)).toEqual(['Large/South/Elm', 'Large/South/Total!', 'Total//!']);
});

test("a section's total in lower case is not the second line of its heading", async () => {
  const towns = ['Ash,1,2', 'Elm,3,4', 'Fir,5,6', 'Oak,7,9', 'Yew,2,2', 'Box,9,1'];
  const section = (name) => [`${name},,`, `${name} total,27,24`, ...towns];
  const text = lines('Town,2023,2024', ...section('under 10 staff'), ...section('Larger'));
  expect(await paths(text, ['size', 'town'])).toContain('under 10 staff/Ash');
});
