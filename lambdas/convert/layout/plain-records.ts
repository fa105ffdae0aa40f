// Most small files are a row of names and then records. A look at a few columns can show that no rule of the layout would
// find anything else there, for a fraction of the cost of asking the rules. When in doubt, the answer here is no.
// known-header.test.ts holds these answers to the rules, so a new rule that sets a full row aside needs a line here too.
import type { Lines } from '../../table/lines.ts';
import type { Row } from '../readers/grid.ts';
import { hasNoteLabel } from './body/notes.ts';
import { isCode, isDate, kindOf, MAX_VALUE_LENGTH, saysTime, saysUnit } from './cell-kinds.ts';
import { countsUp, givesFormats, givesTags } from './header/descriptions.ts';
import { withNumberedPeriods } from './header/numbered-periods.ts';
import { oneLine } from './header/spans.ts';
import { featuresOf, numericRows, type RowFeatures } from './row-features.ts';

/** More than the rules look at, to tell whether a table's labels are codes or periods. */
const LABELLED_ROWS = 200;
/** The first rows that have numbers are sought among this many. */
const TOP_ROWS = 10;
const POINT = 0x2e;

/** Whether each column has a name of its own, in words. The first is no comment, caption or start of another format. */
export const isPlainHeader = ({ cells }: Row): boolean =>
  cells.length > 1 &&
  /^[\p{L}_][^:=]*$/u.test(cells[0] ?? '') &&
  cells.every((cell) => cell !== '' && isText(cell)) &&
  new Set(cells.map(oneLine)).size === cells.length;

/** Whether all of these lines, right under a plain header, are surely data. */
export function arePlainRecords(header: Row, lines: Lines): boolean {
  const top = topRows(lines);
  const [first, second] = top;
  if (!first || !second || mayDescribeColumns(first, second, lines) || !areLabelledAndFull(header, lines)) return false;
  const columns = [...header.cells.keys()].slice(1);
  // Among words alone, no row can misfit. Two columns of them may be captions and their values.
  if (numericRows(top).length < 2)
    return lines.width > 2 && columns.every((at) => holdsOnly(isText, lines, at) || holdsOnly(isDay, lines, at));
  // Above the first numbers, a row such as "State, Jobs, State, Jobs" may show tables side by side.
  if (top.some(({ hasNumbers, cells, label }) => !hasNumbers && cells.includes(label, 1))) return false;
  // A row that has a figure in a column of figures is data, whatever else it has.
  return columns.some((at) => holdsNumbers(lines, at) || holdsOnly(isDay, lines, at));
}

/** Down to the second row that has numbers, if that is near. */
function topRows(lines: Lines): RowFeatures[] {
  const rows: RowFeatures[] = [];
  while (rows.length < Math.min(lines.count, TOP_ROWS) && numericRows(rows).length < 2)
    rows.push(featuresOf(lines.row(rows.length), false));
  return withNumberedPeriods(rows);
}

/** Whether the first row could be more of the header: units, tags, the columns' numbers, or facts about each series. */
function mayDescribeColumns(first: RowFeatures, second: RowFeatures, lines: Lines): boolean {
  const { label } = first;
  const isWordAmongValues = first.kinds[0] === 'label' && second.kinds[0] !== 'label';
  if (!first.isWide || isWordAmongValues || saysUnit(label) || saysTime(label)) return true;
  if (givesTags(first) || givesFormats(first) || countsUp(first)) return true;
  return !isCode(label) && !holdsOnly((cell) => !/\d/.test(cell), lines.slice(0, LABELLED_ROWS), 0);
}

/** Whether each line has three filled cells, or all of them, and starts like neither a note nor the header. */
function areLabelledAndFull({ cells: [corner = ''] }: Row, lines: Lines): boolean {
  const { bytes, width, count } = lines;
  const wanted = Math.min(width, 3);
  for (let row = 0; row < count; row++) {
    let filled = 0;
    for (let at = 0; at < width && filled < wanted; at++) if (lines.isFilled(row, at)) filled++;
    if (filled < wanted) return false;
    if (isDigit(bytes[lines.startOf(row)])) continue;
    const label = lines.cell(row, 0);
    if (label === '' || label === corner || hasNoteLabel(label)) return false;
  }
  return true;
}

/** Most numbers are digits, with at most a point between them, and need not become strings. */
function holdsNumbers(lines: Lines, column: number): boolean {
  const { bytes, starts, width, count } = lines;
  for (let row = 0, cell = column; row < count; row++, cell += width) {
    const start = starts[cell] ?? 0;
    let at = start;
    while (isDigit(bytes[at])) at++;
    if (at > start && bytes[at] === POINT) at++;
    while (isDigit(bytes[at])) at++;
    const isDigits = at > start && at + 1 === starts[cell + 1] && at - start <= MAX_VALUE_LENGTH;
    if (!isDigits && !isNumber(lines.cell(row, column))) return false;
  }
  return true;
}

function holdsOnly(test: (cell: string) => boolean, lines: Lines, column: number): boolean {
  for (let row = 0; row < lines.count; row++) if (!test(lines.cell(row, column))) return false;
  return true;
}

const isDigit = (byte = 0): boolean => byte >= 0x30 && byte <= 0x39;
const isNumber = (cell: string): boolean => /^-?\d/.test(cell) && ['number', 'year'].includes(kindOf(cell));
const isDay = (cell: string): boolean => isDate(cell) && kindOf(cell) === 'figure';
/** A label, a marker or nothing. */
const isText = (cell: string): boolean => !/\d|^(?:true|false)$/i.test(cell) || kindOf(cell) === 'label';
