import { decodedBody } from '../../../lambdas/http/body.ts';
import { bodyError } from '../../../lambdas/http/network-errors.ts';

/** Hands each request to the simulated source. Retries, pacing, redirects and decoding stay real. */
export class Transport {
  constructor(private readonly network) {}

  async exchange(request) {
    const { status, headers, body, isCut } = await this.network.answer(request);
    async function* encodedBody() {
      yield Buffer.from(isCut ? body.slice(0, body.length / 2) : body);
      if (isCut) throw bodyError(new Error('other side closed'), request.url.host);
    }
    return {
      status,
      headers,
      cookies: [],
      encodedBody,
      body: (limit) => decodedBody(encodedBody(), headers, limit, request.url.host),
      close() {},
    };
  }

  proxyOf() {}

  async close() {}
}
