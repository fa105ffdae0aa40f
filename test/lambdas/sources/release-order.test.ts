import { describe, expect, test } from 'vitest';
import { proposeDiscover } from '../../../bin/add/propose-discover.ts';
import { doubtsAbout } from '../../../lambdas/lake/release-order.ts';
import { compareReleases, datedId } from '../../../lambdas/lake/releases.ts';
import { releasesOf } from '../modes/support.ts';
import { dated, listing, outcomes, permits, redirect, site } from './site.ts';

const NOW = '2026-06-01';
const at = { now: NOW };
const WHOLE_NAME = { pattern: 't_(.+)\\.csv' };
const count = (from, to) => Array.from({ length: to - from + 1 }, (_, step) => from + step).join(' ');
const filesOf = (names) => Object.fromEntries(names.map((name, place) => [`t_${name}.csv`, permits(place)]));
const doubtOf = (ids, rule = {}) => doubtsAbout(ids.toSorted(compareReleases).at(-1), ids, rule, Date.parse(NOW))[0];

/** Each is oldest first, and natural order puts another than its last on top. */
const MISORDERED = [
  '28-01-2025 25-02-2025 04-03-2025 01-04-2025',
  '11-28-2024 12-27-2024 01-24-2025',
  '2025-28-01 2025-25-02 2025-04-03',
  '15012024 28022024 02032024',
  '280125 250225 110325 080425',
  '102024 112024 122024 012025',
  '11.2024 12.2024 1.2025',
  'Q2_24 Q3_24 Q4_24 Q1_25',
  '3Q24 4Q24 1Q25',
  'Q324 Q424 Q125',
  'Q3_2023-24 Q4_2023-24 Q1_2024-25',
  '1024 1124 1224 0125',
  '10.24 11.24 12.24 1.25',
  '15jan24 14feb24 12mar24',
  'September-2024 October-2024 Nov-2024',
  '98 99 00',
  '12_98 12_99 12_00',
  '9911 9912 0001',
  '97-98 98-99 99-00 00-01',
  'FY9798 FY9899 FY9900 FY0001',
];

const IN_ORDER = [
  '2022 2023 2024',
  '2030 2040 2050',
  '22 23 24',
  '2024-01-02 2024-02-01 2024-02-03',
  '20240102 20240201 20240203',
  '231220 240115 240214',
  '2411 2412 2501',
  '24_10 24_11 24_12 25_01',
  '2024q3 2024q4 2025q1',
  '2022-23 2023-24 2024-25',
  '2223 2324 2425',
  '2017-2021 2018-2022 2019-2023',
  '9.9 9.10 10.0',
  '8.11 8.12 9.10',
  '1.27 1.28 1.30',
  '27_1 27_2 28_0',
  'may-2023 may-2024 may-2025',
  count(1, 12),
  count(20, 35),
  count(101, 215),
  count(1001, 1130),
];

describe('the names alone', () => {
  test.each(MISORDERED)('%s is in doubt, and a format that is offered mends it', (line) => {
    const ids = line.split(' ');
    const { formats } = doubtOf(ids);
    const sorted = (date) => ids.toSorted((a, b) => compareReleases(datedId(a, { date }), datedId(b, { date })));
    expect(formats.map(sorted)).toContainEqual(ids);
  });

  test.each([
    'w52_2024 w01_2025',
    'w52_24 w13_25',
    'H2-2024 H1-2025',
    '28-01-2025_v1 04-03-2025_v2',
    '2025-spring 2025-fall',
    '2025-juin 2025-aout',
    '2024-preliminary 2024',
    'Q4_2024 2025_Q1',
  ])('%s is in doubt, though no format reads it', (line) => {
    const [higher, lower] = line.split(' ');
    expect(doubtOf([higher, lower])).toMatchObject({ higher, lower });
  });

  test.each([...IN_ORDER, '2024-fall 2025-spring', '2024a 2024b', '2024-III 2024-IV', '2024 2024-revised'])(
    '%s is certain',
    (line) => expect(doubtOf(line.split(' '))).toBeUndefined(),
  );

  test('a century that the rule adds is a guess', () => {
    expect(doubtOf(['1997', '1903'], { id: '19$1' }).formats).toEqual(["'19'yy"]);
    expect(doubtOf(['2025', '2030'], { id: '20$1' })).toBeUndefined();
  });

  test("two digits may be next year's, as a fiscal year's are", () => {
    const next = String(new Date().getUTCFullYear() + 1);
    expect(datedId(next.slice(2), { date: 'yy' })).toBe(next);
  });
});

