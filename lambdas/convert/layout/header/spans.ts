// Decides which columns each cell of a header spans. First come the signs that state a span: a merge, centring across
// cells, borders, or names below that start again. `run-on.ts` then decides on the cells that have none.
import { repeatedIn } from '../../../table/pairing.ts';
import { addsUpTo, amountReader, type Amounts, MOST_AMOUNTS } from '../sums.ts';
import type { Merge } from '../../readers/grid.ts';
import { isCode, isPeriod, isRemark, mentionsScale, mentionsUnit, saysCount, saysTime } from '../cell-kinds.ts';
import type { DataShape } from '../data-shape.ts';
import { saysTotal } from '../label-words.ts';
import { cellsIn, columnsOf, type RowFeatures } from '../row-features.ts';
import { hasLineBefore, hasLineBetween } from './lines.ts';
import { runOn } from './run-on.ts';
import type { Span, Tier } from './tier.ts';

/** The most names that are tried as the first name of each group. */
const MAX_OPENERS = 24;

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();
export const isGroup = ({ left, right }: Span): boolean => right > left;

/** Without `hasGroups`, as in a list of facts about each series, only a merge spans columns. */
export function tiersOf(rows: RowFeatures[], merges: Merge[], shape: DataShape, hasGroups = true): Tier[] {
  const own = merges.filter(({ top }) => rows.some(({ number }) => number === top));
  const width = own.reduce(
    (most, { right }) => Math.max(most, right + 1),
    Math.max(0, ...rows.map((row) => row.cells.length)),
  );
  const tiers: Tier[] = [];
  let below = Array.from({ length: width }, () => '');
  for (const row of rows.toReversed()) {
    const spans = mergedSpans(row, own, width);
    const tier = {
      row,
      below,
      spans,
      isCommon:
        hasGroups &&
        row === rows.at(-1) &&
        (isCommon(spans, rows.at(-2), shape) || (rows.length > 1 && isDrawnOverAll(spans, row, shape))),
    };
    if (hasGroups && tiers[0]) {
      for (const span of tier.spans) if (span.reach > span.right) widen(span, tier, tiers[0].row, shape);
      tier.spans = overCycles(tier, shape) ?? tier.spans.map((span) => overItsPeriods(span, tier, shape));
    }
    tiers.unshift(tier);
    if (!tier.isCommon) below = textsOf(tier).map((text, at) => [text, tier.below[at]].filter(Boolean).join(' '));
  }
  if (hasGroups) runOn(tiers, shape);
  return tiers;
}

/**
 * Whether a header's last row is one text, such as a unit, that holds for all the columns and not just for the column
 * that it stands in.
 */
function isCommon([span, other]: Span[], above: RowFeatures | undefined, shape: DataShape): boolean {
  const { measures, labelColumn } = shape;
  if (!span || other || !above || span.left <= labelColumn || measures.length < 2) return false;
  const names = cellsIn(above, measures);
  if (mentionsScale(span.text) && addUpAcross(names, shape)) return true;
  const own = above.cells[span.left] ?? '';
  const isOverAll = measures.every((at) => at >= span.left && at <= span.right);
  // Under the last of some years, a word such as "Estimate" is that year's own.
  const isUnit = span.left === measures[0] || mentionsScale(span.text) || saysCount(span.text);
  return (
    isOverAll ||
    (names.every(isPeriod)
      ? isUnit
      : own !== '' && repeatedIn(names).has(own) && (isUnit || isRemark(span.text) || mentionsUnit(span.text)))
  );
}

/** Whether one column, such as "Total" beside "Men" and "Women", is the sum of the others. They then share a unit. */
function addUpAcross(names: string[], { measures, rows }: DataShape): boolean {
  const total = names.findIndex((name) => saysTotal(name) === 'only');
  if (total === -1) return false;
  const columns = measures.map((at) => rows.slice(0, MOST_AMOUNTS).map(({ cells }) => cells[at] ?? ''));
  const amounts = columns.map(amountReader(columns.flat()));
  return addsUpTo(amounts[total] as Amounts, amounts.toSpliced(total, 1));
}

