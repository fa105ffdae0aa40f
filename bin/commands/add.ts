import type { Command } from 'commander';
import type { AddOptions } from '../add/options.ts';
import { manifestOption, mirrorOption, repeatable, SHEET_HELP } from '../cli/options.ts';
import { withTableFlags } from '../cli/table-flags.ts';

export function addAddCommand(program: Command): void {
  const command = program
    .command('add')
    .description('inspect a source, and propose its manifest entry')
    .argument('<url...>', 'a data file, or an API; or the files of several years')
    .option(
      '--for-each <name=values>',
      'fill {name} in the URL, as in year=2004..2019 or state=al,az; may be repeated',
      repeatable,
    )
    .option('--write', 'add the entry to the manifest, which is created if need be')
    .option('--into <file>', 'the included file that takes the entry (default: the manifest itself)')
    .addOption(manifestOption())
    .option('--source-name <name>', "the entry's source_name (default: from the host)")
    .option('--dataset-name <name>', "the entry's dataset_name (default: from the path)")
    .option('--sheet <name>', SHEET_HELP)
    .option('--block <title>', 'one of several tables in a sheet, by title or number')
    .option('--member <name>', 'the file to read in a ZIP; * stands for any text');
  withTableFlags(command)
    .option('--raw', 'keep the file as it is, with no table')
    .option('--discover', 'take the address for a list of releases, also if it is JSON or lists only PDFs')
    .option('--parser <name>', 'the parser that names and types the columns (default: table)')
    .option('--primary-key <column>', 'a column of the key, instead of the likely one; may be repeated', repeatable)
    .option('--no-tidy', 'keep the names, the shape and the spelling of the source')
    .option('--secret <name>', "the environment variable for the API's key")
    .addOption(mirrorOption())
    .action(async (urls: string[], options: AddOptions) => {
      const { addSource } = await import('../add/add-source.ts');
      await addSource(urls, options);
    });
}
