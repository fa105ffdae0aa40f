// Between a header and its data, publishers put units, column numbers, format codes and facts about each series.
// Such rows are told by how badly they fit the columns under them.
import { startsLow } from './run-on.ts';
import { isCode, isSpan, isUnit, isWord, saysTime, saysUnit } from '../cell-kinds.ts';
import { DataShape, type Fit } from '../data-shape.ts';
import { firstRule, type Judged, type Rule, rule, type Test } from '../layout.ts';
import { cellsIn, distinctTexts, type RowFeatures, rowsBelow, stepsOf, wideRows } from '../row-features.ts';

const MAX_DESCRIPTION_ROWS = 40;
/** This many rows with labels of their own are a list of facts about each series. */
export const FACT_ROWS = 3;

interface Candidate extends Fit {
  row: RowFeatures;
  header: RowFeatures[];
  below: RowFeatures[];
  shape: DataShape;
  lacksLabel: boolean;
}

/** An `open` row is a description only if a later row is. No row after a `section` is one. `data` ends the search. */
type Verdict = 'description' | 'open' | 'section' | 'unclear' | 'data';

const AMONG = 'It stands among rows that describe the columns.';

const RULES: Test<Candidate, Verdict>[] = [
  rule('open', 'line_or_repeat', AMONG, ({ row, header }) => {
    return row.filled.length === 0 || header.some(({ cells }) => cells.join() === row.cells.join());
  }),
  rule('description', 'hxl_tags', 'Each cell is an HXL hashtag, such as #adm1+name.', ({ row, below }) => {
    return givesTags(row) && !below.slice(0, 1).some(givesTags);
  }),
  rule('data', 'last_row', 'No row follows it.', ({ below }) => below.length === 0),
  rule('description', 'format_codes', 'Each cell is a code for a format, such as F8.2.', (it) => givesFormats(it.row)),
  rule('unclear', 'numbers_or_ranks', 'It counts 1, 2, 3, as column numbers and values both may.', mayBeRanks),
  rule('description', 'column_numbers', 'It numbers the columns.', isNumbering),
  rule('data', 'no_measures', 'The table has no values.', ({ shape }) => shape.measures.length === 0),
  rule('section', 'heads_section', 'Another text is set like it.', ({ row, below }) => headsSection(row, below)),

  rule('unclear', 'dashes_without_label', 'Its dashes may stand for units or for values.', ({ row, lacksLabel }) => {
    return lacksLabel && row.isWide && row.filled.every((at) => row.kinds[at] === 'marker');
  }),
  rule('description', 'names_without_label', 'It has no label, and units or names over the values.', isUnlabelledNames),
  rule('open', 'values_without_label', AMONG, ({ lacksLabel }) => lacksLabel),
  rule('description', 'pivot_corner', 'It names the labels below, as the corner of a pivot table does.', isPivotCorner),
  rule('description', 'unit_label', 'Its label says that it holds units.', ({ row, markers, misfits }) => {
    return saysUnit(row.label) && markers.length + misfits.length > 0;
  }),
  rule('description', 'years', 'It has years, beside the name for them.', (it) => isYears(it) && continuesCorner(it)),
  rule('unclear', 'years_after_gap', 'It has years after a blank row, as a header or data may.', (it) => {
    return isYears(it) && it.row.afterGap && it.header.every(({ filled }) => filled.length === 2);
  }),
  rule('description', 'short_units', 'It has units such as kg where the data has values.', ({ row, ...fit }) => {
    const hasUnit = cellsIn(row, fit.markers).some((cell) => /^\p{L}+$/u.test(cell) && isUnit(cell));
    return hasUnit && fit.markers.length > 1 && fit.values.length === 0;
  }),
  rule('open', 'odd_label', AMONG, ({ hasOddLabel, values, misfits }) => {
    return hasOddLabel && (misfits.length === 0 || values.length > misfits.length);
  }),
  rule('section', 'no_values', 'It has a label and no values.', (it) => it.values.length + it.misfits.length === 0),

  // From here on, a row that is not data has words where the data has values. Data can too, so a second sign is needed.
  rule('description', 'series_facts', 'It says something about each series, in words.', describesSeries),
  rule('data', 'has_values', 'It has values.', ({ values, shape }) => values.length > 0 || shape.rows.length < 3),
  rule('description', 'more_names', 'It has words over the values, and completes the names above.', (it) => {
    const { row, header, misfits } = it;
    const namesLabels = misfits.length > 1 && !header.some(({ cells }) => cells[row.first]);
    const dividesGroups = header.slice(0, 1).some((top) => distinctTexts(top, misfits) < misfits.length);
    return namesLabels || dividesGroups || continuesCorner(it);
  }),
  rule('data', 'words_in_data', 'The data has such rows too.', ({ shape, hasOddLabel }) => {
    return !shape.isClean() || (shape.labels !== undefined && !hasOddLabel);
  }),
  rule('description', 'wrapped_names', 'It goes on with the names above, in lower case.', ({ row, shape, misfits }) => {
    return misfits.length > 1 && startsLow(row.label) && !shape.rows.some(({ label }) => startsLow(label));
  }),
  rule('unclear', 'words_or_names', 'It has words where the data has values, and no other sign of a header.', (it) => {
    const isPair = !it.row.hasValues && !it.shape.isClean(it.below.slice(0, 1));
    return it.hasOddLabel || it.misfits.length > 1 || isPair;
  }),
];
const ONE_WORD = rule('section', 'one_word', 'It has one word among the values.');
const LAST_FACT = rule('description', 'last_fact', 'It ends a list of facts about each series.');
const FACT_OR_TOTAL = rule('unclear', 'fact_or_total', 'Its numbers could be a total, or facts about each series.');
const AFTER_SECTION = rule('unclear', 'names_after_section', 'It has names, but comes after the data seems to start.');

