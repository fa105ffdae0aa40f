import { z } from 'zod';
import { tableSettingsShape } from '../table/declarations.ts';
import { sqlSchema } from '../table/tidy-settings.ts';
import { type Api, apiSchema, fileRequestSchema } from './api-schema.ts';
import { duration, httpUrl, name, path, pattern, positiveDuration, size } from './fields.ts';
import { overridesSchema } from './override-schema.ts';
import { inputsSchema, NO_ADDRESS, type Pin } from './input-schema.ts';
import { releaseSchema } from './release-schema.ts';
import { scheduleSchema } from './schedule-schema.ts';

export const maxAttempts = z.int().min(1).max(100);

const retrySchema = z.strictObject({
  max_attempts: maxAttempts.default(4).describe('Attempts per request, the first included.'),
  initial_delay: duration
    .default('1s')
    .describe('The wait before the first retry. It doubles each time, less up to half at random.'),
  max_delay: duration.default('30s').describe('The longest such wait. A longer Retry-After wins.'),
  budget: duration.default('2h').describe('The most time a batch may lose to failed attempts and waits.'),
});

const timeoutSchema = z.strictObject({
  connect: positiveDuration
    .default('10s')
    .describe("The longest wait for a connection, over all of a host's addresses."),
  read: positiveDuration.default('30s').describe('The longest silence from the server.'),
  total: positiveDuration
    .default('12m')
    .describe('The longest that one request may take. A file that can be resumed then goes on from its last byte.'),
});

const expectSchema = z.strictObject({
  rows: z
    .strictObject({
      min: z.int().min(0).optional().describe('The fewest rows.'),
      max: z.int().min(0).optional().describe('The most rows.'),
    })
    .optional()
    .describe('A batch of another size is refused.'),
  checks: z
    .record(z.string().min(1), sqlSchema)
    .optional()
    .describe('By name, a DuckDB SELECT over `batch` and `previous` that returns the offending rows.'),
  new_data_every: positiveDuration.optional().describe('The dataset is stale after this long without new data.'),
});

const label = (maxLength: number): z.ZodOptional<z.ZodString> => z.string().trim().min(1).max(maxLength).optional();

const licenseSchema = z
  .string()
  .trim()
  .max(500)
  .refine(
    (text) => /^[\w.-]+$/.test(text) || (/^https?:\/\/\S+$/.test(text) && URL.canParse(text)),
    "Write a licence's identifier, such as CC-BY-4.0 or other-pd for the public domain, or the URL of its terms.",
  )
  .describe('The terms of the data: an identifier such as CC-BY-4.0, or a URL. For the descriptor, Glue and Iceberg.');

