// The verdict on a table that was read. An export that was cut short often says so in a title, a note or its last row.
import { quoting } from '../errors.ts';
import type { FailedCheck } from '../table/check-results.ts';
import type { Conversion } from '../table/conversion.ts';
import { type Batches, Lines } from '../table/lines.ts';
import { excerpt } from '../text.ts';
import { FAILURE, PLACES } from './signs.ts';
import { hintsAtFailure, isErrorMessage, isReportField, saysFailure, saysRowsWereCut } from './text.ts';

/**
 * The text of a last row that is no data, but a failure that was read as data. `{"message": "Access denied"}` under
 * records of other fields is one. `Access denied,12` in a table of counts is not. `lastRows` are the last two rows.
 */
export function failureInLastRow(header: string[], lastRows: string[][]): string | undefined {
  const [last = [], above] = lastRows.toReversed();
  const cells = header.flatMap((name, at) => (last[at] ? { name, text: last[at], above: above?.[at] ?? '' } : []));
  const [first, ...others] = cells;
  if (!first) return undefined;
  const line = (): string => cells.map(({ text }) => text).join(', ');
  if (cells.every((cell) => !cell.above && isReportField(cell.name.split('.')[0] ?? ''))) {
    const isError = ({ name, text }: typeof first): boolean => /^errors?\b/i.test(name) && /\p{L}{4} /u.test(text);
    return cells.some((cell) => isErrorMessage(cell.text) || (above && isError(cell))) ? line() : undefined;
  }
  // A message fills a row of one column, and its own commas may fill a wider one.
  const isOneMessage =
    header.length === 1 || (others.length > 0 && others.every(({ text }) => FAILURE.requests.test(text.trim())));
  if (!isOneMessage || !saysFailure(first.text)) return undefined;
  const holdsMessages = PLACES.messageColumns.test(first.name) || hintsAtFailure(first.above);
  return holdsMessages ? undefined : line();
}

/** What stands around a table's rows, and its last two rows. */
type TableEnds = Pick<NonNullable<Conversion['layout']>, 'title' | 'notes' | 'filled_to_row'> & {
  header: string[];
  lastRows: string[][];
};

/** `part` is the table's name, if it is one of several that are stacked. */
function cutShortCheck(ends: TableEnds, part?: string): FailedCheck | undefined {
  const { header, lastRows } = ends;
  const notes = ends.notes?.text ?? [];
  const [subject, fix] =
    part === undefined ? ['The file', ', or fetch it in parts with request.for_each'] : [`Part ${excerpt(part)}`, ''];
  // A sheet that holds only a message has a header and no rows.
  const alone = lastRows.length === 0 && header.length === 1 ? header : [];
  const failure = [...notes, ...alone].find(saysFailure) ?? failureInLastRow(header, lastRows);
  const cut = [...(ends.title?.text ?? []), ...notes].find(saysRowsWereCut);
  const full =
    ends.filled_to_row &&
    `has data down to row ${ends.filled_to_row.toLocaleString('en-US')}, the last that its format allows`;
  const sign = cut ? 'has a note' : full;
  const message = failure
    ? 'ends in a line which suggests that the export failed part-way. Run again'
    : sign && `${sign}, which suggests that rows are missing. Ask for the whole file`;
  return message
    ? { code: 'cut_short', message: `${subject} ${message}${fix}.`, ...quoting(failure ?? cut ?? '') }
    : undefined;
}

interface JudgedRows {
  rows: Batches;
  /** For when the rows have been read, and the layout is complete. */
  verdict(this: void, layout: Conversion['layout'], part?: string): FailedCheck | undefined;
}

/** Passes a table's rows on, and remembers how they end. */
export function judged({ header, rows }: { header: string[]; rows: Batches }): JudgedRows {
  let lastRows: string[][] = [];
  async function* passing<Batch extends string[][] | Lines>(batches: AsyncIterable<Batch>): AsyncIterable<Batch> {
    for await (const batch of batches) {
      const ends = batch instanceof Lines ? batch.slice(Math.max(0, batch.count - 2)).cells() : batch.slice(-2);
      // Copies, since the next stage cleans cells in place.
      lastRows = [...lastRows, ...ends.map((row) => [...row])].slice(-2);
      yield batch;
    }
  }
  const { orLines } = rows;
  return {
    rows: Object.assign(passing(rows), { orLines: orLines && (() => passing(orLines())) }),
    verdict: (layout, part) => cutShortCheck({ ...layout, header, lastRows }, part),
  };
}
