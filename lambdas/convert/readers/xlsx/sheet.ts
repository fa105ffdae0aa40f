import { checkLimit } from '../../limits.ts';
import { cellOf, linked, PLAIN, RowStyles } from '../cell.ts';
import { FormulaResults, linkInFormula, resultNeverSaved } from '../formulas.ts';
import { BATCH_CELLS, columnLetters, type Row } from '../grid.ts';
import type { WorkbookFormat } from '../number-format.ts';
import { XmlReader } from '../xml.ts';
import { type Lookups, RichText, valueText } from './cell-values.ts';
import { PlainCells } from './plain-cells.ts';
import { columnOf, type LinkedRange } from './sheet-facts.ts';
import { brokenWorkbook } from '../workbook.ts';

interface OpenCell {
  column: number;
  type: string;
  format: WorkbookFormat;
  stored: string;
  formula: string | undefined;
}

/** Reads a worksheet's rows tag by tag, in any legal spelling. `PlainCells` reads the usual cells faster. */
class SheetScanner {
  isFinished = false;
  /** The sheet itself asks to be calculated when it is opened. */
  asksToCalculate = false;
  readonly formulas = new FormulaResults();

  private readonly xml = new XmlReader();
  private readonly plain: PlainCells;
  private readonly styles = new RowStyles();
  private rowNumber = 0;
  private isRowHidden = false;
  private cells: string[] | undefined;
  private cell: OpenCell | undefined;
  /** The length of the text read for this row. */
  private rowLength = 0;
  private readonly inline = new RichText();

  constructor(private readonly lookups: Lookups) {
    this.plain = new PlainCells(this.xml, lookups, this.styles);
  }

  feed(chunk: string): void {
    this.xml.feed(chunk);
    this.plain.load();
  }

  /** Returns the next batch of whole rows, or none if it needs more text. */
  scan(): Row[] {
    const { xml } = this;
    const rows: Row[] = [];
    for (let size = 0; size < BATCH_CELLS;) {
      if (this.cells && !this.cell) {
        this.plain.scan(this.cells);
        const next = this.plain.nextRow();
        if (next) {
          size += this.closeRow(rows);
          this.openRow(next.number, next.isHidden);
          continue;
        }
      }
      if (!xml.next()) break;
      if (this.isFinished) this.asksToCalculate ||= xml.name === 'sheetCalcPr' && xml.isTrue('fullCalcOnLoad');
      else if (this.cell) this.inCell(this.cell);
      else size += this.betweenCells(rows);
    }
    return rows;
  }

  /** Returns how many cells it added. */
  private betweenCells(rows: Row[]): number {
    const { xml } = this;
    if (xml.name === 'c' && xml.opens) this.openCell();
    else if (xml.name === 'sheetData' && xml.closes) this.isFinished = this.cells === undefined;
    else if (xml.name === 'row') {
      if (xml.opens) this.openRow(Number(xml.attribute('r') ?? this.rowNumber + 1), xml.isTrue('hidden'));
      if (xml.closes) return this.closeRow(rows);
    }
    return 0;
  }

  /** Returns how many cells it added. */
  private closeRow(rows: Row[]): number {
    const { cells } = this;
    this.cells = undefined;
    if (!cells) return 0;
    const styles = this.styles.take(cells.length);
    rows.push({ number: this.rowNumber, cells, styles, hidden: this.isRowHidden || undefined });
    return cells.length;
  }

  private openRow(number: number, isHidden: boolean): void {
    if (this.cells) throw brokenWorkbook(`row ${this.rowNumber} never ends`);
    if (!Number.isSafeInteger(number) || number <= this.rowNumber) {
      throw brokenWorkbook(`the row after row ${this.rowNumber} is out of order`);
    }
    this.rowNumber = number;
    this.isRowHidden = isHidden;
    this.rowLength = 0;
    this.cells = [];
  }

  private openCell(): void {
    const { xml, cells } = this;
    if (!cells) throw brokenWorkbook(`a cell after row ${this.rowNumber} is in no row`);
    const reference = xml.attribute('r');
    const column = reference === undefined ? cells.length : columnOf(reference);
    checkLimit('columns', column + 1, `Row ${this.rowNumber}`);
    while (cells.length <= column) this.styles.set(cells.push('') - 1, undefined);
    const format = this.lookups.formats[Number(xml.attribute('s') ?? 0)] ?? PLAIN;
    if (xml.closes) return this.styles.set(column, format.style);
    const type = xml.attribute('t') ?? 'n';
    this.cell = { column, type, format, stored: '', formula: undefined };
  }

  private inCell(cell: OpenCell): void {
    const { xml } = this;
    if (xml.name === 'v' && !xml.opens) cell.stored = xml.text();
    else if (xml.name === 'f') cell.formula = xml.opens ? '' : xml.text();
    else if (xml.name === 'c' && !xml.opens) this.closeCell(cell);
    else if (xml.name === 'c' || xml.name === 'row') throw brokenWorkbook(`cell ${this.nameOf(cell)} never ends`);
    else this.inline.visit(xml);
  }

  private closeCell(cell: OpenCell): void {
    const { cells = [] } = this;
    const content = this.inline.take() || valueText(cell.stored, cell.type, cell.format, this.lookups.strings);
    if (content === undefined) throw brokenWorkbook(`cell ${this.nameOf(cell)} refers to a string that is not there`);
    if (cells[cell.column] !== '') throw brokenWorkbook(`cell ${this.nameOf(cell)} appears twice`);
    const { text, style } = cellOf(content, cell.format);
    if (cell.formula !== undefined) {
      if (text === '' && cell.type === 'n') throw resultNeverSaved(this.rowNumber, cell.column);
      this.formulas.add(this.rowNumber, cell.column, cell.type === 'n' ? Number(cell.stored) === 0 : text === '');
    }
    this.styles.set(cell.column, linked(style, cell.formula && linkInFormula(cell.formula)));
    checkLimit('cellLength', text.length, 'A cell');
    checkLimit('rowLength', (this.rowLength += text.length), 'A row');
    cells[cell.column] = text;
    this.cell = undefined;
  }

  private nameOf(cell: OpenCell): string {
    return `${columnLetters(cell.column)}${this.rowNumber}`;
  }
}

export async function* sheetRows(
  text: AsyncIterable<string>,
  lookups: Lookups,
  asksToCalculate: boolean,
): AsyncGenerator<Row[]> {
  const scanner = new SheetScanner(lookups);
  // The member is read past its last row, since its checksum comes at the end.
  for await (const chunk of text) {
    scanner.feed(chunk);
    for (let rows = scanner.scan(); rows.length > 0; rows = scanner.scan()) yield rows;
  }
  if (!scanner.isFinished) throw brokenWorkbook('the sheet is cut short');
  const fault = (asksToCalculate || scanner.asksToCalculate) && scanner.formulas.fault();
  if (fault) throw fault;
}

export async function* withLinks(batches: AsyncIterable<Row[]>, links: LinkedRange[]): AsyncGenerator<Row[]> {
  const waiting = links.toSorted((a, b) => b.top - a.top);
  let open: LinkedRange[] = [];
  for await (const rows of batches) {
    for (const row of rows) {
      while ((waiting.at(-1)?.top ?? Infinity) <= row.number) open.push(...waiting.splice(-1));
      open = open.filter(({ bottom }) => bottom >= row.number);
      if (open.length === 0) continue;
      row.styles = row.cells.map((_, at) =>
        linked(row.styles?.[at], open.find(({ left, right }) => left <= at && at <= right)?.link),
      );
    }
    yield rows;
  }
}
