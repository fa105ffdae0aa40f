import type { DataRange } from '../../table/declarations.ts';
import { Lines } from '../../table/lines.ts';
import { LIMITS } from '../limits.ts';
import type { Grid, Row } from '../readers/grid.ts';
import { lineOf } from '../readers/visible.ts';
import { withNumberedPeriods } from './header/numbered-periods.ts';
import { featuresOf, filledCount, isBlank, type RowFeatures, textOf } from './row-features.ts';

const SAMPLE_ROWS = 2 * LIMITS.titleRows.max;
/** Enough to tell the shape of the data in a plain table. A whole sample would be most of a small part's cost. */
const ROWS_UNDER_KNOWN_HEADER = 110;
/** A cell counts as this many characters, even an empty one. */
const CELL_SIZE = 40;
const SAMPLE_SIZE = 16_000_000;
/** Far above a declared start, the sample keeps half of these from the top of the grid, and half before the start. */
const ROWS_ABOVE_START = 200;

export interface GridSample {
  rows: RowFeatures[];
  /** How many blank rows follow every row, and so set nothing off: 1 in a double-spaced file. */
  spacing: number;
}

/** Reads the top of a table, which is all that is held in memory to find its header. `range` says where that is. */
export async function sampleOf(grid: Grid, range: DataRange = {}, headerRows: number[] = []): Promise<GridSample> {
  const rows = await topRows(grid, range, headerRows);
  const spacing = rows.length < 4 ? 0 : Math.min(...rows.slice(1).map(({ gap }) => gap));
  return {
    rows: withNumberedPeriods(rows.map(({ row, gap }, at) => featuresOf(row, at > 0 && gap > spacing))),
    spacing,
  };
}

/** Whether a row under the header lies past the declared end of the data. */
export function endsRange(row: Row, { last = Infinity, before }: DataRange): boolean {
  if (before === undefined) return row.number > last;
  return textOf(row).startsWith(before) || row.cells.join().startsWith(before);
}

async function topRows(grid: Grid, range: DataRange, headerRows: number[]): Promise<{ row: Row; gap: number }[]> {
  const start = range.first ?? Math.max(0, ...headerRows);
  const most = grid.startsWithHeader && (await isPlain(grid)) ? ROWS_UNDER_KNOWN_HEADER : SAMPLE_ROWS;
  const rows: { row: Row; gap: number }[] = [];
  let [size, previous, wideRows] = [0, 0, 0];
  for await (const batch of grid.rows()) {
    for (const row of batch.filter((each) => !isBlank(each))) {
      // `before` is sought under the header, so a title or the header itself may start with the same text.
      const isUnderHeader = start > 0 ? row.number > start : wideRows > 1;
      if ((isUnderHeader || !range.before) && endsRange(row, range)) return rows;
      if (row.number > start && (rows.length >= most || size > SAMPLE_SIZE)) return rows;
      rows.push({ row, gap: lineOf(row) - previous - 1 });
      previous = lineOf(row);
      size += sizeOf(row);
      wideRows += filledCount(row, 2) - 1;
      if (row.number >= start || (rows.length <= ROWS_ABOVE_START && size <= SAMPLE_SIZE / 2)) continue;
      const middle = rows.findIndex((kept, at) => at >= rows.length >> 1 && !headerRows.includes(kept.row.number));
      if (middle !== -1) for (const dropped of rows.splice(middle, 1)) size -= sizeOf(dropped.row);
    }
  }
  return rows;
}

/**
 * Whether the first row gives each column a name of its own, and a sample's worth of rows of that width follow without a
 * break. It takes a blank row, a heading, a wider row or a fold in the header for a row far down to change the layout.
 */
async function isPlain(grid: Grid): Promise<boolean> {
  let [count, width] = [0, 0];
  const batches = grid.rows();
  for await (const batch of ('orLines' in batches && batches.orLines?.()) || []) {
    for (const item of batch) {
      if (item instanceof Lines) {
        if (item.firstNumber !== count + 1 || item.width !== width || !areWide(item)) return false;
        count += item.count;
      } else {
        width ||= new Set(item.cells.filter(Boolean)).size;
        if (item.number !== ++count || item.cells.length !== width || filledCount(item, 2) < 2) return false;
      }
      if (count >= SAMPLE_ROWS) return true;
    }
  }
  return count > 0;
}

function areWide(lines: Lines): boolean {
  for (let row = 0; row < lines.count; row++) {
    let filled = 0;
    for (let at = 0; at < lines.width && filled < 2; at++) if (lines.isFilled(row, at)) filled++;
    if (filled < 2) return false;
  }
  return true;
}

const sizeOf = ({ cells }: Row): number => cells.reduce((sum, cell) => sum + Math.max(CELL_SIZE, cell.length), 0);
