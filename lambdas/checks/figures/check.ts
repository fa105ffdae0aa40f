// figures_shifted: a sample of a table's rows, held against the same rows of the table before.
import { isNumericType } from '../../table/cell-types.ts';
import type { FailedCheck } from '../../table/check-results.ts';
import type { Conversion } from '../../table/conversion.ts';
import { headerAs } from '../../table/lineage.ts';
import type { Shape } from '../drift.ts';
import { turnedNames } from '../../table/tidy-settings.ts';
import { isYear, type Roles, rolesOf, type SharedColumn } from './labels.ts';
import { type Circumstances, reportOf } from './report.ts';
import { HASHES, NO_ROW, RowSample, type Slice } from './sample.ts';
import { blanked, type Pair, scaled, type Series, type Shift, swaps } from './shifts.ts';

export interface Tables {
  table: Shape & Pick<Conversion, 'rows_per_record' | 'empty_headings' | 'stack'>;
  before: Shape;
  /** Without one, rows are paired by the columns that look like labels. */
  key: string[];
}

/** Each slice gets up to 1,000 rows, and fewer where that would be too many cells. */
const SAMPLE = { mostRows: 1000, cells: 50_000 };
/**
 * A table with very many columns or slices may have this many cells instead, so that each slice still gets a few rows.
 */
const WIDE_SAMPLE = { mostRows: 30, cells: 300_000 };
/** How many years a table has is not known before it is read. */
const LIKELY_YEARS = 20;

/** Give it every row of the new table, then every row of the old one, and then ask for `failedChecks`. */
export class FigureCheck {
  readonly new: RowSample;
  readonly old: RowSample;
  private readonly roles: Roles;

  constructor(
    private readonly tables: Tables,
    private readonly circumstances: Circumstances,
  ) {
    const { table, before, key } = tables;
    const { api } = circumstances.entry;
    const oldHeader = headerAs(before, table);
    this.roles = rolesOf(sharedColumns(tables, oldHeader), key, turnedNames(circumstances.entry));
    const bound = (HASHES * sampleSize(table, this.roles)) / table.rows;
    const subjects = new Set<number>();
    const takes = (subject: number): boolean => subject < bound && Boolean(subjects.add(subject));
    const [header, hasVersions] = [table.columns.map(({ name }) => name), Boolean(api?.window)];
    this.new = new RowSample(header, this.roles, takes, hasVersions);
    this.old = new RowSample(oldHeader, this.roles, (subject) => subjects.has(subject), hasVersions);
  }

  failedChecks(): FailedCheck[] {
    const { slice: slicedBy, values } = this.roles;
    const isFragment = this.tables.table.rows < this.tables.before.rows / 2;
    const bySlice = this.slicedSeries();
    const byColumn = values.map((_, at) => bySlice.flatMap((slice) => slice[at] ?? []));
    const whole = values.map((name, at) => joined(name, byColumn[at] ?? []));
    // A new year may be blank for now, and a column such as "forecast" is cleared for a year that has passed.
    const turned = turnedNames(this.circumstances.entry);
    const isByYear = slicedBy.every((name) => !turned.includes(name) && isYear(name));
    const mayBeBlank = ({ slice, follows }: Series): boolean => Boolean(follows ?? (slice && isByYear));
    const shiftsIn = (series: Series[]): Shift[] =>
      series.flatMap((one) => scaled(one) ?? (mayBeBlank(one) ? undefined : blanked(one, isFragment)) ?? []);

    const found = [swaps(whole), shiftsIn(whole)];
    if (slicedBy.length > 0) found.push(...[...bySlice, ...byColumn].map(swaps), ...bySlice.map(shiftsIn));
    found.push(shiftsIn(this.emptiedSeries()));
    const shifts = firstOfEachColumn(found.flat().filter((shift) => !readsDecimalComma(shift, this.tables)));
    return shifts.length > 0 ? reportOf(shifts, this.circumstances) : [];
  }

