// The queue of notifications for each webhook.
import type { SelectQueryBuilder } from 'kysely';
import { storeTime } from './clock.js';
import { fromJson } from './json.js';
import { idsWithMetadata } from './metadata.js';
import { change, insertInto, selectFirst, updateBy } from './queries.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import type { HoldfastEvent } from './tables/events.js';
import type { Delivery, Webhook } from './webhooks.js';

export const insertDelivery = insertInto('deliveries');
export const updateDelivery = updateBy('deliveries', 'id');

export const updatePendingDeliveries = change((db, filter: Partial<Delivery>, changes: Partial<Delivery>) =>
  db
    .updateTable('deliveries')
    .set(changes)
    .where((where) => where.and({ ...filter, status: 'pending' })),
);

/** Milliseconds until the webhook has something to send. Infinity if nothing is pending. */
export async function timeUntilDue(db: Db, { id, notBefore }: Webhook): Promise<number> {
  const { dueAt } = await db
    .selectFrom('deliveries')
    .select(({ fn }) => fn.min<number | null>('dueAt').as('dueAt'))
    .where((where) => where.and({ status: 'pending', webhookId: id }))
    .executeTakeFirstOrThrow();
  return dueAt === null ? Infinity : Math.max(dueAt, notBefore) - (await storeTime(db));
}

export const firstDueDelivery = selectFirst((db, webhookId: string, now: number) =>
  db
    .selectFrom('deliveries')
    .selectAll()
    .where((where) => where.and({ status: 'pending', webhookId }))
    .where('dueAt', '<=', now)
    .orderBy('dueAt')
    .orderBy('position')
    .limit(1),
);

/** Whether a webhook has been sent anything about a request. */
export const deliveryAbout = selectFirst((db, webhookId: string, approvalId: string) =>
  db
    .selectFrom('deliveries')
    .select('id')
    .where((where) => where.and({ webhookId, approvalId }))
    .where('attempts', '>', 0)
    .limit(1),
);

const KEPT_MS = 7 * 24 * 3_600_000;

/** One that is still pending gets four times as long, in case the service was off. */
export async function pruneDeliveries({ db }: Tx): Promise<void> {
  const now = await storeTime(db);
  await db
    .deleteFrom('deliveries')
    .where('createdAt', '<', now - KEPT_MS)
    .where((where) => where('status', '!=', 'pending').or('createdAt', '<', now - 4 * KEPT_MS))
    .execute();
}

/** Like requests may differ in their metadata, and those that a webhook never hears of must not count for it. */
function waitingFor(db: Db, { options }: Webhook): SelectQueryBuilder<Tables, 'approvals', object> {
  const { metadata } = fromJson(options);
  const waiting = db.selectFrom('approvals').where('status', '=', 'pending');
  return metadata ? waiting.where('turnId', 'in', idsWithMetadata(db, 'turns', metadata)) : waiting;
}

export async function countWaitingLikes(db: Db, webhook: Webhook, groupId: string): Promise<number> {
  const { count } = await waitingFor(db, webhook)
    .where('groupId', '=', groupId)
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .executeTakeFirstOrThrow();
  return count;
}

/** A request is news if it still waits, and no earlier one of its group does: people have been told of that one. */
export async function firstOfTheirGroups(
  db: Db,
  webhook: Webhook,
  events: HoldfastEvent[],
): Promise<string[]> {
  const groups = new Set(events.flatMap((event) => (event.type === 'approval.opened' ? [event.group] : [])));
  if (groups.size === 0) return [];
  const firsts = waitingFor(db, webhook)
    .select(({ fn }) => fn.min<number>('position').as('position'))
    .where('groupId', 'in', [...groups])
    .where('position', '>', webhook.approvalsAfter)
    .groupBy('groupId');
  const rows = await db.selectFrom('approvals').select('id').where('position', 'in', firsts).execute();
  return rows.map(({ id }) => id);
}

/** Not those of sub-agents or of a job's items. */
export async function turnsOfPeople(db: Db, events: HoldfastEvent[]): Promise<string[]> {
  const turns = events.flatMap(({ type, turn }) => (type === 'turn.finished' && turn ? [turn] : []));
  if (turns.length === 0) return [];
  const rows = await db
    .selectFrom('turns')
    .innerJoin('sessions', 'sessions.id', 'turns.sessionId')
    .select('turns.id')
    .where('turns.id', 'in', turns)
    .where('turns.itemId', 'is', null)
    .where('sessions.parentId', 'is', null)
    .execute();
  return rows.map(({ id }) => id);
}
