import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { MemoryStore } from '../../support/memory-store.ts';
import { CurrentFile } from '../current-file.ts';
import { insist } from '../insist.ts';
import { hasTable, SECRET_FORMS } from '../promises.ts';
import type { Agency } from './agency.ts';
import { type Choices, drifts } from './entry.ts';

export interface Run {
  id: string;
  input: Record<string, any>;
  /** By dataset. */
  choices: Record<string, Choices>;
  /** How long each dataset's log was when the run started. */
  knew: Record<string, number>;
}

/** A commit, with what the model knows of it: who made it, from which bytes and under which entry. */
export interface Logged {
  commit: any;
  run: Run;
  choices: Choices;
  bodies: string[];
  table: string | undefined;
}

/** The commits whose tables `export --release all` gives, as of a commit. */
export type HistoryReader = (name: string, seq: number) => Promise<Logged[]>;

const isOfSameBytes = (a: Logged, b: Logged) => isDeepStrictEqual(a.bodies, b.bodies);

/** Watches every write to an entry's datasets, and throws at the first that breaks a promise. */
export class Promises {
  readonly runs: Run[] = [];
  readonly logs: Record<string, Logged[]> = { jobs: [], 'jobs.loose': [], 'jobs.strict': [] };
  private readonly answers: any[] = [];
  private readonly latest = new Map<string, number>();
  private readonly currentFiles: Record<string, CurrentFile> = {};

  constructor(
    private readonly bucket: MemoryStore,
    private readonly agency: Agency,
  ) {}

  answered(answer) {
    const numbered = { ...answer, headers: { ...answer.headers, 'x-answer': String(this.answers.length) } };
    this.answers.push(numbered);
    return numbered;
  }

  shown(text: string, where: string) {
    insist(!SECRET_FORMS.some((form) => text.includes(form)), 'Promise 5', `the secret is in ${where}`);
  }

  objectChanged(key: string, existed: boolean) {
    const text = this.bucket.text(key);
    this.shown(`${key} ${text}`, key);
    const [prefix, , name] = key.replace(/\.(json|csv)$/, '').split('/');
    if (['raw', 'receipts', 'commits', 'data'].includes(prefix))
      insist(!existed, 'Promise 2', `${key} was overwritten`);
    if (prefix === 'raw') {
      const receipts = this.bucket.keysUnder(key.replace(/^raw/, 'receipts').replace(/[^/]+$/, hash('sha256', text)));
      const answers = receipts.map((each) => this.answers[JSON.parse(this.bucket.text(each)).headers['x-answer']]);
      const hasReceipt = answers.some(({ body, isCut }) => body === text && !isCut);
      insist(hasReceipt, 'Promise 2', `${key} has no receipt`);
    }
    if (prefix === 'commits') this.committed(JSON.parse(text));
    if (prefix === 'current') this.checkCurrentFile(name);
    if (prefix === 'latest') {
      const { seq, files } = JSON.parse(text);
      insist(seq > (this.latest.get(name) ?? 0), 'Promise 3', `latest of ${name} went back to ${seq}`);
      const isCommitted = files.length > 0 && files[0].key === this.logs[name][seq - 1].commit.current.files[0].key;
      insist(isCommitted, 'Promise 1', `latest of ${name} is not its commit`);
      this.latest.set(name, seq);
    }
  }

  checkpointIs({ seq }, dataset: string) {
    const name = dataset.split('/')[1];
    const reached = this.agency.names.includes(name) ? this.latest.get(name) : this.logs[name].length;
    insist(seq <= reached, 'Promise 3', `the checkpoint of ${name} is ahead, at ${seq}`);
    if (this.agency.names.includes(name)) this.checkCurrentFile(name, seq);
  }

  private checkCurrentFile(name: string, finished?: number) {
    const commits = this.logs[name].map(({ commit }) => commit);
    (this.currentFiles[name] ??= new CurrentFile(this.bucket, `agency/${name}`)).check(commits, finished);
  }

  checkpointsWiped() {}

