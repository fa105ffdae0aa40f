// When some files of a `for_each` cannot be read as the others are, finds the overrides under which they can.
import { posix } from 'node:path';
import { settingText } from '../advice.ts';
import { codeOf, type Fix, LandfallError, type Setting, type SettingFix, sourceError } from '../errors.ts';
import { addingOverrides, conditionsFor } from '../manifest/override-fixes.ts';
import { entryOfPart, type PartValues, valuesOfPart } from '../manifest/overrides.ts';
import type { Conversion } from '../table/conversion.ts';
import { excerpt, listedRuns } from '../text.ts';
import { meaningsOf } from './columns/meanings.ts';
import { unpackEach } from './containers/unpack.ts';
import { type FileBody, placeOf } from './file-body.ts';
import { partsOf, sourceFault } from './read-file.ts';
import type { ReadSettings } from './readers/reader.ts';
import { surveyTables } from './survey.ts';
import type { FileFormat } from '../table/declarations.ts';
import { groupBy } from './lists.ts';

interface Panel {
  files: FileBody[];
  settings: ReadSettings;
  scratch: string;
}

/** A file on the disk. */
interface Saved {
  name: string;
  path: string;
  values: PartValues;
}

/** The meanings of a file's headers, and its format. */
type Reading = { headers: Set<string>; format: FileFormat | undefined } | LandfallError;

/** A search reads a file many times, so it is made for only this many. What it finds is tried on all. */
const MAX_SEARCHES = 20;
const HEADER_ROWS_TRIED = 12;

/** A file with at least ALIKE of the usual headers is like the others. A file with at most STRAY of them is a stray. */
const ALIKE = 0.5;
const STRAY = 0.25;

/** The fix of a fault in one file would change how every file is read. Here it becomes an override for that file. */
export async function withOverrideFixes(error: unknown, blamed: FileBody | undefined, panel: Panel): Promise<unknown> {
  if (!blamed || !(error instanceof LandfallError) || !error.message.startsWith(`${excerpt(placeOf(blamed))}: `))
    return error;
  const { files, settings } = panel;
  const readings = await readAll(panel);
  const unread = files.filter((file) => readings.get(file) instanceof LandfallError);
  if (unread.length === files.length) return error;

  const isUnread = unread.includes(blamed);
  const found = isUnread ? await mend(readings, panel) : new Map<FileBody, Setting>();
  const offered = settingFixesOf(error);
  const fixes: Fix[] = found.has(blamed)
    ? [fixOf(found, panel)]
    : offered.map((fix) => ({ ...fix, ...fixOf(new Map([[blamed, fix.setting]]), panel, fix.when) }));
  // A fault far down in one file, such as its encoding, may well be in all of them.
  if (!isUnread) fixes.push(...offered.map((fix) => ({ ...fix, when: `${fix.when}, in every part` })));

  const faulty = isUnread ? unread : [blamed];
  const [when] = conditionsFor(settings, namesOf(faulty), namesOf(files)) ?? [];
  const others =
    faulty.length > 1 && `Parts ${listedRuns(namesOf(faulty), namesOf(files))} cannot be read as the others are.`;
  const hint = fixes.length === 0 && `A setting for these alone goes under overrides, with ${settingText({ when })}.`;
  const message = [error.message, others, hint].filter(Boolean).join(' ');
  return sourceError(error.code, message, { fixes, samples: error.samples });
}

/** A file that lacks most of the usual columns may have been read from the wrong row. */
export async function fixForStrays({ stack, columns }: Conversion, panel: Panel): Promise<SettingFix | undefined> {
  const { parts = [], uneven_columns: uneven = [] } = stack ?? {};
  // A quick test first. If any part is a stray, then some part shares few columns with the last part.
  const ofLast = uneven.map(({ lacking }) => new Set(lacking)).filter((lacking) => !lacking.has(parts.length - 1));
  const even = columns.filter(({ source_name }) => source_name).length - 1 - uneven.length;
  const sharedBy = (at: number): number => even + ofLast.filter((lacking) => !lacking.has(at)).length;
  if (uneven.length === 0 || parts.every((_, at) => sharedBy(at) > (even + ofLast.length) * STRAY)) return undefined;
  const found = await mend(await readAll(panel), panel);
  return found.size > 0 ? fixOf(found, panel) : undefined;
}

const namesOf = (files: FileBody[]): string[] => files.map(({ part = '' }) => part);

const settingFixesOf = (reading: Reading): SettingFix[] =>
  reading instanceof LandfallError ? (reading.fixes ?? []).filter((fix) => 'setting' in fix) : [];

