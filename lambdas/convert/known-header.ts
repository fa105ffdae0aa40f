// Many small parts mostly have one header. What was found out about one of them then need not be found out again.
import { isDeepStrictEqual } from 'node:util';
import { isBuiltIn } from '../plugins/registry.ts';
import { type LayoutSummary, noDroppedRows } from '../table/conversion.ts';
import type { Batches, Lines } from '../table/lines.ts';
import type { Packed } from './containers/unpack.ts';
import { arePlainRecords, isPlainHeader } from './layout/plain-records.ts';
import { LIMITS } from './limits.ts';
import { LinesUnder } from './readers/delimited/lines-under.ts';
import { BATCH_CELLS } from './readers/grid.ts';
import type { ReadSettings } from './readers/reader.ts';
import type { Table } from './readers/table.ts';

/**
 * In a part of this size, no cell can pass its limit. For a larger part, finding the layout costs little beside reading
 * the rows.
 */
const MAX_BYTES = LIMITS.cellLength.max;

/** A part of delimited text, as its reader and the layout's rules have found it. */
export interface ReadPart {
  line: string;
  delimiter: string;
  table: Table;
  layout: LayoutSummary;
  settings: ReadSettings;
}

/** The latest part whose first line was its whole header. */
export class KnownHeader {
  private known: ReadPart | undefined;
  /** Set if a part that starts with the same line may need no study. */
  private reader: LinesUnder | undefined;

  /** The delimiter of a text that starts with the known line. */
  delimiterOf(text: string): string | undefined {
    const { known } = this;
    return known && text.startsWith(known.line) ? known.delimiter : undefined;
  }

  learn(part: ReadPart): void {
    const { line, delimiter, table, layout, settings } = part;
    if (!line.includes(delimiter) || !isBuiltIn(layout.format) || String(layout.header_rows) !== '1') return;
    this.known = part;
    // Without `orLines`, the entry has the rows changed, as `crosstab` does. Metadata may come from a part's own notes.
    const isAsWritten = table.rows.orLines && !table.metadata?.size && !choosesRows(settings);
    const reader = isAsWritten ? LinesUnder.of(line, delimiter, settings) : undefined;
    this.reader = reader && isPlainHeader(reader.header) ? reader : undefined;
  }

  /** The table of a small file that has the known line, and only plain records under it. It lasts until the next call. */
  tableOf({ held, member }: Packed, settings: ReadSettings): Pick<ReadPart, 'table' | 'layout'> | undefined {
    const { known, reader } = this;
    if (!known || !reader || !held || held.length > MAX_BYTES) return undefined;
    const isReadAlike = isDeepStrictEqual({ ...settings, member: null }, { ...known.settings, member: null });
    const lines = isReadAlike && !member === !known.layout.member && reader.read(held);
    if (!lines || !arePlainRecords(reader.header, lines)) return undefined;
    const { header, sourceHeaders, metadata } = known.table;
    const { format } = known.layout;
    return {
      table: { header, ...(sourceHeaders && { sourceHeaders }), metadata, rows: batchesOf(lines) },
      layout: { format, ...(member && { member }), header_rows: [1], dropped_rows: noDroppedRows() },
    };
  }
}

/** `header_row: [1, 2]` gives a header of one row where row 2 is blank. */
const choosesRows = ({ header_row, data_rows, block }: ReadSettings): boolean =>
  String(header_row ?? 1) !== '1' || Boolean(data_rows ?? block);

function batchesOf(lines: Lines): Batches {
  async function* rows(): AsyncGenerator<string[][]> {
    const step = Math.ceil(BATCH_CELLS / lines.width);
    for (let at = 0; at < lines.count; at += step) yield lines.slice(at, at + step).cells();
  }
  async function* orLines(): AsyncGenerator<Lines> {
    yield lines;
  }
  return { [Symbol.asyncIterator]: rows, orLines };
}
