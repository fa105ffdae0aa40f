// Plain lines go from the reader to the writer as bytes. Nothing but the time may tell that way from the general one.
import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tableIn } from '../../../../lambdas/convert/grid-table.ts';
import { delimitedBatches } from '../../../../lambdas/convert/readers/delimited/rows.ts';
import { writeTable } from '../../../../lambdas/convert/write-table.ts';
import { LandfallError } from '../../../../lambdas/errors.ts';
import { Lines } from '../../../../lambdas/table/lines.ts';
import { judged } from '../../../../lambdas/verdict/table-ends.ts';
import { collect, inChunks, settingsOf } from '../../../support/convert.ts';

const RUNS = Number(process.env.LANDFALL_PROPERTY_RUNS ?? 100);

const orFault = (error) => {
  if (!(error instanceof LandfallError)) throw error;
  return { code: error.code, message: error.message, fixes: error.fixes, samples: error.samples };
};

/** As a large file is read: each chunk overwrites the one before. */
async function* inOneBuffer(bytes: Buffer, sizes: number[]) {
  const buffer = Buffer.alloc(Math.max(...sizes));
  for await (const chunk of inChunks(bytes, sizes)) yield buffer.subarray(0, chunk.copy(buffer));
}

/** All that is known of a file after its conversion, and how many of its rows went as bytes. */
async function converted({ bytes, delimiter, sizes = [65_536], given = {} }, takesLines: boolean) {
  const settings = settingsOf(given);
  const grid = { delimiter, rows: () => delimitedBatches(() => inOneBuffer(bytes, sizes), delimiter, settings) };
  let passed = 0;
  async function* counting(batches) {
    for await (const batch of batches) {
      if (batch instanceof Lines) passed += batch.count;
      yield batch;
    }
  }
  async function convert() {
    const table = await tableIn(grid, settings);
    const { rows, verdict } = judged(table);
    const { orLines } = rows;
    rows.orLines = takesLines && orLines ? () => counting(orLines()) : undefined;
    const chunks: Uint8Array[] = [];
    const options = { profile: true, hashesKeysIn: tmpdir(), measure: true };
    const conversion = await writeTable({ ...table, rows }, settings, (chunk) => void chunks.push(chunk), options);
    const layout = { format: 'csv', ...table.account };
    return { conversion, csv: Buffer.concat(chunks).toString('latin1'), layout, cut: verdict(layout) };
  }
  return { result: await convert().catch(orFault), passed };
}

const KINDS = [
  ['7', '0', '120', '-3', '2019'],
  ['1.5', '-0.25', '12', '.5', '', '100.125'],
  ['1.204', '12.500', '812'],
  ['1.1', '1.10', '2'],
  ['Kent', 'Peñuelas', 'Lee’s Summit', 'a, b', '東京', 'say "so"', 'à', '😀', 'x;y|z'],
  ['2020-01-31', '2024-02-29', ''],
  ['true', 'FALSE', ''],
  ['', '', '*', '5'],
];
const ODD_CELLS = [
  '/-/-0/01/-01/1./-.5/+1/1e5/1234567890123456/12345678901234567890/0.10/2021',
  ' 5/5 /  Kent/\u00a0a/a\u00a0/a\u2003/\u3000a/\ufeffa/a\u0085/\t/a\tb/\0/\x1a',
  'a\nb/a\r\nb/a\rb/a\n/"/""/a"b/"a"b/C:\\/a\\"b/,',
  'Total/Note: provisional/# a/c0/c1/c2/---',
].flatMap((cells) => cells.split('/'));
const WHOLE_LINES = ['', 'Source: A survey of firms', 'North', '# A comment', 'Error: the query timed out', '-----'];

/** Each changes one line of a sound table. */
const flaw = fc.record({
  row: fc.nat(),
  column: fc.nat(),
  cell: fc.constantFrom(...ODD_CELLS),
  line: fc.constantFrom(...WHOLE_LINES),
  how: fc.constantFrom(...'cell cell cell bare bare line header names empty sparse short long end'.split(' ')),
});

