import { bodyFields, errorField } from '../../convert/readers/json/body-fields.ts';
import { pickFrom, presentPath, stepInto, valueAt } from '../../convert/readers/json/paths.ts';
import type { RecordBatch } from '../../convert/readers/json/record-table.ts';
import { isOneRow, nearest, pastStar, RecordMaker, type Shape } from '../../convert/readers/json/records.ts';
import { fixFor, isFeatureCollection, shapesIn } from '../../convert/readers/json/shapes.ts';
import {
  isObject,
  isScalar,
  type Json,
  type JsonObject,
  jsonText,
  kindOf,
  namedBy,
  textOf,
} from '../../convert/readers/json/values.ts';
import { codeOf, type Fix, quoting, sourceError } from '../../errors.ts';
import { isSuccess } from '../../http/status.ts';
import { type Api, hasTextPages } from '../../manifest/api-schema.ts';
import { formatNamed } from '../../plugins/registry.ts';
import { excerpt, listed, nearestName } from '../../text.ts';
import { failureField, type Field } from '../../verdict/fields.ts';
import { failureInLastRow } from '../../verdict/table-ends.ts';
import { hintsAtFailure, isReportField } from '../../verdict/text.ts';
import { fieldsOf } from './envelope.ts';
import { Fingerprint } from './fingerprint.ts';
import type { ListValues } from './for-each.ts';
import { watchItems } from './large-json.ts';
import type { ColumnFacts } from './page-facts.ts';
import type { Reply } from './reply.ts';
import { matchRule } from './response-rules.ts';
import { inChunks, type TextRows, textRows } from './text-pages.ts';
import type { Table } from '../../convert/readers/table.ts';

/** What one page holds. */
export interface PageRecords {
  count: number;
  /** Its last two records. */
  ending: JsonObject[];
  /** Of every record and nothing else, since the rest of a body may echo the request. Only for a paged entry. */
  fingerprint?: (() => string) | undefined;
  /** The body's fields outside the records. */
  envelope: Field[];
  /** For a page of text. */
  header?: string[] | undefined;
  /** For a page of XML or a cube. */
  facts?: ColumnFacts;
  /** With `parent_fields` copied down. */
  batches(): AsyncIterable<RecordBatch> | Iterable<RecordBatch>;
}

export const NO_RECORDS: PageRecords = { count: 0, ending: [], envelope: [], batches: () => [] };

type Batches = Generator<JsonObject[], void>;

const BATCH_RECORDS = 250;

/** The rows of a page of text up to this many bytes are kept once they are read. */
const HELD_TEXT = 500_000;

/** What a path has passed on its way. */
interface Way {
  /** The objects, nearest first. */
  around: JsonObject[];
  /** Those that a `*` stood for. */
  keys: string[];
  /** The last list, whose items may each be one record. */
  list?: Json[];
}

/** Finds a page's records. It is a class because generators that are made anew for each page keep the page alive. */
class RecordFinder {
  /** The lists and objects that are the records, and the objects around them. */
  readonly holders = new WeakSet<object>();
  readonly enclosing = new WeakSet<object>();
  readonly maker: RecordMaker;
  readonly start: string | undefined;
  private readonly isSingle: boolean;
  private readonly where: string;

  constructor(
    private readonly reply: Reply,
    private readonly api: Api,
    private readonly values: ListValues,
  ) {
    const ofGeoJson = isFeatureCollection(reply.json()) ? 'features.*' : undefined;
    const declared = api.records === undefined ? ofGeoJson : api.records && presentPath(reply.json(), api.records);
    // A final dot says that what lies there is itself a record.
    this.isSingle = declared?.endsWith('.') ?? false;
    this.start = (this.isSingle ? declared?.slice(0, -1) : declared) || undefined;
    this.where = this.start === undefined ? 'The body' : `"${this.start}"`;
    this.maker = new RecordMaker(
      { records: this.start, header: api.header },
      (cause) => this.wrongShape(cause),
      'api.',
    );
  }

  /** A list met along the path is walked item by item, as for series that each hold their data. */
  *collect(value: Json, path: string | undefined, way: Way): Batches {
    if (path === undefined) return yield* this.recordsAt(value, way);
    const star = pastStar(path);
    if (star && isObject(value)) {
      this.holders.add(value);
      const around = [value, ...way.around];
      for (const key of Object.keys(value))
        yield* this.collect(value[key] ?? null, star.rest, { around, keys: [...way.keys, key] });
      return;
    }
    if (star && value === null) return;
    if (star && Array.isArray(value)) return yield* this.collect(value, star.rest, way);
    if (Array.isArray(value)) return yield* this.collectEach(value, path, way);
    const step = isObject(value) ? stepInto(value, path) : undefined;
    if (!step || !isObject(value)) throw this.absent(value);
    this.enclosing.add(value);
    yield* this.collect(step.child, step.rest, { ...way, around: [value, ...way.around] });
  }

