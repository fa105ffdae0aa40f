import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { csvOf, parquetOf, tableForm } from '../lake/commit.ts';
import { linkToDisk } from '../lake/files.ts';
import type { SqlView } from '../table/duckdb/entry-sql.ts';
import type { DatasetView } from '../lake/view.ts';
import type { ObjectStore } from '../lake/storage.ts';
import { catalogColumnNames, historyTableName } from '../outputs/catalog-table.ts';
import { newestVersions } from '../outputs/history/newest-versions.ts';
import { writeParquet } from '../outputs/parquet.ts';
import { type ColumnType, TYPE_NAMES } from '../table/declarations.ts';
import { sqlText } from '../table/duckdb/engine.ts';
import { lineSizesOf } from '../table/duckdb/line-sizes.ts';
import { sqlName, typedColumns, type TypedCsv, typedNull } from '../table/duckdb/typed-csv.ts';
import type { HistoryFiles } from './history-files.ts';
import { withFiles } from './merge/table-files.ts';

// What a query sees of a dataset: SQL over files on the local disk, with the names and types that Athena has.

/** A table of an API that has given no row yet has no columns, and SQL needs one. */
const NO_COLUMNS: SqlView = { sql: 'SELECT NULL AS no_columns WHERE false', paths: [], width: 1 };

/** SQL to put after FROM, and the file that it reads. */
type FileSource = { sql: string; path: string };

const readParquet = (path: string): FileSource => ({ sql: `read_parquet(${sqlText(path)})`, path });

/** How a table is read, which differs between a query and a build. */
interface Reading {
  /** For a table that has no Parquet. */
  readCsv(table: TypedCsv, folder: string): Promise<FileSource>;
  /** What follows a column's value in the SELECT. */
  castOf(type: ColumnType): string;
  /** Whether a file is hashed even if it has not been written since its commit. */
  alwaysHashes: boolean;
}

const castTo = (type: ColumnType): string => `::${TYPE_NAMES[type].duckdb}`;

/** A query reads a CSV as it lies, and shows an instant as a time in UTC, as Athena does. */
export const forQuery = (engine: DuckDBConnection): Reading => ({
  async readCsv(table) {
    const { source, values } = await typedColumns(table, await lineSizesOf(table.csv), engine);
    return { sql: `(SELECT ${values.join(', ')} FROM ${source})`, path: table.csv.path };
  },
  castOf: castTo,
  alwaysHashes: false,
});

/**
 * An input is always Parquet, so that a build's plan and its order of rows do not depend on the input's `outputs`. It
 * keeps its instants, and is hashed because what is built from it gets published.
 */
export const AS_INPUT: Reading = {
  async readCsv(table, folder) {
    const path = join(folder, 'table.parquet');
    await writeParquet(table, path, folder);
    await rm(table.csv.path);
    return readParquet(path);
  },
  castOf: (type) => (type === 'datetime' ? '' : castTo(type)),
  alwaysHashes: true,
};

/** One dataset as of one commit. */
export class SqlViews {
  private historyFiles: Promise<HistoryFiles> | undefined;

  constructor(
    readonly view: DatasetView,
    private readonly objects: ObjectStore,
    private readonly scratch: string,
    private readonly warn: (message: string) => void,
  ) {}

  async current(reading: Reading): Promise<SqlView> {
    const { view } = this;
    if (tableForm(view.current) === 'history') {
      const name = historyTableName(view.commit);
      const { sql, ...files } = await this.history();
      const newest = newestVersions((await this.files()).fields, view.current, name);
      return newest ? { sql: `WITH ${name} AS (${sql}) ${newest.sql}`, ...files } : NO_COLUMNS;
    }
    const folder = await mkdtemp(join(this.scratch, 'table-'));
    const { table, objects, made } = await withFiles(view.current, view, this.objects, folder);
    const { columns } = table;
    if (columns.length === 0) return NO_COLUMNS;
    const storedBy = reading.alwaysHashes ? 0 : Date.parse(made.committed_at);
    const published = parquetOf(table);
    const file = await linkToDisk(objects, published ?? csvOf(table), join(folder, 'table'), storedBy);
    const { sql, path } = published ? readParquet(file.path) : await reading.readCsv({ csv: file, columns }, folder);
    const names = catalogColumnNames(table);
    const values = columns.map(({ type }, at) => `#${at + 1}${reading.castOf(type)} AS ${sqlName(names[at] ?? '')}`);
    return { sql: `SELECT ${values.join(', ')} FROM ${sql}`, paths: [path], width: columns.length };
  }

  async history(): Promise<SqlView> {
    const { fields, paths } = await this.files();
    // A file lacks the columns in which it has no value.
    const header = fields.map(({ name, type }) => `${typedNull(type)} AS ${sqlName(name)}`);
    const rows = ` UNION ALL BY NAME FROM read_parquet([${paths.map(sqlText).join(', ')}], union_by_name = true)`;
    return {
      sql: `SELECT ${header.join(', ')} WHERE false${paths.length > 0 ? rows : ''}`,
      paths,
      width: fields.length,
    };
  }

  private files(): Promise<HistoryFiles> {
    this.historyFiles ??= import('./history-files.ts').then(({ historyFilesOf }) =>
      historyFilesOf(this.view, this.objects, this.scratch, this.warn),
    );
    return this.historyFiles;
  }
}
