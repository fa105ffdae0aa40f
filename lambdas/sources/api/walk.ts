import { hash } from 'node:crypto';
import { z } from 'zod';
import { walkCountSchema } from '../../checks/records.ts';
import { jsonText, parseJson } from '../../convert/readers/json/values.ts';
import { LandfallError, quoting, sourceError } from '../../errors.ts';
import type { Redactor } from '../../http/redaction.ts';
import { ignoring } from '../../ignoring.ts';
import type { Api } from '../../manifest/api-schema.ts';
import {
  type Counts,
  countsIn,
  countsSchema,
  type Field,
  leastCounts,
  mayBeSum,
  nextPageFields,
  signOf,
  signOfNextPage,
  signOfShortfall,
} from '../../verdict/fields.ts';
import { fieldsOf } from './envelope.ts';
import type { ListValues } from './for-each.ts';
import { type LargerPage, largerPageSchema, pageLimits } from './larger-page.ts';
import { MAX_EMPTY_PAGES } from './limits.ts';
import { morePagesByProbe, morePagesBySign } from './more-pages.ts';
import {
  type Anchor,
  anchorOf,
  anchorSchema,
  overlaps,
  refusesOverlap,
  repeatsAfter,
  withoutFirst,
} from './overlap.ts';
import { firstPosition, nextPosition, pagingValue, type Position, stoppingPaths, totalAt } from './pagination.ts';
import { contentOf, NO_RECORDS, type PageRecords } from './records.ts';
import type { Reply } from './reply.ts';
import { checkHeader } from './text-pages.ts';

export const walkProgressSchema = z.object({
  /** As JSON text, which keeps a numeric cursor's digits. */
  position: z.string(),
  pages: z.number(),
  received: z.number(),
  empty_in_a_row: z.number(),
  /** What its pages have declared as the total. */
  totals: walkCountSchema.shape.total,
  /** Counts that its pages gave, though the entry names none. */
  counts: countsSchema.optional(),
  /** Of its first page of text. */
  header: z.array(z.string()).optional(),
  /** Of the latest walk before it that had one. */
  earlier_header: z.array(z.string()).optional(),
  /** The fields of its first page that lead to a next one. An API may send those that the entry does not use on every page. */
  next_page_paths: z.array(z.string()).optional(),
  /** The records of its latest page. */
  latest: z.number().optional(),
  /** If set, the next request asks for this larger page, to test whether the latest page was cut. */
  larger: largerPageSchema.optional(),
  /** If set, the next request starts one record early, and its page must lead on from this. */
  anchor: anchorSchema.optional(),
  /** The API cannot start a page one record early. */
  lacks_overlap: z.boolean().optional(),
  /** The anchor after which the walk before, of the same query, got no record at all. */
  dead_end: z.number().optional(),
  /** Fingerprints of its requests and pages. */
  seen: z.array(z.string()),
});
export type WalkProgress = z.infer<typeof walkProgressSchema>;

/** What a page holds and what follows from it. */
export interface Reading {
  /** `capped` and `shifted` void the whole walk. A `probe` only answers a question, and its records are not used. */
  role: 'records' | 'empty' | 'capped' | 'shifted' | 'probe';
  /** Without the first `repeats`, which the page before had. */
  records: PageRecords;
  repeats?: number | undefined;
  anchor?: Anchor | undefined;
  lacksOverlap?: boolean | undefined;
  deadEnd?: number | undefined;
  fingerprint?: string | undefined;
  total?: number | undefined;
  counts?: Counts | undefined;
  next?: Position | undefined;
  larger?: LargerPage | undefined;
  nextPagePaths?: string[] | undefined;
}

const SHIFTED: Reading = { role: 'shifted', records: NO_RECORDS };

/** The pages of one request, from its first to its last. Fetch judges them as they come, and Convert judges the stored ones in the same way. */
export class Walk {
  private at: Omit<WalkProgress, 'seen'>;
  private readonly seen: Set<string>;
  /** Hashing every record is the one check that costs much, so it is not made twice in one run. */
  seeksRepeats = true;

