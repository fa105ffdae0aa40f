// Finds where the columns of a space-aligned table lie.
import { checkLimit } from '../../limits.ts';
import { isPeriod } from '../../layout/cell-kinds.ts';
import {
  adjoin,
  COMMENT,
  type Line,
  numbersIn,
  overlaps,
  phrasesOf,
  RULE,
  type Span,
  textIn,
  type Word,
} from './lines.ts';
import { firstWhere, highMedian } from '../../lists.ts';

export interface Column extends Span {
  isNumeric: boolean;
  /** Its cells are known to hold several words, such as a date and a time. */
  isJoined: boolean;
}

export interface Alignment {
  columns: Column[];
  /** The numbers of the first and the last line that is clearly a row of the table. */
  first: number;
  last: number;
}

/** A position that less than this share of the rows fills is a gap. Titles, notes and long names may cross it. */
const MIN_SHARE = 0.2;
const MAX_HEADER_LINES = 5;

/** `sample` is the start of the file, and `rest` every line that may be data. Undefined means that nothing lines up. */
export async function findColumns(
  sample: Line[],
  firstAllowed: number,
  rest: AsyncIterable<Line[]>,
): Promise<Alignment | undefined> {
  const lines = sample.filter(({ number, hasCells }) => hasCells && number >= firstAllowed);
  // A first try shows where the rows start. The second is then free of the title and the header.
  const typical = typicalRows(lines);
  const trial = roughColumns(typical);
  // "Station:  1234" looks like a row, but the header follows it.
  const isLabel = ({ text }: Line, next?: Line): boolean =>
    text.includes(': ') && next !== undefined && !isRow(next, trial);
  const first = lines.find(
    (line, at) =>
      isRow(line, trial) && !isLabel(line, lines[at + 1]) && !headsPeriods(line, lines.slice(at + 1, at + 9), trial),
  );
  if (!first || typical.filter((line) => isRow(line, trial)).length < typical.length / 2) return undefined;
  const rows = typicalRows(lines.slice(lines.indexOf(first)));
  const rough = roughColumns(rows);

  const above = sample.filter(({ number, text }) => number < first.number && !RULE.test(text)).slice(-MAX_HEADER_LINES);
  const header = rough.some((column) => column.isNumeric)
    ? above.filter(
        (line, at) =>
          line.hasCells ||
          COMMENT.test(line.text) ||
          (at === above.length - 1 && line.words.length >= rough.length / 2),
      )
    : [first];
  const columns = joinPhrases(rough, rows, header);
  const isCrowded = ({ words }: Line): boolean => {
    const places = placesOf(words, columns) ?? [];
    return places.some((place, at) => place >= 0 && place === places[at + 1] && !adjoin(words[at], words[at + 1]));
  };
  if (columns.length < 2 || rows.filter(isCrowded).length > rows.length / 3) return undefined;

  const { rare, last } = await scanRest(rest, columns, first.number, header);
  checkLimit('columns', columns.length + rare.length, 'The table');
  return { columns: [...columns, ...rare].sort((a, b) => a.start - b.start), first: first.number, last };
}

/** A line of years looks like a row of numbers. It is a header if most rows under it hold other numbers. */
function headsPeriods(line: Line, below: Line[], columns: Column[]): boolean {
  // The 10 of "Under 10 staff" may look like the first figure, so the place after the last words is tried too.
  const edges = [endOfLabels(columns), columns.findLast(({ isNumeric }) => !isNumeric)?.end ?? 0];
  const holdsPeriods = (each: Line): boolean =>
    edges.some((edge) => {
      const phrases = phrasesOf(each.words).filter(({ end }) => end > edge);
      return phrases.length > 1 && phrases.every((phrase) => isPeriod(textIn(each, phrase)));
    });
  const rows = below.filter((each) => isRow(each, columns));
  return holdsPeriods(line) && rows.filter(holdsPeriods).length < rows.length / 2;
}

/** Where the figures start, in a table with labels on their left. Otherwise 0. */
export const endOfLabels = (columns: Column[]): number =>
  columns[0]?.isNumeric ? 0 : (columns.find(({ isNumeric }) => isNumeric)?.start ?? 0);

