import { isDitto } from '../../lambdas/convert/columns/fill-down.ts';
import { namesCodes } from '../../lambdas/convert/columns/fractions.ts';
import { readsAsPeriod } from '../../lambdas/convert/columns/periods.ts';
import { PART_COLUMN } from '../../lambdas/table/conversion.ts';

export const JUDGED_ROWS = 5000;

/** The first columns of a plain table, as far as each has a label only on the first row of a group. */
export function proposeFillDown(header: string[], rows: string[][]): string[] | undefined {
  const first = Number(header[0] === PART_COLUMN);
  const isBlank = (cell = ''): boolean => cell === '' || isDitto(cell);
  // The first column that every row fills names the members of the groups.
  const members = header.findIndex((_, at) => at >= first && !rows.some((cells) => isBlank(cells[at])));
  if (members <= first) return undefined;

  const groupsAt = (at: number): string[][][] => {
    const starts = [...rows.keys()].filter((index) => !isBlank(rows[index]?.[at]));
    return starts.map((start, next) => rows.slice(start, starts[next + 1]));
  };
  const startsGroups = (at: number): boolean =>
    rows.every((cells, index) => {
      const above = rows[index - 1];
      const isNew = !above || cells.slice(0, at).some((cell, outer) => !isBlank(cell) && cell !== above[outer]);
      return !isNew || !isBlank(cells[at]);
    });
  const names = header.slice(first, members);
  const holdsGroups = (name: string, at: number): boolean =>
    startsGroups(at) && areGroups(groupsAt(at), name, at, members);
  return names.every((name, at) => holdsGroups(name, first + at)) ? names : undefined;
}

/** A first column may also be one that few rows fill, such as a code that only some countries have. */
function areGroups(groups: string[][][], name: string, at: number, members: number): boolean {
  const labels = groups.map(([cells]) => cells?.[at] ?? '');
  const lists = groups.map((rows) => rows.map((cells) => cells[members] ?? ''));
  const all = lists.flat();
  if (groups.length < 2 || all.length < 1.5 * groups.length || endsInGrandTotal(lists)) return false;
  // A mark such as "new" comes again and again, and a group's label does not.
  if (
    new Set(labels).size < 2 ||
    labels.filter((label, index) => label === labels[index - 1]).length > labels.length / 4
  )
    return false;
  const membersRecur = new Set(all).size <= all.length * 0.6;
  const areNames =
    !namesCodes(name) && labels.every((label) => /\p{Ll}|\p{Lo}|\p{Lu}{4}/u.test(label) || readsAsPeriod(label));
  return membersRecur || (areNames && lists.filter((list) => list.length > 1).length >= 0.75 * lists.length);
}

const TOTAL = /\btota+l|\ball\b|gesamt|ensemble|summ[ae]|итого|всего|[計计계]$/i;

/** A last row that sums the whole table would be given to the last group. */
function endsInGrandTotal(lists: string[][]): boolean {
  const totals = lists.map((list) => list.filter((member) => TOTAL.test(member)).length);
  return TOTAL.test(lists.at(-1)?.at(-1) ?? '') && (totals.at(-1) ?? 0) > Math.max(...totals.slice(0, -1));
}
