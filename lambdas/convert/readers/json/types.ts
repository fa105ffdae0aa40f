import type { LosslessNumber } from 'lossless-json';

export const MAX_JSON_DEPTH = 100;

/** A number that was read is a LosslessNumber, since a double would respell 1.10 or 9007199254740993. */
export type Json = null | boolean | number | LosslessNumber | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}
