import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { FolderStore } from '../../lambdas/adapters/local/folder-store.ts';
import { OverlayStore } from '../../lambdas/adapters/local/overlay-store.ts';
import { combined } from '../../lambdas/advice.ts';
import { timestamp } from '../../lambdas/clock.ts';
import type { NamedFile } from '../../lambdas/convert/read-file.ts';
import { surveyTables } from '../../lambdas/convert/survey.ts';
import type { WriteChunk } from '../../lambdas/convert/write-table.ts';
import { configError, sourceError } from '../../lambdas/errors.ts';
import { noRequests } from '../../lambdas/http/request-stats.ts';
import { quarantineSchema } from '../../lambdas/lake/audit.ts';
import { csvOf } from '../../lambdas/lake/commit.ts';
import { CommitLog } from '../../lambdas/lake/commit-log.ts';
import { chunksOf, digestChunks } from '../../lambdas/lake/files.ts';
import { pinNewest, tablesRead } from '../../lambdas/lake/inputs.ts';
import { isDerived } from '../../lambdas/manifest/inputs.ts';
import { type BatchRef, keys, safeSegment } from '../../lambdas/lake/keys.ts';
import { storeIndex } from '../../lambdas/lake/parts.ts';
import { NO_RESPONSE, partName, type Receipt, storeRaw } from '../../lambdas/lake/receipts.ts';
import { readRecord } from '../../lambdas/lake/records.ts';
import { declaredRelease, undeclaredRelease } from '../../lambdas/lake/releases.ts';
import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import type { Entry } from '../../lambdas/manifest/entry-schema.ts';
import { isRaw } from '../../lambdas/manifest/raw.ts';
import { selectEntry } from '../../lambdas/manifest/select.ts';
import { declaredTables, entryBehind, tableEntry, tableNameIn, takenNames } from '../../lambdas/manifest/tables.ts';
import { withScratch } from '../../lambdas/scratch.ts';
import { maxPageSize } from '../../lambdas/sources/api/limits.ts';
import { wantedParts } from '../../lambdas/sources/parts.ts';
import type { FetchTask } from '../../lambdas/sources/source.ts';
import { convert } from '../../lambdas/steps/convert.ts';
import { validate } from '../../lambdas/steps/validate.ts';
import type { Conversion } from '../../lambdas/table/conversion.ts';
import { excerpt, listed } from '../../lambdas/text.ts';
import type { Context } from '../../lambdas/workflow/context.ts';
import {
  type Download,
  downloadOf,
  readConverted,
  readValidated,
  stageDownload,
} from '../../lambdas/workflow/staging.ts';
import { firstState, type State } from '../../lambdas/workflow/state.ts';
import { PRINTS_NOTICES } from '../cli/progress.ts';
import { localServices } from '../local/open-folder.ts';
import { asParts, type GivenFile } from './given-parts.ts';

const RUN_ID = 'trial';

/** The entry of a dataset, or of one table of a download. Under `tables: all`, the file says where that table is. */
export async function entryFor(id: string, datasets: Entry[], file: NamedFile, scratch: string): Promise<Entry> {
  const parent = datasets.find((entry) => entry.tables && tableNameIn(entry, id) !== undefined);
  const entry = entryBehind(datasets, id) ?? parent ?? selectEntry({ datasets }, id);
  if (!entry.tables) return entry;
  const tables =
    entry.tables === 'all'
      ? (
          await surveyTables(file, entry, scratch, {
            taken: takenNames(entry, datasets),
            release: declaredRelease(entry, file.name),
          })
        ).tables
      : declaredTables(entry).map((name) => ({ name, place: {} }));
  const table = tables.find(({ name }) => name === tableNameIn(entry, id));
  if (table) return { ...tableEntry(entry, table.name), ...table.place };
  const names = tables.map(({ name }) => name);
  throw configError(
    'unknown_dataset',
    `Name one table, as ${datasetId(entry)}.NAME. Its tables are: ${excerpt(listed(names, 40), 1200)}.`,
  );
}

/**
 * Writes the table that a first run of the entry would publish from these files, or throws what it would refuse them for.
 * As in a plan, the run's own steps do the work, over a store that is thrown away.
 */
