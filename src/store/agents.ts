import type { Approval } from './approvals.js';
import { fromJson } from './json.js';
import { allRows, requiredRow } from './precompiled.js';
import { change, findBy, selectMany, updateBy } from './queries.js';
import type { Session } from './sessions.js';
import type { Db, Tx } from './store.js';
import type { WorktreesTable } from './tables/agents.js';
import type { Turn } from './turns.js';

/** A sub-agent of this root, by its id or its name. */
export async function findAgent(db: Db, rootId: string, nameOrId: string): Promise<Session | undefined> {
  const agents = db.selectFrom('sessions').selectAll().where('rootId', '=', rootId);
  return (
    (await agents.where('id', '=', nameOrId).where('parentId', 'is not', null).executeTakeFirst()) ??
    agents.where('name', '=', nameOrId).executeTakeFirst()
  );
}

/** Puts an agent below a turn, and below every turn that is above that one. */
export async function addDescendant({ db }: Tx, parent: Turn, sessionId: string): Promise<void> {
  const above = await db
    .selectFrom('descendants')
    .select('turnId')
    .where('sessionId', '=', parent.sessionId)
    .execute();
  await db
    .insertInto('descendants')
    .values([{ turnId: parent.id }, ...above].map(({ turnId }) => ({ turnId, sessionId })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** The open turns of the agents that a turn started, at any depth. */
export const openTurnsBelow = allRows((db, turnId: string) =>
  db
    .selectFrom('descendants')
    .innerJoin('turns', 'turns.sessionId', 'descendants.sessionId')
    .selectAll('turns')
    .where('descendants.turnId', '=', turnId)
    .where('turns.finishedAt', 'is', null),
);

/** The requests that a turn, or one of its sub-agents, waits on. */
export function approvalsBelow(db: Db, turn: Turn): Promise<Approval[]> {
  const turnsBelow = db
    .selectFrom('descendants')
    .innerJoin('turns', 'turns.sessionId', 'descendants.sessionId')
    .select('turns.id')
    .where('descendants.turnId', '=', turn.id);
  return db
    .selectFrom('approvals')
    .selectAll()
    .where('status', '=', 'pending')
    .where('turnId', 'in', db.selectFrom('turns').select('id').where('id', '=', turn.id).unionAll(turnsBelow))
    .orderBy('position')
    .execute();
}

export const findWorktree = findBy('worktrees', 'id');
export const updateWorktree = updateBy('worktrees', 'id');
export const getWorktree = requiredRow(findWorktree);

/** The directory, or, if it is the worktree that the session has entered, the one that this stands in for. */
export async function placeOfWork(db: Db, session: Session | undefined, directory: string): Promise<string> {
  if (!session?.worktreeId || directory !== session.workspace) return directory;
  return fromJson((await getWorktree(db, session.worktreeId)).plan).origin;
}

/** A plan stands for as long as anything of it is on the disk. */
export const recordWorktree = change((db, worktree: WorktreesTable) =>
  db
    .insertInto('worktrees')
    .values(worktree)
    .onConflict((conflict) =>
      conflict.column('id').doUpdateSet({ plan: worktree.plan }).where('worktrees.state', '=', 'absent'),
    ),
);

export const namedAgents = selectMany((db, rootId: string) =>
  db
    .selectFrom('sessions')
    .selectAll()
    .where('rootId', '=', rootId)
    .where('name', 'is not', null)
    .orderBy('name'),
);

export const deleteWorktreeIfUnused = change((db, id: string) =>
  db
    .deleteFrom('worktrees')
    .where('id', '=', id)
    .where('state', '=', 'absent')
    .where(({ not, exists }) =>
      not(exists(db.selectFrom('sessions').select('id').where('worktreeId', '=', id))),
    ),
);

export const unusedAgentWorktrees = selectMany((db, host: string) =>
  db
    .selectFrom('worktrees')
    .select('id')
    .where('state', 'in', ['open', 'partial'])
    .where('madeFor', '=', 'agent')
    .where('host', '=', host)
    .where(({ not, exists, ref }) =>
      not(
        exists(
          db
            .selectFrom('sessions')
            .innerJoin('turns', 'turns.sessionId', 'sessions.id')
            .select('turns.id')
            .where('sessions.worktreeId', '=', ref('worktrees.id').$castTo<string>())
            .where('turns.finishedAt', 'is', null),
        ),
      ),
    ),
);

export async function isWorktreeInUse(db: Db, id: string, exceptTurn: string = ''): Promise<boolean> {
  const turn = await db
    .selectFrom('sessions')
    .innerJoin('turns', 'turns.sessionId', 'sessions.id')
    .select('turns.id')
    .where('sessions.worktreeId', '=', id)
    .where('turns.finishedAt', 'is', null)
    .where('turns.id', '!=', exceptTurn)
    .limit(1)
    .executeTakeFirst();
  return turn !== undefined;
}
