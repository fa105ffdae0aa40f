import { LandfallError } from '../errors.ts';
import type { Conversion } from '../table/conversion.ts';
import type { Content } from './containers/unpack.ts';
import { type FileBody, partsIn } from './file-body.ts';
import { KnownHeader } from './known-header.ts';
import { PartsUnlike } from './like-parts.ts';
import { fixForStrays, withOverrideFixes } from './part-fixes.ts';
import type { Part } from './read-file.ts';
import type { ReadSettings } from './readers/reader.ts';
import { type NamedPart, stackParts } from './stack.ts';
import { needsOwnTidying, tidyEach } from './tidy-parts.ts';
import type { Table } from './readers/table.ts';

/** Stacks all the parts that the files hold, and lends that table to `write`. */
export async function withStackedTable(
  files: FileBody[],
  settings: ReadSettings,
  scratch: string,
  write: (table: Table, settings: ReadSettings) => Promise<Conversion>,
): Promise<Conversion> {
  let saved: { file: FileBody; content: Content } | undefined;
  async function* parts(): AsyncGenerator<NamedPart & { settings: ReadSettings }> {
    const knownHeader = new KnownHeader();
    for (const file of files) {
      // Each file takes the place of the one before, in memory or on the disk.
      if (saved?.file !== file)
        saved = { file, content: file.hold ? { held: await file.hold() } : { path: await file.save(scratch) } };
      for await (const part of partsIn(file, saved.content, { ...settings, combine: true, knownHeader }, scratch))
        yield { ...part, name: nameOf(part, file, part.settings) };
    }
  }

  const stack = async (each: () => AsyncIterable<NamedPart>, shared: ReadSettings): Promise<Conversion> => {
    const { table, facts } = await stackParts(each, shared);
    const conversion = await write(table, shared);
    return { ...conversion, ...facts(conversion.naming) };
  };
  const isTidiedApart = needsOwnTidying(files, settings);
  if (settings.partsAreAlike && !isTidiedApart) {
    // A column that the first part lacks may be the cause of a refusal, so only the two passes can give one.
    return stack(parts, settings).catch((error: unknown) => {
      throw error instanceof LandfallError && error.kind !== 'pipeline' ? new PartsUnlike() : error;
    });
  }
  const inTwoPasses = { ...settings, partsAreAlike: false };
  const stacked = isTidiedApart ? tidyEach(parts(), inTwoPasses, scratch, stack) : stack(parts, inTwoPasses);
  if (!settings.request?.for_each || files.length < 2) return stacked;
  const conversion = await stacked.catch(async (error: unknown) => {
    throw await withOverrideFixes(error, saved?.file, { files, settings: inTwoPasses, scratch });
  });
  const part_fix = await fixForStrays(conversion, { files, settings: inTwoPasses, scratch });
  return part_fix ? { ...conversion, part_fix } : conversion;
}

/** As much of a part's path as tells it from the others. A lone part is named as one of several. */
function nameOf({ distinction, member, sheet, block }: Part, file: FileBody, { sheet_name }: ReadSettings): string {
  const path = [file.part ?? [], distinction].flat().join('/');
  const asksForSheets = Array.isArray(sheet_name) || sheet_name?.includes('*');
  return path || (block ?? (asksForSheets ? sheet : undefined) ?? member ?? sheet ?? file.name);
}
