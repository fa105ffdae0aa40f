import { describeProblem } from '../../lambdas/advice.ts';
import { safeSegment } from '../../lambdas/lake/keys.ts';
import {
  isRecentYear,
  isYear,
  mayBeVersion,
  MONTH_NAME,
  type Reading,
  readingsOf,
} from '../../lambdas/lake/release-dates.ts';
import { doubtsAbout, orderError } from '../../lambdas/lake/release-order.ts';
import { compareReleases, declaredRelease, writtenRelease } from '../../lambdas/lake/releases.ts';
import type { Entry } from '../../lambdas/manifest/entry-schema.ts';
import { startOfId } from '../../lambdas/manifest/release-schema.ts';
import type { Listing } from '../../lambdas/sources/listing/links.ts';

/** By the ending of a link's path. */
const FILE_KINDS = {
  data: /\.(?:csv|tsv|txt|dat|xls[xmb]?|ods|zip|gz|(?:geo)?jsonl?|dbf|parquet|xml|px|xpt|dta|z?sav)$/i,
  pdf: /\.pdf$/i,
  any: /\.(?!(?:s?html?|php|aspx?|jsp|cfm)$)\w{1,8}$/i,
};
export type FileKind = keyof typeof FILE_KINDS;

/** What may differ from one release's name to the next. An escape such as %20 is no number. */
const VARIABLE = RegExp(String.raw`(%[\da-f]{2}|\d+|${MONTH_NAME})`, 'i');

export interface Series {
  fields: Pick<Entry, 'dataset_url' | 'discover' | 'release'>;
  /** Oldest first. */
  releases: string[];
  /** The newest, as its name writes it. */
  written: string;
  /** Why a person must still say how the names read. */
  missing: string | undefined;
  /** How many links to data files are no part of it. */
  others: number;
  /** What listed them. */
  kind?: Listing['kind'];
}

interface Link {
  url: string;
  /** Fixed text and variables, by turns. */
  pieces: string[];
}

/** A series among a page's links, of the first of these kinds of file that has one. */
export function proposeDiscover(
  page: string,
  links: string[],
  kinds: FileKind[],
  now = Date.now(),
): Series | undefined {
  for (const kind of kinds) {
    const files = links.filter((url) => FILE_KINDS[kind].test(new URL(url).pathname));
    const series = longestSeries(page, files, now);
    if (series) return series;
  }
  return undefined;
}

/** The most files whose names differ only in numbers and months. */
function longestSeries(page: string, files: string[], now: number): Series | undefined {
  // The folder tells the release only where the file's own name does not.
  for (const steps of [1, 2, 3]) {
    const groups = new Map<string, Link[]>();
    for (const url of files) {
      const pieces = new URL(url).pathname.split('/').slice(-steps).join('/').split(VARIABLE);
      const form = JSON.stringify(pieces.map((piece, at) => (at % 2 === 0 ? piece : kindOf(piece))));
      groups.set(form, [...(groups.get(form) ?? []), { url, pieces }]);
    }
    const [longest = []] = [...groups.values()].sort((a, b) => b.length - a.length);
    const series = longest.length > 1 ? seriesOf(page, longest, now) : undefined;
    if (series) return { ...series, others: files.length - longest.length };
  }
  return undefined;
}

const kindOf = (piece: string): string => (/^\d/.test(piece) ? 'number' : piece.startsWith('%') ? piece : 'month');

type Rule = NonNullable<Entry['release']>;

