import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ExcelJS from 'exceljs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { hiddenFacts } from '../../../../bin/add/hidden-cells.ts';
import { proposeFillDown } from '../../../../bin/add/propose-fill-down.ts';
import { inProcess } from '../../../ageing/product.ts';
import { convert, refusal, settingsOf } from '../../../support/convert.ts';
import { lakeFor, temporaryFolder } from '../../../support/lake.ts';
import { parseManifest } from '../../../support/manifest.ts';
import { serve } from '../../../support/server.ts';
import { STYLED_FORMATS, WORKBOOKS } from '../../../support/styled-builder.ts';
import { buildZip } from '../../../support/zip-builder.ts';

const lines = ({ table }: { table: string[][] }) => table.map((cells) => cells.join());
const mistakeOf = (fields: string) => () =>
  parseManifest(
    `datasets:\n  - { source_name: a, dataset_name: b, dataset_url: 'https://example.org/a', ${fields} }`,
    'm.yaml',
  );

describe('fill_down', () => {
  const CSV =
    'Region,County,Town,Jobs\nNorth,Ash,Alder,1.5\n,,Birch,2.5\n,Bay,Cedar,3.5\n〃,〃,Dale,\nSouth,,All,5.5\n,Cove,Elm,6.5\n';

  it('repeats a label until the next, and ends the inner groups there', async () => {
    expect(lines(await convert(CSV, { fill_down: ['County', 'Region'] })).slice(1)).toEqual([
      'North,Ash,Alder,1.5',
      'North,Ash,Birch,2.5',
      'North,Bay,Cedar,3.5',
      'North,Bay,Dale,',
      'South,,All,5.5',
      'South,Cove,Elm,6.5',
    ]);
  });

  it("takes a column's new name, and comes before unpivot", async () => {
    const settings = {
      fill_down: ['area'],
      columns: { area: { aliases: ['Region'] } },
      unpivot: { columns: '^\\d+$' },
    };
    const { table } = await convert('Region,Town,2020,2021\nNorth,Alder,1,2\n,Birch,3,4\n', settings);
    expect(table.map(([area]) => area)).toEqual(['area', ...Array(4).fill('North')]);
  });

  it('runs across batches, and never into the next part', async () => {
    const head = 'Region,Town,Jobs\n';
    const zip = buildZip({
      'a.csv': `${head}North,Alder,1\n${',Birch,2\n'.repeat(50_000)}`,
      'b.csv': `${head},Cedar,3\nSouth,Dale,4\n`,
    });
    const stacked = await convert(zip, { combine: true, fill_down: ['Region'] });
    expect(lines(stacked).slice(-3)).toEqual(['a.csv,North,Birch,2', 'b.csv,,Cedar,3', 'b.csv,South,Dale,4']);
  });

  it('refuses an unknown column, and an API', async () => {
    expect(await refusal(CSV, { fill_down: ['Regoin'] })).toMatch(/^missing_column: .*"Regoin".*Region/);
    expect(mistakeOf('expected_format: json, api: {}, fill_down: [a]')).toThrow(/fill_down is for files/);
    expect(mistakeOf('expected_format: csv, fill_down: a')).toThrow(/list/);
  });

  const proposed = (text: string) => {
    const [header, ...rows] = text.split(/\s*\|\s*/).map((line) => line.split(','));
    return proposeFillDown(header!, rows);
  };

  it.each([
    ['region,town,n | North,Alder,1 | ,Birch,2 | South,Cedar,3 | ,Dale,4', ['region']],
    ['year,month,n | 2020,Jan,1 | ,Feb,2 | 2021,Jan,3 | ,Feb,4', ['year']],
    ['_part,code,sex,n | a,E1,F,1 | a,,M,2 | b,E1,F,3 | b,,M,4 | b,E2,F,3 | b,,M,4 | b,E3,F,3 | b,,M,4', ['code']],
    ['a,b,sex,n | North,Ash,F,1 | ,,M,2 | ,Bay,F,1 | ,,M,2 | South,Cove,F,3 | ,,M,4', ['a', 'b']],
    ['region,town,n | North,Alder,1 | ,Total,1 | South,Cedar,3 | ,Total,3', ['region']],
  ])('is proposed for %s', (text, names) => expect(proposed(text)).toEqual(names));

  it.each([
    'iso,country,n | FRA,France,1 | ,Kosovo,2 | DEU,Germany,3 | ,World,4',
    'status,town,n | new,Alder,1 | ,Birch,2 | new,Cedar,3 | ,Dale,4',
    'region,town,n | ,Alder,1 | North,Birch,2 | ,Cedar,3 | South,Dale,4 | ,Elm,5',
    'region,town,n | North,Alder,1 | ,Birch,2 | South,Cedar,3 | ,Dale,4 | ,Total,10',
    'town,remark,n | Alder,Flooded,1 | Birch,,2 | Cedar,Merged,3 | Dale,,4',
  ])('is not proposed for %s', (text) => expect(proposed(text)).toBeUndefined());
});

