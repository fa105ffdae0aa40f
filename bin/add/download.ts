import { join } from 'node:path';
import { downloadName, requireWholeFile } from '../../lambdas/http/status.ts';
import { type LocalFile, spool } from '../../lambdas/lake/files.ts';
import type { Reply } from '../../lambdas/sources/api/reply.ts';
import { downloadLimit } from '../../lambdas/sources/transfer.ts';
import { type Visit, visiting } from './visit.ts';

export interface Download {
  file: LocalFile & { name: string };
  head: Reply['head'];
}

/** Gets the entry's address to the disk, or a link that the page at that address has. */
export function download(visit: Visit, link?: string): Promise<Download> {
  const { dataset_url } = visit.entry;
  const [own, url] = [new URL(dataset_url), new URL(link ?? dataset_url)];
  const limit = downloadLimit(visit.entry);
  return visiting(visit, async (client, credentials) => {
    const { value } = await client.send(
      { url, method: 'GET', headers: {} },
      async (response) => {
        await requireWholeFile(response, client.redactor);
        const file = await spool(join(visit.scratch, 'download'), response.body(limit));
        const head = { status: response.status, headers: response.headers, url: response.url };
        return { file: { ...file, name: downloadName(response) }, head };
      },
      {
        authorise: url.origin === own.origin ? await credentials?.authoriser() : undefined,
        pollsLocation: true,
        foundOn: link === undefined ? undefined : own,
      },
    );
    return value;
  });
}
