// Notices tables that stand one above another. Read as one, the lower would take the upper's names, or the upper
// would be lost as a title.
import { highMedian } from '../../lists.ts';
import type { Row } from '../../readers/grid.ts';
import {
  isDate,
  isFlaggedNumber,
  isPeriod,
  isSpan,
  isUnit,
  isValue,
  isWord,
  kindOf,
  wordCount,
} from '../cell-kinds.ts';
import type { DataShape } from '../data-shape.ts';
import { describesColumns } from '../header/title.ts';
import { isHeader, type Judged, type Role } from '../layout.ts';
import { cellsIn, isComment, numericRows, type RowFeatures, wideRows } from '../row-features.ts';
import { areCloseYears } from '../year-rows.ts';
import type { NoteRules } from './notes.ts';

const MAX_SUSPECTS = 40;

/** Stops the reading at a second table. `findLayout` then lists the grid's blocks. */
export class SecondTable extends Error {
  constructor(
    readonly header: Row,
    /** Where the other table lies. It is `above` if the header that was found is the lower one. */
    readonly place: 'below' | 'above' | 'beside' = 'below',
  ) {
    super('A second table starts.');
  }
}

/** Finds the header of a lower table, if a whole table stands among the rows that were judged title or header. */
export function lowerHeaderIn(head: Judged[], rows: RowFeatures[]): RowFeatures | undefined {
  const having = (role: Role): RowFeatures[] => head.filter(({ rule }) => rule.verdict === role).map(({ row }) => row);
  const header = head.filter(({ rule }) => isHeader(rule)).map(({ row }) => row);
  const stretches: RowFeatures[][] = [[]];
  for (const row of having('title').filter((other) => !isComment(other))) {
    if (row.afterGap && !row.hasNumbers) stretches.push([]);
    if (row.isWide) stretches.at(-1)?.push(row);
  }
  const dataRows = rows.length - having('title').length - header.length;
  if (stretches.some((stretch) => isTable(stretch, header, dataRows))) return header[0];

  // A table of words above a table of numbers looks like facts about each series, but for the gap before its end.
  const described = having('description');
  const gap = described.findLastIndex((row) => row.afterGap);
  const [lower] = wideRows(described.slice(gap));
  if (gap === -1 || !lower || wideRows(described.slice(0, gap)).length < 2) return undefined;
  return lower !== described[gap] || having('header').every(({ last }) => last !== lower.last) ? lower : undefined;
}

/** A small box of facts is not a table. */
function isTable([top, ...rest]: RowFeatures[], header: RowFeatures[], dataRows: number): boolean {
  const rows = rest.filter((row) => !row.isCaption && !isCutProse(row));
  if (rows.length < 2 || describesColumns(rows, header)) return false;
  const alike = rows.filter(({ filled, last }) => filled.length > 2 && last === top?.last).length;
  if (alike > 3 || (alike >= 2 && dataRows < 5 * alike)) return true;
  // Pairs of name and value are a box, unless they run on as a column of values or of periods.
  const values = rows.filter(({ cells, last }) => !isWord(cells[last] ?? '')).length;
  const numeric = numericRows(rows);
  const periods = rows.filter(({ label }) => isPeriod(label)).length;
  return (
    periods >= 3 ||
    (numeric.length >= 2 && (values >= 0.85 * rows.length || numeric.every(({ filled }) => filled.length > 2)))
  );
}

const isCutProse = (row: RowFeatures): boolean => highMedian(cellsIn(row, row.filled).map(wordCount)) > 6;

/** Watches the rows under the first row of data for the header of another table. */
export class SecondTableWatch {
  /** The rows that could be that header, until a row of values shows whether they name its columns. */
  private suspects: RowFeatures[] = [];
  /** The sampled rows of data above the suspects. */
  private above: RowFeatures[] = [];
  /** Whether a blank row stands above the suspects, with at most a title between. */
  private followsGap = false;
  private isAfterGap = false;
  /** The header's cells over the rows' labels. */
  private readonly corners: string[];

  constructor(
    private readonly header: RowFeatures[],
    private readonly shape: DataShape,
    private readonly notes: NoteRules,
  ) {
    this.corners = header.map(({ cells }) => cells[shape.labelColumn] ?? '').filter(Boolean);
  }

  /** Whether a row of values needs no look: it follows no suspect, and has nothing of a header. */
  canSkip(row: Row): boolean {
    if (this.suspects.length > 0 || this.echoesHeader(row)) return false;
    return Boolean(row.cells[this.shape.labelColumn]) || kindOf(this.shape.firstDigits(row) ?? '') !== 'year';
  }

  /** Whether a row has the header's corner for its label, or the header's names over several measures. */
  private echoesHeader({ cells }: Row): boolean {
    const { labelColumn, measures } = this.shape;
    const [first] = measures;
    if (first === undefined) return false;
    if (this.corners.includes(cells[labelColumn] ?? '')) return true;
    if (measures.length < 3 || !cells[first]) return false;
    for (const top of this.header)
      if (top.cells[first] === cells[first] && measures.every((at) => top.cells[at] === cells[at])) return true;
    return false;
  }

