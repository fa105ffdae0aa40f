import type { Command } from 'commander';
import { configError } from '../../lambdas/errors.ts';
import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import { counted, excerpt } from '../../lambdas/text.ts';
import { jsonOption, manifestOption } from '../cli/options.ts';
import { printJson } from '../cli/output.ts';

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .description('validate the manifest')
    .addOption(manifestOption())
    .addOption(jsonOption('the manifest, with defaults and presets applied,'))
    .action(async (options: { manifest: string; json?: boolean }) => {
      const { parseManifest, readManifestText } = await import('../../lambdas/manifest/load.ts');
      const { requireContact } = await import('../../lambdas/manifest/schema.ts');
      const { sqlProblems } = await import('../check/sql-problems.ts');
      const { withDeclaredTables } = await import('../../lambdas/manifest/tables.ts');
      const text = readManifestText(options.manifest);
      const manifest = parseManifest(text, options.manifest, { contact: process.env.LANDFALL_CONTACT });
      const problems = await sqlProblems(withDeclaredTables(manifest.datasets), text, options.manifest);
      if (problems.length > 0) throw configError('invalid_manifest', problems.join('\n'));
      requireContact(manifest);
      const { requireCertificates } = await import('../../lambdas/manifest/certificates.ts');
      requireCertificates(manifest);
      const { namesKey } = await import('../add/address.ts');
      for (const entry of manifest.datasets) {
        const urls = [entry.dataset_url, entry.discover?.page ?? []].flat();
        const names = [
          ...urls.flatMap((url) => [...new URL(url).searchParams.keys()]),
          ...Object.keys((entry.api ?? entry.request)?.query ?? {}),
        ];
        const key = names.find(namesKey);
        const fix = `Addresses are stored and published, so move it to ${entry.api ? 'api' : 'request'}.auth.`;
        if (key)
          console.error(
            `Warning: ${datasetId(entry)}: the parameter "${excerpt(key, 40)}" seems to hold a key. ${fix}`,
          );
      }
      if (options.json) return printJson(manifest);
      const enabled = manifest.datasets.filter((entry) => entry.enabled);
      const scheduled = enabled.filter((entry) => entry.schedule).length;
      console.log(
        `${options.manifest} is valid: ${counted(manifest.datasets.length, 'dataset')}, ${enabled.length} enabled, ${scheduled} scheduled.`,
      );
    });
}
