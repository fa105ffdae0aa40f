import { DAY, formatDuration } from '../../lambdas/clock.ts';
import type { AuditRecord, Failure } from '../../lambdas/lake/audit.ts';
import { batchOfKey } from '../../lambdas/lake/downloads.ts';
import type { FileRef } from '../../lambdas/lake/files.ts';
import type { KnownDataset } from '../../lambdas/lake/health.ts';
import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import { millis } from '../../lambdas/manifest/fields.ts';
import { commandsIn } from '../../lambdas/suggested-commands.ts';
import { shellWord } from '../cli/options.ts';
import type { Condition } from './condition.ts';

/** A command, and when it is the one to run. */
export interface Remedy {
  when: string;
  command: string;
}

/** The command still lacks the target's flags. */
export const remedy = (when: string, verb: string, dataset: KnownDataset, ...words: string[]): Remedy => ({
  when,
  command: ['landfall', verb, datasetId(dataset), ...words].map(shellWord).join(' '),
});

const RATE_LIMITS = ['http_429', 'retry_budget_spent', 'host_closed', 'rule_wait'];

const AFTER_KIND = {
  source: 'Once the source answers properly again',
  pipeline: 'Once the cause is mended',
  config: 'After correcting the entry',
};

const AFTER_MOVE = "After correcting the entry's address, or once the source is back";
const AFTER_CODE: Record<string, string> = {
  http_404: AFTER_MOVE,
  http_410: AFTER_MOVE,
  no_matching_link: AFTER_MOVE,
  http_401: 'After correcting the secret',
  http_403: 'Once the source lets Landfall in',
  missing_secret: 'After creating the secret',
};

/** The ways on from the last run's failure. Each ends it, once what `when` says is so. */
export function failureRemedies(condition: Condition, failed: AuditRecord, error: Failure): Remedy[] {
  const { dataset } = condition;
  const ways = error.code === 'entry_changed' ? waysOn(dataset, error) : [];
  if (ways.length > 0) return [...ways, remedy('If the edit was a mistake, after undoing it', 'run', dataset)];
  if (failed.status === 'quarantined') return refusalRemedies(condition, failed);

  const again = (when: string, ...flags: string[]): Remedy => repeatCall(when, condition, failed, flags);
  if (RATE_LIMITS.includes(error.code) && dataset.retry) {
    const attempts = Math.min(100, Math.max(8, 2 * dataset.retry.max_attempts));
    const budget = formatDuration(Math.max(DAY / 24, 2 * millis(dataset.retry.budget)));
    return [again('To try again with more patience', '--max-attempts', String(attempts), '--retry-budget', budget)];
  }
  return [again(AFTER_CODE[error.code] ?? AFTER_KIND[error.kind])];
}

/** The message names only the ways that can work. It may quote a source too, so no other command in it counts. */
function waysOn(dataset: KnownDataset, { message }: Failure): Remedy[] {
  const ways = [
    remedy('To fetch everything again for the entry as it is now', 'run', dataset, '--restart'),
    remedy('To keep the rows so far, if the edit left their meaning alone', 'run', dataset, '--keep-history'),
  ];
  return ways.filter(({ command }) => commandsIn(message).includes(command));
}

function refusalRemedies(condition: Condition, failed: AuditRecord): Remedy[] {
  const { dataset, refusal, head } = condition;
  const accept = refusal?.accept_command ? [{ when: 'If the change is right', command: refusal.accept_command }] : [];
  const [raw] = refusal?.raw ?? [];
  const again = (when: string): Remedy => fetchAgain(when, condition, failed, []);
  if (refusal && !raw) {
    // Only a merge has no raw bytes of its own.
    const mayWithdraw = head?.kind === 'batch' && head.catch_up_to === undefined;
    return [
      ...accept,
      remedy('If the entry is wrong, after correcting it', 'run', dataset),
      ...(mayWithdraw
        ? [remedy('If the window that came last is wrong', 'withdraw', dataset, '--seq', String(head.seq))]
        : []),
    ];
  }
  if (accept.length > 0) return [...accept, again('Once the source has corrected its data')];
  // A refused page ends its walk, so what is stored of that pull cannot make a table.
  const isWhole = failed.page_details.length === 0 || refusal?.sample_rows.length !== 0;
  if (!raw || !isWhole) return [again('After correcting the entry, or once the source answers properly')];
  return [
    replayOf('If the entry is wrong, after correcting it', dataset, raw),
    again('Once the source has corrected its data'),
  ];
}

/** A plain run would end a backfill's failure and leave its gap, so the command asks for what the failed one did. */
function repeatCall(when: string, condition: Condition, failed: AuditRecord, flags: string[]): Remedy {
  const { dataset, call } = condition;
  if (call?.withdraw) {
    const { release, seq } = call.withdraw;
    return remedy(
      when,
      'withdraw',
      dataset,
      ...(release === undefined ? ['--seq', String(seq)] : ['--release', release]),
    );
  }
  if (!call?.replay) return fetchAgain(when, condition, failed, flags);
  const run = call.replay === true ? [] : ['--run', call.replay];
  return remedy(when, 'replay', dataset, ...run, ...releaseFlags(call.releases), ...(call.accept ? ['--accept'] : []));
}

function fetchAgain(when: string, { dataset, call }: Condition, { window }: AuditRecord, flags: string[]): Remedy {
  const range = call?.from ? ['--from', window?.start ?? call.from, ...(call.to ? ['--to', call.to] : [])] : [];
  const releases = call?.replay || call?.file ? [] : releaseFlags(call?.releases);
  return remedy(when, 'run', dataset, ...range, ...releases, ...flags);
}

const releaseFlags = (releases: string[] = []): string[] => releases.flatMap((id) => ['--release', id]);

function replayOf(when: string, dataset: KnownDataset, raw: FileRef): Remedy {
  const { run_id, source_release_id } = batchOfKey(raw.key);
  return remedy(when, 'replay', dataset, '--run', run_id, '--release', source_release_id);
}

/** How to get back the files of the current table. */
export function lossRemedy({ dataset, origin, loss }: Condition): Remedy {
  const when = 'To rebuild it from the raw bytes';
  if (origin?.kind === 'merge' || origin?.window) return remedy(when, 'replay', dataset, '--release', 'all');
  const [raw] = origin?.raw ?? [];
  if (raw && loss?.hasRaw) return replayOf(when, dataset, raw);
  return remedy('Its raw bytes are gone too. To fetch it again', 'run', dataset, '--force');
}
