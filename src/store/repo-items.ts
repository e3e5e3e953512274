// The items of a job with `repos`. They belong to its members, and have a second position and name in the whole.
import { sql, type SelectQueryBuilder } from 'kysely';
import { isShownAs, SHOWN_STATUS, type ShownStatus } from './item-status.js';
import type { Item } from './items.js';
import { hasWords, type ItemSearch } from './item-search.js';
import { changeMember, memberOf } from './job-repos.js';
import { getJob, updateJob, type Job } from './jobs.js';
import { fromJson, toJson } from './json.js';
import { isMerged } from './merged-items.js';
import { findBy, selectMany } from './queries.js';
import type { Db, Tx } from './store.js';
import type { Tables } from './tables.js';
import type { ItemStatus } from './tables/items.js';

/** `api:src/a.js`. Without `items`, the one item has the repository's name. */
export function keyInWhole(member: Job, key: string): string {
  return fromJson(member.spec).items ? `${memberOf(member).name}:${key}` : key;
}

/** Gives the member's new items their positions in the parent. */
export async function numberItems(tx: Tx, id: string): Promise<void> {
  const job = await getJob(tx.db, id);
  const { numbered, first } = memberOf(job);
  if (job.parentId === null || job.total <= numbered) return;
  const { total } = await getJob(tx.db, job.parentId);
  await tx.db
    .insertInto('repoItems')
    .columns(['parentId', 'position', 'itemId'])
    .expression(
      tx.db
        .selectFrom('items')
        .innerJoin('jobs', 'jobs.id', 'items.jobId')
        .select([
          'jobs.parentId',
          sql<number>`${sql.ref('position')} + ${sql.lit(total - numbered)}`.as('position'),
          'items.id',
        ])
        .where('jobId', '=', id)
        .where('position', '>', numbered)
        .where('position', '<=', job.total),
    )
    .execute();
  await updateJob(tx, job.parentId, { total: total + job.total - numbered });
  await changeMember(tx, id, { numbered: job.total, first: first ?? total + 1 });
}

export const findNumber = findBy('repoItems', 'itemId');

function numbered(db: Db, parentId: string): SelectQueryBuilder<Tables, 'repoItems' | 'items', object> {
  return db
    .selectFrom('repoItems')
    .innerJoin('items', 'items.id', 'repoItems.itemId')
    .where('parentId', '=', parentId);
}

export interface RepoItemFilter extends ItemSearch {
  /** The names that `search` looks in too. */
  repos?: { id: string; name: string }[];
  after?: number;
  most: number;
  statuses?: ItemStatus[];
  shownAs?: ShownStatus;
  merged?: boolean;
  /** One member's item, by its own key. */
  named?: { jobId: string; key: string };
}

/** `positionInWhole` orders them. */
export const itemsOfRepos = selectMany((db, parentId: string, filter: RepoItemFilter) => {
  const { after = 0, most, statuses, shownAs, merged, named } = filter;
  let items = numbered(db, parentId)
    .selectAll('items')
    .select('repoItems.position as positionInWhole')
    .where('repoItems.position', '>', after);
  if (statuses) items = items.where('status', 'in', statuses);
  if (shownAs) items = items.where(isShownAs(shownAs));
  if (merged !== undefined) items = items.where(isMerged(merged));
  if (named) items = items.where('jobId', '=', named.jobId).where('key', '=', toJson(named.key));
  if (filter.search) items = items.where(hasWords(filter.search, filter.repos));
  if (filter.before) items = items.where('repoItems.position', '<', filter.before);
  return items.orderBy('repoItems.position', filter.before ? 'desc' : 'asc').limit(most);
});

export type RepoItem = Item & { positionInWhole: number };

export const repoItemsBetween = selectMany((db, parentId: string, after: number, last: number) =>
  numbered(db, parentId)
    .select(['repoItems.position', SHOWN_STATUS.as('shown')])
    .where('status', 'not in', ['pending', 'held'])
    .where('repoItems.position', '>', after)
    .where('repoItems.position', '<=', last),
);

/** For a listing that was cut short while it was stored. */
export async function deleteListedItems({ db }: Tx, jobId: string): Promise<void> {
  await db.deleteFrom('itemDependencies').where('jobId', '=', jobId).execute();
  await db.deleteFrom('items').where('jobId', '=', jobId).where('position', '>', 0).execute();
}