  /** After a clean run, readers have the newest table, and every release means what today's entry says. */
  async caughtUp(name: string, choices: Choices, historyAt: HistoryReader) {
    const { agency } = this;
    const log = this.logs[name];
    const keptAt = log.findLastIndex(
      (it) => it.commit.kind === 'keep_history' && isDeepStrictEqual(it.choices, choices),
    );
    const meaningOf = (logged: Logged) => (logged.commit.seq <= keptAt ? logged.choices : choices);

    const current = log[JSON.parse(this.bucket.text(`latest/agency/${name}.json`) ?? '{}').commit_seq - 1];
    const truthUnder = (entry: Choices) => agency.tableOf(agency.truth, name, entry);
    const isWithdrawn = this.withdrawnIn(log).some((it) => it.table === truthUnder(it.choices));
    const isNewest = current && current.table === truthUnder(meaningOf(current));
    insist(isNewest || isWithdrawn, 'Promise 4', `a clean run left ${name} without the newest table`);

    const history = await historyAt(name, log.length);
    for (const logged of history) {
      const isRight = logged.table === agency.tableOf(logged.bodies, name, meaningOf(logged));
      insist(isRight, 'Promise 4', `a clean run left ${name} mixed: commit ${logged.commit.seq} has another meaning`);
    }
    if (log.some(({ commit }) => commit.kind === 'restart' || commit.kind === 'withdraw')) return;
    // A pull is named after its run, so the replay of a later pull of the same bytes renames it.
    const isThere = (one: Logged) =>
      history.some(
        (other) => other.commit.source_release_id === one.commit.source_release_id || isOfSameBytes(one, other),
      );
    insist(
      log.filter(({ table }) => table).every(isThere),
      'Promise 4',
      `${name} has lost a release, and has only commits ${history.map(({ commit }) => commit.seq).join()}`,
    );
  }

  /** A rebuild is all or none: no release is published under an edit that another release refuses. */
  async rebuildsWereWhole(name: string, historyAt: HistoryReader) {
    for (const { commit, run, choices } of this.logs[name]) {
      if (commit.kind !== 'replay' || run.input.replay) continue;
      const [atStart, now] = [await historyAt(name, run.knew[name]), await historyAt(name, commit.seq - 1)];
      const refuses = (old: Logged) =>
        !this.agency.tableOf(old.bodies, name, choices) || (drifts(old.choices, choices) && !run.input.accept);
      const isRefused = now.some((old) => atStart.includes(old) && refuses(old));
      insist(!isRefused, 'Promise 1', `commit ${commit.seq} of ${name} publishes a part of a refused edit`);
    }
  }

  /** Every build of the bytes that someone withdrew. */
  private withdrawnIn(log: Logged[]) {
    const named = log.flatMap(({ commit, run }) => (commit.kind === 'withdraw' ? log[run.input.withdraw.seq - 1] : []));
    return log.filter((logged) => named.some((other) => isOfSameBytes(logged, other)));
  }

  private committed(commit) {
    const { agency } = this;
    const { dataset_name: name, seq, raw, files } = commit;
    const run = this.runs.find(({ id }) => commit.run_id.startsWith(id));
    const bodies = raw.map(({ key }) => this.bucket.text(key));
    const logged = {
      commit,
      run,
      choices: run.choices[name],
      bodies,
      table: files[0] && this.bucket.text(files[0].key),
    };
    const earlier = [...this.logs[name]];
    const check = (holds: unknown, promise: string, fault: string) =>
      insist(holds, promise, `commit ${seq} of ${name} ${fault}`);
    check(this.logs[name].push(logged) === seq, 'Promise 1', 'leaves a gap');
    if (!hasTable(commit)) return;

    const parts = bodies.map((body) => agency.editions.get(body)?.part);
    check(isDeepStrictEqual(parts, agency.parts), 'Promise 1', 'lacks a part');
    check(!this.goesBack(logged, earlier), 'Promise 4', 'gives readers a stale copy');
    check(!this.revisesPull(logged, earlier), 'Promise 4', 'takes the name of an earlier pull');
    if (!agency.names.includes(name)) return;
    const table = agency.tableOf(bodies, name, logged.choices);
    check(table, 'Promise 1', 'is invalid');
    check(logged.table === table, 'Promise 4', `is not the table in its raw bytes: ${logged.table}`);
    const replaced = this.replacedBy(logged, earlier);
    const isUnchecked = replaced && drifts(replaced.choices, logged.choices) && !run.input.accept;
    check(!isUnchecked, 'Promise 1', 'publishes an edit that nobody accepted');
    if (commit.kind !== 'batch') return;
    const slot = earlier.filter((other) => hasTable(other.commit) && this.shareSlot(other, logged));
    check(!this.revives(logged, slot, earlier), 'Promise 4', 'brings back a withdrawn table');
    check(this.followsParent(logged, slot), 'Promise 4', 'puts older bytes in the place of newer ones');
  }

