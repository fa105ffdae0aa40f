// Serves cross-tabs on the loopback address, lands each by the entry that `add` proposes, and counts what comes back.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryEntry } from '../../bin/convert/try-entry.ts';
import { LandfallError } from '../../lambdas/errors.ts';
import { withScratch } from '../../lambdas/scratch.ts';
import { openSite } from '../ageing/driver.ts';
import type { Published } from '../ageing/oracle.ts';
import { inProcess } from '../ageing/product.ts';
import { rowsIn } from '../simulation/csv.ts';
import { parseManifest } from '../support/manifest.ts';
import { faultOf } from './oracle.ts';
import { fileNameOf, render } from './render.ts';
import { newTable, type Table } from './table.ts';

export interface Trial {
  table: Table;
  result: 'back' | 'refused' | 'wrong';
  /** The refusal, or what is wrong, as `kind: detail`. */
  cause?: string;
  manifest?: string;
  published?: Published;
}

async function land(table: Table, site: Awaited<ReturnType<typeof openSite>>, folder: string): Promise<Trial> {
  const [name, bytes] = [fileNameOf(table), await render(table)];
  const [path, manifestPath] = [join(folder, name), join(folder, 'manifest.yaml')];
  site.files.set(`/${name}`, bytes);
  writeFileSync(path, bytes);
  writeFileSync(manifestPath, 'contact: data@example.org\ndatasets:\n');
  const refusal = await inProcess.add(folder, `${site.origin}/${name}`);
  if (refusal) return { table, result: 'refused', cause: `${refusal.code}: ${refusal.message}` };
  const manifest = readFileSync(manifestPath, 'utf8');
  try {
    const chunks: Uint8Array[] = [];
    const entry = parseManifest(manifest, manifestPath).datasets[0]!;
    const { columns } = await tryEntry([{ name, path }], entry, (chunk) => void chunks.push(chunk));
    const texts = columns.filter(({ type }) => type === 'string').map((column) => column.name);
    const published = { rows: rowsIn(Buffer.concat(chunks).toString()), texts };
    const cause = faultOf(table, published);
    return { table, result: cause ? 'wrong' : 'back', cause, manifest, published };
  } catch (error) {
    if (!(error instanceof LandfallError)) throw error;
    return { table, result: 'refused', cause: `after add, ${error.code}: ${error.message}`, manifest };
  }
}

/** The tables of `count` seeds from `seed` on. */
export async function* trials({ seed, count }: { seed: number; count: number }): AsyncGenerator<Trial> {
  const site = await openSite();
  try {
    for (let each = seed; each < seed + count; each++) {
      yield await withScratch((folder) => land(newTable(each), site, folder)).catch((cause: unknown) => {
        throw new Error(`--seed ${each} crashed`, { cause });
      });
    }
  } finally {
    site.close();
  }
}

/** The signs that a table uses. */
export function signsOf({ format, language, nestings, grandTotal, header, style, marker }: Table): string[] {
  return [
    format,
    language,
    ...nestings.map(({ sign, total }) => `${sign === 'indent' ? `indent by ${style.indent}` : sign} (${total})`),
    `grand total ${grandTotal}`,
    header.map(({ kind }) => kind).join(' > '),
    ...(header.length > 1 ? [`spans ${style.spans}`] : []),
    `unit ${style.unitAt}`,
    ...(marker ? ['marker'] : []),
  ];
}

export async function tally(run: { seed: number; count: number }) {
  const counts = { back: 0, refused: 0, wrong: 0 };
  const faults: Trial[] = [];
  for await (const { table, result, cause } of trials(run)) {
    counts[result]++;
    if (result !== 'back') faults.push({ table, result, cause });
  }
  return { counts, faults };
}

export function brokenPromises({ back = 0, refused = 0, wrong = 0 }: Record<string, number>): string[] {
  const all = back + refused + wrong;
  return [
    ...(wrong > 0 ? [`${wrong} came back wrong`] : []),
    ...(back < all * 0.95 ? [`only ${back} of ${all} came back`] : []),
  ];
}

/** For each kind of fault, commonest first, a line for each of its first few cases. */
export function faultLines(faults: Trial[], most = 3): string[] {
  const kindOf = ({ result, cause }: Trial) => `${result} (${cause!.split(':')[0]})`;
  const kinds = [...new Set(faults.map(kindOf))].map((kind) => faults.filter((fault) => kindOf(fault) === kind));
  const line = ({ table, cause }: Trial) =>
    `        --seed ${table.seed} --show (${signsOf(table).join('; ')}):${cause!.replace(/^[^:]*:/, '').slice(0, 120)}`;
  return kinds
    .sort((a, b) => b.length - a.length)
    .flatMap((cases) => [
      `${String(cases.length).padStart(6)}  ${kindOf(cases[0]!)}`,
      ...cases.slice(0, most).map(line),
    ]);
}
