import type { Wording } from '../../lambdas/advice.ts';
import { pastableFlags, type TargetOptions } from '../cli/options.ts';
import { programWords } from '../cli/wording.ts';

/** The present time, and what a printed command needs to work in any folder. */
export interface Viewpoint extends Wording {
  now: number;
}

export const viewpointOf = (options: TargetOptions): Viewpoint => ({
  now: Date.now(),
  flags: pastableFlags(options),
  program: programWords(),
});

/** A command that starts with `landfall`, as the reader can paste it. */
export const pastable = (command: string, { program = 'landfall', flags = '' }: Viewpoint): string =>
  program + command.slice('landfall'.length) + flags;
