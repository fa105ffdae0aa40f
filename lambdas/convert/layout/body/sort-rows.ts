// Gives every row of a grid its role, in one pass. Only rows that may turn out to be notes are held back.
import { type Fix, type LandfallError, sourceError } from '../../../errors.ts';
import type { DataRange } from '../../../table/declarations.ts';
import { Lines } from '../../../table/lines.ts';
import { excerpt } from '../../../text.ts';
import type { Grid, Row } from '../../readers/grid.ts';
import { lineOf } from '../../readers/visible.ts';
import { isWord } from '../cell-kinds.ts';
import type { DataShape } from '../data-shape.ts';
import { isKept, type Rule, rule, type Run } from '../layout.ts';
import {
  featuresOf,
  filledCount,
  isBlank,
  isComment,
  isDrawnLine,
  quoted,
  type RowFeatures,
  textOf,
} from '../row-features.ts';
import { endsRange } from '../sample.ts';
import { LineHeads } from './line-heads.ts';
import type { NoteRules, NoteVerdict } from './notes.ts';
import { SecondTable, SecondTableWatch } from './second-table.ts';

/** A longer run of possible notes is kept as data, so that memory stays bounded. */
const MAX_HELD_ROWS = 1000;
const MAX_HELD_SIZE = 4_000_000;

export const BLANK = rule('blank', 'blank', 'It has no text.');
const ABOVE_HEADER = rule('title', 'above_header', 'It stands above the header.');
const ABOVE_RANGE = rule('above_data', 'before_data_rows', 'It lies above the rows that `data_rows` declares.');
const BELOW_RANGE = rule('below_data', 'after_data_rows', 'It lies below the rows that `data_rows` declares.');
const IN_RANGE = rule('data', 'data_rows', '`data_rows` declares it.');
const ALL_ROWS = rule('data', 'keep_all_rows', '`keep_all_rows` keeps every filled row under the header.');
const DATA = rule('data', 'under_header', 'It lies under the header, and no rule sets it aside.');
const FOLLOWED = rule('data', 'data_follows', 'It could be a note, but data follows it or no other note does.');
const SECTION = rule(
  'section',
  'label_alone',
  "It has only a label, as a section's heading or a row without values has.",
);
const DRAWN_LINE = rule('drawn_line', 'drawn_line', 'It is a line drawn with dashes or the like.');
const REPEAT = rule('repeated_header', 'repeats_header', 'It repeats a row of the header.');
const PAGE_TITLE = rule('repeated_header', 'repeats_title', 'It repeats the title, above a repeat of the header.');
const COMMENT = rule('note', 'comment_in_data', 'It starts with #, as the comments at the top of the file do.');
const LEGEND_HEADER = rule('note', 'legend_header', 'It heads a legend.');

/** What is known of a table from its top rows. */
export interface Top {
  /** The rules that placed the title and the header, by row number. */
  rules: Map<number, Rule>;
  title: RowFeatures[];
  header: RowFeatures[];
  /** The number of the last row that is title or header. */
  end: number;
  shape: DataShape;
  notes: NoteRules;
  spacing: number;
  range: DataRange;
  keepsAllRows: boolean;
}

interface Held {
  row: RowFeatures;
  rule: Rule<NoteVerdict>;
}

export class RowSorter {
  private readonly runs: Run[] = [];
  private readonly watch: SecondTableWatch;
  private readonly hasDeclaredEnd: boolean;
  private readonly hasComments: boolean;
  /** Rows that are notes if no data follows them. */
  private held: Held[] = [];
  /** Rows that have their role, and wait behind the held ones to keep their order. */
  private waiting: { row: Row; rule: Rule }[] = [];
  private heldSize = 0;
  private holdsNote = false;
  private lastFilledRow = 0;
  private lastBlank: Row | undefined;
  private firstDataRow = 0;
  /** Whether a blank row or a single cell, such as a title, came just before. */
  private isSetOff = false;
  private isPastEnd = false;
  private heads: LineHeads | undefined;

  constructor(private readonly top: Top) {
    this.watch = new SecondTableWatch(top.header, top.shape, top.notes);
    this.hasDeclaredEnd = top.range.last !== undefined || top.range.before !== undefined;
    this.hasComments = top.title.some(isComment);
  }

