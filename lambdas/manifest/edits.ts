// Commits keep hashes of their entry, and a later run compares its own entry with them. Each hash has two forms: as the
// entry is written, and resolved, with its preset applied and its defaults left out. Only a change of both is an edit.
// So writing out `keep_all_rows: false` is no edit, and neither is an upgrade that changes a preset or a default.
import { hash } from 'node:crypto';
import { z } from 'zod';
import { type Effect, EFFECTS, type Effects, hasAnyEffect } from './effects.ts';
import type { Entry } from './entry-schema.ts';
import { type Fields, fieldsOf, isFields, mapFields } from './fields.ts';
import { checksText, hashesRead, isDerived, mentions, sqlOf } from './inputs.ts';
import type { Pin } from './input-schema.ts';
import { withoutDefaults } from './defaults.ts';

/** Hashes of some of an entry's fields, by dotted name. */
export const fingerprintSchema = z.record(
  z.string(),
  z.object({ written: z.string().optional(), resolved: z.string().optional() }),
);
export type Fingerprint = z.infer<typeof fingerprintSchema>;

/** The same for the same value, whatever the order of its keys. Null counts as unset. */
export function hashOf(value: unknown): string {
  const canonical = JSON.stringify(value, (_, child: unknown) =>
    isFields(child)
      ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1)))
      : (child ?? undefined),
  );
  return hash('sha256', canonical).slice(0, 32);
}

/** The fields of a value that have a wanted effect, each with its own effects. */
function fieldsWith(wanted: Effect[], value: unknown, effects: Record<string, Effects>): [string, unknown, Effects][] {
  const fields = fieldsOf(value);
  return Object.keys(effects['*'] ? fields : effects).flatMap((name) => {
    const own = effects['*'] ?? effects[name] ?? 'nothing';
    return hasAnyEffect(own, wanted) ? [[name, fields[name], own]] : [];
  });
}

/** The value less the fields that have none of the wanted effects. */
function narrowed(wanted: Effect[], value: unknown, effects: Effects = EFFECTS): unknown {
  if (!isFields(effects) || !isFields(value)) return value;
  const fields = fieldsWith(wanted, value, effects);
  return Object.fromEntries(fields.map(([name, child, own]) => [name, narrowed(wanted, child, own)]));
}

/** Each field by itself, such as `api.query.state`, so that a refusal can name the one that changed. */
function eachField(wanted: Effect[], value: unknown, effects: Effects = EFFECTS, path: string[] = []): Fields {
  if (!isFields(effects)) return { [path.join('.')]: value };
  const fields = fieldsWith(wanted, value, effects);
  return Object.assign({}, ...fields.map(([name, child, own]) => eachField(wanted, child, own, [...path, name])));
}

const requestFields = (entry: Fields): Fields => eachField(['request'], entry);
const pageFields = (entry: Fields): Fields => eachField(['request', 'pages'], entry);

const conversionFields = (entry: Fields): Fields => ({
  conversion: narrowed(['rows'], { ...entry, api: entry.api ?? {} }),
});

/** Those of an entry's or an override's fields that decide which table comes from given bytes. */
export const conversionSettings = (fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fieldsOf(narrowed(['rows'], fields))).filter(([, value]) => value !== undefined));

const PRESET = 'api.preset';
const shortHash = (value: unknown): string => hashOf([value]).slice(0, 12);

/** For an entry that a preset is about to be applied to. */
export const hashesAsWritten = (entry: Fields): Record<string, string> =>
  mapFields({ ...pageFields(entry), ...conversionFields(entry), [PRESET]: fieldsOf(entry.api).preset }, shortHash);

/**
 * An upgrade that changes a built-in preset is no edit. A change to a plug-in's preset is one, so its code is hashed
 * with the preset's name.
 */
export const withPresetCode = (written: Fields, codes: string[]): Fields => ({
  ...written,
  [PRESET]: shortHash([written[PRESET], codes]),
});

function fingerprintOf(entry: Entry, pick: (entry: Fields) => Fields): Fingerprint {
  const written = entry.api?.as_written ?? mapFields(pick(entry), shortHash);
  const fingerprint: Fingerprint = {};
  for (const [name, value] of Object.entries(pick(withoutDefaults(entry))))
    if (value !== undefined) fingerprint[name] = { written: written[name], resolved: shortHash(value) };
  return written[PRESET] ? { ...fingerprint, [PRESET]: { written: written[PRESET] } } : fingerprint;
}

