// What a job's timer has to look at.
import type { Item } from './items.js';
import { fromJson } from './json.js';
import { jobsUnderWayOn } from './open-work.js';
import { selectMany } from './queries.js';
import type { Db, Store } from './store.js';

/** Those of items that wait, and so have no workflow to time them. */
export const timedApprovals = selectMany((db, jobId: string) =>
  db
    .selectFrom('approvals')
    .innerJoin('turns', 'turns.id', 'approvals.turnId')
    .innerJoin('items', 'items.id', 'turns.itemId')
    .select(['approvals.id', 'approvals.turnId', 'approvals.expiresAt', 'approvals.dueAt'])
    .where('approvals.status', '=', 'pending')
    .where((where) => where('approvals.expiresAt', 'is not', null).or('approvals.dueAt', 'is not', null))
    .where('items.jobId', '=', jobId)
    .where('items.status', '=', 'waiting'),
);

/** When a sub-agent of the item last waited for a person. The item keeps its lane then, so its clock was not stopped. */
export async function lastWaitBelow(db: Db, item: Item): Promise<number> {
  const approvals = await db
    .selectFrom('descendants')
    .innerJoin('turns', 'turns.sessionId', 'descendants.sessionId')
    .innerJoin('calls', 'calls.turnId', 'turns.id')
    .innerJoin('approvals', 'approvals.callKey', 'calls.key')
    .select('approvals.verdict')
    .where('descendants.turnId', '=', fromJson(item.state).turn ?? '')
    .execute();
  return approvals.reduce(
    (last, { verdict }) => Math.max(last, fromJson(verdict)?.at ?? Date.now()),
    -Infinity,
  );
}

/** For a worker that starts: the time when none ran was not the items' own, so those that run get theirs afresh. */
export async function renewDeadlines(store: Store, host: string): Promise<void> {
  const jobs = await jobsUnderWayOn(store.db, host);
  for (const { id, spec, pool } of jobs) {
    await store.write(({ db }) =>
      db
        .updateTable('items')
        .set({ deadline: Date.now() + fromJson(spec).timeoutMs })
        .where('jobId', '=', id)
        .where('status', '=', 'running')
        .where('deadline', 'is not', null)
        .$if(pool !== null, (items) => items.where('host', '=', host))
        .execute(),
    );
  }
}
