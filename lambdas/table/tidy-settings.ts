// The manifest's fields for reshaping a table and respelling its values.
import { z } from 'zod';
import { messageOf } from '../errors.ts';

export const numberFormatSchema = z
  .strictObject({
    decimal: z
      .enum(['.', ','])
      .optional()
      .describe('The decimal mark. Default: a point, or a comma if the point marks thousands.'),
    thousands: z
      .string()
      .regex(/^[^\p{L}\p{N}+()−-]$|^[,.] $/u, "Write one mark, such as ',', '.', ' ' or \"'\", in quotes.")
      .optional()
      .describe(
        'The mark between groups of digits. A space stands for every kind of space, and ", " for a comma or a space. Default: none.',
      ),
    negative: z
      .enum(['brackets'])
      .optional()
      .describe('Says that (12) is -12. Without it, a number in brackets is never negative.'),
    same_unit: z
      .boolean()
      .optional()
      .describe('Figures without the sign of the others are in the same unit: 30.2 is 30.2%, and (1) is -$1.'),
    padded: z.boolean().optional().describe('Zeros or spaces before the digits only fill the field: 032 is 32.'),
    implied_decimals: z
      .int()
      .min(1)
      .max(30)
      .optional()
      .describe('How many of the last digits are decimals where no mark is written: under 2, 01250 is 12.50.'),
    stored_as_text: z
      .boolean()
      .optional()
      .describe('Says that a workbook or JSON holds these figures as text, so that 1.234 is no stored number.'),
  })
  .refine(({ decimal, thousands }) => !decimal || decimal !== thousands?.[0], 'decimal and thousands must differ.')
  .describe('How numbers are written. It also reads a percent or currency sign, and a Unicode minus.');
export type NumberFormat = z.output<typeof numberFormatSchema>;

export const decimalMarkOf = ({ decimal, thousands }: NumberFormat): string =>
  decimal ?? (thousands?.[0] === '.' ? ',' : '.');

/** A date format without its quoted text. */
export const tokensOf = (format: string): string => format.replace(/'[^']*'/g, ' ');

/** Formats that count time from an origin, and have no tokens. */
const COUNTED_FORMATS = ['epoch_seconds', 'epoch_ms', 'excel'] as const;
export type CountedFormat = (typeof COUNTED_FORMATS)[number];
export const isCounted = (format: string): format is CountedFormat => COUNTED_FORMATS.some((name) => name === format);

/** The units that `format: period` can be told to prefer. */
export const FREQUENCIES = ['fiscal_year', 'half', 'quarter', 'month', 'week'] as const;
export type Frequency = (typeof FREQUENCIES)[number];

export const hasTwoDigitYear = (format: string): boolean => /(?<![yk])(?:yy|kk)(?![yk])/.test(tokensOf(format));

/** Without `first_year`, two digits mean 1961 to 2060, as they do in Luxon. */
export const FIRST_YEAR = 1961;

/** The year that two digits mean, among the hundred from `firstYear`. */
export const fullYear = (digits: number, firstYear: number): number =>
  firstYear + ((digits + 100 - (firstYear % 100)) % 100);

export const hasTimeOfDay = (format: string): boolean => /[Hh]/.test(tokensOf(format));
export const hasZone = (format: string): boolean => /[Zz]/.test(tokensOf(format));

/** Luxon takes each of these without complaint, and then throws, misreads, or fills a gap from today's date. */
const FORMAT_MISTAKES: [isMistake: (tokens: string) => boolean, advice: string][] = [
  [(tokens) => /[YD%]/.test(tokens), "Write it in Luxon's terms: yyyy or yy, MM or MMM, and dd, as in dd/MM/yyyy."],
  [(tokens) => /m/.test(tokens) && !/[Hh]/.test(tokens), 'mm is minutes. The month is MM.'],
  [(tokens) => !/[yk]/.test(tokens), 'A date needs its year: yyyy or yy.'],
  [(tokens) => /d/.test(tokens) && !/[ML]/.test(tokens), 'A day needs its month: MM or MMM.'],
  [(tokens) => /h/.test(tokens) && !/a/.test(tokens), 'hh needs a, for AM or PM. A 24-hour clock is HH.'],
  [(tokens) => /a/.test(tokens) && /[HTfF]/.test(tokens), 'AM and PM go with hh. HH is a 24-hour clock.'],
  [
    (tokens) => /[Wk]/.test(tokens) && /[yMLdoqfF]/.test(tokens),
    "A week goes with its own year and no month or day, as in kkkk-'W'WW.",
  ],
  [(tokens) => /o/.test(tokens) && /[MLdqfF]/.test(tokens), 'A day of the year, ooo, goes with no month or day.'],
  [(tokens) => /S/.test(tokens.replace(/(?<!S)SSS(?!S)/, '')), 'A fraction of a second is u, as in ss.u.'],
];

export const dateFormatSchema = z
  .string()
  .min(1)
  .superRefine((format, context) => {
    if (isCounted(format) || format === 'period') return;
    const [, advice] = FORMAT_MISTAKES.find(([isMistake]) => isMistake(tokensOf(format))) ?? [];
    if (advice) context.addIssue(advice);
  })
  .describe(
    "How dates are written, in Luxon's terms, such as dd MMM yy. Or epoch_seconds, epoch_ms, excel for serial numbers, or period for the likes of Q1 2017.",
  );