  async *read(grid: Grid, takesLines: boolean): AsyncGenerator<Run[]> {
    const rows = grid.rows();
    const orLines = takesLines && !this.hasDeclaredEnd && 'orLines' in rows ? rows.orLines : undefined;
    for await (const batch of orLines?.() ?? rows) {
      for (const each of batch) {
        if (each instanceof Lines) this.sortLines(each);
        else this.sort(each);
      }
      yield this.runs.splice(0);
    }
    const refusal = this.finish();
    if (this.lastBlank && lineOf(this.lastBlank) > this.lastFilledRow) this.emit(this.lastBlank, BLANK);
    yield this.runs.splice(0);
    if (refusal) throw refusal;
  }

  private sort(row: Row): void {
    if (isBlank(row)) return void (this.lastBlank = row);
    const afterGap = this.isAfterGap(row);
    this.lastFilledRow = lineOf(row);
    const found = this.quickRule(row, afterGap);
    if (found) this.place(row, found);
    else this.judge(featuresOf(row, afterGap), this.isSetOff || afterGap);
  }

  /** Lines stay bytes as far as they are plainly more data. Any other is sorted as a row. */
  private sortLines(lines: Lines): void {
    if (this.heads?.width !== lines.width) this.heads = new LineHeads(this.top.header, this.top.shape, lines.width);
    const { heads } = this;
    const usual = this.top.keepsAllRows ? ALL_ROWS : DATA;
    for (let start = 0, at = 0; at < lines.count; start = ++at) {
      for (; at < lines.count && this.firstDataRow > 0 && this.held.length === 0; at++) {
        const row = heads.rowOf(lines, at);
        if (isBlank(row) || this.quickRule(row, this.isAfterGap(row)) !== usual) break;
        this.lastFilledRow = row.number;
      }
      if (at > start) this.runs.push({ rule: usual, rows: [], lines: lines.slice(start, at) });
      if (at < lines.count) this.sort(lines.row(at));
    }
  }

  private isAfterGap(row: Row): boolean {
    return lineOf(row) - this.lastFilledRow - 1 > this.top.spacing;
  }

  /** The rule for a row that needs no study. line-heads.ts knows which cells this reads. */
  private quickRule(row: Row, afterGap: boolean): Rule | undefined {
    const found = this.ruleByPlace(row) ?? this.ruleByForm(row);
    if (found || afterGap || this.isSetOff || this.held.length > 0) return found;
    return this.top.notes.isPlainData(row) && this.watch.canSkip(row) ? DATA : undefined;
  }

  /** The rule for a row that the header or a setting has placed. */
  private ruleByPlace(row: Row): Rule | undefined {
    const { rules, header, end, range, keepsAllRows } = this.top;
    if (row.number <= end || row.number < (range.first ?? 0)) {
      const isUnderline = row.number > (header[0]?.number ?? Infinity) && isDrawnLine(row);
      return rules.get(row.number) ?? (isUnderline ? DRAWN_LINE : range.first ? ABOVE_RANGE : ABOVE_HEADER);
    }
    if (this.hasDeclaredEnd && (this.isPastEnd ||= endsRange(row, range))) return BELOW_RANGE;
    return keepsAllRows ? ALL_ROWS : undefined;
  }

  /** The rule for a row that needs no comparing with the data. */
  private ruleByForm(row: Row): Rule | undefined {
    if (this.firstDataRow === 0 && this.underlinesHeader(row)) return DRAWN_LINE;
    if (this.repeatsHeader(row)) return this.startPage(row);
    if (this.hasDeclaredEnd) return this.keptAs(row, IN_RANGE);
    const isCommented = this.hasComments && /^#(?:\s|$)/.test(row.cells[0] ?? '');
    return isCommented && !this.top.shape.firstDigits(row) ? COMMENT : undefined;
  }

  /** Dashes that also stand among the values are the source's marker for a missing one. */
  private underlinesHeader(row: Row): boolean {
    const isMarker = (cell: string): boolean => cell.length >= 3 && row.cells.includes(cell);
    const { header, shape } = this.top;
    return header.length > 0 && isDrawnLine(row) && !shape.rows.some(({ cells }) => cells.some(isMarker));
  }

  /** Printed reports and joined files repeat their header. */
  private repeatsHeader(row: Row): boolean {
    for (const { cells, filled, isWide } of this.top.header) {
      if (!isWide || cells[0] !== row.cells[0] || !filled.every((at) => cells[at] === row.cells[at])) continue;
      if (filledCount(row, Infinity) === filled.length) return true;
    }
    return false;
  }

  /** A page repeats the title along with the header. Under a title of its own, the header starts another table. */
  private startPage(row: Row): Rule {
    const { title, header } = this.top;
    if (this.firstDataRow === 0 || textOf(header[0] ?? row) !== textOf(row)) return REPEAT;
    const isOld = (held: Row): boolean =>
      isDrawnLine(held) || title.some((old) => textOf(held).startsWith(textOf(old)));
    if (!this.held.every((held) => isOld(held.row))) throw new SecondTable(row);
    this.settle(() => PAGE_TITLE);
    return REPEAT;
  }

