import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { writeToDisk } from '../../lambdas/disk.ts';
import { csvLine } from '../../lambdas/table/csv-writer.ts';
import {
  bestOfTurns,
  measureLandfall,
  measureNode,
  printMeasurements,
  supportFile,
  target,
} from './support/measure.ts';
import { oewsRows } from './support/synthetic-oews.ts';

const ROWS = 100_000;

/** A JSON list of 32-field records to CSV, beside DuckDB. */
export default async function json(folder: string) {
  const path = join(folder, 'records.json');
  const expected = createHash('sha256');
  await writeToDisk(path, async (write) => {
    let [header, before] = [undefined as string[] | undefined, '['];
    for (const cells of oewsRows(ROWS)) {
      const texts = cells.map((cell) => String(cell ?? ''));
      expected.update(csvLine(texts));
      if (!header) header = texts;
      else {
        write(before + JSON.stringify(Object.fromEntries(header.map((name, at) => [name, cells[at] ?? null]))));
        before = ',\n';
      }
    }
    write(']');
  });
  const { landfall, duckdb } = await bestOfTurns(3, {
    landfall: () => measureLandfall(['convert', path]),
    duckdb: () => measureNode([supportFile('duckdb-json-to-csv.mjs'), path, join(folder, 'duckdb.csv')]),
  });
  printMeasurements({ 'landfall convert': landfall, 'DuckDB, one thread': duckdb });

  assert.equal(landfall.sha256, expected.digest('hex'), 'The CSV is not the table that was written.');
  const ratio = landfall.cpuSeconds / duckdb.cpuSeconds;
  target('less CPU than DuckDB', `${ratio.toFixed(2)} times`, ratio < 1);
  target('at most 256 MiB', `${Math.round(landfall.peakMiB)} MiB`, landfall.peakMiB <= 256);
}
