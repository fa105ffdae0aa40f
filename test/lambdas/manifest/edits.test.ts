import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { conversionOf, editedFields, hasSettings, requestOf, settingsOf } from '../../../lambdas/manifest/edits.ts';
import { loadManifest } from '../../../lambdas/manifest/load.ts';
import { overlay } from '../../../lambdas/manifest/resolve.ts';
import { parseManifest } from '../../support/manifest.ts';
import stored from './stored-hashes.json' with { type: 'json' };

const hashesOf = (entry) => ({
  settings: settingsOf(entry),
  conversion: conversionOf(entry),
  request: requestOf(entry),
});

/** All that a run with `entry` would take for edited since a commit. */
const editsSince = ({ settings, conversion, request }: any, entry) => [
  ...(request ? editedFields(request, requestOf(entry)) : []),
  ...editedFields(conversion, conversionOf(entry)),
  ...(hasSettings(entry, settings) ? [] : ['settings']),
];

const FILE = { source_name: 's', dataset_name: 'd', dataset_url: 'https://example.org/a', expected_format: 'csv' };
const BOUNDS = { from: '{window.start}', to: '{window.end}' };
const WINDOW = { field: 'at', start: '2026-01-01', lookback: '1d' };
const API = { ...FILE, expected_format: 'json', primary_key: ['id'], api: { query: BOUNDS, window: WINDOW } };
const PRESET = { ...API, api: { preset: 'eia', window: WINDOW } };
const PARTS = { ...FILE, request: { query: { y: '{y}' }, for_each: { y: [1] } } };
const DATED = { ...FILE, columns: { a: { format: 'MMM yyyy' } } };
const AGENCY = { ...FILE, parser_name: 'oews' };

const entryOf = (fields) => parseManifest(JSON.stringify({ datasets: [fields] }), 'manifest.yaml').datasets[0];
const editsBetween = (before, after) => editsSince(hashesOf(entryOf(before)), entryOf(after));

describe('the hashes that the released code stored', () => {
  const { datasets } = loadManifest(join(import.meta.dirname, 'hashed-entries.yaml'));

  test.each(datasets)('see no edit in $dataset_name', (entry) => {
    expect(editsSince(stored[entry.dataset_name], entry)).toEqual([]);
  });

  test.each(datasets)('see a real edit of $dataset_name', (entry) => {
    expect(editsSince(stored[entry.dataset_name], { ...entry, sql: 'SELECT 1', ...asEdited(entry) })).toContain(
      'conversion',
    );
  });

  test('see no edit when a default is written out later', () => {
    for (const entry of datasets.filter(({ dataset_name }) => ['windows', 'preset', 'plain'].includes(dataset_name))) {
      const written = { ...entry, keep_all_rows: false, ...asEdited(entry) };
      expect(editsSince(stored[entry.dataset_name], written)).toEqual([]);
    }
  });

  /** Any edit of the conversion also changes the hash that is taken before the preset is applied. */
  function asEdited({ api }: any) {
    return api?.preset ? { api: { ...api, as_written: { ...api.as_written, conversion: 'another' } } } : {};
  }
});

test.each([
  [FILE, { duplicates: 'fail' }],
  [FILE, { parser_name: 'table', encoding: 'utf-8', outputs: ['csv'] }],
  [FILE, { combine: false, keep_all_rows: false }],
  [PARTS, { combine: true }],
  [FILE, { columns: {}, null_markers: [], suppression_markers: [], primary_key: [] }],
  [FILE, { request: { method: 'GET', query: {} } }],
  [{ ...FILE, release: { pattern: '(\\d+)' } }, { release: { id: '$1', revisit: 1 } }],
  [{ ...FILE, unpivot: { columns: 'x' } }, { unpivot: { names_to: 'name', values_to: 'value' } }],
  [{ ...FILE, number_format: {} }, { number_format: { decimal: '.', stored_as_text: false } }],
  [
    { ...FILE, columns: { a: { number_format: { thousands: '.' } } } },
    { columns: { a: { number_format: { decimal: ',' } } } },
  ],
  [DATED, { columns: { a: { required: false, locale: 'en', null_markers: [] } } }],
  [{ ...FILE, null_markers: ['-'], columns: { a: {} } }, { columns: { a: { flags: false, null_markers: ['-'] } } }],
  [API, { api: { header_row: false, parent_fields: [], omit: { fields: [] }, body: {}, for_each: {} } }],
  [PRESET, { api: { header_row: false, records: 'response.data', window: { merge: 'snapshot', timezone: 'UTC' } } }],
])('writing out a default, or removing it, is no edit (case %#)', (base, defaults) => {
  const written = overlay(base, defaults);
  expect([editsBetween(base, written), editsBetween(written, base)]).toEqual([[], []]);
});

const ROWS = ['conversion', 'settings'];

test.each([
  [API, { duplicates: 'newest' }, ['conversion']],
  [PRESET, { duplicates: 'newest' }, ['conversion']],
  [API, { duplicates: 'fail' }, ROWS],
  [PRESET, { duplicates: 'fail' }, ROWS],
  [FILE, { duplicates: 'newest' }, ROWS],
  [FILE, { number_format: {} }, ROWS],
  [FILE, { columns: { a: {} } }, ROWS],
  [DATED, { columns: { a: { locale: 'fr' } } }, ROWS],
  [{ ...FILE, number_format: {} }, { number_format: { decimal: ',' } }, ROWS],
  [{ ...FILE, null_markers: ['-'], columns: { a: {} } }, { columns: { a: { null_markers: [] } } }, ROWS],
  [AGENCY, { primary_key: [] }, ROWS],
  [{ ...AGENCY, columns: { a: {} } }, { columns: { a: { suppression_markers: [] } } }, ROWS],
  [API, { api: { omit: { fields: ['a'] } } }, ROWS],
  [API, { api: { query: { state: 'al' } } }, ['api.query.state']],
  [PARTS, { request: { for_each: { y: [2] } } }, ['request.for_each.y', 'settings']],
  [FILE, { outputs: ['parquet'] }, ['settings']],
  [FILE, { outputs: ['iceberg'], owner: 'us', retry: { max_attempts: 1 } }, []],
])('any other edit has the effect of its field (case %#)', (base, edit, effects) => {
  expect(editsBetween(base, overlay(base, edit))).toEqual(effects);
});

test('the order of positions is a setting', () => {
  const [a, b] = [{ a: [1, 2] }, { b: [3, 4] }];
  expect(editsBetween({ ...FILE, positions: { ...a, ...b } }, { ...FILE, positions: { ...b, ...a } })).toEqual([
    'settings',
  ]);
});
