// Finds secrets in text and in bytes, however a server has spelt them. Bytes are read as Latin-1, one for one.
import type { Chunks } from '../disk.ts';
import { configError } from '../errors.ts';
import { isOrdinary, MIN_UNMISTAKABLE_LENGTH } from './secret-shapes.ts';

/** Safe inside a URL, a JSON string and a header alike. */
export const MASK = 'REDACTED';

/** Room for one character of a secret, escaped several times over. */
const MAX_SPELLING_LENGTH = 40;

const HTML_NAMES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

/** What stands before an echo of the request, as in `key=` or `"token": "`. A field that is named `key` may be data. */
const LABEL = /(?:key(?:=|%3D)|(?:api[-_]?key|token|secret|password|authorization|bearer)(?:%3D|[\\"'\s=:]{1,6}))$/i;
const LABEL_LENGTH = 40;

/** Secrets as they are plain, URL-encoded, JSON-escaped or HTML-escaped, in any mix, and in UTF-16. */
export class SecretSearch {
  /** Only a secret that is an ordinary word fills a group. */
  private readonly pattern: RegExp;
  private readonly longestMatch: number;

  constructor(secrets: string[]) {
    const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
    this.pattern = RegExp(longestFirst.map(patternOf).join('|'), 'g');
    this.longestMatch = MAX_SPELLING_LENGTH * (longestFirst[0]?.length ?? 0);
  }

  /** For text that holds no data, so that even an ordinary word may be masked. */
  text(text: string): string {
    return text.replace(this.pattern, (found) => maskFor(found));
  }

  /** For text that may hold data. It throws `ordinary_secret` rather than change what may be a cell. */
  data(text: string): string {
    return this.masked(text, 0, text.length, false).out;
  }

  async isIn(chunks: Chunks): Promise<boolean> {
    let text = '';
    for await (const chunk of chunks) {
      text = text.slice(-this.longestMatch) + latin1(chunk);
      if (text.search(this.pattern) >= 0) return true;
    }
    return false;
  }

  /** As `data`, for a body of any size, wherever its chunks are cut. `keepsLength` is for a format in which every byte has its place. */
  async *stream(chunks: Chunks, keepsLength: boolean): Chunks {
    let [text, from] = ['', 0];
    // The last bytes wait for the next chunk, and a few that have gone out stay as the context of the next secret.
    const release = (limit: number): Uint8Array => {
      const { out, end } = this.masked(text, from, limit, keepsLength);
      [text, from] = [text.slice(Math.max(0, end - LABEL_LENGTH)), Math.min(LABEL_LENGTH, end)];
      return Buffer.from(out, 'latin1');
    };
    for await (const chunk of chunks) {
      text += latin1(chunk);
      yield release(text.length - this.longestMatch);
    }
    yield release(text.length);
  }

  /** The text from `from` to `end`, with the secrets that start before `limit` masked. */
  private masked(text: string, from: number, limit: number, keepsLength: boolean): { out: string; end: number } {
    const { pattern } = this;
    let out = '';
    pattern.lastIndex = from;
    for (let match; (match = pattern.exec(text)) && match.index < limit; from = pattern.lastIndex) {
      const before = text.slice(Math.max(0, match.index - LABEL_LENGTH), match.index).replaceAll('\0', '');
      if (match.slice(1).some(Boolean) && !LABEL.test(before)) throw ordinarySecret();
      out += text.slice(from, match.index) + maskFor(match[0], keepsLength);
    }
    const end = Math.max(from, limit);
    return { out: out + text.slice(from, end), end };
  }
}

const ordinarySecret = (): Error =>
  configError(
    'ordinary_secret',
    "The entry's secret is short or an ordinary word, and the response holds the same text. Masking that could change data, so the response was not stored. Use a longer, random key. If the key is public, write it under query or headers in place of auth.",
  );

const latin1 = (chunk: Uint8Array): string =>
  Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).toString('latin1');

function maskFor(found: string, keepsLength = false): string {
  const gap = found.includes('\0') ? '\0' : '';
  const length = keepsLength ? Math.ceil(found.length / (gap.length + 1)) : MASK.length;
  return MASK.padEnd(length).slice(0, length).split('').join(gap);
}

function patternOf(secret: string): string {
  const narrow = Array.from(secret, spellings).join('');
  const forms = [secret, encodeURIComponent(secret.toWellFormed()), secret.replaceAll('/', '\\/')];
  // Without its last NUL, little-endian UTF-16 of Latin text is found in big-endian text too.
  const inUtf16 = (form: string): string => Buffer.from(form, 'utf16le').toString('latin1').replace(/\0$/, '');
  const wide = [...new Set(forms)].map((form) => literal([...Buffer.from(inUtf16(form), 'latin1')])).join('|');
  // A short secret could be part of any word, so it is sought only where it stands alone.
  const isShort = secret.length < MIN_UNMISTAKABLE_LENGTH;
  const pattern = isShort ? `(?<!\\w\\0?)(?:${narrow}|${wide})(?!\\0?\\w)` : `${narrow}|${wide}`;
  return isOrdinary(secret) ? `(${pattern})` : pattern;
}

function spellings(character: string): string {
  if (/[A-Za-z0-9]/.test(character)) return character;
  const utf8 = [...Buffer.from(character)];
  const units = character.split('').map((unit) => unit.charCodeAt(0));
  const codePoint = character.codePointAt(0) ?? 0;
  const forms = [
    utf8.map((byte) => `%(?:25)*${hex(byte, 2)}`).join(''),
    units.map((unit) => `\\\\+u${hex(unit, 4)}`).join(''),
    `&#(?:0*${codePoint}|x0*${hex(codePoint, 1)});`,
    ...(character in HTML_NAMES ? [`&${HTML_NAMES[character]};`] : []),
    ...('/"\\'.includes(character) ? [`\\\\+${literal(units)}`] : []),
    // A server may decode a plus as a space, or encode a space as a plus.
    ...('+ '.includes(character) ? ['[+ ]', '%20'] : []),
    literal(utf8),
    literal(units),
  ];
  return `(?:${[...new Set(forms)].join('|')})`;
}

const literal = (codes: number[]): string => codes.map((code) => `\\u${code.toString(16).padStart(4, '0')}`).join('');

/** Matches the hexadecimal digits in either case. */
const hex = (code: number, width: number): string =>
  code
    .toString(16)
    .padStart(width, '0')
    .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
