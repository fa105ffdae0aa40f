import { anyOf, COUNTS, MISSING, SCALES, TIME_LABELS, UNIT_LABELS, UNITS } from './vocabulary.ts';

/**
 * What a cell says about its row. A `number` or other `figure` (a date, a code of digits) is found in data, a `label`
 * or a `year` anywhere, and a `marker` stands in for missing data.
 */
export type CellKind = 'empty' | 'marker' | 'year' | 'number' | 'figure' | 'label';

const YEAR = /^(?:1[89]|2[01])\d\d(?:\s?(?:\*+|[a-z]|\(\w\)|\[\w\]|\d\/|\^\w\w?|⁽?[¹²³⁴-⁹]⁾?|\\\d\\)| \d\))?$/;
const NUMBER = /^[-−+(<>$€£ ]*(?:\d[\d,. \u00a0\u202f]*|\.\d+)(?:[eE][-+]?\d+)?[)%*]*$/;
const FIGURE = /^(?:[^\p{L}\d]*\d[^\p{L}]*|\d{4}-\d\d-\d\dT[\d:.+-]+Z?|true|false)$/iu;
const MARKER = RegExp(
  String.raw`^(?:[^\p{L}\d%$€£]+|#.+[!?]|[#(]?(?:n\.?\/?[ad]\.?|not a\w+|${anyOf(MISSING)})\)?|\([a-z]\)|\[(?:[cuxz]|low)\])$`,
  'iu',
);
export const MAX_VALUE_LENGTH = 40;

/** The usual cell, which then needs none of the patterns. */
function isDigits(cell: string): boolean {
  for (let at = 0; at < cell.length; at++) if ((cell.charCodeAt(at) - 0x30) >>> 0 > 9) return false;
  return true;
}

export function kindOf(cell: string): CellKind {
  if (cell === '') return 'empty';
  if (cell.length > MAX_VALUE_LENGTH) return 'label';
  if (cell.length !== 4 && isDigits(cell)) return 'number';
  if (YEAR.test(cell)) return 'year';
  if (NUMBER.test(cell)) return isDate(cell) ? 'figure' : 'number';
  if (FIGURE.test(cell)) return 'figure';
  return MARKER.test(cell) ? 'marker' : 'label';
}

export const isValue = (kind: CellKind | undefined): boolean => kind === 'number' || kind === 'figure';

// The forms below are labels or numbers to `kindOf`, since they could be either names or data. Their column decides.

const matches =
  (form: RegExp) =>
  (cell: string): boolean =>
    cell.length <= MAX_VALUE_LENGTH && form.test(cell);

/** Whether a cell could be a number with a flag: `74794 e`, `r12.5`, `8.1 [p]`. */
export const isFlaggedNumber = matches(
  /^(?:[([]?[a-z][)\]]? ?)?[-−+<>]?\d[\d,. \u00a0]*(?:[a-zA-Z]{1,3}|[([][a-zA-Z][\w, ]{0,8}[)\]])?$/,
);

/** Whether a cell could be a source's own marker for a missing value: `x`, `np`, `[low]`, `: c`. */
export const isShortMarker = matches(/^(?:[^\p{L}\d%$€£]*(?:[a-z]\.?){1,2}[^\p{L}\d]*|\[[a-z]+\]|no data|nil)$/iu);

/** Whether a cell is text that cannot pass for a value or a marker. */
export const isWord = (cell: string): boolean =>
  kindOf(cell) === 'label' && !isFlaggedNumber(cell) && !isShortMarker(cell);

/** Whether a cell is a calendar date in digits, such as `31.12.2019`. */
export const isDate = matches(/^(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){1,2})(?![\d.,])/);

/** Whether a cell is a band or a span in digits: `0-14`, `65+`, `2019/20`, `2023-01`. */
export const isSpan = matches(/^\d{1,4}(?: ?[-–/] ?\d{1,4}|\+)$/);

