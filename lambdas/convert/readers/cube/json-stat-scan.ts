// Reads JSON-stat once. The lists of values and statuses go to disk, and the rest becomes an object.
import { join } from 'node:path';
import { isDamage, messageOf } from '../../../errors.ts';
import { checkLimit } from '../../limits.ts';
import { type JsonListener, JsonStream } from '../json/stream.ts';
import { addMember, type Json, type JsonObject, MAX_JSON_DEPTH, textOf, tooDeep } from '../json/values.ts';
import { brokenFile } from '../reader.ts';
import { CellSpool, SpoolFile } from './cell-spool.ts';

export const brokenJsonStat = (cause: string): Error => brokenFile('JSON-stat', cause);

/** A dataset is the document, a member of a version 1 bundle, or an item of a collection. */
const CELLS_PATH = /^(?:\/(?!(?:dimension|extension|link|role|error)\/)[^/]*|(?:\/link\/item\/)+)?\/(?:value|status)$/;

const misplaced = (): Error => brokenJsonStat('a value or a status is no number, text or null');

class CubeScan implements JsonListener {
  document: unknown;
  /** How much text has come since the last value. */
  sinceValue = 0;
  /** The open lists and objects, each with its latest key. A list has an empty one. */
  private readonly frames: { value: Json[] | JsonObject; key: string }[] = [];
  /** While a `value` or a `status` is open. */
  private spool: CellSpool | undefined;
  private cell = 0;
  private lists = 0;
  private kept = 0;

  constructor(private readonly file: SpoolFile) {}

  takesWhole(): boolean {
    return false;
  }

  open(isList: boolean): void {
    if (this.spool) throw misplaced();
    const path = this.frames.map(({ key }) => encodeURIComponent(key.slice(0, 100).toWellFormed()));
    if (CELLS_PATH.test(`/${path.join('/')}`)) {
      checkLimit('sheets', ++this.lists / 2, 'The file');
      [this.spool, this.cell] = [new CellSpool(this.file, isList), 0];
      // The reader's schema tells a spool from JSON.
      return this.keep(this.spool as unknown as Json);
    }
    const value = isList ? [] : {};
    this.keep(value);
    if (this.frames.push({ value, key: '' }) > MAX_JSON_DEPTH) throw tooDeep('The file');
  }

  key(name: string): void {
    const frame = this.frames.at(-1);
    if (this.spool && !/^\d{1,15}$/.test(name)) throw misplaced();
    if (this.spool) this.cell = Number(name);
    else if (frame) this.count((frame.key = name));
  }

  value(value: Json): void {
    this.sinceValue = 0;
    if (!this.spool) return this.keep(value);
    if (typeof value === 'boolean') throw misplaced();
    const text = textOf(value);
    checkLimit('cellLength', text.length, 'A value');
    this.spool.add(this.cell++, text);
  }

  close(): void {
    this.sinceValue = 0;
    if (this.spool) this.spool.flush();
    else this.frames.pop();
    this.spool = undefined;
  }

  private keep(value: Json): void {
    const parent = this.frames.at(-1);
    this.count(typeof value === 'string' ? value : '');
    if (parent) addMember(parent.value, parent.key, value);
    else this.document = value;
  }

  private count(text: string): void {
    checkLimit('cubeMetadata', (this.kept += text.length + 8), 'The file');
  }
}

/** The document, in which each such list is a `CellSpool`. */
export async function scan(text: AsyncIterable<string>, scratch: string): Promise<unknown> {
  const cube = new CubeScan(new SpoolFile(join(scratch, 'cells.json')));
  const stream = new JsonStream(cube);
  const parsing = (action: () => void): void => {
    try {
      action();
    } catch (error) {
      throw isDamage(error) ? brokenJsonStat(messageOf(error).replace(/".*"/, 'text')) : error;
    }
  };
  for await (const chunk of text) {
    checkLimit('rowLength', (cube.sinceValue += chunk.length), 'A text');
    parsing(() => stream.write(chunk));
  }
  parsing(() => stream.end());
  return cube.document;
}
