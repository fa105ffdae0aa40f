import { newColumns, retypeChecks } from '../checks/drift.ts';
import { CLOCK_SKEW, isoTime } from '../clock.ts';
import type { Build } from '../lake/builds.ts';
import {
  type Commit,
  type DatasetState,
  EMPTY_STATE,
  orderedBy,
  parquetOf,
  stateOf,
  tableForm,
} from '../lake/commit.ts';
import { coveredUntil, firstGap, joinSpans, spansBefore } from '../lake/spans.ts';
import { adoptedState } from '../lake/upgrade.ts';
import { DatasetView } from '../lake/view.ts';
import type { WindowSettings } from '../manifest/api-schema.ts';
import { conversionOf, isSameAs, requestOf } from '../manifest/edits.ts';
import { mergesOnRead } from '../outputs/history-settings.ts';
import type { Context } from '../workflow/context.ts';
import { onlyTable } from './amendments.ts';
import { bySourceClock, horizon, rewindPoint } from './merge/clocks.ts';
import { onReadStrategy } from './merge/on-read.ts';
import { snapshotStrategy } from './merge/snapshot.ts';
import { type Merging, type Mode, NO_DRIFT } from './mode.ts';

/** A backfill is merged after so many windows. The gap doubles, so that it rewrites a snapshot only a few times. */
const WINDOWS_PER_MERGE = { first: 100, max: 500 };

/** Each download is one window. The Merge step folds the windows into the table that readers get. */
export function mergeMode(context: Context): Mode | undefined {
  const { entry, log, run } = context;
  const window = entry.api?.window;
  if (!window) return undefined;
  const origin = Date.parse(window.start);
  const conversion = conversionOf(entry);

  return {
    merging: mergingOf(window, context),
    async view({ base_seq, base_at: now }) {
      const stored = await DatasetView.open(log, base_seq);
      if (!stored) return undefined;
      const readBuilds = (): Promise<Build[]> => stored.builds(stored.commit.restart_seq);
      const adopted = await adoptedState(stored.commit, entry, readBuilds);
      const { covered = [] } = { ...stored.commit, ...adopted };
      // The search for a fast clock reads the whole log. If `adoptedState` worked out `covered`, the log was read anyway.
      const isSuspect = adopted.covered !== undefined || coveredUntil(covered) > now + CLOCK_SKEW;
      const rewind = isSuspect ? rewindPoint(await readBuilds(), now, window) : undefined;
      return stored.with(rewind === undefined ? adopted : { ...adopted, covered: spansBefore(covered, rewind) });
    },
    async lastServed(release, base) {
      // Only a backfill asks for a window again. A scheduled window must be committed, or the watermark would stop.
      const rejected = run.input.from ? await base.rejected() : [];
      return rejected.findLast((commit) => commit.source_release_id === release);
    },
    async checkDrift(table, rows, { phase, commit: { current, covered, converted_with } }) {
      // After an edit or a restart the current table is on its way out, and the merge is checked against it instead.
      if (phase === 'restarting' || !isSameAs(converted_with, conversion)) return NO_DRIFT;
      // A backfill is older than the current table, so its types are left to the merge too.
      const isNewest = Boolean(covered?.length) && Date.parse(table.window?.end ?? '') > coveredUntil(covered);
      return {
        previous: current,
        checks: isNewest
          ? await retypeChecks({ table, before: current, label: 'the current table', rows, entry }, true)
          : [],
        new_columns: current.rows > 0 && table.rows > 0 ? newColumns(table, current) : [],
      };
    },
    async stateAfter(table, facts, base) {
      // Until the first merge, the first window is the best table there is.
      const before: DatasetState = base
        ? stateOf(base.commit)
        : { ...EMPTY_STATE, current: table, converted_with: conversion };
      const reached = firstGap(before.covered, origin).start;
      const { start = '', end = '' } = facts.window ?? {};
      // Only a window that joins on without a gap moves the watermark.
      const joins = Date.parse(start) <= reached && Date.parse(end) > reached;
      const spans = joinSpans([...(before.covered ?? []), ...(joins ? [{ start, end }] : [])]);
      const { covered, early } = bySourceClock(facts, { ...before, covered: spans }, window);
      const watermark = firstGap(covered, origin).start;
      const state = {
        ...before,
        covered,
        early,
        rewinds: (before.early && !early) || undefined,
        watermark: watermark > origin ? isoTime(watermark) : (covered.at(-1)?.end ?? null),
        unmerged: before.unmerged + 1,
        request: requestOf(entry),
        ordered_by: orderedBy(window),
        converted_with: isSameAs(before.converted_with, conversion) ? conversion : null,
      };
      const hasNewRows = Date.parse(facts.evidence.max_source_timestamp ?? '') >= Date.parse(start);
      return { state, isNewData: joins && Date.parse(end) > coveredUntil(before.covered) && hasNewRows };
    },
    without(_, left, { commit }) {
      if (left.length === 0) throw onlyTable(commit);
      return { unmerged: commit.unmerged + 1 };
    },
  };
}

function mergingOf(window: WindowSettings, context: Context): Merging {
  const { entry, run, catalog } = context;
  const strategy = (mergesOnRead(entry) ? onReadStrategy : snapshotStrategy)(context);
  const isRebuilt = ({ converted_with }: Commit): boolean => isSameAs(converted_with, conversionOf(entry));
  const needsParquet = catalog !== undefined && strategy.form === 'files' && entry.outputs.includes('parquet');
  return {
    window,
    strategy,
    isDue({ phase, commit }, { queue, position }) {
      // A replay and a restart change what was merged before, so readers get them whole.
      if (queue || position === 0 || phase !== 'unmerged' || !isRebuilt(commit)) return false;
      const { first, max } = WINDOWS_PER_MERGE;
      // Only at an exact multiple. Otherwise a refused merge would stop every later run at its first window.
      return commit.unmerged % Math.min(max, Math.max(first, commit.merged_seq)) === 0;
    },
    workLeft({ commit }) {
      const { unmerged, merged_seq, current, covered = [], catch_up_to = window.start } = commit;
      const mustReach = Math.min(Date.parse(catch_up_to), horizon(window, Date.parse(run.planned_at)));
      const isCatchingUp = firstGap(covered, Date.parse(window.start)).start < mustReach;
      if (isCatchingUp || unmerged + covered.length === 0) return undefined;
      if (!isRebuilt(commit)) return 'rebuild';
      // Turning on the catalog, or changing `merge`, takes effect without waiting for a new window.
      const isOutdated = tableForm(current) !== strategy.form || (needsParquet && !parquetOf(current));
      return unmerged > 0 || (merged_seq > 0 && isOutdated) ? 'merge' : undefined;
    },
  };
}
