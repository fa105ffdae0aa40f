import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { verifyDataset } from '../../../../lambdas/lake/verify.ts';
import { asksAlike } from '../../../../lambdas/lake/upgrade.ts';
import { apiSchema } from '../../../../lambdas/manifest/api-schema.ts';
import { hashOf } from '../../../../lambdas/manifest/edits.ts';
import { apiSource } from '../../../support/api.ts';
import { intercepted } from '../../../support/lake.ts';
import { parseManifest } from '../../../support/manifest.ts';
import { listAndDetail } from './details.ts';

const documents = (...ids) => ids.map((id) => ({ id, rev: 1 }));
const CHILD = { datasets: ['test/data'] };

test('a run asks only for what is new or changed, and the table follows the list', async () => {
  const { agency, lake, run } = await listAndDetail(documents('a', 'b', 'c/1'));
  expect(await run()).toMatchObject({ status: 'published', asked: 'a b c/1' });
  expect(await run()).toMatchObject({ status: 'unchanged', asked: '' });

  agency.list = [{ id: 'b', rev: 2 }, ...documents('c/1', 'd')];
  expect(await run()).toMatchObject({ status: 'published', asked: 'b d' });
  expect(await lake.csv()).toBe('id,text\nb,b2\nc/1,c/11\nd,d1\n');
  expect((await lake.keys('raw/test/data/')).filter((key) => key.includes('page-'))).toHaveLength(5);

  // Nothing is asked for here, and a replay needs neither the parent nor the source.
  agency.list = [...documents('d', 'c/1'), { id: 'b', rev: 2 }];
  expect(await run()).toMatchObject({ status: 'published', asked: '' });
  for (const key of await lake.keys('data/test/list/')) await lake.objects.delete(key);
  expect(await run({ ...CHILD, replay: true })).toMatchObject({ status: 'published', asked: '', rows: 3 });
  const dataset = { source_name: 'test', dataset_name: 'data' };
  expect((await verifyDataset(lake.objects, lake.checkpoints, dataset)).problems).toEqual([]);
});

test("a parent may be one of a download's tables", async () => {
  const parent = { tables: { documents: {} } };
  const api = { for_each: { id: { dataset: 'test/list.documents', column: 'id' } } };
  const { agency, run } = await listAndDetail(documents('a'), { parent, api });
  expect(await run()).toMatchObject({ status: 'published', asked: 'a' });
  agency.list = documents('a', 'b');
  expect(await run()).toMatchObject({ status: 'published', asked: 'b', rows: 2 });
});

test('a child keeps its table while its parent fails', async () => {
  const { agency, lake, run } = await listAndDetail(documents('a'));
  await run();
  agency.list = { error: 'Try later' };
  expect(await run()).toMatchObject({ status: 'unchanged', asked: '' });
  expect(await lake.csv()).toBe('id,text\na,a1\n');
});

test('an empty parent gives an empty child, which fills later', async () => {
  const parent = { primary_key: ['id'], api: {} };
  const { agency, run } = await listAndDetail([], { parent });
  expect(await run()).toMatchObject({ status: 'published', rows: 0 });
  agency.list = documents('a');
  expect(await run()).toMatchObject({ status: 'published', rows: 1 });
});

test('a changed row with the same detail is asked for once', async () => {
  const { agency, run } = await listAndDetail(documents('a'));
  await run();
  agency.list[0].rev = 2;
  agency.answers.a = { json: { id: 'a', text: 'a1' } };
  expect([(await run()).asked, (await run()).asked]).toEqual(['a', '']);
});

test('a new column changes only the rows that fill it', async () => {
  const { agency, run } = await listAndDetail(documents('a', 'b'));
  await run();
  agency.list = [{ note: 'new', rev: 1, id: 'a' }, ...documents('b')];
  expect((await run()).asked).toBe('a');
});

test('force and an edit to the request ask for all, and an edit to the conversion for none', async () => {
  const { lake, run } = await listAndDetail(documents('a', 'b'));
  await run();
  expect((await run({ force: true })).asked).toBe('a b');
  expect(await run({ ...CHILD, accept: true }, { edit: { omit: { fields: ['text'] } } })).toMatchObject({
    status: 'published',
    asked: '',
  });
  expect(await lake.csv()).toBe('id\na\nb\n');
  expect((await run({}, { edit: { query: { lang: 'fr' } } })).asked).toBe('a b');
});

