// A file's address may be an API's first page. It is then held to the same signs as a page.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { decode } from '../convert/readers/decode.ts';
import { recordsIn } from '../convert/readers/json.reader.ts';
import { LandfallError } from '../errors.ts';
import type { HttpResponse } from '../http/messages.ts';
import { requireWholeFile } from '../http/status.ts';
import { chunksOf, spool } from '../lake/files.ts';
import { keys } from '../lake/keys.ts';
import { type Receipt, receiptFor } from '../lake/receipts.ts';
import { encodeRecord, findRecord } from '../lake/records.ts';
import { hasTextPages } from '../manifest/api-schema.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { placeholdersIn } from '../manifest/fields.ts';
import { withScratch } from '../scratch.ts';
import { excerpt } from '../text.ts';
import { countsIn, signOfMore } from '../verdict/fields.ts';
import type { Context } from '../workflow/context.ts';
import { fieldsOf } from './api/envelope.ts';
import { type LargerPage, pageLimits, refusesLargerPage } from './api/larger-page.ts';
import { morePagesByProbe, morePagesBySign } from './api/more-pages.ts';
import { askingForMore } from './api/request.ts';
import { cellsOf, isComment } from './api/text-pages.ts';
import { listingPageOf, requestFor, sendFor } from './file-request.ts';
import type { FetchTask, Source } from './source.ts';
import { downloadLimit } from './transfer.ts';

/** The download is stored, and this many of its files have been found whole. */
const progressSchema = z.object({ whole_files: z.number() });

/** What a request for a larger page showed. A replay reads it, since it cannot ask. */
const probeSchema = z.object({ showed_more: z.boolean() });

/** Refuses a download that lacks rows. Fetch does so, because a first page stays the same while its table grows. */
export function refusingPartialFiles(source: Source, context: Context): Source {
  // Pages are judged as they come, and the download of one of `tables` was judged for its parent.
  if (context.entry.api ?? context.entry.table_of) return source;
  return {
    ...source,
    async fetch(task) {
      const resumed = progressSchema.safeParse(task.partial?.progress).data;
      const fetched = resumed && task.partial ? { download: task.partial } : await source.fetch(task);
      if (!('download' in fetched) || fetched.refusal) return fetched;

      const download = { ...fetched.download, progress: undefined };
      for (const [at, { key, sha256 }] of download.bodies.entries()) {
        if (at < (resumed?.whole_files ?? 0)) continue;
        task.partial = { ...download, progress: { whole_files: at } };
        const receipt =
          key === download.receipt.key ? download.receipt : await receiptFor(context.objects, key, sha256);
        const cause = await whyPartial(receipt, task, context);
        const place = download.bodies.length > 1 ? `${excerpt(receipt.url ?? '')}: ` : '';
        if (cause)
          return { download, refusal: { code: cause.code, message: place + cause.message, fixes: cause.fixes } };
      }
      return { download };
    },
  };
}

async function whyPartial(receipt: Receipt, task: FetchTask, context: Context): Promise<LandfallError | undefined> {
  const { entry, objects, run } = context;
  const { url, final_url, headers } = receipt;
  if (url === null) return undefined;
  const fields = fieldsOf(headers, [], entry.request?.ignore_signs);
  const limits = [...new Set([url, final_url ?? url])].flatMap((address) =>
    pageLimits({ url: new URL(address), headers }, fields, { query: {}, body: entry.request?.body }),
  );
  // Most files give no cause to count their rows.
  const needsCount = limits.length > 0 || countsIn(fields).records !== undefined;
  const rows = needsCount ? await countRecords(() => chunksOf(objects, receipt.key), entry) : undefined;
  // A count of a text file's rows may include its header, as a count of records does not.
  const lines = (rows ?? Infinity) + (hasTextPages(entry) ? Math.max(...[entry.header_row ?? 1].flat()) : 0);
  const signs = fields.filter(({ name, text }) => !(/^rows?count$/.test(name) && Number(text) === lines));
  const sign = signOfMore(signs, rows ?? Infinity);
  if (sign) return morePagesBySign(sign, entry);

  const full = limits.find(({ size }) => size === rows);
  if (!full) return undefined;
  const probeKey = keys.receipt(receipt.key, `${receipt.sha256}.probe.json`);
  if (!run.input.replay && !context.offline) {
    const showed_more = await showsMore(url, full.larger, full.size, task, context);
    await objects.put(probeKey, encodeRecord({ showed_more }));
  }
  const probe = await findRecord(objects, probeKey, probeSchema);
  return probe?.showed_more ? morePagesByProbe(full.size, full.larger, entry) : undefined;
}

async function showsMore(
  url: string,
  larger: LargerPage,
  rows: number,
  { batch, client }: FetchTask,
  context: Context,
): Promise<boolean> {
  const { entry } = context;
  // A receipt does not say which for_each values filled a header or a body.
  const templates = JSON.stringify([entry.request?.headers, entry.request?.body]);
  if (placeholdersIn(templates).some((name) => name !== 'release')) return false;
  const request = askingForMore({ ...requestFor(entry, url, batch.source_release_id), url: new URL(url) }, larger);
  const limit = downloadLimit(entry);
  const foundOn = listingPageOf(entry);
  return withScratch(async (scratch) => {
    const path = join(scratch, 'larger');
    const receive = async (response: HttpResponse): Promise<boolean> => {
      if (refusesLargerPage(response.status, client.hasAttemptsLeft)) return false;
      await requireWholeFile(response, client.redactor);
      await spool(path, response.body(limit));
      const count = (await countRecords(() => createReadStream(path), entry)) ?? 0;
      const fields = fieldsOf(response.headers, [], entry.request?.ignore_signs);
      return count > rows || (count === rows && signOfMore(fields, count) !== undefined);
    };
    return (await sendFor(request, client, context, receive, { foundOn })).value;
  });
}

/** Undefined unless the file is plain text or JSON, as pages are. If it is damaged, Convert says so. */
async function countRecords(chunks: () => AsyncIterable<Uint8Array>, entry: Entry): Promise<number | undefined> {
  const { expected_format: format, encoding, header_row } = entry;
  let count = 0;
  try {
    if (format === 'json' || format === 'jsonl') {
      const shape = format === 'json' ? { records: entry.records, header: entry.header } : 'lines';
      for await (const records of recordsIn(() => decode(chunks(), encoding), shape)) count += records.length;
      return count;
    }
    if (!hasTextPages(entry)) return undefined;
    const above = Math.max(...[header_row ?? 0].flat());
    for await (const rows of await cellsOf(chunks, entry)) {
      for (const { number, cells } of rows)
        if (number > above && (cells.length > 1 || cells[0]) && (count > 0 || !isComment(cells))) count += 1;
    }
    return (header_row ?? undefined) === undefined ? Math.max(0, count - 1) : count;
  } catch (error) {
    if (error instanceof LandfallError && error.kind === 'source') return undefined;
    throw error;
  }
}
