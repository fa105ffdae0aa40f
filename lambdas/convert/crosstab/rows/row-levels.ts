// Gives each row of a cross-tab a label for each level. A long table is worked through in stretches.
import type { Row } from '../../readers/grid.ts';
import type { FoundLevel, Sign } from '../signs.ts';
import { hoistGrandTotal } from './closing-totals.ts';
import { habitsOf } from './habits.ts';
import { type Line, type LineReader, tidied } from './lines.ts';
import { convincingDigits, isMeasure, settleTotals } from './totals.ts';
import { ancestry, growTree, type Habits, isSection, type Node, type Tree } from './tree.ts';

/** A stretch is as much as is held at once. Sums are only seen inside one. */
const STRETCH = { rows: 10_000, cells: 200_000, leastRows: 100 };
/** A tree that needs no sums is read in stretches this many times shorter, which eases garbage collection. */
const SHORTER_BY = 10;

export const rowsPerStretch = (width: number): number =>
  Math.max(STRETCH.leastRows, Math.min(STRETCH.rows, Math.floor(STRETCH.cells / width)));

export interface PlacedRow {
  row: Row;
  /** Undefined if the row is deeper than the levels reach. */
  labels: string[] | undefined;
  isTotal: boolean;
  marks: string[];
}

/** Each column of labels has as many levels as its deepest row needs. The measure's level comes last. */
export class RowLevels {
  readonly levels: FoundLevel[];
  /** The sample's rows. */
  readonly placed: PlacedRow[];
  /** The labels of the sample's parents that only their sums show. */
  readonly sumParents: string[][];
  private readonly habits: Habits;
  private readonly depths: number[];
  private readonly hasBareSums: boolean;

  /** `titles` are the headers of the columns of labels. */
  constructor(
    private readonly reader: LineReader,
    sample: Row[],
    titles: string[],
    isEager: boolean,
  ) {
    const lines = this.linesOf(sample);
    this.habits = habitsOf(lines, isEager);
    const { nodes } = this.treeOf(lines, []);
    const paths = nodes.filter(isRecord).map(ancestry);
    const ownNodes = (path: Node[], column: number): Node[] =>
      path.filter((node) => node.rank.column === column && !isMeasure(node, this.habits));
    this.depths = titles.map((_, column) => Math.max(0, ...paths.map((path) => ownNodes(path, column).length)));
    this.levels = titles.flatMap((title, column) => {
      const own = paths.map((path) => ownNodes(path, column));
      return Array.from({ length: this.depths[column] ?? 0 }, (_, depth) =>
        levelOf(
          own.flatMap((path) => path[depth] ?? []),
          title,
        ),
      );
    });
    const measures = nodes.filter((node) => isMeasure(node, this.habits));
    if (this.habits.measure) this.levels.push({ ...levelOf(measures, ''), signs: ['repeated_measure'] });
    this.hasBareSums = nodes.some(({ isRecount, label }) => isRecount && !label.total);
    this.placed = this.place(nodes);
    this.sumParents = nodes.flatMap((node) =>
      node.sign === 'sum_of_rows' ? [this.labelsOf(ancestry(node)) ?? []] : [],
    );
  }

  /** The first rows of a long table may not reach its depth. The deepest column of labels gets the levels that are left. */
  deepen(count: number): void {
    const deepest = Math.max(...this.depths);
    this.depths[this.depths.lastIndexOf(deepest)] = deepest + count;
  }

  /** `longest` is the most rows that may be held at once. */
  async *read(batches: AsyncIterable<Row[]>, longest: number): AsyncGenerator<PlacedRow[]> {
    const { sumParents, closingParents } = this.habits;
    const needsSums = this.hasBareSums || sumParents.size > 0 || closingParents !== undefined;
    this.habits.hasNoBareSums = longest < Infinity && !needsSums;
    const stretch = needsSums ? longest : Math.max(STRETCH.leastRows, Math.floor(longest / SHORTER_BY));
    let [rows, open]: [Row[], Node[]] = [[], []];
    for await (const batch of batches) {
      rows = rows.concat(batch);
      while (rows.length > stretch) {
        const lines = this.linesOf(rows.slice(0, stretch));
        const { nodes } = this.treeOf(lines, open, false);
        const cut = cutIn(nodes, lines);
        yield this.place(nodes.slice(0, cut));
        open = openAt(nodes[cut] as Node, lines[cut] as Line);
        rows = rows.slice(rows.indexOf((lines[cut - 1] as Line).row) + 1);
      }
    }
    yield this.place(this.treeOf(this.linesOf(rows), open).nodes);
  }

