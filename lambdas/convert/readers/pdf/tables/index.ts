// From a page to its tables: find each table's lines, then its columns, its rows, its cells and the doubts about them.
import { type Box, boxAround, holds, overlapX, overlapY, type Page } from '../page.ts';
import { cellsOf } from './cells.ts';
import { edgesOf } from './columns.ts';
import { doubtsOf } from './doubts.ts';
import { framedRegions } from './frames.ts';
import { type PageGrid, pageGridOf } from './grid.ts';
import { type Ink, inkOf } from './ink.ts';
import { isTable } from './lookalikes.ts';
import { openRegions } from './open-regions.ts';
import { isBold, type Line, linesOf } from './lines.ts';
import { runsOf } from './phrases.ts';
import { layoutOf } from './pieces.ts';
import { paragraphsIn } from './prose.ts';
import { cutAt, riversIn } from './rivers.ts';
import type { PageTable, TableOptions, TextLine } from './table.ts';

export type { Doubt, PageCell, PageTable, TextLine } from './table.ts';

/** How many lines above and below a table are kept, for its caption and its notes. */
const LINES_AROUND = 12;

/** The tables of a page, in reading order. */
export function tablesOn(page: Page, { edges = [] }: TableOptions = {}): PageTable[] {
  const ink = inkOf(page);
  const grids = gridsOn(page, ink);
  const boxes = grids.map((grid) => boxAround(grid.lines));
  const tables = grids.map((found) => {
    const box = boxAround(found.lines);
    const declared = edges.filter((x) => x > box.left && x < box.right);
    const grid = declared.length > 0 ? pageGridOf(layoutOf(cutAt(found.lines, declared), declared, ink.rules)) : found;
    const cells = cellsOf(grid);
    const outside = ink.phrases.filter((phrase) => !holds(box, phrase) && overlapX(phrase, cells.box) > -phrase.size);
    const around = linesOf(outside, ink.rules);
    return { ...cells, ...linesAround(box, around, boxes), doubts: doubtsOf(grid, around, page.words) };
  });
  return tables.sort((a, b) => (overlapY(a.box, b.box) > 0 ? a.box.left - b.box.left : a.box.top - b.box.top));
}

/** Tries the surest regions first: whole frames, then runs of lines with gaps, then frames that seemed to be part of more. */
function gridsOn(page: Page, { phrases, rules }: Ink): PageGrid[] {
  const grids: PageGrid[] = [];
  const taken: Box[] = [];
  const isFree = (box: Box): boolean => !taken.some((other) => overlapX(box, other) > 1 && overlapY(box, other) > 1);
  const take = (box: Box, isFramed: boolean): void => {
    if (!isFree(box)) return;
    // All the text in the box is the table's, even if it looked like a paragraph.
    const inside = phrases.filter((phrase) => holds(box, phrase));
    const lines = linesOf(inside, rules);
    const region = isFramed ? lines : cutAt(lines, riversIn(lines));
    const grid = pageGridOf(layoutOf(region, edgesOf(region, rules), rules));
    if (!isTable(grid, page, isFramed)) return;
    grids.push(grid);
    taken.push(box);
  };

  const paragraphs = paragraphsIn(phrases, rules);
  const prose = new Set(paragraphs.flat());
  const obstacles = paragraphs.map((paragraph) => boxAround(paragraph));
  const framed = framedRegions({ phrases, rules }, obstacles);
  for (const { lines, isWhole } of framed) if (isWhole) take(boxAround(lines), true);
  const loose = phrases.filter((phrase) => isFree(phrase) && !prose.has(phrase));
  for (const lines of openRegions(loose, rules, [...obstacles, ...taken])) take(boxAround(lines), false);
  for (const { lines, isWhole } of framed) if (!isWhole) take(boxAround(lines), true);
  return grids;
}

/** The lines between a table and the tables above and below it. */
function linesAround(box: Box, lines: Line[], tables: Box[]): Pick<PageTable, 'above' | 'below'> {
  const others = tables.filter((other) => overlapX(other, box) > 0);
  const top = Math.max(0, ...others.map((other) => other.bottom).filter((y) => y < box.top));
  const bottom = Math.min(...others.map((other) => other.top).filter((y) => y > box.bottom));
  const above = lines.filter((line) => line.y > top && line.y < box.top).slice(-LINES_AROUND);
  const below = lines.filter((line) => line.y > box.bottom && line.y < bottom).slice(0, LINES_AROUND);
  return { above: above.map(textLineOf), below: below.map(textLineOf) };
}

function textLineOf(line: Line): TextLine {
  const runs = runsOf(line.phrases.flatMap((phrase) => phrase.words));
  return { box: boxAround([line]), text: runs.map((run) => run.text).join(''), size: line.size, bold: isBold(line) };
}
