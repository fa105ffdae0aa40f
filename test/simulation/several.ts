// Parts and tables, under the same faults and races as one file, and held to the same five promises.
import { hash } from 'node:crypto';
import fc from 'fast-check';
import type { Product } from './build.ts';
import { insist } from './insist.ts';
import { FAULTS, Scheduler } from './scheduler.ts';
import { EPOCH, HOUR, oneOf, ORIGIN, SECRET } from './source.ts';
import { HICCUPS, World } from './world.ts';

const PARTS = ['al', 'az'];
const MONTHS = ['2026-05', '2026-06', '2026-07'];
const BROKEN = 'id,value\nten,no integer\n';

/** `loose` takes any download, and `strict` refuses a broken one, so the two tables' logs come apart. */
const STRICT = { columns: { id: { type: 'integer' } } };
const TABLES = { loose: { columns: { id: { type: 'string' } } }, strict: STRICT };

/** One file for each part and month. Every edition has bytes of its own. */
class Agency {
  readonly files = new Map<string, string>();
  readonly parts: string[];
  months = 1;
  private editions = 0;

  constructor(readonly shape) {
    this.parts = shape.hasParts ? PARTS : ['all'];
    for (const month of MONTHS) for (const part of this.parts) this.revise(month, part);
  }

  get entry() {
    const { hasParts, hasTables, hasCalendar } = this.shape;
    return {
      source_name: 'agency',
      dataset_name: 'jobs',
      dataset_url: `${ORIGIN}/${hasCalendar ? '{release}' : MONTHS[0]}/${hasParts ? '{state}' : 'all'}`,
      expected_format: 'csv',
      request: { auth: { type: 'query', name: 'key', secret: 'KEY' }, ...(hasParts && { for_each: { state: PARTS } }) },
      retry: { initial_delay: '0s' },
      ...(hasTables ? { tables: TABLES } : STRICT),
      ...(hasCalendar && { release: { every: 'month', from: MONTHS[0] } }),
    };
  }

  get newest() {
    return MONTHS[this.months - 1];
  }

  answer(url: URL, asked) {
    const body = MONTHS.slice(0, this.months).includes(url.pathname.split('/')[1]) && this.files.get(url.pathname);
    if (!body) return { status: 404, headers: {}, body: '' };
    const headers = this.shape.hasEtags ? { etag: `"${hash('md5', body)}"` } : {};
    const isKnown = headers.etag && asked['if-none-match'] === headers.etag;
    return isKnown ? { status: 304, headers, body: '' } : { status: 200, headers, body };
  }

  change(change: string, pick: number) {
    const part = oneOf(this.parts, pick);
    if (change === 'break') this.files.set(`/${this.newest}/${part}`, BROKEN);
    else if (change === 'add' && this.shape.hasCalendar) this.months = Math.min(this.months + 1, MONTHS.length);
    else this.revise(this.newest, part);
  }

  mend() {
    for (const [path, body] of this.files) if (body === BROKEN) this.revise(...path.split('/').slice(1));
  }

  tableOf(bodies: string[]) {
    if (!this.shape.hasParts) return bodies[0];
    return `_part,id,value\n${bodies.map((body, at) => `${PARTS[at]},${body.split('\n')[1]}\n`).join('')}`;
  }

  private revise(month: string, part: string) {
    this.files.set(`/${month}/${part}`, `id,value\n${(this.editions += 1)},${month} ${part}\n`);
  }
}

class Promises {
  readonly logs = new Map<string, any[]>();
  private readonly answers: any[] = [];
  private readonly latest = new Map<string, number>();

  constructor(
    private readonly bucket,
    private readonly agency: Agency,
  ) {}

  answered(answer) {
    const numbered = { ...answer, headers: { ...answer.headers, 'x-answer': String(this.answers.length) } };
    this.answers.push(numbered);
    return numbered;
  }

  shown(text: string, where: string) {
    insist(
      ![SECRET, encodeURIComponent(SECRET)].some((form) => text.includes(form)),
      'Promise 5',
      `the secret is in ${where}`,
    );
  }

