import { hash } from 'node:crypto';
import { z } from 'zod';
import { formatDuration } from '../clock.ts';
import { codeOf, type Fix } from '../errors.ts';
import { codingsOf, decodedBody, tooLarge } from '../http/body.ts';
import {
  type HttpRequest,
  type HttpResponse,
  OutOfTime,
  Progressed,
  Retryable,
  type SizeLimit,
} from '../http/messages.ts';
import { continuation, rangeHeaders, versionOf, versionSchema } from '../http/ranges.ts';
import { MASK } from '../http/redaction.ts';
import { downloadName, requireWholeFile } from '../http/status.ts';
import { digestSchema, fileRefSchema, type LocalFile, spool } from '../lake/files.ts';
import { keys } from '../lake/keys.ts';
import { receiptSchema } from '../lake/receipts.ts';
import { decodeRecord, encodeRecord } from '../lake/records.ts';
import { StepLimits } from '../step-limits.ts';
import { bytes, millis } from '../manifest/fields.ts';
import type { Context } from '../workflow/context.ts';
import { retryPolicyOf } from './client.ts';
import { progressReporter, shareOf } from './download-progress.ts';
import { maskedFile } from './masked-file.ts';
import { ReceivedBytes } from './received-bytes.ts';
import type { FetchTask } from './source.ts';

/** The response that began the file. The receipt tells of this one, however many brought the rest. */
const beginningSchema = z.object({
  head: receiptSchema.pick({ file_name: true, final_url: true, status: true, headers: true }),
  /** Present if it can be resumed. */
  version: versionSchema.optional(),
  /** Its length as sent, once a response has said it. */
  total: z.number().optional(),
});
type Beginning = z.infer<typeof beginningSchema>;

/** What one invocation stages for the next. */
const stagedSchema = z.object({
  beginning: beginningSchema.optional(),
  pieces: z.array(fileRefSchema),
  /** How often bytes that could have been resumed were given up. */
  restarts: z.number(),
  /** Servers that compress on the fly serve ranges only of the plain file, so that is what the next attempt asks for. */
  wants_identity: z.boolean(),
  /** Finished downloads whose end was in doubt. */
  unconfirmed: z.array(digestSchema),
});
type Staged = z.infer<typeof stagedSchema>;

/** How servers refuse a Range. */
const RANGE_REFUSALS = new Set([400, 412, 416, 501]);

const DATA_EXTENSION = /\.(csv|tsv|txt|dat|jsonl?|xls[xb]?|ods|zip|gz|parquet|dbf|xpt|dta|z?sav|html?)$/i;

/** A cautious rate for reading a file's pieces back and storing the whole, in bytes per millisecond. */
const STORING_RATE = 15_000;

const TRIAL_BYTES = 4_000_000;

export const downloadLimit = ({ max_download_size: size }: Context['entry']): SizeLimit => ({
  bytes: bytes(size),
  description: `the max_download_size of ${size}. Raise it if the file is the right one`,
});

export interface Transferred {
  file: LocalFile;
  head: Beginning['head'];
  /** A secret was echoed in it. */
  masked: boolean;
  /** Nothing in HTTP tells that the last byte was the file's last. */
  isEndInDoubt: boolean;
}

/** One file on its way, over as many responses and invocations as it takes. */
export class Transfer {
  private readonly received: ReceivedBytes;
  private readonly limit: SizeLimit;

  private constructor(
    private readonly path: string,
    private readonly request: HttpRequest,
    private readonly key: string,
    private readonly state: Staged,
    private readonly task: FetchTask,
    private readonly context: Context,
  ) {
    const { entry, objects, secrets } = context;
    const auth = entry.request?.auth;
    const secret = async (): Promise<string | undefined> => auth && secrets.read(auth.secret);
    this.received = new ReceivedBytes(`${path}.received`, { objects, prefix: `${key}.`, secret }, state.pieces);
    this.limit = downloadLimit(entry);
  }

  /** Goes on from whatever an earlier invocation staged for this request in this batch. */
  static async open(path: string, request: HttpRequest, task: FetchTask, context: Context): Promise<Transfer> {
    const { state, batch } = task;
    const name = hash('sha256', JSON.stringify([batch.run_id, batch.started_at, request]));
    const key = keys.staging(state, state.run_id, `transfer_${name}`);
    const found = state.requests?.requests ? await context.objects.get(key) : undefined;
    const fresh = { pieces: [], restarts: 0, wants_identity: false, unconfirmed: [] };
    const staged = found ? decodeRecord(key, found.bytes, stagedSchema) : fresh;
    return new Transfer(path, request, key, staged, task, context);
  }

  /** Downloads that may have been cut. The caller adds to this list, and `stage` keeps it for the next invocation. */
  get unconfirmed(): Staged['unconfirmed'] {
    return this.state.unconfirmed;
  }

