// Sums over the items and the spending of jobs, made in the database since a job may have a million items.
import { sql, type RawBuilder, type SelectQueryBuilder } from 'kysely';
import { isShownAs, SHOWN_STATUS } from './item-status.js';
import { ENDED_STATUSES, FINAL_POSITION, OPEN_STATUSES } from './items.js';
import { jobsOfWhole } from './job-repos.js';
import { selectFirst, selectMany } from './queries.js';
import type { Db } from './store.js';
import type { Tables } from './tables.js';
import type { ItemStatus } from './tables/items.js';

const BEGUN: ItemStatus[] = [...OPEN_STATUSES, ...ENDED_STATUSES, 'blocked'];

/** The start of a query. Items that are pending may be millions, and are the rest. */
export function begunByStatus(
  db: Db,
): SelectQueryBuilder<Tables, 'items', { status: ItemStatus; count: number }> {
  return db
    .selectFrom('items')
    .select(({ fn }) => ['status', fn.countAll<number>().as('count')])
    .where('status', 'in', BEGUN)
    .where('position', '>', 0)
    .groupBy('status');
}

export const countBegunItems = selectMany((db, jobId: string) =>
  begunByStatus(db).where('jobId', 'in', jobsOfWhole(db, jobId)),
);

/** They are among the `failed` of `countBegunItems`, which an index answers alone. This reads each failed item. */
export async function countCancelledItems(db: Db, jobId: string): Promise<number> {
  const { count } = await db
    .selectFrom('items')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('jobId', 'in', jobsOfWhole(db, jobId))
    .where(isShownAs('cancelled'))
    .where('position', '>', 0)
    .executeTakeFirstOrThrow();
  return count;
}

export async function countEndedItems(
  db: Db,
  job: { id: string; total: number },
): Promise<Record<'total' | 'succeeded' | 'unchanged' | 'failed', number>> {
  const rows = await countBegunItems(db, job.id);
  const {
    succeeded = 0,
    unchanged = 0,
    failed = 0,
  } = Object.fromEntries(rows.map((it) => [it.status, it.count]));
  const cancelled = failed > 0 ? await countCancelledItems(db, job.id) : 0;
  return { total: job.total, succeeded, unchanged, failed: failed - cancelled };
}

/** The job's own, or that of one of its repositories: one that failed, if any did. */
export const worstFinalVerify = selectFirst((db, jobId: string) =>
  db
    .selectFrom('items')
    .selectAll()
    .where('jobId', 'in', jobsOfWhole(db, jobId))
    .where('position', '=', FINAL_POSITION)
    .orderBy((item) => item('status', '=', 'failed'), 'desc')
    .limit(1),
);

export const countBegunItemsByHost = selectMany((db, jobId: string) =>
  begunByStatus(db).where('jobId', '=', jobId).select('host').groupBy('host'),
);

function intervalOf(column: string, intervalMs: number): RawBuilder<number> {
  return sql`${sql.ref(column)} - ${sql.ref(column)} % ${sql.lit(intervalMs)}`;
}

export const finishedByInterval = selectMany((db, jobId: string, intervalMs: number) =>
  db
    .selectFrom('items')
    .select(({ fn }) => [
      intervalOf('finishedAt', intervalMs).as('start'),
      'status',
      fn.countAll<number>().as('count'),
    ])
    .where('jobId', 'in', jobsOfWhole(db, jobId))
    .where('status', 'in', ENDED_STATUSES)
    .where(({ not }) => not(isShownAs('cancelled')))
    .where('position', '>', 0)
    .groupBy(['start', 'status']),
);

export const spentByInterval = selectMany((db, jobId: string, intervalMs: number) =>
  db
    .selectFrom('jobSpending')
    .select(({ fn }) => [
      intervalOf('at', intervalMs).as('start'),
      fn.sum('tokens').as('tokens'),
      fn.sum('nanos').as('nanos'),
    ])
    .where('jobId', 'in', jobsOfWhole(db, jobId))
    .groupBy('start'),
);

export const begunItemsBetween = selectMany((db, jobId: string, after: number, last: number) =>
  db
    .selectFrom('items')
    .select(['position', SHOWN_STATUS.as('shown')])
    .where('jobId', '=', jobId)
    .where('status', 'in', BEGUN)
    .where('position', '>', after)
    .where('position', '<=', last),
);

export const firstFailedItems = selectMany((db, jobId: string, most: number) =>
  db
    .selectFrom('items')
    .selectAll()
    .where('jobId', '=', jobId)
    .where(isShownAs('failed'))
    .where('position', '>', 0)
    .orderBy('position')
    .limit(most),
);