  private judge(row: RowFeatures, isSetOff: boolean): void {
    const { notes } = this.top;
    if (this.firstDataRow > 0) this.watch.see(row, isSetOff);
    this.settleLabels(row);
    const found = notes.judge(row, this.held.length > 0, this.holdsNote);
    this.isSetOff = filledCount(row, 2) === 1 && (isSetOff || row.cells[0] !== '');
    if (!found || found.verdict === 'data') {
      this.release();
      return this.emit(row, this.keptAs(row, DATA));
    }
    this.held.push({ row, rule: found });
    this.holdsNote ||= found.verdict === 'note';
    this.countHeld(row);
  }

  /** A row of labels over a line of a legend is that legend's header. Any other is data, unless it follows a note. */
  private settleLabels(next?: RowFeatures): void {
    const last = this.held.at(-1);
    if (last?.rule.verdict !== 'labels') return;
    if (next?.filled.length === 2 && this.top.notes.readsAsNote(next)) last.rule = LEGEND_HEADER;
    else if (this.holdsNote) last.rule = { ...last.rule, verdict: 'unclear' };
    else this.release();
  }

  /** Settles the rows that are still held at the end. */
  private finish(): LandfallError | undefined {
    const { before } = this.top.range;
    if (before !== undefined && !this.isPastEnd) {
      return sourceError(
        'unexpected_row',
        `No row under the header starts with "${excerpt(before, 60)}". Correct \`before\` in \`data_rows\`, or leave it out.`,
      );
    }
    this.settleLabels();
    if (this.held.every((held) => held.rule.verdict === 'heading')) this.release();
    const [first] = this.held;
    const isUnclear = (held: Held): boolean =>
      held.rule.verdict === 'unclear' ||
      (held.rule.verdict === 'misfit' && (!this.holdsNote || (held === first && !held.row.afterGap)));
    const unclear = this.held.find(isUnclear);
    this.settle((held) => ({ ...held.rule, verdict: isUnclear(held) ? 'unclear' : 'note' }));
    return unclear && dataOrNote(unclear.row, this.firstDataRow || this.top.end + 1, (first ?? unclear).row.number - 1);
  }

  private keptAs(row: Row, otherwise: Rule): Rule {
    const { shape } = this.top;
    const isLabel = shape.measures.length > 0 && filledCount(row, 2) === 1 && isWord(textOf(row));
    return isLabel && (!shape.labels || shape.hasOddLabel(row)) ? SECTION : otherwise;
  }

  /** Data followed the held rows, so they are sections or lines inside the table. */
  private release(): void {
    this.settle(({ row }) => (row.line && isDrawnLine(row) ? DRAWN_LINE : this.keptAs(row, FOLLOWED)));
  }

  private settle(ruleFor: (held: Held) => Rule): void {
    if (this.held.length === 0) return;
    const rows = [...this.held.map((held) => ({ row: held.row, rule: ruleFor(held) })), ...this.waiting];
    for (const each of rows.sort((a, b) => a.row.number - b.row.number)) this.emit(each.row, each.rule);
    [this.held, this.waiting, this.heldSize, this.holdsNote] = [[], [], 0, false];
  }

  private place(row: Row, found: Rule): void {
    if (this.held.length === 0) return this.emit(row, found);
    this.waiting.push({ row, rule: found });
    this.countHeld(row);
  }

  private countHeld(row: Row): void {
    this.heldSize += row.cells.length + textOf(row).length;
    if (this.held.length > MAX_HELD_ROWS || this.heldSize > MAX_HELD_SIZE) this.release();
  }

  private emit(row: Row, found: Rule): void {
    const run = this.runs[this.runs.length - 1];
    if (run?.rule === found && !run.lines) return void run.rows.push(row);
    if (isKept(found)) this.firstDataRow ||= row.number;
    this.runs.push({ rule: found, rows: [row] });
  }
}

/** The data runs from row `first`, and to row `last` if this row is a note. */
function dataOrNote(row: Row, first: number, last: number): LandfallError {
  const fixes: Fix[] = [
    ...(last < first ? [] : [{ when: 'If it is a note', setting: { data_rows: { first, last } } }]),
    { when: 'If it is data', setting: { data_rows: { first, last: row.number } } },
  ];
  const samples = [quoted(row)];
  return sourceError('unexpected_row', `Row ${row.number} fits neither the data nor the notes.`, { fixes, samples });
}
