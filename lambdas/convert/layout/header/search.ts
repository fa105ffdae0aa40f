// Finds the header by the rules: past the title, over the rows that name the columns, and on to their descriptions.
import { type LandfallError, quoting, type Sample, sourceError } from '../../../errors.ts';
import { listed } from '../../../text.ts';
import { LIMITS } from '../../limits.ts';
import type { Grid, Merge } from '../../readers/grid.ts';
import { lowerHeaderIn, SecondTable } from '../body/second-table.ts';
import { isPeriod, saysUnit, wordCount } from '../cell-kinds.ts';
import { DataShape } from '../data-shape.ts';
import { saysTotal } from '../label-words.ts';
import { isHeader, type Judged, type Rule, rule } from '../layout.ts';
import { cellsIn, isComment, quoted, type RowFeatures, rowsBelow, stepsOf, textOf } from '../row-features.ts';
import { captionRule } from './captions.ts';
import { FACT_ROWS, findDescriptions, numbersColumns, shapeOfData } from './descriptions.ts';
import { growHeader } from './grow.ts';
import { cutsAcrossNames, tiersOf } from './spans.ts';
import { COMMENT, countComments, isPhrase, isSingleColumn, titleRules } from './title.ts';

export const NEARBY_ROWS = 10;

/** The rows above the data, in order, as far as the rules have placed them. */
export interface Head {
  judged: Judged[];
  refusal?: LandfallError | SecondTable | undefined;
}

const FIRST_FULL_ROW = rule('header', 'first_full_row', 'It is the first row after the title that is full enough.');
const TOP_OF_LIST = rule('header', 'top_of_list', 'It is the first row of a list.');
const ABOVE_VALUES = rule('header', 'above_values', 'It is the last row of names above the first row of values.');
const FIRST_FACTS = rule('header', 'first_facts', 'It starts a list of facts about each series.');
const LIKE_DATA = rule('unclear', 'looks_like_data', 'It is where the header should be, and has values like the data.');
const RIVAL = rule('unclear', 'two_headers', 'It is one of two rows that could each be the header.');

export const headerRows = (judged: Judged[]): RowFeatures[] =>
  judged.filter((each) => isHeader(each.rule)).map(({ row }) => row);

export async function searchHeader(grid: Grid, rows: RowFeatures[], keepsAllRows = false): Promise<Head> {
  const head = await findNames(grid, rows);
  if (head.refusal || isSingleColumn(rows)) return head;

  const names = headerRows(head.judged);
  const below = keepsAllRows ? [] : rowsBelow(names.at(-1)?.number ?? 0, rows);
  const shape = shapeOfData(below);
  const judged = [...head.judged, ...findDescriptions(names, below, shape)];
  for (const each of firstFacts(judged, shape)) each.rule = FIRST_FACTS;

  const lower = lowerHeaderIn(judged, rows);
  if (lower) return { judged, refusal: new SecondTable(lower, 'above') };
  const unclear = judged.filter((each) => each.rule.verdict === 'unclear').map(({ row }) => row);
  return { judged, refusal: unclear.length > 0 ? headerOrData(headerRows(judged), unclear) : undefined };
}

/** The search may have started inside a list of facts about each series. This finds the facts above that place. */
function firstFacts(judged: Judged[], shape: DataShape): Judged[] {
  const header = headerRows(judged);
  const title = judged.filter((each) => each.rule.verdict === 'title');
  const isDescribed = judged.some((each) => each.rule.verdict === 'description');
  if (!isDescribed || header.filter((row) => shape.hasOddLabel(row)).length < FACT_ROWS) return [];
  const hasUnit = title.some(({ row }) => saysUnit(row.label));
  const isFact = ({ row }: Judged, at: number): boolean => {
    if (isComment(row)) return false;
    if (judged[at + 1]?.row.afterGap) return hasUnit && row.pattern === header[0]?.pattern;
    return shape.measures.some((column) => row.cells[column]);
  };
  return title.slice(title.findLastIndex((each, at) => !isFact(each, at)) + 1);
}

