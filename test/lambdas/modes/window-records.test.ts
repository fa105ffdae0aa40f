import { describe, expect, test } from 'vitest';
import { sqlProblems } from '../../../bin/check/sql-problems.ts';
import { withFiles } from '../../../lambdas/modes/merge/table-files.ts';
import { AS_INPUT, SqlViews } from '../../../lambdas/modes/sql-views.ts';
import { rowsOf } from '../../../lambdas/lake/tables.ts';
import { readManifest } from '../../../lambdas/manifest/load.ts';
import { verifyHistory } from '../../../lambdas/outputs/history/verify.ts';
import { allRows, withEngine } from '../../../lambdas/table/duckdb/engine.ts';
import { collect, temporaryFolder } from '../../support/lake.ts';
import { day, expectSound, windowedApi, windowedEntry } from './support.ts';

const DATASET = { source_name: 'test', dataset_name: 'data' };

/** A windowed API. `expectRows` holds `export` and `query` to these cells of each row. */
async function source(rows, fields, merge = 'snapshot') {
  const api = await windowedApi(rows, windowedEntry({ window: { merge } }), fields);
  const { lake } = api;
  async function expectRows(expected, places = [0]) {
    const [view, scratch] = [await lake.view(), temporaryFolder()];
    const { table, objects } = await withFiles(view.current, view, lake.objects, scratch);
    const exported = (await collect(rowsOf(objects, table.files[0]))).flat();
    const { sql } = await new SqlViews(view, lake.objects, scratch, () => {}).current(AS_INPUT);
    const queried = await withEngine(scratch, (engine) => allRows(engine, sql));
    const shown = (found) =>
      found
        .map((row) => places.map((at) => row[at]).join(''))
        .sort()
        .join(' ');
    expect([shown(exported), shown(queried)]).toEqual([expected, expected]);
    await expectSound(lake);
    expect((await verifyHistory(lake.objects, DATASET)).problems).toEqual([]);
  }
  const run = async (n, input = {}, entry = {}) => (await lake.run(input, { now: day(n), entry })).error;
  return { lake, run, expectRows };
}

const ticket = (id, status, at) => ({ id, status, at: typeof at === 'number' ? day(at) : at });
const OPEN = "SELECT * FROM source WHERE status = 'open'";

describe.each(['snapshot', 'on_read'])('under merge: %s', { timeout: 60_000 }, (merge) => {
  test('a record leaves when it fails the filter, stays out, and comes back when it passes', async () => {
    const rows = [ticket(1, 'open', 1), ticket(2, 'open', 1)];
    const { run, expectRows, lake } = await source(rows, { sql: OPEN }, merge);
    await run(2);
    rows.push(ticket(1, 'closed', 2));
    expect(await run(3)).toBeUndefined();
    await expectRows('2');

    // The backfill brings the older version again.
    expect(await run(3, { from: day(1), to: day(2) })).toBeUndefined();
    await expectRows('2');

    rows.push(ticket(1, 'open', 3), ticket(3, 'open', 3), ticket(3, 'closed', '2026-08-03T01:00:00Z'));
    await run(4);
    await expectRows('1 2');
    expect((await lake.run({ replay: true })).error).toBeUndefined();
    await expectRows('1 2');
  });

  test('a later download drops a record whose time has stayed', async () => {
    const rows = [ticket(1, 'open', '2026-08-01T23:30:00Z'), ticket(2, 'open', 1)];
    const { run, expectRows } = await source(rows, { sql: OPEN }, merge);
    await run(2);
    rows[0].status = 'closed';
    await run(3);
    await expectRows('2');
  });

  test('the unpivoted cells that a new version lacks go', async () => {
    const rows = [1, 2].map((id) => ({ id, y1: 5, y2: 6, at: day(1) }));
    const fields = { unpivot: { columns: '^y' }, primary_key: ['id', 'name'] };
    const { run, expectRows } = await source(rows, fields, merge);
    await run(2);
    rows[0] = { id: 1, y1: 7, at: day(2) };
    await run(3);
    await expectRows('1y17 2y15 2y26', [0, 2, 3]);
  });

  test('the unnested items that a new version lacks go, all of them too', async () => {
    const tagged = (id, tags, n) => ({ id, tags, at: day(n) });
    const rows = [tagged(1, ['a', 'b'], 1), tagged(2, ['a'], 1), tagged(3, ['c'], 1)];
    const sql = 'SELECT id, unnest(tags::JSON::VARCHAR[]) AS tag, "at" FROM source';
    const { run, expectRows } = await source(rows, { sql, primary_key: ['id', 'tag'] }, merge);
    await run(2);
    rows.splice(0, 2, tagged(1, ['b', 'c'], 2), tagged(2, [], 2));
    await run(3);
    await expectRows('1b 1c 3c', [0, 1]);
  });
});