function seriesOf(page: string, links: Link[], now: number): Omit<Series, 'others'> | undefined {
  const { pieces = [] } = links[0] ?? {};
  const valuesAt = (at: number): string[] => links.map((link) => link.pieces[at] ?? '');
  const varying = varyingPieces(pieces, valuesAt, now);
  if (varying.length === 0 || varying.length > 9) return undefined;
  const source = (wrap: (text: string) => string): string =>
    `/${pieces
      .map((piece, at) => {
        if (!varying.includes(at)) return piece.replace(/[.*+?^${}()|[\]\\]/g, String.raw`\$&`);
        return wrap(kindOf(piece) === 'month' ? '[A-Za-z]+' : String.raw`\d+`);
      })
      .join('')}(?:$|\\?)`;
  const ruleOf = (order: number[]): Rule => {
    const groups = order.map((at) => `${isQuarter(pieces, at) ? 'Q' : ''}$${varying.indexOf(at) + 1}`);
    // The dots of a version tell it from a date.
    const id = groups.join(order.slice(1).every((at) => pieces[at - 1] === '.') ? '.' : '-');
    return { pattern: source((text) => `(${text})`), ...(id !== '$1' && { id }) };
  };

  // A folder may repeat the year of the file's name.
  const distinct = varying.filter(
    (at) =>
      !varying.some(
        (other) => other < at && valuesAt(at).every(isYear) && valuesAt(other).join() === valuesAt(at).join(),
      ),
  );
  const asWritten = ruleOf(distinct);
  const names = links.map(({ url }) => safeSegment(writtenRelease(asWritten, url) ?? ''));
  const formats = dateFormatsOf(names, now);
  // Names that are no dates, such as w52_24, are in order once their year comes first.
  const isShortYear = (at: number): boolean => valuesAt(at).every((value) => isRecentYear(value, now));
  const year =
    distinct.find((at) => valuesAt(at).every(isYear)) ??
    (names.some(mayBeVersion) ? undefined : distinct.find(isShortYear));
  const release = formats[0] ? { ...asWritten, date: formats[0] } : ruleOf([...new Set([year ?? [], distinct].flat())]);

  const named = links.map(({ url }) => ({ url, id: declaredRelease({ release }, url) ?? '' }));
  const releases = named.sort((a, b) => compareReleases(a.id, b.id)).map((each) => each.id);
  if (releases.includes('') || new Set(releases).size < links.length) return undefined;
  const dataset_url = named.at(-1)?.url ?? page;
  const [doubt] = doubtsAbout(releases.at(-1) ?? '', releases, release, now);
  const missing =
    formats.length > 1
      ? `The names can be read as ${formats.join(' or as ')}. Set release.date to the right one.`
      : doubt && describeProblem(orderError(doubt, release));
  const fields = { dataset_url, discover: { page, links: source(String) }, release };
  return { fields, releases, written: writtenRelease(asWritten, dataset_url) ?? '', missing };
}

const isQuarter = (pieces: string[], at: number): boolean =>
  /^[1-4](?:\d\d){0,2}$/.test(pieces[at] ?? '') &&
  (/(?:q|qtr|quarter)[-_]?$/i.test(pieces[at - 1] ?? '') ||
    /^[-_]?(?:q|qtr|quarter)(?![a-z])/i.test(pieces[at + 1] ?? ''));

/** The places of the numbers and months that differ, or will. A number that is the same in every link may not stay so. */
function varyingPieces(pieces: string[], valuesAt: (at: number) => string[], now: number): number[] {
  const variables = [...pieces.keys()].filter((at) => at % 2 === 1 && !pieces[at]?.startsWith('%'));
  const varying = new Set(
    variables.filter(
      (at) => new Set(valuesAt(at)).size > 1 || isYear(pieces[at] ?? '') || kindOf(pieces[at] ?? '') === 'month',
    ),
  );
  const hasYear = variables.some((at) => isYear(pieces[at] ?? ''));
  // The 24 of t_24_10 and the 2 of v2.1 belong to the release. The 1 of table1_2024 does not.
  const mayChange = (at: number, piece = pieces[at] ?? ''): boolean => {
    const standsAlone = /(?:^|[^a-z])(?:v|fy|cy)?$/i.test(pieces[at - 1] ?? '');
    return piece.length <= 2 && (standsAlone || (!hasYear && isRecentYear(piece, now)) || isQuarter(pieces, at));
  };
  // A set's loop also visits what is added to it.
  for (const at of varying) {
    for (const next of [at - 2, at + 2]) {
      const isBeside = /^[-_./]?(?:[qmwh]|fy)?[-_]?$/i.test(pieces[(at + next) / 2] ?? '');
      if (variables.includes(next) && isBeside && mayChange(next)) varying.add(next);
    }
  }
  return [...varying].sort((a, b) => a - b);
}

/** The values that `release.date` may have. None where natural order is right, and will stay so. */
function dateFormatsOf(names: string[], now: number): string[] {
  const readings = readingsOf(names, now).filter(({ format }) => format);
  const ordered = names.toSorted(compareReleases);
  const agrees = ({ dates }: Reading): boolean =>
    ordered.every((name, at) => (dates.get(name) ?? '') > (dates.get(ordered[at - 1] ?? '') ?? ''));
  const sortsItself = ({ fields, format }: Reading): boolean => /^y(?!d)/.test(fields) && !format.includes('MMM');
  // 9.10 and 9.11 are versions. 10.24 and 11.24 are months.
  const isVersioned = names.every(mayBeVersion) && new Set(names.map((name) => name.split('.').at(-1))).size > 1;
  if (readings.every((each) => agrees(each) && (sortsItself(each) || isVersioned))) return [];
  // The first of each month, over a new year, is evenly spaced. Twelve days in each January are not.
  const best = Math.min(...readings.map(unevenness));
  return readings.filter((each) => unevenness(each) <= best * 10).map(({ format }) => format);
}

/** The longest gap between two dates, as a multiple of the shortest. */
function unevenness({ dates }: Reading): number {
  const times = [...new Set(dates.values())].sort().map((date) => startOfId(date)?.toMillis() ?? 0);
  const gaps = times.slice(1).map((time, at) => time - (times[at] ?? 0));
  return gaps.length > 0 ? Math.max(...gaps) / Math.min(...gaps) : 1;
}
