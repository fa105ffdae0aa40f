// Builds the tree of row labels from their looks. `totals.ts` then adds what the sums show.
import type { Sign } from '../signs.ts';
import { type Amounts, Sum } from '../../layout/sums.ts';
import { isTotalOf } from '../../layout/label-words.ts';
import type { Label, Line } from './lines.ts';
import { outranks, type Rank, sectionsIn } from './sections.ts';

/** How one table shows its tree. It is learnt from the first rows, and holds for all. */
export interface Habits {
  plainSections: boolean;
  boldParents: boolean;
  /** Parents stand under their rows: `always`, or `by_sum` where they add up. */
  closingParents?: 'always' | 'by_sum' | undefined;
  /** By the depth of a list of siblings: its sums are parents, which stand before or after their terms. */
  sumParents: Map<number, SumHabit>;
  /**
   * In the first rows of a long table, no total was found by its sum alone. So later rows are not searched for sums.
   */
  hasNoBareSums?: boolean;
  /** The rank of labels such as Mean and SE, which hang on rows of any depth. */
  measure?: Rank | undefined;
}

export interface SumHabit {
  side: 'before' | 'after';
  leastDigits: number;
  /** A sum of the whole table is a parent too. */
  takesLone: boolean;
}

export interface Node {
  label: Label;
  rank: Rank;
  parent: Node | undefined;
  children: Node[];
  /** The row that has its figures. */
  line?: Line | undefined;
  /** What shows that it holds its children. */
  sign?: Sign | undefined;
  /** It stands under its children. */
  closes?: boolean;
  /** It counts again what other rows count, and so does every row inside it. */
  isRecount?: boolean;
}

export interface Tree {
  root: Node;
  /** For each line, the node of its last label. */
  nodes: Node[];
}

export const isSection = ({ rank }: Node): boolean => rank.isSection === true;

export function ancestry(node: Node): Node[] {
  const path: Node[] = [];
  for (let at = node; at.parent; at = at.parent) path.push(at);
  return path.reverse();
}

export function adopt(parent: Node, children: Node[], sign: Sign): void {
  for (const child of children) child.parent = parent;
  parent.children = [...parent.children, ...children];
  parent.sign ??= sign;
}

/** A node's own figures, or else the sum of its children. */
export function amountsOf({ line, children }: Node): Amounts {
  if (line?.amounts) return line.amounts;
  const terms = children.filter(
    ({ isRecount, label }) => !isRecount && (label.total !== 'only' || children.length === 1),
  );
  return terms.length === 1 ? amountsOf(terms[0] as Node) : new Sum(terms.map(amountsOf));
}

/** `open` are the ancestors of the first line, from the stretch of a long table that came before. */
export function growTree(lines: Line[], habits: Habits, open: Node[] = []): Tree {
  const grower = new Grower(habits, open);
  const sections = sectionsIn(lines, habits.plainSections, habits.closingParents !== undefined);
  const nodes = lines.map((line, at) => grower.add(line, sections.get(line), lines[at + 1]));
  return { root: grower.root, nodes };
}

class Grower {
  readonly root: Node = { label: ROOT_LABEL, rank: ROOT_RANK, parent: undefined, children: [] };
  /** The node that the next label is compared with first. */
  private tip = this.root;

  constructor(
    private readonly habits: Habits,
    open: Node[],
  ) {
    for (const old of open) {
      const node = { ...old, parent: this.tip, children: [] };
      this.tip.children.push(node);
      this.tip = node;
    }
  }

  add(line: Line, section: Rank | undefined, below: Line | undefined): Node {
    for (const label of line.groups) this.enterGroup(label);
    // In "North, a", "North, b", "North", the last row is the group's own.
    const group = this.openGroup(line.label);
    if (group && !section && !group.line?.amounts && this.tip.rank.column > group.rank.column)
      return Object.assign(group, { line });

    const named = line.amounts && line.label.total === 'partly' && this.groupNamedBy(line.label);
    if (named) return this.addTotalOf(named, line);

    // A heading that may be bold itself is no row under the bold total that has just closed a group.
    if (line.label.mayBeBold && this.tip.isRecount) this.tip = this.tip.parent ?? this.root;
    if (this.leavesSection(line, below)) this.tip = ancestry(this.tip).findLast(isSection)?.parent ?? this.tip;
    const node = this.attach(line.label, section ?? this.rankOfRow(line.label));
    node.line = line;
    if (line.amounts) this.close(node, line.amounts);
    // Where parents stand under their rows, a "Total" holds none of the rows that follow it.
    if (this.habits.closingParents && line.amounts && line.label.total === 'only') this.tip = node.parent ?? this.root;
    return node;
  }

  private enterGroup(label: Label): void {
    const group = this.openGroup(label);
    if (!group) this.attach(label, this.rankOf(label)).sign = 'written_once';
    else if (!group.line) group.sign = 'label_column';
  }

