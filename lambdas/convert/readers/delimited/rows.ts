// The rows of delimited text: through `DelimitedScanner`, or through `PlainLines` as far as they are plain.
import type { Lines } from '../../../table/lines.ts';
import { asUtf8, decode, Decoder } from '../decode.ts';
import { DelimitedScanner } from '../delimited.ts';
import type { Row, RowBatches } from '../grid.ts';
import type { InputFile } from '../reader.ts';
import { BrokenRows } from './broken-rows.ts';
import { Escapes } from './escapes.ts';
import { PlainLines } from './plain-lines.ts';

const LF = 0x0a;
const USUAL_DELIMITERS = [',', ';', '\t', '|'];

/**
 * The bytes of one batch. They stay in the processor's cache, unless the table is so wide that they would be only a few
 * rows. They are always too few for a cell or a row in them to pass a limit.
 */
const PIECE = { usual: 64 * 1024, perColumn: 512, most: 512 * 1024 };
/** A shorter stretch of plain lines does not repay the switch from the scanner. */
const WORTHWHILE = { lines: 16, bytes: 2048 };

export interface DelimitedSettings {
  escape?: string | null | undefined;
  keep_all_rows?: boolean | null | undefined;
}

/** The scanner, with the handling of backslash escapes and the check for broken rows. */
class TextRows {
  readonly scanner: DelimitedScanner;
  private readonly escapes: Escapes | undefined;
  private readonly broken: BrokenRows | undefined;

  constructor(delimiter: string, { escape, keep_all_rows }: DelimitedSettings) {
    this.scanner = new DelimitedScanner(delimiter, !escape);
    this.escapes = escape && escape !== '"' ? new Escapes(escape, delimiter) : undefined;
    this.broken = keep_all_rows ? undefined : new BrokenRows();
  }

  push(chunk: string, isLast = false): Row[] {
    const rows = this.scanner.push(this.escapes?.hide(chunk, isLast) ?? chunk, isLast);
    this.escapes?.restore(rows);
    this.broken?.see(rows);
    if (isLast) this.broken?.end();
    return rows;
  }

  /** Goes on after lines that `PlainLines` has read. */
  pass(lines: Lines): void {
    this.scanner.skip(lines.count);
    this.broken?.seeLines(lines);
  }
}

export async function* delimitedRows(
  text: AsyncIterable<string>,
  delimiter: string,
  settings: DelimitedSettings = {},
): AsyncGenerator<Row[]> {
  const rows = new TextRows(delimiter, settings);
  for await (const chunk of text) yield rows.push(chunk);
  yield rows.push('', true);
}

/** Reads bytes of UTF-8 with `PlainLines` where it can, and with the scanner in between. */
class MixedRows {
  private readonly text: TextRows;
  private readonly plain: PlainLines;
  private readonly decoder = new Decoder('utf-8');
  private isAtLineStart = false;
  private pieceSize = PIECE.usual;
  /** How many bytes go to the scanner before `PlainLines` tries again. It doubles while few lines are plain. */
  private pause = 0;

  constructor(delimiter: string, settings: DelimitedSettings) {
    this.text = new TextRows(delimiter, settings);
    this.plain = new PlainLines(delimiter.charCodeAt(0), !this.text.scanner.seldomQuotes());
  }

  async *read(utf8: AsyncIterable<Uint8Array>): AsyncGenerator<(Row | Lines)[]> {
    for await (const chunk of utf8) {
      for (let start = 0, end; start < chunk.length; start = end) {
        const piece = chunk.subarray(start, start + this.pieceSize);
        end = start + ((piece.length === this.pieceSize && piece.lastIndexOf(LF) + 1) || piece.length);
        yield this.rowsIn(chunk, start, end);
      }
    }
    yield this.text.push(this.decoder.text());
    yield this.text.push('', true);
  }

  private rowsIn(chunk: Uint8Array, start: number, end: number): (Row | Lines)[] {
    const { text, plain } = this;
    const batch: (Row | Lines)[] = [];
    plain.load(chunk, start, end);
    for (let at = start; at < end;) {
      const form = this.isAtLineStart && text.scanner.formOfNextRow();
      const lines = form && plain.scan(at, form);
      if (lines) {
        text.pass(lines);
        batch.push(lines);
        this.pieceSize = Math.min(Math.max(PIECE.usual, PIECE.perColumn * lines.width), PIECE.most);
        const isLong = lines.count >= WORTHWHILE.lines && lines.bytes.length >= WORTHWHILE.bytes;
        if (isLong || plain.end === end) this.pause = 0;
        if ((at = plain.end) === end) break;
      }
      const next = chunk.subarray(0, end).indexOf(LF, at + this.pause) + 1 || end;
      for (const row of text.push(this.decoder.text(chunk.subarray(at, next), true))) batch.push(row);
      this.isAtLineStart = chunk[next - 1] === LF;
      this.pause = Math.min(2 * this.pause + 16, PIECE.most);
      at = next;
    }
    return batch;
  }
}

export const mayBePlain = (delimiter: string, { escape }: DelimitedSettings): boolean =>
  USUAL_DELIMITERS.includes(delimiter) && (escape ?? '"') === '"';

export function delimitedBatches(
  bytes: InputFile['bytes'],
  delimiter: string,
  settings: DelimitedSettings & { encoding: string },
): RowBatches {
  // The caller reads either the rows or `orLines`, and only that one opens the file.
  const opened = { [Symbol.asyncIterator]: () => bytes({ keepsNoChunk: true })[Symbol.asyncIterator]() };
  return Object.assign(delimitedRows(decode(opened, settings.encoding), delimiter, settings), {
    orLines: mayBePlain(delimiter, settings)
      ? () => new MixedRows(delimiter, settings).read(asUtf8(opened, settings.encoding))
      : undefined,
  });
}
