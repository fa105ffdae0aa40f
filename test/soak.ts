// Simulated schedules, fuzzed inputs and aged releases, as many and for as long as asked, and then a large deployment to
// the emulator. It reports each broken promise or hang as it comes, and fails at the end.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { brokenPromises } from './ageing/tally.ts';
import * as crosstabs from './crosstab/trial.ts';
import { TARGETS } from './fuzz/targets.ts';
import { AGEING, CROSSTABS, Worker, type Job } from './soak/worker.ts';

const { values } = parseArgs({
  options: {
    'skip-deployment': { type: 'boolean' },
    minutes: { type: 'string', default: '15' },
    schedules: { type: 'string', default: '20000' },
    inputs: { type: 'string', default: '100000' },
    releases: { type: 'string', default: '5000' },
    crosstabs: { type: 'string', default: '2000' },
    processes: { type: 'string', default: String(Math.min(availableParallelism(), 4)) },
    seed: { type: 'string', default: String(randomInt(1e9)) },
  },
});
const { 'skip-deployment': skipsDeployment, ...numbers } = values;
const options = Object.fromEntries(Object.entries(numbers).map(([name, text]) => [name, Number(text)]));
for (const [name, value] of Object.entries(options)) if (!(value >= 0)) throw new Error(`--${name} takes a number.`);

const SCHEDULES = 'Schedules';
const WITH_DUCKDB = 'Schedules with DuckDB';

/** The inputs, in turn with the schedules, and then schedules without end. */
function* jobs(): Generator<Job, never> {
  let seed = options.seed;
  for (let inputs = 0; ; inputs += 1000) {
    yield { name: WITH_DUCKDB, seed: seed++, count: 2, withDuckDb: true };
    for (const count of [100, 58]) yield { name: SCHEDULES, seed: seed++, count };
    for (const history of ['iceberg', 'on_read'] as const) yield { name: SCHEDULES, seed: seed++, count: 20, history };
    yield { name: SCHEDULES, seed: seed++, count: 20, hasSeveral: true };
    yield { name: WITH_DUCKDB, seed: seed++, count: 3, isDiamond: true };
    yield { name: SCHEDULES, seed: seed++, count: 20, themes: ['prunes'] };
    // Each source takes a seed of its own.
    yield { name: AGEING, seed, count: 6 };
    yield { name: AGEING, seed, count: 1, crosstabs: true };
    yield { name: CROSSTABS, seed, count: 25 };
    seed += 25;
    if (inputs >= options.inputs) continue;
    for (const [name, { share }] of Object.entries(TARGETS)) yield { name, seed: seed++, count: share * 10 };
  }
}

const totals = new Map<string, { done: number; cpuMs: number; counts: Record<string, number> }>();
const doneOf = (names: string[]) => names.reduce((sum, name) => sum + (totals.get(name)?.done ?? 0), 0);
const progress = () => ({
  schedules: doneOf([SCHEDULES, WITH_DUCKDB]),
  inputs: doneOf(Object.keys(TARGETS)),
  releases: totals.get(AGEING)?.counts.releases ?? 0,
  crosstabs: doneOf([CROSSTABS]),
});

/** So many are likely one fault, met again and again. */
const MAX_FAULTS = 20;
const faults: string[] = [];

async function work(at: number, queue: Generator<Job, never>, until: number) {
  const hasEnough = () => Object.entries(progress()).every(([name, done]) => done >= options[name]);
  while (Date.now() < until || !hasEnough()) {
    const job = queue.next().value;
    const done = await workers[at].do(job).catch((error: Error) => {
      console.error(`\n${error.message}`);
      faults.push(JSON.stringify(job));
    });
    if (!done) {
      if (faults.length >= MAX_FAULTS) return;
      await workers[at].end();
      workers[at] = new Worker(temporary);
      continue;
    }
    const { counts, cpuMs } = done;
    const total = totals.get(job.name) ?? { done: 0, cpuMs: 0, counts: {} };
    for (const [name, count] of Object.entries(counts)) total.counts[name] = (total.counts[name] ?? 0) + count;
    totals.set(job.name, { ...total, done: total.done + job.count, cpuMs: total.cpuMs + cpuMs });
  }
}

function report() {
  for (const [name, { done, cpuMs, counts }] of totals) {
    console.log(`\n${name}: ${done}, at ${(cpuMs / done).toFixed(1)} ms of CPU each`);
    for (const what of Object.keys(counts).sort()) console.log(`${String(counts[what]).padStart(12)}  ${what}`);
  }
}

console.log(
  `Soaking for at least ${options.minutes} minutes in ${options.processes} processes, with --seed ${options.seed}`,
);
// Every schedule makes dozens of tiny files, which are cheaper in memory.
const temporary = mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'landfall-soak-'));
const workers = Array.from({ length: options.processes }, () => new Worker(temporary));
const ticker = setInterval(() => console.error(progress()), 60_000);
try {
  const [queue, until] = [jobs(), Date.now() + options.minutes * 60_000];
  await Promise.all(workers.map((_, at) => work(at, queue, until)));
  report();
  if (faults.length > 0) throw new Error(`These jobs failed:\n${faults.join('\n')}`);
  const broken = brokenPromises(totals.get(AGEING)?.counts ?? {});
  if (broken.length > 0) throw new Error(`${AGEING}: ${broken.join('; ')}.`);
  const unmet = crosstabs.brokenPromises(totals.get(CROSSTABS)?.counts ?? {});
  if (unmet.length > 0) throw new Error(`${CROSSTABS}: ${unmet.join('; ')}.`);
  const { schedules, inputs, releases } = progress();
  console.log(
    `\nPassed ${schedules} schedules, ${inputs} inputs, ${releases} aged releases and ${doneOf([CROSSTABS])} cross-tabs.`,
  );
} catch (error) {
  console.error(`\n${(error as Error).message}`);
  process.exitCode = 1;
} finally {
  clearInterval(ticker);
  await Promise.all(workers.map((worker) => worker.end()));
  rmSync(temporary, { recursive: true, force: true });
}

if (!process.exitCode && !skipsDeployment) {
  const env = { ...process.env, LANDFALL_SOAK: '1' };
  process.exitCode = spawnSync('npx', ['vitest', 'run', '--project', 'aws'], { env, stdio: 'inherit' }).status ?? 1;
}
