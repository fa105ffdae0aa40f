import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { DAY } from '../../../lambdas/clock.ts';
import { CommitLog } from '../../../lambdas/lake/commit-log.ts';
import { missingReleases } from '../../../lambdas/lake/gaps.ts';
import { findStale } from '../../../lambdas/lake/health.ts';
import { DatasetView } from '../../../lambdas/lake/view.ts';
import { intercepted, lakeFor } from '../../support/lake.ts';
import { parseManifest } from '../../support/manifest.ts';
import { serve } from '../../support/server.ts';
import { excelWorkbook } from '../../support/xlsx-builder.ts';
import { buildZip } from '../../support/zip-builder.ts';

const tasks = (hours) => `task,hours\nweld,${hours}\n`;
const ZONES = 'zone,name\n1,low\n';
const NAMED = { tasks: { member: 'Task List.csv', primary_key: ['task'] }, zones: { member: 'Job Zones.csv' } };

function helpersFor(lake) {
  return {
    /** The status of each line of the summary. */
    run: async (input, overrides) => {
      await lake.run(input, overrides);
      return Object.fromEntries(lake.summaries.at(-1).datasets.map((each) => [each.dataset_name, each.status]));
    },
    csv: async (table) => lake.text((await lake.json(`latest/test/data.${table}.json`)).files[0].key),
    summaryOf: (name) => lake.summaries.at(-1).datasets.find(({ dataset_name }) => dataset_name === name),
  };
}

async function database(tables, fields = {}) {
  const files = {
    'Task List.csv': tasks(1),
    'Job Zones.csv': ZONES,
    'Read Me.txt': 'An example, made up, for tests.\n\nSee our site.\n',
  };
  const server = await serve(({ headers }) => {
    const body = buildZip(files);
    const etag = `"${hash('md5', body)}"`;
    return headers['if-none-match'] === etag ? { status: 304 } : { body, headers: { etag } };
  });
  const entry = { dataset_url: `${server.origin}/db.zip`, expected_format: 'csv', tables, ...fields };
  const lake = lakeFor(entry);
  return { files, server, lake, entry, ...helpersFor(lake) };
}

const both = (status) => ({ 'data.tasks': status, 'data.zones': status });

test('one download becomes a dataset for each table, with its own events and Athena table', async () => {
  const { lake, server, run, csv } = await database(NAMED, { outputs: ['csv', 'parquet'] });
  const [events, saved] = [[], new Map()];
  const catalog = { find: async (name) => saved.get(name), save: async (table) => void saved.set(table.name, table) };
  expect(
    await run({}, { catalog, events: { announce: async (event) => void events.push(event.dataset_name) } }),
  ).toEqual(both('published'));
  expect([await csv('tasks'), await csv('zones')]).toEqual([tasks(1), ZONES]);
  expect(server.requests).toHaveLength(1);
  expect(await lake.keys('raw/')).toHaveLength(1);
  expect(await lake.keys('latest/')).toEqual(['latest/test/data.tasks.json', 'latest/test/data.zones.json']);
  expect(new Set(events)).toEqual(new Set(['data.tasks', 'data.zones']));
  expect(new Set(saved.keys())).toEqual(new Set(['test__data__tasks', 'test__data__zones']));
  expect(await run()).toEqual(both('unchanged'));
});

test("one table's quarantine holds back no other, and its own command accepts it", async () => {
  const { files, run, csv, summaryOf, server } = await database(NAMED);
  await run();
  Object.assign(files, { 'Task List.csv': tasks(2), 'Job Zones.csv': 'zone,label\n1,low\n' });
  expect(await run()).toEqual({ 'data.tasks': 'published', 'data.zones': 'quarantined' });
  expect(await csv('zones')).toBe(ZONES);

  server.close();
  expect(await run(summaryOf('data.zones').error.fixes.at(-1).input)).toEqual({
    'data.zones': 'published',
  });
  expect(await csv('zones')).toBe(files['Job Zones.csv']);
  expect(await run({ replay: true })).toEqual(both('published'));
});

test('a crash between two commits is finished from the stored bytes, even with the source down', async () => {
  const { lake, server, run, csv, files } = await database(NAMED, { retry: { max_attempts: 1 } });
  const before = (method, key) => {
    if (method === 'create' && key.startsWith('commits/test/data.zones/')) throw new Error('cut off');
  };
  const objects = intercepted(lake.objects, { before });
  expect(await run({}, { objects })).toEqual({ 'data.tasks': 'published', 'data.zones': 'failed' });
  files['Job Zones.csv'] = `${ZONES}2,high\n`;
  await run({}, { objects });
  server.close();
  expect(await run()).toEqual({ data: 'failed', 'data.zones': 'published' });
  expect(await lake.keys('commits/test/data.zones/')).toHaveLength(2);
  expect(await csv('zones')).toBe(files['Job Zones.csv']);
});