  get isResuming(): boolean {
    return this.state.beginning?.version !== undefined && this.received.length > 0;
  }

  /** The Range and Accept-Encoding headers for the next attempt. */
  headers(): Record<string, string> {
    const { beginning, wants_identity } = this.state;
    const identity: Record<string, string> = { 'accept-encoding': 'identity' };
    if (!this.isResuming || !beginning?.version) return wants_identity ? identity : {};
    return { ...(!isEncoded(beginning) && identity), ...rangeHeaders(beginning.version, this.received.length) };
  }

  /** Takes a response's bytes. It gives the file if they finish it, and otherwise throws `Retryable`. */
  async receive(response: HttpResponse): Promise<Transferred> {
    const isContinued = this.isResuming && (response.status === 206 || RANGE_REFUSALS.has(response.status));
    const { beginning, end } = isContinued ? this.continueWith(response) : await this.beginWith(response);
    const [before, started] = [this.received.length, this.context.clock.now()];
    try {
      await this.read(response, beginning, end);
    } catch (error) {
      if (!(error instanceof Retryable)) throw error;
      if (!(error instanceof OutOfTime) || beginning.version) throw this.afterInterruption(error, beginning, before);
      this.refuseIfStepIsTooShort(started);
      const fixes = [this.longerTimeout(started, beginning.total)];
      throw Object.assign(this.afterInterruption(error, beginning, before), { fixes });
    }
    const isEndInDoubt = response.endsByClosing && beginning.total === undefined && !isEncoded(beginning);
    try {
      return { ...(await this.assemble(beginning, response.url.host)), head: beginning.head, isEndInDoubt };
    } finally {
      // If the caller or the decoder turns the file down, the next attempt starts afresh.
      this.giveUpBytes();
      this.received.remove();
    }
  }

  /** Keeps what has come so far, before a pause ends the invocation. */
  async stage(): Promise<void> {
    const { state } = this;
    if (!this.isResuming && state.restarts === 0 && !state.wants_identity && state.unconfirmed.length === 0) return;
    const pieces = this.isResuming ? await this.received.stage() : [];
    await this.context.objects.put(this.key, encodeRecord({ ...state, pieces }));
  }

  private async beginWith(response: HttpResponse): Promise<{ beginning: Beginning; end: number | undefined }> {
    const { redactor } = this.task.client;
    await requireWholeFile(response, redactor);
    if (this.isResuming) {
      this.context.observer.notice(`${response.url.host} has changed the file, or serves no ranges; starting again`);
    }
    this.giveUpBytes();
    const length = response.headers['content-length'];
    const disposition = redactor.text(response.headers['content-disposition'] ?? '');
    const beginning = {
      head: {
        file_name: this.maskedName(downloadName({ ...response, headers: { 'content-disposition': disposition } })),
        final_url: redactor.account(response.url.href),
        status: response.status,
        headers: redactor.headers(response.headers, []),
      },
      // The answer to a POST has no address of its own to ask a range of.
      version: this.request.method === 'GET' ? versionOf(response) : undefined,
      total: length === undefined ? undefined : Number(length),
    };
    // A validator that echoes a secret could not be staged.
    if (beginning.head.headers.etag !== response.headers.etag) beginning.version = undefined;
    this.state.beginning = beginning;
    return { beginning, end: beginning.total };
  }

  /** Masks cookies in a file's name, which goes into keys and commits. A cookie that only repeats the name, or its release, is no secret. */
  private maskedName(name: string): string {
    const masked = this.task.client.redactor.account(name);
    const pattern = this.context.entry.release?.pattern;
    const releaseIn = (text: string): string | undefined => pattern && RegExp(pattern).exec(text)?.[0];
    const isRemembered = masked === MASK && DATA_EXTENSION.test(name);
    return isRemembered || releaseIn(masked) !== releaseIn(name) ? name : masked;
  }

  private continueWith(response: HttpResponse): { beginning: Beginning; end: number } {
    const { beginning } = this.state;
    const range =
      response.status === 206 &&
      beginning?.version &&
      continuation(response, beginning.version, this.received.length, beginning.total);
    if (range) return { beginning: Object.assign(beginning, { total: range.total }), end: range.end };
    this.giveUpBytes();
    const message = `The download from ${response.url.host} was cut, and its answer (${response.status}) was not the rest of the same file`;
    // Any file may change once while it is on its way.
    throw this.state.restarts > 1 ? new Retryable('cut_body', message) : new Progressed(`${message}; starting again`);
  }

