// Lists the tables of a grid, by cutting it between columns and between rows until each piece holds one.
import { isInputError } from '../../../errors.ts';
import { repeatedIn } from '../../../table/pairing.ts';
import { excerpt } from '../../../text.ts';
import { checkLimit } from '../../limits.ts';
import { columnLetters, type Grid, type Row, type Sheet } from '../../readers/grid.ts';
import { SecondTable } from '../body/second-table.ts';
import { isUnit } from '../cell-kinds.ts';
import { oneLine } from '../header/spans.ts';
import { isHeader, isKept, type Layout, type Rule } from '../layout.ts';
import { layoutOfTable } from '../one-table.ts';
import { featuresOf, filledCount, textOf } from '../row-features.ts';
import { sampleOf } from '../sample.ts';
import { type Area, Areas, WHOLE_GRID } from './areas.ts';
import { startsOfSides } from './side-by-side.ts';

const MAX_NAME_LENGTH = 200;

/** One of the tables of a grid, with its title and notes. Its `name` is its title, its header's first cell, or its number. */
export interface Block extends Sheet {
  /** Counted from 1, across and then down. */
  number: number;
  area: Area;
}

interface Piece {
  area: Area;
  /** The lines of its title. */
  title: string[];
  /** What its header calls the rows' labels. */
  corner: string;
  /** Its first filled row. */
  start: number;
}

/** The first `most` blocks. A grid with one table is one block. */
export async function blocksOf(grid: Grid, most = Infinity): Promise<Block[]> {
  const areas = new Areas(grid);
  const pieces: Piece[] = [];
  for await (const piece of piecesIn(WHOLE_GRID, areas)) {
    checkLimit('blocks', pieces.push(piece), 'The sheet');
    if (pieces.length === most) break;
  }
  const titles = titlesOf(pieces.map(({ title }) => title));
  const taken = repeatedIn([...pieces.map(({ corner }) => corner), ...titles.flatMap((title) => title ?? [])]);
  return pieces.map(({ area, title, corner }, at) => {
    const number = at + 1;
    const name = titles[at] ?? (isName(corner) && !taken.has(corner) ? corner : String(number));
    return { number, area, name, aliases: [String(number), ...title, corner], hidden: false, grid: areas.gridOf(area) };
  });
}

async function* piecesIn(whole: Area, areas: Areas): AsyncGenerator<Piece> {
  for (let area = whole; ;) {
    const grid = areas.gridOf(area);
    const { rows } = await sampleOf(grid);
    const starts = startsOfSides(rows).map((at, index) => area.left + (index && at));
    if (starts.length > 1) return yield* sidesOf(area, starts, areas);

    const { layout, second } = await readThrough(grid, () => {});
    const start = rows[0]?.number ?? area.top;
    const cut = second && (await startOfLower(areas.gridOf({ ...area, bottom: second.number - 1 }), second));
    if (!cut || cut <= start) return yield { area, start, ...textsOf(layout) };
    yield* piecesIn({ ...area, bottom: cut - 1 }, areas);
    area = { ...area, top: cut };
  }
}

function textsOf(layout: Layout | undefined): Pick<Piece, 'title' | 'corner'> {
  const title = (layout?.title ?? []).map((row) => oneLine(textOf(row)));
  return { title, corner: layout?.header.paths[layout.header.labelColumn]?.at(-1)?.text ?? '' };
}

/** In the order of reading: a table comes before those that start under its end, and otherwise from the left. */
async function* sidesOf(area: Area, starts: number[], areas: Areas): AsyncGenerator<Piece> {
  let pieces: Piece[] = [];
  for (const [at, left] of starts.entries()) {
    const right = (starts[at + 1] ?? area.right + 1) - 1;
    for await (const piece of piecesIn({ ...area, left, right }, areas))
      checkLimit('blocks', pieces.push(piece), 'The sheet');
  }
  while (pieces.length > 0) {
    const end = Math.min(...pieces.map((piece) => piece.area.bottom));
    yield* pieces.filter(({ start }) => start <= end);
    pieces = pieces.filter(({ start }) => start > end);
  }
}

