import { codeOf, sourceError } from '../../errors.ts';
import { type FileFormat, FORMATS, formatWhere, isText } from '../../table/formats.ts';
import { excerpt } from '../../text.ts';
import { decode, encodingError } from './decode.ts';
import { DELIMITER_SAMPLE_LENGTH } from './delimiter.ts';
import { type Contents, type InputFile, type Reader, type ReadSettings, wordsOf } from './reader.ts';

const UNREADABLE = {
  'a PDF document': /^255044462d/,
  'a 7-Zip archive': /^377abcaf271c/,
  'a RAR archive': /^526172211a07/,
  'a tar archive': /^.{514}7573746172(?:00|202000)/,
  'a bzip2 file': /^425a683.314159265359/,
  'an xz file': /^fd377a585a00/,
  'a Zstandard file': /^28b52ffd/,
  'an image': /^(?:89504e47|ffd8ff|474946383961)/,
};

/** Excel can also save a workbook as a mail message or as one XML file, and publishers call both .xls. */
const EXCEL_AS_TEXT = /^MIME-Version:[^]{0,200}multipart\/related|^<[^]{0,400}<(?:\w+:)?Workbook\s/i;

/** Read as text, JSON under a comment or a Markdown fence would be cut at its commas. */
const WRAPPED_JSON = /^(?:(?:```|\/[/*]|#).{0,500}\r?\n){1,20}\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:/;

/** Tells a file's format from its start. It refuses an empty file, and one of a kind that has no reader. */
export async function recognise(
  bytes: InputFile['bytes'],
  signature: string,
  { encoding, expected_format: expected }: ReadSettings,
): Promise<Pick<InputFile, 'format' | 'sample'>> {
  const binary = formatWhere((format) => format.signature?.test(signature));
  if (binary) return { format: binary, sample: '' };
  const kind = Object.entries(UNREADABLE).find(([, known]) => known.test(signature))?.[0];
  if (kind) throw sourceError('wrong_format', `This is ${kind}, which Landfall does not read. Check the address.`);

  const sample = await sampleOf(bytes, encoding).catch((error: unknown) => {
    if (codeOf(error) !== 'wrong_encoding' || !expected || isText(expected)) throw error;
    throw sourceError(
      'wrong_format',
      `Expected ${expected}, but this is not ${FORMATS[expected].kind}. Check the address. If it is text or a web page under that name, set \`expected_format\` to text or html, and \`encoding\` to its own, such as utf-16le or windows-1252.`,
    );
  });
  const text = sample.trimStart();
  if (text === '' && sample.length < DELIMITER_SAMPLE_LENGTH) {
    throw sourceError('empty_file', 'The file is empty. Check its address, or try again later.');
  }
  if (EXCEL_AS_TEXT.test(text)) {
    throw sourceError(
      'wrong_format',
      'This is a workbook saved as MHTML or as Excel 2003 XML, which Landfall does not read. Use a copy saved as .xlsx.',
    );
  }
  if (WRAPPED_JSON.test(text)) {
    throw sourceError(
      'not_json',
      `This is JSON under a line that JSON does not allow: "${excerpt(text, 40)}". Use a copy without it.`,
    );
  }
  return { format: formatWhere((format) => format.text?.test(text)) ?? 'text', sample };
}

async function sampleOf(bytes: InputFile['bytes'], encoding: string): Promise<string> {
  let sample = '';
  for await (const chunk of decode(bytes(), encoding)) if ((sample += chunk).length >= DELIMITER_SAMPLE_LENGTH) break;
  const head = sample.slice(0, 1000);
  // Text is not full of NULs.
  if (head.split('\0').length - 1 > head.length / 5) throw encodingError(encoding);
  return sample.slice(0, DELIMITER_SAMPLE_LENGTH);
}

/** Loaded when first needed, since some readers bring large libraries. The bundler takes every file of this pattern. */
export async function readerOf(format: FileFormat): Promise<Reader> {
  const loaded: { read: Reader } = await import(`./${FORMATS[format].reader}.reader.ts`);
  return loaded.read;
}

/** Runs the file's reader, unless the file is of another kind than the entry expects. */
export async function read(file: InputFile, settings: ReadSettings, scratch: string): Promise<Contents> {
  const { expected_format: expected } = settings;
  // Damaged JSON or a fragment of HTML looks like plain text, and its own reader is the better judge.
  const format = file.format === 'text' && expected && FORMATS[expected].text ? expected : file.format;
  const { kind } = FORMATS[format];
  if (expected && (FORMATS[expected].kind !== kind || (expected.endsWith('_in_zip') && !file.member))) {
    const isPage = format === 'html';
    const start = file.sample && ` ("${isPage ? wordsOf(file.sample) : excerpt(file.sample, 80)}")`;
    throw sourceError(
      'wrong_format',
      `Expected ${expected}, but this is ${kind}${start}. Check the address${isPage ? ', and whether the source wants a key' : ''}. If it is the right file, set \`expected_format\` to ${format}.`,
    );
  }
  const contents = await (await readerOf(format))(file, settings, scratch);
  return { ...contents, format: (file.member && FORMATS[contents.format].inZip) || contents.format };
}
