import { join } from 'node:path';
import { ignoringUnlessTooLarge } from '../capacity.ts';
import { checkGrowth } from '../convert/limits.ts';
import { guessingAlike } from '../convert/like-parts.ts';
import { type Body, convertBodies } from '../convert/pipeline.ts';
import type { ReadSettings } from '../convert/readers/reader.ts';
import type { ConvertOptions, WriteChunk } from '../convert/write-table.ts';
import { LandfallError } from '../errors.ts';
import { ignoring } from '../ignoring.ts';
import { downloadRefOf } from '../lake/builds.ts';
import { writeHashed } from '../lake/files.ts';
import { batchOfKey } from '../lake/keys.ts';
import { receiptFor } from '../lake/receipts.ts';
import { adoptedNaming } from '../lake/upgrade-names.ts';
import { DatasetView } from '../lake/view.ts';
import { StepLimits, type Pace } from '../step-limits.ts';
import { entryOfRelease } from '../manifest/overrides.ts';
import { isRaw } from '../manifest/raw.ts';
import { modeFor } from '../modes/index.ts';
import { withScratch } from '../scratch.ts';
import { sourceFor } from '../sources/index.ts';
import { requireRealFiles } from '../sources/raw-files.ts';
import { storedDownload } from '../sources/replay.ts';
import type { Conversion, Naming } from '../table/conversion.ts';
import type { Context, Step } from '../workflow/context.ts';
import { quarantine } from '../workflow/quarantine.ts';
import { entryOfBatch } from '../workflow/run.ts';
import { type Converted, type Download, readDownload, stageFile, stageRecord } from '../workflow/staging.ts';
import type { State } from '../workflow/state.ts';
import { toPublish } from '../workflow/transitions.ts';

/** A parent's download, or a raw one, has no table for Validate to check. */
const NO_TABLE = {
  files: [],
  rows: 0,
  columns: [],
  primary_key: [],
  waived: [],
  new_columns: [],
  evidence: {},
  before_seq: 0,
};

/** Turns the stored raw bytes into a staged CSV. What cannot be read is quarantined. */
export const convert: Step<'convert'> = async (state, given) => {
  const context = { ...given, entry: entryOfBatch(given.entry, state) };
  const { objects, entry } = context;
  const download = await readDownload(objects, state.download);
  const limits = new StepLimits(context);
  try {
    const { bodies, walks } = sourceFor(state, context).read(download);
    const mode = modeFor(context);
    if (mode.parent) {
      const contents = await mode.parent.contentsOf(bodies, download.source_release_id, await mode.view(state));
      return await toPublish(state, { ...NO_TABLE, contents }, objects);
    }
    if (isRaw(entry)) {
      await requireRealFiles(bodies);
      const base = await mode.view(state);
      const before_seq = base?.holderOf(download.source_release_id) ?? base?.current.commit_seq ?? 0;
      return await toPublish(state, { ...NO_TABLE, is_raw: true, before_seq }, objects);
    }
    // A file is on the disk while its table is written. Parts and pages come one at a time.
    const rawBytes = download.bodies.reduce((largest, { bytes }) => Math.max(largest, bytes), 0);
    const downloadBytes = download.bodies.reduce((sum, { bytes }) => sum + bytes, 0);
    limits.requireRoom(rawBytes);
    // A table is seldom much smaller than its download.
    limits.expectToNeed(rawBytes + downloadBytes);
    const naming = await knownNaming(state, download, context);
    const known = { limits, naming, fetchedAt: Date.parse(download.receipt.fetched_at) };
    const settings = { ...entry, ...known };
    const converted: Converted = await withScratch(async (scratch) => {
      // Validate looks at the keys of a window and of the result of `sql` in any case.
      const hashesKeysIn = entry.sql || mode.merging ? undefined : scratch;
      const options: ConvertOptions = { profile: true, keepsNoChunk: true, measure: true, hashesKeysIn };
      const { file, result } = await guessingAlike(download.bodies, (partsAreAlike) =>
        writeHashed(join(scratch, 'table.csv'), (write) => {
          let tableBytes = 0;
          const writeIfRoom: WriteChunk = (chunk) => {
            checkGrowth((tableBytes += chunk.length), downloadBytes);
            limits.requireRoom(rawBytes + tableBytes);
            return write(chunk);
          };
          return convertBodies(
            withPace(bodies, download, limits),
            { ...settings, partsAreAlike },
            writeIfRoom,
            options,
          );
        }),
      );
      const { measures, ...table } = result;
      return { csv: await stageFile(objects, state, file), ...measures, table, walks };
    });
    // If the earlier file has expired, or is refused now, the table as it was published is all there is to go by.
    const baseline = await baselineFor(state, download, given, known).catch(ignoringUnlessTooLarge(context.capacity));
    return { ...state, next: 'validate', converted: await stageRecord(objects, state, { ...converted, baseline }) };
  } catch (error) {
    if (!(error instanceof LandfallError) || error.kind !== 'source') throw error;
    const { code, message, fixes, samples } = error;
    return quarantine(state, download, [{ code, message, fixes, samples }], [], context);
  }
};