/** Whether a row's one text is centred across all the values, or stands in a box around them. */
function isDrawnOverAll([span, other]: Span[], row: RowFeatures, { measures }: DataShape): boolean {
  const [left = 0, right = 0] = [measures[0], measures.at(-1)];
  const sides = columnsOf({ left, right: right + 1 }).filter((at) => hasLineBefore(row, at));
  const isCentred = span?.left === left && columnsOf({ left, right }).every((at) => row.styles?.[at]?.centredAcross);
  return (
    !other && right > left && (span?.left ?? -1) >= left && (isCentred || sides.join() === [left, right + 1].join())
  );
}

/** A tier's texts by column. Only a merge names a column that has no name below, which is otherwise a spacer. */
export function textsOf({ spans, below }: Tier): string[] {
  const texts = below.map(() => '');
  for (const span of spans) {
    const isStated = span.sign === 'merged' || span.sign === 'repeated';
    for (const at of columnsOf(span)) if (isStated || below[at] || span.left === span.right) texts[at] = span.text;
  }
  return texts;
}

/** A span for each text: its merge, or its own column. Only a cell that is not merged may reach further. */
function mergedSpans({ number, cells }: RowFeatures, merges: Merge[], width: number): Span[] {
  const byStart = new Map(merges.filter(({ top }) => top === number).map((merge) => [merge.left, merge]));
  const spans: Span[] = [];
  for (let at = 0; at < cells.length; at++) {
    const [left, cell, merge] = [at, cells[at], byStart.get(at)];
    if (!cell) continue;
    // Some writers repeat a merged cell's text in each of its cells.
    while (merge && at < merge.right && (cells[at + 1] || cell) === cell) at++;
    const sign = at > left ? 'merged' : 'own_column';
    spans.push({ text: oneLine(cell), at: left, left, right: at, sign, reach: merge ? at : width - 1 });
  }
  return spans;
}

/** Widens a span by its cell's format: centring across the empty cells beside it, or lines around or under them. */
function widen(span: Span, { row, below }: Tier, lower: RowFeatures, { labelColumn }: DataShape): void {
  const { at } = span;
  if (!row.styles) return;
  const isUnderlined = (column: number): boolean => hasLineBetween(row, lower, column);
  const endOf = (step: 1 | -1, holds: (column: number) => boolean): number => {
    let end = at;
    const isFree = (next: number): boolean => next > labelColumn && next < below.length && !row.cells[next];
    while (isFree(end + step) && !hasLineBefore(row, Math.max(end, end + step)) && holds(end + step)) end += step;
    return end;
  };

  const isCentred = (column: number): boolean => row.styles?.[column]?.centredAcross === true;
  const across = isCentred(at) ? endOf(1, isCentred) : at;
  const hasNames = (left: number, right: number): boolean => below.slice(left, right + 1).filter(Boolean).length > 1;
  if (hasNames(at, across)) return void Object.assign(span, { right: across, reach: across, sign: 'centred_across' });

  const sharesLine = (column: number): boolean => !isUnderlined(at) || isUnderlined(column);
  const [left, right] = [endOf(-1, sharesLine), endOf(1, sharesLine)];
  if (right > at) span.reach = right;
  const isClosed = (inside: number, outside: number): boolean =>
    hasLineBefore(row, Math.max(inside, outside)) || !sharesLine(outside) || outside >= below.length;
  // Lines that part only the groups say nothing of a wrapped word between them.
  const isBox = isUnderlined(at) || columnsOf({ left: left + 1, right }).some((column) => hasLineBefore(lower, column));
  if (isBox && hasNames(left, right) && isClosed(left, left - 1) && isClosed(right, right + 1))
    Object.assign(span, { left, right, reach: right, sign: 'borders' });
}

/**
 * Under `, , Huts, , , Flats,` the names `Sites, Homes, Cost, Sites, Homes, Cost` show that each group starts a column
 * before its text. Returns the spans so placed, if the first of the repeated names would otherwise be in no group.
 */
