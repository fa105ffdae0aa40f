// The signs that a table's cells are not what its author meant.
import { boxAround, holds, type Word } from '../page.ts';
import type { PageGrid } from './grid.ts';
import {
  gapBetween,
  hasCaption,
  hasFigures,
  isBold,
  isCaptionOrNote,
  isRow,
  type Line,
  repeatsColumns,
  WIDEST_LEADING,
} from './lines.ts';
import { count, takeWhile } from '../../../lists.ts';
import { linesUp } from './phrases.ts';
import type { Block, Piece } from './pieces.ts';
import type { Doubt } from './table.ts';
import { isCaption, isFigure, isValue, isYear, readsOn } from './vocabulary.ts';

/** The most lines that headings or a caption take above a table. */
const LINES_OVER = 4;

type Sign = (block: Block, grid: PageGrid) => boolean;

const isInBody: Sign = (block, grid) => block.top >= grid.headerRows;
const isBare = (text: string): boolean => isFigure(text) && !/^[([]/.test(text);

const SIGNS: [Doubt['kind'], Sign][] = [
  ['unreadable', (block) => block.pieces.some((piece) => piece.text.includes('\ufffd'))],
  ['straddle', (block, grid) => isInBody(block, grid) && block.pieces.some((piece) => straddles(piece, grid))],
  ['figures', (block, grid) => holdsTwoFigures(block) && (isInBody(block, grid) || isStackOfFigures(block))],
  ['columns', (block, grid) => isInBody(block, grid) && block.pieces.some((piece) => holdsTwoColumns(piece, grid))],
];

/** `around` are the lines above and below the table, and `words` are all those of the page. */
export function doubtsOf(grid: PageGrid, around: Line[], words: Word[]): Doubt[] {
  const doubts: Doubt[] = [];
  for (const [row, blocks] of grid.places.entries())
    for (const [column, block] of blocks.entries()) {
      const sign = block?.top === row && block.first === column && SIGNS.find(([, shows]) => shows(block, grid));
      if (sign) doubts.push({ kind: sign[0], row, column });
    }
  if (hasSlantedText(grid, words)) doubts.push({ kind: 'unreadable', row: 0, column: 0 });
  const [first, last] = [grid.lines.find(isRow), grid.lines.findLast(hasFigures)];
  const [above, below] = [
    around.filter((line) => first && line.y < first.y),
    around.filter((line) => last && line.y > last.y),
  ];
  if (grid.headerRows === 0 && goesOnFrom(first, above.reverse())) doubts.push({ kind: 'rows', row: 0, column: 0 });
  if (lacksHeader(grid, around) || hasCutHeading(grid, around)) doubts.push({ kind: 'header', row: 0, column: 0 });
  if (hasTwoCaptions(grid, around)) doubts.push({ kind: 'tables', row: 0, column: 0 });
  if (goesOnFrom(last, below) || hasRowOfWordsUnder(grid, around))
    doubts.push({ kind: 'rows', row: grid.places.length - 1, column: 0 });
  return doubts;
}

/** Slanted headings are in no cell. A watermark is slanted too, but much larger. */
function hasSlantedText({ lines }: PageGrid, words: Word[]): boolean {
  const size = lines[0]?.size ?? 0;
  const box = boxAround(lines);
  box.top -= 2 * size;
  return words.some((word) => word.direction === 'other' && word.size < 1.5 * size && holds(box, word));
}

/** The nearest row has its figures in the columns of `end`, with no caption or header before it. */
function goesOnFrom(end: Line | undefined, outwards: Line[]): boolean {
  const next = outwards.find((line) => isRow(line) || hasCaption(line));
  if (!end || !next || Math.abs(next.y - end.y) > 8 * end.size) return false;
  const figuresIn = ({ phrases }: Line): number => count(phrases, (phrase) => phrase.isValue);
  return repeatsColumns(next, end) && figuresIn(next) === figuresIn(end);
}

/** The few lines that stand close over a table, the nearest first. */
function linesOver({ lines: [first] }: PageGrid, around: Line[], ems: number): Line[] {
  const above = around.filter((line) => first && line.y < first.y).reverse();
  return takeWhile(above.slice(0, LINES_OVER), (line, at) => gapBetween(line, above[at - 1] ?? first ?? line) < ems);
}

/** Nothing marks the first row as a header, and just above it each column but the labels' has a text in line with it. */
function lacksHeader(grid: PageGrid, around: Line[]): boolean {
  const { lines, columns, headerRows } = grid;
  if (headerRows > 0 && (lines.slice(0, 1).some(isBold) || columns.some((column) => column.holdsValues))) return false;
  const over = takeWhile(linesOver(grid, around, 1.5), (line) => !isCaptionOrNote(line));
  const headings = over.flatMap((line) => line.phrases).filter(({ text }) => !readsOn('', text));
  return columns
    .slice(1)
    .every(({ left, usual }) => headings.some((heading) => heading.left >= left && linesUp(heading, usual)));
}

/** A heading starts in lower case, right under a text that is in line with it. */
function hasCutHeading(grid: PageGrid, around: Line[]): boolean {
  const [over] = linesOver(grid, around, WIDEST_LEADING);
  const isCut = (piece: Piece): boolean =>
    piece.first > 0 && /^\p{Ll}{3}/u.test(piece.text) && over?.phrases.some((each) => linesUp(each, piece)) === true;
  return grid.headerRows > 0 && grid.lines[0]?.pieces.some(isCut) === true;
}

/** Long cells may be taken for a paragraph. The line right under a table of words then still has a text for each column. */
function hasRowOfWordsUnder({ lines, columns }: PageGrid, around: Line[]): boolean {
  const last = lines.at(-1);
  const under = last && around.find((line) => line.y > last.y);
  if (!under || !isRow(under) || gapBetween(last, under) > 1.5) return false;
  return columns.every(
    ({ usual, holdsValues }) => !holdsValues && under.phrases.some((phrase) => Math.abs(phrase.left - usual.left) < 1),
  );
}

/** Two captions side by side stand over two tables. */
function hasTwoCaptions(grid: PageGrid, around: Line[]): boolean {
  const lines = [...linesOver(grid, around, 3), ...grid.lines.slice(0, LINES_OVER)];
  return lines.some(({ phrases }) => count(phrases, ({ text }) => isCaption(text) && text.split(' ').length > 2) > 1);
}

/** A subheading or a remark may span columns, and so may a cell that rules enclose. A figure that lies across an edge is in neither column. */
function straddles(piece: Piece, { columns, rules, isGrid, lines }: PageGrid): boolean {
  if (piece.first === piece.last) return false;
  const crossed = columns.slice(piece.first, piece.last).map((column) => column.right);
  if (crossed.some((x) => rules.blocksAcross(piece.y, x - 1, x + 1))) return true;
  const isAlone = lines.some((line) => line.pieces.length === 1 && line.pieces[0] === piece);
  return !isGrid && !isAlone && piece.words.some((word) => isFigure(word.text));
}

function holdsTwoFigures({ pieces }: Block): boolean {
  if (pieces.length === 1 && pieces[0]?.isValue) return false;
  const texts = pieces.flatMap((piece) => (piece.isValue ? [piece.text] : piece.text.split(' ')));
  return texts.filter(isBare).length > 1 && texts.every((text) => isValue(text) && !/^[-–]$/.test(text));
}

/** Rows that were taken for the lines of a wrapped heading. */
const isStackOfFigures = ({ pieces }: Block): boolean => count(pieces, ({ text }) => isBare(text) && !isYear(text)) > 1;

/** A figure that stands far from the rest of its cell. */
const holdsTwoColumns = ({ phrases }: Piece, { isGrid }: PageGrid): boolean =>
  !isGrid &&
  phrases.slice(1).some((phrase, at) => isBare(phrase.text) && phrase.left - (phrases[at]?.right ?? 0) > phrase.size);
