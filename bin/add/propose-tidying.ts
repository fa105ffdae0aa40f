import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { settingText } from '../../lambdas/advice.ts';
import { Examples } from '../../lambdas/convert/columns/examples.ts';
import { type Choice, whenOf } from '../../lambdas/convert/columns/judgement.ts';
import { keyColumn } from '../../lambdas/convert/readers/json/records.ts';
import { storesValues, writeTable } from '../../lambdas/convert/write-table.ts';
import type { SettingFix } from '../../lambdas/errors.ts';
import { writeHashed } from '../../lambdas/lake/files.ts';
import { dataRows } from '../../lambdas/lake/tables.ts';
import type { Entry } from '../../lambdas/manifest/entry-schema.ts';
import { formatNamed } from '../../lambdas/plugins/registry.ts';
import { type Misfit, PART_COLUMN } from '../../lambdas/table/conversion.ts';
import type { ColumnDeclaration, Declarations, TableSettings } from '../../lambdas/table/declarations.ts';
import { snakeCaseWords } from '../../lambdas/table/names.ts';
import { excerpt, listed } from '../../lambdas/text.ts';
import { firstRows, type Inspection, type TableOnDisk } from './inspection.ts';
import { choicesFor } from './propose-column.ts';
import { JUDGED_ROWS, proposeFillDown } from './propose-fill-down.ts';
import { asCrosstab } from './propose-crosstab.ts';
import { proposeNames } from './propose-names.ts';
import { proposeUnpivot } from './propose-unpivot.ts';

type Tidying = Pick<TableSettings, 'fill_down' | 'unpivot' | 'names' | 'columns'>;

/** A parser, a preset or the manifest's defaults have already said how these columns are read. */
const isDeclared = (entry: Entry): boolean =>
  entry.parser_name !== 'table' ||
  [
    entry.api?.preset,
    entry.columns,
    entry.suppression_markers,
    entry.number_format,
    entry.unpivot,
    entry.crosstab,
    entry.sql,
  ].some(Boolean);

const sourceHeaderOf = ({ table }: TableOnDisk): string[] =>
  table.columns.map(({ name, source_name }) => source_name || name);

/** Adds the settings that make the table tidy, and gives the table that they make. */
export async function proposeTidying(seen: Inspection, entry: Entry, scratch: string): Promise<Inspection> {
  if (!seen.isWhole || seen.table.rows === 0 || isDeclared(entry)) return seen;
  const byPeriods = proposeUnpivot(sourceHeaderOf(seen));
  // Only a sheet leaves a label out because the row above has it.
  const mayFill = !entry.api && !entry.fill_down && !formatNamed(entry.expected_format).isDocument;
  const groups = mayFill ? proposeFillDown(sourceHeaderOf(seen), await firstRows(seen.path, JUDGED_ROWS)) : undefined;
  const inspection = await asCrosstab(seen, entry, { unpivot: byPeriods.unpivot, fill_down: groups }, scratch);
  const header = sourceHeaderOf(inspection);
  const { unpivot, left } = inspection.crosstab ? {} : byPeriods;
  const isRenamed = header.some((name) => ![PART_COLUMN, keyColumn(0)].includes(name) && snakeCaseWords(name) !== name);
  const fill_down = inspection.crosstab ? undefined : groups;
  const shape: Tidying = {
    ...(fill_down && { fill_down }),
    unpivot,
    names: isRenamed && !entry.names ? 'snake_case' : undefined,
  };
  const typed = inspection.table.columns.filter((column) => column.declared_by_file);
  const types = new Map(typed.map(({ source_name, type }) => [source_name, type]));
  const metadata = new Map(
    inspection.table.columns.flatMap((it) => (it.metadata ? [[it.source_name, it.metadata]] : [])),
  );
  const key = inspection.table.primary_key.map(
    (name) => header[inspection.table.columns.findIndex((column) => column.name === name)] ?? '',
  );

  const apply = async (tidying: Tidying): Promise<TableOnDisk> => {
    const source = { header, types, metadata, key, rows: dataRows(createReadStream(inspection.path)) };
    const settings = { ...entry, ...tidying, crosstab: inspection.crosstab, names: tidying.names ?? entry.names };
    const { file, result } = await writeHashed(join(scratch, 'tidy.csv'), (write) =>
      writeTable(source, settings, write, { profile: true }),
    );
    return { table: { ...inspection.table, unclear_points: undefined, ...result }, path: file.path };
  };
  const named = await proposeNames(inspection, unpivot ? [unpivot.names_to, unpivot.values_to] : []);
  const withNames = (columns?: Tidying['columns']): Tidying => {
    const all = Object.keys({ ...named, ...columns }).map((name) => [name, { ...named[name], ...columns?.[name] }]);
    return { ...shape, columns: all.length > 0 ? Object.fromEntries(all) : undefined };
  };
  const shaped = Object.values(withNames()).some(Boolean) ? await apply(withNames()) : inspection;
  const proposal = await proposeColumns(shaped, entry);
  const tidy = await tried(proposal, shaped, (columns) => apply(withNames(columns)));

  const facts: Inspection['facts'] = [...inspection.facts];
  if (fill_down) facts.push(['Fill down', `${listed(fill_down, 5)}, where a label is written once for each group`]);
  if (unpivot)
    facts.push([
      'Unpivot',
      `${tidy.table.rows_per_record} columns became ${unpivot.names_to} and ${unpivot.values_to}`,
    ]);
  if (left)
    facts.push([
      'Unpivot',
      `not proposed, since "${excerpt(left, 40)}" is not named like the other periods. To turn them all, write unpivot by hand`,
    ]);
  facts.push(...doubtLines(tidy.doubts));
  const { table, path, columns } = tidy;
  return { ...inspection, table, path, facts, fields: { ...inspection.fields, ...withNames(columns) } };
}