/** One override for all the files that need the same setting. */
function fixOf(found: Map<FileBody, Setting>, { files, settings }: Panel, when?: string): SettingFix {
  const groups = groupBy(found, ([, setting]) => JSON.stringify(setting));
  const overrides = [...groups.values()].flatMap((group) => {
    const [[, setting]] = group;
    const parts = namesOf(group.map(([file]) => file));
    return (conditionsFor(settings, parts, namesOf(files)) ?? []).map((own) => ({ when: own, ...setting }));
  });
  const parts = listedRuns(namesOf([...found.keys()]), namesOf(files));
  return {
    when: when ? `${when}, in part ${parts}` : `To read ${parts} like the other parts`,
    setting: addingOverrides(settings, overrides),
  };
}

const saved = async (file: FileBody, { settings, scratch }: Panel): Promise<Saved> => ({
  name: file.name,
  path: await file.save(scratch),
  values: valuesOfPart(settings, file.part),
});

async function readAll(panel: Panel): Promise<Map<FileBody, Reading>> {
  const readings = new Map<FileBody, Reading>();
  for (const file of panel.files) readings.set(file, await read(await saved(file, panel), {}, panel));
  return readings;
}

/** The settings by which a file would be read, with one more override. */
function settingsWith(setting: Setting, { values }: Saved, { settings }: Panel): ReadSettings {
  const overrides = [...(settings.overrides ?? []), { ...setting, when: {} }];
  return { ...entryOfPart({ ...settings, overrides }, values), combine: true };
}

async function read(file: Saved, setting: Setting, panel: Panel, anyFormat = false): Promise<Reading> {
  const own = settingsWith(setting, file, panel);
  const meaningOf = meaningsOf(own);
  const reading: Reading = { headers: new Set(), format: undefined };
  try {
    for await (const part of partsOf(file, anyFormat ? { ...own, expected_format: undefined } : own, panel.scratch)) {
      for (const name of (await part.open()).table.header) reading.headers.add(meaningOf(name));
      reading.format = part.format;
    }
    return reading;
  } catch (error) {
    return sourceFault(error);
  }
}

/** The share of the usual headers that a reading has, less if it has many others. */
function likeness(reading: Reading, usual: Set<string>): number {
  if (reading instanceof LandfallError) return -1;
  const shared = [...reading.headers].filter((header) => usual.has(header)).length;
  return shared / Math.max(usual.size, reading.headers.size);
}

/** The headers that most files have. Of two that are as common, the later file's. */
function usualHeaders(readings: Reading[]): Set<string> {
  const counts = new Map<string, number>();
  let usual = { count: 0, headers: new Set<string>() };
  for (const reading of readings) {
    if (reading instanceof LandfallError) continue;
    const key = JSON.stringify([...reading.headers].sort());
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    if (count >= usual.count) usual = { count, headers: reading.headers };
  }
  return usual.headers;
}

/** A setting for each file that is unreadable or unlike the others, where its headers leave no doubt. */
async function mend(readings: Map<FileBody, Reading>, panel: Panel): Promise<Map<FileBody, Setting>> {
  const usual = usualHeaders([...readings.values()]);
  const found = new Map<FileBody, Setting>();
  let searches = 0;
  const byFault = new Map<string | undefined, Setting>();
  for (const [body, reading] of readings) {
    if (likeness(reading, usual) > STRAY) continue;
    const file = await saved(body, panel);
    // A setting that mended one file is tried only on files with the same error code. On others it could choose the
    // wrong member.
    const last = byFault.get(codeOf(reading));
    let setting = last && likeness(await read(file, last, panel), usual) >= ALIKE ? last : undefined;
    if (!setting && (searches += 1) <= MAX_SEARCHES) setting = await search(file, reading, usual, panel);
    if (!setting) continue;
    found.set(body, setting);
    byFault.set(codeOf(reading), setting);
  }
  return found;
}

/** Tries the likeliest settings first. If the second best fits half as well as the best, neither is chosen. */
async function search(file: Saved, reading: Reading, usual: Set<string>, panel: Panel): Promise<Setting | undefined> {
  const own = settingsWith({}, file, panel);
  for await (const { settings, isSameTable } of candidates(file, reading, own, panel.scratch)) {
    const fits: { setting: Setting; score: number }[] = [];
    for (const candidate of settings) {
      const tried = await withOwnFormat(withPlaceholders(candidate, file.values), file, panel);
      fits.push({ setting: tried.setting, score: likeness(tried.reading, usual) });
    }
    const [best, second] = fits.sort((a, b) => b.score - a.score);
    // If only this table can be meant, it need not have the usual headers. The check of the columns reports any
    // difference.
    const least = isSameTable ? 0 : ALIKE;
    if (best && best.score >= least && (second?.score ?? -1) < best.score / 2) return best.setting;
  }
  return undefined;
}

