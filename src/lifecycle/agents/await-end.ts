import type { Store } from '../../store/store.js';
import { topic } from '../../store/topics.js';
import { getTurn, isOpen, type Turn } from '../../store/turns.js';
import { watchStore } from '../../store/watch.js';

/** The turn once it has ended. Undefined if the wait is over first. */
export function awaitEnd(
  store: Store,
  turnId: string,
  limits: { timeoutMs: number; signal?: AbortSignal },
): Promise<Turn | undefined> {
  const look = (): Promise<Turn | undefined> =>
    getTurn(store.db, turnId).then((turn) => (isOpen(turn) ? undefined : turn));
  return watchStore(store, look, { ...limits, topics: [topic('turn.finished', turnId)] });
}
