import { existsSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

const RAM_DISK = '/dev/shm';

function hasRamDisk(): boolean {
  if (!existsSync(RAM_DISK)) return false;
  const { bavail, bsize } = statfsSync(RAM_DISK);
  return bavail * bsize > 4e9;
}

/** Gives a test run a temporary folder of its own, and removes it with whatever the tests left there. */
export default function setup({ vitest }: TestProject) {
  // On a disk, the tests spend up to a third of their time on small files. The installed package keeps to the real
  // disk, since a RAM disk may forbid running programs.
  const installs = vitest.projects.some(({ name }) => name === 'package');
  const root = mkdtempSync(join(!installs && hasRamDisk() ? RAM_DISK : tmpdir(), 'landfall-'));
  process.env.TMPDIR = root;
  // Tests talk to loopback servers, which a machine's own proxy could not reach.
  for (const name of Object.keys(process.env)) if (/^(https?|all|no)_proxy$/i.test(name)) delete process.env[name];
  // An interrupted Vitest skips teardown, and what stayed on a RAM disk would hold memory.
  process.once('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
}
