import { firstRow } from './precompiled.js';
import type { Db } from './store.js';
import { lastTurn, type Turn } from './turns.js';

const turnBefore = firstRow((db, sessionId: string, position: number) =>
  db
    .selectFrom('turns')
    .selectAll()
    .where('sessionId', '=', sessionId)
    .where('position', '<', position)
    .orderBy('position', 'desc')
    .limit(1),
);

/** A session's turns, newest first. They are read one at a time, since a search seldom goes past the first. */
export async function* turnsBackwards(db: Db, sessionId: string, before?: number): AsyncGenerator<Turn> {
  let turn = await (before === undefined ? lastTurn(db, sessionId) : turnBefore(db, sessionId, before));
  for (; turn; turn = await turnBefore(db, sessionId, turn.position)) yield turn;
}
