import { sourceError } from '../../../errors.ts';
import type { Lines } from '../../../table/lines.ts';
import type { Row } from '../grid.ts';

/** More short rows than this in one run are how the file is written. */
const MAX_PIECES = 50;

const isFigure = (cell: string): boolean => /^[-+(]?\p{Sc}?[\d.][^\p{L}]*$/u.test(cell);

/**
 * Whether cells that hold bare line breaks are one row. `firstLine` is what comes before the first break. A writer that
 * quotes would have quoted such a cell, and a title or a note is no part of the figure that starts or ends a row.
 */
export function isOneRow(cells: string[], firstLine: string[]): boolean {
  const linesOf = (cell = ''): string[] => cell.split(/[\r\n]/).map((line) => line.trim());
  const [first, last] = [linesOf(cells[0]), linesOf(cells.at(-1))];
  const gluesFigure =
    (first.length > 1 && isFigure(first.at(-1) ?? '')) || (last.length > 1 && isFigure(last[0] ?? ''));
  return firstLine.some(Boolean) && !gluesFigure && !cells.some((cell) => cell.trimStart().startsWith('"'));
}

/**
 * Notices a line break inside an unquoted cell, which turns one row into short rows that together are as wide as the
 * table. Some writers leave out a row's empty last cells, so this is a fault only in a file with no other short rows.
 */
export class BrokenRows {
  /** The last of the widest rows so far, and the short rows since. */
  private full: string[] = [];
  private short: Row[] = [];
  private isRagged = false;
  private broken: Row[] | undefined;

  see(rows: Row[]): void {
    for (const row of rows) {
      const { cells } = row;
      if (cells.length < this.full.length) {
        if (this.short.length <= MAX_PIECES) this.short.push(row);
        continue;
      }
      // What came before a wider row was a title.
      if (cells.length > this.full.length) [this.short, this.isRagged, this.broken] = [[], false, undefined];
      else if (this.short.length > 0) this.judge(cells);
      this.full = cells;
    }
  }

  /** `lines` are all of one width. If that is the full width, only the first and the last can border on short rows. */
  seeLines(lines: Lines): void {
    if (lines.width < this.full.length) return this.see(lines.slice(0, MAX_PIECES + 1).rows());
    if (this.short.length > 0) this.see([lines.row(0)]);
    this.see([lines.row(lines.count - 1)]);
  }

  end(): void {
    // Short rows at the end are more often notes, so there the figures must show that they are a row.
    const [last] = this.recordsIn(this.short);
    if (last && last[0] === this.short[0] && this.full.some(isFigure) && fits(joinedCells(last), this.full))
      this.broken ??= last;
    const [first, second] = this.broken ?? [];
    if (!first || !second || this.isRagged) return;
    throw sourceError(
      'ragged_row',
      `Rows ${first.number} and ${second.number} seem to be one row, cut by a line break in a cell that has no quotes. Use a copy in which that cell is quoted.`,
      {
        fixes: [{ when: 'If they are separate rows', setting: { keep_all_rows: true } }],
        samples: [{ value: `${first.cells.at(-1)}\n${second.cells[0]}` }],
      },
    );
  }

  /** Judges the short rows between two full ones. */
  private judge(next: string[]): void {
    const records = this.recordsIn(this.short).filter((pieces) => {
      // Where the last piece has its figures in the right columns as it stands, it is a row of its own.
      const alone = pieces.at(-1)?.cells ?? [];
      return !(alone.some(isFigure) && fits(alone, next));
    });
    const explained = new Set(records.flat());
    this.isRagged ||= this.short.some((row) => !explained.has(row) && row.cells.length > 1);
    this.broken ??= records[0];
    this.short = [];
  }

  /** The runs of rows that each add up to one full row. */
  private recordsIn(rows: Row[]): Row[][] {
    const records: Row[][] = [];
    let [pieces, width]: [Row[], number] = [[], 1];
    for (const row of rows) {
      if (pieces.length === 0 && (row.cells.length === 1 || !row.cells.some(Boolean))) continue;
      pieces.push(row);
      width += row.cells.length - 1;
      if (width === this.full.length) records.push(pieces);
      if (width >= this.full.length) [pieces, width] = [[], 1];
    }
    return records;
  }
}

const joinedCells = (pieces: Row[]): string[] =>
  pieces
    .map(({ cells }) => cells.join('\0'))
    .join(' ')
    .split('\0');

/** Whether the cells have figures and words in the same columns as a whole row. */
const fits = (cells: string[], whole: string[]): boolean =>
  cells.every((cell, at) => cell === '' || whole[at] === '' || isFigure(cell) === isFigure(whole[at] ?? ''));
