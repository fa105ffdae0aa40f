// The format #,##0.0, shows 11623 as 11.6, under a header that says "(thousand)". The stored 11623 is published, so
// the header's unit does not hold for it.
import { isPlainNumber } from '../../table/cell-types.ts';
import type { Row } from '../readers/grid.ts';
import { mentionsScale, saysUnit, withoutBrackets } from './cell-kinds.ts';
import type { Heading, Layout } from './layout.ts';
import { anyOf, SCALES } from './vocabulary.ts';

const SEARCHED_ROWS = 200;

const scaleWords = (words: string): RegExp =>
  RegExp(String.raw`(?:\bin )?(?:(?<![\p{L}\d])(?:${words})(?![\p{L}\d]|[ ,.]000))(?: of\b)?`, 'iu');
const WORDS_FOR = new Map([
  [1e3, scaleWords(String.raw`thousands?|(?:1[ ,.]?|['’])?000s?|(?<=\p{Sc} ?)k`)],
  [1e6, scaleWords(String.raw`millions?|(?<=\p{Sc} ?)mn?`)],
  [1e9, scaleWords(String.raw`billions?|(?<=\p{Sc} ?)bn`)],
]);
const ANY_SCALE = scaleWords(String.raw`${anyOf(SCALES)}|(?:1[ ,.]?)?000s?|(?<=\p{Sc} ?)(?:k|mn?|bn)`);

/** By source column, the divisor that most of its first numbers are shown with. Rows are read only if a scale is named. */
export async function shownDivisors(
  { title, header }: Layout,
  dataRows: () => AsyncIterable<Row[]>,
): Promise<Map<number, number>> {
  const above = [...title, ...header.levels.map(({ row }) => row)];
  if (!above.some(({ cells }) => cells.some((cell) => mentionsScale(cell)))) return new Map();
  const rows: Row[] = [];
  for await (const batch of dataRows())
    if (rows.push(...batch.slice(0, SEARCHED_ROWS - rows.length)) === SEARCHED_ROWS) break;

  const divisors = new Map<number, number>();
  const scaled = rows.flatMap(({ styles = [] }) => styles.flatMap((style, at) => (style?.divisor ? at : [])));
  for (const at of new Set(scaled)) {
    const own = rows.filter(({ cells }) => isPlainNumber(cells[at] ?? '')).map(({ styles }) => styles?.[at]?.divisor);
    const usual = own.find((divisor) => own.filter((other) => other === divisor).length >= own.length / 2 && divisor);
    if (usual) divisors.set(at, usual);
  }
  return divisors;
}

const spelt = (divisor: number): string => divisor.toLocaleString('en');

/** "Thousand tonnes" is "tonnes". A scale that the divisor does not cancel is worked out: "£ million ÷ 1,000". */
export function storedUnit(unit: string, divisor: number): string {
  const bare = withoutBrackets(unit);
  // In "per 1,000 people" the number is no scale of the figures.
  const [head = '', ...rest] = bare.split(/(\bper\b|\/)/i);
  const words = WORDS_FOR.get(divisor);
  if (!words?.test(head)) return ANY_SCALE.test(head) ? `${bare} ÷ ${spelt(divisor)}` : unit;
  const left = head.replace(words, '').replace(/\(\s*\)/, '');
  return [left.trim() ? left : 'ones ', ...rest]
    .join('')
    .replace(/\s+/g, ' ')
    .replace(/^[ ,]+|[ ,]+$/g, '');
}

export const storedPath = (path: Heading[], divisor: number | undefined): Heading[] =>
  path.map((heading) =>
    divisor && heading.isUnit ? { ...heading, text: storedUnit(heading.text, divisor) } : heading,
  );

/** A name or a title may give the scale too, and those stay as they are, so the column also gets a `Scale`. */
export function storedFacts(facts: Record<string, string> | undefined, divisor: number): Record<string, string> {
  const own = Object.entries(facts ?? {}).map(([label, text]): [string, string] => [
    label,
    saysUnit(label) ? storedUnit(text, divisor) : text,
  ]);
  return { ...Object.fromEntries(own), Scale: `As stored: ${spelt(divisor)} times the figures that the sheet shows` };
}
