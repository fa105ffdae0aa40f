import type { Command } from 'commander';
import type { Input } from '../../lambdas/workflow/input.ts';
import type { ExecuteOptions } from '../cli/execute.ts';
import { jsonOption, mirrorOption, nowOption, repeatable, withTargetOptions } from '../cli/options.ts';

// The commands that start a run.

interface RunOptions extends ExecuteOptions {
  force?: boolean;
  accept?: boolean;
  restart?: boolean;
  keepHistory?: boolean;
  from?: string;
  to?: string;
  release?: string[];
  maxAttempts?: number;
  retryBudget?: string;
}

export function addRunCommand(program: Command): void {
  withTargetOptions(program.command('run'))
    .description('fetch, validate and publish datasets')
    .argument('[datasets...]', 'source_name/dataset_name, or a source_name for all of its datasets (default: all)')
    .option('--force', 'download and publish even if nothing has changed')
    .option('--accept', 'publish despite drift or a failed check, whether the source or an edit caused it')
    .option('--restart', 'fetch again from the start, and drop the old rows once that has caught up')
    .option('--keep-history', 'go on after an edit of the entry, and keep the old rows as they are')
    .option('--from <time>', 'backfill a windowed API from this time')
    .option('--to <time>', 'end the backfill just before this time (default: now)')
    .option('--release <id>', 'fetch this release, or all; may be repeated', repeatable)
    .option('--file <file>', 'land a copy that was downloaded by hand')
    .option('--max-attempts <n>', 'attempts per request, instead of retry.max_attempts', Number)
    .option('--retry-budget <duration>', 'time to spend on retries, instead of retry.budget')
    .addOption(nowOption())
    .addOption(mirrorOption(' (local runs only)').conflicts('stack'))
    .addOption(jsonOption())
    .action(async (datasets: string[], options: RunOptions) => {
      const { execute } = await import('../cli/execute.ts');
      const { force, from, to, release: releases, maxAttempts: max_attempts, retryBudget: retry_budget } = options;
      const ways = { force, accept: options.accept, restart: options.restart, keep_history: options.keepHistory };
      const chosen = { datasets: datasets.length > 0 ? datasets : undefined, from, to, releases };
      await execute({ ...chosen, ...ways, max_attempts, retry_budget }, options);
    });
}

export function addReplayCommand(program: Command): void {
  withTargetOptions(program.command('replay'))
    .description("rebuild a dataset from its raw bytes with today's entry, without contacting the source")
    .argument('<dataset>', 'source_name/dataset_name')
    .option('--run <run_id>', "that run's downloads (default: the last download, even a quarantined one)")
    .option('--release <id>', 'the last download of this release, or of all; may be repeated', repeatable)
    .option('--accept', 'publish despite drift in columns, parts or rows, a failed check, or a note of cut rows')
    .addOption(nowOption())
    .addOption(jsonOption())
    .action(
      async (dataset: string, options: ExecuteOptions & { run?: string; release?: string[]; accept?: boolean }) => {
        const { execute } = await import('../cli/execute.ts');
        const { run: replay = true, release: releases, accept } = options;
        await execute({ datasets: [dataset], replay, releases, accept }, options);
      },
    );
}

export function addWithdrawCommand(program: Command): void {
  withTargetOptions(program.command('withdraw'))
    .description('take a release or a revision out of the current table and of history; nothing is deleted')
    .argument('<dataset>', 'source_name/dataset_name')
    .option('--release <id>', 'this release or window, in all its revisions')
    .option('--seq <n>', "this commit's table alone", Number)
    .option('--reason <text>', 'why, for the commit and the report')
    .addOption(jsonOption())
    .action(async (dataset: string, options: ExecuteOptions & Input['withdraw']) => {
      const { execute } = await import('../cli/execute.ts');
      const { release, seq, reason } = options;
      await execute({ datasets: [dataset], withdraw: { release, seq, reason } }, options);
    });
}
