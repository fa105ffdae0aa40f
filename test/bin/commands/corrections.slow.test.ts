import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../support/cli.ts';
import {
  asVersion1,
  changingFile,
  dailyRows,
  day,
  tableOf,
  windowedApi,
  windowedEntry,
} from '../../lambdas/modes/support.ts';

const NAMES = { source_name: 'test', dataset_name: 'data' };
const now = () => new Date().toISOString();

test('withdraw takes a revision out of export and diff, and --as-of still shows what readers had', async () => {
  const { origin, site } = await changingFile();
  const { landfall } = project({ datasets: [{ ...NAMES, dataset_url: `${origin}/f.csv`, expected_format: 'csv' }] });
  for (site.body of [tableOf(5), tableOf(0)]) await landfall('run');
  const then = now();

  expect(await landfall('withdraw', 'test/data')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('either a release or a seq'),
  });
  expect(await landfall('withdraw', 'test/data', '--seq', '2', '--reason', 'All zero')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/withdrawn .* is current/),
  });
  expect((await landfall('export', 'test/data', '--release', 'all')).stdout).toMatch(
    /^source_release_id,id,value\n\w+,a,5\n$/,
  );
  expect((await landfall('diff', 'test/data')).stdout).not.toContain(',0,');
  expect((await landfall('export', 'test/data', '--as-of', then)).stdout).toBe(tableOf(0));
  expect(await landfall('export', 'test/data', '--as-of', '2001-01-01')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Nothing was published'),
  });
  expect(await landfall('verify')).toMatchObject({ code: 0, stdout: expect.stringContaining('withdrew commit 2') });
});

test.each([false, true])('--as-of rebuilds a snapshot that is gone (in a version 1 store: %s)', async (isOld) => {
  const rows = [...dailyRows(3, 2), { id: 'r1', at: day(2), note: 'revised' }, { id: 'r2', at: day(3), note: 'later' }];
  const { origin } = await windowedApi(rows);
  const entry = {
    ...NAMES,
    dataset_url: origin,
    expected_format: 'json',
    primary_key: ['id'],
    outputs: ['csv', 'parquet'],
    ...windowedEntry(),
  };
  const { landfall, store, folder } = project({ datasets: [entry] });
  await landfall('run', '--now', day(2));
  const merged = await landfall('run', '--now', day(3));
  expect(merged.stdout).toMatch(/merged +4 rows .* 2 added, 0 removed, 1 changed/);
  const [then, { stdout: table }] = [now(), await landfall('export', 'test/data')];
  await landfall('run', '--now', day(4));
  rmSync(join(store, 'snapshots/test/data/0000000004'), { recursive: true });
  if (isOld) asVersion1({ folder: store });

  expect((await landfall('export', 'test/data', '--as-of', then)).stdout).toBe(table);
  await landfall('export', 'test/data', '--as-of', then, '--out', 'then.parquet');
  expect(readFileSync(join(folder, 'then.parquet'), 'latin1')).toMatch(/^PAR1/);
});

test.each(['--restart', '--keep-history'])("entry_changed's advice %s works when it is pasted", async (flag) => {
  const { origin } = await windowedApi(dailyRows(1, 2, (_, at) => ({ state: at ? 'TX' : 'CA' })));
  const manifest = (state) => ({
    datasets: [
      {
        ...NAMES,
        dataset_url: origin,
        expected_format: 'json',
        primary_key: ['id'],
        ...windowedEntry({ query: { state }, window: { step: '3650d' } }),
      },
    ],
  });
  const { landfall, write } = project(manifest('CA'));
  await landfall('run', '--store', 'lake');
  write(manifest('TX'));
  const { code, stderr } = await landfall('run', '--store', 'lake');
  expect(code).toBe(1);

  const advice = [...stderr.matchAll(/`[^`]*\/landfall\.js'? ([^`]+)`/g)].find(([command]) =>
    command.includes(flag),
  )[1];
  expect(await landfall(...advice.split(' '))).toMatchObject({ code: 0 });
  expect((await landfall('export', 'test/data', '--store', 'lake')).stdout).toContain(
    flag === '--restart' ? 'TX' : 'CA',
  );
  expect(await landfall('run', '--store', 'lake')).toMatchObject({ code: 0 });
});
