// The table in a grid, with what the entry asks of its cells beyond their text.
import { filledColumns, leftToRight } from './columns/fill-down.ts';
import { groupCarrier, headingCarrier } from './columns/hidden-labels.ts';
import { asksForLinks, LinkColumns, linkReader, type PageAddress, withCellLinks } from './columns/links.ts';
import { shownNumbers } from './columns/shown-numbers.ts';
import { findTable, type FoundTable } from './layout/find-table.ts';
import type { Grid } from './readers/grid.ts';
import type { ReadSettings } from './readers/reader.ts';
import { type LabelCarrier, VisibleGrid } from './readers/visible.ts';
import type { Table } from './readers/table.ts';

/** The grid in which the table is sought: under `hidden: skip`, without the hidden rows and columns. */
export const seenGrid = (grid: Grid, { hidden }: ReadSettings): Grid =>
  hidden === 'skip' && grid.hiddenColumns ? new VisibleGrid(grid) : grid;

/** `page` is given for a web page. */
export async function tableIn(
  whole: Grid,
  settings: ReadSettings,
  page?: PageAddress,
): Promise<Table & Pick<FoundTable, 'account'>> {
  if (whole.doubt) throw whole.doubt;
  const grid = seenGrid(asksForLinks(settings) ? withCellLinks(whole) : whole, settings);
  const links = asksForLinks(settings) && new LinkColumns(settings, linkReader(page, settings.encoding));
  let groups: number[] = [];
  const table = await findTable(grid, settings, (rows, readAgain, names) => {
    groups = filledColumns([...names.values()], settings).map((at) => [...names.keys()][at] ?? -1);
    const shown = shownNumbers(settings)(rows, readAgain, names);
    return links ? links.takeFrom(shown, names) : shown;
  });
  if (grid instanceof VisibleGrid && (settings.crosstab || groups.length > 0)) {
    const carrier = settings.crosstab ? headingCarrier : (): LabelCarrier => groupCarrier(leftToRight(groups));
    grid.carryLabels(carrier, Math.max(0, ...table.account.header_rows));
  }
  if (!settings.crosstab) return links ? links.addTo(table) : table;
  const { readCrosstab } = await import('./crosstab/crosstab.ts');
  return { ...(await readCrosstab(table, settings.crosstab, settings)), account: table.account };
}
