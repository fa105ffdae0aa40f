import { expect } from 'vitest';
import { stringify } from 'yaml';
import { CommitLog } from '../../../lambdas/lake/commit-log.ts';
import { verifyDataset } from '../../../lambdas/lake/verify.ts';
import { DatasetView } from '../../../lambdas/lake/view.ts';
import { lakeFor } from '../../support/lake.ts';
import { parseManifest } from '../../support/manifest.ts';
import { serve } from '../../support/server.ts';

export const JOIN = 'SELECT code, title, pay FROM test__wages LEFT JOIN test__codes USING (code) ORDER BY code';

/**
 * test/data joins test/wages to test/codes. A test changes `files`, and `entries` by dataset name. `run` gives each
 * dataset's status by name, and keeps the summaries in `last`.
 */
export async function joined(fields = {}, options = {}) {
  const files = { wages: 'code,pay\na,10\nb,20\n', codes: 'code,title\na,Actor\nb,Baker\n' };
  const { origin, requests } = await serve(({ url }) => {
    const body = files[url.pathname.slice(1)];
    return body === undefined ? { status: 404 } : { body };
  });
  const file = (name, more = {}) => ({ dataset_url: `${origin}/${name}`, expected_format: 'csv', ...more });
  const entries: Record<string, any> = { wages: file('wages'), codes: file('codes') };
  const own = { inputs: ['test/wages', 'test/codes'], sql: JOIN, primary_key: ['code'], ...fields };
  const lake = lakeFor(own, options);
  const last = {};

  const others = () =>
    Object.entries(entries).map(([dataset_name, entry]) => ({ source_name: 'test', dataset_name, ...entry }));

  async function run(input = {}, entry = {}, services = {}) {
    lake.clock.skip(2000);
    await lake.run({ datasets: undefined, ...input }, { entry, others: others(), ...services });
    const { datasets } = lake.summaries.at(-1);
    for (const summary of datasets) last[summary.dataset_name] = summary;
    return Object.fromEntries(datasets.map(({ dataset_name, status }) => [dataset_name, status]));
  }
  const view = (dataset_name = 'data') =>
    DatasetView.open(new CommitLog(lake.objects, { source_name: 'test', dataset_name }));
  return {
    lake,
    files,
    file,
    origin,
    entries,
    requests,
    run,
    last,
    view,
    manifest: () =>
      parseManifest(
        stringify({ datasets: [{ source_name: 'test', dataset_name: 'data', ...own }, ...others()] }),
        'manifest.yaml',
      ),
    csv: async (name = 'data') => lake.text((await view(name)).current.files[0].key),
    history: async (name = 'data') =>
      Promise.all((await (await view(name)).releaseTables()).map(({ files: [csv] }) => lake.text(csv.key))),
    expectSound: async (dataset_name = 'data') => {
      const { problems } = await verifyDataset(lake.objects, lake.checkpoints, { source_name: 'test', dataset_name });
      expect(problems).toEqual([]);
    },
  };
}
