// Names for a cross-tab's levels, which `add` proposes and a refusal offers.
import { snakeCaseWords, uniqueNames } from '../../table/names.ts';
import { CROSSTAB_EXTRAS } from '../../table/tidy-settings.ts';
import { periodWords, plainWord } from '../columns/period-words.ts';
import { readsAsPeriod } from '../columns/periods.ts';
import { isDate, isUnit, kindOf } from '../layout/cell-kinds.ts';
import type { FoundLevel } from './signs.ts';
import { saysTotal } from '../layout/label-words.ts';

const SEXES =
  /^(?:(?:fe)?males?|(?:wo)?men|boys|girls|hommes|femmes|männ(?:er|lich)|frauen|weiblich|hombres|mujeres|homens|mulheres|maschi|femmine|muži|ženy|男性?|女性?|남자|여자)$/i;

/** What a level is called if most of its labels pass the test. */
const KINDS: [name: string, test: (label: string) => boolean][] = [
  ['year', (label) => kindOf(label.replace(/ ?[年년]$| \p{Ll}+$/u, '')) === 'year'],
  ['date', isDate],
  ['period', readsAsPeriod],
  ['quarter', (label) => /^(?:[QT] ?[1-4]|[1-4] ?[QT]|I{1,3}|IV)$/.test(label)],
  ['month', (label) => periodWords().months.has(plainWord(label))],
  ['sex', (label) => SEXES.test(label)],
  ['band', (label) => /^\p{Sc}?\d[\d,.]* ?(?:[-–~～〜]|to|under|to under) ?\p{Sc}?\d/u.test(label)],
  ['unit', (label) => isUnit(label) && !/[1-9]/.test(label)],
];

export const TIME_KINDS = ['year', 'date', 'period', 'quarter', 'month'];

/** Years may have "Change" and the like beside them. A header with more strays than this holds other things too. */
const MOST_STRAYS = 3;

export function kindOfLevel({ labels }: Pick<FoundLevel, 'labels'>, mostStrays = Infinity): string | undefined {
  const own = labels.filter((label) => label !== '' && saysTotal(label) !== 'only').slice(0, 200);
  return KINDS.find(
    ([, test]) => own.filter(test).length > Math.max(own.length * 0.6, own.length - mostStrays - 1),
  )?.[0];
}

/** A title of several words describes the table, and makes a poor name. */
function nameFrom(title: string): string | undefined {
  const name = snakeCaseWords(title);
  return /^\p{L}/u.test(name) && name.length <= 30 && name.split('_').length <= 4 ? name : undefined;
}

/** "Region and district" over two levels names both. Otherwise the title goes to the innermost, or is numbered. */
function titleFor(level: FoundLevel, levels: FoundLevel[]): string | undefined {
  const sharing = levels.filter((other) => other.title === level.title && !isSection(other));
  const at = sharing.indexOf(level);
  if (at === -1) return undefined;
  const pieces = level.title.split(/\s*[,/]\s*(?:and )?|\s+(?:and|et|und|y|e)\s+/i).slice(-sharing.length);
  if (sharing.length > 1 && pieces.length === sharing.length) return nameFrom(pieces[at] ?? '');
  const name = nameFrom(level.title);
  if (sharing.length > 2) return name && `${name}_${at + 1}`;
  return level === sharing.at(-1) ? name : undefined;
}

const isSection = ({ signs }: FoundLevel): boolean => signs[0] === 'section_row';

/**
 * Names the levels that have no name: from `plain` if that list is long enough, and otherwise as stem_1, stem_2 and so
 * on.
 */
function filled(names: (string | undefined)[], plain: string[], stem: string): string[] {
  const gaps = [...names.keys()].filter((at) => names[at] === undefined);
  const fill = (gap: number): string | undefined => (gaps.length > plain.length ? `${stem}_${gap + 1}` : plain[gap]);
  return names.map((name, at) => name ?? fill(gaps.indexOf(at)) ?? stem);
}

function rowNames(levels: FoundLevel[]): string[] {
  const inner = levels.findLast(({ signs }) => !signs.includes('repeated_measure'));
  const own = levels.map((level) =>
    level.signs.includes('repeated_measure') ? 'measure' : (titleFor(level, levels) ?? kindOfLevel(level)),
  );
  const sections = levels.filter((level, at) => isSection(level) && own[at] === undefined);
  const names = levels.map((level, at) => own[at] ?? ['section', 'subsection'][sections.indexOf(level)]);
  const isShallow = names.filter((name) => name === undefined).length <= 3;
  if (inner && isShallow) names[levels.indexOf(inner)] ??= 'item';
  return filled(names, ['group', 'subgroup'], 'level');
}

function columnNames(levels: FoundLevel[]): string[] {
  const names = levels.map(
    (level) =>
      kindOfLevel(level, MOST_STRAYS) ??
      (/^\p{L}+$/u.test(level.title) && !isUnit(level.title) ? nameFrom(level.title) : undefined),
  );
  const inner = names.findLastIndex((name) => !TIME_KINDS.includes(name ?? ''));
  if (inner !== -1) names[inner] ??= 'measure';
  return filled(names, ['category', 'subcategory'], 'category');
}

/** Different names for all the levels and the values. None is among the `taken`. */
export function levelNames(
  rows: FoundLevel[],
  columns: FoundLevel[],
  taken: string[] = [],
): { rows: string[]; columns: string[]; values_to: string } {
  const reserved = [...taken.map(snakeCaseWords), CROSSTAB_EXTRAS.isTotal];
  const names = uniqueNames([...reserved, ...rowNames(rows), ...columnNames(columns), 'value']).slice(reserved.length);
  return { rows: names.slice(0, rows.length), columns: names.slice(rows.length, -1), values_to: names.at(-1) ?? '' };
}
