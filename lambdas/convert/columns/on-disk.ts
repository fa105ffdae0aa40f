import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { writeHashed } from '../../lake/files.ts';
import { readCanonicalCsv } from '../../table/csv-reader.ts';
import { CsvWriter } from '../../table/csv-writer.ts';
import { withTableLimit } from '../limits.ts';

/** Reads all the rows into a file, and gives them again. It is for a choice that only the last row can settle. */
export async function onDisk(
  rows: AsyncIterable<string[][]>,
  scratch: string,
  name: string,
): Promise<AsyncIterable<string[][]>> {
  const { file } = await writeHashed(join(scratch, name), async (write) => {
    const csv = new CsvWriter(withTableLimit(write));
    for await (const batch of rows) await csv.writeRows(batch);
    await csv.flush();
  });
  return readCanonicalCsv(createReadStream(file.path));
}
