import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { schemaOf } from '../../../bin/schema/show.ts';
import { FolderStore } from '../../../lambdas/adapters/local/folder-store.ts';
import { csvLine } from '../../../lambdas/table/csv-writer.ts';
import { changingFile } from '../../lambdas/modes/support.ts';
import { temporaryFolder } from '../../support/lake.ts';
import { parseManifest } from '../../support/manifest.ts';

/** What SQL, psql, YAML, Jinja or a shell would act on. */
export const TRICKY = `it's "so"; \\! echo :HOST $$ \`id\` {{ 1 + 1 }} {% endraw %} {# no #} */\n\\q\n-- on: 人口`;

const LONG = 'median_hourly_wage_of_all_workers_in_all_industries_and_ownerships';
const HEADER = [
  'id',
  'Wage',
  'wage',
  'select',
  `Pay's "$" {{x}} \\ :a`,
  'xmin',
  `${LONG}_a`,
  `${LONG}_b`,
  'on',
  'at',
  'local',
];

/** Every type, with the names and cells that tools most often get wrong. */
export const AWKWARD = {
  csv: [
    HEADER,
    [
      '01',
      '1',
      '2.5',
      'true',
      'a\n\\.\n"b"',
      '5',
      'NULL',
      '\\N',
      '2024-02-29',
      '2024-01-01T10:00+02:00',
      '2024-03-31 02:30',
    ],
    ['02', '9007199254740993', '', 'FALSE', '', '', '#x', '人口', '', '2024-01-01T10:00:00.5Z', '2024-01-02'],
  ]
    .map(csvLine)
    .join(''),
  fields: {
    header_row: 1,
    description: TRICKY,
    license: 'CC-BY-4.0',
    primary_key: ['id'],
    columns: { id: { description: TRICKY } },
  },
  /** Each value cast to text. */
  rows: [
    [
      '01',
      '1',
      '2.5',
      'true',
      'a\n\\.\n"b"',
      '5',
      'NULL',
      '\\N',
      '2024-02-29',
      '2024-01-01 08:00:00',
      '2024-03-31 02:30:00',
    ],
    [
      '02',
      '9007199254740993',
      null,
      'false',
      null,
      null,
      '#x',
      '人口',
      null,
      '2024-01-01 10:00:00.5',
      '2024-01-02 00:00:00',
    ],
  ],
};

/** A dataset whose store lies in a folder with an awkward name. `publish` lands a CSV, and `schema` prints a format. */
export async function published(csv: string, fields = {}) {
  const { lake, site } = await changingFile(fields);
  const folder = join(temporaryFolder(), `it's [1] $HOME "x"`, 'id=7');
  const entry = {
    source_name: 'test',
    dataset_name: 'data',
    dataset_url: 'http://127.0.0.1:1/',
    expected_format: 'csv',
  };
  const { datasets } = parseManifest(stringify({ datasets: [{ ...entry, ...fields }] }), 'manifest.yaml');
  async function publish(body: string) {
    site.body = body;
    const { status, error } = await lake.run({ accept: true });
    if (status !== 'published') throw new Error(`${status}: ${error?.message}`);
    cpSync(lake.folder, folder, { recursive: true });
  }
  await publish(csv);
  const schema = async (format, objects = new FolderStore(folder)) =>
    (await schemaOf({ objects }, datasets, format)).text!;
  return { lake, folder, publish, schema };
}
