import { expect, test } from 'vitest';
import { runLocally } from '../../../bin/local/loop.ts';
import { checkpointsIn, hostSlotsIn } from '../../../lambdas/adapters/local/tables.ts';
import { systemClock } from '../../../lambdas/clock.ts';
import { newRunId } from '../../../lambdas/steps/plan.ts';
import { parseManifest } from '../../support/manifest.ts';
import { MemoryStore } from '../../support/memory-store.ts';
import { serve } from '../../support/server.ts';

const QUIET = { planned() {}, progress() {}, notice() {} };

/** The bytes that a run reads when none of `count` datasets has changed. Each has a paced host of its own. */
async function bytesRead(count, origin) {
  const hosts = Array.from({ length: count }, (_, at) => `data-${at}.example.org`);
  const datasets = hosts.map((host, at) => ({
    source_name: 'agency',
    dataset_name: `table_${at}`,
    dataset_url: `https://${host}/table.csv`,
    expected_format: 'csv',
  }));
  const paces = Object.fromEntries(hosts.map((host) => [host, { min_interval: '1ms' }]));
  const manifest = parseManifest(
    JSON.stringify({ contact: 'team@example.org', hosts: paces, datasets }),
    'manifest.yaml',
  );
  const objects = new MemoryStore();
  const services = {
    objects,
    checkpoints: checkpointsIn(new MemoryStore()),
    hostSlots: hostSlotsIn(new MemoryStore()),
    network: { mirrors: new Map(hosts.map((host) => [`https://${host}`, origin])) },
    clock: systemClock,
    deadline: Infinity,
  };
  const input = { datasets: datasets.map(({ dataset_name }) => `agency/${dataset_name}`) };
  const run = () => runLocally({ input, manifest, runId: newRunId(Date.now()), now: Date.now() }, services, QUIET);
  await run();

  let bytes = 0;
  const get = objects.get.bind(objects);
  objects.get = async (key) => {
    const found = await get(key);
    bytes += found?.bytes.length ?? 0;
    return found;
  };
  expect(new Set((await run()).datasets.map(({ status }) => status))).toEqual(new Set(['unchanged']));
  return bytes;
}

test(
  'ten times the unchanged datasets read at most twelve times the bytes',
  { timeout: 240_000 },
  async ({ annotate }) => {
    const { origin } = await serve(() => ({ body: 'id,value\n1,2\n' }));
    const [few, many] = [await bytesRead(30, origin), await bytesRead(300, origin)];
    await annotate(`${few} and ${many} bytes`);
    expect(many / few).toBeLessThanOrEqual(12);
  },
);
