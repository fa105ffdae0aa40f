import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { LandfallError, sourceError } from '../errors.ts';
import { parserOf } from '../plugins/registry.ts';
import { type LayoutSummary, noDroppedRows } from '../table/conversion.ts';
import { excerpt } from '../text.ts';
import { sheetTest } from './columns/plan-columns.ts';
import { type Content, type Packed, unpackEach } from './containers/unpack.ts';
import { tableIn } from './grid-table.ts';
import type { Block } from './layout/blocks/find-blocks.ts';
import { chooseBlocks, chooseSheets } from './layout/choose-sheet.ts';
import type { KnownHeader } from './known-header.ts';
import { read } from './readers/recognise.ts';
import type { Grid, Sheet } from './readers/grid.ts';
import type { ReadSettings } from './readers/reader.ts';
import type { FileFormat } from '../table/declarations.ts';
import type { Table } from './readers/table.ts';

/** A file, member, sheet or block that should hold one table. It can be read until the next one is asked for. */
export interface Part {
  /** Where it lies, for a message. */
  place: string[];
  format: FileFormat;
  member: string | undefined;
  sheet: string | undefined;
  block: string | undefined;
  /** Its cells, unless its format names its own columns. */
  grid: Grid | undefined;
  /** Its member, its sheet and its block, where each is one of several. */
  distinction: string[];
  /** The members and sheets beside it that were judged to hold no data. */
  leftOut: string[];
  /** One of the blocks of its grid. */
  within(this: void, block: Block): LonePart;
  /** `layout` is complete once the rows have been read. */
  open(this: void): Promise<{ table: Table; layout(this: void): LayoutSummary | undefined }>;
}

/** A part, without the fields that compare it with the other parts. */
export type LonePart = Omit<Part, 'distinction' | 'leftOut'>;

/** `dataset_url` is where the file lies, for the relative links of a web page. */
export type FileSettings = ReadSettings & { dataset_url?: string | undefined; knownHeader?: KnownHeader };

export interface NamedFile {
  name: string;
  path: string;
  /** What its reader is told that it is called, if not `name`. */
  ownName?: string | undefined;
}

/** Takes a file out of its containers and reads it. It gives one part, unless the settings combine several. */
export async function* partsOf(
  file: Omit<NamedFile, 'path'> & Content,
  settings: FileSettings,
  scratch: string,
): AsyncGenerator<Part> {
  const isWantedSheet = sheetTest(parserOf(settings));
  for await (const packed of unpackEach(file, settings, scratch)) {
    const place = [file.name, ...packed.place];
    const known = settings.knownHeader?.tableOf(packed, settings);
    const opened: OpenedFile = known
      ? { ...known, format: known.layout.format, member: packed.member }
      : await locatingErrors(place, () => readPacked(packed, file, settings, scratch));
    const sheets: (Sheet | undefined)[] =
      'sheets' in opened
        ? await locatingErrors(place, () => chooseSheets(opened.sheets, settings, isWantedSheet))
        : [undefined];
    const passed =
      'sheets' in opened && !settings.sheet_name ? opened.sheets.filter((one) => !sheets.includes(one)) : [];
    const leftOut = [...packed.leftOut, ...passed.map(({ name }) => `sheet "${name}"`)];
    for (const sheet of sheets) {
      // A sheet may well be full if its rows go on in the next one.
      if (sheet && sheet !== sheets.at(-1)) sheet.grid.maxRows = undefined;
      const whole = partOf(opened, { sheet }, place, settings);
      const blocks = settings.block ? await locatingErrors(whole.place, () => blocksIn(whole, settings)) : [undefined];
      for (const block of blocks) {
        const part = block ? whole.within(block) : whole;
        const distinction = [
          packed.isOneOfSeveral && part.member,
          sheets.length > 1 && part.sheet,
          blocks.length > 1 && part.block,
        ];
        yield { ...part, leftOut, distinction: distinction.filter((name) => typeof name === 'string') };
      }
    }
  }
}

