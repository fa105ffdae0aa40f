// Whether figures add up, and how unlikely it is that they do so by chance. Evidence is counted in digits that agree.
import { isDate } from './cell-kinds.ts';

/** Some of a row's figures, NaN where it has none. A step is the last place that is written: 0.1 for 12.5. */
export interface Amounts {
  values: number[];
  steps: number[];
}

/** More figures of a row than this add time, and no certainty. */
export const MOST_AMOUNTS = 12;

const CURRENCY = String.raw`(?:[A-Z]{0,3}\p{Sc}\s?)?`;
const MARKS = String.raw`(?: ?[a-zA-Z*†‡]{1,3}| ?[([]\w{1,3}[)\]])?(?:\^\w+)?`;
/** A figure with its sign, unit and marks: ($1,204), US$-3, 12,50 € or +4.1%*^2. */
const WRITTEN = RegExp(
  String.raw`^${CURRENCY}(?:([-−(])|\+)?${CURRENCY}(\d[\d.,' \u00a0\u202f]*|\.\d+)[%％‰\p{Sc}]?\)?${MARKS}$`,
  'u',
);
const DECIMAL_COMMA = /^-?(?:\d+,(?:\d\d?|\d{4,})|0,\d+|\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,})(?![\d.,])/;
const THOUSANDS_POINT = /^-?[1-9]\d{0,2}(?:\.\d{3})+$/;

export const isAmount = (cell: string): boolean =>
  cell !== '' && (Number.isFinite(Number(cell)) || (WRITTEN.test(cell) && !isDate(cell)));

/** Reads figures well enough to add them. What they are published as is up to the entry's `columns`. */
export function amountReader(examples: string[]): (cells: string[]) => Amounts {
  const pointed = examples.filter((cell) => /\d\.\d/.test(cell));
  const pointsThousands =
    pointed.every((cell) => THOUSANDS_POINT.test(cell)) && examples.some((cell) => /^\d{3}$/.test(cell));
  const hasDecimalComma =
    (pointsThousands && pointed.length > 0) ||
    examples.filter((cell) => DECIMAL_COMMA.test(cell)).length > examples.length / 50;
  const plainOf = (cell: string): string => {
    const [, sign, digits] = WRITTEN.exec(cell) ?? [];
    if (!digits) return Number.isFinite(Number(cell)) ? cell : '';
    const plain = hasDecimalComma ? digits.replace(/[^\d,]/g, '').replace(',', '.') : digits.replace(/[^\d.]/g, '');
    return sign ? `-${plain}` : plain;
  };
  return (cells) => {
    const amounts: Amounts = { values: [], steps: [] };
    for (const cell of cells) {
      const plain = hasDecimalComma || Number.isNaN(Number(cell)) ? plainOf(cell) : cell;
      const point = plain.indexOf('.');
      amounts.values.push(plain === '' ? NaN : Number(plain));
      amounts.steps.push(point === -1 ? 1 : 10 ** (point + 1 - plain.length));
    }
    return amounts;
  };
}

/** A sum of rows, which grows by one row at a time. */
export class Sum implements Amounts {
  readonly values: number[] = [];
  readonly steps: number[] = [];
  private readonly hasGap: boolean[] = [];
  private readonly least: number[] = [];
  private readonly most: number[] = [];
  private count = 0;

  constructor(rows: Amounts[] = []) {
    for (const row of rows) this.add(row);
  }

  add({ values, steps }: Amounts, factor = 1): this {
    this.count++;
    for (let at = 0; at < values.length; at++) {
      const [value, sum] = [values[at] as number, this.values[at] ?? NaN];
      this.steps[at] = Math.min(this.steps[at] ?? 1, steps[at] as number);
      this.hasGap[at] ||= Number.isNaN(value);
      this.values[at] = Number.isNaN(value) ? sum : (sum || 0) + factor * value;
      if (!(value >= (this.least[at] ?? NaN))) this.least[at] = value;
      if (!(value <= (this.most[at] ?? NaN))) this.most[at] = value;
    }
    return this;
  }

