// Judges a published table against a cross-tab's true figures. It uses none of the product's code.
import { isBookkeeping, type Published } from '../ageing/oracle.ts';
import { LANGUAGES } from './languages.ts';
import { type Cell, type Figure, labelCell, layOut, totalLabel } from './layout.ts';
import { columnsOf, type Label, nodesOf, type Table } from './table.ts';

const loosely = (text: string) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\d]/gu, '');
const keyOf = (labels: string[]) => [...new Set(labels)].sort().join(' | ');
const textsOf = (labels: (Label | undefined)[]) => labels.flatMap((label) => label?.text ?? []);

/** The true labels that each true spelling stands for. "Total" stands for none, and "Total Midlands" for Midlands. */
function spellingsOf(table: Table): Map<string, string[]> {
  const spellings = new Map<string, string[]>([[totalLabel(table), []]]);
  const nodes = nodesOf(table.rows);
  for (const label of [...nodes, ...table.header.flatMap(({ labels }) => labels)])
    for (const text of [label.text, ...(label.also ?? [])]) spellings.set(text, [label.text]);
  for (const node of nodes.filter(({ children }) => children.length > 0))
    spellings.set(`${node.text}:`, [node.text]).set(totalLabel(table, node), [node.text]);
  // A year and its quarter may be joined as one period.
  const at = table.header.findIndex(({ kind }) => kind === 'part of year');
  for (const { text, also } of table.header[at]?.labels ?? [])
    for (const year of table.header[at - 1]!.labels) spellings.set(`${year.text}-${also![0]}`, [year.text, text]);
  return spellings;
}

/** The headings that may stay as columns: the measures, or a header's only level unless it holds periods. */
function headingsOf(table: Table): Map<string, string[]> {
  const { header } = table;
  const levels = header.filter(({ kind }) => kind === 'measure' || (kind === 'category' && header.length === 1));
  const headings = levels.flatMap(({ labels }) =>
    labels.map(({ text }): [string, string[]] => [loosely(text), [text]]),
  );
  const all = new Map([...headings, [loosely(totalLabel(table)), []]]);
  // Where nothing shows that a unit spans the columns, it may be that of the first alone, and so be in its name.
  const first = loosely(columnsOf(table)[0]![0]?.text ?? totalLabel(table));
  const unit = loosely(table.style.unit);
  if (all.has(first) && ['left', 'repeated'].includes(table.style.spans))
    for (const name of [first + unit, unit + first]) all.set(name, all.get(first)!);
  return all;
}

const isPlain = ({ nestings, header }: Table) =>
  nestings.every(({ sign }) => sign === 'repeated') && header.length === 1 && header[0]!.kind !== 'period';

const written = ({ text, raised = '' }: Cell) => text + raised;
const bare = (table: Table, text: string, labels: Label[], spell: (text: string) => string) =>
  labels.find((label) => [label.text, written(labelCell(table, label))].map(spell).includes(spell(text)))?.text ?? text;

/** Takes the marks and leaders off each label that is exactly as the file writes it. */
export function withBareLabels(
  table: Table,
  { rows, texts }: Published,
  nameOf: (name: string) => string = String,
): Published {
  const labelOf = (cell: string) => bare(table, cell.replace(/(?<=[^.])\.{3,}$/, ''), nodesOf(table.rows), String);
  return {
    rows: rows.map((row) =>
      Object.fromEntries(Object.entries(row).map(([name, cell]) => [nameOf(name), labelOf(cell)])),
    ),
    texts: texts.map(nameOf),
  };
}

/** A table that is one record a row may be left as it is written, with marks and leaders, and its unit in the names. */
function tidied(table: Table, published: Published): Published {
  const unit = loosely(table.style.unit);
  return withBareLabels(table, published, (name) =>
    isBookkeeping(name) ? name : bare(table, loosely(name).replace(unit, ''), table.header[0]!.labels, loosely),
  );
}

/**
 * "Thousands" under one of several measures, with no merge or line to show its reach, is just how a file says that only
 * that measure is in thousands. No reader can tell the two apart, so that one name may keep the unit.
 */
