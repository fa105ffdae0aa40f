import { sourceError } from '../errors.ts';
import type { TableSettings } from '../table/declarations.ts';
import { marksIn, type SourceHeader, withoutMarks } from '../table/headers.ts';
import { looseName, snakeCaseWords, uniqueNames } from '../table/names.ts';
import type { Unpivot } from '../table/tidy-settings.ts';
import { excerpt, listed, suggestion } from '../text.ts';
import { flagOf, isLikelyFlag, splitFlags } from './columns/flags.ts';
import { turnRows, type WideRow } from './crosstab/turn.ts';
import type { Table } from './readers/table.ts';
import { sharedFacts } from './shared-facts.ts';

type Declared = Pick<TableSettings, 'columns' | 'names' | 'primary_key'>;

/** Gives a row for each cell of the chosen columns, empty ones too. The other columns are repeated in front. */
export function unpivot(table: Table, settings: Unpivot, entry: Declared = {}): Table & { rowsPerRecord: number } {
  const { names_to, values_to, repeats_to } = settings;
  const header = uniqueNames(table.header);
  const turned = turnedColumns(header, settings, table.sourceHeaders);
  const chosen = turned.map(({ name }) => name);
  // Under `flags`, the column of names takes the marks off by itself.
  const labels = entry.columns?.[names_to]?.flags ? chosen : turned.map(({ label }) => label);
  const repeats = repeats_to === undefined ? [] : chosen.map(repeatOf);
  const isChosen = new Set([...chosen, ...repeats]);
  const kept = header.filter((name) => !isChosen.has(name));
  const fault = faultOf(table, header, chosen, kept, settings) ?? strayFault(kept, settings, entry);
  const places = new Map(header.map((name, at) => [name, at]));
  const placesOf = (names: string[]): number[] => names.map((name) => places.get(name) ?? -1);
  const [keptAt, chosenAt, repeatAt] = [placesOf(kept), placesOf(chosen), placesOf(repeats)];
  const added = [names_to, values_to, repeats_to ?? []].flat();

  const turns = chosenAt.map((at, turn) => ({
    labels: [labels[turn] ?? ''],
    places: repeats_to === undefined ? [at] : [at, repeatAt[turn] ?? -1],
  }));
  async function* wideRows(): AsyncIterable<WideRow[]> {
    for await (const batch of table.rows) {
      // A reply without records has no real header, so only a row shows that there is a fault.
      if (fault && batch.length > 0) throw fault;
      yield batch.map((cells) => ({ front: keptAt.map((at) => cells[at] ?? ''), cells }));
    }
  }
  if (fault && !table.isFromRecords) throw fault;
  return {
    ...table,
    header: [...kept.filter((name) => !added.includes(name)), ...added],
    rows: turnRows(wideRows(), turns),
    metadata: withMarks(metadataAfter(table, chosen, values_to), turned, names_to),
    types: typesAfter(table, chosen, values_to),
    rowsPerRecord: chosen.length,
  };
}

const repeatOf = (name: string): string => `${name}_2`;

/** A header that becomes rows. "2025 p" has the label 2025, and the mark p. */
interface Turned {
  name: string;
  label: string;
  mark?: string;
}

/** The headers that `columns` names, and those that it would name but for a flag or a footnote. */
export function turnedColumns(
  header: string[],
  { columns, repeats_to }: Pick<Unpivot, 'columns' | 'repeats_to'>,
  sourceHeaders: SourceHeader[] = [],
): Turned[] {
  const expression = typeof columns === 'string' ? RegExp(columns) : undefined;
  const isWanted = (name: string): boolean => expression?.test(name) ?? columns.includes(name);
  const found = header.flatMap((name, at): Turned[] => {
    if (isWanted(name)) return [{ name, label: name }];
    // Only the reader knows that the 1 of "2025 p1" was raised.
    const label = sourceHeaders[at]?.unmarked ?? withoutMarks(name);
    // A year's mark stands before its quarter, as in "2025 1/ Q1".
    const mark = name.startsWith(label) ? name.slice(label.length).trim() : marksIn(name).join(' ');
    if (label && isWanted(label)) return [{ name, label, mark }];
    const split = splitFlags(name, (text) => (isWanted(text) ? text : undefined));
    // A figure keeps its meaning under the flag <, but "<2000" is not the year 2000.
    const isMarked = split?.value && isLikelyFlag(name, split) && !/[<>≤≥~≈=]/.test(flagOf(split));
    return isMarked ? [{ name, label: split.value, mark: flagOf(split) }] : [];
  });
  const repeats = new Set(repeats_to === undefined ? [] : found.map(({ name }) => repeatOf(name)));
  // Beside 2024 itself, "2024 r" would be a second row for one year.
  const isAlone = (one: Turned): boolean => !found.some((other) => other !== one && other.label === one.label);
  const turned = found.filter((one) => !repeats.has(one.name) && (one.mark === undefined || isAlone(one)));
  if (typeof columns === 'string') return turned;
  const listed = [...new Set(columns)].filter((label) => !repeats.has(label));
  return listed.map((label) => turned.find((one) => one.label === label) ?? { name: label, label });
}

