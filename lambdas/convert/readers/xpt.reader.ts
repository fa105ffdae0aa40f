// SAS transport files, versions 5 and 8: records of 80 bytes, with a header record before each section of each member.
import { checkLimit } from '../limits.ts';
import { bytesAt, type Cases, tableOfCases, type Variable } from './microdata/cases.ts';
import { Cursor } from './microdata/cursor.ts';
import { Texts } from './microdata/texts.ts';
import { CLOCK, DAY_OF_1960, DAYS_SINCE_1960, INTEGER, type Meaning, NUMBER, secondsSince } from './microdata/times.ts';
import type { Reader } from './reader.ts';
import type { Table } from './table.ts';

const RECORD = 80;
const SPACE = 0x20;
const HEADER = /^HEADER RECORD\*{7}(.{8})HEADER RECORD!{7}(.{32})$/s;
const NEXT_MEMBER = 'HEADER RECORD*******MEMB';
/** The description of one variable. Only version 8 has `longName`. */
const NAMESTR = { type: 0, length: 4, name: 8, label: 16, format: 56, width: 64, decimals: 66, longName: 88 };
const [NUMERIC, CHARACTER] = [1, 2];

interface Field {
  name: string;
  label: string;
  /** Such as DATE9. or 8.2, as a SAS program writes it. */
  format: string;
  isNumeric: boolean;
  start: number;
  length: number;
}

interface Member {
  name: string;
  fields: Field[];
  width: number;
  dataStart: number;
  cases: number;
}

export const read: Reader = async (input, settings) => {
  const path = await input.path();
  const file = new Cursor('SAS transport', path);
  file.isLittleEndian = false;
  if (file.size % RECORD !== 0) throw file.broken('its last record is not whole');
  file.skip(3 * RECORD);
  const texts = new Texts(settings.encoding);
  const members = [readMember(file, texts)];
  while (!file.isAtEnd) checkLimit('sheets', members.push(readMember(file, texts)), 'The file');

  const tableOf = ({ fields, width, dataStart, cases }: Member): Promise<Table> => {
    const variables = fields.map((field) => variableOf(field, texts));
    const data = (): AsyncIterable<Uint8Array> => bytesAt(path, dataStart, cases * width, settings);
    return tableOfCases({ variables, width, data, texts }, settings);
  };
  if (members[0] && members.length === 1) return { table: await tableOf(members[0]) };
  return {
    sheets: members.map((member) => ({
      name: member.name,
      grid: { rows: () => [[{ number: 1, cells: member.fields.map(({ name }) => name) }]] },
      table: () => tableOf(member),
    })),
  };
};

/** The name of a header record and the figures that follow it. Both are empty for any other record. */
function headerIn(record: Buffer): { section: string; figures: string } {
  const [, section = '', figures = ''] = HEADER.exec(record.toString('latin1')) ?? [];
  return { section: section.trim(), figures };
}

function readHeader(file: Cursor, start: string): ReturnType<typeof headerIn> {
  const header = headerIn(file.take(RECORD));
  if (!header.section.startsWith(start)) throw file.broken(`it lacks a header record ${start}`);
  return header;
}

function readMember(file: Cursor, texts: Texts): Member {
  const { section, figures } = readHeader(file, 'MEMB');
  const isVersion8 = section === 'MEMBV8';
  // VMS leaves out four bytes of padding.
  const namestrBytes = figures.slice(26, 30) === '0136' ? 136 : 140;
  readHeader(file, 'DSC');
  const name = texts.read(file.take(2 * RECORD), 8, isVersion8 ? 32 : 8);
  const count = Number(readHeader(file, 'NAM').figures.slice(0, 10));
  if (!Number.isInteger(count)) throw file.broken('it does not count its variables');
  checkLimit('columns', count, 'The table');
  const namestrs = file.over(file.take(Math.ceil((count * namestrBytes) / RECORD) * RECORD));
  let width = 0;
  const fields = Array.from({ length: count }, () => {
    const field = fieldOf(namestrs.take(namestrBytes), width, isVersion8, texts);
    if (!field) throw file.broken('a variable has no valid type or length');
    width += field.length;
    return field;
  });
  if (isVersion8) readLongLabels(file, fields, texts);
  // Only version 8 counts its cases, and some writers leave the count at 0.
  const stated = Number(readHeader(file, 'OBS').figures.slice(0, 15));
  const dataStart = file.at;
  const hasNumbers = fields.some(({ isNumeric }) => isNumeric);
  return { name, fields, width, dataStart, cases: countCases(file, width, hasNumbers, isVersion8 ? stated : 0) };
}

function fieldOf(namestr: Buffer, start: number, isVersion8: boolean, texts: Texts): Field | undefined {
  const [type, length] = [namestr.readUInt16BE(NAMESTR.type), namestr.readUInt16BE(NAMESTR.length)];
  if (type === NUMERIC ? length < 2 || length > 8 : type !== CHARACTER || length === 0) return undefined;
  const [width, decimals] = [NAMESTR.width, NAMESTR.decimals].map((at) => namestr.readUInt16BE(at) || '');
  const format = `${texts.read(namestr, NAMESTR.format, 8)}${width}.${decimals}`;
  return {
    name: (isVersion8 && texts.read(namestr, NAMESTR.longName, 32)) || texts.read(namestr, NAMESTR.name, 8),
    label: texts.read(namestr, NAMESTR.label, 40),
    format: format === '.' ? '' : format,
    isNumeric: type === NUMERIC,
    start,
    length,
  };
}

