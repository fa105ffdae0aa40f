import { configError, sourceError } from '../errors.ts';
import { lastContents, tableNamesOf } from '../lake/contents.ts';
import { datasetId } from '../manifest/dataset-names.ts';
import { compareReleases } from '../lake/releases.ts';
import { declaredTables, tableNameIn } from '../manifest/tables.ts';
import type { Body } from '../convert/pipeline.ts';
import { withScratch } from '../scratch.ts';
import type { Contents } from '../table/contents.ts';
import { excerpt, suggestion } from '../text.ts';
import type { Context } from './context.ts';
import { stageRecord, type Validated } from './staging.ts';
import type { State, StateAt } from './state.ts';

// What the steps do for an entry with `tables`. It commits each download with a list of its tables, and publishes none.

/** The tables that the run named. Nothing if it named the parent, and so all of them. */
function namedTables({ entry, run }: Context): string[] | undefined {
  const { datasets = [] } = run.input;
  return datasets.includes(datasetId(entry)) ? undefined : datasets.flatMap((id) => tableNameIn(entry, id) ?? []);
}

/** A replay or a withdrawal of one table leaves its parent alone. */
export function isOnlyForTables(context: Context): boolean {
  const { replay, withdraw } = context.run.input;
  return Boolean(context.entry.tables && (replay || withdraw) && namedTables(context));
}

/** Ends the parent's work. Its tables follow, in the run's next part. */
export async function toTables(state: State, context: Context): Promise<State> {
  const { entry, log } = context;
  const known = await tableNamesOf(entry, log, state.base_seq);
  const named = namedTables(context);
  const unknown = named?.find((name) => !known.includes(name));
  if (unknown !== undefined && !state.error) {
    throw configError(
      'unknown_dataset',
      `${datasetId(entry)} has no table "${excerpt(unknown)}". ${suggestion(unknown, known)}`,
    );
  }
  return { ...state, next: 'done', tables: known.filter((name) => named?.includes(name) ?? true) };
}

/** Takes the place of Convert and Validate: there is no table to check. */
export async function toPublishContents(
  state: StateAt<'convert'>,
  bodies: Body[],
  release: string,
  context: Context,
): Promise<State> {
  const validated: Validated = {
    contents: await contentsOf(bodies, release, state, context),
    files: [],
    rows: 0,
    columns: [],
    primary_key: [],
    waived: [],
    new_columns: [],
    evidence: {},
    before_seq: 0,
  };
  return {
    ...state,
    next: 'publish',
    amendment: undefined,
    validated: await stageRecord(context.objects, state, validated),
  };
}

async function contentsOf(
  [body]: Body[],
  release: string,
  { base_seq }: State,
  { entry, run, log }: Context,
): Promise<Contents> {
  if (entry.tables !== 'all' || !body || !('save' in body)) {
    return {
      tables: declaredTables(entry).map((name) => ({ name })),
      absent: [],
      skipped: [],
      appeared: [],
      vanished: [],
    };
  }
  const [last, base] = await Promise.all([lastContents(log, base_seq), log.base(base_seq)]);
  const known = [...(last?.tables ?? []), ...(last?.absent ?? [])].filter(({ place }) => place);
  const { surveyTables } = await import('../convert/survey.ts');
  const { skipped, ...survey } = await withScratch(async (scratch) =>
    surveyTables({ name: body.name, path: await body.save(scratch) }, entry, scratch, {
      known,
      taken: run.taken_names,
      release: entry.release && release,
    }),
  );
  const tables = survey.tables.map(({ name, place }) => ({ name, place }));
  if (tables.length === 0) {
    const reasons = skipped.slice(0, 3).map(({ place, reason }) => `${excerpt(place)}: ${excerpt(reason, 300)}`);
    throw sourceError('no_table', `${excerpt(body.name)} holds no table. ${reasons.join(' ')}`);
  }
  const now = new Set(tables.map(({ name }) => name));
  // A backfill says nothing of what has come or gone since.
  const isBackfill = entry.release && compareReleases(release, base?.current.source_release_id ?? '') < 0;
  const before = isBackfill
    ? undefined
    : (await log.base(base?.current.commit_seq ?? 0))?.contents?.tables.map(({ name }) => name);
  return {
    tables,
    absent: known.filter(({ name }) => !now.has(name)),
    skipped,
    appeared: before ? [...now].filter((name) => !before.includes(name)) : [],
    vanished: before?.filter((name) => !now.has(name)) ?? [],
  };
}
