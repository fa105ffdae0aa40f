// Gathers the lines under a table's header into rows.
import { middleX, widthOf } from '../page.ts';
import { median, share, splitWhere } from '../../../lists.ts';
import { gapBetween, WIDEST_LEADING } from './lines.ts';
import { linesUp } from './phrases.ts';
import { type Layout, type Piece, sharesColumn, type TableLine } from './pieces.ts';
import { readsOn } from './vocabulary.ts';

export function rowsOf(lines: TableLine[], layout: Layout): TableLine[][] {
  // A rule under a label alone parts it from the next label, and not from the rest of its own row.
  const isRuledOff = (line: TableLine, above: TableLine): boolean =>
    layout.columns.some(
      ({ reach }, at) => (at > 0 || labelOf(line)) && layout.rules.blocksDown(middleX(reach), above.y, line.y),
    );
  const bands = splitWhere(lines, isRuledOff);
  const holdsRows = bands.map((band) => holdsSeveralRows(band, layout));
  const rulesEveryRow = bands.length > 1 && share(holdsRows, (several) => several) < 0.5;
  const rowGap = usualRowGap(bands);
  const byWording = (band: TableLine[]): TableLine[][] =>
    splitWhere(band, (line, _, row) => {
      const next = band.indexOf(line) + 1;
      return !goesOn(row, line, band.slice(next, next + 2), rowGap, layout);
    });
  return bands.flatMap((band, at) => (rulesEveryRow && !holdsRows[at] ? [band] : byWording(band)));
}

const labelOf = (line: TableLine): Piece | undefined => (line.pieces[0]?.first === 0 ? line.pieces[0] : undefined);

function pieceOver(piece: Piece, row: TableLine[]): Piece | undefined {
  for (let at = row.length - 1; at >= 0; at--) {
    const over = row[at]?.pieces.find((other) => sharesColumn(other, piece));
    if (over) return over;
  }
  return undefined;
}

/** The figures of a line that stand under figures of the lines above. */
const stackedFigures = (row: TableLine[], line: TableLine): Piece[] =>
  line.pieces.filter((piece) => piece.isValue && pieceOver(piece, row)?.isValue);

/** Whether the lines between two rules are more than one row with wrapped cells. */
function holdsSeveralRows(band: TableLine[], layout: Layout): boolean {
  let freshStarts = 0;
  return band.some((line, at) => {
    if (at === 0) return false;
    const above = band.slice(Math.max(0, at - 8), at);
    const stacked = stackedFigures(above, line).filter((piece) => !/^[([]/.test(piece.text));
    const label = labelOf(line);
    if (stacked.length > (label ? 0 : 1)) return true;
    const over = label && pieceOver(label, above);
    if (!label || !over || line.pieces.length < 2) return false;
    if (label.top - over.bottom > label.size && !readsOn(over.text, label.text)) return true;
    return line.pieces.every((piece) => !mayWrap(pieceOver(piece, above), piece, layout)) && ++freshStarts > 1;
  });
}

/** The gap above a line that surely starts a row, in ems. Many tables set the lines of one cell closer than that. */
function usualRowGap(bands: TableLine[][]): number {
  const pairs = bands.flatMap((band) => band.slice(1).map((line, at) => ({ above: band[at] as TableLine, line })));
  const withFigures = pairs.filter(({ above, line }) => stackedFigures([above], line).length > 0);
  const labelled = pairs.filter(
    ({ line }) => line.pieces.length > 1 && labelOf(line) && !line.pieces.some((piece) => readsOn('', piece.text)),
  );
  return median((withFigures.length > 0 ? withFigures : labelled).map(({ above, line }) => gapBetween(above, line)));
}

const hasValues = (line: TableLine): boolean => line.pieces.some((piece) => piece.first > 0 && piece.isValue);

/** A line of text under another in the same column. */
interface Pair {
  over: Piece;
  piece: Piece;
}

/** Whether a line holds more of the cells of the row above it. The spacing says so first, and then the words. */
function goesOn(row: TableLine[], line: TableLine, next: TableLine[], rowGap: number, layout: Layout): boolean {
  if (stackedFigures(row, line).length > 0) return false;
  const gap = gapBetween(row.at(-1) as TableLine, line);
  if (gap > Math.max(rowGap, 0.3) + 0.3) return false;
  const pairs = line.pieces.flatMap((piece) => {
    const over = pieceOver(piece, row);
    return over ? [{ over, piece }] : [];
  });
  if (gap < Math.min(rowGap - 0.15, 0.6)) return !pairs.some(startsAfresh);

  const [lead, ...others] = pairs;
  if (!lead) return !labelOf(line);
  if (!pairs.every(areAlike) || (hasValues(line) && row.some(hasValues))) return false;
  if (!labelOf(line) && !row.some(hasValues)) return lead.over.last === lead.piece.last;
  if (share(others, ({ over, piece }) => !readsOn(over.text, piece.text)) > 0.5) return false;
  if (readsOn(lead.over.text, lead.piece.text)) return lead.piece.first > 0 || wraps(lead, layout, 0.6);
  return gap < WIDEST_LEADING && others.length === 0 && wraps(lead, layout, 1) && !isSubheading(lead, line, next);
}

/** A label that steps out to the left, or into bold, is a new one however close it stands. */
const startsAfresh = (pair: Pair): boolean =>
  pair.piece.first === 0 &&
  !readsOn(pair.over.text, pair.piece.text) &&
  (stepsOut(pair) || (pair.piece.bold && !pair.over.bold));

/** The rest of a label starts no further left than its first line, unless both are centred or set to the right. */
const stepsOut = ({ over, piece }: Pair): boolean => piece.left < over.left - 0.3 * piece.size && !linesUp(piece, over);

/** A subheading such as "(per cent)" may stand under a figure, but it is wider than one column. */
const areAlike = ({ over, piece }: Pair): boolean =>
  over.first === piece.first && over.bold === piece.bold && !(over.isValue && piece.last > over.last);

const wraps = (pair: Pair, layout: Layout, fullShare: number): boolean =>
  !pair.over.text.endsWith(':') && !stepsOut(pair) && wasFull(pair.over, pair.piece, layout, fullShare);

/** "Papua New" and "Guinea" are one label, unless the one without figures looks like the head of what follows it. */
function isSubheading({ over, piece }: Pair, line: TableLine, next: TableLine[]): boolean {
  const isIndented = (lower: Piece, upper: Piece): boolean => lower.left > upper.left + 0.3 * lower.size;
  if (!over.text.includes(' ')) return true;
  if (line.pieces.length > 1) return isIndented(piece, over) || !hasValues(line);
  const below = pieceOver(piece, next.toReversed());
  return (
    below !== undefined &&
    (isIndented(below, piece) || readsOn(piece.text, below.text) || widthOf(piece) > widthOf(over))
  );
}

const mayWrap = (over: Piece | undefined, piece: Piece, layout: Layout): boolean =>
  over !== undefined && (readsOn(over.text, piece.text) || wasFull(over, piece, layout, 1));

/** Whether the first word of a piece would not have fitted on the line above, in this share of the column's width. */
function wasFull(over: Piece, piece: Piece, { columns, isGrid }: Layout, fullShare: number): boolean {
  const column = columns[over.first];
  const [word] = piece.words;
  if (!column || !word) return false;
  const room = isGrid ? column.right - column.left - piece.size : widthOf(column.reach);
  return widthOf(over) + widthOf(word) + 0.3 * piece.size > fullShare * room;
}
