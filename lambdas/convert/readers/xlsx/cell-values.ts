// What a cell's stored value means: shared strings, rich text and the other cell types.
import { copied } from '../../../text.ts';
import type { ZipMember } from '../../containers/zip.ts';
import { checkLimit } from '../../limits.ts';
import type { Font, Run } from '../cell.ts';
import { type NumberStyle, numberText, type WorkbookFormat } from '../number-format.ts';
import { eachTag, type XmlReader } from '../xml.ts';
import { readFontTag } from './styles.ts';

/** What the cells of every sheet refer to by index. */
export interface Lookups {
  /** With their leading spaces. Only a string that has fonts of its own is kept as runs. */
  strings: (string | Run[])[];
  formats: WorkbookFormat[];
}

/** A cell's text, from its `t` attribute and its `v` element. It is undefined if its shared string is missing. */
export function valueText(
  stored: string,
  type: string,
  { spell }: WorkbookFormat,
  strings: Lookups['strings'],
): string | Run[] | undefined {
  const value = stored.trim();
  if (value === '') return '';
  switch (type) {
    case 's':
      return strings[Number(value)];
    case 'n':
      return numberText(value, spell);
    case 'b':
      return value === '1' || value === 'true' ? 'TRUE' : 'FALSE';
    case 'd':
      return isoText(value, spell);
    default:
      return unescapedText(stored);
  }
}

/** A date stored as ISO text is spelt as the same date stored as a number would be. */
export function isoText(stored: string, style: NumberStyle | undefined): string {
  const text = stored.replace(/(?:\.0+)?Z?$/, '');
  const showsTime = style?.(1000)?.includes('T') ?? false;
  return showsTime ? text : text.replace(/T00:00:00$/, '');
}

/** In stored text, _x000D_ stands for a character that XML cannot hold. */
export const unescapedText = (stored: string): string =>
  stored.includes('_x')
    ? stored.replace(/_x([\da-fA-F]{4})_/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)))
    : stored;

/** Gathers the runs of a shared or inline string, without the phonetic guides of East Asian text. */
export class RichText {
  private runs: Run[] = [];
  private font: Font | undefined;
  private length = 0;
  private inGuide = false;

  visit(xml: XmlReader): void {
    const { name } = xml;
    if (name === 't') {
      if (xml.opens || this.inGuide) return;
      const text = unescapedText(xml.text());
      checkLimit('cellLength', (this.length += text.length), 'A string');
      if (text !== '') this.runs.push({ text, font: this.font });
    } else if (name === 'rPh') this.inGuide = !xml.closes;
    else if (name === 'r') this.font = undefined;
    else if (name === 'rPr') this.font ??= {};
    else if (this.font && xml.opens) readFontTag(xml, this.font);
  }

  take(): string | Run[] {
    const { runs } = this;
    if (runs.length === 0) return '';
    this.runs = [];
    this.length = 0;
    return runs.length === 1 && !runs[0]?.font ? (runs[0]?.text.trimEnd() ?? '') : runs;
  }
}

export async function readSharedStrings(member: ZipMember | undefined): Promise<Lookups['strings']> {
  const strings: Lookups['strings'] = [];
  if (!member) return strings;
  const rich = new RichText();
  await eachTag(member, (xml) => {
    if (xml.name !== 'si') rich.visit(xml);
    // V8 keeps a slice as a pointer into its chunk of XML. A copy frees that chunk, and is quicker to write out.
    else if (xml.closes) checkLimit('sharedStrings', strings.push(copied(rich.take())), 'The workbook');
  });
  return strings;
}
