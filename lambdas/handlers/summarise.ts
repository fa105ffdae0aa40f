import { z } from 'zod';
import { laterExecutionsOf } from '../lake/keys.ts';
import { readSummary, summarise, type Summarised } from '../steps/summarise.ts';
import { alerts } from './shared/alerts.ts';
import { invoke, type LambdaContext } from './shared/invocation.ts';

const eventSchema = z.object({ run_id: z.string(), execution: z.number() });

/** `next_execution` is the name of the execution that takes `continuation` as its input. */
type Result = Summarised & { next_execution?: string };

export async function handler(event: unknown, context: LambdaContext): Promise<Result> {
  const { run_id, execution } = eventSchema.parse(event);
  return invoke({ step: 'summarise', run_id }, context, async (services) => {
    const summarised = await summarise({ run_id, execution }, services);
    if (summarised.failed) await alerts.runEnded(run_id, (await readSummary(services.objects, run_id)).datasets);
    return summarised.continuation
      ? { ...summarised, next_execution: `${laterExecutionsOf(run_id)}${execution + 1}` }
      : summarised;
  });
}
