import { expect, test } from 'vitest';
import { KeyHashes } from '../../../lambdas/table/key-hashes.ts';
import { temporaryFolder } from '../../support/lake.ts';

const KEYS = Array.from({ length: 5000 }, (_, at) => [`${at % 70}`, `${Math.floor(at / 70)}`]);

function areAllDistinct(keys: string[][], blockKeys?: number) {
  const hashes = new KeyHashes(temporaryFolder(), blockKeys);
  for (const key of keys) hashes.add(key);
  return hashes.areAllDistinct();
}

test.each([undefined, 12, 16])('one repeat among the keys is found wherever it lies, in blocks of %s', (blockKeys) => {
  expect(areAllDistinct(KEYS, blockKeys)).toBe(true);
  for (const [from, to] of [
    [0, 1],
    [0, 4999],
    [699, 700],
    [1234, 3456],
    [4998, 4999],
  ])
    expect(areAllDistinct(KEYS.with(to, KEYS[from]), blockKeys)).toBe(false);
});

test('no keys are distinct, and many of one key are not', () => {
  expect(areAllDistinct([])).toBe(true);
  expect(areAllDistinct(Array(1000).fill(['a']), 16)).toBe(false);
});
