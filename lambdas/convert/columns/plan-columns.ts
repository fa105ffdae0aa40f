import { isNumericType } from '../../table/cell-types.ts';
import { sourceError } from '../../errors.ts';
import { type Naming, NO_NAMING, PART_COLUMN } from '../../table/conversion.ts';
import type { ColumnDeclaration, ColumnType, Declarations, TableSettings } from '../../table/declarations.ts';
import { looseName, speltAsIn, uniqueNames } from '../../table/names.ts';
import type { Respellings } from '../../table/respelling.ts';
import { hasTimeOfDay, isCounted } from '../../table/tidy-settings.ts';
import { excerpt, listed } from '../../text.ts';
import type { Derivation, Parser, TableKind } from '../../parsers/parser.ts';
import { parserOf } from '../../plugins/registry.ts';
import { keepsSigns, type NamingSettings, parsedNames, snakeCaseNames } from './naming.ts';
import { groupBy } from '../lists.ts';

/** A column on its way to the output, with what has been declared about it so far. */
export interface Column extends Omit<ColumnDeclaration, 'aliases'> {
  name: string;
  source_name: string;
  /** How many of its cells a null marker has emptied. */
  nulled?: number;
  /** The sign that its number format has dropped. Empty while its figures have had none. */
  unit?: string;
  isKey?: boolean;
  /** Its type in a format that has types, such as Parquet. */
  fileType?: ColumnType | undefined;
}

export interface ColumnPlan {
  columns: Column[];
  primaryKey: string[];
  /** Whether a column with an empty cell leaves the key. */
  keyNeedsFilling: boolean;
  missing: string[];
  respelt: Omit<Naming, 'headers'>;
  /** Turns a row of the source into one of `columns`, where they differ. */
  reshape?: (cells: string[]) => string[];
}

type Declared = Pick<ColumnPlan, 'columns' | 'missing'>;

const namesOf = (columns: Column[]): string[] => columns.map(({ name }) => name);

/** A header under a parser's names and declarations. */
function parsedColumns(header: string[], parser: Parser, before?: Respellings): Declared & { known: Respellings } {
  const { names, known } = parsedNames(header, parser, before);
  const columns = uniqueNames(names).map((name, at) => ({ name, source_name: header[at] ?? '' }));
  return { ...applyDeclarations(columns, parser.columns), known };
}

/** Tells by its header whether a sheet is the one that the parser reads. */
export function sheetTest(parser: Parser): ((header: string[]) => boolean) | undefined {
  const { sheetHas } = parser;
  return (
    sheetHas && ((header) => sheetHas.every((name) => namesOf(parsedColumns(header, parser).columns).includes(name)))
  );
}

/** The parser applies first, and the entry's own `names`, `columns` and `primary_key` then refine the result. */
export function planColumns(header: string[], settings: NamingSettings, fileKey: string[] = []): ColumnPlan {
  const { naming = NO_NAMING } = settings;
  const parser = parserOf(settings);
  const parsed = parsedColumns(header, parser, naming.parsed);
  const names = namesOf(parsed.columns);
  const kind = parser.tables.find(({ has }) => has.every((name) => names.includes(name)));
  if (!kind && parser.tables.length > 0 && parsed.missing.length === 0)
    throw unknownTable(header, settings.parser_name);

  const { columns: typed } = applyDeclarations(parsed.columns, kind?.columns ?? {});
  const derivation = kind?.derive?.(names, header);
  const { columns, reshape } = derivation?.writes.length
    ? derive(typed, derivation, parser)
    : { columns: typed, reshape: undefined };
  const snake = settings.names ? snakeCaseNames(namesOf(columns), naming.snake_case) : undefined;
  const named = columns.map((column, at) => ({ ...column, name: snake?.names[at] ?? column.name }));
  const declared = applyDeclarations(named, settings.columns ?? {}, keepsSigns(naming));

  const ofFile = {
    has: [],
    key: columns.flatMap(({ name, source_name }) => (fileKey.includes(source_name) ? name : [])),
  };
  const key = planKey(kind ?? ofFile, names, columns, declared.columns, settings);
  return {
    columns: declared.columns.map((column) => ({
      ...withDefaults(column, settings),
      isKey: key.primaryKey.includes(column.name),
    })),
    ...key,
    missing: [...new Set([...parsed.missing, ...declared.missing])],
    respelt: { parsed: parsed.known, snake_case: snake?.known ?? naming.snake_case },
    reshape,
  };
}

/** The entry's key, or else the parser's or the file's. `header` has the parser's names, before it derives any column. */
function planKey(
  kind: TableKind,
  header: string[],
  parsed: Column[],
  declared: Column[],
  settings: TableSettings,
): Pick<ColumnPlan, 'primaryKey' | 'keyNeedsFilling'> {
  const own = settings.primary_key?.map(speltAsIn(namesOf(declared)));
  if (own) return { primaryKey: own, keyNeedsFilling: false };
  const key = typeof kind.key === 'function' ? kind.key(header) : kind.key;
  return {
    primaryKey: parserKey(key, parsed, declared, settings),
    keyNeedsFilling: Boolean(kind.keyHasExtras?.(header)),
  };
}

