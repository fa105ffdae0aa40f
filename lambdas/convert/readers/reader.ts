import { type LandfallError, sourceError } from '../../errors.ts';
import type { StepLimits } from '../../step-limits.ts';
import { excerpt } from '../../text.ts';
import type { ZipMember } from '../containers/zip.ts';
import type { FileFormat, TableSettings } from '../../table/declarations.ts';
import type { Naming } from '../../table/conversion.ts';
import type { Grid, Sheet } from './grid.ts';
import type { Overridable } from '../../manifest/entry-schema.ts';
import type { Table } from './table.ts';

export type ReadSettings = TableSettings &
  Overridable & {
    expected_format?: FileFormat;
    /** The hash of the plug-in that has the format, if one does. */
    format_code?: string | null | undefined;
    /** In a Lambda step, a pass over a file is refused as soon as it is too slow to end by the deadline. */
    limits?: StepLimits;
    /** The names that the dataset has already given to its source's headers. */
    naming?: Naming | undefined;
    /** The file is one of an API's pages, which may have no records. */
    isPage?: boolean;
    /** A person only looks at the cells, so a table is not followed beyond the `pages` that were asked for. */
    isLook?: boolean;
    /** When the file came, so that a replay judges its dates as the first run did. Default: now. */
    fetchedAt?: number;
    /** Stack in one pass, and throw `PartsUnlike` if that cannot be done. What was written must then be dropped. */
    partsAreAlike?: boolean;
  };

/** A file whose format has been recognised. It may lie inside a container. */
export interface InputFile {
  format: FileFormat;
  /** The download's name. */
  name?: string;
  /** If it came from an archive: its path there, and the paths of all the members. */
  member?: string;
  siblings?: string[];
  /** Reads from the start on every call. Under `keepsNoChunk`, each chunk may overwrite the one before. */
  bytes(this: void, reader?: { keepsNoChunk: boolean }): AsyncIterable<Uint8Array>;
  /** Copies a member to disk, for a reader that must seek. */
  path(this: void): Promise<string>;
  /** The start of its text. Empty for a binary format. */
  sample: string;
  /** The files inside it, if it is a ZIP package such as a workbook. */
  members: ZipMember[];
}

/** A file as its reader gets it. */
export interface ReadableFile extends InputFile {
  /** As the source or the archive calls it. */
  name: string;
  /** All of it, in the entry's `encoding`. */
  text(this: void): Promise<string>;
  /** The same text as a stream of lines, without their ends. */
  lines(this: void): AsyncIterable<string>;
}

/**
 * A reader returns cells in which the table must still be found, or a table if the format names its own columns.
 * `format` is for a reader of several formats. `base` is a web page's `<base href>`.
 */
export type ReadResult = { format?: FileFormat } & (
  | { sheets: Sheet[]; base?: string | undefined }
  | { grid: Grid }
  | { table: Table }
);

export type Each<T> = AsyncIterable<T> | Iterable<T>;

/** In place of a `ReadResult`, a reader may give records, one object for each row. `scratch` is an empty folder. plain-values.ts has helpers. */
export type Reader = (
  file: ReadableFile,
  settings: ReadSettings,
  scratch: string,
) => Each<object> | ReadResult | Promise<Each<object> | ReadResult>;

export const brokenFile = (format: string, cause: string): LandfallError =>
  sourceError(
    'broken_file',
    `The ${format} file is damaged or cut short (${excerpt(cause, 80)}). Fetch it again, or tell its publisher.`,
  );

/** The first words of a web page, for a message. */
export const wordsOf = (markup: string): string =>
  excerpt(markup.replace(/<(script|style)\b[^]*?(?:<\/\1>|$)|<[^<>]*>/gi, ' ')) || excerpt(markup);