/** Each of many files may be read quickly, and all of them still take too long. */
function withPace(bodies: Body[], download: Download, limits: StepLimits): Body[] {
  const sizes = download.bodies.map(({ bytes }) => bytes);
  const total = sizes.reduce((sum, bytes) => sum + bytes, 0);
  let before = 0;
  let pace: Pace;
  return bodies.map((body, at) => {
    if (!('save' in body)) return body;
    // The time may depend on bytes or on files. Taking the larger share never refuses work that would have ended.
    const share = Math.max(before / total, at / bodies.length);
    before += sizes[at] ?? 0;
    const paced = <T>(read: () => Promise<T>): Promise<T> => {
      // Stacking may read the bodies twice: for their headers, and for their rows.
      if (at === 0) pace = limits.pace(total, bodies.length);
      pace(share);
      return read();
    };
    const { hold } = body;
    return { ...body, save: (scratch) => paced(() => body.save(scratch)), hold: hold && (() => paced(hold)) };
  });
}

/** Reads the file before by today's rules too, so that the correction of a misread is not taken for drift. */
async function baselineFor(
  state: State,
  download: Download,
  context: Context,
  known: Partial<ReadSettings>,
): Promise<Converted['baseline']> {
  const { page, parts, sha256 } = download.receipt;
  if (!state.outdated || page || parts || state.outdated.raw.sha256 === sha256) return undefined;
  const { seq, raw } = state.outdated;
  const receipt = await receiptFor(context.objects, raw.key, raw.sha256);
  const { bodies } = sourceFor(state, context).read({ ...download, receipt, bodies: [raw] });
  // An override may give the release before other settings than this one has.
  const own = entryOfRelease(context.entry, batchOfKey(raw.key).source_release_id);
  const settings = { ...own, ...state.batch?.place, ...known };
  const { rows, columns } = await convertBodies(bodies, settings, () => {}, { profile: true });
  return { seq, rows, columns };
}

/** The names that the dataset has given to its source's headers, before this batch. */
async function knownNaming(state: State, download: Download, context: Context): Promise<Naming | undefined> {
  const view = await DatasetView.open(context.log, state.base_seq);
  const headerOf = (stored: Download): Promise<Conversion> =>
    convertBodies(sourceFor(state, context).read(stored).bodies, context.entry, () => {}, { headerOnly: true });
  return (
    view &&
    adoptedNaming(view, context.entry, async (commit) => {
      const read = async (): Promise<Conversion> => headerOf(await storedDownload(downloadRefOf(commit), context));
      // If the earlier bytes have expired, or are refused now, today's header is the nearest thing to theirs.
      return (await read().catch(ignoring(LandfallError))) ?? headerOf(download);
    })
  );
}
