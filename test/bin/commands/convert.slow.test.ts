import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { project, start } from '../../support/cli.ts';
import { excelWorkbook } from '../../support/xlsx-builder.ts';
import { buildZip } from '../../support/zip-builder.ts';

function folderWith(files: Record<string, string | Uint8Array>) {
  const { folder, landfall, start: startIn } = project(undefined);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return { folder, start: startIn, convert: (...args: string[]) => landfall('convert', ...args) };
}

it('prints the table, and says on standard error what it left out', async () => {
  const book = await excelWorkbook({
    A: [['x']],
    B: [['Jobs'], ['state', 'jobs'], ['Ohio', 120], ['Source: a survey']],
  });
  const { convert } = folderWith({ download: buildZip({ 'a.csv': 'a,b\n', 'b.xlsx': book }) });
  expect(await convert('download', '--member', 'b.xlsx', '--sheet', 'B')).toMatchObject({
    code: 0,
    stdout: 'state,jobs\nOhio,120\n',
    stderr: 'Left out: 1 row above the header, 1 row of notes from row 4.\n',
  });
});

it('takes the encoding, the delimiter and the header from its options', async () => {
  const { convert } = folderWith({ 'a.txt': Buffer.from('a,b\tc\nd,é\tf\n', 'latin1') });
  const options = ['a.txt', '--encoding', 'windows-1252', '--delimiter', '\\t'];
  expect((await convert(...options, '--no-header')).stdout).toBe('column_1,column_2\n"a,b",c\n"d,é",f\n');
  expect((await convert(...options, '--header-row', '1,2')).stdout).toBe('"a,b d,é",c f\n');
});

it('gives the same dates in any time zone', async () => {
  const { folder } = folderWith({ 'a.xlsx': await excelWorkbook({ A: [['at'], [new Date('2024-03-10T02:30:00Z')]] }) });
  for (const TZ of ['America/New_York', 'Asia/Kolkata']) {
    const { stdout } = await start(['convert', 'a.xlsx'], { cwd: folder, env: { TZ } }).result;
    expect(stdout).toBe('at\n2024-03-10T02:30:00\n');
  }
});

it('writes --out whole or not at all', async () => {
  const header = 'series_id,year,period,value\n';
  const { convert, folder } = folderWith({
    good: `${header}A,2024,M01,1.5\n`,
    bad: `${header}A,2024,M01,x\nA,2024,M02,2\n`,
  });
  expect(await convert('good', '--parser', 'cpi', '--out', 'out.csv')).toMatchObject({ code: 0, stdout: '' });
  const failed = await convert('bad', '--parser', 'cpi', '--out', 'out.csv');
  expect(failed).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/"value" has 1 value that cannot be number.*"x" in row 1/),
  });
  expect(readFileSync(join(folder, 'out.csv'), 'utf8')).toContain('\nA,2024,M01,1.5,month,1\n');
  expect(readdirSync(folder).sort()).toEqual(['bad', 'good', 'out.csv']);
});

it('ends quietly when its reader has seen enough', async () => {
  const { child, result } = folderWith({ 'a.csv': `a,b\n${'x,1\n'.repeat(1_000_000)}` }).start('convert', 'a.csv');
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await result).toMatchObject({ code: 0, stderr: '' });
});

it.each([
  [['absent.csv'], 1, /no such file/],
  [['.'], 1, /a folder/],
  [['page.xlsx'], 1, /page\.xlsx: This is an HTML/],
  [['a.csv', '--parser', 'oews'], 1, /Required column "occ_code" is absent/],
  [['a.csv', '--parser', 'oes'], 2, /Did you mean oews/],
  [['a.csv', '--encoding', 'klingon'], 2, /--encoding: Unknown/],
  [['a.csv', '--header-row', 'one'], 2, /--header-row takes/],
  [['a.csv', '--header-row', '1', '--no-header'], 2, /cannot be used with/],
  [['a.csv', '--out', 'a.xlsx'], 2, /\.csv/],
  [['a.csv', '--out', 'a.csv'], 2, /being converted/],
  [['a.csv', '--out', 'absent/b.csv'], 2, /folder does not exist/],
])('%j exits %d with one line', async (args, code, message) => {
  const result = await folderWith({ 'a.csv': 'a,b\nx,1\n', 'page.xlsx': '<html>No</html>' }).convert(...args);
  expect([result.code, result.stderr.trimEnd().split('\n')]).toEqual([code, [expect.stringMatching(message)]]);
});

it('keeps what looks like notes when told to, and describes a table as JSON', async () => {
  const { convert } = folderWith({ 'a.csv': 'state,jobs\nOhio,120\nSource: a survey\n' });
  expect((await convert('a.csv', '--keep-all-rows')).stdout).toBe('state,jobs\nOhio,120\nSource: a survey,\n');
  expect(JSON.parse((await convert('a.csv', '--json')).stdout)).toMatchObject({
    rows: 1,
    columns: [{ type: 'string' }, { name: 'jobs', type: 'integer' }],
    layout: { notes: { text: ['Source: a survey'] } },
  });
});

it('cuts fixed-width text at --positions, inside a ZIP too', async () => {
  const { convert } = folderWith({ 'a.zip': buildZip({ 'a.txt': '39Ohio120\n49Utah  3\n' }) });
  expect((await convert('a.zip', '--positions', 'fips=1-2,State name=3-6,7-9')).stdout).toBe(
    'fips,State name,column_3\n39,Ohio,120\n49,Utah,3\n',
  );
});
