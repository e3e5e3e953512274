// A job's lanes, and the items that are in line for them.
import type { SelectQueryBuilder } from 'kysely';
import type { Item } from './items.js';
import type { Job } from './jobs.js';
import { part } from './joined.js';
import { allRows, firstRow } from './precompiled.js';
import { change, changeReturning, deleteBy, insertInto, listBy, selectMany } from './queries.js';
import type { Db } from './store.js';
import type { Tables } from './tables.js';
import type { ItemStatus } from './tables/items.js';

export const insertLanes = insertInto('lanes');
export const findLane = firstRow((db, id: string) => db.selectFrom('lanes').selectAll().where('id', '=', id));
export const laneAt = firstRow((db, jobId: string, slot: number) =>
  db.selectFrom('lanes').select('id').where('jobId', '=', jobId).where('slot', '=', slot),
);
export const lanesOf = listBy('lanes', 'jobId');
export const lanesOn = listBy('lanes', 'host');
export const deleteLane = deleteBy('lanes', 'id');
export const deleteLanesOf = deleteBy('lanes', 'jobId');

export const deleteLanesOn = change((db, jobId: string, host: string) =>
  db.deleteFrom('lanes').where('jobId', '=', jobId).where('host', '=', host),
);

export const beginLane = changeReturning((db, id: string) =>
  db.updateTable('lanes').set({ begun: 1 }).where('id', '=', id).returningAll(),
);

export const itemsInLane = allRows((db, jobId: string, slot: number, statuses: ItemStatus[]) =>
  db
    .selectFrom('items')
    .selectAll()
    .where('jobId', '=', jobId)
    .where('status', 'in', statuses)
    .where('lane', '=', slot),
);

export const runningItemOf = firstRow((db, laneId: string) =>
  db
    .selectFrom('lanes')
    .innerJoin('items', (join) =>
      join.onRef('items.jobId', '=', 'lanes.jobId').onRef('items.lane', '=', 'lanes.slot'),
    )
    .innerJoin('jobs', 'jobs.id', 'lanes.jobId')
    .select(part('item', 'items.id'))
    .selectAll('items')
    .select(part('job', 'jobs.id'))
    .selectAll('jobs')
    .where('lanes.id', '=', laneId)
    .where('items.status', '=', 'running')
    .$castTo<{ item: Item; job: Job }>(),
);

/** The lanes that items want back. */
export const awaitedLanes = selectMany((db, jobId: string) =>
  db
    .selectFrom('items')
    .select(['lane', 'host'])
    .distinct()
    .where('jobId', '=', jobId)
    .where('status', '=', 'ready'),
);

/** With `claims`, each row stays locked until the write ends, and those that another write has locked are passed over. */
function firstItems(
  db: Db,
  jobId: string,
  most: number,
  claims: boolean,
): SelectQueryBuilder<Tables, 'items', Item> {
  const items = db.selectFrom('items').selectAll().where('jobId', '=', jobId).orderBy('position').limit(most);
  return claims ? items.forUpdate().skipLocked() : items;
}

export const itemsWithoutLane = selectMany((db, jobId: string, most: number, claims: boolean) =>
  firstItems(db, jobId, most, claims).where('status', '=', 'ready').where('lane', 'is', null),
);

const firstPending = (
  claims: boolean,
): ((db: Db, jobId: string, last: number, most: number) => Promise<Item[]>) =>
  allRows((db, jobId: string, last: number, most: number) =>
    firstItems(db, jobId, most, claims).where('status', '=', 'pending').where('position', '<=', last),
  );

export const pendingItems = firstPending(false);

export const claimPendingItems = firstPending(true);
