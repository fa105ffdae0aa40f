// DuckDB writes the result of `sql` as a CSV. One pass over its bytes then makes it canonical, hashes it, profiles its
// columns and looks at its keys, without making a string of each cell.
import { createHash } from 'node:crypto';
import { closeSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { configError, type LandfallError } from '../errors.ts';
import type { LocalFile } from '../lake/files.ts';
import { sealed } from '../lake/sealed-files.ts';
import { fitsType } from '../table/cell-types.ts';
import type { ConvertedColumn } from '../table/conversion.ts';
import type { CopiedResult, ResultColumn } from '../table/duckdb/entry-sql.ts';
import { LineMeter, type MeasuredFile } from '../table/duckdb/line-sizes.ts';
import { KeyHashes } from '../table/key-hashes.ts';
import { excerpt } from '../text.ts';
import { ColumnProfile } from './columns/profile.ts';
import { LIMITS } from './limits.ts';

const [LF, CR, QUOTE, COMMA, POINT, ZERO] = [0x0a, 0x0d, 0x22, 0x2c, 0x2e, 0x30];

/** Room for the longest cell, at four bytes a character. */
const BUFFER_BYTES = 4 * LIMITS.cellLength.max + 1024;

export interface ReadResult {
  csv: LocalFile & MeasuredFile;
  /** With the types that their values alone would give. */
  columns: ConvertedColumn[];
  /** No key is empty or repeated. False also where only a closer look can tell. */
  hasSoundKey: boolean;
}

/** Rewrites the file in place, which is safe since it only gets shorter. `key` has the places of the key's columns. */
export async function readResult({ path, header, rows, columns }: CopiedResult, key: number[]): Promise<ReadResult> {
  const tallies = columns.map((column, at) => new Tally(column, key.includes(at)));
  const scanner = new Scanner(tallies, key.length > 0 ? new KeyHashes(dirname(path)) : undefined);
  const sha256 = createHash('sha256').update(header);
  const { buffer } = scanner;
  let read = Buffer.byteLength(header);
  let written = read;
  scanner.lines.add(read);
  const file = openSync(path, 'r+');
  try {
    while (scanner.rows < rows) {
      const { used, kept } = scanner.scan(readSync(file, buffer, 0, BUFFER_BYTES, read));
      if (used === 0) throw new Error('The result of sql ends in the middle of a row.');
      sha256.update(buffer.subarray(0, kept));
      read += used;
      const isInPlace = written + kept === read;
      for (let done = isInPlace ? kept : 0; done < kept;)
        done += writeSync(file, buffer, done, kept - done, written + done);
      written += kept;
      await setImmediate();
    }
    ftruncateSync(file, written);
  } finally {
    closeSync(file);
  }
  return {
    csv: sealed({ path, sha256: sha256.digest('hex'), bytes: written, lineSizes: scanner.lines.sizes }),
    columns: tallies.map(({ profile, filled }) => ({ ...profile.summary(rows), empty: rows - filled })),
    hasSoundKey:
      tallies.every(({ isKey, filled }) => !isKey || filled === rows) && Boolean(scanner.keys?.areAllDistinct()),
  };
}

/** One column. DuckDB spells each type in one way, so after a first cell most others are known by their length. */
class Tally {
  readonly profile: ColumnProfile;
  readonly isFloat: boolean;
  filled = 0;
  /** A cell of `shortest` to `longest` bytes fits the column's type, and would leave its profile as it is. */
  shortest = 1;
  longest = 0;

  constructor(
    private readonly column: ResultColumn,
    readonly isKey: boolean,
  ) {
    this.profile = new ColumnProfile({ name: column.name, source_name: '' }, true);
    this.isFloat = column.engineType === 'DOUBLE' || column.engineType === 'FLOAT';
  }

  /** `row` counts from 1. */
  examine(buffer: Buffer, start: number, end: number, row: number): void {
    // Only ASCII without quotes has a type, so other text need not be decoded rightly.
    const cell = buffer.toString('latin1', start, end);
    if (!fitsType(cell, this.column.type ?? 'string')) throw misfit(this.column, row, cell);
    this.profile.add([[cell]], 0, row - 1);
    if (this.longest === 0) [this.shortest, this.longest] = this.usualLengths() ?? [1, 0];
  }

  private usualLengths(): [number, number] | undefined {
    const { type, engineType } = this.column;
    if (type === 'integer') return [1, 18];
    if (type === 'boolean') return [4, 5];
    if (type === 'date') return [10, 10];
    if (type === 'datetime') return engineType.endsWith('ZONE') ? [20, 20] : [19, 19];
    if (this.profile.settledType !== type) return undefined;
    // A shorter float may be inf or nan, and a longer decimal may have more digits than a double.
    if (type === 'number') return this.isFloat ? [5, BUFFER_BYTES] : [1, 15];
    return [1, BUFFER_BYTES];
  }
}

function misfit({ name, type }: ResultColumn, row: number, cell: string): LandfallError {
  const numberFix = /inf|nan/.test(cell) ? 'Divide by nullif(x, 0).' : 'Round it, or cast it to VARCHAR.';
  const fix = type === 'date' || type === 'datetime' ? 'Make it NULL, or cast it to VARCHAR.' : numberFix;
  return configError(
    'invalid_sql',
    `sql: Column "${excerpt(name)}" gives a value in row ${row} that no ${type} column can hold. ${fix}`,
    { samples: [{ column: name, row, value: excerpt(cell) }] },
  );
}

/** Reads DuckDB's CSV, which differs from ours in two ways: it writes 1.0 for 1, and it quotes "" and "a#b". */
class Scanner {
  /** The bytes past `BUFFER_BYTES` are for a last comma, and for reading four bytes at once. */
  readonly buffer = Buffer.alloc(BUFFER_BYTES + 4);
  private readonly words = new DataView(this.buffer.buffer);
  readonly lines = new LineMeter();
  rows = 0;
  private column = 0;
  private lineBytes = 0;
  /** In the buffer, `kept` bytes are final, and those from `pending` on have yet to move up behind them. */
  private kept = 0;
  private pending = 0;

  constructor(
    private readonly tallies: Tally[],
    readonly keys: KeyHashes | undefined,
  ) {}

  /**
   * Scans the whole cells among `length` bytes. They took `used` bytes, and now take the first `kept` as canonical CSV.
   */
  scan(length: number): { used: number; kept: number } {
    const { tallies, buffer, words } = this;
    this.kept = this.pending = 0;
    // This stops the search for a cell's end.
    buffer[length] = COMMA;
    let { column, lineBytes } = this;
    let start = 0;
    while (start < length) {
      const isQuoted = buffer[start] === QUOTE;
      const end = separatorFrom(words, isQuoted ? endOfQuotes(buffer, start, length) : start);
      if (end >= length) break;
      const tally = tallies[column] as Tally;
      const isWhole = tally.isFloat && buffer[end - 1] === ZERO && end > start + 2 && buffer[end - 2] === POINT;
      if (isQuoted) lineBytes += this.addQuoted(tally, start, end);
      else lineBytes += this.addCell(tally, start, isWhole ? end - 2 : end);
      if (isWhole) this.drop(end - 2, 2);
      start = end + 1;
      if (++column < tallies.length) continue;
      this.endRow(lineBytes + column);
      column = lineBytes = 0;
    }
    Object.assign(this, { column, lineBytes });
    this.drop(start, 0);
    return { used: start, kept: this.kept };
  }

  /** Gives the cell's size. */
  private addCell(tally: Tally, start: number, end: number): number {
    const size = end - start;
    if (tally.isKey) this.keys?.hash.addBytes(this.words, start, end);
    if (size === 0) return 0;
    tally.filled++;
    if (size < tally.shortest || size > tally.longest) tally.examine(this.buffer, start, end, this.rows + 1);
    return size;
  }

  private addQuoted(tally: Tally, start: number, end: number): number {
    if (needsQuotes(this.buffer, start + 1, end - 1)) return this.addCell(tally, start, end);
    const size = this.addCell(tally, start + 1, end - 1);
    // A row of one empty cell keeps its quotes.
    if (size === 0 && this.tallies.length === 1) return 2;
    this.drop(start, 1);
    this.drop(end - 1, 1);
    return size;
  }

  private endRow(bytes: number): void {
    this.lines.add(bytes);
    this.keys?.endKey();
    this.rows++;
  }

  private drop(at: number, count: number): void {
    if (this.kept < this.pending) this.buffer.copyWithin(this.kept, this.pending, at);
    this.kept += at - this.pending;
    this.pending = at + count;
  }
}

/** The place after a cell's closing quote, or `length` if the buffer ends first. */
function endOfQuotes(buffer: Buffer, start: number, length: number): number {
  let at = start;
  // A doubled quote closes the text and opens it again.
  while (at < length && buffer[at] === QUOTE) {
    do at++;
    while (at < length && buffer[at] !== QUOTE);
    at++;
  }
  return Math.min(at, length);
}

/** The place of the next comma or line end. It looks at four bytes at once, with the usual test for a zero byte. */
function separatorFrom(words: DataView, start: number): number {
  for (let at = start; ; at += 4) {
    const word = words.getInt32(at, true);
    const commas = word ^ 0x2c2c2c2c;
    const lineEnds = word ^ 0x0a0a0a0a;
    const found = (((commas - 0x01010101) & ~commas) | ((lineEnds - 0x01010101) & ~lineEnds)) & 0x80808080;
    if (found !== 0) return at + ((31 - Math.clz32(found & ~(found - 1))) >> 3);
  }
}

/** As in table/csv-writer.ts. */
function needsQuotes(buffer: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) {
    const byte = buffer[at];
    if (byte === COMMA || byte === QUOTE || byte === LF || byte === CR) return true;
  }
  return false;
}