/** Labels past 40 bytes are in a section of their own. LABELV9 has the long names of formats there as well. */
function readLongLabels(file: Cursor, fields: Field[], texts: Texts): void {
  const hasFormats = file.accept('HEADER RECORD*******LABELV9 ');
  if (!hasFormats && !file.accept('HEADER RECORD*******LABELV8 ')) return;
  file.skip(RECORD - (file.at % RECORD));
  // Writers spell the count of labels in several ways, so the section is read up to the next header.
  const start = file.at;
  while (!headerIn(file.take(RECORD)).section);
  const length = file.at - RECORD - start;
  file.at = start;
  const labels = file.over(file.take(length));
  while (!labels.accept(' '.repeat(Math.min(RECORD, labels.size - labels.at)))) {
    const field = fields[labels.uint(2) - 1];
    const lengths = Array.from({ length: hasFormats ? 4 : 2 }, () => labels.uint(2));
    const [, label, format] = lengths.map((size) => texts.read(labels.take(size)));
    if (field) Object.assign(field, { label: label || field.label, format: format || field.format });
  }
}

/** The cases run on to the next member, and spaces fill their last record. Leaves the cursor at that member. */
function countCases(file: Cursor, width: number, hasNumbers: boolean, stated: number): number {
  const start = file.at;
  let filled = 0;
  for (let next = -1; next === -1 && !file.isAtEnd;) {
    const from = file.at;
    const records = file.take(Math.min(file.size - from, 4096 * RECORD));
    do next = records.indexOf(NEXT_MEMBER, next + 1, 'latin1');
    while (next !== -1 && next % RECORD !== 0);
    if (next !== -1) file.at = from + next;
    const last = records.subarray(0, file.at - from).findLastIndex((byte) => byte !== SPACE);
    if (last !== -1) filled = from - start + last + 1;
  }
  if (width === 0) return 0;
  const length = file.at - start;
  // A case of texts alone may be all spaces. It counts unless it could be the padding.
  const least = Math.max(Math.ceil(filled / width), hasNumbers ? 0 : Math.floor((length - RECORD) / width) + 1);
  const cases = stated || least;
  const padding = length - cases * width;
  if (cases >= least && padding >= 0 && padding <= RECORD && Number.isInteger(cases)) return cases;
  throw file.broken(stated ? `it does not hold the ${stated} cases that it states` : 'its last case is not whole');
}

// oxfmt-ignore
const MEANINGS: [names: RegExp, meaning: Meaning][] = [
  [/^(?:DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|(?:[BE]|IS)8601(?:D[NTXZ]|LX)|NLDATM.*|EURDFDT)$/, secondsSince(DAY_OF_1960, 'datetime')],
  [/^(?:(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DATE|DAY|DOWNAME|JUL(?:DAY|IAN)|MON(?:NAME|TH|YY)|QTRR?|YEAR|YYMON)$/, DAYS_SINCE_1960],
  [/^(?:W(?:EEK|ORD)DAT[EX]|WEEKDAY|(?:YY)?WEEK[UVW]|(?:[BE]|IS)8601DA|NLDATE.*|EURDF(?:D[DEN]|DWN|M[NY]|W[DK]X)|MINGUO|NENGO)$/, DAYS_SINCE_1960],
  [/^(?:TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|(?:[BE]|IS)8601(?:T[MZ]|LZ)|NLTIM(?:E|AP))$/, CLOCK],
];

function meaningOf(format: string): Meaning {
  if (/^(?:F|Z|COMMA)?\d+\.$/i.test(format)) return INTEGER;
  const name = format.toUpperCase().replace(/[\d.]{1,20}$/, '');
  return MEANINGS.find(([names]) => names.test(name))?.[1] ?? NUMBER;
}

/** A missing value has no fraction, and one of these characters in place of its exponent. */
const MISSING = Array.from({ length: 256 }, (_, byte) => {
  const kind = String.fromCharCode(byte);
  return kind === '.' ? '' : /[A-Z_]/.test(kind) ? `.${kind}` : undefined;
});

/** By an IBM float's first byte (a sign, and an exponent of 16 biased by 64), what its 56-bit fraction is multiplied by. */
const SCALES = Float64Array.from(
  { length: 256 },
  (_, byte) => (byte & 0x80 ? -1 : 1) * 2 ** (4 * (byte & 0x7f) - 4 * 64 - 56),
);

function variableOf({ isNumeric, start, length, ...described }: Field, texts: Texts): Variable {
  if (!isNumeric)
    return { ...described, type: 'string', cell: ({ bytes }, at) => texts.read(bytes, at + start, length) };
  const { type, spell } = meaningOf(described.format);
  // A short number has lost the last bytes of its fraction.
  const lost = 256 ** (8 - length);
  const fractionOf = ({ view, bytes }: Cases, at: number): number =>
    length === 8
      ? (view.getUint32(at) & 0xffffff) * 2 ** 32 + view.getUint32(at + 4)
      : bytes.readUIntBE(at + 1, length - 1) * lost;
  return {
    ...described,
    type,
    cell(cases, at) {
      const first = cases.view.getUint8(at + start);
      const fraction = fractionOf(cases, at + start);
      if (fraction === 0 && MISSING[first] !== undefined) return '';
      const value = fraction * (SCALES[first] ?? 0);
      return spell(value) ?? String(value);
    },
    flag: (cases, at) => (fractionOf(cases, at + start) === 0 && MISSING[cases.view.getUint8(at + start)]) || '',
  };
}