test('a detail that answered 404 is asked for in every run, until it comes', async () => {
  const api = { rules: [{ status: 404, action: 'empty' }] };
  const { agency, run } = await listAndDetail(documents('a', 'b', 'c'), { api });
  agency.answers = { b: ({ number }) => ({ status: 404, json: { request: number } }), c: { status: 204 } };
  expect(await run()).toMatchObject({ status: 'published', rows: 1 });
  expect(await run()).toMatchObject({ status: 'unchanged', asked: 'b' });
  agency.answers = {};
  expect(await run()).toMatchObject({ status: 'published', asked: 'b', rows: 2 });
  expect(await run()).toMatchObject({ status: 'unchanged', asked: '' });
});

test('writing out a default of the request asks for nothing, and an edit of its paging for all', async () => {
  const pagination = { type: 'cursor', param: 'c', next_cursor: 'next' };
  const { run } = await listAndDetail(documents('a'), { api: { pagination } });
  await run();
  const written = { method: 'GET', pagination: { ...pagination, in: 'query' } };
  expect(await run({}, { edit: written })).toMatchObject({ status: 'unchanged', asked: '' });
  expect(await run({}, { edit: { pagination: { ...pagination, param: 'after' } } })).toMatchObject({ asked: 'a' });
});

test("the hash that version 2 kept of the details' request still matches", () => {
  const api = { for_each: { id: { dataset: 's/list', column: 'id' } }, pagination: { type: 'link' } };
  const entryOf = (more) => ({ dataset_url: 'https://example.org/{id}', api: apiSchema.parse({ ...api, ...more }) });
  const stored = hashOf(['https://example.org/{id}', 'GET', {}, {}, undefined, api.for_each, api.pagination]);
  const edits = [{}, { pagination: { type: 'link', in: 'query' } }, { query: { a: 1 } }];
  expect(edits.map((edit) => asksAlike(stored, entryOf(edit)))).toEqual([true, true, false]);
});

test('a page that has expired is asked for again', async () => {
  const { lake, run } = await listAndDetail(documents('a', 'b'));
  await run();
  await lake.objects.delete((await lake.keys('raw/test/data/'))[1]);
  expect(await run()).toMatchObject({ status: 'published', asked: 'b', rows: 2 });
  expect((await run()).asked).toBe('');
});

test.each([
  ['failed', { status: 404 }],
  ['quarantined', { json: { error: 'Try later' } }],
])('a run that has %s publishes nothing, and the next goes on from where it ended', async (status, answer) => {
  const { agency, lake, run } = await listAndDetail(documents('a', 'b', 'c', 'd'));
  agency.answers.d = answer;
  expect(await run()).toMatchObject({ status });
  expect(await run({ ...CHILD, replay: true })).toMatchObject({ error: { code: 'incomplete' } });
  expect(await lake.csv()).toBeUndefined();
  agency.answers = {};
  expect(await run()).toMatchObject({ rows: 4, asked: 'd' });
});

test('a withdrawn download stays out, and lends no pages', async () => {
  const { agency, lake, run } = await listAndDetail(documents('a', 'b'));
  await run();
  agency.list[1].rev = 2;
  agency.answers.b = { json: { id: 'b', text: 'wrong' } };
  await run();
  await run({ ...CHILD, withdraw: { seq: 2 } });
  expect(await run()).toMatchObject({ status: 'unchanged', asked: 'b' });
  agency.answers = {};
  await run();
  expect(await lake.csv()).toBe('id,text\na,a1\nb,b2\n');
});

test('over several invocations, the values stay those of the first', async () => {
  const { agency, lake, run } = await listAndDetail(documents('a', 'b', 'c'));
  await run({ datasets: ['test/list'] });
  agency.answers.b = () => ((agency.answers = {}), { status: 429, headers: { 'retry-after': '60' } });
  const objects = intercepted(lake.objects, {
    async after(method, key) {
      if (method !== 'create' || !/^raw.*page-000001/.test(key)) return;
      for (const table of await lake.keys('data/test/list/')) await lake.objects.delete(table);
    },
  });
  expect(await run({ ...CHILD, max_attempts: 2 }, { objects })).toMatchObject({ rows: 3, asked: 'a b b c' });
});

