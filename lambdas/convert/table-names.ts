// The names of a download's tables under `tables: all`. A table is known by its member's path, its sheet and its block, never by its order.
import { posix } from 'node:path';
import type { ListedTable, TablePlace } from '../table/contents.ts';
import { asciiSnakeCase } from '../table/names.ts';
import { type PairingRule, pairUp, repeatedIn } from '../table/pairing.ts';
import { respell, type Respellings } from '../table/respelling.ts';
import { transliterated } from '../table/transliterate.ts';
import { excerpt } from '../text.ts';
import { wildcardSource, withoutRelease } from './several.ts';

const MAX_NAME_LENGTH = 60;

type PlacedTable = ListedTable & { place: TablePlace };

export interface TableNaming {
  known?: ListedTable[];
  /** Names that other datasets have. */
  taken?: string[];
  release?: string | undefined;
}

export const placeKey = ({ member = '', sheet_name, block }: TablePlace): string =>
  JSON.stringify([member, sheet_name, block]);

/** A folder's name often carries the release. Where the entry names releases, so may a member's or a sheet's. */
export function withoutDates(path = '', hasReleases: boolean): string {
  const inAnyFolder = path.replace(/\d+(?=[^"]*\/)/g, '');
  return hasReleases ? inAnyFolder.replace(/(?<!\d)(?:19|20)\d\d(?:[-_. ]?q?\d\d?){0,2}(?!\d)/gi, '') : inAnyFolder;
}

const stemOf = (path: string): string => posix.parse(path.replace(/\.gz$/i, '')).name;
const foldersOf = ({ member = '' }: TablePlace): string[] => member.split('/').slice(0, -1);
const fileOf = (place: TablePlace): string => placeKey({ ...place, member: posix.basename(place.member ?? '') });
const spell = (text: string): string => asciiSnakeCase(transliterated(excerpt(text, 400)).slice(0, MAX_NAME_LENGTH));

/** A name for each place. A table that is `known` keeps its name, also in a folder of another name. */
export function tableNames(places: TablePlace[], fileName: string, naming: TableNaming): string[] {
  const { taken = [], release } = naming;
  const known = (naming.known ?? []).filter((table): table is PlacedTable => table.place !== undefined);
  const titles = titlesOf(places, fileName);
  const plain = titles.map(spell);
  const found = places.map((place, at) => ({ place, name: nameWithoutRelease(plain[at] ?? '', plain, release) }));

  // A name alone finds a table only if it has had no namesake, since data.csv may be anything.
  const knownPlain = titlesOf(
    known.map(({ place }) => place),
    fileName,
  ).map(spell);
  const namesakes = repeatedIn(knownPlain);
  const unclear = new Set(known.filter((_, at) => namesakes.has(knownPlain[at] ?? '')));
  const byName = each((table) => (unclear.has(table) ? undefined : table.name));
  const pairs = pairUp(found, known, [...placeRules(release !== undefined), byName]);

  const folders = distinctFolders(found, ({ name }) => name);
  const texts = found.map(({ place, name }, at) => {
    const folder = folders[at] ?? (namesakes.has(name) ? foldersOf(place).at(-1) : undefined);
    // A title still has its signs, which may tell two names apart. Where nothing does, the path orders their suffixes.
    return `${folder ?? ''} ${name === plain[at] ? titles[at] : name}\0${placeKey(place)}`;
  });
  const held = [...taken, ...known.map(({ name }) => name)].map((name): Respellings[number] => ['', name]);
  const { names } = respell(
    texts.filter((_, at) => !pairs[at]),
    (text) => spell(text.split('\0')[0] ?? ''),
    held,
  );
  return pairs.map((pair) => pair?.name ?? names.shift() ?? '');
}

const each =
  (keyOf: (table: PlacedTable) => string | undefined): PairingRule<PlacedTable> =>
  (side) =>
    side.map(keyOf);

/** From the whole path down to the file's name alone. */
function placeRules(hasReleases: boolean): PairingRule<PlacedTable>[] {
  const byDistinctFolders: PairingRule<PlacedTable> = (side) => {
    const folders = distinctFolders(side, ({ place }) => fileOf(place));
    return side.map(({ place }, at) => folders[at] && `${folders[at]}/${fileOf(place)}`);
  };
  return [
    each(({ place }) => placeKey(place)),
    each(({ place }) => withoutDates(placeKey(place), false)),
    byDistinctFolders,
    // A name that has kept its year belongs to that year's table alone.
    each(({ place, name }) => (/(?:19|20)\d\d/.test(name) ? undefined : withoutDates(placeKey(place), hasReleases))),
    each(({ place }) => `${foldersOf(place).at(-1)}/${fileOf(place)}`),
    each(({ place }) => fileOf(place)),
  ];
}

/** For tables with the same key: the folders that not all of them have, such as `exports` in db/exports/data.csv. */
function distinctFolders(tables: PlacedTable[], keyOf: (table: PlacedTable) => string): (string | undefined)[] {
  const repeated = repeatedIn(tables.map(keyOf));
  const common = new Map<string, string[]>();
  for (const table of tables) {
    const own = foldersOf(table.place);
    common.set(
      keyOf(table),
      (common.get(keyOf(table)) ?? own).filter((folder) => own.includes(folder)),
    );
  }
  return tables.map((table) => {
    const own = foldersOf(table.place).filter((folder) => !common.get(keyOf(table))?.includes(folder));
    return repeated.has(keyOf(table)) ? own.join('/') : undefined;
  });
}

/** A member's name, with the sheet's where the member has several, and then the block's. A sheet of the download itself goes by its own. */
function titlesOf(places: TablePlace[], fileName: string): string[] {
  const sheets = new Map(places.map((place) => [placeKey({ ...place, block: undefined }), place.member]));
  const withSeveral = repeatedIn([...sheets.values()].flatMap((member) => member ?? []));
  return places.map(({ member, sheet_name, block }) => {
    const sheet =
      member === undefined
        ? (sheet_name ?? stemOf(fileName))
        : `${stemOf(member)} ${withSeveral.has(member) ? (sheet_name ?? '') : ''}`;
    return block === undefined ? sheet : `${sheet} ${block}`;
  });
}

/** Marks the release 2025-03-31 where a name writes it as 31_03_2025 or 3_31_2025. */
function withoutYearLastDate(name: string, release = ''): string {
  const [, year, month, day] = /^(\d{4})-0?(\d\d?)-0?(\d\d?)$/.exec(release) ?? [];
  if (!year) return name;
  return name.replace(RegExp(`(?<!\\d)0?(?:${day}_?0?${month}|${month}_?0?${day})_?${year}(?!\\d)`, 'g'), '*');
}

/** A name that holds the release would begin a new dataset with each one. Beside other years' tables, the year stays. */
function nameWithoutRelease(name: string, all: string[], release: string | undefined): string {
  const marked = withoutRelease(withoutYearLastDate(name, release), release, '*');
  if (marked === name) return name || 'table';
  const formOf = (text: string): string => text.replace(/\d+/g, '0');
  const alike = RegExp(`^${wildcardSource(marked)}$`, 'u');
  const hasSiblings = all.some((other) => other !== name && alike.test(other) && formOf(other) === formOf(name));
  return hasSiblings ? name : asciiSnakeCase(marked.replaceAll('*', ' ')) || 'table';
}
