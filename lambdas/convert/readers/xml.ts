import { excerpt } from '../../text.ts';
import { decode, joined } from './decode.ts';
import { checkLimit, LIMITS } from '../limits.ts';
import type { ZipMember } from '../containers/zip.ts';
import { brokenWorkbook } from './workbook.ts';

const [BANG, DOUBLE_QUOTE, QUOTE, SLASH, COLON, GREATER, QUESTION] = [0x21, 0x22, 0x27, 0x2f, 0x3a, 0x3e, 0x3f];
const SPACE = 0x20;
const LONG_ELEMENT = 100_000;
const ATTRIBUTE = /\s(?:[^\s=:]+:)?([^\s=:]+)\s*=\s*(?:"([^"]*)"|'([^']*)')/y;

/** Pulls the tags of a workbook's XML from chunks of text. Namespace prefixes are dropped, and nothing is fetched. */
export class XmlReader {
  source = '';
  /** Just after the current tag. */
  at = 0;
  name = '';
  /** An empty element, such as <c/>, both opens and closes. */
  opens = false;
  closes = false;

  protected attributesStart = 0;
  protected textStart = 0;
  /** At the current tag's `<`. */
  protected textEnd = 0;
  /** Text before a comment or in a CDATA section, since the last tag. */
  protected earlierText = '';
  /** Chunks that are not yet in `source`. */
  private waiting = '';

  /** The last chunk must be empty, as the last one from `xmlText` is. */
  feed(chunk: string): void {
    const unread = this.source.length - this.at;
    checkLimit('rowLength', unread, 'An XML element');
    this.waiting += chunk;
    // Copying a long element again for every chunk can fill the heap, so chunks wait until they would double it.
    const room = Math.min(unread, LIMITS.rowLength.max - unread);
    if (chunk !== '' && unread > LONG_ELEMENT && this.waiting.length < room) return;
    this.source = joined(this.source.slice(this.at), this.waiting);
    this.waiting = '';
    this.at = 0;
  }

  /** Moves to the next tag. Returns false if that tag has not been fed in full. */
  next(): boolean {
    if (this.waiting !== '') return false;
    const { source } = this;
    let earlierText = '';
    for (let from = this.at; ;) {
      const start = source.indexOf('<', from);
      if (start === -1) return false;
      const first = source.charCodeAt(start + 1);
      if (first !== BANG && first !== QUESTION) {
        this.earlierText = earlierText;
        this.textStart = from;
        this.textEnd = start;
        return this.readTag(start);
      }
      if (source.startsWith('<!DOCTYPE', start)) {
        if ((from = this.readDoctype(start)) === -1) return false;
        continue;
      }
      const isCdata = source.startsWith('<![CDATA[', start);
      const closer = isCdata ? ']]>' : first === BANG ? '-->' : '?>';
      const end = source.indexOf(closer, start + 2);
      if (end === -1) return false;
      earlierText += this.unescaped(source.slice(from, start)) + (isCdata ? source.slice(start + 9, end) : '');
      from = end + closer.length;
    }
  }

  /** The text between the previous tag and this one. */
  text(): string {
    return this.earlierText + this.unescaped(this.source.slice(this.textStart, this.textEnd));
  }

  attribute(name: string): string | undefined {
    for (let match = this.attributeAt(this.attributesStart); match; match = this.attributeAt(ATTRIBUTE.lastIndex)) {
      if (match[1] === name && !isNamespace(match)) return this.valueIn(match);
    }
    return undefined;
  }

  /** Quicker than asking for several. Of two with one name in different namespaces, the first counts. */
  attributes(): Map<string, string> {
    const found = new Map<string, string>();
    for (let match = this.attributeAt(this.attributesStart); match; match = this.attributeAt(ATTRIBUTE.lastIndex)) {
      const name = match[1] ?? '';
      if (!found.has(name) && !isNamespace(match)) found.set(name, this.valueIn(match));
    }
    return found;
  }

  isTrue(attribute: string, ifAbsent = false): boolean {
    const value = this.attribute(attribute);
    return value === undefined ? ifAbsent : value === '1' || value === 'true';
  }

  /** Returns where the declaration ends, or -1 if it has not been fed in full. */
  protected readDoctype(_start: number): number {
    throw brokenWorkbook('its XML declares a document type');
  }

  /** The text of an entity that XML itself does not define. */
  protected entity(name: string): string {
    throw brokenWorkbook(`its XML has the unknown entity ${excerpt(`&${name};`, 20)}`);
  }

  protected unescaped(raw: string): string {
    if (!raw.includes('&') && !raw.includes('\r')) return raw;
    return raw.replace(/\r\n?/g, '\n').replace(/&(#\d+|#x[\da-fA-F]+|\w[\w.-]*);/g, (_, name: string) => {
      const code = name.startsWith('#') ? Number(`0${name.slice(1)}`) : NaN;
      return code <= 0x10ffff ? String.fromCodePoint(code) : (ENTITIES.get(name) ?? this.entity(name));
    });
  }

  private valueIn(attribute: RegExpExecArray): string {
    return this.unescaped(attribute[2] ?? attribute[3] ?? '');
  }

  private attributeAt(start: number): RegExpExecArray | null {
    let at = start;
    while (this.source.charCodeAt(at + 1) <= SPACE) at++;
    ATTRIBUTE.lastIndex = at;
    return ATTRIBUTE.exec(this.source);
  }

  private readTag(start: number): boolean {
    const { source } = this;
    const { length } = source;
    const isEndTag = source.charCodeAt(start + 1) === SLASH;
    let nameStart = start + (isEndTag ? 2 : 1);
    let at = nameStart;
    let code = 0;
    for (; at < length && (code = source.charCodeAt(at)) > SPACE && code !== GREATER && code !== SLASH; at++) {
      if (code === COLON) nameStart = at + 1;
    }
    const nameEnd = at;
    for (let quote = 0; at < length && ((code = source.charCodeAt(at)) !== GREATER || quote !== 0); at++) {
      if (code === quote) quote = 0;
      else if (quote === 0 && (code === DOUBLE_QUOTE || code === QUOTE)) quote = code;
    }
    if (at >= length) return false;
    this.name = source.slice(nameStart, nameEnd);
    this.opens = !isEndTag;
    this.closes = isEndTag || source.charCodeAt(at - 1) === SLASH;
    this.attributesStart = nameEnd;
    this.at = at + 1;
    return true;
  }
}

const isNamespace = (attribute: RegExpExecArray): boolean => attribute[0].startsWith('xmlns:', 1);

const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }));

/** The text of a member, which the format allows in UTF-8 or, after a byte order mark, in UTF-16. */
export const xmlText = (member: ZipMember): AsyncGenerator<string> =>
  decode(member.bytes(), 'utf-8', (encoding) => brokenWorkbook(`${excerpt(member.name)} is not ${encoding} text`));

/** Visits every tag of a member whose values are kept in memory. */
export async function eachTag(member: ZipMember, visit: (xml: XmlReader) => void): Promise<void> {
  checkLimit('workbookMemberBytes', member.size, excerpt(member.name));
  await streamTags(member, visit);
}

export async function streamTags(member: ZipMember, visit: (xml: XmlReader) => void): Promise<void> {
  const xml = new XmlReader();
  let depth = 0;
  for await (const chunk of xmlText(member)) {
    for (xml.feed(chunk); xml.next();) {
      depth += Number(xml.opens) - Number(xml.closes);
      visit(xml);
    }
  }
  if (depth !== 0) throw brokenWorkbook(`${excerpt(member.name)} is cut short`);
}
