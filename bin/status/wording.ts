// How `status` and the report write times, releases and pages.
import { DateTime } from 'luxon';
import { type AuditRecord, isInFuture } from '../../lambdas/lake/audit.ts';

export const utc = (time: string | number): string =>
  `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;

/** A time from a fast clock says nothing of when that was. */
export function ago(time: string, now: number): string {
  if (isInFuture(time, now)) return 'at an unknown time';
  if (now - Date.parse(time) < 60_000) return 'just now';
  const base = DateTime.fromMillis(now);
  return DateTime.fromISO(time).toRelative({ base, locale: 'en-US', unit: ['days', 'hours', 'minutes'] }) ?? time;
}

/** An ID made of times is shown by its dates. Only zeros are left out, so two releases never share a label. */
export function releaseLabel(id: string): string {
  // A run's second pull has an ID such as 20260803T101500Z.2.
  const [, times, attempt] = /^(\d{8}T\w+Z)(?:\.(\d+))?$/.exec(id) ?? [];
  if (!times) return id;
  const spell = (time: string): string =>
    time
      .replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(\d*)Z$/, '$1-$2-$3 $4:$5:$6.$7')
      .replace(/( 00:00)?(:00)\.0*$|\.0*$/, '');
  return times.split('_').map(spell).join(' to ') + (attempt ? ` (${attempt})` : '');
}

/** "page 2 of state=CA". Each value of a `for_each` has its own page 1. */
export const pageLabel = (number: number | string, forEach: string | undefined): string =>
  `page ${number}${forEach ? ` of ${forEach}` : ''}`;

/** Where an API's pull was given up, unless that was at once, or it was no pull. */
export function failedPage({ failed_request, page_details }: AuditRecord): string | undefined {
  const { for_each } = failed_request ?? {};
  if (!failed_request || (page_details.length === 0 && !for_each)) return undefined;
  return pageLabel(page_details.filter((page) => page.for_each === for_each).length + 1, for_each);
}

/** The characters that change the direction of all the text after them, such as the right-to-left override. */
export const BIDI_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

export const codePoint = (char: string): string => `U+${char.charCodeAt(0).toString(16).toUpperCase()}`;
