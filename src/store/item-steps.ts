import { SHOWN_STATUS } from './item-status.js';
import { OPEN_STATUSES } from './items.js';
import { jobsOfWhole } from './job-repos.js';
import { selectMany } from './queries.js';

/** Items that ended well may be millions, and have passed every step, so they are not read. */
export const countItemsByStep = selectMany((db, jobId: string) =>
  db
    .selectFrom('items')
    .select(({ fn }) => ['step', SHOWN_STATUS.as('shown'), fn.countAll<number>().as('count')])
    .where('jobId', 'in', jobsOfWhole(db, jobId))
    .where('status', 'in', [...OPEN_STATUSES, 'failed' as const])
    .where('position', '>', 0)
    .groupBy(['step', 'shown']),
);
