// A "Total" under some rows seldom shows by its look which group it closes. Its sum tells, or else the places of the
// other totals do.
import { addsUpTo, Sum } from '../../layout/sums.ts';
import { adopt, amountsOf, ancestry, type Node, type Tree } from './tree.ts';

const isTotalRow = ({ label, children, line }: Node): boolean =>
  label.total === 'only' && children.length === 0 && line?.amounts !== undefined;

/** A group's rows, without its totals. */
const termsOf = ({ children }: Node): Node[] => children.filter((child) => !isTotalRow(child) && !child.isRecount);

const closes = (total: Node, group: Node): boolean => addsUpTo(amountsOf(total), termsOf(group).map(amountsOf));

function move(node: Node, parent: Node): void {
  node.parent?.children.splice(node.parent.children.lastIndexOf(node), 1);
  adopt(parent, [node], 'row_label');
}

export function placeClosingTotals({ nodes }: Tree): void {
  const totals = nodes.filter(isTotalRow);
  sinkIntoHeadings(totals);
  for (let depth = Math.max(0, ...totals.map((node) => ancestry(node).length)); depth > 1; depth--)
    hoistFromLastGroups(totals.filter((node) => ancestry(node).length === depth));
}

/** A total that is flush with the heading over some indented rows is still theirs. */
function sinkIntoHeadings(totals: Node[]): void {
  const before = new Map<Node, Node>();
  for (const { children } of new Set(totals.flatMap(({ parent }) => parent ?? []))) {
    for (const [at, total] of children.entries()) {
      const heading = children[at - 1];
      const isOpen = heading && !heading.line?.amounts && heading.children.length > 0;
      if (isOpen && isTotalRow(total) && heading.children[0]?.rank.column === total.rank.column)
        before.set(total, heading);
    }
  }
  // If only the last heading has such a total, that total is of all the headings' rows.
  const isHabit = [...before.keys()].some(
    (total) => total.parent?.children.at(-1) !== total && !isTotalRow(next(total)),
  );
  for (const [total, heading] of before) if (isHabit || closes(total, heading)) move(total, heading);
}

const next = (node: Node): Node => node.parent?.children[node.parent.children.indexOf(node) + 1] ?? node;

/** Nothing ends a last section, so the total of all the sections seems to be in it. */
function hoistFromLastGroups(totals: Node[]): void {
  const endsOuterGroup = (total: Node): boolean => {
    const { parent: group } = total;
    const outer = group?.parent;
    if (!group || !outer || group.children.findLast((child) => !isTotalRow(child)) === undefined) return false;
    const isAtEnd = group.children.slice(group.children.lastIndexOf(total)).every(isTotalRow);
    return isAtEnd && termsOf(outer).length > 1 && termsOf(outer).at(-1) === group;
  };
  // If other groups end in a total too, the last group's first total is its own.
  const haveTheirOwn = totals.some((total) => total.parent?.children[0] !== total && !endsOuterGroup(total));
  for (const total of totals.filter(endsOuterGroup)) {
    const group = total.parent as Node;
    const isFirst = !group.children
      .slice(0, group.children.indexOf(total))
      .some((child) => isTotalRow(child) || child.isRecount);
    if (!isFirst || !(haveTheirOwn || closes(total, group))) move(total, group.parent as Node);
  }
}

/** Moves a last row such as "World" out of the last section, if its sum shows that it is the total of all rows. */
export function hoistGrandTotal({ root, nodes }: Tree, leastDigits: number): void {
  const last = nodes.findLast(({ line }) => line?.amounts);
  const parent = last?.parent ?? root;
  if (!last || parent === root || root.children.length < 2 || last.children.length > 0) return;
  const own = amountsOf(last);
  const others = new Sum([amountsOf(root)]).add(own, last.isRecount || parent.line?.amounts ? 0 : -1);
  const isOfAll = last.label.total ? addsUpTo(own, [others]) : others.evidence(own) >= leastDigits;
  if (!isOfAll || parent.children.length < 2) return;
  move(last, root);
  last.isRecount = true;
}
