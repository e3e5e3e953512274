// Changes of a job's status, which are also events and wake whoever waits for it.
import { emit, type Origin } from '../store/events.js';
import { isParent, pauseRepos, resumeRepos } from '../store/job-repos.js';
import { getJob, isUnderWay, updateJob, type Job } from '../store/jobs.js';
import { toJson } from '../store/json.js';
import { wakeJob, wakeWaiters } from '../store/outbox.js';
import { getSession } from '../store/sessions.js';
import type { Db, Tx } from '../store/store.js';
import type { JobStatus } from '../store/tables/jobs.js';
import { markChanged, topic } from '../store/topics.js';
import { markCallEnded } from './script-status.js';

/** Announced when a job pauses or ends. */
export function jobTopic(id: string): string {
  return `job:${id}`;
}

export async function originOf(db: Db, job: Pick<Job, 'id'>): Promise<Origin> {
  return { session: await getSession(db, job.id) };
}

export async function setStatus(
  tx: Tx,
  job: Job,
  status: Exclude<JobStatus, 'loading'>,
  reason?: string,
): Promise<void> {
  const hasEnded = status !== 'running' && status !== 'paused';
  await updateJob(tx, job.id, {
    status,
    reason: reason === undefined ? null : toJson(reason),
    finishedAt: hasEnded ? Date.now() : null,
  });
  markChanged(tx, topic('job.changed', job.id));
  if (job.pool !== null) markChanged(tx, topic('poolJob'));
  if (job.parentId !== null) return tellParent(tx, job, job.parentId, status);
  if (isParent(job) && status === 'paused') await pauseRepos(tx, job.id);
  if (isParent(job) && status === 'running')
    for (const member of await resumeRepos(tx, job.id)) await wakeJob(tx, member);
  await emit(tx, await originOf(tx.db, job), { type: 'job.changed', job: job.id, status, reason });
  if (status === 'running') await wakeJob(tx, job);
  else await wakeWaiters(tx, jobTopic(job.id));
  if (status !== 'running' && job.callerTurn !== null) await markCallEnded(tx, job.callerTurn);
}

/** Only the whole job is announced. A repository that has work again opens it again. */
async function tellParent(tx: Tx, member: Job, parentId: string, status: JobStatus): Promise<void> {
  const parent = await getJob(tx.db, parentId);
  if (status === 'running' && !isUnderWay(parent)) {
    await updateJob(tx, parentId, { cancelling: 0 });
    await setStatus(tx, parent, 'running');
  }
  await wakeJob(tx, member);
  await wakeJob(tx, parent);
}

/** The first reason stands. */
export async function pauseJob(tx: Tx, id: string, reason: string): Promise<void> {
  const job = await getJob(tx.db, id);
  if (job.status === 'running' && !job.cancelling) await setStatus(tx, job, 'paused', reason);
  // Some of its repositories may be running for an action.
  else if (job.status === 'paused' && isParent(job)) await pauseRepos(tx, id);
}
