// dBASE III to V and FoxPro: a list of fields, and then records of one length. docs/architecture.md says why not a library.
import { DAY } from '../../clock.ts';
import { sourceError } from '../../errors.ts';
import { fitsType } from '../../table/cell-types.ts';
import type { ColumnType } from '../../table/declarations.ts';
import { excerpt } from '../../text.ts';
import { startOf } from './declared-text.ts';
import { Decoder } from './decode.ts';
import { decimalText, doubleText, JULIAN_DAY_OF_1970 } from './number-format.ts';
import { brokenFile, type InputFile, type Reader } from './reader.ts';

const HEADER = { records: 4, length: 8, recordLength: 10, fields: 32 };
const FIELD = { type: 11, length: 16, decimals: 17, flags: 18, end: 32 };
const [END_OF_FIELDS, END_OF_FILE, DELETED] = [0x0d, 0x1a, 0x2a];
const NULLABLE = 2;
/** FoxPro keeps a bit for each nullable field in a hidden field of this type. */
const NULL_FLAGS = '0';

interface Field {
  name: string;
  type: string;
  start: number;
  length: number;
  decimals: number;
  /** Its place among the nullable fields, if it is one. */
  nullBit: number | undefined;
}

interface Header {
  fields: Field[];
  records: number;
  length: number;
  recordLength: number;
}

type Decode = (bytes: Buffer) => string;

const broken = (cause: string): Error => brokenFile('dBASE', cause);

export const read: Reader = async ({ bytes }, { encoding }) => {
  const decoder = new Decoder(encoding);
  // Some writers pad with NULs instead of spaces.
  const decode: Decode = (text) => decoder.text(text.includes(0) ? text.subarray(0, text.indexOf(0)) : text).trim();
  const header = await readHeader(bytes, decode);
  const fields = header.fields.filter(({ type }) => type !== NULL_FLAGS);
  async function* rows(): AsyncGenerator<string[][]> {
    yield* readRows(bytes, header, decode);
    decoder.end();
  }
  const types = new Map(fields.map((field) => [field.name, columnTypeOf(field)]));
  return { format: 'dbf', table: { header: fields.map(({ name }) => name), rows: rows(), types } };
};

const COLUMN_TYPES: Record<string, ColumnType> = {
  F: 'number',
  B: 'number',
  Y: 'number',
  I: 'integer',
  D: 'date',
  T: 'datetime',
  L: 'boolean',
};

const columnTypeOf = ({ type, decimals }: Field): ColumnType =>
  type === 'N' ? (decimals > 0 ? 'number' : 'integer') : (COLUMN_TYPES[type] ?? 'string');

/** Names a version whose header is laid out otherwise. A first byte of 4 means dBASE 7, but some writers use it for IV. */
function otherVersion(head: Buffer): string | undefined {
  if (head[0] === 2) return 'dBASE II';
  const lacksFirstType = !/[A-Z]/.test(String.fromCharCode(head[HEADER.fields + FIELD.type] ?? 0));
  return head[0] === 0x8c || (head[0] === 4 && lacksFirstType) ? 'dBASE 7' : undefined;
}

async function readHeader(bytes: InputFile['bytes'], decode: Decode): Promise<Header> {
  // A header's length is a 16-bit number.
  const head = await startOf(bytes(), 2 ** 16);
  const version = otherVersion(head);
  if (version) {
    throw sourceError(
      'wrong_format',
      `This is a ${version} file, which Landfall does not read. Use a copy saved as dBASE III or .csv.`,
    );
  }
  const [length, recordLength] = [head.readUInt16LE(HEADER.length), head.readUInt16LE(HEADER.recordLength)];
  const stated = fieldsIn(head.subarray(0, length), decode, false);
  // Clipper keeps the high byte of a long text's length in the place of the decimals. Other writers leave a number there.
  const clipper = fieldsIn(head.subarray(0, length), decode, true);
  const fields = endOf(clipper) <= recordLength ? clipper : stated;
  // A record may be padded after its last field.
  if (fields.length === 0 || endOf(fields) > recordLength) throw broken('its fields do not add up to a record');
  return { fields, length, recordLength, records: head.readUInt32LE(HEADER.records) };
}

const endOf = (fields: Field[]): number => fields.reduce((sum, { length }) => sum + length, 1);

