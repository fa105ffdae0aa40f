// The text between the end of a table and the first table of the next page, less what each page repeats.
import { isWord } from '../../layout/cell-kinds.ts';
import { captionOf, labelOf, saysContinued, type TitledTable, withoutContinued } from './captions.ts';
import {
  gapBetween,
  hasPageNumber,
  isInMargin,
  linesBetween,
  looksLike,
  type PageLine,
  textSizeOf,
  withoutPageNumber,
} from './page-lines.ts';
import type { Box, Page } from './page.ts';
import { columnsByPlace, headerRowsOf, kindsOf, type PageRow, textsOf } from './same-columns.ts';
import type { PageCell, PageTable, TextLine } from './tables/index.ts';
import { takeWhile } from '../../lists.ts';

/** A table that may go on: what it has on its first page and on the latest. */
export interface OpenTable {
  first: TitledTable;
  /** `isPassed` if a later page has added a row or two, which were too few to be found as a table. */
  last: TitledTable & { isPassed?: boolean };
}

/** In ems. Lines of one table stand no further apart, and a running head stands no nearer. */
const ADJOINING = 1.5;
const LONGEST_HEADING = 80;

const plain = (text: string): string =>
  withoutPageNumber(withoutContinued(text))
    .replace(/[^\p{L}\d]+/gu, ' ')
    .trim();
const keyOf = ({ phrases }: PageLine): string =>
  phrases
    .map(({ text }) => plain(text))
    .join(' ')
    .trim();
const wordsIn = (texts: { text: string }[]): string[] => texts.flatMap(({ text }) => plain(text).split(' '));

/** Whether each word of a line is among these texts' words, as when a title is wrapped otherwise. */
export function repeats(line: TextLine, texts: { text: string }[]): boolean {
  const known = new Set(wordsIn(texts));
  return wordsIn([line]).every((word) => known.has(word));
}

/** Whether a line could head a section of a table whose text has this size, or be a line of a label. */
export const couldBeLabel = ({ text, size }: TextLine, tableSize: number): boolean =>
  !labelOf(text) && text.length < (/\p{Ll}[.:]$/u.test(text) ? 0.75 : 1) * LONGEST_HEADING && size < 1.15 * tableSize;

export class PageBreak {
  /** The lines right under the table that belong to it, such as a heading that was left behind. */
  readonly leftOver: PageLine[];
  /** The other lines under the table and its notes, and those at the top of the next page. */
  readonly after: PageLine[];
  readonly before: PageLine[];
  /** The table's label, such as "Table 3". */
  readonly label: string | undefined;
  /** One of the pages says "continued". */
  readonly isSaid: boolean;
  /** One of the pages says "continued", or the next page repeats the label. */
  readonly isClaimed: boolean;
  readonly size: number;
  private kinds: ReturnType<typeof kindsOf> | undefined;
  private columns: (Box | undefined)[] | undefined;

  constructor(
    readonly open: OpenTable,
    readonly page: Page,
    next: PageTable | undefined,
  ) {
    const { first, last } = open;
    const foot = last.isPassed ? [] : linesBetween(last.page, last.table.box.bottom, Infinity);
    const top = linesBetween(page, 0, next?.box.top ?? Infinity);
    this.size = textSizeOf(last.table, last.page);
    this.label = labelOf(captionOf(first.title));
    this.isSaid = [...foot, ...top.slice(0, 8)].some(({ text }) => saysContinued(text));
    this.isClaimed = this.isSaid || top.some((line) => this.hasOwnLabel(line));

    const under = this.newAtFoot(foot, linesBetween(page, next?.box.bottom ?? 0, Infinity));
    const adjoining = takeWhile(under, (line, at) => gapBetween(line, (under[at - 1] ?? last.table).box) < ADJOINING);
    const isLeftOver = adjoining.length === under.length && under.every((line) => this.isOfTable(line));
    [this.leftOver, this.after] = isLeftOver ? [under, []] : [[], under];
    this.before = this.newAtTop(top, next);
  }

  /** A caption with a label, or a line in the type of the table's own heading. */
  isTitle(line: TextLine): boolean {
    return labelOf(line.text) !== undefined || this.open.first.title.some((old) => looksLike(line, old));
  }

  /** A title that its type alone tells from the table's text. */
  isClearTitle(line: TextLine): boolean {
    return labelOf(line.text) !== undefined || (this.isTitle(line) && (line.bold || line.size > 1.1 * this.size));
  }

  isOfTable(line: PageLine): boolean {
    return this.cellsOf(line) !== undefined || (line.phrases.length === 1 && couldBeLabel(line, this.size));
  }

