// Reads the table that a layout describes.
import { sourceError } from '../../errors.ts';
import { type LayoutSummary, noDroppedRows } from '../../table/conversion.ts';
import { headersOf } from '../../table/headers.ts';
import type { Lines } from '../../table/lines.ts';
import { uniqueNames } from '../../table/names.ts';
import { counted, excerpt } from '../../text.ts';
import { BATCH_CELLS, columnLetters, type Grid, type Row } from '../readers/grid.ts';
import { footnotesIn } from './body/footnotes.ts';
import { columnMetadata, columnNames, unmarkedNames } from './column-names.ts';
import { findLayout } from './find-layout.ts';
import type { LayoutSettings } from './header/find-header.ts';
import { endOf, type Heading, isKept, type Layout, type Role, type Run } from './layout.ts';
import { quoted, textOf } from './row-features.ts';
import { shownDivisors, storedFacts, storedPath } from './shown-scale.ts';
import type { Each } from '../readers/reader.ts';
import type { Table } from '../readers/table.ts';

const MAX_PASSAGE_CHARACTERS = 16_000;

type Account = Omit<LayoutSummary, 'format'>;

export interface FoundTable extends Table {
  /** Complete once the rows have been read. */
  account: Account;
  /** The headings over each column of `header`. */
  paths: Heading[][];
  /** In place of `rows`: the same with their numbers and styles. A trial reads from the start, and counts nothing. */
  styledRows(this: void, isTrial?: boolean): AsyncIterable<Row[]>;
  /** The notes' texts by their marks. It costs a pass over the rows. */
  footnotes(this: void): Promise<Map<string, string>>;
}

/** How a commit counts the rows of each role that is left out. */
const COUNTED_AS: Partial<Record<Role, keyof Account['dropped_rows']>> = {
  title: 'title',
  above_data: 'title',
  note: 'notes',
  below_data: 'notes',
  annex: 'notes',
  blank: 'blank',
  drawn_line: 'rule',
  repeated_header: 'repeated_header',
};

/**
 * Changes the cells of the data by their styles. `readAgain` starts another pass, and `names` has each column's name by
 * its place. Delimited text has no such styles, so `orLines` leaves this step out.
 */
export type StyleReader = (
  rows: AsyncIterable<Row[]>,
  readAgain: () => AsyncIterable<Row[]>,
  names: Map<number, string>,
) => AsyncIterable<Row[]>;

/** The table without its title, notes, blank rows and spacer columns. */
export async function findTable(
  grid: Grid,
  settings: LayoutSettings,
  readStyles: StyleReader = (rows) => rows,
): Promise<FoundTable> {
  const layout = await findLayout(grid, settings);
  if (layout.refusal) throw layout.refusal;
  async function* dataRows(tally?: (runs: Run[]) => void): AsyncGenerator<Row[]> {
    for await (const runs of layout.runs()) {
      tally?.(runs);
      const kept = runs.filter(({ rule }) => isKept(rule));
      yield kept.length === 1 ? (kept[0] as Run).rows : kept.flatMap(({ rows }) => rows);
    }
  }

  const names = columnNames(layout.header);
  const columns = await keptColumns(names, layout, grid, dataRows);
  const kept = (texts: string[]): string[] => columns.map((at) => texts[at] ?? '');
  // Catalogs ignore letter case, so names must differ in more than that.
  const header = uniqueNames(kept(names), (name) => name.toLowerCase());
  const sourceHeaders = headersOf(header, kept(names), kept(unmarkedNames(layout.header)));
  const isMarked = layout.header.paths.some((path) => path.some(({ marks }) => marks.length > 0));
  const notes = await (isMarked ? footnotesIn(layout.runs(), grid.textBelow) : new Map<string, string>());
  const divisors = await shownDivisors(layout, dataRows);
  const metadata = new Map<string, Record<string, string>>();
  for (const [at, name] of header.entries()) {
    const [shown, divisor] = [columnMetadata(layout.header, columns[at] ?? -1, notes), divisors.get(columns[at] ?? -1)];
    const facts = divisor ? storedFacts(shown, divisor) : shown;
    if (facts) metadata.set(name, facts);
  }
  const account = {
    header_rows: layout.header.levels.map(({ row }) => row.number),
    dropped_rows: noDroppedRows(),
    ...passagesAround(grid),
  };
  const places = new Map(columns.map((at, place) => [at, header[place] ?? '']));
  const read = (isTrial = false): AsyncIterable<Row[]> =>
    readStyles(dataRows(isTrial ? undefined : tallyInto(account, grid)), dataRows, places);
  const fit = fitter(columns, grid);
  const styled = (row: Row): Row => ({
    number: row.number,
    cells: fit(row),
    styles: columns.at(-1) === columns.length - 1 ? row.styles : columns.map((at) => row.styles?.[at]),
  });
  async function* orLines(): AsyncGenerator<string[][] | Lines> {
    const tally = tallyInto(account, grid);
    for await (const runs of layout.runs(grid, true)) {
      tally(runs);
      for (const { rows, lines } of runs.filter(({ rule }) => isKept(rule))) {
        if (lines?.width === columns.length) yield lines;
        else yield* project([lines?.rows() ?? rows], columns.length, fit);
      }
    }
  }
  const offer = grid.delimiter && columns.at(-1) === columns.length - 1 ? { orLines } : {};
  return {
    header,
    sourceHeaders,
    metadata,
    rows: Object.assign(project(read(), columns.length, fit), offer),
    account,
    paths: columns.map((at) => storedPath(layout.header.paths[at] ?? [], divisors.get(at))),
    styledRows: (isTrial) => project(read(isTrial), columns.length, styled),
    footnotes: async () => (isMarked ? notes : footnotesIn(layout.runs(), grid.textBelow)),
  };
}

