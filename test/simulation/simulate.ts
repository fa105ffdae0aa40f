import { ApiSource } from './api-source.ts';
import type { Product } from './build.ts';
import { askAlike, convertAlike, type Edit, EDITS, firstChoices } from './entry.ts';
import { FileSource } from './file-source.ts';
import { insist } from './insist.ts';
import { DATASET, hasTable } from './promises.ts';
import { type Actor, FAULTS, Scheduler } from './scheduler.ts';
import type { Event, RunKind, Schedule, Stop } from './schedules.ts';
import { CHANGES, HOUR, iso, oneOf, ORIGIN } from './source.ts';
import { World } from './world.ts';

const DATASETS = ['agency/jobs'];
/** Far more than any schedule needs, so that passing it means a run goes round in circles. */
const MAX_CALLS = 50_000;
/** After this many commands that a message advised, a run must succeed. */
const MAX_ADVICE = 6;
const YEAR = 365 * 24 * HOUR;
const DRIFT = ['shrunk', 'column_vanished', 'column_retyped'];

/** Plays one schedule against the steps. Throws, with all that happened, if a promise breaks. */
export async function simulate(product: Product, schedule: Schedule) {
  const simulation = new Simulation(product, schedule);
  const { scheduler, world, refusals } = simulation;
  try {
    for (const event of schedule.events) await simulation.play(event);
    await simulation.interleave(Infinity, schedule.seed);
    await simulation.catchUp();
    await simulation.rebuildOffline(schedule.seed);
    if (schedule.finale) await simulation[schedule.finale]();
    await simulation.verify();
  } catch (error) {
    await scheduler.killAll();
    throw Object.assign(error as Error, { trace: scheduler.trace });
  }
  const { calls, trace } = scheduler;
  return { calls, trace, refusals, commits: world.promises.history.commits, bucket: world.bucket };
}

class Simulation {
  readonly world: World;
  readonly scheduler: Scheduler;
  /** The codes with which runs without faults rightly failed. */
  readonly refusals: string[] = [];
  private readonly history;

  constructor(
    private readonly product: Product,
    private readonly schedule: Schedule,
  ) {
    const { kind, traits } = schedule;
    const isFile = kind === 'file' || kind === 'releases';
    const source = isFile ? new FileSource(kind === 'releases', traits) : new ApiSource(traits);
    this.world = new World(product, source, firstChoices(kind === 'windows'));
    this.history = this.world.promises.history;
    this.scheduler = new Scheduler(product, this.world);
  }

  async play(event: Event) {
    const { world, scheduler } = this;
    let actor: Actor | undefined;
    if ('start' in event || ('resume' in event && scheduler.actors.length > 0)) {
      actor = 'start' in event ? await this.startAs(event.start, event.pick) : oneOf(scheduler.actors, event.resume);
      await this.runUntil(actor, event.stop);
      if (event.fault && scheduler.nextCall(actor)) await scheduler.advance(actor, event.fault);
    }
    if ('interleave' in event) {
      for (const kind of event.joiners) await this.startAs(kind, event.seed);
      await this.interleave(event.interleave, event.seed, event.oneUpsetIn);
    }
    if ('hiccup' in event) world.hiccups.push(...Array(event.times).fill(event.hiccup));
    if ('hours' in event) world.now += event.hours * HOUR;
    if ('clockAhead' in event) {
      scheduler.trace.push(`the clock is set ${event.clockAhead} hours ahead`);
      world.setClock(event.clockAhead);
    }
    if ('edit' in event) this.edit(event.edit);
    if ('wipe' in event) world.wipeCheckpoints();
    if ('change' in event && event.change) {
      scheduler.trace.push(`the source changes: ${event.change}`);
      world.changeSource(event.change, event.pick);
    }
    if ('goesOn' in event && event.goesOn && actor) await this.runUntil(actor, 'end');
  }

  /** Lets the actors take turns, from one call each to long stretches. An upset is a fault or a change at the source. */
  async interleave(calls: number, seed: number, oneUpsetIn = 0) {
    const { actors } = this.scheduler;
    let state = seed + 1;
    const random = () => (state = (state * 48_271) % 2_147_483_647) >> 4;
    const longestTurn = oneOf([1, 4, 20], seed);
    for (let left = calls; left > 0 && actors.length > 0;) {
      const turn = 1 + (random() % longestTurn);
      const isUpset = oneUpsetIn > 0 && random() % oneUpsetIn < turn;
      const upset = random() % 3 === 0 ? { change: oneOf(CHANGES, random()) } : { fault: oneOf(FAULTS, random()) };
      await this.play({ resume: random(), pick: random(), stop: { calls: turn }, ...(isUpset && upset) });
      left -= turn;
    }
  }

