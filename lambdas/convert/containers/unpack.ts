import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readFromDisk, readIntoOneBuffer, SMALL_FILE } from '../../disk.ts';
import { sourceError } from '../../errors.ts';
import { sniffBytes } from '../../verdict/sniff.ts';
import { checkLimit } from '../limits.ts';
import { startOf } from '../readers/declared-text.ts';
import { recognise } from '../readers/recognise.ts';
import type { InputFile, ReadSettings } from '../readers/reader.ts';
import { chooseMembers, everyMember, type Wanted } from './choose-member.ts';
import { gunzip, gunzipSmall } from './gzip.ts';
import type { ZipMember } from './zip.ts';

type Bytes = Omit<InputFile, 'format' | 'sample' | 'members'> & {
  /** All the bytes of a small file, which is read several times: for its format, its layout and its rows. */
  held?: Buffer | undefined;
};

/** The first chunk is small, so that a look at a file's first rows does not decode all of it. */
const FIRST_CHUNK = 16_384;

const reading = (held: Buffer): InputFile['bytes'] =>
  async function* () {
    yield* [held.subarray(0, FIRST_CHUNK), held.subarray(FIRST_CHUNK)].filter(({ length }) => length > 0);
  };

/** Most files are no archive, so the library that unpacks one is loaded on first use. */
const listZip = async (path: string, downloadBytes: number): Promise<ZipMember[]> =>
  (await import('./zip.ts')).listZip(path, downloadBytes);

/** A download on the disk, or a small one in memory. */
export type Content = { path: string } | { held: Buffer };

/** A file in a download, which may be the download itself. It can be read until the next one is asked for. */
export interface Packed {
  /** The names of the members that lead to the file, outermost first. */
  place: string[];
  /** Other members were chosen beside it. */
  isOneOfSeveral: boolean;
  /** If the settings name no member: those that were passed over on the way to this file. */
  leftOut: string[];
  /** Its path in the archives, and all its bytes if they are few, for a caller that may not need to `open` it. */
  member?: string | undefined;
  held?: Buffer | undefined;
  /** Any fault is raised here, so that the caller knows its place. */
  open(this: void): Promise<InputFile>;
}

/** Finds the data files in a download: the one that the settings choose, all that they combine, or `every` one. */
export async function* unpackEach(
  download: Content,
  settings: ReadSettings,
  scratch: string,
  every = false,
): AsyncGenerator<Packed> {
  const downloadBytes = 'held' in download ? download.held.length : statSync(download.path).size;
  const paced =
    (bytes: InputFile['bytes'], size: number): InputFile['bytes'] =>
    (reader) =>
      settings.limits?.paced(bytes(reader), size) ?? bytes(reader);

  async function* enter(
    { held, ...file }: Bytes,
    wanted: Wanted,
    depth: number,
    at: Omit<Packed, 'open'>,
  ): AsyncGenerator<Packed> {
    const onDisk = (bytes: InputFile['bytes']): Pick<InputFile, 'bytes' | 'path'> => {
      const copy = join(scratch, `unpacked-${depth}`);
      return { bytes, path: () => writeFile(copy, bytes()).then(() => copy) };
    };
    try {
      const start = held ?? (await startOf(file.bytes()));
      const listed = sniffBytes(start) === 'zip' ? await listZip(await file.path(), downloadBytes) : [];
      const members = listed.map((member) => ({ ...member, bytes: paced(member.bytes, member.size) }));
      const names = members.map(({ name }) => name);
      const kind = sniffBytes(start, names, settings.expected_format);
      if (kind !== 'zip' && kind !== 'gzip') {
        if (file.member && wanted !== undefined) throw noArchive(String(wanted));
        const open: Packed['open'] = async () => ({
          ...file,
          ...(await recognise(file.bytes, kind, settings, names)),
          members,
        });
        yield { ...at, member: file.member, held, open };
        return;
      }

      checkLimit('nesting', depth, 'The file');
      if (kind === 'gzip') {
        const small = held && gunzipSmall(held);
        const bytes = small ? reading(small) : () => gunzip(file.bytes(), downloadBytes);
        yield* enter({ ...file, ...onDisk(bytes), held: small }, wanted, depth + 1, at);
        return;
      }
      const folder = file.member ? `${file.member}/` : '';
      const siblings = names.map((name) => folder + name);
      const chosen = every ? everyMember(members) : chooseMembers(members, wanted, settings, folder);
      if (!every) settings.limits?.expectToNeed(chosen.reduce((sum, { member }) => sum + member.size, downloadBytes));
      const isOneOfSeveral = at.isOneOfSeveral || chosen.length > 1;
      const taken = new Set(chosen.map(({ member }) => member));
      const passed = wanted === undefined ? everyMember(members).filter(({ member }) => !taken.has(member)) : [];
      const leftOut = [...at.leftOut, ...passed.map(({ member }) => folder + member.name)];
      for (const { member, rest } of chosen) {
        const small = member.held();
        const bytes = small ? reading(small) : member.bytes;
        const inner = { member: folder + member.name, siblings, ...onDisk(bytes), held: small };
        yield* enter(inner, rest, depth + 1, { place: [...at.place, member.name], isOneOfSeveral, leftOut });
      }
    } catch (error) {
      yield { ...at, open: () => Promise.reject(error) };
    }
  }

  const { held, bytes, path } = bytesOf(download, downloadBytes, scratch);
  const whole = { held, path, bytes: held ? bytes : paced(bytes, downloadBytes) };
  yield* enter(whole, settings.member ?? undefined, 1, { place: [], isOneOfSeveral: false, leftOut: [] });
}

function bytesOf(download: Content, size: number, scratch: string): Bytes {
  if ('path' in download) {
    const held = size <= SMALL_FILE ? readFileSync(download.path) : undefined;
    const fromDisk: Bytes['bytes'] = (reader) =>
      (reader?.keepsNoChunk ? readIntoOneBuffer : readFromDisk)(download.path);
    return { held, bytes: held ? reading(held) : fromDisk, path: async () => download.path };
  }
  let copy: string | undefined;
  const save = (path: string): string => {
    // Some file systems flush a file that is written over.
    rmSync(path, { force: true });
    writeFileSync(path, download.held);
    return path;
  };
  return {
    held: download.held,
    bytes: reading(download.held),
    path: async () => (copy ??= save(join(scratch, 'held'))),
  };
}

/** The first data file in a download. Each member entered is added to `place`. */
export async function unpack(
  download: string,
  settings: ReadSettings,
  scratch: string,
  place: string[],
): Promise<InputFile> {
  const first: Packed = (await unpackEach({ path: download }, settings, scratch).next()).value;
  place.push(...first.place);
  return first.open();
}

const noArchive = (wanted: string): Error =>
  sourceError('missing_member', `This is no archive, so it has no member "${wanted}". Check \`member\`.`);
