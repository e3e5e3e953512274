// The requests that wait for one turn share one watch, which other turns' commits do not wake.
import type { Store } from '../store/store.js';
import { topic } from '../store/topics.js';
import { findOpenTurn } from '../store/turn-lookups.js';
import { watchStore } from '../store/watch.js';

interface TurnWatch {
  ended: Promise<unknown>;
  waiters: number;
  stop: AbortController;
}

const watchesByStore = new WeakMap<Store, Map<string, TurnWatch>>();

/** Resolves when the turn has ended or is not there, or the time is up. */
export async function awaitTurnEnd(store: Store, id: string, timeoutMs: number): Promise<void> {
  if (timeoutMs <= 0) return;
  const watches = watchesByStore.get(store) ?? new Map<string, TurnWatch>();
  watchesByStore.set(store, watches);
  const watch = watches.get(id) ?? watchTurn(store, id);
  watches.set(id, watch);
  watch.waiters += 1;
  let timer: NodeJS.Timeout | undefined;
  try {
    await Promise.race([watch.ended, new Promise((resolve) => (timer = setTimeout(resolve, timeoutMs)))]);
  } finally {
    clearTimeout(timer);
    if ((watch.waiters -= 1) === 0) {
      watches.delete(id);
      // Without a reason, Node makes an error with a stack trace.
      watch.stop.abort('nobody waits');
    }
  }
}

function watchTurn(store: Store, id: string): TurnWatch {
  const stop = new AbortController();
  const hasEnded = async (): Promise<boolean | undefined> =>
    stop.signal.aborted || !(await findOpenTurn(store.db, id)) || undefined;
  const ended = watchStore(store, hasEnded, { topics: [topic('turn.finished', id)], signal: stop.signal });
  return { ended, waiters: 0, stop };
}
