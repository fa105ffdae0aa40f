// What is wrong with an entry's overrides, or with the placeholders in its `member`, `sheet_name` and `block`.
import type { z } from 'zod';
import { suggestion } from '../text.ts';
import { chunkSizeOf, type ForEach, listedValues } from './api-schema.ts';
import { EFFECTS, hasAnyEffect } from './effects.ts';
import { entryProblems } from './entry-rules.ts';
import { type Entry, entrySchema } from './entry-schema.ts';
import { plainWording } from './explain.ts';
import { fieldsOf, placeholdersIn, placeholdersOf, releaseFormatsIn, type FieldProblem } from './fields.ts';
import { type Condition, isRange, type Override } from './override-schema.ts';
import { compareWithBound, holdsFor, overlaid } from './overrides.ts';
import { startOfId } from './release-schema.ts';
import { partsProblems, tableEntry, tablesProblems } from './tables.ts';

/** The address, and the fields that say which table comes from given bytes. Those under `api` are for pages. */
const OVERRIDABLE = Object.entries(EFFECTS)
  .filter(([name, effects]) => hasAnyEffect(effects, ['rows']) && name !== 'api' && name !== 'overrides')
  .map(([name]) => name)
  .concat('dataset_url', 'sql_file');

/** A stacked table has one of each, so only a release can have its own. */
const OF_WHOLE_TABLE = ['sql', 'primary_key', 'duplicates', 'combine', 'names'];

/** A manifest is checked without a clock, and an override may be written for a year to come. */
const LAST_YEAR = 2200;
/** A longer range is refused when it runs. */
const MAX_VALUES = 20_000;

type Issue = FieldProblem | z.core.$ZodIssue;

/** The problems in the overrides of the entry, and of each of its `tables`. */
export function* overridesProblems(entry: Entry): Iterable<Issue> {
  const own = [...placeholderProblems(entry), ...listProblems(entry, entry.overrides)];
  yield* own;
  if (own.length > 0 || entry.tables === 'all') return;
  for (const [name, { overrides }] of Object.entries(entry.tables ?? {})) {
    const table = tableEntry(entry, name);
    for (const issue of [...placeholderProblems(table), ...listProblems(table, overrides)])
      yield { ...issue, path: ['tables', name, ...issue.path] };
  }
}

function* listProblems(entry: Entry, overrides: Override[] = []): Iterable<Issue> {
  if (overrides.length > 0 && entry.api?.window) {
    yield { path: ['overrides'], message: 'Windows are merged into one table, so all are converted alike.' };
    return;
  }
  for (const [at, override] of overrides.entries()) {
    const written = [...conditionProblems(override, entry), ...fieldProblems(override, entry)];
    for (const issue of written.length > 0 ? written : resultProblems(override, entry))
      yield { ...issue, path: ['overrides', at, ...issue.path] };
  }
}

const problemsOf = (entry: Entry): FieldProblem[] => [
  ...entryProblems(entry),
  ...placeholderProblems(entry),
  ...partsProblems(entry),
  ...tablesProblems(entry),
];

/** What is wrong with the entry under this override, and was not without it. */
function* resultProblems(override: Override, entry: Entry): Iterable<Issue> {
  const { data, error } = entrySchema.safeParse(overlaid(entry, [override]), {
    error: plainWording,
    reportInput: true,
  });
  if (!data) return yield* error.issues;
  const known = new Set(problemsOf(entry).map(({ message }) => message));
  for (const problem of problemsOf(data)) if (!known.has(problem.message)) yield* ofOverride(problem, override, data);
  if (entry.request?.auth && new URL(data.dataset_url).origin !== new URL(entry.dataset_url).origin)
    yield { path: ['dataset_url'], message: "request.auth is for the entry's own host, and this is another." };
}

/** One year may have an address without {year}, and so may several whose member or sheet has it. */
function ofOverride(problem: FieldProblem, { when }: Override, entry: Entry): FieldProblem[] {
  const [section, field, list] = problem.path.map(String);
  const name = field === 'for_each' ? list : section === 'release' && field === 'every' ? 'release' : undefined;
  if (name === undefined) return [problem];
  const condition = when[name];
  const isOneValue = condition !== undefined && typeof condition !== 'object';
  const isInName = namesIn(entry).some(({ text }) => RegExp(`(?<!\\{)\\{${name}\\b`).test(text));
  return isOneValue || isInName ? [] : [{ ...problem, path: ['dataset_url'] }];
}

