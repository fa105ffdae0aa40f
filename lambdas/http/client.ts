import { z } from 'zod';
import { LandfallError, sourceError } from '../errors.ts';
import { downgradeError } from './addresses.ts';
import { Cookies } from './cookies.ts';
import { type Identity, identityHeaders } from './identity.ts';
import { Job, type SuspendedJob, suspendedJobSchema } from './job.ts';
import { type HttpRequest, type HttpResponse, Retryable } from './messages.ts';
import { mirrored, type Network } from './network.ts';
import { quotaWait, retryAfter } from './pacing.ts';
import { Redactor } from './redaction.ts';
import { MAX_REDIRECTS, redirected } from './redirects.ts';
import { type Attempts, countFailedAttempt, type RequestStats, type Setbacks } from './request-stats.ts';
import { type ClientServices, MAX_SLEEP, Retrier, type RetryPolicy, SharedLimits } from './retrier.ts';
import type { Timeouts } from './routes.ts';
import { type Exchange, Transport } from './transport.ts';

export interface ClientSettings {
  identity: Identity;
  retry: RetryPolicy;
  timeouts: Timeouts;
  minInterval(url: URL): Promise<number>;
  concurrency(url: URL): Promise<number>;
  /** What the host's ca_file holds, as PEM. */
  certificates(url: URL): Promise<string | undefined>;
  allow: readonly ('private_addresses' | 'http')[];
}

export interface SendOptions {
  /** Adds credentials. It is called for every hop on the request's own origin, and for no other. */
  authorise?: (request: HttpRequest) => HttpRequest;
  /** The page that named this URL, if the manifest did not. */
  foundOn?: URL;
  /** Headers that change from one attempt to the next, such as Range. */
  attemptHeaders?: () => Record<string, string>;
  /** The request needs the cookies of the one before. A `Pause` would lose them, so it waits for its turn in this invocation. */
  isFollowUp?: boolean;
  /** After a 202, ask the address in its Location. Only for a file that is neither JSON nor HTML, as status pages are. */
  pollsLocation?: boolean;
}

export interface Delivery<T> extends Setbacks {
  value: T;
  latency_ms: number;
  retries: number;
}

interface Attempt {
  sentAt: number;
  wasSent: boolean;
}

export const sessionSchema = z.object({ job: suspendedJobSchema.optional(), cookies: z.string().optional() });
type Session = z.infer<typeof sessionSchema>;

/** What makes a client one of several that work on a batch at once. */
interface Lane {
  of: HttpClient;
  number: number;
  isCalledOff(this: void): boolean;
}

/** Sends a batch's requests one after another: paced, redirected and retried, with their cost added to `stats`. */
export class HttpClient {
  /** The batch's own client, which is this one unless it is a lane. */
  readonly root: HttpClient;
  readonly redactor: Redactor;
  readonly attempts: Attempts;
  private readonly cookies: Cookies;
  private job: Job | undefined;
  /** An earlier invocation's job, until its request is sent again. */
  private suspendedJob: SuspendedJob | undefined;
  private readonly transport: Transport;
  private readonly limits: SharedLimits;
  private readonly retrier: Retrier;
  private readonly identity: Record<string, string>;

  constructor(
    private readonly settings: ClientSettings,
    private readonly stats: RequestStats,
    private readonly services: ClientServices & { network: Network },
    lane?: Lane,
  ) {
    this.root = lane?.of ?? this;
    this.attempts = lane ? { failures: 0 } : stats;
    this.transport = lane?.of.transport ?? new Transport(services.network, settings.timeouts);
    this.limits = lane?.of.limits ?? new SharedLimits(settings.retry, stats, services);
    this.retrier = new Retrier(this.limits, this.attempts, lane?.isCalledOff ?? (() => false));
    this.identity = identityHeaders(settings.identity);
    // The first lane goes on with the batch's session, and leaves it to any request that follows the lanes.
    const session = lane?.number === 0 ? lane.of : undefined;
    this.redactor = session?.redactor ?? new Redactor(lane?.of.redactor);
    this.cookies = session?.cookies ?? new Cookies(this.redactor);
    this.limits.sessionTests.push(() => this.hasCookies || this.job?.isKnown === true);
  }

