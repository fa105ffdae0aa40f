// From a grid to the cells that a reader is given.
import type { Run } from '../../cell.ts';
import { type Box, boxAround, middleX, middleY, overlapY } from '../page.ts';
import type { PageGrid } from './grid.ts';
import { share } from '../../../lists.ts';
import { runsOf } from './phrases.ts';
import type { Block, Piece } from './pieces.ts';
import { NEAR, type Rules } from './rules.ts';
import type { PageCell, PageTable } from './table.ts';

export function cellsOf(grid: PageGrid): Pick<PageTable, 'box' | 'edges' | 'rows'> {
  const { places, rowEdges, rules } = grid;
  const edges = edgesWithSides(grid);
  const margins = grid.columns.map((_, column) => marginOf(grid, column));
  const cellAt = (block: Block | undefined, row: number, column: number): PageCell | undefined => {
    if (block && (block.top !== row || block.first !== column)) return undefined;
    const { pieces = [], bottom = row, last = column } = block ?? {};
    const box = {
      left: edges[column] ?? 0,
      top: rowEdges[row] ?? 0,
      right: edges[last + 1] ?? 0,
      bottom: rowEdges[bottom + 1] ?? 0,
    };
    const runs = runsIn(pieces);
    return {
      box,
      text: runs.reduce((text, run) => text + run.text, ''),
      runs,
      rowSpan: bottom - row + 1,
      columnSpan: last - column + 1,
      indent: row < grid.headerRows ? 0 : indentOf(pieces[0], margins[column]),
      borders: bordersOf(box, rules),
    };
  };
  const box = { left: edges[0] ?? 0, top: rowEdges[0] ?? 0, right: edges.at(-1) ?? 0, bottom: rowEdges.at(-1) ?? 0 };
  return { box, edges, rows: places.map((blocks, row) => blocks.map((block, column) => cellAt(block, row, column))) };
}

/** The outer sides are those of the frame, where there is one. */
function edgesWithSides({ columns, lines, rules, isGrid }: PageGrid): number[] {
  const text = boxAround(lines);
  const edges = [...columns.map((column) => column.left), columns.at(-1)?.right ?? 0];
  const { left, right } = boxAround(
    rules.levelBetween(text.top, text.bottom).filter((rule) => rule.left < text.right && rule.right > text.left),
  );
  const sides = isGrid
    ? rules.upright.filter((rule) => overlapY(rule, text) > 0 && rule.left > left - NEAR && rule.left < right + NEAR)
    : [];
  edges[0] = sides.findLast((rule) => rule.left <= text.left + 1)?.left ?? edges[0] ?? 0;
  edges[columns.length] = sides.find((rule) => rule.left >= text.right - 1)?.left ?? edges.at(-1) ?? 0;
  return edges;
}

/** A line that ends in a hyphen or a dash runs straight on into the next. */
function runsIn(pieces: Piece[]): Run[] {
  const runs: Run[] = [];
  for (const [at, piece] of pieces.entries()) {
    if (at > 0 && !/\S[-–]$/.test(pieces[at - 1]?.text ?? '')) runs.push({ text: ' ' });
    runs.push(...runsOf(piece.words));
  }
  return runs;
}

/** Where the labels of a column start. Figures, and text that is centred or set to the right, have no margin. */
function marginOf({ places, headerRows, columns }: PageGrid, column: number): number | undefined {
  const pieces = places
    .slice(headerRows)
    .flatMap((row) => (row[column]?.first === column ? row[column].pieces.slice(0, 1) : []));
  if (column > 0 && columns[column]?.holdsValues) return undefined;
  const repeats = (x: (piece: Piece) => number): number =>
    share(
      pieces.map(x).sort((a, b) => a - b),
      (each, at, all) => each - (all[at - 1] ?? -Infinity) < 0.5,
    );
  const isSetLeft =
    repeats((piece) => piece.left) >=
    Math.max(
      repeats(middleX),
      repeats((piece) => piece.right),
    );
  return isSetLeft ? boxAround(pieces).left : undefined;
}

function indentOf(piece: Piece | undefined, margin: number | undefined): number {
  const ems = piece && margin !== undefined ? (piece.left - margin) / piece.size : 0;
  return ems < 0.2 ? 0 : Math.round(ems * 4) / 4;
}

function bordersOf(box: Box, rules: Rules): PageCell['borders'] {
  const [x, y] = [middleX(box), middleY(box)];
  return {
    top: rules.blocksDown(x, box.top - NEAR, box.top + NEAR),
    bottom: rules.blocksDown(x, box.bottom - NEAR, box.bottom + NEAR),
    left: rules.blocksAcross(y, box.left - NEAR, box.left + NEAR),
    right: rules.blocksAcross(y, box.right - NEAR, box.right + NEAR),
  };
}