function isKnownLocale(locale: string): boolean {
  try {
    return Intl.DateTimeFormat.supportedLocalesOf(locale).length > 0;
  } catch {
    return false;
  }
}

/** Luxon would take a Buddhist year or a Persian month for a Gregorian one. */
const isGregorian = (locale: string): boolean =>
  !isKnownLocale(locale) || new Intl.DateTimeFormat(locale).resolvedOptions().calendar === 'gregory';

export const localeSchema = z
  .string()
  .refine(isKnownLocale, 'Name a language by its code, such as fr or pt-BR.')
  .refine(
    isGregorian,
    'This locale has its own calendar, and only Gregorian dates are read. If these are, say so, as in th-u-ca-gregory.',
  )
  .describe("The language of the months' names. Default: English.");

/** For `superRefine`: a text must be a regular expression. */
export function requireRegExp(value: unknown, context: z.RefinementCtx): void {
  try {
    if (typeof value === 'string') RegExp(value);
  } catch (error) {
    context.addIssue(`${messageOf(error)}.`);
  }
}

const headerPattern = z.string().min(1);
// YAML reads a header such as 2024 as a number.
const headerList = z.array(z.union([z.string().min(1), z.number()]).transform(String)).min(1);

export const unpivotSchema = z
  .strictObject({
    columns: z
      .union([headerPattern, headerList], 'Write a regular expression in single quotes, or a list of headers.')
      .superRefine(requireRegExp)
      .describe("A regular expression for the source's headers, or a list of them."),
    names_to: z.string().min(1).default('name').describe('The new column that holds each header.'),
    values_to: z.string().min(1).default('value').describe('The new column that holds each cell.'),
    repeats_to: z
      .string()
      .min(1)
      .optional()
      .describe('Where each header spans two columns: the new column that holds the second, such as a flag.'),
  })
  .refine(({ names_to, values_to }) => names_to !== values_to, 'names_to and values_to must differ.')
  .refine(
    ({ names_to, values_to, repeats_to }) => repeats_to !== names_to && repeats_to !== values_to,
    'repeats_to needs a name of its own.',
  )
  .describe('Turns columns, such as one for each year, into rows.');
export type Unpivot = z.output<typeof unpivotSchema>;

const levelNames = z.array(z.string().min(1)).min(1).max(40);

/** The columns that a cross-tab gains when it has totals, units that differ, or footnotes. */
export const CROSSTAB_EXTRAS = { unit: 'unit', isTotal: 'is_total', note: 'note' } as const;

export const crosstabSchema = z
  .strictObject({
    rows: levelNames.describe('A name for each level of the row labels, outermost first.'),
    columns: levelNames
      .optional()
      .describe('A name for each level of the header, top first. Without it, the figures stay in their columns.'),
    values_to: z.string().min(1).default('value').describe('The new column that holds each figure.'),
    keep_as_columns: z
      .string()
      .min(1)
      .optional()
      .describe('One of `columns`, such as the measure, whose headings stay columns in place of values_to.'),
  })
  .refine(({ rows, columns = [], values_to }) => {
    const names = [...rows, ...columns, values_to, CROSSTAB_EXTRAS.isTotal];
    return new Set(names.map((name) => name.toLowerCase())).size === names.length;
  }, 'Each level needs a name of its own, which is neither values_to nor is_total.')
  .refine(({ columns, keep_as_columns }) => keep_as_columns === undefined || columns?.includes(keep_as_columns), {
    path: ['keep_as_columns'],
    message: 'keep_as_columns names one of crosstab.columns.',
  })
  .describe('Turns a table with levels of row labels or headers into one row for each figure.');
export type Crosstab = z.output<typeof crosstabSchema>;

/** The new columns that hold what the source had as headers. */
export const turnedNames = ({ unpivot, crosstab }: Nullable<Pick<Tidying, 'unpivot' | 'crosstab'>>): string[] =>
  crosstab?.columns?.filter((name) => name !== crosstab.keep_as_columns) ?? (unpivot ? [unpivot.names_to] : []);

export const sqlSchema = z.string().trim().min(1);

/** What was done to a table as a whole. Each column says how its own values were read. */
export const tidyingSchema = z.object({
  fill_down: z.array(z.string()).optional(),
  unpivot: unpivotSchema.optional(),
  crosstab: crosstabSchema.optional(),
  names: z.string().optional(),
  sql: z.string().optional(),
});
export type Tidying = z.output<typeof tidyingSchema>;

type Nullable<T> = { [Field in keyof T]?: T[Field] | null };

export function tidyingOf({ fill_down, unpivot, crosstab, names, sql }: Nullable<Tidying>): Tidying | undefined {
  const tidying = {
    ...(fill_down?.length && { fill_down }),
    ...(unpivot && { unpivot }),
    ...(crosstab && { crosstab }),
    ...(names && { names }),
    ...(sql && { sql }),
  };
  return Object.keys(tidying).length > 0 ? tidying : undefined;
}
