// What a row of a cross-tab shows of its place in the tree: its labels with their looks, and whether it has figures.
import { isWord } from '../../layout/cell-kinds.ts';
import type { CellStyle, Row } from '../../readers/grid.ts';
import type { ColumnRole } from '../column-roles.ts';
import type { Marked } from '../../layout/header/marks.ts';
import type { Footnotes } from '../footnotes.ts';
import type { Sign } from '../signs.ts';
import { amountReader, type Amounts, isAmount, MOST_AMOUNTS } from '../../layout/sums.ts';
import { isTotalOf, saysTotal } from '../../layout/label-words.ts';

export interface Label extends Marked {
  /** Counted among the columns of labels. */
  column: number;
  /** In spaces. */
  indent: number;
  indentSign: Sign;
  isBold: boolean;
  /** Every label is bold, and it has no figures to show whether its row is. */
  mayBeBold: boolean;
  endsInColon: boolean;
  total: ReturnType<typeof saysTotal>;
}

export interface Line {
  row: Row;
  /** From the left. Those before `label` name groups. */
  groups: Label[];
  label: Label;
  /** Absent if it has no figures. */
  amounts: Amounts | undefined;
  /** It has a code or a detail, as a row of data does and a heading does not. */
  hasDetails: boolean;
  /** Its only text stands outside the columns of labels, as "Percent" does over a panel of figures. */
  isBanner: boolean;
  afterGap: boolean;
}

const SPACES_PER_STEP = 3;
/** The Census Bureau writes ".Alabama". ".5 to 1" and "-10 to 0" start with a number. */
const LEADING_DOTS = /^(?:[.…·] ?)+(?=\p{L}|[1-9]\d+ ?\S|(?<=[.…· ]{2})[^.…· ])|^(?:[-–—]+ +)+(?=\S)|^[-–—]+(?=\p{L})/u;

export const placesOf = (roles: ColumnRole[], ...wanted: ColumnRole[]): number[] =>
  [...roles.keys()].filter((at) => wanted.includes(roles[at] as ColumnRole));

/** At most MOST_AMOUNTS of the items, evenly spaced. */
export const spreadOut = <T>(items: T[]): T[] =>
  items.filter((_, at) => (at * MOST_AMOUNTS) % items.length < MOST_AMOUNTS);

/** Most rows of a long table are never added up. */
class LazyAmounts implements Amounts {
  private amounts: Amounts | undefined;

  constructor(
    private readonly cells: string[],
    private readonly read: (cells: string[]) => Amounts,
  ) {}

  get values(): number[] {
    return (this.amounts ??= this.read(this.cells)).values;
  }

  get steps(): number[] {
    return (this.amounts ??= this.read(this.cells)).steps;
  }
}

export class LineReader {
  readonly readAmounts: (cells: string[]) => Amounts;
  private readonly labels: number[];
  private readonly figures: number[];
  private readonly details: number[];
  private readonly added: number[];
  /** In a column that repeats its label on every row of a group, an empty cell means no label, and not "as above". */
  private readonly repeats: boolean[];
  private readonly spacing: number;
  /** A page's row headings are all bold, and then only its figures show a bold row. */
  private readonly areAllBold: boolean;

  constructor(
    roles: ColumnRole[],
    sample: Row[],
    private readonly footnotes: Footnotes,
  ) {
    this.labels = placesOf(roles, 'label');
    this.figures = placesOf(roles, 'figure');
    this.details = placesOf(roles, 'code', 'detail', 'remark');
    const first = sample.slice(0, 200);
    const counts = this.figures.map((at) => first.filter(({ cells }) => isAmount(cells[at] ?? '')).length);
    const most = Math.max(...counts);
    this.added = spreadOut(this.figures.filter((_, at) => (counts[at] ?? 0) >= most / 2));
    this.readAmounts = amountReader(first.flatMap(({ cells }) => this.added.map((at) => cells[at] ?? '')));
    this.repeats = this.labels.map((at) => {
      const filled = sample.filter(({ cells }) => cells[at]).length;
      return (
        sample.filter(({ cells }, row) => cells[at] && cells[at] === sample[row - 1]?.cells[at]).length > filled / 4
      );
    });
    this.areAllBold = first.every(({ cells, styles }) => this.labels.every((at) => !cells[at] || styles?.[at]?.bold));
    const steps = first.slice(1).map((row, at) => row.number - (first[at] as Row).number);
    this.spacing = steps.reduce((least, step) => Math.min(least, step), Infinity);
  }

  private readonly readAdded = (cells: string[]): Amounts => this.readAmounts(this.added.map((at) => cells[at] ?? ''));

