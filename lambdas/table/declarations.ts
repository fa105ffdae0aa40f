import { normalizeEncoding } from '@exodus/bytes/encoding-lite.js';
import { z } from 'zod';
import { pagesSchema } from './page-ranges.ts';
import {
  crosstabSchema,
  dateFormatSchema,
  FREQUENCIES,
  hasTwoDigitYear,
  localeSchema,
  numberFormatSchema,
  sqlSchema,
  unpivotSchema,
} from './tidy-settings.ts';

export const COLUMN_TYPES = ['string', 'integer', 'number', 'boolean', 'date', 'datetime'] as const;
export type ColumnType = (typeof COLUMN_TYPES)[number];

/** What other systems call each type. Glue's names are Hive's. */
export const TYPE_NAMES: Record<ColumnType, Record<'duckdb' | 'glue' | 'iceberg', string>> = {
  string: { duckdb: 'VARCHAR', glue: 'string', iceberg: 'string' },
  integer: { duckdb: 'BIGINT', glue: 'bigint', iceberg: 'long' },
  number: { duckdb: 'DOUBLE', glue: 'double', iceberg: 'double' },
  boolean: { duckdb: 'BOOLEAN', glue: 'boolean', iceberg: 'boolean' },
  date: { duckdb: 'DATE', glue: 'date', iceberg: 'date' },
  datetime: { duckdb: 'TIMESTAMP', glue: 'timestamp', iceberg: 'timestamp' },
};

// YAML reads a marker such as -999 as a number.
const markers = z.array(z.union([z.string().min(1), z.number()]).transform(String));
const nullMarkers = markers.describe('Cell texts that mean "no value". They become empty. A number matches by value.');
const suppressionMarkers = markers.describe(
  'Cell texts that stand for a withheld value. They become empty, and the marker is kept in {column}_flag.',
);

export const columnDeclarationSchema = z
  .strictObject({
    aliases: z
      .array(z.string().min(1))
      .optional()
      .describe(
        'Other headers that mean this column, in any letter case, spacing and punctuation. The column takes the declared name.',
      ),
    type: z.enum(COLUMN_TYPES).optional().describe('Every value must fit this type. Without it, the type is inferred.'),
    required: z.boolean().optional().describe('Refuse a table that lacks this column.'),
    optional: z.boolean().optional().describe('A part or a release may lack this column, and that is no drift.'),
    null_markers: nullMarkers.optional(),
    suppression_markers: suppressionMarkers.optional(),
    number_format: numberFormatSchema.optional(),
    flags: z
      .union([z.boolean(), z.array(z.string().min(1)).min(1)], 'Write true, or a list of marks.')
      .optional()
      .describe(
        'Move letters or marks at either end of a number to {column}_flag. A list adds those that could be a scale or a unit, such as m.',
      ),
    format: dateFormatSchema.optional(),
    first_year: z
      .int()
      .min(1000)
      .max(9900)
      .optional()
      .describe('The first of the hundred years that two digits mean. Default: 1961, and a future date is refused.'),
    locale: localeSchema.optional(),
    link: z
      .boolean()
      .optional()
      .describe('Add {column}_link, with the address behind each cell of a workbook or a web page.'),
    frequency: z
      .enum(FREQUENCIES)
      .optional()
      .describe('What a period with two readings is: 2011-12 may be a month or a fiscal year.'),
    description: z
      .string()
      .trim()
      .min(1)
      .max(2000)
      .optional()
      .describe('What the column holds, for the descriptor, Glue and Iceberg.'),
  })
  .superRefine(({ required, optional, type, number_format, flags, format, first_year, locale, frequency }, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (required && optional) refuse('optional', 'A column cannot be both required and optional.');
    const isOtherThan = (...types: ColumnType[]): boolean => type !== undefined && !types.includes(type);
    if (format === 'period') {
      if (isOtherThan('string', 'integer')) refuse('type', 'A period is a string, or an integer if all are years.');
      if (number_format) refuse('number_format', 'number_format is for figures, and not for periods.');
      return;
    }
    if (frequency) refuse('frequency', 'frequency is for format: period.');
    if (format && isOtherThan('date', 'datetime'))
      refuse('format', 'format is for type date or datetime. For numbers, write number_format.');
    if (first_year && !hasTwoDigitYear(format ?? ''))
      refuse('first_year', 'first_year is for a format whose year has two digits, such as dd-MMM-yy.');
    if (locale && !format) refuse('locale', 'locale is for the names of months in a format. Add format.');
    if ((number_format ?? flags) && (format ?? isOtherThan('integer', 'number')))
      refuse(number_format ? 'number_format' : 'flags', 'This is for type integer or number.');
  });
export type ColumnDeclaration = z.output<typeof columnDeclarationSchema>;
export type Declarations = Record<string, ColumnDeclaration>;

const position = z
  .tuple([z.int().min(1), z.int().min(1)])
  .refine(([first, last]) => first <= last, 'The first position must not be after the last.');

const dataRowsSchema = z
  .strictObject({
    first: z.int().min(1).optional().describe('The first row of data, counted from 1.'),
    last: z.int().min(1).optional().describe('The last row of data.'),
    before: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe('The data ends above the first row that starts with this text.'),
  })
  .refine(({ first, last, before }) => first ?? last ?? before, 'Give first, last or before.')
  .refine(({ first = 1, last = Infinity }) => first <= last, 'The first row must not be after the last.')
  .refine(({ last, before }) => !last || !before, 'Give either last or before, not both.');
export type DataRange = z.output<typeof dataRowsSchema>;

