import type { ConvertedColumn } from '../../table/conversion.ts';
import { looksLikeNumber } from '../../table/cell-types.ts';
import { decimalMarkOf, type NumberFormat } from '../../table/tidy-settings.ts';
import { excerpt } from '../../text.ts';

/** Gives a cell's plain spelling, or nothing if the cell does not fit. */
export type ValueReader = (text: string) => string | undefined;

export const readPlainNumber: ValueReader = (text) => (looksLikeNumber(text) ? text : undefined);

/** A hyphen, a Unicode minus, and the dashes that typesetters use for one. */
export const MINUS = '[-−–‒‐‑﹣－]';
const UNIT = String.raw`(?:[%％]|[A-Z]{0,3}\p{Sc})`;
const SHORT_INTEGER = /^[1-9]\d*$/;

const UNITS = RegExp(UNIT, 'gu');

/** The percent or currency sign that a format would drop from this cell. Empty if there is none. */
export const unitOf = (text: string): string => text.match(UNITS)?.join('').normalize('NFKC') ?? '';

/** Beside 12%, a bare 0.5 may be 50% or 0.5%. The same goes for cents. */
export const isHundredth = (unit: string): boolean => /[%¢]/.test(unit);

/** A currency's sign may come or go. Without % or ¢, though, the figures may be on another scale. */
export function isOtherUnit(
  before: string | undefined,
  { unit, number_format }: ConvertedColumn['read_with'] = {},
): boolean {
  if (before === undefined || unit === undefined || before === unit) return false;
  return Boolean(before && unit) || (isHundredth(before + unit) && !number_format?.same_unit);
}

/** For a message: "in %", or "without a unit". */
export const describeUnit = (unit: string | undefined): string => (unit ? `in ${excerpt(unit, 8)}` : 'without a unit');

/** Zero is the same in any unit. */
export const lacksUnit = (text: string, value: string): boolean => Number(value) !== 0 && unitOf(text) === '';

/** (1) and (12) may be a footnote's number, or a loss. */
export const mayBeFootnote = (text: string): boolean => /^\(\d\d?\)$/.test(text);

/** Whether a format took this cell's brackets for a minus. */
export const isBracketed = (text: string, value: string): boolean =>
  value.startsWith('-') && /^[^\d]*\([^)]*\d/.test(text) && !RegExp(MINUS).test(text.replace(/\d.*/, ''));

/** Marks that look alike stand for each other, since one file may hold several. */
function thousandsPattern(mark: string): string {
  if (/\s/.test(mark)) return String.raw`\p{Zs}`;
  return /['’ʼ]/.test(mark) ? "['’ʼ]" : `\\u{${mark.codePointAt(0)?.toString(16)}}`;
}

/** It only drops and swaps characters, so no digit is ever rounded. */
export function numberReader(format: NumberFormat): ValueReader {
  const read = unpaddedReader(format);
  const { padded, implied_decimals: places } = format;
  if (!padded && !places) return read;
  return (text) => {
    const value = read(text.replace(PADDING, '$1'));
    // A mark that is written counts where it stands, as in SAS and Fortran.
    const [, sign = '', digits] = (places && /^(-?)(\d+)$/.exec(value ?? '')) || [];
    if (!places || !digits) return value;
    const filled = digits.padStart(places + 1, '0');
    return `${sign}${filled.slice(0, -places)}.${filled.slice(-places)}`;
  };
}

/** The zeros of 0032, -0032 and $0032.50, and the spaces of "-  32". */
const PADDING = /^([^\d\s.,]*)[\s0]+(?=\d)/;

function unpaddedReader(format: NumberFormat): ValueReader {
  const marks = Array.from(format.thousands ?? '', thousandsPattern);
  // Groups of three, or India's groups of two before the last. Any other grouping is a sign of the wrong format.
  const grouped = marks
    .map((mark) => String.raw`[1-9]\d{0,2}(?:${mark}\d{3})+|[1-9]\d?(?:${mark}\d\d)+${mark}\d{3}|`)
    .join('');
  const digits = String.raw`(${grouped}[1-9]\d*|0)?(?:[${decimalMarkOf(format)}](\d+))?([eE][-+]?\d+)?`;
  const unit = `(?:${UNIT} ?)?`.replace(' ', String.raw`\s`);
  const after = String.raw`(?:\s?${UNIT})?`;
  const signed = RegExp(String.raw`^${unit}(?:(${MINUS})\s?|\+)?${unit}${digits}${after}$`, 'u');
  const bracketed = RegExp(String.raw`^${unit}(\()\s?${unit}${digits}${after}\s?\)${after}$`, 'u');
  return (text) => {
    if (SHORT_INTEGER.test(text)) return text;
    const match = signed.exec(text) ?? (format.negative && bracketed.exec(text));
    const [, negative, whole, fraction, exponent = ''] = match ?? [];
    if (whole === undefined && fraction === undefined) return undefined;
    return `${negative ? '-' : ''}${whole?.replace(/\D/g, '') ?? '0'}${fraction ? `.${fraction}` : ''}${exponent}`;
  };
}
