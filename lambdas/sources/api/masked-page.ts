// Keeps cookies and signatures out of a stored page, as far as that changes neither its data nor the way to the next page.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { jsonText } from '../../convert/readers/json/values.ts';
import { LandfallError } from '../../errors.ts';
import type { Redactor } from '../../http/redaction.ts';
import { withoutParameters } from '../../http/redirects.ts';
import { isSessionParameter, withoutSession } from '../../http/status.ts';
import { digestChunks, spool } from '../../lake/files.ts';
import { withScratch } from '../../scratch.ts';
import { sniffBytes } from '../../verdict/sniff.ts';
import { maskedFile } from '../masked-file.ts';
import { Reply } from './reply.ts';
import { inChunks } from './text-pages.ts';
import type { Reading } from './walk.ts';

export interface ReadPage {
  reply: Reply;
  /** An error when the page shows that the batch cannot be trusted. */
  reading: Reading | LandfallError;
}

/** The page as it may be stored. A masked page is read again, so that its reading is what a replay would make of it. */
export async function maskedPage(
  served: Reply,
  read: (reply: Reply) => Promise<ReadPage['reading']>,
  redactor: Redactor,
): Promise<ReadPage> {
  const page = { reply: served, reading: await read(served) };
  const { reading } = page;
  async function withBytes(bytes: Buffer): Promise<ReadPage> {
    if (bytes === served.bytes) return page;
    const reply = new Reply(served.head, bytes, served.entry);
    return { reply, reading: await read(reply) };
  }
  if (reading instanceof LandfallError) {
    if (sniffBytes(served.bytes)) return withBytes(await maskedArchive(served, redactor));
    // A page that is refused for its shape or its paging holds data, which a replay under another entry may publish.
    const isFailure = /^(not_json|wrong_format|error_in_body|response_rule|http_\d+)$/.test(reading.code);
    return withBytes(isFailure ? redactor.accountBytes(served.bytes) : redactor.bytes(served.bytes, 'certain'));
  }
  if (reading.records.count === 0 && !reading.next) return withBytes(redactor.accountBytes(served.bytes));

  const bold = await withBytes(redactor.bytes(served.bytes, 'certain', 'likely'));
  if (bold === page || (leadsAlike(reading, bold.reading) && (await haveSameRecords(reading, bold.reading))))
    return bold;
  const careful = await withBytes(redactor.bytes(served.bytes, 'certain'));
  return leadsAlike(reading, careful.reading) ? careful : page;
}

/** What came in a page's place may be an archive. */
function maskedArchive({ bytes, entry }: Reply, redactor: Redactor): Promise<Buffer> {
  return withScratch(async (scratch) => {
    const { file, masked } = await maskedFile(await spool(join(scratch, 'page'), inChunks(bytes)), redactor, entry);
    return masked ? readFile(file.path) : bytes;
  });
}

function leadsAlike(served: Reading, masked: ReadPage['reading']): masked is Reading {
  if (masked instanceof LandfallError || masked.records.count !== served.records.count) return false;
  const nextOf = ({ next }: Reading): string =>
    jsonText(next?.url === undefined ? next : { ...next, url: withoutSessionId(new URL(next.url)) });
  return nextOf(served) === nextOf(masked);
}

/** A link does without the session's ID, since the cookie goes with every request. */
function withoutSessionId({ origin, pathname, search }: URL): string {
  const query = withoutParameters(search, isSessionParameter);
  return `${origin}${withoutSession(pathname)}?${query}`;
}

async function haveSameRecords(one: Reading, other: Reading): Promise<boolean> {
  async function* textOf({ records }: Reading): AsyncIterable<Uint8Array> {
    for await (const batch of records.batches()) yield Buffer.from(jsonText(batch));
  }
  return (await digestChunks(textOf(one))).sha256 === (await digestChunks(textOf(other))).sha256;
}
