import { describe, expect, test } from 'vitest';
import { runLocally } from '../../../bin/local/loop.ts';
import { conditionOf } from '../../../bin/status/condition.ts';
import { hostSlotsIn } from '../../../lambdas/adapters/local/tables.ts';
import { describeProblem } from '../../../lambdas/advice.ts';
import { directNetwork } from '../../../lambdas/http/network.ts';
import { newRunId } from '../../../lambdas/steps/plan.ts';
import { allRows, withEngine } from '../../../lambdas/table/duckdb/engine.ts';
import { apiSource } from '../../support/api.ts';
import { lakeFor, temporaryFolder } from '../../support/lake.ts';
import { answer, expectNoLeak, runEverything, SECRET } from '../../support/leaky-agency.ts';
import { parseManifest } from '../../support/manifest.ts';
import { Roles } from '../../support/roles.ts';
import { serve } from '../../support/server.ts';
import { keysHolding } from '../../support/unpacked.ts';

test('no secret or cookie is kept, and a cell stays with the data, whatever the source and the failure', async () => {
  const { origin } = await serve(({ url }) => answer(url));
  const { objects, checkpoints, clock } = lakeFor({});
  const [roles, logs, events] = [new Roles(), [], []];
  const services = {
    objects,
    checkpoints,
    clock,
    hostSlots: hostSlotsIn(objects),
    secrets: { read: async () => SECRET },
    network: directNetwork,
    deadline: Infinity,
    events: { announce: async (event) => void events.push(event) },
  };
  const log = (...words) => void logs.push(words);
  function run(input, written) {
    const [manifest, now] = [parseManifest(JSON.stringify(written), 'manifest.yaml'), clock.now()];
    const listener = { planned: log, progress: log, notice: log };
    return runLocally({ input, manifest, runId: newRunId(now), now }, services, listener, roles.assume);
  }
  await runEverything({ origin, objects, run });
  roles.throwIfDenied();
  expect(events.length).toBeGreaterThan(10);
  await expectNoLeak(objects, { logs, events });
});

test("an error of DuckDB's that nobody foresaw has the cell as its sample", async () => {
  const failing = withEngine(temporaryFolder(), (engine) => allRows(engine, "SELECT 'Alder'::INTEGER"));
  await expect(failing).rejects.toMatchObject({
    message: 'DuckDB failed on a cell (Conversion Error).',
    samples: [{ value: expect.stringContaining('Alder') }],
  });
});

describe('a failure that refuses no batch', () => {
  async function expectOnlyInQuarantine(lake, { status, error }, cell) {
    expect(status).toBe('failed');
    expect(await lake.shown(error)).toContain(cell);
    const isRecord = (key) => !/^(raw|staging|data|snapshots|current)\//.test(key);
    expect((await keysHolding(lake.objects, cell)).filter(isRecord)).toEqual([error.samples_key]);
    expect(error.samples_key).toMatch(/^quarantine\/test\/data\//);
    const { last } = await conditionOf(lake.objects, { source_name: 'test', dataset_name: 'data' }, lake.clock.now());
    expect(describeProblem(last.error)).toContain(cell);

    // Once the samples have expired, the failure is still shown.
    await lake.objects.delete(error.samples_key);
    expect(await lake.shown(error)).toContain(error.message);
  }

  test('has its cell under quarantine/ alone, when the result of sql does not fit its type', async () => {
    const { origin } = await serve(() => ({ body: 'id,year\na,123456\n' }));
    const lake = lakeFor({
      dataset_url: origin,
      expected_format: 'csv',
      sql: 'SELECT make_date(year, 1, 1) AS day FROM source',
    });
    await expectOnlyInQuarantine(lake, await lake.run(), '123456-01-01');
  });

  test('has its cell under quarantine/ alone, when windows that are kept do not fit an edit', async () => {
    const api = { records: 'items', query: { from: '{window.start}', to: '{window.end}' } };
    const window = { field: 'at', start: '2026-08-01' };
    const json = { items: [{ id: 1, at: '2026-08-01T10:00:00Z', seen: 'Zqxjmarked' }] };
    const { lake } = await apiSource(() => ({ json }), { ...api, window });
    await lake.run({}, { now: '2026-08-02' });
    for (const key of await lake.keys('raw/')) await lake.objects.delete(key);
    json.items = [{ id: 2, at: '2026-08-02T10:00:00Z', seen: '2026-08-02T10:00:00Z' }];
    const entry = { api: { ...api, window: { ...window, field: 'seen' } } };
    await expectOnlyInQuarantine(
      lake,
      await lake.run({ keep_history: true }, { entry, now: '2026-08-03' }),
      'Zqxjmarked',
    );
  });
});
