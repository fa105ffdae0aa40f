// Finds the header by the settings where they declare it or the data, and otherwise by the rules.
import { isInputError, sourceError } from '../../../errors.ts';
import type { TableSettings } from '../../../table/declarations.ts';
import { looseName } from '../../../table/names.ts';
import type { Grid } from '../../readers/grid.ts';
import { isWord } from '../cell-kinds.ts';
import { DataShape } from '../data-shape.ts';
import { type Judged, type Rule, rule } from '../layout.ts';
import { type RowFeatures, rowsBelow, wideRows } from '../row-features.ts';
import { findDescriptions, shapeOfData } from './descriptions.ts';
import { type Head, headerRows, NEARBY_ROWS, searchHeader } from './search.ts';

export type LayoutSettings = Pick<TableSettings, 'header_row' | 'data_rows' | 'keep_all_rows' | 'positions'>;

const DECLARED = rule('header', 'header_row', '`header_row` names it.');
const NEAREST = rule('header', 'above_data_rows', 'It is among the nearest rows of names above `data_rows`.');
const OVER_POSITIONS = rule('header', 'over_positions', 'It has names over the columns that `positions` declares.');

export const declaredHeaderRows = ({ header_row }: LayoutSettings): number[] => [header_row ?? []].flat();

export const declaredNames = (rows: RowFeatures[], { positions }: LayoutSettings): string[] | undefined =>
  rows[0]?.line && positions ? Object.keys(positions) : undefined;

export async function findHeader(grid: Grid, rows: RowFeatures[], settings: LayoutSettings): Promise<Head> {
  if (rows.length === 0) throw sourceError('no_table', 'There is no filled cell. Check that this is the right file.');
  const declared = declaredHeaderRows(settings);
  const first = settings.data_rows?.first;
  if (first !== undefined) checkStart(first, rows, declared);
  if (settings.header_row === 0) return { judged: [] };
  if (declared.length > 0) return withDescriptions(declaredRows(rows, declared), DECLARED, first ?? 0, rows);
  const names = declaredNames(rows, settings);
  if (names) return { judged: fixedWidthHeader(rows, names).filter(({ row }) => row.number < (first ?? Infinity)) };
  if (first === undefined) return searchHeader(grid, rows, Boolean(settings.keep_all_rows));
  return (await searchAbove(first, grid, rows)) ?? withDescriptions(nearestNames(first, rows), NEAREST, first, rows);
}

/** Adds the rows that describe the columns, between a header and the declared first row of its data. */
function withDescriptions(header: RowFeatures[], found: Rule, first: number, rows: RowFeatures[]): Head {
  const below = rowsBelow(header.at(-1)?.number ?? 0, rows);
  const described = findDescriptions(header, below, shapeOfData(below)).filter(
    (each) => each.rule.verdict === 'description' && each.row.number < first,
  );
  return { judged: [...header.map((row) => ({ row, rule: found })), ...described] };
}

/** Searches from each place where a table may start, until the header that is found ends just above row `first`. */
async function searchAbove(first: number, grid: Grid, rows: RowFeatures[]): Promise<Head | undefined> {
  const above = rows.filter(({ number }) => number < first);
  const starts = above.flatMap((row, at) => (!row.hasNumbers && (row.afterGap || above[at - 1]?.hasNumbers) ? at : []));
  for (const start of [0, ...starts.slice(-NEARBY_ROWS)]) {
    const head = await searchHeader(grid, rows.slice(start)).catch((error: unknown) => {
      if (!isInputError(error)) throw error;
    });
    if (!head || head.refusal) continue;
    const header = headerRows(head.judged);
    const end = header.at(-1)?.number ?? Infinity;
    const startsInData = start > 0 && header.slice(0, 1).some(lacksNames);
    if (!startsInData && end < first && wideRows(rowsBelow(end, above)).length === 0) return head;
  }
  return undefined;
}

const lacksNames = ({ cells, kinds }: RowFeatures): boolean => !cells.slice(1).some(isWord) && !kinds.includes('year');

/** Where the rules disagree with `data_rows`, the header is the nearest run of rows above it that are not data. */
function nearestNames(first: number, rows: RowFeatures[]): RowFeatures[] {
  const above = rows.filter(({ number }) => number < first);
  const shape = new DataShape(rowsBelow(first - 1, rows));
  const isNames = (row: RowFeatures): boolean => shape.fitOf(row).misfits.length > shape.fitOf(row).values.length;
  const wide = above.some((row) => row.isWide) ? wideRows(above) : above;
  const nearest = wide.findLast(isNames) ?? wide.at(-1);
  if (!nearest || (nearest.hasNumbers && !isNames(nearest) && wide.length > 1)) {
    const message = `No header was found above row ${first}. Set \`header_row\` (--header-row) to its row.`;
    throw sourceError('no_header', message, { fixes: [{ when: 'If there is none', setting: { header_row: 0 } }] });
  }
  const upTo = above.slice(0, above.indexOf(nearest) + 1);
  const startsRun = (row: RowFeatures, at: number): boolean => {
    const upper = upTo[at - 1];
    return !upper || upper.hasNumbers || row.afterGap || (!upper.isWide && upper.first <= shape.labelColumn);
  };
  const run = upTo.slice(upTo.findLastIndex(startsRun));
  // In a table of words, the run takes in the data above `first` too.
  return shape.measures.length > 0 ? run.slice(-NEARBY_ROWS - 1) : [wideRows(run)[0] ?? nearest];
}

function checkStart(first: number, rows: RowFeatures[], declared: number[]): void {
  const fault = (cause: string): Error =>
    sourceError('no_table', `Row ${first} ${cause}. Correct \`data_rows\` (--data-rows), or leave it out.`);
  if (declared.some((number) => number >= first)) throw fault('is not under `header_row`');
  if (rowsBelow(first - 1, rows).length === 0) throw fault('starts a range with no filled row');
}

/** A header may span blank rows, but it needs one that is filled. */
function declaredRows(rows: RowFeatures[], numbers: number[]): RowFeatures[] {
  const header = rows.filter((row) => numbers.includes(row.number));
  const last = rows.at(-1)?.number ?? 0;
  const past = numbers.find((number) => number > last);
  if (header.length > 0 && past === undefined) return header;
  throw sourceError(
    'no_header',
    `Header row ${past ?? numbers[0]} ${past ? `is past the end, row ${last}` : 'is blank'}. Correct \`header_row\` (--header-row).`,
    { fixes: [{ when: 'To find the header by the rules', setting: { header_row: null } }] },
  );
}

/** The names are declared and most such files have no header, so a row is taken for one only on clear evidence. */
function fixedWidthHeader(rows: RowFeatures[], names: string[]): Judged[] {
  const shape = new DataShape(rows);
  const valueColumns = [...shape.valueColumns.keys()];
  const isData = ({ kinds, cells }: RowFeatures): boolean =>
    valueColumns.every((at) => kinds[at] !== 'label') && valueColumns.some((at) => cells[at]);
  const spellsNames = ({ cells }: RowFeatures): boolean =>
    names.every((name, at) => looseName(name) === looseName(cells[at] ?? ''));
  const above = wideRows(rows).slice(0, Math.max(0, wideRows(rows).findIndex(isData)));
  const row = rows.slice(0, NEARBY_ROWS).find(spellsNames) ?? above.findLast((each) => shape.isNamedBy(each));
  return row ? [{ row, rule: OVER_POSITIONS }] : [];
}
