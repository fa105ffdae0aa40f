import { readFromDisk } from '../../disk.ts';
import { readUndecodedLines } from '../csv-reader.ts';

/** DuckDB works on this many rows at once, however long they are. */
const ROWS_AT_ONCE = 2048;

/** A buffer with room for fewer rows than DuckDB works on makes a wide table many times slower. A larger one is waste. */
const LINE_ROOM = { least: 1_000_000, most: 8_000_000 };

/** In bytes. DuckDB's buffers must be sized before it reads, and a file's average says nothing of its longest lines. */
export interface LineSizes {
  /** Enough for the longest line. */
  lineRoom: number;
  /** The most bytes in any `ROWS_AT_ONCE` consecutive lines. */
  heaviestRun: number;
}

/** One of our own CSV files on the local disk, with its sizes if whoever wrote it has measured them. */
export interface MeasuredFile {
  path: string;
  lineSizes?: LineSizes | undefined;
}

export class LineMeter {
  readonly sizes: LineSizes = { lineRoom: LINE_ROOM.least, heaviestRun: 0 };
  private readonly recent = new Uint32Array(ROWS_AT_ONCE);
  private run = 0;
  private oldest = 0;

  /** With its line end. */
  add(bytes: number): void {
    const { sizes, recent, oldest } = this;
    this.run += bytes - (recent[oldest] ?? 0);
    recent[oldest] = bytes;
    this.oldest = (oldest + 1) % ROWS_AT_ONCE;
    sizes.heaviestRun = Math.max(sizes.heaviestRun, this.run);
    sizes.lineRoom = Math.max(sizes.lineRoom, bytes + 1, Math.min(2 * this.run, LINE_ROOM.most));
  }
}

export async function lineSizesOf({ path, lineSizes }: MeasuredFile): Promise<LineSizes> {
  if (lineSizes) return lineSizes;
  const meter = new LineMeter();
  for await (const lines of readUndecodedLines(readFromDisk(path)))
    for (const line of lines) meter.add(line.length + 1);
  return meter.sizes;
}
