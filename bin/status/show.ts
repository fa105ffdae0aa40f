import pMap from 'p-map';
import { commandLine } from '../../lambdas/advice.ts';
import { formatDuration } from '../../lambdas/clock.ts';
import { type Failure, isInFuture } from '../../lambdas/lake/audit.ts';
import { isTableless, tableForm } from '../../lambdas/lake/commit.ts';
import type { KnownDataset } from '../../lambdas/lake/health.ts';
import { catalogTableName, datasetId } from '../../lambdas/manifest/dataset-names.ts';
import { excerpt, listed } from '../../lambdas/text.ts';
import { columnsByPartLines } from '../cli/columns-by-part.ts';
import { openDatasets } from '../cli/open-target.ts';
import type { TargetOptions } from '../cli/options.ts';
import { printJson, printTable } from '../cli/output.ts';
import { withReport } from '../cli/refusals.ts';
import { sqlIdentifier } from '../query/identifiers.ts';
import { type Condition, conditionOf } from './condition.ts';
import { type Finding, findingsOf, isStale, isWorthShowing, needsAttention, waitsFor } from './findings.ts';
import { groupFindings } from './groups.ts';
import { type Viewpoint, viewpointOf } from './viewpoint.ts';
import { BIDI_CONTROLS, codePoint } from './wording.ts';

type Locate = (key: string) => string;

/** What `status --json` says of how a dataset's last run ended. */
interface LastRun {
  status: string;
  error: Failure | undefined;
  run_id: string | null;
  last_run_at: string | null;
}

/** What `status --json` says of the table that readers get. */
interface TableStatus {
  source_release_id: string | null;
  rows: number | null;
  /** Under `merge: on_read`, `rows` counts every stored version of a key. */
  rows_are_versions: boolean;
  watermark: string | null;
  /** The watermark of the table that readers see, which is behind while windows are unmerged. */
  complete_up_to: string | null;
  unmerged_windows: number;
  /** Set while a restart has not caught up. */
  catch_up_to: string | null;
  withdrawn_commits: number[];
  files: string[];
}

interface Status extends LastRun, TableStatus {
  source_name: string;
  dataset_name: string;
  description: string | null;
  owner: string | null;
  missing_releases: string[];
  /** The inputs that keep it from being built. */
  waits_for: string[];
  new_data_at: string | null;
  stale: boolean;
  needs_attention: boolean;
  findings: Finding[];
}

interface Row {
  dataset: KnownDataset;
  findings: Finding[];
  status: Status;
}

export async function showStatus(names: string[], options: TargetOptions & { json?: boolean }): Promise<void> {
  const [{ objects }, chosen, caveat, all] = await openDatasets(options, names);
  const view = viewpointOf(options);
  const conditions = await pMap(chosen, (dataset) => conditionOf(objects, dataset, view.now, all), { concurrency: 8 });
  const rows = conditions.flatMap((condition): Row[] => {
    const status = statusOf(condition, view, (key) => objects.locate(key));
    return isWorthShowing(condition, status.findings)
      ? [{ dataset: condition.dataset, findings: status.findings, status }]
      : [];
  });
  const datasets = rows.map(({ status }) => status);
  if (options.json) printJson({ datasets });
  else {
    printStatus(datasets, view.now);
    printFindings(rows, view);
  }
  if (caveat) console.error(caveat);
  // `status` has done its job when it reports a failed dataset, but not when it cannot read a record.
  if (conditions.some(({ damage }) => damage)) process.exitCode = 1;
}

function statusOf(condition: Condition, view: Viewpoint, locate: Locate): Status {
  const { dataset, freshness } = condition;
  const findings = findingsOf(condition, view);
  return {
    source_name: dataset.source_name,
    dataset_name: dataset.dataset_name,
    description: dataset.description ?? null,
    owner: dataset.owner ?? null,
    ...lastRunOf(condition, findings, view.now),
    ...tableStatusOf(condition, locate),
    missing_releases: condition.gaps ?? [],
    waits_for: findings.some(({ state }) => state === 'waiting') ? waitsFor(condition) : [],
    new_data_at: freshness?.newDataAt ?? null,
    stale: isStale(condition, view.now),
    needs_attention: findings.some(needsAttention),
    findings,
  };
}