/** Reads as far as the header of a second table. A block that cannot be read is refused only when it is chosen. */
async function readThrough(
  grid: Grid,
  see: (row: Row, rule: Rule) => void,
): Promise<{ layout?: Layout; second?: Row }> {
  const found: { layout?: Layout } = {};
  try {
    found.layout = await layoutOfTable(grid, {});
    for await (const runs of found.layout.runs())
      for (const { rule, rows } of runs) for (const row of rows) see(row, rule);
  } catch (error) {
    if (error instanceof SecondTable) return { ...found, second: error.header };
    if (!isInputError(error)) throw error;
  }
  return found;
}

/**
 * The rules that match only notes. `marked_text` is not among them, since it also matches a title such as "2. Women".
 */
const ONLY_NOTES = [
  'note_label',
  'note_word',
  'notes_heading',
  'footnote',
  'legend',
  'legend_header',
  'date_stamp',
  'closing_line',
];

/**
 * The rows between two tables are the upper table's notes, and then the lower table's title. Returns the title's first
 * row.
 */
async function startOfLower(upper: Grid, header: Row): Promise<number> {
  let end = 0;
  let between: { number: number; isNote: boolean; isMarked: boolean }[] = [];
  await readThrough(upper, (row, rule) => {
    const { number } = row;
    const isData = isKept(rule) && filledCount(row, 2) > 1 && (number === end + 1 || featuresOf(row, false).hasValues);
    const isNote = ONLY_NOTES.includes(rule.name) || /[^.][.。]$/.test(textOf(row));
    if (isData || isHeader(rule)) [end, between] = [number, []];
    else if (rule.verdict !== 'blank') between.push({ number, isNote, isMarked: rule.name === 'marked_text' });
  });
  if (end === 0) return header.number;
  const starts = between
    .filter(({ number }, at) => number > (between[at - 1]?.number ?? end) + 1)
    .map(({ number }) => number);
  const lastParagraph = starts.at(-1) ?? Infinity;
  const lastNote =
    between.findLast(({ number, isNote, isMarked }) => isNote || (isMarked && number !== lastParagraph))?.number ?? end;
  const isSetOff = header.number > (between.at(-1)?.number ?? end) + 1;
  return starts.find((number) => number > lastNote) ?? (isSetOff ? header.number : lastNote + 1);
}

/**
 * A title for each block, where one line tells it from the others. The first block's lines start with the sheet's own
 * title, so the lines are counted from the header upwards.
 */
function titlesOf(all: string[][]): (string | undefined)[] {
  const shared = repeatedIn(all.flatMap((lines) => [...new Set(lines)]));
  const own = all.map((lines) => lines.filter((line) => isName(line) && !shared.has(line)));
  const [first = [], ...others] = own;
  const fewest = Math.min(...own.map(({ length }) => length || Infinity));
  // Above blocks that have no titles, a title is the whole sheet's.
  const isOwn = others.length === 0 || others.some(({ length }) => length > 0);
  return [isOwn ? first.at(-fewest) : undefined, ...others.map(([line]) => line)];
}

/** A unit or a remark in brackets names no block. Nor does a small number, which would pass for another block's. */
const isName = (text: string): boolean =>
  !/^[([（].*[)\]）]$|^\d{0,3}$/.test(text) && !isUnit(text) && text.length <= MAX_NAME_LENGTH;

export const MAX_LISTED_BLOCKS = 20;

/** Lists blocks for a message, as in: 1 "Men" (rows 1-5), 2 "Women" (from row 6). */
export function describeBlocks(blocks: Block[]): string {
  const described = blocks.slice(0, MAX_LISTED_BLOCKS).map(({ number, name, area: { top, bottom, left, right } }) => {
    const rows = bottom < Infinity ? `rows ${top}-${bottom}` : top > 1 && `from row ${top}`;
    const columns =
      right < Infinity
        ? `columns ${columnLetters(left)}-${columnLetters(right)}`
        : left > 0 && `from column ${columnLetters(left)}`;
    const title = name === String(number) ? '' : ` "${excerpt(name, 60)}"`;
    return `${number}${title} (${[rows, columns].filter(Boolean).join(', ') || 'all of it'})`;
  });
  return described.join(', ') + (blocks.length > MAX_LISTED_BLOCKS ? ' and more' : '');
}
