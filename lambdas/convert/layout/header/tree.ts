// Joins a header's tiers into a tree. A text over just the columns of the text above is a level of its own, or else the
// rest of a name that is wrapped over rows.
import { isPeriod, isRemark, isUnit, mentionsScale, mentionsUnit, wordCount } from '../cell-kinds.ts';
import type { DataShape } from '../data-shape.ts';
import { firstRule, type Heading, rule, type Test } from '../layout.ts';
import { columnsOf } from '../row-features.ts';
import { hasLineBetween, opensDownwards } from './lines.ts';
import { type Marked, withoutRaised, withoutTyped } from './marks.ts';
import { breaksOff, startsLow } from './run-on.ts';
import { isGroup, oneLine } from './spans.ts';
import type { Span, Tier } from './tier.ts';

export interface Branching extends Tier {
  /** What the whole row holds, where that is known. */
  holds: 'units' | 'facts' | undefined;
}

interface Pair {
  upper: Heading;
  lower: Heading;
  tier: Branching;
  /** The same text also divides a group elsewhere in its row. */
  dividesGroups: boolean;
  /** Its row puts the same few texts under different ones. */
  recurs: boolean;
  isUnderLine: boolean;
  isInOneBox: boolean;
}

const RULES: Test<Pair, 'level' | 'wrapped'>[] = [
  rule('level', 'unit', 'One is a unit.', ({ upper, lower }) => upper.isUnit !== lower.isUnit),
  rule('level', 'fact', 'It is a fact about the series.', ({ tier }) => tier.holds === 'facts'),
  rule('wrapped', 'breaks_off', 'The upper text is unfinished.', ({ upper }) => breaksOff(upper.text)),
  rule('level', 'period', 'One is a period.', ({ upper, lower }) => isPeriod(upper.text) || isPeriod(lower.text)),
  rule('wrapped', 'one_box', 'Borders put both in one box.', (it) => it.isInOneBox),
  rule('level', 'divides_groups', 'It stands under other groups too.', (it) => it.dividesGroups),
  rule('level', 'under_line', 'A line parts the two.', (it) => it.isUnderLine),
  rule(
    'wrapped',
    'goes_on',
    'It goes on in lower case.',
    (it) => startsLow(it.lower.text) && !startsLow(it.upper.text),
  ),
  rule('level', 'recurs', 'Its row repeats a few texts.', (it) => it.recurs),
];

/** For each column, the headings over it. */
export function pathsOf(tiers: Branching[], shape: DataShape): Heading[][] {
  const paths = (tiers[0]?.below ?? []).map((): Heading[] => []);
  for (const [level, tier] of tiers.entries()) {
    const isWrapped = wrapTest(tier, tiers[level - 1] ?? tier, paths);
    const spans = widened(tier, paths, shape);
    const hasUnits = givesUnits({ ...tier, spans }, level === 0 && tiers.length > 1, shape);
    for (const span of spans) {
      const [upper, lower] = [
        paths[span.left]?.at(-1),
        headingOf(span, tier, hasUnits && span.left > shape.labelColumn),
      ];
      // A name that spans rows is often written in each of them.
      if (upper?.text === lower.text && (isOnlyChild(span, upper) || !isGroup(span))) continue;
      if (upper && isOnlyChild(span, upper) && isWrapped(upper, lower, span))
        Object.assign(upper, joined(upper, lower));
      else for (const at of columnsOf(span)) paths[at]?.push(lower);
    }
  }
  return paths;
}

const givesUnits = ({ holds, isCommon, spans }: Branching, isOnTop: boolean, shape: DataShape): boolean =>
  holds === 'units' || isCommon || isUnitOverAll(spans, shape) || (isOnTop && isLoneScale(spans, shape));

const isOnlyChild = ({ left, right }: Span, parent: Heading): boolean => parent.left === left && parent.right === right;

