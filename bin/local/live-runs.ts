// A folder has no service that knows which runs are under way, so each run leaves a note while its process lives.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { PENDING_FOLDER } from '../../lambdas/adapters/local/own-folders.ts';
import { isRunning } from '../../lambdas/adapters/local/sweep.ts';
import { ignoring } from '../../lambdas/ignoring.ts';
import { removedOnExit } from '../../lambdas/scratch.ts';
import type { LiveRun } from '../upkeep/store.ts';

/** The note is an empty file, so that it is never seen half written. */
const NOTE = /^run-(?<run_id>[^@]+)@(?<pid>\d+)@(?<host>.*)$/;

const thisHost = (): string => encodeURIComponent(hostname());

export async function asLiveRun<T>(folder: string, runId: string, work: () => Promise<T>): Promise<T> {
  const note = join(folder, PENDING_FOLDER, `run-${runId}@${process.pid}@${thisHost()}`);
  mkdirSync(dirname(note), { recursive: true });
  removedOnExit.add(note);
  writeFileSync(note, '');
  try {
    return await work();
  } finally {
    rmSync(note, { force: true });
    removedOnExit.delete(note);
  }
}

/** A process on another machine, or in a container, cannot be asked, and counts as alive. */
export async function liveRunsIn(folder: string): Promise<LiveRun[]> {
  const pending = join(folder, PENDING_FOLDER);
  return ((await readdir(pending).catch(ignoring('ENOENT'))) ?? []).flatMap((name) => {
    const { run_id, pid, host } = NOTE.exec(name)?.groups ?? {};
    if (!run_id || (host === thisHost() && !isRunning(Number(pid)))) return [];
    return { run_id, advice: `If process ${pid} on ${host} is no such run, delete ${join(pending, name)}.` };
  });
}
