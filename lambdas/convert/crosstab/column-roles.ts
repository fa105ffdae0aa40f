// Tells a cross-tab's columns of labels from its figures.
import { looseName } from '../../table/names.ts';
import { isPeriod, isShortMarker, kindOf } from '../layout/cell-kinds.ts';
import { type Heading, innermostHeading } from '../layout/layout.ts';
import { filledCount } from '../layout/row-features.ts';
import type { Row } from '../readers/grid.ts';
import { isAmount } from '../layout/sums.ts';
import { namesNumberedLabels, saysTotal } from '../layout/label-words.ts';
import { share } from '../lists.ts';

/**
 * - `label`: it holds one or more levels of the rows.
 * - `code`: it numbers the labels on its right, as a line number or a rank does.
 * - `detail`: it only says more about the label on its left, as that label's code or unit does.
 * - `mark`: it holds the flags or footnote marks of the figures on its left.
 * - `remark`: it holds text, right of the first figures.
 */
export type ColumnRole = 'label' | 'code' | 'detail' | 'figure' | 'mark' | 'remark';

interface Column {
  name: string;
  path: Heading[];
  /** One for each row of several cells. */
  cells: string[];
  filled: string[];
  holds: 'numbers' | 'text' | 'nothing';
  /** The column has no heading, or shares that of the column on its left. */
  lacksHeading: boolean;
}

const PROFILED_ROWS = 3000;
const LONE_MARK = /^(?:\(\d\)|\[\w+\]|\\\d+\\|\^.*|[a-zA-Z]{1,3})$/;

/** A column whose header is among the `declared` levels is a column of labels, whatever it holds. */
export function columnRoles(names: string[], paths: Heading[][], rows: Row[], declared: string[]): ColumnRole[] {
  const wide = rows.filter((row) => filledCount(row, 2) > 1).slice(0, PROFILED_ROWS);
  const hasHeader = paths.some((path) => path.length > 0);
  const columns = names.map((name, at): Column => {
    const [cells, path = []] = [wide.map((row) => row.cells[at] ?? ''), paths[at]];
    const [filled, heading] = [cells.filter(Boolean), innermostHeading(path)];
    const lacksHeading = hasHeader && (!heading || innermostHeading(paths[at - 1]) === heading);
    return { name, path, cells, filled, lacksHeading, holds: contentOf(filled, lacksHeading) };
  });
  const isDeclared = ({ name }: Column): boolean => declared.some((level) => looseName(level) === looseName(name));
  const start = firstFigure(columns, Math.max(0, columns.findLastIndex(isDeclared)) + 1);
  const hasFigure = wide.map(({ cells }) => cells.slice(start).some(Boolean));
  const labels = columns
    .slice(0, start)
    .map((column) => ({ ...column, cells: column.cells.filter((_, at) => hasFigure[at]) }));
  const roles = labels.map((column, at): ColumnRole => (isCodeColumn(column, labels.slice(at + 1)) ? 'code' : 'label'));
  // A stepped column may hold nothing but headings, which have no other cell in their rows.
  const isUnused = (at: number): boolean => !rows.some(({ cells }) => cells[at]);
  for (const [at, column] of labels.entries()) {
    const left = labels[roles.slice(0, at).lastIndexOf('label')];
    if (isDeclared(column)) roles[at] = 'label';
    else if (column.filled.length === 0 ? !column.lacksHeading && isUnused(at) : left && isDetail(column, left))
      roles[at] = 'detail';
  }
  return [...roles, ...columns.slice(start).map((column) => roleAmongFigures(column, columns))];
}

function contentOf(filled: string[], lacksHeading: boolean): Column['holds'] {
  const isMark = (cell: string): boolean => lacksHeading && LONE_MARK.test(cell);
  const numbers = filled.filter((cell) => isAmount(cell) && !isMark(cell)).length;
  const words = filled.filter((cell) => !isAmount(cell) && kindOf(cell) !== 'marker');
  // Beside numbers, x and np stand for missing ones.
  const texts = numbers > 0 ? words.filter((cell) => !isShortMarker(cell) && !LONE_MARK.test(cell)) : words;
  return numbers > texts.length ? 'numbers' : texts.length > 0 ? 'text' : 'nothing';
}

const isOfPeriod = ({ path }: Column): boolean => path.some(({ text }) => isPeriod(text));
const isGrouped = ({ path }: Column): boolean => path.filter(({ isUnit }) => !isUnit).length > 1;
const isWhole = ({ filled }: Column): boolean => share(filled, (cell) => /^\d+$/.test(cell)) > 0.95;
const holdsYears = (column: Column): boolean =>
  !isOfPeriod(column) && column.filled.length > 0 && share(column.filled, (cell) => kindOf(cell) === 'year') > 0.9;

