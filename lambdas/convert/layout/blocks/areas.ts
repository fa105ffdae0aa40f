// Shows a rectangle of a grid as a grid of its own. Rows keep their numbers, so that settings and messages use the sheet's.
import type { Grid, Merge, Row } from '../../readers/grid.ts';

/** Inclusive. Rows count from 1 and columns from 0. An area that runs to the grid's edge ends at `Infinity`. */
export type Area = Merge;

export const WHOLE_GRID: Area = { top: 1, bottom: Infinity, left: 0, right: Infinity };

/** The most cells that are kept in memory. A cell counts once more for each 40 characters. */
const WINDOW_CELLS = 200_000;

interface Window {
  top: number;
  /** The last row that it covers, or `Infinity` if the grid ends inside it. */
  bottom: number;
  rows: Row[];
  merges?: Promise<Merge[]>;
}

/**
 * A grid can only be read from its start, and each block is read several times. So a window of rows moves down with the
 * block that is being read, and a sheet of many small blocks costs a few passes, not a few for each.
 */
export class Areas {
  private window: Window | undefined;

  constructor(private readonly grid: Grid) {}

  gridOf(area: Area): Grid {
    const { grid } = this;
    const { top, left, right } = area;
    const [claimedWidth, hiddenColumns] = [grid.claimedWidth?.bind(grid), grid.hiddenColumns?.bind(grid)];
    const isInside = (column: number): boolean => column >= left && column <= right;
    return {
      ...grid,
      firstRow: top,
      maxRows: area.bottom === Infinity ? grid.maxRows : undefined,
      rows: (wanted) => this.rowsIn(area, wanted),
      ...(grid.merges && {
        merges: (first, last) =>
          this.mergesIn({ ...area, top: Math.max(top, first), bottom: Math.min(area.bottom, last) }, top),
      }),
      ...(claimedWidth && { claimedWidth: async () => Math.min(right + 1, await claimedWidth()) - left }),
      ...(hiddenColumns && {
        hiddenColumns: async () => (await hiddenColumns()).filter(isInside).map((at) => at - left),
      }),
    };
  }

  private async *rowsIn(area: Area, wanted: Parameters<Grid['rows']>[0]): AsyncGenerator<Row[]> {
    const window = wanted?.links ? undefined : await this.windowAt(area.top);
    if (window) yield cut(window.rows, area);
    const top = Math.max(area.top, (window?.bottom ?? 0) + 1);
    if (top === Infinity || top > area.bottom) return;
    for await (const batch of this.grid.rows(wanted)) {
      const last = batch.at(-1)?.number ?? 0;
      if (last >= top) yield cut(batch, { ...area, top });
      if (last >= area.bottom) return;
    }
  }

  private async mergesIn({ top, bottom, left, right }: Area, start: number): Promise<Merge[]> {
    const window = await this.windowAt(start);
    const read = async (first: number, last: number): Promise<Merge[]> => (await this.grid.merges?.(first, last)) ?? [];
    const all = await (bottom > window.bottom
      ? read(top, bottom)
      : (window.merges ??= read(window.top, window.bottom)));
    return all
      .filter((merge) => merge.top <= bottom && merge.bottom >= top && merge.left >= left && merge.left <= right)
      .map((merge) => ({ ...merge, left: merge.left - left, right: Math.min(right, merge.right) - left }));
  }

  /** The window moves on once this row is in its second half. */
  private async windowAt(top: number): Promise<Window> {
    const old = this.window;
    if (old && top >= old.top && top <= (old.top + old.bottom) / 2) return old;
    const window: Window = { top, bottom: Infinity, rows: [] };
    let size = 0;
    for await (const batch of this.grid.rows()) {
      for (const row of batch.filter(({ number }) => number >= top)) {
        window.rows.push(row);
        size += row.cells.reduce((sum, { length }) => sum + 1 + length / 40, 5);
      }
      if (size < WINDOW_CELLS) continue;
      window.bottom = batch.at(-1)?.number ?? top;
      break;
    }
    return (this.window = window);
  }
}

/** Copies the cells, since the conversion changes them in place. */
const cut = (rows: Row[], { top, bottom, left, right }: Area): Row[] =>
  rows
    .filter(({ number }) => number >= top && number <= bottom)
    .map((row) => ({
      ...row,
      cells: row.cells.slice(left, right + 1),
      styles: left > 0 ? row.styles?.slice(left) : row.styles,
    }));
