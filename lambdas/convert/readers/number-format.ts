import { format, getFormatDateInfo, getFormatInfo, isDateFormat, isValidFormat } from 'numfmt';
import { DAY } from '../../clock.ts';
import { type CellFormat, type Font, formatOf, type StyleFacts } from './cell.ts';

/** Turns a stored number into its cell's text. Undefined means that the number itself is the text. */
export type NumberStyle = (value: number) => string | undefined;

/** The format of a cell in an Excel workbook. */
export interface WorkbookFormat extends CellFormat {
  spell?: NumberStyle | undefined;
}

interface NumberFormat {
  spell?: NumberStyle | undefined;
  decimals?: number | false;
  percent?: boolean;
  divisor?: number | false;
}

export const workbookFormat = (font: Font, { spell, ...shown }: NumberFormat, facts: StyleFacts): WorkbookFormat => ({
  ...formatOf(font, { ...shown, ...facts }),
  spell,
});

/** Gives what a pattern such as 0.0% says of a number. A workbook has few patterns, and each is parsed once. */
export function numberFormats(is1904: boolean): (pattern?: string) => NumberFormat {
  const known = new Map<string, NumberFormat>();
  return (pattern = 'General') => {
    let found = known.get(pattern);
    if (!found) known.set(pattern, (found = numberFormat(pattern, is1904)));
    return found;
  };
}

/** The format 0.0,,"m" writes its own scale after each figure, so the header need give none. */
const OWN_SCALE = /[0#?],+[\\" ]*\p{L}/u;

function numberFormat(pattern: string, is1904: boolean): NumberFormat {
  if (pattern.length > 255 || !isValidFormat(pattern)) return {};
  const { type, isPercent, minDecimals, maxDecimals, scale } = getFormatInfo(pattern);
  const isFigure = isPercent || (scale === 1 && ['number', 'grouped', 'currency'].includes(type));
  return {
    spell: numberStyle(pattern, is1904),
    decimals: isFigure && minDecimals === maxDecimals && maxDecimals,
    percent: isPercent,
    divisor: !isPercent && scale < 1 && !OWN_SCALE.test(pattern) && Math.round(1 / scale),
  };
}

const LAST_SERIAL = 2_958_465;
const DAYS_BETWEEN_SYSTEMS = 1462;
const SERIAL_OF_1970 = 25_569;
/** FoxPro and older Parquet files count days as astronomers do. */
export const JULIAN_DAY_OF_1970 = 2_440_588;
const SERIAL_OF_MARCH_1900 = 61;

/**
 * Only two kinds of format change a number's text: dates and times, and the zero padding of a code.
 * The rest (rounding, percent, currency) are for display, and the stored value is kept.
 */
function numberStyle(pattern: string, is1904: boolean): NumberStyle | undefined {
  if (isCodeFormat(pattern)) {
    return (value) => (Number.isSafeInteger(value) && value >= 0 ? format(pattern, value, { nbsp: false }) : undefined);
  }
  if (!isDateFormat(pattern)) return undefined;

  const { year, month, day, hours, minutes, seconds } = getFormatDateInfo(pattern);
  const isElapsed = /\[(?:h+|m+|s+)\]/i.test(pattern);
  const showsTime = hours || minutes || seconds;
  const showsDate = year || month || day;
  return (value) => {
    if (value < 0 || value >= LAST_SERIAL + 1 - (is1904 ? DAYS_BETWEEN_SYSTEMS : 0)) return undefined;
    const ms = Math.round(value * DAY);
    if (isElapsed || (!showsDate && ms < DAY)) return clock(ms);
    const date = isoDate(Math.floor(ms / DAY) + (is1904 ? DAYS_BETWEEN_SYSTEMS : 0));
    return date && (showsTime || ms % DAY !== 0 ? `${date}T${clock(ms % DAY)}` : date);
  };
}

/** Such as 00000, 00\-0000 or [<=99999]00000;00000\-0000. */
function isCodeFormat(pattern: string): boolean {
  const sections = pattern.replace(/\[[^\]]*\]|_.|[\\"]|;@$/g, '').split(';');
  const isPadded = (section: string): boolean => /^0[0 -]*0$/.test(section);
  return pattern.startsWith('[<') || pattern.startsWith('[>')
    ? sections.every(isPadded)
    : isPadded(sections[0] ?? '') && sections[2] === undefined;
}

/** The 1900 system counts 29 February 1900, which did not exist. Neither it nor day 0 is a date. */
function isoDate(serial: number): string | undefined {
  if (serial === 0 || serial === SERIAL_OF_MARCH_1900 - 1) return undefined;
  const days = serial - SERIAL_OF_1970 + (serial < SERIAL_OF_MARCH_1900 ? 1 : 0);
  return new Date(days * DAY).toISOString().slice(0, 10);
}

/** Hours may pass 24. Milliseconds appear only where there are some. */
export function clock(ms: number): string {
  const hours = String(Math.floor(ms / 3_600_000)).padStart(2, '0');
  return hours + new Date(ms).toISOString().slice(13, ms % 1000 === 0 ? 19 : 23);
}

const DECIMAL = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$/;
const WHOLE = /^-?[1-9]\d*$/;

/** The shortest text that means the same double: Excel stores 0.0796 as 7.9600000000000004E-2. */
export function numberText(stored: string, style: NumberStyle | undefined): string {
  const value = Number(stored);
  if (!Number.isFinite(value) || !DECIMAL.test(stored)) return stored;
  // Some writers store whole numbers with more digits than a double holds.
  return style?.(value) ?? (WHOLE.test(stored) ? stored : String(value));
}

/** Spells a whole number of which the last `scale` digits are decimals. */
export function decimalText(unscaled: bigint, scale: number): string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return (unscaled < 0n ? '-' : '') + (scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`);
}

/** NaN is how a column of doubles says that it has no value. */
export const doubleText = (value: number): string => (Number.isNaN(value) ? '' : String(value));

const SMALLEST_NORMAL_FLOAT = 2 ** -126;

/** The shortest text that means the same 32-bit float: 0.1, and not 0.10000000149011612. */
export function floatText(value: number): string {
  // A float of full precision tells all numbers of six digits apart, so fewer need not be tried.
  for (let digits = Math.abs(value) < SMALLEST_NORMAL_FLOAT ? 1 : 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return doubleText(Number(value.toPrecision(9)));
}
