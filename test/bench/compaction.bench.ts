import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { runLocally } from '../../bin/local/loop.ts';
import { FolderStore } from '../../lambdas/adapters/local/folder-store.ts';
import { checkpointsIn, hostSlotsIn } from '../../lambdas/adapters/local/tables.ts';
import { keysUnder } from '../../lambdas/lake/list-keys.ts';
import { verifyHistory } from '../../lambdas/outputs/history/verify.ts';
import { newRunId } from '../../lambdas/steps/plan.ts';
import { formatBytes } from '../../lambdas/text.ts';
import { dataFilesOf, metadataIn } from '../lambdas/outputs/history/reader.ts';
import { parseManifest } from '../support/manifest.ts';
import { target } from './support/measure.ts';
import { scaled } from './support/scale.ts';
import { API, HOUR, MANIFEST, serveRequests, START } from './support/synthetic-requests.ts';

const [WINDOWS, WINDOW_ROWS] = [scaled(2000), 100];
const TABLE = 'iceberg/bench/requests/';
const SILENT = { planned() {}, progress() {}, notice: (_, message) => assert.fail(message) };

/** Counts what is written to the Iceberg table, since much of it is removed again. */
export class CountingStore extends FolderStore {
  written = { parquet: 0, metadata: 0 };

  override put(key, body) {
    this.count(key, body);
    return super.put(key, body);
  }

  override create(key, body) {
    this.count(key, body);
    return super.create(key, body);
  }

  private count(key, body) {
    if (key.startsWith(TABLE))
      this.written[key.endsWith('.parquet') ? 'parquet' : 'metadata'] += body.length ?? statSync(body.path).size;
  }
}

/** One run for each hourly window, which is the worst case. They run in this process, so that 83 days can pass. */
export async function runHourly(objects, first, last) {
  const api = await serveRequests(() => WINDOW_ROWS);
  const manifest = parseManifest(MANIFEST, 'manifest.yaml');
  const services = {
    objects,
    checkpoints: checkpointsIn(objects),
    hostSlots: hostSlotsIn(objects),
    secrets: { read: assert.fail },
    network: { resolve: assert.fail, mirrors: new Map([[API, api.origin]]) },
    deadline: Infinity,
  };
  try {
    for (let hour = first; hour <= last; hour++) {
      const now = START + hour * HOUR;
      const clock = { now: () => now, sleep: assert.fail };
      await runLocally({ input: {}, manifest, runId: newRunId(now), now }, { ...services, clock }, SILENT);
    }
  } finally {
    api.close();
  }
}

export async function judge(objects) {
  const { snapshots } = metadataIn(objects.locate(TABLE));
  const files = dataFilesOf(snapshots.at(-1));
  const total = (field) => files.reduce((sum, file) => sum + file[field], 0);
  assert.equal(total('record_count'), WINDOWS * WINDOW_ROWS, 'The table lacks rows.');
  assert.deepEqual((await verifyHistory(objects, { source_name: 'bench', dataset_name: 'requests' })).problems, []);

  const [{ parquet, metadata }, size] = [objects.written, total('file_size_in_bytes')];
  const figure = `${formatBytes(parquet)} for ${formatBytes(size)}, ${(parquet / size).toFixed(1)} times`;
  target('The Parquet written is under ten times the final size', figure, parquet < 10 * size);
  target('The table ends with at most 100 data files', String(files.length), files.length <= 100);

  const stored = await keysUnder(objects, `${TABLE}metadata/`);
  const [versions, lists] = ['.metadata.json', '.list.avro'].map((end) => stored.filter((key) => key.endsWith(end)));
  const days = (snapshots.at(-1)['timestamp-ms'] - snapshots[0]['timestamp-ms']) / HOUR / 24;
  target(
    'Old metadata is removed',
    `${versions.length} versions, ${snapshots.length} snapshots over ${days.toFixed(1)} days, ${lists.length} manifest lists`,
    // Two days' lists may wait for their readers.
    versions.length <= 10 && days < 31 && lists.length < snapshots.length + 60,
  );
  console.log(`A run wrote ${formatBytes(metadata / WINDOWS)} of Iceberg metadata on average.`);
}

export default async function compaction(scratch) {
  const objects = new CountingStore(scratch);
  await runHourly(objects, 1, WINDOWS);
  await judge(objects);
}
