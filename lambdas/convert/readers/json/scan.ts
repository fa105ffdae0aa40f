// Streams a JSON file. The items that a path leads to are handed over and forgotten, and what stands around them is kept.
import { LandfallError, sourceError } from '../../../errors.ts';
import { FAILURE } from '../../../verdict/signs.ts';
import { excerpt } from '../../../text.ts';
import { nearest, pastStar, type Shape } from './records.ts';
import { type JsonListener, JsonStream } from './stream.ts';
import { addMember, isObject, type Json, type JsonObject, kindOf, MAX_JSON_DEPTH, notJson, tooDeep } from './values.ts';

const MAX_RECORD_LENGTH = 16_000_000;

/** A list or an object outside the records keeps about this many values, and always its first members. */
const KEPT = { values: 50_000, items: 3, fields: 30 };

const PICKS_ITEM = /^\d+(?:\.|$)/;

type Key = string | number;

/** What a value is to the records. `keys` are those that a `*` has stood for. */
type Role =
  | { is: 'on the path'; keys: string[]; rest: string }
  | { is: 'list' | 'item'; keys: string[] }
  | { is: 'in an item' | 'outside' };

const [IN_ITEM, OUTSIDE]: [Role, Role] = [{ is: 'in an item' }, { is: 'outside' }];

/** A list or an object that is being read. */
interface Frame {
  role: Role;
  key: Key;
  value: Json[] | JsonObject;
  /** An object's keys so far. */
  names: Set<Key> | undefined;
  members: number;
  /** How many values it holds, at any depth. */
  weight: number;
  leadsOn?: boolean;
  holder?: Holder;
}

const isFull = ({ weight, members, names }: Frame): boolean =>
  weight > KEPT.values && members >= (names ? KEPT.fields : KEPT.items);

/** The list or object that holds items. `header` is there if it came before them. */
export interface Holder {
  place: Key[];
  header: Json | undefined;
}

export interface Item {
  value: Json;
  keys: string[];
  holder: Holder;
}

/** `lines` is one record after another, and `outline` looks for no records. */
export class JsonScan implements JsonListener {
  /** The document less its items, and less the ends of its long lists. */
  envelope: Json = null;
  readonly holders = new WeakSet<object>();
  readonly enclosing = new WeakSet<object>();
  readonly sizes = new WeakMap<object, number>();
  /** The holder of the latest item. */
  holder: Holder = { place: [], header: undefined };
  count = 0;

  private readonly shape: Shape;
  private readonly frames: Frame[] = [];
  private latestKey = '';
  private found: Item[] = [];
  private sinceLastDrop = 0;

  constructor(private readonly wanted: Shape | 'lines' | 'outline') {
    this.shape = typeof wanted === 'string' ? {} : wanted;
  }

  async *items(text: AsyncIterable<string>): AsyncGenerator<Item[]> {
    const stream = new JsonStream(this, this.wanted === 'lines');
    let start = '';
    const parsing = (action: () => void): Item[] => {
      try {
        action();
      } catch (error) {
        throw error instanceof LandfallError ? error : notJson('The file', start, error);
      }
      return this.found.splice(0);
    };
    for await (const chunk of text) {
      if (start.trim() === '') start = chunk;
      if ((this.sinceLastDrop += chunk.length) > MAX_RECORD_LENGTH)
        throw sourceError('record_too_large', `Record ${this.count + 1} is larger than the limit of 16 MB.`);
      yield parsing(() => stream.write(chunk));
    }
    yield parsing(() => stream.end());
  }

  /** Reads to the end for the envelope alone. */
  async finish(text: AsyncIterable<string>): Promise<this> {
    for await (const _ of this.items(text));
    return this;
  }

  /** An item needs no closer look, and neither does what the envelope has no room for. */
  takesWhole(isList: boolean): boolean {
    const parent = this.frames.at(-1);
    const key = this.keyIn(parent);
    const role = this.roleOf(isList ? [] : {}, key, parent);
    if (role === OUTSIDE) return parent !== undefined && isFull(parent) && !this.isReport(key);
    return role.is === 'item' || role === IN_ITEM;
  }

  key(name: string): void {
    const names = this.frames.at(-1)?.names;
    // An object would keep the last value and lose the first.
    if (names?.has(name)) throw new Error(`Duplicate key '${name}' in record ${this.count + 1}`);
    names?.add(name);
    this.latestKey = name;
  }

  value(value: Json): void {
    const parent = this.frames.at(-1);
    if (parent) addMember(parent.value, this.latestKey, value);
    this.take(value);
  }

  close(): void {
    const closed = this.frames.pop() as Frame;
    this.take(closed.value, closed);
  }

  open(isList: boolean): void {
    const parent = this.frames.at(-1);
    const key = this.keyIn(parent);
    const [value, names] = isList ? [[]] : [{}, new Set<Key>()];
    if (parent) addMember(parent.value, this.latestKey, value);
    const role = this.roleOf(value, key, parent);
    if (this.frames.push({ role, key, value, names, members: 0, weight: 1 }) > MAX_JSON_DEPTH + 1)
      throw tooDeep('The file');
    if (role.is === 'list' || (role.is === 'on the path' && names && pastStar(role.rest))) this.holders.add(value);
    else if (role.is === 'on the path') this.enclosing.add(value);
  }

