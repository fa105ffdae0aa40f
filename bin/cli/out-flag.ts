import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { NOTES_FOLDER, PENDING_FOLDER } from '../../lambdas/adapters/local/own-folders.ts';
import { configError } from '../../lambdas/errors.ts';
import { STORE_FOLDERS } from '../../lambdas/lake/keys.ts';
import { DEFAULTS } from './options.ts';

/** Refuses an `--out` that would replace the manifest or a file that it names, or write among a store's files. */
export async function checkOut({
  out,
  manifest,
  store,
}: Partial<Record<'out' | 'manifest' | 'store', string>>): Promise<void> {
  if (out === undefined) return;
  if (manifest !== undefined) refuseOverwrite(out, 'the manifest', manifest);
  // No command writes these formats, so such a file is someone's input.
  if (/\.(?:ya?ml|sql|pem|crt|cer)$/i.test(out) && existsSync(out))
    throw overwrites('a manifest, SQL or a certificate');
  // Loading the manifest takes time, and none of its files is named like a table or a page.
  if (manifest !== undefined && existsSync(out) && !/\.(?:csv|parquet|xlsx|zip|html)$/i.test(out)) {
    const { filesBehind } = await import('../check/files-behind.ts');
    for (const input of filesBehind(manifest)) refuseOverwrite(out, `a file that ${manifest} reads`, input);
  }
  for (let path = realPath(resolve(out)); dirname(path) !== path; path = dirname(path)) {
    const folder = dirname(path);
    const isStore = isSameFile(folder, store ?? DEFAULTS.store) || existsSync(join(folder, PENDING_FOLDER));
    if (isStore && OWN_FOLDERS.includes(basename(path).toLowerCase()))
      throw configError('bad_option', `--out lies in the store ${folder}, among its own files. Choose another folder.`);
  }
}

/** Beside these, a store's folder may hold anything: with `--store .` it is the working folder. */
const OWN_FOLDERS = [...STORE_FOLDERS, PENDING_FOLDER, NOTES_FOLDER];

export function refuseOverwrite(out: string, what: string, input: string): void {
  if (isSameFile(out, input)) throw overwrites(what);
}

const overwrites = (what: string): Error => configError('bad_option', `--out names ${what}. Choose another name.`);

/** Through links too, and where a file system ignores case. */
function isSameFile(...paths: [string, string]): boolean {
  const [a, b] = paths.map((path) => (existsSync(path) ? statSync(path, { bigint: true }) : undefined));
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}

/** For a path whose end may not exist yet. */
const realPath = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
