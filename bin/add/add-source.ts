import { combined, commandFor, describeProblem } from '../../lambdas/advice.ts';
import { declarationChecks } from '../../lambdas/checks/declared.ts';
import { pointChecks } from '../../lambdas/checks/points.ts';
import { configError, LandfallError, type Problem, sourceError } from '../../lambdas/errors.ts';
import { Redactor } from '../../lambdas/http/redaction.ts';
import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import type { Auth } from '../../lambdas/manifest/api-schema.ts';
import { isFields } from '../../lambdas/manifest/fields.ts';
import type { EntryFields } from '../../lambdas/manifest/presets/preset.ts';
import { overlay } from '../../lambdas/manifest/resolve.ts';
import { s3Address } from '../../lambdas/s3-addresses.ts';
import { withScratch } from '../../lambdas/scratch.ts';
import { excerpt } from '../../lambdas/text.ts';
import { parseMirror } from '../cli/run-flags.ts';
import { DEFAULTS } from '../cli/options.ts';
import { wordingOf } from '../cli/wording.ts';
import { type Address, namesFor, presetFields } from './address.ts';
import { inspectPreset } from './inspect-api.ts';
import { inspectFile } from './inspect-file.ts';
import { inspectPanel } from './inspect-panel.ts';
import { describe, factLines, type Inspection, isUnnamed, type SeveralTables } from './inspection.ts';
import { isKeyOf, likelyKey } from './likely-key.ts';
import { entryText, ManifestDraft } from './manifest-draft.ts';
import { type AddOptions, chosenFields } from './options.ts';
import { type PanelFields, parseAddresses } from './panel-address.ts';
import { proposeTidying } from './propose-tidying.ts';
import { pxwebSelection } from './pxweb-selection.ts';

/** What was seen goes to standard error, and the entry alone to standard output. */
export async function addSource(urls: string | string[], options: AddOptions): Promise<void> {
  const { address, panel } = parseAddresses([urls].flat(), options.forEach);
  try {
    await withScratch((scratch) => addIn(scratch, address, panel, options));
  } catch (error) {
    if (!(error instanceof LandfallError)) throw error;
    // A reader's message may quote a body that echoes the key.
    const redactor = new Redactor();
    redactor.add(address.key?.value ?? '');
    throw error.masked((text) => redactor.text(text));
  }
}

async function addIn(
  scratch: string,
  address: Address,
  panel: PanelFields | undefined,
  options: AddOptions,
): Promise<void> {
  const mirrors = new Map(options.mirror?.map(parseMirror));
  const draft = new ManifestDraft(options.manifest, options.into);
  const names = {
    ...namesFor(address.url),
    ...given({ source_name: options.sourceName, dataset_name: options.datasetName }),
  };
  draft.requireFreeName(datasetId(names));
  const { fields: located, secret, auth } = accessTo(address, panel, names.source_name, options.secret);
  const chosen = given(chosenFields(options));
  const start = { ...names, ...located };
  const { manifest, entry } = draft.resolve({ ...start, ...chosen }, (mistakes) => {
    // Some presets need what no URL tells, such as a list of series, and their entry is still worth starting from.
    // A secret's name that is refused may be the secret itself, and is not printed.
    if (located.api && !mistakes.some(({ field }) => field?.endsWith('auth.secret')))
      process.stdout.write(entryText({ ...start, ...chosen }));
  });
  const visit = {
    manifest,
    entry,
    mirrors,
    auth: entry.api?.auth ?? auth,
    key: address.key?.value,
    scratch,
    discovers: options.discover,
  };
  // PxWeb's own metadata tells what to ask for.
  if (entry.api?.preset === 'pxweb') {
    Object.assign(start, overlay(start, { api: await pxwebSelection(visit) }));
    visit.entry = draft.resolve({ ...start, ...chosen }).entry;
  }
  const entryWith = (more: EntryFields): EntryFields => ({ ...start, ...given(more), ...chosen });
  const seen = panel
    ? await inspectPanel(visit, (more) => draft.resolve(entryWith(more)).entry, options.tidy)
    : await (visit.entry.api ? inspectPreset(visit.entry.api, visit) : inspectFile(visit));
  if (hasLastingName(seen.fields, options)) delete chosen.sheet_name;
  const reviewed =
    'table' in seen
      ? await reviewTable(seen, entryWith, draft, options.tidy && !panel, scratch)
      : reviewTables(seen, entryWith(seen.fields), draft);
  const [fields, missing] = [withBuckets(reviewed.fields), reviewed.missing];
  process.stdout.write(entryText(fields));
  if (address.key) console.error(`\nThe URL's key was left out. Set ${secret} to it before a run.`);
  if (missing) throw configError('invalid_entry', `The entry is not complete. ${missing}`);
  if (options.write) await draft.write(fields);
  const wording = wordingOf({ ...DEFAULTS, manifest: draft.main });
  console.error(
    options.write
      ? `\nAdded to ${draft.file}. Land it with: ${commandFor({ datasets: [datasetId(names)] }, wording)}`
      : `\nTo add this to ${draft.file}, give --write.`,
  );
}

