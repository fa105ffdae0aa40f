import { isUtf8 } from 'node:buffer';
import type { LookupAddress } from 'node:dns';
import type { Dispatcher } from 'undici';
import { addressesOf, isPublicAddress, requirePublic } from './addresses.ts';
import { decodedBody } from './body.ts';
import { type HttpRequest, type HttpResponse, OutOfTime, type ResponseHeaders } from './messages.ts';
import { connectionError } from './network-errors.ts';
import { mirrored, type Network, proxyOf } from './network.ts';
import { type Proxy, proxyName, proxyRefusal } from './proxy.ts';
import { Routes, type Timeouts } from './routes.ts';
import { Wire } from './wire.ts';

export interface Exchange extends Omit<HttpResponse, 'url'> {
  /** The Set-Cookie headers. They are kept out of `headers`, which are stored. */
  cookies: string[];
  /** Frees the connection and the timer, whether or not the body was read. */
  close(): void;
}

/** Single HTTP exchanges: no redirect, retry or pacing. TLS is always verified. */
export class Transport {
  private readonly routes: Routes;
  /** By origin. Reading the environment for each request is slow. */
  private readonly proxies = new Map<string, Proxy | undefined>();

  constructor(
    private readonly network: Network,
    timeouts: Timeouts,
  ) {
    this.routes = new Routes(network, timeouts);
  }

  /**
   * `from` is the URL that led here, if it is on another origin: a public source may only lead to public addresses.
   * `certificates` are trusted for this request's host, beside the usual authorities.
   */
  async exchange(request: HttpRequest, timeLimit: number, from?: URL, certificates?: string): Promise<Exchange> {
    const url = mirrored(request.url, this.network);
    const proxy = this.proxyOf(request.url);
    const host = proxy ? `${request.url.host} through ${proxyName(proxy)}` : request.url.host;
    const wire = new Wire();
    const timer = setTimeout(() => wire.abort(new OutOfTime(host)), Math.min(timeLimit, MAX_TIMER));
    try {
      const isGuarded = from !== undefined && url === request.url && (await this.mayBePublic(from));
      // The route checks only when it connects. This also refuses a name that turned private since an earlier request.
      if (isGuarded) requirePublic(url.hostname, await this.knownAddresses(url));
      const sent = {
        origin: url.origin,
        path: `${url.pathname}${url.search}`,
        method: request.method,
        headers: request.headers,
        body: request.body ?? null,
      };
      // Proxies commonly refuse a tunnel to port 80, so plain HTTP is handed to them as it is.
      if (proxy?.origin.startsWith('http:') && url.protocol === 'http:')
        this.routes.agentFor({}).dispatch(forwarded(sent, url, proxy), wire);
      else this.routes.agentFor({ isGuarded, tunnel: proxy, certificates }).dispatch(sent, wire);
      const response = await wire.head();
      if (proxy && response.status === 407) {
        wire.abort();
        throw proxyRefusal(407, proxy, url.host);
      }
      const headers = flattenHeaders(response.headers);
      return {
        status: response.status,
        headers,
        cookies: [response.headers['set-cookie'] ?? []].flat(),
        endsByClosing: !('content-length' in headers) && !/chunked/i.test(headers['transfer-encoding'] ?? ''),
        encodedBody: () => wire.chunks(host),
        body: (limit) => decodedBody(wire.chunks(host), headers, limit, host),
        close: () => {
          clearTimeout(timer);
          wire.abort();
        },
      };
    } catch (error) {
      clearTimeout(timer);
      throw connectionError(error, host);
    }
  }

  proxyOf(url: URL): Proxy | undefined {
    const { origin } = url;
    if (!this.proxies.has(origin)) this.proxies.set(origin, proxyOf(url, this.network));
    return this.proxies.get(origin);
  }

  close(): Promise<void> {
    return this.routes.close();
  }

  private async mayBePublic(url: URL): Promise<boolean> {
    const addresses = await this.knownAddresses(url);
    return addresses.length === 0 || addresses.some(({ address }) => isPublicAddress(address));
  }

  /** Behind a proxy, outside names often resolve only there. Such a name has no known address. */
  private async knownAddresses(url: URL): Promise<LookupAddress[]> {
    const lookup = addressesOf(mirrored(url, this.network).hostname, this.network);
    return this.proxyOf(url) ? lookup.catch(() => []) : lookup;
  }
}

/** A longer timer would fire at once. */
const MAX_TIMER = 2 ** 31 - 1;

type Sent = Omit<Dispatcher.DispatchOptions, 'headers'> & Pick<HttpRequest, 'headers'>;

const forwarded = (sent: Sent, url: URL, proxy: Proxy): Sent => ({
  ...sent,
  origin: proxy.origin,
  path: `${url.origin}${sent.path}`,
  headers: { host: url.host, ...sent.headers, ...proxy.headers },
});

/** Without the cookies. */
function flattenHeaders(headers: Record<string, string | string[] | undefined>): ResponseHeaders {
  const flat: ResponseHeaders = {};
  for (const [name, value = ''] of Object.entries(headers)) {
    if (name === 'set-cookie' || name === 'set-cookie2') continue;
    // Some servers send one Location twice.
    const joined = typeof value === 'string' ? value : [...(name === 'location' ? new Set(value) : value)].join(', ');
    flat[name] = name === 'location' || name === 'link' ? asAddress(joined) : joined;
  }
  return flat;
}

/** A header arrives as Latin-1. An address in it keeps the bytes that the server wrote, as in a browser. */
function asAddress(header: string): string {
  const bytes = Buffer.from(header, 'latin1');
  if (isUtf8(bytes)) return bytes.toString();
  return header.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}
