// Cuts the lines above the first row of a space-aligned table.
import { mentionsScale } from '../../layout/cell-kinds.ts';
import { startsLow } from '../../layout/header/run-on.ts';
import type { Merge } from '../grid.ts';
import { type Column, placeOf, placesOf, touched } from './columns.ts';
import { cellsAt, COMMENT, type Line, lineOf, overlaps, phrasesOf, RULE, type Span, textIn } from './lines.ts';

const MAX_HEADINGS = 3;

interface Names {
  cells: string[];
  merges: Merge[];
  /** Each name that stands over one column alone, by that column. */
  own?: Map<number, Span>;
}

/** Lines that name columns are cut, and titles stay whole. The result has the cells of each by its text. */
export function cutHead(
  lines: Line[],
  columns: Column[],
  body: Line[],
): { cells: Map<string, string[]>; merges: Merge[] } {
  const header = new Header(columns);
  // A phrase over the figures heads a panel, if the body has others like it.
  const hasPanels = body.some((line) => isOverFigures(line, columns));
  let headings = 0;
  for (const [at, original] of [...lines.entries()].reverse()) {
    const { isEmpty } = header;
    // The header is often the last lines of a comment.
    const isComment = COMMENT.test(original.text);
    const line = isComment
      ? lineOf(
          original.number,
          original.written.replace(COMMENT, ({ length }) => ' '.repeat(length)),
        )
      : original;
    if (RULE.test(line.text) && (isEmpty || line.words.length > 0)) continue;
    if (line.words.length === 0) break;

    if (isEmpty && !hasPanels && isOverFigures(original, columns) && lines[at - 1]?.hasCells)
      header.addCaption(line, lines[at - 1] as Line);
    else if ((!isEmpty || headings === 0 || line.hasCells) && header.add(line, original, lines[at + 1])) continue;
    // Headings may stand between the header and the first row. Above a title, there are only more titles.
    else if (!isEmpty || isComment || ++headings > MAX_HEADINGS) break;
  }
  return header;
}

const isOverFigures = ({ words }: Line, columns: Column[]): boolean =>
  firstFigure(columns) > 0 &&
  phrasesOf(words).length === 1 &&
  (words[0]?.start ?? 0) >= (columns[firstFigure(columns) - 1]?.end ?? 0) &&
  !words.every(({ isNumber }) => isNumber);

/** Numbers just before a column of words, such as years, are labels too. */
const firstFigure = (columns: Column[]): number =>
  columns.findIndex(({ isNumeric }, at) => isNumeric && (at > 0 || columns[1]?.isNumeric !== false));

/** A header, which grows from its lowest line upwards. */
class Header {
  readonly cells = new Map<string, string[]>();
  readonly merges: Merge[] = [];
  isEmpty = true;
  /** As wide as their cells, or as the names over them. */
  private readonly columns: Column[];
  /** By column, what the lines so far say. */
  private below: string[];

  constructor(columns: Column[]) {
    this.columns = columns.map((column) => ({ ...column }));
    this.below = columns.map(() => '');
  }

  /** A phrase under the names, such as a unit, is for all the figures if it is centred over them. */
  addCaption(line: Line, names: Line): void {
    const { columns } = this;
    const [phrase, left, right] = [phrasesOf(line.words)[0] as Span, firstFigure(columns), columns.length - 1];
    const to = columns[right]?.end ?? 0;
    // The figures' room starts somewhere between the longest label and the first figure, often where its name does.
    const name = phrasesOf(names.words).filter((each) => placeOf(each, columns) === left);
    const isCentred = [columns[left - 1]?.end ?? 0, columns[left]?.start ?? 0, ...name.map(({ start }) => start)].some(
      (from) => Math.abs(phrase.start - from - (to - phrase.end)) <= (to - from) / (right - left + 1),
    );
    const place = isCentred ? left : Math.max(left, placeOf(phrase, columns));
    this.cells.set(line.text.trimEnd(), cellsAt(line, [phrase], [place]));
    if (isCentred && right > left) this.merges.push({ top: line.number, bottom: line.number, left, right });
  }

  /** False if the line names no columns. `original` differs from `line` for a comment. */
  add(line: Line, original: Line, next: Line | undefined): boolean {
    const { columns } = this;
    const names = this.overCycles(line) ?? namesOf(line, columns, this.isEmpty, next);
    if (!names || (line !== original && !namesInComment(names, line, columns))) return false;
    this.cells.set(original.text.trimEnd(), names.cells);
    if (!this.isCaption(line, names, next)) this.merges.push(...names.merges);
    const startOf = (at: number): number =>
      names.merges.find(({ left, right }) => left <= at && at <= right)?.left ?? at;
    this.below = this.below.map((text, at) => (names.cells[startOf(at)] ?? '') + text);
    for (const [at, { start }] of this.isEmpty ? (names.own ?? []) : []) {
      const column = columns[at] as Column;
      if (column.isNumeric && start > (columns[at - 1]?.end ?? 0)) column.start = Math.min(column.start, start);
    }
    this.isEmpty = false;
    return true;
  }

  /** "In thousands", or a phrase above groups, may start where the figures do. It then heads them all, however short it is. */
  private isCaption(line: Line, { merges: [merge] }: Names, next: Line | undefined): boolean {
    const { columns } = this;
    const isShort = merge?.left === firstFigure(columns) && merge.right < columns.length / 2;
    const isUnit = merge?.left === firstFigure(columns) && mentionsScale(textIn(line));
    return (
      (isUnit || (isShort && this.merges.length > 0)) && isOverFigures(line, columns) && !RULE.test(next?.text ?? '')
    );
  }

