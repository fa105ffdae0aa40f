import { type LandfallError, sourceError } from '../../errors.ts';
import { columnLetters } from './grid.ts';

const FIX = 'Open the workbook in a spreadsheet program, calculate and save it, and use that copy.';

export const resultNeverSaved = (row: number, column: number): LandfallError =>
  sourceError(
    'formula_without_result',
    `Cell ${columnLetters(column)}${row} holds a formula whose result was never saved. ${FIX}`,
  );

/**
 * A program that writes formulas seldom works them out. It stores 0 or nothing for each, and leaves the workbook to be
 * calculated on opening. One other result in the sheet shows that its writer did calculate.
 */
export class FormulaResults {
  private first: string | undefined;
  private hasRealResult = false;

  add(row: number, column: number, isStandIn: boolean): void {
    this.first ??= `${columnLetters(column)}${row}`;
    this.hasRealResult ||= !isStandIn;
  }

  /** For a sheet that is to be calculated on opening, once all its formulas have been added. */
  fault(): LandfallError | undefined {
    if (this.first === undefined || this.hasRealResult) return undefined;
    return sourceError(
      'formula_without_result',
      `The formulas were never calculated: the workbook leaves that to whoever opens it, and every formula from cell ${this.first} on holds 0 or nothing. ${FIX}`,
    );
  }
}

/** The address in a formula such as HYPERLINK("https://example.org/a.pdf", "Report"), if it is written out. */
export const linkInFormula = (formula: string): string | undefined =>
  /^(?:\w+:)?=?HYPERLINK\(\s*"([^"]*)"\s*[,;)]/i.exec(formula)?.[1];

const TOKEN = { text: 0x17, hyperlink: 359 };

/**
 * The address in a binary HYPERLINK formula. Its tokens start with the address and end in the call. A text's
 * characters follow three bytes, which .xls and .xlsb use differently: `textAt` reads them.
 */
export function linkInTokens(
  tokens: Buffer,
  textAt: (at: number) => { length: number; isWide: boolean },
): string | undefined {
  const call = tokens.length - 4;
  if (call < 3 || tokens.readUInt16LE(call + 2) !== TOKEN.hyperlink) return undefined;
  function endOfText(at: number): number {
    if (!(at < call && tokens[at] === TOKEN.text)) return NaN;
    const { length, isWide } = textAt(at);
    return at + 3 + length * (isWide ? 2 : 1);
  }
  const address = endOfText(0);
  if ((tokens[call + 1] === 1 ? address : endOfText(address)) !== call) return undefined;
  return tokens.toString(textAt(0).isWide ? 'utf16le' : 'latin1', 3, address);
}
