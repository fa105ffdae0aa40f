import type { ZipMember } from '../../containers/zip.ts';
import type { Font } from '../cell.ts';
import type { CellStyle } from '../grid.ts';
import { numberFormats, type WorkbookFormat, workbookFormat } from '../number-format.ts';
import { eachTag, type XmlReader } from '../xml.ts';

/** The formats that a workbook may use without defining them. Only their kind and their decimals matter. */
const BUILT_IN: [pattern: string, ids: number[]][] = [
  ['0.00', [2, 4, 7, 8, 39, 40, 43, 44]],
  ['0%', [9]],
  ['0.00%', [10]],
  ['yyyy-mm-dd', [14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58, 71, 72, 73, 74, 81]],
  ['hh:mm:ss', [18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 75, 76, 78, 80]],
  ['yyyy-mm-dd hh:mm', [22, 77]],
  ['[h]:mm:ss', [46, 79]],
];

const SIDES = new Map<string, keyof CellStyle>([
  ['top', 'borderTop'],
  ['bottom', 'borderBottom'],
  ['left', 'borderLeft'],
  ['start', 'borderLeft'],
  ['right', 'borderRight'],
  ['end', 'borderRight'],
]);

/** Applies an element such as <b/> to a font. A style's font and a run's font are written alike. */
export function readFontTag(xml: XmlReader, font: Font): void {
  if (xml.name === 'b') font.bold = xml.isTrue('val', true);
  else if (xml.name === 'strike') font.struck = xml.isTrue('val', true);
  else if (xml.name === 'vertAlign') {
    font.raised = xml.attribute('val') === 'superscript';
    font.lowered = xml.attribute('val') === 'subscript';
  }
}

interface Xf {
  numberFormat: number;
  font: number;
  border: number;
  indent?: number;
  centredAcross?: boolean;
}

/** Each XF is a cell style, which names a pattern by its ID, and a font and a border by their index. */
export interface StyleLists {
  patterns: Map<number, string>;
  fonts: Font[];
  borders: CellStyle[];
  xfs: Xf[];
}

/** The format of each cell style, by the index that cells give in `s`. */
export async function readStyles(member: ZipMember | undefined, is1904: boolean): Promise<WorkbookFormat[]> {
  if (!member) return [];
  const { patterns, fonts, borders, xfs }: StyleLists = { patterns: new Map(), fonts: [], borders: [], xfs: [] };
  // Named styles and conditional formats use the same element names in lists of their own.
  const lists = new Map<string, (xml: XmlReader) => unknown>(
    Object.entries({
      numFmts: (xml: XmlReader) =>
        xml.name === 'numFmt' && patterns.set(numberIn(xml, 'numFmtId'), xml.attribute('formatCode') ?? ''),
      fonts: (xml: XmlReader) => (xml.name === 'font' ? fonts.push({}) : readFontTag(xml, fonts.at(-1) ?? {})),
      borders: (xml: XmlReader) => readBorderTag(xml, borders),
      cellXfs: (xml: XmlReader) => readXfTag(xml, xfs),
    }),
  );
  let list = '';
  await eachTag(member, (xml) => {
    if (lists.has(xml.name)) list = xml.closes ? '' : xml.name;
    else if (xml.opens) lists.get(list)?.(xml);
  });

  return formatsOf({ patterns, fonts, borders, xfs }, is1904);
}

export function formatsOf({ patterns, fonts, borders, xfs }: StyleLists, is1904: boolean): WorkbookFormat[] {
  const numberFormatOf = numberFormats(is1904);
  const builtIn = new Map(BUILT_IN.flatMap(([pattern, ids]) => ids.map((id) => [id, pattern] as const)));
  return xfs.map(({ numberFormat, font, border, ...alignment }) => {
    const numbers = numberFormatOf(patterns.get(numberFormat) ?? builtIn.get(numberFormat));
    return workbookFormat(fonts[font] ?? {}, numbers, { ...borders[border], ...alignment });
  });
}

const numberIn = (xml: XmlReader, attribute: string): number => Number(xml.attribute(attribute) ?? 0);

function readBorderTag(xml: XmlReader, borders: CellStyle[]): void {
  const side = SIDES.get(xml.name);
  if (xml.name === 'border') borders.push({});
  else if (side && (xml.attribute('style') ?? 'none') !== 'none') Object.assign(borders.at(-1) ?? {}, { [side]: true });
}

function readXfTag(xml: XmlReader, xfs: Xf[]): void {
  const xf = xfs.at(-1);
  if (xml.name === 'xf') {
    xfs.push({
      numberFormat: numberIn(xml, 'numFmtId'),
      font: numberIn(xml, 'fontId'),
      border: numberIn(xml, 'borderId'),
    });
  } else if (xml.name === 'alignment' && xf) {
    xf.indent = numberIn(xml, 'indent');
    xf.centredAcross = xml.attribute('horizontal') === 'centerContinuous';
  }
}
