import type { SettingFix } from '../../errors.ts';
import type { Conversion } from '../../table/conversion.ts';
import { decimalMarkOf, type NumberFormat } from '../../table/tidy-settings.ts';
import type { ColumnProfile } from './profile.ts';

/** The columns of figures such as 1.204. checks/points.ts refuses them, unless the table before had decimals there. */
export async function unclearPoints(
  profiles: ColumnProfile[],
  entryFormat: NumberFormat | null | undefined,
): Promise<NonNullable<Conversion['unclear_points']>> {
  // A 12.5 in another column shows that the file's point marks decimals. A column that has 1.204 beside 812 stays
  // unclear, since its decimals would be uneven.
  const showsDecimals = profiles.some(({ point, column }) => point === 'decimal' && !column.number_format);
  const unclear = profiles.flatMap(({ column, point }) =>
    typeof point === 'object' && (point.hasWhole || !showsDecimals) ? [{ column, ...point }] : [],
  );
  if (unclear.length === 0) return [];
  const { pointFixes } = await import('./advice.ts');
  return unclear.map(({ column, cells, hasWhole }) => {
    const format = column.number_format ?? entryFormat;
    return {
      column: column.name,
      type: 'number',
      count: cells.count,
      samples: cells.samples,
      fixes: format ? fixesUnder(format) : pointFixes(cells),
      has_whole: hasWhole,
      ...(format && { has_format: true }),
    };
  });
}

/** The source may have traded its two separators since the format was declared. */
function fixesUnder(format: NumberFormat): SettingFix[] {
  const mark = decimalMarkOf(format);
  const [name, decimal] = mark === '.' ? ['point', ','] : ['comma', '.'];
  return [
    { when: `If the ${name} marks thousands`, setting: { number_format: { ...format, decimal, thousands: mark } } },
    { when: `If the ${name} marks decimals`, setting: { type: 'number' } },
  ];
}
