import { hash } from 'node:crypto';
import { keys } from '../lake/keys.ts';
import { catalogNamesOf } from '../lake/upgrade-names.ts';
import { TYPE_NAMES } from '../table/declarations.ts';
import { headerOf } from '../lake/tables.ts';
import type { Current } from '../lake/commit.ts';
import { catalogTableName, type TableRef } from '../manifest/dataset-names.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { columnDescriptions } from '../manifest/labels.ts';
import { excerpt } from '../text.ts';
import { HISTORY_SUFFIX } from '../manifest/inputs.ts';

interface CatalogLabels {
  description: string | undefined;
  owner: string | undefined;
  license: string | undefined;
  /** One for each column, which is empty if it has none. Absent if none has one. */
  comments: string[] | undefined;
}

/** How a catalog describes a dataset's current table. */
interface CatalogTable extends CatalogLabels {
  name: string;
  /** In the Parquet file's order. */
  columns: { name: string; type: string }[];
  /** Holds one link to the Parquet file. Each set of columns has its own folder, so a file is never read with other columns. */
  folder: string;
}

/** A table that reads a link, an Iceberg table whose location is its metadata file, or a view. */
export type LocatedTable = Omit<CatalogTable, 'folder'> & { location: string; commit_seq: number } & (
    | { format: 'link' }
    | { format: 'iceberg'; folder: string }
    | { format: 'view'; sql: string }
  );

/** What a catalog holds under a table's name. */
export interface CatalogListing extends CatalogLabels {
  location: string | undefined;
  commit_seq: number;
  version: string | undefined;
}

export const historyTableName = (dataset: TableRef): string => catalogTableName(dataset) + HISTORY_SUFFIX;

export type NamedColumns = Pick<Current, 'columns' | 'catalog_names'>;

/** What the catalog calls the table's columns, or these among them. */
export function catalogColumnNames(table: NamedColumns, names = headerOf(table)): string[] {
  const respelt = new Map(catalogNamesOf(table, names));
  return names.map((name) => respelt.get(name) ?? name);
}

export function catalogTableOf(dataset: Entry, table: NamedColumns): CatalogTable {
  const names = catalogColumnNames(table);
  const columns = table.columns.map(({ name, type }, at) => ({ name: names[at] ?? name, type: TYPE_NAMES[type].glue }));
  const folder = keys.catalog(dataset, hash('sha256', JSON.stringify(columns)).slice(0, 16));
  return { name: catalogTableName(dataset), ...catalogLabelsOf(dataset, headerOf(table)), columns, folder };
}

/**
 * Glue holds 2,048 characters of a description and 255 of an owner or a column's comment, and refuses control characters.
 * `columns` are the names in the dataset's CSV, in the order of the catalog's table. Landfall's own have none.
 */
export function catalogLabelsOf(entry: Entry, columns: (string | undefined)[]): CatalogLabels {
  const descriptions = columnDescriptions(
    entry,
    columns.flatMap((name) => name ?? []),
  );
  const comments = columns.map((name = '') => excerpt(descriptions.get(name) ?? '', 250));
  return {
    description: excerpt(entry.description ?? '', 2000) || undefined,
    owner: excerpt(entry.owner ?? '', 250) || undefined,
    license: entry.license,
    comments: comments.some(Boolean) ? comments : undefined,
  };
}