/** Learns what a tier's texts have in common, before any of them is joined to the `paths` above it. */
function wrapTest(
  tier: Branching,
  { row: above }: Tier,
  paths: Heading[][],
): (upper: Heading, lower: Heading, span: Span) => boolean {
  const children = tier.spans.flatMap((span) => (paths[span.left] ?? []).slice(-1).map((parent) => ({ span, parent })));
  const dividers = new Set(children.flatMap(({ span, parent }) => (isOnlyChild(span, parent) ? [] : span.text)));
  // "Total" may stand right under each year, beside wrapped names. That shows nothing about the line above those.
  const near = children.filter(({ span, parent }) => parent.row >= above.number || isOnlyChild(span, parent));
  const pairs = new Set(near.map(({ span, parent }) => `${parent.text}\n${span.text}`));
  const texts = new Set(near.map(({ span }) => span.text));
  const recurs = near.length > 1 && texts.size <= Math.max(1, pairs.size / 2);
  return (upper, lower, { text, at }) => {
    const lines = { isUnderLine: hasLineBetween(above, tier.row, at), isInOneBox: opensDownwards(above, tier.row, at) };
    return (
      firstRule(RULES, { upper, lower, tier, dividesGroups: dividers.has(text), recurs, ...lines })?.verdict !== 'level'
    );
  };
}

/** It speaks of all the figures, as "[Numbers in thousands]" does. */
const HEADNOTE = /^[[(]?(?:all \w+|numbers|figures|amounts|data)(?: are)? in /i;

/** A unit that is written once is that of all the values, or of all the periods up to the next unit. */
function widened({ spans, holds, isCommon }: Branching, paths: Heading[][], { measures }: DataShape): Span[] {
  const isUnderPeriod = (at: number): boolean => paths[at]?.some(({ text }) => isPeriod(text)) ?? false;
  return spans.map((span, index): Span => {
    let { left, right } = span;
    const isCentred = measures.length > 2 && measures[(measures.length - 1) >> 1] === span.at;
    const isForAll = measures.every(isUnderPeriod) || HEADNOTE.test(span.text);
    const isLoneUnit = spans.length === 1 && isCentred && mentionsUnit(span.text) && isForAll;
    if (isCommon || isLoneUnit)
      [left, right] = [measures[0] ?? left, Math.min(measures.at(-1) ?? right, paths.length - 1)];
    const runsOn = (): boolean =>
      isUnderPeriod(right) && isUnderPeriod(right + 1) && right + 1 !== spans[index + 1]?.left;
    while (holds === 'units' && runsOn()) right++;
    return left === span.left && right === span.right ? span : { ...span, left, right, sign: 'runs_on' };
  });
}

function isUnitOverAll(spans: Span[], { measures, labelColumn }: DataShape): boolean {
  const [span, other] = spans.filter(({ left }) => left > labelColumn);
  const isOverAll =
    span && !other && measures.length > 1 && measures.every((at) => at >= span.left && at <= span.right);
  return isOverAll === true && (mentionsUnit(span.text) || isRemark(span.text));
}

/** A scale such as "In thousands", alone over the first of the values, is no start of that column's name. */
function isLoneScale([span, other]: Span[], { measures }: DataShape): boolean {
  if (!span || other || isGroup(span) || span.left !== measures[0]) return false;
  return mentionsScale(span.text) && wordCount(span.text) <= 3 && !breaksOff(span.text);
}

function headingOf({ text, at, left, right, sign }: Span, { row }: Tier, isInUnits: boolean): Heading {
  const own = withoutRaised(row.cells[at] ?? '', row.styles?.[at]?.raised);
  // A text that was cut into several cells is more than its first cell.
  const marked = withoutTyped(
    own.marks.length > 0
      ? { ...own, text: text.replace(oneLine(row.cells[at] ?? ''), () => oneLine(own.text)) }
      : { text, marks: [] },
  );
  // "Number" and "Percent" are as often the names of measures.
  return {
    ...marked,
    row: row.number,
    left,
    right,
    sign,
    isUnit: isInUnits || (/^[([]/.test(text) && isUnit(marked.text)),
  };
}

/** A mark may stand in a row of its own, so the marks are sought again in the whole. */
const joined = (upper: Marked, lower: Marked): Marked =>
  withoutTyped({
    text: /\p{L}-$/u.test(upper.text) ? upper.text + lower.text : `${upper.text} ${lower.text}`,
    marks: [...upper.marks, ...lower.marks],
  });
