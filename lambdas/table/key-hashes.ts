import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { TextHash } from './text-hash.ts';

/** One hash table for all keys would miss the processor's cache at every look. So each bucket is searched by itself. */
const BUCKETS = 256;
/** With this many hashes in each, the buckets take 16 MB. A bucket that is full goes to the disk as a block. */
const BLOCK_KEYS = 8192;

interface Bucket {
  /** Two for each key. */
  halves: Int32Array;
  used: number;
  /** The numbers of its blocks in the file. */
  blocks: number[];
}

const NO_HALVES = new Int32Array();

/** Most tables have no repeated key. Hashes of 64 bits prove that without DuckDB, whatever the table's size. */
export class KeyHashes {
  /** The cells of the key in hand. */
  readonly hash = new TextHash();
  private readonly taken = new Int32Array(2);
  private readonly buckets = Array.from({ length: BUCKETS }, (): Bucket => ({
    halves: NO_HALVES,
    used: 0,
    blocks: [],
  }));
  private readonly path: string;
  private readonly blockLength: number;
  private blocks = 0;

  constructor(scratch: string, blockKeys = BLOCK_KEYS) {
    this.path = join(scratch, `key-hashes-${randomUUID()}`);
    this.blockLength = 2 * blockKeys;
  }

  add(key: string[]): void {
    for (const cell of key) this.hash.add(cell);
    this.endKey();
  }

  /** For a caller that has given a key's cells to `hash` itself. */
  endKey(): void {
    const { taken } = this;
    this.hash.takeInto(taken);
    const bucket = this.buckets[(taken[0] ?? 0) >>> 24] as Bucket;
    if (bucket.used === bucket.halves.length) this.makeRoom(bucket);
    bucket.halves[bucket.used++] = taken[0] ?? 0;
    bucket.halves[bucket.used++] = taken[1] ?? 0;
  }

  /** False also when two keys only share a hash. */
  areAllDistinct(): boolean {
    const longest = Math.max(...this.buckets.map(({ blocks, used }) => blocks.length * this.blockLength + used));
    // Distinct keys fill the buckets evenly. Millions of rows with one key would not fit in memory.
    if (longest > 2 * (this.blocks / BUCKETS + 2) * this.blockLength) return false;
    const halves = new Int32Array(longest);
    const slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * longest + 1)));
    return this.buckets.every((bucket) => !hasRepeat(this.gather(bucket, halves), slots.fill(-1)));
  }

  private makeRoom(bucket: Bucket): void {
    const { halves, used, blocks } = bucket;
    if (used < this.blockLength) {
      bucket.halves = new Int32Array(Math.min(4 * used || 16, this.blockLength));
      bucket.halves.set(halves);
    } else {
      appendFileSync(this.path, new Uint8Array(halves.buffer));
      blocks.push(this.blocks++);
      bucket.used = 0;
    }
  }

  /** All of a bucket's hashes, at the start of `into`. */
  private gather({ halves, used, blocks }: Bucket, into: Int32Array): Int32Array {
    if (blocks.length === 0) return halves.subarray(0, used);
    const bytes = this.blockLength * into.BYTES_PER_ELEMENT;
    const file = openSync(this.path, 'r');
    try {
      for (const [at, block] of blocks.entries()) readSync(file, into, at * bytes, bytes, block * bytes);
    } finally {
      closeSync(file);
    }
    const read = blocks.length * this.blockLength;
    into.set(halves.subarray(0, used), read);
    return into.subarray(0, read + used);
  }
}

/** `slots` is an empty hash table, which takes the places of the hashes. */
function hasRepeat(halves: Int32Array, slots: Int32Array): boolean {
  const mask = slots.length - 1;
  for (let at = 0; at < halves.length; at += 2) {
    let slot = (halves[at + 1] ?? 0) & mask;
    for (let other; (other = slots[slot] ?? -1) !== -1; slot = (slot + 1) & mask)
      if (halves[other] === halves[at] && halves[other + 1] === halves[at + 1]) return true;
    slots[slot] = at;
  }
  return false;
}
