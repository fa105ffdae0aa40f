import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { KnownHeader } from '../../../lambdas/convert/known-header.ts';
import { findTable } from '../../../lambdas/convert/layout/find-table.ts';
import { arePlainRecords, isPlainHeader } from '../../../lambdas/convert/layout/plain-records.ts';
import { guessingAlike } from '../../../lambdas/convert/like-parts.ts';
import { convertBodies } from '../../../lambdas/convert/pipeline.ts';
import { LinesUnder } from '../../../lambdas/convert/readers/delimited/lines-under.ts';
import { delimitedBatches } from '../../../lambdas/convert/readers/delimited/rows.ts';
import { noDroppedRows } from '../../../lambdas/table/conversion.ts';
import { csvLine } from '../../../lambdas/table/csv-writer.ts';
import { collect, settingsOf, streamOf } from '../../support/convert.ts';
import { temporaryFolder } from '../../support/lake.ts';
import { buildZip } from '../../support/zip-builder.ts';

const rows = (count, cells = (n) => `${n + 7};Town ${n};${n * 3}`) =>
  Array.from({ length: count }, (_, n) => `${cells(n)}\n`).join('');
const HEADER = 'id;town;jobs\n';
const PLAIN = HEADER + rows(20);

/** The table or the refusal that these files give, and how many parts needed no study. */
async function outcomeOf(files, settings, isQuick) {
  const tableOf = vi.spyOn(KnownHeader.prototype, 'tableOf');
  if (!isQuick) tableOf.mockReturnValue(undefined);
  const folder = temporaryFolder();
  const bodies = files.map((file, at) => {
    const path = join(folder, String(at));
    writeFileSync(path, file);
    const hold = isQuick ? async () => Buffer.from(file) : undefined;
    return { name: 'file', part: `p${at}`, bytes: file.length, save: async () => path, hold };
  });
  const outcome = await guessingAlike(bodies, async (partsAreAlike) => {
    tableOf.mockClear();
    const chunks = [];
    const all = { ...settingsOf(settings), partsAreAlike };
    const table = await convertBodies(bodies, all, (chunk) => void chunks.push(chunk), { profile: true });
    return { table: JSON.stringify(table), csv: Buffer.concat(chunks).toString() };
  }).catch(({ code, message, fixes, samples }) => ({ code, message, fixes, samples }));
  const unstudied = tableOf.mock.results.filter(({ value }) => value).length;
  tableOf.mockRestore();
  return { outcome, unstudied };
}

async function unstudiedOf(files, settings = {}) {
  const [quick, general] = [await outcomeOf(files, settings, true), await outcomeOf(files, settings, false)];
  expect(quick.outcome).toEqual(general.outcome);
  return quick.unstudied;
}

const latin = (text) => Buffer.from(text, 'latin1');
const twice = (file) => [file, file];

test.each([
  ['gzip', [PLAIN, gzipSync(PLAIN)]],
  ['a byte order mark', [PLAIN, `\ufeff${PLAIN}`]],
  ['no last line end', [PLAIN, PLAIN.trim()]],
  ['CRLF', twice(PLAIN.replaceAll('\n', '\r\n').trim())],
  ['quoted cells', twice(`"id";"town";"jobs"\n${rows(9, (n) => `"a${n}";"É, ""b""\nc";1,5`)}`)],
  ['only words', twice(HEADER + rows(9, () => 'Ely;Kent;n/a'))],
  ['dates, and gaps among the numbers', twice(HEADER + rows(9, (n) => `Ely;2024-01-1${n};${n % 2 ? 4 : '.'}`))],
  ['two columns', twice(`day,rate\n${rows(9, (n) => `2024-01-1${n},-0.${n}`)}`)],
  ['more rows than one batch', [PLAIN, HEADER + rows(25_000)]],
  ['notes in the first part', [`${PLAIN}\nSource: the agency\n`, PLAIN]],
  ['a cell that misfits', [PLAIN, `${PLAIN}9;Ely;1.5\n`], { columns: { jobs: { type: 'integer' } } }],
  ['columns to turn', twice(PLAIN), { unpivot: { columns: ['jobs'] } }],
  ['another encoding', twice(latin(`${PLAIN}9;Préval;4\n`)), { encoding: 'windows-1252' }],
  ['UTF-16', twice(Buffer.from(`\ufeff${PLAIN}`, 'utf16le')), { encoding: 'utf-16le' }],
  ['a ZIP each', [buildZip({ 'a.csv': PLAIN }), buildZip({ 'b.csv': PLAIN + rows(5) })]],
  ['members of a ZIP', [buildZip({ 'a.csv': PLAIN, 'b.csv': PLAIN })], { member: '*.csv' }],
])('a second part needs no study, and gives the same table: %s', async (_, files, settings?) => {
  expect(await unstudiedOf(files, settings)).toBe(1);
});

