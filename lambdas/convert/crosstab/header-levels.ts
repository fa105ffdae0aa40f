// Lines up the headings over a cross-tab's figures as levels.
import { isPeriod, saysUnit, withoutBrackets } from '../layout/cell-kinds.ts';
import type { Heading } from '../layout/layout.ts';
import type { FoundLevel } from './signs.ts';
import { type Amounts, type Summand, sumsIn } from '../layout/sums.ts';
import { saysTotal } from '../layout/label-words.ts';

/** A column of figures, and what its header says of them. */
export interface FigureColumn {
  at: number;
  /** One for each level, empty where the column has no heading. */
  labels: string[];
  unit: string;
  marks: string[];
}

export interface HeaderLevels {
  levels: FoundLevel[];
  columns: FigureColumn[];
  /** The headings that span all the figures, and are no level. */
  captions: string[];
}

type Level = (Heading | undefined)[];

/**
 * A heading over all the figures, such as "Year", may be a level or not, and so may a row of units. The reading with as
 * many levels as are `declared` is taken, if there is one.
 */
export function headerLevels(places: number[], allPaths: Heading[][], declared?: string[]): HeaderLevels {
  const paths = places.map((at) => allPaths[at] ?? []);
  const units = paths.map((path) => path.findLast(({ isUnit }) => isUnit));
  const named = linedUp(paths.map((path) => path.filter(({ isUnit }) => !isUnit)));
  const hasTwins = new Set(paths.map((_, at) => keyOf(named, at))).size < paths.length;
  const all = units.some(Boolean) && (hasTwins || declared?.some(saysUnit)) ? [...named, units] : named;
  const isSame = (level: Level): boolean =>
    level.every((each) => each && each.text === level[0]?.text && !isPeriod(each.text));
  const isCaption = (level: Level): boolean => isSame(level) && !all.every(isSame);
  const usual = all.filter((level) => !isCaption(level));
  const levels = [usual, all].find(({ length }) => length === declared?.length) ?? usual;

  const titleOf = (level: Level): string => {
    const above = all[all.indexOf(level) - 1];
    return above && !levels.includes(above) ? (above[0]?.text ?? '') : level === units ? 'unit' : '';
  };
  return {
    levels: levels.map((level) => ({
      signs: ['header_level'],
      labels: [...new Set(level.flatMap((heading) => heading?.text ?? []))],
      title: titleOf(level),
    })),
    columns: places.map((at, place) => ({
      at,
      labels: levels.map((level) => level[place]?.text ?? ''),
      unit: levels.includes(units) ? '' : withoutBrackets(units[place]?.text ?? ''),
      marks: paths[place]?.flatMap(({ marks }) => marks) ?? [],
    })),
    captions: all.flatMap((level) => (levels.includes(level) ? [] : (level[0]?.text ?? []))),
  };
}

/** Whether one text, such as "In thousands", is said of all the figures. A unit may be written for the first alone. */
export function hasCaption({ columns: [first, ...others], captions }: HeaderLevels): boolean {
  const [unit, ...rest] = new Set(others.map((column) => column.unit));
  if (!first || rest.length > 0) return false;
  return first.unit ? unit === first.unit || unit === '' : !unit && captions.length > 0;
}

const keyOf = (levels: Level[], at: number): string => JSON.stringify(levels.map((level) => level[at]?.text));

/**
 * Puts each heading in a level. In a column with fewer headings than the others, a heading joins the level of its
 * siblings, or else the level that has the same text, that holds periods too, or that uses its row. Failing these, it
 * takes the top free level.
 */
function linedUp(paths: Heading[][]): Level[] {
  const depth = Math.max(0, ...paths.map(({ length }) => length));
  const full = paths.filter(({ length }) => length === depth);
  const known = Array.from({ length: depth }, (_, level) => {
    const headings = full.map((path) => path[level] as Heading);
    const texts = new Set(headings.map(({ text }) => text));
    return { texts, rows: new Set(headings.map(({ row }) => row)), arePeriods: [...texts].every(isPeriod) };
  });
  const levels = known.map((): Level => paths.map(() => undefined));
  const levelUnder = new Map<Heading | undefined, (typeof known)[number]>();
  for (const [column, path] of paths.entries()) {
    let next = 0;
    for (const [at, heading] of path.entries()) {
      const open = known.slice(next, depth - path.length + at + 1);
      const level =
        open.find((each) => at > 0 && each === levelUnder.get(path[at - 1])) ??
        open.find(({ texts }) => texts.has(heading.text) && !saysTotal(heading.text)) ??
        open.find(({ arePeriods }) => arePeriods && isPeriod(heading.text)) ??
        open.find(({ rows }) => rows.has(heading.row));
      next = level ? known.indexOf(level) : next;
      levelUnder.set(path[at - 1], known[next] as (typeof known)[number]);
      (levels[next++] as Level)[column] = heading;
    }
  }
  return levels;
}

/**
 * The columns that call themselves totals, and are the sum of columns beside them. The word alone will not do, since
 * "Percent of" may have "Total" under it.
 */
export function totalColumns(columns: FigureColumn[], amountsOf: (at: number) => Amounts): Set<FigureColumn> {
  const totals = new Set<FigureColumn>();
  const depth = columns[0]?.labels.length ?? 0;
  for (let level = depth - 1; level >= 0; level--) {
    for (const total of columns.filter(({ labels }) => saysTotal(labels[level] ?? ''))) {
      const agrees = ({ labels }: FigureColumn): boolean =>
        total.labels.every((label, at) => at === level || label === '' || label === labels[at]);
      const peers = columns.filter((column) => column === total || (agrees(column) && !totals.has(column)));
      const at = peers.indexOf(total);
      const isSum = [peers.slice(at), peers.slice(0, at + 1).reverse()].some((side) => {
        const items = side.map((column): Summand => ({
          amounts: amountsOf(column.at),
          isNamedTotal: column === total,
        }));
        return sumsIn(items, Infinity).some(({ terms }) => terms.length > 1);
      });
      if (isSum) totals.add(total);
    }
  }
  return totals;
}
