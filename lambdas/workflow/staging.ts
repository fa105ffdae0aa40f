import { z } from 'zod';
import { walkCountSchema } from '../checks/records.ts';
import { evidenceSchema } from '../lake/audit.ts';
import { type BatchFacts, batchFactsSchema } from '../lake/commit.ts';
import { digestOf, type FileRef, fileRefSchema, type LocalFile } from '../lake/files.ts';
import { batchOfKey, keys } from '../lake/keys.ts';
import { namesHashOf } from '../lake/parts.ts';
import { pageFactsSchema, partRefSchema, type Receipt, receiptSchema } from '../lake/receipts.ts';
import { encodeRecord, readRecord } from '../lake/records.ts';
import type { ObjectStore } from '../lake/storage.ts';
import { conversionSchema } from '../table/conversion.ts';
import { type Downloaded, type DueBatch, dueBatchSchema, type State } from './state.ts';

// What steps hand to each other when it is too large for the state. Each is named by its hash, so a repeated or late
// invocation can never change what another one's state refers to.

/** Prepare reads a queue once for each batch, so a long one is kept in pages. */
const QUEUE_PAGE = 50;
const queueSchema = z.object({ batches: z.array(dueBatchSchema), pages: z.array(z.string()) });

/** Compiled, since each step reads it again for each of thousands of pages. */
const bodySchema = z.compile(
  partRefSchema.partial({ part: true, stored_at: true }).extend({ page: pageFactsSchema.optional() }),
);

/** A batch's stored bodies, and what they turned out to be. */
const downloadSchema = z.object({
  source_release_id: z.string(),
  /** Of the first body, or else the index of the parts. */
  receipt: receiptSchema,
  bodies: z.array(bodySchema),
  /** Present while it is unfinished. Only its source can read it. */
  progress: z.unknown().optional(),
  /** What Fetch would have refused it for, had the run not accepted it. */
  waived: batchFactsSchema.shape.waived.optional(),
});
export type Download = z.infer<typeof downloadSchema>;

export const bodyOf = ({ key, sha256, bytes, page }: Receipt): Download['bodies'][number] =>
  page ? { key, sha256, bytes, page } : { key, sha256, bytes };
/** The download of one file, or of the parts in an index. */
export const downloadOf = (source_release_id: string, receipt: Receipt): Download => ({
  source_release_id,
  receipt,
  bodies: receipt.parts ?? [bodyOf(receipt)],
});
export const rawOf = ({ bodies }: Download): FileRef[] =>
  bodies.map(({ key, sha256, bytes }) => ({ key, sha256, bytes }));

/** What a commit says of its download. */
export function downloadFacts(
  download: Download,
): Pick<BatchFacts, 'source_release_id' | 'fetched_at' | 'raw' | 'window' | 'url' | 'parts'> {
  const { key, fetched_at, window, url, parts } = download.receipt;
  const [oldest] = parts?.map(({ stored_at }) => stored_at).sort() ?? [];
  return {
    source_release_id: download.source_release_id,
    fetched_at,
    raw: rawOf(download),
    window,
    url,
    ...(oldest && { parts: { ...batchOfKey(key), oldest_at: oldest, names: namesHashOf(download.bodies) } }),
  };
}

/** The walks that reached the result cap, or whose rows moved. Their pages are kept, but their rows were fetched again. */
export const voidedWalks = (download: Pick<Download, 'bodies'> | undefined): Set<number> =>
  new Set(
    download?.bodies.flatMap(({ page }) => (page?.role === 'capped' || page?.role === 'shifted' ? [page.walk] : [])),
  );

const convertedSchema = z.object({
  csv: fileRefSchema,
  lineSizes: z.object({ lineRoom: z.number(), heaviestRun: z.number() }).optional(),
  hasSoundKey: z.boolean().optional(),
  table: conversionSchema,
  walks: z.array(walkCountSchema),
  /** The outdated table's file, as today's rules read it. */
  baseline: conversionSchema.pick({ rows: true, columns: true }).extend({ seq: z.number() }).optional(),
});
export type Converted = z.infer<typeof convertedSchema>;

/** A table that passed its checks, and what they found. */
export const validatedSchema = batchFactsSchema
  .pick({
    rows: true,
    columns: true,
    primary_key: true,
    naming: true,
    layout: true,
    stack: true,
    tidying: true,
    contents: true,
    is_raw: true,
    waived: true,
    new_columns: true,
    changes: true,
    inputs: true,
  })
  .extend({
    files: z.array(fileRefSchema.extend({ name: z.string() })),
    evidence: evidenceSchema.partial(),
    /** The commit whose table it follows, or 0. */
    before_seq: z.number(),
  });
export type Validated = z.infer<typeof validatedSchema>;

export async function stageRecord(objects: ObjectStore, state: State, record: object): Promise<string> {
  const bytes = encodeRecord(record);
  const key = keys.staging(state, state.run_id, `${digestOf(bytes).sha256}.json`);
  await objects.put(key, bytes);
  return key;
}

export async function stageFile(objects: ObjectStore, state: State, { path, ...digest }: LocalFile): Promise<FileRef> {
  const key = keys.staging(state, state.run_id, digest.sha256);
  await objects.put(key, { path });
  return { key, ...digest };
}

export async function stageDownload(
  objects: ObjectStore,
  state: State,
  download: Download,
): Promise<Downloaded['download']> {
  const key = await stageRecord(objects, state, download);
  return { key, source_release_id: download.source_release_id, window: download.receipt.window };
}

export async function stageQueue(objects: ObjectStore, state: State, batches: DueBatch[]): Promise<string> {
  if (batches.length <= QUEUE_PAGE) return stageRecord(objects, state, { batches, pages: [] });
  const pages: string[] = [];
  for (let at = 0; at < batches.length; at += QUEUE_PAGE)
    pages.push(await stageQueue(objects, state, batches.slice(at, at + QUEUE_PAGE)));
  return stageRecord(objects, state, { batches: [], pages });
}

export async function readQueue(objects: ObjectStore, key: string): Promise<DueBatch[]> {
  const { batches, pages } = await readRecord(objects, key, queueSchema);
  for (const page of pages) batches.push(...(await readQueue(objects, page)));
  return batches;
}

export async function queuedBatch(objects: ObjectStore, key: string, position: number): Promise<DueBatch | undefined> {
  const { batches, pages } = await readRecord(objects, key, queueSchema);
  const page = pages[Math.floor(position / QUEUE_PAGE)];
  return page === undefined ? batches[position] : queuedBatch(objects, page, position % QUEUE_PAGE);
}

export const readDownload = (objects: ObjectStore, { key }: { key: string }): Promise<Download> =>
  readRecord(objects, key, downloadSchema);
export const readConverted = (objects: ObjectStore, key: string): Promise<Converted> =>
  readRecord(objects, key, convertedSchema);
export const readValidated = (objects: ObjectStore, key: string): Promise<Validated> =>
  readRecord(objects, key, validatedSchema);
