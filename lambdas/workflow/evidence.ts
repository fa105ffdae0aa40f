import { timestamp } from '../clock.ts';
import { noRequests, requestCountsSchema } from '../http/request-stats.ts';
import { type AuditRecord, type Evidence, pageDetailSchema } from '../lake/audit.ts';
import { AuditTrail, writeAudit } from '../lake/audit-trail.ts';
import { healthOf } from '../lake/health.ts';
import type { Context } from './context.ts';
import { type Download, readConverted, readDownload, voidedWalks } from './staging.ts';
import type { State } from './state.ts';

/** What is known of a batch from its requests and raw bodies. */
export function evidenceOf(started_at: string, requests = noRequests(), download?: Download): Evidence {
  const bodies = download?.bodies ?? [];
  const pages = bodies.flatMap((body) => body.page ?? []);
  const voided = voidedWalks(download);
  const recordsOf = (isVoided: boolean): number =>
    pages.reduce((sum, page) => sum + (voided.has(page.walk) === isVoided ? page.records : 0), 0);
  return {
    ...requestCountsSchema.parse(requests),
    started_at,
    pages: bodies.length,
    bytes: bodies.reduce((sum, body) => sum + body.bytes, 0),
    input_records: recordsOf(false),
    duplicates_removed: 0,
    refetched_records: recordsOf(true),
    min_source_timestamp: null,
    max_source_timestamp: null,
    page_details: pages.map((page) => pageDetailSchema.parse(page)),
  };
}

/** Writes the audit record of an attempt that committed nothing. */
export async function auditWithoutCommit(
  state: State,
  outcome: Pick<AuditRecord, 'status' | 'error'>,
  { objects, log, clock, observer }: Context,
): Promise<AuditRecord> {
  const { batch } = state;
  const fetched = { source_release_id: null, window: null, ...batch, ...state.unchanged, ...state.download };
  const startedAt = batch?.started_at ?? timestamp(clock.now());
  // What is missing here may be the very failure to record.
  const [download, converted, head, trail] = await Promise.all([
    state.download && readDownload(objects, state.download).catch(() => undefined),
    state.converted === undefined ? undefined : readConverted(objects, state.converted).catch(() => undefined),
    // A step may fail before it has read the log, or after it has committed, so `base_seq` may be behind.
    (outcome.error ? log.head() : log.base(state.base_seq)).catch(() => undefined),
    AuditTrail.open(objects, state, clock.now()).catch(() => undefined),
  ]);
  const audit: AuditRecord = {
    source_name: state.source_name,
    dataset_name: state.dataset_name,
    run_id: batch?.run_id ?? state.run_id,
    source_release_id: fetched.source_release_id,
    ...outcome,
    window: fetched.window ?? null,
    checkpoint: head?.seq ?? state.base_seq,
    watermark: head?.watermark ?? null,
    published_records: 0,
    duration_ms: clock.now() - Date.parse(startedAt),
    ...evidenceOf(startedAt, state.requests, download),
    ...(converted && { input_records: converted.table.rows }),
    ...(outcome.status === 'failed' && state.requests?.setbacks && { failed_request: state.requests.setbacks }),
    ordered_at: trail?.placeFor(startedAt),
  };
  await writeAudit(objects, audit);
  await observer.batchEnded(audit);
  return audit;
}

/** A run that had no batch leaves no record, so an earlier failure would still look like the dataset's last word. */
export async function auditRecovery(state: State, isWindowed: boolean, context: Context): Promise<void> {
  if (state.position > 0 || state.error) return;
  const { source_name, dataset_name } = state;
  const { last } = await healthOf(context.objects, { source_name, dataset_name }, context.clock.now());
  if (!last?.error) return;
  // What this run saw before it stalled says nothing of an attempt that has begun since.
  const failedAt = Date.parse(last.started_at);
  if (failedAt > Date.parse(context.run.planned_at) && failedAt <= context.clock.now()) return;
  // A run that only followed an input has not asked the source, and a derived dataset without a batch still waits.
  if (context.run.follows && (last.requests > 0 || last.status === 'failed')) return;
  // A withdrawal can mend a merge, but says nothing of a batch that went wrong.
  const mayBeMerge = isWindowed && last.window === null && last.requests === 0;
  if (mayBeMerge || !context.run.input.withdraw) await auditWithoutCommit(state, { status: 'unchanged' }, context);
}
