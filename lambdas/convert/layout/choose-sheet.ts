import pMap, { pMapSkip } from 'p-map';
import { isInputError, sourceError } from '../../errors.ts';
import type { Grid, Sheet } from '../readers/grid.ts';
import { excerpt, nearestName } from '../../text.ts';
import { type Block, blocksOf, describeBlocks } from './blocks/find-blocks.ts';
import { isSingleColumn, titleRules } from './header/title.ts';
import { isBlank, numericRows, type RowFeatures, wideRows } from './row-features.ts';
import { sampleOf } from './sample.ts';
import { looseName } from '../../table/names.ts';
import { namesDocumentation, namesSummary } from '../documentation.ts';
import { FOR_SEVERAL, pickOne, stackThem, wildcardSource } from '../several.ts';
import type { TableSettings } from '../../table/declarations.ts';
import { countsOf } from '../lists.ts';

/** A parser's way to tell its table among several, by the header. */
export type SheetTest = (header: string[]) => boolean;

/** As much of a sheet as choosing needs. */
interface SheetPreview {
  sheet: Sheet;
  header: string[];
  /** The first cell of each row of a short sheet, as a loose name, and of each row under its header. */
  firstCells: string[];
  labels: string[];
  /** Its different texts, as loose names. */
  texts: Set<string>;
  /** Whether it holds a few rows of text and no table. */
  isProse: boolean;
  /** Whether it is short, and few of its rows are alike, as on a cover page. */
  isForm: boolean;
  /** Whether it is phrases between commas, with no number of them common to most lines. */
  isSentences: boolean;
  /** Whether it has next to no numbers. */
  isWords: boolean;
  /** Whether most cells beside its labels are numbers. Such a sheet is data, whatever else it resembles. */
  isNumeric: boolean;
}

const SHORT_SHEET_ROWS = 200;
const MAX_TEXTS = 2000;

/** Every name is listed in full, since any of them may be the one to paste. */
const namesOf = (sheets: Sheet[]): string =>
  sheets.map(({ name }) => `"${name.slice(0, 120).replace(/\p{Cc}/gu, ' ')}"`).join(', ') || 'none';

/** The name by which an entry should ask for a sheet. */
export const nameInEntry = ({ name, lastingName }: Sheet): string => lastingName ?? name;

/** The sheets that were named, or else could be the data. Only `combine` takes several. */
export async function chooseSheets(
  sheets: Sheet[],
  { sheet_name: wanted, combine, primary_key }: Pick<TableSettings, 'sheet_name' | 'combine' | 'primary_key'>,
  isWanted?: SheetTest,
): Promise<Sheet[]> {
  const chosen = wanted ? await namedSheets(sheets, [wanted].flat(), combine) : await dataSheets(sheets, isWanted);
  if (chosen.length === 1 || combine) return chosen;
  const rest = sheets.filter((sheet) => !chosen.includes(sheet));
  const names = chosen.map(nameInEntry);
  throw sourceError(
    'ambiguous_sheet',
    `Several sheets could be the data: ${namesOf(chosen)}. Set \`sheet_name\` (--sheet) to one of them.${rest.length > 0 ? ` The other sheets are ${namesOf(rest)}.` : ''} ${FOR_SEVERAL}`,
    { fixes: [stackThem({ primary_key }), ...pickOne('sheet_name', names)] },
  );
}

/** The blocks of a sheet that `block` names. Only `combine` takes several. */
export async function chooseBlocks(
  grid: Grid,
  { block, combine, primary_key }: Pick<TableSettings, 'block' | 'combine' | 'primary_key'>,
): Promise<Block[]> {
  const blocks = await blocksOf(grid);
  const chosen = await named(blocks, [block ?? []].flat(), combine, (absent, nearest) => {
    const message = `There is no block "${excerpt(absent, 120)}". The blocks are ${describeBlocks(blocks)}. Set \`block\` (--block) to one of them.`;
    return sourceError('missing_block', message, { fixes: pickOne('block', nearest && !combine ? [nearest] : []) });
  });
  if (chosen.length === 1 || combine) return chosen;
  throw sourceError(
    'ambiguous_block',
    `Several blocks match: ${describeBlocks(chosen)}. Set \`block\` (--block) to one of them. ${FOR_SEVERAL}`,
    {
      fixes: [
        stackThem({ primary_key }),
        ...pickOne(
          'block',
          chosen.map(({ name }) => name),
        ),
      ],
    },
  );
}

