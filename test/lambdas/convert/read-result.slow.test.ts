import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FolderStore } from '../../../lambdas/adapters/local/folder-store.ts';
import { readResult } from '../../../lambdas/convert/read-result.ts';
import { rewrite } from '../../../lambdas/convert/rewrite.ts';
import { outputsOf } from '../../../lambdas/outputs/files.ts';
import { NO_INPUTS, rowsIn, SqlSession } from '../../../lambdas/table/duckdb/entry-sql.ts';
import { lineSizesOf } from '../../../lambdas/table/duckdb/line-sizes.ts';
import { temporaryFolder } from '../../support/lake.ts';

const limit = (name, max) => ({ max, error: new Error(name) });
const LIMITS = {
  cell: limit('cell', 1e6),
  row: limit('row', 8e6),
  file: limit('file', 50e6),
  columns: limit('columns', 16_384),
  memory: new Error('memory'),
};

/** The result as DuckDB writes it, and as our own writer and profile make it from each cell's text. */
function bothWays(sql, key = []) {
  const folder = temporaryFolder();
  const path = join(folder, 'result.csv');
  return SqlSession.open(folder, NO_INPUTS, async (session) => {
    const select = await session.parse(sql, [], 'sql');
    await session.lock(path);
    const read = await readResult(await session.copy(select, path, LIMITS), key);
    const { columns, chunks } = await session.query(select, 'sql');
    async function* rows() {
      for await (const chunk of chunks) yield rowsIn(chunk);
    }
    const untyped = columns.map(({ name }) => ({ name, source_name: '', type: 'string', declared: false }));
    return { read, expected: await rewrite(join(folder, 'expected.csv'), untyped, rows()) };
  });
}

async function expectSame(sql) {
  const { read, expected } = await bothWays(sql);
  const [text, wanted] = [read, expected].map(({ csv }) => readFileSync(csv.path, 'utf8'));
  expect(text.slice(0, 5000)).toBe(wanted.slice(0, 5000));
  expect(text === wanted).toBe(true);
  expect(read.csv).toEqual({ ...expected.csv, path: read.csv.path, lineSizes: await lineSizesOf(expected.csv) });
  expect(read.columns).toEqual(expected.columns);
}

const VALUES = {
  VARCHAR: [
    `'a', '', NULL, 'a#b', '#', ' x ', 'a,b', '"', '""', 'a"#', chr(10), chr(13), 'é,😀', '\\', chr(0), '1.0'`,
    `'1', '20', '300'`,
    `'1', '20', '#3'`,
    `'1.1', '1.10', '2'`,
    `'0.25', '0.5', '0.125', 'many'`,
    `'2020-01-01', '2020-02-30'`,
    `'true', 'FALSE'`,
    `'', NULL`,
  ],
  DOUBLE: [
    `1, 0, -5, 10, 100, NULL`,
    `1, 2, '-0.0'`,
    `0.5, 1, 1e20, 1e-7, 0.1::DOUBLE + 0.2::DOUBLE, 1e15, 123456789012345680`,
    `1.204, 2, 3.125`,
  ],
  FLOAT: ['0.1, 3, 1e30'],
  'DECIMAL(10,2)': ['1, 1.1, 0.25, -0.5', '1, 1.5'],
  'DECIMAL(2,2)': ['0.25, -0.5, 0'],
  'DECIMAL(38,0)': ['1, 1234567890123456'],
  HUGEINT: ['0, -1, 9223372036854775807, 123456789012345678'],
  BIGNUM: ['0, -12'],
  UTINYINT: ['0, 255'],
  BOOLEAN: ['true, false, NULL'],
  DATE: [`'2020-02-29', '0001-01-01', NULL`],
  TIMESTAMP: [`'2020-01-01 10:00:00', '2020-01-01 10:00:00.25', '2020-01-01'`],
  TIMESTAMPTZ: [`'2020-01-01 10:00:00+02', '2020-01-01 10:00:00.5+00'`],
  TIME: [`'10:00:00'`],
  INTERVAL: [`'1 day 2 hours'`],
  BLOB: [`'a,b', ''`],
  JSON: [`'{"a": 1}', '1.0'`],
  'VARCHAR[]': [`['a', 'b,"'], [], NULL`],
  'STRUCT(a DOUBLE)': [`{a: 1}`],
  "ENUM('a#', 'b')": [`'a#', 'b'`],
};
const LISTS = Object.entries(VALUES).flatMap(([type, lists]) =>
  lists.map((list) => {
    const items = list.split(/, (?![^[]*\])/).map((value) => `(${value})::${type}`);
    return `unnest([${items.join(', ')}])`;
  }),
);