/** The kept headers that start with a period that the pattern turns, as "2025 (Jan-Jun)" does beside the years. */
export function strayHeaders(kept: string[], { columns }: Pick<Unpivot, 'columns'>): string[] {
  if (typeof columns !== 'string') return [];
  const expression = RegExp(columns);
  const startsOf = (name: string): string[] =>
    Array.from(name.slice(0, 64).matchAll(/\d(?=\D)/g), ({ index }) => name.slice(0, index + 1));
  return kept.filter((name) => startsOf(name).some((start) => expression.test(start)));
}

/** A stray header's figures would leave the rows unnoticed, unless the entry names it as a column. */
function strayFault(kept: string[], settings: Unpivot, entry: Declared): Error | undefined {
  const declared = Object.entries(entry.columns ?? {}).flatMap(([name, { aliases = [] }]) => [name, ...aliases]);
  const known = [...declared, ...(entry.primary_key ?? [])].map(looseName);
  const strays = strayHeaders(kept, settings).filter((name) => !known.includes(looseName(name)));
  if (strays.length === 0) return undefined;
  const literals = strays.map((name) => `^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`);
  const declarations = strays.map((name) => [entry.names ? snakeCaseWords(name) : name, {}]);
  const quoted = strays.map((name) => `"${excerpt(name, 60)}"`);
  return sourceError(
    'ambiguous_column',
    `unpivot.columns leaves out ${listed(quoted, 5)}, though it turns the headers that start alike.`,
    {
      fixes: [
        {
          when: 'To turn such a column too',
          setting: { unpivot: { columns: [settings.columns, ...literals].join('|') } },
        },
        { when: 'To keep it beside the rows', setting: { columns: Object.fromEntries(declarations) } },
      ],
    },
  );
}

/** The marks come and go with each release, so they describe the column of names, and are no column of their own. */
function withMarks(metadata: Table['metadata'], turned: Turned[], namesTo: string): Table['metadata'] {
  const marks = turned.flatMap(({ label, mark }) => (mark === undefined ? [] : [[label, mark] as const]));
  return marks.length > 0 ? new Map([...(metadata ?? []), [namesTo, Object.fromEntries(marks)]]) : metadata;
}

function faultOf(table: Table, header: string[], chosen: string[], kept: string[], own: Unpivot): Error | undefined {
  const present = new Set(header);
  const absent = chosen.filter((name) => !present.has(name));
  if (absent.length === chosen.length) {
    const headers = excerpt(listed(header, 12), 240);
    return sourceError('missing_column', `unpivot.columns matches none of the source's headers: ${headers}.`);
  }
  // Records may leave out a field that has no value.
  if (absent[0] !== undefined && !table.isFromRecords) {
    const fix = excerpt(suggestion(absent[0], header), 240);
    return sourceError('missing_column', `unpivot.columns lists "${excerpt(absent[0])}", which is no header. ${fix}`);
  }
  // A repeated header was given _2, and so the pattern passes over its cells.
  const repeated = typeof own.columns === 'string' && chosen.find((name) => kept.includes(repeatOf(name)));
  if (repeated) {
    const name = excerpt(repeated, 60);
    return sourceError(
      'ambiguous_column',
      `The header "${name}" seems to be repeated, and unpivot.columns leaves out "${name}_2". Make the pattern match it too, or list the headers to turn.`,
      { fixes: [{ when: 'If it holds flags', setting: { unpivot: { repeats_to: 'flag' } } }] },
    );
  }
  const third =
    own.repeats_to !== undefined &&
    typeof own.columns === 'string' &&
    chosen.find((name) => present.has(repeatOf(name)) && present.has(`${name}_3`));
  if (third) {
    return sourceError(
      'ambiguous_column',
      `The header "${excerpt(third, 60)}" spans more than two columns, and unpivot.repeats_to holds only the second. List the headers to turn.`,
    );
  }
  const field = (['names_to', 'values_to', 'repeats_to'] as const).find((name) =>
    kept.some((other) => other === own[name]),
  );
  return (
    field &&
    sourceError(
      'ambiguous_column',
      `The source has a column "${excerpt(own[field] ?? '')}". Choose another unpivot.${field}.`,
    )
  );
}

/** What is said of all the chosen columns alike, such as their unit, holds for their values. */
function metadataAfter({ metadata }: Table, chosen: string[], valuesTo: string): Table['metadata'] {
  const shared = sharedFacts(chosen.map((name) => metadata?.get(name)));
  return metadata && shared ? new Map([...metadata, [valuesTo, shared]]) : metadata;
}

/** The values have a type if all the chosen columns have the same. */
function typesAfter({ types }: Table, chosen: string[], valuesTo: string): Table['types'] {
  const [type, ...others] = new Set(chosen.map((name) => types?.get(name)));
  const kept = [...(types ?? [])].filter(([name]) => !chosen.includes(name));
  return new Map(type && others.length === 0 ? [...kept, [valuesTo, type]] : kept);
}