/** The parser's key, under the names that the entry gave to the parser's columns. */
function parserKey(key: string[], parsed: Column[], declared: Column[], { unpivot }: TableSettings): string[] {
  const names = key.flatMap((name) => declared[namesOf(parsed).indexOf(name)]?.name ?? []);
  // An unpivoted row is told from its siblings by the header that it came from.
  const turned = declared.find(({ source_name }) => source_name === unpivot?.names_to);
  // A parser's key holds within one file, and each year's file has the same keys.
  const part = declared.find(({ source_name }) => source_name === PART_COLUMN);
  return names.length > 0 ? [...new Set([part?.name ?? [], names, turned?.name ?? []].flat())] : [];
}

/** Serial numbers may be days or times, so their type is left to the cells. */
function typeOfFormat(format: string | undefined): ColumnType | undefined {
  if (format === undefined || format === 'excel') return undefined;
  if (format === 'period') return 'string';
  return isCounted(format) || hasTimeOfDay(format) ? 'datetime' : 'date';
}

/** The entry's markers hold for every column without a list of its own, and its format for those declared as figures. */
function withDefaults(column: Column, entry: TableSettings): Column {
  const { format, flags } = column;
  const type = column.type ?? typeOfFormat(format);
  const holdsFigures = !format && (isNumericType(type) || flags);
  return {
    ...column,
    type,
    null_markers: column.null_markers ?? entry.null_markers ?? undefined,
    suppression_markers: column.suppression_markers ?? entry.suppression_markers ?? undefined,
    number_format: column.number_format ?? ((holdsFigures && entry.number_format) || undefined),
  };
}

function derive(source: Column[], derivation: Derivation, parser: Parser): Pick<ColumnPlan, 'columns' | 'reshape'> {
  const { writes, replaces = [], compute } = derivation;
  const places = new Map(source.map(({ name }, at) => [name, at]));
  const kept = source.filter(({ name }) => !replaces.includes(name));
  const added = writes
    .filter((name) => !namesOf(kept).includes(name))
    .map((name) => ({ ...parser.columns[name], name, source_name: '' }));
  const columns = [...kept, ...added];
  const origins = columns.map(({ name }) => ({ written: writes.indexOf(name), at: places.get(name) ?? -1 }));
  const targets = added.length + replaces.length === 0 ? writes.map((name) => places.get(name) ?? -1) : undefined;
  let row: string[] = [];
  const cell = (name: string): string => row[places.get(name) ?? -1] ?? '';
  return {
    columns,
    reshape(cells) {
      row = cells;
      const computed = compute(cell);
      // Where no column moves, overwriting the row is far quicker than building another.
      if (targets) {
        for (let at = 0; at < targets.length; at++) cells[targets[at] ?? 0] = computed[at] ?? '';
        return cells;
      }
      return origins.map(({ written, at }) => (written === -1 ? cells[at] : computed[written]) ?? '');
    },
  };
}

const unknownTable = (header: string[], parser: string): Error =>
  sourceError(
    'unknown_table',
    `The ${parser} parser knows no table with the columns ${listed(
      header.map((name) => excerpt(name, 40)),
      8,
    )}. Check the address and the sheet.`,
    { fixes: [{ when: 'To read it as a plain table', setting: { parser_name: 'table' } }] },
  );

/**
 * Gives each declared column its name and declaration, and leaves the others as they are.
 * An exact name is matched first, then an exact alias, then either without regard to case and punctuation.
 */
function applyDeclarations(
  columns: readonly Column[],
  declarations: Declarations,
  mayMatchLoosely = (_name: string, _header: string): boolean => true,
): Declared {
  const result = [...columns];
  const unclaimed = new Map(columns.entries());
  const pending = new Map(Object.entries(declarations));

  const claim = (spellingsOf: (name: string, aliases: string[]) => string[], keyOf: (text: string) => string): void => {
    if (pending.size === 0) return;
    const index = indexBy(unclaimed, keyOf);
    for (const [name, { aliases = [], ...declaration }] of pending) {
      const isOpen = ([at, { source_name }]: Placed): boolean =>
        unclaimed.has(at) && (keyOf === String || mayMatchLoosely(name, source_name));
      const matches = spellingsOf(name, aliases)
        .map((spelling) => (index.get(keyOf(spelling)) ?? []).filter(isOpen))
        .find((found) => found.length > 0);
      if (!matches?.[0]) continue;
      if (matches.length > 1) throw ambiguous(name, matches);
      const [at, column] = matches[0];
      result[at] = { ...column, ...declaration, name };
      unclaimed.delete(at);
      pending.delete(name);
    }
  };
  claim((name) => [name], String);
  claim((_, aliases) => aliases, String);
  claim((name, aliases) => [name, ...aliases], looseName);

  return { columns: result, missing: [...pending].filter(([, { required }]) => required).map(([name]) => name) };
}

type Placed = [at: number, column: Column];

/** By name, or by the source's own header where no column has that as its name. */
function indexBy(columns: Map<number, Column>, keyOf: (text: string) => string): Map<string, Placed[]> {
  const by = (field: 'name' | 'source_name'): Map<string, Placed[]> =>
    groupBy(columns, ([, column]) => keyOf(column[field]));
  return new Map([...by('source_name'), ...by('name')]);
}

const ambiguous = (name: string, matches: Placed[]): Error =>
  sourceError(
    'ambiguous_column',
    `Column ${name} could be any of ${listed(matches.map(([, column]) => `"${excerpt(column.name)}"`))}. Give the right one, exactly, in its \`aliases\`.`,
  );
