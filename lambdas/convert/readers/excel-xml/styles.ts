import { checkLimit } from '../../limits.ts';
import type { Font } from '../cell.ts';
import type { CellStyle } from '../grid.ts';
import { numberFormats, type WorkbookFormat, workbookFormat } from '../number-format.ts';
import type { XmlReader } from '../xml.ts';

/** The number formats that go by a name. Only their kind and their decimals matter. */
const NAMED = new Map(
  Object.entries({
    'yyyy-mm-dd hh:mm': ['General Date'],
    'yyyy-mm-dd': ['Long Date', 'Medium Date', 'Short Date'],
    'hh:mm:ss': ['Long Time', 'Medium Time', 'Short Time'],
    '0.00': ['Currency', 'Euro Currency', 'Fixed', 'Standard'],
    '0.00%': ['Percent'],
    General: ['General Number', 'Scientific', 'Yes/No', 'True/False', 'On/Off'],
  }).flatMap(([pattern, names]) => names.map((name) => [name, pattern])),
);

/** An element of a style takes the place of its parent's whole element of that name. */
interface Style {
  font?: Font;
  alignment?: { indent: number; centredAcross: boolean };
  borders?: CellStyle;
  pattern?: string | undefined;
}

export class Styles {
  /** A workbook states its date system before its styles. */
  is1904 = false;
  private readonly styles = new Map<string | undefined, Style>();
  private readonly formats = new Map<string, WorkbookFormat>();
  private numberFormatOf: ReturnType<typeof numberFormats> | undefined;
  private style: Style = {};

  /** For each opening tag inside <Styles>. */
  visit(xml: XmlReader): void {
    const { style } = this;
    if (xml.name === 'Style') {
      this.style = { ...this.styles.get(xml.attribute('Parent') ?? 'Default') };
      checkLimit('styles', this.styles.set(xml.attribute('ID'), this.style).size, 'The workbook');
    } else if (xml.name === 'Font') style.font = fontOf(xml);
    else if (xml.name === 'NumberFormat') style.pattern = xml.attribute('Format');
    else if (xml.name === 'Borders') style.borders = {};
    else if (xml.name === 'Border') {
      const side = /^(?:Top|Bottom|Left|Right)$/.exec(xml.attribute('Position') ?? '')?.[0];
      const hasLine = (xml.attribute('LineStyle') ?? 'None') !== 'None';
      if (side) style.borders = { ...style.borders, [`border${side}`]: hasLine };
    } else if (xml.name === 'Alignment') {
      const centredAcross = xml.attribute('Horizontal') === 'CenterAcrossSelection';
      style.alignment = { indent: Number(xml.attribute('Indent')), centredAcross };
    }
  }

  format(id = 'Default'): WorkbookFormat {
    const known = this.formats.get(id);
    if (known) return known;
    const style = this.styles.get(id);
    const { font = {}, alignment, borders, pattern = 'General' } = style ?? {};
    const numbers = (this.numberFormatOf ??= numberFormats(this.is1904))(NAMED.get(pattern) ?? pattern);
    const format = workbookFormat(font, numbers, { ...borders, ...alignment });
    if (style || id === 'Default') this.formats.set(id, format);
    return format;
  }
}

const fontOf = (xml: XmlReader): Font => ({
  bold: xml.isTrue('Bold'),
  struck: xml.isTrue('StrikeThrough'),
  raised: xml.attribute('VerticalAlign') === 'Superscript',
  lowered: xml.attribute('VerticalAlign') === 'Subscript',
});
