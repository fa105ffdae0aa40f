import { cellsOf } from './csv-reader.ts';

const LF = 0x0a;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BEYOND_ASCII = /[\x80-\xff]/;

interface NumberedRow {
  number: number;
  cells: string[];
}

/**
 * Rows that are still bytes: lines of canonical CSV, all of one width, with the place of each cell. Most rows of a large
 * file go from the reader to the writer like this, and never become strings. The bytes last until the next batch.
 */
export class Lines {
  readonly count: number;

  constructor(
    readonly bytes: Buffer,
    /** Where each cell starts, row after row, and then where the last line ends. One comma or LF follows each cell. */
    readonly starts: Int32Array,
    readonly width: number,
    /** The first line's number among the source's rows. */
    readonly firstNumber: number,
    /** Shared with every slice. */
    private readonly made: { text: string | undefined } = { text: undefined },
  ) {
    this.count = (starts.length - 1) / width;
  }

  /** The same bytes, with one character for each. */
  get text(): string {
    return (this.made.text ??= this.bytes.toString('latin1'));
  }

  get lastNumber(): number {
    return this.firstNumber + this.count - 1;
  }

  /** Where a row starts in `bytes`. Row `count` starts at their end. */
  startOf(row: number): number {
    return this.starts[row * this.width] ?? 0;
  }

  isFilled(row: number, column: number): boolean {
    const at = row * this.width + column;
    return (this.starts[at + 1] ?? 0) - (this.starts[at] ?? 0) > 1;
  }

  cell(row: number, column: number): string {
    const at = row * this.width + column;
    const start = this.starts[at] ?? 0;
    const end = (this.starts[at + 1] ?? 0) - 1;
    const ascii = this.text.slice(start, end);
    const written = BEYOND_ASCII.test(ascii) ? this.bytes.toString('utf8', start, end) : ascii;
    return this.bytes[start] === QUOTE ? written.slice(1, -1).replaceAll('""', '"') : written;
  }

  row(at: number): NumberedRow {
    const line = this.bytes.toString('utf8', this.startOf(at), this.startOf(at + 1) - 1);
    return { number: this.firstNumber + at, cells: cellsOf(line) };
  }

  slice(from: number, to = this.count): Lines {
    const { bytes, starts, width, firstNumber, made } = this;
    return new Lines(bytes, starts.subarray(from * width, to * width + 1), width, firstNumber + from, made);
  }

  rows(): NumberedRow[] {
    return Array.from({ length: this.count }, (_, at) => this.row(at));
  }

  cells(): string[][] {
    return this.rows().map(({ cells }) => cells);
  }
}

/**
 * A table's rows, in batches. `orLines` gives the same rows, some of them as `Lines`, to a stage that can work on those.
 * A stage that changes rows makes a new iterable without `orLines`, so the stages after it see only strings.
 */
export interface Batches extends AsyncIterable<string[][]> {
  orLines?: ((this: void) => AsyncIterable<string[][] | Lines>) | undefined;
}

/** Reads back what `CsvWriter` wrote, where every row has `width` cells. */
export async function* canonicalLines(chunks: AsyncIterable<Uint8Array>, width: number): AsyncGenerator<Lines> {
  let [rest, starts, number] = [Buffer.of(), new Int32Array(0), 1];
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([rest, chunk]);
    if (starts.length <= bytes.length) starts = new Int32Array(bytes.length + (bytes.length >> 2) + 1);
    const cells = findCells(bytes, starts);
    const whole = starts.subarray(0, cells - (cells % width) + 1);
    const end = whole.at(-1) ?? 0;
    const lines = new Lines(bytes, whole, width, number);
    [rest, number] = [bytes.subarray(end), number + lines.count];
    if (lines.count > 0) yield lines;
  }
}

/** Notes where the cell after each comma or LF starts, and gives how many cells have ended. */
function findCells(bytes: Buffer, starts: Int32Array): number {
  let cells = 0;
  for (let at = 0, isQuoted = false, end = bytes.length; at < end; at++) {
    const byte = bytes[at] as number;
    if (byte > COMMA) continue;
    if (byte === QUOTE) isQuoted = !isQuoted;
    else if (!isQuoted && (byte === COMMA || byte === LF)) starts[++cells] = at + 1;
  }
  return cells;
}
