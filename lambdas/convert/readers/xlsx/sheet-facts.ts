// What a worksheet says before and after its rows. Each is read only when it is asked for.
import { excerpt } from '../../../text.ts';
import { checkLimit, LIMITS, MAX_COLUMNS } from '../../limits.ts';
import { type Merge, touchesRows } from '../grid.ts';
import { XmlReader } from '../xml.ts';
import { brokenWorkbook } from '../workbook.ts';

/** The column of a reference such as B7, counted from 0. */
export function columnOf(reference: string): number {
  const letters = /^\$?([a-z]+)/i.exec(reference)?.[1]?.toUpperCase();
  if (!letters) throw brokenWorkbook(`"${excerpt(reference, 20)}" is not a cell reference`);
  let column = 0;
  for (const letter of letters) column = column * 26 + letter.charCodeAt(0) - 64;
  return column - 1;
}

const RANGE = /^\$?([A-Z]{1,3})\$?(\d+):\$?([A-Z]{1,3})\$?(\d+)$/i;

function rangeOf(reference = ''): Merge | undefined {
  const [, left, top, right, bottom] = RANGE.exec(reference) ?? [];
  if (!left || !right) return undefined;
  return { top: Number(top), bottom: Number(bottom), left: columnOf(left), right: columnOf(right) };
}

/** The tags from the start of a list that follows the last row. The rows are skipped unread. */
async function* tagsFrom(text: AsyncIterable<string>, list: string): AsyncGenerator<XmlReader> {
  const xml = new XmlReader();
  const start = RegExp(String.raw`<(?:[\w.-]+:)?${list}`);
  let tail: string | undefined = '';
  for await (const chunk of text) {
    if (tail === undefined) xml.feed(chunk);
    else {
      const searched: string = tail + chunk;
      const found = searched.includes(list) ? searched.search(start) : -1;
      if (found !== -1) xml.feed(searched.slice(found));
      tail = found === -1 ? searched.slice(-100) : undefined;
    }
    while (xml.next()) yield xml;
  }
}

/** The merged ranges that touch these rows. */
export async function readMerges(text: AsyncIterable<string>, firstRow: number, lastRow: number): Promise<Merge[]> {
  const merges: Merge[] = [];
  for await (const xml of tagsFrom(text, 'mergeCells')) {
    const merge = xml.name === 'mergeCell' ? rangeOf(xml.attribute('ref')) : undefined;
    if (merge && touchesRows(merge, firstRow, lastRow)) merges.push(merge);
    if (merges.length > LIMITS.columns.max) break;
  }
  return merges;
}

export interface LinkedRange extends Merge {
  link: string;
}

/** `targets` holds the sheet's addresses by their relationship's ID. A place in the workbook is written #Notes!A1. */
export async function readLinks(
  text: AsyncIterable<string>,
  targets: Map<string | undefined, string>,
): Promise<LinkedRange[]> {
  const links: LinkedRange[] = [];
  for await (const xml of tagsFrom(text, 'hyperlinks')) {
    const reference = xml.name === 'hyperlink' && xml.opens ? xml.attribute('ref') : undefined;
    const range = reference && rangeOf(reference.includes(':') ? reference : `${reference}:${reference}`);
    if (!range) continue;
    const place = xml.attribute('location');
    const link = (targets.get(xml.attribute('id')) ?? '') + (place ? `#${place}` : '');
    checkLimit('links', links.push({ ...range, link }), 'The sheet');
  }
  return links;
}

/** `claimedWidth` is the width in the sheet's `dimension`, or 0 without one. */
export async function readColumns(text: AsyncIterable<string>): Promise<{ claimedWidth: number; hidden: number[] }> {
  const xml = new XmlReader();
  const columns = { claimedWidth: 0, hidden: [] as number[] };
  for await (const chunk of text) {
    for (xml.feed(chunk); xml.next();) {
      if (xml.name === 'sheetData') return columns;
      if (xml.name === 'dimension') columns.claimedWidth ||= (rangeOf(xml.attribute('ref'))?.right ?? -1) + 1;
      if (xml.name !== 'col' || !xml.isTrue('hidden')) continue;
      const first = Math.max(Number(xml.attribute('min')) - 1, (columns.hidden.at(-1) ?? -1) + 1);
      for (let at = first; at < Math.min(Number(xml.attribute('max')), MAX_COLUMNS); at++) columns.hidden.push(at);
    }
  }
  return columns;
}
