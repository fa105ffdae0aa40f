import type { Delivery, HttpClient, SendOptions } from '../http/client.ts';
import type { HttpRequest, HttpResponse } from '../http/messages.ts';
import { type Api, apiSchema } from '../manifest/api-schema.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import { fillRelease } from '../manifest/fields.ts';
import { spellRelease } from '../manifest/release-schema.ts';
import type { Context } from '../workflow/context.ts';
import { Credentials } from './api/credentials.ts';
import type { ListValues } from './api/for-each.ts';
import { buildRequest } from './api/request.ts';

/** Every part of a release has the same settings, so the last ones are kept. */
let latest: { settings: string; api: Api } | undefined;

/** The request for the entry's own address or a discovered link, without credentials. `release` fills a calendar's placeholders, and `values` a part's. */
export function requestFor(
  entry: Entry,
  link: string | undefined,
  release?: string | null,
  values: ListValues = {},
): HttpRequest {
  const url = link ?? entry.dataset_url;
  // Without these fields a URL is no template, and keeps its braces.
  if (!(entry.request ?? entry.release?.every) || !isOwnOrigin(entry, new URL(url)))
    return { url: new URL(url), method: 'GET', headers: {} };

  const filled = (text: string, encode: (value: string) => string = String): string =>
    fillRelease(text, (format) => encode(spellRelease(release ?? '', format)));
  // The lists may have thousands of values, and there is a request for each.
  const { for_each = {}, ...templates } = entry.request ?? {};
  const settings = JSON.stringify(templates, (_, value: unknown) =>
    typeof value === 'string' ? filled(value) : value,
  );
  if (latest?.settings !== settings) latest = { settings, api: apiSchema.parse(JSON.parse(settings)) };
  // A slash in the format is a step of the path, as in {release:yyyy/MM}.
  const template =
    link === undefined
      ? filled(url, (value) => encodeURIComponent(value).replaceAll('%2F', '/'))
      : link.replace(/[{}]/g, encodeURIComponent);
  return buildRequest(template, { ...latest.api, for_each }, { values, window: undefined }, {});
}

/** The request for a page of links, which is a GET even where the entry's files take a POST. */
export const listingRequest = (entry: Entry, url: URL): HttpRequest => ({
  ...requestFor(entry, url.href),
  url,
  method: 'GET',
  body: undefined,
});

/** The page on which the entry's files are found, if it has one. */
export const listingPageOf = ({ discover }: Entry): URL | undefined => discover && new URL(discover.page);

/** A listing page may link anywhere, and `request` is for the entry's own origin alone. */
const isOwnOrigin = ({ dataset_url }: Entry, url: URL): boolean => url.origin === new URL(dataset_url).origin;

/** Sends it with the entry's credentials. */
export function sendFor<T>(
  request: HttpRequest,
  client: HttpClient,
  context: Context,
  receive: (response: HttpResponse) => Promise<T>,
  options: SendOptions = {},
): Promise<Delivery<T>> {
  const auth = isOwnOrigin(context.entry, request.url) && context.entry.request?.auth;
  return (auth ? new Credentials(auth, client, context) : client).send(request, receive, options);
}
