// The styles and shared strings of an .xlsb workbook.
import type { ZipMember } from '../../containers/zip.ts';
import { checkLimit } from '../../limits.ts';
import type { Font, Run } from '../cell.ts';
import type { CellStyle } from '../grid.ts';
import { CENTRED_ACROSS, type FontChanges, fontIn, runsOf } from '../xls/records.ts';
import type { Lookups } from '../xlsx/cell-values.ts';
import { formatsOf, type StyleLists } from '../xlsx/styles.ts';
import { eachRecord, type RecordReader } from './records.ts';

const RECORD = { string: 19, font: 43, numberFormat: 44, border: 46, xf: 47, cellXfs: 617, endOfCellXfs: 618 };
const SIDES = ['borderTop', 'borderBottom', 'borderLeft', 'borderRight'] as const;

export interface BinaryLookups extends Lookups {
  /** Rich text names its fonts by their index. */
  fonts: Font[];
}

export async function readLookups(
  members: { styles: ZipMember | undefined; strings: ZipMember | undefined },
  is1904: boolean,
): Promise<BinaryLookups> {
  for (const member of Object.values(members)) checkLimit('workbookMemberBytes', member?.size ?? 0, 'The workbook');
  const lists = await readStyleLists(members.styles);
  const strings: Lookups['strings'] = [];
  const addString = (record: RecordReader): void =>
    checkLimit('sharedStrings', strings.push(richText(record, lists.fonts)), 'The workbook');
  if (members.strings) await eachRecord(members.strings, { [RECORD.string]: addString });
  return { strings, formats: formatsOf(lists, is1904), fonts: lists.fonts };
}

export function richText(record: RecordReader, fonts: Font[]): string | Run[] {
  const [flags, text] = [record.uint(1), record.text()];
  const changes: FontChanges = [];
  for (let left = flags & 1 ? record.uint(4) : 0; left > 0; left--) changes.push([record.uint(2), record.uint(2)]);
  return changes.length > 0 ? runsOf(text, changes, fonts) : text;
}

async function readStyleLists(member: ZipMember | undefined): Promise<StyleLists> {
  const lists: StyleLists = { patterns: new Map(), fonts: [], borders: [], xfs: [] };
  if (!member) return lists;
  // Named styles have XFs too, in a list of their own.
  let isOfCells = false;
  await eachRecord(member, {
    [RECORD.numberFormat]: (record) => lists.patterns.set(record.uint(2), record.text()),
    [RECORD.font]: (record) => lists.fonts.push(fontIn(record.take(8), 4)),
    [RECORD.border]: (record) => lists.borders.push(bordersIn(record.take(41))),
    [RECORD.cellXfs]: () => (isOfCells = true),
    [RECORD.endOfCellXfs]: () => (isOfCells = false),
    [RECORD.xf]: (record) => isOfCells && lists.xfs.push(xfIn(record.take(13))),
  });
  return lists;
}

/** After one byte of flags, each side takes ten bytes, of which the first is the line's style. */
const bordersIn = (data: Buffer): CellStyle =>
  Object.fromEntries(SIDES.filter((_, at) => data[1 + 10 * at]).map((side) => [side, true]));

const xfIn = (data: Buffer): StyleLists['xfs'][number] => ({
  numberFormat: data.readUInt16LE(2),
  font: data.readUInt16LE(4),
  border: data.readUInt16LE(8),
  indent: data.readUInt8(11),
  centredAcross: (data.readUInt8(12) & 7) === CENTRED_ACROSS,
});