/** A PDF's table that was chosen as "Table 3" is recorded by its caption's words, since the tables may be renumbered. */
const hasLastingName = ({ expected_format, sheet_name }: EntryFields, { sheet }: AddOptions): boolean =>
  expected_format === 'pdf' && sheet_name !== undefined && !sheet?.includes('*');

/** A bucket's addresses are written as s3://, which is shorter. */
function withBuckets(fields: EntryFields): EntryFields {
  const { dataset_url: url, discover } = fields;
  return {
    ...fields,
    ...(typeof url === 'string' && { dataset_url: s3Address(url) }),
    ...(isFields(discover) && { discover: { ...discover, page: s3Address(String(discover.page)) } }),
  };
}

/** How the entry reaches its source: by a preset, by the addresses of a panel, or by one address. */
function accessTo(
  address: Address,
  panel: PanelFields | undefined,
  source: string,
  named: string | undefined,
): { fields: EntryFields; secret: string | undefined; auth: Auth | undefined } {
  const secret = named ?? (address.key && secretName(source));
  const preset = panel ? undefined : presetFields(address, secret);
  const auth: Auth | undefined = address.key && secret ? { type: 'query', name: address.key.name, secret } : undefined;
  if (secret && !preset && !auth) {
    throw configError(
      'bad_option',
      "--secret is for a preset's API, or a URL with a key in it. For another, write request.auth or api.auth by hand.",
    );
  }
  // Until the bytes are seen, any format will do.
  const file = { dataset_url: address.url.href, expected_format: 'json', ...(panel && panelFields(panel, auth)) };
  return { fields: preset ?? file, secret, auth };
}

const panelFields = ({ dataset_url, for_each, overrides }: PanelFields, auth: Auth | undefined): EntryFields =>
  given({ dataset_url, request: given({ auth, for_each }), overrides: overrides.length > 0 ? overrides : undefined });

type Reviewed = Pick<Inspection, 'fields' | 'missing'>;

/** Shows the table as the entry would publish it, and refuses what a run would. */
async function reviewTable(
  seen: Inspection,
  entryWith: (fields: EntryFields) => EntryFields,
  draft: ManifestDraft,
  tidies: boolean,
  scratch: string,
): Promise<Reviewed> {
  const inspection = tidies ? await proposeTidying(seen, draft.resolve(entryWith(seen.fields)).entry, scratch) : seen;
  const key = await keyOf(inspection, scratch);
  console.error(await describe(inspection, key.account));
  const unnamed = inspection.table.columns.find(({ name }) => isUnnamed(name));
  if (unnamed)
    console.error(`To name a column without a header, add: columns: { NAME: { aliases: [${unnamed.name}] } }\n`);

  const fields = { ...entryWith(inspection.fields), ...given({ primary_key: key.proposed }) };
  const { entry } = draft.resolve(fields);
  const expectedRows = inspection.isWhole ? entry.expect.rows : undefined;
  const faults = combined([...declarationChecks(inspection.table, expectedRows), ...key.faults]);
  if (faults.message) throw sourceError('invalid_table', `A run would refuse this table. ${faults.message}`, faults);
  // No flag settles these, so the entry is printed for a person to finish.
  const [doubt] = pointChecks(inspection.table, entry.expected_format);
  return { fields, missing: inspection.missing ?? (doubt && describeProblem(doubt)) };
}

function reviewTables({ facts, lines, missing }: SeveralTables, fields: EntryFields, draft: ManifestDraft): Reviewed {
  console.error([...factLines(facts), '', ...lines, ''].join('\n'));
  draft.resolve(fields);
  return { fields, missing };
}

/** A key from a flag, a parser or a preset is checked. Without one, a likely key is looked for. */
async function keyOf(
  inspection: Inspection,
  scratch: string,
): Promise<{ account: string; proposed?: string[] | undefined; faults: Problem[] }> {
  const { primary_key: declared, rows } = inspection.table;
  if (declared.length > 0) {
    const account = declared.join(', ');
    const isKey = rows === 0 || (await isKeyOf(inspection, declared, scratch));
    const message = `The key ${excerpt(account)} is absent, empty or repeated in some rows. Name another with --primary-key.`;
    // SDMX-ML may not say what is a dimension, and then another file could suggest another key.
    const proposed = inspection.fields.expected_format === 'sdmx_ml' ? declared : undefined;
    return { account, proposed, faults: isKey ? [] : [{ message }] };
  }
  if (!inspection.isWhole) return { account: 'one page cannot tell; name it with --primary-key', faults: [] };
  const proposed = await likelyKey(inspection, scratch);
  return { account: proposed ? `${proposed.join(', ')} (unique and never empty)` : 'none found', proposed, faults: [] };
}

const secretName = (source: string): string => `${source}_API_KEY`.toUpperCase().replace(/\W|^(?=\d)/g, '_');

const given = <T extends object>(fields: T): { [Name in keyof T]?: NonNullable<T[Name]> } =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as ReturnType<typeof given<T>>;
