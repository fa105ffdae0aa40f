// Lays a table's text out in rows and columns.
import { boxAround, middleX, overlapX, widthOf } from '../page.ts';
import { headerBlocks, headerLength } from './header.ts';
import { median, range, splitWhere } from '../../../lists.ts';
import { type Block, byColumn, type Layout, type Piece, type TableLine } from './pieces.ts';
import { rowsOf } from './rows.ts';
import { readsOn } from './vocabulary.ts';

export interface PageGrid extends Layout {
  /** By row and column. A block stands in every place that it covers. */
  places: (Block | undefined)[][];
  headerRows: number;
  /** One more than there are rows. */
  rowEdges: number[];
}

export function pageGridOf(layout: Layout): PageGrid {
  const length = headerLength(layout);
  const header = headerBlocks(layout.lines.slice(0, length), layout);
  const headerRows = Math.max(-1, ...header.map((block) => block.bottom)) + 1;
  const body = rowsOf(layout.lines.slice(length), layout).flatMap(
    (row, at) => subheadingIn(row, headerRows + at, layout) ?? rowBlocks(row, headerRows + at),
  );
  const blocks = [...header, ...body];
  const places = range(0, body.at(-1)?.bottom ?? headerRows - 1).map(() =>
    layout.columns.map((): Block | undefined => undefined),
  );
  for (const block of blocks) occupy(places, block);
  const grid = { ...layout, headerRows, places, rowEdges: rowEdgesOf(blocks, places.length, layout) };
  if (layout.isGrid) for (const column of layout.columns.keys()) mergeDown(grid, column);
  return grid;
}

function occupy(places: PageGrid['places'], block: Block): void {
  for (let row = block.top; row <= block.bottom; row++) places[row]?.fill(block, block.first, block.last + 1);
}

/** Words that are alone in their row and centred over the figures, such as "Per cent", span all of the figures. */
function subheadingIn(lines: TableLine[], row: number, { columns, isGrid }: Layout): Block[] | undefined {
  const pieces = lines.flatMap((line) => line.pieces);
  if (isGrid || pieces.length > lines.length || pieces.some((piece) => piece.first === 0 || piece.isValue))
    return undefined;
  const figures = boxAround(columns.slice(1).map((column) => column.reach));
  const isCentred = Math.abs(middleX(boxAround(pieces)) - middleX(figures)) < 0.1 * widthOf(figures);
  return isCentred ? [{ pieces, first: 1, last: columns.length - 1, top: row, bottom: row }] : undefined;
}

function rowBlocks(lines: TableLine[], row: number): Block[] {
  const pieces = lines.flatMap((line) => line.pieces).sort((a, b) => a.first - b.first);
  return byColumn(pieces).map((group) => ({
    first: group[0]?.first ?? 0,
    last: Math.max(...group.map((piece) => piece.last)),
    top: row,
    bottom: row,
    pieces: group.sort((a, b) => a.y - b.y),
  }));
}

/** Each edge is the rule between two rows, or else the middle of the gap. */
function rowEdgesOf(blocks: Block[], rows: number, { rules, lines }: Layout): number[] {
  const box = boxAround(lines);
  const starts = range(0, rows).map((): number[] => []);
  const ends = range(0, rows).map((): number[] => []);
  for (const { top, bottom, pieces } of blocks) {
    starts[top]?.push(pieces[0]?.y ?? 0);
    ends[bottom + 1]?.push(pieces.at(-1)?.y ?? 0);
  }
  const size = median(lines.map((line) => line.size));
  const ruleNearest = (y: number, top: number, bottom: number): number => {
    const between = rules.levelBetween(top, bottom).filter((rule) => overlapX(rule, box) > 0);
    return between.sort((a, b) => Math.abs(a.top - y) - Math.abs(b.top - y))[0]?.top ?? y;
  };
  return range(0, rows).map((row) => {
    const [above = [], below = []] = [ends[row], starts[row]];
    if (row === 0) return ruleNearest(box.top, box.top - 1.2 * size, Math.min(...below));
    if (row === rows) return ruleNearest(box.bottom, Math.max(...above), box.bottom + 1.2 * size);
    return ruleNearest((Math.max(...above) + Math.min(...below)) / 2, Math.min(...above), Math.max(...below));
  });
}

/** In a grid, a cell spans the rows whose rules stop short of its column. */
function mergeDown({ places, rowEdges, columns, rules, headerRows }: PageGrid, column: number): void {
  const { left = 0, right = 0 } = columns[column] ?? {};
  const startsCell = (row: number): boolean => {
    const y = rowEdges[row] ?? 0;
    const near = rules
      .levelBetween(y - 2.5, y + 2.5)
      .filter((rule) => rule.right > (columns[0]?.left ?? 0) && rule.left < (columns.at(-1)?.right ?? 0));
    return (
      row === headerRows ||
      near.length === 0 ||
      near.some((rule) => rule.left < (left + right) / 2 && rule.right > (left + right) / 2)
    );
  };
  for (const rows of splitWhere([...places.keys()], startsCell)) {
    if (rows.length < 2) continue;
    const blocks = [...new Set(rows.flatMap((row) => places[row]?.[column] ?? []))];
    const [block] = blocks;
    if (!block || block.first !== column || !isOneText(blocks, rows.length)) continue;
    const isFree = (row: number): boolean =>
      range(block.first, block.last).every((at) => blocks.includes(places[row]?.[at] ?? block));
    if (!rows.every(isFree)) continue;
    const [top = 0, bottom = 0] = [rows[0], rows.at(-1)];
    const pieces = blocks.flatMap((each) => each.pieces);
    occupy(places, {
      ...block,
      pieces,
      top: Math.min(top, block.top),
      bottom: Math.max(bottom, ...blocks.map((each) => each.bottom)),
    });
  }
}

/** Whether the texts of several rows are one wrapped label, and not a label for each row. */
function isOneText(blocks: Block[], rows: number): boolean {
  return blocks.slice(1).every((block, at) => {
    const over = blocks[at] as Block;
    const [above, below] = [over.pieces.at(-1) as Piece, block.pieces[0] as Piece];
    if (over.first !== block.first || over.last !== block.last || (above.isValue && below.isValue)) return false;
    const gap = (below.top - above.bottom) / below.size;
    return gap < 0.6 && (readsOn(above.text, below.text) || (blocks.length < rows && gap < 0.35));
  });
}
