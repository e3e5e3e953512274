// For benchmarks and scripts, which have no `expect.poll`.
import { setTimeout as sleep } from 'node:timers/promises';

type Found<T> = T | false | undefined;

export interface Patience {
  everyMs?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** Looks now, and again until `look` finds something. Rejects if the time runs out or the signal is aborted. */
export async function until<T>(
  look: () => Found<T> | Promise<Found<T>>,
  { everyMs = 50, timeoutMs = 120_000, signal }: Patience = {},
): Promise<T> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const found = await look();
    if (found !== undefined && found !== false) return found;
    if (performance.now() > deadline) throw new Error(`Gave up after ${timeoutMs} ms on ${String(look)}`);
    await sleep(everyMs, undefined, { signal });
  }
}
