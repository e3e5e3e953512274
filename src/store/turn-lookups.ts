// Turns that are found by something other than their id.
import { part } from './joined.js';
import { fromJson } from './json.js';
import { firstRow } from './precompiled.js';
import { listBy, selectFirst, selectMany } from './queries.js';
import type { Db } from './store.js';
import type { Turn } from './turns.js';

type Brief = Pick<Turn, 'id' | 'status'>;

/** By session: its first open turn, or else its latest. */
export async function currentTurns(db: Db, sessionIds: string[]): Promise<Map<string, Brief>> {
  const wanted = db
    .selectFrom('turns')
    .select((row) => [
      'sessionId',
      row.fn
        .coalesce(
          row.fn.min(row.case().when('finishedAt', 'is', null).then(row.ref('position')).end()),
          row.fn.max('position'),
        )
        .as('position'),
    ])
    .where('sessionId', 'in', sessionIds)
    .groupBy('sessionId');
  const turns = await db
    .selectFrom(wanted.as('wanted'))
    .innerJoin('turns', (join) =>
      join.onRef('turns.sessionId', '=', 'wanted.sessionId').onRef('turns.position', '=', 'wanted.position'),
    )
    .select(['turns.id', 'turns.status', 'turns.sessionId'])
    .execute();
  return new Map(turns.map((turn) => [turn.sessionId, turn]));
}

export const findTurnOfCall = selectFirst((db, callKey: string, sessionId: string) =>
  db
    .selectFrom('calls')
    .innerJoin('turns', 'turns.id', 'calls.turnId')
    .selectAll('turns')
    .where('calls.key', '=', callKey)
    .where('turns.sessionId', '=', sessionId),
);

/** The same, with the parent of that session. */
export const findCaller = firstRow((db, callKey: string, sessionId: string) =>
  db
    .selectFrom('calls')
    .innerJoin('turns', 'turns.id', 'calls.turnId')
    .innerJoin('sessions', 'sessions.id', 'turns.sessionId')
    .select(['sessions.parentId', part('turn', 'turns.id')])
    .selectAll('turns')
    .where('calls.key', '=', callKey)
    .where('turns.sessionId', '=', sessionId)
    .$castTo<{ parentId: string | null; turn: Turn }>(),
);

/** A session's first open turn, or else its latest, with the session's parent. */
export const findCurrentTurn = firstRow((db, sessionId: string) => {
  const own = db.selectFrom('turns').where('sessionId', '=', sessionId);
  const firstOpen = own.select('position').where('finishedAt', 'is', null).orderBy('position').limit(1);
  const latest = own.select('position').orderBy('position', 'desc').limit(1);
  return db
    .selectFrom('turns')
    .innerJoin('sessions', 'sessions.id', 'turns.sessionId')
    .select(['sessions.parentId', part('turn', 'turns.id')])
    .selectAll('turns')
    .where('turns.sessionId', '=', sessionId)
    .where('turns.position', '=', db.fn.coalesce(firstOpen, latest))
    .$castTo<{ parentId: string | null; turn: Turn }>();
});

/** Of the latest earlier turn that got as far as its prompt or calls. */
export const settingsBefore = selectFirst((db, turn: Turn) =>
  db
    .selectFrom('turns')
    .select('settings')
    .where('sessionId', '=', turn.sessionId)
    .where('position', '<', turn.position)
    .where('phase', 'not in', ['new', 'opening'])
    .orderBy('position', 'desc')
    .limit(1),
);

async function lastModelTurn(db: Db, sessionId: string): Promise<Turn | undefined> {
  const turns = db
    .selectFrom('turns')
    .selectAll()
    .where('sessionId', '=', sessionId)
    .orderBy('position', 'desc')
    .limit(1);
  let turn = await turns.executeTakeFirst();
  while (turn && fromJson(turn.request).prompt === undefined)
    turn = await turns.where('position', '<', turn.position).executeTakeFirst();
  return turn;
}

/**
 * The turn whose settings a session's model goes on with: its last. A rewind to before a first turn leaves a session
 * that has none, and for that it is the turn which was taken back.
 */
export async function turnToFollow(db: Db, sessionId: string): Promise<Turn | undefined> {
  const own = await lastModelTurn(db, sessionId);
  if (own) return own;
  const original = await db
    .selectFrom('rewinds')
    .innerJoin('sessions', 'sessions.id', 'rewinds.forkId')
    .select('rewinds.sessionId')
    .where('rewinds.forkId', '=', sessionId)
    // Otherwise it has only the name of a fork that was deleted.
    .whereRef('sessions.createdAt', '<=', 'rewinds.createdAt')
    .executeTakeFirst();
  const turns = original ? await turnsOf(db, original.sessionId) : [];
  return turns.find(({ request }) => fromJson(request).prompt !== undefined);
}

export const turnWithKey = firstRow((db, key: string) =>
  db.selectFrom('turns').selectAll().where('idempotencyKey', '=', key),
);

export const turnsStartedBy = selectMany((db, callKeys: string[]) =>
  db.selectFrom('turns').select(['parentCall', 'sessionId']).where('parentCall', 'in', callKeys),
);

export const turnsAmong = selectMany((db, ids: string[]) =>
  db.selectFrom('turns').selectAll().where('id', 'in', ids).orderBy('position'),
);

export const findOpenTurn = firstRow((db, id: string) =>
  db.selectFrom('turns').select('id').where('id', '=', id).where('finishedAt', 'is', null),
);

export const turnOutcomes = selectMany((db, sessionId: string) =>
  db
    .selectFrom('turns')
    .select(['id', 'position', 'status', 'createdAt', 'ending', 'metadataId'])
    .where('sessionId', '=', sessionId)
    .orderBy('position'),
);

export const turnsOf = listBy('turns', 'sessionId', 'position');

export const firstUncancelledTurn = selectFirst((db, sessionId: string) =>
  db
    .selectFrom('turns')
    .select('id')
    .where('sessionId', '=', sessionId)
    .where('finishedAt', 'is', null)
    .where('cancelReason', 'is', null)
    .orderBy('position')
    .limit(1),
);