  /**
   * A client that sends beside this one, within the same pace and retry budget. It has cookies of its own, since a
   * server may keep a walk's place in its session, or accept each cookie only once.
   */
  lane(number: number, isCalledOff: () => boolean): HttpClient {
    return new HttpClient(this.settings, this.stats, this.services, { of: this, number, isCalledOff });
  }

  /** How many lanes may ask these addresses: the least that any of their hosts allows. */
  async concurrencyFor(addresses: string[]): Promise<number> {
    let least = this.stats.max_lanes ?? Infinity;
    for (const address of new Set(addresses)) {
      const url = new URL(address);
      // At so slow a pace, lanes that wait for their turns in mid-redirect could sleep past the deadline.
      if ((await this.settings.minInterval(url)) > MAX_SLEEP) return 1;
      least = Math.min(least, await this.settings.concurrency(url));
    }
    return least;
  }

  get hasCookies(): boolean {
    return !this.cookies.isEmpty;
  }

  /** False during a request's last attempt, when a doubtful body is better kept as evidence than refused. */
  get hasAttemptsLeft(): boolean {
    return this.retrier.hasAttemptsLeft;
  }

  /** `receive` reads the response, and throws `Retryable` to ask for another. Throws `Pause` for a long wait. */
  async send<T>(
    request: HttpRequest,
    receive: (response: HttpResponse) => Promise<T>,
    options: SendOptions = {},
  ): Promise<Delivery<T>> {
    const { stats, attempts, retrier } = this;
    const { clock } = this.services;
    const job = (this.job = options.pollsLocation ? new Job(request, this.redactor, this.suspendedJob) : undefined);
    if (job) this.suspendedJob = undefined;
    for (;;) {
      retrier.beforeAttempt();
      const attempt: Attempt = { sentAt: clock.now(), wasSent: false };
      let response: (HttpResponse & Exchange) | undefined;
      try {
        response = await this.follow(request, job?.due ?? request, options, attempt);
        await job?.inspect(response);
        const delivery = {
          value: await receive(response),
          latency_ms: clock.now() - attempt.sentAt,
          retries: attempts.failures,
          ...attempts.setbacks,
        };
        this.job = undefined;
        attempts.failures = 0;
        delete attempts.setbacks;
        stats.latency_ms += delivery.latency_ms;
        const refill = quotaWait(response.headers, clock.now(), this.settings.retry.maxDelay);
        if (refill) await retrier.pauseHost(this.slotName(response.url), refill);
        return delivery;
      } catch (error) {
        response?.close();
        if (!(error instanceof Retryable)) {
          if (error instanceof LandfallError && attempt.wasSent) countFailedAttempt(attempts, error.code);
          throw error;
        }
        await retrier.afterFailure(
          error,
          clock.now() - attempt.sentAt,
          response && { host: this.slotName(response.url), wait: await this.demandedWait(response, error) },
        );
      } finally {
        response?.close();
      }
    }
  }

  /** For a request that serves another, such as a token's. Its success does not wipe the other's failed attempts. */
  async asAuxiliary<T>(send: () => Promise<Delivery<T>>): Promise<Delivery<T>> {
    const { failures } = this.attempts;
    const delivery = await send();
    this.attempts.failures = failures;
    this.attempts.setbacks = { causes: delivery.causes, wait_ms: delivery.wait_ms };
    return delivery;
  }

  /** What tells the server which job is ours: its address, or the cookies. Nothing unless a 202 is being waited out. */
  async suspend(): Promise<Session | undefined> {
    const job = this.job?.suspend() ?? this.suspendedJob;
    const cookies = job || this.attempts.setbacks?.causes?.http_202 ? await this.cookies.serialize() : undefined;
    return job || cookies ? { job, cookies } : undefined;
  }

