import { expect, test } from 'vitest';
import { groupRenames } from '../../../lambdas/checks/renames.ts';
import { holdsFor, valuesOfPart } from '../../../lambdas/manifest/overrides.ts';
import { parseManifest } from '../../support/manifest.ts';
import { changingFile } from '../modes/support.ts';

const PANEL = `dataset_url: https://example.org/{year}.zip
    request: { for_each: { year: { from: 2004, to: this_year } } }`;
const CALENDAR = `dataset_url: https://example.org/{release}.zip
    release: { every: year, from: 2020 }`;

/** The override is on line 9. */
const load = (override, source = PANEL) =>
  parseManifest(
    `datasets:
  - source_name: a
    dataset_name: b
    expected_format: csv
    ${source}
    overrides:
      - { when: { release: 2024 }, header_row: 1 }
      - ${override}
`,
    'm.yaml',
  );

test.each([
  ['{ when: { yaer: 2004 }, header_row: 2 }', 'when.yaer: "yaer" is no name in request.for_each. Did you mean year?'],
  ['{ when: { year: { to: 2003 } }, header_row: 2 }', 'This range matches no value'],
  ['{ when: { year: [2004, 205] }, header_row: 2 }', '"205" matches no value'],
  ['{ when: { year: { from: 2012, to: 2011 } }, header_row: 2 }', 'from is after to'],
  ['{ when: { year: { until: 2011 } }, header_row: 2 }', 'when.year'],
  ['{ when: {}, header_row: 2 }', 'Name a for_each list, or release'],
  ['{ header_row: 2 }', 'when: This field is required'],
  ['{ when: { year: 2004 } }', 'Give at least one field'],
  ['{ when: { year: 2004 }, membr: a }', 'membr: Unknown field. Did you mean member?'],
  ['{ when: { year: 2004 }, outputs: [parquet] }', 'outputs: This field cannot be overridden'],
  ['{ when: { year: 2004 }, sql: SELECT 1 }', 'sql: This field is for the whole table'],
  ['{ when: { year: 2004 }, columns: { a: { typ: date } } }', 'columns.a.typ: Unknown field. Did you mean type?'],
  ['{ when: { year: 2004 }, columns: { a: { required: true, optional: true } } }', 'both required and optional'],
  ['{ when: { year: 2004 }, expected_format: fixed_width }', 'fixed_width needs positions'],
  ["{ when: { year: 2004 }, member: '{yr}.csv' }", 'member: Nothing fills {yr}'],
  ['{ when: { year: { to: 2010 } }, dataset_url: https://example.org/old.zip }', 'dataset_url: No URL, query, header'],
  ["{ when: { release: 2024 }, dataset_url: 'https://example.org/x{year}' }", 'Only under release.every'],
  ['{ when: { release: { to: 2019 } }, header_row: 2 }', 'before release.from', CALENDAR],
  ['{ when: { release: Jan24 }, header_row: 2 }', '"Jan24" is no period', CALENDAR],
  [
    "{ when: { year: 2004 }, dataset_url: 'https://other.example/x' }",
    "for the entry's own host",
    PANEL.replace('{ for_each', '{ auth: { type: bearer, secret: KEY }, for_each'),
  ],
  ['{ when: { year: 2004 }, header_row: 2 }', 'splits a chunk', PANEL.replace('this_year', '2010, chunk: 2')],
] as string[][])('refuses %s', (override, message, source) => {
  expect(() => load(override, source)).toThrow(message);
  expect(() => load(override, source)).toThrow(/^m\.yaml:9: overrides\.1[^\n]*$/);
});

test.each([
  '{ when: { year: { from: 2040 } }, sheet_name: 2040, header_row: null, columns: { a: { aliases: [2040] } } }',
  "{ when: { year: { to: 2010 } }, dataset_url: https://example.org/old.zip, member: '{year}.csv' }",
  '{ when: { year: 2004 }, crosstab: { rows: [a], columns: [b] } }',
])('takes %s', (override) => expect(load(override).datasets[0]?.overrides).toHaveLength(2));

test.each([
  ['2024-12', { to: 2024 }, true],
  ['2024-Q1', 2024, true],
  ['202412', { from: 2025 }, false],
  ['20241231T235959Z', { from: '2024-12', to: '2024-12-31' }, true],
  ['10.0', { from: '9.1' }, true],
  ['29.10', '29.1', false],
  ['9f86d081884c7d65', { from: 2 }, false],
])('release %s under %j: %s', (id, condition, holds) => expect(holdsFor('release', condition, id)).toBe(holds));

test("reads a part's values from its name", () => {
  const for_each = { path: ['a', 'b/c'], year: { from: 2000, to: 2009, chunk: 3 } };
  const entry = { request: { query: {}, headers: {}, for_each } };
  expect(valuesOfPart(entry, 'b/c/2003-2005/x.csv')).toEqual({ path: ['b/c'], year: [2003, 2004, 2005] });
  expect(valuesOfPart(entry, 'gone/2009')).toEqual({ path: ['gone'], year: ['2009'] });
});

test.each([
  ['Revenue (thousand dollars)', 'Revenues (Thousands Dollars)', true],
  ['Average Price (c/kWh)', 'Average Retail Price (cents/kWh)', true],
  ['Revenue (thousand dollars)', 'Revenue (million dollars)', false],
  ['Revenue', 'Revenue (%)', false],
  ['Imports', 'Exports', false],
  ['Employed persons', 'Unemployed persons', false],
  ['Sales', 'Sales tax', false],
  ['Sales', 'Net sales', false],
  ['Jobs 2019', 'Jobs 2020', false],
  ['Total price (k)', 'Total price (kg)', false],
])('%s and %s are one column: %s', (a, b, isOne) => {
  const columns = [a, b].map((header, at) => ({ header, parts: new Set([at]), texts: new Set<string>() }));
  expect(groupRenames(columns)).toHaveLength(isOne ? 1 : 2);
});

test('a fix that makes a column text takes the reading of its figures out of the overrides', async () => {
  const pay = { type: 'number', number_format: { decimal: ',' } };
  const overrides = [
    { when: { release: 2022 }, columns: { pay: { number_format: { decimal: '.' }, flags: true } } },
    { when: { release: 2023 }, encoding: 'latin1', columns: { pay: { flags: true, null_markers: ['x'] } } },
  ];
  const { site, lake } = await changingFile({ columns: { pay }, overrides });
  site.body = 'town,pay\nAsh,$1\nElm,50¢\n';
  const { error } = await lake.run();
  expect(error.fixes[0].setting).toEqual({
    columns: { pay: { type: 'string', number_format: null } },
    overrides: [{ when: { release: 2023 }, encoding: 'latin1', columns: { pay: { null_markers: ['x'] } } }],
  });
});

test('a fix that sets first_year unsets it where an override has years of four digits', async () => {
  const overrides = [{ when: { release: 2022 }, columns: { day: { format: 'dd/MM/yyyy' } } }];
  const { site, lake } = await changingFile({ columns: { day: { type: 'date', format: 'dd-MMM-yy' } }, overrides });
  site.body = 'town,day\nAsh,06-Mar-04\nElm,14-Feb-55\n';
  const { error } = await lake.run();
  expect(error.fixes[0].setting.overrides).toEqual([
    { when: { release: 2022 }, columns: { day: { format: 'dd/MM/yyyy', first_year: null } } },
  ]);
});
