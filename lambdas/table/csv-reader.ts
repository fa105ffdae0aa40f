import { TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { piecesOf } from '../disk.ts';
import { pipelineError } from '../errors.ts';

/** Reads back what `CsvWriter` wrote, exactly and in batches, header included. Not for a source's files. */
export async function* readCanonicalCsv(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string[][]> {
  for await (const lines of readCanonicalLines(bytes)) yield lines.map((line) => cellsOf(line));
}

/** The lines under the header. */
export async function* readDataLines(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  let batches = 0;
  for await (const lines of readCanonicalLines(bytes)) yield batches++ === 0 ? lines.slice(1) : lines;
}

/** Each row as it is written, without its LF. */
export function readCanonicalLines(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  return linesOf(bytes, (piece) => decoder.decode(piece, { stream: piece !== undefined }));
}

/** The same with one character for each byte, which is much quicker where only their lengths matter. */
export const readUndecodedLines = (bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> =>
  linesOf(bytes, (piece) =>
    piece ? Buffer.from(piece.buffer, piece.byteOffset, piece.length).toString('latin1') : '',
  );

async function* linesOf(
  bytes: AsyncIterable<Uint8Array>,
  decode: (piece?: Uint8Array) => string,
): AsyncGenerator<string[]> {
  let rest = '';
  for await (const chunk of bytes) {
    for (const piece of piecesOf(chunk)) {
      const lines: string[] = [];
      const text = rest + decode(piece);
      rest = text.slice(scanLines(text, lines));
      if (lines.length > 0) yield lines;
    }
  }
  if (rest + decode() !== '') {
    throw pipelineError('damaged_table', 'A stored CSV ends in the middle of a row. A replay rebuilds it.');
  }
}

/** Adds the whole rows in `text`, and returns where the unfinished one starts. */
function scanLines(text: string, lines: string[]): number {
  let at = 0;
  let quote: number | undefined;
  for (;;) {
    let end = text.indexOf('\n', at);
    if (end === -1) return at;
    // Placed before the loop, V8 may move this search into it, and scan a text without quotes again for each line.
    quote ??= text.indexOf('"', at);
    // A line end between a pair of quotes belongs to the cell.
    while (quote !== -1 && quote < end) {
      const close = text.indexOf('"', quote + 1);
      if (close > end) end = text.indexOf('\n', close);
      if (close === -1 || end === -1) return at;
      quote = text.indexOf('"', close + 1);
    }
    lines.push(text.slice(at, end));
    at = end + 1;
  }
}

/** Splits a row only if it is asked to, and at least as far as `max` cells. */
export type CellsOfRow = (max?: number) => string[];

/** The cells of a row, or only the first `max`. */
export function cellsOf(line: string, max?: number): string[] {
  if (!line.includes('"')) return line.split(',', max);
  const cells: string[] = [];
  for (let at = 0; at <= line.length && cells.length !== max;) {
    const isQuoted = line[at] === '"';
    let close = isQuoted ? line.indexOf('"', at + 1) : at;
    const hasQuotes = isQuoted && line[close + 1] === '"';
    if (hasQuotes) while (line[close + 1] === '"') close = line.indexOf('"', close + 2);
    const comma = line.indexOf(',', Math.max(at, close));
    const end = comma === -1 ? line.length : comma;
    const cell = isQuoted ? line.slice(at + 1, close) : line.slice(at, end);
    cells.push(hasQuotes ? cell.replaceAll('""', '"') : cell);
    at = end + 1;
  }
  return cells;
}
