// The ZIP package of an .xlsx or an .xlsb workbook. Its members are found through their relationships, wherever they sit.
import { posix } from 'node:path';
import { excerpt } from '../../../text.ts';
import type { ZipMember } from '../../containers/zip.ts';
import { checkLimit } from '../../limits.ts';
import type { Grid, Merge, Row, Sheet } from '../grid.ts';
import { eachTag } from '../xml.ts';
import { withLinks } from './sheet.ts';
import type { LinkedRange } from './sheet-facts.ts';
import { brokenWorkbook, MAX_SHEET_ROWS } from '../workbook.ts';

/** How the members are read: as XML, or as binary records. */
export interface Dialect<Lookups> {
  /** Where the list of sheets usually is. */
  workbook: string;
  readIndex(workbook: ZipMember): Promise<Index>;
  readLookups(members: Record<'strings' | 'styles', ZipMember | undefined>, is1904: boolean): Promise<Lookups>;
  rows(sheet: ZipMember, lookups: Lookups, asksToCalculate: boolean): AsyncIterable<Row[]>;
  readMerges(sheet: ZipMember, firstRow: number, lastRow: number): Promise<Merge[]>;
  readLinks(sheet: ZipMember, targets: Map<string | undefined, string>): Promise<LinkedRange[]>;
  readColumns(sheet: ZipMember): Promise<{ claimedWidth: number; hidden: number[] }>;
}

export interface Index {
  listed: { name: string; hidden: boolean; id: string | undefined }[];
  is1904: boolean;
  /** The workbook leaves its formulas to be calculated when it is opened. */
  asksToCalculate: boolean;
}

interface Relationship {
  id: string | undefined;
  /** The last word of its type, which is the same in transitional and strict workbooks. */
  kind: string;
  /** As written. For a link it is the address. */
  target: string;
  path: string;
}

type Members = Map<string, ZipMember>;

/** The worksheets. Charts and macros are passed over. */
export async function openPackage<Lookups>(zip: ZipMember[], dialect: Dialect<Lookups>): Promise<Sheet[]> {
  const members: Members = new Map(zip.map((member) => [member.name.toLowerCase(), member]));
  const path = (await relationshipsOf('', members)).find(({ kind }) => kind === 'officeDocument')?.path;
  const workbook = memberAt(path ?? dialect.workbook, members);
  const { listed, is1904, asksToCalculate } = await dialect.readIndex(workbook);
  const related = await relationshipsOf(workbook.name, members);
  const optional = (wanted: string): ZipMember | undefined =>
    members.get(related.find(({ kind }) => kind === wanted)?.path.toLowerCase() ?? '');
  const lookups = await dialect.readLookups({ strings: optional('sharedStrings'), styles: optional('styles') }, is1904);

  function gridOf(sheet: ZipMember): Grid {
    const rows = (): AsyncIterable<Row[]> => dialect.rows(sheet, lookups, asksToCalculate);
    async function* linkedRows(): AsyncGenerator<Row[]> {
      const links = await relationshipsOf(sheet.name, members, 'links');
      yield* withLinks(rows(), await dialect.readLinks(sheet, new Map(links.map(({ id, target }) => [id, target]))));
    }
    return {
      rows: (wanted) => (wanted?.links ? linkedRows() : rows()),
      merges: (first, last) => dialect.readMerges(sheet, first, last),
      claimedWidth: async () => (await dialect.readColumns(sheet)).claimedWidth,
      hiddenColumns: async () => (await dialect.readColumns(sheet)).hidden,
      maxRows: MAX_SHEET_ROWS,
    };
  }

  return listed.flatMap(({ name, hidden, id }) => {
    const relationship = related.find((candidate) => candidate.id === id);
    if (!relationship && !hidden) throw brokenWorkbook(`sheet "${excerpt(name)}" has no part`);
    return relationship?.kind === 'worksheet'
      ? [{ name, hidden, grid: gridOf(memberAt(relationship.path, members)) }]
      : [];
  });
}

function memberAt(path: string, members: Members): ZipMember {
  const member = members.get(path.toLowerCase());
  if (!member) throw brokenWorkbook(`${excerpt(path)} is missing`);
  return member;
}

async function relationshipsOf(
  path: string,
  members: Members,
  limit: 'zipMembers' | 'links' = 'zipMembers',
): Promise<Relationship[]> {
  const folder = posix.dirname(path);
  const member = members.get(posix.join(folder, '_rels', `${posix.basename(path)}.rels`).toLowerCase());
  const found: Relationship[] = [];
  if (!member) return found;
  await eachTag(member, (xml) => {
    if (xml.name !== 'Relationship' || !xml.opens) return;
    const target = xml.attribute('Target') ?? '';
    const kind = posix.basename(xml.attribute('Type') ?? '');
    found.push({
      id: xml.attribute('Id'),
      kind,
      target,
      path: posix.resolve('/', folder, target.replaceAll('\\', '/')).slice(1),
    });
    checkLimit(limit, found.length, 'The workbook');
  });
  return found;
}