test('values come once each, names from one row go together, and each has its own pages', async () => {
  const list = [
    { id: 'a', kind: 'x' },
    { id: 'a', kind: 'x' },
    { id: '', kind: 'x' },
    { id: 'b', kind: 'y' },
  ];
  const column = (name) => ({ dataset: 'test/list', column: name });
  const api = {
    records: 'items',
    query: { kind: '{kind}' },
    for_each: { id: column('id'), kind: column('kind') },
    parent_fields: ['id', 'kind'],
    pagination: { type: 'page', param: 'p', until_empty: true },
    rules: [{ status: 404, action: 'empty' }],
  };
  const { agency, lake, run } = await listAndDetail(list, { api, child: { primary_key: ['id', 'n'] } });
  agency.answers.a = ({ url }) => ({ json: { items: url.searchParams.get('p') === '1' ? [{ n: 1 }, { n: 2 }] : [] } });
  agency.answers.b = { status: 404 };
  expect((await run()).asked).toBe('a a b');
  agency.list = list.slice(0, 2);
  expect(await run()).toMatchObject({ status: 'published', asked: '' });
  expect(await lake.csv()).toBe('id,kind,n\na,x,1\na,x,2\n');
});

test('a parent without a table, or without the column, is named', async () => {
  const { run } = await listAndDetail([{ ids: 'a' }]);
  expect((await run(CHILD)).error).toMatchObject({ code: 'no_parent_table' });
  expect((await run()).error.message).toContain('Did you mean ids?');
});

describe('the manifest', () => {
  const entry = (name, dataset, api = {}) => ({
    source_name: 's',
    dataset_name: name,
    dataset_url: 'https://agency.example/{id}',
    expected_format: 'json',
    primary_key: ['id'],
    api: { for_each: { id: dataset ? { dataset, column: 'id' } : [1] }, ...api },
  });
  const windowed = (more) => ({
    query: { from: '{window.start}', to: '{window.end}' },
    window: { field: 'at', start: '2026-01-01', ...more },
  });
  const parse = (datasets) => parseManifest(stringify({ datasets }), 'manifest.yaml');

  test.each([
    [[entry('a', 's/a')], 'cycle: s/a → s/a'],
    [[entry('a', 's/b'), entry('b', 's/c'), entry('c', 's/a')], 'cycle: s/a → s/b → s/c → s/a'],
    [[entry('list'), entry('b', 's/lsit')], 'Did you mean s/list?'],
    [[entry('list'), entry('b', 'list')], 'Did you mean s/list?'],
    [[entry('list'), entry('b', 's/list', windowed())], 'Give the window to the list'],
    [[entry('list', undefined, windowed({ merge: 'on_read' })), entry('b', 's/list')], 'merged on read'],
  ])('refuses %#', (datasets, message) => expect(() => parse(datasets)).toThrow(message));

  test("takes one of an entry's tables for a parent, and not the entry", () => {
    const file = {
      ...entry('db'),
      api: undefined,
      dataset_url: 'https://agency.example/db.zip',
      tables: { tasks: { member: 'a.json' } },
    };
    expect(parse([file, entry('b', 's/db.tasks')]).datasets.map(({ dataset_name }) => dataset_name)).toContain('b');
    expect(() => parse([file, entry('b', 's/db')])).toThrow('several tables');
    expect(() => parse([file, entry('b', 's/db.task')])).toThrow('Did you mean s/db.tasks?');
  });
});

test.each([
  ['.', { id: 1, total: 500, next: 2, a: { b: [1] } }, 'id,total,next,a.b\n1,500,2,[1]\n'],
  ['data.', { data: { id: 1, count: 9 }, links: { self: '/1' } }, 'id,count\n1,9\n'],
])("records: '%s' makes one record, whose fields are no signs", async (records, json, csv) => {
  const { lake } = await apiSource(() => ({ json }), { records });
  await lake.run();
  expect(await lake.csv()).toBe(csv);
});
