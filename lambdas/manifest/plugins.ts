// The fields of an entry that name a format, a parser, a fetcher or a preset, and the hashes of the code behind them.
import { BUILT_IN } from '../plugins/built-in.ts';
import { namesIn, pluginWith, type Section } from '../plugins/registry.ts';
import { excerpt, suggestion } from '../text.ts';
import { withPresetCode } from './edits.ts';
import { fieldAt, type Fields, fieldsOf, isFields, type FieldProblem } from './fields.ts';
import type { LoadedPlugin } from '../plugins/plugin.ts';

/** The steps that run a plug-in's code. Fetch also converts a small file, to see whether its release is out. */
export const PLUGIN_STEPS = ['fetch', 'convert', 'validate'] as const;
export type PluginStep = (typeof PLUGIN_STEPS)[number];

interface NameField {
  section: Section;
  path: string[];
  /** The field that holds the plug-in's hash. A preset acts through the fields that it sets, and has none. */
  code?: string;
  steps?: readonly PluginStep[];
}

const NAME_FIELDS: NameField[] = [
  { section: 'formats', path: ['expected_format'], code: 'format_code', steps: PLUGIN_STEPS },
  { section: 'parsers', path: ['parser_name'], code: 'parser_code', steps: PLUGIN_STEPS },
  { section: 'fetchers', path: ['fetcher'], code: 'fetcher_code', steps: ['fetch'] },
  { section: 'presets', path: ['api', 'preset'] },
];

export const CODE_FIELDS = NAME_FIELDS.flatMap(({ code }) => code ?? []);

/** An entry, and each of its tables and overrides, with its path. Any of them may be malformed. */
function* layersOf(entry: unknown, at: PropertyKey[] = []): Iterable<[Fields, PropertyKey[]]> {
  if (!isFields(entry)) return;
  yield [entry, at];
  for (const [name, table] of Object.entries(fieldsOf(entry.tables))) yield* layersOf(table, [...at, 'tables', name]);
  for (const [index, override] of (Array.isArray(entry.overrides) ? entry.overrides : []).entries())
    yield* layersOf(override, [...at, 'overrides', index]);
}

/** The schema takes any name, since a stored entry is also read where its plug-ins are not loaded. */
export function* unknownNames({ datasets }: Fields, plugins: LoadedPlugin[]): Iterable<FieldProblem> {
  const known = NAME_FIELDS.map((nameField) => ({
    nameField,
    names: namesIn(nameField.section, [BUILT_IN, ...plugins]),
  }));
  for (const [index, entry] of (Array.isArray(datasets) ? datasets : []).entries()) {
    for (const [layer, at] of layersOf(entry, ['datasets', index])) {
      for (const { nameField, names } of known) {
        const name = fieldAt(layer, nameField.path);
        if (typeof name !== 'string' || names.includes(name)) continue;
        const hint = "If it is a plug-in's, list that under plugins.";
        const advice = names.length > 0 ? suggestion(name, names).replace(/\.$/, `. ${hint}`) : hint;
        yield { path: [...at, ...nameField.path], message: `"${excerpt(name, 40)}" is unknown. ${advice}` };
      }
    }
  }
}

/** Writes each plug-in's hash beside the name that it serves. So an edit of a plug-in is an edit of just those entries. */
export function stampCodes({ datasets }: Fields, plugins: LoadedPlugin[]): void {
  for (const entry of Array.isArray(datasets) ? datasets : []) {
    const layers = Array.from(layersOf(entry), ([layer]) => layer);
    const used = NAME_FIELDS.flatMap((nameField) => stamp(layers, nameField, plugins));
    const api = fieldsOf(fieldsOf(entry).api);
    if (used.length > 0 && isFields(api.as_written)) api.as_written = withPresetCode(api.as_written, used);
  }
}

function stamp(layers: Fields[], nameField: NameField, plugins: LoadedPlugin[]): string[] {
  const codes = layers.map(
    (layer) => pluginWith(nameField.section, String(fieldAt(layer, nameField.path)), plugins)?.code,
  );
  const used = codes.filter((code) => code !== undefined);
  if (!nameField.code) return used;
  for (const [at, layer] of layers.entries()) {
    // A table or an override that names a built-in one must not inherit the entry's hash.
    const isReplacing = at > 0 && used.length > 0 && fieldAt(layer, nameField.path) !== undefined;
    if (codes[at] ?? isReplacing) layer[nameField.code] = codes[at] ?? null;
    else delete layer[nameField.code];
  }
  return used;
}

/** The hashes of the plug-ins that a step needs for an entry. */
export function codesOf(entry: object, step: PluginStep): string[] {
  const fields = NAME_FIELDS.flatMap(({ code, steps }) => (code && steps?.includes(step) ? code : []));
  const codes = [...layersOf(entry)].flatMap(([layer]) => fields.map((field) => layer[field]));
  return [...new Set(codes.filter((code) => typeof code === 'string'))];
}
