// What model requests in flight have reserved, and the requests that wait for room.
import { allRows, sendChange } from './precompiled.js';
import { change, changeReturning, selectFirst, selectMany, selectOne, upsertBy } from './queries.js';
import type { Hold, ProviderState } from './tables/models.js';

export const insertHold = sendChange((db, hold: Hold) => db.insertInto('holds').values(hold));
export const holdsOn = allRows((db, resource: string) =>
  db.selectFrom('holds').selectAll().where('resource', '=', resource),
);

export const renewHolds = change((db, requests: string[], expiresAt: number) =>
  db.updateTable('holds').set({ expiresAt }).where('request', 'in', requests),
);

export const deleteHolds = allRows((db, request: string) =>
  db.deleteFrom('holds').where('request', '=', request).returning(['resource', 'tokens']),
);

export const stopWaiting = sendChange((db, requester: string) =>
  db.deleteFrom('modelWaiters').where('requester', '=', requester),
);

export const waitersForRelease = selectMany((db, resource: string, firstOnly: boolean) =>
  db
    .selectFrom('modelWaiters')
    .select(['requester', 'turnId'])
    .where('resource', '=', resource)
    .where('startAt', 'is', null)
    .orderBy('since')
    .$if(firstOnly, (query) => query.limit(1)),
);

/** It stops counting at `most`. */
export const countWaiters = selectOne((db, resource: string, most: number) =>
  db
    .selectFrom(
      db
        .selectFrom('modelWaiters')
        .select('requester')
        .where('resource', '=', resource)
        .where('startAt', 'is', null)
        .limit(most)
        .as('waiters'),
    )
    .select(({ fn }) => fn.countAll<number>().as('count')),
);

export const takeWaiters = changeReturning((db, resource: string) =>
  db.deleteFrom('modelWaiters').where('resource', '=', resource).returning(['requester', 'turnId']),
);

export const saveWaiter = upsertBy('modelWaiters', 'requester');

export const findLaterStart = selectFirst((db, requester: string, now: number) =>
  db
    .selectFrom('modelWaiters')
    .select(['resource', 'startAt'])
    .where('requester', '=', requester)
    .where('startAt', '>', now),
);

export const findPromisedStart = selectFirst(
  (db, requester: string, state: ProviderState, laterThan: number) =>
    db
      .selectFrom('modelWaiters')
      .select('startAt')
      .where('requester', '=', requester)
      .where('resource', '=', state.name)
      .where('since', '>', state.backedOffAt)
      .where('startAt', '>', laterThan),
);
