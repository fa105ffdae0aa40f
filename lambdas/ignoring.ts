import { codeOf } from './errors.ts';

type ErrorClass = new (...parameters: never[]) => Error;

/** For `catch`, as in `.catch(ignoring('ENOENT'))`. An error with one of these codes or classes gives undefined. */
export const ignoring =
  (...expected: (string | ErrorClass)[]) =>
  (error: unknown): undefined => {
    if (!expected.some((kind) => (typeof kind === 'string' ? codeOf(error) === kind : error instanceof kind)))
      throw error;
  };
