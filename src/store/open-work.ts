// What is open on a host: for placing work there, restarting lost workflows, and giving the host up.
import { jobsUnderWay, type Job } from './jobs.js';
import { selectMany } from './queries.js';
import type { Db } from './store.js';

/** By host: the turns or tasks that run or are queued. */
export async function countByHost(db: Db, table: 'turns' | 'tasks'): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom(table)
    .innerJoin('sessions', 'sessions.id', 'sessionId')
    .select(({ fn }) => ['sessions.host', fn.countAll<number>().as('count')])
    .where('status', 'in', ['running', 'queued'])
    .groupBy('sessions.host')
    .execute();
  return new Map(rows.map(({ host, count }) => [host, count]));
}

export const openJobsOn = selectMany((db, host: string) =>
  jobsUnderWay(db).selectAll().where('host', '=', host),
);

export const openJobsInPoolOf = selectMany((db, host: string) =>
  jobsUnderWay(db)
    .selectAll()
    .where('pool', 'in', db.selectFrom('hosts').select('pool').where('id', '=', host)),
);

/** Not those of a job's items. The last comes first, so that ending them in this order lets none begin. */
export const openTurnsOn = selectMany((db, host: string) =>
  db
    .selectFrom('turns')
    .innerJoin('sessions', 'sessions.id', 'turns.sessionId')
    .select(['turns.id', 'turns.status', 'turns.sessionId'])
    .where('turns.status', 'in', ['running', 'queued'])
    .where('sessions.host', '=', host)
    .where('turns.itemId', 'is', null)
    .orderBy('turns.position', 'desc'),
);

/** Those with a workflow of their own. One with a call that waits is probably parked, though its others may run. */
export const runningTurnsOn = selectMany((db, host: string) =>
  db
    .selectFrom('turns')
    .innerJoin('sessions', 'sessions.id', 'turns.sessionId')
    .select((turn) => [
      'turns.id',
      'sessions.parentId',
      turn
        .or([
          turn('turns.id', 'in', db.selectFrom('approvals').select('turnId').where('status', '=', 'pending')),
          turn('turns.id', 'in', db.selectFrom('calls').select('turnId').where('waitsFor', 'is not', null)),
        ])
        .as('isParked'),
    ])
    .where('turns.status', '=', 'running')
    .where('sessions.host', '=', host)
    .where('turns.itemId', 'is', null),
);

/** With every pool's, since the host may have a share of those. */
export function jobsUnderWayOn(db: Db, host: string): Promise<Job[]> {
  return jobsUnderWay(db)
    .selectAll()
    .where((where) => where('host', '=', host).or('pool', 'is not', null))
    .execute();
}
