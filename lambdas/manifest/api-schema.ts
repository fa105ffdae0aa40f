import { z } from 'zod';
import { tokensOf } from '../table/tidy-settings.ts';
import { duration, headerName, httpUrl, millis, path, pattern, positiveDuration, time, timezone } from './fields.ts';
import { paginationSchema } from './pagination-schema.ts';

export const SECRET_NAME = /^[A-Za-z_]\w{0,99}$/;

const scalar = z.union([z.string(), z.number(), z.boolean()], 'Write a text, a number, true or false.');

// The message must not repeat the value: a pasted key is the likeliest mistake here.
const secret = z
  .string()
  .regex(SECRET_NAME, "Give the secret's name, such as EVENTS_TOKEN, and never its value.")
  .describe(
    "The secret's name: an environment variable locally, and landfall/STACK/NAME in Secrets Manager for a stack.",
  );

const authSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('bearer').describe('Where the secret goes. `oauth2` trades it for a client-credentials token.'),
    secret,
  }),
  z.strictObject({
    type: z.literal('header'),
    secret,
    name: headerName.describe('For header, query and body: the name that the secret is sent under.'),
  }),
  z.strictObject({ type: z.literal('query'), secret, name: z.string().min(1) }),
  z.strictObject({ type: z.literal('body'), secret, name: path }),
  z.strictObject({
    type: z.literal('oauth2'),
    secret,
    token_url: httpUrl.describe('For oauth2: where tokens come from.'),
    client_id: z.string().min(1).describe("For oauth2: the client's ID."),
    scope: z.string().optional().describe('For oauth2: the scope to ask for.'),
    client_auth: z
      .enum(['basic', 'body'])
      .default('basic')
      .describe("For oauth2: where the client's ID and secret go."),
  }),
]);
export type Auth = z.output<typeof authSchema>;

const chunk = z
  .int()
  .min(1)
  .optional()
  .describe('Values per request. Several are joined with commas, or are a list when alone in a body or a list.');
const listValue = z.union([z.string(), z.number()]);

const listForms = [
  z.array(listValue).min(1),
  z.strictObject({ values: z.array(listValue).min(1).describe('The values, where they need a `chunk`.'), chunk }),
  z.strictObject({
    from: z.int().describe('The start of a range. With `chunk`, write {NAME.first} and {NAME.last}.'),
    to: z.union([z.int(), z.literal('this_year')]).describe('The last value of the range.'),
    chunk,
  }),
] as const;
const LIST_HELP =
  'Write a list that is not empty, { values: [...], chunk: 50 } or { from: 2000, to: this_year, chunk: 20 }.';

/** Values that the manifest itself gives. */
const forEachSchema = z.union(listForms, LIST_HELP);
export type ForEach = z.output<typeof forEachSchema>;

export const listedValues = (list: Exclude<ForEach, { from: number }>): (string | number)[] =>
  Array.isArray(list) ? list : list.values;

export const chunkSizeOf = (list: ForEach): number => (Array.isArray(list) ? 1 : (list.chunk ?? 1));

const listColumnSchema = z.strictObject({
  dataset: z.string().min(1).describe('The dataset whose current table has the values, as source/dataset.'),
  column: z.string().min(1).describe("That dataset's column. Each distinct value is asked for once."),
});
export type ListColumn = z.output<typeof listColumnSchema>;

const originPath = z.string().regex(/^\/(?![/\\]).*\{id\}/, 'Write a path that starts with / and holds {id}.');

const jobSchema = z.strictObject({
  id: pattern.describe("Matches a reply that only announces a job. Its first group is the job's ID."),
  status_url: originPath.describe("The path of the job's status on the same origin, such as /jobs/{id}."),
  pending: pattern.describe('Matches the status while the job is still running.'),
  ready: pattern.describe('Matches the status once the result can be fetched.'),
  result_url: originPath.describe("The path of the job's result, such as /jobs/{id}/result."),
});
export type JobSettings = z.output<typeof jobSchema>;

const status = z.int().min(100).max(599);

