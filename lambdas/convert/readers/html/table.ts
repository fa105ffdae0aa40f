import { checkLimit, MAX_COLUMNS } from '../../limits.ts';
import { type Cell, cellOf, linked, RowStyles, type Run } from '../cell.ts';
import type { Merge } from '../grid.ts';
import { type Spool, SpooledGrid } from '../spool.ts';
import type { Attributes } from './elements.ts';
import { cellFormat, type Look, PLAIN_LOOK } from './look.ts';

interface SpanningCell extends Cell {
  columns: number;
  rows: number;
}

/** In 101<a href="#n2">2</a> the 2 is a footnote, though the style sheet that raises it may be in another file. */
const isNoteLink = (link: string | undefined, text: string, before: Run | undefined): boolean =>
  Boolean(link?.includes('#')) && /^\d\d? ?$/.test(text) && /\d/.test(before?.text.at(-1) ?? '');

/** The text of a cell or a caption, gathered as a browser lays it out. */
class CellText {
  private readonly runs: Run[] = [];
  /** The words that stand for its pictures. Beside any text, a picture is taken for decoration. */
  private labels = '';
  private length = 0;
  private isAfterSpace = true;
  private indent: number | undefined;
  private link: string | undefined;
  private lastLink: string | undefined;

  constructor(
    private readonly look: Look,
    readonly columns = 1,
    readonly rows = 1,
  ) {}

  add(raw: string, look: Look, link: string | undefined): void {
    const spaced = /[\t\r\n\f]| {2}/.test(raw) ? raw.replace(/[ \t\r\n\f]+/g, ' ') : raw;
    const text = this.isAfterSpace && spaced.startsWith(' ') ? spaced.slice(1) : spaced;
    if (text === '') return;
    checkLimit('cellLength', (this.length += text.length), 'A cell');
    this.isAfterSpace = text.endsWith(' ');
    this.indent ??= look.indent;
    const last = this.runs.at(-1);
    const font = link !== this.lastLink && isNoteLink(link, text, last) ? { ...look.font, raised: true } : look.font;
    this.lastLink = link;
    // A raised link leads to a footnote.
    if (!font.raised && !font.struck) this.link ??= link;
    if (last?.font === font) last.text += text;
    else this.runs.push({ text, font });
  }

  addLabel(text: string, link: string | undefined): void {
    checkLimit('cellLength', (this.length += text.length), 'A cell');
    this.labels += text;
    this.link ??= link;
  }

  cell(): SpanningCell {
    const { runs, look, columns, rows } = this;
    const format = cellFormat(look, this.indent ?? look.indent);
    const [first] = runs;
    const shown = cellOf(runs.length === 1 && first?.font === look.font ? first.text : runs, format);
    // What is struck out on a page is no longer current.
    const text = shown.style?.struck ? '' : shown.text || (this.labels && this.labels.replace(/\s+/g, ' ').trim());
    return { text, style: linked(shown.style, this.link), columns, rows };
  }
}

/** A table inside a cell is also that cell's text, up to this length. */
const MAX_INNER_TEXT = 10_000;
const MAX_EARLY_FOOTER_ROWS = 100;

const spanIn = (attributes: Attributes, name: string, max: number): number =>
  attributes.has(name) ? Math.min(max, parseInt(attributes.get(name) ?? '', 10)) : 1;

export class HtmlTable {
  readonly grid: SpooledGrid;
  caption = '';
  /** The table holds no data, and only lays out the page. */
  isLayout = false;

  private cell: CellText | undefined;
  private row: SpanningCell[] | undefined;
  private rowLength = 0;
  private rowNumber = 0;
  private readonly styles = new RowStyles();
  /** For each column that a `col` describes, whether it is collapsed. */
  private readonly collapsed: boolean[] = [];
  /** For each column, the last row that a cell above covers. */
  private coveredTo: number[] = [];
  /** The spans that reach this row or further. */
  private spans: Merge[] = [];
  private isFooter = false;
  /** Older pages write the footer before the body, and a browser shows it last. */
  private footer: SpanningCell[][] = [];
  private text = '';
  private filledCells = 0;
  private innerCells = 0;

  constructor(
    readonly id: string,
    /** A browser does not show it, as in a closed tab. */
    readonly isUnseen: boolean,
    private readonly spool: Spool,
    private readonly outer: HtmlTable | undefined,
  ) {
    this.grid = new SpooledGrid(spool);
  }