  /** A cross-tab's column that keeps its heading and loses its figures has no rows left to pair. */
  private emptiedSeries(): Series[] {
    const { empty_headings = [] } = this.tables.table;
    const isEmptied = (slice: string): boolean =>
      !this.new.slices.has(slice) &&
      empty_headings.some((labels) => labels.every((label) => `, ${slice}, `.includes(`, ${label}, `)));
    return [...this.old.slices]
      .filter(([slice]) => isEmptied(slice))
      .flatMap(([slice, { rows }]) => {
        const emptied = new Map([...rows.keys()].map((subject) => [subject, { row: NO_ROW, values: [] }]));
        return this.roles.values.map((column, at) => ({
          column,
          slice,
          pairs: pairsOf(emptied, rows, at),
          isBlank: true,
        }));
      });
  }

  /** For each slice of the new table, a series for each column. */
  private slicedSeries(): Series[][] {
    const earlier = [...this.old.slices.keys()].sort();
    const years = new Map(earlier.map((name) => [withoutYear(name), name]));
    return [...this.new.slices].map(([slice, { rows, blank }]) => {
      const latest = this.old.slices.has(slice) || !HAS_YEAR.test(slice) ? undefined : years.get(withoutYear(slice));
      const follows = latest !== undefined && latest < slice ? latest : undefined;
      const oldRows = this.old.slices.get(follows ?? slice)?.rows;
      return this.roles.values.map((column, at) => ({
        column,
        slice,
        ...(follows && { follows }),
        pairs: pairsOf(rows, oldRows, at),
        isBlank: blank.has(at),
      }));
    });
  }
}

/** The sample takes the text 1,204 for 1204. An edit that declares the column may read 1.204, and no figure has moved. */
function readsDecimalComma(shift: Shift, { table, before }: Tables): boolean {
  if (shift.kind !== 'scaled' || shift.power !== -3) return false;
  const name = shift.series[0]?.column ?? '';
  const old = before.columns[headerAs(before, table).indexOf(name)];
  return (
    old?.type === 'string' &&
    table.columns.some((column) => column.name === name && column.declared && column.type === 'number')
  );
}

const HAS_YEAR = /(?<!\d)(19|20)\d\d(?!\d)/;

/** "Jobs 2024" and "Jobs 2025 p" are one measure. "Jobs" and "Pay" are not, and may well be a thousandfold apart. */
const withoutYear = (slice: string): string => slice.replace(HAS_YEAR, '#').replace(/#\W*[a-z]?\W*$/, '#');

function sharedColumns({ table, before }: Tables, oldHeader: string[]): SharedColumn[] {
  const olds = new Map(before.columns.map((column, at) => [oldHeader[at], column]));
  return table.columns.flatMap(({ name, type, empty }) => {
    const old = olds.get(name);
    if (!old) return [];
    const isNumeric = [type, old.type].some(isNumericType);
    return [{ name, type, isNumeric, isEmpty: empty === table.rows || old.empty === before.rows }];
  });
}

function sampleSize({ rows_per_record, stack }: Tables['table'], { slice, subject, values }: Roles): number {
  if (values.length === 0 || slice.length + subject.length === 0) return 0;
  const known = (rows_per_record || 1) * (stack?.parts.length ?? 1);
  const slices = known > 1 || slice.length === 0 ? known : LIKELY_YEARS;
  const sizes = [SAMPLE, WIDE_SAMPLE].map(({ mostRows, cells }) => Math.min(mostRows * slices, cells / values.length));
  return Math.max(...sizes);
}

function pairsOf(rows: Slice['rows'], oldRows: Slice['rows'] | undefined, at: number): Map<number, Pair> {
  const pairs = new Map<number, Pair>();
  for (const [subject, now] of rows) {
    const old = oldRows?.get(subject);
    if (now && old) pairs.set(subject, { old: old.values[at] ?? '', new: now.values[at] ?? '', row: now.row });
  }
  return pairs;
}

/** A whole column, on the rows that both tables have. */
function joined(column: string, slices: Series[]): Series {
  const pairs = new Map<number, Pair>();
  for (const slice of slices) if (!slice.follows) for (const pair of slice.pairs.values()) pairs.set(pair.row, pair);
  return { column, pairs, isBlank: slices.every((slice) => slice.isBlank) };
}

/** One account of a column is enough: a swap also looks like two changes of scale, and a whole column like each slice. */
function firstOfEachColumn(shifts: Shift[]): Shift[] {
  const told = new Set<string>();
  return shifts.filter(({ series }) => {
    if (series.some(({ column }) => told.has(column))) return false;
    for (const { column } of series) told.add(column);
    return true;
  });
}