const ruleSchema = z
  .strictObject({
    status: z
      .union([status, z.array(status).min(1)])
      .optional()
      .describe('The statuses that the rule is for.'),
    header: headerName.optional().describe('A response header to test.'),
    path: path.optional().describe('A value of the JSON body to test. With neither header nor path, the whole body.'),
    equals: scalar
      .optional()
      .describe('Matches this value. With no test, the header or path must be present and not empty.'),
    not_equals: scalar.optional().describe('Matches any other value, and an absent one.'),
    matches: pattern.optional().describe('A regular expression.'),
    action: z
      .enum(['ok', 'empty', 'retry', 'wait', 'fail'])
      .describe(
        '`ok` reads the page, `empty` ends the walk, `retry` asks again, `wait` first pauses the host, and `fail` ends the batch.',
      ),
    wait: positiveDuration.optional().describe('How long `action: wait` keeps away from the host. Default: 1m.'),
    message: z.string().optional().describe('What to tell the reader when this rule ends a batch.'),
  })
  .superRefine((rule, context) => {
    const tests = [rule.equals, rule.not_equals, rule.matches].filter((test) => test !== undefined);
    if (tests.length > 1) context.addIssue('Give only one of equals, not_equals and matches.');
    if (rule.header && rule.path) context.addIssue('A rule tests a header or a path, not both.');
    if (!(rule.status ?? rule.header ?? rule.path) && tests.length === 0) {
      context.addIssue('A rule needs a condition: status, header, path or matches.');
    }
    if (rule.wait && rule.action !== 'wait') context.addIssue('wait goes with action: wait.');
  });
export type ResponseRule = z.output<typeof ruleSchema>;

const NAMED_FORMATS = ['iso', 'date', 'epoch_seconds', 'epoch_ms'];
const timeFormat = z
  .string()
  .refine(
    (format) => NAMED_FORMATS.includes(format) || (format.includes('yyyy') && !/YY|DD|%/.test(format)),
    `Write ${NAMED_FORMATS.join(', ')}, or a pattern such as yyyy-MM-dd HH:mm:ss.`,
  );

/** The finest unit that a format can show. */
function resolutionOf(format: string, endsInside: boolean): string {
  // An end of 23:59:59 would leave out the rest of that second.
  if (format === 'epoch_ms' || (format === 'iso' && endsInside)) return '1ms';
  if (format !== 'date' && NAMED_FORMATS.includes(format)) return '1s';
  const tokens = format === 'date' ? '' : tokensOf(format);
  if (tokens.includes('S')) return '1ms';
  if (tokens.includes('s')) return '1s';
  if (tokens.includes('m')) return '1m';
  return /h/i.test(tokens) ? '1h' : '1d';
}

const windowSchema = z
  .strictObject({
    field: path.describe("The record's timestamp that the API filters on."),
    start: time.describe('Where the first window begins.'),
    step: positiveDuration.default('1d').describe('The longest window.'),
    lookback: duration
      .default('1h')
      .describe('How far before the end of the last window a run asks again, for late rows.'),
    lag: duration.default('0s').describe('How far behind the present the last window ends.'),
    format: timeFormat
      .refine(
        (format) => NAMED_FORMATS.includes(format) || /d|o/.test(tokensOf(format)),
        'A window is a day or less at its finest, so its format needs the day. For years, use api.for_each.',
      )
      .default('iso')
      .describe(
        'How {window.start} and {window.end} are written: iso, date, epoch_seconds, epoch_ms, or a Luxon pattern such as yyyy-MM-dd HH:mm:ss.',
      ),
    timezone: timezone.default('UTC').describe('The zone of the bounds, and of timestamps that name none.'),
    granularity: positiveDuration
      .optional()
      .describe("The API's finest unit of time. Set it to `step` to fetch whole windows only. Default: the format's."),
    inclusive_end: z
      .union([z.boolean(), z.literal('overlap')], 'Write true, false or overlap.')
      .default(false)
      .describe(
        'The API includes the end. `true` sends the last unit inside the window, and `overlap` the end itself.',
      ),
    field_format: timeFormat.default('iso').describe('How `field` is written in records, in the terms of `format`.'),
    merge: z
      .enum(['snapshot', 'on_read'])
      .optional()
      .describe('`on_read` writes no snapshot, and leaves the merge to each query. Default: snapshot.'),
  })
  .transform((window) => ({
    ...window,
    granularity: window.granularity ?? resolutionOf(window.format, window.inclusive_end === true),
  }))
  .refine((window) => millis(window.step) % millis(window.granularity) === 0, {
    path: ['step'],
    error: 'step must be a whole number of the granularity, which is 1d for a format without a time of day.',
  });
