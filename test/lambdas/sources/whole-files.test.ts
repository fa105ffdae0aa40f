import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { inTurn } from '../../support/server.ts';
import { CSV, listingSource, source, tableOf, withoutLength } from '../http/support.ts';

const TABLE = tableOf(200);
const RECORDS = Array.from({ length: 200 }, (_, n) => ({ id: n, note: 'a "]}" \\' }));
const JSON_FILE = JSON.stringify(RECORDS);
const ZIP = Buffer.from(zipSync({ 'table.csv': Buffer.from(TABLE) }));
const HTML = `<html><table><tr><th>town<th>permits${'<tr><td>Alder<td>12'.repeat(200)}</table></html>`;
const half = (body) => Buffer.from(body).subarray(0, Math.floor(body.length / 2));

describe('a body without a length', () => {
  describe.each([
    ['a ZIP', 'csv_in_zip', ZIP],
    ['a gzip file', 'csv', gzipSync(TABLE)],
    ['JSON', 'json', JSON_FILE],
    ['a web page', 'html', HTML],
    ['a content coding', 'csv', gzipSync(TABLE), 'Content-Encoding: gzip\r\n'],
  ])('%s', (_, expected_format, body, headers) => {
    test('proves itself whole in one download', async () => {
      const { lake, requests } = await source(withoutLength(body, headers), { expected_format });
      expect(await lake.run()).toMatchObject({ rows: 200 });
      expect(requests).toHaveLength(1);
    });

    test('is fetched again when it is cut', async () => {
      const handler = inTurn(withoutLength(half(body), headers), withoutLength(body, headers));
      const { lake } = await source(handler, { expected_format });
      expect(await lake.run()).toMatchObject({ rows: 200 });
    });

    test('is refused when it is always cut at one place', async () => {
      const { lake } = await source(withoutLength(half(body), headers), { expected_format });
      // A web page need not end in </html>, so it is Convert that finds its table open.
      expect((await lake.run()).error.code).toBe(expected_format === 'html' ? 'broken_file' : 'cut_body');
    });
  });

  const cutAt = (...lengths) => inTurn(...lengths.map((length) => withoutLength(TABLE.slice(0, length))));

  test.each([
    ['whole', [Infinity], 2],
    ['cut in mid-row', [1000, Infinity], 3],
    ['cut between rows', [TABLE.indexOf('a120,'), Infinity], 3],
    ['whole, and then cut', [Infinity, 1000, Infinity], 3],
    ['whole, and then cut twice at one place', [Infinity, 1000, 1000, Infinity], 4],
  ])('text that is %s needs two downloads that match', async (_, lengths, count) => {
    const { lake, requests } = await source(cutAt(...lengths));
    await lake.run();
    expect(await lake.csv()).toBe(TABLE);
    expect(requests).toHaveLength(count);
  });

  test('the comparison outlasts an invocation, and needs no second attempt', async () => {
    const paused = await source(cutAt(1000, Infinity), { retry: { initial_delay: '30s' } });
    expect(await paused.lake.run()).toMatchObject({ rows: 200 });
    expect(paused.requests).toHaveLength(3);
    const once = await source(cutAt(Infinity), { retry: { max_attempts: 1 } });
    expect(await once.lake.run()).toMatchObject({ rows: 200 });
  });

  test('text that never matches is refused', async () => {
    const { lake } = await source(cutAt(500, 600, 700, 800, 900));
    expect((await lake.run()).error).toMatchObject({ code: 'cut_body', message: expect.stringContaining('500, 600') });
    expect(await lake.keys('raw/')).toEqual([]);
  });

  test('JSON lines may be cut between any two, even after the first', async () => {
    const lines = RECORDS.map((record) => `${JSON.stringify(record)}\n`);
    const handler = inTurn(withoutLength(lines[0]), withoutLength(lines.join('')));
    const { lake } = await source(handler, { expected_format: 'jsonl' });
    expect(await lake.run()).toMatchObject({ rows: 200 });
  });

  test('a listing that was cut does not hide the newest release', async () => {
    const page = '<a href="2023.csv">old</a><a href="2024.csv">new</a>';
    const listing = inTurn(withoutLength(half(page)), withoutLength(page));
    const { lake, requests } = await listingSource(
      (request, response) => (request.url.pathname === '/list' ? listing(request, response) : { body: CSV }),
      'csv$',
    );
    await lake.run();
    expect(requests.map(({ url }) => url.pathname)).toEqual(['/list', '/list', '/list', '/2024.csv']);
  });
});

