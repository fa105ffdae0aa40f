// An override gives some releases or some parts other settings than the entry's own.
import { configError } from '../errors.ts';
import { compareNaturally } from '../text.ts';
import { chunkSizeOf, type ForEach, listedValues } from './api-schema.ts';
import { conversionOf, conversionSettings, type Fingerprint, isSameAs } from './edits.ts';
import { type Entry, entrySchema, type Overridable } from './entry-schema.ts';
import { type Fields, fieldsOf, fillRelease, fillTemplate } from './fields.ts';
import { type Condition, isRange, type Override } from './override-schema.ts';
import { spellRelease } from './release-schema.ts';
import { overlay } from './resolve.ts';

/** For each `for_each` name, the value or the chunk of values of one part. */
export type PartValues = Record<string, (string | number)[]>;

/** 20240315T000000Z and 202403 are spelt with dashes, so that they compare with 2024 and 2024-03. */
const dashed = (id: string): string =>
  id.replace(/^((?:1[89]|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)?(?![\da-f])/, (_, year, month, day) =>
    [year, month, day].filter(Boolean).join('-'),
  );

/** Below 0 if the release is before the bound. The bound 2024 stands for 2024-03 and 2024-Q4 too. */
export function compareWithBound(release: string, bound: string): number {
  const [id, start] = [dashed(release), dashed(bound)];
  const isWithin = id.startsWith(start) && /^(?:[-._T]|Q\d|$)/.test(id.slice(start.length));
  return isWithin ? 0 : compareNaturally(id, start);
}

/** A release that has no rule and no date is named by its hash, which is in no order. */
const HASH = /^[\da-f]{16}$/;

export function holdsFor(name: string, condition: Condition, value: string | number): boolean {
  const [text, isRelease] = [String(value), name === 'release'];
  const compare = (bound: string | number): number =>
    isRelease ? compareWithBound(text, String(bound)) : compareNaturally(text, String(bound));
  if (!isRange(condition)) return [condition].flat().some((wanted) => compare(wanted) === 0);
  const { from, to } = condition;
  if (isRelease && HASH.test(text)) return false;
  return (from === undefined || compare(from) >= 0) && (to === undefined || compare(to) <= 0);
}

const holds = ({ when }: Override, release: string | undefined, values: PartValues = {}): boolean =>
  Object.entries(when).every(([name, condition]) => {
    const value = values[name]?.[0] ?? (name === 'release' ? release : undefined);
    return value !== undefined && holdsFor(name, condition, value);
  });

export const overridesFor = ({ overrides = [], release_id }: Overridable, values?: PartValues): Override[] =>
  overrides.filter((override) => holds(override, release_id, values));

/** The entry's fields with the overrides laid over them, before the schema has seen them. */
export function overlaid(entry: object, overrides: Override[]): Fields {
  const own = Object.entries(entry).filter(([name]) => Object.hasOwn(entrySchema.shape, name));
  return overrides.reduce((below, { when: _, ...fields }) => fieldsOf(overlay(below, fields)), Object.fromEntries(own));
}

/** The entry under these overrides. What is no field of an entry, such as `table_of`, stays. */
export function withOverrides<T extends Overridable>(entry: T, overrides: Override[]): T {
  if (overrides.length === 0) return entry;
  const { data, error } = entrySchema.safeParse(overlaid(entry, overrides));
  const others = Object.entries(entry).filter(([name]) => !Object.hasOwn(entrySchema.shape, name));
  if (data) return { ...Object.fromEntries(others), ...data } as unknown as T;
  // The manifest's check sees each override by itself.
  const faults = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw configError('invalid_manifest', `Several overrides hold at once, and do not go together. ${faults.join(' ')}`);
}

/** The entry as it holds for one release. It keeps its `overrides`, some of which may hold for the release's parts. */
export function entryOfRelease(entry: Entry, release: string | null | undefined): Entry {
  const own = { ...entry, release_id: release ?? undefined };
  return withOverrides(own, overridesFor(own));
}

/** A release's entry as it holds for one of its files, with the placeholders of `member`, `sheet_name` and `block` filled. */
export function entryOfPart<T extends Overridable & Partial<Pick<Entry, 'member' | 'sheet_name' | 'block'>>>(
  entry: T,
  values: PartValues = {},
): T {
  const own = withOverrides(entry, Object.keys(values).length > 0 ? overridesFor(entry, values) : []);
  // `tables: all` found its names in the file, and elsewhere a brace is plain text.
  if (own.is_found || !(own.request?.for_each ?? own.release)) return own;
  // A file that is tried by hand may have no values and no release, and then any name of this form will do.
  const valueOf = (placeholder: string): string => {
    const [name = '', end] = placeholder.split('.');
    const chunk = values[name];
    return chunk ? String(end ? chunk.at(end === 'last' ? -1 : 0) : chunk.join(',')) : '*';
  };
  const release = own.release_id === undefined || HASH.test(own.release_id) ? '*' : own.release_id;
  const fill = (name: string): string =>
    fillTemplate(
      fillRelease(name, (format) => spellRelease(release, format)),
      valueOf,
    );
  const filled = (names: Entry['member']): Entry['member'] =>
    Array.isArray(names) ? names.map(fill) : names && fill(names);
  return { ...own, member: filled(own.member), sheet_name: filled(own.sheet_name), block: filled(own.block) };
}

/** A part is named by its values, joined by slashes. A chunk is named by its first and last, as in 2004-2013. */
export const nameOfPart = (values: PartValues): string =>
  Object.values(values)
    .map((chunk) => (chunk.length > 1 ? `${chunk[0]}-${chunk.at(-1)}` : `${chunk[0]}`))
    .join('/');

/** The values in a part's name, which may go on with a member or a sheet. A stored download has only these names. */
export function valuesOfPart({ request }: Overridable, part: string | undefined): PartValues {
  const values: PartValues = {};
  let rest = part ?? '';
  for (const [name, list] of Object.entries(request?.for_each ?? {})) {
    if (rest === '') break;
    const chunk = chunkAtStart(rest, list);
    values[name] = chunk;
    rest = rest.slice(nameOfPart({ chunk }).length + 1);
  }
  return values;
}

function chunkAtStart(path: string, list: ForEach): (string | number)[] {
  const [step = ''] = path.split('/');
  const size = chunkSizeOf(list);
  if ('from' in list) {
    const [first, last] = /^(-?\d+)-(-?\d+)$/.exec(step)?.slice(1).map(Number) ?? [];
    return first === undefined ? [step] : Array.from({ length: (last ?? first) - first + 1 }, (_, at) => first + at);
  }
  // Only a listed value can hold a slash or be in a chunk. One that has left the list is taken as it is written.
  const all = listedValues(list);
  if (size === 1 && all.includes(step)) return [step];
  if (size === 1 && String(Number(step)) === step && all.includes(Number(step))) return [Number(step)];
  const chunks = all.flatMap((_, at) => (at % size === 0 ? [all.slice(at, at + size)] : []));
  return chunks.find((chunk) => `${path}/`.startsWith(`${nameOfPart({ chunk })}/`)) ?? [step];
}

export interface TableOfRelease {
  source_release_id: string;
  stack?: { parts: { name: string }[] } | undefined;
}

/**
 * The entry whose hashes a table's commit keeps. It has only the overrides that touch this table, each with the parts
 * that it touches. So the edit of an override outdates no other table, and neither does moving a setting into one.
 */
export function entryOfTable(entry: Entry, { source_release_id, stack }: TableOfRelease): Entry {
  if (!entry.overrides) return entry;
  const own = entryOfRelease(entry, source_release_id);
  const parts = (stack?.parts ?? []).map(({ name }) => ({ name, values: valuesOfPart(own, name) }));
  const touching = entry.overrides.flatMap((override) => {
    const part = parts.filter(({ values }) => holds(override, source_release_id, values)).map(({ name }) => name);
    const fields = conversionSettings(override);
    const isForParts = !holds(override, source_release_id);
    return part.length > 0 && Object.keys(fields).length > 0
      ? [{ isForParts, override: { ...fields, when: { part } } }]
      : [];
  });
  // `own` already has the overrides for the whole release. One that follows an override for parts is kept too, since
  // the later wins.
  const first = touching.findIndex(({ isForParts }) => isForParts);
  return { ...own, overrides: first < 0 ? undefined : touching.slice(first).map(({ override }) => override) };
}

/** Whether today's entry converts a commit's download as the commit did. */
export const isConvertedBy = (
  entry: Entry,
  commit: TableOfRelease & { conversion?: Fingerprint | undefined },
): boolean => isSameAs(commit.conversion, conversionOf(entryOfTable(entry, commit)));
