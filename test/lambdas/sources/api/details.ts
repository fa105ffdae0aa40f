import { expect } from 'vitest';
import { stringify } from 'yaml';
import { runLocally } from '../../../../bin/local/loop.ts';
import { hostSlotsIn } from '../../../../lambdas/adapters/local/tables.ts';
import { directNetwork } from '../../../../lambdas/http/network.ts';
import { newRunId } from '../../../../lambdas/steps/plan.ts';
import { lakeFor } from '../../../support/lake.ts';
import { parseManifest } from '../../../support/manifest.ts';
import { Roles } from '../../../support/roles.ts';
import { serve } from '../../../support/server.ts';

/**
 * test/list is a list of documents, and test/data asks for each one. A test changes `agency.list`, and gives
 * `agency.answers` for an ID. `run` gives the child's summary, with the IDs that it `asked` for.
 */
export async function listAndDetail(list, { child = {}, api = {}, parent = {}, roles = new Roles() } = {}) {
  const agency = { list, answers: {} };
  const idOf = ({ url }) => decodeURIComponent(url.pathname.replace('/documents/', ''));
  const { origin, requests } = await serve((request) => {
    if (request.url.pathname === '/list') return { json: agency.list };
    const id = idOf(request);
    const answer = agency.answers[id];
    const { rev = 0 } = agency.list.find((row) => row.id === id) ?? {};
    return (typeof answer === 'function' ? answer(request) : answer) ?? { json: { id, text: `${id}${rev}` } };
  });
  const lake = lakeFor({});
  const common = { source_name: 'test', expected_format: 'json', retry: { max_attempts: 1 } };

  async function run(input = {}, { edit = {}, ...services } = {}) {
    const datasets = [
      {
        ...common,
        dataset_name: 'data',
        dataset_url: `${origin}/documents/{id}`,
        primary_key: ['id'],
        api: { records: '.', for_each: { id: { dataset: 'test/list', column: 'id' } }, ...api, ...edit },
        ...child,
      },
      { ...common, dataset_name: 'list', dataset_url: `${origin}/list`, ...parent },
    ];
    const [before, now] = [requests.length, lake.clock.now()];
    const summary = await runLocally(
      { input, manifest: parseManifest(stringify({ datasets }), 'manifest.yaml'), runId: newRunId(now), now },
      {
        objects: lake.objects,
        checkpoints: lake.checkpoints,
        hostSlots: hostSlotsIn(lake.objects),
        secrets: { read: async () => '' },
        network: directNetwork,
        clock: lake.clock,
        deadline: Infinity,
        ...services,
      },
      { planned() {}, progress() {}, notice() {} },
      roles.assume,
    );
    roles.throwIfDenied();
    const asked = requests.slice(before).filter(({ url }) => url.pathname !== '/list');
    const result = summary.datasets.find(({ dataset_name }) => dataset_name === 'data');
    return { ...result, run_id: summary.run_id, asked: asked.map(idOf).join(' ') };
  }
  return { agency, lake, run, requests };
}

/** A child reads a whole table, and then a snapshot of windows. */
export async function parentAndChild(roles) {
  const at = new Date(Date.now() - 3_600_000).toISOString();
  const window = { field: 'at', start: at, step: '7d' };
  const windowed = { primary_key: ['id'], api: { query: { from: '{window.start}', to: '{window.end}' }, window } };
  for (const parent of [{}, windowed]) {
    const { run } = await listAndDetail([{ id: 'a', at }], { parent, roles });
    expect(await run()).toMatchObject({ status: 'published', asked: 'a' });
  }
}
