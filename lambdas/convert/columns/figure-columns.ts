import { isPlainNumber } from '../../table/cell-types.ts';
import type { NumberFormat } from '../../table/tidy-settings.ts';
import { Markers } from './markers.ts';
import { numberReader, type ValueReader } from './numbers.ts';
import { onDisk } from './on-disk.ts';
import type { Column } from './plan-columns.ts';

/** A footnote's number and a telephone number fit any format, and are no sign of figures. */
const FITS_BY_CHANCE = /^\(\d\)$|^\+\d+$/;

/** What the cells of an undeclared column say of a number format. */
class Evidence {
  private readonly markers: Markers;
  /** The number of cells that fit the format, minus the number that do not. */
  private balance = 0;
  private readonly seen = { rewritten: false, formatted: false, plainMisfit: false };

  constructor(
    readonly column: Column,
    readonly at: number,
    private readonly read: ValueReader,
  ) {
    this.markers = new Markers([...(column.null_markers ?? []), ...(column.suppression_markers ?? [])], read);
  }

  add(cell: string): void {
    if (cell === '' || this.markers.find(cell) !== undefined) return;
    const value = this.read(cell);
    this.balance += value === undefined ? -1 : 1;
    if (value === undefined) this.seen.plainMisfit ||= isPlainNumber(cell);
    else if (value !== cell && !FITS_BY_CHANCE.test(cell)) {
      this.seen.rewritten = true;
      this.seen.formatted ||= !isPlainNumber(cell);
    }
  }

  holdsFigures(storesValues: boolean): boolean {
    const { rewritten, formatted, plainMisfit } = this.seen;
    const holdsStoredNumbers = storesValues && plainMisfit && !formatted;
    return rewritten && this.balance >= 0 && !holdsStoredNumbers;
  }
}

/**
 * Gives the entry's number format to each of `undeclared` whose cells mostly fit it, so that codes and names are never
 * rewritten. That is known only after the last row, so the rows wait on disk.
 */
export async function formatFigureColumns(
  rows: AsyncIterable<string[][]>,
  undeclared: [at: number, column: Column][],
  { format, storesValues }: { format: NumberFormat; storesValues: boolean },
  scratch: string,
): Promise<AsyncIterable<string[][]>> {
  // Figures in brackets count as figures. If the format does not say what they mean, they are refused later.
  const read = numberReader({ ...format, negative: 'brackets' });
  const columns = undeclared.map(([at, column]) => new Evidence(column, at, read));
  async function* weighed(): AsyncGenerator<string[][]> {
    for await (const batch of rows) {
      for (const evidence of columns) for (const cells of batch) evidence.add(cells[evidence.at] ?? '');
      yield batch;
    }
  }
  const stored = await onDisk(weighed(), scratch, 'rows.csv');
  const mayBeStored = storesValues && !format.stored_as_text;
  for (const evidence of columns) if (evidence.holdsFigures(mayBeStored)) evidence.column.number_format = format;
  return stored;
}
