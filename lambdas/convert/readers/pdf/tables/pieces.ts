// Puts each phrase of a table in its column, or in the columns that it spans.
import { type Box, boxAround, middleX, widthOf } from '../page.ts';
import { firstWhere, median, range, share, splitWhere, takeWhile } from '../../../lists.ts';
import { hasFigures, type Line } from './lines.ts';
import { joinedPhrase, linesUp, type Phrase, phraseOf, SIDES } from './phrases.ts';
import { NEAR, type Rules } from './rules.ts';
import { readsOn } from './vocabulary.ts';

/** One line of one cell. */
export interface Piece extends Phrase {
  /** The first and last of its columns. */
  first: number;
  last: number;
  /** Several, where phrases that stood apart share the column. */
  phrases: Phrase[];
}

/** The text of one cell, and the columns and rows that the cell covers. */
export interface Block {
  pieces: Piece[];
  first: number;
  last: number;
  top: number;
  bottom: number;
}

export interface TableLine extends Line {
  pieces: Piece[];
}

export interface Column {
  left: number;
  right: number;
  /** Where its text usually starts and ends, and how far any of it reaches. */
  usual: { left: number; right: number };
  reach: Box;
  holdsValues: boolean;
}

/** A table whose columns are known, and whose rows are not. */
export interface Layout {
  lines: TableLine[];
  columns: Column[];
  rules: Rules;
  /** Most of its columns are parted by upright rules, so a missing rule means a merged cell. */
  isGrid: boolean;
}

/** In ems. Text may reach this far over an edge and still be in one column. */
const OVERHANG = 0.35;

/** A run of columns. */
export type Span = Pick<Piece, 'first' | 'last'>;

export const sharesColumn = (a: Span, b: Span): boolean => a.first <= b.last && b.first <= a.last;

/** Of pieces in the order of their first columns, the groups that share a column. */
export const byColumn = (pieces: Piece[]): Piece[][] =>
  splitWhere(pieces, (piece, _, group) => group.every((other) => other.last < piece.first));

export function layoutOf(region: Line[], edges: readonly number[], rules: Rules): Layout {
  const columns = columnsOf(region, edges);
  const box = boxAround(region);
  const isRuled = (edge: number, y: number): boolean => rules.blocksAcross(y, edge - NEAR, edge + NEAR);
  const header = takeWhile(region, (line) => !hasFigures(line));
  const ruledEdges = edges.map((edge) => share(region, (line) => isRuled(edge, line.y)) >= 0.5);
  // Stripes draw an edge in some rows only. Where a row has text on both sides without it, a missing rule says nothing.
  const isPartedByWhite = (lines: Line[], edge: number, at: number): boolean => {
    const phrases = lines.flatMap((line) => (isRuled(edge, line.y) ? [] : line.phrases));
    return [at, at + 1].every((column) => phrases.some((phrase) => isWithin(phrase, columns[column])));
  };
  const rows = region.filter(hasFigures);
  const ruledInBody = edges.map((edge, at) => ruledEdges[at] && !rows.some((row) => isPartedByWhite([row], edge, at)));
  const ruledInHeader = edges.map(
    (edge, at) =>
      (ruledInBody[at] || header.some((line) => isRuled(edge, line.y))) &&
      !(at === 0 && isPartedByWhite(header, edge, 0)),
  );
  const typesSpaces = region.some((line) => line.phrases.some(({ words }) => words[1]?.afterSpace));

  const lines = region.map((line) => {
    // An edge whose rule stops for this line lies inside a merged cell.
    const isBoxed = isBetweenRules(line, box, rules);
    const ruled = header.includes(line) ? ruledInHeader : ruledInBody;
    const isMerged = edges.map((edge, at) => isBoxed && ruled[at] === true && !isRuled(edge, line.y));
    const placed: Piece[] = [];
    for (const phrase of line.phrases) {
      const piece = place(phrase, columns);
      if (piece.first === piece.last || isMerged[piece.first]) placed.push(piece);
      else placed.push(...apart(piece, columns, typesSpaces));
    }
    const pieces = oneToColumn(placed, columns);
    if (isMerged.includes(true)) widen(pieces, isMerged);
    return { ...line, pieces };
  });
  return { lines, columns, rules, isGrid: share(ruledEdges, (ruled) => ruled) >= 0.5 };
}

/** A rule on one side only may be that of a table beside this one. */
function isBetweenRules({ y }: Line, box: Box, rules: Rules): boolean {
  const margin = widthOf(box) / 4;
  return rules.blocksAcross(y, box.left - margin, box.right) && rules.blocksAcross(y, box.left, box.right + margin);
}

const isWithin = (phrase: Phrase, column: Column | undefined): boolean =>
  column !== undefined && phrase.left >= column.left && phrase.right <= column.right;

