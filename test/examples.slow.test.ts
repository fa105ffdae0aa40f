import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openDatasets } from '../bin/cli/open-target.ts';
import { runLocally } from '../bin/local/loop.ts';
import { withQuery } from '../bin/query/engine.ts';
import { FolderStore } from '../lambdas/adapters/local/folder-store.ts';
import { checkpointsIn, hostSlotsIn } from '../lambdas/adapters/local/tables.ts';
import { newRunId } from '../lambdas/steps/plan.ts';
import { censusMock } from './lambdas/manifest/presets/mocks/census.ts';
import { regulationsGovMock } from './lambdas/manifest/presets/mocks/regulations-gov.ts';
import { byFormat, csv, sdmxMock } from './lambdas/manifest/presets/mocks/sdmx.ts';
import { socrataMock } from './lambdas/manifest/presets/mocks/socrata.ts';
import { worldBankMock } from './lambdas/manifest/presets/mocks/world-bank.ts';
import { KEY } from './lambdas/manifest/presets/support.ts';
import { ROOT } from './support/cli.ts';
import { hasCorpus, SHARED } from './support/corpus.ts';
import { corpusSite } from './support/corpus-site.ts';
import { collect, skippingClock, temporaryFolder } from './support/lake.ts';
import { parseManifest } from './support/manifest.ts';
import { Roles } from './support/roles.ts';
import { serve } from './support/server.ts';

const FOLDER = join(ROOT, 'examples');
const NOW = Date.parse('2026-01-03T12:00:00Z');

const lastSegment = (url) => url.pathname.split('/').at(-1);
const rule = (documentId) => ({ documentId, lastModifiedDate: '2026-01-02T15:00:00Z' });
const listOfRules = regulationsGovMock([rule('EPA-1'), rule('EPA-2')], { key: KEY });
const county = (state, income) => ({ NAME: 'A county', B19013_001E: income, state, county: '001' });

/** Each example's source, as a corpus `file` or a `mock`, and a query with the one row that it must give. */
const TREASURY = 'world/files/treasury_daily-rates.csv';
const corpusFile = (name) => readFileSync(join(SHARED, 'corpus', name));

const EXAMPLES = {
  'noaa-co2': {
    file: 'world/files/noaa_co2_annmean_mlo.csv',
    sql: 'SELECT mean FROM noaa__co2 WHERE year = 1959',
    row: '315.98',
  },
  'ecb-exchange-rates': {
    file: 'world/files/ecb_eurofxref-hist.zip',
    sql: "SELECT count(*), max(per_euro) FILTER (date = '2017-09-29' AND currency = 'USD') FROM ecb__exchange_rates",
    row: '149805 1.1806',
  },
  'eurostat-population': {
    file: 'world/files/eurostat_tps00001.tsv.gz',
    sql: "SELECT people, people_flag FROM eurostat__population WHERE geo = 'AD' AND year = 2018",
    row: '74794 e',
  },
  'bea-state-gdp': {
    file: 'bundles/SAGDP.zip',
    sql: "SELECT count(DISTINCT geo_fips), max(millions) FILTER (geo_fips = '06000') FROM bea__state_gdp",
    row: '3 3862171.4',
  },
  'onet-database': {
    file: 'bundles/db_27_0_text.zip',
    sql: `SELECT DISTINCT o.title, job_zone FROM onet__database__occupations o
      JOIN onet__database__job_zones USING (onet_soc_code) JOIN onet__database__tasks USING (onet_soc_code)
      WHERE onet_soc_code = '11-1011.00'`,
    row: 'Chief Executives 5',
  },
  'bls-wages': {
    file: 'files/soc_2018_definitions.xlsx',
    mock: ({ url }) => corpusSite()[url.pathname],
    sql: "SELECT a_mean, left(definition, 9) FROM ours__wages WHERE occ_code = '11-1011'",
    row: '258900 Determine',
  },
  // The corpus has one year, which stands in for each. Blank lines keep a year from passing for the one before, served again.
  'treasury-yields': {
    file: TREASURY,
    mock: ({ url }) => ({ body: corpusFile(TREASURY) + '\n'.repeat(/20(\d\d)/.exec(url.href)[1]) }),
    sql: `SELECT list(source_release_id ORDER BY source_release_id), max(percent) FROM treasury__yields__history
      WHERE date = '2000-12-29' AND maturity = '10 Yr'`,
    row: '[2024, 2025, 2026] 5.12',
  },
  'census-lodes': {
    mock: ({ url }) => {
      const fips = { de: 10, ri: 44, vt: 50 }[lastSegment(url).slice(0, 2)];
      return { body: gzipSync(`w_geocode,C000,CA01,createdate\n${fips}0010401001000,${fips},3,20231016\n`) };
    },
    sql: 'SELECT sum(jobs), max(_part), typeof(max(w_geocode)) FROM census__workplace_jobs',
    row: '104 vt VARCHAR',
  },
  'eurostat-unemployment': {
    mock: (request) => {
      const header = 'DATAFLOW,LAST UPDATE,freq,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG';
      const rows = [`M,${lastSegment(request.url).slice(-2)},2025-11,6.5,`];
      return sdmxMock(byFormat('SDMX-CSV'), csv(header, 'ESTAT:UNE_RT_M(1.0),01/01/26 23:00:00,', rows))(request);
    },
    sql: 'SELECT list(geo ORDER BY geo), sum(obs_value) FROM eurostat__unemployment',
    row: '[DE, ES, FR] 19.5',
  },
  'world-bank-population': {
    mock: worldBankMock(
      ['2023', '2024'].map((year) => ['FR', year, 100]),
      { maxPage: 1 },
    ),
    sql: 'SELECT count(*), sum(value)::INTEGER FROM world_bank__population',
    row: '2 200',
  },
  'census-county-income': {
    mock: censusMock([county('06', '90000'), county('36', '-666666666')], { key: KEY }),
    sql: 'SELECT count(*), sum(median_income), min(state) FROM census__county_income',
    row: '2 90000 06',
  },
  'regulations-gov-rules': {
    mock: (request) => {
      const id = lastSegment(request.url);
      if (id === 'documents') return listOfRules(request);
      if (request.headers['x-api-key'] !== KEY) return { status: 403 };
      return { json: { data: { id, attributes: { pageCount: 7 } } } };
    },
    sql: 'SELECT sum(attributes_pagecount) FROM regulations_gov__rules JOIN regulations_gov__rule_details USING (id)',
    row: '14',
  },
  'nyc-311': {
    mock: socrataMock(
      [1, 2].map((day) => ({
        ':id': `row-${day}`,
        unique_key: `${day}`,
        created_date: `2026-01-0${day}T10:00:00.000`,
      })),
    ),
    sql: 'SELECT count(*) FROM nyc__service_requests',
    row: '2',
  },
};

