import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { shellWord } from '../../lambdas/advice.ts';

export interface TargetOptions {
  manifest: string;
  store: string;
  stack?: string | undefined;
}

export const DEFAULTS = { manifest: 'manifest.yaml', store: '.landfall', stack: undefined };

export const manifestOption = (): Option =>
  new Option('--manifest <file>', "the manifest's main file").default(DEFAULTS.manifest);

export const jsonOption = (what = 'the result'): Option => new Option('--json', `print ${what} as one JSON document`);

/** The flags that say which manifest and which data a command works on. */
export const withTargetOptions = (command: Command): Command =>
  command
    .addOption(manifestOption())
    .option('--store <dir>', 'the local folder that holds the data', DEFAULTS.store)
    .addOption(new Option('--stack <name>', 'a deployed stack, instead of a folder').conflicts('store'));

export const nowOption = (): Option =>
  new Option('--now <time>', 'take this as the present (local runs only)').conflicts('stack');

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Commander keeps the last value of a flag that is given twice, and would ignore the first without a word. */
export function refuseRepeats(command: Command): void {
  for (const option of command.options) {
    if (!(option.required || option.optional) || option.variadic || option.parseArg === repeatable) continue;
    let count = 0;
    command.on(`option:${option.name()}`, () => {
      if ((count += 1) > 1) command.error(`error: option '${option.flags}' is given twice, and takes one value`);
    });
  }
}

/** The flags that name this target again, to append to a command that the reader may paste. */
export const targetFlags = (options: TargetOptions): string =>
  (['manifest', 'store', 'stack'] as const)
    .filter((flag) => options[flag] !== DEFAULTS[flag])
    .map((flag) => ` --${flag} ${shellWord(options[flag] ?? '')}`)
    .join('');

/** Like `targetFlags`, for a command that may be pasted in any folder. */
export const pastableFlags = ({ manifest, store, stack }: TargetOptions): string =>
  targetFlags(
    stack === undefined
      ? { manifest: existsSync(manifest) ? resolve(manifest) : manifest, store: resolve(store) }
      : { ...DEFAULTS, stack },
  );

export const mirrorOption = (note = ''): Option =>
  new Option(
    '--mirror <origin=origin>',
    `ask the second origin in place of the first; may be repeated${note}`,
  ).argParser(repeatable);

export const SHEET_HELP =
  'the worksheet, or the table of a web page or a PDF, to read (default: the only one that holds data)';
