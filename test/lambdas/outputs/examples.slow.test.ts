// The examples of docs/how-to/read.md that read current/, each where its tool is installed.
import { execFileSync, spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { allRows, withEngine } from '../../../lambdas/table/duckdb/engine.ts';
import { hasMicromamba, pythonWithReaders } from '../../aws/support/tools.ts';
import { changingFile } from '../modes/support.ts';
import { documented } from './history/engines.ts';

const succeeds = (command, ...args) => spawnSync(command, args).status === 0;

/** The example in this language, pointed at a store whose table has been revised. */
async function example(language) {
  const { lake, site } = await changingFile({ outputs: ['parquet'] });
  for (const jobs of [1, 2]) {
    site.body = `code,Área,jobs\n011,NA,${jobs}\n`;
    await lake.run();
  }
  const code = documented(language).find((text) => text.includes('.landfall/current/'));
  return {
    folder: lake.folder,
    code: code.replace('.landfall/current/bls/oews_national', `${lake.folder}/current/test/data`),
  };
}

test('DuckDB', async () => {
  const { folder, code } = await example('sql');
  expect(await withEngine(folder, (engine) => allRows(engine, `${code} FROM wages`))).toEqual([['011', 'NA', 2n]]);
});

test.runIf(hasMicromamba)('pandas', async () => {
  const script = `${(await example('python')).code}\nprint(*table.iloc[0], *text.iloc[0], table.jobs.dtype)`;
  expect(execFileSync(pythonWithReaders(), ['-c', script], { encoding: 'utf8' })).toBe(
    '011 NA 2 011 NA 2 int64[pyarrow]\n',
  );
});

test.runIf(succeeds('Rscript', '-e', 'library(nanoparquet)'))('R', async () => {
  const input = `${(await example('r')).code}\ncat(unlist(table), unlist(text), anyNA(text), is.numeric(table$jobs))`;
  expect(execFileSync('Rscript', ['-'], { input, encoding: 'utf8' })).toBe('011 NA 2 011 NA 2 FALSE TRUE');
});
