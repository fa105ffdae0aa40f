import type { ColumnDeclaration } from '../../table/declarations.ts';
import { FIRST_YEAR, FREQUENCIES } from '../../table/tidy-settings.ts';
import type { Choice } from './judgement.ts';
import { PeriodColumn } from './period-column.ts';
import { LANGUAGES } from './period-words.ts';
import { periodsOf } from './periods.ts';
import { firstOfEach, meansMissing } from './readings.ts';

/** The declarations under which every text is one period. `current` is that of a column in which they did not fit. */
export function periodChoices(texts: string[], current?: ColumnDeclaration): Choice[] {
  const bare = new PeriodColumn({ first_year: FIRST_YEAR });
  const marks = texts.filter(meansMissing);
  const labels = texts.filter((text) => !meansMissing(text)).map((text) => bare.withoutFlag(text));
  const readings = labels.map((text) => periodsOf(text, { first_year: FIRST_YEAR }));
  if (readings.some((periods) => periods.length === 0)) return [];

  const short = current?.first_year ? undefined : labels.find((text) => periodsOf(text).length === 0);
  const base: Choice = {
    declaration: {
      format: 'period',
      ...(marks.length > 0 && { null_markers: marks }),
      ...(labels.some((text) => !texts.includes(text)) && { flags: true }),
      ...(short && { first_year: FIRST_YEAR }),
    },
    conditions: short ? [{ text: `two digits are a year from ${FIRST_YEAR} on`, example: short }] : [],
  };
  const valuesUnder = ({ declaration }: Choice): (string | undefined)[] => {
    const column = new PeriodColumn({ ...current, ...declaration });
    for (const text of labels) column.learn(text);
    return labels.map(column.read);
  };
  const fits = (choice: Choice): boolean => !valuesUnder(choice).includes(undefined);
  // If `current` refused these cells, `format: period` alone mends nothing: their unit differs from that of their
  // column.
  if (fits(base) && (!current || Object.keys(base.declaration).length > 1)) return [base];

  const example = labels.find((_, at) => (readings[at]?.length ?? 0) > 1) ?? '';
  const refined = (more: ColumnDeclaration, text: string): Choice => ({
    declaration: { ...base.declaration, ...more },
    conditions: [{ text, example }, ...base.conditions],
  });
  const byUnit = FREQUENCIES.filter((unit) => readings.flat().some((period) => period.unit === unit))
    .map((frequency) => refined({ frequency }, `a period with two readings is a ${frequency.replace('_', ' ')}`))
    .filter(fits);
  if (byUnit.length > 0) return byUnit;
  const names = new Intl.DisplayNames('en', { type: 'language' });
  const byLanguage = LANGUAGES.map((locale) => refined({ locale }, `the months are in ${names.of(locale)}`));
  return firstOfEach(byLanguage.filter(fits), (choice) => valuesUnder(choice).join());
}
