import { z } from 'zod';
import { excerpt, listed } from '../text.ts';
import { settingFixSchema, failedCheckSchema } from './check-results.ts';
import { COLUMN_TYPES } from './declarations.ts';
import type { LineSizes } from './duckdb/line-sizes.ts';
import { headerSchema } from './headers.ts';
import { respellingsSchema } from './respelling.ts';
import { numberFormatSchema } from './tidy-settings.ts';

const count = z.int().min(0);

/**
 * Rows outside the table. `first_row` and `last_row` count from 1, and are 0 for the text around a PDF's table. `text`
 * holds as many lines as its limit allows.
 */
const passageSchema = z.object({ first_row: count, last_row: count, text: z.array(z.string()) });

/** What a commit records of a table's layout. */
const layoutSchema = z.object({
  format: z.string(),
  member: z.string().optional(),
  sheet: z.string().optional(),
  block: z.string().optional(),
  title: passageSchema.optional(),
  header_rows: z.array(count),
  notes: passageSchema.optional(),
  /** Set if the data runs to the last row that a sheet of this format can have. */
  filled_to_row: count.optional(),
  /** Source rows that are neither header nor data, by reason. */
  dropped_rows: z.object({ title: count, blank: count, rule: count, repeated_header: count, notes: count }),
});
export type LayoutSummary = z.output<typeof layoutSchema>;

export function noDroppedRows(): LayoutSummary['dropped_rows'] {
  return { title: 0, blank: 0, rule: 0, repeated_header: 0, notes: 0 };
}

const columnSchema = z.object({
  name: z.string(),
  /** The header's text before aliasing; empty for a column that a parser or a marker added. */
  source_name: z.string(),
  type: z.enum(COLUMN_TYPES),
  /** Whether `type` was declared rather than inferred. */
  declared: z.boolean(),
  /** The file settled the type, and the entry did not: by a schema such as Parquet's, or by codes such as 1.1 and 1.10. */
  declared_by_file: z.boolean().optional(),
  empty: count,
  /** How many of the empty cells held a null marker, where any did. */
  nulled: count.optional(),
  /** What the rows above the data say about this column, by each row's label: { Unit: 'Percent' }. */
  metadata: z.record(z.string(), z.string()).optional(),
  /** It holds a level of a cross-tab. A row need not reach every level, so it may be empty even in a key. */
  level: z.literal(true).optional(),
  /** In a window, a column of the key that only tells apart the rows of one record, such as `unpivot.names_to`. */
  within_record: z.literal(true).optional(),
  /** In a window, the entry's `number_format` passed over the column, although it would respell some of its cells. */
  unformatted: z.literal(true).optional(),
  /** The settings by which its values were respelt, where any were. */
  read_with: z
    .object({
      number_format: numberFormatSchema,
      /** The percent or currency sign that the format dropped. Empty if the figures had none. */
      unit: z.string(),
      format: z.string(),
      first_year: z.int(),
      locale: z.string(),
      frequency: z.string(),
      flags: z.boolean(),
    })
    .partial()
    .optional(),
});
export type ConvertedColumn = z.output<typeof columnSchema>;

const misfitSchema = z.object({
  column: z.string(),
  type: z.enum(COLUMN_TYPES),
  count,
  /** `row` counts the table's data rows from 1. */
  samples: z.array(z.object({ row: count, value: z.string() })),
  /** In a stacked table, the part that holds the first sample. */
  part: z.string().optional(),
  /** The values fit the type, and have another reading too. */
  is_unclear: z.boolean().optional(),
  /** What to do, as far as no setting says it. */
  advice: z.string().optional(),
  /** Each `setting` is a declaration of this column under which its values would fit. */
  fixes: z.array(settingFixSchema).optional(),
});
export type Misfit = z.output<typeof misfitSchema>;

/** In the metadata of a cross-tab's first column: a line for each parent that only its sum shows to be one. */
export const SUM_PARENTS = {
  name: 'Parents by their sums',
  most: 100,
  spell: (labels: string[]): string => labels.filter(Boolean).join(' > ').replaceAll('\n', ' '),
};

/** The first column of a stacked table. */
export const PART_COLUMN = '_part';

const stackSchema = z.object({
  /** With the rows that each gave. */
  parts: z.array(z.object({ name: z.string(), rows: count })),
  /**
   * The columns that only some parts have, with the first part that has each and the first that lacks it. `lacking` has
   * the places, in `parts`, of all that lack it.
   */
  uneven_columns: z.array(
    z.object({ name: z.string(), found_in: z.string(), missing_in: z.string(), lacking: z.array(count).optional() }),
  ),
  /** Where the entry names no member or sheet: those that were judged to hold no data. */
  left_out: z.array(z.string()).default([]),
});
export type Stack = z.output<typeof stackSchema>;

export const remarksOnStack = ({ left_out }: Stack): string[] =>
  left_out.length > 0
    ? [`Not stacked: ${excerpt(listed(left_out, 12), 600)}. To choose, set member or sheet_name.`]
    : [];

/** Every header that a dataset has had, those of its last download first, and the names that they were given. */
export const namingSchema = z.object({
  headers: z.array(headerSchema),
  /** The headers whose names clashed under the entry's parser. */
  parsed: respellingsSchema,
  snake_case: respellingsSchema,
});
export type Naming = z.output<typeof namingSchema>;

export const NO_NAMING: Naming = { headers: [], parsed: [], snake_case: [] };

/** What is known of a table once it has been written as CSV. */
export const conversionSchema = z.object({
  rows: count,
  /** How many rows `unpivot` made of each of the source's. */
  rows_per_record: count.optional(),
  /** The labels of each column that `crosstab` found without figures. */
  empty_headings: z.array(z.array(z.string())).optional(),
  primary_key: z.array(z.string()),
  columns: z.array(columnSchema),
  naming: namingSchema,
  missing_required: z.array(z.string()),
  misfits: z.array(misfitSchema),
  /**
   * Columns without a declared type whose figures, such as 1.204, may have a mark for thousands. `has_whole` says that some
   * have no mark, and `has_format` that the entry has a number format for them.
   */
  unclear_points: z
    .array(misfitSchema.extend({ has_whole: z.boolean(), has_format: z.boolean().optional() }))
    .optional(),
  layout: layoutSchema.optional(),
  stack: stackSchema.optional(),
  /** The overrides under which the files that lack most of the usual columns would have them. */
  part_fix: settingFixSchema.optional(),
  /** The file, or the first few of its parts, that tell of a failure or of missing rows. */
  cut_short: z.array(failedCheckSchema).optional(),
});
export type Conversion = z.output<typeof conversionSchema> & { measures?: Measures };

/** What would otherwise cost Validate a pass over the CSV. They hold only for that file, so they are staged beside it. */
interface Measures {
  lineSizes: LineSizes;
  /** True if no key is empty or repeated. Otherwise only a closer look can tell. */
  hasSoundKey?: boolean | undefined;
}
