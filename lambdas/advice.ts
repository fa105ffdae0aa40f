// Puts a problem's fixes and samples into words. The CLI, the report, the logs and the alerts all word them here.
import type { Details, Fix, FixInput, Problem, Sample, Setting } from './errors.ts';
import { excerpt, listed } from './text.ts';

/** Where the reader is, which decides how a fix is written. */
export interface Wording {
  /** The words that start Landfall, if not `landfall`. */
  program?: string;
  /** Follows every command, so that it acts on the same data: " --stack prod". */
  flags?: string;
  /** For a command that takes settings as flags. A setting that it has no flags for is written as YAML. */
  settingFlags?: (setting: Setting) => string | undefined;
}

/** Several problems as one, with the first sample of each. A fix that two of them share is given once. */
export const combined = (problems: Problem[]): Problem & { fixes: Fix[]; samples: Sample[] } => ({
  message: problems.map(({ message }) => message).join(' '),
  fixes: [...new Map(problems.flatMap(({ fixes = [] }) => fixes).map((fix) => [JSON.stringify(fix), fix])).values()],
  samples: problems.flatMap(({ samples = [] }) => samples.slice(0, problems.length > 1 ? 1 : undefined)).slice(0, 10),
  columns_by_part: problems.find(({ columns_by_part }) => columns_by_part)?.columns_by_part,
});

/** The problem as a record outside quarantine/ may hold it: without samples, and without any fix that quotes cells. */
export function withoutCells<T extends Problem>({
  samples: _,
  fixes = [],
  ...problem
}: T): Omit<T, 'fixes' | 'samples'> & Details {
  const kept = fixes.filter((fix) => !('setting' in fix && fix.quotes_cells));
  return { ...problem, ...(kept[0] && { fixes: kept }) };
}

/** The fixes that fit in `length` characters. One that was cut would be wrong. Commands come last, and are kept first. */
export const fixesWithin = (length: number, fixes: Fix[] = []): Fix[] =>
  fixes.reduceRight<Fix[]>(
    (kept, fix) => (JSON.stringify([fix, ...kept]).length <= length ? [fix, ...kept] : kept),
    [],
  );

/** The problem on one line: its message, its samples and its fixes. */
export function describeProblem({ message, samples = [], fixes = [] }: Problem, wording: Wording = {}): string {
  const cells = samples.filter(({ value }) => value !== '').map(sampleText);
  const found = cells.length > 0 ? [`Found ${cells.join(', ')}.`] : [];
  // A lone command that ends the line needs no backticks, and can be copied to the end.
  const isBare = fixes.findIndex((fix) => 'input' in fix) === fixes.length - 1;
  const advice = fixes.map((fix) => fixText(fix, wording, isBare));
  return [message, ...found, ...advice].join(' ');
}

const sampleText = ({ row, value }: Sample): string => `"${excerpt(value, 300)}"${row ? ` in row ${row}` : ''}`;

function fixText(fix: Fix, wording: Wording, isBare: boolean): string {
  if ('input' in fix) {
    const command = commandFor(fix.input, wording);
    return `${fix.when}: ${isBare ? command : `\`${command}\`.`}`;
  }
  const asFlags = wording.settingFlags?.(fix.setting);
  return asFlags ? `${fix.when}, pass \`${asFlags}\`.` : `${fix.when}, set ${whatToSet(fix.setting)}.`;
}

/** What many columns of a wide table all need is said once. */
function whatToSet(setting: Setting): string {
  const columns = Object.entries<object>({ ...(setting.columns as object) });
  const [shared, ...others] = new Set(columns.map(([, declaration]) => settingText(declaration)));
  if (columns.length < 3 || others.length > 0 || Object.keys(setting).length > 1) return `\`${settingText(setting)}\``;
  return `\`${shared}\` under columns, for each of ${listed(
    columns.map(([name]) => yamlText(name)),
    6,
  )}`;
}

/** The command that starts a run with this input. */
export function commandFor(
  { datasets, replay, withdraw, releases = [], ...rest }: FixInput,
  wording?: Wording,
): string {
  const { from, to, ...others } = rest;
  const options: [string, unknown][] = [
    ...Object.entries({ run: typeof replay === 'string' && replay, from, to, ...withdraw }),
    ...releases.map((id): [string, string] => ['release', id]),
    ...Object.entries(others),
  ];
  const words = options.flatMap(([name, value]) => {
    const flag = `--${name.replace('_', '-')}`;
    if (typeof value === 'string' || typeof value === 'number') return [flag, String(value)];
    return value ? [flag] : [];
  });
  return commandLine([withdraw ? 'withdraw' : replay ? 'replay' : 'run', ...datasets, ...words], wording);
}

export const commandLine = (words: string[], { program = 'landfall', flags = '' }: Wording = {}): string =>
  [program, ...words.map(shellWord)].join(' ') + flags;

/** Text as one word of a shell's command. */
export const shellWord = (text: string): string =>
  /^[\w.,/:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** A setting as one line of a manifest: `columns: { jobs: { type: string } }`. */
export const settingText = (setting: object): string =>
  Object.entries(setting)
    .flatMap(([field, value]) => (value === undefined ? [] : `${yamlText(field)}: ${yamlText(value)}`))
    .join(', ');

function yamlText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(yamlText).join(', ')}]`;
  if (typeof value === 'object' && value) return `{ ${settingText(value)} }`;
  if (typeof value !== 'string' || /^(?!(?:true|false|null)$)[a-z_][\w.]*$/i.test(value)) return String(value);
  // Only double quotes have escapes, which keep a line break or a terminal's control code out of the line.
  if (!/\p{Cc}|\p{Surrogate}/u.test(value)) return `'${value.replaceAll("'", "''")}'`;
  return JSON.stringify(value).replace(/\p{Cc}/gu, (code) => `\\x${code.charCodeAt(0).toString(16)}`);
}
