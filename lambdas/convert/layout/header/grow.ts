// Grows a header from one of its rows to all the rows that name its columns.
import type { Merge } from '../../readers/grid.ts';
import { isPeriod, wordCount } from '../cell-kinds.ts';
import { DataShape } from '../data-shape.ts';
import { firstRule, type Judged, type Rule, rule, type Test } from '../layout.ts';
import { distinctTexts, type RowFeatures, rowsBelow } from '../row-features.ts';
import { onlyLooksLikeYears } from '../year-rows.ts';
import { namesOf, repeatsIn } from './captions.ts';
import { givesTags, hasSections, headsSection } from './descriptions.ts';
import { startsLow } from './run-on.ts';
import { tiersOf } from './spans.ts';
import type { Span } from './tier.ts';

const MAX_HEADER_ROWS = 8;

/** A row next to the header, which may belong to it. */
interface Neighbour {
  row: RowFeatures;
  header: RowFeatures[];
  shape: DataShape;
  /** The columns that the header names so far. */
  named: number[];
  /** Two columns have the same name so far. For a row above, it also tells them apart. */
  hasRepeats: boolean;
  /** One of the row's cells is merged, centred or boxed across columns. */
  hasSpan: boolean;
}

const MERGED = rule('header', 'merged_with_header', 'A merged cell joins it to the rest of the header.');

/** Being all words is not enough for the row under a header, since a row of data can be too. */
const BELOW: Test<Neighbour>[] = [
  rule('header', 'divides_groups', 'It names the columns within the groups that the row above names.', (next) => {
    const { row, named, shape } = next;
    const divides = next.hasRepeats || row.filled.some((at) => at > Math.min(...named) && !named.includes(at));
    return divides && (shape.valueColumns.size > 0 ? shape.isNamedBy(row) : lacksLabel(next) && row.isWide);
  }),
  rule('header', 'words_over_values', 'It has only words, over columns that hold only values.', (next) => {
    const { row, shape } = next;
    const isWords = row.filled.every((at) => row.kinds[at] === 'label' && shape.holdsOnlyValues(at));
    return isWords && (lacksLabel(next) || row.filled.length > 2);
  }),
];

const ABOVE: Test<Neighbour>[] = [
  rule('header', 'names_groups', 'It names groups of the columns below.', (next) => {
    const { row, hasSpan, hasRepeats } = next;
    if (!row.isWide) return isIndented(next) && (hasSpan || hasRepeats);
    const isSpread = row.last - row.first >= row.filled.length;
    return hasSpan || isIndented(next) || (isSpread && hasRepeats);
  }),
  rule('header', 'after_periods', 'It names the columns that follow the periods.', ({ row, header: [top], shape }) => {
    const [before, after] = [
      shape.measures.filter((at) => at < row.first),
      shape.measures.filter((at) => at >= row.first),
    ];
    const namesPeriod = (at: number): boolean => isPeriod(top?.cells[at] ?? '');
    return before.length > 1 && before.every(namesPeriod) && after[0] === row.first && !after.some(namesPeriod);
  }),
  rule('header', 'names_other_columns', 'It stands over a header that leaves columns without a name.', (next) => {
    const unnamed = next.shape.used.filter((at) => !next.named.includes(at));
    return next.row.isWide ? unnamed.some((at) => next.row.cells[at]) : isIndented(next) && unnamed.length > 0;
  }),
  rule('header', 'goes_on_below', 'Just the names under its texts start in lower case.', ({ row, header: [top] }) => {
    return (
      row.isWide &&
      row.pattern === top?.filled.filter((at) => startsLow(top.cells[at])).join() &&
      top.pattern !== row.pattern
    );
  }),
  rule('header', 'starts_wrapped_name', 'Its word starts a name that is wrapped over the rows below.', (next) => {
    const { row, header } = next;
    const isOverName = header.every(({ cells }) => cells[row.first]) && header.some(({ last }) => last > row.first);
    return isIndented(next) && header.length > 1 && isOverName && wordCount(row.label) <= 2;
  }),
];

