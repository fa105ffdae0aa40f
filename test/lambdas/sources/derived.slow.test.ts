import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { intercepted } from '../../support/lake.ts';
import { parseManifest } from '../../support/manifest.ts';
import { buildZip } from '../../support/zip-builder.ts';
import { JOIN, joined } from './derived.ts';

const FIRST = 'code,title,pay\na,Actor,10\nb,Baker,20\n';
const RAISED = 'code,title,pay\na,Actor,11\nb,Baker,20\n';
const RAISE = 'code,pay\na,11\nb,20\n';
const WAGES = { datasets: ['test/wages'] };

test('it is built once when its inputs change, and not otherwise', async () => {
  const { run, files, csv, view, expectSound } = await joined();
  expect(await run()).toEqual({ data: 'published', wages: 'published', codes: 'published' });
  expect(await csv()).toBe(FIRST);
  expect(await run()).toMatchObject({ data: 'unchanged' });
  expect(await run({ ...WAGES, force: true })).toEqual({ wages: 'published', data: 'unchanged' });

  Object.assign(files, { wages: RAISE, codes: 'code,title\na,Actress\nb,Baker\n' });
  await run();
  expect([await csv(), (await view()).seq]).toEqual([RAISED.replace('Actor', 'Actress'), 2]);
  await expectSound();
});

test('SQL that still names a renamed input is refused, until it has the new name', async () => {
  const inputs = ['test/wages', 'test/codes'];
  const { run, entries, last, csv, file } = await joined({ inputs });
  entries.paid = file('wages', { inputs: ['test/codes'], sql: JOIN.replace('test__wages', 'source') });
  await run();
  entries.titles = entries.codes;
  delete entries.codes;
  inputs[1] = entries.paid.inputs[0] = 'test/titles';
  expect(await run()).toEqual({ wages: 'unchanged', titles: 'published', data: 'failed', paid: 'failed' });
  for (const { error } of [last.data, last.paid])
    expect(error).toMatchObject({ code: 'invalid_sql', message: expect.stringContaining('no table "test__codes"') });
  expect(await csv()).toBe(FIRST);

  entries.paid.sql = entries.paid.sql.replace('codes', 'titles');
  const mended = { sql: JOIN.replace('codes', 'titles') };
  expect(await run({}, mended)).toMatchObject({ data: 'published', paid: 'published' });
  expect(await run({}, mended)).toMatchObject({ data: 'unchanged', paid: 'unchanged' });
});

test('a former input that only a comment names costs one build', async () => {
  const { run } = await joined({ sql: 'FROM test__wages -- without test__codes' });
  await run();
  expect(await run({}, { inputs: ['test/wages'] })).toMatchObject({ data: 'published' });
  expect(await run({}, { inputs: ['test/wages'] })).toMatchObject({ data: 'unchanged' });
});

test('the commit and the descriptor lead through every input to the raw bytes', async () => {
  const { run, entries, view, lake } = await joined();
  entries.top = { inputs: ['test/data'], sql: 'SELECT max(pay) AS pay FROM test__data' };
  await run();
  const [{ commit }, wages] = [await view('top'), (await view('wages')).commit];
  const ofWages = { dataset: 'test/wages', seq: 1, commit: 'commits/test/wages/0000000001.json', raw: wages.raw };
  expect(commit.inputs).toMatchObject([{ dataset: 'test/data', seq: 1, inputs: [ofWages, { dataset: 'test/codes' }] }]);
  expect((await lake.json(commit.files.at(-1).key)).inputs).toEqual(commit.inputs);
});

test('it keeps its table while an input fails, and so does what is built on it', async () => {
  const { run, files, entries, last, csv } = await joined();
  entries.top = { inputs: ['test/data'], sql: 'FROM test__data' };
  await run();
  Object.assign(files, { wages: RAISE, codes: undefined });
  expect(await run()).toEqual({ data: 'waiting', wages: 'published', codes: 'failed', top: 'waiting' });
  expect([last.data.waits_for, await csv()]).toEqual([['test/codes'], FIRST]);
  files.codes = 'code,title\na,Actor\nb,Baker\n';
  expect(await run({ datasets: ['test/codes'] })).toEqual({ codes: 'unchanged', data: 'published', top: 'published' });
  expect(await csv('top')).toBe(RAISED);
});

