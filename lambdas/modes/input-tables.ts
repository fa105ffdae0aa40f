import pMap from 'p-map';
import { configError } from '../errors.ts';
import { type Lineage, parquetOf } from '../lake/commit.ts';
import {
  lineageOf,
  missingInputs,
  openInput,
  pinAsOf,
  type PinnedInput,
  pinOf,
  tablesRead,
  unpinned,
} from '../lake/inputs.ts';
import type { Receipt } from '../lake/receipts.ts';
import type { ObjectStore } from '../lake/storage.ts';
import { StepLimits } from '../step-limits.ts';
import { inputsOf } from '../manifest/dependencies.ts';
import type { Pin } from '../manifest/input-schema.ts';
import { isHistory, withHistories } from '../manifest/inputs.ts';
import type { SqlInputs, SqlView } from '../table/duckdb/entry-sql.ts';
import type { Context } from '../workflow/context.ts';
import { AS_INPUT, SqlViews } from './sql-views.ts';

/** The inputs of one batch. A derived dataset's download names its own, and any other batch takes those of today. */
export async function openInputs(
  receipt: Receipt,
  scratch: string,
  context: Context,
): Promise<{ tables: SqlInputs; lineage: Lineage[] | undefined }> {
  const { objects, entry, run, observer } = context;
  const missing = unpinned(tablesRead(entry, run.input_names), entry.pins);
  if (missing.length > 0) throw missingInputs(missing);
  const inputs = await pMap(entry.pins ?? [], (today) => inputOf(receipt, today, objects), { concurrency: 4 });
  new StepLimits(context).requireRoom(inputs.reduce((sum, input) => sum + knownBytesOf(input), 0));

  const views = new Map<string, SqlView>();
  const lineage: Lineage[] = [];
  for (const { pin, view } of inputs) {
    const tables = new SqlViews(view, objects, scratch, (message) => observer.notice(message));
    views.set(pin.table, await (isHistory(pin) ? tables.history() : tables.current(AS_INPUT)));
    lineage.push(await lineageOf(pin, view));
  }
  const names = withHistories(inputsOf(entry).map((id) => run.input_names?.[id] ?? ''));
  return { tables: { names, views }, lineage: lineage.length > 0 ? lineage : undefined };
}

async function inputOf(receipt: Receipt, today: Pin, objects: ObjectStore): Promise<PinnedInput> {
  const then = receipt.inputs?.find(({ table }) => table === today.table);
  // An input that the entry has gained since is read as it was on the day of the download.
  const pin = then ?? (receipt.inputs ? await pinAsOf(objects, today, receipt.fetched_at) : today);
  const view = pin.seq <= today.seq ? await openInput(objects, pin, pin.seq) : undefined;
  if (view && (await pinOf(pin, view))?.hash === pin.hash) return { pin, view };
  throw configError('missing_input', `It was built from commit ${pin.seq} of ${pin.dataset}, which has been purged.`);
}

/** What an input is sure to keep on the disk. A CSV stays only until it has become Parquet. */
const knownBytesOf = ({ pin, view }: PinnedInput): number =>
  isHistory(pin) ? 0 : (parquetOf(view.current)?.bytes ?? 0);
