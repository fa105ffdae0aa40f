// Which of the lines around a table are its title, and which its notes.
import { anyOf, NOTE_LABELS, UNSPACED_NOTE_LABELS, wordList } from '../../layout/vocabulary.ts';
import { gapBetween, hasPageNumber, isInMargin, looksLike, textSizeOf } from './page-lines.ts';
import type { Box, Page } from './page.ts';
import type { TableOnPage } from './same-columns.ts';
import type { PageTable, TextLine } from './tables/index.ts';
import { TABLE_WORDS } from './tables/vocabulary.ts';
import { takeWhile } from '../../lists.ts';

/** The words that start a caption beside a table. Inside a table fewer are trusted, since "Schedule 1" may label a row. */
const LABEL_WORDS = [
  ...TABLE_WORDS,
  ...wordList('tavola, taulukko, tablica, tabulka, таблица, πίνακας, schedule, statement, 表, 표'),
];
const CONTINUED_WORDS =
  wordList(`continued, continues, continuation, concluded, cont'd, cont’d, contd, cont., con., suite,
  fortsetzung, continuación, continuação, continua, segue, vervolg, forts.`);

/** "Table 3", "Appendix Table B-1a", "Table IV". */
const LABEL = RegExp(
  String.raw`^(?:\p{L}+ )??${anyOf(LABEL_WORDS)} ?(?:no\.? ?)?(?:(?:[a-z]{1,3}[-–. ]?)?\d+(?:[-–.]\d+)*(?:[-.]?[a-z](?!\p{L}))?|(?:[ivx]+|[a-z])(?![\p{L}\d]))`,
  'iu',
);
const CONTINUED = RegExp(
  String.raw`(?:^|[-–—,.:;\s]*[-–—([]\s*|[,.:;]?\s+(?=\S+$))${anyOf(CONTINUED_WORDS)}(?!\p{L})(?: (?:on|from|overleaf)[\p{L} ]*)?\.?(?:[)\]]|$)`,
  'iu',
);
const NOTE_START = RegExp(
  String.raw`^(?:(?:\p{L}+ )?${anyOf(NOTE_LABELS)}(?!\p{L})|${anyOf(UNSPACED_NOTE_LABELS)}|[^\p{L}\d]|\^?\d\d?[/).]?\s?\p{L}|\p{L}{1,2}(?:[/)]|\s?[=:]))`,
  'iu',
);
/** "a Provisional", and not "a village". */
const LETTERED_NOTE = /^\p{Ll} ?\p{Lu}/u;

/** In ems. A title or a note stands no further from its table, or from its other lines. */
const NEAR = 3;
const MAX_TITLE_LINES = 6;
/** The most lines in a heading that has no label such as "Table 3". */
export const MAX_HEADING_LINES = 3;

/** The "Table 3" of a caption. In "Table 3 shows that" it is the start of a sentence. */
export function labelOf(text: string): string | undefined {
  const label = LABEL.exec(text)?.[0];
  const isSentence = /^(?:,? \p{Ll}|\))/u.test(withoutContinued(text).slice(label?.length));
  return isSentence ? undefined : label;
}

export const saysContinued = (text: string): boolean => CONTINUED.test(text.slice(-300));
export const withoutContinued = (text: string): string =>
  text.length > 300 ? text : text.replace(CONTINUED, '').trim();

export interface TitledTable extends TableOnPage {
  title: TextLine[];
  notes: TextLine[];
}

/** The tables of a page with their titles and notes. A caption between two tables goes to one of them only. */
export function titledTables(page: Page, tables: PageTable[]): TitledTable[] {
  let taken: TextLine[] = [];
  return tables.map((table, at) => {
    const size = textSizeOf(table, page);
    const free = table.above.filter(({ box }) => !taken.some((line) => line.box.top === box.top));
    const [above, below] = [adjoining(free.toReversed(), table.box), adjoining(table.below, table.box)];
    const start = above.slice(0, MAX_TITLE_LINES).findIndex(({ text }) => labelOf(text));
    taken = start < 0 ? captionUnder(below, table, tables[at + 1]) : [];
    const title = start < 0 && taken.length === 0 ? headingsIn(above, table, page, size) : above.slice(0, start + 1);
    const rest = below.slice(taken.length);
    return { page, table, title: [...title.toReversed(), ...taken], notes: notesIn(rest, page, size) };
  });
}

