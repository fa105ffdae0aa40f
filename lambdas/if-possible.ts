// The command line's launcher loads this file, so it imports nothing.

/** The result of `work`, or undefined if it throws anything at all. */
export function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
