import { hash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { runLocally } from '../../../bin/local/loop.ts';
import { localServices } from '../../../bin/local/open-folder.ts';
import { makePlan } from '../../../bin/plan/make-plan.ts';
import { FolderStore } from '../../../lambdas/adapters/local/folder-store.ts';
import { newRunId } from '../../../lambdas/steps/plan.ts';
import { skippingClock, temporaryFolder } from '../../support/lake.ts';
import { parseManifest } from '../../support/manifest.ts';
import { NOW } from './agency.ts';

const SILENT = { planned() {}, progress() {}, notice() {} };

/** Every file and folder, hidden ones too, with its bytes and the time of its last change. */
export const fingerprintOf = (folder) =>
  ['', ...readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()].map((name) => {
    const stats = statSync(join(folder, name), { bigint: true });
    return `${name} ${stats.mtimeNs} ${stats.isFile() && hash('sha256', readFileSync(join(folder, name)))}`;
  });

/** A store, and the two commands on it. Each takes the manifest's entries. Every run is a second after the one before. */
export function team(folder = temporaryFolder(), start = Date.parse(NOW)) {
  const objects = new FolderStore(folder);
  const services = { ...localServices(objects), clock: skippingClock() };
  const manifestOf = (datasets) => parseManifest(JSON.stringify({ datasets }), 'manifest.yaml');
  let now = start;
  return {
    folder,
    objects,
    plan: (entries, input = {}, options = {}) =>
      makePlan({ manifest: manifestOf(entries), input, now, ...options }, { ...services, ...options.target }, SILENT),
    run: async (entries, input = {}) => {
      const summary = await runLocally(
        { input, manifest: manifestOf(entries), runId: newRunId(now), now },
        services,
        SILENT,
      );
      now += 1000;
      return summary;
    },
  };
}