/** Finds the title, and the rows that name the columns. */
async function findNames(grid: Grid, all: RowFeatures[]): Promise<Head> {
  const comments = countComments(all);
  const rows = all.slice(comments);
  const rules = [...all.slice(0, comments).map(() => COMMENT), ...titleRules(rows)];
  if (rules.length > LIMITS.titleRows.max) {
    throw sourceError(
      'limit_exceeded',
      `No header comes within the limit of ${LIMITS.titleRows.max} ${LIMITS.titleRows.of}. Set \`header_row\` (--header-row).`,
    );
  }
  const { judged, refusal } = firstHeaderRow(rows, rules.length - comments);
  const [first] = judged;
  const isList = first?.rule === TOP_OF_LIST;
  const grown = (merges: Merge[]): Judged[] => (refusal || isList || !first ? judged : growHeader(rows, first, merges));
  const merges = await mergesNear(grid, headerRows(grown([])), rows);
  const found = withoutCaptions(grown(merges), merges, rows);
  const title = rules.map((titleRule, at) => ({ row: all[at] as RowFeatures, rule: titleRule }));
  return {
    judged: [...title.filter(({ row }) => row.number < (found[0]?.row.number ?? 0)), ...found],
    refusal: refusal ?? unclearGroups(headerRows(found), merges, rows),
  };
}

const shapeUnder = (header: RowFeatures[], rows: RowFeatures[]): DataShape =>
  shapeOfData(rowsBelow(header.at(-1)?.number ?? 0, rows));

/** Gives the captions on top of a header their own role. */
function withoutCaptions([top, ...rest]: Judged[], merges: Merge[], rows: RowFeatures[]): Judged[] {
  if (!top) return [];
  const header = headerRows(rest);
  const found = header.length > 0 && captionRule(top.row, header, merges, shapeUnder(header, rows));
  return found ? [{ row: top.row, rule: found }, ...withoutCaptions(rest, merges, rows)] : [top, ...rest];
}

/** Refuses a header whose groups fit the names below neither from their first columns nor from their middles. */
function unclearGroups(header: RowFeatures[], merges: Merge[], rows: RowFeatures[]): LandfallError | undefined {
  const tiers = header.length > 1 ? tiersOf(header, merges, shapeUnder(header, rows)) : [];
  const at = tiers.findIndex(cutsAcrossNames);
  const [row, numbers] = [header[at], header.map(({ number }) => number)];
  if (!row) return undefined;
  return sourceError('no_header', `It is unclear which columns the names in row ${row.number} stand over.`, {
    samples: [quotedWithNumber(row)],
    fixes: [
      { when: 'If each starts at its own column', setting: { header_row: numbers } },
      { when: 'To leave them out of the names', setting: { header_row: numbers.slice(at + 1) } },
    ],
  });
}

/** Confirms the first row after the title as the header, finds a better one, or refuses. */
function firstHeaderRow(rows: RowFeatures[], start: number): Head {
  const [above, first] = [rows.slice(0, start), rows[start] as RowFeatures];
  if (isListWithDelimiters(rows, start)) return only(rows[0] as RowFeatures, TOP_OF_LIST);
  if (isSingleColumn(rows)) {
    if (rows.length === 1 && wordCount(textOf(first)) > 1)
      throw sourceError(
        'no_table',
        'There is no table, only one line of text. Check the address.',
        quoting(textOf(first)),
      );
    return first.hasValues && rows[start + 1]?.hasValues ? noHeader(first) : only(first, TOP_OF_LIST);
  }

  const shape = new DataShape(rows.slice(start + 1));
  const previous = above.at(-1);
  if (previous?.last && numbersColumns(first, shape)) return only(previous, ABOVE_VALUES);
  if (looksLikeData(first, shape)) {
    const names = namesAbove(first, above);
    return names ? only(names, ABOVE_VALUES) : noHeader(first);
  }
  // If the title holds rows just like the table's, `first` may be a row of data.
  const [rival, ...alike] = above.filter(({ pattern }) => pattern === first.pattern);
  const isRival = rival && alike.length > 0 && alike.every((row) => looksLikeData(row, shape));
  return isRival ? twoHeaders(rival, first) : only(first, FIRST_FULL_ROW);
}

const only = (row: RowFeatures, found: Rule): Head => ({ judged: [{ row, rule: found }] });

/** A header that names few of its columns is not the first full row, but the one before. */
function namesAbove(data: RowFeatures, above: RowFeatures[]): RowFeatures | undefined {
  // A series that is saved with its index names only its second column.
  const namesSeries = (row: RowFeatures): boolean =>
    data.filled.length === 2 && row.number === data.number - 1 && row.first === data.last;
  const names = above.findLast((row) => row.isWide || namesSeries(row));
  if (!names) return undefined;
  const figures = data.filled.filter((at) => at > data.first && data.kinds[at] !== 'label');
  const arePeriods = !names.hasNumbers && cellsIn(names, names.filled).every(isPeriod);
  if (arePeriods && names.pattern === figures.join()) return names;
  // A pair of years above a wide table says what the table covers, and names no column.
  return names.hasValues || names.filled.every((at) => names.kinds[at] === 'year') ? undefined : names;
}