function withoutLoneUnit(table: Table, published: Published): Published {
  const { unit, unitAt, spans } = table.style;
  const holders = Object.keys(published.rows[0] ?? {}).filter((name) => loosely(name).endsWith(loosely(unit)));
  if (unitAt !== 'under the header' || !['left', 'middle', 'repeated'].includes(spans) || holders.length !== 1)
    return published;
  const nameOf = (name: string) => (name === holders[0] ? loosely(name).slice(0, -loosely(unit).length) || name : name);
  const renamed = (row) => Object.fromEntries(Object.entries(row).map(([name, cell]) => [nameOf(name), cell]));
  return { rows: published.rows.map(renamed), texts: published.texts.map(nameOf) };
}

/** A figure is true if it is the value itself, or the file's own text in a column that claims to be no more than text. */
const isTrue = ({ value, shown }: Figure, got: string, isText: boolean) =>
  (isText && got === shown) || (value === undefined ? got === '' : /^[\d.]+$/.test(got) && Number(got) === value);

/** What is wrong with the table, as `kind: example`, or undefined if it is the true long table. */
export function faultOf(table: Table, published: Published): string | undefined {
  const { rows, texts } = isPlain(table) ? tidied(table, published) : withoutLoneUnit(table, published);
  const { figures } = layOut(table);
  const [spellings, headings] = [spellingsOf(table), headingsOf(table)];
  const names = Object.keys(rows[0] ?? {}).filter((name) => !isBookkeeping(name));
  const holdsFigures = (name: string) =>
    rows.filter((row) => /^[\d\s.,]+$/.test(row[name]!) && !spellings.has(row[name]!)).length > rows.length / 4;
  const [values, levels] = [names.filter(holdsFigures), names.filter((name) => !holdsFigures(name))];
  const wide = values.length > 1 && values.find((name) => !headings.has(loosely(name)));
  if (wide) return `a header is left in the names: ${wide}`;

  const left = new Map(figures.map((figure) => [keyOf(textsOf([...figure.row, ...figure.column])), figure]));
  const places = new Places();
  for (const row of rows) {
    const labels = levels.filter((name) => row[name] !== '');
    const odd = labels.find((name) => !spellings.has(row[name]!));
    if (odd)
      return `${isCaption(table, row[odd]!) ? 'a caption is taken for a label' : 'a label is changed'}: ${odd} has "${row[odd]}"`;
    for (const name of values) {
      const key = keyOf([
        ...labels.flatMap((level) => spellings.get(row[level]!)!),
        ...(values.length > 1 ? headings.get(loosely(name))! : []),
      ]);
      const figure = left.get(key);
      if (!figure || !isTrue(figure, row[name]!, texts.includes(name)))
        return `${row[name] ? 'a figure has the wrong labels' : 'an empty row is invented'}: ${row[name]} under ${key}`;
      left.delete(key);
      const fault =
        totalFault(table, figure, row.is_total) ??
        places.faultOf(figure, labels, (level) => spellings.get(row[level]!)!);
      if (fault) return `${fault}: ${key}`;
    }
  }
  const lost = [...left].find(([, { value }]) => value !== undefined);
  return lost && `a figure is lost: ${lost[0]}`;
}

function isCaption({ style, language }: Table, text: string) {
  const { title, released } = LANGUAGES[language];
  return [style.unit, title, released].some((caption) => loosely(text).includes(loosely(caption)));
}

/** A column of totals may be flagged too. A flat table is one record a row, and may be left without the flag. */
function totalFault(table: Table, { isTotal, column }: Figure, flag: string | undefined) {
  if (isTotal)
    return flag === 'true' || (flag === undefined && (table.nestings.length === 0 || isPlain(table)))
      ? undefined
      : 'a total is not flagged';
  return flag === 'true' && !column.includes(undefined) ? 'a part is flagged as a total' : undefined;
}

/** Every label of one level must be in one column. */
class Places {
  private readonly columns = new Map<string, string>();

  faultOf({ row, column, isTotal }: Figure, names: string[], labelsIn: (name: string) => string[]) {
    const byLevel = [
      ...row.map((label, at) => [`row ${at}`, label] as const),
      ...column.map((label, at) => [`column ${at}`, label] as const),
    ];
    for (const [level, label] of isTotal ? [] : byLevel) {
      const name = label && names.find((each) => labelsIn(each).includes(label.text));
      if (!name) continue;
      if ((this.columns.get(level) ?? name) !== name) return 'one level is in two columns';
      this.columns.set(level, name);
    }
    return undefined;
  }
}
