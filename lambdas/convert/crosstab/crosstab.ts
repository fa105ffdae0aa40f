// Reads a cross-tab as a long table: study → a label for each level of each row → a row for each figure.
import { SUM_PARENTS } from '../../table/conversion.ts';
import { headersOf, unmarked } from '../../table/headers.ts';
import { uniqueNames } from '../../table/names.ts';
import { type Crosstab, CROSSTAB_EXTRAS, turnedNames } from '../../table/tidy-settings.ts';
import type { FoundTable } from '../layout/find-table.ts';
import type { ReadSettings } from '../readers/reader.ts';
import { type FigureColumn, hasCaption } from './header-levels.ts';
import { checkLevels, rowLevelsChanged } from './refusals.ts';
import { placesOf } from './rows/lines.ts';
import { type PlacedRow, rowsPerStretch } from './rows/row-levels.ts';
import { type Study, studyCrosstab } from './study.ts';
import { type Turn, turnRows, type WideRow } from './turn.ts';
import type { Table } from '../readers/table.ts';
import { groupBy } from '../lists.ts';
import { sharedFacts } from '../shared-facts.ts';

/** The figures of one long row. */
interface Figures extends Turn {
  unit: string;
  isTotal: boolean;
  /** The marks on its headings, and the columns that hold those on its cells. */
  marks: string[];
  markPlaces: number[];
}

/** A column that follows the levels of the rows. `from` are the source's columns whose cells it holds. */
interface Output {
  name: string;
  from: number[];
}

interface Plan {
  /** Repeated in each of a row's long rows. */
  kept: number[];
  figures: Figures[];
  outputs: Output[];
}

type Wide = WideRow & PlacedRow & { note: string };
type Extras = Record<keyof typeof CROSSTAB_EXTRAS, boolean>;

export async function readCrosstab(table: FoundTable, crosstab: Crosstab, settings: ReadSettings): Promise<Table> {
  const study = await studyCrosstab(table, crosstab);
  checkLevels(study, crosstab, settings.primary_key ?? []);
  const { kept, figures, outputs } = crosstab.columns ? turned(table, study, crosstab) : unturned(table, study);
  const extras = extrasOf(study, figures, table.header, settings);
  const last = Object.entries(CROSSTAB_EXTRAS).flatMap(([extra, name]) => (extras[extra as keyof Extras] ? name : []));
  const header = namesOf([...crosstab.rows, ...outputs.map(({ name }) => name), ...last], crosstab);

  const fill = (row: string[], wide: Wide, own: Figures): boolean => {
    if (crosstab.columns && !hasAny(wide.cells, own.places) && !hasAny(wide.cells, own.markPlaces)) return false;
    let at = row.length - last.length;
    if (extras.unit) row[at++] = own.unit;
    if (extras.isTotal) row[at++] = wide.isTotal || own.isTotal ? 'true' : 'false';
    if (extras.note) row[at] = noteOn(wide, own, study);
    return true;
  };
  const parents = study.rows.sumParents.slice(0, SUM_PARENTS.most).map(SUM_PARENTS.spell).join('\n');
  const facts = [
    ...crosstab.rows.map((_, at) => at === 0 && parents !== '' && { [SUM_PARENTS.name]: parents }),
    ...outputs.map(({ from }) => factsOf(from, table, study)),
  ];
  return {
    header,
    sourceHeaders: headersOf(header),
    metadata: new Map(facts.flatMap((fact, at) => (fact ? [[header[at] ?? '', fact]] : []))),
    rows: turnRows(wideRows(table, study, crosstab, { kept, hasNote: extras.note }), figures, {
      width: last.length,
      fill,
    }),
    optional: header.slice(header.length - last.length),
    emptyHeadings: figures
      .filter(
        ({ labels, places }) => labels.some(Boolean) && !study.rows.placed.some(({ row }) => hasAny(row.cells, places)),
      )
      .map(({ labels }) => labels.filter(Boolean)),
  };
}

/** Makes the names unique. The entry's own names and is_total stay, and a column of the source takes the suffix. */
function namesOf(names: string[], crosstab: Crosstab): string[] {
  const own = [...crosstab.rows, ...turnedNames({ crosstab })].map((name, at) => {
    return at < crosstab.rows.length ? at : names.lastIndexOf(name);
  });
  const first = [...own, names.lastIndexOf(crosstab.values_to), names.lastIndexOf(CROSSTAB_EXTRAS.isTotal)];
  const order = [...new Set([...first.filter((at) => at !== -1), ...names.keys()])];
  const unique = uniqueNames(
    order.map((at) => names[at] ?? ''),
    (name) => name.toLowerCase(),
  );
  return names.map((_, at) => unique[order.indexOf(at)] ?? '');
}

function hasAny(cells: string[], places: number[]): boolean {
  for (let at = 0; at < places.length; at++) if (cells[places[at] as number]) return true;
  return false;
}

function keptOutputs({ header, sourceHeaders = headersOf(header) }: FoundTable, places: number[]): Output[] {
  const bare = sourceHeaders.map(unmarked);
  const isUnique = (name = ''): boolean => name !== '' && bare.indexOf(name) === bare.lastIndexOf(name);
  return places.map((at) => ({ name: (isUnique(bare[at]) ? bare[at] : header[at]) ?? '', from: [at] }));
}

/** Without `columns`, a row stays one row. */
function unturned(table: FoundTable, { roles, header }: Study): Plan {
  const places = placesOf(roles, 'code', 'detail', 'figure', 'mark', 'remark');
  const figures = [{ labels: [], places, unit: '', isTotal: false, marks: [], markPlaces: [] }];
  // What is said of all the figures alike, such as "In thousands", describes them and is no part of their names.
  const own = new Map(header.columns.map(({ at, labels }) => [at, labels.filter(Boolean).join(' ')]));
  const dropsCaption = hasCaption(header);
  const outputs = keptOutputs(table, places).map((output, at) => ({
    ...output,
    name: (dropsCaption && own.get(places[at] ?? -1)) || output.name,
  }));
  return { kept: [], figures, outputs };
}

