import { highMedian } from '../lists.ts';
import type { Row } from '../readers/grid.ts';
import { isCode, isDate, isFlaggedNumber, isPeriod, isShortMarker, isSpan, isWord, wordCount } from './cell-kinds.ts';
import { type RowFeatures, usedColumns } from './row-features.ts';

const SHAPE_ROWS = 100;

/** How a row fits the data. Each list holds columns among the measures, and empty cells are in none. */
export interface Fit {
  values: number[];
  markers: number[];
  /** Words, or dates and spans among numbers. */
  misfits: number[];
  /** The row has a label, which is unlike the periods or codes of the other rows. */
  hasOddLabel: boolean;
}

/** What the columns under a possible header hold. Rows of one cell, such as sections and notes, do not count. */
export class DataShape {
  readonly rows: RowFeatures[];
  /** The columns that hold anything, from the left. */
  readonly used: number[];
  readonly labelColumn: number;
  /** The columns that hold mostly values, and of what kind. */
  readonly valueColumns = new Map<number, 'year' | 'number' | 'figure'>();
  /** The value columns other than the labels. */
  readonly measures: number[];
  /** What nearly all of the rows' labels are: times, or codes such as age bands. */
  readonly labels: 'periods' | 'codes' | undefined;
  /** How many cells a typical row fills. */
  readonly typicalCells: number;
  /** For each column, the rows that have text there. */
  private readonly wordy = new Map<number, RowFeatures[]>();
  private readonly dated = new Set<number>();
  private readonly spanned = new Set<number>();

  constructor(rows: RowFeatures[]) {
    this.rows = firstStretch(rows);
    this.used = usedColumns(this.rows);
    this.labelColumn = this.used[0] ?? Infinity;
    for (const at of this.used) this.profile(at);
    this.measures = [...this.valueColumns.keys()].filter((at) => at > this.labelColumn);
    this.typicalCells = highMedian(this.rows.map(({ filled }) => filled.length));

    const labels = this.rows.map(({ cells }) => cells[this.labelColumn] ?? '').filter(Boolean);
    const mostly = (test: (cell: string) => boolean): boolean => labels.filter(test).length >= 0.8 * labels.length;
    if (labels.length > 1 && mostly(isPeriod)) this.labels = 'periods';
    else if (labels.length > 2 && mostly(isCode)) this.labels = 'codes';
  }

  private profile(at: number): void {
    const counts = { year: 0, number: 0, figure: 0, marker: 0, empty: 0 };
    const labels: RowFeatures[] = [];
    let [dates, spans] = [0, 0];
    for (const row of this.rows) {
      const kind = row.kinds[at] ?? 'empty';
      if (kind === 'label') labels.push(row);
      else counts[kind]++;
      if (kind !== 'figure') continue;
      dates += Number(isDate(row.cells[at] ?? ''));
      spans += Number(isSpan(row.cells[at] ?? ''));
    }
    const { year: years, number: numbers, figure: figures } = counts;
    const values = years + numbers + figures;
    this.wordy.set(at, labels);
    if (dates > values / 2) this.dated.add(at);
    if (spans > 1) this.spanned.add(at);
    // Flags and markers can outnumber the plain numbers of a column.
    const words = (
      at > this.labelColumn && numbers > 0 ? labels.filter(({ cells }) => isWord(cells[at] ?? '')) : labels
    ).length;
    if (values > words)
      this.valueColumns.set(at, years > values / 2 ? 'year' : figures > numbers ? 'figure' : 'number');
  }

  fitOf(row: RowFeatures): Fit {
    const fit: Fit = { values: [], markers: [], misfits: [], hasOddLabel: this.hasOddLabel(row) };
    for (const at of this.measures) if (row.cells[at]) fit[this.fitOfCell(row, at)].push(at);
    return fit;
  }