  /** Whatever went before, one run without faults gives the right table, or fails by name with advice that works. */
  async catchUp() {
    const { world, history } = this;
    world.mendSource();
    world.setClock(0);
    world.now += 60_000;
    await this.runUntilDone({});
    // No window shows a change under an old timestamp, and keep_history does not go back for a new query's past.
    const { choices } = world;
    const lacksPast =
      world.source.hasRewrittenPast ||
      (history.anyRun(({ input }) => input.keep_history) && history.anyRun((run) => !askAlike(run.choices, choices)));
    if (choices.isWindowed && lacksPast) await this.runUntilDone({ from: iso(choices.start) });
    world.promises.caughtUp(choices);
    if (this.schedule.history) world.promises.iceberg.caughtUp();
  }

  /** Any table that still counts can be made again from its raw bytes, without the source and without harm. */
  async rebuildOffline(pick: number) {
    const { history } = this;
    const { requests, choices } = this.world;
    const { commits } = history;
    // A run that is asked to restart an empty log commits no restart.
    const restarted = commits.findLast(({ kind }) => kind === 'restart')?.seq ?? 0;
    const lastOther = history.downloads.findLast(({ run }) => !askAlike(run.choices, choices));
    const candidates = commits.filter((commit) => {
      const download = history.downloadOf(commit);
      if (!download || download.withdrawnAt || download.isAbandoned || history.isInDoubt(download)) return false;
      return download.first.seq >= restarted && download.first.seq > (lastOther?.first.seq ?? 0);
    });
    // A stalled replay under the old query may have made the last commit, and then the pull after it can be unchanged.
    const endsInOther = lastOther !== undefined && lastOther === history.downloads.at(-1);
    const isAmended = commits.some(({ kind }) => kind === 'withdraw' || kind === 'keep_history');
    if (candidates.length === 0 && (isAmended || endsInOther)) return;
    const original = oneOf(candidates, pick);
    const [, , , release, run] = original.raw[0]!.key.split('/');
    const known = commits.length;
    await this.runCleanly({ replay: run, releases: [release], ...(this.mayDrift() && { accept: true }) });
    const isConvertedAnew = !convertAlike(history.runOf(original).choices, choices);
    const isRebuilt = commits
      .slice(known)
      .filter((commit) => history.downloadOf(commit) === history.downloadOf(original))
      .some(({ files }) => isConvertedAnew || files[0]!.sha256 === original.files[0]!.sha256);
    insist(isRebuilt, 'Promise 2', `a replay of ${run} did not rebuild commit ${original.seq}`);
    insist(this.world.requests === requests, 'Promise 2', 'a replay asked the source');
  }

  /** A withdrawal reaches readers in its own run, and the next run leaves it so. */
  async withdraw() {
    const { world, history } = this;
    const [download, ...others] = history.bases().at(-1)?.downloads.toReversed() ?? [];
    const [newest, another] = world.choices.isWindowed ? [download, others[0]] : this.wholeTablesNewestFirst();
    if (!newest || !another) return;
    await this.runUntilDone({ withdraw: { seq: newest.first.seq } });
    insist(newest.withdrawnAt, 'Promise 4', `commit ${newest.first.seq} was not withdrawn`);
    world.promises.readersAreRight(world.choices);
    await this.catchUp();
  }

  /** A restart picks up a deletion, and leaves exactly what a new store would have. */
  async restart() {
    const { source, choices, promises } = this.world;
    if (!(source instanceof ApiSource && choices.isWindowed)) return;
    source.delete(choices);
    await this.runUntilDone({ restart: true });
    promises.caughtUp(choices, { isRestarted: true });
  }

  async verify() {
    const { bucket, checkpoints } = this.world;
    const { problems } = await this.product.verifyDataset(bucket, checkpoints, DATASET);
    problems.push(...(await this.product.verifyHistory(bucket, DATASET)).problems);
    insist(problems.length === 0, 'Verify', problems.join(' '));
    // Races and a changing source are no excuse for our own machinery to fail.
    for (const runId of this.history.runs.map(({ id }) => id).filter((id) => !this.scheduler.faulted.has(id))) {
      const { error, batches } = this.summaryOf(runId);
      const reported = batches.filter(({ status }) => status === 'published');
      const committed = this.history.commits.filter(
        ({ run_id, kind }) => run_id.startsWith(runId) && hasTable({ kind }),
      );
      insist(reported.length === committed.length, 'Promise 4', `the summary of ${runId} disagrees with the log`);
      insist(error?.kind !== 'pipeline', 'Progress', `${runId} met no fault, and failed: ${error?.message}`);
    }
  }

  private edit(wanted: Edit) {
    const { world, scheduler, schedule } = this;
    // Only an API has more to edit than its conversion. Under a key that records share, a deletion has no one meaning.
    const isPossible = world.source instanceof ApiSource && !(wanted === 'key' && schedule.traits.paging === 'offset');
    const edited = EDITS[isPossible || wanted === 'alias' ? wanted : 'markers'](world.choices);
    scheduler.trace.push(`the entry is edited: ${JSON.stringify(edited)}`);
    world.choices = { ...world.choices, ...edited };
  }

  private wholeTablesNewestFirst() {
    const { history } = this;
    const current = history.downloadOf(history.commits[history.commits.at(-1)!.current.commit_seq - 1]);
    const isOther = (download) =>
      !download.first.window &&
      !download.withdrawnAt &&
      !download.isAbandoned &&
      !history.isInDoubt(download) &&
      !history.isBeforeRestart(download);
    return [current, history.downloads.find((download) => isOther(download) && download.hashes !== current?.hashes)];
  }

