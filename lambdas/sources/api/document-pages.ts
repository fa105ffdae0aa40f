// Pages of XML, SDMX-ML, JSON-stat or PC-Axis. Each is read as a file of that format is.
import type { RecordBatch } from '../../convert/readers/json/record-table.ts';
import { type JsonObject, namedBy } from '../../convert/readers/json/values.ts';
import { read, recognise } from '../../convert/readers/recognise.ts';
import { inScratch } from '../../scratch.ts';
import type { Reply } from './reply.ts';
import { inChunks } from './text-pages.ts';
import type { Table } from '../../convert/readers/table.ts';

/** A page's records in batches. `onTable` is called before the first. */
export const recordsIn = (reply: Reply, onTable?: (table: Table) => void): AsyncIterable<RecordBatch> =>
  inScratch(async function* (scratch) {
    const { entry } = reply;
    const settings = { ...entry, records: entry.api?.records ?? entry.records, isPage: true };
    const bytes = (): AsyncIterable<Uint8Array> => inChunks(reply.bytes);
    const path = (): Promise<string> => Promise.reject(new Error('A page is not on disk.'));
    const found = await read(
      { ...(await recognise(bytes, undefined, settings)), bytes, path, members: [] },
      settings,
      scratch,
    );
    if (!('table' in found)) throw new Error(`${entry.expected_format} gives no table.`);
    const { header, rows } = found.table;
    onTable?.(found.table);
    const recordOf = (row: string[]): JsonObject => namedBy(header, row, '');
    for await (const batch of rows) if (batch.length > 0) yield Object.assign(batch.map(recordOf), { fields: header });
  });