const entryUrl = z
  .string()
  .trim()
  .superRefine((text, context) => {
    // A fetcher may take any scheme, so entry-rules.ts judges that.
    if (text !== NO_ADDRESS)
      for (const { message } of httpUrl.safeParse(text.replace(/^[a-z][a-z\d+.-]*:\/\//i, 'https://')).error?.issues ??
        [])
        context.addIssue(message);
  });

const ownFields = z.strictObject({
  source_name: name.describe('Required. The publisher, such as bls: up to 80 letters, digits, _, - and inner dots.'),
  dataset_name: name.describe(
    'Required. The dataset is source_name/dataset_name, and its SQL table source_name__dataset_name.',
  ),
  dataset_url: entryUrl.describe(
    'The http, https or s3:// address of the file or API. Required, unless a preset gives it or the entry is derived from `inputs`.',
  ),
  inputs: inputsSchema.optional(),
  expected_format: z
    .string()
    .describe('The format of the file or the pages. Any other is refused. Required, unless a preset gives it.'),
  ...tableSettingsShape,
  /** Landfall sets these as it loads the manifest: the hash of the plug-in that has the format, the parser or the fetcher. */
  format_code: z.string().nullish(),
  parser_code: z.string().nullish(),
  fetcher_code: z.string().nullish(),
  fetcher: z.string().optional().describe("The plug-in's fetcher that gets the file, in place of a plain request."),
  fetcher_options: z.record(z.string(), z.unknown()).optional().describe('Whatever that fetcher needs to be told.'),
  sql_file: path.nullish().describe("A file that holds the entry's `sql`. The path starts at this file's folder."),
  license: licenseSchema.optional(),
  /** Landfall moves each column's `description` here as it loads the manifest. See labels.ts. */
  column_descriptions: z.record(z.string(), z.string()).optional(),
  description: label(2000).describe('What the dataset is, for the report, the descriptor and Glue.'),
  owner: label(200).describe('Whom to tell when it needs attention, such as a team or an address.'),
  enabled: z
    .boolean()
    .default(true)
    .describe(
      'With false, nothing is fetched. The dataset can still be replayed, withdrawn from, or landed with --file.',
    ),
  schedule: scheduleSchema.optional().describe('When a stack runs the dataset. Without one, it runs on demand only.'),
  release: releaseSchema
    .optional()
    .describe('How releases are named and found. Without it, the last download is the current table.'),
  discover: z
    .strictObject({
      page: httpUrl.describe('A web page, a feed, a sitemap, JSON, or s3://bucket/prefix.'),
      links: pattern.describe('A regular expression for the URLs of the releases.'),
    })
    .optional()
    .describe('A listing that each run reads, to find new releases.'),
  duplicates: z
    .enum(['newest', 'fail'])
    .optional()
    .describe(
      'For rows with one key: `newest` keeps the last, and `fail` refuses the batch. Default: fail, but an API drops a row that equals another or is its older version.',
    ),
  overrides: overridesSchema.optional(),
  expect: expectSchema.prefault({}).describe('What a good table looks like, and how often one comes.'),
  outputs: z
    .array(z.enum(['csv', 'parquet', 'iceberg']))
    .min(1)
    .default(['csv'])
    .describe('CSV is always written. `iceberg` keeps a table of every release.'),
  request: fileRequestSchema.optional().describe('For a file that needs a key, a header or a POST.'),
  api: apiSchema.optional().describe('Makes the entry an API, whose pages of records become one table.'),
  retry: retrySchema
    .prefault({})
    .describe(
      'For timeouts, failed connections, cut or garbled bodies, 202, 408, 429, and 5xx other than 501 and 505.',
    ),
  timeout: timeoutSchema.prefault({}).describe('When an attempt is given up.'),
  max_download_size: size
    .default('64GB')
    .describe("The most that a file, or a batch's pages, may hold after decoding."),
  header_profile: z
    .enum(['browser', 'plain'])
    .default('browser')
    .describe(
      "`browser` sends a browser's headers with Landfall's name and the contact. `plain` sends only the last two, as the SEC asks.",
    ),
  allow: z
    .array(z.enum(['private_addresses', 'http']))
    .default([])
    .describe('Where redirects and discovered links may lead, beyond public https.'),
});

const { shape } = ownFields;

/** A table's fields have no defaults, since they lie over the entry's. */
const tableSchema = z
  .strictObject({
    ...tableSettingsShape,
    parser_name: shape.parser_name.unwrap(),
    encoding: shape.encoding.unwrap(),
    expected_format: shape.expected_format,
    format_code: shape.format_code,
    parser_code: shape.parser_code,
    duplicates: shape.duplicates,
    overrides: shape.overrides,
    expect: expectSchema,
    description: shape.description,
    owner: shape.owner,
    license: shape.license,
    column_descriptions: shape.column_descriptions,
    sql_file: shape.sql_file,
    inputs: inputsSchema.nullable(),
  })
  .partial();

const tableName = z.string().regex(/^[a-z\d]([\w-]{0,78}\w)?$/i, 'A name is up to 80 letters, digits, _ and inner -.');

export const entrySchema = ownFields.extend({
  tables: z
    .union([z.literal('all'), z.record(tableName, tableSchema)], 'Write all, or a map from names to their fields.')
    .optional()
    .describe('Several tables from one download. Each is the dataset dataset_name.NAME.'),
});

export type Entry = z.output<typeof entrySchema> & {
  /** For one of an entry's `tables`: the parent's dataset_name, and whether `all` found it. */
  table_of?: string | undefined;
  is_found?: true;
  /** The release whose overrides have been applied. See overrides.ts. */
  release_id?: string | undefined;
  /** In a run: the inputs that its SQL and checks read, each at one commit. */
  pins?: Pin[] | undefined;
};

export type ApiEntry = Entry & { api: Api };

/** The fields that decide which overrides hold. A conversion without an entry has none of them. */
export type Overridable = Partial<Pick<Entry, 'overrides' | 'request' | 'release' | 'release_id' | 'is_found'>>;
