// What a script has asked for. A step's queries read only open calls, so they cost the same in a run of any size.
import type { Insertable, Selectable, Updateable } from 'kysely';
import { allRows, changeRows, firstRow, sendChange } from './precompiled.js';
import { change } from './queries.js';
import type { ScriptCallKind, ScriptCallsTable, ScriptCallStatus } from './tables/scripts.js';

export type ScriptCallRow = Selectable<ScriptCallsTable>;

export const BEGUN: ScriptCallStatus[] = ['running', 'waiting', 'ready'];
const OPEN: ScriptCallStatus[] = ['pending', ...BEGUN, 'ended'];

export const findScriptCall = firstRow((db, scriptId: string, key: string) =>
  db.selectFrom('scriptCalls').selectAll().where('scriptId', '=', scriptId).where('key', '=', key),
);

export const scriptCallOfTurn = firstRow((db, turnId: string) =>
  db.selectFrom('scriptCalls').select(['scriptId', 'key', 'kind', 'status']).where('turnId', '=', turnId),
);

/** One that an earlier revision made is taken over as it stands. */
export const saveScriptCall = changeRows((db, call: Insertable<ScriptCallsTable>) => {
  const { revision, number, phase, label } = call;
  return db
    .insertInto('scriptCalls')
    .values(call)
    .onConflict((conflict) =>
      conflict.columns(['scriptId', 'key']).doUpdateSet({ revision, number, phase, label, delivery: 0 }),
    );
});

export const updateScriptCall = sendChange(
  (db, scriptId: string, key: string, changes: Updateable<ScriptCallsTable>) =>
    db.updateTable('scriptCalls').set(changes).where('scriptId', '=', scriptId).where('key', '=', key),
);

export const deleteScriptCall = changeRows((db, scriptId: string, key: string) =>
  db.deleteFrom('scriptCalls').where('scriptId', '=', scriptId).where('key', '=', key),
);

export const deleteTimer = sendChange((db, scriptId: string, revision: number, number: number) =>
  db
    .deleteFrom('scriptCalls')
    .where('scriptId', '=', scriptId)
    .where('revision', '=', revision)
    .where('number', '=', number)
    .where('endOrder', '=', 0),
);

/** In the order asked. */
export const callsWith = allRows(
  (db, scriptId: string, status: ScriptCallStatus, kind: ScriptCallKind, most: number) =>
    db
      .selectFrom('scriptCalls')
      .selectAll()
      .where('scriptId', '=', scriptId)
      .where('status', '=', status)
      .where('kind', '=', kind)
      .orderBy('number')
      .limit(most),
);

export const endedCalls = allRows((db, scriptId: string) =>
  db.selectFrom('scriptCalls').selectAll().where('scriptId', '=', scriptId).where('status', '=', 'ended'),
);

export const countBegun = allRows((db, scriptId: string) =>
  db
    .selectFrom('scriptCalls')
    .select(({ fn }) => ['status', 'kind', fn.countAll<number>().as('count')])
    .where('scriptId', '=', scriptId)
    .where('status', 'in', BEGUN)
    .groupBy(['status', 'kind']),
);

/** A call that is at work, as against one that waits for a person or a time. */
export const firstBusyCall = firstRow((db, scriptId: string) =>
  db
    .selectFrom('scriptCalls')
    .select('key')
    .where('scriptId', '=', scriptId)
    .where('status', '=', 'running')
    .where('kind', 'in', ['agent', 'tool'])
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom('approvals')
            .select('id')
            .where('approvals.status', '=', 'pending')
            .whereRef('approvals.turnId', '=', 'scriptCalls.turnId'),
        ),
      ),
    )
    .limit(1),
);

/** The next to go off comes first. */
export const nextTimers = allRows((db, scriptId: string, most: number) =>
  db
    .selectFrom('scriptCalls')
    .select(['key', 'wakeAt'])
    .where('scriptId', '=', scriptId)
    .where('status', '=', 'running')
    .where('kind', '=', 'sleep')
    .orderBy('wakeAt')
    .orderBy('number')
    .limit(most),
);

const DELIVERED = ['key', 'number', 'endOrder', 'finishedAt', 'spent', 'budget', 'outcome'] as const;
export type DeliveryRow = Pick<ScriptCallRow, (typeof DELIVERED)[number]>;

/** In the order in which they ended. */
export const undeliveredCalls = allRows((db, scriptId: string, revision: number, most: number) =>
  db
    .selectFrom('scriptCalls')
    .select(DELIVERED)
    .where('scriptId', '=', scriptId)
    .where('revision', '=', revision)
    .where('delivery', '=', 0)
    .where('endOrder', '>', 0)
    .orderBy('endOrder')
    .limit(most),
);

export const deliveredCalls = allRows(
  (db, scriptId: string, revision: number, range: { after: number; upTo: number }) =>
    db
      .selectFrom('scriptCalls')
      .select(DELIVERED)
      .where('scriptId', '=', scriptId)
      .where('revision', '=', revision)
      .where('delivery', '>', range.after)
      .where('delivery', '<=', range.upTo)
      .orderBy('delivery'),
);

/** Those that an earlier revision began, and this one has not asked for. */
export const unwantedCalls = allRows((db, scriptId: string, revision: number) =>
  db
    .selectFrom('scriptCalls')
    .select(['key', 'turnId', 'jobId'])
    .where('scriptId', '=', scriptId)
    .where('status', 'in', BEGUN)
    .where('revision', '!=', revision),
);

export const cancelOpenCalls = change((db, scriptId: string) =>
  db
    .updateTable('scriptCalls')
    .set({ status: 'cancelled', finishedAt: Date.now() })
    .where('scriptId', '=', scriptId)
    .where('status', 'in', OPEN),
);

/** For a call that a new revision has taken over. Its job is then retried, so no item that succeeded runs again. */
export const reopenJobCall = change((db, scriptId: string, key: string) =>
  db
    .updateTable('scriptCalls')
    .set({ status: 'pending', endOrder: 0, finishedAt: null, cause: null, excerpt: null, outcome: null })
    .where('scriptId', '=', scriptId)
    .where('key', '=', key)
    .where('status', 'in', ['failed', 'cancelled']),
);

/** Until a new revision asks for them. */
export const closeReopenedCalls = change((db, scriptId: string) =>
  db
    .updateTable('scriptCalls')
    .set({ status: 'cancelled' })
    .where('scriptId', '=', scriptId)
    .where('status', '=', 'pending')
    .where('jobId', 'is not', null),
);

/** Leaves what a new revision can reuse or retry. A tool's failure is a result, unless `withFailedTools`. */
export const deleteUnusableCalls = change((db, scriptId: string, withFailedTools: boolean) =>
  db
    .deleteFrom('scriptCalls')
    .where('scriptId', '=', scriptId)
    .where('jobId', 'is', null)
    .where(({ eb, or }) => {
      const failed = eb('status', '=', 'failed');
      const neverRan = eb('cause', 'not in', ['failed', 'timeout', 'interrupted']);
      return or([
        eb('status', 'in', ['pending', 'cancelled']),
        eb('kind', '=', 'workflow'),
        withFailedTools ? failed : failed.and(eb('kind', '!=', 'tool').or(neverRan)),
      ]);
    }),
);
