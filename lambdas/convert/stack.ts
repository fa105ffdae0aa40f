import { type FailedCheck, MAX_SAMPLES } from '../table/check-results.ts';
import type { Conversion, LayoutSummary, Naming, Stack } from '../table/conversion.ts';
import type { ColumnType } from '../table/declarations.ts';
import { Lines } from '../table/lines.ts';
import { judged } from '../verdict/table-ends.ts';
import { StackColumns } from './columns/stack-columns.ts';
import { FirstCells } from './first-cells.ts';
import { PartsUnlike } from './like-parts.ts';
import { located, locatingErrors, type Part } from './read-file.ts';
import type { ReadSettings } from './readers/reader.ts';
import type { Table } from './readers/table.ts';
import { sharedFacts } from './shared-facts.ts';

export type NamedPart = Part & { name: string };

/**
 * Stacks parts by column name, under a first column that names each row's part. The last part may bring a new column, so
 * `parts` is gone through twice: for the headers, and then for the rows. Under `partsAreAlike` the first header stands
 * for all. `facts` is complete once the rows have been read.
 */
export async function stackParts(
  parts: () => AsyncIterable<NamedPart>,
  settings: ReadSettings,
): Promise<{ table: Table; facts(this: void, naming: Naming): Pick<Conversion, 'layout' | 'stack' | 'cut_short'> }> {
  const columns = new StackColumns(settings);
  const { places, metadata, types, optional, emptyHeadings, key } = await gatherColumns(
    settings.partsAreAlike ? firstOf(parts()) : parts(),
    columns,
  );
  // A part without records shows no columns, and each cross-tab adds its own empty headings.
  if (settings.partsAreAlike && (places[0]?.length === 0 || emptyHeadings.length > 0)) throw new PartsUnlike();
  const sourceHeaders = columns.headers();
  const header = sourceHeaders.map(({ source_name }) => source_name);
  const typesByName = new Map(types.flatMap((type, at) => (type ? [[header[at + 1] ?? '', type]] : [])));
  const blank = header.map(() => '');
  const counts: Stack['parts'] = [];
  const cuts: FailedCheck[] = [];
  const passed = new Set<string>();
  let layout: LayoutSummary | undefined;

  const firstCells = new FirstCells();
  let firstOutline: string | undefined;

  async function* rows(takesLines: boolean): AsyncGenerator<string[][] | Lines> {
    for await (const { name, place, leftOut, open } of parts()) {
      for (const other of leftOut) passed.add(other);
      const count = { name, rows: 0 };
      const own = places[counts.push(count) - 1] ?? places[0] ?? [];
      const isInPlace = own.length + 1 === header.length && own.every((place, at) => place === at);
      try {
        const part = await open();
        if (settings.partsAreAlike && (firstOutline ??= outlineOf(part.table)) !== outlineOf(part.table))
          throw new PartsUnlike();
        const { rows: batches, verdict } = judged(part.table);
        for await (const batch of (takesLines && isInPlace && batches.orLines?.()) || batches) {
          if (batch instanceof Lines) {
            count.rows += batch.count;
            yield* firstCells.add(name, batch);
            continue;
          }
          count.rows += batch.length;
          yield batch.map((cells) => {
            const row = blank.slice();
            row[0] = name;
            for (let at = 0; at < own.length; at++) row[(own[at] ?? 0) + 1] = cells[at] ?? '';
            return row;
          });
        }
        const cut = verdict(part.layout(), name);
        if (cut && cuts.length < MAX_SAMPLES) cuts.push(cut);
        layout = withPart(layout, part.layout());
      } catch (error) {
        throw located(error, place);
      }
    }
  }

  return {
    table: {
      header,
      sourceHeaders,
      rows: Object.assign(rows(false) as AsyncIterable<string[][]>, { orLines: () => rows(true) }),
      metadata,
      types: typesByName,
      emptyHeadings,
      key: key.map((at) => header[at + 1] ?? ''),
    },
    facts: ({ headers }) => ({
      layout,
      stack: {
        parts: counts,
        uneven_columns: columns
          .uneven(headers.map(({ source_name }) => source_name))
          .filter(({ name }) => !optional.has(name)),
        left_out: [...passed],
      },
      ...(cuts.length > 0 && { cut_short: cuts }),
    }),
  };
}

async function* firstOf(parts: AsyncIterable<NamedPart>): AsyncIterable<NamedPart> {
  for await (const part of parts) return yield part;
}

/** All that `gatherColumns` takes from a part. */
function outlineOf(table: Table): string {
  const { header, sourceHeaders, types = [], metadata = [], key, optional, emptyHeadings, isFromRecords } = table;
  return JSON.stringify([
    header,
    sourceHeaders,
    [...types],
    [...metadata],
    key,
    optional,
    emptyHeadings,
    isFromRecords,
  ]);
}

const ascending = (a: number, b: number): number => a - b;

/** `places` says, for each part, where its columns go. A type or a key holds if each part gives the same. */
async function gatherColumns(
  parts: AsyncIterable<NamedPart>,
  columns: StackColumns,
): Promise<{
  places: number[][];
  metadata: Table['metadata'];
  types: (ColumnType | undefined)[];
  optional: Set<string>;
  emptyHeadings: string[][];
  key: number[];
}> {
  const optional = new Set<string>();
  const emptyHeadings: string[][] = [];
  const types: (ColumnType | undefined)[] = [];
  const places: number[][] = [];
  let key: number[] | undefined;
  let metadata: Table['metadata'];
  for await (const { name, place, open } of parts) {
    const { table } = await locatingErrors(place, open);
    // Records show a field only where one of them has it, and none at all show no real field.
    const isRecords = table.isFromRecords ?? false;
    places.push(
      isRecords && (await isEmpty(table)) ? [] : columns.add(table.header, name, isRecords, table.sourceHeaders),
    );
    for (const [at, column] of (places.at(-1) ?? []).entries()) {
      const type = table.types?.get(table.header[at] ?? '');
      types[column] = column in types && types[column] !== type ? undefined : type;
    }
    const own = (table.key ?? []).flatMap((column) => places.at(-1)?.[table.header.indexOf(column)] ?? []);
    key = !key || String(key.toSorted(ascending)) === String(own.toSorted(ascending)) ? own : [];
    for (const name of table.optional ?? []) optional.add(name);
    emptyHeadings.push(...(table.emptyHeadings ?? []));
    metadata = sharedMetadata(metadata, table.metadata);
  }
  return { places, metadata, types, optional, emptyHeadings, key: key ?? [] };
}

async function isEmpty({ rows }: Table): Promise<boolean> {
  for await (const batch of rows) if (batch.length > 0) return false;
  return true;
}

/** A unit or a series ID is the column's only if every part says the same. */
function sharedMetadata(
  earlier: Table['metadata'],
  own: Table['metadata'] = new Map(),
): NonNullable<Table['metadata']> {
  if (!earlier) return own;
  const shared = [...earlier].flatMap(([name, facts]) => {
    const agreed = sharedFacts([facts, own.get(name)]);
    return agreed ? [[name, agreed] as const] : [];
  });
  return new Map(shared);
}

/** The first part's layout stands for all, with the rows that all of them left out. */
function withPart(sum: LayoutSummary | undefined, part: LayoutSummary | undefined): LayoutSummary | undefined {
  if (!sum || !part) return sum ?? (part && { ...part, member: undefined, sheet: undefined, block: undefined });
  for (const reason of Object.keys(sum.dropped_rows) as (keyof LayoutSummary['dropped_rows'])[])
    sum.dropped_rows[reason] += part.dropped_rows[reason];
  return sum;
}