  /** Over `Men Women Men Women`, two phrases are two groups, wherever each stands over its own columns. */
  private overCycles(line: Line): Names | undefined {
    const { columns, below } = this;
    const first = firstFigure(columns);
    const starts = [...below.keys()].filter((at) => at >= first && below[at] !== '' && below[at] === below[first]);
    const phrases = phrasesOf(line.words);
    const labels = phrases.filter(({ start }) => start < (columns[first - 1]?.end ?? 0));
    const groups = phrases.slice(labels.length);
    const merges = starts.map((left, at) => ({
      top: line.number,
      bottom: line.number,
      left,
      right: (starts[at + 1] ?? columns.length) - 1,
    }));
    const isInside = ({ start, end }: Span, at: number): boolean => {
      const { left, right } = merges[at] as Merge;
      return right > left && start >= (columns[left - 1]?.end ?? 0) && end <= (columns[right + 1]?.start ?? Infinity);
    };
    // The same word in every cycle is the first line of a name.
    if (groups.length !== starts.length || new Set(groups.map((group) => textIn(line, group))).size < 2)
      return undefined;
    const places = [...labels.map((label) => placeOf(label, columns)), ...starts];
    return groups.every(isInside) ? { cells: cellsAt(line, phrases, places), merges } : undefined;
  }
}

const namesInComment = ({ cells, merges }: Names, { text }: Line, columns: Column[]): boolean =>
  merges.length === 0 && cells.filter(Boolean).length > columns.length / 2 && !/\p{L}{2}[.:]( |$)/u.test(text);

/** Gives each name to the column under it. A name over several columns, or over dashes that are, is merged across them. */
function namesOf(line: Line, columns: Column[], isNearest: boolean, next: Line | undefined): Names | undefined {
  const { number, text, words, hasCells } = line;
  const phrases = phrasesOf(words);
  const underlines = next && !isNearest && RULE.test(next.text) ? next.words : [];
  const pieces = phrases.flatMap((phrase) => {
    // A phrase with one run of dashes under it is one name, even if its words happen to end where columns do.
    if (
      underlines.some(
        (dashes) => placeOf(dashes, columns) > 0 && dashes.start <= phrase.start && dashes.end >= phrase.end,
      )
    )
      return [phrase];
    const inside = words.filter(({ start }) => start >= phrase.start && start < phrase.end);
    const places = placesOf(inside, columns);
    if (!places || places.includes(-1)) return [phrase];
    const names = phrasesOf(inside, (at) => places[at] === places[at - 1]);
    const isFlush = (name: Span): boolean => {
      const { start, end } = columns[placeOf(name, columns)] as Column;
      return name.start === start || Math.abs(name.end - end) <= 1;
    };
    // Among names that are set well apart, "Number of jobs" ends with its columns only by chance.
    const [head = '', ...rest] = names.map((name) => textIn(line, name));
    if (!isNearest && hasCells && !startsLow(head) && rest.some(startsLow)) return [phrase];
    return (isNearest && (hasCells || names.length === columns.length)) || names.every(isFlush) ? names : [phrase];
  });
  const extents = pieces.map((piece) => {
    const isOwn = (dashes: Span): boolean => pieces.every((other) => overlaps(other, dashes) === (other === piece));
    return underlines.find((dashes) => placeOf(dashes, columns) > 0 && isOwn(dashes)) ?? piece;
  });
  const places = extents.map((extent) => placeOf(extent, columns));
  const merges = extents
    .map((piece) => touched(piece, columns))
    .filter(({ from, to }) => to - from > 1)
    .map(({ from, to }) => ({ top: number, bottom: number, left: from, right: to - 1 }));
  const isTidy = merges.length === 0 && new Set(places).size === places.length;
  // Some headers make no attempt to line up. One name for each column leaves no doubt.
  const oneEach = [phrases, words].find((spans) => spans.length === columns.length);
  if (!isTidy && isNearest && oneEach && (hasCells || !/[.:,]/.test(text))) {
    return { cells: oneEach.map((span) => textIn(line, span)), merges: [] };
  }
  return isTitle(line, places, merges, columns.length, isNearest)
    ? undefined
    : {
        cells: cellsAt(line, pieces, places),
        merges,
        ...(isTidy && { own: new Map(pieces.map((piece, at) => [places[at] ?? 0, piece])) }),
      };
}

/** Whether a line whose pieces fall in these `places` is prose, a lone phrase or a caption, and so names no column. */
function isTitle(
  { text, words, hasCells }: Line,
  places: number[],
  merges: Merge[],
  width: number,
  isNearest: boolean,
): boolean {
  const startsAtLeft = places[0] === 0;
  if (merges.some(({ left, right }) => left === 0 && right >= width / 2)) return true;
  if (merges.length > 0 && !hasCells && (isNearest || startsAtLeft)) return true;
  if (places.length === 1) return isNearest || (startsAtLeft && merges.length > 0) || words.length > 4;
  const isSentence = !hasCells && !isNearest && words.length > places.length;
  return isSentence || (places.length === 2 && width > 2 && /^[^:]*: /.test(text));
}