export const isAmongLabels = ({ words, text }: Line, columns: Column[]): boolean =>
  (words.at(-1)?.end ?? Infinity) < endOfLabels(columns) && !RULE.test(text) && !COMMENT.test(text);

/** The lines that decide the columns. Where most lines hold numbers, one with few is a title, a header or a note. */
function typicalRows(lines: Line[]): Line[] {
  const rows = lines.filter(({ hasCells }) => hasCells);
  const usual = highMedian(rows.map(({ words }) => numbersIn(words)));
  return rows.filter(({ words }) => usual === 0 || numbersIn(words) > usual / 2);
}

function roughColumns(rows: Line[]): Column[] {
  const counts: number[] = [];
  for (const { words } of rows) {
    for (const { start, end } of words) for (let at = start; at < end; at++) counts[at] = (counts[at] ?? 0) + 1;
  }
  const spans = spansWhere(counts.length, (at) => (counts[at] ?? 0) > Math.floor(MIN_SHARE * rows.length));
  checkLimit('columns', spans.length, 'The table');
  return spans.map((span) => ({ ...span, isNumeric: isNumeric(span, rows), isJoined: false }));
}

function spansWhere(length: number, isUsed: (at: number) => boolean): Span[] {
  const spans: Span[] = [];
  for (let at = 0; at < length; at++) {
    if (!isUsed(at)) continue;
    const last = spans.at(-1);
    if (last?.end === at) last.end++;
    else spans.push({ start: at, end: at + 1 });
  }
  return spans;
}

/** The index of the first of these ordered spans that ends after a position. */
const firstAfter = (spans: Span[], position: number): number => firstWhere(spans, ({ end }) => end > position);

/** The range of the ordered `spans` that a span touches. It is empty if `from` equals `to`. */
export function touched(span: Span, spans: Span[]): { from: number; to: number } {
  const from = firstAfter(spans, span.start);
  let to = from;
  while ((spans[to]?.start ?? Infinity) < span.end) to++;
  return { from, to };
}

function wordsIn(span: Span, { words }: Line): Word[] {
  const { from, to } = touched(span, words);
  return words.slice(from, to);
}

function isNumeric(span: Span, rows: Line[]): boolean {
  const cells = rows.map((line) => wordsIn(span, line)).filter((words) => words.length > 0);
  return cells.filter((words) => numbersIn(words) === words.length).length > cells.length / 2;
}

/** A row fills at least two columns, and has more numbers than words in the numeric ones. In a table of words, it fills half. */
function isRow(line: Line, columns: Column[]): boolean {
  const filled = columns.filter((column) => wordsIn(column, line).length > 0);
  const crossings = line.words.map((word) => touched(word, columns)).filter(({ from, to }) => to - from > 1);
  if (filled.length < 2 || crossings.length > 1) return false;
  if (!columns.some((column) => column.isNumeric)) return filled.length >= columns.length / 2;
  const values = filled.flatMap((column) => (column.isNumeric ? wordsIn(column, line) : []));
  const wordy = values.filter(
    ({ start, end, isNumber }) => !isNumber && /\p{L}\p{Ll}{2}/u.test(line.text.slice(start, end)),
  );
  return numbersIn(values) > wordy.length && (filled.length >= columns.length / 2 || wordy.length === 0);
}

const GROUP_OF_THREE = /^\d{3}(?:[.,]\d+)?(?!\d)\S{0,2}$/;

/** Whether two columns of numbers could be the halves of "12 345,6" in every row. */
const mayBeThousands = (left: Column, right: Column, rows: Line[]): boolean =>
  left.isNumeric &&
  right.isNumeric &&
  rows.every((line) => {
    const [a, b] = [wordsIn(left, line).at(-1), wordsIn(right, line)[0]];
    return !a || (b && adjoin(a, b) && a.end - a.start <= 4 && GROUP_OF_THREE.test(line.text.slice(b.start, b.end)));
  });

/** As in "Region / Town", where it is no name and ends none. */
const isJoiner = ({ start, end }: Span, { text }: Line): boolean => /^[/&]$/.test(text.slice(start, end));

const lacksName = (column: Column, names: Line | undefined): boolean =>
  names !== undefined &&
  !wordsIn(column, names).some(
    ({ start, end }) => (start === column.start || end === column.end) && !isJoiner({ start, end }, names),
  );

