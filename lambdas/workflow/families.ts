import pMap from 'p-map';
import { keys } from '../lake/keys.ts';
import { datasetId, type TableRef } from '../manifest/dataset-names.ts';
import type { ObjectStore } from '../lake/storage.ts';
import { findOutcome, type Outcome } from './outcomes.ts';
import { readPlan, readRunEntries, type RunEntry } from './run.ts';
import { type BatchResult, firstState, type State } from './state.ts';

// A run goes on in parts. A dataset that follows another starts in the part after that one has ended.

/** How far one dataset has come. */
export interface Progress {
  entry: RunEntry & TableRef;
  hasStarted: boolean;
  batches: BatchResult[];
  /** Of its last part. One that has started and has none was cut off. */
  outcome: Outcome | undefined;
}

/** An entry of the run, and the tables that follow it. */
export interface Family {
  own: Progress;
  tables: Progress[];
}

export async function gatherFamilies(objects: ObjectStore, runId: string, lastPart: number): Promise<Family[]> {
  const partsOf = new Map<string, number[]>();
  for (let part = 1; part <= lastPart; part++) {
    for (const id of (await readPlan(objects, keys.plan(runId, part))).map(datasetId))
      partsOf.set(id, [...(partsOf.get(id) ?? []), part]);
  }
  async function progressOf(entry: Progress['entry']): Promise<Progress> {
    const parts = partsOf.get(datasetId(entry)) ?? [];
    const batches: BatchResult[] = [];
    let outcome;
    for (const part of parts) {
      outcome = await findOutcome(objects, keys.outcome(runId, part, entry));
      batches.push(...(outcome?.batches ?? []));
    }
    return { entry, hasStarted: parts.length > 0, batches, outcome };
  }
  async function familyOf(entry: RunEntry): Promise<Family> {
    const own = await progressOf(entry);
    const tableOf = (name: string): Promise<Progress> => {
      const { description = entry.description, owner = entry.owner } =
        (entry.tables !== 'all' && entry.tables?.[name]) || {};
      const names = { dataset_name: `${entry.dataset_name}.${name}`, table_of: entry.dataset_name };
      return progressOf({ ...entry, ...names, description, owner });
    };
    return { own, tables: await pMap(own.outcome?.tables ?? [], tableOf, { concurrency: 8 }) };
  }
  return pMap(await readRunEntries(objects, runId), familyOf, { concurrency: 16 });
}

/** The plan of the next part: what is not done, and what may now start. */
export function nextStates(families: Family[], runId: string, part: number): State[] {
  const hasEnded = ({ hasStarted, outcome }: Progress): boolean => hasStarted && !outcome?.continuation;
  const ended = new Set(
    families.filter(({ own, tables }) => [own, ...tables].every(hasEnded)).map(({ own }) => datasetId(own.entry)),
  );
  return families
    .flatMap(({ own, tables }) => [own, ...tables])
    .flatMap(({ entry, hasStarted, outcome }) => {
      if (hasStarted) return outcome?.continuation ?? [];
      return entry.enabled && entry.waits_for.every((id) => ended.has(id)) ? firstState(entry, runId, part) : [];
    });
}
