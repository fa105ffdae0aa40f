// The members of an .xlsb workbook hold what those of an .xlsx do, as binary records in place of XML (MS-XLSB).
import { excerpt } from '../../../text.ts';
import type { ZipMember } from '../../containers/zip.ts';
import { checkLimit } from '../../limits.ts';
import { brokenWorkbook } from '../workbook.ts';

const NO_TEXT = 0xffff_ffff;

/** Pulls records from chunks of bytes, and reads the fields of the current one in turn. */
export class RecordReader {
  type = 0;
  private bytes: Buffer = Buffer.of();
  private at = 0;
  private end = 0;

  feed(chunk: Uint8Array): void {
    checkLimit('rowLength', this.bytes.length - this.end, 'A record');
    this.bytes = Buffer.concat([this.bytes.subarray(this.end), chunk]);
    this.at = this.end = 0;
  }

  /** Moves to the next record. Returns false if that record has not been fed in full. */
  next(): boolean {
    this.at = this.end;
    this.type = this.varint();
    const end = this.varint() + this.at;
    if (end > this.bytes.length) return false;
    this.end = end;
    return true;
  }

  get isDrained(): boolean {
    return this.end === this.bytes.length;
  }

  /** Returns where the skipped bytes start. */
  skip(length: number): number {
    if ((this.at += length) > this.end) throw brokenWorkbook('a record is too short');
    return this.at - length;
  }

  uint(length: number): number {
    return this.bytes.readUIntLE(this.skip(length), length);
  }

  double(): number {
    return this.bytes.readDoubleLE(this.skip(8));
  }

  take(length: number): Buffer {
    return this.bytes.subarray(this.skip(length), this.at);
  }

  text(): string {
    const length = this.uint(4);
    if (length === NO_TEXT) return '';
    const start = this.skip(2 * length);
    checkLimit('cellLength', length, 'A string');
    return this.bytes.toString('utf16le', start, this.at);
  }

  /** Seven bits to a byte, in up to four bytes. It may run past the bytes that were fed. */
  private varint(): number {
    let value = 0;
    for (let shift = 0, byte = 0x80; byte & 0x80 && shift < 28; shift += 7) {
      byte = this.bytes[this.at++] ?? 0;
      value |= (byte & 0x7f) << shift;
    }
    return value;
  }
}

/** Yields the one reader after each chunk of the member. */
export async function* recordsOf(member: ZipMember): AsyncGenerator<RecordReader> {
  const records = new RecordReader();
  for await (const chunk of member.bytes()) {
    records.feed(chunk);
    yield records;
  }
  if (!records.isDrained) throw brokenWorkbook(`${excerpt(member.name)} is cut short`);
}

/** Gives each record to the function for its type, if there is one. */
export async function eachRecord(
  member: ZipMember,
  visitors: Record<number, (record: RecordReader) => unknown>,
): Promise<void> {
  for await (const records of recordsOf(member)) while (records.next()) visitors[records.type]?.(records);
}
