// Reads a period as statistics offices write it. SDMX's spellings are the result: 2019, 2019-S1, 2019-Q1, 2019-01, 2019-W01.
import { fitsType } from '../../table/cell-types.ts';
import { FIRST_YEAR, type Frequency, fullYear } from '../../table/tidy-settings.ts';
import { type PeriodWords, periodWords, plainWord, type Unit } from './period-words.ts';

export interface Period {
  value: string;
  unit: Unit | 'day';
}

export interface PeriodOptions {
  locale?: string | undefined;
  /** Without it, a year of two digits is not read. */
  first_year?: number | undefined;
}

const MAX_LENGTH = 48;
const YEAR = String.raw`(?:1\d|2[0-3])\d\d`;

/** Whether a text names a year, half, quarter, month, week or fiscal year since 1600, even if it has two readings. */
export const readsAsPeriod = (text: string): boolean =>
  periodsOf(text, { first_year: FIRST_YEAR }).some(
    ({ value, unit }) => unit !== 'day' && /^(?:FY)?(?:1[6-9]|2[01])/.test(value),
  );

/** Every period that a text may mean. 2011-12 is a December or a fiscal year. */
export function periodsOf(cell: string, { locale, first_year }: PeriodOptions = {}): Period[] {
  if (cell.length > MAX_LENGTH || !/[\p{Nd}元]/u.test(cell)) return [];
  const text = withPlainYear(cell);
  if (!/\p{L}/u.test(text) && /^\d/.test(text)) {
    const periods = inDigits(text);
    if (periods.length > 0) return periods;
  }
  const words = (): PeriodWords => periodWords(locale);
  const periods = yearsIn(text, first_year).flatMap(({ year, rest }) => inWords(year, rest, words));
  return periods.filter(({ value }, at) => periods.findIndex((other) => other.value === value) === at);
}

/** The year before each era's first. */
const ERAS = { 明治: 1867, 大正: 1911, 昭和: 1925, 平成: 1988, 令和: 2018, 民國: 1911, 民国: 1911 };
const ERA_YEAR = RegExp(String.raw`(${Object.keys(ERAS).join('|')})\s?(\d{1,3}|元)(?=\s?年)`);

const withPlainYear = (cell: string): string =>
  cell
    .replace(/(?<=\d)\.?[ºª°]/g, '.')
    .normalize('NFKC')
    // R puts an X before a name that starts with a digit.
    .replace(/^X(?=\d{4})/, '')
    .replace(/[\u0660-\u0669]/g, (digit) => String(digit.charCodeAt(0) - 0x660))
    .replace(/\s*[\p{Pd}−~〜]\s*/gu, '-')
    .replace(ERA_YEAR, (_, era: keyof typeof ERAS, year: string) => String(ERAS[era] + (Number(year) || 1)))
    .replace(/^(\d{4})年\s?(\d\d?)月\s?(\d\d?)日$/, (_, year, month, day) => `${year}-${padded(month)}-${padded(day)}`)
    // Poland writes "2019 r." with its point. Without one, the r says revised.
    .replace(/(?<=\d{4}) ?[rg]\.$/, '')
    .trim();

const padded = (number: number | string): string => String(number).padStart(2, '0');

const SPELLINGS: Record<Exclude<Frequency, 'fiscal_year'>, [most: number, spell: (number: number) => string]> = {
  half: [2, (number) => `S${number}`],
  quarter: [4, (number) => `Q${number}`],
  month: [12, padded],
  week: [53, (number) => `W${padded(number)}`],
};

function periodInYear(year: string, unit: Unit, number: number): Period[] {
  // Statistics Netherlands writes a whole year as 2019JJ00.
  if (unit === 'year' || unit === 'fiscal_year') return unit === 'year' && number === 0 ? [wholeYear(year)] : [];
  const [most, spell] = SPELLINGS[unit];
  // "April 2019/20" may count from either year.
  const isClear = unit !== 'month' || /^\d+$/.test(year);
  return isClear && number >= 1 && number <= most ? [{ value: `${year}-${spell(number)}`, unit }] : [];
}

