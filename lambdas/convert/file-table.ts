import type { Conversion } from '../table/conversion.ts';
import { judged } from '../verdict/table-ends.ts';
import { type FileBody, partsIn } from './file-body.ts';
import { locatingErrors, type Part } from './read-file.ts';
import type { ReadSettings } from './readers/reader.ts';
import type { Table } from './readers/table.ts';

/** Finds the one table that the files hold, stacked if they are several parts, and lends it to `write`. */
export async function withTable(
  files: FileBody[],
  settings: ReadSettings,
  scratch: string,
  write: (table: Table, settings: ReadSettings) => Promise<Conversion>,
): Promise<Conversion> {
  const [file] = files;
  if (!file || settings.combine || files.some(({ part }) => part !== undefined))
    return (await import('./stacked-table.ts')).withStackedTable(files, settings, scratch, write);

  const parts = partsIn(file, { path: await file.save(scratch) }, { ...settings, combine: false }, scratch);
  const { place, open }: Part = (await parts.next()).value;
  return locatingErrors(place, async () => {
    const { table, layout } = await open();
    const { rows, verdict } = judged(table);
    const conversion = await write({ ...table, rows }, settings);
    const cut = verdict(layout());
    if (cut) conversion.cut_short = [cut];
    return layout() ? { ...conversion, layout: layout() } : conversion;
  });
}
