// Tells a row of years from a row of figures that happen to lie between 1800 and 2199.
import { highMedian } from '../lists.ts';
import { type RowFeatures, stepsOf } from './row-features.ts';

const MAX_YEAR_STEP = 30;

const yearsIn = ({ cells, kinds }: RowFeatures): number[] =>
  cells.filter((_, at) => at > 0 && kinds[at] === 'year').map((cell) => parseInt(cell, 10));

/** 1910, 2084 and 2117 are too far apart. */
export const areCloseYears = (row: RowFeatures): boolean =>
  highMedian(stepsOf(yearsIn(row)).map(Math.abs)) <= MAX_YEAR_STEP;

/** 2072, 2010, 1903, 1938 are figures: a header's years repeat, or are in order, or are near each other. */
export function onlyLooksLikeYears(row: RowFeatures): boolean {
  const years = yearsIn(row);
  const steps = stepsOf(years);
  const isUnordered = steps.some((step) => step > 0) && steps.some((step) => step < 0);
  return new Set(years).size > years.length / 2 && isUnordered && !areCloseYears(row);
}
