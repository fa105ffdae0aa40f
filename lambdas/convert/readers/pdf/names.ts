// What a PDF's tables are called. A page number is no part of a name, since it moves between releases.
import { repeatedIn } from '../../../table/pairing.ts';
import { periodWords, plainWord } from '../../columns/period-words.ts';
import { JOINING_WORDS } from '../../layout/vocabulary.ts';
import type { Sheet } from '../grid.ts';
import { labelOf } from './captions.ts';

export interface Described {
  /** '' if it has none. */
  caption: string;
  title: string[];
  /** The texts of its first row. */
  header: string[];
}

type Names = Pick<Sheet, 'name' | 'aliases' | 'lastingName'>;

/** Messages list names up to this length in full. */
const MAX_NAME_LENGTH = 110;
const NAMING_CELLS = 3;

/**
 * "Table 3. Jobs by region, May 2024" is called so, and may be asked for as "Table 3". Its lasting name is "Jobs by
 * region", which holds when the tables are renumbered or the date moves on. A table without a caption goes by its header.
 */
export function namesOf(tables: Described[]): Names[] {
  const forms = tables.map(formsOf);
  const shared = repeatedIn(forms.flatMap(({ all }) => [...new Set(all.map(loosely))]));
  const counts = new Map<string, number>();
  const repeated = repeatedIn(forms.map(({ name }) => loosely(name)));
  return forms.map(({ name, lasting, all }, at) => {
    const count = (counts.get(loosely(name)) ?? 0) + 1;
    counts.set(loosely(name), count);
    // The first of several namesakes is numbered too, or their common name would choose it alone.
    const numbered = (text: string): string => (repeated.has(loosely(name)) ? `${text} (${count})` : text);
    const undated = lasting.filter((text) => !shared.has(loosely(text)) || repeated.has(loosely(name)));
    const lastingName = numbered(undated.at(repeated.has(loosely(name)) ? -1 : 0) ?? name);
    return { name: numbered(name), lastingName, aliases: [lastingName, ...all, String(at + 1)] };
  });
}

/** As a sheet's name is compared with what an entry asks for. */
const loosely = (name: string): string => name.toLowerCase().replace(/\s+/g, '');

function formsOf({ caption, title, header }: Described): { name: string; lasting: string[]; all: string[] } {
  const byHeader = header.filter(Boolean).slice(0, NAMING_CELLS).join(', ');
  const whole = caption || byHeader || 'Table';
  const label = labelOf(whole) ?? '';
  const words = whole.slice(label.length).replace(/^[^\p{L}\d(]+/u, '');
  const undated = withoutDates(words);
  const lasting = [undated, label && `${label} ${undated}`.trim()].filter(Boolean).map(shortened);
  const name = shortened(whole);
  return { name, lasting, all: [name, whole, label, words, ...lasting, ...title, byHeader].filter(Boolean) };
}

const shortened = (name: string): string =>
  name.length > MAX_NAME_LENGTH ? name.slice(0, MAX_NAME_LENGTH).replace(/\s+\S*$/, '') : name;

const YEAR = /(?<![\d,.])(?:19|20)\d\d(?!\d)|\d\.(?:19|20)\d\d/;
const BEFORE_DATES = [...JOINING_WORDS, 'as', 'at', 'on', 'ended', 'ending', 'through', 'im', 'bis', 'au'];

/** Leaves out each year, with the days, months, quarters and small words that touch it. */
export function withoutDates(caption: string): string {
  const words = caption.split(/\s+/);
  const isDate = words.map((word) => YEAR.test(word));
  if (!isDate.includes(true)) return caption;
  const { months, units, ordinals } = periodWords();
  const isOfDate = (word: string): boolean =>
    (word.match(/\p{L}+/gu) ?? [])
      .map(plainWord)
      .every((each) => [months, units, ordinals].some((list) => list.has(each)) || /^(?:st|nd|rd|th)$/.test(each));
  for (let at = words.length - 2; at >= 0; at--) {
    const word = words[at] ?? '';
    // In "Jobs by quarter, 2024" the comma ends the caption's own words, but not in "May 31, 2024".
    const endsClause = /\p{L}[,:;]$/u.test(word) && !/\d/.test(word) && !months.has(plainWord(word.slice(0, -1)));
    isDate[at] ||= Boolean(isDate[at + 1]) && !endsClause && (isOfDate(word) || BEFORE_DATES.includes(word));
  }
  for (let at = 1; at < words.length; at++) isDate[at] ||= Boolean(isDate[at - 1]) && isOfDate(words[at] ?? '');
  return words
    .filter((_, at) => !isDate[at])
    .join(' ')
    .replace(/[-–—,.:;\s]+$/, '');
}