function overCycles(tier: Tier, { labelColumn }: DataShape): Span[] | undefined {
  const { spans, below } = tier;
  const repeated = repeatedIn(below);
  const isRepeat = (name: string, at: number): boolean => at > labelColumn && name !== '' && repeated.has(name);
  const [first, last] = [below.findIndex(isRepeat), below.findLastIndex(isRepeat)];
  if (first === -1 || spans.some(({ left, right }) => left <= first && right >= first)) return undefined;

  const columns = columnsOf({ left: first, right: last }).filter(
    (at) => isRepeat(below[at] ?? '', at) || isCode(below[at] ?? ''),
  );
  const inside = spans.filter(({ left }) => left > first && left <= last);
  // The first group may lack its first names, as a first year may lack its first quarters.
  const openers = [...new Set(columns.map((at) => below[at]))].slice(0, MAX_OPENERS);
  const readings = openers.map((opener) => groupsAt(cyclesOf(columns, below, opener), inside));
  const offCentre = (groups: Span[]): number =>
    groups.reduce((sum, { at, left, right }) => sum + Math.abs((left + right) / 2 - at), 0);
  const [best] = readings.filter((each) => each !== undefined).sort((a, b) => offCentre(a) - offCentre(b));
  return best && [...spans.filter(({ left }) => left < first), ...best, ...spans.filter(({ left }) => left > last)];
}

/** A word such as "Year" heads the periods on both sides of it. */
function overItsPeriods(span: Span, { row, below }: Tier, { labelColumn }: DataShape): Span {
  if (span.sign !== 'own_column' || !saysTime(span.text) || !isPeriod(below[span.at] ?? '')) return span;
  const isFree = (at: number): boolean => at > labelColumn && !row.cells[at] && isPeriod(below[at] ?? '');
  let { left, right } = span;
  while (isFree(left - 1)) left--;
  while (isFree(right + 1)) right++;
  // A text further left has the first claim on the columns between the two.
  return left < span.left && !row.filled.some((at) => at > labelColumn && at < left)
    ? { ...span, left, right, sign: 'names_below' }
    : span;
}

/** Cuts the columns before each one that has this name. */
function cyclesOf(columns: number[], names: string[], opener: string | undefined): Pick<Span, 'left' | 'right'>[] {
  const cycles: Pick<Span, 'left' | 'right'>[] = [];
  for (const at of columns) {
    const last = cycles.at(-1);
    if (last && names[at] !== opener) last.right = at;
    else cycles.push({ left: at, right: at });
  }
  return cycles;
}

/** A group for each cycle, if each has just one text over it. That text may be cut into neighbouring cells. */
function groupsAt(cycles: Pick<Span, 'left' | 'right'>[], spans: Span[]): Span[] | undefined {
  const groups: Span[] = [];
  let next = 0;
  for (const { left, right } of cycles) {
    const pieces: Span[] = [];
    while ((spans[next]?.right ?? Infinity) <= right) pieces.push(spans[next++] as Span);
    const [head] = pieces;
    const isOneText = pieces.slice(1).every((piece, at) => piece.left === (pieces[at]?.right ?? 0) + 1);
    if (!head || head.left < left || !isOneText) return undefined;
    const text = [...new Set(pieces.map((piece) => piece.text))].join(' ');
    groups.push({ text, at: head.at, left, right, reach: right, sign: 'names_below' });
  }
  // The same text in every cycle is a wrapped word, which tells no two apart.
  return new Set(groups.map(({ text }) => text)).size > 1 && next === spans.length ? groups : undefined;
}

/**
 * Whether a tier's groups are misplaced: the groups hold different names, and a name left of the first group also
 * occurs twice inside one group.
 */
export function cutsAcrossNames({ spans, below }: Tier): boolean {
  const groups = spans.filter(({ sign }) => sign === 'runs_on');
  const names = groups.map(({ left, right }) => below.slice(left, right + 1).filter(Boolean));
  const outside = below
    .slice(0, groups[0]?.left ?? 0)
    .filter((_, at) => !spans.some(({ left, right }) => left <= at && right >= at));
  const twice = names.flatMap((own) => [...repeatedIn(own)]);
  return new Set(names.map(String)).size > 1 && outside.some((name) => twice.includes(name));
}