  /** `isSetOff` says that a blank row or a heading comes just before this row. */
  see(row: RowFeatures, isSetOff: boolean): void {
    this.isAfterGap = row.afterGap || (isSetOff && this.isAfterGap);
    if (!row.isWide || (this.suspects.length === 0 && !this.mayBeHeader(row, isSetOff))) return;
    const isNote = this.notes.readsAsNote(row);
    const header = this.suspects.length > 0 && !isNote && (this.headerOver(row) ?? this.headerOfWords(row));
    if (header) throw new SecondTable(header);
    if (row.hasNumbers || this.suspects.length === MAX_SUSPECTS) this.suspects = [];
    if (row.hasNumbers || isNote) return;
    if (this.suspects.length === 0) {
      this.followsGap = this.isAfterGap;
      this.above = this.shape.rows.filter((other) => other.number < row.number && !this.shape.lacksLabel(other));
    }
    this.suspects.push(row);
  }

  private mayBeHeader(row: RowFeatures, isSetOff: boolean): boolean {
    if (this.echoesHeader(row)) return true;
    const digits = this.shape.firstDigits(row);
    if (isSetOff) return digits === undefined || kindOf(digits) !== 'number';
    if (digits !== undefined) return this.shape.lacksLabel(row) && givesYears(row, 3);
    const { misfits, hasOddLabel } = this.shape.fitOf(row);
    return misfits.length > 1 || (misfits.length === 1 && this.shape.labels === 'periods' && hasOddLabel);
  }

  /** Finds the first suspect that names this row's values, if most have names. One unit over all starts a section. */
  private headerOver(row: RowFeatures): RowFeatures | undefined {
    const { suspects, above } = this;
    const values = row.filled.slice(1).filter((at) => isValue(row.kinds[at]) || isFlaggedNumber(row.cells[at] ?? ''));
    if ((!this.followsGap && above.length < 3) || givesYears(row, 2)) return undefined;
    const hasNames = ({ cells, kinds }: RowFeatures): boolean =>
      values.some((at) => cells[at] && kinds[at] !== 'marker');
    if (suspects.some((suspect) => this.echoesHeader(suspect) && hasNames(suspect))) return suspects[0];

    const named = values.filter((at) => suspects.some((suspect) => this.namesColumn(suspect, at, row)));
    const [firstNamed] = named;
    if (firstNamed === undefined || named.length < values.length / 2) return undefined;

    const texts = suspects
      .flatMap((suspect) => suspect.cells.slice(Math.min(firstNamed, ...this.shape.measures)))
      .filter((cell) => isWord(cell) || kindOf(cell) === 'year' || isSpan(cell) || isDate(cell));

    const isNewColumn = named.some((at) => !above.some(({ kinds }) => isValue(kinds[at])));
    const isOnlyName = values.length === 1 && above.length > 1 && !texts.some(isUnit);
    if (new Set(texts).size < 2 && !isNewColumn && !isOnlyName) return undefined;
    return suspects.find((suspect) => named.some((at) => this.namesColumn(suspect, at, row)));
  }

  private namesColumn(suspect: RowFeatures, at: number, data: RowFeatures): boolean {
    const cell = suspect.cells[at] ?? '';
    const column = this.above.map(({ cells }) => cells[at] ?? '');
    if (column.includes(cell)) return false;
    // A word is no name in a column that mixed words and values before.
    if (isWord(cell)) return !column.some(isWord) || !column.some((other) => isValue(kindOf(other)));
    // A band, a date or a year is a name only in a column that holds none.
    const isYear = (text: string): boolean => kindOf(text) === 'year' && areCloseYears(suspect);
    const isNew = (form: (text: string) => boolean): boolean =>
      form(cell) && ![...column, data.cells[at] ?? ''].some(form);
    return this.followsGap ? [isSpan, isDate, isYear].some(isNew) : isNew(isYear) && givesYears(suspect, 2);
  }

  /** Finds three rows of words, after a gap, that keep to a width of their own or stand over the upper table's values. */
  private headerOfWords(row: RowFeatures): RowFeatures | undefined {
    const [top = row] = this.suspects;
    const rows = [...this.suspects, row];
    const isAlike = (other: RowFeatures): boolean =>
      other.pattern === top.pattern && !other.hasNumbers && !isCutProse(other);
    if (rows.length !== 3 || !rows.every(isAlike) || !this.followsGap || this.above.length < 2) return undefined;
    if (numericRows(this.above).length === 0)
      return this.above.every(({ last }) => last !== top.last) ? top : undefined;
    return top.filled.length > 2 && rows.every((other) => !this.shape.isClean([other])) ? top : undefined;
  }
}

/** Whether the values after a row's label are all years. */
const givesYears = ({ kinds, hasNumbers }: RowFeatures, atLeast: number): boolean =>
  !hasNumbers && kinds.slice(1).filter((kind) => kind === 'year').length >= atLeast;
