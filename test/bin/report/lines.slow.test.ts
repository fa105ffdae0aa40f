// Every line that the page offers is taken from it and run, in a folder that has neither the manifest nor the store.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { parseHTML } from 'linkedom';
import pMap from 'p-map';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { sqlIdentifier } from '../../../bin/query/identifiers.ts';
import { csvLine } from '../../../lambdas/table/csv-writer.ts';
import { hasMicromamba, pythonWithReaders } from '../../aws/support/tools.ts';
import { CLI, ROOT, start } from '../../support/cli.ts';
import { temporaryFolder } from '../../support/lake.ts';
import { serve } from '../../support/server.ts';
import { paste } from '../status/on-call.ts';
import { linesFor } from './support.ts';

if (!hasMicromamba) console.warn("The report's lines for pandas are not run: micromamba is absent.");

const HEADER = ['Code', 'order', `it's "x" $HOME \\n`, 'a\u202eb', 'שכר\u200f', '2024'];
const rowsWith = (wage) => [
  ['01', '9007199254740993', 'NA', `'); DROP TABLE x; --`, '1.5', 'true'],
  ['02', '', 'two\nlines', '\u202eabc', wage, 'false'],
];
const EVENTS = [
  { id: '01', at: '2026-01-01T01:00:00Z' },
  { id: '01', at: '2026-01-02T01:00:00Z' },
];
const asText = (rows) => rows.map((row) => row.map((cell) => String(cell ?? '')));

async function reportIn(cwd, ...flags) {
  expect(await start(['report', '--out', 'r.html', ...flags], { cwd }).result).toMatchObject({ code: 0 });
  return parseHTML(readFileSync(join(cwd, 'r.html'), 'utf8')).document;
}

/** Runs the page's lines for each tool, and gives what they printed or read. */
async function runLines(document) {
  const cwd = temporaryFolder();
  const commands = [...new Set(linesFor('shell', document))].filter((line) => !line.includes(' withdraw '));
  const results = await pMap(commands, (line) => paste(line, cwd), { concurrency: 2 });
  expect(commands.filter((_, at) => results[at].code !== 0)).toEqual([]);

  const engine = await (await DuckDBInstance.create()).connect();
  await engine.run(`SET file_search_path = '${cwd}'`);
  const duckdb = [];
  for (const sql of linesFor('duckdb', document)) duckdb.push(asText((await engine.runAndReadAll(sql)).getRows()));
  const print = `print(json.dumps([list(df.columns), *[['' if pd.isna(cell) else str(cell) for cell in row] for row in df.astype(object).values]]))`;
  const program = ['import json', ...linesFor('pandas', document).flatMap((lines) => [lines, print])].join('\n');
  const pandas =
    hasMicromamba &&
    execFileSync(pythonWithReaders(), ['-c', program], { cwd, encoding: 'utf8' })
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const printed = (part) => results[commands.findIndex((line) => part.test(line))].stdout;
  return { printed, duckdb, pandas };
}