/** A column that stays text until a person chooses among `fixes`, each of which is its whole declaration. */
interface Doubt {
  column: string;
  example: string;
  reason: string;
  fixes: SettingFix[];
}

interface Proposal {
  columns: Declarations;
  doubts: Doubt[];
}

const TWO_READINGS = 'has two readings, so it stays text.';

async function proposeColumns({ table, path }: TableOnDisk, entry: Entry): Promise<Proposal> {
  // A cube's codes, labels and flags are text, even where they look like figures or markers.
  const isCube = formatNamed(entry.expected_format).isDocument && storesValues(entry.expected_format);
  const open = table.columns.flatMap(({ name, type, declared_by_file }, at) =>
    type === 'string' && name !== PART_COLUMN && !(isCube && declared_by_file)
      ? [{ name, at, examples: new Examples() }]
      : [],
  );
  for await (const batch of dataRows(createReadStream(path)))
    for (const { at, examples } of open) for (const cells of batch) examples.add(cells[at] ?? '');

  const proposal: Proposal = { columns: {}, doubts: [] };
  const fixOf = (choice: Choice): SettingFix => ({
    when: whenOf(choice),
    setting: withEntryMarkers(choice.declaration, entry),
  });
  for (const { name, examples } of open) {
    const choices = choicesFor(name, examples);
    const [first, example] = [choices[0], choices[0]?.conditions[0]?.example];
    if (example !== undefined)
      proposal.doubts.push({ column: name, example, reason: TWO_READINGS, fixes: choices.map(fixOf) });
    else if (first) proposal.columns[name] = withEntryMarkers(first.declaration, entry);
  }
  // Left undeclared, 1.234 would be a number, and that is a choice too.
  for (const unclear of (!storesValues(entry.expected_format) && table.unclear_points) || []) {
    proposal.columns[unclear.column] = { type: 'string' };
    proposal.doubts.push({ ...doubtOf(unclear, {}), reason: TWO_READINGS });
  }
  return proposal;
}

/** Converts the table as a run would. A declaration that the run would refuse is dropped, and its refusal is the doubt. */
async function tried(
  { columns, doubts }: Proposal,
  untouched: TableOnDisk,
  apply: (columns: Declarations) => Promise<TableOnDisk>,
): Promise<TableOnDisk & Pick<Tidying, 'columns'> & Pick<Proposal, 'doubts'>> {
  if (Object.keys(columns).length === 0) return { table: untouched.table, path: untouched.path, doubts };
  const trial = await apply(columns);
  const { misfits } = trial.table;
  if (misfits.length === 0) return { ...trial, columns, doubts };
  const kept = Object.entries(columns).filter(([name]) => !misfits.some(({ column }) => column === name));
  const fitting = Object.fromEntries(kept);
  return {
    ...(await apply(fitting)),
    columns: kept.length > 0 ? fitting : undefined,
    doubts: [...doubts, ...misfits.map((misfit) => doubtOf(misfit, columns[misfit.column] ?? {}))],
  };
}

const doubtOf = ({ column, type, samples, advice, fixes = [] }: Misfit, declaration: ColumnDeclaration): Doubt => {
  const readings = fixes.filter(({ setting }) => setting.type !== 'string');
  return {
    column,
    example: samples[0]?.value ?? '',
    reason: readings.length > 0 ? `leaves it as text. ${advice ?? ''}`.trim() : `is no ${type}, so it stays text.`,
    fixes: readings.map(({ when, setting }) => ({ when, setting: { ...declaration, ...setting } })),
  };
};

/** A column's own list takes the place of the entry's, so it must repeat that. */
const withEntryMarkers = (declaration: ColumnDeclaration, { null_markers }: Entry): ColumnDeclaration =>
  declaration.null_markers && null_markers
    ? { ...declaration, null_markers: [...null_markers, ...declaration.null_markers] }
    : declaration;

/** One line for all the columns that leave the same choice. */
function doubtLines(doubts: Doubt[]): Inspection['facts'] {
  const groups = new Map<string, { names: string[]; example: string }>();
  for (const { column, example, reason, fixes } of doubts) {
    const choices = fixes.map(({ when, setting }) => `${when}, declare it as { ${settingText(setting)} }.`);
    const text = [reason, ...choices].join(' ');
    const group = groups.get(text) ?? { names: [], example };
    group.names.push(excerpt(column, 36));
    groups.set(text, group);
  }
  return Array.from(groups, ([text, { names, example }]) => [
    'Ambiguous',
    `"${example}" in ${listed(names, 5)} ${text}`,
  ]);
}
