import type { Json } from './json.js';
import type { Db } from './store.js';

/** What a call's write came to, stored with the write, so that a retry gets the same answer and does nothing. */
export interface ReceiptsTable {
  callKey: string;
  sessionId: string;
  outcome: Json<unknown>;
}

export interface Team {
  leadId: string;
  rootId: string;
  name: string;
  /** Agents' names, which need not be in use yet. Null for every named agent that the lead starts. */
  members: Json<string[]> | null;
}

export interface SharedTaskRow {
  rootId: string;
  /** From 1 under each root. A deleted task keeps its row, so that its number is never used again. */
  number: number;
  status: 'pending' | 'in_progress' | 'completed' | 'deleted';
  /** The session that has claimed it. */
  holderId: string | null;
  /** What the holder is called. */
  owner: Json<string> | null;
  subject: Json<string>;
  details: Json<{ description: string; activeForm?: string; metadata?: Record<string, unknown> }>;
}

export interface TaskLink {
  rootId: string;
  blocked: number;
  blocker: number;
}

export interface TeamTables {
  receipts: ReceiptsTable;
  teams: Team;
  sharedTasks: SharedTaskRow;
  taskLinks: TaskLink;
}

export function teamsOf(db: Db, rootId: string): Promise<Team[]> {
  return db.selectFrom('teams').selectAll().where('rootId', '=', rootId).orderBy('name').execute();
}

export function findSharedTask(db: Db, rootId: string, number: number): Promise<SharedTaskRow | undefined> {
  return db
    .selectFrom('sharedTasks')
    .selectAll()
    .where('rootId', '=', rootId)
    .where('number', '=', number)
    .where('status', '!=', 'deleted')
    .executeTakeFirst();
}

/** The links whose blocker is not completed: of one task, or of all. */
export function openLinks(db: Db, rootId: string, blocked?: number): Promise<Omit<TaskLink, 'rootId'>[]> {
  const links = db
    .selectFrom('taskLinks')
    .innerJoin('sharedTasks', (join) =>
      join.onRef('sharedTasks.rootId', '=', 'taskLinks.rootId').onRef('number', '=', 'blocker'),
    )
    .select(['blocked', 'blocker'])
    .where('taskLinks.rootId', '=', rootId)
    .where('status', '!=', 'completed')
    .orderBy('blocker');
  return (blocked === undefined ? links : links.where('blocked', '=', blocked)).execute();
}
