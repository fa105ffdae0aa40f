import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { CLOCK_SKEW, DAY, timestamp } from '../clock.ts';
import type { HttpClient, SendOptions } from '../http/client.ts';
import { type HttpRequest, type HttpResponse, Pause, Retryable } from '../http/messages.ts';
import { withoutSignatures } from '../http/redaction.ts';
import { requireWholeFile } from '../http/status.ts';
import type { Commit } from '../lake/commit.ts';
import { type Digest, type LocalFile, spool } from '../lake/files.ts';
import type { Receipt } from '../lake/receipts.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { substituteIn } from '../verdict/text.ts';
import type { Context } from '../workflow/context.ts';
import { endingOf, startOf } from './file-ending.ts';
import { listingPageOf, listingRequest, sendFor } from './file-request.ts';
import { mayBeAbsent, releaseMissing } from './not-out.ts';
import type { FetchTask } from './source.ts';
import { Transfer, type Transferred } from './transfer.ts';
import { doubtAbout, garbledBody } from './unsound-bodies.ts';

/** A larger file is seldom a passing fault, and too costly to fetch again on a suspicion. */
const MAX_CHECKED_BYTES = 16_000_000;

const MAX_MESSAGE_BYTES = 1000;

/** After this long the file is downloaded in full, so that a frozen ETag cannot hide a change for ever. */
const MAX_VALIDATOR_AGE = 30 * DAY;

/** An earlier download, which the server may say is still right. */
export type KnownFile = Pick<Commit, 'url' | 'fetched_at' | 'validators'>;

export interface FileRequest {
  request: HttpRequest;
  /** The address as it is recorded, without credentials. */
  url: string;
  known: KnownFile | undefined;
}

/** How a file came. */
export type Origin = Omit<Receipt, 'key' | 'sha256' | 'bytes' | 'window'>;

export interface Downloaded {
  file: LocalFile;
  origin: Origin;
}

/**
 * Gets one file to `path`. It returns nothing when the server says that the known file has not changed.
 * After it throws `Pause`, the same call in the same batch goes on where this one stopped.
 */
export async function downloadTo(
  path: string,
  { request, url: address, known: earlier }: FileRequest,
  task: FetchTask,
  context: Context,
): Promise<Downloaded | undefined> {
  const { entry, clock } = context;
  const { client } = task;
  const url = withoutSignatures(address);
  const age = clock.now() - Date.parse(earlier?.fetched_at ?? '');
  const known =
    request.method === 'GET' && earlier?.url === url && age > -CLOCK_SKEW && age < MAX_VALIDATOR_AGE
      ? earlier
      : undefined;
  const transfer = await Transfer.open(path, request, task, context);
  let conditions = known && conditionalHeaders(known);
  const isConditional = (): boolean => Object.keys(conditions ?? {}).length > 0 && !transfer.isResuming;

  async function receive(response: HttpResponse): Promise<Transferred | 'unchanged' | 'other file'> {
    if (known && isConditional() && response.status === 304)
      return isAboutSameFile(response, known) ? 'unchanged' : 'other file';
    const transferred = await transfer.receive(response);
    return requireSound(transferred, transfer.unconfirmed, response.url.host, task, entry);
  }

  try {
    const options: SendOptions = {
      foundOn: listingPageOf(entry),
      isFollowUp: await revisitListing(task, context),
      pollsLocation: !['json', 'jsonl', 'html'].includes(entry.expected_format),
      attemptHeaders: () => ({ ...(isConditional() && conditions), ...transfer.headers() }),
    };
    for (;;) {
      const { value } = await sendFor(request, client, context, receive, options);
      if (value === 'unchanged') return undefined;
      if (value !== 'other file') {
        const { file, head, masked } = value;
        return { file, origin: { obtained: 'fetched', fetched_at: timestamp(clock.now()), url, ...head, masked } };
      }
      conditions = undefined;
    }
  } catch (error) {
    if (error instanceof Pause) await transfer.stage();
    throw error;
  }
}

