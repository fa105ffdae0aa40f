// Finds where the header starts, by passing over what stands above it.
import { highMedian } from '../../lists.ts';
import { looseName } from '../../../table/names.ts';
import { saysUnit, wordCount } from '../cell-kinds.ts';
import { DataShape } from '../data-shape.ts';
import { type Rule, rule } from '../layout.ts';
import { isComment, numericRows, type RowFeatures, textOf, wideRows } from '../row-features.ts';
import { onlyLooksLikeYears } from '../year-rows.ts';
import { captionRule } from './captions.ts';
import { givesFormats, shapeOfData } from './descriptions.ts';

const MAX_BOXES = 5;
const MAX_BOX_ROWS = 200;
/** How many rows a rule tries as the header. Each try profiles the rows below. */
const MAX_TRIES = 20;

/** Takes the index of the row that is the header so far, and returns a later one if that row is more title. */
type Step = (rows: RowFeatures[], start: number) => number;

const step = (next: Step, name: string, reason: string): [Step, Rule] => [next, rule('title', name, reason)];

const STEPS = [
  step(afterSparseRows, 'few_cells', 'It is above the header, and at most half as full as a typical row.'),
  step(afterNarrowRows, 'narrow_preamble', 'It is above a header that is wider, and fits the data better.'),
  step(afterBox, 'box_of_facts', 'It is in a small box of facts, which a blank row parts from the header.'),
  step(afterCaptions, 'caption', 'It is a caption and its value, above the header.'),
  step(afterSetOffPairs, 'pairs', 'It is a name and a value, which a blank row parts from the header.'),
  step(afterPairsOverSeries, 'pairs_over_series', 'It is a pair of words above the header of a series of dates.'),
  step(afterTitleWithCaption, 'title_with_caption', 'It is a title with a date or a unit beside it, above the header.'),
  step(afterIntroduction, 'above_whole_header', 'A later row names every column of the data.'),
];
export const COMMENT = rule('title', 'comment', 'It starts with #, at the top of the file.');
const LIST_TITLE = rule('title', 'title_of_list', 'It is a phrase that is set off from the list below.');

/** The rule for each row of the title. The next row is the header, or its fullest row if it has several. */
export function titleRules(rows: RowFeatures[], boxes = MAX_BOXES): Rule[] {
  if (isSingleColumn(rows)) return rows.slice(0, headerOfList(rows)).map(() => LIST_TITLE);
  const title: Rule[] = [];
  for (const [next, titleRule] of STEPS) {
    const passed = rows.slice(title.length, next(rows, title.length));
    title.push(...passed.map(() => titleRule));
    // A box says nothing of the table under it, so the search starts afresh.
    if (next === afterBox && passed.length > 0 && boxes > 0)
      return [...title, ...titleRules(rows.slice(title.length), boxes - 1)];
  }
  return title;
}

const typicalCells = (rows: RowFeatures[]): number => highMedian(wideRows(rows).map(({ filled }) => filled.length));
const nextGap = (rows: RowFeatures[], start: number): number => rows.findIndex((row, at) => at > start && row.afterGap);
const isPair = (row: RowFeatures | undefined): row is RowFeatures => row?.filled.length === 2;
export const isPhrase = (row: RowFeatures): boolean => wordCount(textOf(row)) >= 3;

/** In a table of two columns, width does not tell pairs of name and value from the header. */
const startsWithPair = (rows: RowFeatures[], start: number): boolean => isPair(rows[start]) && typicalCells(rows) === 2;

function afterSparseRows(rows: RowFeatures[]): number {
  const half = Math.max(1, typicalCells(rows) / 2);
  return rows.findIndex(({ filled }) => filled.length > half);
}

