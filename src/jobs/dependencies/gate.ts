// An item is `held` until all that it needs has landed, and `blocked` once some of that has failed. Lanes take only
// `pending` items, so choosing the next one costs the same with dependencies as without.
import {
  blockDependants,
  blockers,
  hasDependencies,
  holdUnmet,
  releaseDependants,
  releaseMet,
} from '../../store/dependencies.js';
import { hasItems, type Item } from '../../store/items.js';
import type { Job } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import { wakeJob } from '../../store/outbox.js';
import { needTree } from '../../store/scopes.js';
import type { Tx } from '../../store/store.js';

/** For an item that has just ended. In a job that is being cancelled, the others are simply not begun. */
export async function passOn(tx: Tx, job: Job, item: Item, hasFailed: boolean): Promise<void> {
  if (fromJson(job.spec).items?.dependsOn === undefined) return;
  // Of two items that end together, one must see that the other has.
  needTree(tx);
  if (hasFailed) {
    if (!job.cancelling) await blockDependants(tx, job.id, item.position, item.key);
    return;
  }
  // The item's own lane takes one.
  if ((await releaseDependants(tx, job.id, item.position)) > 1) await wakeJob(tx, job);
}

/** Works out anew which items are held or blocked. Call it after changing the status of any, other than by running it. */
export async function reviewDependencies(tx: Tx, job: Pick<Job, 'id'>): Promise<void> {
  if (!(await hasDependencies(tx.db, job.id))) return;
  await holdUnmet(tx, job.id);
  await releaseMet(tx, job.id);
  for (const { position, key } of await blockers(tx.db, job.id))
    await blockDependants(tx, job.id, position, key);
  await wakeJob(tx, job);
}

/** For a job in which nothing runs. A restored backup may hold items for what has ended. True if some can now start. */
export async function releaseStranded(tx: Tx, job: Job): Promise<boolean> {
  if (job.cancelling || !(await hasItems(tx.db, job.id, ['held']))) return false;
  if (await hasItems(tx.db, job.id, ['pending'])) return false;
  await reviewDependencies(tx, job);
  return hasItems(tx.db, job.id, ['pending']);
}