  async resume({ job, cookies }: Session): Promise<void> {
    this.suspendedJob = job;
    if (cookies) await this.cookies.restore(cookies);
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  /** The wait that a refused response demands, which is passed on to everyone who shares the host. */
  private async demandedWait(response: HttpResponse, failure: Retryable): Promise<number> {
    const now = this.services.clock.now();
    if (response.status === 429 || failure.demandedWait !== undefined) this.stats.rate_limit_responses += 1;
    const demanded =
      retryAfter(response.headers, now) ?? quotaWait(response.headers, now, this.settings.retry.maxDelay);
    const wait = Math.max(demanded ?? 0, failure.demandedWait ?? 0);
    if (wait > 0) await this.retrier.pauseHost(this.slotName(response.url), wait);
    return wait;
  }

  private async follow(
    first: HttpRequest,
    start: HttpRequest,
    options: SendOptions,
    attempt: Attempt,
  ): Promise<HttpResponse & Exchange> {
    const { allow } = this.settings;
    let previous = options.foundOn ?? first.url;
    let request = { ...start, headers: { ...start.headers, ...options.attemptHeaders?.() } };
    for (let hop = 0; hop <= MAX_REDIRECTS; hop += 1) {
      const { url } = request;
      if (previous.protocol === 'https:' && url.protocol === 'http:' && !allow.includes('http'))
        throw downgradeError(url);
      await this.retrier.awaitSlot(
        this.slotName(url),
        await this.settings.minInterval(url),
        hop === 0 && !options.isFollowUp,
      );
      if (hop === 0) Object.assign(attempt, { sentAt: this.services.clock.now(), wasSent: true });

      const exchange = await this.exchange(request, first.url, options);
      let next: HttpRequest | undefined = request;
      try {
        await this.cookies.keep(exchange.cookies, url, first.url);
        next = redirected(request, exchange, this.redactor);
      } finally {
        if (next) exchange.close();
      }
      if (!next) return { ...exchange, url };
      [previous, request] = [url, next];
    }
    throw sourceError(
      'too_many_redirects',
      `${first.url.host} redirected more than the limit of ${MAX_REDIRECTS} times. Check dataset_url.`,
    );
  }

  /** Sends one hop on the way from `asked`, with the credentials, cookies and trust that its origin is due. */
  private async exchange(request: HttpRequest, asked: URL, { authorise, foundOn }: SendOptions): Promise<Exchange> {
    const { allow, timeouts } = this.settings;
    const { url } = request;
    const source = foundOn ?? asked;
    const sent = authorise && url.origin === asked.origin ? authorise(request) : request;
    const isLedAway = url.origin !== source.origin && !allow.includes('private_addresses');
    const certificates = url.protocol === 'https:' ? await this.settings.certificates(url) : undefined;
    this.conceal(url, asked, source);
    this.stats.requests += 1;
    return this.transport.exchange(
      await this.cookies.addTo({ ...sent, headers: { ...this.identity, ...sent.headers } }, asked),
      Math.min(timeouts.total, this.retrier.timeLeft),
      isLedAway ? source : undefined,
      certificates,
    );
  }

  /** Tells the redactor of the private values that a request for `url` carries, cookies aside. */
  private conceal(url: URL, asked: URL, foundOn: URL): void {
    for (const secret of this.transport.proxyOf(url)?.secrets ?? []) this.redactor.addPrivate(secret);
    const isRedirect = url !== asked;
    this.redactor.addSignatures(url, isRedirect ? asked : foundOn, isRedirect);
  }

  /** A mirror's slot is its own, so a trial never holds up the real host. */
  private slotName(url: URL): string {
    const { host } = mirrored(url, this.services.network);
    return host === url.host ? host : `${url.host} at ${host}`;
  }
}
