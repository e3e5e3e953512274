// A root session with all that is below it.
import { deleteBy, listBy, selectFirst, selectMany } from './queries.js';
import type { Session } from './sessions.js';
import type { Db } from './store.js';

export const countChildren = selectMany((db, ids: string[]) =>
  db
    .selectFrom('sessions')
    .select(({ fn }) => ['parentId', fn.countAll<number>().as('count')])
    .where('parentId', 'in', ids)
    .groupBy('parentId'),
);

/** For each of these roots, how many requests of its sub-agents wait for a person. */
export const countRequestsBelow = selectMany((db, rootIds: string[]) =>
  db
    .selectFrom('approvals')
    .select(({ fn }) => ['rootId', fn.countAll<number>().as('count')])
    .where('status', '=', 'pending')
    .where('rootId', 'in', rootIds)
    .whereRef('sessionId', '!=', 'rootId')
    .groupBy('rootId'),
);

export const listSessionRoots = selectMany((db) =>
  db.selectFrom('sessions').select(['id', 'rootId', 'createdAt']),
);

export const sessionsOfTree = listBy('sessions', 'rootId');
export const deleteTree = deleteBy('sessions', 'rootId');

export async function openWork(db: Db, rootId: string): Promise<{ turns: string[]; tasks: string[] }> {
  const tree = db.selectFrom('sessions').select('id').where('rootId', '=', rootId);
  const turns = db
    .selectFrom('turns')
    .select('id')
    .where('sessionId', 'in', tree)
    .where('finishedAt', 'is', null);
  const tasks = db
    .selectFrom('tasks')
    .select('id')
    .where('sessionId', 'in', tree)
    .where('status', '=', 'running');
  return {
    turns: (await turns.execute()).map(({ id }) => id),
    tasks: (await tasks.execute()).map(({ id }) => id),
  };
}

export const findOpenJobInTree = selectFirst((db, rootId: string) =>
  db
    .selectFrom('jobs')
    .innerJoin('sessions', 'sessions.id', 'jobs.id')
    .select('jobs.id')
    .where('sessions.rootId', '=', rootId)
    .where('jobs.status', 'in', ['running', 'paused']),
);

export const turnsOfTree = selectMany((db, rootId: string) =>
  db
    .selectFrom('turns')
    .innerJoin('sessions', 'sessions.id', 'turns.sessionId')
    .select(['turns.id', 'turns.environment', 'turns.settings'])
    .where('sessions.rootId', '=', rootId),
);

export const childrenOf = listBy('sessions', 'parentId', 'createdAt');

/** In the trees of these roots: a session for each running task, and each agent that has a running turn. */
export async function workUnderWay(
  db: Db,
  rootIds: string[],
): Promise<Record<'tasks' | 'agents', Pick<Session, 'id' | 'parentId' | 'rootId'>[]>> {
  const trees = db
    .selectFrom('sessions')
    .select(['sessions.id', 'sessions.parentId', 'sessions.rootId'])
    .where('sessions.rootId', 'in', rootIds);
  const running = db.selectFrom('turns').select('sessionId').where('status', '=', 'running');
  return {
    tasks: await trees
      .innerJoin('tasks', 'tasks.sessionId', 'sessions.id')
      .where('tasks.status', '=', 'running')
      .execute(),
    agents: await trees.whereRef('id', '!=', 'rootId').where('id', 'in', running).execute(),
  };
}

export const costsOf = selectMany((db, ids: string[]) =>
  db
    .selectFrom('usage')
    .select(({ fn }) => [
      'sessionId',
      fn.sum<number>('nanos').as('nanos'),
      fn.sum<number>('requests').as('requests'),
      fn.sum<number>('unpriced').as('unpriced'),
    ])
    .where('sessionId', 'in', ids)
    .groupBy('sessionId'),
);