/** A title and notes that are no rows of the grid have no row numbers. */
function passagesAround({ around }: Grid): Pick<Account, 'title' | 'notes'> {
  const passages = Object.entries(around ?? {}).filter(([, lines]) => lines.length > 0);
  const within = (lines: string[]): string[] => lines.join('\n').slice(0, MAX_PASSAGE_CHARACTERS).split('\n');
  return Object.fromEntries(
    passages.map(([kind, lines]) => [kind, { first_row: 0, last_row: 0, text: within(lines) }]),
  );
}

/** Counts the rows that are left out, keeps the text of the title and the notes, and notices a sheet that is full. */
function tallyInto(account: Account, { maxRows, firstRow = 1 }: Grid): (runs: Run[]) => void {
  const room = { title: MAX_PASSAGE_CHARACTERS, notes: MAX_PASSAGE_CHARACTERS };
  const record = (kind: 'title' | 'notes', row: Row): void => {
    const passage = (account[kind] ??= { first_row: row.number, last_row: row.number, text: [] });
    passage.first_row ||= row.number;
    passage.last_row = row.number;
    if (room[kind] === 0) return;
    const text = textOf(row).slice(0, room[kind]);
    passage.text.push(text);
    room[kind] -= text.length;
  };
  let previous = firstRow - 1;
  let lastKept: Row[] = [];
  return (runs) => {
    for (const run of runs) {
      const { rule, rows, lines } = run;
      const [kind, last] = [COUNTED_AS[rule.verdict], endOf(run) ?? previous];
      account.dropped_rows.blank += last - previous - (lines?.count ?? rows.length);
      previous = last;
      if (kind) account.dropped_rows[kind] += rows.length;
      if (kind === 'title' || kind === 'notes') for (const row of rows) record(kind, row);
      if (!kind) lastKept = [...lastKept, ...rows.slice(-2)].slice(-2);
    }
    // One stray cell in the last row is not enough.
    if (maxRows && lastKept[0]?.number === maxRows - 1 && lastKept[1]) account.filled_to_row = maxRows;
  };
}

/** A column without a header is kept if any row of data uses it, which may take a pass of its own to learn. */
async function keptColumns(
  names: string[],
  { width }: Layout,
  grid: Grid,
  dataRows: () => AsyncIterable<Row[]>,
): Promise<number[]> {
  const all = Array.from({ length: width }, (_, at) => at);
  const unused = new Set(all.filter((at) => !names[at]));
  // Without a header, only its place tells which field of a line is which.
  if (unused.size === 0 || (names.length === 0 && grid.delimiter)) return all;
  for await (const rows of dataRows()) {
    for (const { cells } of rows) {
      for (const at of unused) {
        if (at >= cells.length) break;
        if (cells[at] !== '') unused.delete(at);
      }
    }
    if (unused.size === 0) break;
  }
  return all.filter((at) => !unused.has(at));
}

/** Gives the cells of a row that are in the kept columns. */
function fitter(columns: number[], grid: Grid): (row: Row) => string[] {
  const width = (columns.at(-1) ?? -1) + 1;
  return (row) => {
    const { cells } = row;
    if (row.line?.strayAt) throw strayText(row, row.line.strayAt);
    for (let at = width; at < cells.length; at++) if (cells[at] !== '') throw strayCell(row, at, columns.length, grid);
    if (width !== columns.length) return columns.map((at) => cells[at] ?? '');
    if (cells.length === width) return cells;
    const fitted = cells.slice(0, width);
    while (fitted.length < width) fitted.push('');
    return fitted;
  };
}

async function* project<T>(batches: Each<Row[]>, width: number, fit: (row: Row) => T): AsyncGenerator<T[]> {
  const step = Math.ceil(BATCH_CELLS / (width + 1));
  for await (const rows of batches) {
    for (let at = 0; at < rows.length; at += step) yield rows.slice(at, at + step).map(fit);
  }
}

function strayCell({ number, cells }: Row, at: number, width: number, { delimiter }: Grid): Error {
  const value = excerpt(cells[at] ?? '', 40);
  const ragged = `Row ${number} has ${counted(cells.length, 'cell')} in a table of ${counted(width, 'column')}, so a value belongs to none. A value that holds ${JSON.stringify(delimiter)} needs quotes; or set \`delimiter\` or \`header_row\`.`;
  const outside = `Cell ${columnLetters(at)}${number} holds a value outside both the table and the sheet's stated size. Use a copy in which that column has a header.`;
  return sourceError('ragged_row', delimiter ? ragged : outside, { samples: [{ value }] });
}

const strayText = (row: Row, position: number): Error =>
  sourceError(
    'ragged_row',
    `Row ${row.number} has text at position ${position}, outside every column. Cover it in \`positions\`, or set \`header_row\` to the last line above the data.`,
    {
      samples: [quoted(row)],
      fixes: [{ when: 'To read only the declared columns', setting: { gaps: 'skip' } }],
    },
  );