/** Passes over rows such as "Released, 2024-05-01" that stand above a clearly wider table. */
function afterNarrowRows(rows: RowFeatures[], first: number): number {
  let [start, mostCells, edge, tries] = [first, 0, 0, 0];
  for (const [at, row] of rows.entries()) {
    if (at < first) continue;
    if (at > first && row.filled.length > mostCells && !row.hasValues && tries++ < MAX_TRIES) {
      const shape = new DataShape(rows.slice(at + 1));
      const isWider = highMedian(shape.rows.map(({ last }) => last)) > edge;
      const isSetOff = row.afterGap || rows.slice(start, at).some(({ isCaption }) => isCaption);
      const isNamed = shape.isNamedBy(row);
      if (isWider ? isNamed || isSetOff : isNamed && row.afterGap && at === start + 1) start = at;
    }
    mostCells = Math.max(mostCells, row.filled.length);
    if (row.isWide) edge = Math.max(edge, row.last);
  }
  return start;
}

/** A box is one row of facts under their names, or pairs of name and value. A blank row and a header follow it. */
function afterBox(rows: RowFeatures[], start: number): number {
  const end = nextGap(rows, start);
  if (end === -1) return start;
  const [box, below] = [wideRows(rows.slice(start, end)), rows.slice(end)];
  const shape = shapeOfData(below);
  const header = below
    .filter(({ number }) => number < (shape.rows[0]?.number ?? 0))
    .filter((row) => shape.fitOf(row).misfits.length > 0 || shape.measures.some((at) => row.kinds[at] === 'year'));
  return shape.rows.length >= 3 && isBox(box, header, shape) ? end : start;
}

function isBox(box: RowFeatures[], header: RowFeatures[], { labelColumn, used }: DataShape): boolean {
  const [top, facts] = box;
  const labelled = header.filter(({ cells }) => cells[labelColumn]).length;
  if (!top || labelled === 0 || box.length > MAX_BOX_ROWS) return false;
  // Rows under the same header are the table's first page.
  if (header.some((row) => textOf(row) === textOf(top))) return false;
  if (box.length === 2 && facts?.hasNumbers) return top.last !== used.at(-1);

  // As wide as the table, pairs may instead be the first facts about its one series.
  const isHeaderWhole = header.length > labelled || labelled > 3 || (box.length > 1 && labelled === 1);
  return isHeaderWhole && box.every((row) => isPair(row) && !row.hasNumbers && !saysUnit(row.label));
}

function afterCaptions(rows: RowFeatures[], start: number): number {
  const next = rows.findIndex((row, at) => at >= start && row.isWide && !row.isCaption);
  return startsWithPair(rows, start) && rows[next]?.hasValues === false ? next : start;
}

function afterSetOffPairs(rows: RowFeatures[], start: number): number {
  const gap = nextGap(rows, start);
  const header = rows[gap];
  if (!startsWithPair(rows, start) || !isPair(header) || gap - start > Math.min(10, rows.length - gap)) return start;
  return header.label !== rows[start]?.label && new DataShape(rows.slice(gap + 1)).isNamedBy(header) ? gap : start;
}

/** In a series of dates and values, no pair of words is data. The last one is the header, unless it gives units. */
function afterPairsOverSeries(rows: RowFeatures[], start: number): number {
  const isWords = (row: RowFeatures): boolean =>
    isPair(row) && row.filled.every((at) => row.kinds[at] === 'label') && !saysUnit(row.label) && !givesFormats(row);
  const data = rows.findIndex((row, at) => at > start && !isWords(row));
  if (!startsWithPair(rows, start) || data <= start + 1) return start;
  const shape = new DataShape(rows.slice(data));
  const isTimes = shape.valueColumns.get(shape.labelColumn) === 'figure';
  return isTimes && shape.used.every((at) => shape.holdsOnlyValues(at)) ? data - 1 : start;
}

/** In a narrow table, a title and its unit fill most of a row. */
function afterTitleWithCaption(rows: RowFeatures[], start: number): number {
  const [row, next] = rows.slice(start);
  if (!row || !next || row.filled.length >= next.filled.length) return start;
  const shape = new DataShape(rows.slice(start + 2));
  const isTitle = row.first <= shape.labelColumn && next.first <= shape.labelColumn && shape.isNamedBy(next);
  return isTitle && captionRule(row, [next], [], shape) ? start + 1 : start;
}

