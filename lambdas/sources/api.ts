import { compactTime, isoTime } from '../clock.ts';
import { configError } from '../errors.ts';
import type { Receipt } from '../lake/receipts.ts';
import { firstGap, toWindow } from '../lake/spans.ts';
import type { DatasetView } from '../lake/view.ts';
import type { WindowSettings } from '../manifest/api-schema.ts';
import { listsBehind } from '../manifest/dependencies.ts';
import { millis } from '../manifest/fields.ts';
import { horizon } from '../modes/merge/clocks.ts';
import type { Context } from '../workflow/context.ts';
import type { Run } from '../workflow/run.ts';
import type { DueBatch, State } from '../workflow/state.ts';
import { fetchDetails } from './api/fetch-details.ts';
import { PagedBatch } from './api/fetch-pages.ts';
import { readPages } from './api/read-pages.ts';
import { windowFrom } from './api/windows.ts';
import { once, releaseOfPull, releaseOfRun, type Source } from './source.ts';

/** An API's pages: one whole pull in each run, or one window after another. */
export function apiSource(context: Context): Source | undefined {
  const { entry, run } = context;
  const { api } = entry;
  if (!api) return undefined;
  const { window } = api;
  const fetch: typeof fetchDetails =
    listsBehind(entry).length > 0 ? fetchDetails : (...given) => new PagedBatch(...given).fetch();
  return {
    nextBatch: window
      ? (state, base) => nextWindow(window, run, base, state)
      : once(() => ({ source_release_id: releaseOfRun(run) })),
    async fetch(task) {
      const windowId = window && task.batch.source_release_id;
      return fetch(task, windowId ?? (await releaseOfPull(task, run)), { ...entry, api }, context);
    },
    read: (download) => readPages(download, { ...entry, api }, context),
    provenance: ({ receipt }) => ({
      kind: 'batch',
      served_at: servedAt(receipt),
      validators: {},
      supersedes: [],
      silent_revision: false,
    }),
  };
}

function servedAt({ window, headers }: Receipt): string | undefined {
  const time = Date.parse(headers.date ?? '');
  return window && !Number.isNaN(time) ? isoTime(time) : undefined;
}

/** The window after `reached`, which is the end of this run's last one. A plain run fills the first gap from `start` on. */
function nextWindow(
  settings: WindowSettings,
  { input, now, planned_at }: Run,
  base: DatasetView | undefined,
  { reached, rewound }: State,
): DueBatch | undefined {
  const latest = horizon(settings, Math.min(Date.parse(now), Date.parse(planned_at)));
  if (input.from && Date.parse(input.from) >= latest) {
    throw configError(
      'future_window',
      `from is not before ${isoTime(latest)}, the latest time that has passed window.lag. Choose an earlier one.`,
    );
  }
  const origin = Date.parse(input.from ?? settings.start);
  const from = Math.max(origin, reached ? Date.parse(reached) : origin);
  const gap = input.from
    ? { start: from, end: input.to ? Date.parse(input.to) : latest }
    : firstGap(base?.commit.covered, from);
  const range = windowFrom(gap.start, origin, Math.min(latest, gap.end), settings);
  if (!range) return undefined;

  // Late rows can only belong to what an earlier run fetched, so a window that follows one of ours does not look back.
  const looksBack = !input.from && range.start !== Date.parse(reached ?? '');
  const window = toWindow(range);
  return {
    source_release_id: `${compactTime(window.start)}_${compactTime(window.end)}`,
    window,
    // A window that the run fetches for the second time must not find its first download.
    suffix: rewound ? '.w2' : undefined,
    lookback_ms: looksBack ? Math.min(millis(settings.lookback), range.start - origin) : 0,
  };
}
