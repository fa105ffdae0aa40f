// Why a table is not the cross-tab that its entry declares.
import { type LandfallError, sourceError } from '../../errors.ts';
import { looseName, uniqueNames } from '../../table/names.ts';
import { repeatedIn } from '../../table/pairing.ts';
import type { Crosstab } from '../../table/tidy-settings.ts';
import { counted } from '../../text.ts';
import { columnLetters } from '../readers/grid.ts';
import { levelNames } from './level-names.ts';
import { describeSigns, type FoundLevel } from './signs.ts';
import type { Study } from './study.ts';

export function checkLevels({ rows, header, isWhole }: Study, crosstab: Crosstab, key: string[]): void {
  // A table without rows has nothing to put in the wrong place.
  if (rows.placed.length === 0) return;
  if (header.columns.length === 0)
    throw sourceError(
      'layout_changed',
      'crosstab finds no column of figures beside the labels. Check the sheet and the header.',
    );
  const names = (): ReturnType<typeof levelNames> => levelNames(rows.levels, header.levels);
  const spare = crosstab.rows.length - rows.levels.length;
  if (spare < 0 || (spare > 0 && isWhole)) throw otherCount('rows', rows.levels, names().rows, crosstab, key);
  if (!crosstab.columns) return;
  if (crosstab.columns.length !== header.levels.length)
    throw otherCount('columns', header.levels, names().columns, crosstab, key);

  const keys = header.columns.map(({ labels }) => JSON.stringify(labels));
  const [twin] = repeatedIn(keys);
  if (twin === undefined) return;
  const letters = header.columns.filter((_, at) => keys[at] === twin).map(({ at }) => columnLetters(at));
  throw sourceError(
    'ambiguous_column',
    `The table's columns ${letters.slice(0, 2).join(' and ')} have the same headings, so their figures could not be told apart. Set header_row, or leave out crosstab.columns.`,
  );
}

function otherCount(
  field: 'rows' | 'columns',
  found: FoundLevel[],
  names: string[],
  crosstab: Crosstab,
  key: string[],
): LandfallError {
  const subject = field === 'rows' ? 'The row labels have' : 'The header has';
  const signs = field === 'rows' ? ` They come from ${found.map(describeSigns).join('; ')}.` : '';
  const others = field === 'rows' ? (crosstab.columns ?? []) : crosstab.rows;
  const free = uniqueNames([...others, crosstab.values_to, ...names]).slice(others.length + 1);
  const isWorkable = found.length > 0 && (field === 'rows' || crosstab.keep_as_columns === undefined);
  // A key that had the old levels needs the new ones.
  const rest = key.filter((name) => !crosstab[field]?.some((level) => looseName(level) === looseName(name)));
  const primary_key = field === 'rows' ? [...free, ...rest] : [...rest, ...free];
  const setting = { crosstab: { ...crosstab, [field]: free }, ...(rest.length < key.length && { primary_key }) };
  return sourceError(
    'layout_changed',
    `${subject} ${counted(found.length, 'level')}, and crosstab.${field} names ${crosstab[field]?.length}.${signs}`,
    {
      fixes: isWorkable ? [{ when: 'To read it as it is now', setting }] : [],
      samples: found.map(({ labels }) => ({ value: labels.slice(0, 3).join(', ').slice(0, 80) })),
    },
  );
}

/** For a change in the number of levels that shows only below the rows that were studied. */
export const rowLevelsChanged = (finding: string, { rows }: Crosstab): LandfallError =>
  sourceError(
    'layout_changed',
    `${finding} the ${counted(rows.length, 'level')} that crosstab.rows names. Give it one name for each level.`,
  );
