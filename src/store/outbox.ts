// A write that Temporal must hear of leaves mail in the same transaction. Mail is deleted once it is delivered.
import type { Generated, Insertable } from 'kysely';
import { itemWorkflow } from './items.js';
import { jobWorkflow } from './jobs.js';
import { toJson, type Json } from './json.js';
import { allRows, changeRows } from './precompiled.js';
import type { Tx } from './store.js';

export type Mail =
  | { action: 'start'; workflow: 'turn' | 'task' | 'lane' | 'errand'; id: string }
  /** Wakes a job's workflow, and starts it if there is none. */
  | { action: 'rouse'; job: string }
  /** Without `call`, everything in the workflow that is parked looks at the store again. */
  | { action: 'wake'; id: string; call?: string }
  /** The session has queued turns, and none running. */
  | { action: 'drain'; session: string }
  /** The host was retired, and the workflows in its queue are to end. */
  | { action: 'dismiss' }
  /** The schedule was created or deleted, and Temporal is to agree with the store. */
  | { action: 'schedule'; id: string };

export interface OutboxTable {
  id: Generated<number>;
  host: string;
  mail: Json<Mail>;
  createdAt: number;
}

const rousedIn = new WeakMap<Tx, Set<string>>();

const insertMail = changeRows((db, row: Insertable<OutboxTable>) => db.insertInto('outbox').values(row));

export async function post(tx: Tx, host: string, mail: Mail): Promise<void> {
  await insertMail(tx.db, { host, mail: toJson(mail), createdAt: Date.now() });
  tx.hasMail = true;
}

/** A signal finds its workflow by id, whichever host runs it. */
export async function wake(tx: Tx, id: string, call?: string): Promise<void> {
  const turn = await tx.db.selectFrom('turns').select('itemId').where('id', '=', id).executeTakeFirst();
  await (turn?.itemId ? wakeItem(tx, turn.itemId, call) : post(tx, '', { action: 'wake', id, call }));
}

/** An item that waits has no workflow, so it is put back in line for its lane. */
export async function wakeItem(tx: Tx, id: string, call?: string): Promise<void> {
  const item = await tx.db
    .selectFrom('items')
    .select(['id', 'generation', 'status', 'jobId'])
    .where('id', '=', id)
    .executeTakeFirst();
  const update = tx.db.updateTable('items').where('id', '=', id);
  if (item?.status === 'running') {
    await update.set({ woken: 1 }).execute();
    await post(tx, '', { action: 'wake', id: itemWorkflow(item), call });
  } else if (item?.status === 'waiting') {
    await update.set({ status: 'ready' }).execute();
    await wakeJob(tx, { id: item.jobId });
  }
}

/** Once for each transaction, however many of its items that releases. */
export async function wakeJob(tx: Tx, { id }: { id: string }): Promise<void> {
  const job = await tx.db
    .selectFrom('jobs')
    .select(['id', 'host', 'pool'])
    .where('id', '=', id)
    .executeTakeFirst();
  const roused = rousedIn.get(tx) ?? new Set<string>();
  if (!job || roused.has(jobWorkflow(job))) return;
  rousedIn.set(tx, roused.add(jobWorkflow(job)));
  await post(tx, job.host, { action: 'rouse', job: jobWorkflow(job) });
}

const waitersOn = allRows((db, topic: string) =>
  db.selectFrom('calls').select(['key', 'turnId']).where('waitsFor', '=', topic),
);

/** Wakes every call whose tool waits on this topic. */
export async function wakeWaiters(tx: Tx, topic: string): Promise<void> {
  for (const { key, turnId } of await waitersOn(tx.db, topic)) await wake(tx, turnId, key);
}
