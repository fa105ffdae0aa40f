import { readFile } from 'node:fs/promises';
import { withoutRelease } from '../../lambdas/convert/several.ts';
import { sourceError } from '../../lambdas/errors.ts';
import { decodePage } from '../../lambdas/http/body.ts';
import type { EntryFields } from '../../lambdas/manifest/presets/preset.ts';
import { isRaw } from '../../lambdas/manifest/raw.ts';
import { startOf } from '../../lambdas/sources/file-ending.ts';
import { fetchListing, MAX_LISTING_SIZE } from '../../lambdas/sources/listing/fetch-listing.ts';
import { type Listing, listingIn } from '../../lambdas/sources/listing/links.ts';
import { counted } from '../../lambdas/text.ts';
import { sniff } from '../../lambdas/verdict/sniff.ts';
import type { Download } from './download.ts';
import type { Inspection, SeveralTables } from './inspection.ts';
import { type FileKind, proposeDiscover, type Series } from './propose-discover.ts';
import { type Visit, visiting } from './visit.ts';

/** The releases that a web page, a feed or a bucket lists, if it has a series of them. JSON is data unless --discover says otherwise. */
export async function seriesOn({ file, head }: Download, visit: Visit): Promise<Series | undefined> {
  const { entry, key, discovers } = visit;
  const format = sniff(await startOf(file)) ?? 'text';
  if (!discovers && (!['html', 'xml'].includes(format) || (entry.sheet_name ?? entry.records))) return undefined;
  if (file.bytes > MAX_LISTING_SIZE.bytes) return undefined;
  const { html, encoding } = decodePage(await readFile(file.path), head.headers);
  const first = listingIn(html, head.url, encoding);
  const isBucket = first.kind === 'bucket';
  const { links } = isBucket
    ? await visiting(visit, (client) =>
        fetchListing(new URL(entry.dataset_url), client, (url, ...rest) =>
          client.send({ url, method: 'GET', headers: {} }, ...rest),
        ),
      )
    : first;
  const urls = links.map((link) => withoutKey(link, key));
  // A page that has a table often links to reports too, so PDFs count only where a listing is surely meant.
  const kinds: FileKind[] = [isRaw(entry) ? 'any' : 'data'];
  if (isBucket || discovers) kinds.push('pdf');
  const series = proposeDiscover(entry.dataset_url, urls, kinds);
  if (series ?? !(isBucket || discovers)) return series && { ...series, kind: first.kind };
  throw sourceError(
    'no_matching_link',
    `It lists ${counted(links.length, 'link')}, and no series of data files whose names differ only in numbers or months. Give one file's address, or --raw for files that cannot be read.`,
  );
}

/** A page may echo the key in its links, and a manifest must not hold it. */
function withoutKey(link: string, key: string | undefined): string {
  const url = new URL(link);
  for (const [name, value] of Array.from(url.searchParams)) if (value === key) url.searchParams.delete(name);
  return url.href;
}

const ITSELF: Partial<Record<Listing['kind'], string>> = {
  page: ' To read a table of the page itself, give --sheet.',
  feed: ' To read the feed itself, give --records.',
};

/** What the newest release showed, as an entry for the whole series. */
export function asSeries<Seen extends Inspection | SeveralTables>(seen: Seen, series: Series): Seen {
  const { fields, releases, written, missing, others } = series;
  const passedOver = others > 0 ? ` ${counted(others, 'other file')} did not fit the pattern.` : '';
  const itself = ITSELF[series.kind ?? 'page'] ?? '';
  const account = `${releases.length}, from ${releases[0]} to ${releases.at(-1)}. The newest was read.${passedOver}${itself}`;
  return {
    ...seen,
    fields: { ...forAnyRelease(forAnyRelease(seen.fields, written), releases.at(-1) ?? ''), ...fields },
    ...(missing && { missing }),
    facts: [['Releases', account], ...seen.facts],
  };
}

/** A member's or a sheet's name often carries the release. */
function forAnyRelease(fields: EntryFields, release: string): EntryFields {
  // An ID of two digits is a year, which names may write either way.
  const undated = (name: string): string =>
    /^\d\d$/.test(release)
      ? name.replace(RegExp(`(?<!\\d)(?:20)?${release}(?!\\d)`, 'g'), '*')
      : withoutRelease(name, release, '*');
  return JSON.parse(JSON.stringify(fields), (field, value: unknown) => {
    if (!['member', 'sheet_name', 'block'].includes(field)) return value;
    return Array.isArray(value) ? value.map(undated) : undated(String(value));
  }) as EntryFields;
}
