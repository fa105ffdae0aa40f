// Tells the notes under a table from its last rows. Where the signs are weak a row is data, since a last row whose
// values are all missing must not vanish.
import { saysFailure } from '../../../verdict/text.ts';
import type { Row } from '../../readers/grid.ts';
import { isDate, isPeriod, kindOf, wordCount } from '../cell-kinds.ts';
import type { DataShape, Fit } from '../data-shape.ts';
import { firstRule, type Rule, rule, type Test } from '../layout.ts';
import { cellsIn, filledCount, isDrawnLine, type RowFeatures, textOf } from '../row-features.ts';
import { anyOf, NOTE_HEADINGS, NOTE_LABELS, UNSPACED_NOTE_LABELS } from '../vocabulary.ts';

const NOTE_LABEL = RegExp(
  String.raw`^(?:(?:\p{L}+ )?${anyOf(NOTE_LABELS)}(?: \d+|\(s\))?(?:\s*:|\.\s|\s+[-–—]\s)|[（(]?${anyOf(UNSPACED_NOTE_LABELS)}\s*\d*[:：)）])`,
  'iu',
);
const NOTE_PUNCTUATION = /[-–—.:：)）]/;
/** A label that is no caption, mark or legend key: it starts like a name or a long code, and does not end in a colon. */
const PLAIN_LABEL = /^(?:[A-Z]\w|\w{4}).*(?<![:：/)])$/;
// *, †, (1), [a], [note 1], 1/, \1\, ¹ and so on.
const MARK = String.raw`(?:[*†‡§¶~^©※＊!—]+|-{2,}|[-–.:…]+(?=\s*=)|#+(?=[\s=]|$)|\/\/|[¹²³⁰⁴-⁹]+|[(（]\w{1,2}[)）]|\[(?:\p{L}+ )?\w{1,2}\]|\\\d{1,2}\\|\w{1,2}[/)](?=\s|$)|\d{1,2}\.(?=\s))`;
const MARKED_TEXT = RegExp(`^${MARK}[\\s=]*\\S+\\s*\\S`, 'u');
const LONE_MARK = RegExp(`^${MARK}$`, 'u');
const FLAG = /^\p{Ll}{1,3}$|^(?:\p{Ll}\.){1,3}$/u;
/** What a legend explains: a symbol, a flag or a footnote's number. Each form is compared with the table's own labels. */
const LEGEND_KEYS = [LONE_MARK, /^[^\p{L}\d]{1,4}$/u, FLAG, /^\p{Lu}$/u, /^\d{1,2}\.?$/];
const CAPTION = /[:：]$/;
const CAPTIONED_TEXT = /:\s|：/;
const SENTENCE = /[^.][.。।]$/;
// Prose has a lower-case word of four letters or more. Even a long name has none: "Saint Vincent and the Grenadines".
const LOWER_CASE_WORD = /(?:^|\s)\p{Ll}{4}|\p{Lo}{4}/u;

/**
 * What becomes of a row if no data follows it. If data does follow, every one of them is data.
 * - `note`: it reads as one.
 * - `set_off`: it is a note too, though only its place says so.
 * - `heading`: it is a note only along with one of the above.
 * - `labels`: it has no values. It is a note as the header of a legend, refused after a note, and otherwise data.
 * - `misfit`: it is a note only along with a `note`, and is otherwise refused.
 * - `unclear`: it is refused.
 */
export type NoteVerdict = 'note' | 'set_off' | 'heading' | 'labels' | 'misfit' | 'unclear' | 'data';

interface Candidate extends Fit {
  row: RowFeatures;
  table: NoteRules;
  shape: DataShape;
  words: number;
  afterGap: boolean;
  /** The row above may be a note. */
  isHeld: boolean;
  /** One of the rows since the data reads as a note. */
  afterNote: boolean;
}
type Rules = Test<Candidate, NoteVerdict>[];

