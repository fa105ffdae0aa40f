// Cuts text that is lined up with spaces into cells. A row that does not line up is refused, never guessed at.
import { sourceError } from '../../../errors.ts';
import { excerpt } from '../../../text.ts';
import { type CellStyle, type Grid, type Row, touchesRows } from '../grid.ts';
import type { ReadSettings } from '../reader.ts';
import {
  type Alignment,
  type Column,
  endOfLabels,
  findColumns,
  isAmongLabels,
  nearest,
  placeOf,
  placesOf,
} from './columns.ts';
import { cutHead } from './head.ts';
import {
  adjoin,
  cellsAt,
  COMMENT,
  countsWideTwice,
  type Line,
  lineOf,
  numbersIn,
  phrasesOf,
  RULE,
  type Span,
  textIn,
  widened,
  type Word,
} from './lines.ts';

const SAMPLE_LINES = 3000;
const SAMPLE_LENGTH = 1_000_000;

/** `texts` gives the file's lines from the start, on every call. */
export async function alignedGrid(texts: () => AsyncIterable<string[]>, settings: ReadSettings): Promise<Grid> {
  const { first, last = Infinity, before } = settings.data_rows ?? {};
  const firstAllowed = first ?? Math.max(...[settings.header_row ?? 0].flat()) + 1;
  let [end, isWide] = [last, false];
  async function* lines(): AsyncGenerator<Line[]> {
    let number = 0;
    for await (const batch of texts())
      yield batch.map((text) => lineOf(++number, (isWide ? widened(text) : text).replace('\f', '')));
  }
  /** Another table further down may have other columns, so only the declared rows decide. */
  async function* linesToEnd(): AsyncGenerator<Line[]> {
    let hasStarted = false;
    for await (const batch of lines()) {
      for (const { number, text, hasCells } of before ? batch : []) {
        if (hasStarted && text.trim().startsWith(before ?? '')) end = Math.min(end, number - 1);
        hasStarted ||= hasCells && number >= firstAllowed;
      }
      yield batch.filter(({ number }) => number <= end);
      if ((batch.at(-1)?.number ?? 0) >= end) return;
    }
  }

  let [sample, length]: [Line[], number] = [[], 0];
  for await (const batch of linesToEnd()) {
    const wanted = batch.filter(({ number }) => number > firstAllowed - SAMPLE_LINES / 3);
    sample = sample.concat(wanted);
    length += wanted.reduce((sum, { text }) => sum + text.length, 0);
    if (sample.length >= SAMPLE_LINES || length >= SAMPLE_LENGTH) break;
  }
  isWide = countsWideTwice(sample);
  if (isWide) sample = sample.map(({ number, written }) => lineOf(number, widened(written)));
  const alignment = await findColumns(sample, firstAllowed, linesToEnd());
  if (!alignment) {
    throw sourceError(
      'needs_positions',
      "The cells are set apart by spaces, but do not line up in columns. Use `expected_format: fixed_width` with `positions` (--positions), or set `delimiter` (--delimiter) to ' '.",
    );
  }

  const { columns } = alignment;
  const start = startOfBody(sample, alignment);
  const body = sample.filter(({ number, text }) => number >= start && number <= alignment.last && !RULE.test(text));
  const head = cutHead(
    sample.filter(({ number }) => number < start),
    columns,
    body,
  );
  const margins = marginsOf(body, columns);
  const starts = startsOf(body, columns);
  const rowOf = (line: Line): Row => {
    const { number, text } = line;
    // A printed report repeats its header on every page.
    const known = head.cells.get(text.trimEnd());
    if (known || number < start || number > end) return { number, cells: known ? [...known] : [textIn(line)] };
    const cells = cutRow(line, alignment, starts);
    return { number, cells, styles: indentsOf(line, cells, margins, columns) };
  };
  return {
    async *rows(): AsyncGenerator<Row[]> {
      for await (const batch of lines()) yield batch.map(rowOf);
    },
    merges: async (top, bottom) => head.merges.filter((merge) => touchesRows(merge, top, bottom)),
    claimedWidth: async () => columns.length,
  };
}

/** Where the body starts: at the first row, or at the headings over it that stand among the labels. */
function startOfBody(sample: Line[], { columns, first, last }: Alignment): number {
  const isHeading = (line: Line): boolean => isAmongLabels(line, columns);
  // A line of two cells among the labels more likely names the columns, unless the body has such lines too.
  const hasPairs = sample.some((line) => line.number > first && line.number < last && line.hasCells && isHeading(line));
  const above = sample.filter(({ number, words }) => number < first && words.length > 0);
  const start = above.findLastIndex((line) => !isHeading(line) || (line.hasCells && !hasPairs)) + 1;
  return start > 0 ? (above[start]?.number ?? first) : first;
}

/** For each column of labels, where its leftmost label starts. Undefined if it is set flush right, and so has no indents. */
function marginsOf(body: Line[], columns: Column[]): (number | undefined)[] {
  const labels = columns.filter(({ start }) => start < endOfLabels(columns));
  return labels.map((_, at) => {
    const own = body.flatMap(({ words }) => phrasesOf(words).find((phrase) => placeOf(phrase, columns) === at) ?? []);
    const [starts, ends] = [new Set(own.map(({ start }) => start)), new Set(own.map(({ end }) => end))];
    return starts.size > Math.max(ends.size, 1) && ends.size <= 2 ? undefined : Math.min(...starts);
  });
}