const namedSheets = (sheets: Sheet[], names: string[], needsAll: boolean | null | undefined): Promise<Sheet[]> =>
  named(sheets, names, needsAll, (absent, nearest) => {
    const renamed = pickOne('sheet_name', nearest && !needsAll ? [nearest] : []);
    const [file, noun] = sheets[0]?.lastingName ? ['PDF', 'table'] : ['workbook', 'sheet'];
    return sourceError(
      'missing_sheet',
      `The ${file} has no ${noun} "${absent}". Its ${noun}s are ${namesOf(sheets)}. Set \`sheet_name\` (--sheet) to one of them${nearest ? `, perhaps "${excerpt(nearest)}"` : ''}.`,
      { fixes: [{ when: 'To read whichever holds data', setting: { sheet_name: null } }, ...renamed] },
    );
  });

/** The sheets or blocks that have these names. Unless `needsAll`, a list gives the names that one of them may go by. */
async function named<Item extends Sheet>(
  all: Item[],
  names: string[],
  needsAll: boolean | null | undefined,
  missing: (absent: string, nearest: string | undefined) => Error,
): Promise<Item[]> {
  const found = await pMap(names, (name) => matching(all, name), { concurrency: 1 });
  const [absent, ...others] = names.filter((_, at) => found[at]?.length === 0);
  if (absent === undefined || (!needsAll && others.length + 1 < names.length)) return [...new Set(found.flat())];
  throw missing(absent, nearestName(absent, all.map(nameInEntry)));
}

/** A name counts before an alias. A pattern passes over hidden and empty sheets. */
async function matching<Item extends Sheet>(all: Item[], wanted: string): Promise<Item[]> {
  const plain = (name: string): string => name.toLowerCase().replace(/\s+/g, '');
  const exact = all.find(({ name }) => name === wanted) ?? all.find(({ name }) => plain(name) === plain(wanted));
  if (exact) return [exact];
  const pattern = new RegExp(`^${wildcardSource(plain(wanted))}$`, 'u');
  const matches = (name: string): boolean => pattern.test(plain(name));
  const visible = all.filter(({ hidden }) => !hidden);
  const byName = visible.filter(({ name }) => matches(name));
  const alike = byName.length > 0 ? byName : visible.filter(({ aliases }) => aliases?.some(matches));
  return pMap(alike, async (each) => ((await hasCells(each)) ? each : pMapSkip), { concurrency: 1 });
}

/** The sheets that hold data: not hidden, empty, a cover, an index of the others or a description of them. */
async function dataSheets(sheets: Sheet[], isWanted?: SheetTest): Promise<Sheet[]> {
  if (sheets.some(({ table }) => table)) return sheets;
  const visible = sheets.filter(({ hidden }) => !hidden);
  if (visible[0] && visible.length === 1 && (await hasCells(visible[0]))) return visible;

  const shown = await previewsOf(visible);
  const all = shown.length > 0 ? shown : await previewsOf(sheets);
  if (all.length === 0) {
    throw sourceError('no_table', 'Every sheet of the workbook is empty. Check that this is the right file.');
  }
  let candidates = all;
  const narrow = (keep: (preview: SheetPreview) => boolean): void => {
    if (candidates.some(keep)) candidates = candidates.filter(keep);
  };
  // A sheet called "Index" may hold one of prices, so a name counts only if another sheet can be the data.
  const isNamedData = ({ sheet }: SheetPreview): boolean => !namesDocumentation(sheet.name);
  const hasOtherData = all.some((preview) => isNamedData(preview) && !preview.isWords);
  narrow((preview) => isNamedData(preview) || (preview.isNumeric && !hasOtherData));
  narrow(({ isProse }) => !isProse);
  const tables = candidates;
  narrow(
    (preview) =>
      preview.isNumeric || !(listsSheets(preview, sheets) || tables.some((other) => describes(preview, other))),
  );
  if (candidates.some(({ isWords }) => !isWords)) narrow(({ isForm, isWords }) => !(isForm && isWords));
  if (isWanted) narrow(({ header }) => isWanted(header));

  // A cover or a summary that is left alone wins only if no other sheet could be a table.
  const isWeak = ({ sheet, header, isForm, isWords }: SheetPreview): boolean =>
    ((isForm && isWords) || namesSummary(sheet.name)) && !isWanted?.(header);
  const isRival = (other: SheetPreview): boolean => isNamedData(other) && !other.isForm && !listsSheets(other, sheets);
  const rivals = candidates.length === 1 && candidates.every(isWeak) ? all.filter(isRival) : [];
  return [...new Set([...candidates, ...rivals])].map(({ sheet }) => sheet);
}