/** Columns that differ only in the level that `keep_as_columns` names give one long row together. */
function turned(table: FoundTable, { roles, header, totalColumns }: Study, crosstab: Crosstab): Plan {
  const wideLevel = crosstab.columns?.indexOf(crosstab.keep_as_columns ?? '') ?? -1;
  const nameOf = ({ labels }: FigureColumn): string => labels[wideLevel] || crosstab.values_to;
  const names = [...new Set(header.columns.map(nameOf))];
  const groups = groupBy(header.columns, ({ labels }) =>
    JSON.stringify(labels.filter((_, level) => level !== wideLevel)),
  );
  const placeOf = (name: string, group: FigureColumn[]): number =>
    group.find((each) => nameOf(each) === name)?.at ?? -1;
  const marksBeside = (at: number): number[] => (roles[at + 1] === 'mark' ? [at + 1, ...marksBeside(at + 1)] : []);
  const figures = Array.from(groups, ([key, group]): Figures => {
    return {
      labels: JSON.parse(key) as string[],
      places: names.map((name) => placeOf(name, group)),
      unit: group.every(({ unit }) => unit === group[0]?.unit) ? (group[0]?.unit ?? '') : '',
      isTotal: group.some(
        (column) =>
          totalColumns.has(column) &&
          (wideLevel === -1 || group.length === 1 || group.every((each) => totalColumns.has(each))),
      ),
      marks: group.flatMap(({ marks }) => marks),
      markPlaces: group.flatMap(({ at }) => marksBeside(at)),
    };
  });
  const kept = placesOf(roles, 'code', 'detail', 'remark');
  const levels = turnedNames({ crosstab }).map((name) => ({ name, from: [] }));
  const values = names.map((name) => ({
    name,
    from: header.columns.filter((each) => nameOf(each) === name).map(({ at }) => at),
  }));
  return { kept, figures, outputs: [...keptOutputs(table, kept), ...levels, ...values] };
}

/**
 * Which of `unit`, `is_total` and `note` the table gets. A column that the dataset has had stays, so that a release
 * without footnotes is no drift. A long or stacked table always gets `is_total`: a row that was not studied may be a
 * total.
 */
function extrasOf(study: Study, figures: Figures[], own: string[], { naming, combine }: ReadSettings): Extras {
  const had = (name: string): boolean =>
    !own.some((other) => other.toLowerCase() === name) &&
    Boolean(naming?.headers.some(({ source_name }) => source_name === name));
  const { placed } = study.rows;
  const mayHaveTotals = !study.isWhole || Boolean(combine) || had(CROSSTAB_EXTRAS.isTotal);
  const hasMarks = [...placed, ...figures].some(({ marks }) => marks.length > 0);
  return {
    unit: new Set(figures.map(({ unit }) => unit)).size > 1 || had(CROSSTAB_EXTRAS.unit),
    isTotal: mayHaveTotals || [...placed, ...figures].some(({ isTotal }) => isTotal),
    note: hasMarks || figures.some(({ markPlaces }) => markPlaces.length > 0) || had(CROSSTAB_EXTRAS.note),
  };
}

function noteOn({ note, marks, cells }: Wide, own: Figures, { footnotes }: Study): string {
  if (own.marks.length === 0 && !hasAny(cells, own.markPlaces)) return note;
  return footnotes.textOf([...marks, ...own.marks, ...own.markPlaces.flatMap((at) => cells[at] || [])]);
}

/** What is said of all these columns alike, such as their unit. */
function factsOf(from: number[], table: FoundTable, { header, footnotes }: Study): Record<string, string> | undefined {
  const facts = from.map((at): Record<string, string> => {
    const note = footnotes.textOf(table.paths[at]?.flatMap(({ marks }) => marks) ?? []);
    const figure = header.columns.find((column) => column.at === at);
    const caption = figure ? header.captions.join(', ') : '';
    return {
      ...(figure?.unit && { Unit: figure.unit }),
      ...table.metadata?.get(table.header[at] ?? ''),
      ...(note && { Note: note }),
      ...(caption && { Heading: caption }),
    };
  });
  return sharedFacts(facts);
}

async function* wideRows(
  table: FoundTable,
  { rows, footnotes, isWhole }: Study,
  crosstab: Crosstab,
  { kept, hasNote }: { kept: number[]; hasNote: boolean },
): AsyncGenerator<Wide[]> {
  const spare = rows.placed.length > 0 ? crosstab.rows.length - rows.levels.length : 0;
  if (!isWhole) rows.deepen(spare);
  // Without a column for notes, a mark that turns up far down a long table stays on its label.
  footnotes.takesMarks = hasNote;
  const isUsed = crosstab.rows.map(() => spare === 0);
  for await (const batch of rows.read(table.styledRows(), isWhole ? Infinity : rowsPerStretch(table.header.length))) {
    yield batch.map(({ row, labels, isTotal, marks }) => {
      if (!labels) throw rowLevelsChanged(`Row ${row.number} is deeper than`, crosstab);
      if (spare > 0) for (const [at, label] of labels.entries()) isUsed[at] ||= label !== '';
      const front = [...labels, ...kept.map((at) => row.cells[at] ?? '')];
      return { row, labels, isTotal, marks, front, cells: row.cells, note: footnotes.textOf(marks) };
    });
  }
  if (isUsed.includes(false)) throw rowLevelsChanged('No row is as deep as', crosstab);
}
