import fc from 'fast-check';
import { stringify } from 'lossless-json';
import { expect, test } from 'vitest';
import { JsonStream } from '../../../../lambdas/convert/readers/json/stream.ts';
import { addMember } from '../../../../lambdas/convert/readers/json/values.ts';

/** The values of a text that comes in chunks of this size, as JSON. */
function read(text, size, { takesWhole = true, isSequence = false } = {}) {
  const open = [[]];
  let key = '';
  const value = (member) => addMember(open.at(-1), key, member);
  const listener = {
    takesWhole: () => takesWhole,
    open(isList) {
      const member = isList ? [] : {};
      value(member);
      open.push(member);
    },
    key: (name) => (key = name),
    value,
    close: () => open.pop(),
  };
  const stream = new JsonStream(listener, isSequence);
  for (let at = 0; at < text.length; at += size) stream.write(text.slice(at, at + size));
  stream.end();
  return open[0].map((one) => stringify(one)).join(' ');
}

test('a chunk may end anywhere', () => {
  const text = String.raw`[{"a":1.10,"b":[9007199254740993,-0,1E+2,false]},{"__proto__":"\\\"\\","c":"half a pair: \ud800"},{}]`;
  for (let size = 1; size <= text.length; size++)
    for (const takesWhole of [true, false]) expect(read(text, size, { takesWhole })).toBe(text);
});

test('it accepts what JSON.parse accepts, and reads it alike, also after damage', () => {
  const damage = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...'"\\,:{}[]0-.e \u00a0\u0001'.split(''), ''));
  const outcome = (parse) => {
    try {
      return JSON.stringify(parse());
    } catch {
      return 'refused';
    }
  };
  const sizes = fc.integer({ min: 1, max: 40 });
  const property = fc.property(fc.json(), fc.option(damage, { freq: 2 }), sizes, (json, edit, size) => {
    const at = (edit?.[0] ?? 0) % json.length;
    const text = edit ? json.slice(0, at) + edit[2] + json.slice(at + edit[1]) : json;
    expect(outcome(() => JSON.parse(read(text, size)))).toBe(outcome(() => JSON.parse(text)));
  });
  fc.assert(property, { numRuns: 2000 });
});

test('only a sequence has several values, and files that were joined keep their byte order marks', () => {
  const text = '{"a":1}\r\n\ufeff{"a":2}{"a":3}\n4';
  expect(read(text, 3, { isSequence: true })).toBe('{"a":1} {"a":2} {"a":3} 4');
  expect(() => read(text, 3)).toThrow('Unexpected text at character 11');
});

test.each(['', '[1', '{"a":', '"a', '[1.', '{"a":[]'])('%j ends early', (text) => {
  expect(() => read(text, 2)).toThrow('it ends early');
});
