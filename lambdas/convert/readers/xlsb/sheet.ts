import type { ZipMember } from '../../containers/zip.ts';
import { checkLimit } from '../../limits.ts';
import { cellOf, linked, PLAIN, RowStyles, type Run } from '../cell.ts';
import { FormulaResults, linkInTokens } from '../formulas.ts';
import { BATCH_CELLS, columnLetters, type Row } from '../grid.ts';
import type { WorkbookFormat } from '../number-format.ts';
import { type BinaryLookups, richText } from './lookups.ts';
import { type RecordReader, recordsOf } from './records.ts';
import { brokenWorkbook } from '../workbook.ts';

const RECORD = { row: 0, endOfRows: 146 };
const HIDDEN_ROW = 0x10;

type Value = 'blank' | 'rk' | 'error' | 'boolean' | 'double' | 'text' | 'shared' | 'rich';
const VALUES: Value[] = ['blank', 'rk', 'error', 'boolean', 'double', 'text', 'shared'];

/** By record type. A short record leaves out its column, and follows the cell before it. */
const CELLS: ({ value: Value; isFormula?: true; isShort?: true } | undefined)[] = [
  undefined,
  ...VALUES.map((value) => ({ value })),
  ...(['text', 'double', 'boolean', 'error'] as const).map((value) => ({ value, isFormula: true as const })),
  ...VALUES.map((value) => ({ value, isShort: true as const })),
];
CELLS[62] = { value: 'rich' };

// oxfmt-ignore
const ERRORS: Record<number, string> = {
  0: '#NULL!', 7: '#DIV/0!', 15: '#VALUE!', 23: '#REF!', 29: '#NAME?', 36: '#NUM!', 42: '#N/A', 43: '#GETTING_DATA',
};

const RK = new DataView(new ArrayBuffer(8));

/** An integer or the top of a double, in 30 bits. The last bit says that it counts hundredths. */
function rkNumber(bits: number): number {
  RK.setInt32(0, bits & ~3);
  const number = bits & 2 ? bits >> 2 : RK.getFloat64(0);
  return bits & 1 ? number / 100 : number;
}

function linkIn(formula: RecordReader): string | undefined {
  formula.skip(2);
  const tokens = formula.take(formula.uint(4));
  return linkInTokens(tokens, (at) => ({ length: tokens.readUInt16LE(at + 1), isWide: true }));
}

class SheetScanner {
  isFinished = false;
  readonly formulas = new FormulaResults();
  private readonly styles = new RowStyles();
  private row: Row | undefined;
  private rowLength = 0;

  constructor(private readonly lookups: BinaryLookups) {}

  /** Returns the next batch of whole rows, or none if it needs more bytes. */
  scan(records: RecordReader): Row[] {
    const rows: Row[] = [];
    for (let size = 0; size < BATCH_CELLS && records.next();) {
      // Past the rows, the same types may belong to other things.
      if (this.isFinished) continue;
      const { type } = records;
      const cell = CELLS[type];
      if (cell) this.addCell(records, cell);
      if (type !== RECORD.row && type !== RECORD.endOfRows) continue;
      const { row } = this;
      if (row) {
        row.styles = this.styles.take(row.cells.length);
        size += row.cells.length + 1;
        rows.push(row);
      }
      if (type === RECORD.row) this.openRow(records);
      else this.isFinished = true;
    }
    return rows;
  }

  private openRow(record: RecordReader): void {
    const [before, number] = [this.row?.number ?? 0, record.uint(4) + 1];
    if (number <= before) throw brokenWorkbook(`the row after row ${before} is out of order`);
    record.skip(7);
    this.row = { number, cells: [], styles: undefined, hidden: (record.uint(1) & HIDDEN_ROW) > 0 || undefined };
    this.rowLength = 0;
  }

  private addCell(record: RecordReader, { value, isFormula, isShort }: NonNullable<(typeof CELLS)[number]>): void {
    if (!this.row) throw brokenWorkbook('a cell is in no row');
    const { cells, number } = this.row;
    const column = isShort ? cells.length : record.uint(4);
    checkLimit('columns', column + 1, 'A row');
    if (column < cells.length) throw brokenWorkbook(`cell ${columnLetters(column)}${number} is out of order`);
    while (cells.length < column) this.styles.set(cells.push('') - 1, undefined);
    const format: WorkbookFormat = this.lookups.formats[record.uint(4) & 0xffffff] ?? PLAIN;
    const stored = this.valueIn(record, value);
    const content = typeof stored === 'number' ? (format.spell?.(stored) ?? String(stored)) : stored;
    const { text, style } = cellOf(content, format);
    if (isFormula) this.formulas.add(number, column, stored === 0 || stored === '');
    this.styles.set(column, isFormula ? linked(style, linkIn(record)) : style);
    checkLimit('rowLength', (this.rowLength += text.length), 'A row');
    cells.push(text);
  }

  private valueIn(record: RecordReader, value: Value): number | string | Run[] {
    switch (value) {
      case 'blank':
        return '';
      case 'rk':
        return rkNumber(record.uint(4));
      case 'double':
        return record.double();
      case 'boolean':
        return record.uint(1) ? 'TRUE' : 'FALSE';
      case 'error':
        return ERRORS[record.uint(1)] ?? '#VALUE!';
      case 'text':
        return record.text();
      case 'rich':
        return richText(record, this.lookups.fonts);
      default: {
        const shared = this.lookups.strings[record.uint(4)];
        if (shared === undefined) throw brokenWorkbook(`row ${this.row?.number} refers to a string that is not there`);
        return shared;
      }
    }
  }
}

export async function* sheetRows(
  sheet: ZipMember,
  lookups: BinaryLookups,
  asksToCalculate: boolean,
): AsyncGenerator<Row[]> {
  const scanner = new SheetScanner(lookups);
  for await (const records of recordsOf(sheet))
    for (let rows = scanner.scan(records); rows.length > 0; rows = scanner.scan(records)) yield rows;
  if (!scanner.isFinished) throw brokenWorkbook('the sheet is cut short');
  const fault = asksToCalculate && scanner.formulas.fault();
  if (fault) throw fault;
}