test('each line gives the same cells, whatever the names and the folder are', async () => {
  let wage = '2.5';
  const { origin } = await serve(({ url: { pathname, searchParams } }) =>
    pathname === '/events'
      ? { json: EVENTS.filter(({ at }) => at.startsWith(searchParams.get('from').slice(0, 10))) }
      : { body: [HEADER, ...rowsWith(wage)].map(csvLine).join('') },
  );
  const file = { source_name: 'a', dataset_url: origin, expected_format: 'csv', primary_key: ['Code'] };
  const window = { field: 'at', start: '2026-01-01', step: '1d', lookback: '0s', merge: 'on_read' };
  const datasets = [
    { ...file, dataset_name: 'text' },
    { ...file, source_name: '2020', dataset_name: 'typed', outputs: ['csv', 'parquet'] },
    {
      ...file,
      dataset_name: 'events',
      dataset_url: `${origin}/events`,
      expected_format: 'json',
      primary_key: ['id'],
      outputs: ['csv', 'iceberg'],
      api: { query: { from: '{window.start}', to: '{window.end}' }, window },
    },
  ];
  const cwd = join(temporaryFolder(), `Ann's "data" $1 [x]`);
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'manifest.yaml'), stringify({ datasets }));
  await start(['run', '--now', '2026-01-03T00:00:00Z'], { cwd }).result;
  wage = '3.5';
  await start(['run', 'a/text', '2020/typed'], { cwd }).result;

  const document = await reportIn(cwd);
  const { printed, duckdb, pandas } = await runLines(document);
  const [rows, event] = [rowsWith(wage), ['01', expect.stringMatching(/^2026-01-02.01:00:00/)]];
  for (const table of [/a__text LIMIT/, /2020__typed" LIMIT/])
    expect(printed(table)).toContain(rows.map(csvLine).join(''));
  expect(printed(/count\(\*\)/)).toMatch(/\n1\n$/);
  expect(duckdb).toEqual([rows, rows, [event]]);
  const inPython = [HEADER, ...rows.map((row) => row.with(-1, row.at(-1) === 'true' ? 'True' : 'False'))];
  expect(pandas).toEqual(hasMicromamba && [inPython, inPython, [['id', 'at'], event]]);

  // A query that a reader builds from the list of columns works too.
  const names = [...document.querySelectorAll('[id="a/text"] .columns code')].map((node) => node.textContent);
  expect((await start(['query', `SELECT ${names.join(', ')} FROM a__text`], { cwd }).result).stdout).toContain(
    csvLine(rows[0]),
  );
  const paths = [...document.querySelectorAll('details .trail code')].map((node) => node.textContent);
  expect([paths.length > 0, paths.filter((path) => !isAbsolute(path))]).toEqual([true, []]);
  const { stdout } = await start(['status'], { cwd }).result;
  expect(stdout).toMatch(/a\/events .* 2 versions/);
  expect((await paste(/.* query .*/.exec(stdout)[0])).stdout).toMatch(/\n1\n$/);
  for (const line of linesFor('shell', document).filter((each) => each.includes(' withdraw ')))
    expect(await paste(line)).toMatchObject({ code: 0 });
});

test.each(['store-v1', 'store-v2'])(
  'the lines for %s read its tables, which have no copy under current/',
  async (name) => {
    const cwd = temporaryFolder();
    cpSync(join(ROOT, 'test/fixtures', name), cwd, { recursive: true });
    const document = await reportIn(cwd, 'example/pay', '--store', 'store');
    const { duckdb, pandas } = await runLines(document);
    const sample = [...document.querySelectorAll('.sample tbody tr')].map((row) => row.firstChild.textContent);
    expect(sample[0]).toBe('01');
    for (const rows of [duckdb[0], ...(pandas ? [pandas[0].slice(1)] : [])])
      expect(rows.map(([id]) => id)).toEqual(sample);
  },
);

test('a command is a bare `landfall` only where the shell finds this program by that name', async () => {
  const cwd = temporaryFolder();
  const entry = { source_name: 'a', dataset_name: 'b', dataset_url: 'http://127.0.0.1:9/', expected_format: 'csv' };
  writeFileSync(join(cwd, 'manifest.yaml'), stringify({ datasets: [entry] }));
  const commandWith = async (folder) => {
    mkdirSync(join(cwd, folder), { recursive: true });
    symlinkSync(CLI, join(cwd, folder, 'landfall'));
    const env = { PATH: `${join(cwd, folder)}:${dirname(process.execPath)}` };
    return JSON.parse((await start(['status', '--json'], { cwd, env }).result).stdout).datasets[0].findings[0]
      .remedies[0].command;
  };
  expect(await commandWith('bin')).toMatch(/^landfall run a\/b /);
  expect(await commandWith('node_modules/.bin')).toMatch(/\/landfall\.js'? run a\/b /);
});

test("every one of DuckDB's keywords works as a column's name, as the page writes it", async () => {
  const engine = await (await DuckDBInstance.create()).connect();
  for (const [word] of (await engine.runAndReadAll('SELECT keyword_name FROM duckdb_keywords()')).getRows()) {
    const name = sqlIdentifier(word);
    const sql = `SELECT ${name}, max(${name}) FROM (SELECT 7 AS "${String(word)}") WHERE ${name} = 7 GROUP BY ${name} ORDER BY ${name}`;
    expect((await engine.runAndReadAll(sql)).getRows()).toEqual([[7, 7]]);
  }
});