test.each([
  ['renames the key', `SELECT id AS no, s.at FROM source s WHERE status = 'open'`, ['no'], '2'],
  ['computes the key', `SELECT 'T' || id AS id, "at" FROM source WHERE status = 'open'`, ['id'], 'T2'],
  ['replaces the key', `SELECT * REPLACE (id * 2 AS id) FROM source WHERE status = 'open'`, ['id'], '4'],
  [
    'has WITH',
    `WITH a AS (SELECT id + 1 AS n, * FROM source) SELECT n * 2 AS no, "at" FROM a WHERE status = 'open'`,
    ['no'],
    '6',
  ],
  ['joins a list', `SELECT source.* FROM source JOIN (VALUES ('open')) v(s) ON s = status`, ['id'], '2'],
  [
    'is a UNION',
    `SELECT id, 'a' AS k, "at" FROM source UNION ALL SELECT id, 'b', "at" FROM (${OPEN})`,
    ['id', 'k'],
    '1 2 2',
  ],
  [
    'unnests in FROM',
    `SELECT id, k, "at" FROM source, unnest(string_split(source.status, 'e')) t(k) WHERE k <> 'd'`,
    ['id', 'k'],
    '1 2 2',
  ],
  [
    'has UNPIVOT',
    `FROM (UNPIVOT (SELECT id, "at", 1 AS a, CASE status WHEN 'open' THEN 2 END AS b FROM source) ON a, b INTO NAME k VALUE v)`,
    ['id', 'k'],
    '1 2 2',
  ],
])('a record is followed through SQL that %s', async (_, sql, primary_key, expected) => {
  const rows = [ticket(1, 'open', 1), ticket(2, 'open', 1), ticket(1, 'closed', 2)];
  const { run, expectRows } = await source(rows, { sql, primary_key });
  expect(await run(3)).toBeUndefined();
  await expectRows(expected);
});

test('SQL may filter out records that have no key', async () => {
  const sql = 'SELECT id::INTEGER AS id, "at" FROM source WHERE status = \'open\'';
  const { run, expectRows } = await source([ticket(1, 'open', 1), ticket(null, '', 1), ticket('x', '', 1)], { sql });
  expect(await run(2)).toBeUndefined();
  await expectRows('1');
});

test.each([
  ['GROUP BY', 'SELECT id, max("at") AS "at", count(*) AS n FROM source GROUP BY id'],
  ['a window function', 'SELECT *, rank() OVER (ORDER BY status) AS place FROM source'],
  ['LIMIT', 'FROM source LIMIT 5'],
  ['a subquery of source', 'WITH a AS (FROM source) FROM a WHERE id = (SELECT max(id) FROM a)'],
  ['a join of source with itself', 'SELECT a.* FROM source a JOIN source b USING (id)'],
])('SQL with %s is refused, by a run and by check', async (words, sql) => {
  const { run } = await source([ticket(1, 'open', 1)], { sql });
  expect(await run(2)).toMatchObject({ code: 'invalid_sql', message: expect.stringContaining(words) });
  const entry = { ...DATASET, dataset_url: 'https://example.org/', expected_format: 'json', primary_key: ['id'], sql };
  const text = JSON.stringify({ datasets: [{ ...entry, ...windowedEntry() }] });
  expect(await sqlProblems(readManifest('m.yaml', { drafts: [{ path: 'm.yaml', text }] }))).toEqual([
    expect.stringContaining(words),
  ]);
});

test.each([
  ['of a field joined to an unnested item', `SELECT id || k AS id, "at" FROM source, unnest(['a', 'b']) t(k)`],
  ['only of unnested items', `SELECT unnest([id, id + 9]) AS id, "at" FROM source`],
  ['from a list of values', `SELECT v.id, "at" FROM source JOIN (VALUES ('open', 7), ('x', 8)) v(s, id) ON s = status`],
  ['of an aggregate', 'SELECT max(id) AS id, max("at") AS "at" FROM source'],
  ['that differs between branches', `SELECT id, "at" FROM source UNION ALL SELECT -id, "at" FROM source`],
])('a key %s is refused', async (_, sql) => {
  const { run } = await source([ticket(1, 'open', 1), ticket(2, 'x', 1)], { sql });
  expect(await run(2)).toMatchObject({ code: 'invalid_sql', message: expect.stringContaining('cannot be traced') });
});

describe.each(['snapshot', 'on_read'])("an entry's number_format under merge: %s", (merge) => {
  const number_format = { decimal: ',', thousands: '.' };
  const paying = (...days) =>
    days.flatMap((fees, n) => fees.map((fee, at) => ({ fee, id: `${n}${at}`, at: day(n + 1) })));

  test.each([
    ['first', [['1.200', 'none', 'none'], ['1.500']]],
    ['last', [['1.500'], ['1.200', 'none', 'none']]],
  ])('gives one reading, where the %s window has mostly words', async (_, days) => {
    const { run, expectRows } = await source(paying(...days), { number_format }, merge);
    await run(2);
    expect(['two_readings', 'column_retyped']).toContain((await run(3))?.code);
    const columns = { fee: { type: 'number', null_markers: ['none'] } };
    expect(await run(3, { accept: true }, { columns })).toBeUndefined();
    await expectRows('  1200 1500');
  });

  test('raises no alarm for a window that needs no format', async () => {
    const { run, expectRows } = await source(paying(['12'], ['1.500'], ['7']), { number_format }, merge);
    for (const n of [2, 3, 4]) expect(await run(n)).toBeUndefined();
    await expectRows('12 1500 7');
  });
});
