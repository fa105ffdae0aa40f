// Pages of csv, tsv or text. They are read more strictly than a file: a row that was taken for a note, or a header that
// was taken for a row, would shift every offset after it.
import { decode } from '../../convert/readers/decode.ts';
import { DELIMITER_SAMPLE_LENGTH } from '../../convert/readers/delimiter.ts';
import type { Row } from '../../convert/readers/grid.ts';
import { wordsOf } from '../../convert/readers/reader.ts';
import { read as readText } from '../../convert/readers/text.reader.ts';
import { sourceError } from '../../errors.ts';
import type { Entry } from '../../manifest/entry-schema.ts';
import { saysRowsWereCut } from '../../table/cut-notes.ts';
import { uniqueNames } from '../../table/names.ts';
import { counted, excerpt } from '../../text.ts';

const CHUNK_BYTES = 256 * 1024;

const MARKUP = /^<[?!a-z]/i;
const JSON_TEXT = /^(?:\{\s*["}]|\[\s*[[{"\]])/;

/** A page's rows in batches, each row as wide as the header. An empty body gives none. `cutNote` is a line outside the rows that says that some are missing. */
export async function* textRows(
  bytes: () => AsyncIterable<Uint8Array>,
  entry: Entry,
): AsyncIterable<{ header: string[]; rows: string[][]; cutNote: string | undefined }> {
  const { header_row: headerRow, data_rows: range } = entry;
  let header: string[] | undefined;
  let [hasEnded, endsUnnamed] = [false, false];

  const paging = entry.api?.pagination?.type ?? 'none';

  /** The API counts a record whose values are all null, so a walk must too. A blank line is no such row. */
  const isNullRow = (cells: string[]): boolean => paging !== 'none' && cells.length >= (header?.length ?? Infinity);

  function isData({ number, cells }: Row): boolean {
    if (hasEnded || !(cells.some(Boolean) || isNullRow(cells))) return false;
    if (!header && headerRow !== 0) {
      const isHeader = typeof headerRow === 'number' ? number === headerRow : !isComment(cells);
      if (isHeader) [header, endsUnnamed] = [uniqueNames(cells), !cells.at(-1)];
      return false;
    }
    if (number < (range?.first ?? 0)) return false;
    hasEnded = number > (range?.last ?? Infinity) || Boolean(range?.before && cells[0]?.startsWith(range.before));
    if (hasEnded) return false;
    header ??= uniqueNames(cells.map(() => ''));
    // Some writers end every row with the delimiter.
    if (cells.length < header.length || cells.slice(header.length).some(Boolean)) throw ragged(number, cells, header);
    return true;
  }

  let first: Row | undefined;
  let endsInNull = false;
  let cutNote: string | undefined;
  for await (const batch of await cellsOf(bytes, entry)) {
    first ??= batch.find(({ cells }) => cells.some(Boolean));
    const rows: string[][] = [];
    for (const row of batch) {
      if (isData(row)) rows.push(row.cells);
      else cutNote ??= [row.cells.join(',')].find(saysRowsWereCut);
    }
    if (!header) continue;
    if (rows.length > 0) endsInNull = header.length === 1 && !rows.at(-1)?.[0];
    // A delimiter that ends the header and every row makes no column.
    const last = header.length - 1;
    const hasSpare = endsUnnamed && rows.every((cells) => !cells[last]);
    yield { header: hasSpare ? header.slice(0, last) : header, rows, cutNote };
  }
  if (endsInNull && !hasEnded && (await endsInBlankLine(bytes(), entry))) {
    throw sourceError(
      'wrong_shape',
      'The page has one column and ends in a blank line, which may or may not be a row. Ask for a second column.',
    );
  }
  if (first && !header && typeof headerRow === 'number' && headerRow > 0) {
    const start = excerpt(first.cells.join(' '));
    throw sourceError('wrong_shape', `The response has no header in row ${headerRow}. It starts "${start}".`);
  }
}

async function endsInBlankLine(bytes: AsyncIterable<Uint8Array>, { encoding }: Entry): Promise<boolean> {
  let end = '';
  for await (const text of decode(bytes, encoding)) end = (end + text).slice(-1000);
  return !end.replace(/\r?\n$|\r$/, '').endsWith('"');
}

