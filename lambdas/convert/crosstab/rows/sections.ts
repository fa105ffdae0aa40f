// A row without figures may head a section, be the parent of the rows that are indented under it, or just lack data.
import { isTotalOf } from '../../layout/label-words.ts';
import type { Label, Line } from './lines.ts';

/** Where a label stands. It is inside the last one that has a smaller column or indent, or a greater weight. */
export interface Rank {
  column: number;
  indent: number;
  /** 0 for a plain label, 1 for a bold one, and more for a section, by how many levels of sections it holds. */
  weight: number;
  isSection?: boolean;
}

const SECTION_WEIGHT = 2;

export const outranks = (a: Rank, b: Rank): boolean =>
  (b.column - a.column || b.indent - a.indent || a.weight - b.weight) > 0;

const isCapitals = (text: string): boolean => /\p{Lu}{4}/u.test(text) && !/\p{Ll}/u.test(text);
const lookOf = ({ isBanner, label }: Line): string =>
  [isBanner, label.column, label.indent, label.isBold, isCapitals(label.text)].join();

/** Whether a table writes its sections in plain labels. If it does not, a plain label alone is a row without data. */
export function hasPlainSections(lines: Line[]): boolean {
  const plain = new Set(candidatesIn(lines).filter(isPlainAmong(lines)));
  const start = lines.findIndex((line) => plain.has(line));
  const before = lines.slice(0, Math.max(0, start)).filter(({ amounts, label }) => amounts && !label.total);
  // Sections start at the top, or under the first parents.
  const isUnderParents =
    before.length <= 1 ||
    before.every((line) => standsInside(lines[start] as Line, line)) ||
    before.every((line, at) => at === 0 || standsInside(line, before[at - 1] as Line));
  if (start !== -1 && (before.length === 0 || (isUnderParents && plain.size > 1))) return true;
  // Further down, they are sections if the rows under them come more than once.
  const next = lines.flatMap((line, at) => (plain.has(line) ? (lines[at + 1]?.label.text ?? []) : []));
  const labels = lines.flatMap(({ label, amounts }) => (amounts ? label.text : []));
  const recurs = (text: string): boolean => labels.indexOf(text) !== labels.lastIndexOf(text);
  // Or if they start with the same row as the sections that are set off.
  const setOff = new Set(candidatesIn(lines).filter((line) => !plain.has(line)));
  const openers = new Set(lines.flatMap((line, at) => (setOff.has(line) ? (lines[at + 1]?.label.text ?? []) : [])));
  return next.length > 0 && ((hasOneLabel(lines) && next.every(recurs)) || next.every((text) => openers.has(text)));
}

const standsInside = ({ label }: Line, { label: outer }: Line): boolean =>
  outranks({ ...outer, weight: Number(outer.isBold) }, { ...label, weight: Number(label.isBold) });

const hasOneLabel = (lines: Line[]): boolean => lines.every(({ groups }) => groups.length === 0);

/** The first label that a row has and the row above has not. */
const firstNew = (line: Line, above: Line): Label =>
  line.groups.find(({ column, text }) => {
    const old = [...above.groups, above.label].find((label) => label.column === column);
    return old?.text !== text;
  }) ?? line.label;

/** The rows without figures that the next row does not stand inside by its column or its indent. */
const candidatesIn = (lines: Line[]): Line[] =>
  lines.filter((line, at) => {
    const below = lines[at + 1];
    if (line.amounts || line.hasDetails || !below) return false;
    const [{ column, indent }, next] = [line.label, firstNew(below, line)];
    return line.isBanner || next.column < column || (next.column === column && next.indent <= indent);
  });

function isPlainAmong(lines: Line[]): (line: Line) => boolean {
  const data = lines.filter(({ amounts }) => amounts);
  const isUsual = (column: number, test: (label: Label) => boolean): boolean => {
    const labels = data.flatMap(({ groups, label }) => [...groups, label].filter((each) => each.column === column));
    return labels.length > 0 && labels.filter(test).length > labels.length * 0.8;
  };
  const usual = new Map<number, { bold: boolean; capitals: boolean }>();
  return ({ label: { column, isBold, mayBeBold, text, endsInColon }, afterGap, isBanner }) => {
    if (isBanner || afterGap || endsInColon || mayBeBold) return false;
    const { bold, capitals } = usual.get(column) ?? {
      bold: isUsual(column, (label) => label.isBold),
      capitals: isUsual(column, (label) => isCapitals(label.text)),
    };
    usual.set(column, { bold, capitals });
    return (!isBold || bold) && (!isCapitals(text) || capitals);
  };
}

/** The lines that head sections or hold them, each with its rank. */
export function sectionsIn(lines: Line[], arePlain: boolean, parentsClose: boolean): Map<Line, Rank> {
  if (lines.every(({ amounts }) => amounts)) return new Map();
  const candidates = candidatesIn(lines);
  const isPlain = isPlainAmong(lines);
  const dataLabels = new Set(lines.flatMap(({ label, amounts }) => (amounts ? label.text : [])));
  const found = new Set(candidates.filter((line) => !isPlain(line) || (arePlain && !dataLabels.has(line.label.text))));
  for (const line of candidates) if (!found.has(line) && endsInOwnTotal(line, lines)) found.add(line);
  // A bold heading is a section like the others, even if its own rows happen to be indented.
  const boldLooks = new Set([...found].filter((line) => line.label.isBold && !isPlain(line)).map(lookOf));
  const isOverData = new Set(lines.filter((line, at) => found.has(line) && lines[at + 1]?.amounts).map(lookOf));
  for (const line of lines)
    if (!line.amounts && !line.hasDetails && boldLooks.has(lookOf(line)) && isOverData.has(lookOf(line)))
      found.add(line);

  if (parentsClose) for (const line of headingsOverClosed(lines)) found.add(line);

  return found.size === 0 ? new Map() : ranksOf(lines, found, parentsClose);
}

