import { constants, realpathSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { shellWord, type Wording } from '../../lambdas/advice.ts';
import { ifPossible } from '../../lambdas/if-possible.ts';
import { targetFlags, type TargetOptions } from './options.ts';

/** What a suggested command needs, to work when it is pasted into the shell that ran this one. */
export const wordingOf = (options: TargetOptions): Wording => ({
  program: programWords(),
  flags: targetFlags(options),
});

/**
 * `landfall` if the reader's shell finds this program by that name, and else the program's path. `npx landfall` would
 * not do: outside the project's folder it fetches whichever package has that name.
 */
export function programWords(): string {
  const script = realPathOf(process.argv[1] ?? '');
  // npx and npm run add their own folders to PATH, which the reader's shell lacks.
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'));
  const onPath = folders.map((folder) => realPathOf(join(folder, 'landfall'))).find(Boolean);
  if (script === undefined || onPath === script) return 'landfall';
  // No script is executable on Windows.
  return statSync(script).mode & constants.S_IXOTH ? shellWord(script) : `node ${shellWord(script)}`;
}

const realPathOf = (path: string): string | undefined => ifPossible(() => realpathSync(path));