describe('a garbled body under 200', () => {
  const files = { csv: TABLE, csv_in_zip: ZIP, json: JSON_FILE };
  describe.each([
    ['nothing', 'csv', ''],
    ['a web page', 'csv', '\n<!DOCTYPE html><html><body>Down for maintenance</body></html>'],
    ["PHP's warning", 'csv', '<br />\n<b>Warning</b>: mysqli_connect(): Too many connections'],
    ['a JSON error', 'csv', '{"error": "busy"}'],
    ['a line of prose', 'csv', 'Service unavailable, try again later.\n'],
    ['text', 'csv_in_zip', 'upstream connect error'],
    ['half an archive', 'csv_in_zip', half(ZIP)],
    ['half a gzip file', 'csv', half(gzipSync(TABLE))],
    ['a gzip file that ends in zeros', 'csv', Buffer.concat([half(gzipSync(TABLE)), Buffer.alloc(99)])],
    ['a gzip file that is damaged before a sound end', 'csv', gzipSync(TABLE).fill(7, 100, 110)],
    ['half a document', 'json', half(JSON_FILE)],
  ])('%s in place of %s', (_, expected_format, body) => {
    test('is asked for again, and never stored', async () => {
      const { lake } = await source(inTurn({ body }, { body }, { body: files[expected_format] }), { expected_format });
      expect(await lake.run()).toMatchObject({ status: 'published', rows: 200 });
      expect(await lake.audits()).toMatchObject([{ retries_by_cause: { garbled_body: 2 } }]);
      expect(await lake.keys('raw/')).toHaveLength(1);
    });

    test('is quarantined if it stays', async () => {
      const { lake, requests } = await source(() => ({ body }), { expected_format });
      expect(await lake.run()).toMatchObject({ status: 'quarantined' });
      expect(requests).toHaveLength(4);
    });
  });

  test.each(['id,error\n', 'error\n0.5\n', '<5,count\n1,2\n'])('%j is not taken for one', async (body) => {
    const { lake, requests } = await source(() => ({ body }));
    await lake.run();
    expect(requests).toHaveLength(1);
  });

  test('a listing without links is asked for again', async () => {
    const pages = inTurn({ body: '<h1>Busy</h1>' }, { body: '<a href="2024.csv">new</a>' }, { body: CSV });
    const { lake } = await listingSource(pages, 'csv$');
    await lake.run();
    expect(await lake.csv()).toBe(CSV);
  });
});

describe('content codings', () => {
  test.each([
    ['deflate', 'without its wrapper', deflateRawSync],
    ['deflate', 'that is gzip', gzipSync],
    ['gzip', 'that is deflate', deflateSync],
    ['GZIP', 'in two members', (text) => Buffer.concat([gzipSync(text.slice(0, 9)), gzipSync(text.slice(9))])],
    ['x-gzip', 'with padding', (text) => Buffer.concat([gzipSync(text), Buffer.alloc(8)])],
    ['gzip, br', 'in that order', (text) => brotliCompressSync(gzipSync(text))],
    ['UTF-8', 'which is none', String],
    ['identity', 'which is none', String],
  ])('%s, %s', async (coding, _, encode) => {
    const { lake } = await source(() => ({ headers: { 'content-encoding': coding }, body: encode(TABLE) }));
    await lake.run();
    expect(await lake.text((await lake.keys('raw/'))[0])).toBe(TABLE);
  });

  test.each([
    ['deflate', deflateRawSync],
    ['br', brotliCompressSync],
  ])('half of %s is refused', async (coding, encode) => {
    const { lake } = await source(withoutLength(half(encode(TABLE)), `Content-Encoding: ${coding}\r\n`));
    expect((await lake.run()).error.code).toBe('cut_body');
  });

  test('one that was not offered is named', async () => {
    const { lake, requests } = await source(() => ({ headers: { 'content-encoding': 'zstd' }, body: 'x' }));
    expect((await lake.run()).error).toMatchObject({ code: 'bad_response', message: expect.stringContaining('zstd') });
    expect(requests[0].headers['accept-encoding']).toBe('gzip, deflate, br');
  });
});