const continuesCorner = ({ row, header }: Candidate): boolean =>
  saysTime(row.label) || header.some(({ cells }) => cells[row.first] === row.label);

const isYears = ({ row, shape, values, misfits }: Candidate): boolean =>
  values.length > misfits.length && values.every((at) => shape.hasOddYear(row, at));

/** Finds the rows at the top of `below` that describe the columns, and any after them that are unclear. */
export function findDescriptions(header: RowFeatures[], below: RowFeatures[], shape: DataShape): Judged[] {
  const described: Judged[] = [];
  /** The rows after the last description. */
  let pending: Judged<Verdict>[] = [];
  let isPastHeader = false;
  const hasLabel = ({ row }: Judged<unknown>): boolean => Boolean(row.cells[shape.labelColumn]);
  for (const [at, row] of below.slice(0, MAX_DESCRIPTION_ROWS).entries()) {
    const context = { row, shape, header: [...header, ...below.slice(0, described.length)] };
    const candidate = {
      ...context,
      ...shape.fitOf(row),
      below: below.slice(at + 1),
      lacksLabel: shape.lacksLabel(row),
    };
    const found = firstRule(RULES, candidate) ?? ONE_WORD;
    if (found.verdict === 'data') break;
    const judged = { row, rule: found };
    // A label alone is a section's heading, unless the row that it comes before has a label too.
    isPastHeader ||= found.verdict === 'section' || (!hasLabel(judged) && pending.some(hasLabel));
    pending.push(judged);
    if (found.verdict !== 'description' || isPastHeader) continue;
    described.push(...pending.map((each) => ({ ...each, rule: { ...each.rule, verdict: 'description' as const } })));
    pending = [];
  }
  const facts = [...header, ...below.slice(0, described.length)].filter(({ cells }) => cells[shape.labelColumn]).length;

  return [...described, ...settle(pending, facts >= FACT_ROWS, below.slice(described.length + pending.length), shape)];
}

