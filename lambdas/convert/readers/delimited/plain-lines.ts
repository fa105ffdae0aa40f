import { isUtf8 } from 'node:buffer';
import { Lines } from '../../../table/lines.ts';

const [LF, CR, SPACE, QUOTE, COMMA, BACKSLASH] = [0x0a, 0x0d, 0x20, 0x22, 0x2c, 0x5c];

/** Bytes are read and written four at a time, and so up to three past a line. */
export const PADDING = 4;
const NOT_PLAIN = -1;

/** 1 for each byte that may start or end white space: the ASCII ones, and the parts of longer characters. */
const MAY_BE_SPACE = new Uint8Array(256).fill(1, 0, SPACE + 1).fill(1, 0x80);

/** What the rows so far have been like, as the next ones must be. */
export interface LineForm {
  width: number;
  endsInCrlf: boolean;
  nextNumber: number;
}

/**
 * The hot loop. It takes the lines that have one reading only, and respells them as canonical CSV:
 *
 *     Kent;"12";1,5;"a ""b"""<CR><LF>      becomes      Kent,12,"1,5","a ""b"""<LF>
 *
 * It stops before any other, such as a short row, a padded cell or a stray quote, which `DelimitedScanner` then reads.
 */
export class PlainLines {
  /** Where the lines that `scan` gave last end in their chunk. */
  end = 0;

  private out = Buffer.allocUnsafeSlow(0);
  private outWords = new DataView(this.out.buffer);
  private starts = new Int32Array(0);
  /** How much of `out` and of `starts` this piece's lines have taken. */
  private readonly taken = { bytes: 0, cells: 0 };
  private written = 0;
  private words: DataView = this.outWords;
  /** Just after the last LF in the piece. */
  private limit = 0;

  /** `quotesLineEnds` says that a line end between two quotes is surely part of a cell. */
  constructor(
    private readonly separator: number,
    private readonly quotesLineEnds: boolean,
  ) {}

  /** Turns to the piece of a chunk from `start` to `end`. The lines of the piece before are then overwritten. */
  load(chunk: Uint8Array, start: number, end: number): void {
    const piece = chunk.subarray(start, Math.max(start, Math.min(end, chunk.length - PADDING)));
    this.limit = start + piece.lastIndexOf(LF) + 1;
    this.words = new DataView(chunk.buffer, chunk.byteOffset, chunk.length);
    this.taken.bytes = this.taken.cells = 0;
    // At most, the bytes double: a comma and its separator gain two quotes.
    const room = 2 * piece.length + PADDING;
    if (room <= this.out.length) return;
    this.out = Buffer.allocUnsafeSlow(room + (room >> 2));
    this.outWords = new DataView(this.out.buffer);
    this.starts = new Int32Array(this.out.length);
  }

  /** The plain lines from `start`, which is the start of a row, if there are any. */
  scan(start: number, { width, endsInCrlf, nextNumber }: LineForm): Lines | undefined {
    const { taken } = this;
    let [cells, length, end] = [taken.cells, taken.bytes, start];
    for (this.written = length; end < this.limit; cells += width) {
      const next = this.line(end, cells, width, endsInCrlf);
      if (next === NOT_PLAIN) break;
      end = next;
      length = this.written;
    }
    const bytes = this.out.subarray(taken.bytes, length);
    if (end === start || !isUtf8(bytes)) return undefined;
    this.starts[cells] = bytes.length;
    const starts = this.starts.subarray(taken.cells, cells + 1);
    [this.end, taken.bytes, taken.cells] = [end, length, cells + 1];
    return new Lines(bytes, starts, width, nextNumber);
  }

  /** Writes one line, and gives where the next starts. */
  private line(from: number, firstCell: number, width: number, endsInCrlf: boolean): number {
    const { words, outWords, out, starts, separator } = this;
    const separators = Math.imul(separator, 0x01010101);
    const base = this.taken.bytes;
    let at = from;
    let to = this.written;
    for (let cell = firstCell, last = firstCell + width - 1; ; cell++) {
      const start = to;
      starts[cell] = start - base;
      let stops;
      for (; ; at += 4, to += 4) {
        const word = words.getInt32(at, true);
        outWords.setInt32(to, word, true);
        if ((stops = stopsIn(word, separators)) !== 0) break;
      }
      const more = (31 - Math.clz32(stops & -stops)) >> 3;
      at += more;
      to += more;
      let stop = words.getUint8(at);
      if (stop !== separator && (stop === QUOTE || stop === COMMA)) {
        at = stop === COMMA ? this.withCommas(at, start, to) : this.quoted(at, start, to);
        if (at === NOT_PLAIN) return NOT_PLAIN;
        to = this.written;
        stop = words.getUint8(at);
      } else if (isPadded(out, start, to)) return NOT_PLAIN;
      if (cell === last) return this.endLine(at, to, endsInCrlf);
      if (stop !== separator) return NOT_PLAIN;
      out[to++] = COMMA;
      at++;
    }
  }

