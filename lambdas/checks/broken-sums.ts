import type { Entry } from '../manifest/entry-schema.ts';
import { type FailedCheck, MAX_SAMPLES } from '../table/check-results.ts';
import { type ConvertedColumn, SUM_PARENTS } from '../table/conversion.ts';
import { counted } from '../text.ts';
import type { Shape } from './drift.ts';
import type { ReadableTable } from './records.ts';

const parentsIn = ([first]: ConvertedColumn[]): string[] => first?.metadata?.[SUM_PARENTS.name]?.split('\n') ?? [];

/** Where only its sum makes a row a parent, a revision that breaks the sum would take its rows out from under it. */
export async function brokenSumChecks(
  { table, rows }: ReadableTable,
  before: Shape | undefined,
  { crosstab }: Entry,
): Promise<FailedCheck[]> {
  const kept = new Set(parentsIn(table.columns));
  const lost = new Set(parentsIn(before?.columns ?? []).filter((parent) => !kept.has(parent)));
  if (!crosstab || lost.size === 0) return [];
  // A parent that has gone is no fault, nor is one whose rows another sign now puts under it.
  const [present, holding] = [new Set<string>(), new Set<string>()];
  for await (const batch of rows()) {
    for (const labels of batch.map((cells) => cells.slice(0, crosstab.rows.length).filter(Boolean))) {
      if (lost.has(SUM_PARENTS.spell(labels))) present.add(SUM_PARENTS.spell(labels));
      if (lost.has(SUM_PARENTS.spell(labels.slice(0, -1)))) holding.add(SUM_PARENTS.spell(labels.slice(0, -1)));
    }
  }
  const broken = [...present].filter((parent) => !holding.has(parent));
  if (broken.length === 0) return [];
  return [
    {
      code: 'figures_shifted',
      message: `Rows no longer add up to ${counted(broken.length, 'parent')}, and only that sum put them under it. They would move up a level, and be counted twice. The source may have revised one figure and not the others.`,
      samples: broken.slice(0, MAX_SAMPLES).map((value) => ({ value })),
    },
  ];
}
