import type { Generated, Selectable, Updateable } from 'kysely';
import type { Settings, SettingsFlags } from '../config/settings.js';
import type { JobSpec } from '../jobs/spec.js';
import type { DocumentHash } from './documents.js';
import type { ItemsTable } from './items.js';
import type { ItemDiffsTable, JobHostsTable } from './job-hosts.js';
import type { JobSpendingTable } from './job-spending.js';
import type { Json } from './json.js';
import type { Db, Tx } from './store.js';

/** A job is `loading` until all its items are stored. Nobody has been told of it then. */
export type JobStatus = 'loading' | 'running' | 'paused' | 'completed' | 'failed' | 'cancelled';

/** Where a job works. Without `git`, items work in the directory itself. */
export interface JobPlace {
  directory: string;
  /** With a remote there is no one `root`: each host has a clone, checked out at `base`. */
  git?: { subdirectory: string; branch: string } & ({ root: string } | { base: string });
}

export interface JobsTable {
  /** Also the id of the session above its items. */
  id: string;
  /** Where its workflow runs. In a pool, any host may take that over. */
  host: string;
  pool: string | null;
  /** How many generations its items have been given. */
  generations: Generated<number>;
  status: JobStatus;
  reason: Json<string> | null;
  cancelling: Generated<number>;
  concurrency: number;
  total: number;
  canaryPassed: Generated<number>;
  /** The one item that is being redone after a conflict. */
  redoer: string | null;
  /** 1 while the redoer alone may land. */
  queueHeld: Generated<number>;
  /** For the breaker: a letter for each of the latest items, `s` or `f`. */
  outcomes: string;
  /** The turn whose model started the job. Its commands are then not the operator's. */
  callerTurn: string | null;
  /** Tells a repeated request from a different one with the same key. */
  fingerprint: string;
  createdAt: number;
  finishedAt: number | null;
  environment: DocumentHash<Record<string, string>>;
  settings: DocumentHash<Settings>;
  flags: Json<SettingsFlags>;
  place: Json<JobPlace>;
  spec: Json<JobSpec>;
}

export type Job = Selectable<JobsTable>;

/** A lane runs one item after another in one worktree. Its row exists for as long as its workflow should. */
export interface LanesTable {
  id: string;
  jobId: string;
  slot: number;
  host: string;
  begun: Generated<number>;
}

export interface JobTables {
  jobs: JobsTable;
  items: ItemsTable;
  lanes: LanesTable;
  jobHosts: JobHostsTable;
  itemDiffs: ItemDiffsTable;
  jobSpending: JobSpendingTable;
}

export function findJob(db: Db, id: string): Promise<Job | undefined> {
  return db.selectFrom('jobs').selectAll().where('id', '=', id).executeTakeFirst();
}

export function getJob(db: Db, id: string): Promise<Job> {
  return db.selectFrom('jobs').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
}

export async function updateJob({ db }: Tx, id: string, changes: Updateable<JobsTable>): Promise<void> {
  await db.updateTable('jobs').set(changes).where('id', '=', id).execute();
}

/** A workflow stays on its host's queue, so a job that moves needs one with another id. */
export function jobWorkflow({ id, host, pool }: Pick<Job, 'id' | 'host' | 'pool'>): string {
  return pool === null ? id : `${id}@${host}`;
}

/** Never the same twice in a job, even for a step of its own that is deleted and added again. */
export async function nextGeneration({ db }: Tx, job: Pick<Job, 'id' | 'pool'>): Promise<number> {
  if (job.pool === null) return 0;
  const { generations } = await db
    .updateTable('jobs')
    .set((it) => ({ generations: it('generations', '+', 1) }))
    .where('id', '=', job.id)
    .returning('generations')
    .executeTakeFirstOrThrow();
  return generations;
}

export function isUnderWay({ status }: Pick<Job, 'status'>): boolean {
  return status === 'running' || status === 'paused';
}