/** Whether a row has the same kinds of value as the rows below. An even scale, such as ages, is a header. */
function looksLikeData(row: RowFeatures, { valueColumns, rows }: DataShape): boolean {
  // The grand total of all years says "Total" where the rows below give a year.
  const isTotal = (at: number): boolean => valueColumns.get(at) === 'year' && saysTotal(row.cells[at] ?? '') === 'only';
  const columns = row.filled.filter((at) => valueColumns.has(at) && row.kinds[at] !== 'marker' && !isTotal(at));
  const isAlike = (at: number): boolean =>
    row.kinds[at] === valueColumns.get(at) || (row.hasNumbers && row.kinds[at] === 'year');
  const isScale = (other: RowFeatures): boolean => {
    const [step = 0, ...steps] = stepsOf(cellsIn(other, columns).map(Number));
    return step > 0 && steps.length > 0 && steps.every((next) => Math.abs(next - step) < 1e-9);
  };
  const namesScale = (row.kinds.includes('label') || row.first > 0) && isScale(row) && !rows.every(isScale);
  return columns.length > 0 && columns.every(isAlike) && !namesScale;
}

/** Whether the row that splits is one item of a list, such as "Doe, Jane" without its quotes, and not a header. */
function isListWithDelimiters(rows: RowFeatures[], start: number): boolean {
  const isItem = (row: RowFeatures): boolean => row.cells.length === 1 && !row.afterGap && !isPhrase(row);
  const [above, below] = [rows.slice(0, start), rows.slice(start + 1)];
  return start > 1 && above.every(isItem) && below.filter(isItem).length >= Math.max(1, below.length / 2);
}

/** Reading a sheet's merges costs a pass over it, so it is skipped for the usual header: one row with no gaps. */
export async function mergesNear(grid: Grid, header: RowFeatures[], rows: RowFeatures[]): Promise<Merge[]> {
  const [top] = header;
  if (!top || !grid.merges) return [];
  const at = rows.indexOf(top);
  const isFull = rows.slice(at + 1).every(({ filled }) => filled.every((column) => top.cells[column]));
  const above = rows.slice(0, at).findLast(({ filled }) => filled.length > 0);
  const mayHaveGroups = !top.afterGap && (above?.last ?? 0) > top.first;
  if (header.length === 1 && isFull && !mayHaveGroups) return [];
  return grid.merges(top.number - NEARBY_ROWS, top.number + NEARBY_ROWS + header.length);
}

const noHeader = (row: RowFeatures): Head => ({
  ...only(row, LIKE_DATA),
  refusal: sourceError(
    'no_header',
    `Row ${row.number} looks like data, not a header. Name the header in \`header_row\` (--header-row, or --no-header).`,
    {
      samples: [quoted(row)],
      fixes: [
        { when: 'If there is none', setting: { header_row: 0 } },
        { when: 'If it is the header', setting: { header_row: row.number } },
      ],
    },
  ),
});

const quotedWithNumber = (row: RowFeatures): Sample => ({ row: row.number, ...quoted(row) });

const twoHeaders = (...rows: RowFeatures[]): Head => ({
  judged: rows.map((row) => ({ row, rule: RIVAL })),
  refusal: sourceError('no_header', `The header could be row ${rows.map(({ number }) => number).join(' or row ')}.`, {
    samples: rows.map(quotedWithNumber),
    fixes: rows.map(({ number }) => ({ when: `If it is row ${number}`, setting: { header_row: number } })),
  }),
});

function headerOrData(header: RowFeatures[], unclear: RowFeatures[]): LandfallError {
  const [top = 0, end = 0, last = 0] = [header[0], header.at(-1), unclear.at(-1)].map((row) => row?.number);
  const numbers = listed(
    unclear.map(({ number }) => String(number)),
    3,
  );
  return sourceError('no_header', `${unclear.length > 1 ? 'Rows' : 'Row'} ${numbers} could be header or data.`, {
    samples: unclear.slice(0, 3).map(quotedWithNumber),
    fixes: [
      { when: 'If header', setting: { header_row: Array.from({ length: last - top + 1 }, (_, at) => top + at) } },
      { when: 'If header, and the rows above are a title', setting: { header_row: last } },
      { when: 'If data', setting: { data_rows: { first: end + 1 } } },
    ],
  });
}
