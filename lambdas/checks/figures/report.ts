import type { Fix } from '../../errors.ts';
import type { Entry } from '../../manifest/entry-schema.ts';
import type { FailedCheck } from '../../table/check-results.ts';
import { excerpt } from '../../text.ts';
import { NO_ROW, type Value } from './sample.ts';
import type { Pair, Series, Shift } from './shifts.ts';
import { UNCLEAR_POINT } from '../../convert/columns/fractions.ts';

export interface Circumstances {
  entry: Pick<Entry, 'unpivot' | 'crosstab' | 'sql' | 'api'>;
  /** What to call the table before. */
  label: string;
  /** Both tables were made from the same bytes, so the source did not move the figures. */
  isEdit?: boolean;
}

const MAX_SHIFTS = 5;
const EXAMPLES = 3;

export function reportOf(shifts: Shift[], circumstances: Circumstances): FailedCheck[] {
  return shifts.slice(0, MAX_SHIFTS).map((shift) => {
    const cause = circumstances.isEdit ? 'An edit of the entry did this.' : causeOf(shift);
    const [{ column } = { column: '' }] = shift.series;
    return {
      code: 'figures_shifted',
      message: `${accountOf(shift, circumstances.label)} ${cause}`,
      samples: shift.examples.slice(0, EXAMPLES).map((pair) => ({
        column,
        // A merge's rows are counted in no file that a person could open.
        ...(!circumstances.entry.api?.window && pair.row !== NO_ROW && { row: pair.row }),
        value: `${shown(pair.old)} → ${shown(pair.new)}`,
      })),
      fixes: fixesFor(shift, column, circumstances),
    };
  });
}

const shown = (value: Value): string => (value === '' ? '(empty)' : excerpt(String(value), 40));

/** A slice is named by a header, a part or a year. */
const nameOf = ({ column, slice }: Series): string =>
  `"${excerpt(column)}"${slice ? ` for ${excerpt(slice, 60)}` : ''}`;

function accountOf(shift: Shift, label: string): string {
  const names = shift.series.slice(0, MAX_SHIFTS).map(nameOf).join(' and ');
  const follows = shift.series[0]?.follows;
  const before = follows ? `for ${excerpt(follows, 60)} in ${label}` : `in ${label}`;
  const other = shift.series.length > 2 ? 'another' : 'the other';
  if (shift.kind === 'swapped') return `Columns ${names} each hold the values that ${other} had ${before}.`;
  if (shift.kind === 'blanked') {
    const blank = shift.examples.some((pair) => pair.new === 0) ? 'zero' : 'empty';
    return `Column ${names} was filled ${before}, and is now all ${blank}.`;
  }
  const factor = (10 ** Math.abs(shift.power)).toLocaleString('en-US');
  return `Most of column ${names} is about ${factor} times ${shift.power > 0 ? 'larger' : 'smaller'} than ${before}.`;
}

function causeOf(shift: Shift): string {
  if (shift.kind === 'swapped') return 'The source may have moved the figures and not their headers, or the reverse.';
  if (shift.kind === 'blanked') return 'The source may have published too early, or stopped giving these values.';
  if (Math.abs(shift.power) === 2)
    return 'The unit may have changed, as between percents and fractions or dollars and cents.';
  return 'The unit may have changed, as between thousands and ones, or number_format may misread a separator.';
}

/**
 * Only a misreading has a setting that mends it: 1204 is now written 1.204. SQL that moved a column back would also
 * be applied to the earlier downloads.
 */
function fixesFor(shift: Shift, column: string, { entry, isEdit }: Circumstances): Fix[] | undefined {
  if (isEdit || entry.sql || shift.kind !== 'scaled' || shift.power !== -3) return undefined;
  const hasNewPoint = (pair: Pair): boolean => Number.isInteger(pair.old) && UNCLEAR_POINT.test(`${pair.new}`);
  if (!shift.examples.some(hasNewPoint)) return undefined;
  const setting = { columns: { [column]: { number_format: { thousands: '.' } } } };
  return [{ when: 'If a point now marks thousands', setting }];
}
