import { join, posix } from 'node:path';
import { z } from 'zod';
import { timestamp } from '../clock.ts';
import type { FileBody } from '../convert/file-body.ts';
import { configError, LandfallError } from '../errors.ts';
import { withoutSignatures } from '../http/redaction.ts';
import { ignoring } from '../ignoring.ts';
import { keysUnder } from '../lake/list-keys.ts';
import { linkToDisk, fileNameOf } from '../lake/files.ts';
import { type BatchRef, keys } from '../lake/keys.ts';
import { isSameDownload, lastPartOf, storeIndex } from '../lake/parts.ts';
import { adoptFile, partName, type PartRef, partRefSchema, type Receipt, storeRaw } from '../lake/receipts.ts';
import { readRecord } from '../lake/records.ts';
import { spellingsOf, unmatchedRelease } from '../lake/releases.ts';
import { entryOfPart, nameOfPart } from '../manifest/overrides.ts';
import { type LendScratch, withScratchPool } from '../scratch.ts';
import { uniqueNames } from '../table/names.ts';
import { excerpt } from '../text.ts';
import type { Context } from '../workflow/context.ts';
import { downloadOf, stageRecord } from '../workflow/staging.ts';
import type { State } from '../workflow/state.ts';
import { combinations } from './api/for-each.ts';
import { downloadTo, validatorsOf } from './download.ts';
import { fetchOneFile } from './fetcher/run.ts';
import { requestFor } from './file-request.ts';
import { inLanes } from './lanes.ts';
import { requireOwnAddress, requireOwnFile, saysAbsent, wasRedirected } from './not-out.ts';
import { type AbsentPart, absentPartSchema, RecentYears, type WantedPart } from './recent-years.ts';
import { type Fetched, type FetchTask, releaseOfPull } from './source.ts';

/** Each part is in the commit, and costs a few requests to the store in every step. */
const MAX_PARTS = 10_000;

const linksSchema = z.object({ links: z.array(z.string()) });

/** A release's links would not fit in the state, so its batch refers to them. */
export const stageLinks = ({ objects }: Context, state: State, links: string[]): Promise<string> =>
  stageRecord(objects, state, { links });

