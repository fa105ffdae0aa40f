import { hasRowPerRecord, type WalkCount } from '../../checks/records.ts';
import type { RecordBatch } from '../../convert/readers/json/record-table.ts';
import { sourceError } from '../../errors.ts';
import type { ApiEntry } from '../../manifest/entry-schema.ts';
import { counted } from '../../text.ts';
import { hashOfRecord } from './fingerprint.ts';
import { withoutOmitted } from './records.ts';
import type { Reading, WalkProgress } from './walk.ts';

/** The hashes of this many take 16 MB. */
const STRETCH_RECORDS = 2_000_000;

/** Counts a walk's records as they go into the table. A record that two pages hold may have taken the place of another. */
export class WalkTally {
  private omitted = 0;
  private pages = 0;
  private repeats = 0;
  /** Records that equal another of their own page, which shows that the source itself has equal records. */
  private twins = 0;
  /** Of each page's distinct records. */
  private hashes: number[] = [];
  private readonly hasKey: boolean;

  constructor(private readonly entry: ApiEntry) {
    this.hasKey = Boolean(entry.primary_key?.length);
  }

  async *keptOf({ records, next, total, counts }: Reading): AsyncIterable<RecordBatch> {
    // Under a declared total, Validate finds the repeats by their keys, which costs less.
    const needsHashes = total === undefined ? counts?.records : !(this.hasKey && hasRowPerRecord(this.entry));
    const page = needsHashes && (this.pages++ > 0 || next || total) ? new Set<number>() : undefined;
    const omittedBefore = this.omitted;
    for await (const batch of records.batches()) {
      // An omitted field, such as a row's number, may differ between two copies of one record.
      const kept = withoutOmitted(batch, this.entry.api.omit);
      if (page) for (const record of kept) page.add(hashOfRecord(record));
      this.omitted += batch.length - kept.length;
      yield kept;
    }
    if (!page) return;
    this.twins += records.count - (this.omitted - omittedBefore) - page.size;
    for (const hash of page) this.hashes.push(hash);
    // Pages that overlap are near each other, so a long walk is searched in stretches, which bounds the memory.
    if (this.hashes.length >= STRETCH_RECORDS) this.countRepeats();
  }

  /** Throws if the repeats leave the walk short of a total. Validate holds a walk with a key to its declared total. */
  countOf({ received, totals, counts }: WalkProgress): WalkCount {
    const { omitted, hasKey } = this;
    const { api } = this.entry;
    const repeats = this.countRepeats();
    const path = api.pagination?.total;
    const stated = totals && path && !hasKey ? { path, value: totals.max } : counts?.records;
    // Without a key, nothing removes a repeat, so it is wrong even where no record is missing.
    const least = hasKey ? received - repeats + 1 : this.twins > 0 ? Infinity : received - repeats;
    if (stated && repeats > 0 && stated.value >= least && !api.ignore_signs?.includes(stated.path)) {
      const ignore_signs = [...(api.ignore_signs ?? []), stated.path];
      throw sourceError(
        'total_mismatch',
        `The pages overlap: "${stated.path}" is ${stated.value}, and of the ${counted(received, 'record')} that came, ${repeats} had come before. If the data changed during the walk, run again. Otherwise sort on a field that no two records share${hasKey ? '' : ', and set primary_key'}.`,
        { fixes: [{ when: 'If the source itself has equal records', setting: { api: { ignore_signs } } }] },
      );
    }
    return {
      rows: received - omitted,
      repeats: repeats + this.twins,
      total: totals && { min: totals.min - omitted, max: totals.max - omitted },
    };
  }

  private countRepeats(): number {
    const sorted = Float64Array.from(this.hashes).sort();
    this.hashes = [];
    return (this.repeats += sorted.filter((hash, at) => hash === sorted[at - 1]).length);
  }
}