  /**
   * How many digits of `total` agree with the sum, within rounding or a share `slack` of it. Zero if more columns
   * disagree. Further columns count for less, since one year is much like the next.
   */
  evidence(total: Amounts, slack = 1e-9): number {
    let digits: number[] | undefined;
    let misses = 0;
    for (let at = 0; at < total.values.length; at++) {
      const size = Math.abs(total.values[at] as number);
      const error = Math.abs((total.values[at] as number) - (this.values[at] ?? NaN));
      if (Number.isNaN(error) || size + error === 0) continue;
      const step = Math.max(Math.min(total.steps[at] as number, this.steps[at] as number), size * 1e-9);
      if (error <= step * Math.sqrt(this.count) + size * slack)
        (digits ??= []).push(Math.max(0, Math.log10(size / (2 * error + step))));
      else misses += this.missAt(at, total.values[at] as number);
    }
    if (!digits || digits.length < misses) return 0;
    const agreed = digits.sort((a, b) => b - a).reduce((sum, each, at) => sum + each / Math.sqrt(at + 1), 0);
    return Math.max(0, agreed - misses);
  }

  /**
   * How much a column that disagrees counts against the sum: nothing if a figure is suppressed, and little if the total
   * lies among its terms, as the total of rates does.
   */
  private missAt(at: number, total: number): number {
    if (this.hasGap[at]) return 0;
    return total >= (this.least[at] as number) && total <= (this.most[at] as number) ? 0.15 : 1;
  }

  /** Whether every column has already passed `total`. */
  exceeds({ values }: Amounts): boolean {
    for (let at = 0; at < values.length; at++) {
      const over = (this.values[at] ?? NaN) - 1.01 * (values[at] as number);
      if (values[at] && over <= (this.steps[at] ?? 0) * Math.sqrt(this.count)) return false;
    }
    return true;
  }
}

/** A publisher's "Total" may be rounded by itself, or hold a little that is not listed. */
const NAMED_SLACK = 0.005;
const NAMED_DIGITS = 1.5;

/** Whether a row or a column that calls itself a total is the sum of these. */
export const addsUpTo = (total: Amounts, terms: Amounts[]): boolean =>
  new Sum(terms).evidence(total, NAMED_SLACK) >= NAMED_DIGITS;

export interface Summand {
  amounts: Amounts;
  /** Its label has a word such as "Total", so that less evidence will do. */
  isNamedTotal: boolean;
}

export interface Match<T> {
  total: T;
  terms: T[];
  digits: number;
  /** How many levels of sums it holds, with its own. */
  height: number;
}

/**
 * The most terms that are tried for a sum. With negative figures a search cannot stop early, so it gets fewer. The
 * first item is always tried against all the others.
 */
const MOST_TERMS = { signed: 30, unsigned: 400 };

/** Each item that is the sum of those after it, innermost first. An item that has terms stands for them in a larger sum. */
export function sumsIn<T extends Summand>(items: T[], leastDigits: number): Match<T>[] {
  const isSigned = items.some(({ amounts }) => amounts.values.some((value) => value < 0));
  const usual = isSigned ? MOST_TERMS.signed : MOST_TERMS.unsigned;
  const matches: Match<T>[] = [];
  const after: T[] = [];
  const heights = new Map<T, number>();
  for (const total of items.toReversed()) {
    const most = total === items[0] ? Infinity : usual;
    const sum = new Sum();
    let best = { count: 0, digits: total.isNamedTotal ? Math.min(NAMED_DIGITS, leastDigits) : leastDigits };
    for (let count = 1; count <= Math.min(most, after.length); count++) {
      sum.add((after[after.length - count] as T).amounts);
      const digits = sum.evidence(total.amounts, total.isNamedTotal ? NAMED_SLACK : undefined);
      // A tie takes in the rows of zeros that end a group.
      if (digits >= best.digits) best = { count, digits };
      if (!isSigned && sum.exceeds(total.amounts)) break;
    }
    if (best.count > 0) {
      const terms = after.splice(-best.count).reverse();
      const height = 1 + terms.reduce((highest, term) => Math.max(highest, heights.get(term) ?? 0), 0);
      heights.set(total, height);
      matches.push({ total, terms, digits: best.digits, height });
    }
    after.push(total);
  }
  return matches;
}
