import { formatNamed } from '../plugins/registry.ts';
import { tokensOf } from '../table/tidy-settings.ts';
import { suggestion } from '../text.ts';
import { type Api, hasTextPages, methodOf } from './api-schema.ts';
import type { Entry } from './entry-schema.ts';
import { httpUrl, placeholdersIn, placeholdersOf, releaseFormatsIn, type FieldProblem } from './fields.ts';
import { NO_ADDRESS } from './input-schema.ts';
import { isRaw } from './raw.ts';

type Section = 'api' | 'request';
type Text = { path: PropertyKey[]; text: string };

/** What is wrong between an entry's fields, when each is right by itself. */
export function* entryProblems(entry: Entry): Iterable<FieldProblem> {
  const { min = 0, max = Infinity } = entry.expect.rows ?? {};
  if (min > max) yield { path: ['expect', 'rows'], message: 'min is above max.' };
  if (entry.expected_format === 'fixed_width' && !entry.positions)
    yield { path: ['expected_format'], message: 'fixed_width needs positions, as name: [first, last].' };
  if (entry.crosstab && entry.unpivot)
    yield { path: ['crosstab'], message: 'crosstab takes the place of unpivot. Keep one of them.' };
  if (entry.crosstab && entry.api)
    yield { path: ['crosstab'], message: "crosstab is for files. Turn an API's fields into rows with unpivot." };
  if (entry.crosstab && Object.values(entry.columns ?? {}).some(({ link }) => link))
    yield { path: ['crosstab'], message: 'crosstab gives labels and figures without their links. Leave out link.' };
  yield* fetcherProblems(entry);
  yield* rawProblems(entry);
  yield* releaseProblems(entry);
  yield* linkProblems(entry);
  if (entry.api) yield* apiProblems(entry, entry.api);
  else if (entry.request ?? entry.release?.every) yield* fileRequestProblems(entry);
}

function* fetcherProblems({
  fetcher,
  fetcher_options,
  dataset_url,
  api,
  request,
  discover,
}: Entry): Iterable<FieldProblem> {
  if (!fetcher) {
    const issues = dataset_url === NO_ADDRESS ? [] : (httpUrl.safeParse(dataset_url).error?.issues ?? []);
    for (const { message } of issues) yield { path: ['dataset_url'], message };
    if (fetcher_options) yield { path: ['fetcher_options'], message: 'Name the fetcher that these are for.' };
    return;
  }
  if (api) yield { path: ['api'], message: 'A fetcher takes the place of api. Keep one of them.' };
  // Under discover they serve the listing page.
  const unused = (['auth', 'headers', 'body', 'method'] as const).find((field) => !discover && isSet(request?.[field]));
  if (unused)
    yield {
      path: ['request', unused],
      message: 'The fetcher makes its own requests. Tell it through fetcher_options.',
    };
}

const isSet = (value: unknown): boolean => Object.keys(value ?? {}).length > 0;

const HAS_LINKS = ['xlsx', 'xls', 'ods', 'html'];

function* linkProblems({ columns, expected_format: format, unpivot, crosstab }: Entry): Iterable<FieldProblem> {
  const made = [unpivot?.names_to, unpivot?.values_to];
  for (const [name] of Object.entries(columns ?? {}).filter(([, { link }]) => link)) {
    const path = ['columns', name, 'link'];
    if (!HAS_LINKS.includes(formatNamed(format).reader ?? ''))
      yield { path, message: `link is for workbooks and web pages. A cell of ${format} has no link.` };
    else if (crosstab ?? made.includes(name))
      yield { path, message: 'link is for a column of the source, and not for one that unpivot or crosstab makes.' };
  }
}

/**
 * A raw entry may keep settings of the conversion, which are unused. It may not have fields that promise a table or a
 * check.
 */
function* rawProblems(entry: Entry): Iterable<FieldProblem> {
  if (!isRaw(entry)) return;
  const message = (field: string): string => `expected_format: raw makes no table, so it cannot have ${field}.`;
  if (entry.table_of)
    yield { path: ['expected_format'], message: 'A table cannot be raw. Its entry stores the bytes.' };
  for (const field of ['tables', 'sql', 'inputs'] as const)
    if (entry[field]) yield { path: [field], message: message(field) };
  if (entry.expect.checks) yield { path: ['expect', 'checks'], message: message('expect.checks') };
}

