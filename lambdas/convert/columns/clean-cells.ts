import { fitsType, isPlainNumber } from '../../table/cell-types.ts';
import type { ColumnType } from '../../table/declarations.ts';
import { excerpt } from '../../text.ts';
import type { DateWatch } from './date-doubts.ts';
import { flagOf, isLikelyFlag, mayBeScale, splitFlags } from './flags.ts';
import { Markers } from './markers.ts';
import { asText, Misfits } from './misfits.ts';
import {
  isHundredth,
  lacksUnit,
  mayBeFootnote,
  numberReader,
  readPlainNumber,
  unitOf,
  type ValueReader,
} from './numbers.ts';
import type { Column } from './plan-columns.ts';

const MAX_SCALES = 8;

/** Applies one column's markers, flags and format to its cells. */
export class CellCleaner {
  /** What `clean` last moved out of a cell, for the {column}_flag column. */
  flag = '';
  readonly hasFlag: boolean;
  /** Whether the cleaner reads each value and checks its type, so that the profile need not. */
  readonly checks: boolean;
  readonly misfits = new Misfits();
  private readonly nulls: Markers;
  private readonly suppressions: Markers;
  private readonly read: ValueReader | undefined;
  readonly type: ColumnType;
  private readonly unclear = new Misfits();
  private readonly storesValues: boolean;
  /** The first percent or currency sign that the format dropped. */
  private unit = '';
  /** The first figures that had no such sign. */
  private readonly bare = new Misfits();
  /** The cells such as (1) that `negative` read as losses. */
  private readonly footnotes = new Misfits();
  /** The marks that `flags` did not move, since they may be a scale. */
  private readonly scales = new Set<string>();

  /** With `storesValues`, the source has real numbers and dates among its texts, and those arrive spelt plainly. */
  constructor(
    private readonly column: Column,
    storesValues: boolean,
    readDate?: ValueReader,
    private readonly watch?: DateWatch,
  ) {
    const readNumber = column.number_format && numberReader(column.number_format);
    const { stored_as_text, implied_decimals } = column.number_format ?? {};
    this.storesValues = storesValues && !stored_as_text && !implied_decimals;
    // A stored 9.999 must not pass for the marker 9999.
    const readMarker: ValueReader | undefined =
      readNumber && this.storesValues ? (text) => (isPlainNumber(text) ? text : readNumber(text)) : readNumber;
    this.nulls = new Markers(column.null_markers ?? [], readMarker);
    this.suppressions = new Markers(column.suppression_markers ?? [], readMarker);
    this.read = readDate ?? readNumber ?? (column.flags ? readPlainNumber : undefined);
    this.type = column.type ?? (readDate ? 'datetime' : 'number');
    this.hasFlag = Boolean(column.flags) || !this.suppressions.isEmpty;
    this.checks = this.read !== undefined;
  }

  get isIdle(): boolean {
    return !this.checks && !this.hasFlag && this.nulls.isEmpty;
  }

  /** A cell that does not fit stays as it is, and is counted. */
  clean(cell: string, row: number): string {
    this.flag = '';
    if (cell === '' || this.isMarker(cell)) return '';
    if (!this.read) return cell;
    const value = this.valueOf(cell, this.read, row);
    if (value !== undefined && fitsType(value, this.type) && this.keepsUnit(cell, value)) {
      if (this.column.number_format) this.watchSign(cell, value, row);
      this.watch?.add(row, cell, value);
      return value;
    }
    this.misfits.add(row, cell);
    return cell;
  }

  private watchSign(cell: string, value: string, row: number): void {
    // Until a sign has been seen, one bare figure is enough to remember.
    if (this.bare.count > 0 && !(this.unit && isHundredth(this.unit))) return;
    if (lacksUnit(cell, value)) (mayBeFootnote(cell) ? this.footnotes : this.bare).add(row, cell);
  }

  /** The cells that the format read, though they have two readings. */
  get unclearCells(): Misfits | undefined {
    return this.watch?.doubt ?? this.signlessCells() ?? this.storedCells();
  }

  /** 0.3 beside 12%, or (1) where every other figure has a sign, as ($13) does. */
  private signlessCells(): Misfits | undefined {
    const { number_format, suppression_markers = [] } = this.column;
    if (!this.unit || number_format?.same_unit) return undefined;
    const [unit, setting] = [excerpt(this.unit, 8), { number_format: { ...number_format, same_unit: true } }];
    if (this.bare.count > 0) {
      this.bare.advice = {
        advice: `It mixes figures with ${unit} and without, which may be on two scales. If they are, keep them as text, and scale them in sql.`,
        fixes: [{ when: 'If the unit is the same', setting }, asText(this.column)],
      };
      return isHundredth(unit) ? this.bare : undefined;
    }
    const markers = { suppression_markers: [...suppression_markers, ...this.footnotes.examples.texts] };
    this.footnotes.advice = {
      advice: `A number in brackets lacks the ${unit} of every other figure, so it has two readings.`,
      fixes: [
        { when: 'If it is a footnote', setting: markers, quotes_cells: true },
        { when: 'If it is a minus', setting },
      ],
    };
    return this.footnotes.count > 0 ? this.footnotes : undefined;
  }

