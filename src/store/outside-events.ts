import type { Selectable } from 'kysely';
import { findBy, insertInto, selectFirst, selectOne, updateBy } from './queries.js';
import type { OutsideEventsTable } from './tables/outside-events.js';

export type StoredOutsideEvent = Selectable<OutsideEventsTable>;

export const insertOutsideEvent = insertInto('outsideEvents');
export const updateOutsideEvent = updateBy('outsideEvents', 'id');
export const findOutsideEvent = findBy('outsideEvents', 'id');
export const eventOfWait = findBy('outsideEvents', 'waitId');
export const insertEventWait = insertInto('eventWaits');
export const findEventWait = findBy('eventWaits', 'id');

export const oldestUntakenEvent = selectFirst((db, rootId: string, name: string) =>
  db
    .selectFrom('outsideEvents')
    .select('id')
    .where('rootId', '=', rootId)
    .where('name', '=', name)
    .where('waitId', 'is', null)
    .orderBy('position')
    .limit(1),
);

export const countUntakenEvents = selectOne((db, rootId: string) =>
  db
    .selectFrom('outsideEvents')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('rootId', '=', rootId)
    .where('waitId', 'is', null),
);

export const latestWaitOf = selectFirst((db, callKey: string, name: string) =>
  db
    .selectFrom('eventWaits')
    .selectAll()
    .where('callKey', '=', callKey)
    .where('name', '=', name)
    .orderBy('position', 'desc')
    .limit(1),
);

/** The oldest wait for this name that has no event and has time left, and whose call is going on. */
export const oldestOpenWait = selectFirst((db, rootId: string, name: string, now: number) =>
  db
    .selectFrom('eventWaits')
    .innerJoin('calls', 'calls.key', 'eventWaits.callKey')
    .innerJoin('turns', 'turns.id', 'calls.turnId')
    .leftJoin('outsideEvents', 'outsideEvents.waitId', 'eventWaits.id')
    .select(['eventWaits.id', 'calls.key', 'calls.turnId'])
    .where('eventWaits.rootId', '=', rootId)
    .where('eventWaits.name', '=', name)
    .where('eventWaits.deadline', '>', now)
    .where('outsideEvents.id', 'is', null)
    .where('calls.result', 'is', null)
    .where('calls.cancelReason', 'is', null)
    .where('turns.cancelReason', 'is', null)
    .orderBy('eventWaits.position')
    .limit(1),
);
