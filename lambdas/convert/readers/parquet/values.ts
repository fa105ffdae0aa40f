// Spells Parquet's stored values exactly. hyparquet would round decimals to doubles, and times to milliseconds.
import { isUtf8 } from 'node:buffer';
import type { SchemaElement, SchemaTree } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { isNumber, LosslessNumber } from 'lossless-json';
import { sourceError } from '../../../errors.ts';
import type { ColumnType } from '../../../table/declarations.ts';
import { excerpt } from '../../../text.ts';
import type { Json } from '../json/values.ts';
import { decimalText, doubleText, floatText, JULIAN_DAY_OF_1970 } from '../number-format.ts';

export type Spelling = (stored: unknown) => string;

const DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const DAY_OF_1970 = BigInt(JULIAN_DAY_OF_1970);
const NANOSECONDS_A_DAY = 86_400_000_000_000n;
const MAX_DECIMAL_DIGITS = 1000;

type LogicalType = NonNullable<SchemaElement['logical_type']>;

/** Older writers give only a `converted_type`. The format defines each one as one of today's logical types. */
const CONVERTED: Partial<Record<NonNullable<SchemaElement['converted_type']>, LogicalType>> = {
  UTF8: { type: 'STRING' },
  JSON: { type: 'JSON' },
  ENUM: { type: 'ENUM' },
  BSON: { type: 'BSON' },
  INTERVAL: { type: 'INTERVAL' },
  DATE: { type: 'DATE' },
  TIME_MILLIS: { type: 'TIME', unit: 'MILLIS', isAdjustedToUTC: true },
  TIME_MICROS: { type: 'TIME', unit: 'MICROS', isAdjustedToUTC: true },
  TIMESTAMP_MILLIS: { type: 'TIMESTAMP', unit: 'MILLIS', isAdjustedToUTC: true },
  TIMESTAMP_MICROS: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: true },
  UINT_8: { type: 'INTEGER', bitWidth: 8, isSigned: false },
  UINT_16: { type: 'INTEGER', bitWidth: 16, isSigned: false },
  UINT_32: { type: 'INTEGER', bitWidth: 32, isSigned: false },
  UINT_64: { type: 'INTEGER', bitWidth: 64, isSigned: false },
};

function logicalTypeOf(element: SchemaElement): LogicalType | undefined {
  const { logical_type: logical, converted_type: converted, scale = 0, precision = 0 } = element;
  if (logical || !converted) return logical;
  return converted === 'DECIMAL' ? { type: 'DECIMAL', scale, precision } : CONVERTED[converted];
}

/** By logical type, or for a column that has none, by physical type. Any other is text. */
const COLUMN_TYPES: Record<string, ColumnType> = {
  BOOLEAN: 'boolean',
  INT32: 'integer',
  INT64: 'integer',
  INTEGER: 'integer',
  FLOAT16: 'number',
  FLOAT: 'number',
  DOUBLE: 'number',
  DECIMAL: 'number',
  DATE: 'date',
  INT96: 'datetime',
  TIMESTAMP: 'datetime',
};

export function columnTypeOf({ element, children }: SchemaTree): ColumnType {
  if (children.length > 0 || element.repetition_type === 'REPEATED') return 'string';
  const logical = logicalTypeOf(element);
  if (logical?.type === 'DECIMAL' && logical.scale === 0) return 'integer';
  return COLUMN_TYPES[logical?.type ?? element.type ?? ''] ?? 'string';
}

export function spellingOf(element: SchemaElement, path: SchemaTree[]): Spelling {
  if (path.some((step) => step.element.logical_type?.type === 'VARIANT')) {
    const column = excerpt(path[1]?.element.name ?? '');
    throw sourceError(
      'wrong_format',
      `Column ${column} is a VARIANT, which Landfall does not read. Use a copy with JSON.`,
    );
  }
  const logical = logicalTypeOf(element);
  return logical ? logicalSpelling(logical, element) : physicalSpelling(element);
}

