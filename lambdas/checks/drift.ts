import { Examples } from '../convert/columns/examples.ts';
import { describeUnit, isOtherUnit } from '../convert/columns/numbers.ts';
import { counted, excerpt, listed } from '../text.ts';
import { isNumericType, losslessReadings, narrowestType } from '../table/cell-types.ts';
import type { ConvertedColumn, Misfit } from '../table/conversion.ts';
import type { ColumnDeclaration, ColumnType, TableSettings } from '../table/declarations.ts';
import { successorOf } from '../table/lineage.ts';
import { looseName } from '../table/names.ts';
import { type FailedCheck, MAX_SAMPLES } from '../table/check-results.ts';
import { checksByRemedy, firstIn } from './declared.ts';
import { optionalTest } from './optional.ts';
import { groupRenames, MAX_COMPARED, mayMeanTheSame, shareNoPart } from './renames.ts';

export interface Shape {
  rows: number;
  columns: ConvertedColumn[];
}

export interface Drift {
  table: Shape;
  before: Shape;
  /** What to call `before` in a message. */
  label: string;
  /** Reads the table again, for the values to blame. */
  rows: () => AsyncIterable<string[][]>;
  /** A fix builds on what the entry declares. */
  entry: Pick<TableSettings, 'columns' | 'null_markers' | 'suppression_markers'>;
}

/** Losing over half of the rows is implausible, though a small table may lose these few. */
const PLAUSIBLE_LOSS = 4;

/** Every way in which a whole table can differ surprisingly from the one before. */
export async function driftChecks(drift: Drift, hasHeader: boolean, mayNarrow = false): Promise<FailedCheck[]> {
  return [...shrinkChecks(drift), ...vanishChecks(drift, hasHeader), ...(await retypeChecks(drift, mayNarrow))];
}

function shrinkChecks({ table, before, label }: Drift): FailedCheck[] {
  const lost = before.rows - table.rows;
  if (lost <= before.rows / 2 || (lost <= PLAUSIBLE_LOSS && table.rows > 0)) return [];
  return [
    {
      code: 'shrunk',
      message: `The table shrank from ${counted(before.rows, 'row')} in ${label} to ${table.rows.toLocaleString('en-US')}.`,
    },
  ];
}

/** `hasHeader` is false for records, which show a field only where some record has it. */
function vanishChecks({ table, before, label, entry }: Drift, hasHeader: boolean): FailedCheck[] {
  if (!hasHeader && table.rows === 0) return [];
  const isOptional = optionalTest(entry);
  const vanished = before.columns.filter(
    (old) => !successorOf(old, table) && (hasHeader || !isAllEmpty(old, before)) && !isOptional(old),
  );
  if (vanished.length === 0) return [];

  const added = newColumns(table, before);
  const unclaimed = table.columns.filter(({ name }) => added.includes(name));
  const aliases = likelyRenames(vanished, unclaimed).map(([old, next]) => [old.name, { aliases: [next.source_name] }]);
  const names = listed(
    vanished.map(({ name }) => `"${excerpt(name)}"`),
    8,
  );
  const account =
    vanished.length === 1 ? `Column ${names} of ${label} has vanished.` : `Columns ${names} of ${label} have vanished.`;
  if (aliases.length === 0) return [{ code: 'column_vanished', message: account }];
  const fixes = [{ when: 'If it is a rename', setting: { columns: Object.fromEntries(aliases) } }];
  return [{ code: 'column_vanished', message: `${account} An alias and a replay may mend this.`, fixes }];
}

/**
 * Pairs vanished columns with added ones: by their words, or because one of each is left and the two are alike. A
 * column without a header is left out, since an alias could not name it.
 */
function likelyRenames(vanished: ConvertedColumn[], added: ConvertedColumn[]): [ConvertedColumn, ConvertedColumn][] {
  const columns = [vanished, added].flatMap((side, place) =>
    side.flatMap((column) => {
      const { name, source_name } = column;
      // A name that the entry gave says more than the header that it replaced.
      const header = looseName(name) === looseName(source_name) ? source_name : name;
      return source_name ? { column, header, parts: new Set([place]), texts: new Set<string>() } : [];
    }),
  );
  const groups = columns.length > MAX_COMPARED ? [] : groupRenames(columns);
  const [old, next, another] = groups.filter((group) => group.length === 1).flat();
  const isLastPair = old && next && !another && shareNoPart(old.parts, next.parts);
  if (isLastPair && areAlike(old.column.type, next.column.type) && mayMeanTheSame(old.header, next.header))
    groups.push([old, next]);
  return groups.flatMap(([was, is]) => (was && is ? [[was.column, is.column]] : []));
}