function* fieldProblems({ when, ...fields }: Override, entry: Entry): Iterable<FieldProblem> {
  const isForParts = Object.keys(when).some((name) => name !== 'release');
  if (Object.keys(fields).length === 0) yield { path: [], message: 'Give at least one field beside when.' };
  for (const field of Object.keys(fields)) {
    const path = [field];
    if (!Object.hasOwn(entrySchema.shape, field))
      yield { path, message: `Unknown field. ${suggestion(field, OVERRIDABLE)}` };
    else if (!OVERRIDABLE.includes(field))
      yield { path, message: 'This field cannot be overridden. Only those of the conversion can, and dataset_url.' };
    else if (isForParts && OF_WHOLE_TABLE.includes(field))
      yield { path, message: 'This field is for the whole table, so one part cannot have its own.' };
  }
  for (const [name, column] of Object.entries(fieldsOf(fields.columns)))
    if ('description' in fieldsOf(column))
      yield {
        path: ['columns', name, 'description'],
        message: "A column has one description. Write it in the entry's own columns.",
      };
  if (!('dataset_url' in fields)) return;
  if (entry.table_of) yield { path: ['dataset_url'], message: "A table has no address. Override its entry's." };
  else if ('release' in when && !entry.release?.every)
    yield { path: ['dataset_url'], message: 'Only under release.every is a release known before its address.' };
}

function* conditionProblems({ when }: Override, entry: Entry): Iterable<FieldProblem> {
  const lists = entry.request?.for_each ?? {};
  if (Object.keys(when).length === 0) yield { path: ['when'], message: 'Name a for_each list, or release.' };
  for (const [name, condition] of Object.entries(when)) {
    const list = Object.hasOwn(lists, name) ? lists[name] : undefined;
    const unknown = entry.api?.for_each[name]
      ? "An API's pages are one table, and all are converted alike."
      : `"${name}" is no name in request.for_each. ${suggestion(name, [...Object.keys(lists), 'release'])}`;
    const message =
      rangeFault(name, condition) ??
      (list ? listFault(name, condition, list) : name === 'release' ? calendarFault(condition, entry) : unknown);
    if (message) yield { path: ['when', name], message };
  }
}

function rangeFault(name: string, condition: Condition): string | undefined {
  if (!isRange(condition)) return undefined;
  const { from, to } = condition;
  if (from === undefined && to === undefined) return 'Give from, to or both.';
  if (from === 'this_year' || to === 'this_year') return 'Write the year itself. Without to, a range has no end.';
  if (from === undefined || to === undefined) return undefined;
  return [from, to].some((end) => holdsFor(name, condition, end)) ? undefined : 'from is after to.';
}

function listFault(name: string, condition: Condition, list: ForEach): string | undefined {
  const values = valuesOf(list);
  for (const each of isRange(condition) ? [condition] : [condition].flat()) {
    if (!values.some((value) => holdsFor(name, each, value)))
      return `${isRange(each) ? 'This range' : `"${each}"`} matches no value of request.for_each.${name}.`;
  }
  const size = chunkSizeOf(list);
  const matches = values.map((value) => holdsFor(name, condition, value));
  const splits = matches.some((isMatch, at) => isMatch !== matches[at - (at % size)]);
  return splits ? `This splits a chunk of request.for_each.${name}, whose values share one file.` : undefined;
}

function valuesOf(list: ForEach): (string | number)[] {
  if (!('from' in list)) return listedValues(list);
  const length = (list.to === 'this_year' ? LAST_YEAR : list.to) - list.from + 1;
  return Array.from({ length: Math.min(length, MAX_VALUES) }, (_, at) => list.from + at);
}

/** Only a calendar says which releases there are. */
function calendarFault(condition: Condition, { release }: Entry): string | undefined {
  if (!release?.from) return undefined;
  const first = release.from;
  const named = (isRange(condition) ? Object.values(condition) : [condition].flat()).map(String);
  const wrong = named.find((id) => !startOfId(id));
  if (wrong) return `"${wrong}" is no period. Write 2024, 2024-Q1, 2024-01 or 2024-01-31.`;
  const ends = isRange(condition) ? [condition.to ?? []].flat().map(String) : named;
  const early = ends.find((id) => compareWithBound(first, id) > 0);
  return early && `${early} is before release.from, so this matches no release.`;
}

const namesIn = (entry: Entry): { field: string; text: string }[] =>
  (['member', 'sheet_name', 'block'] as const).flatMap((field) =>
    [entry[field] ?? []].flat().map((text) => ({ field, text })),
  );

function* placeholderProblems(entry: Entry): Iterable<FieldProblem> {
  const lists = Object.keys(entry.request?.for_each ?? {});
  if (lists.length === 0 && !entry.release) return;
  const known = lists.flatMap(placeholdersOf);
  if (entry.release) known.push('release');
  for (const { field, text } of namesIn(entry)) {
    const used = [...placeholdersIn(text), ...releaseFormatsIn(text).map(() => 'release')];
    for (const name of used.filter((each) => !known.includes(each)))
      yield {
        path: [field],
        message: `Nothing fills {${name}}. For plain text, write {{${name}}}. ${suggestion(name, known)}`,
      };
  }
}