  private *collectEach(list: Json[], path: string, way: Way): Batches {
    const picked = pickFrom(list, path);
    if (picked) return yield* this.collect(picked.child, picked.rest, way);
    const through = { ...way, list };
    for (const item of list) yield* this.collect(item, path, through);
    // The envelope is read later, and must tell each item's records from what stands beside them.
    watchItems(list, (item) => {
      for (const _ of this.collect(item, path, through));
    });
  }

  private *recordsAt(value: Json, way: Way): Batches {
    const { api, values, maker } = this;
    const { around, keys, list } = way;
    if (value === null && api.records !== undefined && keys.length === 0) return;
    const items = this.itemsOf(value, way);
    if (keys.length === 0) this.holders.add(isObject(value) ? (list ?? value) : items);
    if (api.header) maker.setHeader(nearest(around, api.header));
    else if (api.header_row && items.length > 0) {
      const [first = null] = items;
      if (!Array.isArray(first))
        throw this.wrongShape(`api.header_row is set, but the first record is ${kindOf(first)}.`);
      maker.setNames(first.map(textOf));
    }
    let at = api.header_row ? 1 : 0;
    do {
      const records = items
        .slice(at, at + BATCH_RECORDS)
        .map((item) => maker.recordOf(item, keys) ?? this.noRecord(item));
      yield api.parent_fields.length === 0 ? records : withInherited(records, api.parent_fields, around, values);
    } while ((at += BATCH_RECORDS) < items.length);
  }

  private itemsOf(value: Json, { keys, list }: Way): Json[] {
    if (Array.isArray(value)) return keys.length > 0 && this.api.header && isOneRow(value) ? [value] : value;
    if (keys.length > 0 || ((list || this.isSingle) && isObject(value))) return [value];
    const cause = `${this.where} is ${kindOf(value)}, not a list of records. Check api.records.`;
    if (!isObject(value)) throw this.wrongShape(cause);
    const asOne = { when: 'If it is one record', setting: { api: { records: `${this.start ?? ''}.` } } };
    throw this.wrongShape(cause, ...this.likelyShapes(({ records }) => records?.includes('*')), asOne);
  }

  private noRecord(item: Json): never {
    const cause = `${this.where} holds ${kindOf(item)} where a record was expected. Check api.records.`;
    if (!Array.isArray(item)) throw this.wrongShape(cause);
    const asRows = { when: 'If the first one names the columns', setting: { api: { header_row: true } } };
    const [beside = asRows] = this.likelyShapes(({ header }) => header);
    throw this.wrongShape(cause, beside);
  }

  private likelyShapes(test: (shape: Shape) => unknown): Fix[] {
    const shapes = shapesIn(this.reply.json()).map(({ shape }) => shape);
    return shapes
      .filter(test)
      .slice(0, 1)
      .map((shape) => ({ ...fixFor(shape), setting: { api: fixFor(shape).setting } }));
  }

  private absent(value: Json): Error {
    const found = isObject(value)
      ? `only ${excerpt(listed(Object.keys(value), 8)) || 'an empty object'}`
      : kindOf(value);
    return this.wrongShape(
      `The response has no ${this.where} (found ${found}). Check api.records, or add a rule for this reply.`,
    );
  }

  private wrongShape(cause: string, ...fixes: Fix[]): Error {
    const { reply } = this;
    const text = reply.isLarge ? reply.bytes.toString('utf8', 0, 1000) : jsonText(reply.json());
    return sourceError('wrong_shape', cause, { fixes, samples: [{ value: excerpt(text, 160) }] });
  }
}