export function tryEntry(
  files: NamedFile[],
  entry: Entry,
  write: WriteChunk,
  inputs?: { store: string; names: Record<string, string> },
): Promise<Conversion> {
  if (isDerived(entry))
    throw configError(
      'bad_option',
      `${datasetId(entry)} is derived from other datasets, and reads no file. Try it with plan.`,
    );
  if (isRaw(entry))
    throw configError('bad_option', `${datasetId(entry)} is raw, and makes no table. Leave out --entry.`);
  return withScratch(async (scratch) => {
    const objects = new OverlayStore(new FolderStore(inputs?.store ?? join(scratch, 'empty')), scratch);
    const pins = (await pinNewest(objects, tablesRead(entry, inputs?.names))).map(({ pin }) => pin);
    const now = timestamp(Date.now());
    const context: Context = {
      ...localServices(objects),
      observer: PRINTS_NOTICES,
      run: {
        run_id: RUN_ID,
        now,
        planned_at: now,
        input: {},
        steps_per_execution: Infinity,
        hosts: {},
        input_names: inputs?.names,
      },
      entry: { ...entry, outputs: ['csv'], pins },
      log: new CommitLog(objects, entry),
    };
    // As in a rebuild, it does not matter whether more pages would follow a saved reply.
    const first = { ...firstState(entry, RUN_ID, 1), stage: 'rebuild' } as const;
    const batch = { source_release_id: null, run_id: RUN_ID, started_at: now };
    const given = asParts(files, await wantedParts({ batch } as FetchTask, context), entry);
    const download = await stageDownload(objects, first, await landed(given, context));

    const converted = await convert({ ...first, next: 'convert', batch, requests: noRequests(), download }, context);
    if (converted.next !== 'validate') throw await refusalIn(converted, '', context);
    const checked = await validate(converted, context);
    const place = `${excerpt(listed(files.map(({ name }) => name)), 300)}: `;
    if (!checked.validated) throw await refusalIn(checked, place, context);

    const { rows, columns, primary_key, files: staged } = await readValidated(objects, checked.validated);
    for await (const chunk of chunksOf(objects, csvOf({ files: staged }).key)) await write(chunk);
    return { ...(await readConverted(objects, converted.converted)).table, rows, columns, primary_key };
  });
}

/** Stores the files as one download. For an API's entry, the file is one saved reply. */
async function landed(files: GivenFile[], { entry, objects, run }: Context): Promise<Download> {
  const receipts: Receipt[] = [];
  let batch: BatchRef | undefined;
  for (const { path, name, part } of files) {
    const digest = await digestChunks(createReadStream(path));
    const limit = maxPageSize(entry);
    if (entry.api && digest.bytes > limit.bytes)
      throw sourceError('too_large', `${name} is larger than ${limit.description}.`);
    const source_release_id = declaredRelease(entry, name) ?? undeclaredRelease(undefined, digest.sha256);
    batch ??= { source_release_id, run_id: RUN_ID };
    const key = keys.raw(entry, batch, part === undefined ? safeSegment(name) : partName(receipts.length + 1, name));
    const origin = { obtained: 'by_hand', fetched_at: run.now, file_name: name, url: null, ...NO_RESPONSE } as const;
    const receipt = { key, ...digest, ...origin, window: null };
    receipts.push((await storeRaw(objects, receipt, { path })) ?? receipt);
  }
  const [receipt] = receipts;
  if (!batch || !receipt) throw new Error('No file was given');
  if (files[0]?.part === undefined) return downloadOf(batch.source_release_id, receipt);
  const parts = receipts.map(({ key, sha256, bytes }, at) => ({
    key,
    sha256,
    bytes,
    part: files[at]?.part ?? '',
    stored_at: run.now,
  }));
  return downloadOf(
    batch.source_release_id,
    await storeIndex(objects, entry, batch, parts, { fetched_at: run.now, url: null }),
  );
}

/** From the quarantine report, which has the whole account. */
async function refusalIn({ failure }: State, place: string, { objects }: Context): Promise<Error> {
  const { checks } = await readRecord(objects, failure?.report ?? '', quarantineSchema);
  const problem = combined(checks);
  return sourceError(checks[0]?.code ?? 'invalid_table', place + problem.message, problem);
}