function textOf({ kinds, picks, flaws, delimiter, quotesAll, end, title, last }) {
  const quoted = (cell) => `"${cell.replaceAll('"', '""')}"`;
  const spell = (cell) => (quotesAll || /["\r\n]/.test(cell) || cell.includes(delimiter) ? quoted(cell) : cell);
  const header = kinds.map((_, at) => spell(`c${at}`));
  const rows = picks.map((pick) => kinds.map((kind, at) => spell(kind[(pick >> (2 * at)) % kind.length])));
  const ends = rows.map(() => end);
  for (const { row, column, cell, line, how } of flaws) {
    // Flaws crowd at the end, where notes are.
    const at = row % 3 === 0 ? rows.length - 1 - (row % 2) : row % rows.length;
    const [cells, place] = [rows[at], column % rows[at].length];
    if (how === 'end') ends[at] = ['\n', '\r', '\r\n'][column % 3];
    rows[at] = {
      cell: cells.with(place, spell(cell)),
      bare: cells.with(place, cell),
      line: [line],
      header,
      names: header.with(column % header.length, 'other'),
      empty: cells.map(() => ''),
      sparse: cells.map((each, other) => (other === 0 ? line : other === place ? each : '')),
      short: cells.slice(0, place + 1),
      long: [...cells, spell(cell)],
      end: cells,
    }[how];
  }
  const body = rows.map((cells, at) => cells.join(delimiter) + (at === rows.length - 1 ? (last ?? end) : ends[at]));
  return [...title, header.join(delimiter)].join(end) + end + body.join('');
}

const files = fc
  .record({
    kinds: fc.array(fc.constantFrom(...KINDS), { minLength: 2, maxLength: 8 }),
    picks: fc.array(fc.nat(), { minLength: 12, maxLength: 40 }),
    flaws: fc.array(flaw, { maxLength: 5 }),
    delimiter: fc.constantFrom(',', ',', ';', '\t', '|'),
    quotesAll: fc.boolean(),
    end: fc.constantFrom('\n', '\r\n'),
    title: fc.constantFrom([], [], ['\ufeffJobs by town', ''], ['# Made today']),
    last: fc.constantFrom(undefined, undefined, '', '\n\n', '\n\x1a'),
    sizes: fc.oneof(fc.constant([65_536]), fc.array(fc.integer({ min: 1, max: 600 }), { minLength: 1, maxLength: 3 })),
    encoding: fc.constantFrom('utf-8', 'utf-8', 'utf-8', 'utf-16le'),
    given: fc.constantFrom(
      {},
      {},
      { header_row: 1 },
      { keep_all_rows: true },
      { data_rows: { first: 4 } },
      { primary_key: ['c0', 'c1'] },
      { primary_key: ['c0', 'c1', 'c2', 'c3', 'c4'] },
      { columns: { c0: { type: 'integer' }, c1: { type: 'number' }, c2: { type: 'date' } } },
    ),
  })
  .map((file) => ({
    ...file,
    bytes: Buffer.from(textOf(file), file.encoding),
    given: { ...file.given, encoding: file.encoding },
  }));

test('lines and rows give the same table, types, statistics and refusals', { timeout: 600_000 }, async () => {
  let [passed, rows] = [0, 0];
  await fc.assert(
    fc.asyncProperty(files, async (file) => {
      const [quick, general] = [await converted(file, true), await converted(file, false)];
      expect(quick.result).toEqual(general.result);
      const unsplit = general.result.csv ? await converted({ ...file, sizes: undefined }, false) : general;
      expect(unsplit.result).toEqual(general.result);
      passed += quick.passed;
      rows += file.picks.length;
    }),
    { seed: 1, numRuns: RUNS },
  );
  expect(passed / rows).toBeGreaterThan(0.15);
});

test('lines and rows hold the same cells, whatever the text', { timeout: 600_000 }, async () => {
  const pieces = fc.constantFrom(...ODD_CELLS, ...',,,;"""\n'.split(''), '\r\n', 'a,1,b\n', '"a",é,\r\n', '1;2;3\n');
  async function* asRows(batches) {
    for await (const batch of batches) yield batch.flatMap((each) => (each instanceof Lines ? each.rows() : each));
  }
  await fc.assert(
    fc.asyncProperty(
      fc.array(pieces, { maxLength: 12 }),
      fc.constantFrom(',', ';', '|'),
      fc.boolean(),
      async (odd, delimiter, isCrlf) => {
        const sound = ['a', 'b'].join(delimiter) + (isCrlf ? '\r\n' : '\n');
        const bytes = Buffer.from(sound.repeat(6) + odd.join('') + sound.repeat(3));
        const batches = () => delimitedBatches(() => inChunks(bytes, [65_536]), delimiter, { encoding: 'utf-8' });
        expect(await collect(asRows(batches().orLines!())).catch(orFault)).toEqual(
          await collect(batches()).catch(orFault),
        );
      },
    ),
    { seed: 2, numRuns: 3 * RUNS },
  );
});

test.each([
  ['a byte that is no UTF-8', Buffer.of(0x41, 0xe9), 'wrong_encoding'],
  ['a cell past the limit', Buffer.alloc(1_000_100, 'a'), 'limit_exceeded'],
  ['a cell longer than what is scanned at once', Buffer.alloc(600_000, 'a'), undefined],
])('far down a file, %s ends alike both ways', async (_, cell, code) => {
  const rows = Buffer.from('Kent,1,2.5\n'.repeat(12_000));
  const bytes = Buffer.concat([Buffer.from('town,a,b\n'), rows, cell, Buffer.from(',1,2\n'), rows]);
  const [quick, general] = [
    await converted({ bytes, delimiter: ',' }, true),
    await converted({ bytes, delimiter: ',' }, false),
  ];
  expect(quick.result).toEqual(general.result);
  expect(quick.result.code).toBe(code);
  expect(quick.passed).toBeGreaterThan(11_000);
});

const WORDS = ['name,town,state,note,kind', 'Ada,Kent,WA,new,shop'];
const YEARS = ['town,2019,2020,2021,2022', 'Kent,5,6,7,8'];
test.each([
  ['the header of words again', ...WORDS, WORDS[0]],
  ['the header of years again', ...YEARS, YEARS[0]],
  ['the same years under another corner', ...YEARS, 'county,2019,2020,2021,2022'],
  ['years without a label', ...YEARS, ',2030,2031,2032,2033'],
  ['a note across the first cells', ...YEARS, 'Note: see,1,page,,'],
])('among plain lines, %s is judged alike both ways', async (_, header, row, odd) => {
  const rows = `${row}\n`.repeat(200);
  const file = { bytes: Buffer.from(`${header}\n${rows}${odd}\n${rows}`), delimiter: ',' };
  expect((await converted(file, true)).result).toEqual((await converted(file, false)).result);
});
