// Goes through the pages that are sought, and as far beyond them as their tables do.
import { type Fix, isInputError, sourceError } from '../../../errors.ts';
import { type PageRange, pageRanges } from '../../../table/page-ranges.ts';
import { counted } from '../../../text.ts';
import { checkLimit } from '../../limits.ts';
import type { ReadSettings } from '../reader.ts';
import { requireWhole } from './damage.ts';
import { FEWER_PAGES, PdfDocument } from './document.ts';
import { Follower, isScan, type ReadPage } from './follow.ts';
import { withoutFooter } from './page-lines.ts';
import type { Stretch } from './long-table.ts';
import type { Page } from './page.ts';
import { readPage } from './read-page.ts';
import { tablesOn } from './tables/index.ts';

export type Search = Pick<ReadSettings, 'pages' | 'column_edges' | 'data_rows' | 'isLook'>;

const EVERY_PAGE: Fix = { when: 'To search every page', setting: { pages: null } };
const NO_PAGE: Page = { width: 0, height: 0, turns: 0, words: [], rules: [], fills: [], curves: [], images: [] };

export async function* stretchesIn(path: string, search: Search): AsyncGenerator<Stretch> {
  await requireWhole(path);
  const document = new PdfDocument(path);
  try {
    yield* new PageWalk(document, await document.countPages(), search).stretches();
  } finally {
    document.close();
  }
}

export const analyse = (
  document: PdfDocument,
  number: number,
  search: Search,
): Promise<Pick<ReadPage, 'page' | 'tables'>> =>
  document.withPage(number, (library, handle, count) => {
    const page = withoutFooter(readPage(library, handle), number, count);
    checkLimit('pdfWords', page.words.length, `Page ${number}`, FEWER_PAGES);
    return { page, tables: tablesOn(page, { edges: search.column_edges ?? undefined }) };
  });

class PageWalk {
  private readonly ranges: PageRange[];
  private readonly scans: number[] = [];

  constructor(
    private readonly document: PdfDocument,
    private readonly count: number,
    private readonly search: Search,
  ) {
    this.ranges = pageRanges(search.pages ?? '1-')
      .map(([first, last]): PageRange => [first, Math.min(last, count)])
      .filter(([first, last]) => first <= last)
      .sort(([a], [b]) => a - b);
    if (this.ranges.length === 0 && search.pages)
      throw sourceError('no_table', `The PDF has only ${counted(count, 'page')}. Correct \`pages\` (--pages).`, {
        fixes: [EVERY_PAGE],
      });
    const sought = this.ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
    checkLimit('pdfPages', sought, 'The PDF', FEWER_PAGES);
  }

  async *stretches(): AsyncGenerator<Stretch> {
    const follower = this.follower();
    let [number, hasTable] = [1, false];
    const goesOn = (): boolean => !this.search.isLook && follower.isInTable && number <= this.count;
    for (const [first, last] of this.ranges) {
      if (first > number) number = this.search.isLook ? first : await this.startOfTable(first, number);
      for (; number <= last || goesOn(); number++) {
        const read = await this.read(number);
        if (read.isSought && isScan(read)) this.scans.push(number);
        hasTable ||= read.isSought && read.tables.length > 0;
        for (const stretch of follower.add(read)) {
          hasTable ||= stretch.page.isSought;
          yield stretch;
        }
      }
    }
    yield* follower.end();
    if (!hasTable) throw this.noTable();
  }

  private follower(): Follower {
    return new Follower({ hasEdges: Boolean(this.search.column_edges), dataRows: this.search.data_rows ?? {} });
  }

  /** The page on which the table at the top of `page` starts, or `page` itself. */
  private async startOfTable(page: number, earliest: number): Promise<number> {
    let later = await this.read(page);
    while (later.number > earliest) {
      const [follower, earlier] = [this.follower(), await this.read(later.number - 1)];
      const last = [...follower.add(earlier)].at(-1);
      if (!last || ![...follower.add(later)].some(({ table }) => table === last.table)) break;
      if (earlier.tables.length > 1) return earlier.number;
      later = earlier;
    }
    return later.number;
  }

  /** A page that `pages` leaves out may be one that cannot be read. */
  private async read(number: number): Promise<ReadPage> {
    const isSought = this.ranges.some(([first, last]) => number >= first && number <= last);
    const found = await analyse(this.document, number, this.search).catch((error: unknown) => {
      if (isSought || !isInputError(error)) throw error;
      return { page: NO_PAGE, tables: [] };
    });
    return { number, isSought, ...found };
  }

  private noTable(): Error {
    const { scans, search } = this;
    if (scans.length > 0) {
      const which =
        scans.length === 1 ? `Page ${scans[0]} is a scan` : `${scans.length} pages are scans, from page ${scans[0]}`;
      return sourceError(
        'scanned_page',
        `${which}, and no other has a table. Use a copy that has text: a scan is not read, even after OCR.`,
      );
    }
    const fixes = search.pages ? [EVERY_PAGE] : [];
    const where = search.pages ? `for \`pages\` ${search.pages}` : 'in the PDF';
    return sourceError('no_table', `No table was found ${where}. Check that this is the right file.`, { fixes });
  }
}
