import { posix } from 'node:path';
import { sourceError } from '../../errors.ts';
import { excerpt } from '../../text.ts';
import type { Grid, Sheet } from './grid.ts';
import type { Reader } from './reader.ts';
import { checkLimit } from '../limits.ts';
import type { ZipMember } from '../containers/zip.ts';
import { cellText, type Lookups, readSharedStrings, readStyles } from './xlsx/cell-values.ts';
import { readClaimedWidth, readMerges, sheetRows } from './xlsx/sheet.ts';
import { brokenWorkbook, eachTag, xmlText } from './xml.ts';

interface Relationship {
  id: string | undefined;
  /** The last word of its type, which is the same in transitional and strict workbooks. */
  kind: string;
  path: string;
}

type Parts = Map<string, ZipMember>;

export const read: Reader = async ({ parts }) => ({ format: 'xlsx', sheets: await openXlsx(parts) });

/** The worksheets of an XLSX package. Parts are found through their relationships, wherever they sit in the ZIP. */
export async function openXlsx(members: ZipMember[]): Promise<Sheet[]> {
  const parts: Parts = new Map(members.map((member) => [member.name.toLowerCase(), member]));
  const path = (await relationshipsOf('', parts)).find(({ kind }) => kind === 'officeDocument')?.path;
  const workbook = partAt(path ?? 'xl/workbook.xml', parts);
  const { listed, is1904 } = await readIndex(workbook);
  const related = await relationshipsOf(workbook.name, parts);
  const optional = (wanted: string): ZipMember | undefined =>
    parts.get(related.find(({ kind }) => kind === wanted)?.path.toLowerCase() ?? '');
  const lookups = {
    strings: await readSharedStrings(optional('sharedStrings')),
    styles: await readStyles(optional('styles'), is1904),
  };

  return listed.flatMap(({ name, hidden, id }) => {
    const relationship = related.find((candidate) => candidate.id === id);
    if (!relationship && !hidden) throw brokenWorkbook(`sheet "${excerpt(name)}" has no part`);
    if (relationship?.kind !== 'worksheet') return [];
    return [{ name, hidden, grid: gridOf(partAt(relationship.path, parts), lookups) }];
  });
}

function gridOf(part: ZipMember, lookups: Lookups): Grid {
  return {
    rows: () => sheetRows(xmlText(part), lookups),
    merges: (first, last) => readMerges(xmlText(part), first, last),
    claimedWidth: () => readClaimedWidth(xmlText(part)),
  };
}

function partAt(path: string, parts: Parts): ZipMember {
  const part = parts.get(path.toLowerCase());
  if (!part) throw brokenWorkbook(`${excerpt(path)} is missing`);
  return part;
}

interface Index {
  listed: { name: string; hidden: boolean; id: string | undefined }[];
  is1904: boolean;
}

async function readIndex(workbook: ZipMember): Promise<Index> {
  const index: Index = { listed: [], is1904: false };
  if (!workbook.name.toLowerCase().endsWith('.bin')) {
    await eachTag(workbook, (xml) => {
      if (!xml.opens) return;
      if (xml.name === 'workbookPr') index.is1904 ||= ['1', 'true'].includes(xml.attribute('date1904') ?? '');
      if (xml.name !== 'sheet') return;
      const hidden = (xml.attribute('state') ?? 'visible') !== 'visible';
      index.listed.push({ name: cellText(xml.attribute('name') ?? ''), hidden, id: xml.attribute('id') });
      checkLimit('sheets', index.listed.length, 'The workbook');
    });
  }
  if (index.listed.length > 0) return index;
  throw sourceError('wrong_format', 'This Office file is not an .xlsx workbook. Use a copy saved as .xlsx or .csv.');
}

async function relationshipsOf(path: string, parts: Parts): Promise<Relationship[]> {
  const folder = posix.dirname(path);
  const part = parts.get(posix.join(folder, '_rels', `${posix.basename(path)}.rels`).toLowerCase());
  const found: Relationship[] = [];
  if (!part) return found;
  await eachTag(part, (xml) => {
    if (xml.name !== 'Relationship' || !xml.opens) return;
    const target = (xml.attribute('Target') ?? '').replaceAll('\\', '/');
    const kind = posix.basename(xml.attribute('Type') ?? '');
    found.push({ id: xml.attribute('Id'), kind, path: posix.resolve('/', folder, target).slice(1) });
    checkLimit('zipMembers', found.length, 'The workbook');
  });
  return found;
}
