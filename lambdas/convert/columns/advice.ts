// The fixes for a column whose cells do not fit its type.
import type { SettingFix } from '../../errors.ts';
import { fitsType, isNumericType } from '../../table/cell-types.ts';
import type { Misfit } from '../../table/conversion.ts';
import type { ColumnDeclaration, ColumnType } from '../../table/declarations.ts';
import { hasTwoDigitYear } from '../../table/tidy-settings.ts';
import { dateReader } from './dates.ts';
import { type Choice, dateChoices, figureChoices, whenOf } from './judgement.ts';
import { asText, type Misfits } from './misfits.ts';
import { numberReader } from './numbers.ts';
import { periodChoices } from './period-choices.ts';
import { NUMBER_FORMATS, type NumberReading, numberReadings } from './readings.ts';

export interface UnfitColumn {
  /** With the entry's own markers and format, where they apply to it. */
  column: ColumnDeclaration;
  type: ColumnType;
  misfits: Pick<Misfits, 'examples' | 'advice'>;
}

type Advice = Pick<Misfit, 'advice' | 'fixes'>;

/** For each column, the declarations that would make its values fit. */
export function adviceFor(columns: UnfitColumn[]): Advice[] {
  // A file writes all its figures one way, so a format that serves every column is the one to offer.
  const figures = columns.filter(
    ({ column, type, misfits }) => isNumericType(type) && !misfits.advice && !column.format,
  );
  const texts = [...new Set(figures.flatMap(({ misfits }) => misfits.examples.texts))];
  const shared = NUMBER_FORMATS.filter((format) => numberReadings(texts, [format]).length > 0);
  return columns.map((unfit) => {
    const { type, misfits } = unfit;
    if (misfits.advice) return misfits.advice;
    if (unfit.column.format === 'period') return periodAdvice(unfit);
    if (misfits.examples.isText || type === 'boolean' || type === 'string') return offer([], unfit);
    return isNumericType(type) ? numberAdvice(unfit, shared.length > 0 ? shared : NUMBER_FORMATS) : dateAdvice(unfit);
  });
}

function numberAdvice(unfit: UnfitColumn, formats: typeof NUMBER_FORMATS): Advice {
  const [current, { texts }] = [unfit.column.number_format, unfit.misfits.examples];
  const padded = { ...current, padded: true };
  if (
    texts.some((text) => /^[-+]?0\d+$/.test(text)) &&
    texts.map(numberReader(padded)).every((value) => value && fitsType(value, unfit.type))
  )
    return {
      fixes: [{ when: 'If the zeros only fill the field', setting: { number_format: padded } }, asText(unfit.column)],
    };
  const fitting = (type: ColumnType, readings: NumberReading[]): NumberReading[] =>
    readings.filter(({ cells }) => cells.every(({ value }) => fitsType(value, type)));
  // The column's other cells fit its current format, so keep that format if flags or brackets alone explain the
  // misfits.
  const kept = current ? fitting(unfit.type, numberReadings(texts, [current])) : [];
  // A cell such as 5 196 shows no decimal mark, so formats that keep the current mark are tried first.
  const keepsMark = (format: (typeof formats)[number]): boolean =>
    (format?.decimal ?? '.') === (current?.decimal ?? '.');
  const others = [...new Set([...formats.filter(keepsMark), ...formats])].map((format) =>
    current?.negative ? { decimal: '.' as const, ...format, negative: current.negative } : (format ?? (current && {})),
  );
  const readings = kept.length > 0 ? kept : numberReadings(texts, current ? [current, ...others] : others);
  const likeliestFirst = [...new Set([...fitting(unfit.type, readings), ...fitting('number', readings)])];
  return offer(figureChoices(likeliestFirst, texts), unfit);
}

function dateAdvice(unfit: UnfitColumn): Advice {
  const [{ format = '' }, { texts }] = [unfit.column, unfit.misfits.examples];
  if (/\.(?:MM|dd)$/.test(format) && texts.every((text) => /^\d+\.[1-3]$/.test(text))) {
    return {
      advice:
        'A number drops its last zero, so .1 may stand for .01 or for .10. For .10, declare a number and make the date in sql.',
      fixes: [{ when: 'If .1 stands for .01', setting: { format: format.slice(0, -1) } }],
    };
  }
  return offer([...dateChoices(texts, format !== ''), ...countChoices(texts, format)], unfit);
}

function periodAdvice(unfit: UnfitColumn): Advice {
  const { column, type, misfits } = unfit;
  const choices = misfits.examples.isText ? [] : periodChoices(misfits.examples.texts, column);
  if (type !== 'integer' || choices.length === 0) return offer(choices, unfit);
  return { fixes: [{ when: 'If not all periods are years', setting: { type: 'string' } }] };
}

/** Each way to count time that puts all of these numbers between 1980 and 2099. */
function countChoices(texts: string[], current: string): Choice[] {
  const units = { epoch_seconds: 'seconds', epoch_ms: 'milliseconds', excel: "a spreadsheet's days" };
  return Object.entries(units).flatMap(([format, unit]): Choice[] => {
    const times = texts.map(dateReader(format, 'datetime'));
    if (!times.every((time) => time && (format === current || /^(?:19[89]|20)/.test(time)))) return [];
    const type = times.every((time) => time?.length === 10) ? 'date' : 'datetime';
    return [{ declaration: { type, format }, conditions: [{ text: `the numbers count ${unit}`, example: '' }] }];
  });
}

function offer(choices: Choice[], unfit: UnfitColumn): Advice {
  const fixes = choices.map((choice) => fixOf(choice, unfit)).filter(({ setting }) => Object.keys(setting).length > 0);
  if (fixes.length === 1) return { fixes };
  const fields = [...new Set(fixes.flatMap(({ setting }) => Object.keys(setting)))].join(' or ');
  if (fixes.length > 1)
    return { advice: `There are several readings: say in ${fields} which one the source means.`, fixes };
  const advice = 'If the text is a marker, list it in null_markers or suppression_markers.';
  return { advice, fixes: [asText(unfit.column)] };
}

/** What a choice changes in the column's declaration. */
function fixOf(choice: Choice, { column, type: current }: Pick<UnfitColumn, 'column' | 'type'>): SettingFix {
  const { type, number_format, format, ...rest } = choice.declaration;
  const isWider = type !== undefined && type !== current && current !== 'number' && current !== 'datetime';
  const isNewFormat = format !== undefined && format !== column.format;
  const setting: SettingFix['setting'] = {
    ...(isWider && { type }),
    ...(number_format &&
      number_format !== column.number_format && { number_format: { decimal: '.', ...number_format } }),
    ...(isNewFormat && { format }),
    ...(isNewFormat && column.first_year && !hasTwoDigitYear(format) && { first_year: null }),
    ...rest,
  };
  if (column.flags) delete setting.flags;
  // A new list of markers takes the place of the column's own, so it must hold those too.
  for (const field of ['null_markers', 'suppression_markers'] as const)
    if (rest[field]) setting[field] = [...new Set([...(column[field] ?? []), ...rest[field]])];
  // Null markers come from a fixed list of words, and give nothing away.
  return { when: whenOf(choice), setting, ...(rest.suppression_markers && { quotes_cells: true }) };
}

/** The fixes for an undeclared column of figures such as 1.204: one for each meaning of the point. */
export function pointFixes({ examples: { texts } }: Misfits): SettingFix[] {
  const choices = figureChoices(numberReadings(texts), texts).reverse();
  return choices.map((choice) => fixOf(choice, { column: {}, type: 'string' }));
}