/** Passes over a title that commas have cut into cells, or a list that describes the columns. */
function afterIntroduction(rows: RowFeatures[], first: number): number {
  let [start, tries] = [first, 0];
  for (const [at, row] of rows.slice(0, first + MAX_BOX_ROWS).entries()) {
    if (at <= start || !row.isWide || row.hasValues || !(row.afterGap || rows[at - 1]?.filled.length === 1)) continue;
    const between = wideRows(rows.slice(start + 1, at));
    if (between.length > 0 && !describesColumns(between, [row])) continue;
    if (tries++ === MAX_TRIES) break;
    if (isWholeHeader(row, rows.slice(at + 1))) start = at;
  }
  return start;
}

function isWholeHeader(row: RowFeatures, below: RowFeatures[]): boolean {
  const shape = shapeOfData(below);
  const isAboveData = shape.rows.length >= 2 && wideRows(below).every((next, at) => at > 1 || next.hasValues);
  // Among labels that are words, one word over one column of values could be a row of data.
  const isClear = shape.labels ? shape.hasOddLabel(row) : shape.fitOf(row).misfits.length > 1;
  const isWhole = row.filled.length >= shape.used.length && !saysUnit(row.label) && !onlyLooksLikeYears(row);
  return isWhole && isClear && isAboveData && shape.isNamedBy(row);
}

/** Whether most of these rows mention a column of the header, as a list of series or of variables does. */
export function describesColumns(rows: RowFeatures[], header: RowFeatures[]): boolean {
  const names = new Set(header.flatMap(({ cells }) => cells.filter((cell) => /\p{L}/u.test(cell)).map(looseName)));
  const isName = (cell: string): boolean => names.has(looseName(cell.slice(0, 200)));
  const mentions = rows.filter(({ cells }) => cells.slice(0, 3).some(isName));
  return mentions.length > rows.length / 2 && numericRows(rows).length <= mentions.length / 2;
}

/** Counts the `#` comments at the top. The last of them are the header instead if they fit it and no other follows. */
export function countComments(rows: RowFeatures[]): number {
  const end = rows.findIndex((row) => !isComment(row));
  const [next] = wideRows(rows.slice(end));
  if (end < 1 || !next) return 0;
  const shape = new DataShape(rows.slice(rows.indexOf(next) + 1));
  // Only a space after the sign tells a comment from a name such as "#id".
  const namesYear = /^#\s/.test(rows[end - 1]?.label ?? '') && shape.measures.some((at) => shape.hasOddYear(next, at));
  if (shape.isNamedBy(next) || (namesYear && !next.hasNumbers)) return end;
  const edge = highMedian(shape.rows.map(({ last }) => last));
  return rows.slice(0, end).findLastIndex((row) => !row.isWide || row.last < edge) + 1;
}

/** A stray cell beside a list does not make it a table of two columns. */
export function isSingleColumn(rows: RowFeatures[]): boolean {
  const wide = rows.flatMap((row, at) => (row.isWide ? at : []));
  const isShortTable = wide.length === 1 && rows.length < 10 && !rows.some((row) => row.hasValues);
  return wide[0] !== 0 && !isShortTable && !wide.some((at, index) => at - (wide[index - 1] ?? -Infinity) <= 10);
}

/** In a list, only a phrase that is set off from the rest, or stands above the label of some values, is a title. */
function headerOfList(rows: RowFeatures[]): number {
  const end = rows.findIndex((row) => !isPhrase(row));
  const [header, ...below] = rows.slice(end);
  if (end < 1 || !header || header.hasValues || header.kinds.includes('marker')) return 0;
  return header.afterGap || (below.length > 0 && below.every((row) => row.hasValues)) ? end : 0;
}