  /** Each pull and each set of parts is a release of its own, unless a calendar names it. */
  private revisesPull({ commit }: Logged, earlier: Logged[]) {
    const { isPull, hasParts, hasCalendar } = this.agency.shape;
    if (!(isPull || hasParts) || hasCalendar || commit.kind !== 'batch' || commit.table_of) return false;
    return earlier.some(
      (other) => hasTable(other.commit) && other.commit.source_release_id === commit.source_release_id,
    );
  }

  private shareSlot(a: Logged, b: Logged) {
    return !this.agency.shape.hasCalendar || a.commit.source_release_id === b.commit.source_release_id;
  }

  /** The table that readers had in the place where they now have this one. */
  private replacedBy(logged: Logged, earlier: Logged[]): Logged | undefined {
    const { seq, source_release_id: release, current, releases } = logged.commit;
    const before = earlier.at(-1)?.commit;
    if (!before) return undefined;
    if (releases[release] === seq && before.releases[release]) return earlier[before.releases[release] - 1];
    if (current.commit_seq === seq) return earlier[before.current.commit_seq - 1];
    // An older download follows its own last build. Another download may have the same bytes.
    const downloadOf = ({ commit }: Logged) => commit.parts?.run_id ?? commit.raw[0]?.key;
    return earlier.findLast((other) => isOfSameBytes(other, logged) && downloadOf(other) === downloadOf(logged));
  }

  /** Whether a file gives way to an earlier edition of itself, though nobody accepted that for it or for its parent. */
  private goesBack(logged: Logged, earlier: Logged[]) {
    const replaced = this.replacedBy(logged, earlier);
    if (!replaced || !this.shareSlot(replaced, logged)) return false;
    const numberOf = (body: string) => this.agency.editions.get(body).number;
    const isOlder = logged.bodies.some((body, at) => numberOf(body) < numberOf(replaced.bodies[at]));
    const judges = logged.commit.table_of ? this.logs.jobs : [logged];
    return this.agency.shape.hasDates && isOlder && !judges.some(({ run }) => run.input.accept);
  }

  /** Whether it repeats the last table of its release, which was withdrawn. Its bytes may differ in a sibling's rows. */
  private revives(logged: Logged, slot: Logged[], earlier: Logged[]) {
    const lastNew = slot.findLast(
      (one, at) => one.commit.kind === 'batch' || !slot.slice(0, at).some((other) => isOfSameBytes(one, other)),
    );
    const last = slot.findLast((other) => isOfSameBytes(other, lastNew));
    const withdrawal = earlier.findLast(
      ({ commit, run }) => commit.kind === 'withdraw' && run.input.withdraw.seq === lastNew?.commit.seq,
    );
    const isAskedFor = logged.run.input.force || earlier.some(({ commit }) => commit.kind === 'restart');
    return withdrawal && last.commit.seq < withdrawal.commit.seq && last.table === logged.table && !isAskedFor;
  }

  /** A table follows its parent's downloads in the parent's order, in which a replay keeps its download's place. */
  private followsParent(logged: Logged, slot: Logged[]) {
    const before = slot.findLast(({ commit }) => commit.kind === 'batch');
    if (!before || !this.agency.shape.hasTables) return true;
    const placesOf = (own: Logged) =>
      this.logs.jobs
        .filter((other) => isOfSameBytes(other, own))
        .map(({ commit }) => commit.download_order ?? commit.seq);
    return Math.max(...placesOf(logged)) >= Math.min(...placesOf(before));
  }
}
