import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { convert, refusal } from '../../../support/convert.ts';

const text = (lines: string) => `${lines.slice(1)}\n`;
const csvOf = async (lines: string, settings = {}) =>
  (await convert(text(lines), settings)).table.map((row) => row.join('|'));

describe('text that is lined up with spaces', () => {
  it('keeps apart two labels that only a few rows have, far left of the others', async () => {
    const towns = ['Ash', 'Elm', 'Fir', 'Oak', 'Yew', 'Box'].map((town) => `                  ${town}     12     13`);
    const rows = await csvOf(
      `\n                  town  jobs  hours\nNorth   Total             72     78\n${towns.join('\n')}`,
    );
    expect(rows[1]).toBe('North|Total||72|78');
  });

  it('keeps flags, gaps and a rare last column in their places', async () => {
    const usual = Array.from({ length: 8 }, (_, at) => `   2001   ${at + 1}    8.4    62.8`).join('\n');
    const rows = await csvOf(`
Kent
Estimated values are marked with a *.  Missing ones are  ---.
   year  mm   tmax    rain
              degC      mm
${usual}
   2001  11           41.1*
   2001  12  -10.5*    ---   Provisional`);
    expect([rows[0], rows[1], ...rows.slice(-2)]).toEqual([
      'year|mm|tmax degC|rain mm|column_5',
      '2001|1|8.4|62.8|',
      '2001|11||41.1*|',
      '2001|12|-10.5*|---|Provisional',
    ]);
  });

  it.each([
    [
      'names with spaces, thousands and a rule',
      `
Jobs by state, 2024

State                   Jobs   Mean pay
-------------------   ------   --------
New York               9,120     61,000
New Mexico               850     48,500
District of Columbia  10,700     90,100

Source: A survey of employers, 2024.`,
      ['State|Jobs|Mean pay', 'New York|9,120|61,000', 'New Mexico|850|48,500', 'District of Columbia|10,700|90,100'],
    ],
    [
      'a header in a comment',
      `
# Yearly means.  Use them freely.
#
# year     mean      unc
  1959   315.98     0.12
  1960   316.91     0.12`,
      ['year|mean|unc', '1959|315.98|0.12', '1960|316.91|0.12'],
    ],
    [
      'single spaces between wide values',
      `
YY   MM DD hh WSPD
2024 01 31 00  5.0
2024 01 31 01 12.5`,
      ['YY|MM|DD|hh|WSPD', '2024|01|31|00|5.0', '2024|01|31|01|12.5'],
    ],
    [
      'a space that falls in the same place in every cell',
      `
Month      Taken at            People
Jan 2020   2020-01-31 10:00    12 345
Feb 2020   2020-02-29 11:00     2 345
Mar 2020   2020-03-31 11:00    99 001`,
      [
        'Month|Taken at|People',
        'Jan 2020|2020-01-31 10:00|12 345',
        'Feb 2020|2020-02-29 11:00|2 345',
        'Mar 2020|2020-03-31 11:00|99 001',
      ],
    ],
    [
      'words only',
      `
Code  Name            Region
AB    Upper Vale      North
CDE   Kent
F     Port of Spain   Far South`,
      ['Code|Name|Region', 'AB|Upper Vale|North', 'CDE|Kent|', 'F|Port of Spain|Far South'],
    ],
    [
      'names that stand to the left of their numbers',
      `
Town      Jobs      Pay
Kent           1         20
Ada           12        300`,
      ['Town|Jobs|Pay', 'Kent|1|20', 'Ada|12|300'],
    ],
    [
      'a header that does not line up',
      `
year month anomaly
1950      1     -0.5
1950      2      0.3`,
      ['year|month|anomaly', '1950|1|-0.5', '1950|2|0.3'],
    ],
    [
      'groups, headings and a repeated header',
      `
              Jobs in 2023     Jobs in 2024
Item           Men   Women      Men   Women
Things to eat:
Food.......     10      11       12      13
Homes with a mortgage on them:
  Large....     20      21       22      23
\fItem           Men   Women      Men   Women
  Small....     30      31       32      33`,
      [
        'Item|Jobs in 2023 Men|Jobs in 2023 Women|Jobs in 2024 Men|Jobs in 2024 Women',
        'Things to eat:||||',
        'Food.......|10|11|12|13',
        'Homes with a mortgage on them:||||',
        'Large....|20|21|22|23',
        'Small....|30|31|32|33',
      ],
    ],
  ])('is read with %s', async (_, lines, rows) => {
    expect(await csvOf(lines)).toEqual(rows);
  });

  it('is read without a header', async () => {
    expect(await csvOf('\n1950  -1.5  0.3\n1951   0.2  1.1', { header_row: 0 })).toEqual([
      'column_1|column_2|column_3',
      '1950|-1.5|0.3',
      '1951|0.2|1.1',
    ]);
  });

  it('is refused where values run together or shift, however late', async () => {
    const start = `year   low  high\n${'1950  11.5  20.3\n'.repeat(4000)}`;
    for (const row of ['1951 -99.9-999.9', '1951 1.5 2 20.3']) {
      expect(await refusal(`${start}${row}\n1952  11.5  20.3\n`)).toMatch(/^needs_positions.*Row 4002.*--positions/);
    }
  });

  it('is refused where spaces separate cells that do not line up', async () => {
    const ragged = 'id low mid high\n1 2.5 3.5 4\n1000 22.25 333.5 4\n20 1000.125 3 44444\n3 4.5 6 7\n';
    expect(await refusal(ragged)).toMatch(/^needs_positions/);
    expect((await convert(ragged, { delimiter: ' ' })).rows).toBe(4);
  });

  it.each([
    ['padded CSV', 'town ,  jobs\nKent ,    12\nAda  ,     3\n', 2],
    ['CSV whose values hold wide gaps', 'town,note\nKent,a  b\nAda,c  d\nMoab,e  f\n', 2],
    [
      'CSV of numbers and padded times',
      'id,at,n\n1,2024-01-31  9:00,5\n2,2024-01-31  8:00,6\n3,2024-01-31  7:00,7\n',
      3,
    ],
    ['a column of coordinates', 'place\n51.7 -1.2\n8.25 100.5\n-33.9 18.4\n', 1],
    ['a column of telephone numbers', 'phone\n555 123 4567\n555 123 4568\n555 123 4569\n', 1],
    ['a column of times', 'at\n2024-01-31 10:00:00.5\n2024-01-31 11:00:00.5\n2024-01-31 12:00:00.5\n', 1],
  ])('is not mistaken for %s', async (_, content, width) => {
    expect((await convert(content)).header).toHaveLength(width);
  });

  it('gives the cells that were printed, or a refusal, for any widths and alignments', async () => {
    const word = fc.stringMatching(/^[A-Z][aeiou][b-h]{1,6}$/);
    const name = fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join(' '));
    const number = fc
      .tuple(fc.integer({ min: -999, max: 99_999 }), fc.nat(2))
      .map(([value, places]) => (value / 10 ** places).toFixed(places));
    const tables = fc.tuple(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 2, max: 4 })).chain(([width, gap]) =>
      fc.record({
        gap: fc.constant(gap),
        isLeft: fc.boolean(),
        rows: fc.array(
          fc.tuple(name, number, ...Array.from({ length: width - 1 }, () => fc.option(number, { nil: '', freq: 8 }))),
          { minLength: 3, maxLength: 30 },
        ),
      }),
    );
    let read = 0;
    await fc.assert(
      fc.asyncProperty(tables, async ({ gap, isLeft, rows }) => {
        const table = [rows[0]!.map((_, at) => ['Place name', 'Jobs', 'Mean pay', 'N', 'Share', 'Low'][at]!), ...rows];
        const widths = table[0]!.map((_, at) => Math.max(...table.map((row) => row[at]!.length)));
        const pad = (cell: string, at: number) =>
          at === 0 || isLeft ? cell.padEnd(widths[at]!) : cell.padStart(widths[at]!);
        const printed = table.map((row) => `${row.map(pad).join(' '.repeat(gap))}\n`).join('');
        const result = await convert(printed).catch((error) => {
          if (error.kind !== 'source') throw error;
        });
        if (!result) return;
        expect(result.table).toEqual(table);
        read++;
      }),
      { seed: 14, numRuns: 150 },
    );
    expect(read).toBeGreaterThan(142);
  });
});