/**
 * The columns that only hold the last digits of a figure, as the 345 of "12 345". A row must have several such figures.
 * If the header has a name that ends over every half, the halves are real columns, unless one starts with a zero.
 */
function digitGroups(rough: Column[], rows: Line[], header: Line[]): Set<Column> {
  const pairs = rough.slice(1).map((right, at) => [rough[at] as Column, right] as const);
  const halves = pairs.filter(([left, right]) => mayBeThousands(left, right, rows));
  const tails = new Set(halves.map(([, right]) => right));
  const figures = halves.filter(([left]) => !tails.has(left));
  const namesEach = ({ words }: Line): boolean =>
    halves.flat().every((half) => words.some(({ end }) => end === half.end));
  const hasLeadingZero = rows.some((line) =>
    figures.some(([, right]) => line.text.charAt(wordsIn(right, line)[0]?.start ?? -1) === '0'),
  );
  const areSetApart = pairs.every(
    ([left, right]) => !right.isNumeric || !left.isNumeric || tails.has(right) || right.start - left.end > 1,
  );
  return figures.length > 1 && areSetApart && (hasLeadingZero || !header.some(namesEach)) ? tails : new Set();
}

/** A gap that is one space in every row may be the space in "Jan 2020" or "New York". The header decides. */
function joinPhrases(rough: Column[], rows: Line[], header: Line[]): Column[] {
  const gaps = rough.slice(1).map(({ start }, at) => start - (rough[at]?.end ?? 0));
  const mayBeChance = rows.length < 5 && gaps.length > 1 && gaps.filter((gap) => gap === 1).length <= gaps.length / 2;
  const tails = digitGroups(rough, rows, header);
  const columns: Column[] = [];
  for (const [at, right] of rough.entries()) {
    const [left, previous] = [rough[at - 1], columns.at(-1)];
    if (!left || !previous || !(tails.has(right) || isOnePhrase(left, right, previous))) columns.push({ ...right });
    else Object.assign(previous, { end: right.end, isNumeric: previous.isNumeric && right.isNumeric, isJoined: true });
  }
  return columns;

  function isOnePhrase(left: Column, right: Column, joined: Column): boolean {
    const pairs = rows.map((line) => [wordsIn(left, line).at(-1), wordsIn(right, line)[0], line.text] as const);
    if (pairs.some(([a, b, text]) => a && b && text.slice(a.end, b.start).includes('  '))) return false;
    const areNumbers = left.isNumeric && right.isNumeric;
    if (pairs.some(([a, b]) => a && a === b)) return !areNumbers;
    // The last words of long names stand only in some rows, or start in different places.
    const starts = pairs.flatMap(([, b]) => b?.start ?? []);
    const isTail = starts.length <= rows.length / 2 || (!right.isNumeric && new Set(starts).size > 1);
    if (isTail && !left.isNumeric) return true;
    // The numbers in "Under 10 staff" and "50 to 249 staff" stand between words. They are ragged, or have no name.
    const isRagged = starts.length < rows.length || new Set(pairs.map(([, b]) => b?.end)).size > 1;
    const next = rough[rough.indexOf(right) + 1];
    const isAmongWords = right.isNumeric ? next && !next.isNumeric && next.start - right.end <= 1 : left.isNumeric;
    const isUnnamed = [right, ...(left.isNumeric && !right.isNumeric ? [left] : [])].some((column) =>
      lacksName(column, header.at(-1)),
    );
    if (isAmongWords && (isRagged || isUnnamed) && !joined.isNumeric && rough.at(-1)?.isNumeric) return true;
    const areWords = pairs.every(([a, b, text]) => !a || !b || /^[\p{L} ]+$/u.test(text.slice(a.start, b.end)));
    if (header.length === 0) return mayBeThousands(left, right, rows);
    return !header.some((line) => {
      const [a, b] = [wordsIn(joined, line).at(-1), wordsIn(right, line)[0]];
      // "Place name" may be one heading over "New York". It is two only if "name" starts exactly where a full column does.
      const isOneName = a && b && a !== b && !line.text.slice(a.end, b.start).includes('  ');
      if (!left.isNumeric && isOneName && isJoiner(a, line)) return false;
      if (!left.isNumeric && isOneName && !right.isNumeric)
        return b?.start === right.start && starts.length === rows.length && !(mayBeChance && areWords);
      return (a && b && a !== b) || (areNumbers && line.words.length === rough.length);
    });
  }
}

