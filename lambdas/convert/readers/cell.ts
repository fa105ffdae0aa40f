// A cell as a reader sees it. XLSX, XLS, ODS and HTML all gather runs of text, and `cellOf` makes a cell of them.
import type { CellStyle } from './grid.ts';

export interface Font {
  bold?: boolean | undefined;
  struck?: boolean | undefined;
  raised?: boolean | undefined;
  lowered?: boolean | undefined;
}

/** A stretch of a cell's text in one font. Without a font of its own, it has the cell's. */
export interface Run {
  text: string;
  font?: Font | undefined;
}

/** What a workbook or a page says of a whole cell. Many cells share one. */
export interface CellFormat {
  font: Font;
  style: CellStyle | undefined;
}

export interface Cell {
  text: string;
  style: CellStyle | undefined;
}

export const PLAIN: CellFormat = { font: {}, style: undefined };

/** A style in which a fact may also be stated as false. */
export type StyleFacts = { [Name in keyof CellStyle]?: CellStyle[Name] | false | undefined };

/** Leaves out what is false, zero or empty. A cell of which nothing can be said has no style. */
export function styleOf(facts: StyleFacts): CellStyle | undefined {
  const stated = Object.entries(facts).filter(([, value]) => value);
  return stated.length > 0 ? Object.fromEntries(stated) : undefined;
}

export const formatOf = (font: Font, facts: StyleFacts): CellFormat => ({
  font,
  style: styleOf({ ...facts, bold: font.bold && true, struck: font.struck && true }),
});

export const linked = (style: CellStyle | undefined, link: string | undefined): CellStyle | undefined =>
  link ? { ...style, link } : style;

const POINTS_PER_UNIT = new Map(
  Object.entries({ pt: 1, px: 0.75, pc: 12, in: 72, cm: 28.35, mm: 2.835, em: 10, rem: 10 }),
);

/** A length such as 0.353cm or 1em, in a spreadsheet's steps of indent. One step is about 10 points. */
export function indentOf(length = ''): number {
  const [, amount, unit = ''] = /^(-?[\d.]+)([a-z]+)$/.exec(length) ?? [];
  return Math.round(Number(amount) * (POINTS_PER_UNIT.get(unit) ?? 0)) / 10 || 0;
}

/** The spaces before a text, on the line where it starts. */
function leadingSpaces(text: string): number {
  const start = text.length - text.trimStart().length;
  return start === 0 || start === text.length ? 0 : start - text.lastIndexOf('\n', start) - 1;
}

export function cellOf(content: string | Run[], format: CellFormat): Cell {
  if (typeof content === 'string' && !format.font.raised) {
    const spaces = leadingSpaces(content);
    return { text: content.trim(), style: spaces > 0 ? { ...format.style, spaces } : format.style };
  }
  const given: Run[] = typeof content === 'string' ? [{ text: content }] : content;
  const runs = given.map(({ text, font = format.font }) => ({ text, ...font }));
  const filled = runs.filter(({ text }) => text.trim() !== '');
  if (filled.length === 0) return { text: '', style: format.style };

  // In "25 27" with 25 struck out, 27 has replaced it. A cell that is all struck out keeps its text, and says so.
  const struck = filled.every((run) => run.struck);
  const isCurrent = (run: Font): boolean => struck || !run.struck;
  const words = filled.filter((run) => isCurrent(run) && !run.raised);
  const bold = (words.length > 0 ? words : filled).every((run) => run.bold);
  const { text, raised } = withMarks(runs.filter(isCurrent).map(withSubscripts));
  const spaces = leadingSpaces(runs.map((run) => run.text).join(''));
  return { text, style: styleOf({ ...format.style, bold, struck, spaces, raised }) };
}

/** 106 with a lowered 2 is 106₂, and no 1062. The 2 of CO2 touches no other digit, and stays. */
function withSubscripts(run: Run & Font, at: number, runs: (Run & Font)[]): Run & Font {
  if (!run.lowered) return run;
  const [before, after] = [runs[at - 1], runs[at + 1]].map((other) => (other?.lowered ? '' : (other?.text ?? '')));
  if (!/\d[.,]?$/.test(before ?? '') && !/^\d/.test(after ?? '')) return run;
  return { ...run, text: run.text.replace(/\d/g, (digit) => '₀₁₂₃₄₅₆₇₈₉'.charAt(Number(digit))) };
}

