import { z } from 'zod';
import type { Fields } from './fields.ts';

const value = z.union([z.string().min(1), z.number()]);

const conditionSchema = z.union(
  [
    value,
    z.array(value).min(1),
    z.strictObject({
      from: value.optional().describe('The first of a range.'),
      to: value.optional().describe('The last of a range. For a release, 2026 also covers 2026-12.'),
    }),
  ],
  'Write a value, a list that is not empty, or { from: 2004, to: 2011 }, of which either may be left out.',
);
export type Condition = z.output<typeof conditionSchema>;

export const isRange = (condition: Condition): condition is Exclude<Extract<Condition, object>, unknown[]> =>
  typeof condition === 'object' && !Array.isArray(condition);

export type Override = Fields & { when: Record<string, Condition> };

/** An override may hold part of a map, or a null at any depth. So its fields are checked once they lie over the entry's. */
export const overridesSchema: z.ZodType<Override[]> = z
  .array(
    z.looseObject({
      when: z
        .record(z.string(), conditionSchema)
        .describe(
          'The parts or releases that it is for, as in { year: [2007, 2009] } or { release: { to: 2026 } }. All conditions must hold.',
        ),
    }),
  )
  .describe(
    'Other settings for some parts or releases: `when`, with dataset_url or any field that converts. Later ones win, and null removes a field.',
  );