/** Decides on the rows between the last description and the data. Those that it leaves out are data. */
function settle(pending: Judged<Verdict>[], endsFacts: boolean, data: RowFeatures[], shape: DataShape): Judged[] {
  let isFact = endsFacts;
  return pending.flatMap(({ row, rule: found }): Judged | [] => {
    const { values, misfits, hasOddLabel } = shape.fitOf(row);
    const mayBeFact = isFact && hasOddLabel;
    isFact = mayBeFact && values.length === 0 && !hasSections(data, shape);
    if (isFact) return { row, rule: LAST_FACT };
    if (mayBeFact && values.length > 0) return { row, rule: FACT_OR_TOTAL };
    if (found.verdict === 'unclear') return { row, rule: found as Rule };
    return found.verdict === 'description' && distinctTexts(row, misfits) > 1 ? { row, rule: AFTER_SECTION } : [];
  });
}

/** The shape of the data proper. It starts with a run of periods or codes, or else with a run of values. */
export function shapeOfData(below: RowFeatures[]): DataShape {
  const wide = wideRows(below).slice(0, MAX_DESCRIPTION_ROWS + 2);
  const startsRun = (at: number, test: (row: RowFeatures) => boolean): boolean => wide.slice(at, at + 3).every(test);
  const from = (at: number): DataShape => new DataShape(rowsBelow((wide[at]?.number ?? 0) - 1, below));
  const coded = wide.findIndex((_, at) => startsRun(at, (row) => isCode(row.label)));
  if (coded !== -1 && wide.slice(0, coded).filter(hasVariedNumbers).length <= 2) {
    const shape = from(coded);
    if (shape.labels) return shape;
  }
  const isValues = (row: RowFeatures): boolean => row.hasNumbers || !isWord(row.cells[row.last] ?? '');
  const numeric = wide.findIndex((row, at) => row.hasNumbers && startsRun(at, isValues));
  return from(Math.max(0, numeric));
}

/** Among facts about each series, a row of numbers is mostly one small count said again for each. */
const hasVariedNumbers = (row: RowFeatures): boolean =>
  row.hasNumbers && (distinctTexts(row, row.filled.slice(1)) > 1 || !/^\d{1,3}$/.test(row.cells[row.last] ?? ''));

function describesSeries({ row, header, below, shape, misfits, hasOddLabel }: Candidate): boolean {
  if (!hasOddLabel) return false;
  if (header.length > 1 || below.slice(0, 1).some((next) => shape.hasOddLabel(next) && !hasVariedNumbers(next)))
    return true;
  if (shape.labels === 'periods') return distinctTexts(row, misfits) > 1;
  // Names that are codes themselves are often spelt out in a second row.
  return header.every((names) => cellsIn(names, misfits).every((name) => /[\d_]/.test(name)));
}

function isUnlabelledNames({ row, shape, lacksLabel }: Candidate): boolean {
  const isName = (at: number): boolean => {
    const kind = row.kinds[at];
    if (kind === 'label') return !shape.recurs(row, at);
    const mayBeName = row.isWide || isSpan(row.label);
    return mayBeName && (kind === 'figure' || kind === 'year') && shape.valueColumns.get(at) === 'number';
  };
  const names = lacksLabel ? row.filled.filter(isName) : [];
  return names.length >= row.filled.length / 2 && names.some((at) => shape.valueColumns.has(at));
}

/** A pivot table has two corner cells: one names the periods beside it, and the one under it names the labels below. */
function isPivotCorner({ row, header, below, shape }: Candidate): boolean {
  const [firstMeasure] = shape.measures;
  if (shape.measures.some((at) => row.cells[at]) || row.kinds[row.first] !== 'label' || row.afterGap) return false;
  const corners =
    shape.labels === 'periods' ? [row.label] : header.flatMap(({ cells }) => cells.slice(0, firstMeasure));
  return corners.some(saysTime) && !hasSections(below, shape);
}

/** Whether rows with only labels stand among the data. */
export function hasSections(rows: RowFeatures[], shape: DataShape): boolean {
  // The data ends with its last numbers, or with rows of markers that follow them without a gap.
  const lastNumeric = rows.findLastIndex((row) => row.hasNumbers);
  const gap = rows.findIndex((row, at) => at > lastNumeric && row.afterGap);
  const isData = (row: RowFeatures, at: number): boolean =>
    at <= lastNumeric || ((gap === -1 || at < gap) && shape.fitOf(row).markers.length > 0);
  const start = rows.findIndex((row) => row.hasNumbers);
  return rows.slice(start, rows.findLastIndex(isData) + 1).some(({ last }) => last < (shape.measures[0] ?? 0));
}