/** In a table of one column, any text could be an item. */
const IN_LIST: Rules = [
  rule('note', 'note_under_list', 'It follows a blank row and starts like a note.', ({ row, afterGap }) => {
    return afterGap && NOTE_LABEL.test(row.label);
  }),
  rule('set_off', 'phrase_under_list', 'It is a phrase after a note.', ({ isHeld, words }) => isHeld && words > 2),
];

/** The forms that make a row a note, however many cells it has. */
const FORMS: Rules = [
  rule('note', 'closing_line', 'It is a drawn line.', ({ row }) => {
    return row.filled.length === 0 && (row.line !== undefined || filledCount(row, 2) === 1);
  }),
  // A row of data that mentions an error would have delimiters, and so several cells.
  rule('note', 'export_failed', 'It is the error message of a server.', ({ row }) => {
    return row.cells.length === 1 && saysFailure(row.label);
  }),
  rule('note', 'note_label', 'It starts with a word such as "Source:" or "Note:".', (it) => {
    return it.table.standsOut(it.row, NOTE_LABEL, it.row.line?.text) && !isRecord(it);
  }),
  rule('note', 'caption_and_value', 'It is a caption and its value, such as "Created:" and a date.', (it) => {
    return isLoosePair(it) && it.table.standsOut(it.row, CAPTION) && !isRecord(it);
  }),
  rule('note', 'footnote', "It is a footnote's mark and its text.", (it) => {
    const isShortKey = it.afterGap && it.shape.typicalCells > 3 && it.row.label.length <= 2;
    return isLoosePair(it) && isShortKey && it.words >= 6 && !isRecord(it);
  }),
  rule('note', 'legend', "It is a symbol or a flag, unlike the table's labels, and what that means.", isLegend),
];

