// When each part is to be asked about next. The time is in the store, so it outlasts any process.
import type { Selectable } from 'kysely';
import { inBatches } from './batches.js';
import { jobsOfWhole } from './job-repos.js';
import { fromJson, toJson } from './json.js';
import { getPart } from './parts.js';
import { selectFirst, selectMany } from './queries.js';
import type { Db, Tx } from './store.js';
import type { PartFollowing } from './tables/part-following.js';
import type { PartsTable, PartState } from './tables/parts.js';
import { markChanged, topic } from './topics.js';

/** As `followAt`: someone waits for the answer, or it has ended. */
export const AT_ONCE = 0;
export const NEVER: number = Number.MAX_SAFE_INTEGER;

const FOLLOWED: PartState[] = ['pushed', 'open', 'merged', 'closed'];

export const dueParts = selectMany((db, host: string, now: number, most: number) =>
  db
    .selectFrom('parts')
    .innerJoin('jobs', 'jobs.id', 'parts.jobId')
    .selectAll('parts')
    .where('jobs.host', '=', host)
    .where('parts.state', 'in', FOLLOWED)
    .where((part) => part('followAt', 'is', null).or('followAt', '<=', now))
    // Publishing may be between a push and its pull request.
    .where((part) => part('number', 'is not', null).or('jobs.heldBy', 'is', null))
    .orderBy((part) => part.fn.coalesce('followAt', part.lit(1)))
    .orderBy('jobId')
    .limit(most),
);

/** Of a job and its repositories, without what only publishing needs. */
export const followedParts = selectMany((db, jobId: string) =>
  db
    .selectFrom('parts')
    .innerJoin('jobs', 'jobs.id', 'parts.jobId')
    .select(['parts.id', 'jobId', 'member', 'position', 'name', 'state', 'number', 'url', 'items'])
    .select(['following', 'followAt', 'parts.createdAt', 'updatedAt'])
    .where('jobId', 'in', jobsOfWhole(db, jobId))
    .where('state', 'in', FOLLOWED)
    .orderBy('repoPosition')
    .orderBy('position'),
);
export type FollowedPart = Awaited<ReturnType<typeof followedParts>>[number];

export async function countStandingParts(db: Db, jobId: string): Promise<number> {
  const { count } = await db
    .selectFrom('parts')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('jobId', 'in', jobsOfWhole(db, jobId))
    .where('state', 'in', ['pushed', 'open'])
    .executeTakeFirstOrThrow();
  return count;
}

export const findAwaitedPart = selectFirst((db, jobId: string) =>
  db
    .selectFrom('parts')
    .innerJoin('jobs', 'jobs.id', 'parts.jobId')
    .select('parts.id')
    .where('jobId', 'in', jobsOfWhole(db, jobId))
    .where('parts.state', 'in', FOLLOWED)
    .where('followAt', '=', AT_ONCE)
    .where((part) => part('number', 'is not', null).or('jobs.heldBy', 'is', null))
    .limit(1),
);

export async function followAtOnce({ db }: Tx, ids: string[]): Promise<void> {
  for (const batch of inBatches(ids))
    await db.updateTable('parts').set({ followAt: AT_ONCE }).where('id', 'in', batch).execute();
}

/** Following and mending each write their own fields, and neither counts as a change to the part. */
export async function changeFollowing(
  tx: Tx,
  id: string,
  changes: PartFollowing,
  columns: Partial<Pick<Selectable<PartsTable>, 'state' | 'followAt'>> = {},
): Promise<void> {
  const { db } = tx;
  markChanged(tx, topic('part'));
  const following = toJson({ ...fromJson((await getPart(db, id)).following), ...changes });
  await db
    .updateTable('parts')
    .set({ ...columns, following })
    .where('id', '=', id)
    .execute();
}

export const partsOfWhole = selectMany((db, jobId: string) =>
  db
    .selectFrom('parts')
    .select(['name', 'branch', 'url', 'number'])
    .where('jobId', 'in', jobsOfWhole(db, jobId))
    .where('state', '!=', 'unpublished'),
);