  /** The simulated source never drifts by itself. */
  private mayDrift() {
    const { choices } = this.world;
    return this.history.anyRun(
      (run) =>
        !convertAlike(run.choices, choices) ||
        !askAlike(run.choices, choices) ||
        (run.input.restart ?? run.input.withdraw),
    );
  }

  /** Runs without faults. If the run fails with good reason, it does as the message says and runs again. */
  private async runUntilDone(input: object) {
    const { choices } = this.world;
    for (let next = input, turn = 0; ; turn += 1) {
      const error = await this.runCleanly(next);
      if (!error && (next === input || 'restart' in input || 'withdraw' in input)) return;
      next = input;
      if (!error) continue;
      insist(turn < MAX_ADVICE, 'Progress', `following the advice leads nowhere: ${error.message}`);
      this.refusals.push(error.code);
      const isEdited = error.code === 'entry_changed' && this.history.anyRun((run) => !askAlike(run.choices, choices));
      const advice = (error.fixes ?? []).flatMap((fix) => fix.input ?? []);
      const isJustified = isEdited || (DRIFT.includes(error.code) && this.mayDrift());
      insist(isJustified && advice.length > 0, 'Progress', `a clean run failed as ${error.code}: ${error.message}`);
      next = oneOf(advice, this.schedule.seed);
    }
  }

  /** Gives the run's error, if any. */
  private async runCleanly(input: object) {
    const actor = await this.start(input);
    await this.runUntil(actor, 'end');
    const { error } = this.summaryOf(actor.runId);
    if (error) this.scheduler.trace.push(`${actor.name} fails as ${error.code}: ${error.message}`);
    return error;
  }

  private summaryOf(runId: string) {
    return JSON.parse(this.world.bucket.text(`runs/${runId}/summary.json`)!).datasets[0];
  }

  private startAs(kind: RunKind, pick: number) {
    if (kind === 'prune') return this.scheduler.startPrune();
    // As `--now` does, this misleads the run about the present while the clock stays right.
    return this.start(this.inputOf(kind, pick), kind === 'next_year' ? YEAR : 0);
  }

  private inputOf(kind: RunKind, pick: number): object {
    const { source, choices } = this.world;
    const { runs, commits } = this.history;
    if (kind === 'backfill') return source.backfill(pick, choices);
    if (kind === 'forced') return { force: true };
    if (kind === 'restart' || kind === 'keep_history') return source instanceof ApiSource ? { [kind]: true } : {};
    if (kind === 'scheduled' || kind === 'next_year' || runs.length === 0) return {};
    if (kind === 'withdraw_seq' || kind === 'withdraw_release') {
      // People mostly withdraw what has just come, and now and then name a commit that has no table.
      const named = pick % 8 === 7 ? commits : commits.filter(hasTable);
      const commit = pick % 2 === 0 ? named.at(-1) : oneOf(named, pick >> 1);
      if (!commit) return {};
      return { withdraw: kind === 'withdraw_seq' ? { seq: commit.seq } : { release: commit.source_release_id } };
    }
    if (kind === 'replay_run') return { replay: oneOf(runs, pick).id };
    return { replay: true, ...(kind === 'replay_all' && { releases: ['all'] }) };
  }

  private start(input: object, nowAhead = 0) {
    const { product, world, schedule } = this;
    const { choices } = world;
    const entry = { ...DATASET, ...world.source.entry(choices), retry: { initial_delay: '0s' } };
    if (schedule.history) entry.outputs = ['iceberg'];
    if (schedule.history === 'on_read' && entry.api?.window) entry.api.window.merge = 'on_read';
    const hosts = schedule.traits.hasLanes && { [new URL(ORIGIN).host]: { concurrency: 2 } };
    const text = JSON.stringify({ contact: 'team@example.org', hosts, datasets: [entry] });
    const name = `run ${this.history.runs.length + 1}`;
    const request = {
      input: { datasets: DATASETS, ...input },
      manifest: product.manifestOf(text),
      runId: product.newRunId(world.clockTime, name),
      now: world.clockTime + nowAhead,
      stepsPerExecution: schedule.stepsPerExecution,
    };
    this.history.runs.push({ id: request.runId, choices, input, startedAt: world.now });
    return this.scheduler.start(name, request, schedule.retries);
  }

  private async runUntil(actor: Actor, stop: Stop) {
    const { scheduler } = this;
    const until = { calls: Infinity, writes: Infinity, before: undefined, ...(stop !== 'end' && stop) };
    for (let calls = 0, writes = 0, call; (call = scheduler.nextCall(actor)); calls += 1) {
      const isThere = until.before && call.label.startsWith(`${until.before}/`);
      if (isThere || calls === until.calls || (call.isWrite && writes++ === until.writes)) return;
      insist(scheduler.calls < MAX_CALLS, 'Progress', `${actor.name} does not end`);
      await scheduler.advance(actor);
    }
  }
}
