import { DateTime } from 'luxon';
import { detached } from '../../text.ts';
import { DAY } from '../../clock.ts';
import { type CountedFormat, FIRST_YEAR, fullYear, hasZone, isCounted } from '../../table/tidy-settings.ts';
import type { ValueReader } from './numbers.ts';

const MAX_REMEMBERED = 20_000;
const MAX_DATE_LENGTH = 80;

/** Between separators, 7 is as clear as 07, and spreadsheets drop the zero. Luxon reads both only under one letter. */
const withOptionalZeros = (format: string): string =>
  format.replace(/'[^']*'|(?<![a-z])(dd|MM|HH|hh)(?![a-z])/gi, (whole, token?: string) =>
    token && ['dd', 'MM', 'HH', 'hh'].includes(token) ? token.charAt(0) : whole,
  );

const isYear = (digits: string): boolean => /^(?:\d\d|[1-9]\d{3})$/.test(digits);

/** What each of these tokens may hold. Luxon takes more, such as the year 202 and 13:05 AM. */
const TOKEN_LIMITS: Record<string, (digits: string) => boolean> = {
  y: (digits) => digits.length === 4,
  yy: isYear,
  kk: isYear,
  h: (digits) => Number(digits) >= 1 && Number(digits) <= 12,
  hh: (digits) => Number(digits) >= 1 && Number(digits) <= 12,
};

/** Gives a text with its year in full, or nothing if it does not have the format or breaks `TOKEN_LIMITS`. */
function yearWriter(format: string, locale: string, firstYear: number): ValueReader {
  const { tokens, regex } = DateTime.fromFormatExplain('', format, { locale });
  // Each token is one group of the expression, and an offset has two more inside it.
  const groups = tokens.flatMap(({ literal, val }) => (literal ? [''] : /^Z{1,3}$/.test(val) ? ['', '', ''] : [val]));
  if (!regex || !groups.some((token) => TOKEN_LIMITS[token])) return (text) => text;
  const withPlaces = RegExp(regex, `${regex.flags}d`);
  const yearGroup = groups.findIndex((token) => token === 'yy' || token === 'kk') + 1;
  return (text) => {
    const match = withPlaces.exec(text);
    if (!match || groups.some((token, at) => TOKEN_LIMITS[token]?.(match[at + 1] ?? '') === false)) return undefined;
    const [start = 0, end = 0] = (yearGroup > 0 && match.indices?.[yearGroup]) || [];
    if (end - start !== 2) return text;
    const year = fullYear(Number(match[yearGroup]), firstYear);
    return text.slice(0, start) + year + text.slice(end);
  };
}

/** Reads dates, or dates with times, and spells them as ISO 8601 does. */
export function dateReader(
  format: string,
  type: 'date' | 'datetime',
  locale = 'en-US',
  firstYear = FIRST_YEAR,
): ValueReader {
  if (isCounted(format)) return countReader(format, type);
  const parser = DateTime.buildFormatParser(withOptionalZeros(format), { locale });
  const withFullYear = yearWriter(withOptionalZeros(format), locale, firstYear);
  const includeOffset = hasZone(format);

  // A spreadsheet saves October, 1990.10, as the number 1990.1. So under yyyy.MM that text has two readings.
  const mayLoseZero = /^[yMd]+\.(?:MM|dd)$/.test(format);
  const read = (cell: string): string | undefined =>
    mayLoseZero && /^\d+\.\d$/.test(cell) && parse(`${cell}0`) !== undefined ? undefined : parse(cell);

  function parse(cell: string): string | undefined {
    const text = withFullYear(locale.startsWith('en') ? cell.replace(/\bSept\b/i, 'Sep') : cell);
    if (text === undefined) return undefined;
    const time = DateTime.fromFormatParser(text, parser, { locale, zone: 'utc', setZone: true });
    if (!time.isValid) return undefined;
    // A date cannot hold a time of day, and to drop it would be rounding.
    if (type === 'date') return time.equals(time.startOf('day')) ? time.toISODate() : undefined;
    // Luxon stops at milliseconds, so the fraction is copied as it stands.
    const fraction = /u/.test(format) ? /(?<=:\d\d[.,])\d+/.exec(text)?.[0] : undefined;
    if (!fraction) return time.toISO({ includeOffset, suppressMilliseconds: true });
    return time.toISO({ includeOffset }).replace(/\.\d+/, `.${fraction}`);
  }

  // Luxon is slow, and most tables repeat their dates.
  const known = new Map<string, string | undefined>();
  return (cell) => {
    const remembered = known.get(cell);
    if (remembered !== undefined || cell.length > MAX_DATE_LENGTH || known.has(cell)) return remembered;
    if (known.size === MAX_REMEMBERED) known.clear();
    const value = read(cell);
    known.set(detached(cell), value);
    return value;
  };
}

/** The years 1 to 9999, in epoch milliseconds. */
const [FIRST_TIME, END_OF_TIME] = [-62_135_596_800_000, 253_402_300_800_000];
/** 1 January 1970 as a serial number. */
const EPOCH_SERIAL = 25_569;

/** Each gives epoch microseconds. */
const COUNTS: Record<CountedFormat, (text: string) => bigint | undefined> = {
  epoch_seconds: (text) => shifted(text, 6),
  epoch_ms: (text) => shifted(text, 3),
  excel(text) {
    const serial = /^\d{1,7}(?:\.\d+)?$/.test(text) ? Number(text) : 0;
    // Excel counts a 29 February 1900 as day 60, and there was none.
    if (serial < 1 || Math.floor(serial) === 60) return undefined;
    return BigInt(Math.round((serial + Number(serial < 60) - EPOCH_SERIAL) * DAY)) * 1000n;
  },
};

/** The number with its point moved to the right, unless a fraction would be left. */
function shifted(text: string, places: number): bigint | undefined {
  const [, whole, fraction = ''] = /^(-?\d{1,15})(?:\.(\d*?)0*)?$/.exec(text) ?? [];
  return whole && fraction.length <= places ? BigInt(whole + fraction.padEnd(places, '0')) : undefined;
}

/** An epoch time is in UTC. A serial number has no zone, and a whole one is a day. */
function countReader(format: CountedFormat, type: 'date' | 'datetime'): ValueReader {
  return (cell) => {
    const micros = cell.length > MAX_DATE_LENGTH ? undefined : COUNTS[format](cell);
    if (micros === undefined) return undefined;
    const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
    const time = Number((micros - fraction) / 1000n);
    if (time < FIRST_TIME || time >= END_OF_TIME) return undefined;
    const iso = new Date(time).toISOString();
    const isDay = fraction === 0n && time % DAY === 0;
    if (type === 'date' || (isDay && format === 'excel')) return isDay ? iso.slice(0, 10) : undefined;
    const decimals = `.${String(fraction).padStart(6, '0')}`.replace(/\.0+$|000$/, '');
    return iso.slice(0, 19) + decimals + (format === 'excel' ? '' : 'Z');
  };
}
