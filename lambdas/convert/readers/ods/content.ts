import { excerpt } from '../../../text.ts';
import { checkLimit, MAX_COLUMNS } from '../../limits.ts';
import { type Cell, type CellFormat, cellOf, type Font, linked, RowStyles, type Run } from '../cell.ts';
import { FormulaResults, linkInFormula, resultNeverSaved } from '../formulas.ts';
import type { Merge, Sheet } from '../grid.ts';
import { type Spool, SpooledGrid } from '../spool.ts';
import type { XmlReader } from '../xml.ts';
import type { Styles } from './styles.ts';
import { VALUE_ATTRIBUTES, valueText } from './values.ts';
import { brokenWorkbook, MAX_SHEET_ROWS } from '../workbook.ts';

/** An empty cell that repeats beyond this column only fills the rest of its row, and its style is not kept. */
const MAX_STYLED_BLANKS = 255;

type Attributes = Map<string, string>;

interface OpenCell {
  /** Its depth in the document. Only its own paragraphs are its text. */
  depth: number;
  type: string | undefined;
  stored: string | undefined;
  formula: string | undefined;
  format: CellFormat;
  link: string | undefined;
  repeats: number;
  /** The text that the cell shows, once it has a paragraph, and the same text in its fonts. */
  shown: string | undefined;
  runs: Run[];
  /** The fonts of the spans that are open, outermost first. */
  fonts: Font[];
}

/** Reads the sheets of content.xml into the spool. */
export class ContentScanner {
  readonly sheets: Sheet[] = [];
  isSpreadsheet = false;

  private depth = 0;
  /** The depth of an element that is being passed over, such as a comment or a drawing. */
  private skipped = 0;
  private grid: SpooledGrid | undefined;
  private formulas = new FormulaResults();
  /** For each column, the style of the cells that name none. */
  private columnStyles: (string | undefined)[] = [];
  private rowNumber = 1;
  private row: Attributes = new Map();
  private readonly rowStyles = new RowStyles();
  /** How many columns of the row have been given a style. */
  private styled = 0;
  private rowLength = 0;
  private cells: string[] = [];
  private merges: Merge[] = [];
  /** The next column. Empty cells only move it, since a row often ends with thousands of them. */
  private column = 0;
  private cell: OpenCell | undefined;

  constructor(
    private readonly spool: Spool,
    private readonly styles: Styles,
    private readonly isCalculated: boolean,
  ) {}

  visit(xml: XmlReader): void {
    if (!this.isSpreadsheet) this.styles.visit(xml);
    // The text before this tag belongs to the cell if it lies inside one of its paragraphs.
    if (this.cell && !this.skipped && this.depth > this.cell.depth) this.show(this.cell, xml.text());
    if (xml.opens) this.depth++;
    if (xml.opens && !this.skipped) this.open(xml);
    if (!xml.closes) return;
    if (!this.skipped) this.close(xml.name);
    if (this.skipped === this.depth--) this.skipped = 0;
  }

  private open(xml: XmlReader): void {
    const { name } = xml;
    if (this.cell) this.openInCell(xml, this.cell);
    else if (name === 'table-cell') this.openCell(xml.attributes());
    else if (name === 'table-row') this.row = xml.attributes();
    else if (name === 'table-column') this.addColumns(xml.attributes());
    else if (name === 'table' && this.isSpreadsheet) this.openSheet(xml);
    else if (name === 'spreadsheet') this.isSpreadsheet = true;
    else if (['covered-table-cell', 'shapes', 'tracked-changes', 'dde-links'].includes(name)) {
      if (name === 'covered-table-cell') this.passCovered(xml.attributes());
      this.skipped = this.depth;
    }
  }

  private close(name: string): void {
    if (this.cell) {
      if (this.depth === this.cell.depth) this.closeCell(this.cell);
      else if (name === 'span') this.cell.fonts.pop();
    } else if (name === 'table-row') this.closeRow();
    else if (name === 'table') this.closeSheet();
  }

  private closeSheet(): void {
    this.grid?.flush();
    if (this.grid && !this.isCalculated) this.grid.fault ??= this.formulas.fault();
  }

  private openSheet(xml: XmlReader): void {
    this.closeSheet();
    this.grid = new SpooledGrid(this.spool, MAX_SHEET_ROWS);
    [this.rowNumber, this.columnStyles, this.formulas] = [1, [], new FormulaResults()];
    const name = xml.attribute('name')?.trim() || `Sheet${this.sheets.length + 1}`;
    const hidden = this.styles.isHiddenSheet(xml.attribute('style-name'));
    checkLimit('sheets', this.sheets.push({ name, hidden, grid: this.grid }), 'The workbook');
  }

  private addColumns(attributes: Attributes): void {
    const { columnStyles } = this;
    const end = Math.min(MAX_COLUMNS, columnStyles.length + countOf(attributes, 'number-columns-repeated'));
    const [style, isHiddenColumn] = [attributes.get('default-cell-style-name'), isHidden(attributes)];
    while (columnStyles.length < end) {
      if (isHiddenColumn) this.grid?.hidden.push(columnStyles.length);
      columnStyles.push(style);
    }
  }

  private formatFor(attributes: Attributes): CellFormat {
    const inherited = this.row.get('default-cell-style-name') ?? this.columnStyles[this.column];
    return this.styles.cellFormat(attributes.get('style-name') ?? inherited);
  }

