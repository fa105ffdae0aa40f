// Whether a name in a store may take a copy.
import { realpathSync } from 'node:fs';
import { configError } from '../../lambdas/errors.ts';
import type { Commit } from '../../lambdas/lake/commit.ts';
import { CommitLog } from '../../lambdas/lake/commit-log.ts';
import { keysUnder } from '../../lambdas/lake/list-keys.ts';
import { haveSameBytes } from '../../lambdas/lake/files.ts';
import { holdSchema, requireNoHold } from '../../lambdas/lake/holds.ts';
import { keys } from '../../lambdas/lake/keys.ts';
import { findRecord } from '../../lambdas/lake/records.ts';
import type { ObjectStore } from '../../lambdas/lake/storage.ts';
import { lastStoredSeq } from '../../lambdas/lake/verify.ts';
import { datasetId, type DatasetRef } from '../../lambdas/manifest/dataset-names.ts';
import { entryBehind } from '../../lambdas/manifest/tables.ts';
import { absoluteLocation } from '../../lambdas/outputs/iceberg/table.ts';
import { everyDataset, type Family, membersOf } from './family.ts';
import { Renaming } from './renaming.ts';
import type { Store } from './store.ts';

/** Where a dataset's log lies. Links are resolved, so that two paths to one folder give one location. */
export function logLocation(objects: ObjectStore, dataset: DatasetRef): string {
  const root = absoluteLocation(objects, '');
  try {
    return `${realpathSync.native(root)}/${keys.commits(dataset)}`;
  } catch {
    // A bucket, or a folder that is yet to be made.
    return `${root}/${keys.commits(dataset)}`;
  }
}

/** Compares the fields that a rename leaves alone. The time is not enough, since two datasets of one run may commit in one millisecond. */
export const isCopyOf = (copy: Commit, original: Commit | undefined): boolean =>
  copy.run_id === original?.run_id &&
  copy.committed_at === original.committed_at &&
  copy.url === original.url &&
  haveSameBytes(copy.raw, original.raw) &&
  haveSameBytes(copy.files.slice(0, 1), original.files.slice(0, 1));

export class Destination {
  readonly renaming: Renaming;
  /** Where the original's log lies. */
  readonly origin: string;
  readonly isSameStore: boolean;

  constructor(
    private readonly source: Store,
    private readonly family: Family,
    private readonly target: Store,
    private readonly owner: DatasetRef,
  ) {
    this.renaming = new Renaming(family, owner);
    this.origin = logLocation(source.objects, family.owner);
    this.isSameStore = this.origin === logLocation(target.objects, family.owner);
  }

  /** On macOS and Windows, two names that differ only in case are one folder, and purging one would take both. */
  async requireFreeNames(): Promise<void> {
    const ids = membersOf(this.renaming.family).map(datasetId);
    const [id = ''] = ids;
    const taken = (await everyDataset(this.target)).map(datasetId);
    const twin = taken.find((other) => ids.some((own) => own !== other && own.toLowerCase() === other.toLowerCase()));
    if (twin) throw configError('bad_copy', `${id} differs from ${twin} only in case. Choose another name.`);
    const own = this.isSameStore ? membersOf(this.family).map(datasetId) : [];
    const clash = ids.find(
      (each) => own.includes(each) || datasetId(entryBehind(this.target.entries, each) ?? this.owner) !== id,
    );
    if (clash) throw configError('bad_copy', `The name ${clash} belongs to another entry. Choose another name.`);
  }

  /** The new name must be unused, or hold an earlier copy of the same dataset to which nothing has been added. */
  async requireRoom(isHoldNew = false): Promise<void> {
    const { source, target, owner } = this;
    await requireNoHold(target.objects, owner, 'copy');
    const hold = isHoldNew ? undefined : await findRecord(target.objects, keys.hold(owner, 'copy'), holdSchema);
    if (hold && hold.from !== this.origin) await requireNoHold(target.objects, owner);
    for (const member of membersOf(this.family)) {
      const copy = this.renaming.dataset(member);
      const log = new CommitLog(source.objects, member);
      if (!member.table_of && (await log.find(1))?.table_of)
        throw configError('is_a_table', `${datasetId(member)} was once a table, and lacks the raw bytes of that time.`);
      const seq = await lastStoredSeq(target.objects, copy);
      const [theirs, ours] = [
        await new CommitLog(target.objects, copy).base(seq),
        seq ? await log.find(seq) : undefined,
      ];
      const isFree = theirs ? isCopyOf(theirs, ours) : hold !== undefined || (await this.hasOnlyCopiedBodies(member));
      if (!isFree)
        throw configError(
          'dataset_exists',
          `${datasetId(copy)} has data of its own there. Choose another name, or purge it first.`,
        );
    }
  }

  /** A replay would take another dataset's refused downloads for this one's. */
  private async hasOnlyCopiedBodies(member: DatasetRef): Promise<boolean> {
    const theirs = new Set(await keysUnder(this.target.objects, keys.allRaw(this.renaming.dataset(member))));
    if (theirs.size > 0)
      for await (const key of this.source.objects.list(keys.allRaw(member))) theirs.delete(this.renaming.key(key));
    return theirs.size === 0;
  }
}