  /** The rest of a wrapped cell is in lower case and keeps to its column. The end of a paragraph does not, or has a full stop. */
  isRestOfCell(line: PageLine): boolean {
    const column = /^\p{Ll}.*[^.]$/u.test(line.text) ? this.placesOf([line], [0])?.[0] : undefined;
    const { edges } = this.open.first.table;
    return (
      column !== undefined &&
      line.box.right < (edges[column + 1] ?? 0) + (column === edges.length - 2 ? 2 * line.size : 0)
    );
  }

  /** A line as a row of the table, if each of its phrases lines up with a column, and no word stands among figures. */
  cellsOf({ phrases, size }: PageLine): PageRow | undefined {
    if (phrases.length < 2 || Math.abs(size - this.size) > 0.15 * size) return undefined;
    const places = this.placesOf(phrases);
    const kinds = (this.kinds ??= kindsOf(this.open.first.table.rows));
    if (places?.some((column, at) => column > 0 && kinds[column] === 'figure' && isWord(phrases[at]?.text ?? '')))
      return undefined;
    const cells = phrases.map(looseCell);
    return places && this.columns?.map((_, at) => cells[places.indexOf(at)]);
  }

  /** The rows of `leftOver` and then of `lines`. A text by itself stands in the column where it starts, or else in the first. */
  rowsOf(lines: PageLine[]): PageRow[] {
    return [...this.leftOver, ...lines].map((line) => {
      const column = this.isRestOfCell(line) ? (this.placesOf([line], [0])?.[0] ?? 0) : 0;
      return this.cellsOf(line) ?? [...Array.from<undefined>({ length: column }), looseCell(line)];
    });
  }

  private placesOf(texts: TextLine[], shifts?: number[]): number[] | undefined {
    const { first } = this.open;
    this.columns ??= textsOf(first, headerRowsOf(first.table));
    const boxes = texts.map(({ box }) => box);
    return columnsByPlace(this.columns, boxes, shifts);
  }

  private hasOwnLabel({ text }: TextLine): boolean {
    return this.label !== undefined && labelOf(text) === this.label;
  }

  private newAtFoot(foot: PageLine[], nextFoot: PageLine[]): PageLine[] {
    const { page, table, title, notes } = this.open.last;
    const end = Math.max(...[table, ...title, ...notes].map(({ box }) => box.bottom));
    const repeated = new Set(nextFoot.map(keyOf));
    const isRunning = (line: PageLine): boolean =>
      (isInMargin(line, page) || gapBetween(line, table.box) > ADJOINING) &&
      !this.cellsOf(line) &&
      (repeated.has(keyOf(line)) || hasPageNumber(line));
    const isInFooter = (line: PageLine): boolean =>
      isInMargin(line, page) && !this.isClearTitle(line) && gapBetween(line, table.box) > 2 * ADJOINING;
    return foot.filter(
      (line) =>
        line.box.top > end - line.size / 2 && !saysContinued(line.text) && !isRunning(line) && !isInFooter(line),
    );
  }

  private newAtTop(top: PageLine[], next: PageTable | undefined): PageLine[] {
    const { first, last } = this.open;
    // On a later page, the lines just above the table may have been its rows, and so are no running head.
    const heads = linesBetween(last.page, 0, last.table.box.top).filter(
      (line) => !this.isOfTable(line) || (gapBetween(line, last.table.box) > ADJOINING && !this.isRestOfCell(line)),
    );
    const seen = new Set(['', ...[...linesBetween(first.page, 0, first.table.box.top), ...heads].map(keyOf)]);
    const isOld = (line: PageLine): boolean =>
      seen.has(keyOf(line)) ||
      (this.isClaimed && this.isTitle(line) && repeats(line, first.title)) ||
      (this.isSaid && this.hasOwnLabel(line));
    return top.filter((line, at) => !isOld(line) && !this.isRunningHead(line, (top[at + 1] ?? next)?.box));
  }

  private isRunningHead(line: PageLine, under: Box | undefined): boolean {
    if (!isInMargin(line, this.page) || labelOf(line.text) || /^\p{Ll}/u.test(line.text)) return false;
    const cells = this.cellsOf(line);
    // In a table of two columns, a row looks like a running head with its page number.
    if (cells && (cells.length === 2 || line.phrases.length > 2)) return false;
    return hasPageNumber(line) || (!this.isTitle(line) && (!under || gapBetween(line, under) > ADJOINING));
  }
}

/** A cell for text that stood outside the table that was found. */
export function looseCell({ box, text, bold }: TextLine): PageCell {
  const borders = { top: false, bottom: false, left: false, right: false };
  return { box, text, runs: [{ text, font: { bold } }], rowSpan: 1, columnSpan: 1, indent: 0, borders };
}
