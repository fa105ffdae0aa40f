// Follows docs/tutorial.md as a reader would. Every command and expected line comes from the page.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { ROOT } from '../aws/support/environment.ts';

type Environment = NodeJS.ProcessEnv;

const page = readFileSync(join(ROOT, 'docs', 'tutorial.md'), 'utf8');
const blocks = [...page.matchAll(/```(\w+)\n(.*?)```/gs)].map(([, kind, text]) => ({ kind: kind!, text: text! }));
// Only the deploy is left out, since it needs an AWS account.
const [install, serve, ...steps] = blocks.filter(({ text }) => !/cdk (bootstrap|deploy)/.test(text));

const DOCUMENTED_ORIGIN = 'http://127.0.0.1:8787';
/** The page shows what a terminal gets, where a pipe would get CSV. */
const AS_TERMINAL = { TERM: 'dumb', NODE_OPTIONS: '--import=data:text/javascript,process.stdout.isTTY=true' };

async function shell(script: string, cwd: string, env: Environment): Promise<string> {
  const { stdout, stderr } = await promisify(execFile)('bash', ['-ec', script], { cwd, env });
  return `${stdout}\n${stderr}`;
}

/** The first step: installs the package that `specifier` names. */
export async function installAsTutorial(folder: string, specifier: string): Promise<void> {
  const quick = { npm_config_audit: 'false', npm_config_prefer_offline: 'true' };
  await shell(install!.text, folder, { ...process.env, ...quick, LANDFALL: specifier });
}

/**
 * Takes the other steps, and gives the commands that it ran. A `text` block is what the commands above it print, a `csv`
 * block is the agency's file, and a `js` block is the CDK app.
 */
export async function followTutorial(folder: string, env: Environment): Promise<string> {
  // Any free port, since two installs run side by side. npx starts a child, so the whole group is ended, as soon as
  // its standard input closes. That happens even if the test is killed.
  const agency = spawn('bash', ['-c', `${serve!.text.trim()} 0 & read; kill 0`], { cwd: folder, env, detached: true });
  try {
    const origin = /http:[/\d.:]+\d/.exec(String(await once(agency.stdout, 'data')))![0];
    let [commands, printed] = ['', ''];
    for (const step of steps) {
      const text = step.text.replaceAll(DOCUMENTED_ORIGIN, origin).replace('cdk synth', 'cdk synth --no-notices');
      if (step.kind === 'sh') {
        const exported = commands.match(/^export .*\n/gm)?.join('') ?? '';
        printed = await shell(exported + text, folder, { ...env, ...AS_TERMINAL });
        commands += text;
      } else if (step.kind === 'text') {
        expect(printed.split('\n')).toEqual(expect.arrayContaining(text.trimEnd().split('\n')));
      } else if (step.kind === 'csv') {
        const headers = ['Sec-Fetch-Mode: navigate', 'User-Agent: mailto:test@example.org'];
        const curl = `curl --silent ${headers.map((header) => `-H '${header}'`).join(' ')} ${origin}/cargo.csv`;
        expect((await shell(curl, folder, env)).trimEnd()).toBe(text.trimEnd());
      } else {
        writeFileSync(join(folder, 'app.mjs'), text);
      }
    }
    return commands;
  } finally {
    agency.stdin.end();
  }
}
