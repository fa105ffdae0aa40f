import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseHTML } from 'linkedom';
import pMap from 'p-map';
import { beforeAll, expect, test } from 'vitest';
import { runLocally } from '../../../bin/local/loop.ts';
import { hostSlotsIn } from '../../../lambdas/adapters/local/tables.ts';
import { CommitLog } from '../../../lambdas/lake/commit-log.ts';
import { newRunId } from '../../../lambdas/steps/plan.ts';
import { CLI } from '../../support/cli.ts';
import { parseManifest } from '../../support/manifest.ts';
import { MemoryStore } from '../../support/memory-store.ts';
import { SITUATIONS } from './situations.ts';

/** Runs a line as a shell would, by default in a folder that has neither the manifest nor the store. */
export const paste = (line, cwd = tmpdir()) =>
  new Promise((resolve) => {
    execFile('sh', ['-c', line], { cwd }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });

const statusIn = (statuses, name) => statuses.find(({ dataset_name }) => dataset_name === name);

const SILENT = { planned() {}, progress() {}, notice() {} };

/**
 * Brings about every situation, one dataset for each of its commands, and then pastes that command.
 * `open()` gives the place: `objects`, `checkpoints`, `folder`, the `flags` that name it there, and `deploy(manifest)`.
 */
export function followEveryAdvice(source, open) {
  const cases = Object.entries(SITUATIONS).flatMap(([name, situation]) =>
    situation.ways.map((way, at) => ({ name: `${name}_${at + 1}`, situation, way, at })),
  );
  const entries = new Map(
    cases.map(({ name, situation }) => [
      name,
      source.entry('agency', name, { primary_key: ['id'], ...situation.fields }),
    ]),
  );
  const manifest = () => ({ datasets: [...entries.values()] });
  const pasted = new Map();
  let place, statuses, printed, report, afterwards;
  const landfall = (words) => paste(`node '${CLI}' ${words} ${place.flags}`, place.folder);

  function handleOn(name) {
    const { objects, checkpoints } = place;
    const it = {
      objects,
      id: `agency/${name}`,
      url: entries.get(name).dataset_url,
      log: new CommitLog(objects, entries.get(name)),
      serve: (route, path = '') => ((source.routes[`/${name}.csv${path}`] = route), it),
      edit: (fields) => (entries.set(name, { ...entries.get(name), ...fields }), it),
      /** The real steps on the place's own storage, with a clock that is `shift` ahead. */
      run(input = {}, { shift = 0, ...services } = {}) {
        const clock = { now: () => Date.now() + shift, sleep: async () => {} };
        const written = JSON.stringify({ datasets: [entries.get(name)] });
        const request = {
          input: { datasets: [`agency/${name}`], ...input },
          manifest: parseManifest(written, 'manifest.yaml'),
        };
        const network = { mirrors: new Map() };
        const hostSlots = hostSlotsIn(new MemoryStore());
        const shared = { objects, checkpoints, hostSlots, network, clock, deadline: Infinity, ...services };
        return runLocally({ ...request, runId: newRunId(clock.now()), now: clock.now() }, shared, SILENT);
      },
    };
    return it;
  }

  beforeAll(async () => {
    place = await open();
    for (const { name, situation } of cases) await situation.arrange(handleOn(name));
    await place.deploy(manifest());
    statuses = JSON.parse((await landfall('status --json')).stdout).datasets;
    printed = (await landfall('status')).stdout;
    await landfall('report --out report.html');
    report = parseHTML(readFileSync(join(place.folder, 'report.html'), 'utf8')).document;

    for (const { name, way } of cases) await way.first?.(handleOn(name));
    await place.deploy(manifest());
    const follow = async ({ name, way, at }) => {
      pasted.set(name, await paste(statusIn(statuses, name).findings[0]?.remedies[at]?.command ?? 'false'));
      await way.after?.(handleOn(name));
    };
    await pMap(cases, follow, { concurrency: 3 });
    afterwards = JSON.parse((await landfall('status --json')).stdout).datasets;
  }, 1_200_000);

  test('status, its JSON and the report give the same commands, and every item that needs attention has one', () => {
    const findings = statuses.flatMap((status) => status.findings);
    const commands = findings.flatMap(({ remedies }) => remedies.map(({ command }) => command)).sort();
    expect(findings.filter(({ state, remedies }) => state !== 'notice' && remedies.length === 0)).toEqual([]);
    expect(printed.match(/(?<=^ {4}).*landfall\.js.*/gm).sort()).toEqual(commands);
    expect([...report.querySelectorAll('#attention .command')].map((node) => String(node.textContent)).sort()).toEqual(
      commands,
    );
  });

  test('no command anywhere in them lacks its target, not even in the message of an earlier attempt', () => {
    const everything = [printed, JSON.stringify(statuses), report.body.textContent].join('\n');
    const bare = /landfall(?:\.js)? \w+ agency\/\w+(?![\w .:/-]*? --(stack|manifest) ).*/g;
    expect(everything.match(bare)).toBeNull();
  });

  test.each(cases)('$name: the command works when pasted, and the item clears', async ({ name, situation, way }) => {
    const { findings } = statusIn(statuses, name);
    const [{ state, messages, remedies }] = findings;
    expect([state, remedies.length]).toEqual([situation.state, situation.ways.length]);
    expect(messages.join(' ')).toMatch(situation.says ?? '');
    // Whatever else needs attention in this dataset has the same commands, so this covers them too.
    for (const other of findings.filter((finding) => finding.state !== 'notice'))
      expect(other.remedies).toEqual(remedies);

    expect(pasted.get(name)).toMatchObject({ code: 0, ...way.result });
    const status = statusIn(afterwards, name);
    expect(status.findings.filter((finding) => finding.state !== 'notice')).toEqual([]);
    expect(status.findings[0]?.messages[0] ?? '').toMatch(way.notice ?? '');
    const { files, rows } = await handleOn(name).log.latest();
    const table = Buffer.from((await place.objects.get(files[0].key)).bytes).toString();
    expect(way.table ? table : rows).toBe(way.table ?? way.rows);
  });
}