const hasYear = matches(
  /(?<![\d.,])(?:1[6-9]|2[01])\d\d(?:(?:[01]\d){1}(?:[0-3]\d)?)?(?!\d)|^(?:\d\d?[- ])?\p{L}{3}[- ]\d\d$/u,
);

/** Whether a cell names a time: `2024`, `2024 Q1`, `2024M01`, `Jan-24` or a date. */
export const isPeriod = (cell: string): boolean => isDate(cell) || (hasYear(cell) && wordCount(cell) <= 4);

const DAY = [
  String.raw`\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.]) ?\d\d?\2 ?(?:19|20)\d\d|\d\d?\/\d\d?\/\d\d`,
  String.raw`\p{L}{3}\.? \d\d?(?:st|nd|rd|th)?, ?(?:19|20)\d\d`,
  String.raw`\d\d?(?:\.|st|nd|rd|th|er)?[ -](?:de )?\p{L}{3,}\.?[ -](?:de )?(?:19|20)\d\d`,
  String.raw`\d{1,4} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일]`,
];
const DAY_IN_TEXT = RegExp(String.raw`(?<!\d)(?:${DAY.join('|')})(?!\d)`, 'u');

/** Whether a text names a day, as "Released 26 October 2021" does. */
export const hasDay = (text: string): boolean => DAY_IN_TEXT.test(text.slice(0, 200));

/** Whether a cell is short and has a digit, as a code or an age band does. */
export const isCode = (cell: string): boolean => /\d/.test(cell) && wordCount(cell) <= 4;

const UNIT_SIGN = String.raw`^[([].*[)\]]$|^\W*[%‰$€£¥°]|\b000s?\b|=\s*100\b|\^|^\p{L}{1,3}\d?\/\p{L}{1,4}\d?$|^yyyy\S*$`;

/** Whether a cell reads as a unit: `(t)`, `£000`, `2015=100`, `km/h`. Most units are told by their place instead. */
export const isUnit = matches(RegExp(`${UNIT_SIGN}|^(?:in )?${anyOf(UNITS)}$`, 'iu'));

/** The unit `(t)` is `t`. */
export const withoutBrackets = (unit: string): string => unit.replace(/^\(([^()]*)\)$/, '$1');

const hasWord = (words: string[]): string => String.raw`(?<!\p{L})${anyOf(words)}(?!\p{L})`;
const SCALE = String.raw`${hasWord(SCALES)}|\p{Sc}|\b1?[ ,.\u00a0]?000s?\b|[千万億亿][人円元]|単位|单位|단위`;

/** Whether a text gives a scale or a currency, as "in thousands" and "£m" do. */
export const mentionsScale = matches(RegExp(SCALE, 'iu'));

/** Whether a text is a unit or holds one, as "Percent of total" does. */
export const mentionsUnit = matches(RegExp(`${UNIT_SIGN}|${SCALE}|${hasWord([...UNITS, ...COUNTS])}`, 'iu'));

/** Whether a text only says that figures are plain counts, as "Anzahl" does. */
export const saysCount = matches(RegExp(`^${anyOf(COUNTS)}$`, 'iu'));

/** Whether a text is a remark: in brackets, or a caption with its value, as "Unit: tonnes" is. */
export const isRemark = (text: string): boolean => /^[([（〔].*[)\]）〕]$|[:：]\s*\S/.test(text);

export const saysUnit = matches(RegExp(String.raw`^${anyOf(UNIT_LABELS)}(?: of \w+| \(\w+\))?\s*:?$`, 'iu'));

export const saysTime = matches(
  RegExp(String.raw`^(?:select |reference )?${anyOf(TIME_LABELS)}(?: \(\w+\))?\s*:?$`, 'iu'),
);

// These scripts put no spaces between words, which are about two characters long.
const UNSPACED_WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{2}(?=\S)/gu;

export const wordCount = (text: string): number =>
  (/[\u0e00-\u9fff]/.test(text) ? text.slice(0, 1000).replace(UNSPACED_WORD, '$& ') : text).split(/\s+/, 100).length;
