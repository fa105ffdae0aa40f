import { isoTime } from '../clock.ts';
import { configError, type Fix, type LandfallError } from '../errors.ts';
import { type Build, downloadId } from '../lake/builds.ts';
import { type Amendment, type CommitOf, type DatasetState, stateOf } from '../lake/commit.ts';
import { haveSameBytes } from '../lake/files.ts';
import type { DatasetView } from '../lake/view.ts';
import { datasetId, type DatasetRef } from '../manifest/dataset-names.ts';
import { unknownRelease } from '../lake/releases.ts';
import { conversionOf, requestOf } from '../manifest/edits.ts';
import { listed } from '../text.ts';
import type { Context } from '../workflow/context.ts';
import { horizon } from './merge/clocks.ts';
import type { Mode } from './mode.ts';

// What a person can do to a dataset's log: withdraw a table, or say how to go on after an edit of what is asked for.

type Changes = Partial<DatasetState> & ({ kind: 'restart' | 'keep_history' } | Withdrawal);
type Withdrawal = Pick<CommitOf<'withdraw'>, 'kind' | 'source_release_id' | 'withdraws' | 'restores' | 'reason'>;

/** What the amendment's commit changes. Nothing where there is nothing left to withdraw. */
export async function amend(
  kind: Amendment,
  base: DatasetView,
  mode: Mode,
  context: Context,
): Promise<Changes | undefined> {
  const { entry, run, observer } = context;
  if (kind === 'withdraw') return withdrawal(base, mode, context);
  const window = mode.merging?.window;
  const request = window ? requestOf(entry) : null;
  if (kind === 'keep_history' && !window && !base.isWindowed && base.phase === 'settled') {
    const fix = {
      when: 'To convert the current one by the new entry',
      input: { datasets: [datasetId(entry)], replay: true },
    };
    observer.notice('The tables so far stay as they were converted.', [fix]);
  }
  if (kind === 'keep_history') return { ...(await keptState(base, mode, context)), kind, request };
  const present = Math.min(Date.parse(run.now), Date.parse(run.planned_at));
  return {
    kind,
    request,
    restart_seq: base.seq + 1,
    catch_up_to: window && isoTime(horizon(window, present)),
    converted_with: conversionOf(entry),
    kept_with: undefined,
    covered: [],
    early: undefined,
    watermark: null,
    releases: {},
    unmerged: 0,
  };
}

/** For --keep-history: the old rows pass for rows of today's entry. An unfinished restart is called off, with what it fetched. */
async function keptState(base: DatasetView, mode: Mode, { entry, clock }: Context): Promise<DatasetState> {
  const { seq } = await base.beforeRestart();
  const { commit: kept } =
    seq === base.seq ? base : ((await mode.view({ base_seq: seq, base_at: clock.now() })) ?? base);
  const abandoned = (await base.builds(seq)).map((build) => build.seq);
  return {
    ...stateOf(kept),
    early: kept.early,
    covered: kept.covered,
    withdrawn: [...kept.withdrawn, ...abandoned],
    abandoned: [...(kept.abandoned ?? []), ...abandoned],
    catch_up_to: undefined,
    kept_with: conversionOf(entry),
    // A whole pull that the windows now build on was converted in a way of its own.
    converted_with: Boolean(kept.request) === Boolean(mode.merging) ? kept.converted_with : null,
    releases: mode.merging || kept.request ? {} : kept.releases,
  };
}

async function withdrawal(
  base: DatasetView,
  mode: Mode,
  { entry, run, observer }: Context,
): Promise<Changes | undefined> {
  const { release, seq, reason } = run.input.withdraw ?? {};
  const datasets = [datasetId(entry)];
  if (base.phase === 'restarting' && !mode.merging?.workLeft(base)) {
    throw cannotWithdraw('A restart has not caught up yet.', [
      { when: 'To finish it', input: { datasets } },
      { when: 'To call it off', input: { datasets, keep_history: true } },
    ]);
  }
  const builds = await base.builds(base.commit.restart_seq);
  const isNamed = ({ seq: own, table }: Build): boolean =>
    release === undefined ? own === seq : table.source_release_id === release || base.holderOf(release) === own;
  const [named, ...others] = builds.filter(isNamed);
  if (!named) throw unknownTable(await base.downloads(), release, seq);
  const withdraws = withReplays([named, ...others], builds).filter((own) => !base.isWithdrawn(own));
  if (withdraws.length === 0) return undefined;

  const changes = await without(withdraws, base, mode);
  const { restores } = changes;
  if (restores && haveSameBytes((await base.commitAt(restores)).raw, (await base.commitAt(named.seq)).raw)) {
    observer.notice(`Commit ${restores} becomes current, and is another download of the same bytes.`, [
      { when: 'To take it too', input: { datasets, withdraw: { seq: restores } } },
    ]);
  }
  const source_release_id = release ?? named.table.source_release_id;
  return { ...changes, source_release_id, reason };
}

/** Withdraws a derived dataset's tables along with the input's that they were built from. */
export async function retraction(seqs: number[], base: DatasetView, mode: Mode): Promise<Changes> {
  const [named, builds] = [await base.buildsAt(seqs), await base.builds(base.commit.restart_seq)];
  const withdraws = withReplays(named, builds).filter((own) => !base.isWithdrawn(own));
  return {
    ...(await without(withdraws, base, mode)),
    source_release_id: named.at(-1)?.table.source_release_id ?? '',
    // If the input publishes the same table again, the same table may be built again.
    abandoned: [...(base.commit.abandoned ?? []), ...withdraws],
    reason: 'An input was withdrawn.',
  };
}

async function without(
  withdraws: number[],
  base: DatasetView,
  mode: Mode,
): Promise<Partial<DatasetState> & Omit<Withdrawal, 'source_release_id'>> {
  const withdrawn = [...base.commit.withdrawn, ...withdraws];
  const state = mode.without(withdraws, await base.with({ withdrawn }).downloads(), base);
  const restores = state.current?.commit_seq === base.current.commit_seq ? undefined : state.current?.commit_seq;
  return { ...state, kind: 'withdraw', withdrawn, withdraws, restores };
}

function unknownTable(live: Build[], release: string | undefined, seq: number | undefined): LandfallError {
  const releases = live.map(({ table }) => table.source_release_id);
  if (release !== undefined) return unknownRelease(release, releases);
  const known = live.map((build) => `${build.seq} (${build.table.source_release_id})`).reverse();
  return cannotWithdraw(`Commit ${seq} holds no download's table. Those that do, newest first: ${listed(known)}.`);
}

/** A withdrawal applies to the download, so it takes every commit that was made from it or has taken their place. */
function withReplays(named: Build[], builds: Build[]): number[] {
  const found = new Set(named);
  for (const build of found) {
    for (const other of builds) {
      const isSameDownload = downloadId(other.download) === downloadId(build.download);
      if (isSameDownload || other.supersedes.includes(build.seq) || build.supersedes.includes(other.seq))
        found.add(other);
    }
  }
  return [...found].map(({ seq }) => seq).sort((a, b) => a - b);
}

export const cannotWithdraw = (message: string, fixes?: Fix[]): LandfallError =>
  configError('cannot_withdraw', message, { fixes });

export const onlyTable = (dataset: DatasetRef): LandfallError =>
  cannotWithdraw(
    `That is the only table of ${datasetId(dataset)}, and readers would have none. Publish a better one first.`,
  );
