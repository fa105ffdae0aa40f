import type { z } from 'zod';
import { configError } from '../errors.ts';
import { withCertificates } from './ca-files.ts';
import { plainWording, problemsOf } from './explain.ts';
import { email, type Fields, fieldsOf, isFields, type FieldProblem } from './fields.ts';
import { type Draft, type ManifestFile, mistakeIn, placeIn, readManifestFiles } from './files.ts';
import { withDescriptionsApart } from './labels.ts';
import { loadPlugins, type ManifestPlugin } from './plugin-files.ts';
import { stampCodes, unknownNames } from './plugins.ts';
import { applyDefaultsAndPresets, overlay, presetNamed } from './resolve.ts';
import { type Manifest, manifestSchema } from './schema.ts';
import { withSqlFiles } from './sql-files.ts';
import { ManifestError, type Mistake } from './yaml-document.ts';

export interface LoadOptions {
  /** From LANDFALL_CONTACT; it overrides the manifest's. */
  contact?: string | undefined;
  drafts?: Draft[];
}

/** Where an entry or a host is written. */
export interface Origin {
  file: ManifestFile;
  path: PropertyKey[];
}

/** A manifest, and where its pieces are written. `origins.datasets` is in the order of the manifest's. */
export interface WrittenManifest {
  manifest: Manifest;
  files: ManifestFile[];
  plugins: ManifestPlugin[];
  origins: { datasets: Origin[]; hosts: Map<string, Origin> };
}

export const loadManifest = (file: string, options?: LoadOptions): Manifest => readManifest(file, options).manifest;

/** Reports every problem at once, each on a line that starts with `file:line`. */
export function readManifest(file: string, { contact, drafts }: LoadOptions = {}): WrittenManifest {
  const files = readManifestFiles(file, drafts);
  const plugins = loadPlugins(files);
  const { resolved, origins, mistakes } = joined(files);
  stampCodes(resolved, plugins);
  const parsed = parseLeniently(resolved);
  const issues = parsed.error?.issues ?? [];
  for (const problem of [
    ...unknownNames(resolved, plugins),
    ...presetProblems(resolved),
    ...problemsOf(issues, ['defaults', 'include', 'plugins']),
  ])
    mistakes.push(located(problem, origins, files[0]));
  if (!parsed.success || mistakes.length > 0) {
    const rank = (mistake: Mistake): number => files.findIndex(({ path }) => path === mistake.file);
    mistakes.sort((a, b) => rank(a) - rank(b) || (a.line ?? 0) - (b.line ?? 0));
    throw new ManifestError(file, mistakes);
  }
  const datasets = parsed.data.datasets.map(withDescriptionsApart);
  const manifest = withCertificates({ ...parsed.data, datasets }, (host) => origins.hosts.get(host)?.file ?? files[0]);
  if (!contact) return { manifest, files, plugins, origins };

  const address = email.safeParse(contact);
  if (!address.success) throw configError('invalid_contact', 'LANDFALL_CONTACT must be an email address.');
  return { manifest: { ...manifest, contact: address.data }, files, plugins, origins };
}

type Origins = WrittenManifest['origins'];

