import { withoutMarks } from '../../table/headers.ts';
import { saysTime, saysUnit } from './cell-kinds.ts';
import { withoutRaised } from './header/marks.ts';
import { oneLine } from './header/spans.ts';
import { type Header, type Heading, namingTexts } from './layout.ts';

const MAX_METADATA_LENGTH = 500;

/** By source column. A name is empty where a column has no header. */
export function columnNames(header: Header): string[] {
  if (header.declaredNames) return header.declaredNames;
  return header.describesSeries ? seriesNames(header) : joinDown(namingTexts(header.levels));
}

/** The names as they would be without their marks, those too that only a raised font shows to be marks. */
export function unmarkedNames(header: Header): string[] {
  const plain = new Map<string, string>();
  for (const { row } of header.levels) {
    for (const [at, cell] of row.cells.entries()) {
      const { text } = withoutRaised(row.cells[at] ?? '', row.styles?.[at]?.raised);
      if (text !== cell) plain.set(oneLine(cell), oneLine(text));
    }
  }
  const levels = header.levels.map((level) => ({
    ...level,
    texts: level.texts?.map((text) => plain.get(oneLine(text)) ?? text),
  }));
  return columnNames({ ...header, levels }).map(withoutMarks);
}

/** What the header says of a source column: facts such as its unit, and the `notes` that its marks stand for. */
export function columnMetadata(
  { levels, paths }: Header,
  at: number,
  notes: Map<string, string>,
): Record<string, string> | undefined {
  const facts = [
    ...levels.map(({ fact }) => [fact?.name, fact?.values[at]]),
    ...(paths[at] ?? []).flatMap(({ marks }) => marks.map((mark) => [`Note ${mark}`, notes.get(mark)])),
  ].flatMap((pair) => (pair[1] ? [pair.map((text = '') => text.slice(0, MAX_METADATA_LENGTH))] : []));
  return facts.length > 0 ? (Object.fromEntries(facts) as Record<string, string>) : undefined;
}

const joinTexts = (texts: (string | undefined)[]): string =>
  texts.filter((text, level) => text && text !== texts[level - 1]).join(' ');

export const joinDown = (levels: string[][]): string[] =>
  (levels[0] ?? []).map((_, at) => joinTexts(levels.map((texts) => texts[at])));

type Series = Pick<Header, 'levels' | 'labelColumn' | 'measures'>;

/** Of a list of facts, only those that name a series are its headings. */
export function seriesPaths(paths: Heading[][], series: Series): Heading[][] {
  const names = seriesNames(series);
  return paths.map((path, at) => path.filter(({ text }) => ` ${withoutMarks(names[at] ?? '')} `.includes(` ${text} `)));
}

/**
 * A list of facts says too much for a name, and its dates and counts change with each release. So a series is named by
 * its first fact in words and its unit, and by further facts only where those leave two columns with one name.
 */
function seriesNames({ levels, labelColumn, measures }: Series): string[] {
  const inWords = levels.filter(({ row }) => measures.some((at) => row.kinds[at] === 'label'));
  const facts = namingTexts([...new Set([...inWords, ...levels])]);
  const unit = facts.find((texts) => saysUnit(texts[labelColumn] ?? ''));
  const names = (facts[0] ?? []).map((): string[] => []);
  for (const texts of facts.filter((other) => other !== unit)) {
    const keys = names.map((name, at) => JSON.stringify([name, unit?.[at]]));
    const textsByKey = new Map(keys.map((key) => [key, new Set<string | undefined>()]));
    for (const [at, key] of keys.entries()) if (at !== labelColumn) textsByKey.get(key)?.add(texts[at]);
    for (const [at, name] of names.entries()) {
      const tellsApart = textsByKey.get(keys[at] ?? '')?.size !== 1;
      if (texts[at] && (tellsApart || name.length === 0)) name.push(texts[at]);
    }
  }
  // The facts' labels name their rows, and not the column under them, unless one says that it holds times.
  const time = levels.map(({ texts }) => texts?.[labelColumn] ?? '').findLast(saysTime) ?? '';
  return names.map((name, at) => (at === labelColumn ? time : joinTexts([...name, unit?.[at]])));
}