/** Cookies end with their batch. If the listing page set any, it is asked again, since its links may need them. */
async function revisitListing({ batch, client }: FetchTask, context: Context): Promise<boolean> {
  const { entry } = context;
  const page = listingPageOf(entry);
  if (!page || !('page_sets_cookies' in batch) || client.hasCookies) return false;
  const request = listingRequest(entry, page);
  await client.asAuxiliary(() =>
    sendFor(request, client, context, (response) => requireWholeFile(response, client.redactor)),
  );
  return true;
}

/** Throws `Retryable` for a download that may have been cut, or that is plainly not the file. */
async function requireSound(
  transferred: Transferred,
  unconfirmed: Digest[],
  host: string,
  { client, batch }: FetchTask,
  { expected_format: expected }: Entry,
): Promise<Transferred> {
  const { file, isEndInDoubt } = transferred;
  const isSmall = file.bytes <= MAX_CHECKED_BYTES;
  const start = await startOf(file);
  const ending = isSmall || isEndInDoubt ? await endingOf(file, start, expected) : 'unknown';
  const substitute = isSmall ? substituteIn(start, expected) : undefined;
  // Many sites say "not found" under status 200. Data of another format is a fault, and no such message.
  const isMessage = substitute === 'a web page' || file.bytes < MAX_MESSAGE_BYTES;
  if (substitute && isMessage && mayBeAbsent(batch)) throw releaseMissing(batch, substitute);
  if (ending === 'broken' && isEndInDoubt) throw new Retryable('cut_body', `The file from ${host} ends too early`);
  if (ending === 'broken' || substitute) {
    const [sent, body] = substitute ? [substitute, start] : ['a damaged file', Buffer.of()];
    if (client.hasAttemptsLeft) throw garbledBody(host, sent, body, expected, client.redactor);
    // On the last attempt it is stored after all, so that Convert quarantines it with the evidence.
    return substitute ? withoutCookies(transferred, client) : transferred;
  }
  if (!isEndInDoubt || ending === 'whole') return transferred;
  const doubt = doubtAbout(file, unconfirmed, `${host} does not say how long the file is, so it may have been cut`);
  if (doubt) throw doubt;
  return transferred;
}

/** An error page often echoes the session. */
export async function withoutCookies<T extends Pick<Transferred, 'file' | 'masked'>>(
  transferred: T,
  { redactor }: HttpClient,
): Promise<T> {
  const { path } = transferred.file;
  const page = await readFile(path);
  const masked = redactor.accountBytes(page);
  if (masked === page) return transferred;
  const file = await spool(`${path}.masked`, Readable.from([masked]));
  return { ...transferred, file, masked: true };
}

export const validatorsOf = ({ headers, final_url }: Origin): Commit['validators'] => ({
  etag: headers.etag,
  last_modified: headers['last-modified'],
  served_from: final_url?.split('?')[0],
});

/** A server also answers 304 for an older file than ours: after a rollback, or where a redirect now leads elsewhere. */
function isAboutSameFile({ url, headers }: HttpResponse, { validators }: KnownFile): boolean {
  // Servers mark an ETag as weak, or add the content coding to it, on some responses only.
  const bare = (etag: string): string => etag.replace(/^W\/|-(gzip|br)(?="$)/g, '');
  const agree = (ours: string | undefined, theirs: string | undefined): boolean =>
    !ours || !theirs || bare(ours) === bare(theirs);
  return (
    url.href.split('?')[0] === validators.served_from &&
    agree(validators.etag, headers.etag) &&
    agree(validators.last_modified, headers['last-modified'])
  );
}

/** Both, since some servers honour only one. */
const conditionalHeaders = ({ validators: { etag, last_modified } }: KnownFile): Record<string, string> => ({
  ...(etag && { 'if-none-match': etag }),
  ...(last_modified && { 'if-modified-since': last_modified }),
});