test('an input that has never landed fails a run of the dataset, and not a run of its other input', async () => {
  const { run, last } = await joined();
  expect(await run(WAGES)).toEqual({ wages: 'published' });
  await run({ datasets: ['test/data'] });
  expect(last.data.error.code).toBe('missing_input');
  expect(await run(last.data.error.fixes[0].input)).toEqual({ codes: 'published', data: 'published' });
});

test('its checks read the inputs, and a refusal can be accepted', async () => {
  const checks = { known: 'FROM batch ANTI JOIN test__codes USING (code)' };
  const { run, files, last, csv } = await joined({ expect: { checks } });
  await run();
  files.wages += 'c,30\n';
  expect(await run(WAGES)).toEqual({ wages: 'published', data: 'quarantined' });
  expect([last.data.error.code, await csv()]).toEqual(['check_failed', FIRST]);
  expect(await run(last.data.error.fixes.at(-1).input)).toEqual({ data: 'published' });
});

describe('when an input is withdrawn', () => {
  const WITHDRAW = { ...WAGES, withdraw: { seq: 2 } };

  test('what was built on it leaves the history, at every depth, with no request and no drift', async () => {
    const { run, files, entries, csv, history, requests, expectSound } = await joined({ sql: 'FROM test__wages' });
    entries.top = { inputs: ['test/data'], sql: 'FROM test__data' };
    await run();
    const good = files.wages;
    files.wages = 'code,pay,note\na,99,x\nb,20,y\n';
    await run();
    const asked = requests.length;
    expect(await run(WITHDRAW)).toEqual({ wages: 'published', data: 'published', top: 'published' });
    expect([await csv('top'), await history(), await history('top')]).toEqual([good, [good], [good]]);
    expect(requests.length).toBe(asked);
    expect(await run()).toMatchObject({ data: 'unchanged', top: 'unchanged' });

    await run({ ...WAGES, force: true });
    expect(await csv('top')).toBe(files.wages);
    await expectSound();
  });

  test('what its other input has brought since then stays', async () => {
    const { run, files, history } = await joined();
    await run();
    files.wages = RAISE;
    await run();
    files.codes = files.codes.replace('Baker', 'Banker');
    await run();
    await run(WITHDRAW);
    expect(await history()).toEqual([FIRST, FIRST.replace('Baker', 'Banker')]);
  });

  test('a dataset that was only ever built on it gets a new table first', async () => {
    const { run, files, history } = await joined();
    await run(WAGES);
    files.wages = RAISE;
    await run();
    await run(WITHDRAW);
    expect(await history()).toEqual([FIRST]);
  });
});

test('a table that was withdrawn by hand stays out until an input changes', async () => {
  const { run, files, csv } = await joined();
  await run();
  files.wages = RAISE;
  await run();
  await run({ datasets: ['test/data'], withdraw: { seq: 2 } });
  expect([(await run()).data, await csv()]).toEqual(['unchanged', FIRST]);
  files.wages = RAISE.replace('11', '12');
  expect((await run()).data).toBe('published');
});

test('an edit builds each release again from the commits that it named, and a new input as it then was', async () => {
  const { run, files, history, view } = await joined({ inputs: ['test/wages'], sql: 'FROM test__wages' });
  await run();
  Object.assign(files, { wages: RAISE, codes: files.codes.replace('Baker', 'Banker') });
  await run();
  const edit = { inputs: ['test/wages', 'test/codes'], sql: JOIN };
  await run({}, edit);
  expect(await history()).toEqual([FIRST, RAISED.replace('Baker', 'Banker')]);
  const { seq } = await view();
  expect([(await run({}, edit)).data, (await view()).seq]).toEqual(['unchanged', seq]);
});

test.each([[['csv']], [['parquet', 'iceberg']]])(
  'it reads the history of an input with the outputs %j',
  async (outputs) => {
    const sql = 'SELECT code, sum(pay) AS pay FROM test__wages__history GROUP BY ALL ORDER BY code';
    const { run, files, entries, csv } = await joined({ sql });
    entries.wages.outputs = outputs;
    await run();
    files.wages = RAISE;
    await run(WAGES);
    expect(await csv()).toBe('code,pay\na,21\nb,40\n');
    await run({ ...WAGES, withdraw: { seq: 1 } });
    expect(await csv()).toBe(RAISE);
  },
);

test('a new description of an input is no change of its history', async () => {
  const { run, entries, view } = await joined({ sql: 'SELECT code FROM test__wages__history' });
  await run();
  entries.wages.description = 'What each is paid';
  expect([(await run()).data, (await view('wages')).commit.kind]).toEqual(['unchanged', 'describe']);
});