/** A null list is no records; an absent one is an error. */
function jsonRecords(reply: Reply, api: Api, values: ListValues): PageRecords {
  const [body, finder] = [reply.json(), new RecordFinder(reply, api, values)];
  // A large page's records are read again whenever they are wanted, so that memory holds only its bytes.
  const read = (): Iterable<JsonObject[]> =>
    joined(finder.collect(body, finder.start, { around: [], keys: [] }), finder.maker);
  const held = reply.isLarge ? undefined : [...read()];
  const batches = (): Iterable<JsonObject[]> => held ?? read();
  let [count, ending] = [0, [] as JsonObject[]];
  for (const batch of batches()) [count, ending] = [count + batch.length, [...ending, ...batch.slice(-2)].slice(-2)];
  function fingerprint(): string {
    const hash = new Fingerprint();
    for (const batch of batches()) hash.add(batch);
    return hash.text();
  }
  const envelope = bodyFields(body, finder.holders, finder.enclosing);
  return { count, ending, fingerprint: api.pagination && fingerprint, envelope, batches };
}

/** Joins small batches, as where each item of a list holds one record. */
function* joined(batches: Batches, maker: RecordMaker): Batches {
  const records: JsonObject[] = [];
  for (const batch of batches) if (records.push(...batch) >= BATCH_RECORDS) yield maker.batchOf(records.splice(0));
  yield maker.batchOf(records);
}

/** A large page's rows are counted now and read again when they are wanted, so that memory holds only its bytes. */
async function textRecords({ bytes, entry }: Reply, api: Api, values: ListValues): Promise<PageRecords> {
  const read = (): ReturnType<typeof textRows> => textRows(() => inChunks(bytes), entry);
  const held: TextRows[] = [];
  const isHeld = bytes.length <= HELD_TEXT;
  async function* batches(): AsyncIterable<RecordBatch> {
    for await (const { header, headers, rows } of isHeld ? held : read()) {
      const records = rows.map((row) => namedBy(header, row, ''));
      yield Object.assign(withParentFields(records, header, api, [], values), { headers });
    }
  }

  const page: PageRecords = { ...NO_RECORDS, batches };
  const fingerprint = api.pagination && new Fingerprint();
  for await (const batch of read()) {
    const { header, rows, note } = batch;
    if (isHeld) held.push(batch);
    if (note) page.envelope = [{ path: 'note', name: 'note', text: note }];
    const ending = [...page.ending, ...rows.slice(-2).map((row) => namedBy(header, row, ''))].slice(-2);
    Object.assign(page, { header, count: page.count + rows.length, ending });
    fingerprint?.add(rows);
  }
  const text = fingerprint?.text();
  return { ...page, fingerprint: text === undefined ? undefined : () => text };
}

/** For records that were rows. The inherited fields come before those of the header. */
function withParentFields(
  records: JsonObject[],
  header: string[],
  { parent_fields }: Api,
  around: JsonObject[],
  values: ListValues,
): RecordBatch {
  const inherited = parent_fields.map((field) => (header.includes(field) ? `parent.${field}` : field));
  const batch = inherited.length === 0 ? records : withInherited(records, parent_fields, around, values);
  return Object.assign(batch, { fields: [...inherited, ...header] });
}

/** As with text, the records are counted now and read again when they are wanted. */
async function documentRecords(reply: Reply, api: Api, values: ListValues): Promise<PageRecords> {
  const { recordsIn } = await import('./document-pages.ts');
  async function* batches(): AsyncIterable<RecordBatch> {
    for await (const batch of recordsIn(reply))
      yield withParentFields(batch, batch.fields ?? [], api, [reply.envelope ?? {}], values);
  }

  const page: PageRecords = { ...NO_RECORDS, batches };
  const fingerprint = api.pagination && new Fingerprint();
  const onTable = ({ envelope = {}, types, metadata, key }: Table): void => {
    reply.envelope = envelope;
    Object.assign(page, { envelope: bodyFields(envelope), facts: { types, metadata, key } });
  };
  for await (const batch of recordsIn(reply, onTable)) {
    Object.assign(page, { count: page.count + batch.length, ending: [...page.ending, ...batch.slice(-2)].slice(-2) });
    fingerprint?.add(batch);
  }
  const text = fingerprint?.text();
  return { ...page, fingerprint: text === undefined ? undefined : () => text };
}

/** The nearest object around the records that has a field gives it. A record's own field of that name stays, beside `parent.NAME`. */
function withInherited(
  records: JsonObject[],
  fields: string[],
  around: JsonObject[],
  values: ListValues,
): JsonObject[] {
  const inherited = fields.map((field): [string, Json] => {
    const found = nearest(around, field);
    const meant = found === undefined && !values[field] && nearestName(field, around.flatMap(Object.keys));
    if (meant)
      throw sourceError(
        'wrong_shape',
        `api.parent_fields names "${field}", which the response lacks. Did you mean ${excerpt(meant)}?`,
      );
    return [field, found ?? values[field]?.join(',') ?? null];
  });
  return records.map((record) => ({
    ...Object.fromEntries(
      inherited.map(([field, value]) => [Object.hasOwn(record, field) ? `parent.${field}` : field, value]),
    ),
    ...record,
  }));
}

