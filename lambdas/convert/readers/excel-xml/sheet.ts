import { DAY } from '../../../clock.ts';
import { checkLimit, MAX_COLUMNS } from '../../limits.ts';
import { cellOf, type Font, linked, RowStyles, type Run } from '../cell.ts';
import { FormulaResults, linkInFormula, resultNeverSaved } from '../formulas.ts';
import type { Merge, Row } from '../grid.ts';
import { clock, numberText, type WorkbookFormat } from '../number-format.ts';
import type { SpooledGrid } from '../spool.ts';
import { isoText } from '../xlsx/cell-values.ts';
import type { XmlReader } from '../xml.ts';
import type { Styles } from './styles.ts';
import { brokenWorkbook } from '../workbook.ts';

interface OpenCell {
  column: number;
  /** How many more columns it covers. */
  across: number;
  format: WorkbookFormat;
  link: string | undefined;
  formula: string | undefined;
  type: string | undefined;
  runs: Run[];
}

/** Rich text is written as in HTML. */
const FONT_TAGS = new Map<string, Font>(
  Object.entries({ B: { bold: true }, S: { struck: true }, Sup: { raised: true }, Sub: { lowered: true } }),
);
const MAX_FONT_DEPTH = 100;

/** Reads the tags inside one <Table>. A row or a cell follows the one before it, unless it has an Index. */
export class TableScanner {
  private readonly formulas = new FormulaResults();
  private readonly rowStyles = new RowStyles();
  /** A cell without a style takes its row's, or else its column's, or else the table's. */
  private readonly columnStyles: (string | undefined)[] = [];
  private rowStyle: string | undefined;
  private lastRow = 0;
  private row: Row | undefined;
  private merges: Merge[] = [];
  private cell: OpenCell | undefined;
  /** Inside <Data>: the font of each element that is open. */
  private fonts: (Font | undefined)[] = [];
  private length = 0;
  private inComment = false;

  constructor(
    private readonly grid: SpooledGrid,
    private readonly styles: Styles,
    private readonly tableStyle: string | undefined,
  ) {}

  visit(xml: XmlReader): void {
    const { name } = xml;
    if (name === 'Comment') this.inComment = !xml.closes;
    else if (this.inComment) return;
    else if (this.cell && (name === 'Data' || this.fonts.length > 0)) this.inData(xml, this.cell);
    else if (name === 'Column' && xml.opens) this.addColumns(xml);
    else if (name === 'Cell') {
      if (xml.opens) this.openCell(xml.attributes());
      if (xml.closes) this.closeCell();
    } else if (name === 'Row') {
      if (xml.opens) this.openRow(xml);
      if (xml.closes) this.closeRow();
    }
  }

  end(isCalculated: boolean): void {
    if (this.row || this.inComment) throw this.unpaired();
    if (!isCalculated) this.grid.fault ??= this.formulas.fault();
    this.grid.flush();
  }

  private unpaired(): Error {
    return brokenWorkbook(`the tags of row ${this.lastRow} do not pair up`);
  }

  private addColumns(xml: XmlReader): void {
    const { columnStyles } = this;
    const first = this.indexAfter(columnStyles.length, xml.attribute('Index')) - 1;
    const end = Math.min(first + 1 + this.count(xml.attribute('Span')), MAX_COLUMNS);
    for (let at = first; at < end; at++) {
      columnStyles[at] = xml.attribute('StyleID');
      if (xml.isTrue('Hidden')) this.grid.hidden.push(at);
    }
  }

  private openRow(xml: XmlReader): void {
    if (this.row) throw this.unpaired();
    const number = this.indexAfter(this.lastRow, xml.attribute('Index'));
    this.row = { number, cells: [], hidden: xml.isTrue('Hidden') || undefined };
    this.lastRow = number + this.count(xml.attribute('Span'));
    this.rowStyle = xml.attribute('StyleID');
    this.length = 0;
  }

  private closeRow(): void {
    const { row } = this;
    if (!row || this.cell) throw this.unpaired();
    this.grid.add({ ...row, styles: this.rowStyles.take(row.cells.length) }, this.merges);
    [this.row, this.merges] = [undefined, []];
  }