/** Each word's column, or -1 for one that lies in a gap. Undefined if a word runs across two columns. */
export function placesOf(words: Word[], columns: Span[]): number[] | undefined {
  const ranges = words.map((word) => touched(word, columns));
  if (ranges.some(({ from, to }) => to - from > 1)) return undefined;
  const places = ranges.map(({ from, to }) => (to > from ? from : -1));
  // A word in a gap goes with the word that it adjoins: the end of a long name, a flag, or a number's first digits.
  for (let at = 1; at < words.length; at++) {
    if (places[at] === -1 && adjoin(words[at - 1], words[at])) places[at] = places[at - 1] ?? -1;
  }
  for (let at = words.length - 2; at >= 0; at--) {
    if (places[at] === -1 && adjoin(words[at], words[at + 1])) places[at] = places[at + 1] ?? -1;
  }
  return places;
}

export function nearest(span: Span, columns: Span[]): number {
  const next = Math.min(firstAfter(columns, span.start), columns.length - 1);
  const distance = (column?: Span): number =>
    column ? Math.max(column.start - span.end, span.start - column.end) : Infinity;
  return distance(columns[next - 1]) < distance(columns[next]) ? next - 1 : next;
}

/** The first column that a span touches, or else the nearest. */
export function placeOf(span: Span, columns: Span[]): number {
  const { from, to } = touched(span, columns);
  return to > from ? from : nearest(span, columns);
}

/** Reads every line, to find the last row and the columns that only a few rows fill, such as one of remarks. */
async function scanRest(
  batches: AsyncIterable<Line[]>,
  columns: Column[],
  first: number,
  header: Line[],
): Promise<{ rare: Column[]; last: number }> {
  // By position: words in a gap, those of them that stand beside a filled cell, and words that touch a column.
  const [stray, beside, taken]: [boolean[], boolean[], boolean[]] = [[], [], []];
  const mark = ({ words, hasCells }: Line): void => {
    const places = placesOf(words, columns) ?? [];
    for (const [at, place] of places.entries()) {
      const [word, isStray] = [words[at] as Word, place === -1];
      // A heading by itself opens no column, though it may show that a margin is only an indent.
      if (isStray && !hasCells) continue;
      const end = isStray && adjoin(word, words[at + 1]) ? word.end + 1 : word.end;
      const marks = isStray ? stray : touches(word, columns) ? taken : [];
      for (let position = word.start; position < end; position++) marks[position] = true;
      // In "North   Total", far left of the other labels, each text has a column of its own.
      const isPaired = [at - 1, at].some(
        (left) => places[left] === -1 && places[left + 1] === -1 && !adjoin(words[left], words[left + 1]),
      );
      if (isStray && (isPaired || places.includes(nearest(word, columns)))) beside[word.start] = true;
    }
  };
  let last = first;
  // A line of labels alone counts if a row follows it. Otherwise it is a note.
  let headings: Line[] = [];
  for await (const lines of batches) {
    for (const line of lines.filter(({ number, words }) => number >= first && words.length > 0)) {
      if (isAmongLabels(line, columns)) headings = [...headings.slice(-MAX_HEADER_LINES), line];
      if (!line.hasCells || !placesOf(line.words, columns) || !isRow(line, columns)) continue;
      for (const each of [...headings, line]) mark(each);
      [last, headings] = [line.number, []];
    }
  }
  const names = header.flatMap(({ words }) => words).filter((word) => !touches(word, columns));
  const rare = spansWhere(stray.length, (at) => stray[at] === true).filter(
    (span) =>
      !taken.slice(span.start, span.end).includes(true) &&
      (beside.slice(span.start, span.end).includes(true) || names.some((name) => overlaps(name, span))),
  );
  return { rare: rare.map((span) => ({ ...span, isNumeric: false, isJoined: true })), last };
}

function touches(word: Word, columns: Span[]): boolean {
  const { from, to } = touched(word, columns);
  return to > from;
}
