// For requests that are many, large or long. Through `fetch`, each costs several web streams and two copies of its body.
import type { Dispatcher } from 'undici';
import type { Environment } from '../config/home.js';

export interface Sending {
  method: string;
  headers: Headers;
  /** In parts, which other requests may share. */
  body: readonly Uint8Array[];
  signal?: AbortSignal | null | undefined;
}

let dispatchers: Promise<typeof import('./dispatcher.js')> | undefined;

/** Goes the way that `fetchFor` does. It follows no redirect, and asks for an answer that is not compressed. */
export async function send(
  env: Environment,
  url: URL,
  { method, headers, body, signal }: Sending,
): Promise<Dispatcher.ResponseData> {
  const { dispatcherFor } = await (dispatchers ??= import('./dispatcher.js'));
  const length = body.reduce((sum, part) => sum + part.length, 0);
  return dispatcherFor(env).request({
    origin: url.origin,
    path: url.pathname + url.search,
    method,
    headers: {
      ...Object.fromEntries(headers),
      'accept-encoding': 'identity',
      ...(length > 0 && { 'content-length': String(length) }),
    },
    // Its types leave out that undici takes an iterable.
    body: length > 0 ? (joined(body) as unknown as Uint8Array) : null,
    signal,
  });
}

/** The whole body is then in memory only while it is written, and not while the answer is awaited. */
function* joined(parts: readonly Uint8Array[]): Generator<Uint8Array> {
  yield Buffer.concat(parts);
}
