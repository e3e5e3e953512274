import { sql, type Selectable, type SelectQueryBuilder } from 'kysely';
import { firstRow, requiredRow, sendChange } from './precompiled.js';
import { insertInto, selectMany, updateBy } from './queries.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import type { JobsTable } from './tables/jobs.js';

export type Job = Selectable<JobsTable>;

export const findJob = firstRow((db, id: string) => db.selectFrom('jobs').selectAll().where('id', '=', id));

export const getJob = requiredRow(findJob);

export const updateJob = updateBy('jobs', 'id');

/** How many of its latest items' outcomes a job keeps. */
export const BREAKER_WINDOW = 50;

export const countSuccess = sendChange((db, id: string) => {
  const first = sql`case when length(outcomes) < ${sql.lit(BREAKER_WINDOW)} then 1 else 2 end`;
  return db
    .updateTable('jobs')
    .set({ outcomes: sql`substr(outcomes || 's', ${first})` })
    .where('id', '=', id);
}, 'at commit');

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

export const insertJob = insertInto('jobs');

/** The start of a query. */
export function jobsUnderWay(db: Db): SelectQueryBuilder<Tables, 'jobs', object> {
  return db.selectFrom('jobs').where('status', 'in', ['running', 'paused']);
}

export const documentsOfJobs = selectMany((db) => db.selectFrom('jobs').select(['environment', 'settings']));