/** Excel's `sep=` line is one too. A header may itself start with `#`, as the name of a column of row numbers. */
export const isComment = ([first = '', ...others]: string[]): boolean =>
  /^sep=.?$/i.test(first) ||
  (first.startsWith('#') && (first.startsWith('# ') || first.startsWith('##') || !others.some(Boolean)));

export async function cellsOf(
  bytes: () => AsyncIterable<Uint8Array>,
  entry: Entry,
): Promise<AsyncIterable<Row[]> | Iterable<Row[]>> {
  let sample = '';
  for await (const text of decode(bytes(), entry.encoding))
    if ((sample += text).length >= DELIMITER_SAMPLE_LENGTH) break;
  sample = sample.slice(0, DELIMITER_SAMPLE_LENGTH);
  const start = sample.trimStart();
  const other = MARKUP.test(start) ? 'an HTML or XML page' : JSON_TEXT.test(start) ? 'JSON' : undefined;
  if (other) {
    throw sourceError(
      'wrong_format',
      `Expected ${entry.expected_format}, but the response is ${other} ("${wordsOf(start)}"). Check the address and any key, or add a rule for this reply.`,
    );
  }
  const path = (): Promise<string> => Promise.reject(new Error('Text is read as a stream'));
  const contents = await readText({ format: 'text', bytes, sample, path, parts: [] }, entry, '');
  return 'grid' in contents ? contents.grid.rows() : [];
}

export async function* inChunks(bytes: Buffer): AsyncIterable<Uint8Array> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}

const ragged = (number: number, cells: string[], header: string[]): Error =>
  sourceError(
    'ragged_row',
    `Row ${number} has ${counted(cells.length, 'cell')}, and the header has ${header.length}: "${excerpt(cells.join(' '), 80)}". If pages have titles or notes, set header_row or data_rows.before. Otherwise the reply is damaged.`,
  );

const SAYS_FAILURE =
  /^\W*(error|fatal|sorry)\b ?[:,!\d]|\b(rate limit|(limit|quota) (is |was |has been )?(exceeded|reached|spent)|too many requests|try (again|later)|(service|server|temporarily) (is )?(unavailable|busy)|timed out|server error|bad gateway|access denied|(under|for) maintenance)\b/i;

/** A few lines that tell of a failure. Prose has a space after its commas, and a table has none. */
export function isMessageBody(bytes: Buffer): boolean {
  const text = bytes.length < 1000 ? bytes.toString() : '';
  return SAYS_FAILURE.test(text) && !/\t|[,;|]\S/.test(text);
}

/**
 * Any line of text is a valid header, so an error message under 200 would pass for a page, and a page without a header
 * would lose its first row. `known` has the header of the walk's first page, and that of the walk before.
 */
export function checkHeader(
  header: string[],
  rows: number,
  known: { header?: string[] | undefined; earlier_header?: string[] | undefined },
  entry: Entry,
): void {
  const refusal = (cause: string): Error =>
    sourceError('wrong_shape', `The response starts "${excerpt(header.join(', '))}", ${cause}`);
  const other = known.header ?? known.earlier_header;
  if (other) {
    const names = new Set(other);
    const shared = header.filter((name) => names.has(name)).length;
    // Another query may well give other columns, but hardly none of the same.
    const isAlike = shared > (known.header ? Math.min(header.length, other.length) / 2 : 0);
    if (entry.header_row === 0 ? header.length === other.length : isAlike) return;
    throw refusal(
      `and an earlier page "${excerpt(other.join(', '), 80)}". Each page must have the header. For a message, add a rule.`,
    );
  }
  const declared = [...(entry.primary_key ?? []), ...Object.keys(entry.columns ?? {})];
  if (header.some((name) => declared.includes(name))) return;
  const line = header.join(', ');
  const isProse = rows === 0 && (header.length === 1 || /^(error|fail|sorry)\b|[.!]$/i.test(line));
  if (isProse || (header.length <= (rows === 0 ? 3 : 1) && SAYS_FAILURE.test(line)))
    throw refusal('which reads as a message and not as a header. If it means "no results", add a rule for it.');
}
