import { LosslessNumber } from 'lossless-json';
import { type Json, type JsonObject, MAX_JSON_DEPTH } from './types.ts';

const SPACE = 0x20;
export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
export const CLOSE_LIST = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;

/** Made once, since each chunk of a file ends in such a fault. */
export const UNEXPECTED = new SyntaxError('Unexpected text');

const oneOf = (characters: string): Uint8Array =>
  Uint8Array.from({ length: 0x80 }, (_, code) => Number(characters.includes(String.fromCharCode(code))));
const IS_SPACE = oneOf(' \t\r\n');
const IS_IN_NUMBER = oneOf('0123456789+-.eE');

/**
 * The value that lossless-json would give, several times sooner: that library builds each string a character at a time.
 * Undefined for a fault, a repeated key, the key __proto__ and deep nesting. The library deals with those.
 */
export function quickParse(text: string): Json | undefined {
  return new Parser(text).whole();
}

export class Parser {
  protected at = 0;
  /** The first keys of the last object at each depth. Records repeat theirs, which then need no new string and no check. */
  private readonly keysByDepth: string[][] = [];
  private depth = 0;

  constructor(protected text: string) {}

  whole(): Json | undefined {
    const value = this.valueIfSound(0);
    return this.peek() === -1 ? value : undefined;
  }

  /** Reads a value that lies within `depth` others, or else nothing. */
  protected valueIfSound(depth: number): Json | undefined {
    const start = this.at;
    this.depth = depth;
    try {
      return this.value();
    } catch {
      this.at = start;
      return undefined;
    }
  }

  protected value(): Json {
    const code = this.peek();
    if (code === QUOTE) return this.string();
    if (code === OPEN_OBJECT) return this.object();
    if (code === OPEN_LIST) return this.list();
    if (IS_IN_NUMBER[code] === 1) return this.number();
    if (this.skips('null')) return null;
    if (this.skips('true')) return true;
    this.expect(this.skips('false'));
    return false;
  }

  private object(): JsonObject {
    const object: JsonObject = {};
    this.at++;
    this.expect(this.depth < MAX_JSON_DEPTH);
    if (this.takes(CLOSE_OBJECT)) return object;
    const keys = (this.keysByDepth[this.depth++] ??= []);
    let count = 0;
    do {
      this.expect(this.peek() === QUOTE);
      let key = keys[count++];
      if (key === undefined || !this.skipsString(key)) {
        const start = this.at;
        key = this.string();
        this.expect(key !== '__proto__' && !Object.hasOwn(object, key));
        // The keys remembered after this place could repeat the new key, so they are forgotten.
        // A key with an escape is not remembered, since its text differs from its value.
        keys.length = Math.min(keys.length, count - 1);
        if (keys.length === count - 1 && this.at - start === key.length + 2) keys.push(key);
      }
      this.expect(this.takes(COLON));
      object[key] = this.value();
    } while (this.takes(COMMA));
    this.depth--;
    this.expect(this.takes(CLOSE_OBJECT));
    return object;
  }

  private list(): Json[] {
    const list: Json[] = [];
    this.at++;
    this.expect(this.depth < MAX_JSON_DEPTH);
    if (this.takes(CLOSE_LIST)) return list;
    this.depth++;
    do list.push(this.value());
    while (this.takes(COMMA));
    this.depth--;
    this.expect(this.takes(CLOSE_LIST));
    return list;
  }

  private skipsString(known: string): boolean {
    const { text } = this;
    const end = this.at + 1 + known.length;
    // Comparing a slice is quicker than startsWith, or a loop.
    if (end >= text.length || text.charCodeAt(end) !== QUOTE || text.slice(this.at + 1, end) !== known) return false;
    this.at = end + 1;
    return true;
  }

  private string(): string {
    const { text, at: start } = this;
    let hasEscape = false;
    let at = start + 1;
    // One read past the end would make V8 give up its quick charCodeAt.
    for (let code; (code = at < text.length ? text.charCodeAt(at) : 0) !== QUOTE; at++) {
      if (code < SPACE) {
        this.at = at;
        throw UNEXPECTED;
      }
      if (code !== BACKSLASH) continue;
      hasEscape = true;
      at++;
    }
    this.at = at + 1;
    return hasEscape ? (JSON.parse(text.slice(start, at + 1)) as string) : text.slice(start + 1, at);
  }

  /** LosslessNumber's constructor refuses a malformed number. */
  private number(): LosslessNumber {
    const { text, at: start } = this;
    let at = start;
    while (at < text.length && IS_IN_NUMBER[text.charCodeAt(at)] === 1) at++;
    this.at = at;
    return new LosslessNumber(text.slice(start, at));
  }

  /** The next character that is not white space, or -1 at the end. */
  protected peek(): number {
    for (const { text } = this; this.at < text.length; this.at++) {
      const code = text.charCodeAt(this.at);
      if (code > SPACE || IS_SPACE[code] !== 1) return code;
    }
    return -1;
  }

  protected takes(code: number): boolean {
    if (this.peek() !== code) return false;
    this.at++;
    return true;
  }

  private skips(word: string): boolean {
    if (!this.text.startsWith(word, this.at)) return false;
    this.at += word.length;
    return true;
  }

  protected expect(condition: boolean): void {
    if (!condition) throw UNEXPECTED;
  }
}
