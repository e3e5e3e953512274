import { diskFull, isDiskFull } from '../store/storage-faults.js';
import type { Once } from './once.js';
import type { Api } from './route.js';

/**
 * Refuses new work for this host while its disk is full. The store may still have room in its own files, though the
 * work could not begin. A request that is sent again is no new work, and gets its earlier answer instead.
 */
export function requireRoom(api: Api, host: string | null = api.host): void {
  if ((host ?? api.host) === api.host && isDiskFull(api.home.root)) throw diskFull(api.home.root);
}

/** A full disk cannot keep an Idempotency-Key. The body's own `key` finds the earlier answer without a write. */
export function writerFor(api: Api, once: Once, key: string | undefined): Once['write'] {
  return key !== undefined && isDiskFull(api.home.root)
    ? (work, scope) => api.store.write(work, scope)
    : once.write;
}
