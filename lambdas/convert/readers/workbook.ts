// What the readers of every kind of workbook share.
import { type LandfallError, sourceError } from '../../errors.ts';

/** The most rows that a sheet of an .xlsx, .xlsb or .ods workbook can have. */
export const MAX_SHEET_ROWS = 1_048_576;

export const brokenWorkbook = (cause: string): LandfallError =>
  sourceError('broken_workbook', `The workbook is damaged: ${cause}. Fetch it again, or tell its publisher.`);

export const lockedWorkbook = (): LandfallError =>
  sourceError('broken_workbook', 'The workbook is protected by a password. Use a copy saved without one.');