/** Whether cells such as "13 cents" stand under a heading that has numbers elsewhere: "Pay" in another group, or a year. */
function holdsWordedFigures(column: Column, all: Column[]): boolean {
  const headingOf = ({ path }: Column): string => innermostHeading(path)?.text ?? '';
  const isTwin = (other: Column): boolean =>
    [column, other].every((each) => kindOf(headingOf(each)) === 'year') ||
    ([column, other].every(isGrouped) && headingOf(other) === headingOf(column));
  return (
    !column.lacksHeading &&
    share(column.filled, (cell) => /\d/.test(cell)) > 0.5 &&
    all.some((other) => other.holds === 'numbers' && isTwin(other))
  );
}

function firstFigure(columns: Column[], from: number): number {
  const start = columns.findIndex((column, at) => {
    if (at < from) return false;
    if (column.holds === 'text') return holdsWordedFigures(column, columns);
    if (column.holds === 'nothing') return !column.lacksHeading && (isOfPeriod(column) || isGrouped(column));
    return !numbersLabels(column, columns.slice(at + 1));
  });
  return start === -1 ? columns.length : start;
}

/** Whether the numbers in a column before the first figures are years, codes or the like. */
function numbersLabels(column: Column, later: Column[]): boolean {
  if (isOfPeriod(column) || !later.some(({ holds }) => holds === 'numbers')) return false;
  if (holdsYears(column) || column.filled.some((cell) => /^0\d+$/.test(cell))) return true;
  if (isGrouped(column) || saysTotal(column.name)) return false;
  const periods = later.findIndex(isOfPeriod);
  if (periods > 0 && later.slice(0, periods).some(({ holds }) => holds === 'text')) return true;
  const isBeforeName = later[0]?.holds === 'text' && !later[0].lacksHeading && later[1]?.holds !== 'nothing';
  const isBeforePeriods = share(later, isOfPeriod) > 0.5;
  return (
    isWhole(column) && (column.lacksHeading || namesNumberedLabels(column.name) || isBeforeName || isBeforePeriods)
  );
}

function roleAmongFigures(column: Column, all: Column[]): ColumnRole {
  if (column.holds === 'numbers') return holdsYears(column) && !isGrouped(column) ? 'remark' : 'figure';
  if (column.lacksHeading) return column.filled.every((cell) => cell.length <= 8) ? 'mark' : 'remark';
  const isAmongFigures = all.some(({ holds, path }) => holds === 'numbers' && path[0] === column.path[0]);
  const isOfSeries = isOfPeriod(column) && column.filled.some((cell) => isAmount(cell) || isShortMarker(cell));
  return column.holds === 'nothing' || isAmongFigures || isOfSeries || holdsWordedFigures(column, all)
    ? 'figure'
    : 'remark';
}

/** How many of the rows have a text in this column that the row above has not. */
const changes = ({ cells }: Column): number => share(cells, (cell, at) => cell !== '' && cell !== cells[at - 1]);

function isCodeColumn(column: Column, later: Column[]): boolean {
  const filled = column.cells.filter(Boolean);
  const looksLikeCode = (cell: string): boolean => /^(?:\S*\d\S*|[A-Z_.-]{1,8})$/.test(cell) && !isPeriod(cell);
  const isNumbered = column.holds === 'numbers' && !holdsYears(column);
  if (changes(column) <= 0.6 || (!isNumbered && share(filled, looksLikeCode) < 0.8)) return false;
  // Ages count up too, but not this far.
  const countsRows =
    isNumbered &&
    filled.length > 150 &&
    filled.every((cell, at) => at === 0 || Number(cell) === Number(filled[at - 1]) + 1);
  const names = later.filter(({ holds }) => holds === 'text');
  const isNamed = (cell: string, at: number): boolean => cell === '' || names.some(({ cells }) => cells[at]);
  return (
    share(column.cells, isNamed) > 0.95 &&
    names.some((other) => countsRows || (isVaried(other) && (isNumbered || isFunctionOf(other, column))))
  );
}

const isVaried = ({ filled }: Column): boolean => new Set(filled).size > filled.length / 3;

function isDetail(column: Column, left: Column): boolean {
  const standsAlone = column.cells.some((cell, at) => cell !== '' && !left.cells[at]);
  return !standsAlone && changes(left) > 0.9 && isFunctionOf(column, left);
}

/** Whether one text in `other` nearly always has one text in `column`. */
function isFunctionOf(column: Column, other: Column): boolean {
  const seen = new Map(other.cells.map((cell, at) => [cell, column.cells[at]]));
  return share(other.cells, (cell, at) => cell === '' || seen.get(cell) === column.cells[at]) > 0.9;
}
