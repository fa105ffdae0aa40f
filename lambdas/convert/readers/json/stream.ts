// Reads JSON that comes in chunks, with the parser that also reads an API's pages.
import { LosslessNumber } from 'lossless-json';
import { detached } from '../../../text.ts';
import {
  CLOSE_LIST,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  OPEN_LIST,
  OPEN_OBJECT,
  Parser,
  QUOTE,
  UNEXPECTED,
} from './quick-parse.ts';
import type { Json } from './types.ts';

/** Hears of each list, object, key and value of the text, in order. */
export interface JsonListener {
  /** Whether the list or object that starts here may go to `value` in one piece, which is much quicker. It may still be opened. */
  takesWhole(isList: boolean): boolean;
  open(isList: boolean): void;
  key(name: string): void;
  value(value: Json): void;
  close(): void;
}

/** A fault this near the end of a chunk may only be a cut, as in `fals`. */
const LONGEST_WORD = 'false'.length;

const BYTE_ORDER_MARK = 0xfeff;

const MAY_END_STRING = /^\\*"|(?<!\\)(?:\\\\)*"/;

export class JsonStream extends Parser {
  /** The closing bracket of each list and object that is open. */
  private readonly closers: number[] = [];
  private due: 'value' | 'key' | 'colon' | 'comma' | 'nothing' = 'value';
  /** How many characters came before `text`. */
  private offset = 0;
  private mayClose = false;
  private hasEnded = false;
  private hasValue = false;

  /** With `isSequence`, one value may follow another, as in JSON Lines. */
  constructor(
    private readonly listener: JsonListener,
    private readonly isSequence = false,
  ) {
    super('');
  }

  write(chunk: string): void {
    const isInString = this.text.startsWith('"', this.at);
    this.offset += this.at;
    // A joined string is flat, and so quicker to read than a sum.
    [this.text, this.at] = [[this.text.slice(this.at), chunk].join(''), 0];
    // A long string is not scanned again for each chunk.
    if (!isInString || MAY_END_STRING.test(chunk)) this.readOn();
  }

  end(): void {
    this.hasEnded = true;
    this.readOn();
    if (this.closers.length > 0 || !this.hasValue) throw new SyntaxError('it ends early');
  }

  private readOn(): void {
    try {
      while (this.step());
    } catch (error) {
      throw error === UNEXPECTED ? new SyntaxError(`Unexpected text at character ${this.offset + this.at + 1}`) : error;
    }
  }

  /** Reads one token, or one whole value. False when that takes more text. */
  private step(): boolean {
    const code = this.peek();
    if (code === -1) return false;
    const { due, listener } = this;
    const closer = this.closers.at(-1);
    // Files that were joined may each bring a byte order mark.
    if (code === BYTE_ORDER_MARK && closer === undefined) this.at++;
    else if (code === closer && this.mayClose) {
      this.at++;
      this.closers.pop();
      this.afterValue();
      listener.close();
    } else if (due === 'comma' || due === 'colon') {
      this.expect(this.takes(due === 'comma' ? COMMA : COLON));
      this.due = due === 'comma' && closer === CLOSE_OBJECT ? 'key' : 'value';
      this.mayClose = false;
    } else if (due === 'key') return this.readKey();
    else {
      this.expect(due === 'value');
      if (code !== OPEN_LIST && code !== OPEN_OBJECT) return this.readScalar();
      this.readContainer(code === OPEN_LIST);
    }
    return true;
  }

  private readKey(): boolean {
    this.expect(this.peek() === QUOTE);
    const name = this.scalar();
    if (typeof name !== 'string') return false;
    [this.due, this.mayClose] = ['colon', false];
    this.listener.key(name);
    return true;
  }

  private readScalar(): boolean {
    const value = this.scalar();
    if (value === undefined) return false;
    this.afterValue();
    this.listener.value(value);
    return true;
  }

  /** Takes a list or an object whole if it can. If the chunk cuts it or it has a fault, it is read token by token. */
  private readContainer(isList: boolean): void {
    const whole = this.listener.takesWhole(isList) ? this.valueIfSound(this.closers.length) : undefined;
    if (whole !== undefined) {
      this.afterValue();
      return this.listener.value(whole);
    }
    this.at++;
    this.closers.push(isList ? CLOSE_LIST : CLOSE_OBJECT);
    [this.due, this.mayClose] = [isList ? 'value' : 'key', true];
    this.listener.open(isList);
  }

  /** Undefined if the chunk may have cut it. A listener may keep it without keeping the chunk. */
  private scalar(): Json | undefined {
    const { at: start, text, hasEnded } = this;
    try {
      const value = this.value();
      if (typeof value === 'string') return detached(value);
      if (!(value instanceof LosslessNumber)) return value;
      if (hasEnded || this.at < text.length) return Object.assign(value, { value: detached(value.value) });
    } catch (error) {
      if (hasEnded && this.at >= text.length) throw new SyntaxError('it ends early');
      if (hasEnded || text.length - this.at >= LONGEST_WORD) throw error;
    }
    this.at = start;
    return undefined;
  }

  private afterValue(): void {
    this.due = this.closers.length > 0 ? 'comma' : this.isSequence ? 'value' : 'nothing';
    this.mayClose = this.hasValue = true;
  }
}
