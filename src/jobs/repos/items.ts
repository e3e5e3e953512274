// A job's items as its doors show them. Those of a job with `repos` are its members', named after their repository.
import { found } from '../../store/errors.js';
import type { ShownStatus } from '../../store/item-status.js';
import { findItem, hasItems, itemId, type Item } from '../../store/items.js';
import { findRepoByName, isParent, memberOf, reposOf, reposUnderWay } from '../../store/job-repos.js';
import type { ItemSearch } from '../../store/item-search.js';
import { getJob, type Job } from '../../store/jobs.js';
import { fromJson, toJson } from '../../store/json.js';
import {
  findNumber,
  itemsOfRepos,
  keyInWhole,
  numberItems,
  type RepoItem,
  type RepoItemFilter,
} from '../../store/repo-items.js';
import { needTree } from '../../store/scopes.js';
import type { Db, Tx } from '../../store/store.js';
import { MAX_REPOS } from './names.js';

/** The rows have the position and the key that the item has in the whole job. */
export async function shownItems(
  db: Db,
  parent: Job,
  { key, ...filter }: Omit<RepoItemFilter, 'named'> & { key?: string },
): Promise<Item[]> {
  const named = key === undefined ? undefined : await parseKey(db, parent, key);
  if (key !== undefined && !named) return [];
  const members = filter.search ? await reposOf(db, parent.id) : [];
  const repos = members.map((member) => ({ id: member.id, name: memberOf(member).name }));
  return asShown(db, await itemsOfRepos(db, parent.id, { ...filter, named, repos }));
}

/** With one more than `limit`, if there are more. */
export function shownItemsPage(
  db: Db,
  parent: Job,
  {
    limit,
    after,
    status,
    ...filter
  }: ItemSearch & { limit: number; after?: string; status?: ShownStatus; key?: string; merged?: boolean },
): Promise<Item[]> {
  return shownItems(db, parent, { most: limit + 1, after: Number(after ?? 0), shownAs: status, ...filter });
}

async function asShown(db: Db, items: readonly RepoItem[]): Promise<Item[]> {
  const members = new Map<string, Job>();
  const shown: Item[] = [];
  for (const item of items) {
    const member = members.get(item.jobId) ?? (await getJob(db, item.jobId));
    members.set(member.id, member);
    shown.push({
      ...item,
      position: item.positionInWhole,
      key: toJson(keyInWhole(member, fromJson(item.key))),
    });
  }
  return shown;
}

export async function parseKey(db: Db, parent: Job, key: string): Promise<RepoItemFilter['named']> {
  const [, name, own] = fromJson(parent.spec).items ? (/^([^:]*):(.*)$/s.exec(key) ?? []) : [key, key, key];
  const member = name === undefined ? undefined : await findRepoByName(db, parent.id, name);
  return member && { jobId: member.id, key: own ?? '' };
}

/** A repository that has not been listed yet counts as having some. */
export async function hasPendingItems(db: Db, job: Job): Promise<boolean> {
  if (!isParent(job)) return hasItems(db, job.id, ['pending', 'held']);
  for (const member of await reposUnderWay(db, job.id, MAX_REPOS))
    if (member.total === 0 || (await hasItems(db, member.id, ['pending', 'held']))) return true;
  return false;
}

export interface FoundItem {
  /** The job that the item belongs to. */
  owner: Job;
  item: Item;
  shown: Item;
}

/** @throws {NotFoundError} */
export async function itemAt(db: Db, job: Job, position: number): Promise<FoundItem> {
  if (!isParent(job)) {
    const item = found(await findItem(db, itemId(job.id, position)), 'item', String(position));
    return { owner: job, item, shown: item };
  }
  const [next] = await itemsOfRepos(db, job.id, { after: position - 1, most: 1 });
  const item = found(next?.positionInWhole === position ? next : undefined, 'item', String(position));
  const [shown = item] = await asShown(db, [item]);
  return { owner: await getJob(db, item.jobId), item, shown };
}

/** The job that a person knows, and what it calls the item. */
export async function inWhole(
  tx: Tx,
  job: Job,
  item: Item,
): Promise<{ job: Job; position: number; key: string }> {
  const key = fromJson(item.key);
  if (job.parentId === null) return { job, position: item.position, key };
  needTree(tx);
  await numberItems(tx, job.id);
  const position = (await findNumber(tx.db, item.id))?.position ?? 0;
  return { job: await getJob(tx.db, job.parentId), position, key: keyInWhole(job, key) };
}
