// Most rows of a revision are as they were, and in about the same place. Reading both tables side by side pairs those
// off, so that only the rest need be hashed and grouped.
import { readFromDisk } from '../disk.ts';
import { cellsOf, type CellsOfRow, readCanonicalLines } from './csv-reader.ts';
import { csvRow } from './csv-writer.ts';

/** One of our CSV files on the local disk. */
export interface TableFile {
  path: string;
  header: string[];
  rows: number;
  /** Sees each row. All rows of the new table are seen before those of the old one. */
  watcher?: { add(cellsOf: CellsOfRow): void } | undefined;
}

export interface PlacedRow {
  line: string;
  /** The line's cells in the columns that are compared. */
  content: string;
  /** In the file. */
  start: number;
  bytes: number;
}

/**
 * A row waits for an equal row in the other table while this many bytes are read. A waiting row keeps its piece of the
 * file in memory.
 */
const WINDOW_BYTES = 2_000_000;

/** Takes `columns` from a row's cells. There is no picker if they are the whole row. */
export function pickerOf(header: string[], columns: string[]): ((cells: string[]) => string[]) | undefined {
  if (header.length === columns.length && header.every((name, at) => name === columns[at])) return undefined;
  const positions = columns.map((name) => header.indexOf(name));
  return (cells) => positions.map((at) => cells[at] ?? '');
}

/** One table's rows in turn. Each is paired off, or goes to `onUnmatched`. */
export class RowCursor {
  /** Absent at the end of a batch, until `refill` finds another. */
  row: PlacedRow | undefined;
  private readonly batches: AsyncIterator<string[]>;
  private readonly pick: ReturnType<typeof pickerOf>;
  private lines: string[] = [];
  private next = 0;
  private start = 0;
  private readonly waiting = new Map<string, PlacedRow>();
  private waitingSince = 0;

  constructor(
    private readonly table: TableFile,
    columns: string[],
    private readonly onUnmatched: (row: PlacedRow) => void,
  ) {
    this.batches = readCanonicalLines(readFromDisk(table.path));
    this.pick = pickerOf(table.header, columns);
  }

  async refill(): Promise<void> {
    while (!this.row) {
      const batch = await this.batches.next();
      if (batch.done) return;
      [this.lines, this.next] = [batch.value, 0];
      if (this.start === 0) this.start = Buffer.byteLength(this.lines[this.next++] ?? '') + 1;
      if (this.start - this.waitingSince > WINDOW_BYTES) this.giveUpWaiting();
      this.advance();
    }
  }

  advance(): void {
    const line = this.lines[this.next++];
    if (line === undefined) return void (this.row = undefined);
    const content = this.pick ? csvRow(this.pick(cellsOf(line))) : line;
    this.row = { line, content, start: this.start, bytes: Buffer.byteLength(line) };
    this.start += this.row.bytes + 1;
    this.table.watcher?.add((max) => cellsOf(line, max));
  }

  /** Advances, and leaves the row to wait for an equal row in the other table. */
  setAside(): void {
    const { row, waiting } = this;
    if (!row) return;
    if (waiting.size === 0) this.waitingSince = row.start;
    const twin = waiting.get(row.content);
    if (twin) this.onUnmatched(twin);
    waiting.set(row.content, row);
    this.advance();
  }

  /** Whether the other table's row pairs off one that is waiting here. */
  pairsOff(row: PlacedRow | undefined): boolean {
    return row !== undefined && this.waiting.delete(row.content);
  }

  giveUpWaiting(): void {
    for (const row of this.waiting.values()) this.onUnmatched(row);
    this.waiting.clear();
  }
}

/** Reads both tables to their ends. A row that is paired off has the same content as one in the other table. */
export async function pairOff(one: RowCursor, other?: RowCursor): Promise<void> {
  for (;;) {
    await one.refill();
    await other?.refill();
    if (one.row && other?.row) while (one.row && other.row) step(one, other);
    else if (one.row) finishBatch(one, other);
    else if (other?.row) finishBatch(other, one);
    else break;
  }
  one.giveUpWaiting();
  other?.giveUpWaiting();
}

function step(one: RowCursor, other: RowCursor): void {
  if (one.row?.content === other.row?.content) {
    one.advance();
    other.advance();
  } else if (other.pairsOff(one.row)) one.advance();
  else if (one.pairsOff(other.row)) other.advance();
  else {
    one.setAside();
    other.setAside();
  }
}

function finishBatch(longer: RowCursor, ended: RowCursor | undefined): void {
  while (longer.row) {
    if (ended?.pairsOff(longer.row)) longer.advance();
    else longer.setAside();
  }
}