test.each(['value', 'code'])('each type gives the bytes and profile of our own writer, in a column %s', (name) =>
  expectSame(`SELECT NULL AS nothing, ${LISTS.map((list, at) => `${list} AS ${name}_${at}`).join(', ')}`),
);

test.each([
  ['a lone column of text', `SELECT ${LISTS[0]} AS a`],
  ['a lone column of numbers', 'SELECT unnest([1::DOUBLE, NULL, 2.5]) AS a'],
  ['a lone NULL', 'SELECT NULL AS a'],
  ['no rows', 'SELECT 1 AS a, 2 AS b WHERE false'],
  ['odd names', `SELECT 1 AS a, 2 AS a, 3 AS "A", 4 AS "x,""y", 5 AS " é'# ", 1 + 1, 7 AS _part, 8 AS "a\nb"`],
  ['cells that lie across buffers', `SELECT i / 4 AS n, repeat('"é#', i % 900) AS a, '#' AS b FROM range(5000) t(i)`],
  ['the longest cells', `SELECT repeat('😀', 999999) || ',' AS a, 1::DOUBLE AS b FROM range(3)`],
])('so do %s', (_, sql) => expectSame(sql));

test.each([
  [`SELECT unnest(['0.5', '0.25', 'inf']::DOUBLE[]) AS a`, 3],
  [`SELECT unnest([1, 9223372036854775808]) AS a`, 2],
  [`SELECT unnest([0.5, 0.25, 0.12345678901234567891]) AS a`, 3],
  [`SELECT unnest(['2020-01-01', 'infinity']::DATE[]) AS a`, 2],
  [`SELECT unnest(['2020-01-01', '10000-01-01']::TIMESTAMP[]) AS a`, 2],
  [`SELECT unnest(['2020-01-01', '10000-01-01']::TIMESTAMPTZ[]) AS a`, 2],
])('a value that its type cannot hold is found after usual ones: %s', (sql, row) =>
  expect(bothWays(sql)).rejects.toMatchObject({ code: 'invalid_sql', samples: [{ column: 'a', row }] }),
);

test.each([
  ['SELECT i, i % 2 FROM range(10000) t(i)', [0], true],
  ['SELECT i // 100, i % 100 FROM range(10000) t(i)', [0, 1], true],
  [`FROM (VALUES ('ab', 'c'), ('a', 'bc'))`, [0, 1], true],
  ['SELECT i % 9999, i FROM range(10000) t(i)', [0], false],
  [`SELECT unnest(['a', '']), 1`, [0], false],
  [`SELECT unnest(['a', NULL])`, [0], false],
  ['SELECT 1', [], false],
])('the key of %s at %j is known to be sound: %s', async (sql, key, isSound) =>
  expect((await bothWays(sql, key)).read.hasSoundKey).toBe(isSound),
);

test('a large result and its Parquet file go into a folder without a copy', async () => {
  const { read } = await bothWays('SELECT string_agg(sha256(i::VARCHAR)) FROM range(300000) t(i) GROUP BY i // 100');
  const table = { ...read, rows: 3000, source_release_id: '1', primary_key: [], url: null };
  const entry = { source_name: 'a', dataset_name: 'b', outputs: ['parquet'] };
  const store = new FolderStore(temporaryFolder());
  for (const { name, path } of (await outputsOf(table, entry, temporaryFolder())).slice(0, 2)) {
    await store.put(name, { path });
    expect(statSync(store.locate(name)).ino).toBe(statSync(path).ino);
  }
});

test('a result without end is stopped at the limit of a table', () =>
  expect(bothWays(`SELECT repeat('x', 100) FROM range(1000000000000)`)).rejects.toThrow('file'));
