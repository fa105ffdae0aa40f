import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { combined, commandFor, describeProblem, settingText } from '../../lambdas/advice.ts';
import { sourceError } from '../../lambdas/errors.ts';
import { lakeFor } from '../support/lake.ts';
import { serve } from '../support/server.ts';

const datasets = ['a/b'];
const ODD = ["it's", '$(exit 1) `x`', 'a: b, #c', 'true', 'Null', '2024', '', ' x', 'a\nb', '\u001b[2J\u009b', '{年}'];

test.each([
  [{}, 'run a/b'],
  [{ keep_history: true, force: false }, 'run a/b --keep-history'],
  [
    { from: '2026-01-01', releases: ['1', '2'], max_attempts: 8 },
    'run a/b --from 2026-01-01 --release 1 --release 2 --max-attempts 8',
  ],
  [{ replay: true, accept: true }, 'replay a/b --accept'],
  [{ accept: true, releases: ['2023'], replay: 'r.2' }, 'replay a/b --run r.2 --release 2023 --accept'],
  [{ withdraw: { seq: 3 } }, 'withdraw a/b --seq 3'],
])('the input %j is a command', (input, command) => {
  expect(commandFor({ datasets, ...input }, { flags: ' --stack s' })).toBe(`landfall ${command} --stack s`);
});

test('a fix that two problems share is given once', () => {
  const [asText, asDate] = ['string', 'date'].map((type) => ({ when: 'If so', setting: { type } }));
  const problems = [[asText!], [{ ...asText! }, asDate!]].map((fixes) => ({ message: 'No.', fixes }));
  expect(combined(problems).fixes).toEqual([asText, asDate]);
});

test('a shell gives back every word of a command', () => {
  const command = commandFor({ datasets, releases: ODD });
  const words = execFileSync('sh', ['-c', `landfall() { printf '%s\\0' "$@"; }; ${command}`], { encoding: 'utf8' });
  expect(words.split('\0').slice(0, -1)).toEqual(['run', 'a/b', ...ODD.flatMap((id) => ['--release', id])]);
});

test('a setting is one line of YAML that reads back as itself', () => {
  const setting = { columns: Object.fromEntries(ODD.map((name) => [name, { aliases: ODD, required: true }])) };
  expect(settingText(setting)).not.toMatch(/\p{Cc}/u);
  expect(parse(settingText(setting))).toEqual(setting);
});

test('only a fix gets the flags, whatever a message quotes', () => {
  const problem = {
    message: 'It said: landfall run a/b',
    samples: [{ row: 2, value: 'x\ny' }],
    fixes: [
      { when: 'If so', setting: { header_row: 3 } },
      { when: 'To go on', input: { datasets } },
      { when: 'To start again', input: { datasets, restart: true } },
    ],
  };
  expect(describeProblem(problem, { flags: ' --store s' })).toBe(
    'It said: landfall run a/b Found "x y" in row 2. If so, set `header_row: 3`. To go on: `landfall run a/b --store s`. To start again: `landfall run a/b --restart --store s`.',
  );
});

test('a secret is masked in fixes and samples too', () => {
  const details = { fixes: [{ when: 'If so', setting: { member: ['KEY'] } }], samples: [{ value: 'a KEY' }] };
  const masked = sourceError('x', 'KEY.', details).masked((text) => text.replace('KEY', '***'));
  expect(describeProblem(masked)).toBe('***. Found "a ***". If so, set `member: [\'***\']`.');
});

describe('a refused batch', () => {
  const refused = async (body, fields) => {
    const { origin } = await serve(() => ({ body }));
    const lake = lakeFor({ dataset_url: origin, expected_format: 'csv', ...fields });
    return { lake, error: (await lake.run()).error };
  };

  test.each([
    ['a value of another type', 'id,v\n1,Zelda Quux 7\n2,5\n', { columns: { v: { type: 'integer' } } }],
    ['a value that may be a marker', 'id,v\n1,(Quux)\n2,5\n', { columns: { v: { type: 'integer' } } }],
    ['a repeated key', 'id,v\nQuux,1\nQuux,2\n', { primary_key: ['id'] }],
    ["the entry's own check", 'id,v\nQuux,1\nb,2\n', { expect: { checks: { low: 'FROM batch WHERE v < 2' } } }],
  ])('for %s is shown with its cells, which only the data and the report hold', async (_, body, fields) => {
    const { lake, error } = await refused(body, fields);
    expect(await lake.shown(error)).toMatch(/Found "[^"]*Quux/);
    const holders = new Set();
    for (const key of await lake.keys('')) if ((await lake.text(key)).includes('Quux')) holders.add(key.split('/')[0]);
    holders.delete('staging');
    expect(holders).toEqual(new Set(['quarantine', 'raw']));
  });

  test('keeps a long setting out of the state, and still shows it', async () => {
    const names = Array.from({ length: 300 }, (_, at) => `figure_${at}`);
    const columns = Object.fromEntries(names.map((name) => [name, { type: 'integer' }]));
    const { lake, error } = await refused(`${names.join()}\n${names.map(() => '1.5').join()}\n`, {
      columns,
      header_row: 1,
    });
    expect(JSON.stringify(error).length).toBeLessThan(1000);
    expect(await lake.shown(error)).toMatch(
      /set `type: number` under columns, for each of figure_0, .* and 294 more\.$/,
    );
  });
});