describe('add', () => {
  const propose = (names) =>
    proposeDiscover(
      'http://localhost/',
      names.map((name) => `http://localhost/t_${name}.csv`),
      ['data'],
      Date.parse(NOW),
    );

  test.each([...MISORDERED, ...IN_ORDER.slice(0, -3), 'w51_24 w52_24 w01_25', 'Q4_2022 Q4_2023 Q1_2024'])(
    'proposes a rule for %s that holds when the last appears',
    async (line) => {
      const names = line.split(' ');
      const { fields, missing } = propose(names.slice(0, -1));
      const files = filesOf(names.slice(0, -1));
      const { lake } = await site(files, (origin) => ({
        ...fields,
        discover: { ...fields.discover, page: `${origin}/list` },
      }));
      await lake.run({}, at);
      Object.assign(files, filesOf(names));
      const { error } = await lake.run({}, at);
      // Years up to 99 look like a count, so nothing says to read them as dates until 00 comes.
      const wraps = /00(01|-01)?$/.test(line);
      if (wraps && error)
        await lake.run({}, { ...at, entry: { release: { ...fields.release, ...error.fixes[0].setting.release } } });
      expect([missing, wraps ? undefined : error, await lake.csv()]).toEqual([
        undefined,
        undefined,
        permits(names.length - 1),
      ]);
    },
  );

  test('does not guess between day and month', () => {
    expect(propose(['01-02-2025', '01-03-2025']).missing).toContain('d-M-yyyy or as M-d-yyyy');
    expect(propose(['01-11-2024', '01-12-2024', '01-01-2025'])).toMatchObject({
      releases: ['2024-11-01', '2024-12-01', '2025-01-01'],
      missing: undefined,
    });
  });

  test("keeps a table's own number out of the release", () =>
    expect(propose(['table1_2023', 'table1_2024']).releases).toEqual(['2023', '2024']));
});

