// Where a document seems to keep its records. `add` and `convert` go by this, and a run only offers it as a fix.
import type { SettingFix } from '../../../errors.ts';
import { excerpt } from '../../../text.ts';
import { namesIn, type Shape } from './records.ts';
import { isObject, isScalar, type Json, type JsonObject } from './values.ts';

export interface FoundShape {
  shape: Shape;
  /** The first row names the columns. Only an API's entry can say so. */
  hasHeaderRow?: boolean;
  /** One value under each key. Beside other records, that is a count of them by year or by kind. */
  isTally?: boolean;
  size: number;
}

export const fixFor = ({ records, header }: Shape): SettingFix => ({
  when: `To read "${excerpt(records ?? '', 60)}"`,
  setting: { records, ...(header && { header }) },
});

/** Enough members to tell whether an object's are alike. */
const SAMPLE = 20;

/** An object's first members that are not null. No others are touched, since a large page parses a member only when it is read. */
const membersOf = (object: JsonObject, most = 1000): [string, Json][] =>
  Object.keys(object)
    .slice(0, most + SAMPLE)
    .map((key): [string, Json] => [key, object[key] ?? null])
    .filter(([, value]) => value !== null)
    .slice(0, most);

export const isFeatureCollection = (value: Json): value is JsonObject & { features: Json[] } =>
  isObject(value) && value.type === 'FeatureCollection' && Array.isArray(value.features);

/** The largest first. `sizeOf` counts the members of a list or an object that was not kept whole. */
export function shapesIn(document: Json, sizeOf = (value: object): number => Object.keys(value).length): FoundShape[] {
  const lists = [...nameListsIn(document, [])];

  function* within(value: Json, path: string[]): Iterable<FoundShape> {
    const at = (...rest: string[]): Shape => ({ records: [...path, ...rest].join('.') || undefined });
    if (isFeatureCollection(value)) yield { shape: at('features', '*'), size: sizeOf(value.features) };
    else if (Array.isArray(value)) yield* inList(value, at(), path);
    else if (isObject(value) && isKeyed(value)) yield* underKeys(value, path);
    else if (isObject(value)) for (const [name, child] of membersOf(value)) yield* within(child, [...path, name]);
  }

  function* underKeys(object: JsonObject, path: string[]): Iterable<FoundShape> {
    const [first, size] = [membersOf(object, 1)[0]?.[1] ?? null, sizeOf(object)];
    const header = Array.isArray(first) && first.every(isScalar) ? headerFor(first, path) : undefined;
    // A record may hold a short list. A list that is longer than the record is wide is the data.
    const width = isObject(first) ? Object.keys(first).length : 0;
    const series = [...within(first, [...path, '*'])].filter(
      (inner) => !inner.isTally && (inner.size > width || width === 1),
    );
    for (const inner of series) yield { ...inner, size: size * inner.size };
    if (series.length === 0 && (header || !Array.isArray(first)))
      yield { shape: { records: [...path, '*'].join('.'), header }, size, isTally: isScalar(first) };
  }

  function* inList(list: Json[], shape: Shape, path: string[]): Iterable<FoundShape> {
    const [[first = null], size] = [list, sizeOf(list)];
    if (isObject(first)) {
      // Each of several series may have its own names and rows.
      const series = lists.some((names) => names.path.startsWith(`${path.join('.')}.`)) ? [...within(first, path)] : [];
      const headed = series.filter((inner) => inner.shape.header);
      yield* headed.length > 0 ? headed : [{ shape, size }];
    }
    if (!Array.isArray(first)) return;
    const header = headerFor(first, path);
    if (header) yield { shape: { ...shape, header }, size };
    else if (first.every((name) => typeof name === 'string' && /\p{L}/u.test(name)))
      yield { shape, hasHeaderRow: true, size };
  }

  /** The one list of as many names as the row has values. Its path starts at the object that it shares with the rows. */
  function headerFor(row: Json[], path: string[]): string | undefined {
    const fitting = lists.filter(({ length }) => length === row.length);
    const [only] = fitting;
    if (!only || fitting.length > 1) return undefined;
    const shared = `${path.slice(0, -1).join('.')}.`;
    return only.path.startsWith(shared) ? only.path.slice(shared.length) : only.path;
  }

  const found = [...within(document, [])];
  const isHeader = ({ shape: { records } }: FoundShape): boolean =>
    found.some(({ shape: { header } }) => header && `.${records}`.endsWith(`.${header}`));
  const hasRecords = found.some(({ isTally }) => !isTally);
  return found.filter((one) => !isHeader(one) && !(one.isTally && hasRecords)).sort((a, b) => b.size - a.size);
}

const HEADER_KEY = /^(?:.*(?:col(?:umn)?s|fields|headers?|headings|names|labels)|schema|head|keys|vars|variables)$/i;

/** The lists whose key says that they name columns. */
function* nameListsIn(value: Json, path: string[]): Iterable<{ path: string; length: number }> {
  if (isObject(value)) for (const [name, child] of membersOf(value)) yield* nameListsIn(child, [...path, name]);
  if (!Array.isArray(value)) return;
  if (HEADER_KEY.test(path.at(-1) ?? '') && namesIn(value)) yield { path: path.join('.'), length: value.length };
  else if (isObject(value[0])) yield* nameListsIn(value[0], path);
}

/** Whether an object's keys are data: dates or codes over values of one kind, or any names over objects with the same fields. */
function isKeyed(object: JsonObject): boolean {
  const members = membersOf(object, SAMPLE);
  const first = members[0]?.[1] ?? null;
  const kindOf = (value: Json): string => (isScalar(value) ? 'scalar' : Array.isArray(value) ? 'list' : 'object');
  if (first === null || members.some(([, value]) => kindOf(value) !== kindOf(first))) return false;
  const areCodes = members.every(([key]) => /^\d|^[A-Z][A-Z\d_.-]+$/.test(key));
  if (areCodes && (members.length > 1 || /^\d{4}/.test(members[0]?.[0] ?? ''))) return true;
  if (!isObject(first) || members.length < 2) return false;
  const fields = Object.keys(first);
  const isAlike = (value: Json): boolean =>
    fields.filter((name) => isObject(value) && name in value).length > fields.length / 2;
  return members.every(([, value]) => isAlike(value));
}
