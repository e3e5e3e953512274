// A write that Temporal must hear of adds a message in the same transaction. It is deleted once it is delivered.
import { randomUUID } from 'node:crypto';
import type { Insertable } from 'kysely';
import { isShared } from './clock.js';
import { findItem, updateItem } from './items.js';
import { jobWorkflow } from './jobs.js';
import { toJson } from './json.js';
import { laneAt } from './lanes.js';
import { allRows, changeRows, firstRow, sendChange } from './precompiled.js';
import { lock } from './scopes.js';
import type { Tx } from './store.js';
import type { OutboxMessage, OutboxTable } from './tables/outbox.js';

/** In place of a host, on a shared store: a message that names none is for the process that wrote it to send. */
export const THIS_PROCESS: string = `@${randomUUID()}`;

const triggeredIn = new WeakMap<Tx, Set<string>>();

const insertOutboxMessage = changeRows((db, row: Insertable<OutboxTable>) =>
  db.insertInto('outbox').values(row),
);

export async function post(tx: Tx, to: string, message: OutboxMessage): Promise<void> {
  const host = to === '' && isShared(tx.db) ? THIS_PROCESS : to;
  await insertOutboxMessage(tx, { host, mail: toJson(message), createdAt: Date.now() });
  (tx.outboxHosts ??= new Set()).add(host);
}

/** A signal finds its workflow by id, whichever host runs it. */
export async function wake(tx: Tx, id: string, call?: string): Promise<void> {
  const turn = await tx.db.selectFrom('turns').select('itemId').where('id', '=', id).executeTakeFirst();
  await (turn?.itemId ? wakeItem(tx, turn.itemId, call) : post(tx, '', { action: 'wake', id, call }));
}

const placeOfTurn = firstRow((db, id: string) =>
  db
    .selectFrom('turns')
    .leftJoin('items', (join) =>
      join.onRef('items.id', '=', 'turns.itemId').on('items.status', '=', 'running'),
    )
    .leftJoin('lanes', (join) =>
      join.onRef('lanes.jobId', '=', 'items.jobId').onRef('lanes.slot', '=', 'items.lane'),
    )
    .select(['turns.itemId', 'lanes.id as lane'])
    .where('turns.id', '=', id),
);

/** For a wait that does not make an item leave its lane. So unlike `wake`, it changes no item, and takes no lock. */
export async function wakeInPlace(tx: Tx, turnId: string): Promise<void> {
  const place = await placeOfTurn(tx.db, turnId);
  const id = place?.itemId ? place.lane : turnId;
  if (id) await post(tx, '', { action: 'wake', id });
}

/** An item that waits for a person has no lane, so it is put back in line for the one that it had. */
export async function wakeItem(tx: Tx, id: string, call?: string): Promise<void> {
  lock(tx, 'item', id);
  const item = await findItem(tx.db, id);
  if (item?.status === 'running') {
    await updateItem(tx, id, { woken: 1 });
    const lane = await laneAt(tx.db, item.jobId, item.lane ?? 0);
    if (lane) await post(tx, '', { action: 'wake', id: lane.id, call });
  } else if (item?.status === 'waiting') {
    await updateItem(tx, id, { status: 'ready' });
    await wakeJob(tx, { id: item.jobId });
  }
}

/** Once for each transaction, however many of its items that releases. */
export async function wakeJob(tx: Tx, { id }: { id: string }): Promise<void> {
  const job = await tx.db
    .selectFrom('jobs')
    .select(['id', 'host', 'pool', 'parentId', 'stage'])
    .where('id', '=', id)
    .executeTakeFirst();
  // A repository outside its job's window has no workflow. Its parent decides when it gets one.
  if (job?.parentId && job.stage === null) return wakeJob(tx, { id: job.parentId });
  const triggered = triggeredIn.get(tx) ?? new Set<string>();
  if (!job || triggered.has(jobWorkflow(job))) return;
  triggeredIn.set(tx, triggered.add(jobWorkflow(job)));
  await post(tx, job.host, { action: 'rouse', job: jobWorkflow(job) });
}

const waitersOn = allRows((db, topic: string) =>
  db.selectFrom('calls').select(['key', 'turnId']).where('waitsFor', '=', topic),
);

/** Wakes every call whose tool waits on this topic. */
export async function wakeWaiters(tx: Tx, topic: string): Promise<void> {
  lock(tx, 'topic', topic);
  for (const { key, turnId } of await waitersOn(tx.db, topic)) await wake(tx, turnId, key);
}

/** Those of these hosts, or of all. */
export const oldestOutboxMessages = allRows((db, most: number, hosts: string[] | null) => {
  const oldest = db.selectFrom('outbox').selectAll().orderBy('id').limit(most);
  return hosts ? oldest.where('host', 'in', hosts) : oldest;
});

export const deleteOutboxMessages = sendChange((db, ids: number[]) =>
  db.deleteFrom('outbox').where('id', 'in', ids),
);
