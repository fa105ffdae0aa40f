import { machineNetwork } from '../../lambdas/adapters/machine-network.ts';
import { envSecrets } from '../../lambdas/adapters/local/env-secrets.ts';
import { FolderStore } from '../../lambdas/adapters/local/folder-store.ts';
import { hostSlotsIn } from '../../lambdas/adapters/local/tables.ts';
import { systemClock as clock } from '../../lambdas/clock.ts';
import type { HttpClient } from '../../lambdas/http/client.ts';
import { Pause } from '../../lambdas/http/messages.ts';
import { noRequests } from '../../lambdas/http/request-stats.ts';
import type { Auth } from '../../lambdas/manifest/api-schema.ts';
import type { Entry } from '../../lambdas/manifest/entry-schema.ts';
import { type Manifest, requireContact } from '../../lambdas/manifest/schema.ts';
import { Credentials } from '../../lambdas/sources/api/credentials.ts';
import { clientFor } from '../../lambdas/sources/client.ts';
import { PRINTS_NOTICES } from '../cli/progress.ts';

export interface Visit {
  manifest: Manifest;
  entry: Entry;
  mirrors: ReadonlyMap<string, string>;
  auth: Auth | undefined;
  /** The secret's value, if the URL gave it. */
  key: string | undefined;
  scratch: string;
  /** The address is a listing, whatever it looks like. */
  discovers?: boolean | undefined;
}

/** Calls `ask` with the client that a run would use: the same contact, pace and retries. */
export async function visiting<T>(
  { manifest, entry, mirrors, auth, key, scratch }: Visit,
  ask: (client: HttpClient, credentials: Credentials | undefined) => Promise<T>,
): Promise<T> {
  requireContact(manifest);
  const client = clientFor(noRequests(), {
    entry,
    run: { contact: manifest.contact, hosts: manifest.hosts, input: {} },
    clock,
    hostSlots: hostSlotsIn(new FolderStore(scratch)),
    deadline: Infinity,
    network: { ...machineNetwork, mirrors },
    observer: PRINTS_NOTICES,
  });
  const secrets = key === undefined ? envSecrets : { read: async () => key };
  const credentials = auth && new Credentials(auth, client, { secrets, clock });
  try {
    for (;;) {
      try {
        return await ask(client, credentials);
      } catch (error) {
        if (!(error instanceof Pause)) throw error;
        await clock.sleep(error.duration);
      }
    }
  } finally {
    await client.close();
  }
}
