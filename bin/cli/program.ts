import { Command, CommanderError } from 'commander';
import { describeProblem, type Wording } from '../../lambdas/advice.ts';
import { codeOf, LandfallError, messageOf, problemOf } from '../../lambdas/errors.ts';
import { VERSION } from '../../lambdas/version.ts';
import { addAddCommand } from '../commands/add.ts';
import { addCheckCommand } from '../commands/check.ts';
import { addConvertCommand } from '../commands/convert.ts';
import { addDemoCommand } from '../commands/demo.ts';
import { addAuditCommand, addReportCommand, addStatusCommand, addVerifyCommand } from '../commands/health.ts';
import { addPlanCommand } from '../commands/plan.ts';
import { addReplayCommand, addRunCommand, addWithdrawCommand } from '../commands/runs.ts';
import { addDiffCommand, addExportCommand, addQueryCommand, addSchemaCommand } from '../commands/tables.ts';
import { addCopyCommand, addPruneCommand, addPurgeCommand } from '../commands/upkeep.ts';
import { plainAwsError } from '../remote/aws-errors.ts';
import { columnsByPartLines } from './columns-by-part.ts';
import { DEFAULTS, refuseRepeats } from './options.ts';
import { checkOut } from './out-flag.ts';
import { printJson } from './output.ts';
import { settingFlags } from './setting-flags.ts';
import { wordingOf } from './wording.ts';

// Each command loads what it needs only when it runs, so that `convert` does not pay for HTTP or AWS.
const COMMANDS = [
  addDemoCommand,
  addAddCommand,
  addPlanCommand,
  addRunCommand,
  addReplayCommand,
  addWithdrawCommand,
  addConvertCommand,
  addCheckCommand,
  addStatusCommand,
  addReportCommand,
  addAuditCommand,
  addQueryCommand,
  addExportCommand,
  addSchemaCommand,
  addDiffCommand,
  addVerifyCommand,
  addCopyCommand,
  addPurgeCommand,
  addPruneCommand,
];

export const EXIT_CODES = `
Exit codes: 0 success; 1 a failed or quarantined dataset (under plan, one that would be), an unreadable file, or a problem that verify found; 2 a wrong call or manifest.`;

export function buildProgram(): Command {
  const program = new Command('landfall')
    .description('Land public data files and APIs as validated tables, in a folder or in your AWS account.')
    .version(VERSION)
    .addHelpText('after', EXIT_CODES)
    .exitOverride();
  for (const addCommand of COMMANDS) addCommand(program);
  program.commands.forEach(refuseRepeats);
  // Set last, or each command would inherit the hint.
  return program.showHelpAfterError('landfall --help lists the commands.');
}

export async function runCli(argv: string[]): Promise<void> {
  endCleanlyWhenStopped();
  const program = buildProgram();
  let command = program;
  program.hook('preAction', (_, chosen) => checkOut((command = chosen).opts()));
  try {
    await program.parseAsync(argv);
  } catch (error) {
    const { stack, toStack } = command.opts();
    const cause = (stack ?? toStack) === undefined ? error : plainAwsError(error);
    process.exitCode = report(cause, wordingFor(command), argv.includes('--json'));
  }
}

function wordingFor(command: Command): Wording {
  const options = command.opts();
  const takesSettings = ['convert', 'add'].includes(command.name()) && options.entry === undefined;
  return {
    ...wordingOf({ ...DEFAULTS, ...options }),
    settingFlags: (setting) => (takesSettings ? settingFlags(command, setting) : undefined),
  };
}

function report(error: unknown, wording: Wording, asJson: boolean): number {
  // Commander has printed its own message, or the help.
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return 0;
    if (asJson) printJson({ error: { kind: 'config', code: 'bad_option', message: error.message } });
    return 2;
  }
  const { kind, code } = error instanceof LandfallError ? error : ({ kind: 'pipeline', code: 'unexpected' } as const);
  const problem = problemOf(error);
  if (asJson)
    printJson({ error: { kind, code, message: problem.message, fixes: problem.fixes, samples: problem.samples } });
  const line = describeProblem(problem, wording);
  // Manifest errors begin with file and line, which editors pick up.
  console.error(code === 'invalid_manifest' ? line : `landfall: ${line}`);
  for (const row of columnsByPartLines(problem)) console.error(row);
  return kind === 'config' ? 2 : 1;
}

/** Stopping at any moment is safe for the store. Going through `exit` also removes temporary files. */
function endCleanlyWhenStopped(): void {
  process.on('SIGINT', () => process.exit(130));
  process.on('SIGTERM', () => process.exit(143));
  process.stdout.on('error', (error) => {
    // A reader such as `head` has seen enough.
    if (codeOf(error) === 'EPIPE') process.exit();
    console.error(`landfall: The output could not be written (${messageOf(error)}).`);
    process.exit(1);
  });
  // Progress is no reason to stop a run.
  process.stderr.on('error', () => {});
}
