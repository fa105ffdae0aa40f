// Serves a source's releases on the loopback address, and plays the person who keeps its entry.
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse, stringify } from 'yaml';
import type { Fix } from '../../lambdas/errors.ts';
import { faultOf, withBareLabels } from '../crosstab/oracle.ts';
import { fileNameOf, render as renderCrosstab } from '../crosstab/render.ts';
import { newTable, type Table } from '../crosstab/table.ts';
import { aged, type Change, CHANGES, REVISED } from './changes.ts';
import { CROSSTAB_CHANGES } from './crosstab-changes.ts';
import { afterNotice, judge, type Meanings, type Published, type Verdict } from './oracle.ts';
import { DATASET, type Product, publishedIn, type Refusal } from './product.ts';
import { render } from './render.ts';
import { Dice, newSource, type Source } from './source.ts';

const RELEASES = 10;
/** How many refusals in a row a person will mend for one release. */
const ROUNDS = 4;
const RUN = { datasets: [DATASET] };

export interface Outcome {
  /** `mended, as text` is true to the file, but a column has lost its type. `held back` is a broken file's refusal. */
  result: 'landed' | 'mended' | 'mended, as text' | 'held back' | 'silently wrong' | 'no working fix';
  /** The refusal's code, or what is wrong with the table. */
  cause?: string;
  refusal?: Refusal;
  table?: Published;
  /** Each fix that did not give the true table, and why. */
  tried?: string[];
}

export interface Release extends Outcome {
  seed: number;
  /** 0 for a file that `add` saw. */
  number: number;
  changes: Pick<Change, 'name' | 'harm'>[];
  source: Source | Table;
  manifest: string;
}

export const isFailure = ({ result }: Outcome) => result === 'silently wrong' || result === 'no working fix';

/** A setting laid over an entry. Maps but `number_format` merge, and null removes a field. */
export function merged(entry, setting) {
  const result = { ...entry };
  for (const [field, value] of Object.entries(setting)) {
    const merges = typeof value === 'object' && !Array.isArray(value) && field !== 'number_format';
    if (value === null) delete result[field];
    else result[field] = merges ? merged(result[field], value) : value;
  }
  return result;
}

const givesUpNumbers = (fix: Fix) => JSON.stringify(fix).includes('"type":"string"');
/** A person tries settings first, and gives up a column's numbers last. */
const reluctance = (fix: Fix) => (givesUpNumbers(fix) ? 2 : Number('input' in fix));

/** One dataset, and what its readers last saw. */
class Keeper<Truth> {
  folder = '';
  private meanings: Meanings = {};
  private table: Published | undefined;
  private tried: string[] = [];

  constructor(
    private readonly product: Product,
    private readonly root: string,
    private readonly judge: (truth: Truth, table: Published, known: Meanings) => Verdict,
  ) {}

  get manifest() {
    return readFileSync(join(this.folder, 'manifest.yaml'), 'utf8');
  }

  /** Adds the source to a new manifest, and lands it in a new store. */
  async begin(url: string, source: Truth, encoding?: string): Promise<Outcome> {
    [this.folder, this.meanings, this.table] = [mkdtempSync(join(this.root, 'try-')), {}, undefined];
    writeFileSync(join(this.folder, 'manifest.yaml'), 'contact: data@example.org\ndatasets:\n');
    const refusal = await this.product.add(this.folder, url, encoding);
    return refusal ? { result: 'no working fix', cause: `add: ${refusal.code}`, refusal } : this.land(source);
  }

  /** Runs, and mends a refusal unless the file is broken. `truth` is what readers should then have. */
  async land(truth: Truth, isBroken = false): Promise<Outcome> {
    const refusal = await this.product.run(this.folder, RUN);
    if (!refusal) {
      const { wrong, table } = await this.adopt(this.folder, truth, this.meanings);
      return wrong ? { result: 'silently wrong', cause: wrong, table } : { result: 'landed' };
    }
    const table = this.table && (await publishedIn(this.product, this.folder));
    if (!isDeepStrictEqual(table, this.table))
      return { result: 'silently wrong', cause: 'a refusal changed the table', refusal, table };
    this.tried = [];
    const refused = { cause: refusal.code, refusal, tried: this.tried };
    if (isBroken) return { result: 'held back', ...refused };
    if (!(await this.mend(this.folder, refusal, truth, []))) return { result: 'no working fix', ...refused };
    const lostNumbers =
      table &&
      this.table!.texts.some(
        (name) => name in table.rows[0]! && !name.endsWith('_flag') && !table.texts.includes(name),
      );
    return { result: lostNumbers ? 'mended, as text' : 'mended', ...refused };
  }

  /** Goes on from this folder, if its table is true. */
  private async adopt(folder: string, truth: Truth, known: Meanings) {
    const table = await publishedIn(this.product, folder);
    const verdict = this.judge(truth, table, known);
    if (verdict.wrong === undefined) [this.folder, this.meanings, this.table] = [folder, verdict.meanings, table];
    return { wrong: verdict.wrong, table };
  }

  /** Tries each fix on a copy, as a person who knows what the publisher did would pick the right one. */
  private async mend(from: string, { fixes = [] }: Refusal, truth: Truth, made: Fix[]): Promise<boolean> {
    if (made.length === ROUNDS) return false;
    for (const fix of fixes.toSorted((a, b) => reluctance(a) - reluctance(b))) {
      if (made.some((earlier) => isDeepStrictEqual(earlier, fix))) continue;
      const folder = mkdtempSync(join(this.root, 'try-'));
      cpSync(from, folder, { recursive: true });
      if ('setting' in fix) {
        const path = join(folder, 'manifest.yaml');
        const manifest = parse(readFileSync(path, 'utf8'));
        writeFileSync(path, stringify({ ...manifest, datasets: [merged(manifest.datasets[0], fix.setting)] }));
      }
      const next = await this.product.run(folder, 'input' in fix ? fix.input : RUN);
      const wrong = next?.message ?? (await this.adopt(folder, truth, afterNotice(this.meanings))).wrong;
      if (wrong === undefined) return true;
      this.tried.push(`${'  '.repeat(made.length)}${JSON.stringify(fix)} → ${wrong}`);
      if (next && (await this.mend(folder, next, truth, [...made, fix]))) return true;
    }
    return false;
  }
}

