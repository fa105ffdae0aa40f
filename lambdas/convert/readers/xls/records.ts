// SheetJS gives a legacy workbook's values, but drops its fonts, indents and borders. They are read here from the same
// records (MS-XLS), for Excel 5 and later. A record that is too short reads as zeros, and so says nothing.
import type { Font, Run, StyleFacts } from '../cell.ts';
import { FormulaResults, linkInTokens } from '../formulas.ts';

const RECORD = {
  formula: 0x06,
  end: 0x0a,
  font: 0x31,
  continuation: 0x3c,
  uncalculated: 0x5e,
  columns: 0x7d,
  sheet: 0x85,
  numbers: 0xbd,
  blanks: 0xbe,
  richLabel: 0xd6,
  xf: 0xe0,
  strings: 0xfc,
  sharedLabel: 0xfd,
  calculatedBy: 0x1c1,
  row: 0x208,
  start: 0x809,
};

/** The records of one cell, which all start with its row, its column and its XF. */
const CELL_RECORDS = new Set([RECORD.formula, RECORD.richLabel, RECORD.sharedLabel, 0x201, 0x203, 0x204, 0x205, 0x27e]);
const EXCEL_97 = 0x0600;
export const CENTRED_ACROSS = 6;
const MAX_COLUMNS = 256;

const byte = (data: Buffer, at: number): number => data[at] ?? 0;
const short = (data: Buffer, at: number): number => byte(data, at) + 256 * byte(data, at + 1);
const long = (data: Buffer, at: number): number => short(data, at) + 65_536 * short(data, at + 2);

interface BiffRecord {
  type: number;
  data: Buffer;
}

/** The records of the workbook's head or of one sheet, without those of a chart inside it. */
function* recordsFrom(stream: Buffer, start: number): Generator<BiffRecord> {
  if (short(stream, start) !== RECORD.start) return;
  for (let at = start, depth = 0; at + 4 <= stream.length;) {
    const type = short(stream, at);
    const data = stream.subarray(at + 4, (at += 4 + short(stream, at + 2)));
    if (type === RECORD.start) depth++;
    if (depth === 1) yield { type, data };
    if (type === RECORD.end && --depth === 0) return;
  }
}

/** Where a string's font changes, and to which. */
export type FontChanges = [start: number, font: number][];

export interface Xf {
  font: Font;
  facts: StyleFacts;
}

export interface SheetRecords {
  /** The index of each cell's XF, by row and column from 0. */
  xfs: (number[] | undefined)[];
  /** For the few cells that have any, by `cellKey`. */
  fontChanges: Map<number, FontChanges>;
  formulaLinks: Map<number, string>;
  hiddenRows: Set<number>;
  hiddenColumns: Set<number>;
  /** Set if the sheet's formulas were never calculated. */
  fault?: Error | undefined;
}

export const cellKey = (row: number, column: number): number => row * 65_536 + column;

/** Cuts a cell's text where its font changes. */
export function runsOf(text: string, changes: FontChanges, fonts: Font[]): Run[] {
  const runs = changes.map(([start, font], at) => ({
    text: text.slice(start, changes[at + 1]?.[0]),
    font: fonts[font],
  }));
  const all = [{ text: text.slice(0, changes[0]?.[0]) }, ...runs];
  // Changes that are out of order would repeat some of the text.
  return all.reduce((sum, run) => sum + run.text.length, 0) === text.length ? all : [{ text }];
}

/** An .xlsb font is the same record, without the colour before its weight. */
export const fontIn = (data: Buffer, weightAt: number): Font => ({
  struck: (byte(data, 2) & 8) > 0,
  bold: short(data, weightAt) >= 600,
  raised: short(data, weightAt + 2) === 1,
  lowered: short(data, weightAt + 2) === 2,
});

export class BookRecords {
  readonly xfs: Xf[] = [];
  readonly fonts: Font[] = [];
  readonly maxRows: number;
  private readonly isExcel97: boolean;
  private readonly sheetStarts: number[] = [];
  private readonly sharedFontChanges: Map<number, FontChanges>;
  /** Since Excel 2000, a workbook names the program that calculated it. Without that, Excel calculates on opening. */
  private isCalculated: boolean;

  constructor(private readonly stream: Buffer) {
    this.isExcel97 = short(stream, 0) === RECORD.start && short(stream, 4) === EXCEL_97;
    this.maxRows = this.isExcel97 ? 65_536 : 16_384;
    this.isCalculated = !this.isExcel97;
    const strings: Buffer[] = [];
    let continued = 0;
    for (const { type, data } of recordsFrom(stream, 0)) {
      if (type !== RECORD.continuation) continued = type;
      if (continued === RECORD.strings) strings.push(data);
      else if (type === RECORD.font) this.addFont(data);
      else if (type === RECORD.xf) this.xfs.push(this.xfOf(data));
      else if (type === RECORD.sheet) this.sheetStarts.push(long(data, 0));
      else if (type === RECORD.calculatedBy) this.isCalculated = true;
    }
    this.sharedFontChanges = sharedFontChanges(strings);
  }