test.each([
  ['a note', `${PLAIN}Source: the agency\n`],
  ['a full row that is a note', `${PLAIN}Source: the agency;and others;see above\n`],
  ['a blank row', `${PLAIN};;\n${rows(3)}`],
  ['a title', `Jobs by town\n${PLAIN}`],
  ['units', `${HEADER}Unit;name;thousands\n${rows(9)}`],
  ['numbers for its columns', `${HEADER}(1);(2);(3)\n${rows(9)}`],
  ['its header again', PLAIN + PLAIN],
  ['a second table', `${PLAIN}age;men;women\n${rows(9, (n) => `${n};4;5`)}`],
  ['a changed header', `id;town;pay\n${rows(9)}`],
  ['another delimiter', PLAIN.replaceAll(';', ',')],
  ['other line ends', HEADER + rows(9).replaceAll('\n', '\r\n')],
  ['another encoding', latin(`${PLAIN}9;Préval;4\n`)],
  ['padded cells', `${PLAIN}9; Ely ;4\n`],
  ['a long row', `${PLAIN}9;Ely;4;5\n`],
  ['a cut row', `${PLAIN}9;El`],
  ['a cut quote', `${PLAIN}9;Ely;"4`],
  ['cut gzip', gzipSync(PLAIN).subarray(0, -9)],
  ['an error at its end', `${PLAIN}Internal Server Error\n`],
  ['a cell past the limit', `${PLAIN}9;${'x'.repeat(1_000_010)};4\n`],
  ['no rows', HEADER],
  ['no bytes', ''],
])('a part with %s is studied', async (_, part) => {
  expect(await unstudiedOf([PLAIN, part])).toBe(0);
});

test.each([
  ['data_rows', [PLAIN, PLAIN], { data_rows: { last: 9 } }],
  ['escape', twice(`${PLAIN}9;a\\\\b;4\n`), { escape: '\\' }],
  ['two rows of header', [`${HEADER}\n${rows(9)}`, PLAIN], { header_row: [1, 2] }],
  ['crosstab', [PLAIN, PLAIN], { crosstab: {} }],
  ['block', [PLAIN, PLAIN], { block: '*' }],
  ['a ZIP, and the part is none', [buildZip({ 'a.csv': PLAIN }), PLAIN], { expected_format: 'csv_in_zip' }],
  ['an encoding that the part has left', [PLAIN, `${PLAIN}9;Préval;4\n`], { encoding: 'windows-1252' }],
  [
    'nothing, and a note explains a name',
    [`id;town;jobs*\n${rows(9)}\n* Paid jobs only\n`, `id;town;jobs*\n${rows(9)}`],
    {},
  ],
])('a part is studied if the entry asks for %s', async (_, files, settings) => {
  expect(await unstudiedOf(files, settings)).toBe(0);
});

test('plain parts are told again after one that is not', async () => {
  expect(await unstudiedOf([PLAIN, PLAIN, `${PLAIN}\nNote: revised\n`, PLAIN, HEADER, PLAIN])).toBe(3);
});

const NAMES = [
  'id',
  'Town',
  'Year',
  'jobs',
  'Total',
  'rate (%)',
  'Unit',
  'kg',
  'Q1 2024',
  'x',
  'N/A',
  'F8.2',
  'Source',
];
const COLUMNS = [
  (n) => `${n}`,
  (n) => `${(n * 37) % 11}`,
  (n) => `${n * 1.5 - 3}`,
  (n) => `${2001 + n}`,
  (n) => `2024-01-${10 + (n % 19)}`,
  (n) => `Town ${n}`,
  (n) => ['Ely', 'Kent', 'Isle of Man'][n % 3],
  (n) => (n % 3 ? `${n}` : ''),
  (n) => (n % 4 ? `${n}.5` : 'x'),
  () => '',
];
/** What the rules take for signs of a header or a note. */
const ODD_CELLS = [
  ...'|1|2|3|(1)|(2)|2020|2021|202401|202402|202403|0-4|65+|31.12.2019|2024-01-05 noon|true|12 e|1,204|---|..|*|a'.split(
    '|',
  ),
  ...'#adm1|#org|# note|%9s|thousands|Date|Total:|Source: a survey|Note. Revised|Updated|All the figures are rounded.'.split(
    '|',
  ),
  ...NAMES,
];

const tables = fc
  .record({
    names: fc.uniqueArray(fc.constantFrom(...NAMES), { minLength: 2, maxLength: 6 }),
    columns: fc.array(fc.constantFrom(...COLUMNS), { minLength: 6, maxLength: 6 }),
    length: fc.constantFrom(2, 3, 4, 6, 12, 50),
    // Each change is to the first rows or the last, and to one cell or to all from there on.
    changes: fc.array(
      fc.tuple(fc.integer({ min: -2, max: 1 }), fc.nat(3), fc.array(fc.constantFrom(...ODD_CELLS), { maxLength: 4 })),
      { maxLength: 3 },
    ),
  })
  .map(({ names, columns, length, changes }) => {
    const body = Array.from({ length }, (_, n) => names.map((_, at) => columns[at](n + at)));
    for (const [row, from, cells] of changes) body.at(row).splice(from, cells.length, ...cells);
    return [names, ...body.map((cells) => cells.slice(0, names.length))];
  });

/** Gives whether the rows pass for plain records. If so, the rules must find just those rows under the header. */
async function agreesWithRules([names, ...body]) {
  const text = Buffer.from([names, ...body].map(csvLine).join(''));
  const reader = LinesUnder.of(csvLine(names), ',', { encoding: 'utf-8' });
  const lines = isPlainHeader(reader.header) && reader.read(text);
  if (!lines || !arePlainRecords(reader.header, lines)) return false;
  const read = () => delimitedBatches(() => streamOf([text]), ',', { encoding: 'utf-8' });
  const { header, rows, account } = await findTable({ delimiter: ',', rows: read }, {});
  expect([header, ...(await collect(rows))]).toEqual([names, ...body]);
  expect(account).toEqual({ header_rows: [1], dropped_rows: noDroppedRows() });
  return true;
}

test('the rules find a header and data, and nothing else, in all that passes for plain records', async () => {
  let passed = 0;
  const numRuns = 1000;
  await fc.assert(
    fc.asyncProperty(tables, async (table) => void (passed += Number(await agreesWithRules(table)))),
    { numRuns },
  );
  expect(passed).toBeGreaterThan(numRuns / 10);
});