test('an edit does not pass for a check against an input that has changed since', async () => {
  const checks = { known: 'FROM batch ANTI JOIN test__codes USING (code)' };
  const { run, files } = await joined({ sql: 'FROM test__wages', expect: { checks } });
  await run();
  files.codes = files.codes.replace('b,', 'd,');
  expect((await run({}, { sql: 'FROM test__wages ORDER BY code' })).data).toBe('quarantined');
});

test('it takes no file', async () => {
  const { run } = await joined();
  const input = { datasets: ['test/data'], file: { key: 'staging/a.csv', name: 'a.csv' } };
  await expect(run(input)).rejects.toThrow('reads no file');
});

describe.each(['snapshot', 'on_read'])('an input whose windows are merged as %s', (merge) => {
  async function windowed() {
    const world = await joined({ inputs: ['test/wages'], sql: 'SELECT code, pay FROM test__wages ORDER BY code' });
    const { lake, files, entries, origin, run } = world;
    const now = () => new Date(lake.clock.now() - 600_000).toISOString();
    const api = {
      query: { from: '{window.start}', to: '{window.end}' },
      window: { field: 'at', start: now(), step: '7d', merge },
    };
    const outputs = merge === 'on_read' ? ['parquet', 'iceberg'] : ['csv'];
    entries.wages = { dataset_url: `${origin}/wages`, expected_format: 'json', primary_key: ['code'], api, outputs };
    async function land(pay) {
      files.wages = JSON.stringify([{ code: 'a', pay, at: now() }]);
      await run(WAGES);
      lake.clock.skip(7_200_000);
    }
    await land(10);
    await land(11);
    return world;
  }

  test('is read at its old commits once their files are gone', async () => {
    const { run, lake, history } = await windowed();
    for (const key of await lake.keys('snapshots/')) await lake.objects.delete(key);
    await run({ datasets: ['test/data'] }, { sql: 'SELECT code, pay * 2 AS pay FROM test__wages' });
    expect(await history()).toEqual(['code,pay\na,20\n', 'code,pay\na,22\n']);
  });

  test('takes back what was built on a withdrawn window, even before its merge', async () => {
    const { run, lake, view, history } = await windowed();
    const { seq } = await (await view('wages')).findLast(({ window }) => window);
    const refuseMerge = (method, key) => {
      if (method === 'create' && key.endsWith(`wages/${String(seq + 3).padStart(10, '0')}.json`))
        throw new Error('Down');
    };
    await run({ ...WAGES, withdraw: { seq } }, {}, { objects: intercepted(lake.objects, { before: refuseMerge }) });
    expect((await view('wages')).phase).toBe('unmerged');
    await run({ datasets: ['test/data'] });
    await run({ ...WAGES, withdraw: { seq } });
    expect(new Set(await history())).toEqual(new Set(['code,pay\na,10\n']));
  });
});

