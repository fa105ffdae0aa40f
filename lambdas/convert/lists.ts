// Counting, cutting and searching lists.

export const count = <T>(items: readonly T[], test: (item: T, at: number, all: readonly T[]) => unknown): number =>
  items.reduce((sum, item, at) => sum + (test(item, at, items) ? 1 : 0), 0);

/** The share of the items that pass, or 0 of none. */
export const share = <T>(items: readonly T[], test: (item: T, at: number, all: readonly T[]) => unknown): number =>
  count(items, test) / (items.length || 1);

const ranked = (numbers: readonly number[], rank: number): number => Float64Array.from(numbers).sort()[rank] ?? 0;

/** Of two middles, the lower: 1 of [1, 9]. It suits gaps and font sizes, where the odd one out is large. */
export const median = (numbers: readonly number[]): number => ranked(numbers, (numbers.length - 1) >> 1);

/** Of two middles, the higher: 9 of [1, 9]. It suits the widths of rows, where the odd one out is short. */
export const highMedian = (numbers: readonly number[]): number => ranked(numbers, numbers.length >> 1);

/** The whole numbers from `first` to `last`. */
export function range(first: number, last: number): number[] {
  const numbers: number[] = [];
  for (let number = first; number <= last; number++) numbers.push(number);
  return numbers;
}

/** Cuts a list into groups of neighbours. `starts` is given an item, the item before it, and that item's group so far. */
export function splitWhere<T>(items: readonly T[], starts: (item: T, before: T, group: T[]) => boolean): T[][] {
  const groups: T[][] = [];
  for (const item of items) {
    const group = groups.at(-1);
    const before = group?.at(-1);
    if (group && before !== undefined && !starts(item, before, group)) group.push(item);
    else groups.push([item]);
  }
  return groups;
}

/** How many items come before the first that passes, in a list in which all later items pass too. */
export function firstWhere<T>(sorted: readonly T[], test: (item: T) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(sorted[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function takeWhile<T>(items: readonly T[], test: (item: T, at: number) => boolean): T[] {
  const end = items.findIndex((item, at) => !test(item, at));
  return items.slice(0, end < 0 ? undefined : end);
}

/** Adds an item to the list under `key`, or starts that list. */
export function addTo<Key, T>(lists: Map<Key, T[]>, key: Key, item: T): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** As `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) addTo(groups, keyOf(item), item);
  return groups;
}

/** How often each key occurs. */
export function countsOf<Key>(keys: readonly Key[]): Map<Key, number> {
  const counts = new Map<Key, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}
