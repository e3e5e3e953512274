// A job whose repository is not where it was waits for it. Its items keep their lanes, and so their unsaved work.
import { existsSync } from 'node:fs';
import { pauseJob } from '../lifecycle/job-status.js';
import { itemsWith, updateItem, type Item } from '../store/items.js';
import { isParent } from '../store/job-repos.js';
import { getJob, type Job } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import { wakeItem, wakeJob } from '../store/outbox.js';
import type { Store, Tx } from '../store/store.js';

function repoPathOf(job: Job): string {
  const { directory, git } = fromJson(job.place);
  return git && 'root' in git ? git.root : directory;
}

/** A job that is being cancelled waits for nothing, and a pool's hosts have clones of their own. */
export function lacksRepo(job: Job): boolean {
  return job.pool === null && !job.cancelling && !isParent(job) && !existsSync(repoPathOf(job));
}

export function missingRepoReason(job: Job): string {
  const path = repoPathOf(job);
  if (job.parentId !== null)
    return `${path} no longer exists. Retry the job once it is back; a clone is made anew.`;
  return `The job's repo ${path} does not exist. If it has moved, run "holdfast relocate ${path} NEW_PATH". Otherwise restore it, and resume the job.`;
}

/** True if the item is to wait. Its clock stops meanwhile, and starts afresh once the repository is back. */
export async function waitForRepo(store: Store, item: Item, asRead: Job): Promise<boolean> {
  if (!lacksRepo(asRead) && !hasNoClock(item)) return false;
  return store.write(async (tx) => {
    const job = await getJob(tx.db, item.jobId);
    if (lacksRepo(job)) {
      await pauseJob(tx, job.id, missingRepoReason(job));
      await updateItem(tx, item.id, { deadline: null });
      return true;
    }
    await updateItem(tx, item.id, { deadline: Date.now() + fromJson(job.spec).timeoutMs });
    await wakeJob(tx, job);
    return false;
  });
}

export async function wakeItemsWithoutRepo(tx: Tx, job: Job): Promise<void> {
  for (const item of await itemsWith(tx.db, job.id, ['running']))
    if (item.deadline === null) await wakeItem(tx, item.id);
}

/** The clock also stops while an item waits in the landing queue. */
function hasNoClock({ deadline, waitsFor }: Item): boolean {
  return deadline === null && waitsFor === null;
}