  addColumns(attributes: Attributes, isCollapsed: boolean): void {
    const end = Math.min(MAX_COLUMNS, this.collapsed.length + (spanIn(attributes, 'span', 1000) || 1));
    while (this.collapsed.length < end) this.collapsed.push(isCollapsed);
  }

  openCaption(look: Look): void {
    this.closeRow();
    this.cell = new CellText(look);
  }

  openSection(tag: string): void {
    this.closeRow();
    this.endSpans(Infinity);
    this.coveredTo = [];
    this.isFooter = tag === 'tfoot';
  }

  openRow(): void {
    this.closeRow();
    this.row = [];
  }

  openCell(attributes: Attributes, look: Look): void {
    const [columns, rows] = [spanIn(attributes, 'colspan', 1000), spanIn(attributes, 'rowspan', 65_534)];
    // A rowspan of 0 reaches the end of its section.
    this.cell = new CellText(look, columns > 0 ? columns : 1, rows > 0 ? rows : rows === 0 ? 65_534 : 1);
  }

  addText(text: string, look: Look, link?: string): void {
    if (!this.cell) return;
    this.cell.add(text, look, link);
    checkLimit('rowLength', (this.rowLength += text.length), 'A row');
  }

  addLabel(text: string, link: string | undefined): void {
    if (!this.cell) return;
    this.cell.addLabel(text, link);
    checkLimit('rowLength', (this.rowLength += text.length), 'A row');
  }

  closeCell(): void {
    const cell = this.cell?.cell();
    if (!cell) return;
    this.cell = undefined;
    if (this.text.length <= MAX_INNER_TEXT) this.text += ` ${cell.text}`;
    if (this.row) {
      this.filledCells += Number(cell.text !== '');
      checkLimit('columns', this.row.push(cell), `Row ${this.rowNumber + 1}`);
    } else this.caption = cell.text.replace(/\s+/g, ' ');
  }

  closeRow(): void {
    this.closeCell();
    const { row } = this;
    [this.row, this.rowLength] = [undefined, 0];
    if (!row) return;
    if (!this.isFooter) this.place(row);
    // A footer this long holds the data.
    else if (this.footer.push(row) > MAX_EARLY_FOOTER_ROWS) this.placeFooter();
  }

  close(): void {
    const { outer } = this;
    this.openSection('tbody');
    this.placeFooter();
    this.endSpans(Infinity);
    this.grid.flush();
    const isInCell = outer !== undefined && this.grid.width < 2;
    this.isLayout = this.grid.filledRows < 2 || isInCell || this.innerCells > this.filledCells;
    if (!outer || this.isUnseen) return;
    outer.addText(this.text.length > MAX_INNER_TEXT ? ' [table] ' : `${this.text} `, PLAIN_LOOK);
    outer.innerCells = Math.max(outer.innerCells, this.filledCells, this.innerCells);
  }

  private placeFooter(): void {
    for (const row of this.footer.splice(0)) this.place(row);
  }

  /** Puts each cell in the first column that no span from above covers. */
  private place(row: SpanningCell[]): void {
    const top = ++this.rowNumber;
    const cells: string[] = [];
    for (const { text, style, columns, rows } of row) {
      while ((this.coveredTo[cells.length] ?? 0) >= top) this.styles.set(cells.push('') - 1, undefined);
      const [left, bottom] = [cells.length, top + rows - 1];
      checkLimit('columns', left + columns, `Row ${top}`);
      for (let at = left; at < left + columns; at++) {
        cells.push(at === left && !(columns === 1 && this.collapsed[at]) ? text : '');
        this.styles.set(at, at === left ? style : undefined);
        this.coveredTo[at] = bottom;
      }
      if (columns * rows > 1) this.spans.push({ top, bottom, left, right: left + columns - 1 });
    }
    this.spool.countRepeats(cells.length - row.length);
    this.grid.add({ number: top, cells, styles: this.styles.take(cells.length) }, []);
    this.endSpans(top);
  }

  /** Records the spans that end by this row. None reaches beyond its section, whatever it claims. */
  private endSpans(row: number): void {
    if (this.spans.length === 0) return;
    const ended = this.spans.filter(({ bottom }) => bottom <= row);
    this.spans = this.spans.filter(({ bottom }) => bottom > row);
    this.spool.countRepeats(this.spans.length);
    this.grid.add(
      { number: this.rowNumber, cells: [] },
      ended.map((span) => ({ ...span, bottom: Math.min(span.bottom, this.rowNumber) })),
    );
  }
}
