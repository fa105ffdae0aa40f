// The lines that fetch a table, for each tool. Each keeps a code such as 01 as text.
import { commandLine } from '../../../lambdas/advice.ts';
import { csvOf, type Current, parquetOf, tableForm } from '../../../lambdas/lake/commit.ts';
import { predatesCurrentFiles } from '../../../lambdas/lake/upgrade.ts';
import { isInBucket, wholePath } from '../../../lambdas/lake/whole-path.ts';
import { datasetId } from '../../../lambdas/manifest/dataset-names.ts';
import { historyTableName } from '../../../lambdas/outputs/catalog-table.ts';
import { sqlText } from '../../../lambdas/table/duckdb/engine.ts';
import { sqlIdentifier } from '../../query/identifiers.ts';
import { type DescribedTable, describeTable } from '../../schema/described-table.ts';
import { duckDbViews } from '../../schema/duckdb.ts';
import type { ReportContext, Story } from '../data/story.ts';
import { command, type Content, folded, type Html, markup } from '../html.ts';

/** A query of a wider table has `*`. */
const MAX_NAMED_COLUMNS = 12;

export const landfallCommand = (words: string[], context: ReportContext): Html => command(commandLine(words, context));

const hint = (text: string): Html => markup`<p class="quiet">${text}</p>`;

export function getItPanel(story: Story, current: Current, context: ReportContext): Html {
  const { dataset, releases } = story;
  const table = withReadablePaths(describeTable(dataset, current, context.objects), story, current, context);
  const name = sqlIdentifier(table.name);
  const columns =
    table.columns.length > MAX_NAMED_COLUMNS
      ? '*'
      : table.columns.map((column) => sqlIdentifier(column.name)).join(', ');
  const select = (from: string): string => `SELECT ${columns || '*'} FROM ${from} LIMIT 100`;
  const hasFile = tableForm(current) === 'files';
  const history = `SELECT * FROM ${sqlIdentifier(historyTableName(dataset))} LIMIT 100`;
  const exportTo = (file: string): Html => landfallCommand(['export', datasetId(dataset), '--out', file], context);
  const query = [
    landfallCommand(['query', select(name)], context),
    hint('The whole table as a file, which may be .csv, .parquet or .xlsx:'),
    exportTo(`${table.name}.csv`),
    !hasFile && [
      hint('To count the rows that readers get:'),
      landfallCommand(['query', `SELECT count(*) FROM ${name}`], context),
    ],
    hasFile &&
      releases.length > 1 &&
      !story.view?.isWindowed && [hint('Every release as one table:'), landfallCommand(['query', history], context)],
  ];
  const { athenaDatabase: database } = context;
  const athena = [
    !database && hint('Once the manifest is deployed with athenaDatabase, in that database:'),
    command(select(database ? `${sqlIdentifier(database)}.${name}` : name), 'athena'),
  ];
  const exported = `${table.name}.parquet`;
  const exportFirst = [hint('First write it to a file:'), exportTo(exported)];
  // A view quotes the file's header. Pasted into a terminal, a control character there would act as a key.
  const hasView = hasFile && !table.columns.some(({ header }) => /\p{Cc}/u.test(header));
  const tools: Record<string, Content> = {
    pandas: hasFile
      ? pandasLines(table, context)
      : [exportFirst, pandasLines({ ...table, parquet: exported }, context)],
    DuckDB: hasView
      ? duckDbLines(table, story, context)
      : [exportFirst, command(`FROM read_parquet(${sqlText(exported)}) LIMIT 100;`, 'duckdb')],
  };
  const folds = Object.entries({ 'landfall query': query, Athena: athena, ...tools });
  return markup`<div class="get"><h3>Get it</h3>${folds.map(([tool, lines], at) => folded(tool, lines, at === 0))}</div>`;
}

/** The files under current/ follow every new release. A store that lacks them gets the commit's own. */
function withReadablePaths(
  table: DescribedTable,
  { head }: Story,
  current: Current,
  { objects }: ReportContext,
): DescribedTable {
  if (!head || !predatesCurrentFiles(head) || tableForm(current) !== 'files') return table;
  const parquet = parquetOf(current);
  return { ...table, csv: wholePath(objects, csvOf(current).key), parquet: parquet && wholePath(objects, parquet.key) };
}

/** The views that `schema` prints, without their comments. A wide table's would fill the page. */
function duckDbLines(table: DescribedTable, { dataset }: Story, context: ReportContext): Content {
  if (table.columns.length > context.allowance.columns)
    return [
      hint('This prints its view, to paste into DuckDB:'),
      landfallCommand(['schema', datasetId(dataset), '--format', 'duckdb'], context),
    ];
  const bare = {
    ...table,
    comment: undefined,
    columns: table.columns.map((column) => ({ ...column, comment: undefined })),
  };
  return command(`${duckDbViews([bare])}\nFROM ${sqlIdentifier(table.name)} LIMIT 100;`, 'duckdb');
}

/** JSON's escapes are Python's too. Those for invisible characters keep a name legible. */
const pythonText = (text: string): string =>
  JSON.stringify(text).replace(
    /[\p{C}\p{Zl}\p{Zp}]/gu,
    (char) => `\\U${char.codePointAt(0)?.toString(16).padStart(8, '0')}`,
  );

const PANDAS_TYPES = {
  string: 'string',
  integer: 'Int64',
  number: 'Float64',
  boolean: 'boolean',
  date: 'string',
  datetime: 'string',
};

function pandasLines({ csv, parquet, columns }: DescribedTable, { allowance }: ReportContext): Content {
  const isWide = columns.length > allowance.columns;
  const types = columns.map(({ header, type }) => `${pythonText(header)}: "${PANDAS_TYPES[type]}"`);
  // By default, pandas takes Namibia's code NA for a missing value.
  const options = `keep_default_na=False, na_values=[""],\n    dtype=${isWide ? '"string"' : `{${types.join(', ')}}`}`;
  const read = parquet
    ? `read_parquet(${pythonText(parquet)}, dtype_backend="numpy_nullable")`
    : `read_csv(${pythonText(csv)},\n    ${options})`;
  const needs = [parquet && 'pyarrow', isInBucket(parquet ?? csv) && 's3fs'].filter(Boolean).join(' and ');
  return command(`import pandas as pd${needs && `  # with ${needs}`}\ndf = pd.${read}`, 'pandas');
}
