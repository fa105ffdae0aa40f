// ODS, HTML and Excel's XML keep all sheets in one stream. One pass writes the rows to disk, where each sheet is read.
import { appendFileSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { checkLimit } from '../limits.ts';
import { BATCH_CELLS, type CellStyle, type Grid, type Merge, type Row, touchesRows } from './grid.ts';

const BATCH_LENGTH = 256 * 1024;

interface Batch {
  rows: Row[];
  merges: Merge[];
}

type Styles = NonNullable<Row['styles']>;

/** A batch on disk. Styles and lists of styles are shared widely, so each is written once and then named by its index. */
interface PackedBatch {
  rows: (Omit<Row, 'styles'> & { list?: number })[];
  lists: number[][];
  styles: (CellStyle | null)[];
  merges: Merge[];
}

function packed({ rows, merges }: Batch): PackedBatch {
  const lists = new Map<Styles, number>();
  const styles = new Map<CellStyle | null, number>();
  const indexIn = <Item>(seen: Map<Item, number>, item: Item): number =>
    seen.get(item) ?? seen.set(item, seen.size).size - 1;
  return {
    rows: rows.map(({ number, cells, hidden, styles: own }) => ({
      number,
      cells,
      hidden,
      list: own && indexIn(lists, own),
    })),
    lists: Array.from(lists.keys(), (list) => list.map((style) => indexIn(styles, style ?? null))),
    styles: [...styles.keys()],
    merges,
  };
}

function unpacked({ rows, lists, styles, merges }: PackedBatch): Batch {
  const shared = lists.map((list) => list.map((index) => styles[index] ?? undefined));
  return {
    rows: rows.map(({ number, cells, hidden, list }) => ({
      number,
      cells,
      hidden,
      styles: list === undefined ? list : shared[list],
    })),
    merges,
  };
}

interface Stored {
  start: number;
  length: number;
}

/** The file that all sheets of a workbook or page share. */
export class Spool {
  private readonly path: string;
  private size = 0;
  private repeated = 0;

  constructor(scratch: string) {
    this.path = join(scratch, 'sheets.json');
    rmSync(this.path, { force: true });
  }

  /** Counts what a repeat or a span adds. A few bytes of markup could otherwise fill the disk. */
  countRepeats(characters: number): void {
    checkLimit('repeatedText', (this.repeated += characters), 'The file');
  }

  // The markup parsers call back synchronously.
  write(batch: Batch): Stored {
    const bytes = Buffer.from(JSON.stringify(packed(batch)));
    appendFileSync(this.path, bytes);
    this.size += bytes.length;
    return { start: this.size - bytes.length, length: bytes.length };
  }

  async *read(batches: Stored[]): AsyncGenerator<Batch> {
    if (batches.length === 0) return;
    const file = await open(this.path);
    try {
      for (const { start, length } of batches) {
        const { buffer } = await file.read(Buffer.allocUnsafe(length), 0, length, start);
        yield unpacked(JSON.parse(buffer.toString()) as PackedBatch);
      }
    } finally {
      await file.close();
    }
  }
}

export class SpooledGrid implements Grid {
  /** A fault in one sheet is raised only if that sheet is read. */
  fault: Error | undefined;
  filledRows = 0;
  width = 0;
  textBelow = '';
  readonly hidden: number[] = [];

  private readonly stored: (Stored & { top: number; bottom: number })[] = [];
  private batch: Batch = { rows: [], merges: [] };
  private cells = 0;
  private length = 0;

  constructor(
    private readonly spool: Spool,
    public maxRows?: number,
  ) {}

  add({ number, cells, styles, hidden }: Row, merges: Merge[]): void {
    const width = cells.findLastIndex(Boolean) + 1;
    const length =
      cells.reduce((sum, cell) => sum + cell.length, 0) +
      (styles?.reduce((sum, style) => sum + (style?.link?.length ?? 0), 0) ?? 0);
    checkLimit('rowLength', length, `Row ${number}`);
    if (width > 0) this.batch.rows.push({ number, cells: cells.slice(0, width), styles, hidden });
    this.filledRows += Number(width > 0);
    this.batch.merges.push(...merges);
    this.width = Math.max(this.width, width);
    this.cells += (width && Math.max(width, styles?.length ?? 0)) + merges.length;
    if ((this.length += length) >= BATCH_LENGTH || this.cells >= BATCH_CELLS) this.flush();
  }

  /** Call this once after the last row. */
  flush(): void {
    const { merges } = this.batch;
    const bottom = merges.reduce((lowest, merge) => Math.max(lowest, merge.bottom), 0);
    const top = merges.reduce((highest, merge) => Math.min(highest, merge.top), Infinity);
    if (this.cells > 0) this.stored.push({ ...this.spool.write(this.batch), top, bottom });
    [this.batch, this.cells, this.length] = [{ rows: [], merges: [] }, 0, 0];
  }

  async *rows(): AsyncGenerator<Row[]> {
    if (this.fault) throw this.fault;
    for await (const { rows } of this.spool.read(this.stored)) yield rows;
  }

  async merges(firstRow: number, lastRow: number): Promise<Merge[]> {
    const touches = (range: Pick<Merge, 'top' | 'bottom'>): boolean => touchesRows(range, firstRow, lastRow);
    let found: Merge[] = [];
    for await (const { merges } of this.spool.read(this.stored.filter(touches)))
      found = found.concat(merges.filter(touches));
    return found;
  }

  async hiddenColumns(): Promise<number[]> {
    return this.hidden;
  }

  async claimedWidth(): Promise<number> {
    return this.width;
  }
}