const NOTE_NUMBERS = /^\(?\d\d?(?:, ?\d\d?)*\)?$/;
const FIGURE = /^[-−+(]?\p{Sc}?\.?\d[^\p{L}]{0,40}$/u;
const ENDS_IN_FIGURE = /\d[.,%‰\p{Sc}]?\s?$/u;
/** A figure with a flag, such as 37.2e, 4.1* or (13), to which a raised 2 must not be joined. 5 m is none: 5 m2 is an area. */
const FLAGGED_FIGURE = /^\P{L}{0,40}\d\P{L}{0,3}(?:(?!m)\p{L}|\p{L}{0,4}\.?[*†‡§#)\]]+)$/u;
/** 10〜49人 is a label, as "10 to 49 staff" is, and its last letter is no flag. */
const BAND_WITH_WORD = /\d ?[〜～~] ?\d+\p{Lo}$/u;
/** A mark that starts like this could pass for more of the figure before it. Brackets, stars and ² cannot. */
const JOINS_FIGURE = /^[-−+.,]?[\dA-Za-z]/;
const ORDINAL = /^(?:st|nd|rd|th|er|re|[eè]re|[eè]me|nde|ste|de)$/i;

interface Piece {
  text: string;
  raised: boolean;
}

interface Marked {
  text: string;
  raised?: CellStyle['raised'] | undefined;
}

/** Joins the runs, with a ^ before each raised mark that would otherwise change a figure: 101 with note 2 is 101^2. */
function withMarks(runs: (Run & Font)[]): Marked {
  const pieces = byHeight(runs);
  const [first, second] = pieces;
  // Some authors raise a whole cell only to make its text small.
  if (!second) return first?.raised && NOTE_NUMBERS.test(first.text) ? alone(first.text) : { text: first?.text ?? '' };
  // A mark before a figure is written after it, like any other.
  if (first?.raised && pieces.length === 2 && /\d$/.test(first.text) && FIGURE.test(second.text.trim())) {
    const figure = second.text.trim();
    const text = `${figure}^${first.text}`;
    return { text, raised: [[figure.length, text.length]] };
  }

  return joinedPieces(pieces);
}

function joinedPieces(pieces: Piece[]): Marked {
  let text = '';
  const raised: [number, number][] = [];
  for (const [at, piece] of pieces.entries()) {
    if (!piece.raised) {
      text += piece.text;
      continue;
    }
    const { length: start } = text;
    const touchesNext = /\d$/.test(piece.text) && /^\d/.test(pieces[at + 1]?.text ?? '');
    text += (touchesNext || changesFigure(text, piece.text) ? '^' : '') + piece.text;
    raised.push([start, text.length]);
    if (touchesNext) text += ' ';
  }
  return { text, raised };
}

const alone = (mark: string): Marked => ({ text: `^${mark}`, raised: [[0, mark.length + 1]] });

const changesFigure = (before: string, mark: string): boolean =>
  (ENDS_IN_FIGURE.test(before.slice(-3)) || (FLAGGED_FIGURE.test(before) && !BAND_WITH_WORD.test(before))) &&
  JOINS_FIGURE.test(mark) &&
  !ORDINAL.test(mark);

/** The trimmed text in pieces that are raised and not raised in turn. Spaces around a mark are not part of it. */
function byHeight(runs: (Run & Font)[]): Piece[] {
  const pieces: Piece[] = [];
  const add = (text: string, raised: boolean): void => {
    const last = pieces.at(-1);
    if (last?.raised === raised) last.text += text;
    else if (last ? text !== '' : text.trim() !== '') pieces.push({ text: last ? text : text.trimStart(), raised });
  };
  let spaces = '';
  for (const { text, raised = false } of runs) {
    const word = text.trim();
    if (word === '') spaces += text;
    else {
      const start = text.length - text.trimStart().length;
      add(spaces + text.slice(0, start), raised && pieces.at(-1)?.raised === true);
      add(word, raised);
      spaces = text.slice(start + word.length);
    }
  }
  return pieces;
}

/**
 * Gathers the styles of one row after another. Most rows are styled like the row above, and then share its list, so
 * that a style costs one comparison for each cell.
 */
export class RowStyles {
  private list: (CellStyle | undefined)[] = [];
  private isShared = false;

  /** Every column of a row must be set, from the left, since the list still holds the styles of the row above. */
  set(column: number, style: CellStyle | undefined): void {
    if (this.list[column] !== style) this.change(column, style);
  }

  /** Kept out of `set`, so that `set` is small enough to be inlined in the readers' hot loops. */
  private change(column: number, style: CellStyle | undefined): void {
    if (this.isShared) this.list = this.list.slice();
    this.isShared = false;
    while (this.list.length < column) this.list.push(undefined);
    this.list[column] = style;
  }

  /** Ends a row of this many columns. */
  take(width: number): readonly (CellStyle | undefined)[] | undefined {
    let end = Math.min(width, this.list.length);
    while (end > 0 && this.list[end - 1] === undefined) end--;
    if (end < this.list.length) this.list = this.list.slice(0, end);
    this.isShared = true;
    return end > 0 ? this.list : undefined;
  }
}