  private keyIn(parent: Frame | undefined): Key {
    return parent?.names ? this.latestKey : (parent?.members ?? 0);
  }

  /** A list met along the path is walked item by item, as for series that each hold their data. */
  private roleOf(value: Json, key: Key, parent: Frame | undefined): Role {
    if (!parent) {
      if (typeof this.wanted === 'string') return this.wanted === 'lines' ? { is: 'item', keys: [] } : OUTSIDE;
      return this.along(value, this.shape.records?.replace(/\.$/, '') || undefined, [], false);
    }
    const { role } = parent;
    if (role.is === 'list') return { is: 'item', keys: role.keys };
    if (role.is !== 'on the path') return role === OUTSIDE ? OUTSIDE : IN_ITEM;
    const { rest, keys } = role;
    const star = pastStar(rest);
    if (star && typeof key === 'string') return this.along(value, star.rest, [...keys, key], true);
    if (star) return star.rest ? this.along(value, star.rest, keys, true) : { is: 'item', keys };
    if (typeof key === 'number' && !PICKS_ITEM.test(rest)) return this.along(value, rest, keys, true);
    if (rest !== String(key) && !rest.startsWith(`${key}.`)) return OUTSIDE;
    parent.leadsOn = true;
    const isOneOfMany = keys.length > 0 || this.frames.some((frame) => !frame.names && !frame.leadsOn);
    return this.along(value, rest.slice(String(key).length + 1) || undefined, keys, isOneOfMany);
  }

  private along(value: Json, rest: string | undefined, keys: string[], isOneOfMany: boolean): Role {
    const { records, header } = this.shape;
    const isKeyed = keys.length > 0;
    if (rest !== undefined && (isObject(value) || Array.isArray(value))) return { is: 'on the path', keys, rest };
    if (value === null && records && (rest === undefined ? !isKeyed : pastStar(rest))) return OUTSIDE;
    if (rest !== undefined) throw this.absent(`found ${kindOf(value)}`);
    // Only its members tell whether a list under a key is one row or several.
    if (Array.isArray(value)) return { is: isKeyed && header ? 'item' : 'list', keys };
    if (isKeyed || (isObject(value) && (isOneOfMany || records?.endsWith('.')))) return { is: 'item', keys };
    const where = records ? `"${excerpt(records)}"` : 'The file';
    throw sourceError('wrong_shape', `${where} is ${kindOf(value)}, not a list of records. Check records.`);
  }

  private absent(found: string): Error {
    return sourceError(
      'wrong_shape',
      `The file has no "${excerpt(this.shape.records ?? '')}" (${found}). Check records.`,
    );
  }

  /** A value is complete. It has a frame if it was opened. */
  private take(value: Json, closed?: Frame): void {
    const parent = this.frames.at(-1);
    if (parent && (parent.role === IN_ITEM || parent.role.is === 'item')) return;
    const key = closed?.key ?? this.keyIn(parent);
    const role = closed?.role ?? this.roleOf(value, key, parent);
    if (role.is === 'item') {
      this.found.push({ value, keys: role.keys, holder: this.holderOf(parent) });
      this.count += 1;
      this.sinceLastDrop = 0;
    } else if (closed) this.leave(closed);
    if (parent) this.keepOrDrop(key, role, closed?.weight ?? 1, parent);
    else if (role.is !== 'item') this.envelope = value;
  }

  /** A member has been put in its parent, where only the envelope's may stay. */
  private keepOrDrop(key: Key, role: Role, weight: number, parent: Frame): void {
    if ((role.is === 'item' || isFull(parent)) && !this.isReport(key)) this.drop(key, parent);
    else parent.weight += weight;
    parent.members += 1;
  }

  /** Under `*`, the field that reports a failure would pass for a record. */
  private isReport(key: Key): boolean {
    return this.frames.length === 1 && FAILURE.fields.includes(String(key));
  }

  private leave(frame: Frame): void {
    const { role, value, names, members, leadsOn } = frame;
    this.sizes.set(value, members);
    // A table without rows still has its columns.
    if (role.is === 'list' && members === 0) this.holderOf(frame);
    if (role.is !== 'on the path' || leadsOn || pastStar(role.rest)) return;
    if (names) throw this.absent(members === 0 ? 'found an empty object' : 'found other fields');
    if (members > 0 && PICKS_ITEM.test(role.rest)) throw this.absent('found a shorter list');
  }

  private drop(key: Key, { value, names }: Frame): void {
    if (Array.isArray(value)) value.pop();
    else delete value[key];
    // A key that comes again gives a second row, so nothing is lost, and memory does not grow.
    names?.delete(key);
    this.sinceLastDrop = 0;
  }

  private holderOf(frame: Frame | undefined): Holder {
    const { header } = this.shape;
    if (!frame || !header) return this.holder;
    frame.holder ??= {
      place: this.frames.slice(1).map(({ key }) => key),
      header: nearest(this.frames.flatMap(({ value, names }) => (names ? [value] : [])).reverse(), header),
    };
    return (this.holder = frame.holder);
  }
}