function* releaseProblems({ discover, release: { pattern = '', id = '' } = {} }: Entry): Iterable<FieldProblem> {
  if (discover && !pattern)
    yield { path: ['discover'], message: 'discover needs release.pattern, to name and order what it finds.' };
  // With an empty alternative, the pattern matches the empty text and shows how many groups it has.
  const groups = (RegExp(`${pattern}|`).exec('') ?? []).length - 1;
  const missing = [...id.matchAll(/\$(\d)/g)].find(([, group]) => Number(group) > groups);
  if (missing) yield { path: ['release', 'id'], message: `release.pattern has no group ${missing[0]}.` };
}

function* apiProblems(entry: Entry, api: Api): Iterable<FieldProblem> {
  if (hasTextPages(entry)) yield* textPageProblems(entry, api);
  else yield* documentPageProblems(entry, api);
  if (api.records?.endsWith('.') && api.header_row) {
    yield { path: ['api', 'header_row'], message: 'api.records names one record, which has no header row.' };
  }
  for (const field of ['discover', 'release'] as const) {
    if (entry[field]) yield { path: [field], message: `${field} is for files. An API's release is its window or run.` };
  }
  if (entry.fill_down?.length)
    yield { path: ['fill_down'], message: "fill_down is for files. An API's page or window may start inside a group." };
  if (entry.request) yield { path: ['request'], message: 'request is for files. Write these fields under api.' };
  if (api.window && !entry.primary_key?.length) {
    yield { path: ['api', 'window'], message: 'A window needs primary_key, to keep the newest version of each row.' };
  }
  const texts = textsSent(entry, 'api');
  const windowNames = api.window ? ['window.start', 'window.end', 'window.field'] : [];
  yield* requestProblems(entry, 'api', texts, windowNames);
  const sent = texts.flatMap(({ text }) => placeholdersIn(text));
  for (const bound of windowNames.slice(0, 2))
    if (!sent.includes(bound)) yield { path: ['api', 'window'], message: unsent(`{${bound}}`) };
}

function* documentPageProblems({ expected_format: format, records, header }: Entry, api: Api): Iterable<FieldProblem> {
  const { syntax, isDocument } = formatNamed(format);
  if (syntax !== 'json' && !isDocument) {
    const message = 'An entry with api takes json, jsonl, csv, tsv, text, xml, sdmx_ml, json_stat or px.';
    yield { path: ['expected_format'], message };
  }
  if (format === 'xml' && !api.records && !records) {
    const message = 'A page of XML may hold one record or none, so name the element that is a row, as in items/item.';
    yield { path: ['api', 'records'], message };
  }
  if (isDocument && (api.header_row || api.header))
    yield { path: ['api', api.header ? 'header' : 'header_row'], message: `A ${format} page names its own columns.` };
  if (api.header && api.header_row)
    yield { path: ['api', 'header'], message: 'The names are either beside the rows or in the first. Keep one.' };
  for (const [field, value] of Object.entries({ records: isDocument ? undefined : records, header }))
    if (value) yield { path: [field], message: `For pages of JSON, write ${field} under api.` };
}

/** A page of text is its records and nothing else, so only a response header can say what follows. */
function* textPageProblems({ expected_format: format, header_row }: Entry, api: Api): Iterable<FieldProblem> {
  for (const field of ['records', 'header', 'header_row'] as const) {
    if (api[field])
      yield { path: ['api', field], message: `api.${field} is for JSON. A ${format} page is all records.` };
  }
  if (Array.isArray(header_row)) {
    yield { path: ['header_row'], message: "A page's header is one row. Give its number, or 0 for none." };
  }
  const { pagination } = api;
  const signals = {
    total: pagination?.total,
    has_more: pagination?.has_more,
    ...(pagination?.type === 'link' && { next_url: pagination.next_url }),
    ...(pagination?.type === 'cursor' && { next_cursor: pagination.next_cursor, params: pagination.params }),
  };
  for (const [field, paths] of Object.entries(signals)) {
    if ([...textsIn(paths, [])].every(({ text }) => text.startsWith('header:'))) continue;
    yield { path: ['api', 'pagination', field], message: `A ${format} page has no paths. Write header:NAME.` };
  }
}

