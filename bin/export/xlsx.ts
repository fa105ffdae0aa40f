import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import ExcelJS from 'exceljs';
import type { WrittenTable } from '../../lambdas/convert/rewrite.ts';
import { configError } from '../../lambdas/errors.ts';
import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import { readCanonicalCsv } from '../../lambdas/table/csv-reader.ts';
import { counted, excerpt } from '../../lambdas/text.ts';
import { provenanceOf, type Selection } from './selection.ts';
import { typedTable } from './typed-table.ts';
import { type SheetCell, sheetCell, textCell } from './xlsx-cells.ts';

/** Below the header. */
const MAX_ROWS = 1_048_575;
const MAX_COLUMNS = 16_384;
const MAX_CELL_LENGTH = 32_767;
const HEADING = { numFmt: '@', font: { name: 'Calibri', size: 11, bold: true } };

/** exceljs has no backpressure. Its compressor takes a chunk for each turn of the event loop, so we leave it turns. */
const XML_PER_TURN = 8192;
const XML_PER_CELL = 60;

const refusal = (cause: string): Error =>
  configError('too_large_for_format', `${cause}. Export it as .csv or .parquet.`);

export async function* xlsxBytes(selection: Selection, scratch: string): AsyncIterable<Uint8Array> {
  const { rowCount, header } = selection;
  if (rowCount > MAX_ROWS || header.length > MAX_COLUMNS) {
    const size = (rows: number, columns: number): string => `${counted(rows, 'row')} of ${counted(columns, 'column')}`;
    throw refusal(`The table has ${size(rowCount, header.length)}, and a sheet holds ${size(MAX_ROWS, MAX_COLUMNS)}`);
  }
  const table = await typedTable(selection, scratch);
  const filename = join(scratch, 'table.xlsx');
  const workbook = new ExcelJS.stream.xlsx.WorkbookWriter({ filename, useStyles: true, useSharedStrings: false });
  workbook.creator = workbook.lastModifiedBy = 'Landfall';
  await writeData(workbook.addWorksheet('Data', { views: [{ state: 'frozen', ySplit: 1 }] }), table);
  await writeProvenance(workbook.addWorksheet('Provenance'), selection);
  await workbook.commit();
  yield* createReadStream(filename);
}

async function writeData(sheet: ExcelJS.Worksheet, { csv, columns }: WrittenTable): Promise<void> {
  let [row, unsent] = [0, 0];
  for await (const batch of readCanonicalCsv(createReadStream(csv.path))) {
    if (row === 0) sheet.columns = columns.map((_, at) => ({ width: widthOf(batch, at) }));
    for (const texts of batch) {
      const cells = columns.map(({ name, type }, at) => {
        const text = texts[at] ?? '';
        unsent += XML_PER_CELL + text.length;
        if (text.length > MAX_CELL_LENGTH) {
          const lengths = `${counted(text.length, 'character')}, and a cell holds ${counted(MAX_CELL_LENGTH, 'character')}`;
          throw refusal(`"${excerpt(name)}" in row ${row} has ${lengths}`);
        }
        if (row === 0) return heading(text);
        return text === '' ? undefined : sheetCell(text, type);
      });
      addRow(sheet, cells);
      row += 1;
      for (; unsent > 0; unsent -= XML_PER_TURN) await setImmediate();
    }
  }
  sheet.commit();
}

async function writeProvenance(sheet: ExcelJS.Worksheet, selection: Selection): Promise<void> {
  sheet.columns = [{ width: 16 }, { width: 110 }];
  addRow(sheet, [heading('Dataset'), textCell(datasetId(selection.dataset))]);
  addRow(sheet, [heading('Times'), textCell('A time that named a zone is shown in UTC.')]);
  for (const commit of await selection.commits()) {
    addRow(sheet, []);
    for (const [label, text] of provenanceOf(commit)) {
      addRow(sheet, [heading(label), textCell(excerpt(text, MAX_CELL_LENGTH - 1))]);
    }
  }
  sheet.commit();
}

const heading = (text: string): SheetCell => ({ ...textCell(text), style: HEADING });

function addRow(sheet: ExcelJS.Worksheet, cells: (SheetCell | undefined)[]): void {
  const row = sheet.addRow([]);
  for (const [at, cell] of cells.entries()) if (cell) Object.assign(row.getCell(at + 1), cell);
  row.commit();
}

/** Wide enough for the first rows, since a spreadsheet shows #### for a number or date that does not fit. */
const widthOf = (rows: string[][], at: number): number =>
  Math.min(60, rows.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), 10) + 2);