  /** A cell that a merge covers has no text, but may hold the merge's border. */
  private passCovered(attributes: Attributes): void {
    this.place({ text: '', style: this.formatFor(attributes).style }, countOf(attributes, 'number-columns-repeated'));
  }

  private openCell(attributes: Attributes): void {
    const type = attributes.get('value-type');
    const formula = attributes.get('formula');
    this.cell = {
      depth: this.depth,
      type,
      stored: type && attributes.get(VALUE_ATTRIBUTES.get(type) ?? 'value'),
      formula,
      format: this.formatFor(attributes),
      link: formula && linkInFormula(formula),
      repeats: countOf(attributes, 'number-columns-repeated'),
      shown: undefined,
      runs: [],
      fonts: [],
    };
    const [rows, columns] = [countOf(attributes, 'number-rows-spanned'), countOf(attributes, 'number-columns-spanned')];
    if (rows * columns === 1) return;
    const { rowNumber: top, column: left } = this;
    checkLimit('columns', left + 1, `Row ${top}`);
    this.merges.push({ top, bottom: top + rows - 1, left, right: left + columns - 1 });
  }

  private openInCell(xml: XmlReader, cell: OpenCell): void {
    const { name } = xml;
    if (this.depth === cell.depth + 1) {
      if (name === 'p' || name === 'h') this.show(cell, cell.shown === undefined ? '' : '\n');
      else this.skipped = this.depth;
    } else if (name === 's') {
      const spaces = countOf(xml.attributes(), 'c');
      checkLimit('cellLength', spaces, 'A cell');
      this.spool.countRepeats(spaces);
      this.show(cell, ' '.repeat(spaces));
    } else if (name === 'span') {
      cell.fonts.push(this.styles.font(xml.attribute('style-name'), cell.fonts.at(-1) ?? cell.format.font));
    } else if (name === 'a') cell.link ??= xml.attribute('href');
    else if (name === 'tab') this.show(cell, '\t');
    else if (name === 'line-break') this.show(cell, '\n');
    else if (['annotation', 'frame', 'ruby-text'].includes(name)) this.skipped = this.depth;
  }

  private show(cell: OpenCell, text: string): void {
    cell.shown = (cell.shown ?? '') + text;
    if (text !== '') cell.runs.push({ text, font: cell.fonts.at(-1) });
    checkLimit('cellLength', cell.shown.length, 'A cell');
  }

  private closeCell(cell: OpenCell): void {
    const { column, grid, rowNumber } = this;
    const { type, stored, shown = '', runs, format } = cell;
    const value = valueText(type, stored, shown.trim());
    if (grid && cell.formula !== undefined) {
      if (!type && cell.shown === undefined) grid.fault ??= resultNeverSaved(rowNumber, column);
      this.formulas.add(rowNumber, column, Number(stored ?? value) === 0);
    }
    const isShown = value === shown.trim() && (!stored || type === 'string');
    const { text, style } = cellOf(isShown ? (runs.some((run) => run.font) ? runs : shown) : value, format);
    this.cell = undefined;
    this.place({ text, style: linked(style, cell.link) }, cell.repeats);
  }

  private place({ text, style }: Cell, repeats: number): void {
    const { cells, column, rowNumber } = this;
    this.column += repeats;
    if (this.column <= (text === '' ? MAX_STYLED_BLANKS : MAX_COLUMNS) && style) {
      for (; this.styled < this.column; this.styled++)
        this.rowStyles.set(this.styled, this.styled < column ? undefined : style);
    }
    if (text === '') return;
    checkLimit('columns', this.column, `Row ${rowNumber}`);
    checkLimit('cellLength', text.length, 'A cell');
    checkLimit('rowLength', (this.rowLength += text.length * repeats), `Row ${rowNumber}`);
    this.spool.countRepeats(column - cells.length + (repeats - 1) * (text.length + 1));
    while (cells.length < this.column) cells.push(cells.length < column ? '' : text);
  }

  private closeRow(): void {
    const { cells } = this;
    const rowRepeats = countOf(this.row, 'number-rows-repeated');
    const row = { cells, styles: this.rowStyles.take(this.styled), hidden: isHidden(this.row) || undefined };
    // A sheet often ends with a million empty rows, which are only counted.
    const copies = cells.length > 0 ? rowRepeats : 1;
    this.spool.countRepeats((copies - 1) * (ROW_COST + cells.length + this.rowLength));
    for (let at = 0; at < copies; at++)
      this.grid?.add({ number: this.rowNumber + at, ...row }, at === 0 ? this.merges : []);
    this.rowNumber += rowRepeats;
    [this.cells, this.merges, this.column, this.styled, this.rowLength] = [[], [], 0, 0, 0];
  }
}

/** The characters that a row costs in the spool, beyond its cells. */
const ROW_COST = 30;

const isHidden = (attributes: Attributes): boolean => (attributes.get('visibility') ?? 'visible') !== 'visible';

function countOf(attributes: Attributes, attribute: string): number {
  const text = attributes.get(attribute);
  if (text === undefined) return 1;
  if (!/^\d{1,10}$/.test(text)) throw brokenWorkbook(`its ${attribute} is "${excerpt(text, 20)}"`);
  return Number(text) || 1;
}
