// What a folder holds beside the keys that a bucket has.

/** Files being written. It is inside the store, since a link or a rename cannot cross file systems. */
export const PENDING_FOLDER = '.pending';

/** For each key that `keepCopy` wrote, a note of what it holds. A copy without its note is only made again. */
export const NOTES_FOLDER = '.copies';
