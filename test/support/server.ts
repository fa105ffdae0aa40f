import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/**
 * A loopback server that lasts for the test. `handler(request, response)` gives `{ status, headers, body | json }`,
 * or gives nothing after answering by hand. `requests` has every request: method, url (a URL), headers, body, at.
 * A concurrent test passes its context's `onTestFinished`, since the global one may belong to another test.
 */
export async function serve(handler, onFinished = onTestFinished) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const chunks = [];
    for await (const chunk of incoming) chunks.push(chunk);
    const request = {
      method: incoming.method,
      url: new URL(incoming.url, origin),
      headers: incoming.headers,
      body: Buffer.concat(chunks).toString(),
      at: Date.now(),
      number: requests.length + 1,
    };
    requests.push(request);
    const answer = await handler(request, response);
    if (!answer) return;
    const { status = 200, headers = {}, json, body = json === undefined ? '' : JSON.stringify(json) } = answer;
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const close = () => server.close().closeAllConnections();
  onFinished(close);
  return { origin, requests, close };
}

/** A handler that gives these answers in turn, and the last one from then on. An answer may be a handler. */
export const inTurn =
  (...answers) =>
  (request, response) => {
    const answer = answers[Math.min(request.number, answers.length) - 1];
    return typeof answer === 'function' ? answer(request, response) : answer;
  };
