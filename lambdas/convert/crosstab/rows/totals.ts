// Finds the rows that count other rows again, and the parents that only their sums give away.
import { addsUpTo, type Match, type Summand, sumsIn } from '../../layout/sums.ts';
import { placeClosingTotals } from './closing-totals.ts';
import { outranks } from './sections.ts';
import { adopt, amountsOf, type Habits, isSection, type Node, type SumHabit, type Tree } from './tree.ts';

export type Sibling = Summand & { node: Node };

/** Among more rows, more digits agree by chance. */
export const convincingDigits = (rows: number): number => 3.5 + Math.log10(Math.max(rows, 10));

export const isMeasure = ({ rank }: Node, { measure }: Pick<Habits, 'measure'>): boolean =>
  measure !== undefined && !outranks({ ...rank, weight: 0 }, measure);

/** Changes the tree in place. `visit` sees each list of siblings before its sums are taken into account. */
export function settleTotals(tree: Tree, habits: Habits, visit?: (siblings: Sibling[], depth: number) => void): void {
  const leastDigits = convincingDigits(tree.nodes.length);
  const settle = (parent: Node, depth: number): void => {
    for (const child of parent.children) if (child.children.length > 0) settle(child, depth + 1);
    if (parent.children.length < 2) return;
    markNamedTotals(parent.children);
    const habit = habits.sumParents.get(depth);
    visit?.(siblingsIn(parent, habits), depth);
    if (habit) nestSums(parent, siblingsIn(parent, habits), habit);
    else if (!habits.hasNoBareSums || parent.children.some(({ label }) => label.total))
      for (const side of SIDES) markSums(siblingsIn(parent, habits), side, leastDigits);
    markOwnRows(parent, habits);
  };
  placeClosingTotals(tree);
  settle(tree.root, 0);
}

export const SIDES = ['before', 'after'] as const;

const siblingsIn = ({ children }: Node, habits: Habits): Sibling[] =>
  children
    .filter((node) => !node.isRecount && !isMeasure(node, habits))
    .map((node) => ({ node, amounts: amountsOf(node), isNamedTotal: node.label.total !== undefined }));

export const sumsAmong = (siblings: Sibling[], side: SumHabit['side'], leastDigits: number): Match<Sibling>[] =>
  sumsIn(side === 'before' ? siblings : siblings.toReversed(), leastDigits);

/** A rate's total is no sum, so a word or a bold face must do. */
function markNamedTotals(siblings: Node[]): void {
  const others = siblings.filter(({ label }) => label.total !== 'only');
  const bold = siblings.filter(({ label }) => label.isBold || label.mayBeBold);
  for (const node of others.length > 0 ? siblings : []) {
    const { label, children } = node;
    const standsOut = label.isBold && bold.length <= siblings.length / 2 && children.length === 0;
    const headsList = bold.length === 1 && node === siblings[0] && siblings.length > 2;
    if (standsOut && (label.total || headsList)) node.isRecount = true;
    if (label.total !== 'only') continue;
    // "Total" may also be the root of a tree, beside which a few other rows stand.
    const [first] = children;
    const isLikeOthers = others.some((other) => other.children[0]?.label.text === first?.label.text);
    node.isRecount ||= !first || isLikeOthers || addsUpTo(amountsOf(node), others.map(amountsOf));
  }
}

function markSums(siblings: Sibling[], side: SumHabit['side'], leastDigits: number): void {
  // Two equal rows do not say which of them is the total.
  for (const { total, terms } of sumsAmong(siblings, side, leastDigits))
    if (terms.length > 1 || (total.isNamedTotal && !terms[0]?.isNamedTotal)) total.node.isRecount = true;
}

/** The sum that stands over all the others, if one does. */
export function topSum(matches: Match<Sibling>[], siblings: Sibling[]): Match<Sibling> | undefined {
  const [top, next] = matches.toSorted((a, b) => b.height - a.height);
  const covered = matches.reduce((count, { terms }) => count + terms.length, 1);
  if (covered === siblings.length) return top;
  const isFirst = top?.total === siblings[0] || top?.total === siblings.at(-1);
  return top && next && isFirst && top.height > next.height && top.terms.length > siblings.length - covered
    ? top
    : undefined;
}

function nestSums(parent: Node, siblings: Sibling[], { side, leastDigits, takesLone }: SumHabit): void {
  const matches = sumsAmong(siblings, side, leastDigits);
  const top = topSum(matches, siblings);
  for (const match of matches) {
    const { node } = match.total;
    const isGrand = match === top && (match.total.isNamedTotal || (!parent.parent && !takesLone));
    if (isGrand || isSection(node)) node.isRecount = true;
    else {
      adopt(
        node,
        match.terms.map((term) => term.node),
        'sum_of_rows',
      );
      markOwnRows(node, {});
    }
  }
  parent.children = parent.children.filter((child) => child.parent === parent);
}

/** If "Food" has both "Mean" and "Beef" under it, that mean is of all food. So is "Men" in the next column. */
function markOwnRows(parent: Node, habits: Pick<Habits, 'measure'>): void {
  if (!parent.parent || isSection(parent)) return;
  const own = parent.children.filter((child) => child.rank.column > parent.rank.column || isMeasure(child, habits));
  if (own.length < parent.children.length) for (const child of own) child.isRecount = true;
}