  constructor(
    private readonly api: Api,
    private readonly values: ListValues,
    private readonly redactor: Redactor,
    resumed?: WalkProgress,
    earlierHeader?: string[],
  ) {
    this.at = resumed ?? {
      position: jsonText(firstPosition(api.pagination)),
      pages: 0,
      received: 0,
      empty_in_a_row: 0,
      earlier_header: earlierHeader,
    };
    this.seen = new Set(resumed?.seen);
  }

  get progress(): WalkProgress {
    return { ...this.at, seen: [...this.seen] };
  }

  get position(): Position {
    return parseJson(this.at.position, 'The stored position') as Position;
  }

  /** Its latest page led nowhere. */
  get hasEnded(): boolean {
    return this.at.pages > 0 && this.at.position === '{}';
  }

  get header(): string[] | undefined {
    return this.at.header ?? this.at.earlier_header;
  }

  get overlapsNext(): boolean {
    return this.at.anchor !== undefined;
  }

  get larger(): LargerPage | undefined {
    return this.at.larger;
  }

  /** The batch's next walk, once this one has advanced past its last page. */
  successor(values: ListValues): Walk {
    const walk = new Walk(this.api, values, this.redactor, undefined, this.header);
    walk.at.dead_end = this.at.dead_end;
    return walk;
  }

  /** Changes nothing. Throws when the page shows that the walk cannot be trusted. */
  async read(reply: Reply): Promise<Reading> {
    const { api, at } = this;
    const reading = at.anchor ? await this.readOverlap(reply, at.anchor) : await this.readStored(reply);
    if (reading.role !== 'records') return reading;
    if (this.hasLostRows(reading)) return SHIFTED;
    const asksTwice = overlaps(api) && !at.lacks_overlap && reading.next && !reading.larger;
    return asksTwice ? { ...reading, anchor: anchorOf(reading.records, reply.entry) } : reading;
  }

  /** As `read`, for a page of which it is known that its first `repeats` records were on the page before. */
  async readStored(reply: Reply, repeats = 0): Promise<Reading> {
    const { at } = this;
    if (at.larger) return this.readProbe(reply, at.larger);
    const page = await this.contentOf(reply);
    if (page) return this.judge(reply, page, repeats);
    this.checkLastPage(reply, [], at.counts, at.received);
    return { role: 'empty', records: NO_RECORDS };
  }

  private contentOf(reply: Reply): Promise<PageRecords | undefined> {
    return contentOf(reply, this.api, this.values, this.at.pages > 0 && this.api.pagination?.has_more !== undefined);
  }

  private async readOverlap(reply: Reply, anchor: Anchor): Promise<Reading> {
    const askAgain: Reading = { role: 'probe', records: NO_RECORDS, next: this.position };
    if (refusesOverlap(reply.head.status)) return { ...askAgain, lacksOverlap: true };
    const page = await this.contentOf(reply);
    // A deleted row explains an empty page once. The second time, the API has nothing for an offset within a page.
    if (!page?.count)
      return this.at.dead_end === anchor.last
        ? { ...askAgain, lacksOverlap: true }
        : { ...SHIFTED, deadEnd: anchor.last };
    const repeats = await repeatsAfter(anchor, page);
    if (!repeats) return SHIFTED;
    // A short page never ends a walk. A whole page of repeats comes from an API that rounds the offset down.
    return repeats < page.count ? this.judge(reply, page, repeats) : { ...askAgain, lacksOverlap: repeats > 1 };
  }

  /** Numbered pages cannot overlap, so only a total that falls can show that rows have moved up. */
  private hasLostRows({ counts }: Reading): boolean {
    const [before, now] = [this.at.counts?.records, counts?.records];
    if (this.api.pagination?.type !== 'page' || !before || !now) return false;
    return (
      now.value < before.value && before.value > this.at.received && now.path === before.path && /total/i.test(now.path)
    );
  }

