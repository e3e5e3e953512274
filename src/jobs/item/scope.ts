import { join } from 'node:path';
import type { Service } from '../../pipeline/runtime.js';
import type { Item, ItemState } from '../../store/items.js';
import { getJob, type Job } from '../../store/jobs.js';
import { fromJson } from '../../store/json.js';
import type { Tx } from '../../store/store.js';
import type { JobRepo } from '../git/index.js';
import { poolOf, repoOf } from '../repo.js';
import type { JobItem, JobSpec } from '../spec.js';

/** A running item, as it stood when it was loaded. */
export interface ItemScope {
  item: Item;
  state: ItemState;
  data: JobItem;
  job: Job;
  spec: JobSpec;
  /** Absent without isolation. `name` is what git's records call this round of the item. */
  worktree?: { repo: JobRepo; path: string; name: string };
  /** Where its turns run. */
  workspace: string;
}

/** What is to be stored once a step's git work is done. It runs in the transaction that moves the item on. */
export type Move = (tx: Tx) => Promise<void>;

export async function loadItemScope(service: Service, item: Item): Promise<ItemScope> {
  const job = await getJob(service.store.db, item.jobId);
  const state = fromJson(item.state);
  const { directory, git } = fromJson(job.place);
  const repo = await repoOf(service, job);
  const path = join(poolOf(service.home, job), String(item.lane ?? 0));
  const name = state.round === 0 ? String(item.position) : `${item.position}-retry${state.round}`;
  return {
    item,
    state,
    job,
    data: { key: fromJson(item.key), columns: fromJson(item.columns) },
    spec: fromJson(job.spec),
    worktree: repo && { repo, path, name },
    workspace: git ? join(path, git.subdirectory) : directory,
  };
}

export function withState(scope: ItemScope, changes: Partial<ItemState>): ItemScope {
  return { ...scope, state: { ...scope.state, ...changes } };
}
