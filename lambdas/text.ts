import { closest, distance } from 'fastest-levenshtein';

/** Outside text made fit for one line of a message: no control characters or half emoji, and short. */
export function excerpt(text: string, length = 120): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  const shown = line.length > length ? `${line.slice(0, length).replace(/\p{Surrogate}$/u, '')}…` : line;
  // Half of a surrogate pair has no UTF-8 form, and makes SNS's client throw.
  return shown.toWellFormed();
}

/** "a, b, c and 7 more" */
export function listed(names: readonly string[], max = 20): string {
  const shown = names.slice(0, max).join(', ');
  return names.length > max ? `${shown} and ${names.length - max} more` : shown;
}

/** "2004 to 2011, 2014": some of `all`, with each run of neighbours named by its ends. */
export function listedRuns(some: readonly string[], all: readonly string[]): string {
  const chosen = new Set(some);
  const runs: string[][] = [[]];
  for (const name of all) {
    if (chosen.has(name)) runs.at(-1)?.push(excerpt(name, 60));
    else runs.push([]);
  }
  return listed(
    runs.flatMap((run) => (run.length > 2 ? `${run[0]} to ${run.at(-1)}` : run)),
    8,
  );
}

/** The known name that a mistyped one most likely means, if any is near enough. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const typed = name.toLowerCase();
  const lowered = known.map((candidate) => candidate.toLowerCase());
  const nearest = closest(typed, lowered);
  const isNear = distance(typed, nearest) <= Math.max(2, typed.length / 3);
  const found = isNear ? nearest : lowered.find((candidate) => typed.length > 2 && candidate.includes(typed));
  return found === undefined ? undefined : known[lowered.indexOf(found)];
}

/** The sentence that follows "unknown X": the likely name, or else all of them. */
export function suggestion(name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known);
  return nearest === undefined ? `Known: ${listed(known, 40) || 'none'}.` : `Did you mean ${nearest}?`;
}

/** "1 row", "1,403 rows". A small count does without the locale, which takes 5 ms to load. */
export const counted = (count: number, noun: string): string =>
  `${Number.isInteger(count) && count < 1000 ? count : count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

let collator: Intl.Collator | undefined;

/** Natural order, in which 9.1 comes before 10.0. The collator is slow to make, and most commands need none. */
export const compareNaturally = (a: string, b: string): number =>
  (collator ??= new Intl.Collator('en', { numeric: true })).compare(a, b);

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${['B', 'KB', 'MB', 'GB'][power]}`;
}

/** A copy of a text, or of plain data, that shares no string with it. */
export const copied = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

/** V8 keeps the whole of a string alive for as long as a slice of 13 characters or more lives. */
export const detached = (text: string): string => (text.length < 13 ? text : copied(text));
