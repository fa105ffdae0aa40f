import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { tryEntry } from '../../../bin/convert/try-entry.ts';
import { lakeFor, temporaryFolder } from '../../support/lake.ts';
import { parseManifest } from '../../support/manifest.ts';
import { serve } from '../../support/server.ts';

async function tried(fields, contents) {
  const written = { source_name: 'test', dataset_name: 'data', expected_format: 'csv', ...fields };
  const [entry] = parseManifest(JSON.stringify({ datasets: [written] }), 'manifest.yaml').datasets;
  const folder = temporaryFolder();
  const files = Object.entries(contents).map(([name, text]) => {
    writeFileSync(join(folder, name), text);
    return { name, path: join(folder, name) };
  });
  let csv = '';
  const conversion = await tryEntry(files, entry, (chunk) => void (csv += Buffer.from(chunk).toString()));
  return { csv, ...conversion };
}

const FILES = { 'f8612011.csv': 'id,v\na,2\n', 'f8612010.csv': 'id,v\na,1\nb,1\n' };
const panelAt = (origin) => ({
  dataset_url: `${origin}/f861{year}.csv`,
  expected_format: 'csv',
  request: { for_each: { year: { from: 2010, to: 2011 } } },
  primary_key: ['_part', 'id'],
  sql: "FROM source WHERE id <> 'b'",
});
const PANEL = panelAt('https://example.org');

it('gives of several files the table that a run gives of the same parts', async () => {
  const { origin } = await serve(({ url }) => ({ body: FILES[url.pathname.slice(1)] }));
  const lake = lakeFor(panelAt(origin));
  await lake.run();
  expect(await lake.csv()).toBe('_part,id,v\n2010,a,1\n2011,a,2\n');
  expect(await tried(PANEL, FILES)).toMatchObject({ csv: await lake.csv(), rows: 2, primary_key: ['_part', 'id'] });
});

it('tells the part from the name of a file, and says so where it cannot', async () => {
  const said = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => said.mockRestore());
  expect((await tried(PANEL, { 'Sales 2011 (1).csv': 'id,v\na,2\n' })).csv).toBe('_part,id,v\n2011,a,2\n');
  expect(said).not.toHaveBeenCalled();
  expect((await tried(PANEL, { 'x.csv': 'id,v\na,2\n' })).csv).toBe('_part,id,v\n2010,a,2\n');
  expect(said).toHaveBeenCalledWith(expect.stringContaining('Taking x.csv for the part 2010'));
});

it('refuses parts that differ, as a run does', async () => {
  await expect(tried(PANEL, { ...FILES, 'f8612011.csv': 'id,w\na,2\n' })).rejects.toMatchObject({
    code: 'parts_differ',
  });
});

it.each([
  [{ dataset_url: 'https://example.org/a.csv' }, FILES, /one file at a time/],
  [PANEL, { ...FILES, 'c.csv': '' }, /3 files are given/],
  [PANEL, { 'a2010.csv': '', 'b2010.csv': '' }, /both named as the part 2010/],
])('refuses files that are no download of the entry', async (fields, files, message) => {
  await expect(tried(fields, files)).rejects.toMatchObject({ kind: 'config', message: expect.stringMatching(message) });
});

it('reads one saved reply of an API, whatever pages would follow it', async () => {
  const pagination = { type: 'cursor', param: 'cursor', next_cursor: 'next', total: 'total' };
  const api = { records: 'items', pagination, omit: { fields: ['noise'] } };
  const reply = JSON.stringify({ items: [{ id: 1, noise: 2 }], next: 'abc', total: 900, has_more: true });
  const fields = { dataset_url: 'https://example.org/v1', expected_format: 'json', primary_key: ['id'], api };
  expect((await tried(fields, { 'reply.json': reply })).csv).toBe('id\n1\n');
});

it("needs no release in the file's name", async () => {
  const fields = { dataset_url: 'https://example.org/2024.csv', release: { pattern: '(\\d{4})' }, enabled: false };
  expect((await tried(fields, { 'copy.csv': 'id,v\na,1\n' })).csv).toBe('id,v\na,1\n');
});
