// What has rows and columns and is no table: a chart, a contents page, a list, columns of text.
import { type Box, boxAround, heightOf, holds, overlapX, overlapY, type Page, widthOf } from '../page.ts';
import type { PageGrid } from './grid.ts';
import { count, share } from '../../../lists.ts';
import type { Block } from './pieces.ts';
import { isFull } from './prose.ts';
import { isListMark, isValue, isYear, readsOn } from './vocabulary.ts';

const textOf = (block: Block | undefined): string => block?.pieces.map((piece) => piece.text).join(' ') ?? '';
const columnOf = (grid: PageGrid, column: number): string[] =>
  grid.places.map((row) => textOf(row.at(column))).filter(Boolean);
const filledShare = (grid: PageGrid): number => share(grid.places.flat(), (block) => block !== undefined);

export function isTable(grid: PageGrid, page: Page, isFramed: boolean): boolean {
  const rows = count(grid.places, (row) => new Set(row.filter(Boolean)).size > 1);
  if (rows < 2 || isChart(grid, page)) return false;
  if (isFramed) return true;
  if (isContents(grid) || filledShare(grid) < 0.4) return false;
  return hasFigures(grid) ? rows > 2 || hasRuledHeader(grid) : isTableOfWords(grid, rows);
}

const hasFigures = ({ columns, lines }: PageGrid): boolean =>
  columns.slice(1).some((column) => column.holdsValues) &&
  share(lines, (line) => line.pieces.slice(1).some((piece) => piece.isValue)) > 0.2;

function hasRuledHeader({ rules, lines, rowEdges, headerRows }: PageGrid): boolean {
  const y = rowEdges[headerRows] ?? 0;
  return headerRows > 0 && rules.cutsAcross(boxAround(lines), y - 1, y + 1);
}

/** Without figures or a frame, it takes a marked header to tell a table from a list of terms or from two columns of text. */
function isTableOfWords(grid: PageGrid, rows: number): boolean {
  const { places, lines, columns } = grid;
  const isList = columns.length < 3 && share(columnOf(grid, 0), isListMark) > 0.8;
  const isText = share(lines, ({ pieces: [first] }) => first?.first === 0 && isFull(first)) > 0.3;
  if (
    rows < 3 ||
    isList ||
    isText ||
    share(lines, (line) => line.pieces.some((piece) => piece.last > piece.first)) > 0.3
  )
    return false;
  const isBold = (row: PageGrid['places'][number] = []): boolean =>
    row.every((block) => block?.pieces[0]?.bold ?? true);
  if (hasRuledHeader(grid) || (isBold(places[0]) && !isBold(places.at(-1)))) return true;
  return columns.length > 2 && filledShare(grid) > 0.85 && share(columnOf(grid, 0), (text) => readsOn('', text)) < 0.3;
}

/** Titles, then page numbers that never fall, under no heading but "Page". */
function isContents(grid: PageGrid): boolean {
  const texts = columnOf(grid, -1).filter((text) => !/^(?:page|seite|p[aá]gina|[ivx]+)$/i.test(text));
  const rises = texts.every((text, at) => /^\d{1,3}$/.test(text) && Number(text) >= Number(texts[at - 1] ?? 0));
  const titles = grid.places.map((row) => textOf(row.slice(0, -1).findLast(Boolean)));
  return rises && grid.columns.length <= 4 && share(titles, isValue) < 0.2;
}

/** Labels lie scattered over a chart, beside a scale or among curves or bars. */
function isChart(grid: PageGrid, page: Page): boolean {
  const filled = filledShare(grid);
  if (filled < 0.25) return true;
  if (hasScale(grid, filled)) return true;
  const pieces = grid.lines.flatMap((line) => line.pieces);
  if (
    (pieces.length < 0.8 * grid.places.length * grid.columns.length || grid.places.length < 4) &&
    share(pieces, (piece) => piece.isValue) > 0.95
  )
    return true;
  const box = boxAround(grid.lines);
  const size = grid.lines[0]?.size ?? 0;
  // In a full table, a curve that has text in it is a background with round corners.
  const isDrawing = (curve: Box): boolean =>
    widthOf(curve) > 2 * size &&
    (widthOf(curve) < widthOf(box) || heightOf(curve) < heightOf(box)) &&
    (filled < 0.85 || !pieces.some((piece) => holds(curve, piece)));
  const inside = page.curves.filter(
    (curve) => overlapX(curve, box) > 0 && overlapY(curve, box) > 0 && isDrawing(curve),
  );
  const area = inside.reduce((sum, curve) => sum + overlapX(curve, box) * overlapY(curve, box), 0);
  return area > 0.04 * widthOf(box) * heightOf(box);
}

function hasScale(grid: PageGrid, filled: number): boolean {
  if (isScale(columnOf(grid, 0)) && (filled < 0.7 || isScale(columnOf(grid, -1)))) return true;
  return filled < 0.7 && isScale((grid.places.at(-1) ?? []).map(textOf).reverse());
}

/** 100, 80, 60, 40. */
function isScale(texts: string[]): boolean {
  const numbers = texts
    .flatMap((text) => text.split(/ (?!\d{3}\b)/))
    .filter((text) => /\d/.test(text) && !/\p{L}/u.test(text) && !isYear(text))
    .map((text) => Number(text.replace(/[−–]/, '-').replace(/[^-\d.]/g, '')));
  const steps = numbers.slice(1).map((number, at) => (numbers[at] ?? 0) - number);
  const [step = 0] = steps;
  return steps.length > 2 && step > 0 && share(steps, (each) => Math.abs(each - step) < step / 100) > 0.6;
}