describe.each(Object.entries(WORKBOOKS))('hidden rows and columns of %s', (_, build) => {
  const rows = [
    ['REG', 'TWN', 'K', 'JOB'],
    ['Region', 'Town', 'Sort key', 'Jobs'],
    ['North', 'Alder', 7, 10],
    ['South', 'Birch', 8, 20],
    [{}, 'Cedar', 9, 30],
    [{}, 'Dale', 6, 40],
  ];
  const spec = { rows, hiddenRows: [0, 3], hiddenColumns: [2] };

  it('are read by default, and left out on request', async () => {
    const file = await build(spec);
    expect(lines(await convert(file, { header_row: 2 })).slice(-3)).toEqual([
      'South,Birch,8,20',
      ',Cedar,9,30',
      ',Dale,6,40',
    ]);
    const skipped = await convert(file, { hidden: 'skip' });
    expect(lines(skipped)).toEqual(['Region,Town,Jobs', 'North,Alder,10', ',Cedar,30', ',Dale,40']);
    expect(skipped.layout?.header_rows).toEqual([2]);
  });

  it('are counted for add, unless they are empty', async () => {
    const folder = temporaryFolder();
    const path = join(folder, 'file');
    writeFileSync(path, await build({ ...spec, hiddenColumns: [2, 9] }));
    expect(await hiddenFacts({ name: 'file', path }, settingsOf(), folder)).toEqual([
      ['Hidden', expect.stringMatching(/^2 rows and 1 column,/)],
    ]);
  });

  it('still give their label to the rows of their group', async () => {
    const filled = await convert(await build(spec), { hidden: 'skip', fill_down: ['Region'] });
    expect(lines(filled).slice(1)).toEqual(['North,Alder,10', 'South,Cedar,30', 'South,Dale,40']);
  });
});

it('keeps a merged heading whose first column is hidden, and a header with a hidden row in it', async () => {
  const book = new ExcelJS.Workbook();
  const sheet = book.addWorksheet('Data');
  sheet.addRows([
    ['', 'Men', '', '', 'Women', '', ''],
    ['x', 'y', 'z'],
    ['Town', 'Young', 'Prime', 'Old', 'Young', 'Prime', 'Old'],
    ['Alder', 1, 2, 3, 4, 5, 6],
    ['Birch', 7, 8, 9, 10, 11, 12],
  ]);
  for (const range of ['B1:D1', 'E1:G1']) sheet.mergeCells(range);
  for (const hidden of [sheet.getColumn(2), sheet.getColumn(5), sheet.getRow(2)]) hidden.hidden = true;
  expect(lines(await convert(Buffer.from(await book.xlsx.writeBuffer()), { hidden: 'skip' })).slice(0, 2)).toEqual([
    'Town,Men Prime,Men Old,Women Prime,Women Old',
    'Alder,2,3,5,6',
  ]);
});

describe('link', () => {
  const rows = [
    ['Year', 'Publication', 'Pages'],
    [2020, { value: 'First', link: 'https://example.org/1.pdf' }, { value: 'ten', link: 'https://example.org/other' }],
    [2021, 'Second', 'nine'],
    [2022, { value: 'Third', link: 'https://example.org/3.pdf' }, 'two'],
  ];
  const columns = { report: { aliases: ['Publication'], link: true } };

  it.each(Object.entries(STYLED_FORMATS))('adds the addresses of one column in %s', async (_, build) => {
    expect(lines(await convert(await build({ rows }), { columns, header_row: 1 }))).toEqual([
      'Year,report,report_link,Pages',
      '2020,First,https://example.org/1.pdf,ten',
      '2021,Second,,nine',
      '2022,Third,https://example.org/3.pdf,two',
    ]);
  });

  it('follows its cell past hidden rows and columns, and through a stack', async () => {
    const file = await WORKBOOKS.xlsx({ rows, hiddenRows: [1], hiddenColumns: [0] });
    const settings = { columns, header_row: 1, hidden: 'skip', combine: true };
    const stacked = await convert(buildZip({ 'a.xlsx': file, 'b.xlsx': file }), settings);
    expect(lines(stacked).slice(-2)).toEqual(['b.xlsx,Second,,nine', 'b.xlsx,Third,https://example.org/3.pdf,two']);
  });

  it("resolves against a page's base, and gives no script or password", async () => {
    const links = ['../a b.pdf', '//me:pw@example.net/x', 'javascript:show(1)', '#', 'mailto:a@example.org'];
    const cells = links.map((href, at) => `<tr><td><a href="${href}">Report ${at}</a><td>${at}.5`);
    const page = `<base href="https://example.org/data/new/"><table><tr><th>report<th>n${cells.join('')}</table>`;
    expect((await convert(page, { columns })).records().map(({ report_link }) => report_link)).toEqual([
      'https://example.org/data/a%20b.pdf',
      'https://example.net/x',
      '',
      '',
      'mailto:a@example.org',
    ]);
  });

  it('is refused where it cannot hold', async () => {
    const clash = await WORKBOOKS.xlsx({
      rows: [
        ['Report', 'Report link', 'n'],
        ['a', 'b', 1],
        ['c', 'd', 2],
      ],
    });
    expect(await refusal(clash, { names: 'snake_case', columns })).toMatch(/^ambiguous_column: .*report_link/);
    expect(mistakeOf('expected_format: csv, columns: { a: { link: true } }')).toThrow(/workbooks and web pages/);
    expect(mistakeOf('expected_format: html, unpivot: { columns: x }, columns: { value: { link: true } }')).toThrow(
      /makes/,
    );
  });
});