const wholeYear = (value: string): Period => ({ value, unit: /^\d+$/.test(value) ? 'year' : 'fiscal_year' });

/** 2019/2020, if the second number is the year after the first. */
function twoYears(first: string, second: string): string | undefined {
  const next = String(Number(first) + 1);
  return second.length % 2 === 0 && next.endsWith(second) ? `${first}/${next}` : undefined;
}

const YEAR_FIRST = RegExp(String.raw`^(${YEAR})(?:\.0*$|$|( ?[-/:._ ] ?)?(\d\d?|\d{4})$)`);
const YEAR_LAST = RegExp(String.raw`^(\d\d?)(?: ?[-/.] ?| )(${YEAR})$`);

function inDigits(text: string): Period[] {
  if (text.length === 10 && fitsType(text, 'date')) return [{ value: text, unit: 'day' }];
  const last = YEAR_LAST.exec(text);
  const [, year, mark = '', number] = last ? ['', last[2], '-', last[1]] : (YEAR_FIRST.exec(text) ?? []);
  if (year === undefined) return [];
  if (number === undefined) return [wholeYear(year)];
  // A spreadsheet saves October, 1990.10, as 1990.1.
  if (number.length === 1 && ['', '.'].includes(mark)) return [];
  const units: Unit[] = number.length === 1 ? ['month', 'quarter', 'half'] : number.length === 2 ? ['month'] : [];
  const years = last || /[.:]/.test(mark) ? undefined : twoYears(year, number);
  return [...units.flatMap((unit) => periodInYear(year, unit, Number(number))), ...(years ? [wholeYear(years)] : [])];
}