  /** Rows that are indented under a closing total break it down. Those under an opening one are the group's own. */
  private addTotalOf(group: Node, line: Line): Node {
    const { label } = line;
    const node: Node = { label, rank: this.rankOf(label), parent: group, children: [], line, isRecount: true };
    const closesGroup = group.children.push(node) > 1;
    this.tip = closesGroup && !this.habits.closingParents ? node : group;
    return node;
  }

  /** A plain "Total" just under a bold row of figures stands beside it, and is not its only child. */
  private rankOfRow(label: Label): Rank {
    const { rank, line } = this.tip;
    const isFlush = rank.column === label.column && rank.indent === label.indent;
    return label.total === 'only' && line?.amounts && isFlush ? rank : this.rankOf(label);
  }

  private rankOf({ column, indent, isBold }: Label): Rank {
    return { column, indent, weight: Number(isBold && this.habits.boldParents) };
  }

  /** The open group that "Total, North" is the total of. */
  private groupNamedBy({ text, column }: Label): Node | undefined {
    const isNamed = ({ label, rank, children, line }: Node): boolean =>
      (children.length > 0 || !line?.amounts) && rank.column <= column && isTotalOf(text, label.text);
    return ancestry(this.tip).findLast(isNamed);
  }

  /** The group that a label only names again. */
  private openGroup({ column, indent, text }: Label): Node | undefined {
    let node = this.tip;
    while (node.parent && node.rank.column > column) node = node.parent;
    const isSame = node.rank.column === column && node.rank.indent === indent && node.label.text === text;
    return isSame && !isSection(node) ? node : undefined;
  }

  private attach(label: Label, rank: Rank): Node {
    let parent = this.tip;
    while (parent.parent && !outranks(parent.rank, rank)) parent = parent.parent;
    const node: Node = { label, rank, parent, children: [] };
    parent.children.push(node);
    parent.sign ??= signOf(parent, node);
    return (this.tip = node);
  }

  /** A bold row that is set off on both sides, such as "World" under the section of regions, is no part of it. */
  private leavesSection({ label, amounts, afterGap }: Line, below: Line | undefined): boolean {
    if (!amounts || !afterGap || !label.isBold || label.total) return false;
    const section = ancestry(this.tip).findLast(isSection);
    const isSetOff = !below || below.afterGap || below.label.isBold;
    return isSetOff && section !== undefined && section.children.every((child) => !child.label.isBold);
  }

  /** Rows that stand further in than the row under them have no parent yet. That row is their parent, or their total. */
  private close(node: Node, amounts: Amounts): void {
    const { parent = this.root, rank, label } = node;
    if (this.habits.closingParents && !label.total) releaseRows(parent, node, amounts);
    const start =
      parent.children.findLastIndex(
        (other, at) => other !== node && (!outranks(rank, other.rank) || (at === 0 && other.label.total === 'only')),
      ) + 1;
    const orphans = parent.children.slice(start, -1);
    if (orphans[0] === undefined) return;
    const { closingParents } = this.habits;
    const isParent = closingParents === 'always' || (closingParents && isSumOf(amounts, orphans));
    if (isParent && label.total !== 'only') {
      parent.children.splice(start, orphans.length);
      adopt(node, orphans, signOf(node, orphans[0]));
      node.closes = true;
      this.tip = parent;
    } else if (label.total && orphans.length > 1) node.rank = orphans[0].rank;
  }
}

/** Indented rows that add up to the row under them, and not to the one above, are not the upper row's. */
function releaseRows(parent: Node, node: Node, amounts: Amounts): void {
  const upper = parent.children.at(-2);
  if (!upper?.line?.amounts || upper.closes || upper.children.length < 2) return;
  const rows = upper.children;
  const isOfLower = new Sum(rows.map(amountsOf)).evidence(amounts) >= 4 && !isSumOf(upper.line.amounts, rows);
  if (!isOfLower || !rows.every(({ rank }) => outranks(node.rank, rank))) return;
  for (const row of rows) row.parent = parent;
  parent.children.splice(-1, 0, ...rows);
  Object.assign(upper, { children: [], sign: undefined });
}

/** The looks already suggest a parent, so two digits will do. */
const isSumOf = (amounts: Amounts, nodes: Node[]): boolean =>
  new Sum(nodes.filter(({ label }) => label.total !== 'only').map(amountsOf)).evidence(amounts) >= 2;

function signOf(parent: Node, { rank, label }: Node): Sign {
  if (isSection(parent)) return 'section_row';
  if (parent.rank.column < rank.column) return 'stepped_column';
  if (parent.rank.indent < rank.indent) return label.indentSign;
  return parent.label.isBold ? 'bold_parent' : 'sections_repeat';
}

const ROOT_RANK: Rank = { column: -1, indent: 0, weight: 0 };
const ROOT_LABEL: Label = {
  text: '',
  marks: [],
  column: -1,
  indent: 0,
  indentSign: 'indent_spaces',
  isBold: false,
  mayBeBold: false,
  endsInColon: false,
  total: undefined,
};
