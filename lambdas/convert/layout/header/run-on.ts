// A text with empty cells after it may name a group of columns, or be a word of its own column's name, wrapped over
// rows. Text files have no merges to tell which, and many sheets use none. So the names below decide.
import { saysTotal } from '../label-words.ts';
import { isCode, isPeriod, isShortMarker } from '../cell-kinds.ts';
import type { DataShape } from '../data-shape.ts';
import { firstRule, rule, type Test } from '../layout.ts';
import { columnsOf } from '../row-features.ts';
import { anyOf, JOINING_WORDS } from '../vocabulary.ts';
import { opensDownwards } from './lines.ts';
import type { Span, Tier } from './tier.ts';
import { countsOf } from '../../lists.ts';

interface Candidate {
  span: Span;
  /** The names under the columns that it would span. */
  names: string[];
  /** One of those names, after the first, also stands under other columns of the same parent. */
  tellsApart: boolean;
  isBoxed: boolean;
  tier: TierFacts;
}

interface TierFacts {
  /** Some, or most, of its texts have no room to run on. */
  hasWords: boolean;
  isMostlyWords: boolean;
  hasMerges: boolean;
  /** Another of its texts is plainly a group, and none is a word. */
  isOfGroups: boolean;
  /** It is one text, over wrapped names that are whole without it. */
  topsWholeNames: boolean;
}

const BREAKS_OFF = RegExp(String.raw`(?:[-,/&]|\s${anyOf(JOINING_WORDS)})$`, 'iu');
export const breaksOff = (text: string): boolean => BREAKS_OFF.test(text);
export const startsLow = (text = ''): boolean => /^\p{Ll}/u.test(text);

const RULES: Test<Candidate, 'group' | 'word'>[] = [
  rule('group', 'period', 'It is a period.', ({ span }) => isPeriod(span.text)),
  rule('group', 'tells_apart', 'Without it, columns would have the same name.', (it) => it.tellsApart),
  rule('group', 'over_marks', 'The other columns hold its marks.', ({ names }) => names.slice(1).every(isShortMarker)),
  rule('word', 'boxed', 'Borders put it in one box with the name below.', (it) => it.isBoxed),
  rule('group', 'over_codes', 'It stands over periods or bands.', ({ names }) => names.every(isCode)),
  rule('word', 'goes_on_below', 'Only the name under it starts in lower case.', ({ names: [first, ...others] }) => {
    return startsLow(first) && others.every((name) => /^\p{Lu}/u.test(name));
  }),
  rule('word', 'before_total', 'As a group it would hold just one column and its total.', ({ names, tier }) => {
    return tier.hasWords && names.length === 2 && saysTotal(names[1] ?? '') === 'only';
  }),
  rule('group', 'among_groups', 'The other texts of its row are groups.', ({ tier }) => tier.isOfGroups),
  rule('word', 'breaks_off', 'It ends in a hyphen, or a word such as "of".', ({ span }) => breaksOff(span.text)),
  rule('word', 'among_words', 'Its row is mostly wrapped words.', ({ tier }) => tier.isMostlyWords),
  rule('word', 'not_merged', 'The groups in its row are merged, and it is not.', ({ tier }) => tier.hasMerges),
  rule('word', 'tops_whole_names', 'It is alone above wrapped names.', ({ tier }) => tier.topsWholeNames),
];

/** Widens the spans that name groups, from the top, so that a group never runs past the end of its parent. */
export function runOn(tiers: Tier[], shape: DataShape): void {
  /** The columns before which a span of an upper tier starts or ends. */
  const edges = new Set<number>();
  let parents = (tiers[0]?.below ?? []).map(() => '');
  for (const [level, tier] of tiers.entries()) {
    const keys = tier.below.map((name, at) => name && `${parents[at]}\n${name}`);
    const context = { tier, lower: tiers[level + 1], keys, counts: countsOf(keys), edges, shape };
    decideTier(context, level === 0 && tiers.length > 2);
    parents = [...parents];
    for (const { left, right } of tier.spans) {
      edges.add(left).add(right + 1);
      if (right > left) parents.fill(`${level} ${left}`, left, right + 1);
    }
  }
}

interface Context {
  tier: Tier;
  lower: Tier | undefined;
  /** By column, the name below within its parent, and how often each occurs. */
  keys: string[];
  counts: Map<string, number>;
  edges: Set<number>;
  shape: DataShape;
}

