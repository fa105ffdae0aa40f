import { posix } from 'node:path';
import pMap from 'p-map';
import { describeProblem } from '../advice.ts';
import { LandfallError, sourceError } from '../errors.ts';
import type { Contents, ListedTable, TablePlace } from '../table/contents.ts';
import { type Packed, unpackEach } from './containers/unpack.ts';
import { blocksOf } from './layout/blocks/find-blocks.ts';
import { nameInEntry, whyNoTable } from './layout/choose-sheet.ts';
import {
  located,
  type LonePart,
  type OpenedFile,
  type NamedFile,
  partOf,
  readPacked,
  sourceFault,
} from './read-file.ts';
import { formatNamed } from '../plugins/registry.ts';
import type { ReadSettings } from './readers/reader.ts';
import { offersBlocks } from './several.ts';
import { placeKey, tableNames, type TableNaming, withoutDates } from './table-names.ts';

/** A fault further down is found when the table is converted, and quarantines that table alone. */
const TRIAL_ROWS = 10_000;

export interface Survey extends Pick<Contents, 'skipped'> {
  /** `header` is absent for a table that was known, and so was not read. */
  tables: (Required<ListedTable> & { place: TablePlace; header?: string[] | undefined })[];
}

/**
 * Lists each member, sheet and block of a file that holds a table, and says why the others do not. A table that is `known` keeps
 * its name, and is listed even if it cannot be read today, so that its fault is not taken for its absence.
 */
export async function surveyTables(
  file: NamedFile,
  settings: ReadSettings,
  scratch: string,
  naming: TableNaming = {},
): Promise<Survey> {
  const { known = [], release } = naming;
  const undated = (path?: string): string => withoutDates(path, release !== undefined);
  const keyOf = (place: TablePlace): string => undated(placeKey(place));
  const places = known.flatMap(({ place }) => place ?? []);
  const tables = new Set(places.map(keyOf));
  const divided = new Set(places.flatMap((place) => (place.block ? keyOf({ ...place, block: undefined }) : [])));
  const memory: Memory = {
    // A person who only looks at the cells wants every sheet.
    wasTable: (place) => settings.isLook ?? tables.has(keyOf(place)),
    hadBlocks: (place) => divided.has(keyOf(place)),
  };
  const found: Omit<Survey['tables'][number], 'name'>[] = [];
  const skipped: Survey['skipped'] = [];
  // The bytes tell each member's format, except that nothing tells fixed width or a plug-in's format.
  const isTold = settings.expected_format !== 'fixed_width' && !settings.format_code;
  const anyFormat = isTold ? { ...settings, expected_format: undefined } : settings;

  for await (const packed of unpackEach(file, anyFormat, scratch, true)) {
    const member = packed.place.join('/') || undefined;
    const opened = await refuseReport(packed, settings)
      .then(() => readPacked(packed, file, anyFormat, scratch))
      .catch(sourceFault);
    if (opened instanceof LandfallError) {
      if (member === undefined) throw located(opened, [file.name]);
      const had = knownIn(member, known, undated);
      found.push(...had.map((place) => ({ place: { ...place, member } })));
      if (had.length === 0) skipped.push({ place: member, reason: reasonFor(opened) });
      continue;
    }
    for (const sheet of 'sheets' in opened ? opened.sheets : [undefined]) {
      const place = {
        member,
        sheet_name: sheet && nameInEntry(sheet),
        expected_format: formatOf(opened, settings),
      };
      const whole = partOf(opened, { sheet }, [], anyFormat);
      for (const trial of await trialsOf(whole, place, sheet?.hidden ?? false, memory)) {
        if ('reason' in trial) skipped.push({ place: describe(trial.place) || file.name, reason: trial.reason });
        else found.push(trial);
      }
    }
  }
  const names = tableNames(
    found.map(({ place }) => place),
    file.name,
    naming,
  );
  return { tables: found.map((table, at) => ({ name: names[at] ?? '', ...table })), skipped };
}