/** Whether the rows of figures under a plain "Mining" end in "Total mining". */
function endsInOwnTotal(heading: Line, lines: Line[]): boolean {
  const start = lines.indexOf(heading) + 1;
  let end = start;
  while (lines[end]?.amounts) end++;
  return lines.slice(start + 1, end).some(({ label }) => label.total && isTotalOf(label.text, heading.label.text));
}

function ranksOf(lines: Line[], found: Set<Line>, parentsClose: boolean): Map<Line, Rank> {
  const heights = heightsOf(lines, found);
  const ranks = new Map<Line, Rank>();
  for (let at = lines.length - 2; at >= 0; at--) {
    const [line, below] = [lines[at] as Line, lines[at + 1] as Line];
    if (!found.has(line)) continue;
    const { label, isBanner } = line;
    const next = ranks.get(below) ?? firstNew(below, line);
    // A heading may be centred, or stand in any column. It still holds the rows under it.
    const isCentred = next.column < label.column || next.indent < label.indent;
    const weight = SECTION_WEIGHT * (heights.get(line) ?? 1) + Number(label.isBold);
    ranks.set(line, {
      column: Math.min(label.column, next.column),
      indent: isBanner || isCentred ? -1 : label.indent,
      weight,
      isSection: true,
    });
  }
  const weight = Math.max(...[...ranks.values()].map((rank) => rank.weight)) + 1;
  for (const line of parentsClose ? boldUnderSections(lines) : rowsOverSections(lines, found)) {
    const { column, indent } = line.label;
    ranks.set(line, { column, indent, weight });
  }
  return ranks;
}

/**
 * Where parents stand under their rows, the indent of the rows after a heading belongs to that later parent. This finds
 * such headings.
 */
const headingsOverClosed = (lines: Line[]): Line[] =>
  lines.filter(({ amounts, label }, at) => {
    if (amounts || lines[at + 1]?.label.column !== label.column) return false;
    let end = at + 1;
    while (lines[end]?.label.column === label.column && (lines[end] as Line).label.indent > label.indent) end++;
    const after = lines[end];
    const isFlush = after?.label.column === label.column && after.label.indent === label.indent;
    // Rows that end in a total of their own are closed already.
    const areOpen = end > at + 1 && !lines[end - 1]?.label.total;
    return areOpen && isFlush && after.amounts !== undefined && !after.label.total && !followsHeading(lines, at);
  });

/** Whether a heading comes after the rows of another, which no parent has closed. */
function followsHeading(lines: Line[], at: number): boolean {
  const { indent } = (lines[at] as Line).label;
  let start = at - 1;
  while (start >= 0 && (lines[start] as Line).label.indent > indent) start--;
  return start >= 0 && start < at - 1 && !lines[start]?.amounts;
}

/** A bold row under each run of plain sections is their parent. */
function boldUnderSections(lines: Line[]): Line[] {
  const bold = lines.filter(({ label, amounts }) => amounts && label.isBold && !label.total);
  const endsSections = (line: Line): boolean => {
    const below = lines[lines.indexOf(line) + 1];
    return !below || !below.amounts || below.label.total !== undefined;
  };
  return lines.every(({ label, amounts }) => amounts ?? !label.isBold) && bold.every(endsSections) ? bold : [];
}

/** Rows of figures hold sections if they are bold and the sections are not, or if the same sections start under each. */
function rowsOverSections(lines: Line[], sections: Set<Line>): Line[] {
  const pairs = lines.flatMap((below, at) => (sections.has(below) ? { above: lines[at - 1], below } : []));
  const holds = ({ above, below }: (typeof pairs)[number]): boolean =>
    above?.amounts !== undefined &&
    !above.label.total &&
    above.label.column === below.label.column &&
    above.label.indent === below.label.indent;
  const starts = pairs.filter(({ below }) => below.label.text === pairs[0]?.below.label.text);
  const bold = pairs.filter((pair) => holds(pair) && pair.above?.label.isBold && !pair.below.label.isBold);
  const parents =
    starts.length > 1 && starts.every(holds) ? starts : bold.length > 1 && bold[0] === pairs[0] ? bold : [];
  return parents.flatMap(({ above }) => above ?? []);
}

/**
 * Of two headings in a row, the first holds the second. If the two look alike, only that order tells their levels.
 * Otherwise all the headings with one look are of one level.
 */
function heightsOf(lines: Line[], sections: Set<Line>): Map<Line, number> {
  const heights = new Map<Line, number>();
  const byLook = new Map<string, number>();
  const mixedLooks = new Set<string>();
  for (let at = lines.length - 2; at >= 0; at--) {
    const line = lines[at] as Line;
    if (!sections.has(line)) continue;
    // A section may start with its own total.
    const isTotal = lines[at + 1]?.label.total !== undefined && lines[at + 1]?.amounts !== undefined;
    const below = lines[at + (isTotal ? 2 : 1)] ?? line;
    const [height, look] = [(heights.get(below) ?? 0) + 1, lookOf(line)];
    heights.set(line, height);
    byLook.set(look, Math.max(height, byLook.get(look) ?? 0));
    if (height > 1 && lookOf(below) === look) mixedLooks.add(look);
  }
  for (const line of sections) if (!mixedLooks.has(lookOf(line))) heights.set(line, byLook.get(lookOf(line)) ?? 1);
  return heights;
}
