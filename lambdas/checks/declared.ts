import { quoting } from '../errors.ts';
import type { Sample, SettingFix } from '../errors.ts';
import { counted, excerpt, listed, suggestion } from '../text.ts';
import type { Conversion, Misfit } from '../table/conversion.ts';
import type { FailedCheck } from '../table/check-results.ts';
import { groupBy } from '../convert/lists.ts';

/** The columns that the entry or its parser declared, against those that came. */
export function* columnChecks(table: Conversion): Iterable<FailedCheck> {
  const names = table.columns.map((column) => column.name);
  for (const name of table.missing_required) {
    yield {
      code: 'missing_column',
      message: `Required column "${name}" is absent; the table has ${excerpt(listed(names, 12), 240)}. If it was renamed, add the new name to its aliases.`,
    };
  }
  yield* checksByRemedy('type_mismatch', table.misfits, ({ column, count, type, samples, part, is_unclear }) => {
    const inPart = part === undefined ? '' : ` (part ${excerpt(part, 80)})`;
    const isPeriod = table.columns[names.indexOf(column)]?.read_with?.format === 'period' && type === 'string';
    const fault = is_unclear ? 'with two readings' : `that cannot be ${isPeriod ? 'read as one period' : type}`;
    return `has ${counted(count, 'value')} ${fault}${firstIn(samples)}${inPart}`;
  });
}

/** The declared columns, and the declared number of rows. */
export function* declarationChecks(
  table: Conversion,
  rows: { min?: number; max?: number } = {},
): Iterable<FailedCheck> {
  yield* columnChecks(table);
  if (table.layout && table.rows === 0 && table.columns.length < 3 && rows.min !== 0) {
    yield {
      code: 'row_count',
      message: 'The file has one line, which may be an error message.',
      ...quoting(table.columns.map((column) => column.source_name).join(', ')),
      fixes: [{ when: 'If it is an empty table', setting: { expect: { rows: { min: 0 } } } }],
    };
  }
  const bound =
    table.rows < (rows.min ?? 0)
      ? `at least ${rows.min}`
      : table.rows > (rows.max ?? Infinity) && `at most ${rows.max}`;
  if (bound)
    yield {
      code: 'row_count',
      message: `The table has ${counted(table.rows, 'row')}, and expect.rows wants ${bound}.`,
    };
}

/** One check for all the columns that leave the same choice, so that one fix mends them together. */
export function checksByRemedy<Fault extends Pick<Misfit, 'column' | 'samples' | 'advice' | 'fixes'>>(
  code: string,
  faults: Fault[],
  causeOf: (fault: Fault) => string,
): FailedCheck[] {
  const groups = groupBy(faults, ({ column, advice, fixes }) =>
    fixes ? JSON.stringify([advice, fixes.map(({ when }) => when)]) : column,
  );
  return Array.from(groups.values(), (group) => {
    const [{ column, samples, advice, fixes }, ...others] = group;
    const cause = `Column "${excerpt(column)}" ${causeOf(group[0])}.`;
    const names = others.map((other) => `"${excerpt(other.column, 40)}"`);
    const forAll = ({ when }: SettingFix, at: number): SettingFix => ({
      when,
      setting: { columns: Object.fromEntries(group.map((each) => [each.column, each.fixes?.[at]?.setting])) },
      ...(group.some((each) => each.fixes?.[at]?.quotes_cells) && { quotes_cells: true }),
    });
    return {
      code,
      message: [cause, names.length > 0 && `Likewise ${listed(names, 5)}.`, advice].filter(Boolean).join(' '),
      fixes: fixes?.map(forAll),
      samples: samples.map((sample) => ({ column, ...sample })),
    };
  });
}

/** Where a message points to its first sample: ", first in row 12". */
export const firstIn = ([first]: Sample[]): string => (first ? `, first in row ${first.row}` : '');

export const absentColumn = (name: string, setting: string, header: string[]): FailedCheck => ({
  code: 'missing_column',
  message: `${setting} names "${name}", which is not a column. ${excerpt(suggestion(name, header), 300)}`,
});