  private fitOfCell(row: RowFeatures, at: number): 'values' | 'markers' | 'misfits' {
    const [cell = '', kind] = [row.cells[at], row.kinds[at]];
    if (kind === 'marker') return 'markers';
    if (kind === 'label' && isFlaggedNumber(cell)) return 'values';
    if (kind === 'label') return isShortMarker(cell) || this.recurs(row, at) ? 'markers' : 'misfits';
    return (isDate(cell) && !this.dated.has(at)) || (isSpan(cell) && !this.spanned.has(at)) ? 'misfits' : 'values';
  }

  /** Whether none of these rows of data has words among its values. */
  isClean(rows = this.rows): boolean {
    return rows.every((row) => this.fitOf(row).misfits.length === 0);
  }

  /** A row's first measure that starts with a digit. Most rows of data have one, and then need no closer look. */
  firstDigits({ cells }: Row): string | undefined {
    for (const at of this.measures) {
      const cell = cells[at];
      if (!cell) continue;
      const code = cell.charCodeAt(cell.charCodeAt(0) === 0x2d ? 1 : 0);
      if (code >= 0x30 && code <= 0x39) return cell;
    }
    return undefined;
  }

  hasOddLabel({ cells }: Row): boolean {
    const label = cells[this.labelColumn] ?? '';
    return this.labels !== undefined && label !== '' && !isCode(label);
  }

  /** Whether a row has nothing before the measures, though the rows of data do. */
  lacksLabel({ first, number }: RowFeatures): boolean {
    if (first < (this.measures[0] ?? Infinity)) return false;
    const others = this.rows.filter((row) => row.number !== number);
    return others.filter((row) => row.first < first).length >= 0.8 * others.length;
  }

  /** Whether a row has a year in a column that holds other values. */
  hasOddYear(row: RowFeatures, at: number): boolean {
    return row.kinds[at] === 'year' && this.valueColumns.get(at) !== 'year';
  }

  /** Whether a row names the value columns: it has words or years where they have values, and no values itself. */
  isNamedBy(row: RowFeatures): boolean {
    const filled = row.filled.filter((at) => this.valueColumns.has(at));
    const names = filled.filter((at) => (row.kinds[at] === 'label' ? !this.recurs(row, at) : this.hasOddYear(row, at)));
    const isLoneYear = names.length === 1 && names.every((at) => row.kinds[at] === 'year');
    return !row.hasValues && !isLoneYear && names.length > filled.length / 2;
  }

  holdsOnlyValues(at: number): boolean {
    return this.wordy.get(at)?.length === 0;
  }

  /** A word that recurs among the values, other than in a repeated header, is the source's marker or flag. */
  recurs(row: RowFeatures, at: number): boolean {
    const cell = row.cells[at] ?? '';
    const wordy = this.wordy.get(at) ?? [];
    if (wordy.some((other) => other.cells[at] === cell && other.label !== row.label)) return true;
    return isFlaggedNumber(cell) && wordy.filter(({ cells }) => isFlaggedNumber(cells[at] ?? '')).length > 1;
  }
}

/** The first rows of several cells. They stop short of notes or another table, whose words would blur the shape. */
function firstStretch(rows: RowFeatures[]): RowFeatures[] {
  const stretch: RowFeatures[] = [];
  const numeric: RowFeatures[] = [];
  const lastNumeric = rows.findLastIndex((row) => row.hasNumbers);
  for (const [index, row] of rows.entries()) {
    if (numeric.length > 0 && row.afterGap && index > lastNumeric) break;
    if (!row.isWide) continue;
    const isSetOff = row.afterGap || rows[index - 1]?.filled.length === 1;
    const endsNumbers = (cell: string, at: number): boolean =>
      isWord(cell) &&
      numeric.slice(-2).some(({ kinds }) => kinds[at] === 'number') &&
      (isSetOff || wordCount(cell) > 3);
    if (row.hasNumbers) numeric.push(row);
    else if (numeric.length > 1 && row.cells.some(endsNumbers)) break;
    if (stretch.push(row) === SHAPE_ROWS) break;
  }
  return stretch;
}
