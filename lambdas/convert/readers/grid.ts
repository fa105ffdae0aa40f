import type { Lines } from '../../table/lines.ts';
import type { LandfallError } from '../../errors.ts';
import type { Table } from './table.ts';

/** What gives a cell its meaning, beside its text. A fact that does not hold is left out. */
export interface CellStyle {
  /** Its number is shown with just this many decimals: the text 1990.1 is shown as 1990.10. */
  decimals?: number;
  /** Its number is shown as a percentage: the text 0.125 is shown as 12.5%. */
  percent?: true;
  /** Its number is shown divided by this: with 1000, the text 11623 is shown as 11.6. */
  divisor?: number;
  /** In a spreadsheet's steps of indent. ODS and HTML state a length, which may give a fraction. */
  indent?: number;
  /** How many spaces were trimmed from the start of its text. */
  spaces?: number;
  /** All of its text is bold, apart from raised marks. */
  bold?: true;
  /** All of its text is struck out. */
  struck?: true;
  /** As set on this cell. The line between two cells may be set on either. */
  borderTop?: true;
  borderBottom?: true;
  borderLeft?: true;
  borderRight?: true;
  /** Excel's "centre across selection": a text spans the empty cells to its right that have this too. */
  centredAcross?: true;
  /** As the source writes it, so it may be relative. */
  link?: string;
  /** The ranges of its text that are raised, for `slice`: [[5, 6]] in Total1, and [[3, 5]] in 101^2. */
  raised?: [start: number, end: number][];
}

/** A row of a source, with trimmed cells. It may be blank, and shorter or longer than its neighbours. */
export interface Row {
  /** Counted from 1, as a spreadsheet would show it. */
  number: number;
  cells: string[];
  /** By column, as `cells`. It may be shorter or longer, and rows share it. A row with no style has none. */
  styles?: readonly (CellStyle | undefined)[] | undefined;
  /** The workbook hides it. A row that a web page hides is not read at all. */
  hidden?: true | undefined;
  /** Fixed width only: the line before it was cut, and where it has text outside every column. */
  line?: { text: string; strayAt: number | undefined };
}

/** A merged range, inclusive. Rows count from 1, as in `Row`, and columns from 0, as in `cells`. */
export interface Merge {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

export const touchesRows = ({ top, bottom }: Pick<Merge, 'top' | 'bottom'>, first: number, last: number): boolean =>
  top <= last && bottom >= first;

/** A grid's rows, in batches. Delimited text also offers them with its plain stretches as `Lines`. */
export interface RowBatches extends AsyncIterable<Row[]> {
  orLines?: ((this: void) => AsyncIterable<(Row | Lines)[]>) | undefined;
}

/** Cells in rows, before anything is known about titles, headers or notes. */
export interface Grid {
  /** Reads from the start on every call. Ask for `links` to be sure of them: in XLSX they cost a pass over the sheet. */
  rows(wanted?: { links?: boolean }): RowBatches | Iterable<Row[]>;
  /** The merged ranges that touch these rows. It may cost a pass over the sheet. */
  merges?(firstRow: number, lastRow: number): Promise<Merge[]>;
  /** How many columns a sheet claims to have. Only a hint: writers get it wrong. */
  claimedWidth?(): Promise<number>;
  /** The columns that a workbook hides, counted from 0. */
  hiddenColumns?(): Promise<number[]>;
  /** The number of its first row, where it is one block of a sheet. */
  firstRow?: number;
  /** The lines of its title and its notes, where they are no rows of the grid, as in a PDF. */
  around?: { title: string[]; notes: string[] } | undefined;
  /** What a page says between this table and the next, with a line for each paragraph. */
  textBelow?: string | undefined;
  /** Why its cells may be wrong. It is raised when the table is read, and is a warning where the cells are only shown. */
  doubt?: LandfallError | undefined;
  /** Its page with the cells that were found, as SVG. */
  picture?(this: void): Promise<string>;
  /** How many rows a sheet of this format can have. */
  maxRows?: number | undefined;
  /** Delimited text only. There, a row longer than the header is a fault and not an unnamed column. */
  delimiter?: string;
  /** Its first row was the whole header of the part before, so a plain table needs only a short sample. */
  startsWithHeader?: boolean;
}

export interface Sheet {
  name: string;
  /** Other names by which it may be asked for. */
  aliases?: string[];
  /** The alias that should also find it in the next release, where `name` holds a date or a number that may change. */
  lastingName?: string;
  hidden?: boolean;
  grid: Grid;
  /** For a sheet that names its own columns, such as a member of a SAS library. Its grid need only show the header. */
  table?(this: void): Promise<Table>;
}

/** Readers end a batch at about this many cells, so that sparse, wide rows cannot fill memory. */
export const BATCH_CELLS = 65_536;

/** 0 is A, 26 is AA. */
export function columnLetters(column: number): string {
  const last = String.fromCharCode(65 + (column % 26));
  return column < 26 ? last : columnLetters(Math.floor(column / 26) - 1) + last;
}
