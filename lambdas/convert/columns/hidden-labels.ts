// Under `hidden: skip`, the label of a group may be in a hidden row. The visible rows of that group still get the
// label.
import { isAmount } from '../layout/sums.ts';
import { filledCount } from '../layout/row-features.ts';
import type { Row } from '../readers/grid.ts';
import type { LabelCarrier } from '../readers/visible.ts';
import { GroupLabels } from './fill-down.ts';

/** For `fill_down`: in these columns, the next row that is seen takes over the labels. */
export function groupCarrier(columns: number[]): LabelCarrier {
  const labels = new GroupLabels(columns);
  let followsHidden = false;
  return (row) => {
    const filled = labels.fill(row.cells);
    followsHidden ||= row.hidden === true;
    if (row.hidden) return [];
    // A row of one cell may be a note, which a label would turn into data.
    if (!followsHidden || filledCount(row, 2) < 2) return [row];
    followsHidden = false;
    return [{ ...row, cells: Array.from(filled, (cell?: string) => cell ?? '') }];
  };
}

const MAX_DEPTH = 40;
const firstOf = ({ cells }: Row): number => cells.findIndex(Boolean);

/** A row's rank, by its column, its indent, its lack of figures and its bold face. A parent has a lower rank. */
function rankOf(row: Row): number[] {
  const first = firstOf(row);
  const { indent = 0, spaces = 0, bold } = row.styles?.[first] ?? {};
  const dots = /^\.*/.exec(row.cells[first] ?? '')?.[0].length ?? 0;
  return [first, 3 * indent + spaces + dots, Number(row.cells.slice(first + 1).some(isAmount)), Number(!bold)];
}

function holds(outer: Row, inner: Row): boolean {
  const other = rankOf(inner);
  return (
    (rankOf(outer)
      .map((rank, at) => rank - (other[at] ?? 0))
      .find(Boolean) ?? 0) < 0
  );
}

/** For `crosstab`: a hidden parent of a visible row comes back as a heading, without its figures. */
export function headingCarrier(): LabelCarrier {
  let open: Row[] = [];
  return (row) => {
    const parents = open.filter((other) => holds(other, row));
    open = row.hidden ? [...parents, row].slice(-MAX_DEPTH) : [];
    if (row.hidden) return [];
    const headings = parents.map((parent, at) => {
      const width = Math.max(firstOf(parent) + 1, firstOf(parents[at + 1] ?? row));
      return { ...parent, cells: parent.cells.slice(0, width) };
    });
    return [...headings, row];
  };
}
