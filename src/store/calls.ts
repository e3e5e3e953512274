import type { Insertable, Selectable, Updateable } from 'kysely';
import type { CallRequest } from '../tools/call.js';
import { inBatches } from './batches.js';
import { anyRow, ONE } from './joined.js';
import { toJson, type Json } from './json.js';
import { allRows, changeRows, firstRow, requiredRow, sendChange } from './precompiled.js';
import { change, insertInto } from './queries.js';
import type { Tx } from './store.js';
import type { CallsTable, Execution } from './tables/calls.js';
import { markChanged, topic } from './topics.js';

export type Call = Selectable<CallsTable>;

export const insertCall = changeRows((db, call: Insertable<CallsTable>) =>
  db.insertInto('calls').values(call),
);

const insertBatch = changeRows((db, calls: Insertable<CallsTable>[]) => db.insertInto('calls').values(calls));

/** Each size of batch is a statement of its own to compile and keep. */
export const CALLS_IN_A_BATCH = 16;

export async function addCalls(tx: Tx, turnId: string, step: number, calls: CallRequest[]): Promise<void> {
  const rows = calls.map(({ id, name, input, malformedInput }, position) => ({
    key: `${turnId}.${step}.${position}`,
    turnId,
    step,
    position,
    status: 'queued' as const,
    id: toJson(id),
    name: toJson(name),
    input: toJson({ input, malformedInput }),
    createdAt: Date.now(),
  }));
  for (const batch of inBatches(rows, CALLS_IN_A_BATCH)) await insertBatch(tx, batch);
}

export const findCall = firstRow((db, key: string) =>
  db.selectFrom('calls').selectAll().where('key', '=', key),
);

export const getCall = requiredRow(findCall);

export const callsOfStep = allRows((db, turnId: string, step: number) =>
  db
    .selectFrom('calls')
    .selectAll()
    .where('turnId', '=', turnId)
    .where('step', '=', step)
    .orderBy('position'),
);

export const callEffectsOfSession = allRows((db, sessionId: string) =>
  db
    .selectFrom('calls')
    .innerJoin('turns', 'turns.id', 'calls.turnId')
    .select(['calls.name', 'calls.effects'])
    .where('turns.sessionId', '=', sessionId),
);

export const openCallKeys = allRows((db, turnId: string) =>
  db.selectFrom('calls').select('key').where('turnId', '=', turnId).where('result', 'is', null),
);

/** Of the turn's calls, and those of its sub-agents at any depth. */
export const callKeysBelow = allRows((db, turnId: string) =>
  db
    .selectFrom('calls')
    .select('key')
    .where('turnId', '=', turnId)
    .unionAll(
      db
        .selectFrom('descendants')
        .innerJoin('turns', 'turns.sessionId', 'descendants.sessionId')
        .innerJoin('calls', 'calls.turnId', 'turns.id')
        .select('calls.key')
        .where('descendants.turnId', '=', turnId),
    ),
);

/** Changes a call, whether or not it has its result. */
export const updateCall = sendChange((db, key: string, changes: Updateable<CallsTable>) =>
  db.updateTable('calls').set(changes).where('key', '=', key),
);

/** Changes a call that has no result yet. False if it has one: a result is final. */
export const updateOpenCall = changeRows((db, key: string, changes: Updateable<CallsTable>) =>
  db.updateTable('calls').set(changes).where('key', '=', key).where('result', 'is', null),
);

/** Changes a call that waits for nothing but its permit, and that nobody has been asked about. */
export const updateUnaskedCall = changeRows((db, key: string, changes: Updateable<CallsTable>) =>
  db
    .updateTable('calls')
    .set(changes)
    .where('key', '=', key)
    .where('result', 'is', null)
    .where('execution', 'is', null)
    .where('permit', 'is', null)
    .where('waitsFor', 'is', null)
    .where(({ not, exists }) =>
      not(exists(db.selectFrom('approvals').select(ONE).where('callKey', '=', key))),
    ),
);

/** False if the call has no permit, or its tool has ended. */
export const markExecuting = changeRows((db, key: string, startedAt: number) =>
  db
    .updateTable('calls')
    .set({ status: 'executing', startedAt })
    .where('key', '=', key)
    .where('result', 'is', null)
    .where('execution', 'is', null)
    .where('permit', 'is not', null),
);

/** As `updateOpenCall`, and tells what other rows the call has made. Undefined if it has its result. */
export const closeOpenCall = firstRow((db, key: string, changes: Updateable<CallsTable>) =>
  db
    .updateTable('calls')
    .set(changes)
    .where('key', '=', key)
    .where('result', 'is', null)
    .returning([
      anyRow(db.selectFrom('clientCalls').select(ONE).where('callKey', '=', key)).as('hasClientCall'),
      anyRow(db.selectFrom('tasks').select(ONE).where('callKey', '=', key)).as('hasTask'),
      anyRow(db.selectFrom('turns').select(ONE).where('parentCall', '=', key)).as('hasTurns'),
    ]),
);

export const updateCalls = sendChange((db, keys: string[], changes: Updateable<CallsTable>) =>
  db.updateTable('calls').set(changes).where('key', 'in', keys),
);

export const insertCalls = insertInto('calls');

/** Asks the open calls of the same step, to tools with these names, to stop. False if there are none. */
export async function cancelCallsBeside(
  tx: Tx,
  call: Call,
  names: string[],
  reason: string,
): Promise<boolean> {
  const anyCancelled = await setCancelReasonBeside(tx, call, names, reason);
  if (anyCancelled) markChanged(tx, topic('cancellation'));
  return anyCancelled;
}

const setCancelReasonBeside = change((db, call: Call, names: string[], reason: string) =>
  db
    .updateTable('calls')
    .set({ cancelReason: toJson(reason) })
    .where('turnId', '=', call.turnId)
    .where('step', '=', call.step)
    .where('name', 'in', names.map(toJson))
    .where('result', 'is', null)
    .where('cancelReason', 'is', null),
);

/** The first one stands. */
export const saveExecution = change((db, key: string, execution: Json<Execution>) =>
  db
    .updateTable('calls')
    .set({ execution })
    .where('key', '=', key)
    .where('execution', 'is', null)
    .where('result', 'is', null),
);

/** Inner calls are folded instead. */
export async function yieldCompletedCalls({ db }: Tx, turnId: string): Promise<void> {
  const ended = db.updateTable('calls').where('turnId', '=', turnId).where('status', '=', 'completed');
  await ended.set({ status: 'folded' }).where('step', '<', 0).execute();
  await ended.set({ status: 'yielded' }).execute();
}