const columnAt = (x: number, columns: Column[]): number =>
  Math.min(
    firstWhere(columns, (column) => column.right > x),
    columns.length - 1,
  );

/** Written out, because a spread of the phrase makes every later use of the piece several times slower. */
function pieceOf(phrase: Phrase, first: number, last: number, phrases = [phrase]): Piece {
  const { left, top, right, bottom, words, text, size, y, bold, isValue } = phrase;
  return { left, top, right, bottom, words, text, size, y, bold, isValue, first, last, phrases };
}

function place(phrase: Phrase, columns: Column[]): Piece {
  const inset = Math.min(OVERHANG * phrase.size, widthOf(phrase) / 2);
  const [left, right] = [phrase.left + inset, phrase.right - inset];
  const piece = pieceOf(phrase, columnAt(left, columns), columnAt(right, columns));
  if (piece.first === piece.last) return piece;
  // A long heading leans into the white beside its column. It spans only if it stands over the text of another.
  const own = columnAt(middleX(phrase), columns);
  const isOverOther = columns.some(({ usual }, at) => at !== own && usual.left < right && usual.right > left);
  return !isOverOther && linesUp(phrase, columns[own]?.usual) ? pieceOf(phrase, own, own) : piece;
}

/** Headings that nearly touch make one phrase. They come apart if no space was typed, or each is flush with a column. */
function apart(piece: Piece, columns: Column[], typesSpaces: boolean): Piece[] {
  const groups = splitWhere(
    piece.words,
    (word, before) =>
      word.left - before.right > 0.1 * word.size &&
      columnAt(middleX(word), columns) !== columnAt(middleX(before), columns),
  );
  const pieces = groups.map((words) => place(phraseOf(words), columns));
  const areUntyped = typesSpaces && pieces.slice(1).every((each) => !each.words[0]?.afterSpace);
  const areFlush = SIDES.some((side) =>
    pieces.every((each) => Math.abs(side(each) - side(columns[each.first]?.usual ?? each)) < 0.15 * each.size),
  );
  const isOneText = pieces.slice(1).some((each) => readsOn('', each.text)) && !readsOn('', piece.text);
  return (areUntyped || (areFlush && !isOneText)) && pieces.every((each) => each.first === each.last)
    ? pieces
    : [piece];
}

/** A merged cell reaches to the rules on either side, if it has no other text. */
function widen(pieces: Piece[], isMerged: boolean[]): void {
  for (const [at, piece] of pieces.entries()) {
    let { first, last } = piece;
    while (isMerged[first - 1]) first--;
    while (isMerged[last]) last++;
    if (first > (pieces[at - 1]?.last ?? -1) && last < (pieces[at + 1]?.first ?? Infinity))
      Object.assign(piece, { first, last });
  }
}

function columnsOf(region: Line[], edges: readonly number[]): Column[] {
  const box = boxAround(region);
  const members = range(0, edges.length).map((): Phrase[] => []);
  for (const line of region)
    for (const phrase of line.phrases) {
      const at = firstWhere(edges, (edge) => edge > middleX(phrase));
      if (phrase.left > (edges[at - 1] ?? -Infinity) - 1 && phrase.right < (edges[at] ?? Infinity) + 1)
        members[at]?.push(phrase);
    }
  return members.map((phrases, at) => ({
    left: edges[at - 1] ?? Math.min(box.left, edges[0] ?? Infinity),
    right: edges[at] ?? Math.max(box.right, edges.at(-1) ?? -Infinity),
    usual: { left: median(phrases.map((phrase) => phrase.left)), right: median(phrases.map((phrase) => phrase.right)) },
    reach: boxAround(phrases),
    holdsValues:
      share(phrases, (phrase) => phrase.isValue) >= 0.5 ||
      share(phrases.slice(phrases.length >> 1), (phrase) => phrase.isValue) > 0.5,
  }));
}

/** A piece that only leans into its neighbour's column gives that column up. Pieces in one column become one. */
function oneToColumn(pieces: Piece[], columns: Column[]): Piece[] {
  for (const [at, piece] of pieces.entries()) {
    const before = pieces[at - 1];
    if (!before || before.last < piece.first) continue;
    if (Math.max(before.first, columnAt(middleX(before), columns)) < piece.first) before.last = piece.first - 1;
    else if (columnAt(middleX(piece), columns) > before.last) piece.first = before.last + 1;
  }
  return byColumn(pieces).map((group) => {
    const [first, second] = group as [Piece, ...Piece[]];
    if (!second) return first;
    return pieceOf(joinedPhrase(group), first.first, Math.max(...group.map((each) => each.last)), group);
  });
}
