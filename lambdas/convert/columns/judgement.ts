// What a column's cells may mean. `add` declares a choice that is certain, and a refusal offers every choice as a fix.
import { fitsType } from '../../table/cell-types.ts';
import type { ColumnDeclaration } from '../../table/declarations.ts';
import { decimalMarkOf } from '../../table/tidy-settings.ts';
import { isBracketed, mayBeFootnote } from './numbers.ts';
import { dateReadings, isFlagged, isLongNote, isMark, meansMissing, type NumberReading } from './readings.ts';

/** A declaration under which the cells can be read. */
export interface Choice {
  declaration: ColumnDeclaration;
  /** What only a person can confirm, each with a cell that raises the question. A choice without any is certain. */
  conditions: Condition[];
}

interface Condition {
  text: string;
  example: string;
}

export const whenOf = ({ conditions }: Choice): string =>
  `If ${conditions.map(({ text }) => text).join(' and ') || 'the values are right'}`;

const MAX_LISTED_MARKS = 6;

/** A choice for each reading of these texts. */
export function figureChoices(readings: NumberReading[], texts: string[]): Choice[] {
  const sizes = (at: number): number[] =>
    readings.flatMap(({ cells }) => (cells[at]?.value ? Number(cells[at].value) : []));
  const unclear = texts.find((text, at) => /[.,]/.test(text) && new Set(sizes(at)).size > 1);
  return readings.map((reading) => ({
    declaration: declarationOf(reading, texts),
    conditions: [unclear && aboutSeparator(reading, unclear), aboutBrackets(reading, texts)].flatMap((it) => it || []),
  }));
}

function aboutSeparator({ number_format = {} }: NumberReading, example: string): Condition {
  const mark = /\d\.\d/.test(example) ? '.' : ',';
  const role = decimalMarkOf(number_format) === mark ? 'decimals' : 'thousands';
  return { text: `the ${mark === '.' ? 'point' : 'comma'} marks ${role}`, example };
}

/** Accounts put a loss in brackets, and statistical offices a footnote or an uncertain figure. Only ($12) is sure. */
function aboutBrackets({ cells }: NumberReading, texts: string[]): Condition | undefined {
  const loss = texts.find((text, at) => isBracketed(text, cells[at]?.value ?? '') && !/\p{Sc}/u.test(text));
  if (loss) return { text: 'brackets mean a minus', example: loss };
  const note = texts.find((text, at) => cells[at]?.value === '' && mayBeFootnote(text));
  return note === undefined ? undefined : { text: 'a number in brackets is a footnote', example: note };
}

function declarationOf({ number_format, cells }: NumberReading, texts: string[]): ColumnDeclaration {
  const marks = texts.filter((_, at) => cells[at] && isMark(cells[at]));
  const [missing, withheld] = [marks.filter(meansMissing), marks.filter((mark) => !meansMissing(mark))];
  // The texts have one example of each shape, so a list of markers would miss other footnote numbers. `flags` takes
  // all.
  const flags = cells.some(isFlagged) || withheld.length > MAX_LISTED_MARKS || withheld.some((mark) => /\d/.test(mark));
  const listed = flags ? withheld.filter(isLongNote) : withheld;
  return {
    type: cells.every(({ value }) => fitsType(value, 'integer')) ? 'integer' : 'number',
    ...(number_format && { number_format }),
    ...(missing.length > 0 && { null_markers: missing }),
    ...(listed.length > 0 && { suppression_markers: listed }),
    ...(flags && { flags }),
  };
}

/** With `hasFormat`, dates that are plain already need a format too, to take the place of the column's own. */
export function dateChoices(texts: string[], hasFormat = false): Choice[] {
  const [marks, dates] = [texts.filter(meansMissing), texts.filter((text) => !meansMissing(text))];
  const markers = marks.length > 0 && { null_markers: marks };
  const plain = (['date', 'datetime'] as const).find((type) => dates.every((text) => fitsType(text, type)));
  if (plain && (!hasFormat || dates.length === 0))
    return [{ declaration: { type: plain, ...markers }, conditions: [] }];
  const readings = dateReadings(dates);
  const example = dates.find((_, at) => readings[0]?.values[at] !== readings[1]?.values[at]) ?? dates[0] ?? '';
  return readings.map(({ type, format }) => ({
    declaration: { type, format, ...markers },
    conditions: readings.length > 1 ? [{ text: `the ${firstFieldOf(format)} comes first`, example }] : [],
  }));
}

const firstFieldOf = (format: string): string => ({ d: 'day', M: 'month' })[format.charAt(0)] ?? 'year';
