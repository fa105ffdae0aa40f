// JSON-stat 1 and 2.
import { z } from 'zod';
import { quoting, sourceError } from '../../errors.ts';
import { excerpt, listed } from '../../text.ts';
import { CellSpool } from './cube/cell-spool.ts';
import { type Axis, Cells, type Facts, figureOf } from './cube/cube.ts';
import { brokenJsonStat, scan } from './cube/json-stat-scan.ts';
import { decode } from './decode.ts';
import { isObject, isScalar, type Json, type JsonObject, textOf } from './json/values.ts';
import type { Reader } from './reader.ts';

// Publishers write codes and labels as numbers too, and positions as texts.
const text = z.custom<Json>((value) => isScalar(value as Json)).transform(textOf);
const count = text.transform(Number).pipe(z.int().min(0));
/** A fault in what only describes the figures does not keep them from being read. */
const lenient = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> => schema.optional().catch(undefined);
const notes = lenient(z.union([z.array(text).transform((lines) => lines.join('\n')), text]));
const unit = z.object({ label: lenient(text), base: lenient(text), symbol: lenient(text), multiplier: lenient(text) });

const dimensionSchema = z.object({
  label: lenient(text),
  note: notes,
  category: z.object({
    index: z.union([z.array(text), z.record(z.string(), count)]).nullish(),
    label: z.record(z.string(), text).nullish(),
    unit: lenient(z.record(z.string(), unit)),
    note: lenient(z.record(z.string(), notes)),
  }),
});

const datasetSchema = z.object({
  label: lenient(text),
  source: lenient(text),
  note: notes,
  id: z.array(text),
  size: z.array(count),
  dimension: z.record(z.string(), z.unknown()),
  value: z.instanceof(CellSpool),
  status: z.union([z.instanceof(CellSpool), z.string()]).nullish(),
  /** Eurostat explains its statuses here. */
  extension: lenient(z.object({ status: z.object({ label: z.record(z.string(), text) }) })),
});

function parsed<T>(schema: z.ZodType<T>, value: unknown, place: string[] = []): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw brokenJsonStat(`${[...place, ...(error.issues[0]?.path ?? [])].join('.')} is absent or malformed`);
  return data;
}

export const read: Reader = async (file, settings, scratch) => {
  const { encoding, records, expected_format: expected } = settings;
  const datasets = datasetsIn((await scan(decode(file.bytes(), encoding), scratch)) as Json, '', true);
  // Other JSON may have a cube's field names.
  if (datasets.length === 0 && records && !expected)
    return (await import('./json.reader.ts')).read({ ...file, format: 'json' }, settings, scratch);
  const found = chosenDataset(datasets, records ?? undefined, file.sample);
  // Version 1 lists the dimensions inside `dimension`.
  const inner = isObject(found.dimension) && !Array.isArray(found.id) ? found.dimension : found;
  const dataset = parsed(datasetSchema, { ...found, id: inner.id, size: inner.size });
  const dimensions = dataset.id.map((id) => parsed(dimensionSchema, dataset.dimension[id], ['dimension', id]));
  const cells = new Cells(dimensions.map((dimension, at) => axisOf(dataset.id[at] ?? '', dimension, dataset.size[at])));

  const { value: values, status } = dataset;
  // One status, alone or in a list, holds for every value.
  const given =
    status instanceof CellSpool && status.isList && status.length <= 1 ? status.read(0, repeated).get(0) : status;
  const [statuses, shared] = given instanceof CellSpool ? [given] : [undefined, given ?? undefined];
  for (const [name, list] of Object.entries({ values, statuses })) {
    if (list && (list.isList ? list.length !== cells.count : list.last >= cells.count))
      throw brokenJsonStat(`it has ${list.last + 1} ${name} for ${cells.count} cells`);
  }
  const facts: Facts = [
    ['Title', dataset.label],
    ...dimensions.flatMap(unitsOf),
    ['Source', dataset.source],
    ['Note', dataset.note],
  ];
  const flagFacts = Object.entries(dataset.extension?.status.label ?? {});
  return { table: cells.table(facts, flagFacts, rowsOf(cells, values, statuses, shared)) };
};