describe('in a run', () => {
  const pageFor = (year: string) =>
    `<table><tr><th>Region<th>Report<th>Period<th>Pages<tr><td>North<td><a href="a.pdf">Jobs</a><td>Q1 ${year}<td>10<tr><td><td><a href="/b.pdf">Pay</a><td>Q2 ${year}<td>12</table>`;

  it("a part's links start from the address that it was redirected to, in a replay too", async () => {
    const { origin, close } = await serve(({ url: { pathname } }) =>
      pathname.startsWith('/now/')
        ? { body: pageFor(pathname.slice(5, 9)), headers: { 'content-type': 'text/html' } }
        : { status: 302, headers: { location: `/now${pathname}/index.html` } },
    );
    const lake = lakeFor({
      dataset_url: `${origin}/{year}`,
      expected_format: 'html',
      request: { for_each: { year: [2020, 2021] } },
      fill_down: ['Region'],
      columns: { Report: { link: true }, Period: { format: 'period' } },
      primary_key: ['Report_link', 'Period'],
    });
    expect(await lake.run()).toMatchObject({ status: 'published' });
    const csv = await lake.csv();
    expect(csv.split('\n').slice(3, 5)).toEqual([
      `2021,North,Jobs,${origin}/now/2021/a.pdf,2021-Q1,10`,
      `2021,North,Pay,${origin}/b.pdf,2021-Q2,12`,
    ]);
    close();
    await lake.run({ replay: true });
    expect([await lake.csv(), (await lake.log.head()).tidying]).toEqual([csv, { fill_down: ['Region'] }]);
  });
});

it('add proposes fill_down and a period for a plain table, and the key that they make', async () => {
  const folder = temporaryFolder();
  const manifest = join(folder, 'manifest.yaml');
  writeFileSync(manifest, 'contact: data@example.org\ndatasets:\n');
  const body = 'Region,Period,Jobs\nNorth,Q1 2020,10\n,Q2 2020,12\nSouth,Q1 2020,7\n,Q2 2020,9\n';
  expect(await inProcess.add(folder, (await serve(() => ({ body }))).origin)).toBeUndefined();
  expect(parse(readFileSync(manifest, 'utf8')).datasets[0]).toMatchObject({
    fill_down: ['Region'],
    columns: { period: { format: 'period' } },
    primary_key: ['region', 'period'],
  });
});

describe("a cross-tab's rows keep a label that is hidden", () => {
  const indented = (value: string) => ({ value, indent: 1 });
  it.each([
    [
      'written once',
      [
        ['Region', 'Town', 'Jobs'],
        ['North', 'Alder', 10],
        [{}, 'Birch', 21],
        ['South', 'Cedar', 33],
        [{}, 'Dale', 47],
      ],
      3,
    ],
    [
      'in a section row',
      [['Area', 'Jobs'], ['North'], ['Alder', 10], ['Birch', 21], ['South'], ['Cedar', 33], ['Dale', 47]],
      4,
    ],
    [
      'in a parent',
      [
        ['Area', 'Jobs'],
        ['North', 31],
        [indented('Alder'), 10],
        [indented('Birch'), 21],
        ['South', 80],
        [indented('Cedar'), 33],
        [indented('Dale'), 47],
      ],
      4,
    ],
  ])('%s', async (_, rows, hidden) => {
    const file = await WORKBOOKS.xlsx({ rows, hiddenRows: hidden === 3 ? [3] : [4, 5] });
    const { table } = await convert(file, { hidden: 'skip', crosstab: { rows: ['region', 'town'] } });
    expect(table.slice(-2).map((cells) => cells.slice(0, 3).join())).toEqual(['North,Birch,21', 'South,Dale,47']);
  });
});

it("a page's footnotes are found in the paragraphs under its table", async () => {
  const page = `<table><tr><th>Town<th>2020<th>2021<tr><td>Alder (1)<td>10<td>12<tr><td>Birch<sup>2</sup><td>7<td>9<tr><td>Grade (3)<td>5<td>6</table>
    <p>(1) With its
    suburbs.</p><p><sup>2</sup>Estimated.</p>`;
  const { records } = await convert(page, { crosstab: { rows: ['town'] } });
  expect(records().map(({ town, note }) => [town, note])).toEqual([
    ['Alder', 'With its suburbs.'],
    ['Birch', 'Estimated.'],
    ['Grade (3)', ''],
  ]);
});
