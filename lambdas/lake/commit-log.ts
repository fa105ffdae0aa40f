import { pMapIterable } from 'p-map';
import { type Commit, commitSchema, isParentCommit, type Latest, latestSchema } from './commit.ts';
import { keys } from './keys.ts';
import type { DatasetRef } from '../manifest/dataset-names.ts';
import { decodeRecord, encodeRecord, findRecord, missingObject } from './records.ts';
import type { ObjectStore } from './storage.ts';

/** A reader of version 1 knows no withdrawal or restart, and would merge their rows back in. Nor does it know a parent. */
const AMENDED_FORMAT = 2;

/** One dataset's log. Commit N+1 is created only by a writer that has finished commit N, so there are no gaps. */
export class CommitLog {
  constructor(
    private readonly objects: ObjectStore,
    private readonly dataset: DatasetRef,
  ) {}

  async find(seq: number): Promise<Commit | undefined> {
    const key = keys.commit(this.dataset, seq);
    const found = await this.objects.get(key);
    return found && decodeRecord(key, found.bytes, commitSchema, AMENDED_FORMAT);
  }

  async read(seq: number): Promise<Commit> {
    return (await this.find(seq)) ?? Promise.reject(missingObject(this.objects, keys.commit(this.dataset, seq)));
  }

  /** Sequence 0 is the empty log. */
  async base(seq: number): Promise<Commit | undefined> {
    return seq === 0 ? undefined : this.read(seq);
  }

  /** Reads a commit, unless it is the one that the caller has already. */
  async readFrom(known: Commit, seq: number): Promise<Commit> {
    return seq === known.seq ? known : this.read(seq);
  }

  /** Publishes the commit, if its place in the log is free. */
  create(commit: Commit): Promise<boolean> {
    const isAmended = commit.withdrawn.length > 0 || commit.restart_seq > 0 || commit.kind === 'keep_history';
    return this.objects.create(
      keys.commit(this.dataset, commit.seq),
      encodeRecord(commit, isAmended || isParentCommit(commit) ? AMENDED_FORMAT : 1),
    );
  }

  latest(): Promise<Latest | undefined> {
    return findRecord(this.objects, keys.latest(this.dataset), latestSchema);
  }

  /** The newest commit, even if a crash has left `latest` behind it. */
  async head(): Promise<Commit | undefined> {
    let head = await this.base((await this.latest())?.seq ?? 0);
    // A parent has no `latest`, so the steps double. The log has no gaps.
    for (let step = 1; step > 0;) {
      const next = await this.find((head?.seq ?? 0) + step);
      [head, step] = next ? [next, step * 2] : [head, Math.floor(step / 2)];
    }
    return head;
  }

  /** Commits from `from` down to just above `downTo`. */
  backwards(from: number, downTo = 0): AsyncIterable<Commit> {
    return this.readAll(Array.from({ length: Math.max(0, from - downTo) }, (_, back) => from - back));
  }

  /** Commits from `from` up to and including `to`. */
  forwards(from: number, to: number): AsyncIterable<Commit> {
    return this.readAll(Array.from({ length: Math.max(0, to - from + 1) }, (_, ahead) => from + ahead));
  }

  /** Points `latest` at the commit, unless it is there or beyond already. It names the Iceberg table while one is kept. */
  moveLatest({ seq, current }: Commit, keepsHistory = false): Promise<void> {
    return this.changeLatest((latest) =>
      latest && latest.seq >= seq
        ? undefined
        : { seq, ...current, iceberg: keepsHistory ? latest?.iceberg : undefined },
    );
  }

  /** Has `latest` name the Iceberg table, which exists by now. */
  nameIceberg(iceberg: string): Promise<void> {
    return this.changeLatest((latest) => (latest && latest.iceberg !== iceberg ? { ...latest, iceberg } : undefined));
  }

  private async changeLatest(change: (latest: Latest | undefined) => Latest | undefined): Promise<void> {
    const key = keys.latest(this.dataset);
    for (;;) {
      const found = await this.objects.get(key);
      const changed = change(found && decodeRecord(key, found.bytes, latestSchema));
      if (!changed) return;
      const bytes = encodeRecord(changed);
      if (await (found ? this.objects.swap(key, found.version, bytes) : this.objects.create(key, bytes))) return;
    }
  }

  private readAll(seqs: number[]): AsyncIterable<Commit> {
    return pMapIterable(seqs, (seq) => this.read(seq), { concurrency: 8, backpressure: 8 });
  }
}
