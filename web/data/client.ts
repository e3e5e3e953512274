import { HoldfastClient } from '../../src/client/index.js';
import { fetchWire, type Wire } from '../../src/client/wire.js';
import { recall, remember } from '../platform/storage.js';
import { Cell } from './cell.js';

/** Kept in the origin's storage. A cookie would also be sent to every other port of this host. */
export const token = new Cell<string | undefined>(recall('token'));
token.watch((value) => remember('token', value));
addEventListener('storage', () => token.set(recall('token')));

/** Whether the service turned the last token away, as against the person signing out. */
export const wasRefused = new Cell(false);

export function clientFor(secret: string, wire: Wire = fetchWire): HoldfastClient {
  return new HoldfastClient({
    // Relative to the page, so that a proxy may serve both under a path.
    url: new URL('.', location.href).href,
    token: secret,
    async wire(url, request) {
      const reply = await wire(url, request);
      if (reply.status === 401 && token.value === secret) {
        wasRefused.set(true);
        token.set(undefined);
      }
      return reply;
    },
  });
}

/** The client of whoever is signed in. */
export function api(): HoldfastClient {
  return clientFor(token.value ?? '');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