test('a table that is edited, added or named alone needs no new download', async () => {
  const { lake, run, csv } = await database(
    { tasks: NAMED.tasks },
    { columns: { job: { aliases: ['task'] } }, null_markers: ['low'] },
  );
  const tables = {
    tasks: { member: 'Task List.csv', columns: { time: { aliases: ['hours'] } } },
    zones: { ...NAMED.zones, null_markers: null },
  };
  await run({}, { entry: { tables: { tasks: { member: 'Task List.csv' } } } });
  expect(await run({ datasets: ['test/data.tasks'] }, { entry: { tables } })).toEqual({ 'data.tasks': 'published' });
  expect(await csv('tasks')).toBe('job,time\nweld,1\n');
  expect(await run({}, { entry: { tables } })).toEqual({ 'data.tasks': 'unchanged', 'data.zones': 'published' });
  expect(await csv('zones')).toBe(ZONES);
  expect(await lake.keys('raw/')).toHaveLength(1);
});

test('`all` reports what it skips, and tables that come and go', async () => {
  const { lake, files, run, csv, summaryOf } = await database('all');
  Object.assign(files, {
    'notes.csv': 'note,page\nrounded,4\nrevised,9\n',
    'History.csv': tasks(3),
    'guide.pdf': '%PDF-1.4',
    'Régions.xlsx': await excelWorkbook({
      North: [
        ['town', 'n'],
        ['Lille', 1],
      ],
      South: [
        ['town', 'n'],
        ['Nice', 2],
      ],
      Blank: [],
    }),
  });
  expect(Object.keys(await run())).toEqual(
    ['.task_list', '.job_zones', '.notes', '.history_2', '.regions_north', '.regions_south'].map(
      (name) => `data${name}`,
    ),
  );
  expect(await csv('regions_south')).toBe('town,n\nNice,2\n');
  expect(lake.summaries.at(-1).remarks).toEqual([
    'test/data: Skipped Read Me.txt: It holds text, and no table.',
    expect.stringMatching(/^test.data: Skipped guide.pdf: This is a PDF/),
    'test/data: Skipped Régions.xlsx, sheet "Blank": It is empty.',
  ]);

  delete files['notes.csv'];
  Object.assign(files, { 'wages.csv': tasks(4), 'Job Zones.csv': '%PDF-1.4' });
  const statuses = await run();
  expect(statuses).toMatchObject({ 'data.wages': 'published', 'data.job_zones': 'quarantined' });
  expect(statuses).not.toHaveProperty(['data.notes']);
  expect(lake.summaries.at(-1).remarks.slice(0, 2)).toEqual([
    'test/data: New tables: wages.',
    'test/data: Tables that have vanished, and keep their last rows: notes.',
  ]);
  await run({ datasets: ['test/data.wage'] });
  expect(summaryOf('data').error.message).toContain('Did you mean wages?');
});

async function releases(tables) {
  const years = { 2021: tasks(1) };
  const { origin } = await serve(({ url }) => {
    const year = /\d{4}/.exec(url.pathname)?.[0];
    if (!year)
      return {
        body: Object.keys(years)
          .map((each) => `<a href="db${each}.zip">x</a>`)
          .join(''),
      };
    return { body: buildZip({ [`db${year}/tasks_${year}.csv`]: years[year], [`db${year}/zones.csv`]: ZONES }) };
  });
  const discover = { page: origin, links: 'zip$' };
  const lake = lakeFor({
    dataset_url: `${origin}/db2021.zip`,
    expected_format: 'csv',
    discover,
    release: { pattern: 'db(\\d{4})' },
    tables,
  });
  return { years, lake, ...helpersFor(lake) };
}

test.each([['all'], [{ tasks: { member: 'tasks_*.csv' }, zones: { member: 'zones.csv' } }]])(
  'tables %j take every release in order, and pass a refused one once',
  async (tables) => {
    const { years, lake, run, csv, summaryOf } = await releases(tables);
    const batches = () => summaryOf('data.tasks').batches.map((each) => `${each.source_release_id} ${each.status}`);
    await run();
    Object.assign(years, { 2020: tasks(0), 2022: 'task\nweld\n', 2023: tasks(3) });
    await run();
    expect(batches()).toEqual(['2022 quarantined', '2023 published']);
    const gaps = async (name) => {
      const view = await DatasetView.open(
        new CommitLog(lake.objects, { source_name: 'test', dataset_name: `data.${name}` }),
      );
      return missingReleases(lake.objects, view, { pattern: 'db(\\d{4})' }, Date.now());
    };
    expect([await gaps('tasks'), await gaps('zones')]).toEqual([['2022'], []]);
    await run({ releases: ['2020'] });
    expect(batches()).toEqual(['2020 published']);
    expect(await run()).toEqual(both('unchanged'));
    expect(batches()).toEqual(['2023 unchanged']);

    await run({ datasets: ['test/data.tasks'], replay: true, releases: ['2021'] });
    expect(await csv('tasks')).toBe(tasks(3));
    expect(await run({ withdraw: { release: '2023' } })).toEqual(both('published'));
    expect(await csv('tasks')).toBe(tasks(1));
    years[2022] = tasks(2);
    await run({ releases: ['2022'] });
    expect(await csv('tasks')).toBe(tasks(2));
  },
);

