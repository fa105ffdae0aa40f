import type { Sample } from '../../errors.ts';
import type { Row } from '../readers/grid.ts';
import { type CellKind, isValue, kindOf } from './cell-kinds.ts';
import { range } from '../lists.ts';
import { excerpt } from '../../text.ts';

/** A filled row, with the features that tell titles, headers, data and notes apart. */
export interface RowFeatures extends Row {
  kinds: CellKind[];
  /** The columns that hold text. A drawn line has none. */
  filled: number[];
  /** `filled` as text, to compare rows by. */
  pattern: string;
  /** The first and last of `filled`. */
  first: number;
  last: number;
  /** The text in column `first`. */
  label: string;
  /** It has several filled cells. */
  isWide: boolean;
  hasValues: boolean;
  /** It has a plain number after its label, as rows of data do and headers seldom do. */
  hasNumbers: boolean;
  /** It is a pair such as "Source:" and a name. Two names that end in colons are a header. */
  isCaption: boolean;
  /** Blank rows set it off from the row before. */
  afterGap: boolean;
}

export function featuresOf(row: Row, afterGap: boolean): RowFeatures {
  const { cells } = row;
  const kinds = cells.map(kindOf);
  const filled = isDrawnLine(row) ? [] : [...cells.keys()].filter((at) => cells[at] !== '');
  const [first, last] = [filled[0] ?? 0, filled.at(-1) ?? 0];
  const label = cells[first] ?? '';
  const isWide = filled.length > 1;
  const hasValues = kinds.some(isValue);
  const hasNumbers = filled.some((at) => at > first && kinds[at] === 'number');
  const isCaption = filled.length === 2 && /:$|^#\s/.test(label) && !cells[last]?.endsWith(':');
  const pattern = filled.join();
  // With `row` spread first, V8 takes ten times as long to build this object.
  return { kinds, filled, pattern, first, last, label, isWide, hasValues, hasNumbers, isCaption, afterGap, ...row };
}

export const isBlank = (row: Row): boolean => !row.cells.some(Boolean);
export const isComment = ({ cells }: Row): boolean => cells[0]?.startsWith('#') ?? false;

export const isDrawnLine = ({ cells }: Row): boolean =>
  cells.every((cell) => /^[-=_+:| ]*$/.test(cell)) && cells.some((cell) => cell.length >= 3);

/** Joins a row into one line of text. */
export const textOf = (row: Row): string => row.line?.text ?? row.cells.filter(Boolean).join(' ');

/** A row's text, as the sample of a refusal. */
export const quoted = (row: Row): Sample => ({ value: excerpt(textOf(row), 60) });

/** Counts a row's filled cells, and stops at `max`. */
export function filledCount({ cells }: Row, max: number): number {
  let count = 0;
  for (let at = 0; at < cells.length && count < max; at++) if (cells[at] !== '') count++;
  return count;
}

/** The columns of an inclusive range. */
export const columnsOf = ({ left, right }: { left: number; right: number }): number[] => range(left, right);

export const cellsIn = ({ cells }: Row, columns: number[]): string[] => columns.map((at) => cells[at] ?? '');
export const distinctTexts = (row: Row, columns: number[]): number => new Set(cellsIn(row, columns)).size;

/** The columns that any of these rows fills, from the left. */
export function usedColumns(rows: RowFeatures[]): number[] {
  const byPattern = new Map(rows.map(({ pattern, filled }) => [pattern, filled]));
  return [...new Set([...byPattern.values()].flat())].sort((a, b) => a - b);
}

export const wideRows = (rows: RowFeatures[]): RowFeatures[] => rows.filter((row) => row.isWide);
export const numericRows = (rows: RowFeatures[]): RowFeatures[] => rows.filter((row) => row.hasNumbers);
export const rowsBelow = (last: number, rows: RowFeatures[]): RowFeatures[] => rows.filter((row) => row.number > last);

/** How much each number adds to the one before. */
export const stepsOf = (numbers: number[]): number[] => numbers.slice(1).map((next, at) => next - (numbers[at] ?? 0));
