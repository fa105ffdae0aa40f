import { loadManifest, type LoadOptions } from '../../lambdas/manifest/load.ts';

/** Loads a manifest as if `file` held this text. */
export const parseManifest = (text: string, file: string, options?: LoadOptions) =>
  loadManifest(file, { ...options, drafts: [{ path: file, text }] });
