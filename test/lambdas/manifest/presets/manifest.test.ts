import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { BUILT_IN } from '../../../../lambdas/plugins/built-in.ts';
import { parseManifest } from '../../../support/manifest.ts';

describe('the examples in docs/reference/preset-notes.md', () => {
  const doc = readFileSync(new URL('../../../../docs/reference/preset-notes.md', import.meta.url), 'utf8');
  const examples = [...doc.matchAll(/```yaml\n(.*?)```/gs)].map(([, example]) => example);
  const manifest = () => parseManifest(`datasets:\n${examples.join('')}`, 'presets.md');

  it('are valid, and cover every preset', () => {
    const { datasets } = manifest();
    expect(datasets).toHaveLength(examples.join('').match(/^- source_name/gm).length);
    expect(new Set(datasets.map(({ api }) => api.preset))).toEqual(new Set(Object.keys(BUILT_IN.presets)));
  });

  it('have addresses that their own preset recognises, and no other', () => {
    for (const { dataset_url, api } of manifest().datasets) {
      expect(
        Object.keys(BUILT_IN.presets).filter((name) => RegExp(BUILT_IN.presets[name].urls).test(dataset_url)),
      ).toEqual([api.preset]);
    }
  });

  it('are paced as the providers ask', () => {
    expect(manifest().hosts).toEqual({
      'api.bls.gov': { min_interval: '1s' },
      'api.scb.se': { min_interval: '2s' },
      'data.ssb.no': { min_interval: '2s' },
      'api.eia.gov': { min_interval: '400ms' },
      'api.stlouisfed.org': { min_interval: '500ms' },
      'ec.europa.eu': { min_interval: '1s' },
      'sdmx.oecd.org': { min_interval: '1m' },
      'www.federalregister.gov': { min_interval: '200ms' },
      'api.fda.gov': { min_interval: '250ms' },
      'api.regulations.gov': { min_interval: '3600ms' },
      'services.nvd.nist.gov': { min_interval: '6s' },
    });
  });
});

const resolved = (entry) =>
  parseManifest(stringify({ datasets: [{ source_name: 'a', dataset_name: 'b', ...entry }] }), 'manifest.yaml')
    .datasets[0];

it("lets a parameter in dataset_url replace the preset's", () => {
  const dataset_url = 'https://data.example.org/resource/abcd-1234.json?%24order=name';
  expect(resolved({ dataset_url, api: { preset: 'socrata' } }).api.query).toEqual({ $select: ':*, *' });
});

it("refuses a filter in dataset_url that would displace the window's", () => {
  const dataset_url = 'https://data.example.org/resource/abcd-1234.json?$where=kind=1';
  const api = { preset: 'socrata', window: { start: '2026-01-01' } };
  expect(() => resolved({ dataset_url, api })).toThrow('sends {window.start}');
});

it.for([
  ['api.for_each.series.values', { api: { preset: 'bls' } }],
  ['primary_key', { api: { preset: 'eia' } }],
  ['api.auth', { api: { preset: 'fred' } }],
  ['primary_key', { primary_key: [], api: { preset: 'fiscaldata' } }],
  ['api.body.filters.award_type_codes', { api: { preset: 'usaspending' } }],
  [
    'api.window.lookback',
    { primary_key: ['id'], api: { preset: 'openfda', window: { field: 'date', start: '2026-01-01' } } },
  ],
] as const)('asks for %s where no default is safe', ([field, entry]) => {
  expect(() => resolved({ dataset_url: 'https://api.example.org/data', ...entry })).toThrow(
    `${field}: The ${entry.api.preset} preset needs this.`,
  );
});
