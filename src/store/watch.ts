import { setTimeout as sleep } from 'node:timers/promises';
import { LONGEST_TIMER_MS } from '../config/longest-timer.js';
import type { Store } from './store.js';
import type { Topic } from './topics.js';

export interface Watch {
  topics: readonly Topic[];
  /** Without it, only `look` or the signal ends the wait. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /**
   * Also looks this long after the last look. It is needed for what leaves no event, such as a file, the time, or a
   * topic that is not logged, because the feed makes up only for lost notifications of events.
   */
  lookAgainMs?: number | (() => number | undefined);
  /** The least time between two looks, for a topic that changes often. */
  gapMs?: number;
}

/** Looks now, and again whenever a topic changes, until `look` finds something. Undefined if the wait is over first. */
export async function watchStore<T>(
  store: Store,
  look: () => Promise<T | undefined>,
  { topics, timeoutMs = Infinity, signal, lookAgainMs, gapMs }: Watch,
): Promise<T | undefined> {
  if (timeoutMs <= 0) return look();
  let timedOut = false;
  let onChange = (): void => {};
  const changed = (): void => onChange();
  const stopListening = store.changeFeed.listen(topics, changed);
  const timer = after(timeoutMs, () => {
    timedOut = true;
    changed();
  });
  signal?.addEventListener('abort', changed);
  try {
    for (;;) {
      const change = new Promise<void>((resolve) => (onChange = resolve));
      const found = await look();
      if (found !== undefined || timedOut || signal?.aborted) return found;
      const again = after(typeof lookAgainMs === 'function' ? lookAgainMs() : lookAgainMs, changed);
      if (gapMs) await sleep(gapMs);
      await change;
      clearTimeout(again);
    }
  } finally {
    stopListening();
    clearTimeout(timer);
    signal?.removeEventListener('abort', changed);
  }
}

function after(ms: number | undefined, action: () => void): NodeJS.Timeout | undefined {
  return ms === undefined ? undefined : setTimeout(action, Math.min(ms, LONGEST_TIMER_MS));
}
