// The layout of a grid that should hold one table. If it holds several, they are offered as blocks.
import { type Fix, type LandfallError, sourceError } from '../../errors.ts';
import type { TableSettings } from '../../table/declarations.ts';
import { namesDocumentation } from '../documentation.ts';
import type { Grid } from '../readers/grid.ts';
import { FOR_SEVERAL, pickOne, stackThem } from '../several.ts';
import { Areas, WHOLE_GRID } from './blocks/areas.ts';
import { type Block, blocksOf, describeBlocks, MAX_LISTED_BLOCKS } from './blocks/find-blocks.ts';
import { SecondTable } from './body/second-table.ts';
import { isValue } from './cell-kinds.ts';
import { declaredHeaderRows, type LayoutSettings } from './header/find-header.ts';
import { describesColumns } from './header/title.ts';
import { endOf, type Layout, rule, type Run } from './layout.ts';
import { layoutOfTable } from './one-table.ts';
import { isBlank, quoted, wideRows } from './row-features.ts';
import { sampleOf } from './sample.ts';

const ANNEX = rule('annex', 'annex', 'It is in a block with no figures, which describes the table above it.');

type Settings = LayoutSettings & Partial<Pick<TableSettings, 'primary_key'>>;

/** A second table may be found at once, or only when the runs are read. */
export async function findLayout(grid: Grid, settings: Settings): Promise<Layout> {
  const blocksAfter = (error: unknown): Promise<Block[]> => {
    if (error instanceof SecondTable) return blocksOf(grid, MAX_LISTED_BLOCKS + 1);
    throw error;
  };
  const layout = await layoutOfTable(grid, settings).catch(async (error: unknown) => {
    throw await severalTables(grid, await blocksAfter(error), error as SecondTable, settings);
  });

  async function* runs(upper?: Grid, takesLines?: boolean): AsyncGenerator<Run[]> {
    let done = 0;
    try {
      for await (const batch of layout.runs(upper, takesLines)) {
        done = batch.slice(-1).map(endOf)[0] ?? done;
        yield batch;
      }
    } catch (error) {
      const blocks = await blocksAfter(error);
      const end = blocks[0]?.area.bottom ?? Infinity;
      if (done > end || !(await areAnnexes(blocks.slice(1), layout)))
        throw await severalTables(grid, blocks, error as SecondTable, settings);
      const areas = new Areas(grid);
      for await (const batch of layout.runs(areas.gridOf({ ...WHOLE_GRID, bottom: end })))
        yield batch.flatMap((run) => withRows(run, ({ number }) => number > done));
      for await (const rows of areas.gridOf({ ...WHOLE_GRID, top: end + 1 }).rows())
        yield withRows({ rule: ANNEX, rows }, (row) => !isBlank(row));
    }
  }
  return { ...layout, runs };
}

function withRows(run: Run, isWanted: (row: Run['rows'][number]) => boolean): Run[] {
  const rows = run.rows.filter(isWanted);
  return rows.length > 0 ? [{ ...run, rows }] : [];
}

/**
 * Whether the blocks under a table of figures only describe it, as a sheet of notes may. Each has no figures, and is
 * called "Notes" or the like, lists the table's columns, or flags its cells under the same header.
 */
async function areAnnexes(blocks: Block[], { header }: Layout): Promise<boolean> {
  const names = header.levels.map(({ row }) => row);
  for (const { name, grid, area } of blocks) {
    const rows = wideRows((await sampleOf(grid)).rows);
    const body = rows.filter((row) => !names.some(({ cells }) => cells.join() === row.cells.join()));
    const hasFigures = body.some(({ kinds, first }) =>
      kinds.some((kind, at) => at > first && (isValue(kind) || kind === 'year')),
    );
    const describes = namesDocumentation(name) || body.length < rows.length || describesColumns(body, names);
    if (hasFigures || !describes || area.right < Infinity || area.left > 0 || (await isLong(grid))) return false;
  }
  return blocks.length > 0 && blocks.length < MAX_LISTED_BLOCKS && header.measures.length > 0;
}

/** Figures may follow the rows that were sampled. */
async function isLong(grid: Grid): Promise<boolean> {
  const last = (await sampleOf(grid)).rows.at(-1)?.number ?? 0;
  for await (const rows of grid.rows()) if (rows.some((row) => row.number > last && !isBlank(row))) return true;
  return false;
}

/** The settings that read the grid as one table after all. */
async function asOneTable(grid: Grid, { place }: SecondTable): Promise<Fix[]> {
  if (place !== 'beside')
    return place === 'below' ? [{ when: 'If it is a row of data', setting: { keep_all_rows: true } }] : [];
  const { header } = await layoutOfTable(grid, { keep_all_rows: true });
  return [{ when: 'If they are one table', setting: { header_row: header.levels.map(({ row }) => row.number) } }];
}

async function severalTables(
  grid: Grid,
  blocks: Block[],
  second: SecondTable,
  settings: Settings,
): Promise<LandfallError> {
  const { header, place } = second;
  const asOne = await asOneTable(grid, second);
  const cause =
    place === 'beside' ? 'Tables stand side by side.' : `Row ${header.number} looks like the header of a second table.`;
  const samples = [quoted(header)];
  // The blocks are found by the rules alone, so rows that are declared may not agree with them.
  if (blocks.length < 2 || declaredHeaderRows(settings).length > 0 || settings.data_rows) {
    const above = {
      when: 'To read the table above it',
      setting: { data_rows: { last: (blocks[1]?.area.top ?? header.number) - 1 } },
    };
    const below = { when: 'To read that one', setting: { header_row: null, data_rows: { first: header.number + 1 } } };
    return sourceError('unexpected_row', cause, { fixes: [above, below, ...asOne], samples });
  }
  const fixes = [
    ...pickOne(
      'block',
      blocks.map(({ name }) => name),
    ),
    stackThem(settings, { block: '*' }),
    ...asOne,
  ];
  const message = `${cause} The blocks are ${describeBlocks(blocks)}. Set \`block\` (--block) to one of them. ${FOR_SEVERAL}`;
  return sourceError('unexpected_row', message, { fixes, samples });
}
