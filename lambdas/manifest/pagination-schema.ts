import { z } from 'zod';
import { path } from './fields.ts';

const param = z.string().min(1);
const PARAM_HELP = 'The parameter that carries the cursor, the page number or the offset.';

const common = {
  in: z
    .enum(['query', 'body', 'header'])
    .optional()
    .describe('Where parameters go. Default: a body if there is one, else the query.'),
  size_param: param.optional().describe('The parameter that sets the page size.'),
  size: z.int().min(1).optional().describe('Records asked for per page.'),
  total: path.optional().describe('The path of the number of matching records. The walk must add up to it.'),
  has_more: path.optional().describe('The path of a flag that is true while pages remain.'),
};

const numbered = {
  ...common,
  param: param.describe(PARAM_HELP),
  start: z.int().min(0).optional().describe('The first page number or offset. Default: 1 for pages, 0 for offsets.'),
  until_empty: z.boolean().optional().describe('Stop at the first page without records.'),
};

export const paginationSchema = z
  .discriminatedUnion('type', [
    z.strictObject({
      type: z
        .literal('none')
        .describe(
          '`page` and `offset` need one of total, has_more and until_empty. `keyset` ends at an empty page. `none` takes the first page, even if more follow.',
        ),
      ...common,
    }),
    z.strictObject({
      type: z.literal('cursor'),
      ...common,
      param: param.optional().describe(PARAM_HELP),
      next_cursor: path.optional().describe('The path of the next cursor in a response.'),
      params: z
        .record(param, path)
        .optional()
        .describe("For a cursor of several values, each parameter's path in the reply."),
    }),
    z.strictObject({ type: z.literal('page'), ...numbered }),
    z.strictObject({
      type: z.literal('offset'),
      ...numbered,
      overlap: z
        .boolean()
        .optional()
        .describe(
          "For offset without `total`: ask again for each page's last record, to notice rows that moved. Default: true.",
        ),
    }),
    z.strictObject({
      type: z.literal('link'),
      ...common,
      next_url: path.optional().describe('For link: the path of the next URL. Default: the Link header.'),
    }),
    z.strictObject({
      type: z.literal('keyset'),
      ...common,
      params: z.record(param, path).describe("For keyset, each parameter's field in the last record."),
    }),
  ])
  .superRefine((pagination, context) => {
    if (pagination.size_param !== undefined && pagination.size === undefined)
      context.addIssue('size_param needs size.');
    if (pagination.type === 'page' || pagination.type === 'offset') {
      const rules = [pagination.total, pagination.has_more, pagination.until_empty].filter(Boolean);
      if (rules.length !== 1) context.addIssue('Give exactly one stopping rule: total, has_more or until_empty: true.');
    }
    if (pagination.type === 'cursor') {
      const single = [pagination.param, pagination.next_cursor].filter(Boolean).length;
      if (single !== (pagination.params ? 0 : 2)) context.addIssue('Give param and next_cursor, or else params.');
    }
    if ('params' in pagination && pagination.params && Object.keys(pagination.params).length === 0) {
      context.addIssue('params needs at least one parameter.');
    }
  });

export type Pagination = z.output<typeof paginationSchema>;
