import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { project } from '../../support/cli.ts';
import { serve } from '../../support/server.ts';

const TABLE = 'id,name,pay\n01,Ann,10\n02,Bo,20\n';
const entry = (dataset_name, dataset_url, fields) => ({
  source_name: 'hr',
  dataset_name,
  dataset_url,
  expected_format: 'csv',
  ...fields,
});

async function site(fields = {}) {
  const files = { '/pay-2023.csv': TABLE };
  const server = await serve(({ url }) => {
    if (url.pathname === '/')
      return {
        body: Object.keys(files)
          .map((path) => `<a href="${path}">x</a>`)
          .join(''),
      };
    return files[url.pathname] === undefined ? { status: 404 } : { body: files[url.pathname] };
  });
  const releases = { release: { pattern: 'pay-(\\d+)' }, discover: { page: server.origin, links: 'csv$' } };
  return {
    ...server,
    files,
    ...project({ datasets: [entry('pay', `${server.origin}/pay-2023.csv`, { ...releases, ...fields })] }),
  };
}

test('one failing dataset stops no other, and fails the run', async () => {
  const { origin } = await serve(({ url }) => (url.pathname === '/gone' ? { status: 404 } : { body: TABLE }));
  const { landfall, store } = project({
    datasets: [
      entry('gone', `${origin}/gone`),
      entry('pay', `${origin}/pay`),
      entry('off', origin, { enabled: false }),
    ],
  });
  const { code, stdout, stderr } = await landfall('run', '--json');
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    run_id: expect.stringMatching(/^\d{8}T\d{9}Z-[\da-f]{8}$/),
    datasets: [
      { dataset_name: 'gone', status: 'failed', error: { kind: 'source', code: 'http_404' } },
      { dataset_name: 'pay', status: 'published', rows: 2 },
      { dataset_name: 'off', status: 'disabled' },
    ],
  });
  expect(stderr).toMatch(/^hr\/gone: failed: .*404 Not Found\. Check the address/m);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(existsSync(join(store, 'staging'))).toBe(false);

  const status = JSON.parse((await landfall('status', '--json')).stdout).datasets;
  expect(status).toMatchObject([
    { status: 'failed', rows: null },
    { status: 'published', rows: 2, stale: false },
    { status: 'disabled' },
  ]);
  expect((await landfall('status')).stdout).toMatch(/hr\/pay +published +\d+s ago/);
  expect(await landfall('export', 'hr/pay')).toMatchObject({ code: 0, stdout: TABLE });
  expect(await landfall('export', 'hr/gone')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has published nothing yet'),
  });
});

test('a dataset is stale when no new data comes, however often it runs', async () => {
  const { landfall } = await site({ expect: { new_data_every: '1ms' } });
  await landfall('run');
  const before = JSON.parse((await landfall('status', '--json')).stdout).datasets[0];
  await landfall('run', '--force');
  expect(JSON.parse((await landfall('status', '--json')).stdout).datasets[0]).toMatchObject({
    stale: true,
    new_data_at: before.new_data_at,
  });
});

describe('a wrong call or manifest exits 2', () => {
  test.each([
    [['run', 'hr/py'], 'Did you mean hr/pay?'],
    [['run', '--forc'], 'Did you mean --force?'],
    [['run', '--max-attempts', 'many'], '--max-attempts: Write'],
    [['run', '--retry-budget', '5'], '--retry-budget: Write a duration'],
    [['run', '--now', 'today'], '--now: "today" is not a time'],
    [['run', '--mirror', 'example.org'], '--mirror takes two origins'],
    [['run', '--manifest', 'other.yaml'], 'other.yaml: There is no such file'],
    [['run', '--release', '1999'], 'Known, newest first: 2023'],
    [['replay', 'hr/pay'], 'Nothing has been downloaded yet'],
  ])('%j', async (args, message) => {
    const { landfall } = await site();
    expect(await landfall(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });

  test('check gives file and line, and asks for a contact', async () => {
    const { landfall, write } = project({ datasets: [entry('pay', 'https://example.org/pay.csv', { shedule: 1 })] });
    expect(await landfall('check')).toMatchObject({
      code: 2,
      stderr: 'manifest.yaml:6: shedule: Unknown field. Did you mean schedule?\n',
    });
    write({ datasets: [entry('pay', 'https://example.org/pay.csv')] });
    expect(JSON.parse((await landfall('check', '--json')).stdout).error.code).toBe('missing_contact');
    write({ contact: 'team@example.org', datasets: [entry('pay', 'https://example.org/pay.csv')] });
    expect(await landfall('check')).toMatchObject({ code: 0, stdout: expect.stringContaining('is valid: 1 dataset') });
  });
});

test('a secret comes from the environment', async () => {
  const { origin, requests } = await serve(() => ({ json: [{ id: 1 }] }));
  const manifest = {
    datasets: [
      entry('api', origin, { expected_format: 'json', api: { auth: { type: 'bearer', secret: 'HR_TOKEN' } } }),
    ],
  };
  expect(await project(manifest).landfall('run')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('environment variable HR_TOKEN'),
  });
  await project(manifest, { HR_TOKEN: 'the-value' }).landfall('run');
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer the-value']);
});

test('a file downloaded by hand takes the same path, and its receipt says how it came', async () => {
  const { landfall, folder, store, requests } = await site();
  for (const name of ['pay-2022 (1).csv', 'download.csv']) writeFileSync(join(folder, name), TABLE);
  expect(await landfall('run', 'hr/pay', '--file', 'pay-2022 (1).csv')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/published +2 rows +2022/),
  });
  const [receipt] = readdirSync(join(store, 'receipts'), { recursive: true }).filter((name) => name.endsWith('.json'));
  expect(JSON.parse(readFileSync(join(store, 'receipts', receipt), 'utf8'))).toMatchObject({
    obtained: 'by_hand',
    file_name: 'pay-2022 (1).csv',
    url: null,
  });

  expect((await landfall('run', 'hr/pay', '--file', 'download.csv')).stderr).toContain('Add --release ID');
  expect((await landfall('run', 'hr/pay', '--file', 'download.csv', '--release', '2022')).stdout).toContain(
    'unchanged',
  );
  expect(await landfall('run', 'hr/pay', '--file', 'download.csv', '--release', 'May2022')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('such as 2023'),
  });
  expect(await landfall('run', 'hr/pay', '--file', 'absent.csv')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no such file'),
  });
  expect(requests).toEqual([]);
});

