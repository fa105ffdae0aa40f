// Excel's binary workbook. Its package is that of an .xlsx, and only the members' own spelling differs.
import type { ZipMember } from '../containers/zip.ts';
import { checkLimit, LIMITS, MAX_COLUMNS } from '../limits.ts';
import { type Merge, touchesRows } from './grid.ts';
import type { Reader } from './reader.ts';
import { type BinaryLookups, readLookups } from './xlsb/lookups.ts';
import { eachRecord, type RecordReader, recordsOf } from './xlsb/records.ts';
import { sheetRows } from './xlsb/sheet.ts';
import { type Dialect, type Index, openPackage } from './xlsx/package.ts';
import type { LinkedRange } from './xlsx/sheet-facts.ts';
import { brokenWorkbook } from './workbook.ts';

const RECORD = {
  columns: 60,
  rows: 145,
  dimension: 148,
  properties: 153,
  sheet: 156,
  calculation: 157,
  merge: 176,
  link: 494,
};

const BINARY: Dialect<BinaryLookups> = {
  workbook: 'xl/workbook.bin',
  readIndex,
  readLookups,
  rows: sheetRows,
  readMerges,
  readLinks,
  readColumns,
};

export const read: Reader = async ({ members }) => ({ sheets: await openPackage(members, BINARY) });

async function readIndex(workbook: ZipMember): Promise<Index> {
  const index: Index = { listed: [], is1904: false, asksToCalculate: false };
  await eachRecord(workbook, {
    [RECORD.properties]: (record) => (index.is1904 = (record.uint(1) & 1) > 0),
    [RECORD.calculation]: (record) => (index.asksToCalculate = (record.take(25).readUInt8(24) & 1) > 0),
    [RECORD.sheet](record) {
      const [state, , id, name] = [record.uint(4), record.uint(4), record.text(), record.text()];
      checkLimit('sheets', index.listed.push({ name: name.trim(), hidden: state !== 0, id }), 'The workbook');
    },
  });
  if (index.listed.length === 0) throw brokenWorkbook('it lists no sheet');
  return index;
}

const rangeIn = (record: RecordReader): Merge => ({
  top: record.uint(4) + 1,
  bottom: record.uint(4) + 1,
  left: Math.min(record.uint(4), MAX_COLUMNS - 1),
  right: Math.min(record.uint(4), MAX_COLUMNS - 1),
});

async function readMerges(sheet: ZipMember, firstRow: number, lastRow: number): Promise<Merge[]> {
  const merges: Merge[] = [];
  await eachRecord(sheet, {
    [RECORD.merge](record) {
      const merge = rangeIn(record);
      if (touchesRows(merge, firstRow, lastRow) && merges.length <= LIMITS.columns.max) merges.push(merge);
    },
  });
  return merges;
}

async function readLinks(sheet: ZipMember, targets: Map<string | undefined, string>): Promise<LinkedRange[]> {
  const links: LinkedRange[] = [];
  await eachRecord(sheet, {
    [RECORD.link](record) {
      const [range, id, place] = [rangeIn(record), record.text(), record.text()];
      const link = (targets.get(id) ?? '') + (place ? `#${place}` : '');
      checkLimit('links', links.push({ ...range, link }), 'The sheet');
    },
  });
  return links;
}

async function readColumns(sheet: ZipMember): Promise<{ claimedWidth: number; hidden: number[] }> {
  const columns = { claimedWidth: 0, hidden: [] as number[] };
  for await (const records of recordsOf(sheet)) {
    while (records.next()) {
      if (records.type === RECORD.rows) return columns;
      if (records.type === RECORD.dimension) columns.claimedWidth = rangeIn(records).right + 1;
      if (records.type !== RECORD.columns) continue;
      const data = records.take(17);
      const first = Math.max(data.readUInt32LE(0), (columns.hidden.at(-1) ?? -1) + 1);
      const last = data.readUInt8(16) & 1 ? Math.min(data.readUInt32LE(4), MAX_COLUMNS - 1) : -1;
      for (let at = first; at <= last; at++) columns.hidden.push(at);
    }
  }
  return columns;
}