interface Candidates {
  settings: Setting[];
  isSameTable?: boolean;
}

/** A file that can be read has the member and the sheet that the entry asks for, so only its header is in doubt. */
async function* candidates(
  file: Saved,
  reading: Reading,
  own: ReadSettings,
  scratch: string,
): AsyncIterable<Candidates> {
  const found = { header_row: null, data_rows: null, delimiter: null };
  const undeclared = Object.fromEntries(Object.entries(found).filter(([name]) => Reflect.get(own, name) !== undefined));
  const isDeclared = Object.keys(undeclared).length > 0;
  const code = reading instanceof LandfallError ? reading.code : '';
  if (code === 'wrong_format') yield { settings: [{}], isSameTable: true };
  yield { settings: settingFixesOf(reading).map(({ setting }) => setting) };
  if (/_(?:member|sheet)$/.test(code)) {
    const member = await namesakes(file, own, scratch);
    if (member) yield { settings: [{ member }], isSameTable: true };
    const choices = await tablesIn(file, own, scratch);
    yield { settings: choices, isSameTable: choices.length === 1 };
    if (isDeclared) yield { settings: choices.map((choice) => ({ ...choice, ...undeclared })) };
    return;
  }
  if (isDeclared) yield { settings: [undeclared] };
  yield { settings: Array.from({ length: HEADER_ROWS_TRIED }, (_, at) => ({ header_row: at + 1 })) };
}

/** table6.xlsx, where table6.xls was wanted. Nothing unless each wanted member has just one. */
async function namesakes(file: Saved, own: ReadSettings, scratch: string): Promise<string | string[] | undefined> {
  const members: string[] = [];
  for await (const { place } of unpackEach(file, own, scratch, true)) members.push(place.join('/'));
  const stemOf = (path: string): string => posix.parse(path).name.toLowerCase();
  const found = [own.member ?? []].flat().map((wanted) => members.filter((each) => stemOf(each) === stemOf(wanted)));
  if (found.some(({ length }) => length !== 1)) return undefined;
  return found.length > 1 ? found.flat() : found[0]?.[0];
}

/** The setting that chooses each of the file's tables. */
async function tablesIn(file: Saved, own: ReadSettings, scratch: string): Promise<Setting[]> {
  // One table is no stand-in for several.
  if (Array.isArray(own.member) || Array.isArray(own.sheet_name)) return [];
  const survey = await surveyTables(file, { ...own, header_row: null, data_rows: null }, scratch).catch(sourceFault);
  const places = survey instanceof LandfallError ? [] : survey.tables.map(({ place }) => place);
  const asked = places.filter(({ member }) => member && posix.basename(member) === own.member);
  return (asked.length > 0 ? asked : places).map(({ member, sheet_name }) => {
    const hasSheets = places.filter((other) => other.member === member).length > 1;
    const needsSheet = hasSheets || (own.sheet_name && own.sheet_name !== sheet_name);
    return { ...(member && asked.length === 0 && { member }), ...(needsSheet && { sheet_name: sheet_name ?? null }) };
  });
}

/** Reads the file under the setting, which gains the file's own format if the entry expects another. */
async function withOwnFormat(
  setting: Setting,
  file: Saved,
  panel: Panel,
): Promise<{ setting: Setting; reading: Reading }> {
  const reading = await read(file, setting, panel);
  if (codeOf(reading) !== 'wrong_format') return { setting, reading };
  const other = await read(file, setting, panel, true);
  if (other instanceof LandfallError) return { setting, reading };
  return { setting: { ...setting, expected_format: other.format }, reading: other };
}

/** Sales_2012.xlsx becomes Sales_{year}.xlsx, which the next file has too. */
function withPlaceholders(setting: Setting, values: PartValues): Setting {
  const template = (name: unknown): unknown => {
    if (Array.isArray(name)) return name.map(template);
    if (typeof name !== 'string') return name;
    return Object.entries(values).reduce(
      (text, [list, [value = '', another]]) =>
        another === undefined && /^\w{2,}$/.test(String(value))
          ? text.replace(
              RegExp(/^\d+$/.test(String(value)) ? `(?<!\\d)${value}(?!\\d)` : `(?<![a-z{])${value}(?![a-z])`, 'gi'),
              `{${list}}`,
            )
          : text,
      name.replace(/\{[\w.]+\}/g, '{$&}'),
    );
  };
  const names = ['member', 'sheet_name'].filter((field) => field in setting);
  return { ...setting, ...Object.fromEntries(names.map((field) => [field, template(setting[field])])) };
}