/** A PDF beside data files is nearly always their guide. Its tables count only if the entry expects PDFs, or there is nothing else. */
async function refuseReport({ open }: Packed, { expected_format: expected }: ReadSettings): Promise<void> {
  const { format, siblings = [] } = await open();
  if (format === 'pdf' && expected !== 'pdf' && siblings.some((name) => !/\.pdf$/i.test(name)))
    throw sourceError('wrong_format', 'This is a PDF beside other files. To read it, name it in `member`.');
}

/** The places of the known tables that a member should hold. Among several years' members, its name must match in full. */
function knownIn(member: string, known: ListedTable[], undated: (path?: string) => string): TablePlace[] {
  const alike = known.flatMap(({ place }) => (place && undated(place.member) === undated(member) ? place : []));
  const members = [...new Set(alike.map((place) => place.member ?? ''))];
  const isNamesake = (other: string): boolean => posix.basename(other) === posix.basename(member);
  const nearest =
    members.length === 1 ? members[0] : (members.find((other) => other === member) ?? members.find(isNamesake));
  return alike.filter((place) => place.member === nearest);
}

/** A commit stores the reason, so it quotes no cell. */
const reasonFor = ({ message, fixes }: LandfallError): string => describeProblem({ message, fixes });

const describe = ({ member, sheet_name, block }: TablePlace): string =>
  [member, sheet_name !== undefined && `sheet "${sheet_name}"`, block !== undefined && `block "${block}"`]
    .filter(Boolean)
    .join(', ');

/** The entry's own format where that fits, since it may decide the delimiter. */
const formatOf = ({ format }: OpenedFile, { expected_format: expected }: ReadSettings): TablePlace['expected_format'] =>
  expected &&
  !expected.endsWith('_in_zip') &&
  !format.startsWith('json') &&
  formatNamed(expected).kind === formatNamed(format).kind
    ? expected
    : format;

type Outcome = { header?: string[] } | { reason: string; hasBlocks?: boolean };

/** What earlier downloads held at a place. */
interface Memory {
  wasTable(this: void, place: TablePlace): boolean;
  hadBlocks(this: void, place: TablePlace): boolean;
}

/** A trial of a file or a sheet as one table, or else of each of its blocks. */
async function trialsOf(
  whole: LonePart,
  place: TablePlace,
  hidden: boolean,
  { wasTable, hadBlocks }: Memory,
): Promise<(Outcome & { place: TablePlace })[]> {
  const refused = (error: unknown): Outcome => ({
    reason: reasonFor(sourceFault(error)),
    hasBlocks: offersBlocks(sourceFault(error)),
  });
  const trial = async (part: LonePart, own: TablePlace): Promise<Outcome & { place: TablePlace }> => ({
    place: own,
    ...(wasTable(own) ? {} : await tryTable(part, hidden).catch(refused)),
  });
  const asOne = await trial(whole, place);
  if (!whole.grid || !(hadBlocks(place) || ('reason' in asOne && asOne.hasBlocks))) return [asOne];
  const blocks = await blocksOf(whole.grid).catch(sourceFault);
  if (blocks instanceof LandfallError) return [{ place, ...refused(blocks) }];
  return pMap(blocks, (block) => trial(whole.within(block), { ...place, block: block.name }), { concurrency: 1 });
}

async function tryTable({ grid, open }: LonePart, hidden: boolean): Promise<Outcome> {
  const reason = grid && (await whyNoTable({ name: '', hidden, grid }));
  if (reason) return { reason };
  const { table } = await open();
  let rows = 0;
  for await (const batch of table.rows) if ((rows += batch.length) >= TRIAL_ROWS) break;
  // A sentence with commas reads as a header. A real table is taken up once it has a row.
  return rows === 0 ? { reason: 'It has no rows of data.' } : { header: table.header };
}