// YAML reads a sheet called 2023 as a number.
const oneName = z.union([z.string().min(1), z.number().transform(String)]);
const nameOrNames = z.union([oneName, z.array(oneName).min(1)], 'Write a name, or a list of names.');

const isKnownEncoding = (label: string): boolean => ![null, 'replacement'].includes(normalizeEncoding(label));

/** The fields of a manifest entry that say how its file becomes a table. */
export const tableSettingsShape = {
  parser_name: z.string().default('table').describe('The parser that names and types the columns.'),
  sheet_name: nameOrNames
    .nullish()
    .describe(
      'The worksheet to read, or the caption of a table in a web page or a PDF, or a list, where * stands for any text. Default: the only one that holds data.',
    ),
  member: nameOrNames
    .nullish()
    .describe(
      'The file to read in a ZIP, or a list: a path or name, where * stands for any text. Default: the only data file.',
    ),
  block: nameOrNames
    .nullish()
    .describe('One of several tables in a sheet, by title or number, or a list, where * stands for any text.'),
  combine: z
    .boolean()
    .nullish()
    .describe('Stack all the links, members, sheets or blocks that match into one table, with a first column _part.'),
  header_row: z
    .union([z.int().min(0), z.array(z.int().min(1)).min(1)])
    .nullish()
    .describe('The row that holds the header, counted from 1, or a list of rows, or 0 for none. Default: found.'),
  data_rows: dataRowsSchema
    .nullish()
    .describe(
      'Where the data starts and ends, if the rules do not find it. For a table that grows, use `before` and not `last`.',
    ),
  keep_all_rows: z
    .boolean()
    .nullish()
    .describe('Every filled row under the header is data, even one that reads as a note, a rule or a header.'),
  hidden: z
    .enum(['read', 'skip'])
    .nullish()
    .describe('What to do with the rows and columns that a workbook hides. Default: read.'),
  delimiter: z
    .string()
    .regex(/^[^"\r\n]$/, 'A delimiter is one character, other than a quote or a line end. Write a tab as "\\t".')
    .nullish()
    .describe('The character between cells of delimited text. Default: recognised.'),
  escape: z
    .string()
    .regex(/^[!-/:-@[-`{-~]$/, "An escape is one punctuation mark. Write a backslash as '\\'.")
    .nullish()
    .describe(
      'The character that delimited text puts before a quote in a cell, such as a backslash. Default: another quote.',
    ),
  encoding: z
    .string()
    .refine(isKnownEncoding, 'Unknown encoding. Common ones are utf-8, windows-1252 and utf-16le.')
    .default('utf-8')
    .describe(
      'The encoding of text, such as windows-1252. It is never guessed, but a byte order mark wins. To overrule what an XML, PC-Axis or SPSS file declares with UTF-8, write utf8.',
    ),
  records: z
    .string()
    .min(1)
    .nullish()
    .describe(
      'In XML, the path of the element that is a row, such as day/rate. In JSON, a dotted path, such as data.*. In JSON-stat, a dataset.',
    ),
  header: z
    .string()
    .min(1)
    .nullish()
    .describe('Where JSON records are lists: the path of their names, such as columns.'),
  language: z
    .string()
    .min(1)
    .nullish()
    .describe("The language of a cube's labels and notes, such as en. Default: the file's first."),
  positions: z
    .record(z.string().min(1), position)
    .nullish()
    .describe('For fixed_width: the first and last character of each column, counted from 1, as name: [first, last].'),
  gaps: z
    .enum(['refuse', 'skip'])
    .nullish()
    .describe('For fixed_width: what to do with text outside every position. Default: refuse.'),
  pages: pagesSchema
    .nullish()
    .describe('For pdf: the pages on which tables are sought, counted from 1, as in 3-5. Default: all.'),
  column_edges: z
    .array(
      z.number('Write each edge as a number of points, such as 140.').min(0),
      'Write a list of numbers, as in [140, 210.5].',
    )
    .min(1)
    .refine((edges) => edges.every((edge, at) => edge > (edges[at - 1] ?? -1)), 'List the edges from left to right.')
    .nullish()
    .describe(
      'For pdf: where one column ends and the next starts, in points from the left of the page. Default: found.',
    ),
  fill_down: z
    .array(oneName, 'Write a list of columns, as in [region].')
    .nullish()
    .describe('Columns whose label is written once for a group. An empty cell takes the label above it.'),
  unpivot: unpivotSchema.nullish(),
  crosstab: crosstabSchema.nullish(),
  names: z.enum(['snake_case']).nullish().describe('Respell every column name. Default: as the source has it.'),
  number_format: numberFormatSchema
    .refine(
      ({ padded, implied_decimals }) => !padded && !implied_decimals,
      'Write padded and implied_decimals under a column. For all, they would also change codes and years.',
    )
    .nullish(),
  columns: z
    .record(z.string().min(1), columnDeclarationSchema)
    .nullish()
    .describe(
      "Declarations by output column name. Columns not named here are kept too. A column's own markers replace the entry's.",
    ),
  null_markers: nullMarkers.nullish(),
  suppression_markers: suppressionMarkers.nullish(),
  sql: sqlSchema.nullish().describe('One DuckDB SELECT over `source`. Its result is the table that is published.'),
  primary_key: z
    .array(z.string().min(1))
    .nullish()
    .describe(
      'The output columns that identify a row. An empty or repeated key is refused, and `diff` pairs rows by it.',
    ),
};

export type TableSettings = z.output<z.ZodObject<typeof tableSettingsShape>>;

/** A format's name. A store may hold one that no plug-in has any longer. */
export type FileFormat = string;