  lineOf(row: Row, above: Row | undefined): Line {
    const { cells } = row;
    const afterGap = above !== undefined && row.number - above.number > this.spacing;
    const last = this.labels.findLastIndex((at) => cells[at] !== '');
    const lone = last === -1 ? cells.findIndex(Boolean) : -1;
    if (lone !== -1 && lone === cells.findLastIndex(Boolean) && isWord(cells[lone] ?? '')) {
      const label = this.labelAt(row, lone, 0);
      return { row, groups: [], label, amounts: undefined, hasDetails: false, isBanner: true, afterGap };
    }
    const column = last === -1 ? this.labels.length - 1 : last;
    const groups: Label[] = [];
    const hasFigures = this.figures.some((at) => cells[at] !== '');
    for (const [left, at] of this.labels.slice(0, column).entries())
      if (cells[at] !== '' || (this.repeats[left] && hasFigures)) groups.push(this.labelAt(row, at, left));
    return {
      row,
      groups,
      label: this.labelAt(row, this.labels[column] ?? 0, column),
      amounts: hasFigures ? new LazyAmounts(cells, this.readAdded) : undefined,
      hasDetails: this.details.some((at) => cells[at] !== ''),
      isBanner: false,
      afterGap,
    };
  }

  private labelAt({ cells, styles }: Row, at: number, column: number): Label {
    const [cell = '', { indent = 0, spaces = 0, bold, raised } = NO_STYLE] = [cells[at], styles?.[at]];
    const { text: dotted, marks } = this.footnotes.takeFrom(cell, raised);
    const figure = this.areAllBold ? this.figures.find((place) => cells[place]) : undefined;
    const dots = LEADING_DOTS.exec(dotted)?.[0] ?? '';
    const text = dotted.slice(dots.length).replace(/\s{2,}|[^\S ]/g, ' ');
    return {
      text,
      marks,
      column,
      indent: indent * SPACES_PER_STEP + spaces + 2 * dots.length,
      indentSign: dots ? 'indent_dots' : indent ? 'indent_style' : 'indent_spaces',
      isBold: (this.areAllBold ? styles?.[figure ?? -1]?.bold : bold) === true,
      mayBeBold: this.areAllBold && figure === undefined,
      endsInColon: /[:：]$/.test(cell),
      total: saysTotal(text),
    };
  }
}

const NO_STYLE: CellStyle = {};

/** Mends what only looks like a level: a stray space, an indented total, and a label that runs over two lines. */
export function tidied(lines: Line[]): Line[] {
  const spaced = lines.filter(({ label }) => label.indent === 1);
  const isRare = spaced.length <= lines.length / 20;
  const isMostlyCapitalised = lines.filter(({ label }) => startsSmall(label)).length < lines.length / 5;
  const isUnique = (own: Label): boolean => lines.every(({ label }) => label === own || label.text !== own.text);
  const result: Line[] = [];
  for (const [at, line] of lines.entries()) {
    const [above, below, { label }] = [result.at(-1), lines[at + 1], line];
    const withLabel = (changes: Partial<Label>): Line => ({ ...line, label: { ...label, ...changes } });
    // A group's last total may stand right above the grand total, whose label is in another column.
    const under = label.total && below && below.label.column < label.column ? undefined : below;
    if (above && isMostlyCapitalised && continues(line, above, below) && isUnique(label)) {
      const text = `${above.label.text} ${label.text}`;
      result[result.length - 1] = { ...withLabel({ text, indent: above.label.indent }), afterGap: above.afterGap };
    } else if (label.indent === 0 || !standsIn(line, above, under)) result.push(line);
    else if (label.total || (label.isBold && !above))
      result.push(withLabel({ indent: (above?.amounts ? above : below)?.label.indent ?? 0 }));
    else result.push(label.indent === 1 && isRare ? withLabel({ indent: 0 }) : line);
  }
  return withBoldHeadings(result);
}

/**
 * Where every label is bold, a heading has no figures to show that its row is bold too. If "Mining" is a heading in one
 * group and a bold row of figures in another, the headings at that indent are that row's siblings, and not its children.
 */
function withBoldHeadings(lines: Line[]): Line[] {
  const placeOf = ({ column, indent }: Label): string => `${column} ${indent}`;
  const keyOf = (label: Label): string => `${placeOf(label)} ${label.text}`;
  const headings = new Set(lines.flatMap(({ label }) => (label.mayBeBold ? keyOf(label) : [])));
  if (headings.size === 0) return lines;
  const twins = lines.filter(({ label }) => label.isBold && !label.total && headings.has(keyOf(label)));
  const places = new Set(twins.map(({ label }) => placeOf(label)));
  return lines.map((line) =>
    line.label.mayBeBold && places.has(placeOf(line.label))
      ? { ...line, label: { ...line.label, isBold: true } }
      : line,
  );
}

const startsSmall = ({ text }: Label): boolean => /^\p{Ll}{2}/u.test(text);

const continues = (line: Line, above: Line, below: Line | undefined): boolean =>
  !above.amounts &&
  !above.hasDetails &&
  !above.isBanner &&
  !above.label.endsInColon &&
  !above.label.mayBeBold &&
  above.label.isBold === line.label.isBold &&
  above.label.column === line.label.column &&
  above.groups.length === 0 &&
  startsSmall(line.label) &&
  !isTotalOf(line.label.text, above.label.text) &&
  !(
    below &&
    (startsSmall(below.label) || (below.label.indent === line.label.indent && line.label.indent > above.label.indent))
  );

/** Whether a row of figures is indented further than the rows on both sides. */
const standsIn = ({ label, amounts }: Line, ...others: (Line | undefined)[]): boolean =>
  amounts !== undefined &&
  others.every((other) => !other || (other.label.column === label.column && other.label.indent < label.indent));
