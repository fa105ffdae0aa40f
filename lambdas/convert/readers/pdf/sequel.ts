// Whether a table goes on: at the top of the next page, or in the next table of its own page.
import { isValue, kindOf } from '../../layout/cell-kinds.ts';
import { captionOf, labelOf, MAX_HEADING_LINES, saysContinued, type TitledTable } from './captions.ts';
import { isInMargin, linesBetween, type PageLine, textSizeOf } from './page-lines.ts';
import { couldBeLabel, looseCell, type OpenTable, PageBreak, repeats } from './page-break.ts';
import { overlapX, type Page, widthOf } from './page.ts';
import {
  filledIn,
  headerRowsOf,
  isFurtherPanel,
  type PageRow,
  repeatedRows,
  sameColumns,
  startOf,
} from './same-columns.ts';
import type { PageTable, TextLine } from './tables/index.ts';
import { count, takeWhile } from '../../lists.ts';

export interface FurtherRows {
  /** The rows that stood outside any table. `isAll` if the page has nothing else. */
  lead: PageRow[];
  isAll?: boolean;
  /** If the next table is taken: how many of its rows repeat the header, and the column for each of its own. */
  table?: { skipped: number; columns?: number[] };
}

export type Sequel =
  | ({ kind: 'rows' } & FurtherRows)
  /** The next table shares the caption, but not the rows: it has further columns, or text parts the two. */
  | { kind: 'namesake' }
  /** Rows follow that do not fit. `isCertain` if a caption or a header says that they belong to the table. */
  | { kind: 'unclear'; isCertain: boolean };

const NAMESAKE: Sequel = { kind: 'namesake' };
/** A table that ends above this share of its page's height had room for more rows. */
const FULL_PAGE = 0.72;

export const fillsPage = ({ page, table, notes, isPassed }: OpenTable['last']): boolean =>
  !isPassed && (notes.at(-1) ?? table).box.bottom > FULL_PAGE * page.height;

/** `next` is the first table of `page`, if it has any. */
export function sequelOf(open: OpenTable, page: Page, next: PageTable | undefined): Sequel | undefined {
  const gap = new PageBreak(open, page, next);
  if (!next || startsAnother(gap)) return strayRows(gap, !next);
  const skipped = repeatedRows(open.first.table, next);
  return (skipped > 0 ? underHeader(gap, next, skipped) : withoutHeader(gap, next)) ?? strayRows(gap, false);
}

/** The caption at the foot of a page, whose table starts the next. */
export function captionLeftBehind(open: OpenTable, page: Page): TextLine[] {
  const gap = new PageBreak(open, page, undefined);
  const start = gap.after.findLastIndex((line) => gap.isClearTitle(line));
  return start < 0 || gap.after.length - start > MAX_HEADING_LINES ? [] : gap.after.slice(start);
}

function startsAnother(gap: PageBreak): boolean {
  const isOtherLabel = ({ text }: TextLine): boolean =>
    labelOf(text) !== undefined && (gap.label !== undefined || !saysContinued(text));
  return gap.after.some((line) => gap.isClearTitle(line)) || gap.before.some(isOtherLabel);
}

function underHeader(gap: PageBreak, table: PageTable, skipped: number): Sequel | undefined {
  // A running head is no row, however near it stands, if the header comes between.
  const news = gap.before.filter((line) => !isInMargin(line, gap.page) || gap.isTitle(line));
  if (!gap.isSaid && !gap.label && news.some((line) => gap.isTitle(line))) return undefined;
  if (!gap.isSaid && news.length + gap.after.length > 0) return NAMESAKE;
  const columns = sameColumns(gap.open.first, { page: gap.page, table }, skipped);
  if (!columns) return { kind: 'unclear', isCertain: true };
  return { kind: 'rows', lead: gap.rowsOf(news), table: { skipped, columns } };
}

