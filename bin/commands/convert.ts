import { extname } from 'node:path';
import { type Command, Option } from 'commander';
import type { NamedFile } from '../../lambdas/convert/read-file.ts';
import { configError } from '../../lambdas/errors.ts';
import { withScratch } from '../../lambdas/scratch.ts';
import type { Conversion } from '../../lambdas/table/conversion.ts';
import type { TableSettings } from '../../lambdas/table/declarations.ts';
import { counted, excerpt } from '../../lambdas/text.ts';
import { requireFile } from '../library/files.ts';
import { flagOf, settingsFrom, type TableFlags, withTableFlags } from '../cli/table-flags.ts';
import { jsonOption, manifestOption, repeatable, SHEET_HELP } from '../cli/options.ts';
import { refuseOverwrite } from '../cli/out-flag.ts';
import { printJson, writeResult } from '../cli/output.ts';
import type { ConvertOptions, Settings } from '../library/convert.ts';

interface Flags extends TableFlags {
  sheet?: string[];
  block?: string[];
  member?: string[];
  combine?: boolean;
  all?: boolean;
  parser?: string;
  keepAllRows?: boolean;
  explain?: boolean;
  picture?: string;
  grid?: boolean;
  entry?: string;
  manifest: string;
  store?: string;
  out?: string;
  json?: boolean;
}

export function addConvertCommand(program: Command): void {
  const command = program
    .command('convert')
    .description('print a local file as CSV, recognising its format')
    .argument(
      '<file>',
      'text, a workbook, HTML, PDF, JSON, XML, a cube, dBASE, Parquet, SAS, Stata or SPSS, alone or in ZIP or gzip',
    )
    .argument('[parts...]', 'with --entry, the other files of a download that has several')
    .option('--sheet <name>', SHEET_HELP, repeatable)
    .option('--block <title>', 'one of several tables in a sheet, by title or number', repeatable)
    .option(
      '--member <name>',
      'the file to read in a ZIP, or its path through inner ZIPs; * stands for any text',
      repeatable,
    )
    .option('--combine', 'stack all the members, sheets or blocks that match; their flags may then be repeated')
    .addOption(
      new Option(
        '--all',
        'write each member, sheet and block that holds a table into the folder that --out names',
      ).conflicts(['sheet', 'block', 'member', 'combine', 'entry']),
    );
  withTableFlags(command)
    .option('--keep-all-rows', 'take every row under the header for data, even what looks like notes')
    .option('--parser <name>', 'the parser that names and types the columns (default: table)')
    .option(
      '--entry <dataset>',
      'apply this manifest entry, with its SQL and checks. Other flags take the place of its fields',
    )
    .addOption(manifestOption())
    .option('--store <dir>', "with --entry, the folder that holds the entry's inputs (default: .landfall)")
    .addOption(
      new Option('--explain', "print each row's role and the rule that gave it, instead of the CSV").conflicts('out'),
    )
    .addOption(
      new Option(
        '--picture <file>',
        "with --explain, draw a PDF's page with the cells that were found, into an .svg file",
      )
        .implies({ explain: true })
        .conflicts(['all', 'combine', 'grid', 'out']),
    )
    .addOption(
      new Option(
        '--grid',
        'write the cells as they were read, with title and notes, and with no added header',
      ).conflicts(['explain', 'combine', 'json', 'header', 'keepAllRows']),
    )
    .option('--out <file>', 'write a .csv file instead of standard output')
    .addOption(jsonOption('the columns, their types and the layout, instead of the CSV,'))
    .action(convert);
}