function lastRunOf(condition: Condition, findings: Finding[], now: number): LastRun {
  const { dataset, head } = condition;
  const { last, refusal } = condition.failedParent ?? condition;
  const isActive = dataset.enabled !== false && !dataset.retired;
  const standing = findings.find(({ state }) => ['retired', 'damaged', 'waiting'].includes(state))?.state;
  const ended = last?.status ?? (head ? 'published' : 'never_run');
  return {
    status: standing ?? (isActive ? ended : 'disabled'),
    error: isActive && last?.error ? withReport(last.error, refusal) : undefined,
    run_id: last?.run_id ?? null,
    last_run_at: last && !isInFuture(last.started_at, now) ? last.started_at : null,
  };
}

function tableStatusOf({ head, origin }: Condition, locate: Locate): TableStatus {
  const { current, watermark = null, unmerged = 0, catch_up_to = null, withdrawn = [] } = head ?? {};
  return {
    source_release_id: current?.source_release_id ?? null,
    rows: current && !isTableless(current) ? current.rows : null,
    rows_are_versions: current !== undefined && tableForm(current) === 'history',
    watermark,
    complete_up_to: origin?.watermark ?? null,
    unmerged_windows: unmerged,
    catch_up_to,
    withdrawn_commits: withdrawn,
    files: (current?.raw_files ?? current?.files ?? []).map(({ key }) => locate(key)),
  };
}

function printStatus(datasets: Status[], now: number): void {
  const ago = (time: string | null): string =>
    time ? `${formatDuration(Math.max(1000, now - Date.parse(time))).replace(/\.\d/, '')} ago` : '-';
  const also = ({ findings }: Status): string =>
    findings.map(({ state }) => (['unmerged', 'restarting', 'behind'].includes(state) ? ` (${state})` : '')).join('');
  printTable([
    ['DATASET', 'STATUS', 'LAST RUN', 'NEW DATA', 'ROWS', 'RELEASE'],
    ...datasets.map((dataset) => [
      datasetId(dataset),
      dataset.status.replace('_', ' ') + also(dataset),
      ago(dataset.last_run_at),
      `${ago(dataset.new_data_at)}${dataset.stale ? ' (stale)' : ''}`,
      `${dataset.rows?.toLocaleString('en-US') ?? '-'}${dataset.rows_are_versions ? ' versions' : ''}`,
      dataset.complete_up_to ? `up to ${dataset.complete_up_to}` : (dataset.source_release_id ?? '-'),
    ]),
  ]);
}

function printFindings(rows: Row[], view: Viewpoint): void {
  for (const { dataset } of rows.filter(({ status }) => status.rows_are_versions)) {
    const count = commandLine(['query', `SELECT count(*) FROM ${sqlIdentifier(catalogTableName(dataset))}`], view);
    console.log(`\n${datasetId(dataset)} keeps every version of a row. To count the rows that readers get:`);
    console.log(`    ${count}`);
  }
  for (const { members, finding } of groupFindings(rows)) {
    const { owner } = members[0].dataset;
    const names = listed(
      members.map(({ dataset }) => datasetId(dataset)),
      6,
    );
    console.log(`\n${names}: ${finding.state}${owner ? ` (owner: ${plain(owner, 200)})` : ''}`);
    for (const message of finding.messages) console.log(`  ${plain(message)}`);
    for (const line of columnsByPartLines(finding)) console.log(line.replace(BIDI_CONTROLS, spelt));
    for (const { when, command } of finding.remedies) console.log(`  ${when}:\n    ${command}`);
  }
}

const spelt = (control: string): string => `<${codePoint(control)}>`;

/** No line break or escape in a source's words may pass for a line of ours, and no override may reverse a line. */
const plain = (text: string, length = Infinity): string => excerpt(text, length).replace(BIDI_CONTROLS, spelt);
