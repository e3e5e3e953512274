import type { Generated, Selectable, Updateable } from 'kysely';
import type { Json } from './json.js';
import type { Db, Tx } from './store.js';

export type ItemStatus =
  | 'pending'
  /** It has a lane and a workflow. */
  | 'running'
  /** It has saved its work and left its lane, until a person answers. */
  | 'waiting'
  /** It wants its lane back. It must be the same one, since its transcript names that worktree's paths. Without a lane, any will do. */
  | 'ready'
  | 'succeeded'
  | 'failed';

export type FailureCause =
  | 'setup'
  | 'task'
  | 'denied'
  | 'verify'
  | 'conflict'
  | 'timeout'
  | 'steps'
  | 'model'
  | 'git'
  | 'interrupted'
  | 'cancelled';

export interface ItemFailure {
  cause: FailureCause;
  detail: string;
}

export interface ItemState {
  /** In `setup`, `task` and `verify`, `turn` is the turn that does it. In `keep`, a failed item's work goes to the remote. */
  phase: 'start' | 'setup' | 'task' | 'verify' | 'land' | 'keep';
  turn?: string;
  /** The `setup` command that it ran, which a retry may have changed since. */
  setup?: string;
  /** How often `job retry` has sent it round again. Each round keeps its own unmerged work. */
  round: number;
  /** How often the task has been begun, or sent back by `verify`, since the last conflict. */
  attempts: number;
  conflicts: number;
  /** How many attempts went down with their host. */
  lost?: number;
  /** The session of its latest agent. */
  agent?: string;
  /** The commit that its worktree started from. */
  base?: string;
  /** Its changes to `base`, as last saved. */
  work?: string;
  /** The ref of the latest work that was saved, even of an earlier attempt. */
  patch?: string;
  /** Another item may have used its worktree since. */
  away?: { timeLeftMs: number };
  startedAt?: number;
  commit?: string;
  failure?: ItemFailure;
}

/** The job's own steps go through a lane like items do. Real items count from 1. */
export const CANARY_POSITION = 0;
export const FINAL_POSITION = -1;

export interface ItemsTable {
  id: string;
  jobId: string;
  position: number;
  status: ItemStatus;
  version: Generated<number>;
  /** Changes whenever it may move to another host. Its workflow, session and refs are named after it. */
  generation: Generated<number>;
  /** Only in a pool. */
  host: string | null;
  lane: number | null;
  /** Every commit that may have been pushed for it, in any round. The remote's branch says whether one landed. */
  offers: Json<string[]> | null;
  /** 1 if its turn has been woken since it last looked, so that it must not leave its lane. */
  woken: Generated<number>;
  waitsFor: 'redo' | 'queue' | null;
  deadline: number | null;
  finishedAt: number | null;
  key: Json<string>;
  columns: Json<Record<string, string>> | null;
  state: Json<ItemState>;
}

export type Item = Selectable<ItemsTable>;

export function itemId(jobId: string, position: number): string {
  return `${jobId}-${position === FINAL_POSITION ? 'final' : position === CANARY_POSITION ? 'canary' : position}`;
}

type Incarnation = Pick<Item, 'id' | 'generation'>;

export function itemWorkflow({ id, generation }: Incarnation): string {
  return generation === 0 ? id : `${id}@${generation}`;
}

/** The session of its commands and fixed calls. */
export function itemSession({ id, generation }: Incarnation): string {
  return generation === 0 ? id : `${id}-g${generation}`;
}

/** Undefined if the item has been given to another workflow since. */
export async function findItemOf(db: Db, workflow: string): Promise<Item | undefined> {
  const item = await findItem(db, workflow.replace(/@.*/, ''));
  return item && itemWorkflow(item) === workflow ? item : undefined;
}

export function freshState(round: number = 0): ItemState {
  return { phase: 'start', round, attempts: 0, conflicts: 0 };
}

export function findItem(db: Db, id: string): Promise<Item | undefined> {
  return db.selectFrom('items').selectAll().where('id', '=', id).executeTakeFirst();
}

export function itemsWith(db: Db, jobId: string, statuses: ItemStatus[]): Promise<Item[]> {
  return db
    .selectFrom('items')
    .selectAll()
    .where('jobId', '=', jobId)
    .where('status', 'in', statuses)
    .execute();
}

export async function updateItem({ db }: Tx, id: string, changes: Updateable<ItemsTable>): Promise<void> {
  await db.updateTable('items').set(changes).where('id', '=', id).execute();
}

/** How many real items have this status. */
export async function countItems(db: Db, jobId: string, status: ItemStatus): Promise<number> {
  const { count } = await db
    .selectFrom('items')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('jobId', '=', jobId)
    .where('status', '=', status)
    .where('position', '>', 0)
    .executeTakeFirstOrThrow();
  return count;
}
