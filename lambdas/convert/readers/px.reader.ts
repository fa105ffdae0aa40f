// PC-Axis. Columns and codes are in the file's first language, so that `language` changes only labels and notes.
import { sourceError } from '../../errors.ts';
import { excerpt, listed } from '../../text.ts';
import { type Axis, Cells, type Facts } from './cube/cube.ts';
import { type Data, type Keys, pxRows } from './cube/px-data.ts';
import { brokenPx, Keywords, readKeywords, type Statement } from './cube/px-keywords.ts';
import { declaredText } from './declared-text.ts';
import type { Reader } from './reader.ts';

export const read: Reader = async ({ bytes }, { encoding, language }) => {
  const text = (): AsyncIterable<string> => declaredText(bytes, encoding);
  const { statements, dataAt } = await readKeywords(text());
  const { main, shown } = inLanguages(statements, language?.toLowerCase());
  if (main.variables.length === 0) throw brokenPx('it has no STUB or HEADING');
  const axes = main.variables.map((variable, at) => axisOf(variable, main, shown.variables[at] ?? variable, shown));
  const cells = new Cells(axes);
  if (!Number.isSafeInteger(cells.count)) throw brokenPx('it has too many cells to count');
  const keys = keysOf(main);
  const rows = pxRows(text(), { cells, keys, dataAt, statusOf: statusesOf(main) });
  const zeros: Facts = keys
    ? [['Zeros', 'The file leaves out the lines that hold only zeros, and so does the table.']]
    : [];
  return { table: cells.table([...valueFacts(shown), ...zeros], flagFacts(shown), rows) };
};

/** The statements of the first language, and those of the wanted one. */
function inLanguages(statements: Statement[], wanted: string | undefined): { main: Keywords; shown: Keywords } {
  const first = statements.find(({ keyword }) => keyword === 'LANGUAGE')?.values[0]?.toLowerCase();
  const main = new Keywords(statements.filter(({ language = first }) => language === first));
  if (wanted === undefined || wanted === first) return { main, shown: main };
  const shown = new Keywords(statements.filter(({ language }) => language === wanted));
  if (shown.variables.length === main.variables.length) return { main, shown };
  const translated = statements.filter(({ keyword }) => keyword === 'VALUES').map(({ language }) => language);
  const known = [...new Set([first, ...translated])]
    .filter((code) => code !== undefined)
    .map((code) => excerpt(code, 20));
  throw sourceError(
    'missing_language',
    `The file has no labels in "${excerpt(wanted, 20)}". It has: ${listed(known) || 'one unnamed language'}.`,
    {
      fixes: [{ when: "To read the file's first language", setting: { language: null } }],
    },
  );
}