  private judge(reply: Reply, page: PageRecords, repeats: number): Reading {
    const { api, at, position } = this;
    const { pagination } = api;
    const records = withoutFirst(repeats, page);
    if (records.header) checkHeader(records.header, records.count, at, reply.entry);
    const fingerprint = this.newFingerprint(records);
    const total = pagination?.total === undefined ? undefined : totalAt(reply, pagination.total, at.totals?.max);
    const received = at.received + records.count;
    if (Math.max(total ?? 0, received) >= (api.result_cap ?? Infinity)) return { role: 'capped', records };

    const facts = { reply, position, records, repeats, received, total };
    const next = pagination && nextPosition(pagination, facts, this.redactor);
    if (next) this.checkNext(next, records);
    const reading: Reading = { role: 'records', records, repeats, fingerprint, total, next };
    return pagination?.type === 'none' ? reading : this.judgeEnvelope(reply, reading, received);
  }

  /** Throws if the page has the records of an earlier one. */
  private newFingerprint(records: PageRecords): string | undefined {
    const fingerprint = this.seeksRepeats ? records.fingerprint?.() : undefined;
    if (records.count > 0 && fingerprint && this.seen.has(fingerprint)) {
      throw sourceError(
        'repeated_page',
        'It repeats an earlier page. The API ignores the paging parameter, or has a cap: check api.pagination, or set api.result_cap.',
      );
    }
    return fingerprint;
  }

  /** Throws if the fields around the records say that some are missing, and no later page will bring those. */
  private judgeEnvelope(reply: Reply, reading: Reading, received: number): Reading {
    const { records, next, total } = reading;
    const fields = fieldsOf(reply.head.headers, records.envelope, this.api.ignore_signs);
    const gaveUp = signOf('gave_up', fields);
    if (gaveUp) throw morePagesBySign(gaveUp, reply.entry, 'Run again later, or narrow the query.');
    const cut = !next && signOf('cut', fields);
    if (cut) throw morePagesBySign(cut, reply.entry);
    // A declared total is a better witness than the other signs, and Validate holds the walk to it.
    if (total !== undefined) return reading;
    const counts = this.countsAfter(fields, reading);
    if (next) {
      const leading = this.at.pages === 0 ? nextPageFields(fields, { records: received }) : undefined;
      return { ...reading, counts, nextPagePaths: leading?.map(({ path }) => path) };
    }
    this.checkLastPage(reply, fields, counts, received);
    this.checkUnusedNextPage(reply, fields, received);
    const larger = this.largerPage(reply, fields, received);
    return larger ? { ...reading, counts, next: this.position, larger } : { ...reading, counts };
  }

  advance(reading: Reading): void {
    const { records, fingerprint, total, counts, next, larger, nextPagePaths, anchor } = reading;
    const { at } = this;
    if (reading.role === 'probe') {
      this.at = { ...at, anchor: undefined, lacks_overlap: reading.lacksOverlap };
      return;
    }
    this.seen.add(digest(at.position));
    if (fingerprint) this.seen.add(fingerprint);
    this.at = {
      position: jsonText(next ?? {}),
      pages: at.pages + 1,
      received: at.received + records.count,
      latest: records.count,
      empty_in_a_row: records.count === 0 ? at.empty_in_a_row + 1 : 0,
      totals:
        total === undefined
          ? at.totals
          : { min: Math.min(total, at.totals?.min ?? total), max: Math.max(total, at.totals?.max ?? total) },
      counts: counts ?? at.counts,
      anchor,
      lacks_overlap: at.lacks_overlap,
      dead_end: next ? at.dead_end : reading.deadEnd,
      header: at.header ?? records.header,
      earlier_header: at.earlier_header,
      next_page_paths: at.next_page_paths ?? nextPagePaths,
      larger,
    };
  }

