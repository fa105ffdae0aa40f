import { describeProblem, type Wording } from '../../lambdas/advice.ts';
import { isWrongCall } from '../../lambdas/errors.ts';
import type { Failure } from '../../lambdas/lake/audit.ts';
import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import type { DatasetSummary, Summary } from '../../lambdas/steps/summarise.ts';
import { counted, excerpt } from '../../lambdas/text.ts';
import type { BatchResult } from '../../lambdas/workflow/state.ts';
import { columnsByPartLines } from './columns-by-part.ts';
import { printTable } from './output.ts';

/** More batches than this are summed up in one line. */
const MAX_BATCH_LINES = 12;

export function printSummary({ datasets }: Summary): void {
  printTable(datasets.flatMap(linesOf));
}

export function printErrors({ datasets, remarks = [] }: Summary, wording?: Wording): void {
  for (const remark of remarks) console.error(remark);
  for (const dataset of datasets) {
    for (const { status, error, release } of failuresOf(dataset)) {
      console.error(
        `${datasetId(dataset)}: ${status}: ${release ? `release ${release}: ` : ''}${describeProblem(error, wording)}`,
      );
      for (const line of columnsByPartLines(error)) console.error(line);
    }
  }
}

export function failuresOf(dataset: DatasetSummary): { status: string; error: Failure; release: string | undefined }[] {
  // The dataset's own error is that of its first bad batch.
  const first = dataset.batches.find(({ status }) => status === 'failed' || status === 'quarantined');
  return [{ ...first, ...dataset }, ...dataset.batches].flatMap(({ status, error, source_release_id }) =>
    error ? { status, error, release: source_release_id ?? undefined } : [],
  );
}

export function exitCodeOf(errors: Pick<Failure, 'code'>[]): number {
  if (errors.length === 0) return 0;
  return errors.every(isWrongCall) ? 2 : 1;
}

function linesOf(dataset: DatasetSummary): string[][] {
  const { merged, withdrew } = dataset;
  const id = datasetId(dataset);
  if (dataset.waits_for) return [[id, 'waiting', '', `for ${dataset.waits_for.join(', ')}`]];
  const lines = dataset.batches.length > 0 || !(merged ?? withdrew) ? batchLines(dataset) : [];
  if (withdrew)
    lines.push([id, 'withdrawn', '', withdrew.source_release_id, merged ? '' : `${withdrew.current} is current`]);
  const changes = merged?.changes ? describeChanges(merged.changes) : '';
  if (merged) lines.push([id, 'merged', counted(merged.rows, 'row'), merged.source_release_id, changes]);
  return lines;
}

/** After an edit, a run rebuilds a release and then finds its source unchanged. "Unchanged" would deny the rebuild. */
function batchesToShow({ batches }: DatasetSummary): BatchResult[] {
  const published = new Set(
    batches.filter(({ status }) => status === 'published').map((batch) => batch.source_release_id),
  );
  return batches.filter(({ status, source_release_id }) => status !== 'unchanged' || !published.has(source_release_id));
}

function batchLines(dataset: DatasetSummary): string[][] {
  const { status, rows } = dataset;
  const batches = batchesToShow(dataset);
  const id = datasetId(dataset);
  const isWhole = batches.some((batch) => batch.status === status);
  if (isWhole && batches.length <= MAX_BATCH_LINES) return batches.map((batch) => [id, ...describeBatch(batch)]);
  const published = batches.filter((batch) => batch.status === 'published').length;
  if (published > 0)
    return [
      [
        id,
        status,
        batches.some(({ is_raw }) => is_raw) ? 'raw' : counted(rows, 'row'),
        `${published} of ${batches.length} batches published`,
      ],
    ];
  return [[id, status, '', status === 'unchanged' && batches.length === 0 ? 'no new window yet' : '']];
}

function describeBatch(batch: BatchResult): string[] {
  const { status, rows, source_release_id, revised, changes, new_columns, duplicates_removed: duplicates } = batch;
  const remarks = [
    batch.not_current && 'not current',
    revised && 'silent revision',
    changes && describeChanges(changes),
    duplicates && `${counted(duplicates, 'duplicate')} removed`,
    new_columns && `new: ${excerpt(new_columns.join(', '), 80)}`,
  ].filter(Boolean);
  const hasTable = status === 'published' || status === 'unchanged';
  const size = batch.is_raw ? 'raw' : hasTable ? counted(rows, 'row') : '';
  return [status, batch.tables ? counted(batch.tables, 'table') : size, source_release_id ?? '', remarks.join('; ')];
}

export const describeChanges = (changes: NonNullable<BatchResult['changes']>): string =>
  (['added', 'removed', 'changed'] as const)
    .map((kind) => `${changes[kind].toLocaleString('en-US')} ${kind}`)
    .join(', ');