export type WindowSettings = z.output<typeof windowSchema>;

/** How to ask, for a file as for an API. */
const requestSchema = z.strictObject({
  method: z
    .enum(['GET', 'POST'])
    .optional()
    .describe('The HTTP method. A POST is never conditional or resumed. Default: POST if there is a body, else GET.'),
  auth: authSchema
    .optional()
    .describe('How a secret is sent. It goes only to the origin of dataset_url, and is masked wherever it comes back.'),
  query: z
    .record(z.string(), z.union([scalar, z.array(scalar)], 'Write a value, or a list to repeat the parameter.'))
    .default({})
    .describe(
      'Parameters, which may hold {placeholders}. A list repeats the parameter. They are stored, so put a key in `auth`.',
    ),
  headers: z
    .record(headerName, scalar)
    .default({})
    .describe('Headers to add, which may hold {placeholders}. They are stored too.'),
  body: z.record(z.string(), z.json()).optional().describe('Sent as JSON. Its texts may hold {placeholders}.'),
});

const listName = z.string().regex(/^[a-z_]\w*$/i, 'Use letters, digits and _.');

export const fileRequestSchema = requestSchema.extend({
  ignore_signs: z
    .array(path)
    .optional()
    .describe('Headers, as header:NAME, or fields of JSON that look like signs of a partial file and are not.'),
  for_each: z
    .record(listName, forEachSchema)
    .refine((lists) => Object.keys(lists).length > 0, 'Name a list, as in { state: [al, az] }.')
    .optional()
    .describe(
      'Values for placeholders, as in { state: [al, az] }. Each value or combination is one file, and all are stacked into one table.',
    ),
});

export const apiSchema = z.strictObject({
  preset: z.string().optional().describe('Start from what Landfall knows of this API.'),
  ...requestSchema.shape,
  for_each: z
    .record(
      listName,
      z.union(
        [...listForms, listColumnSchema],
        `${LIST_HELP} For another dataset's values, write { dataset: source/name, column: id }.`,
      ),
    )
    .default({})
    .describe(
      'Values for placeholders, as in { state: [al, az] }. Each value or combination is one query, and all are one batch.',
    ),
  records: path
    .optional()
    .describe(
      "The dotted path of the records, where * is each key. '.' is a reply that is one record, `data.` the one record at data, and `a | b` the first of two paths. Default: the body is the list.",
    ),
  header: path.optional().describe('Records are arrays, and this is the path of their names, such as columns.'),
  header_row: z.boolean().default(false).describe('Records are arrays, and the first names the columns.'),
  parent_fields: z
    .array(path)
    .default([])
    .describe('Fields of the objects around a record, or for_each names, to copy into each row.'),
  omit: z
    .strictObject({
      fields: z.array(path).optional().describe('Fields of a record that stay out of the table.'),
      records_without: z
        .array(path)
        .min(1)
        .optional()
        .describe('Records in which all of these fields are empty stay out of the table.'),
    })
    .optional()
    .describe('What stays out of the table. The stored pages keep it.'),
  pagination: paginationSchema
    .optional()
    .describe(
      'How pages follow each other. A path here may also be header:NAME. Default: one page, which is refused if it shows that more follow.',
    ),
  ignore_signs: z
    .array(path)
    .optional()
    .describe('Fields, or header:NAME, that look like signs of a partial reply and are not.'),
  job: jobSchema.optional().describe('For an API that queues a large request, and serves its result elsewhere.'),
  rules: z.array(ruleSchema).default([]).describe('What a response means. The first rule that matches decides.'),
  result_cap: z.int().min(1).optional().describe('The most records one query can reach. At it, the window is split.'),
  window: windowSchema
    .optional()
    .describe('Fetches only what is new, in spans of time, and keeps the newest version of each primary key.'),
  /** Landfall sets this as it applies a preset. See edits.ts. */
  as_written: z.record(z.string(), z.string()).optional(),
});
export type Api = z.output<typeof apiSchema>;

export const methodOf = ({ method, body }: z.output<typeof requestSchema>): 'GET' | 'POST' =>
  method ?? (body ? 'POST' : 'GET');

/** Whether an API's pages are rows of text rather than JSON. */
export const hasTextPages = ({ expected_format }: { expected_format: string }): boolean =>
  ['csv', 'tsv', 'text'].includes(expected_format);
