import { readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DAY } from '../../clock.ts';
import { codeOf } from '../../errors.ts';
import { PENDING_FOLDER } from './own-folders.ts';

const MAX_STAGING_AGE = 7 * DAY;

/** Applies the bucket's lifecycle rules to a folder, and removes the temporary folders of killed processes. */
export async function sweep(folder: string, now: number): Promise<void> {
  const children = async (path: string): Promise<string[]> =>
    (await readdir(path).catch(() => [])).map((name) => join(path, name));
  const childrenOfAll = async (paths: string[]): Promise<string[]> => (await Promise.all(paths.map(children))).flat();
  const runs = await childrenOfAll(await childrenOfAll(await children(join(folder, 'staging'))));
  for (const path of [...runs, ...(await children(join(folder, PENDING_FOLDER)))]) {
    const stats = await stat(path).catch(() => undefined);
    if (stats && now - stats.ctimeMs > MAX_STAGING_AGE) await rm(path, { recursive: true, force: true });
  }
  for (const path of await children(tmpdir())) {
    const owner = /[/\\]landfall-(\d+)-\w{6}$/.exec(path)?.[1];
    // Another user's folder cannot be removed, and is theirs to sweep.
    if (owner && !isRunning(Number(owner))) await rm(path, { recursive: true, force: true }).catch(() => {});
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}
