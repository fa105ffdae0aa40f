import { hash } from 'node:crypto';
import { configError } from '../../errors.ts';
import { csvOf, tableForm } from '../../lake/commit.ts';
import { CommitLog } from '../../lake/commit-log.ts';
import { refOf } from '../../lake/inputs.ts';
import type { ObjectStore } from '../../lake/storage.ts';
import { headerOf, rowsOf } from '../../lake/tables.ts';
import type { Api } from '../../manifest/api-schema.ts';
import { listsOf } from '../../manifest/dependencies.ts';
import { suggestion } from '../../text.ts';
import { combinations, type ListValues, tooMany } from './for-each.ts';
import { MAX_PAGES } from './limits.ts';

export interface ListWalk {
  values: ListValues;
  /** A hash of the lists' rows that hold these values. Stored walks have it under this name. */
  parent_rows: string;
}

/** The walks of an entry that takes values from other datasets. Names from one dataset go together, row by row. */
export async function walksFromLists(api: Api, objects: ObjectStore, now: number): Promise<ListWalk[]> {
  const { written, fromLists } = listsOf(api);
  const columnsOf = new Map<string, [name: string, column: string][]>();
  for (const [name, { dataset, column }] of Object.entries(fromLists))
    columnsOf.set(dataset, [...(columnsOf.get(dataset) ?? []), [name, column]]);

  let walks = combinations(written, now).map((values) => ({ values, parent_rows: '' }));
  for (const [dataset, columns] of columnsOf) {
    const own = await valuesIn(dataset, columns, objects);
    if (walks.length * own.length > MAX_PAGES) throw tooMany();
    walks = walks.flatMap((walk) =>
      own.map(({ values, parent_rows }) => ({
        values: { ...walk.values, ...values },
        parent_rows: walk.parent_rows + parent_rows,
      })),
    );
  }
  return walks;
}

/** Each distinct value once, in the table's order. A row with an empty value names nothing to ask for. */
async function valuesIn(
  dataset: string,
  columns: [name: string, column: string][],
  objects: ObjectStore,
): Promise<ListWalk[]> {
  const table = (await new CommitLog(objects, refOf(dataset)).head())?.current;
  if (!table || tableForm(table) !== 'files') {
    throw configError('no_parent_table', `api.for_each takes its values from ${dataset}, which has no current table.`, {
      fixes: [{ when: 'To publish that first', input: { datasets: [dataset] } }],
    });
  }
  const header = headerOf(table);
  const places = columns.map(([name, column]) => {
    if (header.includes(column)) return header.indexOf(column);
    const cause = `api.for_each.${name} names the column "${column}", which ${dataset} lacks.`;
    // An API's empty table has only the columns that its entry declares.
    if (table.rows > 0) throw configError('no_parent_column', `${cause} ${suggestion(column, header)}`);
    return -1;
  });
  // Neither a new, empty column nor another order of columns or rows is a change to a row.
  const byName = [...header.entries()].sort(([, a], [, b]) => (a < b ? -1 : 1));
  const hashOfRow = (row: string[]): bigint => {
    const cells = byName.flatMap(([at, name]) => (row[at] ? [name, row[at]] : []));
    return hash('sha256', JSON.stringify(cells), 'buffer').readBigUInt64BE();
  };

  const sums = new Map<string, bigint>();
  for await (const rows of rowsOf(objects, csvOf(table))) {
    for (const row of rows) {
      const cells = places.map((at) => row[at] ?? '');
      const key = JSON.stringify(cells);
      if (!cells.includes('')) sums.set(key, BigInt.asUintN(64, (sums.get(key) ?? 0n) + hashOfRow(row)));
    }
    if (sums.size > MAX_PAGES) throw tooMany();
  }
  return Array.from(sums, ([key, sum]) => {
    const cells = JSON.parse(key) as string[];
    const values = Object.fromEntries(columns.map(([name], at) => [name, [cells[at] ?? '']]));
    return { values, parent_rows: sum.toString(16).padStart(16, '0') };
  });
}
