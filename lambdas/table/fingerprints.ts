import { hash } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readFromDisk } from '../disk.ts';
import { cellsOf, readDataLines } from './csv-reader.ts';
import { pairOff, RowCursor, type TableFile } from './unmatched-rows.ts';

export interface Comparison {
  old: TableFile;
  new: TableFile;
  /** The key is unique in both tables. Without one, whole rows are compared, and none counts as changed. */
  key: string[];
  /** The key has only some columns of the one that was checked, so it is dropped if it proves not to be unique. */
  isKeyPartial?: boolean;
  /** How many rows of both tables go into one slice. */
  sliceRows?: number;
}

/** Only these are compared: a new column does not make every row a changed one. */
export const sharedColumns = (tables: Pick<Comparison, 'old' | 'new'>): string[] =>
  tables.new.header.filter((name) => tables.old.header.includes(name));

/** DuckDB spills as it groups, and still runs out of memory at tens of millions of rows. So it groups a slice at a time. */
const SLICE_ROWS = 12_000_000;

/** How much text waits for each file. */
const BUFFERED_LENGTH = 64 * 1024;

/** For each table, the files of its fingerprints. Rows with one ID are in the same slice of both. */
export type Sides = Record<'old' | 'new', string[]>;

const fingerprintOf = (text: string): string => hash('sha256', text).slice(0, 32);

/**
 * Writes, for each row that may differ, a hash of its key, a hash of its content, and its place in the file. DuckDB
 * holds thousands of rows at once, however wide they are, so it is given these instead.
 */
export async function writeFingerprints(comparison: Comparison, scratch: string): Promise<Sides> {
  const { old, new: next, key, isKeyPartial, sliceRows = SLICE_ROWS } = comparison;
  const length = Math.ceil((old.rows + next.rows + 1) / sliceRows);
  const filesOf = (side: string): SliceFiles =>
    new SliceFiles(Array.from({ length }, (_, at) => join(scratch, `${side}-fingerprints-${at}.csv`)));
  const [oldFiles, newFiles] = [filesOf('old'), filesOf('new')];
  if (next.watcher)
    for await (const lines of readDataLines(readFromDisk(next.path)))
      for (const line of lines) next.watcher.add((max) => cellsOf(line, max));
  const cursorOf = (table: TableFile, files: SliceFiles): RowCursor => {
    const keyAt = key.map((name) => table.header.indexOf(name));
    const cellsToKey = Math.max(...keyAt) + 1;
    const keyOf = (cells: string[]): string => JSON.stringify(keyAt.map((at) => cells[at]));
    return new RowCursor(table, sharedColumns(comparison), ({ line, content, start, bytes }) => {
      const hashed = fingerprintOf(content);
      const id = key.length > 0 ? fingerprintOf(keyOf(cellsOf(line, cellsToKey))) : hashed;
      files.add(id, `${id},${hashed},${start},${bytes}\n`);
    });
  };
  const cursors = [cursorOf(old, oldFiles), cursorOf({ ...next, watcher: undefined }, newFiles)] as const;
  // Whether a partial key is unique can only be seen from every row.
  if (isKeyPartial) for (const cursor of cursors) await pairOff(cursor);
  else await pairOff(...cursors);
  oldFiles.flush();
  newFiles.flush();
  return { old: oldFiles.paths, new: newFiles.paths };
}

/** The files of one table's fingerprints. A `CsvWriter` would not do, since a cursor cannot wait for a write. */
class SliceFiles {
  private readonly waiting: string[];

  constructor(readonly paths: string[]) {
    this.waiting = paths.map(() => '');
    for (const path of paths) writeFileSync(path, '');
  }

  /** An ID's first digits choose its slice. */
  add(id: string, line: string): void {
    const slice = parseInt(id.slice(0, 4), 16) % this.paths.length;
    if ((this.waiting[slice] += line).length >= BUFFERED_LENGTH) this.write(slice);
  }

  /** Call it once after the last line. */
  flush(): void {
    for (const slice of this.paths.keys()) this.write(slice);
  }

  private write(slice: number): void {
    appendFileSync(this.paths[slice] ?? '', this.waiting[slice] ?? '');
    this.waiting[slice] = '';
  }
}
