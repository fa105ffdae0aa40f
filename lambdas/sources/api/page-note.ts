import { z } from 'zod';
import { digestSchema } from '../../lake/files.ts';
import { encodeRecord, findRecord } from '../../lake/records.ts';
import type { ObjectStore } from '../../lake/storage.ts';

const noteSchema = z.object({
  /** The job that the API has queued for the page. */
  job: z.object({ id: z.string(), is_ready: z.boolean() }).optional(),
  /** Bodies that came for it, and may have been cut. */
  unconfirmed: z.array(digestSchema),
});
type Note = z.infer<typeof noteSchema>;

/** What is known of a page before it is stored. It outlasts the invocation, so that a long wait starts nothing again. */
export class PageNote {
  constructor(
    private readonly objects: ObjectStore,
    private readonly key: string,
  ) {}

  async read(): Promise<Note> {
    return (await findRecord(this.objects, this.key, noteSchema)) ?? { unconfirmed: [] };
  }

  async update(changes: Partial<Note>): Promise<void> {
    await this.objects.put(this.key, encodeRecord({ ...(await this.read()), ...changes }));
  }
}
