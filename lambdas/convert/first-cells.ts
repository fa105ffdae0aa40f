import { csvRow } from '../table/csv-writer.ts';
import { Lines } from '../table/lines.ts';

/** V8 makes a string of this size cheaply, and the bytes stay in the processor's cache. */
const PIECE_BYTES = 64 * 1024;

/** Puts one cell before each line. All that it gives lies in the same buffers, and lasts until more is asked for. */
export class FirstCells {
  private bytes = Buffer.of();
  private starts = new Int32Array(0);

  *add(cell: string, lines: Lines): Iterable<Lines> {
    const prefix = Buffer.from(`${csvRow([cell])},`);
    const meanLength = prefix.length + (lines.startOf(lines.count) - lines.startOf(0)) / lines.count;
    const step = Math.max(128, Math.floor(PIECE_BYTES / meanLength));
    for (let row = 0; row < lines.count; row += step) yield this.prefixed(prefix, lines.slice(row, row + step));
  }

  private prefixed(prefix: Buffer, lines: Lines): Lines {
    const { count, width, starts: from } = lines;
    const [start, end] = [lines.startOf(0), lines.startOf(count)];
    const [length, cells] = [end - start + count * prefix.length, count * (width + 1)];
    if (this.bytes.length < length) this.bytes = Buffer.allocUnsafeSlow(2 * length);
    if (this.starts.length <= cells) this.starts = new Int32Array(2 * cells);
    const { bytes, starts } = this;
    // The lines wait at the end of the buffer, since a move within one buffer costs a fraction of a copy between two.
    const waiting = count * prefix.length - start;
    lines.bytes.copy(bytes, waiting + start, start, end);
    for (let row = 0, shift = -start, to = 0; row < count; row++) {
      const line = from[row * width] as number;
      starts[to++] = line + shift;
      for (let at = 0; at < prefix.length; at++) bytes[line + shift++] = prefix[at] as number;
      bytes.copyWithin(line + shift, waiting + line, waiting + (from[(row + 1) * width] as number));
      for (let at = row * width, last = at + width; at < last; at++) starts[to++] = (from[at] as number) + shift;
    }
    starts[cells] = length;
    return new Lines(bytes.subarray(0, length), starts.subarray(0, cells + 1), width + 1, lines.firstNumber);
  }
}