/** What the source is asked for. */
export const requestOf = (entry: Entry): Fingerprint => fingerprintOf(entry, requestFields);
/** What the source is asked for, and how. */
export const pagesOf = (entry: Entry): Fingerprint => fingerprintOf(entry, pageFields);

/** What decides which table comes from given bytes. A derived entry's inputs are its bytes, and any other's count here. */
export function conversionOf(entry: Entry): Fingerprint {
  const inputs = isDerived(entry) ? undefined : hashesRead(sqlOf(entry), entry.pins);
  const ofInputs = inputs && { inputs: { written: shortHash(inputs), resolved: shortHash(inputs) } };
  return { ...fingerprintOf(entry, conversionFields), ...ofInputs };
}

export function editedFields(before: Fingerprint, now: Fingerprint): string[] {
  const differs = (name: string, form: 'written' | 'resolved'): boolean => before[name]?.[form] !== now[name]?.[form];
  // Outside a run an entry has no pins, so its inputs are not compared.
  const { inputs: _, ...own } = before;
  // Naming another preset counts as writing every field that it sets.
  return Object.keys({ ...own, ...now }).filter(
    (name) => differs(name, 'resolved') && (differs(name, 'written') || differs(PRESET, 'written')),
  );
}

export const isSameAs = (before: Fingerprint | null | undefined, now: Fingerprint): boolean =>
  Boolean(before && editedFields(before, now).length === 0);

/** What decides which files come from given bytes: one hash, or `WRITTEN:RESOLVED` where the two forms differ. */
export function settingsOf(entry: Entry): string {
  const hashes = [entry, withoutDefaults(entry)].map((form) => {
    const { request, ...fields } = fieldsOf(narrowed(['rows', 'outputs'], form));
    return hashOf({
      ...fields,
      ...fieldsOf(request),
      // The order of the positions is the order of the columns.
      positions: entry.positions && Object.entries(entry.positions),
      // Stored hashes have these values for an unset field, so they stay even if the default changes.
      duplicates: entry.duplicates ?? (entry.api ? 'newest' : 'fail'),
      // The Iceberg table is derived from the log, and is no file of a commit.
      outputs: [...new Set(['csv', ...entry.outputs])].filter((output) => output !== 'iceberg').sort(),
      // A named table notices its own edits, and needs no new download.
      tables: entry.tables && entry.tables === 'all',
    });
  });
  return [...new Set(hashes)].join(':');
}

/**
 * Stricter than `hasSettings`. For an API, the `settings` hash is the same with and without `duplicates: newest`, so
 * the commit's `conversion` is compared too.
 */
export const wouldMakeAgain = (
  entry: Entry,
  commit: { settings: string; conversion?: Fingerprint | undefined; inputs?: Pin[] | undefined },
): boolean =>
  hasSettings(entry, commit.settings) &&
  isSameAs(commit.conversion ?? conversionOf(entry), conversionOf(entry)) &&
  !commit.inputs?.some((input) => isLost(input, entry));

/** The SQL still names a table that is no longer among the inputs, as after a rename. Validate then refuses the SQL. */
const isLost = ({ table }: Pin, entry: Entry): boolean =>
  mentions(sqlOf(entry), table) && !entry.pins?.some((pin) => pin.table === table);

/** Whether the entry would make the same files of given bytes as the entry behind a commit's `settings`. */
export function hasSettings(entry: Entry, settings: string): boolean {
  const hashes = settingsOf(entry).split(':');
  return settings.split(':').some((stored) => hashes.includes(stored));
}

/** What a table must pass, besides its declarations. */
export const checksOf = (entry: Entry): string =>
  shortHash({
    rows: entry.expect.rows,
    checks: entry.expect.checks,
    inputs: hashesRead(checksText(entry), entry.pins),
  });

/** What a file is asked for with, besides its address. A server's validators speak only for the same request. */
export const askingOf = ({ request }: Entry): string =>
  shortHash({ ...request, for_each: undefined, ignore_signs: undefined });
