import contentDisposition from 'content-disposition';
import { type Problem, sourceError } from '../errors.ts';
import { ifPossible } from '../if-possible.ts';
import { isS3Host } from '../s3-addresses.ts';
import { excerpt } from '../text.ts';
import { readErrorBody } from './body.ts';
import { type HttpResponse, NotReady, Retryable } from './messages.ts';
import type { Redactor } from './redaction.ts';

// From Node.js 22 on, importing this module also loads Node's own copy of undici, which no run uses.
const { STATUS_CODES } = process.getBuiltinModule('node:http');

export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

export const isRetryable = (status: number): boolean =>
  status === 408 || status === 429 || (status >= 500 && status !== 501 && status !== 505);

const ADVICE: Record<number, string> = {
  401: "Check the entry's api.auth or request.auth, and the value of its secret.",
  403: 'Agencies refuse robots that give no contact or ask too often, and Landfall never changes identity to get past that. Check the contact, header_profile, min_interval and any key, or download the file in a browser and land it with --file.',
  404: 'Check the address: the source may have moved it.',
  410: 'Check the address: the source has withdrawn it.',
};

const S3_DENIED =
  'Landfall sends S3 no credentials. S3 answers so for a bucket that is not public, for a listing that it does not allow, and often for a key that it lacks.';

/**
 * The response in a few words, with whatever reason the source gave. Some give it only in a `message` header. What may
 * hold cells is a sample instead: a body under a status of success, or all of an answer to a request that was made of cells.
 */
export function describeResponse(response: HttpResponse, body: Buffer, redactor: Redactor): Problem {
  const { status, url, headers } = response;
  const reasons = [excerpt(redactor.account(headers.message ?? '')), maskedExcerpt(body, redactor)].filter(Boolean);
  const place = excerpt(redactor.account(`${url.origin}${url.pathname}`), 200);
  const answer = `answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const samples = reasons.map((value) => ({ value }));
  if (redactor.requestsHoldCells)
    return { message: `${url.origin} ${answer}`, samples: [{ value: place }, ...samples] };
  if (isSuccess(status) || reasons.length === 0) return { message: `${place} ${answer}`, samples };
  return { message: `${place} ${answer}: "${reasons.join('; ')}"` };
}

/** A body's first words, without markup. It is masked before it is cut, since half a secret would not be recognised. */
export function maskedExcerpt(body: Buffer, redactor: Redactor): string {
  const start = redactor.account(redactor.errorBytes(body.subarray(0, 65_536)).toString()).slice(0, 4096);
  return excerpt(start.replace(/<(style|script)\b[^]*?(<\/\1>|$)|<[^<>]*>/gi, ' '), 200);
}

/** What a status that we cannot use means: another attempt, or the end. */
export function statusError(response: HttpResponse, body: Buffer, redactor: Redactor): Error {
  const code = `http_${response.status}`;
  const { message, samples } = describeResponse(response, body, redactor);
  if (response.status === 202) {
    if (response.headers['x-amzn-waf-action'] === undefined) return new NotReady(message).quoting(samples);
    return sourceError(
      code,
      `${message}. This is a firewall's challenge, which only a browser can answer. Download the file in one, and land it with --file.`,
    );
  }
  if (isRetryable(response.status)) return new Retryable(code, message).quoting(samples);
  const advice = response.status === 403 && isS3Host(response.url) ? S3_DENIED : ADVICE[response.status];
  return sourceError(code, `${message}. ${advice ?? "Check the entry's URL and parameters."}`, { samples });
}

/** Throws unless the response is a whole file. A 202 means that there is none yet. */
export async function requireWholeFile(response: HttpResponse, redactor: Redactor): Promise<void> {
  const { status } = response;
  if (!isSuccess(status) || status === 202 || status === 206)
    throw statusError(response, await readErrorBody(response), redactor);
}

/** Java servers write the session's cookie into the path. */
export const withoutSession = (path: string): string => path.replace(/;jsessionid=[^/]*/gi, '');

/** Whether a query's `name=value` carries a session's ID. */
export const isSessionParameter = (pair: string): boolean => /^(\w*sess(ion)?(_?id)?|sid|cfid|cftoken)=/i.test(pair);

/** What a browser would call the download. */
export function downloadName({ headers, url }: HttpResponse): string {
  const inPath = withoutSession(url.pathname).split('/').findLast(Boolean) ?? 'download';
  const disposition = headers['content-disposition'];
  // A malformed name is no reason to refuse a file.
  const given = disposition ? ifPossible(() => contentDisposition.parse(disposition).parameters.filename) : undefined;
  const name = given ?? ifPossible(() => decodeURIComponent(inPath));
  return (name ?? inPath).split(/[/\\]/).findLast(Boolean) ?? 'download';
}
