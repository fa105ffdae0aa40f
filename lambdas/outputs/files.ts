import { join } from 'node:path';
import type { RowSample } from '../checks/figures/sample.ts';
import type { WrittenTable } from '../convert/rewrite.ts';
import { readFromDisk } from '../disk.ts';
import { ignoring } from '../ignoring.ts';
import { type BatchFacts, type Commit, csvOf, tableOf } from '../lake/commit.ts';
import { linkToDisk, digestChunks, type LocalFile, writeHashed } from '../lake/files.ts';
import { sealed } from '../lake/sealed-files.ts';
import type { ObjectStore } from '../lake/storage.ts';
import type { Entry } from '../manifest/entry-schema.ts';
import type { LayoutSummary } from '../table/conversion.ts';
import { comparisonOf, countChanges } from '../table/duckdb/compare.ts';
import { tidyingOf } from '../table/tidy-settings.ts';
import { DESCRIPTOR_NAME, descriptorOf } from './descriptor.ts';
import { writeParquet } from './parquet.ts';

export interface Output extends LocalFile {
  name: string;
}

export interface TableToPublish extends WrittenTable {
  source_release_id: string;
  primary_key: string[];
  /** Where the raw bytes came from; null for a file landed by hand. */
  url: string | null;
  layout?: LayoutSummary | undefined;
  inputs?: BatchFacts['inputs'];
}

/** The files that publish a table, the CSV first. The same table always gives the same bytes. */
export async function outputsOf(table: TableToPublish, entry: Entry, scratch: string): Promise<Output[]> {
  const csv = { ...table.csv, name: `${entry.dataset_name}.csv` };
  const parquet = entry.outputs.includes('parquet')
    ? { ...(await writtenAsParquet(table, scratch)), name: `${entry.dataset_name}.parquet` }
    : undefined;
  const urls = table.url ? [table.url] : [];
  const descriptor = descriptorOf(entry, { ...table, urls, csv, parquet, tidying: tidyingOf(entry) });
  const { file } = await writeHashed(join(scratch, DESCRIPTOR_NAME), (write) => write(descriptor));
  return [csv, ...(parquet ? [parquet] : []), { ...file, name: DESCRIPTOR_NAME }];
}

async function writtenAsParquet(table: WrittenTable, scratch: string): Promise<LocalFile> {
  const path = join(scratch, 'table.parquet');
  await writeParquet(table, path, scratch);
  return sealed({ path, ...(await digestChunks(readFromDisk(path))) });
}

/** Counts the rows that differ from the table before, and shows the rows to `samples` as it reads them. */
export async function changesSince(
  before: Commit,
  table: WrittenTable & { primary_key: string[] },
  scratch: string,
  objects: ObjectStore,
  samples: { old?: RowSample; new?: RowSample } = {},
): Promise<BatchFacts['changes']> {
  const old = tableOf(before);
  if (csvOf(old).sha256 === table.csv.sha256) return { added: 0, removed: 0, changed: 0, since_seq: before.seq };
  const path = join(scratch, 'before.csv');
  // Publishing again is how a deleted table is repaired.
  if (!(await linkToDisk(objects, csvOf(old), path).catch(ignoring('missing_object')))) return undefined;
  const comparison = comparisonOf({ ...old, path }, { ...table, path: table.csv.path });
  comparison.old.watcher = samples.old;
  comparison.new.watcher = samples.new;
  return { ...(await countChanges(comparison, scratch)), since_seq: before.seq };
}