async function blocksIn({ grid, format }: LonePart, settings: ReadSettings): Promise<Block[]> {
  if (grid) return chooseBlocks(grid, settings);
  throw sourceError('missing_block', `This is ${format}, which names its own columns and has no blocks.`, {
    fixes: [{ when: 'To read its one table', setting: { block: null } }],
  });
}

/** What the reader gave for a file or a member: sheets, one grid, or a finished table. */
export type OpenedFile = Awaited<ReturnType<typeof read>> & {
  member: string | undefined;
  firstLine?: string;
  /** For a table whose layout is known from an earlier part. */
  layout?: LayoutSummary;
};

/** What the reader kept on disk for the member before is removed first. */
export async function readPacked(
  { open }: Packed,
  download: Omit<NamedFile, 'path'>,
  settings: FileSettings,
  scratch: string,
): Promise<OpenedFile> {
  const folder = join(scratch, 'reader');
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true, force: true });
  const file = await open();
  const known = settings.knownHeader?.delimiterOf(file.sample);
  const own = known ? { ...settings, delimiter: settings.delimiter ?? known } : settings;
  const found = await read({ ...file, name: download.ownName ?? download.name }, own, folder);
  if ('grid' in found && known && found.grid.delimiter === known) found.grid.startsWithHeader = true;
  return { ...found, member: file.member, firstLine: file.sample.slice(0, file.sample.indexOf('\n') + 1) };
}

export function partOf(
  opened: OpenedFile,
  { sheet, block }: { sheet?: Sheet | undefined; block?: Block },
  place: string[],
  settings: FileSettings,
): LonePart {
  const { format, member } = opened;
  const origin = {
    format,
    ...(member && { member }),
    ...(sheet && { sheet: sheet.name }),
    ...(block && { block: block.name }),
  };
  const grid = sheet?.table ? undefined : (block?.grid ?? ('grid' in opened ? opened.grid : sheet?.grid));
  const open: Part['open'] = async () => {
    const named = 'table' in opened ? opened.table : await sheet?.table?.();
    if (named) {
      if (settings.crosstab)
        throw sourceError('layout_changed', `This is ${format}, which has no levels for crosstab. Use unpivot.`);
      const layout = member || sheet ? { ...origin, header_rows: [], dropped_rows: noDroppedRows() } : undefined;
      return { table: named, layout: () => opened.layout ?? layout };
    }
    const base = 'sheets' in opened ? opened.base : undefined;
    const page = format === 'html' ? { url: member ? undefined : settings.dataset_url, base } : undefined;
    const table = await tableIn(grid as Grid, settings, page);
    const layout = (): LayoutSummary => ({ ...origin, ...table.account });
    const [line, delimiter] = [opened.firstLine, grid?.delimiter];
    if (line && delimiter) settings.knownHeader?.learn({ line, delimiter, table, layout: layout(), settings });
    return { table, layout };
  };
  const inner = [sheet && `sheet "${sheet.name}"`, block && `block ${block.number}`].filter(
    (name) => name !== undefined,
  );
  const within: Part['within'] = (own) => partOf(opened, { sheet, block: own }, place, settings);
  return { place: [...place, ...inner], format, member, sheet: sheet?.name, block: block?.name, grid, open, within };
}

/** For `catch`: returns a fault in the data, and throws any other error. */
export function sourceFault(error: unknown): LandfallError {
  if (error instanceof LandfallError && error.kind === 'source') return error;
  throw error;
}

/** Starts the message of a fault in the data with its place. `work` may add to the place as it goes. */
export async function locatingErrors<T>(place: string[], work: (place: string[]) => Promise<T>): Promise<T> {
  try {
    return await work(place);
  } catch (error) {
    throw located(error, place);
  }
}

export const located = (error: unknown, place: string[]): unknown =>
  error instanceof LandfallError && error.kind === 'source'
    ? sourceError(error.code, [...place.map((name) => excerpt(name)), error.message].join(': '), error)
    : error;
