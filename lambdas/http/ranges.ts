import { hash } from 'node:crypto';
import { DateTime } from 'luxon';
import { z } from 'zod';
import { codingsOf } from './body.ts';
import type { HttpResponse } from './messages.ts';
import { withoutSession } from './status.ts';

/** What tells one version of a file from another, so that its bytes are joined to no other's (RFC 9110, 15.3.7.3). */
export const versionSchema = z.object({
  /** Hashes of where it was served and of its content coding. An ETag means nothing anywhere else. */
  identity: z.string(),
  etag: z.string().optional(),
  last_modified: z.string().optional(),
});
export type Version = z.infer<typeof versionSchema>;

type Head = Pick<HttpResponse, 'url' | 'headers'>;

/** The query is left out, since a signed address has a new one each time. */
const identityOf = ({ url, headers }: Head): string =>
  hash('sha256', `${url.origin}${withoutSession(url.pathname)} ${codingsOf(headers).join()}`);

/** Undefined unless the response has a strong validator, without which no download may be resumed. */
export function versionOf(response: Head): Version | undefined {
  const { etag, 'last-modified': last_modified, date = '', 'accept-ranges': ranges } = response.headers;
  // A file may change twice within the second of its Last-Modified, so that second must be over.
  const age = (modified: string): number => DateTime.fromHTTP(date).toMillis() - DateTime.fromHTTP(modified).toMillis();
  const isStrong = etag ? !/^W\//i.test(etag) : last_modified !== undefined && age(last_modified) >= 1000;
  return isStrong && ranges !== 'none' ? { identity: identityOf(response), etag, last_modified } : undefined;
}

/** A server that has another version by now answers with all of it. */
export const rangeHeaders = ({ etag, last_modified = '' }: Version, from: number): Record<string, string> => ({
  range: `bytes=${from}-`,
  'if-range': etag || last_modified,
});

/**
 * Where a 206 ends and how long the whole file is, if it provably goes on from byte `from` of this version.
 * Some servers ignore If-Range, so the response must show the validator itself.
 */
export function continuation(
  response: Head,
  version: Version,
  from: number,
  knownTotal: number | undefined,
): { end: number; total: number } | undefined {
  const { etag, 'last-modified': modified, 'content-range': range = '' } = response.headers;
  const [, first, last, length] = /^bytes[ =](\d+)-(\d+)\/(\d+|\*)$/i.exec(range) ?? [];
  const [end, total] = [Number(last) + 1, Number(length === '*' ? knownTotal : length)];
  const hasSameDate = modified === version.last_modified || (Boolean(etag) && !(modified && version.last_modified));
  const isSameVersion = etag === version.etag && hasSameDate && identityOf(response) === version.identity;
  const fits = Number(first) === from && from < end && end <= total && total === (knownTotal ?? total);
  return isSameVersion && fits ? { end, total } : undefined;
}
