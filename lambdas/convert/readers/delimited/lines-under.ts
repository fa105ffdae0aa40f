import { normalizeEncoding } from '@exodus/bytes/encoding.js';
import { LandfallError } from '../../../errors.ts';
import type { Lines } from '../../../table/lines.ts';
import { decodeWhole } from '../decode.ts';
import { DelimitedScanner } from '../delimited.ts';
import type { Row } from '../grid.ts';
import { type LineForm, PADDING, PlainLines } from './plain-lines.ts';
import { type DelimitedSettings, mayBePlain } from './rows.ts';

const LF = 0x0a;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

const startsWith = (bytes: Buffer, start: Buffer): boolean => start.equals(bytes.subarray(0, start.length));

/** Reads small files that start with one header line, each at once and all through the same buffers. */
export class LinesUnder {
  private text = Buffer.of();

  private constructor(
    readonly header: Row,
    private readonly line: Buffer,
    private readonly form: LineForm,
    private readonly plain: PlainLines,
    private readonly encoding: string,
  ) {}

  /** Undefined unless the line is one whole row, of text whose lines can be plain. */
  static of(
    line: string,
    delimiter: string,
    settings: DelimitedSettings & { encoding: string },
  ): LinesUnder | undefined {
    if (!mayBePlain(delimiter, settings)) return undefined;
    const scanner = new DelimitedScanner(delimiter);
    const [[header, other], form] = [scanner.push(line), scanner.formOfNextRow()];
    const plain = new PlainLines(delimiter.charCodeAt(0), !scanner.seldomQuotes());
    return header && !other && form
      ? new LinesUnder(header, Buffer.from(line), form, plain, settings.encoding)
      : undefined;
  }

  /** The lines under the header, if the file starts with it and all of them are plain. They last until the next call. */
  read(file: Buffer): Lines | undefined {
    const { line, form, plain } = this;
    const utf8 = this.asUtf8(file);
    if (!utf8 || !startsWith(utf8, line)) return undefined;
    const room = utf8.length + 2 + PADDING;
    if (this.text.length < room) this.text = Buffer.allocUnsafeSlow(room + (room >> 2));
    let end = utf8.copy(this.text, 0, line.length);
    if (utf8.at(-1) !== LF) end += this.text.write(form.endsInCrlf ? '\r\n' : '\n', end);
    plain.load(this.text, 0, end);
    const lines = plain.scan(0, form);
    return plain.end === end ? lines : undefined;
  }

  /** Undefined for bytes that are not of the entry's encoding. `PlainLines` checks those that should be UTF-8. */
  private asUtf8(file: Buffer): Buffer | undefined {
    if (normalizeEncoding(this.encoding) === 'utf-8')
      return file.subarray(startsWith(file, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0);
    try {
      return Buffer.from(decodeWhole(file, this.encoding));
    } catch (error) {
      if (error instanceof LandfallError) return undefined;
      throw error;
    }
  }
}