  sheet(index: number): SheetRecords {
    const sheet: SheetRecords = {
      xfs: [],
      fontChanges: new Map(),
      formulaLinks: new Map(),
      hiddenRows: new Set(),
      hiddenColumns: new Set(),
    };
    const formulas = new FormulaResults();
    let { isCalculated } = this;
    for (const record of recordsFrom(this.stream, this.sheetStarts[index] ?? -1)) {
      const { type, data } = record;
      if (CELL_RECORDS.has(type)) this.addCell(record, sheet, formulas);
      else if (type === RECORD.numbers || type === RECORD.blanks) addCells(record, sheet);
      else if (type === RECORD.uncalculated) isCalculated = false;
      else if (type === RECORD.row && byte(data, 12) & 0x20) sheet.hiddenRows.add(short(data, 0));
      else if (type === RECORD.columns && byte(data, 8) & 1) {
        for (let at = short(data, 0); at <= short(data, 2) && at < MAX_COLUMNS; at++) sheet.hiddenColumns.add(at);
      }
    }
    return { ...sheet, fault: isCalculated ? undefined : formulas.fault() };
  }

  private addFont(data: Buffer): void {
    // No font has the index 4.
    if (this.fonts.length === 4) this.fonts.push({});
    this.fonts.push(fontIn(data, 6));
  }

  private xfOf(data: Buffer): Xf {
    const [left, right, top, bottom] = this.isExcel97
      ? [0, 4, 8, 12].map((bit) => (short(data, 10) >> bit) & 15)
      : [short(data, 12) >> 3, short(data, 12) >> 6, short(data, 12), short(data, 10) >> 6].map((bits) => bits & 7);
    const facts = {
      indent: this.isExcel97 && byte(data, 8) & 15,
      centredAcross: (byte(data, 6) & 7) === CENTRED_ACROSS,
      borderTop: Boolean(top),
      borderBottom: Boolean(bottom),
      borderLeft: Boolean(left),
      borderRight: Boolean(right),
    };
    return { font: this.fonts[short(data, 0)] ?? {}, facts };
  }

  private addCell({ type, data }: BiffRecord, sheet: SheetRecords, formulas: FormulaResults): void {
    const [row, column] = [short(data, 0), short(data, 2)];
    if (column >= MAX_COLUMNS) return;
    (sheet.xfs[row] ??= [])[column] = short(data, 4);
    const changes =
      type === RECORD.sharedLabel
        ? this.sharedFontChanges.get(long(data, 6))
        : type === RECORD.richLabel && this.ownFontChanges(data);
    if (changes) sheet.fontChanges.set(cellKey(row, column), changes);
    if (type !== RECORD.formula) return;
    const isEmpty = short(data, 12) === 0xffff && byte(data, 6) === 3;
    formulas.add(row + 1, column, isEmpty || long(data, 6) + long(data, 10) === 0);
    const link = this.isExcel97 && linkIn(data);
    if (link) sheet.formulaLinks.set(cellKey(row, column), link);
  }

  /** The changes follow the label's characters. Before Excel 97, each of their numbers is one byte. */
  private ownFontChanges(data: Buffer): FontChanges {
    const [read, size] = this.isExcel97 ? [short, 2] : [byte, 1];
    const end = this.isExcel97 ? 9 + short(data, 6) * (1 + (byte(data, 8) & 1)) : 8 + short(data, 6);
    return Array.from({ length: Math.min(read(data, end), data.length) }, (_, at) => [
      read(data, end + size * (2 * at + 1)),
      read(data, end + size * (2 * at + 2)),
    ]);
  }
}

/** Several numbers or blanks of one row, each after its XF. */
function addCells({ type, data }: BiffRecord, { xfs }: SheetRecords): void {
  const row = (xfs[short(data, 0)] ??= []);
  const step = type === RECORD.numbers ? 6 : 2;
  for (let at = 4, column = short(data, 2); at + 2 < data.length && column < MAX_COLUMNS; at += step) {
    row[column++] = short(data, at);
  }
}

function linkIn(formula: Buffer): string | undefined {
  const tokens = formula.subarray(22, 22 + short(formula, 20));
  return linkInTokens(tokens, (at) => ({ length: byte(tokens, at + 1), isWide: (byte(tokens, at + 2) & 1) > 0 }));
}

/** The font changes of the shared strings that have any, by index. A string may go on in the next record. */
function sharedFontChanges(records: Buffer[]): Map<number, FontChanges> {
  const data = Buffer.concat(records);
  let total = 0;
  const ends = records.map(({ length }) => (total += length));
  const found = new Map<number, FontChanges>();
  for (let index = 0, at = 8, record = 0; at < data.length; index++) {
    const flags = byte(data, at + 2);
    let characters = short(data, at);
    at += 3;
    const count = flags & 8 ? short(data, (at += 2) - 2) : 0;
    const phoneticBytes = flags & 4 ? long(data, (at += 4) - 4) : 0;
    // Where the characters go on in another record, its first byte says again how wide they are.
    for (let width = 1 + (flags & 1); at < data.length; width = 1 + (byte(data, at++) & 1)) {
      while ((ends[record] ?? Infinity) < at) record++;
      const taken = Math.min(characters, Math.ceil(((ends[record] ?? at) - at) / width));
      at += taken * width;
      if ((characters -= taken) === 0) break;
    }
    const changes: FontChanges = [];
    for (; changes.length < count && at < data.length; at += 4) changes.push([short(data, at), short(data, at + 2)]);
    if (count > 0) found.set(index, changes);
    at += phoneticBytes;
  }
  return found;
}