  private linesOf(rows: Row[]): Line[] {
    return tidied(rows.map((row, at) => this.reader.lineOf(row, rows[at - 1])));
  }

  private treeOf(lines: Line[], open: Node[], isLast = true): Tree {
    const tree = growTree(lines, this.habits, open);
    settleTotals(tree, this.habits);
    if (isLast) hoistGrandTotal(tree, convincingDigits(lines.length));
    return tree;
  }

  private place(nodes: Node[]): PlacedRow[] {
    // A heading and a later row of figures may share a node.
    return [...new Set(nodes)].filter(isRecord).map((node) => {
      const path = ancestry(node);
      return {
        row: (node.line as Line).row,
        labels: this.labelsOf(path),
        isTotal: node.children.some(hasFigures) || path.some(({ isRecount }) => isRecount),
        marks: path.flatMap(({ label }) => label.marks),
      };
    });
  }

  private labelsOf(path: Node[]): string[] | undefined {
    const labels: string[] = [];
    let at = 0;
    for (const [column, depth] of this.depths.entries()) {
      for (let level = 0; level < depth; level++) {
        const node = path[at];
        const isHere = node?.rank.column === column && !isMeasure(node, this.habits);
        labels.push(isHere ? node.label.text : '');
        at += Number(isHere);
      }
    }
    const measure = path[at] && isMeasure(path[at] as Node, this.habits) ? path[at++] : undefined;
    if (this.habits.measure) labels.push(measure?.label.text ?? '');
    return at === path.length ? labels : undefined;
  }
}

const hasFigures = ({ line, children }: Node): boolean => line?.amounts !== undefined || children.some(hasFigures);

/** Whether a node gives a row of the result: it has figures, or else it is neither a parent nor a section. */
const isRecord = (node: Node): boolean =>
  node.line?.amounts !== undefined || (node.children.length === 0 && !isSection(node));

function levelOf(nodes: Node[], title: string): FoundLevel {
  const signs = new Set(nodes.flatMap(({ sign, children }) => (children.length > 0 && sign) || []));
  // A group of one row does not show whether its label would be written again.
  if (signs.has('label_column') || (signs.has('written_once') && nodes.every(hasOneRow))) signs.delete('written_once');
  const own: Sign = nodes.some(({ children }) => children.length > 0) ? 'label_column' : 'row_label';
  return {
    signs: signs.size > 0 ? [...signs] : [own],
    labels: [...new Set(nodes.map(({ label }) => label.text))],
    title,
  };
}

const hasOneRow = ({ children }: Node): boolean => children.length <= 1 && children.every(hasOneRow);

/** The nodes that hold a line's first label. */
function openAt(node: Node, line: Line): Node[] {
  const path = ancestry(node);
  const first = path.findIndex(({ label }) => label === line.label || line.groups.includes(label));
  return path.slice(0, first);
}

/** Where the next stretch starts: at an outermost line, with enough lines after it to have seen what it holds. */
function cutIn(nodes: Node[], lines: Line[]): number {
  let [cut, least] = [1, Infinity];
  for (let at = Math.floor(lines.length * 0.9); at > lines.length / 2; at--) {
    const [node, line] = [nodes[at] as Node, lines[at] as Line];
    const depth = openAt(node, line).length - Number(node.children.length > 0) / 2;
    // A parent that stands under its rows must stay with them.
    const isTorn = node.children.some((child) => (child.line?.row.number ?? Infinity) < line.row.number);
    if (depth < least && lines[at - 1]?.amounts) [cut, least] = [isTorn ? at + 1 : at, depth];
  }
  return cut;
}
