// Many small parts mostly have the same columns, and can then be stacked in one pass.

/** The parts were taken to have the columns of the first, and that has not held. They must be stacked in two passes. */
export class PartsUnlike extends Error {}

/** Above this mean size, a pass for the parts' headers costs little beside the pass for their rows. */
const SMALL_PART_BYTES = 4_000_000;

/** Calls `convert` on the guess that the parts are alike, and again without the guess if it fails. */
export function guessingAlike<T>(
  bodies: { bytes: number }[],
  convert: (partsAreAlike: boolean) => Promise<T>,
): Promise<T> {
  const bytes = bodies.reduce((sum, body) => sum + body.bytes, 0);
  return convert(bytes < bodies.length * SMALL_PART_BYTES).catch((error: unknown) =>
    error instanceof PartsUnlike ? convert(false) : Promise.reject(error),
  );
}
