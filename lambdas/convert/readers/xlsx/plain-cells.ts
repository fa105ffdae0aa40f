import { MAX_COLUMNS } from '../../limits.ts';
import { numberText } from '../number-format.ts';
import type { Lookups } from './cell-values.ts';
import { type Chunk, shortDecimal } from './short-decimals.ts';
import type { XmlReader } from '../xml.ts';

/** Four characters as one number, to be compared in one step. */
const four = (text: string): number => Buffer.from(text).readInt32LE();

const CELL = four('<c r');
const STYLE = four('" s=');
const TYPE = four('" t=');
const STRING_TYPE = four('="s"');
const NUMBER_TYPE = four('="n"');
const EMPTY = four('"/><');
const VALUE = four('><v>');
const VALUE_END = four('</v>');
const CELL_END = four('</c>');

const QUOTE = 0x22;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const A = 0x41;
const E = 0x45;
const Z = 0x5a;

/** Zeros after the text, which match nothing, so the loop never asks whether it has reached the end. */
const PADDING = 16;

/**
 * The hot loop. Nearly every cell of a large sheet is a number or a shared string, spelt in one of two ways:
 *
 *     <c r="B7" s="3" t="s"><v>42</v></c>        <c r="B7" s="3"/>        (s and t are optional)
 *
 * `scan` adds such cells to a row and stops before anything else, which `SheetScanner` then reads tag by tag.
 */
export class PlainCells {
  private bytes = Buffer.alloc(PADDING);
  private readonly chunk: Chunk = { text: '', view: new DataView(this.bytes.buffer) };

  constructor(
    private readonly xml: XmlReader,
    private readonly lookups: Lookups,
  ) {}

  /** Call it whenever the reader has been fed. */
  load(): void {
    const { source } = this.xml;
    if (source === this.chunk.text) return;
    if (this.bytes.length < source.length + PADDING) {
      this.bytes = Buffer.alloc(2 * source.length + PADDING);
      this.chunk.view = new DataView(this.bytes.buffer);
    }
    this.chunk.text = source;
    this.bytes.write(source, 'latin1');
    this.bytes.fill(0, source.length, source.length + PADDING);
  }

  scan(cells: string[]): void {
    const { xml, chunk } = this;
    const { view } = chunk;
    const { strings, styles } = this.lookups;
    for (let at = xml.at; view.getInt32(at, true) === CELL && view.getUint8(at + 5) === QUOTE; xml.at = at) {
      let code = view.getUint8((at += 6));
      let column = 0;
      for (; code >= A && code <= Z && column <= MAX_COLUMNS; code = view.getUint8(++at))
        column = column * 26 + code - A + 1;
      while (code >= ZERO && code <= NINE) code = view.getUint8(++at);
      if (column <= cells.length || column > MAX_COLUMNS) return;

      let style = 0;
      if (view.getInt32(at, true) === STYLE) {
        for (at += 5; (code = view.getUint8(at)) >= ZERO && code <= NINE; at++) style = (style * 10 + code - ZERO) | 0;
      }
      let type = NUMBER_TYPE;
      if (view.getInt32(at, true) === TYPE) {
        type = view.getInt32(at + 3, true);
        if (type !== STRING_TYPE && type !== NUMBER_TYPE) return;
        at += 6;
      }

      let cell: string | undefined = '';
      if (view.getInt32(at, true) === EMPTY) at += 3;
      else {
        if (view.getInt32(at + 1, true) !== VALUE) return;
        const start = (at += 5);
        if (view.getUint8(at) === MINUS) at++;
        const digits = at;
        let index = 0;
        for (; (code = view.getUint8(at)) >= ZERO && code <= NINE; at++) index = (index * 10 + code - ZERO) | 0;
        const point = at;
        if (code === POINT) while ((code = view.getUint8(++at)) >= ZERO && code <= NINE);
        const exponent = at;
        if (code === E) while (((code = view.getUint8(++at)) >= ZERO && code <= NINE) || code === MINUS);
        if (at === digits || view.getInt32(at, true) !== VALUE_END || view.getInt32(at + 4, true) !== CELL_END) return;

        if (type === STRING_TYPE)
          cell = digits === start && point === at && at - start < 10 ? strings[index] : undefined;
        else {
          cell = styles[style] === undefined && exponent === at ? shortDecimal(chunk, digits, point, at) : undefined;
          if (cell === undefined) cell = numberText(chunk.text.slice(start, at), styles[style]);
          else if (digits > start && cell !== '0') cell = `-${cell}`;
        }
        if (cell === undefined) return;
        at += 8;
      }
      while (cells.length < column - 1) cells.push('');
      cells.push(cell);
    }
  }
}
