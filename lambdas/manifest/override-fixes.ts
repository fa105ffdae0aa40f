// Writes the overrides that a refusal offers.
import { isDeepStrictEqual } from 'node:util';
import type { Fix, Setting } from '../errors.ts';
import { columnDeclarationSchema } from '../table/declarations.ts';
import { type Fields, fieldsOf, isFields } from './fields.ts';
import type { Condition, Override } from './override-schema.ts';
import { type PartValues, valuesOfPart } from './overrides.ts';
import type { Entry, Overridable } from './entry-schema.ts';
import { overlay } from './resolve.ts';

/** A fix replaces a list, so it repeats the overrides that the entry has. */
export const addingOverrides = ({ overrides = [] }: Overridable, added: Override[]): Setting => ({
  overrides: [...overrides, ...added],
});

/**
 * A fix must leave the overrides valid. One that makes a column text takes its number_format out of them, and one that
 * sets first_year unsets it where an override's format has four digits.
 */
export function withOverridesMended(fix: Fix, { columns, overrides = [] }: Entry): Fix {
  if (!('setting' in fix) || !fix.setting.columns || 'overrides' in fix.setting) return fix;
  const fixed = fieldsOf(overlay(columns, fix.setting.columns));
  const mended = overrides.flatMap((override): Override[] => {
    const { when, columns: own, ...others } = override;
    const declared = Object.entries(fieldsOf(own));
    const kept = declared.map(([name, fields]) => [name, fieldsThatFit(fixed[name], fields)] as const);
    if (isDeepStrictEqual(kept, declared)) return [override];
    const left = kept.filter(([, fields]) => !isDeepStrictEqual(fields, {}));
    const fields = { ...others, ...(left.length > 0 && { columns: Object.fromEntries(left) }) };
    return Object.keys(fields).length > 0 ? [{ when, ...fields }] : [];
  });
  if (isDeepStrictEqual(mended, overrides)) return fix;
  return { ...fix, setting: { ...fix.setting, overrides: mended.length > 0 ? mended : null } };
}

/** An override's declaration of a column, without the fields that are refused beside the entry's. */
function fieldsThatFit(declaration: unknown, own: unknown): unknown {
  const { error } = columnDeclarationSchema.safeParse(overlay(declaration, own));
  const fields = error?.issues.map(({ path }) => String(path[0])) ?? [];
  const refused = fields.find((field) => fieldsOf(own)[field]);
  if (refused === undefined) {
    const inherited = fields.find((field) => fieldsOf(declaration)[field] && !(field in fieldsOf(own)));
    return inherited === undefined ? own : fieldsThatFit(declaration, { ...fieldsOf(own), [inherited]: null });
  }
  const { [refused]: _, ...rest } = fieldsOf(own);
  return fieldsThatFit(declaration, rest);
}

/** The `when` of each override that it takes to name `some` of the parts in `all`. Nothing if they share a file with others. */
export function conditionsFor(entry: Overridable, some: string[], all: string[]): Override['when'][] | undefined {
  const chosen = new Set(some);
  const valuesOf = (parts: string[]): PartValues[] => parts.map((part) => valuesOfPart(entry, part));
  const [inside, outside] = [valuesOf(some), valuesOf(all.filter((part) => !chosen.has(part)))];
  const distinct = (parts: PartValues[], name: string): string[] => [
    ...new Set(parts.flatMap((values) => values[name] ?? []).map(String)),
  ];
  const lists = Object.entries(entry.request?.for_each ?? {});
  for (const [name, list] of lists) {
    const [own, others] = [distinct(inside, name), distinct(outside, name)];
    if (own.some((value) => others.includes(value))) continue;
    return [{ [name]: 'from' in list ? asRange(own.map(Number), others.map(Number)) : oneOrAll(own) }];
  }
  const whenOf = (values: PartValues): string =>
    JSON.stringify(Object.fromEntries(lists.map(([name]) => [name, oneOrAll(distinct([values], name))])));
  const [whens, taken] = [new Set(inside.map(whenOf)), new Set(outside.map(whenOf))];
  if ([...whens].some((when) => taken.has(when))) return undefined;
  return [...whens].map((when) => JSON.parse(when) as Override['when']);
}

/** A code such as 01 stays text. */
const typed = (value: string | number): string | number => (String(Number(value)) === value ? Number(value) : value);

const oneOrAll = (values: (string | number)[]): Condition =>
  values.length === 1 ? typed(values[0] ?? '') : values.map(typed);

/** A range that reaches the newest year has no end, since next year's file will be like this year's. */
function asRange(own: number[], others: number[]): Condition {
  const [from, to] = [Math.min(...own), Math.max(...own)];
  if (others.length === 0 || others.some((other) => other > from && other < to)) return oneOrAll(own);
  if (others.every((other) => other < from)) return { from };
  if (from === to) return from;
  return others.every((other) => other > to) ? { to } : { from, to };
}

/** The fields that turn `now` into `wanted` when they are laid over it. */
export function difference(now: Fields, wanted: Fields): Fields {
  const changes: Fields = {};
  for (const name of Object.keys({ ...now, ...wanted })) {
    if (isDeepStrictEqual(now[name] ?? null, wanted[name] ?? null)) continue;
    const isMerged = isFields(now[name]) && isFields(wanted[name]);
    changes[name] = isMerged ? difference(fieldsOf(now[name]), fieldsOf(wanted[name])) : (wanted[name] ?? null);
  }
  return changes;
}
