import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipelineError } from '../../lambdas/errors.ts';
import { CommitLog } from '../../lambdas/lake/commit-log.ts';
import { withTables } from '../../lambdas/lake/contents.ts';
import { keysUnder } from '../../lambdas/lake/list-keys.ts';
import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import { withScratch } from '../../lambdas/scratch.ts';
import type { Summary } from '../../lambdas/steps/summarise.ts';
import { counted } from '../../lambdas/text.ts';
import type { Input } from '../../lambdas/workflow/input.ts';
import { targetFlags } from '../cli/options.ts';
import { alignedLines, printJson } from '../cli/output.ts';
import { SILENT, withProgress } from '../cli/progress.ts';
import { printErrors, printSummary } from '../cli/summary.ts';
import type { Target } from '../cli/target.ts';
import { openFolder } from '../local/open-folder.ts';
import { makePlan } from '../plan/make-plan.ts';
import { planText } from '../plan/text.ts';
import { withQuery } from '../query/engine.ts';
import { readableLines } from '../query/readable.ts';
import { reportPage } from '../report/page.ts';
import { programWords, wordingOf } from '../cli/wording.ts';
import { viewpointOf } from '../status/viewpoint.ts';
import { startAgency } from './agency.ts';
import { prepareDemoStore, REPORT_NAME } from './demo-store.ts';
import { SCENES } from './scenes.ts';

/** Just after the one day that the synthetic API has events for. */
const DEMO_NOW = Date.parse('2026-08-06T00:00:00Z');

const CLOSING_QUERY =
  'SELECT source_release_id, count(DISTINCT occupation) AS occupations, sum(employment) AS employed FROM example__wages__history GROUP BY 1 ORDER BY 1';

export async function runDemo({ store, json }: { store: string; json?: boolean }): Promise<void> {
  const say = json ? console.error : console.log;
  const agency = await startAgency();
  try {
    const manifest = await prepareDemoStore(store, agency.origin);
    const bare = await fetch(`${agency.origin}/tables.html`);
    say(
      `Landfall demo. All data is synthetic, from an agency at ${agency.origin} that answers a bare client with ${bare.status}.`,
    );

    // A mirror is asked directly, even where the machine has a proxy.
    const mirrors = new Map([[agency.origin, agency.origin]]);
    const runs: Summary[] = [];
    for (const [at, scene] of SCENES.entries()) {
      say(`\n${at + 1}. ${scene.caption}`);
      await scene.change?.(agency);
      const target = openFolder({ manifest, store, now: DEMO_NOW + at * 100, mirrors });
      const summary = await withProgress((listener) => target.execute(scene.input, listener));
      if (!json) printSummary(summary);
      printErrors(summary, wordingOf({ manifest, store }));
      if (summary.datasets.some(({ status }) => status !== scene.ends))
        throw pipelineError('demo_failed', `Step ${at + 1} of the demo should have ended ${scene.ends}.`);
      runs.push(summary);
      if (scene.query) say(`\n${await resultOf(scene.query, target)}`);
      if (scene.edit)
        say(`\n${scene.edit.caption} ${scene.edit.sql}\n\n${await planOf(scene.edit.sql, scene.input, target)}`);
    }
    const target = openFolder({ manifest, store });
    const report = join(store, REPORT_NAME);
    const datasets = await withTables(target.objects, (await target.manifest()).datasets);
    const remark = 'A demo: all data is synthetic.';
    const page = await reportPage(target.objects, datasets, { ...viewpointOf({ manifest, store }), remark });
    await writeFile(report, page);
    say((await whereItLanded(target, store)).join('\n'));
    say(`\nOpen the report in a browser: ${report}`);
    say(`\nBoth releases of the wages are one table to query:\n  ${demoCommand(`query "${CLOSING_QUERY}"`, store)}\n`);
    say(await resultOf(CLOSING_QUERY, target));
    if (json) printJson({ store, manifest, report, runs });
  } finally {
    agency.close();
  }
}

async function resultOf(sql: string, target: Target): Promise<string> {
  const { datasets } = await target.manifest();
  const lines = await withScratch((scratch) => withQuery({ sql, target, datasets }, scratch, readableLines));
  return lines.join('\n');
}

/** What `landfall plan` would print if the input's datasets had this SQL. */
async function planOf(sql: string, input: Input, target: Target): Promise<string> {
  const written = await target.manifest();
  const datasets = written.datasets.map((entry) =>
    input.datasets?.includes(datasetId(entry)) ? { ...entry, sql } : entry,
  );
  const request = { manifest: { ...written, datasets }, input, now: Date.now() };
  return planText(await makePlan(request, target, SILENT), { flags: '' });
}

const PLACES = {
  'raw/': 'every response, as it was served',
  'receipts/': 'where and when each came from',
  'data/': 'validated tables',
  'snapshots/': "the API's windows, merged",
  'iceberg/': 'every release of the wages, as one Iceberg table',
  'commits/': 'the log: a table is published when its commit exists',
  'current/': 'each current table, at a path that never changes',
  'quarantine/': 'why a batch was refused',
  'audit/': 'every attempt',
};

function demoCommand(command: string, store: string): string {
  const target = { manifest: join(store, 'manifest.yaml'), store };
  const landfall = process.env.npm_lifecycle_event ? 'npx landfall' : programWords();
  return `${landfall} ${command}${targetFlags(target)}`;
}

async function whereItLanded({ objects }: Target, store: string): Promise<string[]> {
  const places: string[][] = [];
  for (const [prefix, meaning] of Object.entries(PLACES)) {
    const files = await keysUnder(objects, prefix);
    places.push([`  ${objects.locate(prefix)}`, counted(files.length, 'file'), meaning]);
  }
  const commands = ['status', 'export example/wages', 'audit example/events'].map(
    (command) => `  ${demoCommand(command, store)}`,
  );
  const wages = await new CommitLog(objects, { source_name: 'example', dataset_name: 'wages' }).latest();
  const files = wages?.files.map(({ key }) => `  ${objects.locate(key)}`) ?? [];
  return [
    '\nWhere everything landed:',
    ...alignedLines(places),
    '\nThe current wages table, as CSV and Parquet, and its descriptor:',
    ...files,
    '\nTo look around:',
    ...commands,
  ];
}
