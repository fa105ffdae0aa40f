import { sourceError } from '../../errors.ts';
import type { Reader } from './reader.ts';

/** Only `convert --entry`, or a raw part in a stack, comes here. A run does not read a raw download: see steps/convert.ts. */
export const read: Reader = () => {
  throw sourceError('wrong_format', 'expected_format is raw, which makes no table. Name the format to read the file.');
};