/** The column of each place where a cell starts, in the lines that have several. */
function startsOf(body: Line[], columns: Column[]): Map<number, number> {
  const phrases = body.flatMap(({ words, hasCells }) => (hasCells ? phrasesOf(words) : []));
  return new Map(phrases.map((phrase) => [phrase.start, placeOf(phrase, columns)]));
}

/** The spaces before each label, which may be its indent. */
function indentsOf(
  { words }: Line,
  cells: string[],
  margins: (number | undefined)[],
  columns: Column[],
): Row['styles'] {
  let styles: CellStyle[] | undefined;
  const isAlone = cells.length === 1;
  for (const [at, margin] of margins.entries()) {
    if (margin === undefined || !cells[at]) continue;
    const spaces =
      ((isAlone || at === 0 ? words : phrasesOf(words).filter((phrase) => placeOf(phrase, columns) === at))[0]?.start ??
        0) - margin;
    if (spaces > 0) (styles ??= [])[at] = { spaces };
  }
  return styles;
}

/** A line from the first row on. One that is no row, such as a heading or a note, is a single cell. */
function cutRow(line: Line, { columns, last }: Alignment, starts: Map<number, number>): string[] {
  const { text, words } = line;
  if (COMMENT.test(text) && !words.some(({ isNumber }) => isNumber)) return [textIn(line)];
  const isPhrase = !line.hasCells && isAmongLabels(line, columns);
  // A note under the table may happen to break where a column of labels starts.
  if (isPhrase && line.number > last && words.length > 3) return [textIn(line)];
  const found = RULE.test(text) && !isMarkers(line, columns) ? undefined : placesOf(words, columns);
  const places = found?.map((place, at) => (place === -1 ? nearest(words[at] as Span, columns) : place));
  if (places && fits(line, places, found ?? [], columns)) return cellsAt(line, words, places);
  // A heading in a later column of labels may stand further left than the rows under it.
  const column = isPhrase && line.number < last ? starts.get(words[0]?.start ?? 0) : undefined;
  if (column) return [...Array<string>(column).fill(''), textIn(line)];
  return asProse(line, columns, last);
}

/** A line that does not fit the columns is one cell, or is refused if it looks like a row. */
function asProse(line: Line, columns: Column[], last: number): string[] {
  const { text, words } = line;
  const endsColumn = (word: Span): boolean => columns.some(({ end, isNumeric }) => isNumeric && end === word.end);
  const lastWord = words.at(-1);
  const endsInValue = lastWord?.isNumber === true && endsColumn(lastWord) && !COMMENT.test(text);
  const isInside = line.number <= last + 1;
  const isNumbers = line.hasCells && numbersIn(words) >= words.length / 2;
  if (!isNumbers && !(isInside && endsInValue) && !(line.number < last && line.hasCells)) return [textIn(line)];
  const positions = columns.map(({ start, end }) => `${start + 1}-${end}`).join(',');
  throw sourceError(
    'needs_positions',
    `Row ${line.number} does not line up with the columns at ${excerpt(positions, 200)}. Use \`expected_format: fixed_width\` with \`positions\` (--positions), or leave the row out with \`data_rows\` (--data-rows).`,
    { samples: [{ value: excerpt(textIn(line), 80) }] },
  );
}

/** Dashes in some of the columns mark missing values. A rule runs under all of them. */
const isMarkers = ({ words }: Line, columns: Column[]): boolean => words.length > 1 && words.length < columns.length;

/** Whether a line's words are cells of these columns, rather than prose that happens to break at the gaps. */
function fits({ text, words, hasCells }: Line, places: number[], exact: number[], columns: Column[]): boolean {
  const startsCell = (word: Word, at: number, column: Column): boolean => {
    if (hasCells || places[at] === 0) return hasCells || word.isNumber || !column.isNumeric;
    if (!column.isNumeric) return word.start === column.start;
    return word.isNumber && (at === 0 || Math.abs(word.end - column.end) <= 1 || word.start === column.start);
  };
  const continuesCell = (word: Word, previous: Word, at: number, column: Column): boolean => {
    if (!word.isNumber) return !column.isNumeric || previous.isNumber || hasCells;
    if (!adjoin(previous, word)) return !previous.isNumber && exact[at] !== -1;
    // Two numbers in one cell are two cells that have shifted, unless the space marks thousands.
    const isThousands = /^\d{3}(?!\d)/.test(text.slice(word.start, word.end));
    return !previous.isNumber || !column.isNumeric || column.isJoined || isThousands;
  };
  return words.every((word, at) => {
    const [previous, column] = [words[at - 1], columns[places[at] ?? 0] as Column];
    const isSameCell = previous && places[at - 1] === places[at];
    return isSameCell ? continuesCell(word, previous, at, column) : startsCell(word, at, column);
  });
}
