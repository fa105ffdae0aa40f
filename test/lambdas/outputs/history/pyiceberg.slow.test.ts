import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { loopbackEnvironment } from '../../../aws/support/environment.ts';
import { hasMicromamba, pythonWithReaders } from '../../../aws/support/tools.ts';
import { project } from '../../../support/cli.ts';
import { corpusSite } from '../../../support/corpus-site.ts';
import { hasCorpus } from '../../../support/corpus.ts';
import { serve } from '../../../support/server.ts';
import {
  documented,
  documentedQueries,
  expectExported,
  NURSES,
  occupationEntries,
  REVISED_AND_WIDENED,
} from './engines.ts';
import { yearlyFiles } from './support.ts';

if (!hasMicromamba) console.warn('Skipping the PyIceberg tests: micromamba is absent.');

describe.runIf(hasMicromamba)('PyIceberg, on a folder', () => {
  beforeAll(() => void pythonWithReaders(), 900_000);

  /** Runs the script, and gives its variable `result`. */
  async function python(script: string, cwd: string) {
    const program = `${script}\nimport json\nprint(json.dumps(result, default=str))`;
    const options = { cwd, env: loopbackEnvironment(1), maxBuffer: Infinity };
    return JSON.parse((await promisify(execFile)(pythonWithReaders(), ['-c', program], options)).stdout);
  }

  test('sees a revision and a column that widens twice, and travels back to each', async () => {
    const { lake, land } = await yearlyFiles();
    const times = [];
    for (const { year, csv } of REVISED_AND_WIDENED) {
      await land(year, csv);
      times.push(lake.clock.now());
    }
    const script = `
from pyiceberg.table import StaticTable
table = StaticTable.from_metadata("${join(lake.folder, 'iceberg/test/data')}")
scans = [table.scan(snapshot_id=table.snapshot_as_of_timestamp(time).snapshot_id) for time in [${times.join()}]]
result = [
    sorted([row["source_release_id"], row["pay"]] for row in scan.to_arrow().to_pylist())
    for scan in [*scans, table.scan()]
]`;
    const histories = REVISED_AND_WIDENED.map(({ history }) => history);
    expect(await python(script, lake.folder)).toEqual([...histories, histories.at(-1)]);
  });

  test.runIf(hasCorpus)('reads five years of OEWS as export does, and one year from its own file', async () => {
    const site = corpusSite();
    const { origin } = await serve(({ url }) => site[url.pathname] ?? { status: 404 });
    const { landfall, folder } = project({ contact: 'team@example.org', datasets: occupationEntries(origin) });
    expect(await landfall('run', '--release', 'all')).toMatchObject({ code: 0 });

    const example = documented('python')
      .find((code) => code.includes('pyiceberg'))!
      .replace(/then = .*/, 'then = datetime.now(timezone.utc)');
    const script = `${example}
one_year = table.scan(row_filter="source_release_id = '2019.05'")
result = {
    "rows": table.scan().to_arrow().to_pylist(),
    "planned": [task.file.record_count for task in one_year.plan_files()],
    "joined": sorted(joined["a_median"].to_pylist()),
    "known_then": known_then.num_rows,
}`;
    const { rows, ...found } = await python(script, folder);
    const { stdout } = await landfall('export', 'bls/oews_national', '--release', 'all');
    await expectExported(rows, stdout);
    expect(found).toEqual({ planned: [stdout.match(/^2019/gm)!.length], joined: NURSES, known_then: 6834 });

    for (const sql of documentedQueries(new Date()).slice(0, 2)) {
      const lines = (await landfall('query', sql)).stdout.trim().split('\n').slice(1);
      expect(lines.map((line) => Number(line.split(',').at(-1)))).toEqual(NURSES);
    }
  });
});
