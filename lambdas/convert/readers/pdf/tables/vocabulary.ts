// What a short text looks like: a figure, a caption, the mark of a list. Figures are told more strictly than by
// layout/cell-kinds.ts, where the cells are known: here "12 14" must be two figures and "12 140" one.
import { anyOf, JOINING_WORDS, NOTE_LABELS, wordList } from '../../../layout/vocabulary.ts';

const NUMBER = String.raw`(?:\d{1,3}(?: \d{3})+(?:[.,]\d+)?|[.,]?\d+(?:[.,'’]\d+)*)`;
const FIGURE = new RegExp(
  String.raw`^[(\[]?[-−–+±<>≤≥~]? ?\p{Sc}? ?[-−–(]?${NUMBER} ?[%‰\p{Sc}]?[)\]]?%? ?[*†‡!]{0,3}$`,
  'u',
);
const AFTER_FIGURE = /(?: ?[([][^\p{L}([]+[)\]]\**| (?:[mb]illion|bn|m))$/u;
const PLACEHOLDER = /^\(?(?:[-−–—.…:*†‡#]{1,3}|[xX]|n[./]?a\.?|N[./]?A\.?)\)?$/;
/** The words that start a table's caption, wherever on a page they stand. */
export const TABLE_WORDS = wordList(
  'table, tab., tableau, tabelle, tabla, cuadro, tabela, quadro, tabel, tabell, tabella, exhibit',
);
const CHART_WORDS = wordList('figure, fig., chart, graph');
const CAPTION = new RegExp(
  String.raw`^(?:(?:appendix|annex|supplementary) )?${anyOf([...TABLE_WORDS, ...CHART_WORDS])}(?: [A-Z]{0,3})?[-. ]?(?:\d|[IVX]+\b)`,
  'i',
);
const NOTE = new RegExp(`^${anyOf(NOTE_LABELS)} ?[:.]`, 'iu');
const UNFINISHED = new RegExp(String.raw`(?:\S[-–,/]|&| ${anyOf([...JOINING_WORDS, 'on'])})$`, 'u');

/** 1,204 and -3.5% and (12) and 1 204 are figures. */
export const isFigure = (text: string): boolean => FIGURE.test(text);

/** What a column of figures holds: a figure, 12.5 (0.3), 3 million, or a sign that a figure is missing. */
export const isValue = (text: string): boolean =>
  FIGURE.test(text) || PLACEHOLDER.test(text) || FIGURE.test(text.replace(AFTER_FIGURE, ''));

export const isYear = (text: string): boolean => /^(?:19|20)\d\d\**$/.test(text);

export const isCaption = (text: string): boolean => CAPTION.test(text);

export const isNote = (text: string): boolean => NOTE.test(text);

export const isBullet = (text: string): boolean => /^[•·▪■□●○◦‣►➢✓\p{Co}]$/u.test(text);

/** What stands before an item of a list, a footnote or a numbered heading: 3. or (b) or 2.1.4 or a dash. */
export const isListMark = (text: string): boolean =>
  /^(?:\(?(?:\d{1,3}(?:\.\d\d?)*|[a-zA-Z]|[ivx]+)?[.)/]?|[^\p{L}\d]{1,3}|\(\*+\))$/u.test(text);

/** Whether `below` reads as the rest of `above`: "Public and" then "private", or "Spending" then "(in euros)". */
export const readsOn = (above: string, below: string): boolean => /^[\p{Ll}(&]/u.test(below) || UNFINISHED.test(above);
