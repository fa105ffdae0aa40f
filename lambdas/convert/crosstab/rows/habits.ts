// Learns from a table's first rows which signs it uses for levels. A sign counts only if the table uses it again and
// again: one bold row over all the others is their total, and no level.
import { addsUpTo } from '../../layout/sums.ts';
import type { Line } from './lines.ts';
import { hasPlainSections, outranks, type Rank } from './sections.ts';
import { convincingDigits, settleTotals, type Sibling, SIDES, sumsAmong, topSum } from './totals.ts';
import { amountsOf, ancestry, isSection, growTree, type Habits, type Node, type SumHabit } from './tree.ts';

/** With `isEager`, a single parent makes a level too. That reading is for an entry that declares one level more. */
export function habitsOf(lines: Line[], isEager: boolean): Habits {
  const habits: Habits = { plainSections: hasPlainSections(lines), boldParents: true, sumParents: new Map() };
  const areEnough = (nodes: Node[]): boolean => {
    const named = nodes.filter(({ label }) => label.total !== 'only');
    const isLoneParent = isEager && named.some(({ label }) => !label.total);
    return isLoneParent || new Set(named.map(({ label }) => label.text)).size > 1;
  };
  const nodesBy = (trial: Partial<Habits>): Node[] => allNodes(growTree(lines, { ...habits, ...trial }).root);

  const sumsBelow = new Set(nodesBy({}).flatMap((node) => (opens(node) ? [node.line] : [])));
  const areAllClosed = closesThroughout(nodesBy({ closingParents: 'always' }), sumsBelow);
  const closingParents = areAllClosed ? 'always' : 'by_sum';
  if (areEnough(nodesBy({ closingParents }).filter(({ closes }) => closes))) habits.closingParents = closingParents;
  const groups = new Set(nodesBy({}).flatMap((node) => (holdsPlain(node) && node.parent) || []));
  const bold = [...groups].flatMap(({ children }) => children.filter(({ rank }) => rank.weight === 1));
  habits.boldParents = areEnough(bold.filter(({ label, children }) => !label.total || children.length > 0));
  habits.measure = measureAmong(nodesBy({}));
  habits.sumParents = sumHabits(lines, habits, isEager);
  return habits;
}

const holdsPlain = ({ rank, children }: Node): boolean =>
  rank.weight === 1 && children.some((child) => child.rank.column === rank.column && child.rank.indent === rank.indent);

const allNodes = ({ children }: Node): Node[] => children.flatMap((child) => [child, ...allNodes(child)]);

const opens = (node: Node): boolean =>
  node.children.length > 1 && addsUpTo(amountsOf(node), node.children.map(amountsOf));

/**
 * Whether every parent stands under its rows. Rates do not add up, so the test is that every row then has a parent, and
 * that no such parent is the sum of the rows below it.
 */
function closesThroughout(nodes: Node[], sumsBelow: Set<Line | undefined>): boolean {
  const closing = nodes.filter(({ closes }) => closes);
  const groups = [...new Set(closing.flatMap(({ parent }) => parent ?? []))];
  const isWhole = ({ children }: Node): boolean => children.every(({ closes, label }) => closes ?? label.total);
  const isLoneSection = groups.length === 1 && groups.every(isSection);
  return (
    groups.every(isWhole) && !isLoneSection && !closing.some(({ line, label }) => sumsBelow.has(line) || label.total)
  );
}

/** The innermost indent, if it has few labels and they hang on rows of several depths. */
function measureAmong(nodes: Node[]): Rank | undefined {
  const ranks = nodes.map(({ rank }) => ({ ...rank, weight: 0 }));
  const deepest = ranks.reduce((inner, rank) => (outranks(inner, rank) ? rank : inner), ranks[0] as Rank);
  const measures = nodes.filter((_, at) => !outranks(ranks[at] as Rank, deepest));
  const depths = new Set(
    measures.map((node) => ancestry(node).filter(({ rank }) => rank.column === deepest.column).length),
  );
  const areFew = new Set(measures.map(({ label }) => label.text)).size <= measures.length / 3;
  const areLeaves = measures.every(({ children }) => children.length === 0);
  return deepest?.indent > 0 && depths.size > 1 && areFew && areLeaves ? deepest : undefined;
}

/** A weak sum counts if most rows of its depth are in sums too. */
const WEAK_DIGITS = 1.2;
/** With more rows left over, some sums were missed, and their rows would stand at the wrong level. */
const LEAST_IN_SUMS = 0.9;
/** Sums that nest deeper than this come from rows with similar figures, and not from a real tree. */
const MOST_SUM_LEVELS = 7;

function sumHabits(lines: Line[], habits: Habits, isEager: boolean): Habits['sumParents'] {
  const lists: Sibling[][][] = [];
  settleTotals(growTree(lines, habits), habits, (siblings, depth) => (lists[depth] ??= []).push(siblings));
  const strong = convincingDigits(lines.length);
  const found: Habits['sumParents'] = new Map();
  lists.forEach((siblings, depth) => {
    // Most lists have not even a weak sum, and are spared the search for stronger ones.
    const withSums = siblings.filter((list) => SIDES.some((side) => sumsAmong(list, side, WEAK_DIGITS).length > 0));
    const rows = siblings.flat().length;
    const trials = [strong, strong / 2, WEAK_DIGITS]
      .flatMap((leastDigits) => SIDES.map((side): SumHabit => ({ side, leastDigits, takesLone: isEager })))
      .map((habit) => ({ habit, ...tally(withSums, rows, habit) }));
    const [best] = trials
      .filter(
        ({ covered, digits, parents }) => digits >= strong && (isEager || (covered >= LEAST_IN_SUMS && parents > 1)),
      )
      .sort((a, b) => b.covered - a.covered);
    if (best) found.set(depth, best.habit);
  });
  return found;
}

/** What share of the `rows` are in sums, how many different parents those have, and the evidence beyond chance. */
function tally(
  lists: Sibling[][],
  rows: number,
  habit: SumHabit,
): { covered: number; parents: number; digits: number } {
  const [covered, parents] = [new Set<Sibling>(), new Set<string>()];
  let digits = 0;
  for (const siblings of lists) {
    const matches = sumsAmong(siblings, habit.side, habit.leastDigits);
    const top = topSum(matches, siblings);
    if (matches.some(({ height }) => height > MOST_SUM_LEVELS)) return { covered: 0, parents: 0, digits: 0 };
    for (const match of matches) {
      const { total, terms } = match;
      for (const each of [total, ...terms]) covered.add(each);
      // Some sums agree by chance, so each sum gives up one digit of its evidence.
      if (terms.length > 1) digits += match.digits - 1;
      if (match !== top && terms.length > 1) parents.add(total.node.label.text);
    }
  }
  return { covered: covered.size / rows, parents: parents.size, digits };
}