  private openCell(attributes: Map<string, string>): void {
    if (!this.row || this.cell) throw this.unpaired();
    const { cells, number } = this.row;
    const column = this.indexAfter(cells.length, attributes.get('Index')) - 1;
    const [across, down] = [this.count(attributes.get('MergeAcross')), this.count(attributes.get('MergeDown'))];
    checkLimit('columns', column + across + 1, 'A row');
    if (across + down > 0)
      this.merges.push({ top: number, bottom: number + down, left: column, right: column + across });
    const style = attributes.get('StyleID') ?? this.rowStyle ?? this.columnStyles[column] ?? this.tableStyle;
    const [link, formula] = [attributes.get('HRef'), attributes.get('Formula')];
    this.cell = { column, across, format: this.styles.format(style), link, formula, type: undefined, runs: [] };
  }

  private inData(xml: XmlReader, cell: OpenCell): void {
    const { fonts } = this;
    if (fonts.length === 0) cell.type = xml.attribute('Type');
    else {
      const text = xml.text();
      checkLimit('rowLength', (this.length += text.length), 'A row');
      if (text !== '') cell.runs.push({ text, font: fonts.at(-1) });
    }
    if (xml.opens) {
      const own = FONT_TAGS.get(xml.name);
      if (fonts.push(own ? { ...(fonts.at(-1) ?? cell.format.font), ...own } : fonts.at(-1)) > MAX_FONT_DEPTH)
        throw this.unpaired();
    }
    if (xml.closes) fonts.pop();
  }

  private closeCell(): void {
    const { cell, row } = this;
    if (!cell || !row) throw this.unpaired();
    const { column, across, format, formula } = cell;
    const { text, style } = cellOf(contentOf(cell), format);
    checkLimit('cellLength', text.length, 'A cell');
    if (formula) {
      if (cell.type !== 'String' && text === '') this.grid.fault ??= resultNeverSaved(row.number, column);
      this.formulas.add(row.number, column, text === '' || Number(cell.runs[0]?.text) === 0);
    }
    while (row.cells.length < column) this.rowStyles.set(row.cells.push('') - 1, undefined);
    this.rowStyles.set(row.cells.push(text) - 1, linked(style, cell.link ?? (formula && linkInFormula(formula))));
    for (let left = across; left > 0; left--) this.rowStyles.set(row.cells.push('') - 1, format.style);
    this.cell = undefined;
  }

  /** Rows and columns count from 1 here. */
  private indexAfter(last: number, index: string | undefined): number {
    const number = index === undefined ? last + 1 : this.count(index);
    if (number <= last) throw brokenWorkbook(`an Index near row ${this.lastRow} is out of order`);
    return number;
  }

  private count(attribute: string | undefined): number {
    const number = Number(attribute ?? 0);
    if (number >>> 0 !== number) throw brokenWorkbook(`an Index or a span near row ${this.lastRow} is no count`);
    return number;
  }
}

function contentOf({ type, runs, format: { spell } }: OpenCell): string | Run[] {
  if (type === 'String' && runs.some(({ font }) => font)) return runs;
  const text = runs.length === 1 ? (runs[0]?.text ?? '') : runs.map((run) => run.text).join('');
  const value = text.trim();
  if (value === '') return '';
  if (type === 'Number') return numberText(value, spell);
  if (type === 'Boolean') return /^(?:1|true)$/i.test(value) ? 'TRUE' : 'FALSE';
  return type === 'DateTime' ? dateTimeText(value, spell) : text;
}

/** A time of day is written as one on 31 December 1899, and a longer duration runs on into 1900. */
function dateTimeText(stored: string, spell: WorkbookFormat['spell']): string {
  const ms = Date.parse(`${stored.replace(/Z$/, '')}Z`) - Date.parse('1899-12-31');
  const isDuration = ms >= DAY && ms < 60 * DAY && /^\d+:/.test(spell?.(1) ?? '');
  return (ms >= 0 && ms < DAY) || isDuration ? clock(ms) : isoText(stored, spell);
}
