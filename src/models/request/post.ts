// Node's own client sends a body as it is. `fetch` copies it twice, and gives up by itself after five minutes.
import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import type { Provider } from '../provider.js';

const CONNECT_MS = 10_000;
const HEADERS = {
  'content-type': 'application/json',
  accept: 'application/json',
  'accept-encoding': 'identity',
  'user-agent': 'holdfast',
};

/**
 * Resolves with the start of the answer, whatever its status. Retries belong to the caller, whose timers are durable.
 * No redirect is followed, since it would carry the key and the transcript to a host that nobody named.
 */
export function post(
  { endpoint, path, headers }: Provider,
  body: readonly Buffer[],
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const url = new URL(endpoint.url.replace(/\/$/, '') + path);
  const length = body.reduce((sum, part) => sum + part.length, 0);
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? secureRequest : plainRequest)(url, {
      method: 'POST',
      headers: { ...HEADERS, ...headers, 'content-length': length },
      timeout: CONNECT_MS,
      signal,
    });
    request.on('response', resolve).on('error', reject);
    request.on('timeout', () => {
      if (request.socket?.connecting) request.destroy(new Error(`no connection within ${CONNECT_MS} ms`));
    });
    for (const part of body) request.write(part);
    request.end();
  });
}
