import { combined, commandFor, withoutCells } from '../advice.ts';
import { type FixInput, sourceError } from '../errors.ts';
import type { Quarantine } from '../lake/audit.ts';
import { batchOfKey, type BatchRef, keys } from '../lake/keys.ts';
import { datasetId } from '../manifest/dataset-names.ts';
import { withOverridesMended } from '../manifest/override-fixes.ts';
import { encodeRecord } from '../lake/records.ts';
import type { ObjectStore } from '../lake/storage.ts';
import { type FailedCheck, isWaivable } from '../table/check-results.ts';
import { excerpt } from '../text.ts';
import type { Context } from './context.ts';
import { type Download, rawOf } from './staging.ts';
import type { Batch, State } from './state.ts';
import { failed } from './transitions.ts';

type Refusals = [FailedCheck, ...FailedCheck[]];

/** Refuses the batch, and records why. Its raw bytes stay where they are. */
export async function quarantine(
  state: State & { batch: Batch },
  download: Download,
  checks: Refusals,
  sample_rows: string[][],
  context: Context,
): Promise<State> {
  const origin = batchOfKey(download.receipt.key);
  // A refused edit is accepted for all releases at once, by a plain run.
  const replay = state.stage === 'rebuild' ? {} : { replay: origin.run_id, releases: [origin.source_release_id] };
  const refused = {
    source_release_id: download.source_release_id,
    run_id: state.batch.run_id,
    sample_rows,
    raw: rawOf(download),
    parent_seq: state.batch.from_parent?.seq,
  };
  return refuse(state, { ...refused, checks }, replay, context);
}

/** Refuses a merge's snapshot. Its windows stay committed, and readers keep the table before. */
export function quarantineMerge(
  state: State,
  batch: Batch & BatchRef,
  checks: Refusals,
  context: Context,
): Promise<State> {
  const refused = {
    source_release_id: batch.source_release_id,
    run_id: batch.run_id,
    checks,
    sample_rows: [],
    raw: [],
  };
  return refuse({ ...state, batch }, refused, { replay: true }, context);
}

async function refuse(
  state: State,
  refused: BatchRef & Pick<Quarantine, 'sample_rows' | 'raw' | 'parent_seq'> & { checks: Refusals },
  replay: Partial<FixInput>,
  { objects, entry }: Context,
): Promise<State> {
  const checks = refused.checks.map((check) => ({
    ...check,
    ...(check.fixes && { fixes: check.fixes.map((fix) => withOverridesMended(fix, entry)) }),
  }));
  const { source_name, dataset_name } = state;
  const input = { datasets: [datasetId(state)], ...replay, accept: true };
  const accept_command = checks.every(isWaivable) ? commandFor(input) : undefined;
  const key = keys.quarantine(state, refused);
  await objects.put(
    key,
    encodeRecord({ source_name, dataset_name, ...refused, checks, accept_command } satisfies Quarantine),
  );

  // Cell values stay in the report.
  const { message, fixes = [] } = withoutCells(combined(checks));
  if (accept_command) fixes.push({ when: 'To publish it as it is', input });
  const account = `${excerpt(message, 1000)} (Report: ${objects.locate(key)})`;
  return failed(state, sourceError(refused.checks[0].code, account, { fixes }), key);
}

/** Moves the cells that a failure quotes from the state to quarantine/. From the state they would reach audit/ and runs/. */
export async function withSamplesStored(objects: ObjectStore, state: State): Promise<State> {
  const { failure } = state;
  if (!failure) return state;
  const rest = withoutCells(failure);
  const quotesCells =
    failure.samples?.some(({ value }) => value !== '') || rest.fixes?.length !== failure.fixes?.length;
  if (!quotesCells) return { ...state, failure: rest };
  const samples_key = keys.samples(state, state.run_id, state.failures + 1);
  await objects.put(samples_key, encodeRecord(failure));
  return { ...state, failure: { ...rest, samples_key } };
}