/** `mayNarrow` is for windows and merges, where a column of text may well hold only numbers for a while. */
export async function retypeChecks(drift: Drift, mayNarrow: boolean): Promise<FailedCheck[]> {
  return [...(await typeChecks(drift, mayNarrow)), ...unitChecks(drift)];
}

async function typeChecks({ table, before, label, rows, entry }: Drift, mayNarrow: boolean): Promise<FailedCheck[]> {
  const retyped = before.columns.flatMap((old) => {
    const column = successorOf(old, table);
    if (
      !column ||
      isDeclaredByEntry(column) ||
      isDeclaredByEntry(old) ||
      isAllEmpty(column, table) ||
      isAllEmpty(old, before)
    )
      return [];
    if (areAlike(old.type, column.type) || (mayNarrow && old.type === 'string')) return [];
    return [
      {
        column,
        at: table.columns.indexOf(column),
        was: old.type,
        samples: [] as Misfit['samples'],
        examples: new Examples(),
      },
    ];
  });
  if (retyped.length === 0) return [];

  let row = 0;
  for await (const batch of rows()) {
    for (const cells of batch) {
      row += 1;
      for (const { at, was, samples, examples } of retyped) {
        const value = cells[at] ?? '';
        examples.add(value);
        if (value === '' || samples.length === MAX_SAMPLES || areAlike(was, narrowestType(losslessReadings(value))))
          continue;
        samples.push({ row, value: excerpt(value, 40) });
      }
    }
  }
  const { adviceFor } = await import('../convert/columns/advice.ts');
  const advice = adviceFor(
    retyped.map(({ column, was, examples }) => ({
      column: declarationOf(column.name, entry),
      type: was,
      misfits: { examples, advice: was === 'string' ? KEEP_TEXT : undefined },
    })),
  );
  const faults = retyped.map(({ column: { name, type, source_name }, was, samples }, at) => ({
    column: name,
    change: `was ${was} in ${label} and is now ${type}${firstIn(samples)}`,
    samples,
    // No declaration reaches a column that the SQL made.
    ...(source_name !== '' && advice[at]),
  }));
  return checksByRemedy('column_retyped', faults, ({ change }) => change);
}

const KEEP_TEXT = { fixes: [{ when: 'To keep it as text', setting: { type: 'string' } }] };

/** A column's declaration, with the entry's markers unless it has its own. */
export const declarationOf = (
  name: string,
  { columns, null_markers, suppression_markers }: Drift['entry'],
): ColumnDeclaration => ({
  null_markers: null_markers ?? undefined,
  suppression_markers: suppression_markers ?? undefined,
  ...columns?.[name],
});

function unitChecks({ table, before, label }: Drift): FailedCheck[] {
  return before.columns.flatMap((old) => {
    const { name = '', read_with } = successorOf(old, table) ?? {};
    const [then, now] = [old.read_with?.unit, read_with?.unit];
    if (!isOtherUnit(then, read_with)) return [];
    const [was, is] = [then, now].map(describeUnit);
    const message = `Column "${excerpt(name)}" was ${was} in ${label}, and is now ${is}. number_format drops the sign and scales nothing, so scale the figures in sql if they should keep one unit.`;
    return [{ code: 'figures_shifted', message }];
  });
}

/** Such a type is checked value by value, and changes only when someone means it to. */
const isDeclaredByEntry = (column: ConvertedColumn): boolean => column.declared && !column.declared_by_file;

export const newColumns = (table: Shape, before: Shape): string[] => {
  const successors = new Set(before.columns.map((old) => successorOf(old, table)));
  return table.columns.filter((column) => !successors.has(column)).map(({ name }) => name);
};

const areAlike = (a: ColumnType, b: ColumnType): boolean => a === b || [a, b].every(isNumericType);

const isAllEmpty = (column: ConvertedColumn, table: Shape): boolean => column.empty === table.rows;
