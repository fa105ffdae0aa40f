import { readFile, stat } from 'node:fs/promises';
import { runInNewContext } from 'node:vm';
import { type CellObject, read as readRecords, set_cptable, utils, type WorkBook, type WorkSheet } from '@e965/xlsx';
import * as codePages from '@e965/xlsx/dist/cpexcel.full.mjs';
import { messageOf, sourceError } from '../../errors.ts';
import { excerpt } from '../../text.ts';
import { compoundStreams } from './compound-file.ts';
import { BATCH_CELLS, type Grid, type Row } from './grid.ts';
import type { Reader } from './reader.ts';
import { checkLimit, limitError, LIMITS } from '../limits.ts';
import { type NumberStyle, numberStyle } from './number-format.ts';

// Workbooks older than Excel 97 name a code page for their text.
set_cptable(codePages);

const FIRST_RECORD = 0x09;

/** The sheets of a legacy workbook. The format cannot be streamed, but holds at most 65,536 rows a sheet. */
export const read: Reader = async (file) => {
  const path = await file.path();
  checkLimit('xlsBytes', (await stat(path)).size, 'The workbook');
  const book = parse(await readFile(path));
  checkLimit('sheets', book.SheetNames.length, 'The workbook');
  const textOf = cellReader(Boolean(book.Workbook?.WBProps?.date1904));
  const sheets = book.SheetNames.map((name, at) => ({
    name,
    hidden: Boolean(book.Workbook?.Sheets?.[at]?.Hidden),
    grid: gridOf(book.Sheets[name] ?? {}, textOf),
  }));
  return { format: 'xls', sheets };
};

function parse(bytes: Buffer): WorkBook {
  const options = { dense: true, cellNF: true, cellText: false, cellFormula: false, cellHTML: false };
  // The library prints a line for each record that it does not know. Nothing else runs until it returns.
  const { error: print } = console;
  console.error = () => {};
  try {
    // A damaged file can send the library round in circles, and only `vm` can time out synchronous code.
    const timeout = LIMITS.xlsSeconds.max * 1000 * Math.ceil(bytes.length / 2 ** 22);
    return runInNewContext('parse()', { parse: () => readRecords(recordsOf(bytes), options) }, { timeout }) as WorkBook;
  } catch (error) {
    // The timeout's error belongs to the other context, so `instanceof` does not know it.
    if (messageOf(error).includes('timed out')) throw limitError('xlsSeconds', 'The workbook');
    const cause = error instanceof RangeError || error instanceof TypeError ? 'it is damaged' : messageOf(error);
    if (/password|encrypt/i.test(cause)) {
      throw sourceError('broken_workbook', 'The workbook is protected by a password. Use a copy saved without one.');
    }
    throw sourceError(
      'broken_workbook',
      `The legacy workbook cannot be read (${excerpt(cause, 60)}). Fetch it again, or tell its publisher.`,
    );
  } finally {
    console.error = print;
  }
}

/** The workbook's records, out of their container. The oldest workbooks have none. */
function recordsOf(file: Buffer): Buffer {
  if (file[0] === FIRST_RECORD) return file;
  const streams = compoundStreams(file);
  if (streams.has('encryptedpackage')) throw new Error('it is encrypted');
  const records = (streams.get('workbook') ?? streams.get('book'))?.();
  // Given anything else, the library would guess at another format.
  if (records?.[0] !== FIRST_RECORD || (records[1] ?? 0) > 8) throw new Error('this Office file holds no workbook');
  return records;
}

function gridOf(sheet: WorkSheet, textOf: (cell: CellObject | undefined) => string): Grid {
  const data: (CellObject[] | undefined)[] = sheet['!data'] ?? [];
  const merges = (sheet['!merges'] ?? []).map(({ s, e }) => ({ top: s.r + 1, bottom: e.r + 1, left: s.c, right: e.c }));
  return {
    *rows() {
      let batch: Row[] = [];
      let size = 0;
      for (const [at, cells] of data.entries()) {
        if (!cells) continue;
        checkLimit('columns', cells.length, `Row ${at + 1}`);
        batch.push({ number: at + 1, cells: Array.from(cells, textOf) });
        if ((size += cells.length) < BATCH_CELLS) continue;
        yield batch;
        [batch, size] = [[], 0];
      }
      yield batch;
    },
    merges: async (first, last) => merges.filter(({ top, bottom }) => top <= last && bottom >= first),
    claimedWidth: async () => data.reduce((width, cells) => Math.max(width, cells?.length ?? 0), 0),
  };
}

function cellReader(is1904: boolean): (cell: CellObject | undefined) => string {
  const styles = new Map<string, NumberStyle | undefined>();
  return (cell) => {
    if (cell?.v === undefined) return '';
    if (cell.t === 'b') return cell.v ? 'TRUE' : 'FALSE';
    if (cell.t === 'e') return String(utils.format_cell(cell));
    if (typeof cell.v !== 'number') return String(cell.v).trim();
    const pattern = String(cell.z ?? 'General');
    if (!styles.has(pattern)) styles.set(pattern, numberStyle(pattern, is1904));
    return styles.get(pattern)?.(cell.v) ?? String(cell.v);
  };
}