async function convert(path: string, others: string[], flags: Flags): Promise<void> {
  const library = await import('../library/convert.ts');
  const { entry, manifest, store } = flags;
  const options = { entry, manifest, store, settings: allSettings(flags) };
  const settings = library.parseSettings(options.settings, flagOf);
  const file = library.named(path);
  checkOutputs(flags);
  if (others.length > 0 && (flags.entry === undefined || flags.explain || flags.grid))
    throw configError('bad_option', 'Give one file. Only --entry takes several, and not with --explain or --grid.');
  for (const each of [path, ...others]) {
    await requireFile(each);
    if (flags.out !== undefined) refuseOverwrite(flags.out, 'the file being converted', each);
  }
  if (flags.all && flags.out !== undefined) {
    const { convertAll, writeAllGrids } = await import('../convert/all-tables.ts');
    return flags.grid ? writeAllGrids(file, settings, flags.out) : convertAll(file, settings, flags.out, flags.json);
  }
  if (flags.explain || flags.grid) return inspect(file, flags, settings, options);
  const described = await writeResult(flags.out, (output) => {
    const write = flags.out !== undefined || !flags.json ? output : () => {};
    return library.convert([path, ...others], { ...options, infersTypes: Boolean(flags.json) }, write);
  });
  await reportLeftOut(described);
  if (flags.json) printJson({ ...described, naming: undefined });
}

function checkOutputs(flags: Flags): void {
  if (flags.all && !flags.explain && flags.out === undefined)
    throw configError('bad_option', '--all writes several files. Name their folder with --out.');
  if (!flags.all && flags.out !== undefined && extname(flags.out).toLowerCase() !== '.csv')
    throw configError('bad_option', `--out must name a .csv file, not "${flags.out}".`);
  if (flags.picture !== undefined && extname(flags.picture).toLowerCase() !== '.svg')
    throw configError('bad_option', `--picture must name an .svg file, not "${flags.picture}".`);
}

/** Shows how a file is read, for --explain or --grid. */
async function inspect(file: NamedFile, flags: Flags, byFlags: TableSettings, options: ConvertOptions): Promise<void> {
  const { partsOf } = await import('../../lambdas/convert/read-file.ts');
  const { entryWith } = await import('../library/convert.ts');
  const [entry] = flags.entry === undefined ? [] : await entryWith(options, file);
  if (entry?.api)
    throw configError('bad_option', `--explain and --grid show a file's rows, and ${flags.entry} reads an API.`);
  const settings = entry ?? byFlags;
  await withScratch(async (scratch) => {
    const parts = flags.all
      ? (await import('../convert/all-tables.ts')).allParts(file, settings, scratch)
      : partsOf(file, { ...settings, combine: settings.combine && flags.explain, isLook: flags.grid }, scratch);
    if (flags.explain) return (await import('../convert/explain.ts')).explain(parts, settings, flags);
    const { writeGrid } = await import('../convert/grid.ts');
    for await (const part of parts) await writeResult(flags.out, (write) => writeGrid(part, byFlags, write));
  });
}

function allSettings(flags: Flags): Settings {
  const repeated = (['sheet', 'block', 'member'] as const).find(
    (flag) => !flags.combine && flags[flag]?.[1] !== undefined,
  );
  if (repeated) throw configError('bad_option', `--${repeated} is given twice. To stack both, add --combine.`);
  return {
    parser_name: flags.parser,
    sheet_name: flags.combine ? flags.sheet : flags.sheet?.at(-1),
    member: flags.combine ? flags.member : flags.member?.at(-1),
    block: flags.combine ? flags.block : flags.block?.at(-1),
    combine: flags.combine,
    keep_all_rows: flags.keepAllRows,
    ...settingsFrom(flags),
  };
}

async function reportLeftOut({ layout, stack }: Conversion): Promise<void> {
  const { remarksOnStack } = await import('../../lambdas/table/conversion.ts');
  for (const { name, found_in, missing_in } of stack?.uneven_columns.slice(0, 10) ?? [])
    console.error(`Column "${excerpt(name)}" is in ${excerpt(found_in)} and not in ${excerpt(missing_in)}.`);
  for (const remark of stack ? remarksOnStack(stack) : []) console.error(remark);
  if (!layout) return;
  const { title, notes, rule, repeated_header: repeats } = layout.dropped_rows;
  const counts = [
    title > 0 && `${counted(title, 'row')} above the header`,
    notes > 0 && `${counted(notes, 'row')} of notes from row ${layout.notes?.first_row}`,
    rule > 0 && counted(rule, 'drawn rule'),
    repeats > 0 && counted(repeats, 'repeated header row'),
  ].filter(Boolean);
  if (counts.length > 0) console.error(`Left out: ${counts.join(', ')}.`);
}
