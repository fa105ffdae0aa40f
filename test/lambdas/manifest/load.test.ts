import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { manifestJsonSchema } from '../../../lambdas/manifest/json-schema.ts';
import { loadManifest } from '../../../lambdas/manifest/load.ts';
import { manifestSchema, requireContact } from '../../../lambdas/manifest/schema.ts';
import { selectEntries } from '../../../lambdas/manifest/select.ts';
import { VERSION } from '../../../lambdas/version.ts';
import { ROOT } from '../../support/cli.ts';
import { parseManifest } from '../../support/manifest.ts';

const ENTRY = `datasets:
  - source_name: bls
    dataset_name: wages
    dataset_url: https://example.org/wages.csv
    expected_format: csv
`;
const API = ENTRY.replace('format: csv', 'format: json');
const read = (text) => parseManifest(text, 'm.yaml');
const errorOf = (text) => {
  try {
    read(text);
  } catch (error) {
    return error.message;
  }
};

test('four fields make an entry', () => {
  expect(read(ENTRY).datasets[0]).toMatchObject({
    enabled: true,
    parser_name: 'table',
    encoding: 'utf-8',
    outputs: ['csv'],
    retry: { max_attempts: 4, initial_delay: '1s', max_delay: '30s', budget: '2h' },
    timeout: { connect: '10s', read: '30s' },
  });
});

test('defaults merge under an entry, and null removes one', () => {
  const defaults = 'defaults:\n  retry: { max_attempts: 9, budget: 1h }\n  schedule: { cron: "0 6 * * *" }\n';
  const [entry] = read(`${defaults}${ENTRY}    retry: { budget: 5m }\n    schedule: null\n`).datasets;
  expect(entry.retry).toMatchObject({ max_attempts: 9, budget: '5m' });
  expect(entry.schedule).toBeUndefined();
});

test("a schedule's zone takes its proper spelling", () => {
  expect(
    read(`${ENTRY}    schedule: { cron: '0 6 * * *', timezone: america/new_york }`).datasets[0].schedule.timezone,
  ).toBe('America/New_York');
});

test('codes stay as they were typed, and a number serves as a name', () => {
  const extra = `    sheet_name: 2023\n    api:\n      query: { s: "{state}", v: 2023.10, id: 9007199254740993 }\n      for_each: { state: [01, 02, 10] }\n`;
  const [entry] = read(API + extra).datasets;
  expect(entry.sheet_name).toBe('2023');
  expect(entry.api.for_each.state).toEqual(['01', '02', 10]);
  expect(entry.api.query).toMatchObject({ v: '2023.10', id: '9007199254740993' });
});

test.each(['\r\n', '\r'])('%j line ends change nothing', (end) => {
  expect(read(ENTRY.replaceAll('\n', end))).toEqual(read(ENTRY));
});