function fieldsIn(head: Buffer, decode: Decode, hasLongTexts: boolean): Field[] {
  const fields: Field[] = [];
  let [start, nullBits] = [1, 0];
  for (let at = HEADER.fields; head[at] !== END_OF_FIELDS; at += FIELD.end) {
    if (at + FIELD.end >= head.length) throw broken('its list of fields never ends');
    const type = String.fromCharCode(head.readUInt8(at + FIELD.type));
    const decimals = head.readUInt8(at + FIELD.decimals);
    const size =
      type === 'C' && hasLongTexts ? head.readUInt16LE(at + FIELD.length) : head.readUInt8(at + FIELD.length);
    const nullBit = type !== NULL_FLAGS && head.readUInt8(at + FIELD.flags) & NULLABLE ? nullBits++ : undefined;
    fields.push({ name: decode(head.subarray(at, at + FIELD.type)), type, start, length: size, decimals, nullBit });
    start += size;
  }
  return fields;
}

async function* readRows(bytes: InputFile['bytes'], header: Header, decode: Decode): AsyncGenerator<string[][]> {
  const { recordLength, records } = header;
  const flags = header.fields.find(({ type }) => type === NULL_FLAGS);
  const fields = header.fields.filter(({ type }) => type !== NULL_FLAGS);
  const cellOf = (record: Buffer, field: Field): string => {
    const bit = field.nullBit ?? 0;
    const isNull = flags && field.nullBit !== undefined && (record[flags.start + (bit >> 3)] ?? 0) & (1 << (bit & 7));
    return isNull ? '' : cellText(record.subarray(field.start, field.start + field.length), field, decode);
  };
  let [rest, at, count] = [Buffer.alloc(0), header.length, 0];
  for await (const chunk of bytes()) {
    rest = Buffer.concat([rest, chunk]);
    const rows: string[][] = [];
    for (; count < records && at + recordLength <= rest.length; count++) {
      const record = rest.subarray(at, (at += recordLength));
      if (record[0] !== DELETED) rows.push(fields.map((field) => cellOf(record, field)));
    }
    // What follows the end mark is slack. Without that mark, a whole record there would be lost.
    if (count === records && rest.length - at >= recordLength && rest[at] !== END_OF_FILE && rest[at] !== 0) {
      throw broken(`it holds more than the ${records} records that it states`);
    }
    [rest, at] = [rest.subarray(at, at + recordLength), Math.max(0, at - rest.length)];
    yield rows;
  }
  if (count < records) throw broken(`it holds ${count} of its ${records} records`);
}

function cellText(bytes: Buffer, { name, type, length }: Field, decode: Decode): string {
  switch (type) {
    case 'C':
      return decode(bytes);
    case 'N':
    case 'F':
      return numberText(decode(bytes));
    case 'D':
      return decode(bytes)
        .replace(/^0+$/, '')
        .replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3');
    case 'L':
      return /[TY]/i.test(decode(bytes)) ? 'TRUE' : /[FN]/i.test(decode(bytes)) ? 'FALSE' : '';
  }
  switch (`${type}${length}`) {
    case 'I4':
      return String(bytes.readInt32LE());
    case 'B8':
      return doubleText(bytes.readDoubleLE());
    case 'Y8':
      return decimalText(bytes.readBigInt64LE(), 4);
    case 'T8':
      return timestampText(bytes);
  }
  if (bytes.every((byte) => byte === 0 || byte === 0x20 || (byte === 0x30 && length === 10))) return '';
  const cause = 'MGPB'.includes(type) ? 'keeps its values in a separate memo file' : `is of type "${excerpt(type)}"`;
  throw sourceError(
    'wrong_format',
    `Field ${excerpt(name)} ${cause}, which Landfall does not read. Use a copy saved as .csv.`,
  );
}

function numberText(stored: string): string {
  // A missing number is written as asterisks.
  if (/^(?:\*+|-?nan)$/i.test(stored)) return '';
  // GDAL prints a double to more digits than it has: 1234.5678 as 1234.567800000000034.
  const hasNoise = stored.length > 16 && /\.\d*[1-9]/.test(stored) && stored.replace(/^[-0.]+|\.|0+$/g, '').length > 15;
  return hasNoise && fitsType(stored, 'number') ? String(Number(stored)) : stored;
}

/** A Julian day, and milliseconds since midnight. */
function timestampText(bytes: Buffer): string {
  if (bytes.every((byte) => byte === 0 || byte === 0x20)) return '';
  const time = new Date((bytes.readInt32LE() - JULIAN_DAY_OF_1970) * DAY + bytes.readInt32LE(4));
  if (Number.isNaN(time.getTime())) throw broken('a time is not valid');
  return time.toISOString().replace(/(?:\.000)?Z$/, '');
}
