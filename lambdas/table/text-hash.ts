/**
 * A quick 53-bit hash of a sequence of texts, for telling whether they have been seen before. It is no defence against
 * a chosen collision. SHA-256 would need them joined and encoded first, which takes several times as long.
 */
export class TextHash {
  // A typed array, since V8 would box a field that holds all 32 bits.
  private readonly lanes = new Int32Array(2);

  add(text: string): void {
    const { lanes } = this;
    const { length } = text;
    let high = lanes[0] ?? 0;
    let low = lanes[1] ?? 0;
    // Past the end comes the length, which keeps "ab", "c" apart from "a", "bc".
    for (let at = 0; at <= length; at++) {
      const code = at < length ? text.charCodeAt(at) : ~length;
      high = Math.imul(high ^ code, 0x9e3779b1);
      high ^= high >>> 15;
      low = Math.imul(low + code, 0x85ebca6b);
      low ^= low >>> 13;
    }
    lanes[0] = high;
    lanes[1] = low;
  }

  /**
   * Adds a text that has not been decoded. Its hash differs from the one that `add` would give. Four bytes are read at
   * once, so `bytes` must go on for four past `end`.
   */
  addBytes(bytes: DataView, start: number, end: number): void {
    const { lanes } = this;
    let high = (lanes[0] ?? 0) + end - start;
    let low = (lanes[1] ?? 0) ^ (end - start);
    for (let at = start; at <= end; at += 4) {
      const word = bytes.getInt32(at, true) & (end - at < 4 ? ~(-1 << (8 * (end - at))) : -1);
      high = mixed(mixed(high, 0x9e3779b1) ^ word, 0x9e3779b1);
      low = mixed(mixed(low, 0x85ebca6b) + word, 0x85ebca6b);
    }
    lanes[0] = high;
    lanes[1] = low;
  }

  /** Like `take`, with all 64 bits. */
  takeInto(halves: Int32Array): void {
    const { lanes } = this;
    halves[0] = lanes[0] ?? 0;
    halves[1] = lanes[1] ?? 0;
    lanes[0] = lanes[1] = 0;
  }

  /** The hash of what was added. The next text starts a new sequence. */
  take(): number {
    const { lanes } = this;
    const hash = ((lanes[0] ?? 0) >>> 11) * 2 ** 32 + ((lanes[1] ?? 0) >>> 0);
    lanes[0] = lanes[1] = 0;
    return hash;
  }
}

function mixed(value: number, factor: number): number {
  const product = Math.imul(value, factor);
  return product ^ (product >>> 15);
}
