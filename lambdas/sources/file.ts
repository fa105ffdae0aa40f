import { join } from 'node:path';
import { z } from 'zod';
import type { FileBody } from '../convert/file-body.ts';
import { SMALL_FILE } from '../disk.ts';
import { sourceError } from '../errors.ts';
import { linksOn } from '../http/links.ts';
import type { Commit } from '../lake/commit.ts';
import { findRefused } from '../lake/downloads.ts';
import { linkToDisk, haveSameBytes, type LocalFile, verifiedBytes } from '../lake/files.ts';
import { keys, safeSegment } from '../lake/keys.ts';
import { isSameDownload } from '../lake/parts.ts';
import { adoptFile, type Receipt, receiptFor, storeRaw } from '../lake/receipts.ts';
import { encodeRecord, readRecord } from '../lake/records.ts';
import { chooseReleases, declaredRelease, undeclaredRelease, unmatchedRelease } from '../lake/releases.ts';
import { entryOfRelease } from '../manifest/overrides.ts';
import { withScratch } from '../scratch.ts';
import type { Context } from '../workflow/context.ts';
import { type Download, downloadOf } from '../workflow/staging.ts';
import { type Downloaded, downloadTo, type Origin, validatorsOf } from './download.ts';
import { runFetcher, type Yielded } from './fetcher/run.ts';
import { requestFor } from './file-request.ts';
import { releaseMissing, requireOwnAddress, requireOwnFile, wasRedirected } from './not-out.ts';
import { olderCopyCheck } from './older-copy.ts';
import { requireArrivalOrder } from './order-evidence.ts';
import { fetchParts, wantedParts } from './parts.ts';
import { type Fetched, type FetchTask, once, type Source } from './source.ts';

/** One file at one address, or the parts that `request.for_each` or a listing asks for. */
export function fileSource(context: Context): Source {
  const { entry, run } = context;
  return {
    nextBatch: once(() => {
      const id = declaredRelease(entry, entry.dataset_url);
      chooseReleases(id === undefined ? [] : [{ source_release_id: id }], run.input.releases);
      return { source_release_id: id ?? null };
    }),
    async fetch(task) {
      const own = { ...context, entry: entryOfRelease(entry, task.batch.source_release_id) };
      const parts = await wantedParts(task, own);
      if (parts) return fetchParts(parts, task, own);
      return withScratch((scratch) => downloadFile(task, scratch, own));
    },
    read: ({ receipt, bodies }) => ({
      bodies: bodies.map((file) => storedBody(file, receipt, context)),
      walks: [],
    }),
    provenance: ({ receipt, bodies, source_release_id }, _, before) => ({
      kind: 'batch',
      validators: validatorsOf(receipt),
      supersedes: [],
      silent_revision: before?.source_release_id === source_release_id && !haveSameBytes(before.raw, bodies),
    }),
  };
}

async function downloadFile(task: FetchTask, scratch: string, context: Context): Promise<Fetched> {
  const { entry } = context;
  const { batch, published, client } = task;
  const request = requestFor(entry, batch.url, batch.source_release_id);
  const url =
    entry.request || entry.release?.every ? client.redactor.text(request.url.href) : (batch.url ?? entry.dataset_url);
  if (entry.fetcher) return landYielded(await runFetcher({ url, scratch }, task, context), task, context);
  const downloaded = await downloadTo(join(scratch, 'body'), { request, url, known: published }, task, context);
  return downloaded ? landFile(downloaded, url, task, context) : { notModified: published as Commit };
}

/** What a fetcher yielded for one batch: a file, or several, which are its parts. */
export async function landYielded(files: Yielded[], task: FetchTask, context: Context): Promise<Fetched> {
  const parts = files.flatMap(({ name, download }) => (download ? { name, download } : []));
  const [first, second] = parts;
  if (!first) throw releaseMissing(task.batch, 'no file');
  if (second) return fetchParts(parts, task, context);
  return landFile(first.download, first.download.origin.url ?? '', task, context);
}

