// A retry of a job with `repos` is a retry of each repository that needs one.
import { refuseIfRetired } from '../../hosts/place.js';
import { setStatus } from '../../lifecycle/job-status.js';
import { ConflictError } from '../../store/errors.js';
import {
  CANARY_POSITION,
  countItems,
  deleteItem,
  FINAL_POSITION,
  findItem,
  itemId,
} from '../../store/items.js';
import { changeMember, pauseRepos, reposOf } from '../../store/job-repos.js';
import { getJob, isUnderWay, updateJob, type Job } from '../../store/jobs.js';
import type { Db, Tx } from '../../store/store.js';
import { requireRetriable, retryJob, staysPaused } from '../control.js';
import { renewJob, type Renewal } from '../renew.js';

export async function retryRepos(tx: Tx, job: Job, renewal: Renewal, resume?: boolean): Promise<void> {
  const { db } = tx;
  requireRetriable(job, renewal);
  if (job.status === 'completed') throw new ConflictError(`Job ${job.id} has no failed items.`);
  await refuseIfRetired(db, job);
  await renewJob(tx, job, renewal);
  // A denied canary is asked about again. If its row stayed, the next resume would count it as passed.
  const canary = itemId(job.id, CANARY_POSITION);
  if ((await findItem(db, canary))?.status === 'failed') await deleteItem(tx, canary);
  await updateJob(tx, job.id, { cancelling: 0, outcomes: '' });
  const isHeld = staysPaused(job, renewal, resume);
  if (!isHeld) await setStatus(tx, job, 'running');
  const parent = await getJob(db, job.id);
  for (const member of await reposOf(db, job.id)) {
    if (!(await needsRetry(db, member))) continue;
    await lendDocuments(tx, parent, member);
    await updateJob(tx, member.id, { fault: null });
    await changeMember(tx, member.id, { isStopped: undefined });
    await retryJob(tx, await getJob(db, member.id), {}, true);
  }
  if (isHeld && job.status === 'paused') await pauseRepos(tx, job.id);
}

/** One that is being stopped, or is in its `finalVerify`, is left for the next retry. */
async function needsRetry(db: Db, member: Job): Promise<boolean> {
  if (!isUnderWay(member)) return member.status !== 'completed';
  if (member.cancelling || (await findItem(db, itemId(member.id, FINAL_POSITION)))?.finishedAt === null)
    return false;
  return (await countItems(db, member.id, 'failed')) > 0;
}

/** An ended member's own may have been erased. It reads its settings again before anything runs in it. */
export async function lendDocuments(tx: Tx, { settings, environment }: Job, member: Job): Promise<void> {
  if (isUnderWay(member)) return;
  await updateJob(tx, member.id, { settings, environment });
  await changeMember(tx, member.id, { basis: undefined });
}
