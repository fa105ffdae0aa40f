import { snakeCaseWords } from '../../table/names.ts';
import { Misfits } from './misfits.ts';

const CODE_NAME = /(?:^|_)(?:id|code|cod|fips|zip|postcode|phone|tel|version|isbn)(?:_|$)/;
export const namesCodes = (name: string): boolean => CODE_NAME.test(snakeCaseWords(name));

/** 1.204, whose point may mark thousands. */
export const UNCLEAR_POINT = /^-?[1-9]\d{0,2}\.\d{3}$/;

/** Watches the cells with a point in an undeclared column, since 1.204 and 1.10 may not be the numbers that they seem. */
export class Fractions {
  /** False once no later cell could change the answers. */
  isOpen = true;
  private count = 0;
  /** The cells such as 1.204. Undefined once a cell has shown that the point marks decimals. */
  private grouped: Misfits | undefined = new Misfits();
  private readonly lengths = new Set<number>();
  private hasLastZero = false;

  constructor(private readonly holdsCodes: boolean) {}

  add(row: number, cell: string): void {
    this.count++;
    if (this.grouped && UNCLEAR_POINT.test(cell)) this.grouped.add(row, cell);
    else this.grouped = undefined;
    this.isOpen = this.holdsCodes || this.grouped !== undefined;
    if (!this.holdsCodes) return;
    this.lengths.add(cell.length - cell.indexOf('.'));
    this.hasLastZero ||= cell.endsWith('0');
  }

  /** The cells with a point, if every one of them could be thousands. */
  get mayBeThousands(): Misfits | undefined {
    return this.count > 0 ? this.grouped : undefined;
  }

  hasWhole(filled: number): boolean {
    return this.count < filled;
  }

  /** Whether two codes could be one number, as 1.1 and 1.10 are. With a fixed number of decimals they cannot. */
  mayJoinCodes(filled: number): boolean {
    return this.hasLastZero && (this.lengths.size > 1 || this.hasWhole(filled));
  }
}
