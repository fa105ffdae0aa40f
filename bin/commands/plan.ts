import { type Command, Option } from 'commander';
import { jsonOption, mirrorOption, withTargetOptions } from '../cli/options.ts';
import type { PlanOptions } from '../plan/show.ts';

export function addPlanCommand(program: Command): void {
  withTargetOptions(program.command('plan'))
    .description('show what a run of this manifest would change or refuse; nothing is written')
    .argument('[datasets...]', 'datasets or sources, with those that depend on them (default: all)')
    .option('--fetch', 'download what is not stored, as for a new entry or address')
    .option('--accept', 'show what run --accept would do')
    .option('--restart', 'show what run --restart would do')
    .option('--keep-history', 'show what run --keep-history would do')
    .option('--now <time>', 'take this as the present')
    .addOption(mirrorOption(' (with --fetch)'))
    .addOption(
      new Option('--markdown', "print the plan as a pull request's comment, without cell values").conflicts('json'),
    )
    .option('--values', 'with --markdown, show cell values too')
    .addOption(jsonOption('the plan'))
    .action(async (datasets: string[], options: PlanOptions) => {
      const { showPlan } = await import('../plan/show.ts');
      await showPlan(datasets, options);
    });
}
