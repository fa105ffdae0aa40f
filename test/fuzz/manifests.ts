import assert from 'node:assert/strict';
import { entrySchema } from '../../lambdas/manifest/entry-schema.ts';
import { parseManifest } from '../support/manifest.ts';
import { mutatedText } from './mutate.ts';
import { refusalCode, type Target } from './target.ts';

const MANIFEST = String.raw`contact: team@example.org
defaults: { retry: { max_attempts: 4, budget: 2h } }
hosts: { agency.example: { min_interval: 1s } }
datasets:
  - source_name: agency
    dataset_name: jobs
    dataset_url: https://agency.example/jobs23.zip
    expected_format: xlsx_in_zip
    schedule: { cron: 0 6 * * 1-5, timezone: America/New_York }
    release: { pattern: 'jobs(\d\d)', id: '20$1' }
    columns: { code: { aliases: [CODE], type: string } }
  - source_name: agency
    dataset_name: events
    dataset_url: https://agency.example/events
    expected_format: json
    primary_key: [id]
    api:
      auth: { type: bearer, secret: TOKEN }
      query: { from: '{window.start}', to: '{window.end}', state: '{state}' }
      for_each: { state: [1, 2] }
      pagination: { type: cursor, param: cursor, next_cursor: next }
      window: { field: at, start: 2026-08-05, step: 1d }
`;

const stored = (value: unknown) => JSON.parse(JSON.stringify(value));

export const manifests: Target<string> = {
  inputs: mutatedText(MANIFEST),
  read(text) {
    try {
      // Plan stores each entry as JSON, and every step reads it again.
      for (const entry of parseManifest(text, 'manifest.yaml').datasets)
        assert.deepEqual(stored(entrySchema.parse(stored(entry))), stored(entry));
      return 'accepted';
    } catch (error) {
      return refusalCode(error, 'config');
    }
  },
};
