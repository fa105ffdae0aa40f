// Excel 2003's XML (SpreadsheetML): a whole workbook in one document. SAS and many web sites write it, and call it .xls.
import { sourceError } from '../../errors.ts';
import { checkLimit } from '../limits.ts';
import { declaredText } from './declared-text.ts';
import { TableScanner } from './excel-xml/sheet.ts';
import { Styles } from './excel-xml/styles.ts';
import type { Sheet } from './grid.ts';
import type { Reader } from './reader.ts';
import { Spool, SpooledGrid } from './spool.ts';
import { XmlReader } from './xml.ts';
import { brokenWorkbook } from './workbook.ts';

const MAX_DEPTH = 100;

export const read: Reader = async ({ bytes }, { encoding }, scratch) => {
  const scanner = new WorkbookScanner(new Spool(scratch));
  const xml = new XmlReader();
  for await (const chunk of declaredText(bytes, encoding)) for (xml.feed(chunk); xml.next();) scanner.visit(xml);
  return { sheets: scanner.end() };
};

class WorkbookScanner {
  private readonly sheets: (Sheet & { grid: SpooledGrid })[] = [];
  private readonly styles = new Styles();
  private table: TableScanner | undefined;
  /** The elements that are open, apart from those inside a table. */
  private readonly path: string[] = [];
  private isWhole = false;
  /** Only a program that shows the workbook in a window has calculated its formulas. */
  private isCalculated = false;

  constructor(private readonly spool: Spool) {}

  visit(xml: XmlReader): void {
    if (this.table && xml.name !== 'Table') return this.table.visit(xml);
    if (this.isWhole) return;
    if (xml.opens) this.open(xml);
    if (xml.closes) this.close(xml);
  }

  end(): Sheet[] {
    if (!this.isWhole) throw brokenWorkbook('it is cut short');
    return this.sheets;
  }

  private open(xml: XmlReader): void {
    const { name } = xml;
    const { path, sheets } = this;
    if (path.length === 0 && name !== 'Workbook')
      throw sourceError('wrong_format', 'This is not a workbook in Excel 2003 XML. Check the address.');
    if (path.push(name) > MAX_DEPTH || this.table) throw brokenWorkbook('its tags do not pair up');
    const sheet = sheets.at(-1);
    if (path[1] === 'Styles') this.styles.visit(xml);
    else if (name === 'Date1904') this.styles.is1904 = true;
    else if (name === 'WindowHeight') this.isCalculated = true;
    else if (name === 'Worksheet') {
      const own = xml.attribute('Name')?.trim() || `Sheet${sheets.length + 1}`;
      checkLimit('sheets', sheets.push({ name: own, grid: new SpooledGrid(this.spool) }), 'The workbook');
    } else if (sheet && name === 'Table' && path.at(-2) === 'Worksheet') {
      if (sheet.grid.filledRows > 0) throw brokenWorkbook('a sheet has two tables');
      this.table = new TableScanner(sheet.grid, this.styles, xml.attribute('StyleID'));
    }
  }

  private close(xml: XmlReader): void {
    if (this.path.pop() !== xml.name) throw brokenWorkbook('its tags do not pair up');
    this.isWhole = this.path.length === 0;
    const sheet = this.sheets.at(-1);
    if (sheet && xml.name === 'Visible' && this.path.at(-1) === 'WorksheetOptions')
      sheet.hidden = xml.text().includes('Hidden');
    if (!sheet || !this.table) return;
    this.table.end(this.isCalculated);
    this.table = undefined;
  }
}
