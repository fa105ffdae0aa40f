// A release date, a table's number or a unit often stands right on top of a header, and looks like its first level.
// Of the two readings, the one without it wins if the names are as whole and as distinct.
import type { Merge } from '../../readers/grid.ts';
import { hasDay, isPeriod, isRemark, mentionsScale, mentionsUnit, saysCount, wordCount } from '../cell-kinds.ts';
import { joinDown } from '../column-names.ts';
import type { DataShape } from '../data-shape.ts';
import { firstRule, type Rule, rule, type Test } from '../layout.ts';
import type { RowFeatures } from '../row-features.ts';
import { hasLineBefore, hasLineBetween } from './lines.ts';
import { startsLow } from './run-on.ts';
import { textsOf, tiersOf } from './spans.ts';
import type { Span } from './tier.ts';

const MAX_CAPTIONS = 3;

export const namesOf = (header: RowFeatures[], merges: Merge[], shape: DataShape): string[] =>
  joinDown(tiersOf(header, merges, shape).map(textsOf));

/** How many columns have the name of a column on their left. */
export function repeatsIn(names: string[]): number {
  const named = names.filter(Boolean);
  return named.length - new Set(named).size;
}

interface Candidate {
  row: RowFeatures;
  /** The first row of the header under it. */
  next: RowFeatures;
  /** The names without it. */
  names: string[];
  shape: DataShape;
  /** Its text over the labels, and its other texts. */
  corner: string;
  texts: Span[];
  /** The spans of the row under it, as they are without it. */
  groups: Span[];
}

/** A text that starts at the first of the values may well name them all. */
const isOffset = ({ left }: Span, { measures }: DataShape): boolean => left !== measures[0];

const RULES: Test<Candidate>[] = [
  rule('title', 'dated_caption', 'It gives a date, which would be in the names and change with each release.', (it) => {
    return hasDay(it.corner) || (it.texts.length === 1 && it.texts.every(({ text }) => hasDay(text)));
  }),
  rule(
    'title',
    'unit_caption',
    'It gives a unit or a remark for the whole table, over only some of its columns.',
    (it) => {
      const isOverPeriods = it.shape.measures.every((at) => isPeriod(it.names[at] ?? ''));
      const isUnitOrRemark = ({ text }: Span): boolean =>
        isRemark(text) || mentionsScale(text) || (mentionsUnit(text) && (isOverPeriods || isTitle(it)));
      const [text, other] = it.texts;
      return text !== undefined && !other && isUnitOrRemark(text) && (isOffset(text, it.shape) || isTitle(it));
    },
  ),
  rule('title', 'count_caption', 'It says that the figures are counts, at the far end of a whole header.', (it) => {
    const { row, next, shape } = it;
    const isAtEnd = !row.isWide && row.first === shape.measures.at(-1);
    const startsNames = shape.measures.every((at) => /^\p{Lu}/u.test(next.cells[at] ?? ''));
    // With one line of names right on top of the data, the word may well be the first half of a name.
    const hasMoreLines = (shape.rows[0]?.number ?? 0) > next.number + 1;
    return isAtEnd && saysCount(row.label) && startsNames && hasMoreLines;
  }),
  rule('title', 'title_and_caption', 'It is a title, with a caption at its far end.', (it) => {
    return (
      isTitle(it) &&
      it.texts.length === 1 &&
      it.texts.every((text) => isOffset(text, it.shape) && !startsLow(it.next.cells[text.at]))
    );
  }),
  rule('title', 'number_and_title', "It is a table's number, and its title.", ({ corner, texts }) => {
    return (
      /^\p{L}+\.? ?\d[\d.]*\p{L}?$/u.test(corner) &&
      texts.length === 1 &&
      texts.every(({ text }) => wordCount(text) > 2)
    );
  }),
  rule('title', 'inside_group', 'Its one text stands over a part of a group, and so is no parent of it.', (it) => {
    return (
      !it.row.isWide &&
      it.groups.some(
        ({ left, right }) =>
          left < it.row.first && right >= it.row.first && !it.texts.some((text) => text.left <= left),
      )
    );
  }),
  rule('title', 'centred_title', 'It is a phrase over the middle of a header that is whole without it.', (it) => {
    const isPhrase = (span: Span): boolean =>
      wordCount(span.text) > 3 && span.sign !== 'merged' && isOffset(span, it.shape);
    return (
      !it.row.isWide && it.texts.every(isPhrase) && it.texts.length === 1 && !startsLow(it.next.cells[it.row.first])
    );
  }),
  rule('title', 'outside_borders', 'It stands outside the borders of the header.', ({ row, next, shape, texts }) => {
    const isFramed = (at: number): boolean => Boolean(row.styles?.[at]?.borderTop) || hasLineBefore(row, at);
    const isLoose = texts.every((text) => isOffset(text, shape) && text.sign !== 'merged');
    return isLoose && shape.used.every((at) => hasLineBetween(row, next, at) && !isFramed(at));
  }),
];

/** Over the labels, a long or numbered text is a title, unless the row below goes on with it. */
const isTitle = ({ corner, names, shape }: Candidate): boolean =>
  (wordCount(corner) > 3 || /\d/.test(corner)) &&
  !(startsLow(names[shape.labelColumn]) && startsLow(corner.split(' ').at(-1)) && !names.slice(1).some(startsLow));

/** The rule by which a row is a caption above this header, and no level of it. */
export function captionRule(
  row: RowFeatures,
  header: RowFeatures[],
  merges: Merge[],
  shape: DataShape,
): Rule | undefined {
  const [next] = header;
  const isJoined = merges.some(({ top, bottom }) => top <= row.number && bottom >= (next?.number ?? 0));
  if (!next || isJoined || shape.measures.length < 2 || row.filled.length > MAX_CAPTIONS) return undefined;
  const own = tiersOf(header, merges, shape);
  const names = joinDown(own.map(textsOf));
  const tiers = tiersOf([row, ...header], merges, shape);
  // Some names may come only in a lower row. "(Thousands)" over the last column would not have named those anyway.
  const isScaleAtEnd =
    !row.isWide && row.first === shape.measures.at(-1) && isRemark(row.label) && mentionsScale(row.label);
  const named = isScaleAtEnd ? [row.first] : shape.measures;
  if (named.some((at) => !names[at]) || repeatsIn(joinDown(tiers.map(textsOf))) < repeatsIn(names)) return undefined;

  const spans = tiers[0]?.spans ?? [];
  const corner = spans.find(({ left }) => left <= shape.labelColumn)?.text ?? '';
  const it = {
    row,
    next,
    names,
    shape,
    corner,
    groups: own[0]?.spans ?? [],
    texts: spans.filter(({ left }) => left > shape.labelColumn),
  };
  // A short corner with nothing under it is the name of the labels.
  const namesLabels = corner !== '' && !isTitle(it) && !names[shape.labelColumn];
  return namesLabels ? undefined : firstRule(RULES, it);
}
