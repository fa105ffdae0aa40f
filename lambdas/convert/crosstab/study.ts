// What the first rows show of a cross-tab. A run, `add` and `convert --explain` all ask here.
import type { Crosstab } from '../../table/tidy-settings.ts';
import type { FoundTable } from '../layout/find-table.ts';
import type { Row } from '../readers/grid.ts';
import { type ColumnRole, columnRoles } from './column-roles.ts';
import { Footnotes } from './footnotes.ts';
import { type FigureColumn, type HeaderLevels, headerLevels, totalColumns } from './header-levels.ts';
import { LineReader, placesOf, spreadOut } from './rows/lines.ts';
import { RowLevels, rowsPerStretch } from './rows/row-levels.ts';
import { saysTotal } from '../layout/label-words.ts';
import { innermostHeading } from '../layout/layout.ts';

export interface Study {
  roles: ColumnRole[];
  rows: RowLevels;
  header: HeaderLevels;
  totalColumns: Set<FigureColumn>;
  footnotes: Footnotes;
  /** The table has no rows beyond those that were studied. */
  isWhole: boolean;
}

/** Of the ways to read the rows, the first that has the `declared` levels is taken, or else the plainest. */
export async function studyCrosstab(table: FoundTable, declared?: Pick<Crosstab, 'rows' | 'columns'>): Promise<Study> {
  const most = rowsPerStretch(table.header.length);
  let rows: Row[] = [];
  for await (const batch of table.styledRows(true)) if ((rows = rows.concat(batch)).length > most) break;
  const [sample, isWhole] = [rows.slice(0, most), rows.length <= most];
  // The notes of a long table cost a pass of their own, so they are read only if its first rows have marks.
  const unnoted = isWhole ? undefined : studyOf(table, sample, new Footnotes(), declared);
  const hasMarks = unnoted?.footnotes.wereAskedFor || unnoted?.header.columns.some(({ marks }) => marks.length > 0);
  if (unnoted && !hasMarks && !unnoted.roles.includes('mark')) return { ...unnoted, isWhole };
  return { ...studyOf(table, sample, new Footnotes(await table.footnotes()), declared), isWhole };
}

function studyOf(
  table: FoundTable,
  sample: Row[],
  footnotes: Footnotes,
  declared: Pick<Crosstab, 'rows' | 'columns'> | undefined,
): Omit<Study, 'isWhole'> {
  const { header: names, paths } = table;
  const readingOf = (roles: ColumnRole[], isEager: boolean): Pick<Study, 'roles' | 'rows'> & { reader: LineReader } => {
    const reader = new LineReader(roles, sample, footnotes);
    const titles = placesOf(roles, 'label').map((at) => innermostHeading(paths[at])?.text ?? '');
    return { roles, reader, rows: new RowLevels(reader, sample, titles, isEager) };
  };
  const plain = readingOf(columnRoles(names, paths, sample, declared?.rows ?? []), false);
  const withDetails = plain.roles.map((role) => (role === 'detail' ? 'label' : role));
  const others = [() => readingOf(withDetails, false), () => readingOf(plain.roles, true)];
  let reading = plain;
  for (const other of plain.rows.levels.length < (declared?.rows.length ?? 0) ? others : []) {
    const tried = other();
    // A level of nothing but totals would only push the other labels into the wrong column.
    const isReal = tried.rows.levels.every(({ labels }) => !labels.every(saysTotal));
    if (reading === plain && isReal && tried.rows.levels.length === declared?.rows.length) reading = tried;
  }

  const { roles, rows, reader } = reading;
  const header = headerLevels(placesOf(roles, 'figure'), paths, declared?.columns);
  const added = spreadOut(rows.placed);
  const totals = totalColumns(header.columns, (at) => reader.readAmounts(added.map(({ row }) => row.cells[at] ?? '')));
  return { roles, rows, header, totalColumns: totals, footnotes };
}