  objectChanged(key: string, existed: boolean) {
    const text = this.bucket.text(key);
    this.shown(`${key} ${text}`, key);
    const [prefix, , name] = key.replace(/\.json$/, '').split('/');
    if (['raw', 'receipts', 'commits', 'data'].includes(prefix))
      insist(!existed, 'Promise 2', `${key} was overwritten`);
    if (prefix === 'raw') {
      const receipts = this.bucket.keysUnder(key.replace(/^raw/, 'receipts').replace(/[^/]+$/, hash('sha256', text)));
      const answers = receipts.map((each) => this.answers[JSON.parse(this.bucket.text(each)).headers['x-answer']]);
      insist(
        answers.some(({ body, isCut }) => body === text && !isCut),
        'Promise 2',
        `${key} has no receipt`,
      );
    }
    if (prefix === 'commits') this.committed(JSON.parse(text));
    if (prefix === 'latest') {
      const { seq, files } = JSON.parse(text);
      insist(seq > (this.latest.get(name) ?? 0), 'Promise 3', `latest of ${name} went back to ${seq}`);
      insist(
        files.length > 0 && files[0].key === this.logs.get(name)[seq - 1].current.files[0].key,
        'Promise 1',
        `latest of ${name} is not its commit`,
      );
      this.latest.set(name, seq);
    }
  }

  checkpointIs({ seq }, dataset: string) {
    const name = dataset.split('/')[1];
    const reached = this.agency.shape.hasTables && name === 'jobs' ? this.logs.get(name).length : this.latest.get(name);
    insist(seq <= reached, 'Promise 3', `the checkpoint of ${name} is ahead, at ${seq}`);
  }

  checkpointsWiped() {}

  bodiesOf({ raw }) {
    return raw.map(({ key }) => this.bucket.text(key));
  }

  private committed(commit) {
    const { dataset_name: name, seq, source_release_id: release } = commit;
    const log = this.logs.get(name) ?? [];
    this.logs.set(name, log);
    insist(log.push(commit) === seq, 'Promise 1', `commit ${seq} of ${name} leaves a gap`);
    const bodies = this.bodiesOf(commit);
    const isInOrder = this.agency.parts.every(
      (part, at) => bodies[at] === BROKEN || bodies[at]?.endsWith(` ${part}\n`),
    );
    insist(
      isInOrder && bodies.length === this.agency.parts.length,
      'Promise 1',
      `commit ${seq} of ${name} lacks a part`,
    );
    if (commit.files.length === 0) return;
    insist(name === 'jobs.loose' || !bodies.includes(BROKEN), 'Promise 1', `commit ${seq} of ${name} is invalid`);
    const table = this.bucket.text(commit.files[0].key);
    insist(
      table === this.agency.tableOf(bodies),
      'Promise 4',
      `commit ${seq} of ${name} is not the table in its raw bytes`,
    );

    // A table follows its parent's downloads in the parent's order, in which a replay keeps its download's place.
    if (commit.kind !== 'batch' || !this.agency.shape.hasTables) return;
    const isSameSlot = (other) => !this.agency.shape.hasCalendar || other.source_release_id === release;
    const placesOf = (own) =>
      this.logs
        .get('jobs')
        .filter((other) => String(this.bodiesOf(other)) === String(this.bodiesOf(own)))
        .map((other) => other.download_order ?? other.seq);
    const before = log.slice(0, -1).findLast((other) => other.kind === 'batch' && isSameSlot(other));
    const isNoOlder = !before || Math.max(...placesOf(commit)) >= Math.min(...placesOf(before));
    insist(isNoOlder, 'Promise 4', `commit ${seq} of ${name} puts older bytes in the place of newer ones`);
  }
}

const INPUTS = [{}, {}, {}, { force: true }, { replay: true }, { replay: true, releases: ['all'] }];

const events = fc.array(
  fc.record({
    /** Otherwise a run that is under way goes on. */
    starts: fc.option(fc.record({ input: fc.constantFrom(...INPUTS), isForOneTable: fc.boolean() }), { freq: 2 }),
    pick: fc.nat(23),
    calls: fc.oneof(fc.nat(40), fc.nat(250), fc.constant(Infinity)),
    fault: fc.option(fc.constantFrom(...FAULTS), { freq: 3 }),
    change: fc.option(fc.constantFrom('revise', 'revise', 'add', 'break'), { freq: 3 }),
    hiccup: fc.option(fc.constantFrom(...HICCUPS), { freq: 2 }),
  }),
  { minLength: 2, maxLength: 8 },
);

const schedules = fc.noBias(
  fc.record({
    shape: fc
      .record({ hasParts: fc.boolean(), hasTables: fc.boolean(), hasCalendar: fc.boolean(), hasEtags: fc.boolean() })
      .filter(({ hasParts, hasTables, hasCalendar }) => hasParts || hasTables || hasCalendar),
    retries: fc.constantFrom(2, 0),
    stepsPerExecution: fc.constantFrom(2000, 2000, 5),
    events,
  }),
);

