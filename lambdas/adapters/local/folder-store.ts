import { hash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { copyFile, open, readdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { readFromDisk, SMALL_FILE, tryLink } from '../../disk.ts';
import { codeOf, messageOf, pipelineError } from '../../errors.ts';
import { ignoring } from '../../ignoring.ts';
import { alteredObject, chunksOf, digestChunks, type FileRef } from '../../lake/files.ts';
import { missingObject } from '../../lake/records.ts';
import { sealedHash } from '../../lake/sealed-files.ts';
import type { ObjectBody, RangeStore, StoredObject } from '../../lake/storage.ts';
import { removedOnExit } from '../../scratch.ts';
import { Flusher, isFlushedAtOnce } from './flush.ts';
import { NOTES_FOLDER, PENDING_FOLDER } from './own-folders.ts';

/**
 * A folder with S3's guarantees, between processes and under `kill -9`: a write goes to a pending file, which is linked
 * (create-only) or renamed (replace) into place. Small files use synchronous calls, at a third of the CPU.
 * flush.ts says which writes also outlast a power failure.
 */
export class FolderStore implements RangeStore {
  private readonly root: string;
  private readonly flusher: Flusher;

  constructor(private readonly folder: string) {
    this.root = resolve(folder);
    this.flusher = new Flusher(this.root);
  }

  async get(key: string): Promise<StoredObject | undefined> {
    const path = this.pathOf(key);
    // Asking first is much cheaper than an exception, and most keys that are polled are absent.
    if (!fs.existsSync(path)) return undefined;
    const file = unless(['ENOENT'], () => fs.openSync(path, 'r'));
    if (file === undefined) return undefined;
    try {
      const stats = fs.fstatSync(file, { bigint: true });
      if (!stats.isFile()) return undefined;
      const bytes = fs.readFileSync(file);
      return {
        bytes,
        get version() {
          return `${stats.ino}-${stats.mtimeNs}-${hash('sha256', bytes)}`;
        },
      };
    } finally {
      fs.closeSync(file);
    }
  }

  async open(key: string): Promise<Readable | undefined> {
    return unless(['ENOENT'], () => readFromDisk(this.pathOf(key)));
  }

  async slice(key: string, start: number, end: number): Promise<Uint8Array | undefined> {
    const file = await open(this.pathOf(key)).catch(ignoring('ENOENT'));
    try {
      const read = await file?.read(Buffer.alloc(end - start), { position: start });
      return read?.buffer.subarray(0, read.bytesRead);
    } finally {
      await file?.close();
    }
  }

  async *list(prefix: string): AsyncIterable<string> {
    const children = await readdir(this.pathOf(prefix), { withFileTypes: true }).catch(ignoring('ENOENT'));
    // No key starts with a dot, but .DS_Store and its like do.
    const names = (children ?? [])
      .filter(({ name }) => !name.startsWith('.'))
      .map((child) => child.name + (child.isDirectory() ? '/' : ''));
    for (const name of names.sort()) {
      if (name.endsWith('/')) yield* this.list(prefix + name);
      else yield prefix + name;
    }
  }

  put(key: string, body: ObjectBody): Promise<void> {
    return this.write(key, body, (pending) =>
      writeWithFolder(this.pathOf(key), (path) => fs.renameSync(pending, path)),
    );
  }

  create(key: string, body: ObjectBody): Promise<boolean> {
    return this.write(key, body, (pending) => linkIfAbsent(pending, this.pathOf(key)));
  }

  /** A hard link is a safe copy, since no write changes a stored file in place. */
  async copy(from: string, to: string): Promise<boolean> {
    if (!fs.existsSync(this.pathOf(from))) throw missingObject(this, from);
    return this.place(to, this.pathOf(from), (path) => linkIfAbsent(path, this.pathOf(to)));
  }

  /**
   * There is no lock, so a killed writer blocks nobody. Writers race to create a claim file for the version, which names
   * the winner's pending file. Any writer that finds the claim renames that file into place, which can happen only once.
   */
  swap(key: string, version: string, bytes: Uint8Array): Promise<boolean> {
    const claim = join(this.root, PENDING_FOLDER, `claim-${hash('sha256', `${key} ${version}`)}`);
    return this.write(key, bytes, async (pending) => {
      await this.withPending(Buffer.from(pending), (note) => linkIfAbsent(note, claim));
      const winner = unless(['ENOENT'], () => fs.readFileSync(claim, 'utf8'));
      if (winner === undefined) return !fs.existsSync(pending);
      // A claim is removed only after the version changes, so an unchanged version proves that this claim was the first.
      // A claim that a power failure has cut names no file, and is only removed.
      const isWhole = basename(dirname(winner)) === PENDING_FOLDER && fs.existsSync(winner);
      if (isWhole && (await this.get(key))?.version === version)
        unless(['ENOENT'], () => fs.renameSync(winner, this.pathOf(key)));
      fs.rmSync(claim, { force: true });
      return !fs.existsSync(pending);
    });
  }

  /**
   * People open these files and may save over them, so a copy is never a hard link. Each change is a rename into or
   * out of a pending folder of its own, and a later writer calls the change off by removing that folder.
   */
  async keepCopy(key: string, file: FileRef | undefined, isWanted: () => Promise<boolean>): Promise<boolean> {
    const path = this.pathOf(key);
    if (file ? this.isCopyOf(key, file) : !fs.existsSync(path)) return true;
    const prefix = `copy-${hash('sha256', key)}-`;
    const own = join(this.root, PENDING_FOLDER, prefix + randomUUID());
    const pending = join(own, 'file');
    fs.mkdirSync(own, { recursive: true });
    removedOnExit.add(own);
    try {
      const note = file && (await this.stageCopy(file, pending));
      if (!(await isWanted())) return false;
      const changes = fs.readdirSync(dirname(own)).filter((name) => name.startsWith(prefix));
      for (const name of changes) if (name !== basename(own)) removeFolder(join(dirname(own), name));
      if (note) {
        writeWithFolder(path, (to) => fs.renameSync(pending, to));
        writeWithFolder(this.noteOf(key), (to) => fs.writeFileSync(to, note));
      } else fs.renameSync(path, pending);
      await this.flusher.names([dirname(path)]);
      return true;
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return false;
      if (!IN_THE_WAY.includes(codeOf(error) ?? '')) throw error;
      throw pipelineError(
        'cannot_replace',
        `${this.locate(key)} cannot be replaced (${messageOf(error)}). Close any program that has it open, or delete it, and run again.`,
      );
    } finally {
      removedOnExit.delete(own);
      removeFolder(own);
    }
  }

  async delete(key: string): Promise<void> {
    const path = this.pathOf(key);
    fs.rmSync(path, { force: true });
    if (key.startsWith('current/')) fs.rmSync(this.noteOf(key), { force: true });
    // As in a bucket, a folder goes with its last file.
    let folder = dirname(path);
    while (folder !== this.root && unless(['ENOTEMPTY', 'ENOENT', 'EEXIST'], () => (fs.rmdirSync(folder), true))) {
      this.flusher.forgetFolders();
      folder = dirname(folder);
    }
  }

  /** Whether a stored file is shorter than recorded, or ends in the zeros that some file systems leave for lost bytes. */
  async isCut({ key, bytes, sha256 }: FileRef): Promise<boolean> {
    const file = unless(['ENOENT'], () => fs.openSync(this.pathOf(key), 'r'));
    if (file === undefined) return false;
    const end = Buffer.alloc(Math.min(bytes, 64));
    const length = fs.readSync(file, end, 0, end.length, bytes - end.length);
    fs.closeSync(file);
    if (length < end.length) return true;
    // A whole file may end in zeros too, as an .xls often does.
    return !end.some(Boolean) && (await digestChunks(chunksOf(this, key))).sha256 !== sha256;
  }

  /** Takes a damaged file or folder out of the store, unless it has been replaced since it was read. The sweep removes it in a week. */
  async setAside(key: string, version?: string): Promise<void> {
    const path = resolve(this.pathOf(key));
    if (!fs.existsSync(path) || (version !== undefined && (await this.get(key))?.version !== version)) return;
    const aside = join(this.root, PENDING_FOLDER, `damaged-${randomUUID()}-${basename(key)}`);
    unless(['ENOENT'], () => writeWithFolder(aside, (to) => fs.renameSync(path, to)));
    this.flusher.forgetFolders();
    await this.flusher.names([dirname(path)]);
  }

  /** Flushes the names under a prefix, which a process that was killed may have left unflushed. */
  flushNames(prefix: string): Promise<void> {
    return this.flusher.names([resolve(this.pathOf(prefix))]);
  }

  locate(key: string): string {
    return join(this.folder, key);
  }

  private noteOf(key: string): string {
    return join(this.root, NOTES_FOLDER, hash('sha256', key));
  }

  private isCopyOf(key: string, file: FileRef): boolean {
    const note = unless(['ENOENT'], () => fs.readFileSync(this.noteOf(key), 'utf8'));
    return note !== undefined && note === unless(['ENOENT'], () => describeCopy(this.pathOf(key), file));
  }

  /** Copies a stored file to `pending`, and returns the copy's note. A file system that can share the blocks does. */
  private async stageCopy(file: FileRef, pending: string): Promise<string> {
    const source = fs.statSync(this.pathOf(file.key), { throwIfNoEntry: false });
    if (!source) throw missingObject(this, file.key);
    if (source.size !== file.bytes) throw alteredObject(this, file.key);
    await copyFile(this.pathOf(file.key), pending, fs.constants.COPYFILE_FICLONE);
    await this.flusher.contents(pending);
    return describeCopy(pending, file);
  }

  private pathOf(key: string): string {
    if (/(^|\/)\.\.?(\/|$)|\\/.test(key)) throw new Error(`${key} is not a key`);
    return join(this.root, key);
  }

  private write<T>(key: string, body: ObjectBody, name: (pending: string) => T | Promise<T>): Promise<T> {
    return this.withPending(body, (pending) =>
      this.place(key, pending, name, body instanceof Uint8Array ? body : undefined),
    );
  }

  /** `name` gives the file at `path` its key. */
  private async place<T>(
    key: string,
    path: string,
    name: (path: string) => T | Promise<T>,
    record?: Uint8Array,
  ): Promise<T> {
    if (!isFlushedAtOnce(key)) return name(path);
    await this.flusher.contents(path, record);
    const result = await name(path);
    await this.flusher.names([dirname(this.pathOf(key))]);
    return result;
  }

  private async withPending<T>(body: ObjectBody, place: (pending: string) => T | Promise<T>): Promise<T> {
    const pending = join(this.root, PENDING_FOLDER, randomUUID());
    try {
      if (body instanceof Uint8Array) writeWithFolder(pending, (path) => fs.writeFileSync(path, body));
      else {
        removedOnExit.add(pending);
        await copyIn(body.path, pending);
      }
      return await place(pending);
    } finally {
      removedOnExit.delete(pending);
      if (fs.existsSync(pending)) unless(['ENOENT'], () => fs.unlinkSync(pending));
    }
  }
}

async function copyIn(from: string, to: string): Promise<void> {
  if (fs.statSync(from).size <= SMALL_FILE)
    return writeWithFolder(to, (path) => fs.writeFileSync(path, fs.readFileSync(from)));
  fs.mkdirSync(dirname(to), { recursive: true });
  const isLinked = mayLink(from, dirname(to)) && tryLink(from, to);
  if (!isLinked) await copyFile(from, to, fs.constants.COPYFILE_FICLONE);
}

/** A link keeps the file's own group, and on Windows its own permissions, where a copy takes those of a shared folder. */
const mayLink = (path: string, folder: string): boolean =>
  sealedHash(path) !== undefined && process.platform !== 'win32' && fs.statSync(path).gid === fs.statSync(folder).gid;

/** Windows refuses to replace a file that Excel has open. The last two say that a folder has the file's name, or the reverse. */
const IN_THE_WAY = ['EPERM', 'EACCES', 'EBUSY', 'EISDIR', 'ENOTDIR'];

/** Any edit of the file changes this, so a run can tell that a copy is right without reading it. */
function describeCopy(path: string, { sha256 }: FileRef): string {
  const { ino, size, mtimeNs } = fs.statSync(path, { bigint: true });
  return `${sha256} ${ino} ${size} ${mtimeNs}\n`;
}

/** The folder's owner may be putting a file in it at this moment. */
const removeFolder = (path: string): void => fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });

/** Returns undefined when the action fails with one of these codes. */
function unless<T>(codes: string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    return ignoring(...codes)(error);
  }
}

/** Makes the folder when the write finds none. Another process may remove it again while it is empty. */
function writeWithFolder(path: string, write: (path: string) => void): void {
  for (let tries = 0; tries < 3; tries += 1) {
    if (unless(['ENOENT'], () => (write(path), true))) return;
    unless(['ENOENT'], () => fs.mkdirSync(dirname(path), { recursive: true }));
  }
  write(path);
}

const linkIfAbsent = (from: string, to: string): boolean =>
  unless(['EEXIST'], () => (writeWithFolder(to, (path) => fs.linkSync(from, path)), true)) ?? false;