/** Whether a row is one text set over the values, as another is further down: "Males" and then "Females". */
export function headsSection(row: RowFeatures, below: RowFeatures[]): boolean {
  const isOneText = (other: RowFeatures): boolean => !other.hasNumbers && distinctTexts(other, other.filled) === 1;
  const numeric = below.map(({ hasNumbers }) => hasNumbers);
  const data = below.slice(numeric.indexOf(true), numeric.lastIndexOf(true));
  const isLike = (other: RowFeatures): boolean =>
    other.pattern === row.pattern && other.label !== row.label && isOneText(other);
  return isOneText(row) && data.some(({ first }) => first < row.first) && data.some(isLike);
}

const COLUMN_NUMBER = /^[-([]?(\d{1,3})[)\]]?(?:\s*=.*)?$/;
const LETTER = /^[([]?\p{L}[)\]]?$/u;

export function countsUp(row: RowFeatures): boolean {
  const numbers = row.cells.flatMap((cell) => COLUMN_NUMBER.exec(cell)?.[1] ?? []).map(Number);
  const steps = stepsOf(numbers);
  const isEven = steps.filter((step) => step === 1).length >= 0.7 * steps.length;
  return numbers.length >= Math.max(2, row.filled.length / 2) && isEven;
}

/** Whether a row numbers the columns: 1, 2, 3, or (1), (2), (3), which a workbook often stores as -1, -2, -3. */
export function numbersColumns(row: RowFeatures, shape: DataShape): boolean {
  const numbers = cellsIn(row, row.filled).filter((cell) => !LETTER.test(cell));
  if (!numbers.every((cell) => COLUMN_NUMBER.test(cell)) || !countsUp(row)) return false;
  // Plain numbers could be data, unless the row's label is missing or unlike the others.
  const label = row.cells[shape.labelColumn] ?? '';
  const form = label === '' ? /^$/ : LETTER.test(label) ? LETTER : COLUMN_NUMBER;
  const isUsual = shape.rows.some((other) => other !== row && form.test(other.cells[shape.labelColumn] ?? ''));
  return !isUsual;
}

function isNumbering({ row, shape, below }: Candidate): boolean {
  return numbersColumns(row, shape) && !below.slice(0, 1).some(countsUp);
}

/** A short row of plain 1, 2, 3 may be data, if other rows have labels as short as its own. */
function mayBeRanks(candidate: Candidate): boolean {
  const { row, shape } = candidate;
  const isPlain = row.first === shape.labelColumn && row.filled.length < 6 && /^[\p{L}\d]*$/u.test(row.cells.join(''));
  const form = /^\d+$/.test(row.label) ? /^\d{1,3}(?!\d)/ : /^\p{L}{1,3}$/u;
  return isPlain && isNumbering(candidate) && shape.rows.some((other) => other !== row && form.test(other.label));
}

const FORMAT_CODE = /^(?:%?-?\d+(?:\.\d+)?[sdnfg]|[AIFE][1-9]\d?(?:\.\d+)?)$/;

/** Whether every cell is a code for its column's format, such as `15s` or `F8.2`. `A1` alone is more likely a name. */
export function givesFormats(row: RowFeatures): boolean {
  const cells = cellsIn(row, row.filled);
  return row.isWide && cells.every((cell) => FORMAT_CODE.test(cell)) && cells.some((cell) => /^[%\d]|\./.test(cell));
}

const HXL_TAG = /^#[a-z]\w*(?:\s*\+[a-z]\w*)*$/i;

/** Whether every cell is a hashtag of the Humanitarian Exchange Language. One alone is more likely a comment. */
export const givesTags = (row: RowFeatures): boolean =>
  row.isWide && row.filled.every((at) => row.kinds[at] === 'label' && HXL_TAG.test(row.cells[at] ?? ''));