const WITH_FORMAT = /(?<!\{)\{(\w+):[yMdqL][^{}]*\}/g;

function* fileRequestProblems(entry: Entry): Iterable<FieldProblem> {
  const texts = textsSent(entry, 'request');
  const hasCalendar = entry.release?.every !== undefined;
  for (const { path, text } of texts) {
    const formats = releaseFormatsIn(text);
    if (formats.length > 0 && !hasCalendar)
      yield { path, message: 'Nothing fills {release}. Add release.every and release.from.' };
    const wrong = formats.find((format) => /[YD%]/.test(tokensOf(format)));
    if (wrong) yield { path, message: `{release:${wrong}} is no date pattern. Write yyyy, yy, MM, MMM, dd or q.` };
  }
  // A fetcher is also told the release and the values.
  if (hasCalendar && !entry.fetcher && texts.every(({ text }) => releaseFormatsIn(text).length === 0))
    yield { path: ['release', 'every'], message: unsent('{release}, as in {release:yyMM}') };
  // {relaese:yyMM} is no placeholder, but was surely meant as one. A list's name with a format sends nothing.
  const asPlaceholder = (_: string, name: string): string => (entry.request?.for_each?.[name] ? '' : `{${name}}`);
  const withoutFormats = texts.map(({ path, text }) => ({ path, text: text.replace(WITH_FORMAT, asPlaceholder) }));
  yield* requestProblems(entry, 'request', withoutFormats, ['release']);
}

/** The rules that a file's `request` shares with `api`. `filled` names the placeholders that come from no list. */
function* requestProblems(entry: Entry, section: Section, texts: Text[], filled: string[]): Iterable<FieldProblem> {
  const request = entry[section];
  const needsBody = request?.body || request?.auth?.type === 'body' || entry.api?.pagination?.in === 'body';
  if (request && needsBody && methodOf(request) === 'GET')
    yield { path: [section, 'method'], message: 'A GET request has no body. Set method: POST.' };
  const lists = Object.keys(request?.for_each ?? {});
  const known = [...lists.flatMap(placeholdersOf), ...filled];
  const sent = texts.flatMap(({ path, text }) => placeholdersIn(text).map((name) => ({ path, name })));
  for (const { path, name } of sent)
    if (!known.includes(name)) yield { path, message: `Nothing fills {${name}}. ${howToFill(name, known, entry)}` };
  for (const list of entry.fetcher ? [] : lists)
    if (!sent.some(({ name }) => placeholdersOf(list).includes(name)))
      yield { path: [section, 'for_each', list], message: unsent(`{${list}}`) };
  if (new URL(entry.dataset_url).host.includes('{'))
    yield { path: ['dataset_url'], message: 'The host cannot be a template. Write an entry for each host.' };
}

function howToFill(name: string, known: string[], { api }: Entry): string {
  if (!api) return `For plain text, write {{${name}}}. ${suggestion(name, known)}`;
  const hint = name.startsWith('window.') && !api.window ? 'Add api.window.' : suggestion(name, known);
  return `Define it in api.for_each, or write {{${name}}}. ${hint}`;
}

const unsent = (placeholder: string): string => `No URL, query, header or body sends ${placeholder}.`;

/** The texts that may hold placeholders. */
function textsSent(entry: Entry, section: Section): Text[] {
  const { query, headers, body } = entry[section] ?? {};
  return [...textsIn({ dataset_url: entry.dataset_url, [section]: { query, headers, body } }, [])];
}

function* textsIn(value: unknown, path: PropertyKey[]): Iterable<Text> {
  if (typeof value === 'string') yield { path, text: value };
  else if (typeof value === 'object' && value !== null) {
    for (const [key, child] of Object.entries(value)) yield* textsIn(child, [...path, key]);
  }
}