function readerOfPages(entry: Reply['entry']): typeof jsonRecords | typeof textRecords {
  if (hasTextPages(entry)) return textRecords;
  return formatNamed(entry.expected_format).isDocument ? documentRecords : jsonRecords;
}

/** The records of a kept page. Undefined when it says "no results", which ends its walk. */
export async function contentOf(
  reply: Reply,
  api: Api,
  values: ListValues,
  wasPromised: boolean,
): Promise<PageRecords | undefined> {
  const read = readerOfPages(reply.entry);
  const isJson = read === jsonRecords;
  const records = async (): Promise<PageRecords> => read(reply, api, values);
  const refusal = (code: string, cause: string): Error =>
    sourceError(
      code,
      `${cause}.${reply.bytes.length === 0 ? ' The body is empty.' : ''}`,
      quoting(reply.bytes.toString('utf8', 0, 1000)),
    );
  const match = matchRule(api.rules, reply);
  if (match?.rule.action === 'fail') throw refusal('response_rule', match.reason);
  if (match?.rule.action === 'empty') return undefined;
  if (match) return records();

  const { status } = reply.head;
  const waiver = 'If that is harmless, add a response rule for it';
  if (status === 204 && !wasPromised) return undefined;
  if (status === 202 || status === 204 || (status === 206 && !api.pagination)) {
    throw refusal('incomplete', `Status ${status} means that records are missing. ${waiver}`);
  }
  // The rule that let this page be stored has since left the entry.
  if (!isSuccess(status)) throw refusal(`http_${status}`, `Status ${status} is a failure. ${waiver}`);
  const refuseFailure = (place: string | undefined): void => {
    if (place) throw refusal('error_in_body', `Its ${place} reports a failure. ${waiver}`);
  };
  if (isJson) refuseFailure(errorPlace(reply.json()));
  const page = await records().catch((error: unknown) => {
    // A failure is a better account of why there are no records.
    if (isJson && codeOf(error) === 'wrong_shape')
      refuseFailure(failureIn({ ending: [], envelope: bodyFields(reply.json()) }, api));
    throw error;
  });
  refuseFailure(failureIn(page, api) ?? errorPlace(reply.envelope ?? null));
  return page;
}

function errorPlace(body: Json): string | undefined {
  const field = errorField(body);
  return field && `"${field}" field`;
}

/** A report of an error has a few fields. A record with more is data. */
const MAX_REPORT_FIELDS = 8;

/** Where a page has the words of a failure, if it has. */
function failureIn({ envelope, ending }: Pick<PageRecords, 'envelope' | 'ending'>, api: Api): string | undefined {
  const field = failureField(fieldsOf({}, envelope, api.ignore_signs));
  if (field) return `"${excerpt(field.path, 60)}" field`;
  const names = Object.keys(ending.at(-1) ?? {}).filter((name) => !api.parent_fields.includes(name));
  if (names.length > MAX_REPORT_FIELDS) return undefined;
  // A nested value may be large, and only that of a report is read.
  const cell = (value: Json = null, name = ''): string =>
    isScalar(value) || isReportField(name) ? textOf(value) : '…';
  const rows = ending.map((record) => names.map((name) => cell(record[name], name)));
  // A page whose first line is a message is refused for its header.
  return failureInLastRow(names, rows) && !hintsAtFailure(names[0] ?? '') ? 'last record' : undefined;
}

/** The batch without what `api.omit` names. */
export function withoutOmitted(batch: RecordBatch, { fields = [], records_without }: Api['omit'] = {}): RecordBatch {
  if (fields.length === 0 && records_without === undefined) return batch;
  const isKept = (name: string): boolean => !fields.includes(name);
  // A field that a record lacks altogether may be misspelt, and must not empty the table.
  const isEmpty = (value: Json | undefined): boolean => value === null || value === '';
  const isWanted = (record: JsonObject): boolean => !records_without?.every((path) => isEmpty(valueAt(record, path)));
  const records = batch
    .filter(isWanted)
    .map((record) =>
      fields.length === 0 ? record : Object.fromEntries(Object.entries(record).filter(([name]) => isKept(name))),
    );
  return Object.assign(records, { headers: batch.headers }, batch.fields && { fields: batch.fields.filter(isKept) });
}