  /** 1.234 under a decimal comma, in a source that stores numbers. */
  private storedCells(): Misfits | undefined {
    const { number_format } = this.column;
    if (this.unclear.count === 0) return undefined;
    const stored = { ...number_format, stored_as_text: true };
    this.unclear.advice = {
      advice: 'This source stores numbers too, so 1.234 has two readings.',
      fixes: [
        { when: 'If the point marks thousands', setting: { number_format: stored } },
        {
          when: 'If it does not',
          setting: { number_format: { ...number_format, decimal: ',', thousands: undefined } },
        },
      ],
    };
    return this.unclear;
  }

  /** Without their signs, 50¢ and $1 could not be told apart from 50 and 1 of one unit. */
  private keepsUnit(cell: string, value: string): boolean {
    if (!this.column.number_format || value === '') return true;
    const unit = value === cell ? '' : unitOf(cell);
    this.column.unit = this.unit ||= unit;
    if (unit === '' || unit === this.unit) return true;
    const units = `${excerpt(this.unit, 8)} and ${excerpt(unit, 8)}`;
    this.misfits.advice ??= {
      advice: `It mixes ${units}. Keep it as text, and split the unit off in sql.`,
      fixes: [asText(this.column)],
    };
    return false;
  }

  private isMarker(cell: string): boolean {
    const suppression = this.suppressions.find(cell);
    if (suppression !== undefined) this.flag = suppression;
    else if (this.nulls.find(cell) !== undefined) this.column.nulled = (this.column.nulled ?? 0) + 1;
    else return false;
    return true;
  }

  private valueOf(cell: string, read: ValueReader, row: number): string | undefined {
    const value = read(cell);
    if (this.storesValues && value !== cell) {
      const isPlain = this.column.format ? fitsType(cell, this.type) : isPlainNumber(cell);
      if (isPlain && value === undefined) return cell;
      if (isPlain && !this.column.format && Number(value) !== Number(cell)) this.unclear.add(row, cell);
    }
    return value ?? (this.column.flags ? this.withoutFlag(cell, read) : undefined);
  }

  private withoutFlag(cell: string, read: ValueReader): string | undefined {
    const split = splitFlags(cell, read);
    if (!split) return undefined;
    // A marker may carry a flag too, as in ": c" or "-999 e".
    const [first = '', ...rest] = cell.split(/\s+/);
    const flag = flagOf(split);
    if (this.isMarker(first)) {
      this.flag = [this.flag, ...rest].join(' ').trim();
      return '';
    }
    // "Winter 2019" is not the year 2019 with a flag.
    if (this.column.format && !(split.value && isLikelyFlag(cell, split))) return undefined;
    if (mayBeScale(cell, split) && !this.allows(flag)) return undefined;
    this.flag = flag;
    return split.value;
  }

  /** Whether the entry lists this mark as a flag. One that it does not list is kept for the advice. */
  private allows(mark: string): boolean {
    const listed = Array.isArray(this.column.flags) ? this.column.flags : [];
    if (listed.includes(mark)) return true;
    if (this.scales.has(mark) || this.scales.size === MAX_SCALES) return false;
    const flags = [...listed, ...this.scales.add(mark)];
    this.misfits.advice = {
      advice:
        'A magnitude or a unit, such as k, million or %, is no flag. Keep such figures as text, and scale them in sql.',
      fixes: [asText(this.column), { when: 'If the marks are only flags', setting: { flags }, quotes_cells: true }],
    };
    return false;
  }
}

/** Cleans a batch, and puts each flag beside its column. `rowsBefore` is how many rows came in earlier batches. */
export function cleanRows(rows: string[][], cleaners: (CellCleaner | undefined)[], rowsBefore: number): string[][] {
  return rows.map((cells, index) => {
    const result: string[] = [];
    for (let at = 0; at < cleaners.length; at++) {
      const cleaner = cleaners[at];
      const cell = cells[at] ?? '';
      result.push(cleaner ? cleaner.clean(cell, rowsBefore + index + 1) : cell);
      if (cleaner?.hasFlag) result.push(cleaner.flag);
    }
    return result;
  });
}
