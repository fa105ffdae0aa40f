import { addTo } from '../convert/lists.ts';
import { shapeOf } from '../lake/release-dates.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { parserOf } from '../plugins/registry.ts';
import type { FailedCheck } from '../table/check-results.ts';
import { type Conversion, PART_COLUMN, type Stack } from '../table/conversion.ts';
import { counted, excerpt, listed, listedRuns } from '../text.ts';
import { gapsOf } from './optional.ts';
import type { ReadableTable } from './records.ts';
import { settleParts } from './settle-parts.ts';

interface Stacked {
  source_release_id: string;
  stack?: Stack | undefined;
}

/** A column that the entry requires must be in every part. Nobody can waive that. */
export function requiredPartChecks({ stack, columns }: Conversion, entry: Entry): FailedCheck[] {
  const declared = { ...parserOf(entry).columns, ...entry.columns };
  return (stack?.uneven_columns ?? []).flatMap(({ name: header, missing_in }) => {
    const name = columns.find(({ source_name }) => source_name === header)?.name ?? header;
    const message = `Required column "${excerpt(name)}" is absent from part ${excerpt(missing_in)}. If it has another name there, add that to its aliases.`;
    return declared[name]?.required ? [{ code: 'missing_column', message }] : [];
  });
}

const partsLacking = ({ parts, uneven_columns }: Stack, column: string): string[] =>
  uneven_columns.find(({ name }) => name === column)?.lacking?.flatMap((at) => parts[at]?.name ?? []) ?? [];

/** An acceptance holds for the parts that lacked a column then. It does not hold for another part that loses it. */
export async function unevenPartChecks(
  converted: ReadableTable,
  entry: Entry,
  before?: Stacked,
): Promise<FailedCheck[]> {
  const { table } = converted;
  const { stack } = table;
  if (!stack) return [];
  const present = new Set(stack.parts.map(({ name }) => name));
  const gaps = gapsOf(table, entry);
  // A name may carry its release, so al_2024.csv takes the place of an al_2023.csv that has gone.
  const undated = (part: string): string => part.replace(/\d+/g, '');
  const uneven = stack.uneven_columns.flatMap((column) => {
    const accepted = before?.stack ? partsLacking(before.stack, column.name) : [];
    const renamed = accepted.filter((part) => !present.has(part)).map(undated);
    const lacking = gaps.get(column.name)?.flatMap((at) => stack.parts[at]?.name ?? []) ?? [];
    const others = lacking.filter((part) => !accepted.includes(part));
    const missing_in = others.find((part, at) => at >= renamed.length || !renamed.includes(undated(part)));
    return missing_in === undefined ? [] : [{ ...column, missing_in }];
  });
  if (uneven.length === 0) return [];
  const accounts = uneven.map(
    ({ name, found_in, missing_in }) =>
      `"${excerpt(name, 60)}" is in ${excerpt(found_in)} and not in ${excerpt(missing_in)}`,
  );
  const { fixes, maybeOne } = await settleParts(converted, entry);
  const doubts = maybeOne.slice(0, 3).map((names) => `${describeDoubt(names)} `);
  return [
    {
      code: 'parts_differ',
      message: `The parts have different columns: ${listed(accounts, 4)}. ${doubts.join('')}If one column goes by two names, list them in its aliases; if a part does not belong, narrow member or sheet_name.`,
      fixes: [...(table.part_fix ? [table.part_fix] : []), ...fixes],
      columns_by_part: columnsByPart(table, stack),
    },
  ];
}

export const describeDoubt = (names: string[]): string =>
  `Each part has either ${names.map((name) => `"${excerpt(name, 60)}"`).join(' or ')}, and nothing shows whether they are one column.`;

/** The most that `columns_by_part` shows. With more columns than this, only the uneven ones are shown. */
const MAX_SHOWN = { groups: 26, columns: 200 };

/** The parts that have the same columns, with those columns. */
export function columnsByPart({ columns }: Conversion, stack: Stack): NonNullable<FailedCheck['columns_by_part']> {
  const lacking = new Map(stack.uneven_columns.map(({ name, lacking: parts }) => [name, new Set(parts)]));
  const shared = columns.map(({ source_name }) => source_name).filter((name) => name && name !== PART_COLUMN);
  const names = [...new Set([...shared, ...lacking.keys()])];
  const shown = (names.length > MAX_SHOWN.columns ? [...lacking.keys()] : names).slice(0, MAX_SHOWN.columns);
  const groups = new Map<string, string[]>();
  for (const [at, { name }] of stack.parts.entries()) {
    const key = JSON.stringify(shown.filter((column) => !lacking.get(column)?.has(at)));
    addTo(groups, key, name);
  }
  const all = stack.parts.map(({ name }) => name);
  return [...groups]
    .slice(0, MAX_SHOWN.groups)
    .map(([key, parts]) => ({ parts: listedRuns(parts, all), columns: JSON.parse(key) as string[] }));
}

export function vanishedPartChecks(table: Stacked, before: Stacked): FailedCheck[] {
  if (!table.stack || !before.stack) return [];
  const [now, then] = [table.stack.parts, before.stack.parts];
  const timeless = (name: string, { source_release_id: release }: Stacked): string => name.replaceAll(release, '\n');
  const names = new Set(now.flatMap(({ name }) => [name, timeless(name, table)]));
  const isKept = ({ name }: Stack['parts'][number]): boolean => names.has(name) || names.has(timeless(name, before));
  const vanished = then.filter((part) => !isKept(part));
  if (vanished.length === 0) return [];
  // When jan24.csv becomes jan25.csv, names say nothing. If all names, or all with digits, are new, only counts are compared.
  const isNumbered = ({ name }: Stack['parts'][number]): boolean => /\d/.test(name);
  const isRenamed = vanished.length === then.length || then.every((part) => isNumbered(part) !== isKept(part));
  if (isRenamed && now.length >= then.length) {
    // If al24 becomes al25 and az24 has no successor, the rest of the names still tells.
    const shapes = new Set(now.map(({ name }) => shapeOf(name)));
    const lost = then.filter(({ name }) => !shapes.has(shapeOf(name)));
    return lost.length === 0 || lost.length >= vanished.length ? [] : [vanishedParts(lost, before)];
  }
  if (!isRenamed) return [vanishedParts(vanished, before)];
  const message = `The table has ${counted(now.length, 'part')}, and had ${then.length} in release ${before.source_release_id}.`;
  return [{ code: 'part_vanished', message }];
}

function vanishedParts(parts: Stack['parts'], { source_release_id: release }: Stacked): FailedCheck {
  const names = parts.map(({ name }) => `"${excerpt(name)}"`);
  const [noun, verb] = parts.length === 1 ? ['Part', 'has'] : ['Parts', 'have'];
  return { code: 'part_vanished', message: `${noun} ${listed(names, 8)} of release ${release} ${verb} vanished.` };
}
