// What the rules make of a grid. `find-layout.ts` builds this value, and `find-table.ts` reads a table from it.
import type { LandfallError } from '../../errors.ts';
import type { Lines } from '../../table/lines.ts';
import type { Grid, Row } from '../readers/grid.ts';
import type { RowFeatures } from './row-features.ts';

export interface Layout {
  /** The filled rows above the header. */
  title: RowFeatures[];
  header: Header;
  /** How many of the grid's columns could hold data. */
  width: number;
  /**
   * Each filled row with its role, in order. Every call reads the grid again, or only its `upper` rows, and may end in a
   * refusal. With `takesLines`, runs of plain data come as `lines`.
   */
  runs(upper?: Grid, takesLines?: boolean): AsyncIterable<Run[]>;
  /** Why no table can be read, if that is known before the rows are. */
  refusal: LandfallError | undefined;
}

export type Role =
  | 'title'
  | 'header'
  /** Says more about the columns under the header, such as their units. */
  | 'description'
  | 'data'
  /** A label alone, which stays in the table. */
  | 'section'
  | 'note'
  | 'drawn_line'
  | 'repeated_header'
  | 'blank'
  /** Outside the rows that `data_rows` declares. */
  | 'above_data'
  | 'below_data'
  /** A block under the table that only describes it. */
  | 'annex'
  /** The cause of a refusal. */
  | 'unclear';

/** Rows that follow one another and have their role from one rule. Row numbers that no run has are blank rows. */
export interface Run {
  rule: Rule;
  rows: Row[];
  /** In place of `rows`, for a reader that takes lines. */
  lines?: Lines;
}

/** The number of a run's last row. */
export const endOf = ({ rows, lines }: Run): number | undefined => lines?.lastNumber ?? rows.at(-1)?.number;

export interface Header {
  /** From the top. */
  levels: Level[];
  /** The header as a tree: for each source column, the headings over it, top first. Paths may differ in length. */
  paths: Heading[][];
  /** Whether the levels are a list of facts about each series, such as its title, unit and last update. */
  describesSeries: boolean;
  /** The column of the rows' labels. */
  labelColumn: number;
  /** The columns of values beside the labels. */
  measures: number[];
  /** The names that `positions` gives, which take the place of the levels' texts. */
  declaredNames: string[] | undefined;
}

/** A node of the header's tree, with its wrapped words joined. All the columns under it share the one object. */
export interface Heading {
  /** Without footnote marks. */
  text: string;
  /** The footnote marks that the source wrote on it, such as `1` or `*`. */
  marks: string[];
  /** The number of its first row. Where paths differ in length, headings of one row are of one level. */
  row: number;
  /** The columns that it spans, inclusive. */
  left: number;
  right: number;
  /** What told its span. */
  sign: SpanSign;
  /** It stands in a row of units. */
  isUnit: boolean;
}

/** The last heading of a column's path that is no unit. */
export const innermostHeading = (path: Heading[] = []): Heading | undefined => path.findLast(({ isUnit }) => !isUnit);

export type SpanSign =
  | 'own_column'
  | 'merged'
  | 'centred_across'
  | 'borders'
  /** The same text is written over each column. */
  | 'repeated'
  /** The names under it start again where the next group does. */
  | 'names_below'
  /** Empty cells follow it, up to the next group. */
  | 'runs_on';

export interface Level extends Judged {
  /** By column, with a group's name in every column that it spans. Undefined for a level that stays out of names. */
  texts: string[] | undefined;
  /** What the level adds to each column's metadata, such as its "Unit". */
  fact: { name: string; values: string[] } | undefined;
}

/** The texts of the levels that go into names. */
export const namingTexts = (levels: Level[]): string[][] => levels.flatMap(({ texts }) => (texts ? [texts] : []));

export interface Rule<Verdict = Role> {
  name: string;
  verdict: Verdict;
  /** A sentence about the row, which `convert --explain` prints. */
  reason: string;
}

export interface Judged<Verdict = Role> {
  row: RowFeatures;
  rule: Rule<Verdict>;
}

/** A rule in an ordered list, where the first that applies decides. */
export type Test<Input, Verdict = Role> = Rule<Verdict> & { applies(input: Input): boolean };

export const rule = <const Verdict, Input = unknown>(
  verdict: Verdict,
  name: string,
  reason: string,
  applies: (input: Input) => boolean = () => true,
): Test<Input, Verdict> => ({ name, verdict, reason, applies });

export const firstRule = <Input, Verdict>(rules: Test<Input, Verdict>[], input: Input): Rule<Verdict> | undefined =>
  rules.find((each) => each.applies(input));

export const isKept = ({ verdict }: Rule): boolean => verdict === 'data' || verdict === 'section';
export const isHeader = ({ verdict }: Rule): boolean => verdict === 'header' || verdict === 'description';