function repeated(): never {
  throw brokenJsonStat('a cell is given twice');
}

/** A cell that has neither a value nor a status of its own is left out. */
async function* rowsOf(
  cells: Cells,
  values: CellSpool,
  statuses: CellSpool | undefined,
  shared: string | undefined,
): AsyncGenerator<string[][]> {
  let rows: string[][] = [];
  for (const range of Float64Array.from(new Set([...values.ranges, ...(statuses?.ranges ?? [])])).sort()) {
    const [texts, flags] = [values.read(range, repeated), statuses?.read(range, repeated)];
    for (const cell of flags?.keys() ?? []) if (!texts.has(cell)) texts.set(cell, '');
    for (const cell of Float64Array.from(texts.keys()).sort()) {
      const row = cells.row(cell, figureOf(texts.get(cell) ?? '', flags?.get(cell) ?? shared));
      if (rows.push(row) < cells.batchRows) continue;
      yield rows;
      rows = [];
    }
  }
  yield rows;
}

/** Each dataset that has values, by its name in a bundle, or its label or number in a collection. */
function datasetsIn(value: Json | undefined, name: string, isDocument = false): [string, JsonObject][] {
  if (!isObject(value)) return [];
  if (isObject(value.dimension) && 'value' in value) return [[name, value]];
  const items = isObject(value.link) && Array.isArray(value.link.item) ? value.link.item : undefined;
  if (items)
    return items.flatMap((item, at) => datasetsIn(item, (isObject(item) && textOf(item.label)) || `${at + 1}`));
  return isDocument ? Object.entries(value).flatMap(([key, member]) => datasetsIn(member, key)) : [];
}

function chosenDataset(all: [string, JsonObject][], wanted: string | undefined, sample: string): JsonObject {
  if (all.length === 0) {
    throw sourceError(
      'no_table',
      'This JSON holds no JSON-stat dataset with values. It may be a message, a list of datasets or only their metadata. Check the address. If it is other JSON, set `records` (--records) to the path of its rows, and any `expected_format` to json.',
      quoting(sample),
    );
  }
  const [first, second] = all.filter(([name]) => wanted === undefined || name === wanted);
  if (first && !second) return first[1];
  const names = all.map(([name]) => name);
  throw sourceError(
    first ? 'ambiguous_records' : 'missing_records',
    `The JSON-stat holds ${listed(names.map((name) => excerpt(name) || 'one dataset'))}. Set \`records\` (--records) to the one to read.`,
    {
      fixes: names
        .slice(0, 5)
        .map((name) => ({ when: `To read "${excerpt(name, 60)}"`, setting: { records: name || null } })),
    },
  );
}

type Dimension = z.output<typeof dimensionSchema>;

function axisOf(name: string, { label, note, category }: Dimension, size: number | undefined): Axis {
  const labels = new Map(Object.entries(category.label ?? {}));
  // A dimension of one category needs no index. Of several, the order is unknown, since an object's keys have none.
  const index = category.index ?? (labels.size === 1 ? [...labels.keys()] : []);
  const places = Array.isArray(index)
    ? index.map((code, at) => [code, at] as const)
    : Object.entries(index).sort(([, a], [, b]) => a - b);
  if (places.length !== size || places.some(([, place], at) => place !== at))
    throw brokenJsonStat(`the index of ${name} does not fit its size`);
  const codes = places.map(([code]) => code);
  const ofCategories = Object.entries(category.note ?? {}).map(([code, own]): Facts[number] => [`Note (${code})`, own]);
  return {
    name,
    codes,
    labels: category.label ? codes.map((code) => labels.get(code) ?? code) : undefined,
    facts: [['Label', label], ['Note', note], ...ofCategories],
  };
}

/** The heading names the category even where there is one, since another page or release may have others. */
const unitsOf = ({ category }: Dimension): Facts =>
  Object.entries(category.unit ?? {}).map(([code, { label, base, symbol, multiplier }]) => [
    `Unit (${code})`,
    label ?? [base ?? symbol, Number(multiplier) ? `× 10^${multiplier}` : ''].filter(Boolean).join(' '),
  ]);