async function landFile(
  { file, origin }: Downloaded,
  url: string,
  task: FetchTask,
  context: Context,
): Promise<Fetched> {
  const { entry } = context;
  const { batch, published } = task;
  if (batch.recheck && published && isSameDownload(published, [file]))
    return { notModified: { ...published, url, fetched_at: origin.fetched_at, validators: validatorsOf(origin) } };
  requireOwnAddress(origin, task, context);
  const body = { ...file, name: origin.file_name, save: async () => file.path };
  await requireOwnFile([body], wasRedirected(origin), task, context);
  const declared = batch.source_release_id ?? declaredRelease(entry, origin.final_url, origin.file_name);
  if (entry.release && declared === undefined) throw unmatchedRelease(url);
  // A release that was listed has had its order checked with the others.
  const wasListed = entry.discover ?? (entry.fetcher && task.state.queue);
  if (declared !== undefined && !wasListed) await requireArrivalOrder(declared, task, context);
  const release = declared ?? undeclaredRelease(origin.headers['last-modified'], file.sha256);
  return storeFile(task, release, file, origin, context);
}

/** Stores a downloaded file. If a retry of this run stored one already, that one counts, with its own receipt. */
export async function storeFile(
  task: FetchTask,
  source_release_id: string,
  { path, ...digest }: LocalFile,
  origin: Origin,
  context: Context,
): Promise<Fetched> {
  const { objects, run } = context;
  const { state } = task;
  const { run_id } = task.batch;
  const asDownload = (receipt: Receipt): Fetched => ({ download: downloadOf(source_release_id, receipt) });
  const refused = run.input.force ? undefined : await findRefused(objects, state, source_release_id, digest.sha256);
  // After a later commit the old download would count as older than it, so this one needs a place of its own.
  if (refused?.base_seq === state.base_seq) {
    // So do bytes that were refused as an older copy, once the source has given them a new date.
    const isRedated = refused.headers['last-modified'] !== origin.headers['last-modified'];
    if (!isRedated || !(await olderCopyCheck(downloadOf(source_release_id, refused), task, context)))
      return asDownload(refused);
  }

  // A server may name each response anew. Every invocation takes the first name, so that all meet at one raw key.
  const nameKey = keys.staging(state, state.run_id, `name_${run_id}_${source_release_id}.json`);
  const ourName = { name: safeSegment(origin.file_name) };
  const isFirst = await objects.create(nameKey, encodeRecord(ourName));
  const { name } = isFirst ? ourName : await readRecord(objects, nameKey, z.object({ name: z.string() }));

  const key = keys.raw(state, { source_release_id, run_id }, name);
  const ours: Receipt = { key, ...digest, ...origin, window: null, base_seq: state.base_seq };
  return asDownload((await storeRaw(objects, ours, { path })) ?? (await adoptFile(objects, key)));
}

/** `whole` is the receipt of the download. Each of its parts has one of its own. */
function storedBody({ part, ...file }: Download['bodies'][number], whole: Receipt, { objects }: Context): FileBody {
  const ownReceipt = async (): Promise<Receipt> =>
    part === undefined ? whole : receiptFor(objects, file.key, file.sha256);
  async function unlessPaged<T>(read: () => Promise<T>): Promise<T> {
    if (!linksOn((await ownReceipt()).headers)) return read();
    throw sourceError(
      'more_pages',
      'The response links to a next page. For JSON, add "api: { pagination: { type: link } }"; otherwise ask for the whole file.',
    );
  }
  return {
    name: whole.file_name,
    part,
    address: async () => (await ownReceipt()).final_url,
    save: (scratch) => unlessPaged(async () => (await linkToDisk(objects, file, join(scratch, 'raw'))).path),
    hold: file.bytes <= SMALL_FILE ? () => unlessPaged(() => verifiedBytes(objects, file)) : undefined,
  };
}