/** The files as one manifest. A file's `defaults` hold for its own entries, and for the files that it includes. */
function joined(files: [ManifestFile, ...ManifestFile[]]): { resolved: Fields; origins: Origins; mistakes: Mistake[] } {
  const [main] = files;
  const origins: Origins = { datasets: [], hosts: new Map() };
  const mistakes: Mistake[] = [];
  const defaultsOf = new Map<ManifestFile | undefined, unknown>();
  const all = { datasets: [] as unknown[], hosts: {} as Fields, presetHosts: {} };

  for (const file of files) {
    const refuse = (path: string[], message: string): number => mistakes.push(mistakeIn(file, { path, message }));
    const { defaults: own, datasets, hosts, contact } = withSqlFiles(file, main, mistakes);
    if (!isFields(own ?? {})) refuse(['defaults'], 'Write a map of entry fields.');
    if (file !== main && contact && contact !== main.fields.contact)
      refuse(['contact'], `A manifest has one contact. Write it in ${main.path}.`);
    const defaults = file.includedBy ? overlay(defaultsOf.get(file.includedBy.file), fieldsOf(own)) : own;
    defaultsOf.set(file, defaults);

    const applied = applyDefaultsAndPresets({ defaults, datasets });
    Object.assign(all.presetHosts, applied.hosts);
    for (const [at, entry] of (Array.isArray(applied.datasets) ? applied.datasets : []).entries()) {
      all.datasets.push(entry);
      origins.datasets.push({ file, path: ['datasets', at] });
    }
    for (const [name, host] of Object.entries(fieldsOf(hosts))) {
      const first = origins.hosts.get(name);
      if (first) refuse(['hosts', name], `This host is set at ${placeIn(first.file, first.path)} too. Keep one.`);
      origins.hosts.set(name, { file, path: ['hosts', name] });
      all.hosts[name] = host;
    }
  }

  // What is malformed in the main file is left for the schema to report.
  const top = applyDefaultsAndPresets({ ...main.fields, datasets: null });
  const written = main.fields.datasets;
  const isList = Array.isArray(written) || written === null || (written === undefined && files.length > 1);
  const hosts = isFields(top.hosts) ? overlay(all.presetHosts, all.hosts) : top.hosts;
  return { resolved: { ...top, hosts, datasets: isList ? all.datasets : written }, origins, mistakes };
}

/** Takes `sheet_name: 2023` as the text that was meant. */
function parseLeniently(resolved: Fields): z.ZodSafeParseResult<Manifest> {
  const first = manifestSchema.safeParse(resolved, { error: plainWording, reportInput: true });
  const numbers = (first.error?.issues ?? []).filter(
    (issue) => issue.code === 'invalid_type' && issue.expected === 'string' && typeof issue.input === 'number',
  );
  for (const { path, input } of numbers) {
    const holder = path.slice(0, -1).reduce((node: object, step) => Reflect.get(node, step), resolved);
    Reflect.set(holder, path.at(-1) ?? '', String(input));
  }
  return numbers.length > 0 ? manifestSchema.safeParse(resolved, { error: plainWording }) : first;
}

/** Problems with presets, which the schema never sees. */
function* presetProblems(resolved: Fields): Iterable<FieldProblem> {
  const entries: unknown[] = Array.isArray(resolved.datasets) ? resolved.datasets : [];
  for (const [index, entry] of entries.entries()) {
    const preset = isFields(entry) && isFields(entry.api) ? entry.api.preset : undefined;
    if (typeof preset !== 'string') continue;
    for (const [field, advice] of Object.entries(presetNamed(preset)?.needs ?? {})) {
      const path = field.split('.');
      if (lacks(entry, path))
        yield { path: ['datasets', index, ...path], message: `The ${preset} preset needs this. ${advice}` };
    }
  }
}

/** Whether the field is absent or an empty list, though the map that should hold it is there. */
function lacks(holder: unknown, [field = '', ...rest]: string[]): boolean {
  if (!isFields(holder)) return false;
  const value = holder[field];
  return rest.length > 0 ? lacks(value, rest) : value === undefined || (Array.isArray(value) && value.length === 0);
}

/** Places a problem of the joined manifest in its file. One that repeats another entry says where that entry is. */
function located(
  { path, message, params }: FieldProblem & { params?: { repeats?: number } | undefined },
  { datasets, hosts }: Origins,
  main: ManifestFile,
): Mistake {
  const [section, key, ...rest] = path;
  const origin = section === 'hosts' ? hosts.get(String(key)) : section === 'datasets' && datasets[Number(key)];
  if (!origin) return mistakeIn(main, { path, message });
  const first = datasets[params?.repeats ?? -1];
  const where = first ? ` The first is at ${placeIn(first.file, [...first.path, ...rest])}.` : '';
  return mistakeIn(origin.file, { path: [...origin.path, ...rest], message: message + where });
}