const ONE_CELL: Rules = [
  rule('note', 'notes_heading', 'It is a heading such as "Notes".', ({ row }) => {
    return NOTE_HEADINGS.includes(row.label.toLowerCase()) || /^`{3,}$/.test(row.label);
  }),
  rule('data', 'label_without_values', 'Its label is like those of the data.', (it) => {
    const { row, shape } = it;
    if (row.kinds[row.first] !== 'label') return !it.isHeld && (!it.afterGap || shape.valueColumns.has(row.first));
    return !it.afterNote && shape.labels === 'periods' && isPeriod(row.label) && !CAPTIONED_TEXT.test(row.label);
  }),
  rule('note', 'marked_text', "It starts with a footnote's mark.", (it) => it.table.standsOut(it.row, MARKED_TEXT)),
  rule('set_off', 'caption', 'It ends in a colon.', ({ row, table }) => table.standsOut(row, CAPTION)),
  rule('note', 'captioned_text', 'It is a caption with its text.', ({ row, table, afterGap, words }) => {
    return (afterGap || words >= 4) && table.standsOut(row, CAPTIONED_TEXT);
  }),
  // Further right, prose is the value of a row whose other cells are empty.
  rule('note', 'prose', 'It is a sentence, or much longer than the labels above it.', ({ row, shape, table }) => {
    return row.first <= shape.labelColumn && table.isProse(row);
  }),
  rule('set_off', 'text_after_gap', 'It is a text alone after a blank row.', ({ afterGap, words, shape }) => {
    return afterGap && (words >= 4 || shape.measures.length > 0);
  }),
  rule('set_off', 'text_among_values', 'It is a text alone in a column of values or periods.', (it) => {
    const { row, shape } = it;
    return (shape.valueColumns.has(row.first) && it.words > 3) || (shape.labels === 'periods' && it.hasOddLabel);
  }),
  rule('heading', 'text_among_notes', 'It is a text alone, among notes.', (it) => {
    return it.isHeld || it.afterGap || it.hasOddLabel || it.table.standsOut(it.row, CAPTIONED_TEXT);
  }),
];

/** For a row of several cells that has no values or markers. */
const FIRST_ROW: Rules = [
  rule('note', 'cut_prose', 'It is a sentence, cut into cells at its commas.', (it) => it.table.isProse(it.row)),
  rule('note', 'words_after_gap', 'It follows a blank row, and has a few words in place of values.', (it) => {
    return it.afterGap && (isOdd(it) || (it.misfits.length > 0 && isSparse(it)));
  }),
  rule('data', 'no_words', 'It has no words among the values.', ({ misfits }) => misfits.length === 0),
  rule('note', 'note_word', 'Its first cell is a word such as "Source".', ({ row }) => {
    return NOTE_LABELS.includes(row.label.toLowerCase());
  }),
  rule('misfit', 'odd_label_and_words', 'It has words in place of values, and a label unlike the others.', (it) => {
    return isOdd(it) || (/^\p{Ll}{1,2}$/u.test(it.row.label) && !hasLabelLike(it, FLAG));
  }),
  rule('misfit', 'words_for_values', 'It has words in place of values, as no row of data has.', (it) => {
    const { row, shape, misfits } = it;
    const others = shape.rows.filter(({ number }) => number !== row.number);
    const isWordy = it.afterGap || misfits.length > 1 || hasPhrase(it);
    return isWordy && (!shape.labels || it.hasOddLabel) && others.length >= 3 && shape.isClean(others);
  }),
];

/** For a row of several cells under one that may be a note. */
const LATER_ROW: Rules = [
  rule('note', 'caption_after_note', 'It is a caption and its value, after a note.', ({ row, table, shape }) => {
    return row.filled.length === 2 && shape.typicalCells > 2 && table.standsOut(row, CAPTION);
  }),
  rule('note', 'cut_note', 'It is a sentence that commas or positions have cut into cells.', (it) => {
    return !it.row.hasNumbers && (it.table.isProse(it.row) || (it.row.line !== undefined && it.afterNote));
  }),
  rule('unclear', 'values_after_note', 'It has a few values, but comes after a note.', (it) => {
    return it.afterNote && it.values.length > it.misfits.length && (isSparse(it) || isOdd(it));
  }),
  rule('data', 'has_values', 'It has values.', ({ values, misfits }) => values.length > misfits.length),
  rule('note', 'words_among_notes', 'It has words in place of values, among notes.', (it) => {
    return it.misfits.length > 0 && (it.afterNote || it.words >= 4);
  }),
  rule('misfit', 'words_after_heading', 'It has words in place of values.', ({ misfits }) => misfits.length > 0),
  rule('data', 'has_markers', 'It has markers for its values.', (it) => it.markers.length > 0 && !isSparse(it)),
  rule('set_off', 'short_after_note', 'It follows a note, and lacks cells that the data fills.', (it) => {
    const { row, shape } = it;
    const labels = shape.used.filter(
      (at) => at < (shape.measures[0] ?? 0) && shape.rows.every(({ cells }) => cells[at]),
    );
    const lacksCells =
      shape.measures.length > 0 ? labels.some((at) => !row.cells[at]) : row.filled.length < shape.typicalCells;
    return it.afterNote && (lacksCells || it.hasOddLabel);
  }),
  rule('labels', 'labels_only', 'It has labels and no values.', ({ row, shape, afterNote }) => {
    return row.filled.length <= 3 && (afterNote || shape.measures.length > 0);
  }),
];

const DATED = rule('note', 'date_stamp', 'It is a label and a date, as "Updated" is, where the data has numbers.');
const MAYBE_DATED = { ...DATED, verdict: 'misfit' as const };

const isSparse = ({ row, shape }: Candidate): boolean => row.filled.length <= shape.typicalCells / 2;
const hasPhrase = ({ row, misfits }: Candidate): boolean => cellsIn(row, misfits).some((cell) => wordCount(cell) > 3);
/** Among codes, a label of words may be a total's, so it takes a phrase among the values too. */
const isOdd = (it: Candidate): boolean => it.hasOddLabel && (it.shape.labels === 'periods' || hasPhrase(it));

/** Whether a row is two cells that something sets apart from the data: a gap, their number, or words for values. */
const isLoosePair = (it: Candidate): boolean =>
  it.row.filled.length === 2 && (it.afterGap || it.shape.typicalCells > 2 || hasWordsForValue(it));
const hasWordsForValue = ({ row, markers, misfits }: Candidate): boolean =>
  cellsIn(row, [...markers, ...misfits]).some((cell) => /\p{L}{3}/u.test(cell));

function isLegend(it: Candidate): boolean {
  const meaning = it.row.cells[it.row.last] ?? '';
  if (!isLoosePair(it) || !/\p{L}/u.test(meaning)) return false;
  const isOddKey = LEGEND_KEYS.some((form) => form.test(it.row.label) && !hasLabelLike(it, form));
  const isSymbol = hasWordsForValue(it) && !/^\p{L}+$/u.test(it.row.label);
  return isOddKey && (it.afterGap || isSymbol || wordCount(meaning) > 3) && !isRecord(it);
}

function hasLabelLike({ row, shape }: Candidate, form: RegExp): boolean {
  const isData = (other: RowFeatures): boolean =>
    other.number !== row.number && other.filled.length >= shape.typicalCells;
  return shape.rows.some((other) => form.test(other.cells[row.first] ?? '') && isData(other));
}

/** However it starts, a row is data if its other cells are what their columns hold: "Total:" and a sum. */
function isRecord({ row, shape, table, afterGap }: Candidate): boolean {
  const rest = row.filled.filter((at) => at > shape.labelColumn);
  if (shape.valueColumns.size === 0) return !afterGap && rest.length === table.width - 1;
  const overValues = rest.filter((at) => shape.valueColumns.has(at));
  const fits = overValues.some((at) => row.kinds[at] === shape.valueColumns.get(at));
  return fits && overValues.every((at) => row.kinds[at] !== 'label');
}

/** The rules for notes, with what they have learnt of one table's data. */
export class NoteRules {
  private readonly markers: Set<string>;
  private readonly usualForms = new Map<string, boolean>();
  private readonly mostWords = new Map<number, number>();

  constructor(
    private readonly shape: DataShape,
    /** How many columns the header names. */
    readonly width: number,
  ) {
    this.markers = new Set(shape.rows.flatMap((row) => cellsIn(row, shape.fitOf(row).markers)));
  }

  /** Whether a row that follows data is plainly data too. This runs on every row, so that few rows need the rules. */
  isPlainData(row: Row): boolean {
    const { shape } = this;
    const label = row.line?.text ?? (row.cells[0] || (row.cells.find(Boolean) ?? ''));
    const count = filledCount(row, 3);
    if (count === 1) return this.width < 2 || (shape.labels === 'periods' && label.length <= 10 && isDate(label));
    if (count === 2 && !this.isPlainPair(row, label)) return false;
    if (shape.firstDigits(row) === undefined && !this.hasOnlyKnownMarkers(row)) return false;
    return !hasNoteLabel(label);
  }

  private isPlainPair(row: Row, label: string): boolean {
    const isShort = this.shape.typicalCells > 2;
    if ((isShort || !row.cells[0]) && !PLAIN_LABEL.test(label)) return false;
    return startsWithDigit(label) || !(isShort || this.shape.labels) || !this.isDateStamp(row);
  }

  private hasOnlyKnownMarkers(row: Row): boolean {
    for (const at of this.shape.measures) if (row.cells[at] && !this.markers.has(row.cells[at])) return false;
    return !row.line || !isDrawnLine(row);
  }

  /** The rule that decides on a row, if any does. */
  judge(row: RowFeatures, isHeld: boolean, afterNote: boolean): Rule<NoteVerdict> | undefined {
    const it = this.candidate(row, row.afterGap, isHeld, afterNote);
    if (this.width < 2) return firstRule(IN_LIST, it);
    if (row.filled.length === 1) return firstRule(FORMS, it) ?? firstRule(ONE_CELL, it);
    if (isHeld) return firstRule(FORMS, { ...it, afterGap: true }) ?? firstRule(LATER_ROW, it);
    return firstRule(FORMS, it) ?? this.judgeFirstRow(it);
  }

  private judgeFirstRow(it: Candidate): Rule<NoteVerdict> | undefined {
    const { row, shape, values, markers } = it;
    if (this.isDateStamp(row)) return row.afterGap || it.hasOddLabel ? DATED : MAYBE_DATED;
    // A comma can leave a year alone in a cell.
    const hasNoValues = markers.length === 0 && values.every((at) => row.afterGap && shape.hasOddYear(row, at));
    return shape.measures.length > 0 && hasNoValues ? firstRule(FIRST_ROW, it) : undefined;
  }

  /** Whether a row has the form of a note, wherever it stands. */
  readsAsNote(row: RowFeatures): boolean {
    return firstRule(FORMS, this.candidate(row, true, false, false)) !== undefined;
  }

  private candidate(row: RowFeatures, afterGap: boolean, isHeld: boolean, afterNote: boolean): Candidate {
    const { shape } = this;
    return { row, shape, table: this, words: wordCount(textOf(row)), afterGap, isHeld, afterNote, ...shape.fitOf(row) };
  }

  /** Whether a row is a label and a date, where the data has other labels or more numbers. */
  private isDateStamp(row: Row): boolean {
    const { shape } = this;
    const at = shape.measures.find((column) => row.cells[column]) ?? -1;
    const cell = row.cells[at] ?? '';
    const isDay = isDate(cell) || (cell.includes(' ') && kindOf(cell) === 'label' && isPeriod(cell));
    if (!isDay || shape.valueColumns.get(at) !== 'number' || filledCount(row, 3) !== 2) return false;
    const others = shape.rows.filter(({ number }) => number !== row.number);
    if (others.some(({ cells }) => isDate(cells[at] ?? ''))) return false;
    return shape.labels ? shape.hasOddLabel(row) : others.length > 4 && others.every(({ filled }) => filled.length > 2);
  }

  /** Whether a row's label is a sentence, or much longer than the cells of its column. */
  isProse(row: RowFeatures): boolean {
    const words = wordCount(row.label);
    if (words < 4 || !LOWER_CASE_WORD.test(row.label)) return false;
    return this.standsOut(row, SENTENCE) || words > 2 * this.mostWordsIn(row.first) + 3;
  }

  private mostWordsIn(column: number): number {
    const counts = (): number[] =>
      this.shape.rows.map((row) => (row.filled.includes(column) ? wordCount(row.cells[column] ?? '') : 1));
    const most = this.mostWords.get(column) ?? Math.max(1, ...counts());
    this.mostWords.set(column, most);
    return most;
  }

  /** Whether a row's label has this form, and the table's own cells in that column seldom do. */
  standsOut({ first, label }: RowFeatures, form: RegExp, text = label): boolean {
    if (!form.test(text)) return false;
    const key = `${first} ${form.source}`;
    if (!this.usualForms.has(key)) {
      const full = this.shape.rows.filter(({ filled }) => filled.length >= this.shape.typicalCells);
      const alike = full.filter(({ cells }) => form.test(cells[first] ?? ''));
      this.usualForms.set(key, alike.length > Math.max(1, full.length / 4));
    }
    return !this.usualForms.get(key);
  }
}

/** Whether a row's label starts as a note does, with "Source:" or the like. */
export const hasNoteLabel = (label: string): boolean =>
  !startsWithDigit(label) && NOTE_PUNCTUATION.test(label) && NOTE_LABEL.test(label);

const startsWithDigit = (text: string): boolean => text.charCodeAt(0) >= 0x30 && text.charCodeAt(0) <= 0x39;
