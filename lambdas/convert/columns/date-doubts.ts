// Dates that a format reads without fault, and that are unlikely to be what the source means.
import { DAY } from '../../clock.ts';
import { FIRST_YEAR, hasTwoDigitYear } from '../../table/tidy-settings.ts';
import { dateReader } from './dates.ts';
import { Misfits } from './misfits.ts';
import type { ValueReader } from './numbers.ts';
import type { Column } from './plan-columns.ts';

export interface DateWatch {
  add(row: number, cell: string, value: string): void;
  readonly doubt: Misfits | undefined;
}

export function watchFor({ format = '', first_year, locale, type }: Column, now: number): DateWatch | undefined {
  if (format === 'epoch_ms') return new SecondsWatch();
  if (!hasTwoDigitYear(format) || first_year) return undefined;
  return new CenturyWatch(format, type === 'date' ? 'date' : 'datetime', locale, now);
}

/**
 * Finds seconds that are read as milliseconds. Read so, any time from 1973 to 2286 lands in early 1970. Such times are
 * believable only if the column also has other times before 2001, as dates of birth do.
 */
class SecondsWatch implements DateWatch {
  private readonly early = new Misfits();
  private hasRecent = false;
  private reachesBack = false;

  add(row: number, cell: string): void {
    if (/^[1-9]\d{8,9}(?:\.|$)/.test(cell)) this.early.add(row, cell);
    else if (/^[1-9]\d{12}/.test(cell)) this.hasRecent = true;
    else if (/^-?[1-9]\d{10}/.test(cell)) this.reachesBack = true;
  }

  get doubt(): Misfits | undefined {
    if (this.early.count === 0 || this.reachesBack) return undefined;
    const which = this.hasRecent
      ? 'some times land in early 1970, and may count seconds. Declare'
      : 'every time lands in early 1970. If that is right, declare';
    this.early.advice = {
      advice: `As milliseconds, ${which} an integer and make the time in sql.`,
      fixes: this.hasRecent ? [] : [{ when: 'If the numbers count seconds', setting: { format: 'epoch_seconds' } }],
    };
    return this.early;
  }
}

/** A century that is proposed for past dates leaves room for this many years of releases. */
const YEARS_AHEAD = 15;

/** Finds the dates that two digits put in the future. 14-Feb-55 may be a birth in 1955, or a bond that is due in 2055. */
class CenturyWatch implements DateWatch {
  private readonly future = new Misfits();
  private readonly readEarlier: ValueReader;
  /** It is tomorrow already in some time zones. */
  private readonly tomorrow: string;
  private earliestYear = Infinity;

  constructor(format: string, type: 'date' | 'datetime', locale: string | undefined, now: number) {
    this.readEarlier = dateReader(format, type, locale, FIRST_YEAR - 100);
    this.tomorrow = new Date(now + DAY).toISOString().slice(0, 10);
  }

  add(row: number, cell: string, value: string): void {
    // A cell with four digits, or with its weekday, has no reading a century earlier.
    if (value.slice(0, 10) <= this.tomorrow || (this.readEarlier(cell) ?? value) === value) return;
    this.future.add(row, cell);
    this.earliestYear = Math.min(this.earliestYear, Number(value.slice(0, 4)));
  }

  get doubt(): Misfits | undefined {
    if (this.future.count === 0) return undefined;
    const past = Math.min(this.earliestYear, Number(this.tomorrow.slice(0, 4)) + YEARS_AHEAD) - 100;
    this.future.advice = {
      advice: 'A year of two digits lands in the future, so first_year must say which century is meant.',
      fixes: [
        { when: 'If such dates are past', setting: { first_year: past } },
        { when: 'If they are to come', setting: { first_year: FIRST_YEAR } },
      ],
    };
    return this.future;
  }
}
