import fc from 'fast-check';

const TOKEN = /"(?:[^"\\\n]|\\.)*"|[\w.+-]+|[^]/g;

// oxfmt-ignore
const JSON_TEXTS = [
  '', ' ', '__proto__', 'constructor', 'isLosslessNumber', 'toJSON', 'pay.low', 'ID', 'a\r\n"b', '\uFEFFa', '\u0000',
  '\ud800', '😀', '2026-02-30T00:00:00Z', '2026-08-07', 'https://other.example/', 'http://[',
].map((text) => JSON.stringify(text));
// oxfmt-ignore
const JSON_VALUES = [
  'null', 'true', '0', '-1', '-0', '1.50', '1e999', '99999999999999999999', '[]', '{}', '[[]]', '[null]', '{"":1}',
  ...JSON_TEXTS,
];
// oxfmt-ignore
const AWKWARD = [
  ...JSON_VALUES,
  '__proto__', 'constructor', '\uFEFF', '\u0000', '%', '%00', '../', '&a ', '*a', '!!binary ', '<<', '  ',
  ...'(\\\n\t"\',:;{}[]<>'.split(''),
];

/** Text that is damaged word by word, so that much of it still parses and reaches the code behind the parser. */
export function mutatedText(text: string): fc.Arbitrary<string> {
  const tokens = text.match(TOKEN)!;
  const words = tokens.flatMap((token, at) => (/\w/.test(token) ? [at] : []));
  const edit = fc.record({
    at: fc.oneof(fc.nat(tokens.length - 1), fc.constantFrom(...words), fc.constantFrom(...words)),
    put: fc.oneof(fc.constantFrom('', ...AWKWARD), fc.constantFrom(...words.map((at) => tokens[at]!))),
    how: fc.constantFrom('replace', 'replace', 'replace', 'replace', 'replace', 'insert', 'insert', 'repeat', 'cut'),
  });
  return fc.noBias(fc.array(edit, { minLength: 1, maxLength: 3 })).map((edits) => {
    const edited = [...tokens];
    for (const { at, put, how } of edits) {
      if (how === 'cut') edited.fill('', at);
      else edited[at] = { replace: put, insert: put + edited[at], repeat: edited[at]!.repeat(150) }[how];
    }
    return edited.join('').toWellFormed();
  });
}

/** Mostly JSON that is still well formed, with other keys and values. */
export function mutatedJson(text: string): fc.Arbitrary<string> {
  const tokens = text.match(TOKEN)!;
  const keys = tokens.filter((_, at) => tokens[at + 1] === ':');
  const edit = fc.record({
    at: fc.constantFrom(...tokens.flatMap((token, at) => (/\w/.test(token) ? [at] : []))),
    key: fc.constantFrom(...JSON_TEXTS, ...keys),
    value: fc.constantFrom(...JSON_VALUES, ...tokens.filter((token) => /\w/.test(token))),
  });
  const wellFormed = fc.noBias(fc.array(edit, { minLength: 1, maxLength: 3 })).map((edits) => {
    const edited = [...tokens];
    for (const { at, key, value } of edits) edited[at] = tokens[at + 1] === ':' ? key : value;
    return edited.join('');
  });
  return fc.oneof(wellFormed, wellFormed, mutatedText(text));
}