/** Why a sheet plainly holds no table. Its name does not count. */
export async function whyNoTable(sheet: Sheet): Promise<string | undefined> {
  if (sheet.hidden) return 'It is hidden.';
  const [preview] = await previewsOf([sheet]);
  if (!preview) return 'It is empty.';
  const { isProse, isForm, isSentences, isWords } = preview;
  return isProse || ((isForm || isSentences) && isWords) ? 'It holds text, and no table.' : undefined;
}

async function hasCells({ grid }: Sheet): Promise<boolean> {
  for await (const rows of grid.rows()) if (!rows.every(isBlank)) return true;
  return false;
}

/** Leaves out the empty sheets. One that cannot be read stays a candidate, since it may be the data. */
async function previewsOf(sheets: Sheet[]): Promise<SheetPreview[]> {
  const previews: SheetPreview[] = [];
  for (const sheet of sheets) {
    const sample = await sampleOf(sheet.grid).catch((error: unknown) => {
      if (!isInputError(error)) throw error;
    });
    if (!sample) previews.push({ ...previewOf(sheet, []), isProse: false, isForm: false, isWords: false });
    else if (sample.rows.length > 0) previews.push(previewOf(sheet, sample.rows));
  }
  return previews;
}

function previewOf(sheet: Sheet, rows: RowFeatures[]): SheetPreview {
  const start = titleRules(rows).length;
  const below = wideRows(rows.slice(start + 1));
  const loose = (cell = ''): string => looseName(cell.slice(0, 100));
  const firstCellsOf = (some: RowFeatures[]): string[] =>
    rows.length <= SHORT_SHEET_ROWS ? some.map((row) => loose(row.label)) : [];
  const kinds = below.flatMap((row) => row.filled.slice(1).map((at) => row.kinds[at]));
  const numbers = kinds.filter((kind) => kind === 'number').length;
  const texts = new Set(rows.flatMap((row) => row.cells.filter((cell, at) => cell && row.kinds[at] !== 'number')));
  const alike = below.filter((row) => row.pattern === below[0]?.pattern);
  return {
    sheet,
    header: rows[start]?.cells.filter(Boolean) ?? [],
    firstCells: firstCellsOf(rows),
    labels: firstCellsOf(rows.slice(start + 1)),
    texts: new Set([...texts].slice(0, MAX_TEXTS).map(loose)),
    isProse: rows.length <= 30 && isSingleColumn(rows) && rows.filter((row) => row.hasValues).length <= rows.length / 2,
    isForm: rows.length <= 60 && alike.length < 3 && alike.length + 1 < rows.length / 2,
    isSentences: sheet.grid.delimiter === ',' && areRaggedPhrases(rows),
    isWords: numericRows(below).length <= below.length / 10 || (numbers === 1 && rows.length > 5),
    isNumeric: numbers > kinds.filter((kind) => kind === 'label').length * 2,
  };
}

function areRaggedPhrases(rows: RowFeatures[]): boolean {
  const counts = countsOf(rows.map(({ cells }) => cells.length));
  const cells = rows.flatMap((row) => row.cells);
  const phrases = cells.filter((cell) => cell.trim().includes(' '));
  return Math.max(...counts.values()) <= rows.length / 2 && phrases.length > cells.length / 2;
}

/** Whether its rows start with the names of most other sheets, and it has little else. A summary by sheet is wider. */
function listsSheets({ sheet, header, firstCells }: SheetPreview, sheets: Sheet[]): boolean {
  const others = sheets.filter((other) => other !== sheet && !other.hidden).map(({ name }) => looseName(name));
  const mentioned = others.filter((name) => firstCells.some((cell) => cell.startsWith(name)));
  return header.length <= 5 && mentioned.length > others.length / 2 && firstCells.length <= 2 * others.length + 5;
}

/** Whether it lists most columns of another sheet, or has no numbers and only repeats the labels of one that has. */
function describes({ sheet, labels, texts, isWords }: SheetPreview, other: SheetPreview): boolean {
  if (other.sheet === sheet) return false;
  const described = other.header.filter((name) => labels.includes(looseName(name)));
  if (described.length >= 2 && described.length > other.header.length / 2) return true;
  return isWords && other.isNumeric && [...texts].filter((text) => other.texts.has(text)).length > 0.7 * texts.size;
}