describe('an entry with an address and inputs', () => {
  async function addressed(fields) {
    const world = await joined({ inputs: ['test/wages'], sql: 'FROM test__wages' });
    Object.assign(world.entries.wages, { inputs: ['test/codes'], ...fields });
    await world.run();
    return { ...world, asked: () => world.requests.filter(({ url }) => url.pathname === '/wages').length };
  }
  const CODES = { datasets: ['test/codes'] };

  test('is rebuilt from its stored bytes when its SQL reads the input', async () => {
    const { run, files, csv, history, asked } = await addressed({ sql: JOIN.replace('test__wages', 'source') });
    files.wages = RAISE;
    await run();
    expect(await run(CODES)).toEqual({ codes: 'unchanged', data: 'unchanged' });
    files.codes = files.codes.replace('Baker', 'Banker');
    expect(await run(CODES)).toEqual({ codes: 'published', wages: 'published', data: 'published' });
    expect(await history('wages')).toEqual([FIRST, RAISED].map((table) => table.replace('Baker', 'Banker')));
    expect([await csv(), asked()]).toEqual([await csv('wages'), 2]);
    expect(await run()).toEqual({ codes: 'unchanged', wages: 'unchanged', data: 'unchanged' });
  });

  test('is checked again when only its checks do', async () => {
    const { run, files, asked } = await addressed({
      expect: { checks: { known: 'FROM batch ANTI JOIN test__codes USING (code)' } },
    });
    files.codes += 'c,Cook\n';
    expect(await run(CODES)).toMatchObject({ wages: 'unchanged' });
    expect(await run(CODES)).not.toHaveProperty('wages');
    files.codes = files.codes.replace('b,', 'd,');
    expect([(await run(CODES)).wages, asked()]).toEqual(['quarantined', 1]);
  });

  test('still fetches while its input fails', async () => {
    const { run, files, csv } = await addressed({ sql: JOIN.replace('test__wages', 'source') });
    Object.assign(files, { wages: RAISE, codes: undefined });
    await run();
    expect(await csv()).toBe(RAISED);
  });

  test('joins each of its windows, and all again when the input changes', async () => {
    // SQL drops a fraction's last zeros, so this one has none.
    const at = new Date(Date.now() - 3_600_000).toISOString().replace(/\d+Z$/, '125Z');
    const { run, files, entries, csv, last, origin } = await joined({
      inputs: ['test/wages'],
      sql: 'FROM test__wages',
    });
    files.wages = JSON.stringify([{ code: 'a', at }]);
    const api = {
      query: { from: '{window.start}', to: '{window.end}' },
      window: { field: 'at', start: at, step: '7d' },
    };
    const sql = 'SELECT code, "at", title FROM source LEFT JOIN test__codes USING (code)';
    entries.wages = {
      dataset_url: `${origin}/wages`,
      expected_format: 'json',
      primary_key: ['code'],
      api,
      inputs: ['test/codes'],
      sql,
    };
    await run();
    files.codes = files.codes.replace('Actor', 'Actress');
    await run(CODES);
    expect(await csv()).toBe(`code,at,title\na,${at},Actress\n`);

    entries.wages.sql = sql.replace('LEFT', 'RIGHT');
    await run();
    expect(last.wages.error.message).toContain('unmatched rows');
  });
});

test('a table of a download may be an input, for its sibling too', async () => {
  const sql = 'FROM test__zip__wages';
  const { run, files, file, entries, csv } = await joined({ inputs: ['test/zip.wages'], sql });
  const wages = {
    member: 'w.csv',
    inputs: ['test/zip.codes'],
    sql: 'SELECT code, title, pay FROM source JOIN test__zip__codes USING (code) ORDER BY code',
  };
  entries.zip = file('zip', { tables: { wages, codes: { member: 'c.csv' } } });
  files.zip = buildZip({ 'w.csv': files.wages, 'c.csv': files.codes });
  await run({ datasets: ['test/zip'] });
  expect(await csv()).toBe(FIRST);
  files.zip = undefined;
  expect(await run({ datasets: ['test/zip'] })).toEqual({ zip: 'failed', data: 'waiting' });
});

describe('a manifest', () => {
  const file = {
    source_name: 'a',
    dataset_name: 'file',
    dataset_url: 'https://example.org/f.csv',
    expected_format: 'csv',
  };
  const derived = (name, fields) => ({
    source_name: 'a',
    dataset_name: name,
    inputs: ['a/file'],
    sql: 'FROM a__file',
    ...fields,
  });
  const parse = (datasets, defaults?) =>
    parseManifest(stringify({ defaults, datasets: [file, ...datasets] }), 'manifest.yaml');

  test.each([
    [[derived('x', { inputs: ['a/flie'] })], 'There is no dataset "a/flie"'],
    [[derived('x', { inputs: ['file'] })], 'source_name/dataset_name'],
    [[derived('x', { inputs: ['a/y'] }), derived('y', { inputs: ['a/x'] })], 'cycle: a/x → a/y → a/x'],
    [[derived('x', { sql: undefined })], 'Add sql or sql_file'],
    [[derived('x', { header_row: 2 })], 'header_row is for a download'],
    [[derived('x', { columns: { n: { type: 'integer' } } })], 'only a description'],
    [[{ ...file, dataset_name: 'z', tables: 'all' }, derived('x', { inputs: ['a/z'] })], 'Name one, as a/z.TABLE'],
    [[{ ...file, dataset_name: 'z', tables: 'all', inputs: ['a/z.codes'] }], 'cycle'],
  ])('refuses %j', (datasets, message) => expect(() => parse(datasets)).toThrow(message));

  test('gives a derived entry only the defaults that apply to it', () => {
    const columns = { n: { description: 'How many' } };
    const { datasets } = parse([derived('x', { columns })], { names: 'snake_case', outputs: ['parquet'] });
    expect(datasets[1]).toMatchObject({ outputs: ['parquet'], column_descriptions: { n: 'How many' } });
    expect(datasets[1].names).toBeUndefined();
  });
});
