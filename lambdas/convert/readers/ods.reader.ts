import { sourceError } from '../../errors.ts';
import type { ZipMember } from '../containers/zip.ts';
import { ContentScanner } from './ods/content.ts';
import { Styles } from './ods/styles.ts';
import type { Reader } from './reader.ts';
import { Spool } from './spool.ts';
import { eachTag, streamTags } from './xml.ts';
import { brokenWorkbook, lockedWorkbook } from './workbook.ts';

/** The programs that calculate formulas. A spreadsheet program calculates any other writer's workbook on opening. */
const CALCULATES = /office|calligra|gnumeric|google/i;

/** The sheets of an OpenDocument spreadsheet. */
export const read: Reader = async ({ members }, _, scratch) => {
  const member = (wanted: string): ZipMember | undefined => members.find(({ name }) => name === wanted);
  const [manifest, content] = [member('META-INF/manifest.xml'), member('content.xml')];
  if (!content) throw brokenWorkbook('content.xml is missing');
  if (manifest) {
    await eachTag(manifest, ({ name }) => {
      if (name === 'encryption-data') throw lockedWorkbook();
    });
  }
  const styles = new Styles();
  const [named, meta] = [member('styles.xml'), member('meta.xml')];
  if (named) await eachTag(named, (xml) => styles.visit(xml));
  let writer = '';
  if (meta) {
    await eachTag(meta, (xml) => {
      if (xml.name === 'generator' && !xml.opens) writer = xml.text();
    });
  }
  const scanner = new ContentScanner(new Spool(scratch), styles, CALCULATES.test(writer));
  await streamTags(content, (xml) => scanner.visit(xml));
  if (scanner.isSpreadsheet) return { format: 'ods', sheets: scanner.sheets };
  throw sourceError('wrong_format', 'This OpenDocument file is not a spreadsheet. Check the address.');
};
