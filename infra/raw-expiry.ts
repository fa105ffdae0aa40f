// The `rawExpiry` prop: which names it takes, and which keys then expire.
import { type aws_s3 as s3, Duration } from 'aws-cdk-lib';
import { distance } from 'fastest-levenshtein';
import { datasetId } from '../lambdas/manifest/dataset-names.ts';
import type { Entry } from '../lambdas/manifest/entry-schema.ts';
import { name as nameSchema } from '../lambdas/manifest/fields.ts';
import { declaredTables, entryBehind } from '../lambdas/manifest/tables.ts';
import { refuse } from './refuse.ts';

type RawExpiry = Readonly<Record<string, Duration>>;

/** A run reads its staged files for as long as it lasts, and an execution may last a week. */
export const STAGING_DAYS = { usual: 30, least: 8 };

const daysOf = (after: Duration): number => after.toDays({ integral: false });

const namesIn = (entries: Entry[]): string[] => entries.flatMap((entry) => [entry.source_name, datasetId(entry)]);

/** The names that the manifest no longer has. What they stored still expires. */
export const departedNames = (rawExpiry: RawExpiry, entries: Entry[]): string[] =>
  Object.keys(rawExpiry).filter((name) => !namesIn(entries).includes(name));

export function checkRawExpiry(rawExpiry: RawExpiry, entries: Entry[]): void {
  for (const name of departedNames(rawExpiry, entries)) {
    const fault = faultOfDeparted(name, rawExpiry, entries);
    if (fault) refuse(`rawExpiry names ${name}, ${fault}`);
  }
  for (const [name, after] of Object.entries(rawExpiry)) {
    const days = daysOf(after);
    if (!Number.isInteger(days) || days < 1) refuse(`rawExpiry of ${name} must be a whole number of days, 1 or more.`);
    // Where two rules overlap, S3 applies the shorter.
    const [source = ''] = name.split('/');
    if (days > daysOf(rawExpiry[source] ?? after))
      refuse(
        `rawExpiry of ${source} would remove the bytes of ${name} sooner than its own. Name each dataset instead.`,
      );
    const [namesake] = namesakesOf(name, entries);
    if (namesake && entryBehind(entries, name)?.tables === 'all')
      refuse(`rawExpiry cannot tell the tables of ${name} from the entry ${namesake}. List them under tables.`);
  }
}

/** A slip of the finger would keep sensitive bytes for good. `sales_2023` beside `sales_2024` is no slip. */
function faultOfDeparted(name: string, rawExpiry: RawExpiry, entries: Entry[]): string | undefined {
  const steps = name.split('/');
  if (steps.length > 2 || !steps.every((step) => nameSchema.safeParse(step).success))
    return 'which is neither a source nor source/dataset.';
  const parent = entryBehind(entries, name);
  if (parent) return `which is a table. Name ${datasetId(parent)}, which holds its raw bytes.`;
  const letters = (text: string): string => text.toLowerCase().replace(/\d/g, '');
  const isMeant = (known: string): boolean =>
    known.toLowerCase() === name.toLowerCase() || [1, 2].includes(distance(letters(known), letters(name)));
  const meant = namesIn(entries).find((known) => !(known in rawExpiry) && isMeant(known));
  return (
    meant &&
    `which the manifest lacks. Did you mean ${meant}? If ${name} has left the manifest, put it back with enabled: false.`
  );
}

/** Other entries that are named as a table of this dataset would be, such as `sales.annual` beside `sales`. */
const namesakesOf = (name: string, entries: Entry[]): string[] =>
  entries.map(datasetId).filter((id) => id.startsWith(`${name}.`));

/** How the keys of a source or a dataset start, and those of the dataset's tables, whether it has them now or had them once. */
function prefixesOf(name: string, entries: Entry[]): string[] {
  if (!name.includes('/')) return [`${name}/`];
  if (namesakesOf(name, entries).length === 0) return [`${name}/`, `${name}.`];
  return [`${name}/`, ...declaredTables(entryBehind(entries, name) ?? {}).map((table) => `${name}.${table}/`)];
}

/** Raw bytes, and the copies of them and of their cells that are not published. */
export function rawExpiryRules(rawExpiry: RawExpiry, entries: Entry[]): s3.LifecycleRule[] {
  const daysByPrefix = new Map<string, number>();
  function expireStaged(prefix: string, days: number): void {
    const soonest = Math.min(days, daysByPrefix.get(prefix) ?? days);
    if (days < STAGING_DAYS.usual) daysByPrefix.set(prefix, Math.max(soonest, STAGING_DAYS.least));
  }
  for (const [name, after] of Object.entries(rawExpiry)) {
    const days = daysOf(after);
    daysByPrefix.set(`raw/${name}/`, days);
    for (const prefix of prefixesOf(name, entries)) {
      daysByPrefix.set(`quarantine/${prefix}`, days);
      expireStaged(`staging/${prefix}`, days);
    }
    // The key of a file that was landed by hand does not name its dataset.
    expireStaged('staging/_uploads/', days);
  }
  return Array.from(daysByPrefix, ([prefix, days]) => ({
    prefix,
    expiration: Duration.days(days),
    noncurrentVersionExpiration: Duration.days(1),
  }));
}