  private checkNext(next: Position, records: PageRecords): void {
    const text = jsonText(next);
    if (text === this.at.position || this.seen.has(digest(text))) {
      throw sourceError(
        'cursor_cycle',
        'Its cursor was already used, so the walk would never end. If the API repeats its last cursor, declare api.pagination.total or has_more.',
        quoting(next.url ?? jsonText(next.params)),
      );
    }
    if (records.count === 0 && this.at.empty_in_a_row >= MAX_EMPTY_PAGES) {
      throw sourceError(
        'endless_walk',
        `The API keeps leading on, past the limit of ${MAX_EMPTY_PAGES} empty pages in a row. Check api.pagination.`,
      );
    }
  }

  /** What the walk's pages, this one included, say that there is in all. */
  private countsAfter(fields: Field[], { records, next }: Reading): Counts | undefined {
    const { pagination, records: path = '' } = this.api;
    const { pages, counts } = this.at;
    const skipsSome = pagination && 'start' in pagination && (pagination.start ?? 0) > 1;
    // Past the last row, many APIs count nothing.
    if (skipsSome || (pages > 0 && records.count === 0)) return counts;
    // A walk that has led from page to page is a better witness than what may be a sum.
    const counting = next || pages > 0 ? fields.filter((field) => !mayBeSum(field)) : fields;
    return leastCounts(counts, countsIn(counting, path.split('.').at(-1)));
  }

  /** However the walk came to end, its pages may say that the API had more. */
  private checkLastPage(reply: Reply, fields: Field[], counts: Counts | undefined, records: number): void {
    const sign = signOf('more', fields) ?? signOfShortfall(counts ?? {}, { records, pages: this.at.pages + 1 });
    if (sign) throw morePagesBySign(sign, reply.entry);
  }

  /** If the entry's path to the next page is absent from the reply, another field may lead there. */
  private checkUnusedNextPage(reply: Reply, fields: Field[], records: number): void {
    const { pagination } = this.api;
    const paths = stoppingPaths(pagination);
    if (!paths || paths.some((path) => pagingValue(reply, path) !== undefined)) return;
    const { pages, next_page_paths: usual } = this.at;
    const unusual = pages === 0 ? fields : fields.filter(({ path }) => usual?.includes(path) === false);
    const sign = signOfNextPage(unusual, { records, declared: paths, isFirstPage: pages === 0 });
    if (!sign) return;
    throw morePagesBySign(sign, reply.entry, pagination && `It has no "${paths.join('", "')}": check api.pagination.`);
  }

  /** The request to make when nothing leads on from a full page, or from pages that together fill a limit such as $top. */
  private largerPage(reply: Reply, fields: Field[], received: number): LargerPage | undefined {
    const { pagination, body } = this.api;
    if (!stoppingPaths(pagination)) return undefined;
    if (pagination?.has_more !== undefined && pagingValue(reply, pagination.has_more) !== undefined) return undefined;
    // A next link need not repeat the first request's limit.
    const query = { ...Object.fromEntries(new URL(reply.entry.dataset_url).searchParams), ...this.api.query };
    return pageLimits(reply.head, fields, { pagination, query, body }).find(({ size }) => size === received)?.larger;
  }

  private async readProbe(reply: Reply, larger: LargerPage): Promise<Reading> {
    const { api, at } = this;
    // An API that refuses the larger page has not shown more.
    const records = await contentOf(reply, api, this.values, false).catch(ignoring(LandfallError));
    const fields = records ? fieldsOf(reply.head.headers, records.envelope, api.ignore_signs) : [];
    const [before, now] = [at.latest ?? 0, records?.count ?? 0];
    const leadsOn =
      now === before &&
      (signOfNextPage(fields, { records: now, isFirstPage: false }) ?? signOf('more', fields) ?? signOf('cut', fields));
    if (now <= before && !leadsOn) return { role: 'probe', records: NO_RECORDS };
    throw morePagesByProbe(at.received, larger, reply.entry);
  }
}

const digest = (text: string): string => hash('sha256', text, 'base64url').slice(0, 22);