describe('a run', () => {
  test('refuses a release that sorts below the current, and the fix renames what has landed', async () => {
    const files = filesOf(['Q3_24', 'Q4_24']);
    const { lake } = await listing(files, WHOLE_NAME);
    expect(outcomes(await lake.run({}, at))).toEqual(['Q4_24 published']);
    Object.assign(files, filesOf(['Q3_24', 'Q4_24', 'Q1_25']));
    const { error } = await lake.run({}, at);
    expect([error.code, (await lake.run({ releases: ['all'] }, at)).error.code]).toEqual([
      'release_order',
      'release_order',
    ]);
    await lake.run({}, { ...at, entry: { release: { ...WHOLE_NAME, ...error.fixes[0].setting.release } } });
    expect([await lake.csv(), await releasesOf(lake)]).toEqual([permits(2), ['2024-Q4', '2025-Q1']]);
  });

  test('mends a rule that put the day before the month, in IDs that look like dates', async () => {
    const rule = { pattern: 't_(\\d+)-(\\d+)-(\\d+)', id: '$3-$1-$2' };
    const files = filesOf(['04-03-2025']);
    const { lake } = await listing(files, rule);
    await lake.run({}, at);
    Object.assign(files, filesOf(['04-03-2025', '25-03-2025', '01-04-2025']));
    const { fixes } = (await lake.run({}, at)).error;
    const mended = { ...at, entry: { release: { ...rule, ...fixes[0].setting.release } } };
    await lake.run(fixes.at(-1).input, mended);
    await lake.run({}, mended);
    expect(await releasesOf(lake)).toEqual(['2025-03-04', '2025-03-25', '2025-04-01']);
  });

  test('refuses to skip releases, even where the newest is not in doubt', async () => {
    const files = filesOf(['11-2023']);
    const { lake } = await listing(files, WHOLE_NAME);
    await lake.run({}, at);
    Object.assign(files, filesOf(['11-2023', '05-2024', '12-2024']));
    expect((await lake.run({}, at)).error.code).toBe('release_order');
  });

  test('lands a release that is named, and says that its place is in doubt', async () => {
    const { lake } = await listing(filesOf(['Q4_24', 'Q1_25']), WHOLE_NAME);
    expect(outcomes(await lake.run({ releases: ['Q1_25'] }, at))).toEqual(['Q1_25 published']);
    expect(lake.notices.join()).toContain('may be the newer');
  });

  test('pays no heed to an old year that was uploaded or linked lately', async () => {
    const files = { 't_2023.csv': dated(permits(1), '2026-05-01'), 't_2024.csv': dated(permits(2), '2025-01-01') };
    const { lake, asked } = await listing(files, WHOLE_NAME);
    await lake.run({}, at);
    files['t_2010.csv'] = dated(permits(0), '2026-05-20');
    expect([outcomes(await lake.run({}, at)), asked()]).toEqual([
      ['2024 unchanged'],
      ['list', 't_2024.csv', 'list', 't_2024.csv'],
    ]);
  });

  test('is not talked into a wrong order by an old file that was uploaded again', async () => {
    const files = { 't_1224.csv': dated(permits(1), '2026-05-01'), 't_0125.csv': dated(permits(2), '2025-02-01') };
    expect((await (await listing(files, WHOLE_NAME)).lake.run({}, at)).error.code).toBe('release_order');
  });

  describe('where two readings are plausible', () => {
    const twoFiles = (first, second) => ({
      't_240325.csv': dated(permits(1), first),
      't_250324.csv': dated(permits(2), second),
    });

    test('Last-Modified settles it, and is asked for once', async () => {
      const { lake, asked } = await listing(twoFiles('2024-03-25', '2025-03-24'), WHOLE_NAME);
      expect([outcomes(await lake.run({}, at)), asked().length]).toEqual([['250324 published'], 4]);
      expect([outcomes(await lake.run({}, at)), asked().length]).toEqual([['250324 unchanged'], 2]);
    });

    test.each([
      ['the other way', '2025-03-24', '2024-03-25'],
      ['of one upload', '2025-06-01T10:00Z', '2025-06-01T10:05Z'],
      ["from long before the name's date", '2020-01-01', '2021-01-01'],
    ])('dates %s do not', async (_, first, second) => {
      const { lake } = await listing(twoFiles(first, second), WHOLE_NAME);
      const { error } = await lake.run({}, at);
      expect(error.code).toBe('release_order');
      await lake.run({}, { ...at, entry: { release: { ...WHOLE_NAME, ...error.fixes.at(-1).setting.release } } });
      expect(await lake.csv()).toBe(permits(2));
    });

    test.each([
      [['240325', '250324'], undefined],
      [['250324', '240325'], 'release_order'],
      [['2025-fall', '2025-winter'], undefined],
      [['2025-summer', '2025-fall'], 'release_order'],
      [['m12', 'm01'], 'release_order'],
    ])('so does the order in which %j appeared', async (names, code) => {
      const files = filesOf(names.slice(0, 1));
      const { lake } = await listing(files, WHOLE_NAME);
      await lake.run({}, at);
      Object.assign(files, filesOf(names));
      expect([(await lake.run({}, at)).error?.code, await lake.csv()]).toEqual([code, permits(code ? 0 : 1)]);
    });
  });

  test('a list of words orders the IDs, and renames those that have landed', async () => {
    const files = filesOf(['2025-été']);
    const rule = { pattern: 't_([^%]+)\\.csv' };
    const { lake } = await listing(files, rule);
    await lake.run({}, at);
    Object.assign(files, filesOf(['2025-été', '2025-Automne']));
    await lake.run({}, { ...at, entry: { release: { ...rule, order: ['printemps', 'été', 'automne'] } } });
    expect([await lake.csv(), await releasesOf(lake)]).toEqual([permits(1), ['2025-02', '2025-03']]);
  });

  test.each(['01-04-2025', '15-04-2025'])(
    'a format with day and month swapped is refused when %s appears',
    async (name) => {
      const files = filesOf(['04-03-2025']);
      const { lake } = await listing(files, { ...WHOLE_NAME, date: 'MM-dd-yyyy' });
      await lake.run({}, at);
      Object.assign(files, filesOf(['04-03-2025', name]));
      const { fixes } = (await lake.run({}, at)).error;
      const mended = { ...at, entry: { release: { ...WHOLE_NAME, ...fixes[0].setting.release } } };
      await lake.run(fixes.at(-1).input, mended);
      await lake.run({}, mended);
      expect([await lake.csv(), (await releasesOf(lake))[0]]).toEqual([permits(1), '2025-03-04']);
    },
  );

  test('without a listing, a new release is held to the same order', async () => {
    const files = { ...filesOf(['12-2024', '01-2025']), latest: redirect('/t_12-2024.csv') };
    const { lake } = await site(files, (origin) => ({ dataset_url: `${origin}/latest`, release: WHOLE_NAME }));
    await lake.run({}, at);
    files.latest = redirect('/t_01-2025.csv');
    expect((await lake.run({}, at)).error.code).toBe('release_order');
  });
});

test("a file whose name tells no release does not take the place of dataset_url's", async () => {
  const { lake } = await site(filesOf(['2024']), (origin) => ({
    dataset_url: `${origin}/t_2024.csv`,
    release: WHOLE_NAME,
  }));
  await lake.run();
  const file = { key: 'staging/_uploads/one/file', name: 'download.csv' };
  await lake.objects.put(file.key, Buffer.from(permits(9)));
  expect((await lake.run({ file })).error.code).toBe('no_release');
  expect(outcomes(await lake.run({ file, releases: ['2025'] }))).toEqual(['2025 published']);
});
