import { expect, test } from 'vitest';
import { chosenEntries, parseInput } from '../../../lambdas/workflow/input.ts';
import { parseManifest } from '../../support/manifest.ts';

const manifest = parseManifest(
  `
defaults: { source_name: s, dataset_url: 'http://127.0.0.1/a', expected_format: json }
datasets:
  - { dataset_name: file, schedule: { cron: '0 6 * * *' } }
  - { dataset_name: parent, tables: { a: {} } }
  - { dataset_name: api, api: {} }
`,
  'manifest.yaml',
);
const chosen = (input) => chosenEntries(manifest, parseInput(input, 'flags')).map(({ dataset_name }) => dataset_name);
const datasets = ['s/file'];
const file = { key: 'staging/a', name: 'a.json' };

test.each([
  [{ to: '2026-01-01' }, '--to: A backfill needs from as well.'],
  [{ from: '2026-01-01', to: '2026-01-01' }, '--to: It must be after from.'],
  [{ datasets, replay: true, file }, '--replay: It rebuilds what is stored'],
  [{ accept: true }, 'DATASET: Name what to replay or accept.'],
  [{ restart: true }, 'DATASET: Name the dataset that this is for.'],
  [{ datasets, restart: true, keep_history: true }, '--keep-history: It cannot go with restart.'],
  [{ datasets, restart: true, releases: ['a'] }, '--release: It cannot go with restart.'],
  [{ datasets, withdraw: { seq: 0 } }, '--seq: '],
  [{ datasets, file, releases: ['a', 'b'] }, '--release: One file is one release.'],
  [{ datasets, file, releases: ['all'] }, '--release: One file is one release.'],
  [{ datasets: ['s/api'], file }, 'A file stands in for one download'],
  [{ datasets: ['s'], withdraw: { seq: 1 } }, 'Name one dataset to withdraw from.'],
  [{ datasets: ['s/parent'], withdraw: { seq: 1 } }, 'Each table of s/parent numbers its own commits.'],
])('refuses %j', (input, message) => {
  expect(() => chosen(input)).toThrow(message);
});

test('a schedule chooses the entries that have it, and a table its parent', () => {
  expect(chosen({ schedule: { cron: '0 6 * * *' } })).toEqual(['file']);
  expect(chosen({ schedule: { cron: '0 6 * * *', timezone: 'Europe/Paris' } })).toEqual([]);
  expect(chosen({ datasets: ['s/parent.a'], withdraw: { seq: 1 } })).toEqual(['parent']);
});
