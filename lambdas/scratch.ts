import { mkdtempSync, readdirSync, rmSync, unlinkSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Temporary files and folders, which may hold gigabytes. process.exit, after Ctrl-C or a closed pipe, skips `finally` blocks. */
export const removedOnExit = new Set<string>();

process.on('exit', () => {
  // A write that is under way may add a file while the folder is emptied, so there is a second try.
  for (const folder of removedOnExit) {
    try {
      rmSync(folder, { recursive: true, force: true });
    } catch {
      rmSync(folder, { recursive: true, force: true });
    }
  }
});

/** Synchronous, so that an exit never comes between making the folder and knowing its name. */
function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), `landfall-${process.pid}-`));
  removedOnExit.add(folder);
  return folder;
}

function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  removedOnExit.delete(folder);
}

/** Calls `work` with a temporary folder, and removes it whatever happens, since Lambda reuses its disk. */
export async function withScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = newFolder();
  try {
    return await work(folder);
  } finally {
    removeFolder(folder);
  }
}

/** As `withScratch`, for work that yields its results. */
export async function* inScratch<T>(work: (folder: string) => AsyncIterable<T>): AsyncGenerator<T> {
  const folder = newFolder();
  try {
    yield* work(folder);
  } finally {
    removeFolder(folder);
  }
}

/** Lends a folder to `work`, as `withScratch` does. */
export type LendScratch = typeof withScratch;

/** For many short pieces of work. A folder is emptied and lent again, at a fifth of the cost of making another. */
export function withScratchPool<T>(work: (lend: LendScratch) => Promise<T>): Promise<T> {
  return withScratch((pool) => {
    const idle: string[] = [];
    return work(async (piece) => {
      const folder = idle.pop() ?? mkdtempSync(join(pool, 'lent-'));
      try {
        return await piece(folder);
      } finally {
        for (const child of readdirSync(folder, { withFileTypes: true })) {
          if (child.isDirectory()) rmSync(join(folder, child.name), { recursive: true });
          else unlinkSync(join(folder, child.name));
        }
        idle.push(folder);
      }
    });
  });
}

/** Removes what a killed process left. Only for a disk that no other process uses, such as Lambda's. */
export async function removeAbandonedScratch(): Promise<void> {
  for (const name of await readdir(tmpdir())) {
    if (/^landfall-\d+-/.test(name)) await rm(join(tmpdir(), name), { recursive: true, force: true });
  }
}