describe('diff', () => {
  const REVISED = 'id,name,pay\n01,"Ann, Jr.",10\n03,Cy,\n';

  test('gives key, column, old and new value, and calls out a silent revision', async () => {
    const { landfall, files } = await site({ primary_key: ['id'] });
    await landfall('run');
    expect(await landfall('diff', 'hr/pay')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('no earlier release'),
    });
    files['/pay-2023.csv'] = REVISED;
    await landfall('run');
    await landfall('run', '--force');
    const { stdout, stderr } = await landfall('diff', 'hr/pay');
    expect(stderr).toBe('hr/pay: silent revision of 2023: 1 added, 1 removed, 1 changed\n');
    expect(stdout.split('\n')).toEqual([
      'key,column,old_value,new_value,change',
      '01,name,Ann,"Ann, Jr.",changed',
      '03,id,,03,added',
      '03,name,,Cy,added',
      '02,id,02,,removed',
      '02,name,Bo,,removed',
      '02,pay,20,,removed',
      '',
    ]);
  });

  test('without a key compares whole rows, repeats included, with a release that was backfilled later', async () => {
    const { landfall, files } = await site();
    await landfall('run');
    files['/pay-2022.csv'] = `${TABLE}02,Bo,20\n`;
    await landfall('run', '--release', '2022');
    expect(await landfall('diff', 'hr/pay')).toMatchObject({
      stderr: 'hr/pay: 2022 to 2023: 0 added, 1 removed, 0 changed\n',
      stdout: 'key,column,old_value,new_value,change\n#1,id,02,,removed\n#1,name,Bo,,removed\n#1,pay,20,,removed\n',
    });
  });
});

test('the command that accepts a drift can be pasted, and an alias lines its releases up', async () => {
  const { landfall, files, write, origin } = await site();
  const flags = ['--store', 'lake'];
  await landfall('run', ...flags);
  files['/pay-2024.csv'] = TABLE.replace(/,\w+$/gm, '');
  const command = /landfall(?:\.js)? (replay .*)/.exec((await landfall('run', ...flags)).stderr)[1];
  expect(await landfall(...command.split(' '))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('published'),
  });

  write({
    datasets: [
      entry('pay', `${origin}/pay-2024.csv`, {
        release: { pattern: 'pay-(\\d+)' },
        columns: { who: { aliases: ['name'] } },
      }),
    ],
  });
  await landfall('replay', 'hr/pay', ...flags);
  expect((await landfall('export', 'hr/pay', '--release', 'all', ...flags)).stdout).toMatch(
    /^source_release_id,id,who,pay\n2023,01,Ann,10\n/,
  );
  expect((await landfall('diff', 'hr/pay', ...flags)).stderr).toMatch(/^hr\/pay: 2023 to 2024: 0 added, 0 removed/);
});

test('export lines all releases up by column name, and lists them for an unknown one', async () => {
  const { landfall, files, folder } = await site();
  files['/pay-2022.csv'] = 'name,id,old\nDi,04,x\n';
  await landfall('run');
  await landfall('run', '--release', '2022');
  rmSync(join(folder, 'manifest.yaml'));
  expect((await landfall('export', 'hr/pay', '--release', 'all')).stdout).toBe(
    'source_release_id,id,name,pay,old\n2022,04,Di,,x\n2023,01,Ann,10,\n2023,02,Bo,20,\n',
  );
  expect((await landfall('export', 'hr/pay', '--release', '2022')).stdout).toBe(files['/pay-2022.csv']);
  expect(await landfall('export', 'hr/pay', '--release', '2021')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('2023, 2022'),
  });
});

test('the demo lands a cross-tab, a workbook, an API and a database, can be repeated, and spares other files', async () => {
  const { landfall, folder } = project();
  const flags = ['--store', '.landfall-demo'];
  expect(await landfall('demo')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /synthetic[^]*Damson +2025 +Exports +\(D\)[^]*cargo  quarantined[^]*36 → 24 rows[^]*silent revision[^]*quarantined[^]*Where everything landed[^]*\n2024 +5 .*\n2025 +6 /,
    ),
  });
  const { runs } = JSON.parse((await landfall('demo', '--json')).stdout);
  expect(runs).toHaveLength(10);
  expect(runs[9].datasets.map(({ dataset_name, rows }) => `${dataset_name} ${rows}`)).toEqual([
    'database.areas 4',
    'database.occupations 6',
    'database.harbour_dues 3',
  ]);
  const [header, line] = (await landfall('audit', 'example/events', ...flags)).stdout.split('\n');
  expect(header).toMatch(
    /^pages,requests,retries,rate_limit_responses,input_records,published_records,duplicates_removed,status,run_id,/,
  );
  expect(line).toMatch(/^3,5,2,1,8,7,1,published,/);
  expect(await landfall('verify', ...flags)).toMatchObject({ code: 0 });

  writeFileSync(join(folder, 'notes.txt'), 'mine');
  expect(await landfall('demo', '--store', '.')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not the demo's"),
  });
});
