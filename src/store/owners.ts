// What belongs to an agent's token. A root session names its owner, and everything below it follows.
import type { SelectQueryBuilder } from 'kysely';
import { inBatches } from './batches.js';
import type { Db } from './store.js';
import type { Tables } from './tables.js';

const TABLES = {
  turn: 'turns',
  approval: 'approvals',
  task: 'tasks',
  schedule: 'schedules',
  artifact: 'artifacts',
  'client call': 'clientCalls',
} as const;

/** A job, or a script's run, has a session with the same id. */
export type Ownable = 'session' | 'job' | 'script' | keyof typeof TABLES;

type Ids = SelectQueryBuilder<Tables, 'sessions', { id: string }>;

/** A subquery: the ids of the owner's root sessions. */
export function rootsOwnedBy(db: Db, owner: string): Ids {
  return db.selectFrom('sessions').select('id').where('owner', '=', owner);
}

/** A subquery: the ids of the owner's sessions, with their sub-agents, jobs and items. */
export function sessionsOwnedBy(db: Db, owner: string): Ids {
  return db.selectFrom('sessions').select('id').where('rootId', 'in', rootsOwnedBy(db, owner));
}

export async function isOwnedBy(db: Db, owner: string, kind: Ownable, id: string): Promise<boolean> {
  const sessionId =
    kind === 'session' || kind === 'job' || kind === 'script'
      ? id
      : db.selectFrom(TABLES[kind]).select('sessionId').where('id', '=', id);
  const root = await db
    .selectFrom('sessions')
    .innerJoin('sessions as roots', 'roots.id', 'sessions.rootId')
    .select('roots.owner')
    .where('sessions.id', '=', sessionId)
    .executeTakeFirst();
  return root?.owner === owner;
}

/** By session, for those that are there. */
export async function ownersOfSessions(db: Db, ids: string[]): Promise<Map<string, string | null>> {
  const owners = new Map<string, string | null>();
  for (const batch of inBatches(ids)) {
    const rows = await db
      .selectFrom('sessions')
      .innerJoin('sessions as roots', 'roots.id', 'sessions.rootId')
      .select(['sessions.id', 'roots.owner'])
      .where('sessions.id', 'in', batch)
      .execute();
    for (const { id, owner } of rows) owners.set(id, owner);
  }
  return owners;
}

export async function ownersOfEventsAfter(db: Db, after: number): Promise<string[]> {
  const rows = await db
    .selectFrom('sessions')
    .select('owner')
    .distinct()
    .where('id', 'in', db.selectFrom('events').select('rootId').where('events.id', '>', after))
    .execute();
  return rows.flatMap(({ owner }) => owner ?? []);
}
