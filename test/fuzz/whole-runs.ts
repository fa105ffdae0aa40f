import assert from 'node:assert/strict';
import fc from 'fast-check';
import { runLocally } from '../../bin/local/loop.ts';
import { checkpointsIn, hostSlotsIn } from '../../lambdas/adapters/local/tables.ts';
import { CommitLog } from '../../lambdas/lake/commit-log.ts';
import { rowsOf } from '../../lambdas/lake/tables.ts';
import { verifyDataset } from '../../lambdas/lake/verify.ts';
import { buildProduct, type Product } from '../simulation/build.ts';
import { collect } from '../support/convert.ts';
import { mutatedFiles } from '../support/fuzz.ts';
import { parseManifest } from '../support/manifest.ts';
import { MemoryStore } from '../support/memory-store.ts';
import { Roles } from '../support/roles.ts';
import { RECORDS, textsIn } from './json-files.ts';
import { mutatedJson } from './mutate.ts';
import type { Target } from './target.ts';

const DATASET = { source_name: 'agency', dataset_name: 'data' };
const NOW = Date.parse('2026-08-06T00:00:00Z');
const SECRET = 'key_of_the_agency';

/** Runs every step. Either a whole table is published, or the source is blamed and a consumer sees nothing. */
async function publishedOrRefused(
  run: typeof runLocally,
  fields: object,
  objects: MemoryStore,
  input = {},
  network = {},
) {
  const entry = { ...DATASET, dataset_url: 'https://agency.example/data', ...fields };
  const manifest = parseManifest(JSON.stringify({ contact: 'team@example.org', datasets: [entry] }), 'manifest.yaml');
  const checkpoints = checkpointsIn(objects);
  const surroundings = {
    objects,
    checkpoints,
    hostSlots: hostSlotsIn(objects),
    secrets: { read: async () => SECRET },
    network: { mirrors: new Map(), resolve: () => assert.fail('The fuzzer resolved a name'), ...network },
    clock: { now: () => NOW, sleep: async () => {} },
    deadline: Infinity,
  };
  const listener = { planned() {}, progress() {}, notice() {} };
  const roles = new Roles();
  const { datasets } = await run({ input, manifest, runId: 'fuzz', now: NOW }, surroundings, listener, roles.assume);
  roles.throwIfDenied();
  const { error } = datasets[0]!;

  for (const key of objects.keysUnder('')) assert.ok(!objects.text(key)!.includes(SECRET), `The secret is in ${key}`);
  assert.notDeepEqual(objects.keysUnder('raw/'), []);
  if (error) {
    assert.equal(error.kind, 'source', error.message);
    const visible = ['commits/', 'latest/', 'checkpoints/', 'data/'].flatMap((prefix) => objects.keysUnder(prefix));
    assert.deepEqual(visible, []);
    return { outcome: error.code };
  }
  assert.deepEqual((await verifyDataset(objects, checkpoints, DATASET)).problems, []);
  const commit = await new CommitLog(objects, DATASET).read(1);
  const rows = await collect(rowsOf(objects, commit.files[0]!));
  assert.equal(rows.length, commit.rows);
  assert.equal(rows.length + commit.evidence.duplicates_removed, commit.evidence.input_records);
  return { outcome: 'table', commit, rows };
}

/** A damaged file is of whatever format its first bytes and names suggest. */
function formatOf(bytes: Buffer) {
  if (bytes.includes('a.csv')) return 'csv_in_zip';
  return bytes.includes('xl/') || bytes[0] === 0xd0 ? 'xlsx' : 'text';
}

export const fileRuns: Target = {
  inputs: mutatedFiles,
  async read({ bytes, settings }) {
    const objects = new MemoryStore();
    const file = { key: 'staging/upload', name: 'download' };
    await objects.put(file.key, bytes);
    const fields = { expected_format: formatOf(Buffer.from(bytes)), ...settings };
    return (await publishedOrRefused(runLocally, fields, objects, { file })).outcome;
  },
};

const PAGE = `{"items":[${RECORDS.join(',')}],"total":2,"more":false,"next":"c2","link":"/data?p=2","key":"${SECRET}"}`;
const LAST_PAGE = '{"items":[],"total":2,"more":false,"next":null,"link":null}';
const WINDOW = { query: { from: '{window.start}', to: '{window.end}' }, window: { field: 'at', start: '2026-08-05' } };
const APIS = [
  { pagination: { type: 'cursor', param: 'cursor', next_cursor: 'next' }, ...WINDOW },
  { pagination: { type: 'link', next_url: 'link' } },
  { pagination: { type: 'offset', param: 'offset', total: 'total' } },
  { pagination: { type: 'page', param: 'page', has_more: 'more' }, parent_fields: ['total'] },
  { pagination: { type: 'keyset', params: { after: 'id' } } },
];

let simulated: Promise<Product> | undefined;

/** The first page is damaged. These runs use the simulation's bundle, which opens no connection. */
export const apiRuns: Target<{ page: string; api: object }> = {
  inputs: fc.record({ page: mutatedJson(PAGE), api: fc.constantFrom(...APIS) }),
  async read({ page, api }) {
    const product = await (simulated ??= buildProduct());
    const pages = [page];
    const answer = async () => ({ status: 200, headers: {}, body: pages.shift() ?? LAST_PAGE });
    const fields = {
      expected_format: 'json',
      primary_key: ['id'],
      api: { auth: { type: 'bearer', secret: 'KEY' }, records: 'items', ...api },
    };
    const { outcome, commit, rows } = await publishedOrRefused(
      product.runLocally,
      fields,
      new MemoryStore(),
      {},
      { answer },
    );
    if (!commit) return outcome;

    const records = JSON.parse(page.replaceAll(SECRET, 'REDACTED').replace(/^\uFEFF/, '')).items ?? [];
    assert.equal(commit.evidence.input_records, records.length);
    for (const value of rows.length === records.length ? records.flatMap(textsIn) : [])
      assert.ok(rows.flat().includes(value), `${JSON.stringify(value)} is lost`);
    return outcome;
  },
};
