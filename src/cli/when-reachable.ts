import { setTimeout as sleep } from 'node:timers/promises';
import { HoldfastError } from '../client/error.js';

const TRY_EVERY_MS = 250;

export function isUnreachable(error: unknown): boolean {
  return error instanceof HoldfastError && error.code === 'unreachable';
}

/** Makes a request that is safe to repeat, for as long as the service is away. `onWait` is called once, if it is. */
export async function whenReachable<T>(
  request: () => Promise<T>,
  signal: AbortSignal,
  onWait?: () => void,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    signal.throwIfAborted();
    try {
      return await request();
    } catch (error) {
      if (!isUnreachable(error)) throw error;
    }
    if (tries === 1) onWait?.();
    await sleep(TRY_EVERY_MS, undefined, { signal });
  }
}
