import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { buildProgram } from '../../bin/cli/program.ts';
import { productSource } from '../../scripts/reference/errors.ts';
import { GENERATED_FILES } from '../../scripts/reference/files.ts';
import { ROOT } from '../support/cli.ts';
import { parseManifest } from '../support/manifest.ts';
import { blocksIn, PAGES, textOf } from './pages.ts';

const pages = ['README.md', 'CHANGELOG.md', 'examples/README.md', ...PAGES];
const written = PAGES.filter((page) => !(page in GENERATED_FILES));

const anchorsOf = (page) =>
  Array.from(
    textOf(page)
      .replace(/^```[^]*?^```/gm, '')
      .matchAll(/^#+ (.*)/gm),
    ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
  );
const exists = (path, anchor) => existsSync(join(ROOT, path)) && (!anchor || anchorsOf(path).includes(anchor));
const linksIn = (page) =>
  Array.from(textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g), ([, file, anchor]) => ({
    path: file ? join(dirname(page), file) : page,
    anchor,
  }));

test.each(pages)('every link in %s leads somewhere', (page) => {
  expect(linksIn(page).filter(({ path, anchor }) => !exists(path, anchor))).toEqual([]);
});

test('the index lists every page', () => {
  const listed = linksIn('docs/README.md').map(({ path }) => path);
  expect(PAGES.filter((page) => !listed.includes(page))).toEqual(['docs/README.md']);
});

test('every page that a message, an alarm or a comment names exists, with its section', () => {
  const source = productSource() + readFileSync(join(ROOT, 'examples/github/plan.yml'), 'utf8');
  const named = [...source.matchAll(/(?:"?([\w -]+)" in |See (\w+) in )?(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)];
  expect(named.map(([text]) => text)).toContain('See ExecutionFailure in docs/runbook.md');
  const broken = named.filter(([, quoted, word, path, anchor]) => {
    return !exists(path, anchor ?? (quoted ?? word)?.toLowerCase().replaceAll(' ', '-'));
  });
  expect(broken.map(([text]) => text)).toEqual([]);
});

test('every command and flag that the manual shows exists', () => {
  const { commands } = buildProgram();
  const names = commands.map((command) => command.name()).join('|');
  const call = RegExp(String.raw`(?:landfall |\`)(${names}) ((?:(?!\`| [|&>] | && ).)*)`, 'g');
  const shown = ['README.md', ...written].flatMap((page) =>
    [...textOf(page).matchAll(call)].flatMap(([, name, rest]) =>
      (rest.match(/(?<=^| )--[a-z-]+/g) ?? []).map((flag) => `${name} ${flag}`),
    ),
  );
  const known = commands.flatMap((command) => command.options.map(({ long }) => `${command.name()} ${long}`));
  expect(shown).toContain('run --keep-history');
  expect(shown.filter((flag) => !known.includes(flag))).toEqual([]);
});

test('every piece of an entry in the manual is valid', () => {
  const entry = { source_name: 'a', dataset_name: 'b', dataset_url: 'https://example.org/a', expected_format: 'json' };
  const list = { ...entry, source_name: 'regs', dataset_name: 'documents' };
  const pieces = written.flatMap((page) =>
    blocksIn(page).flatMap(({ language, file, text }) => (language === 'yaml' && !file ? [[page, parse(text)]] : [])),
  );
  expect(pieces.length).toBeGreaterThan(10);
  // The presets' test takes the lists of entries.
  for (const [page, { include: _, ...fields }] of pieces.filter(([, piece]) => !Array.isArray(piece))) {
    const isFile = !fields.api && !fields.hosts;
    const own = { ...entry, ...(isFile && { expected_format: 'csv', release: { id: '2024' } }), ...fields };
    const manifest = fields.hosts ? { ...fields, datasets: [entry] } : { datasets: [own, list] };
    expect(parseManifest(JSON.stringify(manifest), page).datasets).not.toEqual([]);
  }
});

test("the README's example is the tutorial's, which is run", () => {
  const shown = blocksIn('README.md').filter(({ language }) => ['csv', 'text'].includes(language));
  expect(shown).toHaveLength(2);
  expect(textOf('docs/tutorial.md').split('\n')).toEqual(
    expect.arrayContaining(shown.flatMap(({ text }) => text.split('\n'))),
  );
});

test('the table of figures has a row for every benchmark, and no others', () => {
  const benchmarks = readdirSync(join(ROOT, 'test/bench')).flatMap((file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? []);
  const rows = Array.from(textOf('docs/performance.md').matchAll(/^\| `([\w-]+)`/gm), ([, name]) => name);
  expect(new Set(rows)).toEqual(new Set(benchmarks));
});
