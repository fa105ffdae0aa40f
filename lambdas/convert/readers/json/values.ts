import { LosslessNumber, parse, stringify } from 'lossless-json';
import { messageOf, quoting, sourceError } from '../../../errors.ts';
import { quickParse } from './quick-parse.ts';
import { type Json, type JsonObject, MAX_JSON_DEPTH } from './types.ts';

export { type Json, type JsonObject, MAX_JSON_DEPTH };

export const isObject = (value: Json | undefined): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);

export const isScalar = (value: Json): boolean => !isObject(value) && !Array.isArray(value);

/** `key` is ignored for a list. */
export function addMember(parent: Json[] | JsonObject, key: string, value: Json): void {
  if (Array.isArray(parent)) parent.push(value);
  // An assignment to __proto__ would make no member.
  else if (key !== '__proto__') parent[key] = value;
  else Object.defineProperty(parent, key, { value, writable: true, enumerable: true, configurable: true });
}

/** A row as a record. `absent` fills a short row. Object.fromEntries would take several times as long. */
export function namedBy(names: string[], row: Json[], absent: Json = null): JsonObject {
  const record: JsonObject = {};
  names.forEach((name, at) => addMember(record, name, row[at] ?? absent));
  return record;
}

export const tooDeep = (name: string): Error =>
  sourceError('json_too_deep', `${name} is nested more deeply than the limit of ${MAX_JSON_DEPTH} levels.`);

export function notJson(name: string, start: string, cause: unknown): Error {
  if (start.trim() === '') return sourceError('not_json', `${name} is empty, where JSON was expected.`);
  if (start.trimStart().startsWith('<')) {
    const words = start.slice(0, 4096).replace(/<[^<>]*>/g, ' ');
    return sourceError('not_json', `${name} is a web page, not JSON. Check dataset_url and any key.`, quoting(words));
  }
  return sourceError('not_json', `${name} is not valid JSON. Check expected_format.`, quoting(messageOf(cause)));
}

/** `name` is for messages. */
export function parseJson(text: string, name: string): Json {
  try {
    return quickParse(text) ?? (parse(text) as Json);
  } catch (error) {
    throw error instanceof RangeError ? tooDeep(name) : notJson(name, text, error);
  }
}

export const jsonText = (value: unknown): string => stringify(value) ?? '';

/** A value as a cell or a parameter: null is empty, and an array or object is its JSON. */
export function textOf(value: Json | undefined): string {
  if (typeof value === 'string') return value;
  if (value instanceof LosslessNumber) return value.value;
  if (value === null || value === undefined) return '';
  return typeof value === 'object' ? jsonText(value) : String(value);
}

export function kindOf(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return 'an object';
  return typeof value === 'string' ? 'text' : typeof value === 'boolean' ? 'true or false' : 'a number';
}
