import type { Insertable, SelectQueryBuilder } from 'kysely';
import { report } from './facts.js';
import { fromJson, toJson, type Json } from './json.js';
import { rootsOwnedBy } from './owners.js';
import { changeRows, firstRow } from './precompiled.js';
import { selectFirst, selectMany } from './queries.js';
import { needSession } from './scopes.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import type { EventBody, EventsTable, HoldfastEvent } from './tables/events.js';
import { markChanged, topicsOfEvent } from './topics.js';

/** Whose event it is. */
export interface Origin {
  session: { id: string; rootId: string };
  turn?: { id: string };
}

export interface EventFilter {
  /** Only this session and, if it is a root, its sub-agents. */
  session?: { id: string; rootId: string };
  /** Only the sessions of this agent's token. */
  owner?: string;
  types?: readonly string[];
  after: number;
  /** The last id to read. */
  upTo?: number;
  limit: number;
}

const insertEvent = changeRows((db, event: Insertable<EventsTable>) => db.insertInto('events').values(event));

export async function emit(tx: Tx, { session, turn }: Origin, { type, ...rest }: EventBody): Promise<void> {
  // An item tells of its end in its job's session, and changes nothing else of that.
  if (type !== 'item.finished') needSession(tx, session);
  const at = Date.now();
  // The type comes first, so that any database can filter on it without parsing JSON.
  const event = { type, ...rest } as EventBody;
  const place = { rootId: session.rootId, sessionId: session.id, turnId: turn?.id ?? null };
  await insertEvent(tx, { ...place, at, body: toJson(event) });
  markChanged(tx, ...topicsOfEvent(type, place));
  report(() => ({ kind: 'event', session: session.id, turn: turn?.id, at, event }), tx);
}

function matching(
  db: Db,
  { session, owner, types, after, upTo }: Omit<EventFilter, 'limit'>,
): SelectQueryBuilder<Tables, 'events', object> {
  let query = db.selectFrom('events').where('id', '>', after);
  if (session) query = query.where(session.id === session.rootId ? 'rootId' : 'sessionId', '=', session.id);
  if (upTo !== undefined) query = query.where('id', '<=', upTo);
  if (owner) query = query.where('rootId', 'in', rootsOwnedBy(db, owner));
  if (!types) return query;
  const openings = types.map((type) => `{"type":${JSON.stringify(type)}%` as Json<EventBody>);
  return query.where((where) => where.or(openings.map((opening) => where('body', 'like', opening))));
}

export async function readEvents(db: Db, filter: EventFilter): Promise<HoldfastEvent[]> {
  const rows = await matching(db, filter).selectAll().orderBy('id').limit(filter.limit).execute();
  return rows.map((row) => ({
    id: row.id,
    at: new Date(row.at).toISOString(),
    session: row.sessionId,
    turn: row.turnId ?? undefined,
    ...fromJson(row.body),
  }));
}

const lastEvent = firstRow((db) => db.selectFrom('events').select('id').orderBy('id', 'desc').limit(1));

export async function lastEventId(db: Db): Promise<number> {
  return (await lastEvent(db))?.id ?? 0;
}

/** The `after` that leaves only the last `count` events. */
export async function startOfTail(db: Db, filter: EventFilter, count: number): Promise<number> {
  const row = await matching(db, filter)
    .select('id')
    .orderBy('id', 'desc')
    .limit(1)
    .offset(count)
    .executeTakeFirst();
  return row?.id ?? filter.after;
}

export async function countOwnEvents(
  db: Db,
  sessionId: string,
  type: EventBody['type'],
  after: number,
): Promise<number> {
  const { count } = await matching(db, { types: [type], after })
    .where('sessionId', '=', sessionId)
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .executeTakeFirstOrThrow();
  return count;
}

/** The events of a turn's session since it was submitted, newest first. */
export const eventsBefore = selectMany(
  (db, turn: { sessionId: string; eventsAfter: number }, before: number, most: number) =>
    db
      .selectFrom('events')
      .select(['id', 'body'])
      .where('sessionId', '=', turn.sessionId)
      .where('id', '>', turn.eventsAfter)
      .where('id', '<', before)
      .orderBy('id', 'desc')
      .limit(most),
);

/** The latest event before this one with which the job completed, failed or was cancelled. */
export const previousEnding = selectFirst((db, job: string, before: number) =>
  db
    .selectFrom('events')
    .select(['at', 'body'])
    .where('rootId', 'in', db.selectFrom('sessions').select('rootId').where('id', '=', job))
    .where('id', '<', before)
    .where((event) =>
      event.or(
        ['completed', 'failed', 'cancelled'].map((status) =>
          event(
            'body',
            'like',
            `{"type":"job.changed","job":"${job}","status":"${status}"%` as Json<EventBody>,
          ),
        ),
      ),
    )
    .orderBy('id', 'desc')
    .limit(1),
);