function axisOf(variable: string, main: Keywords, label: string, shown: Keywords): Axis {
  const [values, codes] = [main.valuesOf(variable), main.list('CODES', variable)];
  const labels = shown.valuesOf(label) ?? values;
  if (!values || !labels) throw brokenPx(`${variable} has no VALUES`);
  if (labels.length !== values.length || (codes ?? values).length !== values.length)
    throw brokenPx(`the VALUES and CODES of ${variable} differ in number`);
  // Windows-1252 has its quotes and dashes where the ISO encodings have control characters.
  if ([label, ...labels].some((text) => /[\x80-\x9f]/.test(text))) {
    throw sourceError(
      'wrong_encoding',
      `The labels of ${excerpt(variable)} have control characters, so the file's CODEPAGE is not its real encoding.`,
      {
        fixes: [{ when: 'If it is windows-1252', setting: { encoding: 'windows-1252' } }],
      },
    );
  }
  const about = (...keywords: string[]): Statement[] => shown.all(...keywords).filter((one) => one.about[0] === label);
  return {
    name: main.text('VARIABLECODE', variable) || variable,
    codes: unpadded(codes ?? values),
    labels: codes || shown !== main ? labels.map((text) => text.trim()) : undefined,
    facts: [
      ['Label', label],
      ['Frequency', FREQUENCIES[/\(\s*(\w)/.exec(main.text('TIMEVAL', variable) ?? '')?.[1] ?? '']],
      [
        'Total',
        about('ELIMINATION')
          .flatMap(({ values: own }) => own)
          .find((total) => labels.includes(total)),
      ],
      ...about('NOTEX', 'NOTE', 'VALUENOTEX', 'VALUENOTE').map((note) => factOf('Note', note, 1)),
    ],
  };
}

/** Some writers pad codes, as in "42001 ". An indent stays where it alone tells two values apart. */
function unpadded(texts: string[]): string[] {
  const trimmed = texts.map((text) => text.trim());
  return new Set(trimmed).size === new Set(texts).size ? trimmed : texts;
}

const FREQUENCIES: Record<string, string> = {
  A: 'yearly',
  H: 'half-yearly',
  Q: 'quarterly',
  M: 'monthly',
  W: 'weekly',
};

/** In a note, # stands for a line break. NOTE("Region") gives "Note (Region)". The first `known` subjects are left out. */
function factOf(heading: string, { about, values }: Statement, known = 0): Facts[number] {
  const subject = about.slice(known).join(', ');
  return [subject ? `${heading} (${subject})` : heading, values.join(', ').replace(/#+/g, '\n')];
}

const HEADINGS = { TITLE: 'Title', UNITS: 'Unit', BASEPERIOD: 'Base period', SOURCE: 'Source' };

const valueFacts = (shown: Keywords): Facts => [
  ...Object.entries(HEADINGS).flatMap(([keyword, heading]) => shown.all(keyword).map((one) => factOf(heading, one))),
  ...shown.all('NOTEX', 'NOTE').flatMap((note) => (note.about.length === 0 ? [factOf('Note', note)] : [])),
  ...shown.all('CELLNOTEX', 'CELLNOTE').map((note) => factOf('Note', note)),
  ...shown
    .all('DATANOTE', 'DATANOTECELL')
    .flatMap((mark) => (mark.keyword === 'DATANOTE' || mark.about.includes('*') ? [factOf('Mark', mark)] : [])),
];

/** The file stores one to seven dots, and may say how each is shown. */
function flagFacts(shown: Keywords): Facts {
  const dots = [1, 2, 3, 4, 5, 6, 7].map((count): Facts[number] => {
    const symbol = shown.text(count === 7 ? 'DATASYMBOLSUM' : `DATASYMBOL${count}`);
    return ['.'.repeat(count), symbol && `Shown as ${symbol}`];
  });
  return [
    ['-', 'Nil: exactly zero'],
    ...dots,
    ['Attributes', shown.text('ATTRIBUTE-TEXT') ?? shown.text('ATTRIBUTE-ID')],
  ];
}

const placesOf = (texts: string[] = []): Map<string, number> => new Map(texts.map((text, at) => [text, at]));

function keysOf(main: Keywords): Keys | undefined {
  if (main.all('KEYS').length === 0) return undefined;
  const lists = (main.list('STUB') ?? []).map((variable) => {
    const byCodes = main.text('KEYS', variable)?.toUpperCase() === 'CODES';
    const texts = (byCodes ? main.list('CODES', variable) : undefined) ?? main.valuesOf(variable) ?? [];
    if (new Set(texts).size < texts.length) throw brokenPx(`the KEYS of ${variable} repeat`);
    return texts;
  });
  return { places: lists.map(placesOf), sizes: lists.map(({ length }) => length) };
}

/** ATTRIBUTES and DATANOTECELL mark single cells, by their codes or values. ATTRIBUTES without a cell marks all others. */
function statusesOf(main: Keywords): Data['statusOf'] {
  const variables = main.variables.map((variable) => {
    const values = main.valuesOf(variable) ?? [];
    return { size: values.length, places: new Map([...placesOf(values), ...placesOf(main.list('CODES', variable))]) };
  });
  const statuses = new Map<number, string>();
  for (const { about, values } of main.all('ATTRIBUTES', 'DATANOTECELL')) {
    const cell = variables.reduce((sum, { size, places }, at) => sum * size + (places.get(about[at] ?? '') ?? NaN), 0);
    if (!Number.isNaN(cell)) statuses.set(cell, [statuses.get(cell) ?? [], ...values].flat().join(' ').trim());
  }
  const usual = main.list('ATTRIBUTES')?.join(' ').trim();
  return statuses.size === 0 ? () => usual : (cell) => statuses.get(cell) ?? usual;
}
