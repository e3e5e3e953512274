import type { Db } from '../store/store.js';

/** By host: the turns that run or are queued. */
export async function countOpenTurns(db: Db): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('turns')
    .innerJoin('sessions', 'sessions.id', 'turns.sessionId')
    .select(({ fn }) => ['sessions.host', fn.countAll<number>().as('count')])
    .where('turns.status', 'in', ['running', 'queued'])
    .groupBy('sessions.host')
    .execute();
  return new Map(rows.map(({ host, count }) => [host, count]));
}

export async function countRunningTasks(db: Db): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('tasks')
    .innerJoin('sessions', 'sessions.id', 'tasks.sessionId')
    .select(({ fn }) => ['sessions.host', fn.countAll<number>().as('count')])
    .where('tasks.status', '=', 'running')
    .groupBy('sessions.host')
    .execute();
  return new Map(rows.map(({ host, count }) => [host, count]));
}
