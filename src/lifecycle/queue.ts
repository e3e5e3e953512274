import type { Store } from '../store/store.js';
import { firstOpenTurn, updateTurn } from '../store/turns.js';

/** Lets the first open turn of a session run, and returns it. It may be running already. */
export function admitNextTurn(store: Store, sessionId: string): Promise<string | undefined> {
  return store.write(
    async (tx) => {
      const turn = await firstOpenTurn(tx.db, sessionId);
      if (turn?.status === 'queued') await updateTurn(tx, turn.id, { status: 'running' });
      return turn?.id;
    },
    { session: sessionId },
  );
}