  private endLine(at: number, to: number, endsInCrlf: boolean): number {
    const { words } = this;
    this.out[to] = LF;
    this.written = to + 1;
    if (endsInCrlf) return words.getUint16(at) === (CR << 8) + LF ? at + 2 : NOT_PLAIN;
    return words.getUint8(at) === LF ? at + 1 : NOT_PLAIN;
  }

  /** Writes the rest of a cell that has a comma and no quotes, and gives where the cell ends. */
  private withCommas(comma: number, start: number, written: number): number {
    const { words, out, separator } = this;
    let at = comma;
    let to = written + 1;
    for (let from = written; from > start; from--) out[from] = out[from - 1] ?? 0;
    for (let byte; (byte = words.getUint8(at)) !== separator && byte !== QUOTE && byte >= SPACE; at++) out[to++] = byte;
    out[start] = out[to] = QUOTE;
    this.written = to + 1;
    return isPadded(out, start + 1, to) ? NOT_PLAIN : at;
  }

  /** Writes a cell from its opening quote, with quotes only if it needs them. Gives the place after the closing one. */
  private quoted(open: number, start: number, written: number): number {
    if (written > start) return NOT_PLAIN;
    const { words, outWords, out } = this;
    let at = open + 1;
    let to = start;
    // 1 once the cell is known to need its quotes.
    let quotes = 0;
    for (;;) {
      const word = words.getInt32(at, true);
      outWords.setInt32(to, word, true);
      const stops = stopsIn(word, 0x2c2c2c2c);
      const more = stops === 0 ? 4 : (31 - Math.clz32(stops & -stops)) >> 3;
      at += more;
      to += more;
      if (stops === 0) continue;
      const stop = words.getUint8(at);
      if (stop === QUOTE && words.getUint8(at - 1) === BACKSLASH) return NOT_PLAIN;
      if (stop === QUOTE && words.getUint8(at + 1) !== QUOTE) break;
      if (stop < SPACE && !this.isLineBreak(stop, at)) return NOT_PLAIN;
      if (quotes === 0) {
        for (let from = to++; from > start; from--) out[from] = out[from - 1] ?? 0;
        out[start] = QUOTE;
        quotes = 1;
      }
      if (stop === QUOTE) out[to++] = words.getUint8(at++);
      out[to++] = words.getUint8(at++);
    }
    out[to] = QUOTE;
    this.written = to + quotes;
    return isPadded(out, start + quotes, to) ? NOT_PLAIN : at + 1;
  }

  /** Whether this is a line break that a quoted cell may hold, with more of the piece after it. */
  private isLineBreak(byte: number, at: number): boolean {
    return (byte === LF || byte === CR) && this.quotesLineEnds && at + 1 < this.limit;
  }
}

/** The lowest bit that is set lies in the first of four bytes that is a separator, a comma, a quote or a control code. */
function stopsIn(word: number, separators: number): number {
  // The usual test for a byte below a bound. XOR with 2 moves the quote next to the control codes, and the space away.
  const low = word ^ 0x02020202;
  const comma = word ^ 0x2c2c2c2c;
  const separator = word ^ separators;
  return ((low - 0x21212121) | 0 | ((comma - 0x01010101) | 0) | ((separator - 0x01010101) | 0)) & ~word & 0x80808080;
}

/** Whether `trim` would shorten the text in these bytes. */
function isPadded(bytes: Buffer, start: number, end: number): boolean {
  if (end === start || ((MAY_BE_SPACE[bytes[start] ?? 0] ?? 0) | (MAY_BE_SPACE[bytes[end - 1] ?? 0] ?? 0)) === 0)
    return false;
  let last = end - 1;
  while (last > start && ((bytes[last] ?? 0) & 0xc0) === 0x80) last--;
  return isSpaceAt(bytes, start) || isSpaceAt(bytes, last);
}

/** No white space takes four bytes of UTF-8. */
function isSpaceAt(bytes: Buffer, at: number): boolean {
  const lead = bytes[at] ?? 0;
  const next = (step: number): number => (bytes[at + step] ?? 0) & 0x3f;
  if (lead >= 0xf0) return false;
  const two = ((lead & 0x1f) << 6) | next(1);
  const code = lead < 0x80 ? lead : lead < 0xe0 ? two : ((two << 6) | next(2)) & 0xffff;
  return (WHITE_SPACE[code] ||= String.fromCharCode(code).trim() === '' ? 1 : 2) === 1;
}

/** For each character that has been asked about: 1 if it is white space, and otherwise 2. */
const WHITE_SPACE = new Uint8Array(0x10000);
