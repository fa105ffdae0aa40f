import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { millis } from '../../../../lambdas/manifest/fields.ts';
import { parseManifest } from '../../../support/manifest.ts';
import { nvdMock } from './mocks/nvd.ts';
import { auth, except, KEY, lakeOn, sorted, times } from './support.ts';

const cves = times(2010, (at) => ({ id: `CVE-2026-${at}`, lastModified: `2026-0${1 + (at % 7)}-15T23:59:59.500` }));
const mock = nvdMock(cves, { key: KEY });
const lakeWith = (handler, api, key?) =>
  lakeOn('https://services.nvd.nist.gov', handler, { api: { preset: 'nvd', auth, ...api } }, key);

it('pages to the total, and waits out the 403 that means throttling', async () => {
  const lake = await lakeWith(except(mock, { 2: { status: 403 } }), {});
  expect(sorted(await lake.published(), 'cve.id')).toEqual(sorted(cves, 'id'));
  expect(lake.sent('startIndex')).toEqual(['0', '1999', '1999']);
  expect(lake.clock.sleeps).toContain(30_000);
});

it('covers seven months in ranges that NVD accepts, with the offset encoded once', async () => {
  const lake = await lakeWith(mock, { window: { start: '2026-01-01' } });
  expect(sorted(await lake.published(), 'cve.id')).toEqual(sorted(cves, 'id'));
  expect(lake.requests[0].url.search).toContain('lastModEndDate=2026-03-31T23%3A59%3A59.999%2B00%3A00');
});

it.for([
  ['a bad key', {}, 'CANARY-expired', 'Invalid apiKey'],
  ['a range that is too long', { window: { start: '2026-01-01', step: '121d' } }, KEY, 'cannot exceed 120 days'],
])('shows the header that explains the empty 404 for %s', async ([, api, key, reason]) => {
  expect((await (await lakeWith(mock, api, key)).refused()).message).toContain(reason);
});

it('waits for a reply twice as long as one takes on a bad day, whatever the defaults say', () => {
  const datasets = [{ source_name: 'nist', dataset_name: 'cves', api: { preset: 'nvd' } }];
  const [entry] = parseManifest(
    stringify({ defaults: { timeout: { read: '30s' } }, datasets }),
    'manifest.yaml',
  ).datasets;
  expect(millis(entry.timeout.read)).toBeGreaterThan(90_000);
});
