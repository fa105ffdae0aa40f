// The formats under which a column's cells can be read.
import type { NumberFormat } from '../../table/tidy-settings.ts';
import { dateReader } from './dates.ts';
import { type Flagged, isLikelyFlag, splitFlags } from './flags.ts';
import { numberReader, readPlainNumber } from './numbers.ts';

export interface NumberReading {
  number_format: NumberFormat | undefined;
  /** For each text, in order. */
  cells: Flagged[];
}

/** The simplest first. A format that is proposed allows the thousands mark that goes with its decimal mark. */
export const NUMBER_FORMATS: (NumberFormat | undefined)[] = [
  undefined,
  { decimal: '.', thousands: ',' },
  { decimal: ',', thousands: '.' },
  { decimal: '.', thousands: ' ' },
  { decimal: ',', thousands: ' ' },
  { decimal: '.', thousands: "'" },
  { decimal: ',', thousands: "'" },
];

/** A typed table may have 98 452 among 18,870 and 2,236,457. This is tried only where no one mark fits. */
const COMMA_OR_SPACE: NumberFormat = { decimal: '.', thousands: ', ' };

/** A cell such as (45). It may be a loss, so only a list of markers can move it, and `flags` does not. */
export const isLongNote = (text: string): boolean => /^\(\d\d\)$/.test(text);

/** How the texts read under one format, if each is a number, a number with a likely flag, or a mark. */
function numberReading(texts: string[], number_format: NumberFormat | undefined): NumberReading | undefined {
  const read = number_format ? numberReader(number_format) : readPlainNumber;
  const cells: Flagged[] = [];
  for (const text of texts) {
    const value = read(text) ?? (isLongNote(text) ? '' : undefined);
    const cell: Flagged | undefined =
      value === undefined ? splitFlags(text, read) : { value, marks: [value ? '' : text, ''] };
    if (!cell || (isFlagged(cell) && !isLikelyFlag(text, cell))) return undefined;
    cells.push(cell);
  }
  return { number_format, cells };
}

/** Every reading that gives other values than a simpler one. With more than one, the cells cannot tell which is meant. */
export function numberReadings(texts: string[], formats = NUMBER_FORMATS): NumberReading[] {
  const hasBrackets = texts.some((text) => text.includes('('));
  const tried = formats.flatMap((format): typeof formats =>
    format && hasBrackets ? [format, { ...format, negative: 'brackets' }] : [format],
  );
  const readings = tried.flatMap((format) => numberReading(texts, format) ?? []);
  if (readings.length === 0 && formats === NUMBER_FORMATS) return numberReadings(texts, [COMMA_OR_SPACE]);
  return firstOfEach(readings, ({ cells }) => cells.map(({ value }) => value && Number(value)).join());
}

export const isMark = ({ value }: Flagged): boolean => value === '';
export const isFlagged = ({ value, marks }: Flagged): boolean => value !== '' && marks.some(Boolean);

/** Whether a mark only says that there is no value. Any other may say why, and is worth keeping as a flag. */
export const meansMissing = (mark: string): boolean =>
  /^(?:[-–—.:…_?]+|[#(]?(?:n\.?\/?[ad]\.?|nan|null|none)\)?)$/i.test(mark);

export interface DateReading {
  type: 'date' | 'datetime';
  format: string;
  /** For each text, in order. */
  values: string[];
}

const DAYS = [
  ...['/', '.', '-'].flatMap((mark) =>
    ['dd MM yyyy', 'MM dd yyyy', 'yyyy MM dd', 'dd MM yy', 'MM dd yy', 'yy MM dd'].map((order) =>
      order.replaceAll(' ', mark),
    ),
  ),
  ...['MMM', 'MMMM'].flatMap((month) =>
    ['yyyy', 'yy'].flatMap((year) => [
      ...[' ', '-', '/', ''].map((mark) => ['dd', month, year].join(mark)),
      ...[' d, ', ' d ', '. d, ', '-dd-'].map((day) => month + day + year),
    ]),
  ),
  'yyyy-MMM-dd',
  'yyyy年M月d日',
];
const TIMES = [' HH:mm', ' HH:mm:ss', ' h:mm a', ' h:mm:ss a'];

/** Every format that gives other dates than an earlier one. */
export function dateReadings(texts: string[]): DateReading[] {
  if (texts.length === 0 || !texts.every((text) => /\d\D+\d/.test(text))) return [];
  const type = texts[0]?.includes(':') ? 'datetime' : 'date';
  const formats = type === 'date' ? DAYS : DAYS.flatMap((day) => TIMES.map((time) => day + time));
  // Luxon reads four digits under yy too, and 1/2/2024 has no reading with its year in front.
  const hasLongYear = texts.some((text) => /\d{4}/.test(text));
  const readings = formats.flatMap((format): DateReading[] => {
    if (format.includes('yyyy') !== hasLongYear) return [];
    const read = dateReader(format, type);
    const fits = texts.every((text) => read(text) !== undefined);
    return fits ? [{ type, format, values: texts.map((text) => read(text) ?? '') }] : [];
  });
  return readings.filter(isWorthNaming);
}

/**
 * "07 May 24" fits both MMM and MMMM, so only MMM is kept. Day-first and month-first are both kept even if the examples
 * read alike.
 */
const isWorthNaming = ({ format }: DateReading, _: number, all: DateReading[]): boolean =>
  !format.includes('MMMM') || !all.some((other) => other.format === format.replace('MMMM', 'MMM'));

export function firstOfEach<T>(items: T[], keyOf: (item: T) => string): T[] {
  const keys = items.map(keyOf);
  return items.filter((_, at) => keys.indexOf(keys[at] ?? '') === at);
}