/** The files that make up the batch, if it has several. */
export async function wantedParts({ batch }: FetchTask, context: Context): Promise<WantedPart[] | undefined> {
  const { entry, run, objects } = context;
  if (batch.links) {
    const { links } = await readRecord(objects, batch.links, linksSchema);
    const names = links.map((link) => posix.basename(spellingsOf(new URL(link).pathname).at(-1) ?? ''));
    // Where the file's name is the same in each link, it is the rest that tells them apart.
    const isDistinct = new Set(names).size === links.length;
    return links.map((link, at) => ({
      name: isDistinct ? (names[at] ?? '') : withoutSignatures(link).replace(/^\w+:\/\/[^/]+\//, ''),
      link,
    }));
  }
  const lists = entry.request?.for_each;
  if (!lists) return undefined;
  const all = combinations(lists, Date.parse(run.now));
  const names = uniqueNames(all.map(nameOfPart));
  return all.map((values, at) => ({ name: names[at] ?? '', values }));
}

/** The parts that were asked for and may be not out yet, with what the site said. */
const progressSchema = z.object({ absent: z.array(absentPartSchema) });

/** Fetches the parts. Only those that changed are stored. */
export async function fetchParts(wanted: WantedPart[], task: FetchTask, context: Context): Promise<Fetched> {
  const { entry, run, objects, clock } = context;
  const { batch, state, published } = task;
  if (wanted.length > MAX_PARTS) {
    throw configError(
      'too_many_parts',
      `The batch has ${wanted.length} parts, past the limit of 10,000. Split the entry.`,
    );
  }
  if (entry.release && batch.source_release_id === null) throw unmatchedRelease(entry.dataset_url);
  const own = { source_release_id: batch.source_release_id ?? (await releaseOfPull(task, run)), run_id: batch.run_id };
  const years = await RecentYears.of(wanted, task, context);
  const { stored, absent } = await withScratchPool((lend) => fetchEach(wanted, own, years, lend, task, context));
  const asBody = (file: PartRef): PartRef & FileBody => ({
    ...file,
    name: fileNameOf(file),
    save: async (scratch) => (await linkToDisk(objects, file, join(scratch, 'raw'))).path,
  });
  const parts = years ? await years.partsThatAreOut(stored, absent, asBody) : stored;
  if (published && isSameDownload(published, parts)) return { notModified: published };
  await requireOwnFile(
    parts.map(asBody),
    task.partial !== undefined && wasRedirected(task.partial.receipt),
    task,
    context,
  );
  const url = withoutSignatures(wanted[0]?.link ?? entry.dataset_url);
  // A replay names the release by the address, or else by this name.
  const file_name = wanted[0]?.download?.origin.file_name ?? '';
  const origin = { fetched_at: timestamp(clock.now()), url, file_name, base_seq: state.base_seq };
  return { download: downloadOf(own.source_release_id, await storeIndex(objects, entry, own, parts, origin)) };
}

/** Goes on where the last invocation stopped. Only a year that may be not out yet can be absent. */
async function fetchEach(
  wanted: WantedPart[],
  own: BatchRef,
  years: RecentYears | undefined,
  lend: LendScratch,
  task: FetchTask,
  context: Context,
): Promise<{ stored: PartRef[]; absent: AbsentPart[] }> {
  const { batch } = task;
  const stored = partRefSchema.array().parse(task.partial?.bodies ?? []);
  const absent = progressSchema.safeParse(task.partial?.progress).data?.absent ?? [];
  const shared = { own, lend, isStored: storedTest(context) };
  /** Parts end in any order. One that is stored ahead of its turn is found again by the next invocation. */
  const ended = new Map<number, Receipt | AbsentPart>();

  function keepInOrder(): void {
    for (let at = stored.length + absent.length; ; at++) {
      const result = ended.get(at);
      if (!result) return;
      ended.delete(at);
      if ('code' in result) absent.push(result);
      else {
        const { key, sha256, bytes, fetched_at } = result;
        stored.push({ key, sha256, bytes, part: wanted[at]?.name ?? '', stored_at: fetched_at });
        task.partial = { source_release_id: own.source_release_id, receipt: result, bodies: stored };
      }
      task.partial &&= { ...task.partial, progress: { absent } };
    }
  }

  async function fetchOne(at: number, lane: FetchTask, share = context): Promise<Receipt> {
    const part = wanted[at] as WantedPart;
    // A site may say "not found" with a page of its own, which only a batch that may be absent takes at its word.
    const asked = years?.mayBeAbsent(part) ? { ...lane, batch: { ...batch, absence: 'expected' as const } } : lane;
    return fetchPart(part, at + 1, shared, asked, share);
  }

  async function explain(error: unknown, at: number, lane: FetchTask): Promise<AbsentPart> {
    const part = wanted[at] as WantedPart;
    if (!(error instanceof LandfallError)) throw error;
    if (saysAbsent(error) && years?.mayBeAbsent(part))
      return { part: part.name, code: error.code, message: error.message };
    // A calendar takes an absent file for "not out yet". If another part is there, the release is out and incomplete.
    const mayBeEarly = batch.absence === 'expected' && saysAbsent(error);
    const isOut = mayBeEarly && (at > 0 || (await hasLaterPart(wanted, (later) => fetchOne(later, lane))));
    const code = isOut ? 'incomplete_release' : error.code;
    throw new LandfallError(error.kind, code, `Part ${excerpt(part.name)}: ${error.message}`, error);
  }

  const addresses = wanted.map(({ link, values }) => link ?? entryOfPart(context.entry, values).dataset_url);
  const due = [...wanted.keys()].slice(stored.length + absent.length);
  await inLanes(due, await task.client.concurrencyFor(addresses), task, context, async (at, lane, share) => {
    context.observer.progress(`part ${at + 1} of ${wanted.length}`);
    ended.set(at, await fetchOne(at, lane, share).catch((error: unknown) => explain(error, at, lane)));
    keepInOrder();
  });
  return { stored, absent };
}

/** Asks for a few of the parts after the first, since asking for all would cost that much on every early run. */
async function hasLaterPart({ length }: WantedPart[], fetchOne: (at: number) => Promise<Receipt>): Promise<boolean> {
  for (const at of new Set([1, (length + 1) >> 1, length - 1]))
    if (at > 0 && at < length && (await fetchOne(at).catch(ignoring(LandfallError)))) return true;
  return false;
}

interface SharedByParts {
  own: BatchRef;
  lend: LendScratch;
  isStored(this: void, key: string): Promise<boolean>;
}

/** Returns the receipt of the part's stored bytes, which may be an earlier download's. */
async function fetchPart(
  { name, link, values, download }: WantedPart,
  number: number,
  { own, lend, isStored }: SharedByParts,
  task: FetchTask,
  context: Context,
): Promise<Receipt> {
  const { run, objects } = context;
  const entry = entryOfPart(context.entry, values);
  const request = requestFor(entry, link, task.batch.source_release_id, values);
  const url = withoutSignatures(task.client.redactor.text(request.url.href));
  const memory = lastPartOf(objects, entry, [name, url, request.method, request.headers, request.body]);
  const found = await memory.find();
  // An invocation that was cut off had got this far.
  if (found?.run_id === own.run_id) return found.stored;
  const last = found && !run.input.force && (await isStored(found.stored.key)) ? found : undefined;
  const known = last && { ...last.seen, validators: validatorsOf(last.seen) };

  const part = await lend(async (scratch) => {
    const downloaded = entry.fetcher
      ? (download ?? (await fetchOneFile({ url, values, scratch }, task, { ...context, entry })))
      : await downloadTo(join(scratch, 'body'), { request, url, known }, task, { ...context, entry });
    if (!downloaded) return last as NonNullable<typeof last>;
    requireOwnAddress(downloaded.origin, task, context, values);
    const { path, ...digest } = downloaded.file;
    const key = keys.raw(
      entry,
      own,
      partName(number, posix.basename(entry.fetcher ? downloaded.origin.file_name : new URL(url).pathname)),
    );
    const served: Receipt = { key, ...digest, ...downloaded.origin, window: null };
    const { etag = '', 'last-modified': modified = '' } = served.headers;
    // Bytes that were refused as an older copy need a new receipt once the source has given them a new date.
    const isRedated =
      modified !== (last?.stored.headers['last-modified'] ?? '') &&
      task.published?.raw.every(({ sha256 }) => sha256 !== digest.sha256);
    if (last?.stored.sha256 === digest.sha256 && !isRedated)
      return { stored: last.stored, seen: { ...served, headers: { etag, 'last-modified': modified } } };
    const stored = (await storeRaw(objects, served, { path })) ?? (await adoptFile(objects, key));
    return { stored, seen: stored };
  });
  await memory.record({ ...part, run_id: own.run_id });
  return part.stored;
}

/** Raw bytes may have expired. Each download's folder is listed once. */
function storedTest({ objects }: Context): (key: string) => Promise<boolean> {
  const folders = new Map<string, Promise<Set<string>>>();
  return async (key) => {
    const folder = `${posix.dirname(key)}/`;
    const present = folders.get(folder) ?? keysUnder(objects, folder).then((found) => new Set(found));
    folders.set(folder, present);
    return (await present).has(key);
  };
}
