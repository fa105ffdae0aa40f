// The cases of an SPSS system file, out of their compression.
import { inflateSync } from 'node:zlib';
import { type Chunks, piecesOf } from '../../../disk.ts';
import { checkExpansion, checkLimit } from '../../limits.ts';
import type { ReadSettings } from '../reader.ts';
import { bytesAt } from './cases.ts';
import type { Cursor } from './cursor.ts';
import { SLOT, type SpssDictionary } from './spss-dictionary.ts';

const [NONE, BYTECODE, ZLIB] = [0, 1, 2];

/** `file` is at the end of the dictionary. */
export function spssData(path: string, file: Cursor, dictionary: SpssDictionary, settings: ReadSettings): () => Chunks {
  const { compression, width, cases } = dictionary;
  if (![NONE, BYTECODE, ZLIB].includes(compression)) throw file.broken('its compression is of no known kind');
  const start = file.at;
  const blocks = compression === ZLIB ? readBlockList(file) : undefined;
  function packed(): Chunks {
    if (!blocks) return bytesAt(path, start, file.size - start, settings);
    const size = blocks.reduce((sum, block) => sum + block.size, 0);
    return settings.limits?.paced(inflated(blocks, file), size) ?? inflated(blocks, file);
  }

  // As in SPSS itself, whatever follows the stated number of cases is slack.
  return async function* () {
    const wanted = (cases ?? Infinity) * width;
    let length = 0;
    for await (const chunk of compression === NONE ? packed() : expanded(packed(), dictionary, file)) {
      yield chunk.subarray(0, Math.min(chunk.length, wanted - length));
      if ((length += chunk.length) >= wanted) return;
    }
    if (cases !== undefined) throw file.broken(`it holds ${Math.floor(length / width)} of its ${cases} cases`);
    if (length % width !== 0) throw file.broken('its last case is not whole');
  };
}

interface Block {
  start: number;
  size: number;
  packedSize: number;
}

/** A .zsav lists its blocks at its end. */
function readBlockList(file: Cursor): Block[] {
  file.skip(8);
  file.at = file.uint(8);
  // The bias again, a zero, and the size of a full block.
  file.skip(20);
  const list = file.over(file.take(24 * file.uint(4)));
  const blocks: Block[] = [];
  for (let total = 0; !list.isAtEnd;) {
    list.skip(8);
    const block = { start: list.uint(8), size: list.uint(4), packedSize: list.uint(4) };
    checkLimit('recordBytes', block.size, 'The file');
    checkExpansion((total += block.size), file.size, 'The file');
    blocks.push(block);
  }
  return blocks;
}

async function* inflated(blocks: Block[], file: Cursor): AsyncGenerator<Uint8Array> {
  for (const { start, size, packedSize } of blocks) {
    file.at = start;
    const packed = file.take(packedSize);
    let block: Buffer;
    try {
      block = inflateSync(packed, { maxOutputLength: size || 1 });
    } catch {
      throw file.broken('a block of cases cannot be unpacked');
    }
    yield block;
  }
}

const CODE = { padding: 0, end: 252, literal: 253, spaces: 254, missing: 255 };

/** The slot that each code stands for. A code up to 251 is a whole number plus the bias. */
function slotsOfCodes({ bias, systemMissing }: SpssDictionary, isLittleEndian: boolean): DataView {
  const slots = new DataView(new Uint8Array(256 * SLOT).fill(0x20).buffer);
  for (let code = 1; code < CODE.end; code++) slots.setFloat64(code * SLOT, code - bias, isLittleEndian);
  slots.setFloat64(CODE.missing * SLOT, systemMissing, isLittleEndian);
  return slots;
}

/** Bytecode is groups of eight codes. After each group come the slots that its codes could not stand for. */
async function* expanded(chunks: Chunks, dictionary: SpssDictionary, file: Cursor): AsyncGenerator<Uint8Array> {
  const known = slotsOfCodes(dictionary, file.isLittleEndian);
  let rest = Buffer.of();
  for await (const chunk of chunks) {
    for (const piece of piecesOf(chunk)) {
      const input = Buffer.concat([rest, piece]);
      const { slots, used, hasEnded } = expandGroups(input, known);
      yield slots;
      if (hasEnded) return;
      rest = input.subarray(used);
    }
  }
  if (rest.length > 0) throw file.broken('its last case is not whole');
}

/** Expands as many whole groups as the input holds. */
function expandGroups(input: Buffer, known: DataView): { slots: Uint8Array; used: number; hasEnded: boolean } {
  const source = new DataView(input.buffer, input.byteOffset, input.length);
  const output = new DataView(new ArrayBuffer(input.length * SLOT));
  let [used, length, hasEnded] = [0, 0, false];
  while (!hasEnded && used + SLOT <= input.length) {
    let [literal, end] = [used + SLOT, length];
    for (let at = used; at < used + SLOT && !hasEnded; at++) {
      const code = source.getUint8(at);
      hasEnded = code === CODE.end;
      if (code === CODE.padding || hasEnded) continue;
      const isLiteral = code === CODE.literal;
      if (isLiteral && (literal += SLOT) > input.length)
        return { slots: new Uint8Array(output.buffer, 0, length), used, hasEnded };
      const from = isLiteral ? source : known;
      const start = isLiteral ? literal - SLOT : code * SLOT;
      output.setInt32(end, from.getInt32(start));
      output.setInt32(end + 4, from.getInt32(start + 4));
      end += SLOT;
    }
    [used, length] = [literal, end];
  }
  return { slots: new Uint8Array(output.buffer, 0, length), used, hasEnded };
}
