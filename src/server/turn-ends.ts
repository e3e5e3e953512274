import type { Store } from '../store/store.js';
import { topic } from '../store/topics.js';
import { findOpenTurn } from '../store/turn-lookups.js';
import { watchStore } from '../store/watch.js';

/** Resolves when the turn has ended or is not there, or the time is up. Other turns' commits cost it nothing. */
export async function awaitTurnEnd(store: Store, id: string, timeoutMs: number): Promise<void> {
  if (timeoutMs <= 0) return;
  const hasEnded = async (): Promise<true | undefined> =>
    (await findOpenTurn(store.db, id)) ? undefined : true;
  await watchStore(store, hasEnded, { topics: [topic('turn.finished', id)], timeoutMs });
}
