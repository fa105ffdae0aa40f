// Respelling loses something, so that `Change` and `Change (%)` may both come to `change`. Names are handed out here so
// that a text's name never depends on its place, and stays with that text.
import { z } from 'zod';
import { nameKeeper } from './names.ts';
import { pairUp, repeatedIn } from './pairing.ts';

/** Texts, each with the name that it was given. */
export const respellingsSchema = z.array(z.tuple([z.string(), z.string()]));
export type Respellings = z.output<typeof respellingsSchema>;

const WORDS: Record<string, string> = {
  '>=': 'at least',
  '≥': 'at least',
  '<=': 'at most',
  '≤': 'at most',
  '>': 'over',
  '<': 'under',
  '+': 'plus',
  '-': 'minus',
  '−': 'minus',
  '±': 'plus minus',
  '%': 'percent',
  '‰': 'per mille',
  '#': 'number',
  '°': 'degrees',
  $: 'dollars',
  '¢': 'cents',
  '€': 'euros',
  '£': 'pounds',
  '¥': 'yen',
  '₹': 'rupees',
  '₽': 'rubles',
  '₩': 'won',
};

/** A hyphen is a minus only where it joins nothing: `Change (-)` and `-5`, but not `Age 5-9`. */
const SIGNS = /[<>]=?|[≥≤+±%‰#°$¢€£¥₹₽₩]|(?<![\p{L}\d]\s?)[-−](?=\d)|[-−](?=\)|$)/gu;
/** Without these the rest says something else: `% > 52 weeks`, `# of jobs` and `65+`. A unit, as in `Wage ($)`, may go. */
const TELLING_SIGNS = /[<>]=?(?=\s?\p{Sc}?\d)|[≥≤]|^%|%(?=\s?(?:[<>≥≤]|of\b))|^#(?=\s?of\b)|(?<=\d\s?)\+(?!\s?\d)/gu;

const inWords = (text: string, signs: RegExp): string =>
  text.normalize('NFKC').replace(signs, (sign) => ` ${WORDS[sign]} `);

/** Equal for texts with the same signs, such as `Wage ($)` and `Pay, $`. */
export const signsIn = (text: string): string => text.normalize('NFKC').match(SIGNS)?.join('') ?? '';

/**
 * A distinct name for each text. A text that is `known` keeps its name, also in another letter case or punctuation, and
 * no other text gets that name. Where new names clash, their signs are spelt out: `change` and `change_percent`.
 * `known` comes back with these texts first.
 */
export function respell(
  texts: string[],
  spell: (text: string) => string,
  known: Respellings = [],
): { names: string[]; known: Respellings } {
  const inFull = (text: string): string => spell(inWords(text, SIGNS));
  const pairs = pairUp(
    texts.map((text): Respellings[number] => [text, '']),
    known,
    [(side) => side.map(([text]) => text), (side) => side.map(([text]) => inFull(text) || undefined)],
  );
  // Two texts that have each had a name at different times cannot both have it today.
  const paired = new Set(pairs);
  const holders = new Map(known.toReversed().flatMap((pair) => (paired.has(pair) ? [[pair[1], pair]] : [])));
  const names = pairs.map((pair) => (pair && holders.get(pair[1]) === pair ? pair[1] : ''));
  const fresh = texts.flatMap((text, at) =>
    names[at] ? [] : { text, at, short: spell(inWords(text, TELLING_SIGNS)) },
  );
  const taken = known.map(([, name]) => name);
  const clashes = repeatedIn(['', '', ...taken, ...fresh.map(({ short }) => short)]);
  const wishes = fresh.map(({ text, at, short }) => {
    const wanted = (clashes.has(short) ? inFull(text) : short) || `column_${at + 1}`;
    return { text, at, wanted, rank: `${wanted === text ? 0 : 1}${text}` };
  });

  // A text that needs no respelling gets its name first. Suffixes are given last, so that none takes another text's
  // name.
  wishes.sort((a, b) => Number(a.rank > b.rank) - Number(a.rank < b.rank));
  const granted = new Set(taken);
  const losers = wishes.filter(({ wanted }) => granted.has(wanted) || !granted.add(wanted));
  const keeper = nameKeeper(granted);
  for (const { at, wanted } of wishes) names[at] = wanted;
  for (const { at, wanted } of losers) names[at] = keeper.take(wanted);

  const present = texts.map((text, at): Respellings[number] => [text, names[at] ?? '']);
  return { names, known: [...present, ...known.filter((pair) => !paired.has(pair))] };
}
