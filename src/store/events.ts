import type { Generated } from 'kysely';
import type { EventBody, HoldfastEvent } from './event-types.js';
import { fromJson, toJson, type Json } from './json.js';
import type { Db, Tx } from './store.js';

export interface EventsTable {
  id: Generated<number>;
  rootId: string;
  sessionId: string;
  turnId: string | null;
  at: number;
  body: Json<EventBody>;
}

/** Whose event it is. */
export interface Origin {
  session: { id: string; rootId: string };
  turn?: { id: string };
}

export interface EventFilter {
  /** Only this session and, if it is a root, its sub-agents. */
  session?: { id: string; rootId: string };
  after: number;
  limit: number;
}

export async function emit(tx: Tx, { session, turn }: Origin, body: EventBody): Promise<void> {
  await tx.db
    .insertInto('events')
    .values({
      rootId: session.rootId,
      sessionId: session.id,
      turnId: turn?.id ?? null,
      at: Date.now(),
      body: toJson(body),
    })
    .execute();
  tx.hasEvents = true;
}

export async function readEvents(db: Db, { session, after, limit }: EventFilter): Promise<HoldfastEvent[]> {
  let query = db.selectFrom('events').selectAll().where('id', '>', after).orderBy('id').limit(limit);
  if (session) query = query.where(session.id === session.rootId ? 'rootId' : 'sessionId', '=', session.id);
  return (await query.execute()).map((row) => ({
    id: row.id,
    at: new Date(row.at).toISOString(),
    session: row.sessionId,
    turn: row.turnId ?? undefined,
    ...fromJson(row.body),
  }));
}

export async function lastEventId(db: Db): Promise<number> {
  const row = await db.selectFrom('events').select('id').orderBy('id', 'desc').limit(1).executeTakeFirst();
  return row?.id ?? 0;
}
