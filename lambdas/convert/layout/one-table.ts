// sample → title and header → levels → the role of each row below
import { sourceError } from '../../errors.ts';

import { LIMITS } from '../limits.ts';
import type { Grid } from '../readers/grid.ts';
import { areApart } from './blocks/side-by-side.ts';
import { NoteRules } from './body/notes.ts';
import { SecondTable } from './body/second-table.ts';
import { RowSorter, type Top } from './body/sort-rows.ts';
import { DataShape } from './data-shape.ts';
import { declaredHeaderRows, declaredNames, findHeader, type LayoutSettings } from './header/find-header.ts';
import { levelsOf } from './header/levels.ts';
import { mergesNear } from './header/search.ts';
import { type Header, isHeader, type Layout, namingTexts, type Run } from './layout.ts';
import { type RowFeatures, rowsBelow } from './row-features.ts';
import { sampleOf } from './sample.ts';

/** Throws `SecondTable` if the grid holds several tables: at once, or when its runs are read. */
export async function layoutOfTable(grid: Grid, settings: LayoutSettings): Promise<Layout> {
  const [range, declared] = [settings.data_rows ?? {}, declaredHeaderRows(settings)];
  const { rows, spacing } = await sampleOf(grid, range, declared);
  const isDeclared = declared.length > 0 || settings.data_rows || settings.keep_all_rows;
  if (rows[0] && !isDeclared && areApart(rows)) throw new SecondTable(rows[0], 'beside');
  const { judged, refusal } = await findHeader(grid, rows, settings);
  if (refusal instanceof SecondTable) throw refusal;
  const end = Math.max(0, judged.at(-1)?.row.number ?? 0, ...declared);
  const below = rowsBelow(Math.max(end, (range.first ?? 0) - 1), rows);
  if (below.length === 0 && range.last !== undefined && !refusal) {
    throw sourceError(
      'no_table',
      `No data lies under a header by row ${range.last}. Correct \`data_rows\` (--data-rows), or leave it out.`,
    );
  }

  // A drawn line among the header's rows is no level, unless it is the whole header.
  const placed = judged.filter((each) => !isHeader(each.rule) || each.row.filled.length > 0 || judged.length === 1);
  const levels = placed.filter((each) => isHeader(each.rule));
  const headerRows = levels.map(({ row }) => row);
  const header = {
    ...levelsOf(levels, await mergesNear(grid, headerRows, rows), new DataShape(rowsBelow(end, rows))),
    declaredNames: declaredNames(rows, settings),
  };
  const named = namedColumns(header);
  const width = await widthOf(grid, named.length, below);
  const shape = new DataShape(below);
  const top: Top = {
    rules: new Map(placed.map((each) => [each.row.number, each.rule])),
    title: rows.filter((row) => row.number < (below[0]?.number ?? Infinity) && !headerRows.includes(row)),
    header: headerRows,
    notes: new NoteRules(shape, named.filter((isNamed, at) => isNamed || at === shape.labelColumn).length || width),
    keepsAllRows: Boolean(settings.keep_all_rows),
    end,
    shape,
    spacing,
    range,
  };
  const runs = (upper = grid, takesLines = false): AsyncIterable<Run[]> => new RowSorter(top).read(upper, takesLines);
  return { title: top.title, header, width, runs, refusal };
}

/** For each column that the header reaches, whether it has a name. */
function namedColumns({ levels, declaredNames: names }: Header): boolean[] {
  const texts = names ? [names] : namingTexts(levels);
  return (texts[0] ?? []).map((_, at) => texts.some((level) => level[at]));
}

async function widthOf(grid: Grid, headerWidth: number, below: RowFeatures[]): Promise<number> {
  const isText = grid.claimedWidth === undefined;
  if (isText && headerWidth > 0) return headerWidth;
  const widths = below.map((row) => (isText ? row.cells.length : row.last + 1));
  return Math.min(LIMITS.columns.max, Math.max(headerWidth, (await grid.claimedWidth?.()) ?? 0, ...widths));
}
