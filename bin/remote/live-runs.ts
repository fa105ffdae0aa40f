import {
  type ExecutionListItem,
  type ExecutionStatus,
  paginateListExecutions,
  type SFNClient,
} from '@aws-sdk/client-sfn';
import pMap from 'p-map';
import { z } from 'zod';
import { EXECUTION_DAYS } from '../../infra/outputs.ts';
import { DAY } from '../../lambdas/clock.ts';
import type { Inventory } from '../../lambdas/lake/inventory.ts';
import { keys, laterExecutionsOf, startOfRun } from '../../lambdas/lake/keys.ts';
import type { ObjectStore } from '../../lambdas/lake/storage.ts';
import { findRecord } from '../../lambdas/lake/records.ts';
import { newRunId } from '../../lambdas/steps/plan.ts';
import type { LiveRun } from '../upkeep/store.ts';

/** A function goes on for up to this long after its execution has given it up. A task ends itself sooner than that. */
const LONGEST_STEP = 15 * 60_000;

const errorSchema = z.object({ error: z.object({ kind: z.string() }).optional() });
const errorsSchema = z.object({ datasets: z.array(errorSchema.extend({ batches: z.array(errorSchema) })) });

/** A run's first execution gives its ID the random part, and the later ones are named after it. */
const isOfRun = ({ name = '', executionArn }: ExecutionListItem, runId: string): boolean =>
  name.startsWith(laterExecutionsOf(runId)) || runId.split('-')[1] === newRunId(0, executionArn).split('-')[1];

export async function liveRunsOf(
  client: SFNClient,
  stateMachineArn: string,
  objects: ObjectStore,
  inventory: Inventory,
): Promise<LiveRun[]> {
  const since = Date.now() - LONGEST_STEP;
  async function recently(statusFilter: ExecutionStatus): Promise<ExecutionListItem[]> {
    const found: ExecutionListItem[] = [];
    for await (const { executions = [] } of paginateListExecutions({ client }, { stateMachineArn, statusFilter })) {
      found.push(...executions.filter(({ stopDate }) => statusFilter === 'RUNNING' || Number(stopDate) > since));
      // The newest come first.
      if (Number(executions.at(-1)?.startDate) < since - EXECUTION_DAYS * DAY) break;
    }
    return found;
  }
  const running = await recently('RUNNING');
  const stopped = [...(await recently('ABORTED')), ...(await recently('TIMED_OUT'))];
  const failed = await recently('FAILED');

  async function judge(run_id: string): Promise<LiveRun[]> {
    const has = (executions: ExecutionListItem[]): boolean => executions.some((each) => isOfRun(each, run_id));
    if (has(running)) return [{ run_id, advice: 'Step Functions shows its execution.' }];
    // The list of executions lags a little, so a run that has just started may be in none.
    if (!has(stopped) && !has(failed) && !(startOfRun(run_id) > since)) return [];
    if (!has(stopped) && (await hasEndedCleanly(objects, run_id))) return [];
    return [{ run_id, advice: 'If it was stopped, or a step failed, its last step may go on for 15 minutes.' }];
  }
  return (await pMap(await inventory.folders(keys.allRuns()), judge, { concurrency: 8 })).flat();
}

/** Whether every step has answered. A source's fault or a refused batch leaves nothing running. */
async function hasEndedCleanly(objects: ObjectStore, runId: string): Promise<boolean> {
  const summary = await findRecord(objects, keys.summary(runId), errorsSchema);
  const results = summary?.datasets.flatMap((dataset) => [dataset, ...dataset.batches]);
  return results?.every(({ error }) => error?.kind !== 'pipeline') ?? false;
}