test('an entry that gains tables keeps its old table for readers, and can go back', async () => {
  const { lake, run, files } = await database(undefined, { member: 'Task List.csv' });
  await run();
  files['Task List.csv'] = tasks(2);
  expect(await run({}, { entry: { tables: NAMED } })).toEqual(both('published'));
  expect(await lake.csv()).toBe(tasks(1));
  expect(await run()).toEqual({ data: 'published' });
  expect(await lake.csv()).toBe(tasks(2));
});

test('each table goes stale by itself', async () => {
  const tables = { ...NAMED, zones: { ...NAMED.zones, expect: { new_data_every: '30d' } } };
  const { lake, run, entry } = await database(tables, { expect: { new_data_every: '1d' } });
  await run();
  lake.clock.skip(2 * DAY);
  const manifest = parseManifest(
    stringify({ datasets: [{ source_name: 'test', dataset_name: 'data', ...entry }] }),
    'm',
  );
  expect((await findStale(manifest, lake)).map(({ dataset_name }) => dataset_name)).toEqual(['data.tasks']);
});

test.each([
  [{ tables: { a: { membr: 'a.csv' } } }, 'tables.a.membr: Unknown field. Did you mean member?'],
  [{ tables: { a: null } }, 'tables.a: Write a map of fields'],
  [{ tables: { 'a.b': {} } }, 'A name is up to 80'],
  [{ tables: 'every' }, 'Write all, or a map'],
  [{ tables: {} }, 'Name at least one table'],
  [{ tables: { a: { expected_format: 'fixed_width' } } }, 'tables.a.expected_format: fixed_width needs positions'],
  [{ tables: { history: {} } }, 's__d__history belongs to s/d already'],
  [{ tables: { other: {} } }, 's/d.other belongs to s/d.other already'],
  [{ tables: { a: {}, A: {} } }, 'belongs to s/d.a already'],
  [{ tables: 'all', member: 'a.csv' }, 'cannot go with member'],
  [{ tables: 'all', expected_format: 'json', api: {} }, 'tables is for files'],
  [{ request: { for_each: { state: ['al'] } } }, 'No URL, query, header or body sends {state}'],
  [{ request: { query: { s: '{stat}' }, for_each: { state: ['al'] } } }, 'Did you mean state?'],
])('%j is a manifest error', (fields, message) => {
  const entry = { source_name: 's', dataset_name: 'd', dataset_url: 'http://127.0.0.1/a', expected_format: 'csv' };
  const datasets = [
    { ...entry, ...fields },
    { ...entry, dataset_name: 'd.other' },
  ];
  expect(() => parseManifest(stringify({ datasets }), 'm')).toThrow(message);
});

test.each([
  ['2025-01', ['sales_2025_01', 'table_01', 'table_02'], ['sales', 'table_01', 'table_02']],
  ['2024', ['sales_2023', 'sales_2024', 'staff 2024'], ['sales_2023', 'sales_2024', 'staff']],
])('in release %s, `all` names %j without it', async (id, members, names) => {
  const { files, run } = await database('all', { release: { id } });
  for (const name of Object.keys(files)) delete files[name];
  for (const name of members) files[`${name}.csv`] = ZONES;
  expect(Object.keys(await run())).toEqual(names.map((name) => `data.${name}`));
});

test("a run that loses the race for the parent's commit does not take the winner's for its own", async () => {
  const { lake, run, csv, files } = await database(NAMED);
  let overtake = async () => {
    files['Task List.csv'] = tasks(2);
    await run();
    files['Task List.csv'] = tasks(3);
  };
  const before = async (method, key) => {
    if (method !== 'create' || !key.startsWith('commits/test/data/')) return;
    await overtake();
    overtake = async () => {};
  };
  await run({}, { objects: intercepted(lake.objects, { before }) });
  expect(await csv('tasks')).toBe(tasks(3));
  expect(await lake.keys('commits/test/data/')).toHaveLength(2);
});