/** Runs every dataset of the manifest, with each of its hosts mirrored and no other name resolved. */
async function land(path, store, handler) {
  const manifest = parseManifest(`contact: team@example.org\n${readFileSync(path, 'utf8')}`, path);
  const { origin } = await serve(handler);
  const mirrors = new Map(manifest.datasets.map(({ dataset_url }) => [new URL(dataset_url).origin, origin]));
  const [objects, roles] = [new FolderStore(store), new Roles()];
  const summary = await runLocally(
    { input: {}, manifest, runId: newRunId(NOW), now: NOW },
    {
      objects,
      checkpoints: checkpointsIn(objects),
      hostSlots: hostSlotsIn(objects),
      secrets: { read: async () => KEY },
      network: { mirrors, resolve: (name) => Promise.reject(new Error(`${name} has no mirror`)) },
      clock: skippingClock(),
      deadline: Infinity,
    },
    { planned() {}, progress() {}, notice() {} },
    roles.assume,
  );
  roles.throwIfDenied();
  return summary.datasets;
}

test('every example is run here, and listed in its README', () => {
  const files = readdirSync(FOLDER).filter((name) => name.endsWith('.yaml'));
  expect(new Set(files)).toEqual(new Set(Object.keys(EXAMPLES).map((name) => `${name}.yaml`)));
  const readme = readFileSync(join(FOLDER, 'README.md'), 'utf8');
  expect(files.filter((name) => !readme.includes(`](${name})`))).toEqual([]);
});

test.for(Object.entries(EXAMPLES))('%s lands', async ([name, { file, mock, sql, row }], { skip }) => {
  if (file && !hasCorpus) skip('../shared/corpus is absent');
  const [manifest, store] = [join(FOLDER, `${name}.yaml`), temporaryFolder()];
  const landed = await land(manifest, store, mock ?? (() => ({ body: corpusFile(file) })));
  expect(landed.filter(({ status }) => status !== 'published')).toEqual([]);

  const [target, datasets] = await openDatasets({ manifest, store }, []);
  const rows = await withQuery({ sql, target, datasets }, temporaryFolder(), (result) => collect(result.rows()));
  expect(rows.flat().map((cells) => cells.join(' '))).toEqual([row]);
});