const LONG_YEAR = RegExp(String.raw`(?<!\d)(${YEAR})(?!\d)(?: ?[-/] ?(\d{4}|\d\d)(?!\d))?`);
/** At the end, as in Jan-24, 1Q24 or Q1 '24, or before a quarter, as in 24Q1 and FY24 Q1. */
const SHORT_YEAR = /(?<=\p{L}[\p{L}\d]?[-/. ]*['’]?)(?<!\d)(\d\d)$|(?<=^(?:FY ?)?)(\d\d)(?=[- ]?[QH]\d$)/iu;

/** Each way to take a year, or a pair of years, out of a text. */
function yearsIn(text: string, firstYear: number | undefined): { year: string; rest: string }[] {
  const without = (index: number, length: number): string => `${text.slice(0, index)} ${text.slice(index + length)}`;
  const long = LONG_YEAR.exec(text);
  if (long) {
    const [whole, year = '', second = ''] = long;
    const years = second && twoYears(year, second);
    const single = { year, rest: without(long.index, 4) };
    return years ? [{ year: years, rest: without(long.index, whole.length) }] : [single];
  }
  const short = SHORT_YEAR.exec(text);
  if (!short || firstYear === undefined) return [];
  const year = fullYear(Number(short[0]), firstYear);
  // "Year 12" is a class at school.
  const rest = without(short.index, 2);
  return /^\s*(?:y|yr|year)\W*$/i.test(rest) ? [] : [{ year: String(year), rest }];
}

/** A number without its ordinal ending, a CJK ordinal, a mark for the year, or a word. */
const TOKEN =
  /(\d+)(?:[-:.]?(?:st|nd|rd|th|er|[eè]re|[eè]me|ste|de|ro|do|to|[eoa]|[ыо]?й|е|ο)(?=[ .-]+\p{L}))?|年度|[年년第]|[一二三四上下상하](?=季|四?半[期年]|반기)|[\p{L}\p{M}]+|\S/giu;
const SAYS_NOTHING = /^(?:[-/:.,_()'’第]|de|del|do|of|du|von|the)$/i;

/** What the words beside a year make of it. */
function inWords(year: string, rest: string, words: () => PeriodWords): Period[] {
  const tokens = Array.from(rest.matchAll(TOKEN), ([token, digits]) => digits ?? token)
    .filter((token) => !SAYS_NOTHING.test(token))
    .map(plainWord);
  if (tokens.length === 0 || tokens.length > 6 || tokens.includes('')) return [];
  const { units } = words();
  // Words for the year itself come off first: 2019年 1月, FY2019 Q1, I квартал 2019 года.
  const says = (unit: Unit, ...run: string[]): boolean => units.get(run.join(''))?.has(unit) ?? false;
  for (const size of [2, 1]) {
    for (const at of new Set([0, Math.max(0, tokens.length - size)])) {
      const [run, others] = [tokens.slice(at, at + size), tokens.toSpliced(at, size)];
      const named = says('fiscal_year', ...run)
        ? year.includes('/')
          ? year
          : `FY${year}`
        : says('year', ...run) && year;
      const periods = named ? withinYear(named, others, words()) : [];
      if (periods.length > 0) return periods;
    }
  }
  return withinYear(year, tokens, words());
}

function withinYear(year: string, tokens: string[], { units, months, ordinals }: PeriodWords): Period[] {
  if (tokens.length === 0) return [wholeYear(year)];
  const meanings = <T>(list: Map<string, Set<T>>, ...run: string[]): T[] => [...(list.get(run.join('')) ?? [])];
  const numbersOf = (token = ''): number[] => (/^\d\d?$/.test(token) ? [Number(token)] : meanings(ordinals, token));
  const counted = (number: string | undefined, unit: string[]): Period[] =>
    numbersOf(number).flatMap((each) => meanings(units, ...unit).flatMap((name) => periodInYear(year, name, each)));
  const [first = '', second = '', third = ''] = tokens;
  const named = meanings(months, ...tokens).flatMap((month) => periodInYear(year, 'month', month));
  if (tokens.length === 1) return named.length > 0 ? named : romanQuarter(year, first);
  const spanned = (from: number[], to: number[]): Period[] =>
    from.flatMap((start) => to.flatMap((end) => monthSpan(year, start, end)));
  return [
    ...named,
    // In accounts, 9M is the first nine months.
    ...(/^[mw]$/.test(second) ? [] : counted(first, tokens.slice(1))),
    ...counted(tokens.at(-1), tokens.slice(0, -1)),
    ...(tokens.length === 2 ? spanned(meanings(months, first), meanings(months, second)) : []),
    // Jan to Mar, and 1-3月.
    ...(tokens.length === 3 && /^(?:to|a|bis)$/.test(second)
      ? spanned(meanings(months, first), meanings(months, third))
      : []),
    ...(tokens.length === 3 && /^[月월]/.test(third) ? spanned(numbersOf(first), numbersOf(second)) : []),
  ];
}

const ROMAN = 'i ii iii iv v vi vii viii ix x xi xii'.split(' ');

/** "2019 II" is a quarter in Spain, a half in Colombia and a month in Poland. "2019 QII" and "IIT 2019" say which. */
function romanQuarter(year: string, token: string): Period[] {
  const [, after, before] = /^(?:[qt](i{1,3}|iv)|(i{1,3}|iv)[qt])$/.exec(token) ?? [];
  const stated = after ?? before;
  const units: Unit[] = stated ? ['quarter'] : ['quarter', 'month', 'half'];
  return units.flatMap((unit) => periodInYear(year, unit, ROMAN.indexOf(stated ?? token) + 1));
}

/** January to March is a quarter. February to April has no name, and is not read. */
function monthSpan(year: string, first: number, last: number): Period[] {
  const months = last - first + 1;
  if (!/^\d+$/.test(year) || last % months !== 0) return [];
  if (months === 12) return [wholeYear(year)];
  return months === 3 || months === 6 ? periodInYear(year, months === 3 ? 'quarter' : 'half', last / months) : [];
}
