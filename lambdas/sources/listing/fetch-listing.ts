import { sourceError } from '../../errors.ts';
import { codingsOf, decodePage, readWhole } from '../../http/body.ts';
import type { HttpClient, SendOptions } from '../../http/client.ts';
import { type HttpResponse, Progressed, Retryable } from '../../http/messages.ts';
import { MASK } from '../../http/redaction.ts';
import { linkTarget, withoutParameters } from '../../http/redirects.ts';
import { isSessionParameter, requireWholeFile, withoutSession } from '../../http/status.ts';
import { isS3Host } from '../../s3-addresses.ts';
import { type Listing, listingIn } from './links.ts';

export const MAX_LISTING_SIZE = {
  bytes: 16_000_000,
  description: 'the limit of 16 MB for a listing page. Check discover.page',
};

/** S3 gives 1,000 keys a page, and all pages are read in one step. */
const MAX_BUCKET_PAGES = 200;

type Page = Listing & { text: string };
type Send = (
  url: URL,
  receive: (response: HttpResponse) => Promise<Page>,
  options: SendOptions,
) => Promise<{ value: Page }>;

/** The links at an address, those of a bucket's later pages too, with the text of its first page. */
export async function fetchListing(url: URL, client: HttpClient, send: Send): Promise<Page> {
  const { value: first } = await send(url, receiver(url, client), {});
  for (let [next, pages] = [first.next, 1]; next; pages++) {
    if (pages === MAX_BUCKET_PAGES)
      throw sourceError(
        'too_large',
        `The bucket's listing has more than ${MAX_BUCKET_PAGES} pages. Give a longer prefix.`,
      );
    const { value } = await send(next, receiver(next, client, true), { foundOn: url, isFollowUp: true });
    first.links = first.links.concat(value.links);
    next = value.next;
  }
  return { ...first, links: [...new Set(first.links)] };
}

/** Asks again for a page that has no links at all, or that may have been cut before its last. */
function receiver(asked: URL, client: HttpClient, isLaterPage = false): Parameters<Send>[1] {
  const linkCounts: number[] = [];
  return async (response) => {
    const { url, headers } = response;
    await requireWholeFile(response, client.redactor);
    const { html: text, encoding } = decodePage(
      client.redactor.bytes(await readWhole(response, MAX_LISTING_SIZE)),
      headers,
    );
    // A file keeps its address whichever of S3's Regions has answered.
    const listing = listingIn(
      text,
      isS3Host(asked) && isS3Host(url) && asked.search === url.search ? asked : url,
      encoding,
    );
    const { kind, isWhole } = listing;
    const links = [...new Set(listing.links.map((link) => withoutSecrets(link, client)))];
    if (isLaterPage && kind !== 'bucket')
      throw new Retryable('garbled_body', `${url.host} sent something else than the next page of keys`);
    if (kind !== 'page' && !isWhole)
      throw new Retryable('cut_body', `The listing from ${url.host} is damaged or cut short`);
    if (kind === 'page' && !/href/i.test(text) && client.hasAttemptsLeft)
      throw new Retryable('garbled_body', `${url.host} sent a page without links`);
    const mayBeCut = response.endsByClosing && codingsOf(headers).length === 0 && !isWhole;
    // A page's text often differs from one request to the next, so its links are what must agree.
    if (mayBeCut && links.length !== Math.max(...linkCounts)) {
      const doubt = `The page from ${url.host} has no length and no </html>`;
      if (linkCounts.push(links.length) === 1) throw new Progressed(`${doubt}; asking again to compare`);
      throw new Retryable('cut_body', `${doubt}, and its links differ each time`);
    }
    return { ...listing, links, text };
  };
}

/** A page may echo the key or its session's cookie in its links. Each is sent anew when a link is fetched. */
function withoutSecrets(link: string, { redactor, hasCookies }: HttpClient): string {
  const url = link.includes(MASK) ? linkTarget(link, new URL(link), redactor) : new URL(link);
  if (!hasCookies) return url.href;
  url.pathname = withoutSession(url.pathname);
  const isSession = (pair: string): boolean => isSessionParameter(pair) && redactor.account(pair) !== pair;
  if (url.search.slice(1).split('&').some(isSession)) url.search = withoutParameters(url.search, isSession);
  return url.href;
}