function withoutHeader(gap: PageBreak, table: PageTable): Sequel | undefined {
  const { open, isClaimed, before, after } = gap;
  const isLikely = isClaimed || fillsPage(open.last);
  const start = startOf(table, open.first.table);
  if (start === 'header') return isClaimed || (isLikely && before.length + after.length === 0) ? NAMESAKE : undefined;
  const columns = sameColumns(open.first, { page: gap.page, table }, 0);
  const headings = before.filter((line) => !gap.cellsOf(line) && !gap.isRestOfCell(line));
  const isAdjoining =
    after.length === 0 && headings.length <= MAX_HEADING_LINES && before.every((line) => gap.isOfTable(line));
  if (columns && (isClaimed || (isAdjoining && (isLikely || start === 'data'))))
    return { kind: 'rows', lead: gap.rowsOf(before), table: { skipped: 0, columns } };
  // Each is a sign that the rows are the table's, and one alone is too little.
  const signs = [isLikely, isAdjoining, columns !== undefined].filter(Boolean);
  return isClaimed || signs.length > 1 ? { kind: 'unclear', isCertain: isClaimed } : undefined;
}

/** The last row or two of a table are too few to be found as a table by themselves. */
function strayRows(gap: PageBreak, isAlone: boolean): Sequel | undefined {
  if (gap.after.length > 0 && !gap.isClaimed) return undefined;
  const { table } = gap.open.first;
  const header = table.rows.slice(0, headerRowsOf(table)).flatMap(filledIn);
  const lines = gap.before.filter((line) => !repeats(line, header));
  const fitting = takeWhile(lines, (line) => gap.isOfTable(line));
  const hasHeader = gap.before.some((line) => line.phrases.length > 1 && !lines.includes(line));
  const taken =
    hasHeader && isAlone && fitting.length === lines.length
      ? lines.length
      : fitting.findLastIndex((line) => gap.cellsOf(line)) + 1;
  const isFull = fillsPage(gap.open.last);
  // Where the page plainly has rows of the table, any line of figures that is left may be another row.
  const isPlain = taken > 0 || gap.isClaimed || hasHeader;
  const unfit = lines.slice(fitting.length, isPlain ? undefined : fitting.length + Number(isFull));
  // Under "continued" or a repeated header, a line of words may be a row too, if it has a phrase for most columns.
  const mayBeRow = ({ phrases }: PageLine): boolean =>
    count(phrases, ({ text }) => isValue(kindOf(text))) > 1 ||
    ((gap.isClaimed || hasHeader) && phrases.length > Math.max(2, table.edges.length / 2));
  if (unfit.some(mayBeRow)) return { kind: 'unclear', isCertain: gap.isClaimed };
  const rest = taken > 0 || isFull ? takeWhile(fitting.slice(taken), (line) => gap.isRestOfCell(line)) : [];
  const rows = [...fitting.slice(0, taken), ...rest];
  if (rows.length === 0) return undefined;
  return { kind: 'rows', lead: gap.rowsOf(rows), isAll: isAlone && rows.length === lines.length };
}

/** A wide gap may cut a table in two, and a narrow table may go on beside itself or in a second panel. */
export function sequelOnPage(open: OpenTable, next: TitledTable): Sequel | undefined {
  const { first, last } = open;
  const { table, page, title } = next;
  const [upper, lower] = [last.table.box, table.box];
  const isUnder = lower.top >= upper.bottom - 1 && overlapX(upper, lower) > widthOf(upper) / 2;
  const between = isUnder ? linesBetween(page, upper.bottom, lower.top) : [];
  const size = textSizeOf(table, page);
  const isParted = isUnder
    ? lower.top - upper.bottom > (5 + 2 * between.length) * size || !between.every((line) => couldBeLabel(line, size))
    : lower.left < upper.right - 1;
  const hasOwnTitle = title.length > 0 && captionOf(title) !== captionOf(first.title);
  if (isParted || between.length > MAX_HEADING_LINES || last.notes.length > 0) return undefined;
  if (startOf(table, first.table) === 'data') {
    const columns = isUnder ? sameColumns(first, next, 0) : undefined;
    const lead = between.map((line) => [looseCell(line)]);
    if (columns && between.every(({ phrases }) => phrases.length === 1))
      return { kind: 'rows', lead, table: { skipped: 0, columns } };
    return hasOwnTitle ? undefined : NAMESAKE;
  }
  return !hasOwnTitle && (isFurtherPanel(table, first.table) || repeatedRows(first.table, table) > 0)
    ? NAMESAKE
    : undefined;
}
