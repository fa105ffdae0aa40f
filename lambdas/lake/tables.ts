import { cellsOf, readDataLines } from '../table/csv-reader.ts';
import { type FileRef, verifiedChunks } from './files.ts';
import type { ObjectStore } from './storage.ts';

export const headerOf = (table: { columns: { name: string }[] }): string[] => table.columns.map(({ name }) => name);

export const rowsOf = (objects: ObjectStore, csv: FileRef): AsyncIterable<string[][]> =>
  dataRows(verifiedChunks(objects, csv));

/** The rows under the header of one of our CSV files, in batches. */
export async function* dataRows(chunks: AsyncIterable<Uint8Array>, maxCells?: number): AsyncIterable<string[][]> {
  for await (const lines of readDataLines(chunks)) yield lines.map((line) => cellsOf(line, maxCells));
}

/** Rows under another header, matched by column name. A column that they lack is empty. */
export async function* realigned(
  batches: AsyncIterable<string[][]>,
  from: string[],
  to: string[],
): AsyncIterable<string[][]> {
  const positions = to.map((name) => from.indexOf(name));
  const isSame = from.length === to.length && positions.every((position, at) => position === at);
  for await (const batch of batches)
    yield isSame ? batch : batch.map((row) => positions.map((position) => row[position] ?? ''));
}