/** Of lines that lead away from a box, those before the first wide gap. */
function adjoining(lines: TextLine[], box: Box): TextLine[] {
  return takeWhile(lines, (line, at) => gapBetween(line, lines[at - 1]?.box ?? box) <= NEAR);
}

function captionUnder(below: TextLine[], { box }: PageTable, next: PageTable | undefined): TextLine[] {
  const [first] = below;
  if (!first || !labelOf(first.text)) return [];
  const lines = paragraphOf(below);
  const isNext =
    next && next.box.top > box.bottom && gapBetween(lines.at(-1) ?? first, next.box) < gapBetween(first, box);
  // Only the page's end follows a caption whose table starts the next page.
  return isNext || (below.length === lines.length && gapBetween(first, box) > 1.5) ? [] : lines;
}

/** The first line, and those that go on from it in the same type. */
function paragraphOf(lines: TextLine[]): TextLine[] {
  return takeWhile(lines, (line, at) => {
    const last = lines[at - 1];
    return !last || (looksLike(line, last) && gapBetween(line, last.box) < 0.7);
  });
}

/** `above` leads upwards. A title without a label is in larger or bold type, or is a short line by itself. */
function headingsIn(above: TextLine[], table: PageTable, page: Page, size: number): TextLine[] {
  const isHeading = (line: TextLine, at: number): boolean => {
    const isProminent = line.bold || line.size > 1.25 * size;
    const isSetOff = gapBetween(line, above[at - 1]?.box ?? table.box) > 2;
    if (isInMargin(line, page) && (hasPageNumber(line) || (isSetOff && !isProminent))) return false;
    const paragraph = paragraphOf(above.slice(at));
    const length = paragraph.reduce((sum, { text }) => sum + text.length, 0);
    const isProse = length > 160 || (/[.:]$/.test(line.text) && length > 40);
    return at < MAX_HEADING_LINES && (line.bold || !isProse);
  };
  const headings = takeWhile(above, isHeading);
  // A title starts with its weightiest line. Anything above that is the end of something else.
  const weightOf = (line: TextLine): number => Math.round(line.size) + (line.bold ? 2 : 0);
  const most = Math.max(...headings.map(weightOf));
  return headings.slice(0, headings.findLastIndex((line) => weightOf(line) === most) + 1);
}

/** A note starts with a mark or a word such as "Source", is in small type, or goes on from a note. */
function notesIn(below: TextLine[], page: Page, size: number): TextLine[] {
  const isNote = (line: TextLine, at: number): boolean => {
    if (labelOf(line.text) || (isInMargin(line, page) && hasPageNumber(line))) return false;
    const goesOn = at > 0 && paragraphOf(below.slice(at - 1, at + 1)).length === 2;
    const isMarked = NOTE_START.test(line.text) || LETTERED_NOTE.test(line.text);
    return goesOn || line.size < 0.95 * size || (isMarked && line.size < 1.4 * size);
  };
  return takeWhile(below, isNote);
}

/** The title's first paragraph. A label on a line of its own takes the next one too. */
export function captionOf(title: TextLine[]): string {
  const [first] = title;
  const label = first && labelOf(first.text);
  const isAlone = label && !/\p{L}/u.test(withoutContinued(first.text).slice(label.length));
  const lines = isAlone ? [first, ...paragraphOf(title.slice(1))] : paragraphOf(title);
  return withoutContinued(lines.map(({ text }) => text).join(' '));
}
