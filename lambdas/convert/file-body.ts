import { asksForLinks } from './columns/links.ts';
import type { Content } from './containers/unpack.ts';
import { type FileSettings, type Part, partsOf } from './read-file.ts';

/** `save` puts the file on the local disk when its turn comes, and returns its path. */
export interface FileBody {
  name: string;
  /** Its name among the several files of one download. */
  part?: string | undefined;
  save(scratch: string): Promise<string>;
  /** In place of `save`, for a small file: gives its bytes. Many parts then cost no trip to the disk. */
  hold?: (() => Promise<Buffer>) | undefined;
  /** Where it came from, after any redirect. */
  address?(): Promise<string | null>;
}

/** How a message about the file starts. */
export const placeOf = ({ name, part }: FileBody): string => (part === undefined ? name : `part ${part}`);

/** The parts of a file that has been saved or is held, each with the settings that hold for this file. */
export async function* partsIn(
  file: FileBody,
  content: Content,
  settings: FileSettings,
  scratch: string,
): AsyncGenerator<Part & { settings: FileSettings }> {
  let own = { ...settings };
  if (settings.overrides ?? settings.request ?? settings.release) {
    // The manifest's schema would add a fifth to the start of a plain conversion.
    const { entryOfPart, valuesOfPart } = await import('../manifest/overrides.ts');
    own = { ...entryOfPart(settings, valuesOfPart(settings, file.part)), combine: settings.combine };
  }
  if (asksForLinks(own)) own.dataset_url = (await file.address?.()) ?? own.dataset_url;
  for await (const part of partsOf({ name: placeOf(file), ownName: file.part, ...content }, own, scratch))
    yield { ...part, settings: own };
}
