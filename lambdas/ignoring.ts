import { codeOf } from './errors.ts';

type ErrorClass = new (...parameters: never[]) => Error;

/** For `catch`, as in `.catch(ignoring('ENOENT'))`. An error with one of these codes or classes gives undefined. */
export const ignoring =
  (...expected: (string | ErrorClass)[]) =>
  (error: unknown): undefined => {
    if (!expected.some((kind) => (typeof kind === 'string' ? codeOf(error) === kind : error instanceof kind)))
      throw error;
  };

/** The result of `work`, or undefined if it throws anything at all. */
export function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