describe('a printed cross-tab', () => {
  it('has leaders that cross columns, years over the figures, and groups that start at the left', async () => {
    const lines = `
Table 4. Jobs in each area

                              Fixed term            Permanent
Region    Size of firm        2019   2020   2021    2019   2020   2021
Total......................     33     36     39      63     66     69
North     Under 10 staff...     10     11     12      20     21     22
          10 to 49 staff...     11     12     13      21     22     23
South     50 to 249 staff..     12     13     14      22     23     24
`;
    const [header, total, first] = await csvOf(lines);
    expect(header).toMatch(/^Region\|Size of firm\|Fixed term 2019\|.*\|Fixed term 2021\|Permanent 2019\|/);
    expect([total, first]).toEqual([
      `Total${'.'.repeat(22)}||33|36|39|63|66|69`,
      'North|Under 10 staff...|10|11|12|20|21|22',
    ]);
  });

  it('gives its levels by indents', async () => {
    const lines = `
Area            Men   Women
North            30      70
  Alder          10      30
  Birchwood      20      40
South            12      14
  Cedar           5       6
  Dale            7       8
`;
    const rows = await csvOf(lines, { crosstab: { rows: ['region', 'town'] } });
    expect(rows.slice(-3)).toEqual(['South||12|14|true', 'South|Cedar|5|6|false', 'South|Dale|7|8|false']);
  });

  it('is lined up with two places for each wide character, or with one', async () => {
    const rows = [
      ['地域', '男', '女'],
      ['北海道', '399', '474'],
      ['東北', '484', '503'],
      ['南関東地方', '312', '289'],
    ];
    for (const size of [1, 2]) {
      const cell = (text: string) => text + ' '.repeat(12 - text.length * (/\d/.test(text) ? 1 : size));
      const lines = `\n${rows.map((cells) => cells.map(cell).join('')).join('\n')}\n`;
      expect(await csvOf(lines)).toEqual(rows.map((cells) => cells.join('|')));
    }
  });
});