async function simulate(product: Product, { shape, retries, stepsPerExecution, events }) {
  const agency = new Agency(shape);
  const world = new World(product, agency, undefined);
  const promises = (world.promises = new Promises(world.bucket, agency));
  const scheduler = new Scheduler(product, world);
  const manifest = product.parseManifest(JSON.stringify({ contact: 'a@example.org', datasets: [agency.entry] }), 'm');
  let runs = 0;

  function start(input, dataset = 'agency/jobs') {
    const name = `run ${(runs += 1)}`;
    const request = { input: { datasets: [dataset], ...input }, manifest, now: world.now, stepsPerExecution };
    return scheduler.start(name, { ...request, runId: product.newRunId(world.now, name) }, retries);
  }
  async function advance(actor, calls = Infinity) {
    for (let left = calls; left > 0 && scheduler.nextCall(actor); left--) {
      insist(scheduler.calls < 50_000, 'Progress', `${actor.name} does not end`);
      await scheduler.advance(actor);
    }
  }
  async function runCleanly(input) {
    const actor = await start(input);
    await advance(actor);
    return JSON.parse(world.bucket.text(`runs/${actor.runId}/summary.json`)).datasets.flatMap(
      ({ error }) => error ?? [],
    );
  }
  function requireTruth() {
    const truth = agency.tableOf(agency.parts.map((part) => agency.files.get(`/${agency.newest}/${part}`)));
    for (const name of shape.hasTables ? ['jobs.loose', 'jobs.strict'] : ['jobs']) {
      const { files } = JSON.parse(world.bucket.text(`latest/agency/${name}.json`) ?? '{"files":[{}]}');
      insist(
        world.bucket.text(files[0].key) === truth,
        'Promise 4',
        `a clean run left ${name} without the newest table`,
      );
    }
  }

  try {
    world.now = EPOCH + HOUR;
    for (const { starts, pick, calls, fault, change, hiccup } of events) {
      const dataset = shape.hasTables && starts?.isForOneTable && pick % 2 ? 'agency/jobs.strict' : undefined;
      const actor =
        starts || scheduler.actors.length === 0 ? await start(starts?.input, dataset) : oneOf(scheduler.actors, pick);
      if (hiccup) world.hiccups.push(hiccup);
      await advance(actor, calls);
      if (fault && scheduler.nextCall(actor)) await scheduler.advance(actor, fault);
      if (change) world.changeSource(change, pick);
    }
    for (let turn = 0; scheduler.actors.length > 0; turn++) await advance(oneOf(scheduler.actors, turn), 7);

    world.mendSource();
    // A table that is behind may first meet a broken download, which is refused once.
    const errors = await runCleanly({});
    insist(
      errors.every(({ code }) => shape.hasTables && code === 'type_mismatch'),
      'Progress',
      errors[0]?.message,
    );
    requireTruth();
    const [again] = await runCleanly({});
    insist(!again, 'Progress', `a second clean run failed: ${again?.message}`);
    const landed = (name) => Object.keys(promises.logs.get(name).at(-1).releases).sort().join();
    if (shape.hasTables) insist(landed('jobs.loose') === landed('jobs'), 'Promise 4', 'a table passed over a release');

    const { requests } = world;
    const [refusal] = await runCleanly({ replay: true, ...(shape.hasCalendar && { releases: [agency.newest] }) });
    insist(!refusal || refusal.code === 'type_mismatch', 'Promise 2', `a replay failed: ${refusal?.message}`);
    insist(world.requests === requests, 'Promise 2', 'a replay asked the source');
    requireTruth();
    for (const dataset_name of promises.logs.keys()) {
      const { problems } = await product.verifyDataset(world.bucket, world.checkpoints, {
        source_name: 'agency',
        dataset_name,
      });
      insist(problems.length === 0, 'Verify', problems.join(' '));
    }
  } catch (error) {
    await scheduler.killAll();
    throw new Error([error.message, ...scheduler.trace].join('\n'), { cause: error });
  }
  return { commits: [...promises.logs.values()].flat().length, faults: scheduler.faulted.size };
}

/** Plays seeded schedules. The first failure is shrunk, and thrown with its story. */
export async function searchSeveral(product: Product, { seed, count, shrinks = true }) {
  const counts = { commits: 0, 'runs with faults': 0 };
  const property = fc.asyncProperty(schedules, async (schedule) => {
    const { commits, faults } = await simulate(product, schedule);
    counts.commits += commits;
    counts['runs with faults'] += faults;
  });
  await fc.assert(property, { seed, numRuns: count, endOnFailure: !shrinks, includeErrorInReport: true });
  return counts;
}