const lacksLabel = ({ row, shape }: Neighbour): boolean =>
  row.first > shape.labelColumn && shape.rows.every(({ first }) => first === shape.labelColumn);

const isIndented = ({ row, shape, named }: Neighbour): boolean => row.first > Math.min(shape.labelColumn, ...named);

export function growHeader(rows: RowFeatures[], first: Judged, merges: Merge[]): Judged[] {
  const header = [first];
  const start = rows.indexOf(first.row);
  const grows = (row: RowFeatures, side: 'push' | 'unshift'): boolean => {
    const own = header.map((each) => each.row);
    const found = own.length < MAX_HEADER_ROWS && row.filled.length > 0 && ruleFor(row, own, rows, merges);
    if (found) header[side]({ row, rule: found });
    return Boolean(found);
  };
  // In plain text, dashes underline the names of groups.
  const underlinesGroups = (row: RowFeatures): boolean =>
    row.filled.length === 0 && merges.some(({ bottom, left }) => bottom === row.number - 1 && left > 0);
  for (const row of rows.slice(start + 1)) if (!underlinesGroups(row) && !grows(row, 'push')) break;
  for (const row of rows.slice(0, start).reverse()) if (!underlinesGroups(row) && !grows(row, 'unshift')) break;
  return header;
}

function ruleFor(row: RowFeatures, header: RowFeatures[], rows: RowFeatures[], merges: Merge[]): Rule | undefined {
  const [top = row, foot = row] = [header[0], header.at(-1)];
  const [upper, lower] = row.number < top.number ? [row, top] : [foot, row];
  if (merges.some((merge) => merge.top <= upper.number && merge.bottom >= lower.number)) return MERGED;

  const named = [...new Set(header.flatMap(({ filled }) => filled))];
  const below = rowsBelow(Math.max(row.number, foot.number), rows);
  const shape = new DataShape(below);
  const hasRepeats =
    row === upper
      ? repeatsIn(namesOf([row, ...header], merges, shape)) < repeatsIn(namesOf(header, merges, shape))
      : repeatsIn(named.map((at) => header.map(({ cells }) => cells[at] ?? '').join('\n'))) > 0;
  // A blank row does not set off the groups that tell repeated names apart.
  const namesRepeats = row === upper && hasRepeats && row.filled.filter((at) => at > 0).length > 1 && !row.hasNumbers;
  if ((lower.afterGap || row.hasValues) && !namesRepeats) return undefined;

  const hasSpan =
    merges.some((merge) => merge.top === row.number) || (row === upper && spansByFormat(row, header, shape));
  const next = { row, header, shape, named, hasRepeats, hasSpan };
  if (row === upper) return row.isCaption ? undefined : firstRule(ABOVE, next);
  return givesTags(row) || startsData(next, below) || onlyLooksLikeYears(row) ? undefined : firstRule(BELOW, next);
}

/** Whether centring or borders set one of a row's texts over some of the values. A title is set over all of them. */
function spansByFormat(row: RowFeatures, header: RowFeatures[], shape: DataShape): boolean {
  const { spans = [] } = (row.styles && tiersOf([row, ...header], [], shape)[0]) ?? {};
  const isOverSome = ({ left, right }: Span): boolean => shape.measures.some((at) => at < left || at > right);
  return spans.some((span) => ['centred_across', 'borders'].includes(span.sign) && isOverSome(span));
}

/** Whether the row under a header is a section's heading, or a row whose values are all missing. */
function startsData({ row, shape }: Neighbour, below: RowFeatures[]): boolean {
  if (headsSection(row, below) || (row.last === shape.labelColumn && hasSections(below, shape))) return true;
  const { markers, misfits } = shape.fitOf(row);
  return row.first === shape.labelColumn && misfits.length === 0 && distinctTexts(row, markers) === 1;
}
