import { describe, expect, test } from 'vitest';
import { intercepted } from '../../support/lake.ts';
import { calendar, dated, listing, outcomes, permits, redirect } from './site.ts';

const YEARS = [2021, 2022, 2023, 2024];
const at = { now: '2024-12-01' };

describe.each([
  ['a listing', (files, more) => listing(files, { pattern: '(\\d+)\\.csv' }, more), { pattern: '(\\d+)\\.csv' }],
  ['a calendar', (files, more) => calendar(files, undefined, more), { every: 'year', from: '2021' }],
])('%s', (_, siteOf, rule) => {
  async function landed(fileOf = (year) => dated(permits(year), `${year}-06-01`), more = {}) {
    const files = Object.fromEntries(YEARS.map((year) => [`${year}.csv`, fileOf(year)]));
    const agency = await siteOf(files, more);
    await agency.lake.run({ releases: ['all'] }, at);
    agency.asked();
    return { ...agency, files, asked: () => agency.asked().filter((path) => path !== 'list') };
  }

  test('asks for two old releases in each run, in turn and with validators', async () => {
    const { lake, asked, requests } = await landed();
    expect(outcomes(await lake.run({}, at))).toEqual(['2024 unchanged']);
    expect(requests.at(-1).headers).toHaveProperty('if-none-match');
    expect(asked()).toEqual(['2024.csv', '2023.csv', '2022.csv']);
    await lake.run({}, at);
    expect(asked()).toEqual(['2024.csv', '2021.csv', '2023.csv']);
    await lake.run({}, { ...at, entry: { release: { ...rule, recheck: 0 } } });
    expect(asked()).toEqual(['2024.csv']);
  });

  test.each([{}, { tables: { towns: {} } }])('publishes a revision once, with %j', async (more) => {
    const { lake, files } = await landed(undefined, more);
    files['2021.csv'] = dated(permits(5), '2024-11-01');
    for (let run = 0; run < 4; run++) await lake.run({}, at);
    const batches = lake.summaries.slice(1).flatMap(({ datasets }) => datasets.at(-1).batches);
    expect(batches.filter(({ status }) => status !== 'unchanged')).toMatchObject([
      { source_release_id: '2021', revised: true },
    ]);
    expect((await lake.json((await lake.keys('latest/'))[0])).source_release_id).toBe('2024');
  });

  test('does not store the same bytes again, and sends their newest validators', async () => {
    const { lake, files, requests } = await landed();
    files['2023.csv'] = dated(permits(2023), '2024-11-01');
    for (let run = 0; run < 2; run++) await lake.run({}, at);
    expect([requests.at(-1).headers['if-none-match'], (await lake.keys('raw/')).length]).toEqual([
      files['2023.csv'].headers.etag,
      4,
    ]);
  });

  test.each([
    ['404', { status: 404 }],
    ['500', { status: 500 }],
    ['a web page', '<html><body>This page has moved</body></html>'],
    ['a header alone', 'town,permits\n'],
    ['a redirect to the latest file', redirect('/2024.csv')],
  ])('an old release that now answers %s is no alarm', async (_, answer) => {
    const { lake, files } = await landed();
    files['2022.csv'] = answer;
    const result = await lake.run({}, at);
    expect([result.status, outcomes(result), (await lake.log.head()).seq]).toEqual([
      'unchanged',
      ['2024 unchanged'],
      4,
    ]);
  });

  test('leaves alone a withdrawn release, and a withdrawn revision', async () => {
    const { lake, files, asked } = await landed();
    files['2023.csv'] = dated(permits(5), '2024-11-01');
    await lake.run({}, at);
    await lake.run({ withdraw: { seq: 5 } }, at);
    await lake.run({ withdraw: { release: '2021' } }, at);
    asked();
    expect([outcomes(await lake.run({}, at)), asked()]).toEqual([
      ['2024 unchanged'],
      ['2024.csv', '2023.csv', '2022.csv'],
    ]);
  });
});

test('a release of many parts takes its turn once in 30 days', async () => {
  const states = Array.from({ length: 21 }, (_, state) => state + 1);
  const files = Object.fromEntries(
    [2021, 2022].flatMap((year) => states.map((state) => [`${year}/${state}.csv`, permits(year + state)])),
  );
  const { lake, asked } = await calendar(
    files,
    undefined,
    { request: { for_each: { state: states } } },
    '{release}/{state}.csv',
  );
  const oldParts = async () => {
    await lake.run();
    return asked().filter((path) => path.startsWith('2021')).length;
  };
  expect([await oldParts(), await oldParts()]).toEqual([21, 0]);
  lake.clock.skip(31 * 86_400_000);
  files['2021/7.csv'] = permits(0);
  expect([await oldParts(), await oldParts(), (await lake.log.head()).silent_revision]).toEqual([21, 0, true]);
});

test('a run that stalls in a recheck does not clear the failure of a later run', async () => {
  const files = { '2021.csv': permits(1) };
  const { lake } = await listing(files, { pattern: '(\\d+)\\.csv' });
  await lake.run();
  files['2022.csv'] = permits(2);
  async function before(method, key) {
    if (method !== 'put' || !key.includes('/rechecks/')) return;
    files['2023.csv'] = 'other\nx\n';
    await lake.clock.sleep(1000);
    expect(await lake.run()).toMatchObject({ status: 'quarantined' });
    await lake.clock.sleep(1000);
  }
  await lake.run({}, { objects: intercepted(lake.objects, { before }) });
  expect((await lake.audits()).map(({ status }) => status).sort()).toEqual(['published', 'published', 'quarantined']);
});