describe('an error gives the file, the line and the way out', () => {
  test.each([
    [`${ENTRY}    sheet_nmae: a`, 'm.yaml:6: sheet_nmae: Unknown field. Did you mean sheet_name?'],
    [
      `${ENTRY}    retry:\n      max_attemps: 3`,
      'm.yaml:7: retry.max_attemps: Unknown field. Did you mean max_attempts?',
    ],
    [`defaults:\n  timout: {}\n${ENTRY}`, 'm.yaml:2: timout: Unknown field. Did you mean timeout?'],
    [`default: {}\n${ENTRY}`, 'm.yaml:1: default: Unknown field. Did you mean defaults?'],
    [`${ENTRY}    parser_name: oes`, 'm.yaml:6: parser_name: "oes" is unknown. Did you mean oews?'],
    [ENTRY.replace('format: csv', 'format: xslx'), 'm.yaml:5: expected_format: "xslx" is unknown. Did you mean'],
    [ENTRY + ENTRY.replace('datasets:\n', ''), 'm.yaml:7: dataset_name: bls/wages is listed twice.'],
    [ENTRY.replace(/ +dataset_url.*\n/, ''), 'm.yaml:2: dataset_url: This field is required.'],
    [ENTRY.replace('https://', ''), 'm.yaml:4: dataset_url: Write a whole URL'],
    [ENTRY.replace('name: wages', 'name: ../wages'), 'm.yaml:3: dataset_name: A name is'],
    [`${ENTRY}    schedule: { cron: "0 6 * *" }`, 'm.yaml:6: schedule.cron: A cron has five fields'],
    [`${ENTRY}    schedule: { cron: "0 0 6 * * *" }`, 'five fields'],
    [`${ENTRY}    schedule: { cron: "61 6 * * *" }`, 'm.yaml:6: schedule.cron:'],
    [`${ENTRY}    schedule: { cron: "0 6 31 2 *" }`, 'm.yaml:6: schedule.cron:'],
    [`${ENTRY}    schedule: { cron: "0 6 * * *", timezone: Eastern }`, 'such as America/New_York'],
    [`${ENTRY}    retry: { budget: 30 }`, 'm.yaml:6: retry.budget: Write a duration'],
    [`${ENTRY}    enabled: no`, 'm.yaml:6: enabled: Write true or false.'],
    [`${ENTRY}    release: { pattern: "(" }`, 'm.yaml:6: release.pattern: Invalid regular expression'],
    [`${ENTRY}    release: { pattern: "w(a)", id: $2 }`, 'has no group $2'],
    [`${ENTRY}    discover: { page: "https://example.org", links: zip }`, 'discover needs release.pattern'],
    [
      `hosts:\n  https://example.org: { min_interval: 1s }\n${ENTRY}`,
      'm.yaml:2: hosts.https://example.org: Write a host',
    ],
    [`${ENTRY}\texpected: 1`, 'm.yaml:6: Not valid YAML'],
    [`${ENTRY}    schedule: '0 6 * * *'`, 'Write a map of fields: cron, timezone.'],
    [`${ENTRY}    release: { pattern: "w(\\d)" }`, 'single quotes'],
    [`${API}    api: { window: { field: t, start: 2026-08-05, format: yyyy-MM } }`, 'needs the day'],
    [`\`\`\`yaml\n${ENTRY}\`\`\``, 'Markdown block'],
    [ENTRY.replace('name: wages', 'name:\u00a0wages'), 'no-break spaces'],
    [`${ENTRY}    schedule: { cron: "0 6 */2 * 1" }`, 'crons disagree'],
    ['', 'm.yaml:1: A manifest is a map'],
    [
      `${API}    api: { pagination: { type: offest } }`,
      'api.pagination.type: "offest" is unknown. Did you mean offset?',
    ],
    [`${API}    api: { pagination: { type: page, param: p } }`, 'exactly one stopping rule'],
    [`${API}    api: { pagination: { type: cursor, param: c } }`, 'Give param and next_cursor'],
    [`${API}    api: { query: { s: "{stat}" }, for_each: { state: [a] } }`, 'Did you mean state?'],
    [`${API}    api: { query: { s: "{window.start}" } }`, 'Add api.window.'],
    [`${API}    primary_key: [id]\n    api: { window: { field: t, start: 2026-08-05 } }`, 'sends {window.start}'],
    [`${API}    api: { window: { field: t, start: 08/05/2026 } }`, '"08/05/2026" is not a time'],
    [`${API}    api: { method: GET, body: { a: 1 } }`, 'A GET request has no body'],
    [`${API}    api: { preset: nothing_like_it }`, 'm.yaml:6: api.preset: "nothing_like_it" is unknown.'],
  ])('case %#', (text, message) => {
    expect(errorOf(text)).toContain(message);
  });

  test('all of them at once', () => {
    expect(errorOf(`${ENTRY}    enabld: true\n    parser_name: x\n`).split('\n')).toHaveLength(2);
  });

  test.each([
    `${API}    api: { auth: { type: bearer, secret: "CANARY+a/b" } }`,
    `${API}    api: { auth: { type: bearer, token: "CANARY+a/b" } }`,
    `${API}    api: { auth: "CANARY+a/b" }`,
    `${API}    api: { auth: { secret: "CANARY+a/b }`,
    ENTRY.replace('https://', 'https://me:CANARY@'),
  ])('never a pasted key: %#', (text) => {
    expect(errorOf(text)).toMatch(/^m\.yaml:\d/);
    expect(errorOf(text)).not.toContain('CANARY');
  });
});

test('a contact is required unless every host is loopback', () => {
  expect(() => requireContact(read(ENTRY))).toThrow('LANDFALL_CONTACT');
  expect(() => requireContact(read(ENTRY.replace('example.org', '127.0.0.1.example.org')))).toThrow('LANDFALL_CONTACT');
  expect(() => requireContact(read(ENTRY.replace('example.org', '127.0.0.1:8080')))).not.toThrow();
  expect(parseManifest(ENTRY, 'm.yaml', { contact: 'a@example.org' }).contact).toBe('a@example.org');
  expect(() => parseManifest(ENTRY, 'm.yaml', { contact: 'a@example.org\r\nX: y' })).toThrow('email address');
});

describe('the shipped manifest', () => {
  const path = join(ROOT, 'manifest.yaml');

  test('schedules every dataset, and survives being stored as JSON', () => {
    const manifest = loadManifest(path);
    expect(manifest.datasets).toHaveLength(13);
    expect(manifest.datasets.every((entry) => entry.schedule)).toBe(true);
    expect(manifestSchema.parse(JSON.parse(JSON.stringify(manifest)))).toEqual(manifest);
  });

  test('is selected from by dataset or by source', () => {
    const manifest = loadManifest(path);
    expect(selectEntries(manifest, ['onet', 'bls/cpi_items'])).toHaveLength(5);
    expect(() => selectEntries(manifest, ['bls/oews_natonal'])).toThrow('Did you mean bls/oews_national?');
  });

  test('fits the JSON Schema, which is up to date (npm run schema) and catches a typo', () => {
    const schema = JSON.parse(readFileSync(join(ROOT, 'manifest.schema.json'), 'utf8'));
    expect(schema).toEqual(JSON.parse(JSON.stringify(manifestJsonSchema())));
    const fits = new Ajv({ strict: false }).compile(schema);
    expect(fits(parse(readFileSync(path, 'utf8'), { merge: true }))).toBe(true);
    expect(fits(parse(`${ENTRY}    sheet_nmae: a`))).toBe(false);
  });
});

test("the version that requests announce is the package's", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version);
});
