// An entry's `inputs` are other datasets that its SQL reads. With no address, the entry is derived from them alone.
import type { Entry } from './entry-schema.ts';
import type { Fields, FieldProblem } from './fields.ts';
import { NO_ADDRESS, type Pin } from './input-schema.ts';

export const isDerived = ({ dataset_url }: Partial<Pick<Entry, 'dataset_url'>>): boolean => dataset_url === NO_ADDRESS;

/** The other fields say how to fetch or read a file. */
const DERIVED_FIELDS = new Set(
  'source_name dataset_name description owner license enabled schedule inputs sql sql_file columns primary_key duplicates expect outputs'.split(
    ' ',
  ),
);

export const isWrittenAsDerived = ({ inputs, dataset_url, api }: Fields): boolean =>
  Boolean(inputs) && !dataset_url && !api;

/** The manifest's defaults that apply to a derived entry. */
export const derivedDefaults = (defaults: Fields): Fields => ({
  ...Object.fromEntries(Object.entries(defaults).filter(([name]) => DERIVED_FIELDS.has(name) && name !== 'columns')),
  dataset_url: NO_ADDRESS,
  expected_format: 'csv',
});

/** `plain` is a derived entry that sets nothing. */
export function* derivedProblems(entry: Entry, plain: Entry): Iterable<FieldProblem> {
  if (!entry.sql)
    yield { path: ['inputs'], message: 'Add sql or sql_file to say what is made of the inputs, or a dataset_url.' };
  for (const [name, value] of Object.entries(entry)) {
    const isSet = JSON.stringify(value) !== JSON.stringify(plain[name as keyof Entry]);
    if (isSet && !DERIVED_FIELDS.has(name) && name !== 'column_descriptions')
      yield { path: [name], message: `${name} is for a download, and this entry has no dataset_url.` };
  }
  for (const [name, declaration] of Object.entries(entry.columns ?? {})) {
    if (Object.keys(declaration).some((field) => field !== 'description'))
      yield {
        path: ['columns', name],
        message: 'The SQL names and types a derived column. It takes only a description.',
      };
  }
}

export const HISTORY_SUFFIX = '__history';
export const isHistory = ({ table }: Pick<Pin, 'table'>): boolean => table.endsWith(HISTORY_SUFFIX);

/** What SQL may call these inputs, given the names of their current tables. */
export const withHistories = (names: string[]): string[] => names.flatMap((name) => [name, name + HISTORY_SUFFIX]);

/** Only some steps can parse SQL. A name in a comment counts too, and costs at most a needless build. */
export const mentions = (sql: string, table: string): boolean => RegExp(`(?<!\\w)${table}(?!\\w)`, 'i').test(sql);

export const sqlOf = ({ sql, overrides = [] }: Entry): string => [sql, ...overrides.map((own) => own.sql)].join('\n');
export const checksText = ({ expect }: Entry): string => Object.values(expect.checks ?? {}).join('\n');

/** By table, the hashes of those pins that the SQL reads. Nothing if it reads none. */
export function hashesRead(sql: string, pins: Pin[] = []): Record<string, string> | undefined {
  const read = pins.filter(({ table }) => mentions(sql, table));
  return read.length > 0 ? Object.fromEntries(read.map(({ table, hash }) => [table, hash])) : undefined;
}
