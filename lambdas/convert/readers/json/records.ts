// What becomes a record, once a path has led to it. A file and an API's page share these rules.
import type { Setting } from '../../../errors.ts';
import { headersOf } from '../../../table/headers.ts';
import { uniqueNames } from '../../../table/names.ts';
import { excerpt } from '../../../text.ts';
import { valueAt } from './paths.ts';
import { HeadedRecords, type RecordBatch } from './record-table.ts';
import { addMember, isObject, isScalar, type Json, type JsonObject, namedBy, textOf } from './values.ts';

/** The settings that say where the records are, and their names if they are lists. */
export interface Shape extends Setting {
  records?: string | null | undefined;
  header?: string | null | undefined;
}

/** `*` stands for each member of an object or a list. Undefined if the path starts otherwise. */
export function pastStar(path: string): { rest: string | undefined } | undefined {
  return path === '*' || path.startsWith('*.') ? { rest: path.slice(2) || undefined } : undefined;
}

/** What a path calls its records, as `permits` in `data.permits.*`. */
export const nounOf = (path: Shape['records']): string | undefined => path?.split('.').findLast((step) => step !== '*');

/** Where an object describes a column, the first of these that all have is the column's name. */
const NAME_FIELDS = ['name', 'id', 'key', 'code', 'field', 'label', 'title', 'text'];

/** The names in a list of texts, or of objects that describe columns. */
export function namesIn(header: Json | undefined): string[] | undefined {
  if (!Array.isArray(header)) return undefined;
  if (header.every(isScalar)) return header.map(textOf);
  const columns = header.filter(isObject);
  const field = NAME_FIELDS.find((name) => columns.every((column) => typeof column[name] === 'string'));
  return field && columns.length === header.length ? columns.map((column) => textOf(column[field])) : undefined;
}

/** The value of the nearest of these objects that has the field. */
export const nearest = (around: Json[], field: string): Json | undefined =>
  around.map((object) => valueAt(object, field)).find((value) => value !== undefined);

export const keyColumn = (level: number): string => (level === 0 ? '_key' : `_key_${level + 1}`);

export class RecordMaker {
  readonly headed = new HeadedRecords();
  /** In the order in which they first came. */
  private readonly columns = new Set<string>();
  private keyCount = 0;
  private rowCount = 0;
  private header: Json | undefined;
  private names: string[] | undefined;

  /** `wrongShape` makes the error, and `prefix` is what the entry writes before these settings. */
  constructor(
    private readonly shape: Shape,
    private readonly wrongShape: (cause: string) => Error,
    private readonly prefix = '',
  ) {}

  /** The names of the rows that follow. */
  setNames(texts: string[]): void {
    this.names = this.headed.namesOf(headersOf(uniqueNames(texts), texts));
    if (this.shape.header) for (const name of this.names) this.columns.add(name);
    this.rowCount = 0;
  }

  /** `header` is what the entry's path led to. */
  setHeader(header: Json | undefined): void {
    if (header && header === this.header) return;
    this.header = header;
    const names = namesIn(header);
    if (names) return this.setNames(names);
    const cause = header === undefined ? 'is not there' : 'is no list of names';
    throw this.wrongShape(`${this.prefix}header names "${excerpt(this.shape.header ?? '')}", which ${cause}.`);
  }

  /** `keys` are those that a `*` stood for. Undefined for an item that is no record. */
  recordOf(item: Json, keys: string[]): JsonObject | undefined {
    const record = this.names ? this.named(item, this.names) : this.plain(item, keys);
    if (!record || keys.length === 0) return record;
    this.keyCount = Math.max(this.keyCount, keys.length);
    const keyed = { ...record };
    for (const [level, key] of keys.entries()) {
      const column = keyColumn(level);
      if (column in record) keyed[`record.${column}`] = record[column] ?? null;
      keyed[column] = key;
    }
    return keyed;
  }

  batchOf(records: JsonObject[]): RecordBatch {
    const { headers } = this.headed;
    const keys = Array.from({ length: this.keyCount }, (_, level) => keyColumn(level));
    // An object would put names such as "2019" before the others.
    const fields = [...keys, ...this.columns];
    return Object.assign(records, headers.length > 0 && { headers }, fields.length > 0 && { fields });
  }

  private plain(item: Json, keys: string[]): JsonObject | undefined {
    if (!isObject(item))
      return keys.length === 0 || Array.isArray(item) ? undefined : item === null ? {} : { value: item };
    return item.type === 'Feature' && 'geometry' in item && this.shape.records?.endsWith('*') ? ofFeature(item) : item;
  }

  private named(row: Json, names: string[]): JsonObject {
    this.rowCount += 1;
    if (!Array.isArray(row) || row.length !== names.length)
      throw this.wrongShape(`Row ${this.rowCount} does not have the header's ${names.length} values.`);
    return namedBy(names, row);
  }
}

/** A GeoJSON feature's properties, then its other members. Its geometry stays JSON, in one column. */
function ofFeature({ type: _, properties, geometry, ...members }: JsonObject): JsonObject {
  const own: JsonObject = { ...members, geometry: geometry === null ? null : textOf(geometry) };
  if (!isObject(properties)) return properties ? { properties, ...own } : own;
  const record: JsonObject = {};
  for (const name in properties)
    addMember(record, Object.hasOwn(own, name) ? `properties.${name}` : name, properties[name] ?? null);
  for (const name in own) addMember(record, name, own[name] ?? null);
  return record;
}

/** Under a key, a list that has a header is one row, unless it is a list of rows. */
export const isOneRow = (value: Json[]): boolean => value.length > 0 && !value.every((item) => Array.isArray(item));