function logicalSpelling(logical: LogicalType, element: SchemaElement): Spelling {
  switch (logical.type) {
    case 'DECIMAL':
      if (!(logical.scale >= 0 && logical.scale <= MAX_DECIMAL_DIGITS)) throw new Error('a decimal has no valid scale');
      return (stored) => decimalText(integerOf(stored), logical.scale);
    case 'DATE':
      return (days) => timestampText(integerOf(days) * 86_400n, 0).slice(0, -'T00:00:00'.length);
    case 'TIME':
      return (ticks) => timestampText(integerOf(ticks), DIGITS[logical.unit]).slice('1970-01-01T'.length);
    case 'TIMESTAMP':
      return (ticks) => timestampText(integerOf(ticks), DIGITS[logical.unit]) + (logical.isAdjustedToUTC ? 'Z' : '');
    case 'INTEGER':
      if (logical.isSigned) return String;
      return (stored) => String(BigInt.asUintN(element.type === 'INT64' ? 64 : 32, integerOf(stored)));
    case 'UUID':
      return uuidText;
    case 'FLOAT16':
      return (stored) => doubleText(Number(parseFloat16(bytesOf(stored))));
    case 'STRING':
    case 'JSON':
    case 'ENUM':
      return utf8Text;
    default:
      return element.type?.endsWith('BYTE_ARRAY') ? hexText : physicalSpelling(element);
  }
}

function physicalSpelling({ type }: SchemaElement): Spelling {
  if (type === 'INT96') return int96Text;
  if (type === 'FLOAT') return (stored) => floatText(Number(stored));
  if (type === 'DOUBLE') return (stored) => doubleText(Number(stored));
  return type?.endsWith('BYTE_ARRAY') ? unmarkedText : String;
}

const hexText: Spelling = (stored) => `\\x${bytesOf(stored).toString('hex')}`;

const uuidText: Spelling = (stored) =>
  bytesOf(stored)
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

function utf8Text(stored: unknown): string {
  const bytes = bytesOf(stored);
  if (!isUtf8(bytes)) throw new Error('a string is not UTF-8');
  return bytes.toString();
}

/** Older writers do not say that a column of bytes holds text. */
function unmarkedText(stored: unknown): string {
  const bytes = bytesOf(stored);
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : hexText(bytes);
}

/** A Julian day in the top 32 bits, and nanoseconds since midnight below them. */
function int96Text(stored: unknown): string {
  const bits = integerOf(stored);
  const [day, nanoseconds] = [BigInt.asIntN(32, bits >> 64n), BigInt.asIntN(64, bits)];
  const text = timestampText((day - DAY_OF_1970) * NANOSECONDS_A_DAY + nanoseconds, 9);
  // Spark's arithmetic overflows near the year 290000, and leaves a day long before the year 1.
  if (!/^\d{4}-/.test(text)) throw beyondCalendar();
  return text;
}

const beyondCalendar = (): Error =>
  sourceError('wrong_format', 'A date or time lies beyond any calendar. Use a copy in which it is text or null.');

/** Inside a list or a struct, numbers and booleans stay what they are. */
export function jsonOf(text: string, element: SchemaElement): Json {
  const { type } = element;
  if (type === 'BOOLEAN') return text === 'true';
  const isNumeric = !type?.endsWith('BYTE_ARRAY') || logicalTypeOf(element)?.type === 'DECIMAL';
  if (isNumeric && text === '') return null;
  return isNumeric && isNumber(text) ? new LosslessNumber(text) : text;
}

function bytesOf(stored: unknown): Buffer {
  if (!(stored instanceof Uint8Array)) throw new Error('a value is not of its type');
  return Buffer.from(stored.buffer, stored.byteOffset, stored.byteLength);
}

function integerOf(stored: unknown): bigint {
  if (typeof stored === 'bigint' || typeof stored === 'number') return BigInt(stored);
  const bytes = bytesOf(stored);
  if (bytes.length > MAX_DECIMAL_DIGITS) throw new Error('a decimal is too long');
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString('hex')}`));
}

/** `ticks` counts from 1970, in units of this many decimal places of a second. */
function timestampText(ticks: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const fraction = ((ticks % perSecond) + perSecond) % perSecond;
  const time = new Date(Number((ticks - fraction) / perSecond) * 1000);
  if (Number.isNaN(time.getTime())) throw beyondCalendar();
  const decimals = fraction === 0n ? '' : `.${String(fraction).padStart(digits, '0').replace(/0+$/, '')}`;
  return time.toISOString().slice(0, -'.000Z'.length) + decimals;
}