function decideTier(context: Context, isOverWrapped: boolean): void {
  const { tier, keys, counts, shape } = context;
  const runs = runsOf(context);
  const named = runs.filter(({ left }) => left > shape.labelColumn && tier.below[left]);
  const alone = named.filter(({ left, right }) => right === left);
  const facts = {
    hasWords: alone.length > 0,
    isMostlyWords: alone.length > named.length / 2,
    hasMerges: tier.spans.some(({ sign }) => sign === 'merged'),
    topsWholeNames:
      isOverWrapped && tier.spans.length === 1 && tier.below.every(Boolean) && counts.size === keys.length,
    isOfGroups: false,
  };
  const verdictOn = (span: Span): string | undefined => firstRule(RULES, candidateOf(span, context, facts))?.verdict;
  const isOpen = ({ sign }: Span): boolean => sign === 'runs_on' || sign === 'repeated';
  facts.isOfGroups = alone.length === 0 && named.some((span) => isOpen(span) && verdictOn(span) === 'group');
  const hasGaps = shape.measures.some((at) => tier.below[at] && !tier.row.cells[at]);
  const hasOneText = new Set(named.map(({ text }) => text)).size === 1;
  const goesOn = (span: Span): boolean =>
    !startsLow(span.text) && columnsOf(span).every((at) => startsLow(tier.below[at]));

  tier.spans = runs.flatMap((span, index) => {
    const word = (at: number): Span => ({ ...span, at, left: at, right: at, sign: 'own_column' });
    if (span.sign === 'runs_on')
      return verdictOn(span) === 'word' ? word(span.left) : withoutExtraColumns(span, runs[index - 1], context);
    // A row that names every column's group leaves no gaps. `OTHER, OTHER` among gaps or wrapped names are two words.
    // So is a row's only text, if every name below goes on in lower case: as a group it would tell no columns apart.
    const mayBeWords = hasGaps || (goesOn(span) && (hasOneText || alone.some(goesOn)));
    return span.sign === 'repeated' && mayBeWords && verdictOn(span) !== 'group' ? columnsOf(span).map(word) : span;
  });
}

function candidateOf(span: Span, { tier, lower, keys, counts }: Context, facts: TierFacts): Candidate {
  const own = keys.slice(span.left, span.right + 1).filter(Boolean);
  const inside = countsOf(own);
  return {
    span,
    names: tier.below.slice(span.left, span.right + 1).filter(Boolean),
    tellsApart: own.slice(1).some((key) => counts.get(key) !== inside.get(key)),
    isBoxed: opensDownwards(tier.row, lower?.row, span.at),
    tier: facts,
  };
}

/** Each span at its widest: over the repeats of its text, or else over the empty cells after it. */
function runsOf(context: Context): Span[] {
  const { tier, edges } = context;
  const runs: Span[] = [];
  for (const span of tier.spans) {
    const last = runs.at(-1);
    const isRepeat = last?.text === span.text && last.right + 1 === span.left && !edges.has(span.left);
    const isPlain = (each: Span): boolean => each.sign === 'own_column' || each.sign === 'repeated';
    if (isRepeat && isPlain(last) && isPlain(span) && tier.below[last.left] && tier.below[span.left])
      Object.assign(last, { right: span.right, sign: 'repeated' });
    else runs.push({ ...span });
  }
  return runs.map((span, index) => {
    const right =
      span.sign === 'own_column' ? lastColumn(span, runs[index + 1]?.left ?? Infinity, context) : span.right;
    return right > span.right ? { ...span, right, sign: 'runs_on' } : span;
  });
}

/** A text runs on over named columns. It crosses a spacer only to a name that needs a group, and never from labels to values. */
function lastColumn(span: Span, next: number, { tier: { below }, keys, counts, edges, shape }: Context): number {
  const [firstMeasure = Infinity] = shape.measures;
  const end = Math.min(span.reach, next - 1, span.left === shape.labelColumn ? firstMeasure - 1 : Infinity);
  let last = span.left;
  for (let at = last + 1; below[span.left] && at <= end && !edges.has(at); at++) {
    if (!below[at]) continue;
    const needsGroup = counts.get(keys[at] ?? '') !== 1 || (isPeriod(below[at] ?? '') && isPeriod(below[last] ?? ''));
    if (at > last + 1 && !needsGroup) break;
    last = at;
  }
  return last;
}

/** After `Men: Young, Old` and `Women: Young, Old`, a further column such as `Total` belongs to neither. */
function withoutExtraColumns(
  span: Span,
  before: Span | undefined,
  { tier: { below }, lower, keys, counts }: Context,
): Span {
  const named = (each: Span): number[] => columnsOf(each).filter((at) => below[at]);
  const [pattern, own] = [before ? named(before).map((at) => keys[at]) : [], named(span)];
  const extra = own.slice(pattern.length);
  const isOutsideGroups = (at: number): boolean =>
    !isCode(below[at] ?? '') && (counts.get(keys[at] ?? '') === 1 || keys[at] === pattern.at(-1));
  // Columns of which only the first has a text in the next row are a further group of that row.
  const isSubgroup = new Set(extra.map((at) => Boolean(lower?.row.cells[at]))).size > 1;
  const repeatsPattern = pattern.length > 1 && pattern.every((key, at) => key === keys[own[at] ?? -1]);
  return repeatsPattern && extra.every(isOutsideGroups) && !isSubgroup
    ? { ...span, right: own[pattern.length - 1] ?? span.right }
    : span;
}
