import { expect, test } from 'vitest';
import { modeFor } from '../../../lambdas/modes/index.ts';
import { nextAction } from '../../../lambdas/steps/prepare.ts';
import { firstState } from '../../../lambdas/workflow/state.ts';
import { parseManifest } from '../../support/manifest.ts';
import { dailyRows, day, windowedApi, windowedEntry } from '../modes/support.ts';

const batch = { source_release_id: 'next' };

test.each([
  ['nothing is due', {}, { do: 'end' }],
  ['a batch is due', { due: batch }, { do: 'fetch', batch }],
  ['a batch has failed', { due: batch, state: { halted: true } }, { do: 'end' }],
  ['a restart is asked for', { due: batch, asked: { restart: true } }, { do: 'amend', amendment: 'restart' }],
  ['there is no edit to keep the rows through', { asked: { keep_history: true } }, { do: 'end' }],
  ['a window is unmerged', { log: { unmerged: 1 } }, { do: 'merge', isLast: true }],
  [
    'a backfill has left 100 windows unmerged',
    { due: batch, log: { unmerged: 100 }, state: { position: 100 } },
    { do: 'merge', isLast: false },
  ],
  ['the conversion was edited', { edit: { null_markers: ['?'] } }, { do: 'rebuild' }],
  [
    'the rebuild has ended',
    { edit: { null_markers: ['?'] }, state: { stage: 'rebuild' } },
    { do: 'merge', isLast: true },
  ],
])('when %s', async (_, { due, state, asked = {}, log = {}, edit }, action) => {
  const { lake, origin } = await windowedApi(dailyRows(1, 1));
  await lake.run({}, { now: day(2) });
  const fields = {
    dataset_url: `${origin}/v1/items`,
    expected_format: 'json',
    primary_key: ['id'],
    ...windowedEntry(),
  };
  const datasets = [{ source_name: 'test', dataset_name: 'data', ...fields, ...edit }];
  const [entry] = parseManifest(JSON.stringify({ datasets }), 'manifest.yaml').datasets;
  const view = (await lake.view()).with(log);
  const mode = modeFor({ entry, log: lake.log, run: { input: asked, planned_at: day(2) } });
  const situation = { state: { ...firstState(entry, 'run', 1), ...state }, entry, input: asked, view, mode };
  expect(nextAction({ ...situation, beforeRestart: view, dueBatch: () => due })).toEqual(action);
});