/** A publisher's site: its files, and at `/` a page that lists them. */
export async function openSite() {
  const files = new Map<string, Buffer>();
  const server = createServer(({ url = '' }, response) => {
    const links = [...files.keys()].map((path) => `<li><a href="${path}">${path.slice(1)}</a></li>`);
    const body = url === '/' ? `<html><body><ul>${links.join('')}</ul></body></html>` : files.get(url);
    const isPage = url === '/' || url.endsWith('.html');
    response.writeHead(body ? 200 : 404, isPage ? { 'content-type': 'text/html' } : {}).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { files, origin, close: () => server.close().closeAllConnections() };
}

/** One source's first file and its ten releases. */
export async function* age(product: Product, seed: number): AsyncGenerator<Release> {
  const dice = new Dice(seed);
  let good = newSource(dice);
  const root = mkdtempSync(join(tmpdir(), 'landfall-ageing-'));
  const [site, keeper] = [await openSite(), new Keeper(product, root, judge)];
  const pathOf = (number: number) => `/jobs${good.isListed ? `-${2012 + number}` : ''}.${good.format}`;
  const told = (number: number, changes: Release['changes'], source: Source, outcome: Outcome): Release => ({
    seed,
    number,
    changes,
    source,
    manifest: keeper.manifest,
    ...outcome,
  });
  const begin = (number: number) => {
    site.files.clear();
    for (const back of [2, 1, 0]) site.files.set(pathOf(number - back), render(good));
    return keeper.begin(
      site.origin + (good.isListed ? '/' : pathOf(0)),
      good,
      good.encoding === 'utf-8' ? undefined : good.encoding,
    );
  };
  try {
    let last = told(0, [], good, await begin(0));
    yield last;
    for (let number = 1; number <= RELEASES; number++) {
      // One failure would fail every later release too, so the source is added anew as it last was right.
      if (isFailure(last) && (last.number === 0 || isFailure(await begin(number - 1)))) return;
      const isCorrection = last.result === 'held back';
      const { source, changes } = isCorrection ? corrected(good, dice) : aged(good, dice, CHANGES);
      const isBroken = changes[0]!.harm === 'broken';
      // A corrected file takes the place of the broken one.
      site.files.set(pathOf(isCorrection ? number - 1 : number), render(source));
      last = told(number, changes, source, await keeper.land(isBroken ? good : source, isBroken));
      yield last;
      if (!isBroken && !isFailure(last)) good = source;
    }
  } finally {
    site.close();
    rmSync(root, { recursive: true, force: true });
  }
}

function corrected(good: Source, dice: Dice) {
  const source = structuredClone(good);
  REVISED.apply(source, dice);
  return { source, changes: [{ ...REVISED, name: 'a broken file is corrected' }] };
}

/** `unpivot` leaves labels as the file writes them, so a footnote mark that comes after `add` stays on its label. */
function judgeCrosstab(truth: Table, table: Published, keepsMarks: boolean): Verdict {
  const wrong = faultOf(truth, keepsMarks ? withBareLabels(truth, table) : table);
  return wrong === undefined ? { meanings: {} } : { wrong };
}

/** One cross-tab's first file and its releases, up to a failure. Another depth must be refused as `layout_changed`. */
export async function* ageCrosstab(product: Product, seed: number): AsyncGenerator<Release> {
  const dice = new Dice(seed);
  const root = mkdtempSync(join(tmpdir(), 'landfall-ageing-'));
  let keepsMarks = false;
  const keeper = new Keeper<Table>(product, root, (truth, table) => judgeCrosstab(truth, table, keepsMarks));
  const site = await openSite();
  let [source, changes] = [newTable(seed), [] as Change<Table>[]];
  const path = `/${fileNameOf(source)}`;
  const served: Buffer[] = [];
  try {
    for (let number = 0; number <= RELEASES; number++) {
      const file = await renderCrosstab(source);
      site.files.set(path, file);
      // A file that comes back is its old release, which has its own override if it needed one.
      const isBack = served.some((earlier) => earlier.equals(file));
      served.push(file);
      const outcome = await (number === 0 ? keeper.begin(site.origin + path, source) : keeper.land(source));
      // test/crosstab counts the first files that are refused.
      if (number === 0 && outcome.refusal) return;
      const isNoticed = outcome.cause === 'layout_changed' || (isBack && outcome.refusal);
      if (changes.some(({ harm }) => harm === 'harmful') && !isFailure(outcome) && !isNoticed)
        Object.assign(outcome, { result: 'silently wrong', cause: 'another depth is not layout_changed' });
      yield { seed, number, changes, source, manifest: keeper.manifest, ...outcome };
      // After such a file the entry still has the depth from before it, so the next change may rightly land.
      if (isFailure(outcome) || (isBack && outcome.refusal)) return;
      keepsMarks = 'unpivot' in parse(keeper.manifest).datasets[0];
      ({ source, changes } = aged(source, dice, CROSSTAB_CHANGES));
    }
  } finally {
    site.close();
    rmSync(root, { recursive: true, force: true });
  }
}
