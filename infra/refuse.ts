import { configError } from '../lambdas/errors.ts';

/** Ends the synthesis, for props that cannot work. */
export function refuse(message: string): never {
  throw configError('bad_props', message);
}
