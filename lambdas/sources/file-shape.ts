import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { codeOf } from '../errors.ts';
import { decodedBody } from '../http/body.ts';
import type { LocalFile } from '../lake/files.ts';
import { type FileFormat, isText } from '../table/formats.ts';

// A quick look at a download, to decide whether to ask for it again. Convert alone decides whether it can be read.

/** What a file's own format says of its end. Plain text says nothing. */
export type Ending = 'whole' | 'broken' | 'unknown';

/** A ZIP's last record may be followed by a comment of 65,535 bytes. */
const TAIL_BYTES = 65_557;

export const startOf = (file: LocalFile): Promise<Buffer> => buffer(createReadStream(file.path, { end: 16_383 }));

const textOf = (start: Buffer): string => start.toString().trimStart();

export async function endingOf(file: LocalFile, expected: FileFormat): Promise<Ending> {
  const start = await startOf(file);
  const mark = start.toString('latin1', 0, 4);
  const tail = (): Promise<Buffer> =>
    buffer(createReadStream(file.path, { start: Math.max(0, file.bytes - TAIL_BYTES) }));
  if (mark === 'PK\x03\x04') return zipEnding(await tail(), file.bytes);
  if (mark.startsWith('\x1f\x8b\x08')) return gzipEnding(file);
  if (mark === 'PAR1' && expected === 'parquet')
    return file.bytes >= 12 && (await tail()).toString('latin1').endsWith(mark) ? 'whole' : 'broken';
  if (expected === 'json' && /^[[{]/.test(textOf(start))) return jsonEnding(file);
  if (expected === 'html' && /<\/html>\s*$/i.test((await tail()).toString('latin1'))) return 'whole';
  return 'unknown';
}

function zipEnding(tail: Buffer, size: number): Ending {
  const at = tail.lastIndexOf('PK\x05\x06', undefined, 'latin1');
  if (at < 0 || at + 22 > tail.length) return 'broken';
  // The record of a ZIP that is stored inside this one gives other offsets, and so does that of a ZIP64.
  const directoryEnd = tail.readUInt32LE(at + 16) + tail.readUInt32LE(at + 12);
  return directoryEnd === size - tail.length + at ? 'whole' : 'unknown';
}

async function gzipEnding({ path }: LocalFile): Promise<Ending> {
  const limit = { bytes: Infinity, description: '' };
  try {
    for await (const _ of decodedBody(createReadStream(path), { 'content-encoding': 'gzip' }, limit, ''));
    return 'whole';
  } catch (error) {
    if (codeOf(error) === 'cut_body') return 'broken';
    if (codeOf(error) === 'too_large') return 'unknown';
    throw error;
  }
}

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** Only brackets are counted, which takes a fraction of the time that parsing would. */
async function jsonEnding({ path }: LocalFile): Promise<Ending> {
  let [depth, documents, inString, isEscaped] = [0, 0, false, false];
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    for (const byte of chunk) {
      if (isEscaped) isEscaped = false;
      else if (byte === QUOTE) inString = !inString;
      else if (inString) isEscaped = byte === BACKSLASH;
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth += 1;
      else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && (depth -= 1) === 0) documents += 1;
    }
  }
  if (depth !== 0 || inString) return 'broken';
  // Several documents are JSON lines, which may be cut between any two.
  return documents === 1 ? 'whole' : 'unknown';
}

/** What a struggling server sent in the file's place, if the start shows that. */
export function substituteIn(start: Buffer, expected: FileFormat): string | undefined {
  const text = textOf(start);
  if (text === '') return 'an empty body';
  if (/^<(!doctype|\?xml|html|head|body|h1|br|p>|b>)/i.test(text))
    return expected === 'html' ? undefined : 'a web page';
  const expectsJson = expected === 'json' || expected === 'jsonl';
  if (expectsJson && /^[[{]/.test(text)) return undefined;
  if (/^\{\s*"[^"\n]*"\s*:/.test(text)) return 'JSON';
  // Archives and binary formats have a NUL or another control character within their first bytes.
  const isPlainText = !/[^\P{Cc}\t\n\r]/u.test(text.slice(0, 100));
  if (!isPlainText) return undefined;
  if (expectsJson || !isText(expected) || expected.endsWith('_in_zip')) return 'plain text';
  return isErrorMessage(text.trimEnd()) ? 'an error message' : undefined;
}

/** One line of prose. A header without rows has no space after its delimiters. */
const isErrorMessage = (text: string): boolean =>
  !/[\n\r\t]|[,;|]\S/.test(text) &&
  /\b(error|exception|failed|unavailable|timed? ?out|try again|too many|maintenance|busy|bad gateway)\b/i.test(text);
