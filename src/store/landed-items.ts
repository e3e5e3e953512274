import type { Item } from './items.js';
import { isParent } from './job-repos.js';
import type { Job } from './jobs.js';
import { isMerged } from './merged-items.js';
import type { Db } from './store.js';

/** In a job with `repos`, `shownPosition` is its position in the whole. */
export type LandedItem = Item & { shownPosition: number };

/** The items that succeeded, and whose change is not in the base yet, in order. */
export function landedItems(db: Db, job: Job, after: number, most: number): Promise<LandedItem[]> {
  const items = db
    .selectFrom('items')
    .selectAll('items')
    .where('status', '=', 'succeeded')
    .where(isMerged(false))
    .limit(most);
  return isParent(job)
    ? items
        .innerJoin('repoItems', 'repoItems.itemId', 'items.id')
        .select('repoItems.position as shownPosition')
        .where('parentId', '=', job.id)
        .where('repoItems.position', '>', after)
        .orderBy('repoItems.position')
        .execute()
    : items
        .select('position as shownPosition')
        .where('jobId', '=', job.id)
        .where('position', '>', after)
        .orderBy('position')
        .execute();
}
