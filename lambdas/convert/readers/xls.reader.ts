import { readFile, stat } from 'node:fs/promises';
import { type CellObject, read as readRecords, set_cptable, utils, type WorkBook, type WorkSheet } from '@e965/xlsx';
import * as codePages from '@e965/xlsx/dist/cpexcel.full.mjs';
import { codeOf, messageOf, sourceError } from '../../errors.ts';
import { excerpt } from '../../text.ts';
import { type Cell, cellOf, linked, RowStyles } from './cell.ts';
import { BATCH_CELLS, type Grid, type Row, touchesRows } from './grid.ts';
import type { Reader } from './reader.ts';
import { checkLimit, limitError, LIMITS } from '../limits.ts';
import { numberFormats, type WorkbookFormat, workbookFormat } from './number-format.ts';
import { withinSeconds } from './time-limit.ts';
import { compoundStreams } from './xls/compound-file.ts';
import { BookRecords, cellKey, runsOf, type SheetRecords } from './xls/records.ts';
import { lockedWorkbook } from './workbook.ts';

// Workbooks older than Excel 97 name a code page for their text.
set_cptable(codePages);

const FIRST_RECORD = 0x09;

/** The sheets of a legacy workbook. The format cannot be streamed, but holds at most 65,536 rows a sheet. */
export const read: Reader = async (file) => {
  const path = await file.path();
  checkLimit('xlsBytes', (await stat(path)).size, 'The workbook');
  const { book, records } = parse(await readFile(path));
  checkLimit('sheets', book.SheetNames.length, 'The workbook');
  const formatFor = formatReader(records, Boolean(book.Workbook?.WBProps?.date1904));
  const sheets = book.SheetNames.map((name, at) => ({
    name,
    hidden: Boolean(book.Workbook?.Sheets?.[at]?.Hidden),
    grid: gridOf(book.Sheets[name] ?? {}, at, records, formatFor),
  }));
  return { format: 'xls', sheets };
};

function parse(bytes: Buffer): { book: WorkBook; records: BookRecords } {
  const options = { dense: true, cellNF: true, cellText: false, cellFormula: false, cellHTML: false };
  // The library prints a line for each record that it does not know. Nothing else runs until it returns.
  const { error: print } = console;
  console.error = () => {};
  try {
    const seconds = LIMITS.xlsSeconds.max * Math.ceil(bytes.length / 2 ** 22);
    const readBook = (): ReturnType<typeof parse> => {
      const stream = recordsOf(bytes);
      return { records: new BookRecords(stream), book: readRecords(stream, options) };
    };
    return withinSeconds(seconds, readBook, () => limitError('xlsSeconds', 'The workbook'));
  } catch (error) {
    if (codeOf(error) === 'limit_exceeded') throw error;
    const cause = error instanceof RangeError || error instanceof TypeError ? 'it is damaged' : messageOf(error);
    if (/password|encrypt/i.test(cause)) throw lockedWorkbook();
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

type FormatReader = (xf: number | undefined, pattern: string) => WorkbookFormat;

function gridOf(sheet: WorkSheet, index: number, book: BookRecords, formatFor: FormatReader): Grid {
  const data: (CellObject[] | undefined)[] = sheet['!data'] ?? [];
  const merges = (sheet['!merges'] ?? []).map(({ s, e }) => ({ top: s.r + 1, bottom: e.r + 1, left: s.c, right: e.c }));
  let known: SheetRecords | undefined;
  const records = (): SheetRecords => (known ??= book.sheet(index));

  function cellAt(row: number, column: number): Cell {
    const { xfs, fontChanges, formulaLinks } = records();
    const stored = data[row]?.[column];
    const format = formatFor(xfs[row]?.[column], String(stored?.z ?? 'General'));
    const changes = fontChanges.get(cellKey(row, column));
    const whole = textOf(stored, format);
    const { text, style } = cellOf(changes ? runsOf(whole, changes, book.fonts) : whole, format);
    return { text, style: linked(style, stored?.l?.Target ?? formulaLinks.get(cellKey(row, column))) };
  }

  return {
    *rows() {
      const { xfs, hiddenRows, fault } = records();
      if (fault) throw fault;
      const styles = new RowStyles();
      let batch: Row[] = [];
      let size = 0;
      for (const [at, stored] of data.entries()) {
        if (!stored) continue;
        checkLimit('columns', stored.length, `Row ${at + 1}`);
        const width = Math.max(stored.length, xfs[at]?.length ?? 0);
        const cells: string[] = [];
        for (let column = 0; column < width; column++) {
          const { text, style } = cellAt(at, column);
          if (column < stored.length) cells.push(text);
          styles.set(column, style);
        }
        batch.push({ number: at + 1, cells, styles: styles.take(width), hidden: hiddenRows.has(at) || undefined });
        if ((size += width) < BATCH_CELLS) continue;
        yield batch;
        [batch, size] = [[], 0];
      }
      yield batch;
    },
    merges: async (first, last) => merges.filter((merge) => touchesRows(merge, first, last)),
    claimedWidth: async () => data.reduce((width, cells) => Math.max(width, cells?.length ?? 0), 0),
    hiddenColumns: async () => [...records().hiddenColumns],
    maxRows: book.maxRows,
  };
}

/** The number's pattern comes from SheetJS, which knows every version of the format. The rest comes from the XF. */
function formatReader({ xfs }: BookRecords, is1904: boolean): FormatReader {
  const numberFormatOf = numberFormats(is1904);
  const known = new Map<string, WorkbookFormat[]>();
  return (xf = xfs.length, pattern) => {
    let formats = known.get(pattern);
    if (!formats) known.set(pattern, (formats = []));
    return (formats[xf] ??= workbookFormat(xfs[xf]?.font ?? {}, numberFormatOf(pattern), xfs[xf]?.facts ?? {}));
  };
}

function textOf(cell: CellObject | undefined, { spell }: WorkbookFormat): string {
  if (cell?.v === undefined) return '';
  if (cell.t === 'b') return cell.v ? 'TRUE' : 'FALSE';
  if (cell.t === 'e') return String(utils.format_cell(cell));
  return (typeof cell.v === 'number' ? spell?.(cell.v) : undefined) ?? String(cell.v);
}
