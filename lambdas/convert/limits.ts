import { type LandfallError, sourceError } from '../errors.ts';

const MIB = 2 ** 20;
const GIB = 2 ** 30;

/** As many as a spreadsheet has. */
export const MAX_COLUMNS = 16_384;

/** Every limit on a file and its table. docs/reference/limits.md is made from these. */
export const LIMITS = {
  zipMembers: { max: 10_000, of: 'members in a ZIP' },
  memberBytes: { max: 64 * GIB, of: 'bytes in an unpacked file' },
  expansion: { max: 200, of: 'times its packed size for a large file' },
  nesting: { max: 3, of: 'archives, one inside another' },
  workbookMemberBytes: { max: 256 * MIB, of: "bytes in a workbook's shared strings, styles or index" },
  sharedStrings: { max: 10_000_000, of: 'shared strings in a workbook, or strLs in a Stata file' },
  styles: { max: 200_000, of: 'styles in an ODS or Excel 2003 workbook' },
  links: { max: 1_000_000, of: 'links in a sheet' },
  styleSheetLength: { max: 4_000_000, of: "characters in a page's style sheets" },
  sheets: { max: 1_000, of: 'sheets in a workbook, or tables in a page' },
  blocks: { max: 1_000, of: 'tables in a sheet' },
  nestedTables: { max: 32, of: 'tables, one inside another' },
  repeatedText: { max: 100_000_000, of: 'characters added by repeated rows, repeated columns and spans' },
  xlsBytes: { max: 64 * MIB, of: 'bytes in a legacy .xls workbook' },
  xlsSeconds: { max: 10, of: 'seconds for each 4 MiB of a legacy .xls workbook' },
  pdfBytes: { max: GIB, of: 'bytes in a PDF' },
  pdfPages: { max: 5_000, of: 'pages that are searched in a PDF' },
  pdfTables: { max: 2_000, of: 'tables in a PDF' },
  pdfWords: { max: 50_000, of: 'words on a page of a PDF' },
  pdfMemory: { max: 512 * MIB, of: 'bytes of memory for a page of a PDF' },
  pdfPageSeconds: { max: 20, of: 'seconds for a page of a PDF' },
  pdfSeconds: { max: 600, of: 'seconds for a PDF' },
  parquetFooterBytes: { max: 32 * MIB, of: 'bytes in a Parquet footer' },
  parquetValues: { max: 25_000_000, of: 'values in the Parquet pages that are read together' },
  parquetBytes: { max: 256 * MIB, of: 'bytes in the Parquet pages that are read together' },
  xmlDepth: { max: 100, of: 'XML elements, one inside another' },
  xmlNames: { max: 50_000, of: 'different paths of elements and attributes in XML' },
  xmlEntityText: { max: 10_000_000, of: 'characters added by the entities that XML declares' },
  xmlWaitingText: { max: 16_000_000, of: 'characters in XML records that wait for a later field of their parent' },
  cubeMetadata: { max: 16_000_000, of: "characters in a cube's labels, notes and groups" },
  sdmxKinds: { max: 100, of: 'kinds of group in SDMX-ML' },
  cubePieces: { max: 500_000, of: 'scattered runs of cells in a sparse cube' },
  recordBytes: { max: 64 * MIB, of: 'bytes in a dictionary or a block of a SAS, Stata or SPSS file' },
  valueLabels: { max: 1_000_000, of: 'value labels in an SPSS file' },
  labelLength: { max: 20_000_000, of: "characters in the labels of all a table's columns" },
  columns: { max: MAX_COLUMNS, of: 'columns' },
  sparseness: { max: 1_000, of: 'cells for each value in a large table of records, as when its keys are data' },
  cellLength: { max: 1_000_000, of: 'characters in a cell' },
  rowLength: { max: 8_000_000, of: 'characters in a row' },
  titleRows: { max: 500, of: 'filled rows above the header' },
  tableBytes: { max: 64 * GIB, of: 'bytes in a converted table' },
} as const;

/** A packed file smaller than this may expand by any factor. */
const LARGE_MEMBER_BYTES = 128 * MIB;

type Limit = keyof typeof LIMITS;

export function limitError(
  limit: Limit,
  subject: string,
  advice = 'Check that the file is whole and the right one, or split it',
): LandfallError {
  const { max, of } = LIMITS[limit];
  return sourceError(
    'limit_exceeded',
    `${subject} passes the limit of ${max.toLocaleString('en-US')} ${of}. ${advice}.`,
  );
}

export function checkLimit(limit: Limit, amount: number, subject: string, advice?: string): void {
  if (amount > LIMITS[limit].max) throw limitError(limit, subject, advice);
}

export function checkExpansion(size: number, packedSize: number, subject: string): void {
  checkLimit('memberBytes', size, subject);
  if (size > LARGE_MEMBER_BYTES) checkLimit('expansion', size / packedSize, subject);
}

/** A table smaller than this may be any multiple of its download, as when a workbook repeats one long text. */
const LARGE_TABLE_BYTES = 32 * GIB;

export function checkGrowth(tableBytes: number, downloadBytes: number): void {
  if (tableBytes > LARGE_TABLE_BYTES) checkLimit('expansion', tableBytes / downloadBytes, 'The table');
}

/** The limit on empty cells applies only above this size. */
const LARGE_TABLE_CELLS = 10_000_000;

export function checkSparseness(rows: number, columns: number, values: number): void {
  if (rows * columns > LARGE_TABLE_CELLS)
    checkLimit('sparseness', (rows * columns) / Math.max(rows, values), 'The table');
}

/** Passes on the chunks of one table, and refuses a table that grows past its limit. */
export function withTableLimit<Result>(write: (chunk: Uint8Array) => Result): (chunk: Uint8Array) => Result {
  let bytes = 0;
  return (chunk) => {
    checkLimit('tableBytes', (bytes += chunk.length), 'The table');
    return write(chunk);
  };
}
