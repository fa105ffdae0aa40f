// `hidden: skip`: a sheet as it is seen, without the rows and columns that its workbook hides.
import type { Grid, Merge, Row } from './grid.ts';
import { addTo } from '../lists.ts';

/** `skipped` counts the hidden rows above it. */
type SeenRow = Row & { skipped?: number };

/** A row's place among those that are read. A row that is left out sets nothing off, as a blank one would. */
export const lineOf = ({ number, skipped = 0 }: SeenRow): number => number - skipped;

/** Is given every filled row in turn, and gives the rows that are read in its place. */
export type LabelCarrier = (row: Row) => Row[];

/** Rows keep their numbers, which settings and messages name. Columns close up. */
export class VisibleGrid implements Grid {
  readonly maxRows: number | undefined;
  readonly firstRow: number | undefined;
  readonly textBelow: string | undefined;
  readonly around: Grid['around'];
  private columns: Promise<VisibleColumns> | undefined;
  private labels: { carrier: () => LabelCarrier; under: number } | undefined;

  constructor(private readonly grid: Grid) {
    this.maxRows = grid.maxRows;
    this.firstRow = grid.firstRow;
    this.textBelow = grid.textBelow;
    this.around = grid.around;
  }

  /** A label in a hidden row may hold for rows that are seen. From now on, `carrier` passes such labels on below row `under`. */
  carryLabels(carrier: () => LabelCarrier, under: number): void {
    this.labels = { carrier, under };
  }

  readonly claimedWidth = async (): Promise<number> =>
    (await this.shown()).before((await this.grid.claimedWidth?.()) ?? 0);

  readonly merges = async (first: number, last: number): Promise<Merge[]> => {
    const { before } = await this.shown();
    return ((await this.grid.merges?.(first, last)) ?? [])
      .map((merge) => ({ ...merge, left: before(merge.left), right: before(merge.right + 1) - 1 }))
      .filter(({ left, right }) => left <= right);
  };

  async *rows(wanted?: { links?: boolean }): AsyncGenerator<Row[]> {
    const { narrow } = await this.shown();
    const [carry, under] = [this.labels?.carrier(), this.labels?.under ?? Infinity];
    let skipped = 0;
    for await (const batch of this.grid.rows(wanted)) {
      const rows: SeenRow[] = [];
      for (const row of batch.map(narrow)) {
        const seen = carry && row.number > under && row.cells.some(Boolean) ? carry(row) : row.hidden ? [] : [row];
        skipped += 1 - seen.length;
        // A heading that comes back stands right above the row that it heads.
        for (const [at, each] of seen.entries())
          rows.push(
            skipped === 0 && seen.length === 1
              ? each
              : { ...each, skipped: each.number - (row.number - skipped) + seen.length - 1 - at },
          );
      }
      yield rows;
    }
  }

  private shown(): Promise<VisibleColumns> {
    return (this.columns ??= visibleColumns(this.grid));
  }
}

interface VisibleColumns {
  /** How many visible columns lie before this one. */
  before(this: void, column: number): number;
  narrow(this: void, row: Row): Row;
}

async function visibleColumns(grid: Grid): Promise<VisibleColumns> {
  const hidden = new Set(await grid.hiddenColumns?.());
  if (hidden.size === 0) return { before: (column) => column, narrow: (row) => row };
  const counts = [0];
  const before = (column: number): number => {
    for (let at = counts.length - 1; at < column; at++) counts.push((counts[at] ?? 0) + Number(!hidden.has(at)));
    return counts[column] ?? 0;
  };
  // A merged heading is seen as long as any of its columns is.
  const moved = new Map<number, Merge[]>();
  for (const merge of (await grid.merges?.(1, Infinity)) ?? []) {
    if (!hidden.has(merge.left) || before(merge.right + 1) === before(merge.left)) continue;
    addTo(moved, merge.top, merge);
  }
  const isShown = (_: unknown, at: number): boolean => !hidden.has(at);
  const narrow = (row: Row): Row => {
    const [cells, styles] = [row.cells.filter(isShown), row.styles?.filter(isShown)];
    for (const { left } of moved.get(row.number) ?? []) {
      while (cells.length < before(left)) cells.push('');
      cells[before(left)] = row.cells[left] ?? '';
      if (styles) styles[before(left)] = row.styles?.[left];
    }
    return { ...row, cells, styles };
  };
  return { before, narrow };
}
