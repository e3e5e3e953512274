// A write that Temporal must hear of leaves mail in the same transaction. Mail is deleted once it is delivered.
import type { Generated } from 'kysely';
import { toJson, type Json } from './json.js';
import type { Tx } from './store.js';

export type Mail =
  | { action: 'start'; workflow: 'turn' | 'task'; id: string }
  /** Without `call`, everything in the workflow that is parked looks at the store again. */
  | { action: 'wake'; id: string; call?: string }
  /** The session has queued turns, and none running. */
  | { action: 'drain'; session: string }
  /** The schedule was created or deleted, and Temporal is to agree with the store. */
  | { action: 'schedule'; id: string };

export interface OutboxTable {
  id: Generated<number>;
  host: string;
  mail: Json<Mail>;
  createdAt: number;
}

export async function post(tx: Tx, host: string, mail: Mail): Promise<void> {
  await tx.db
    .insertInto('outbox')
    .values({ host, mail: toJson(mail), createdAt: Date.now() })
    .execute();
  tx.hasMail = true;
}

/** A signal finds its workflow by id, whichever host runs it. */
export function wake(tx: Tx, id: string, call?: string): Promise<void> {
  return post(tx, '', { action: 'wake', id, call });
}

/** Wakes every call whose tool waits on this topic. */
export async function wakeWaiters(tx: Tx, topic: string): Promise<void> {
  const waiters = await tx.db
    .selectFrom('calls')
    .select(['key', 'turnId'])
    .where('waitsFor', '=', topic)
    .execute();
  for (const { key, turnId } of waiters) await wake(tx, turnId, key);
}