  /** `end` is where this response says that it ends. */
  private async read(response: HttpResponse, beginning: Beginning, end = Infinity): Promise<void> {
    const { total, version } = beginning;
    const { clock, observer, deadline } = this.context;
    const { received, limit } = this;
    const { host } = response.url;
    if ((total ?? 0) > limit.bytes) throw tooLarge(limit);
    const step = new StepLimits(this.context);
    step.requireRoom(total ?? 0);
    const report = progressReporter(
      total,
      () => clock.now(),
      (detail) => observer.progress(detail),
    );
    const halfOfTimeLeft = (deadline - clock.now()) / 2;
    const body = isEncoded(beginning) ? this.tryingStart(response, beginning) : response.encodedBody();
    await received.append(body, () => {
      if (received.length > limit.bytes) throw tooLarge(limit);
      step.requireRoom(received.length);
      report(received.length);
      // A file of gigabytes takes longer to store than the client leaves for that, so a new invocation finishes it.
      const isLate = deadline - clock.now() < Math.min(received.length / STORING_RATE, halfOfTimeLeft);
      if (isLate && version && received.length < (total ?? Infinity)) throw new Progressed(`${host} has more to send`);
    });
    if (received.length > end) throw new Retryable('cut_body', `${host} sent more than the range that it named`);
    if (total === undefined || received.length === total) return;
    if (received.length < end) throw new Retryable('cut_body', `The body from ${host} was cut short`);
    throw new Progressed(`${host} sends the file in ranges`);
  }

  /** Bytes are decoded once they are all here, so their start is tried on the way, and a bomb is refused early. */
  private async *tryingStart(response: HttpResponse, { head }: Beginning): AsyncIterable<Uint8Array> {
    const { received, limit } = this;
    for await (const chunk of response.encodedBody()) {
      const before = received.length;
      yield chunk;
      if (before >= TRIAL_BYTES || received.length < TRIAL_BYTES) continue;
      try {
        for await (const _ of decodedBody(received.chunks(), head.headers, limit, response.url.host));
      } catch (error) {
        // The start ends in mid-stream, and any other damage shows again at the end.
        if (codeOf(error) === 'too_large') throw error;
      }
    }
  }

  /** A download that cannot be resumed, and has had most of a step's time, would fare no better in the next invocation. */
  private refuseIfStepIsTooShort(started: number): void {
    const { capacity, clock, entry } = this.context;
    const stepTime = (capacity?.minutes ?? Infinity) * 60_000;
    // The client leaves a request four fifths of an invocation. Up to that, timeout.total is the limit to raise.
    if (clock.now() - started > 0.7 * stepTime && millis(entry.timeout.total) > 0.8 * stepTime)
      new StepLimits(this.context).refuseAsTooSlow();
  }

  /** Twice the time that the whole file would take at this pace. For a file of unknown length, ten times the limit. */
  private longerTimeout(started: number, total: number | undefined): Fix {
    const limit = millis(this.context.entry.timeout.total);
    const share = this.received.length / (total ?? Infinity);
    const needed = share > 0 ? 2 * Math.max(limit, (this.context.clock.now() - started) / share) : 10 * limit;
    return { when: 'If the file only needs longer', setting: { timeout: { total: formatDuration(needed) } } };
  }

  /** Decides whether the bytes so far are kept, and whether the attempt counts as progress. */
  private afterInterruption(error: Retryable, beginning: Beginning, before: number): Retryable {
    const { received, state, context } = this;
    if (!beginning.version || received.length >= (beginning.total ?? Infinity)) {
      this.giveUpBytes();
      const cause = beginning.version ? '' : '. It cannot be resumed, which takes ranges and a strong ETag or a date';
      return new Retryable(error.code, `${error.message}${cause}`);
    }
    // A file that keeps starting again would otherwise make progress for ever.
    const maxRestarts = before === 0 ? 1 : retryPolicyOf(context).maxAttempts;
    const message = `${error.message}, at ${shareOf(received.length, beginning.total)}`;
    if (received.length === before || state.restarts > maxRestarts) return new Retryable(error.code, message);
    const fault = error instanceof OutOfTime || error instanceof Progressed ? undefined : error;
    return new Progressed(message, fault, received.length - before);
  }

  private giveUpBytes(): void {
    const { state } = this;
    if (this.isResuming) state.restarts += 1;
    if (state.beginning) state.wants_identity = isEncoded(state.beginning);
    state.beginning = undefined;
    this.received.clear();
  }

  private async assemble(beginning: Beginning, host: string): Promise<Pick<Transferred, 'file' | 'masked'>> {
    const { received, path } = this;
    const file =
      received.isAllLocal && !isEncoded(beginning)
        ? received.moveTo(path)
        : await spool(path, decodedBody(received.chunks(), beginning.head.headers, this.limit, host));
    return maskedFile(file, this.task.client.redactor, this.context.entry);
  }
}

const isEncoded = ({ head }: Beginning): boolean => codingsOf(head.headers).length > 0;
