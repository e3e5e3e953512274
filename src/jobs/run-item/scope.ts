import { join } from 'node:path';
import type { JobSpec } from '../../config/job-spec.js';
import { verifyOf } from '../../config/job-steps.js';
import type { Snapshot } from '../../config/turn-settings.js';
import type { Service } from '../../runtime/service.js';
import { FINAL_POSITION, isAction, updateItem, type Item } from '../../store/items.js';
import { findMember, memberSettings } from '../../store/job-hosts.js';
import type { Job } from '../../store/jobs.js';
import { fromJson, toJson } from '../../store/json.js';
import type { Tx } from '../../store/store.js';
import type { ItemState } from '../../store/tables/items.js';
import type { Clone, JobRepo } from '../git/index.js';
import { isCarried } from '../rebuild/order.js';
import { worktreesOf, repoOf } from '../repo.js';
import { repoDataOf } from '../repos/data.js';
import type { ItemData } from '../template.js';

/** A running item, as it stood when it was loaded. */
export interface ItemScope {
  item: Item;
  state: ItemState;
  data: ItemData;
  job: Job;
  spec: JobSpec;
  /** Absent without isolation. `name` is what git's records call this round of the item. */
  worktree?: { repo: JobRepo; path: string; name: string };
  /** With a remote: the worktree's repository. */
  clone?: Clone;
  /** In a pool: the settings that this host read, which replace the job's. */
  settings?: Snapshot;
  /** Where its turns run. */
  workspace: string;
}

/** What is to be stored once a step's git work is done. It runs in the transaction that moves the item on. */
export type Move = (tx: Tx) => Promise<void>;

export async function loadItemScope(service: Service, item: Item, job: Job): Promise<ItemScope> {
  const { db } = service.store;
  const scope = storedScope(job, item);
  const member = item.host === null ? undefined : await findMember(db, { jobId: job.id, host: item.host });
  const settings = member && memberSettings(service.store.db, member);
  const { git } = fromJson(job.place);
  const repo = await repoOf(service, job);
  if (repo && item.replayPlace !== null) repo.stage = fromJson(job.rebuild)?.action;
  if (!repo || !git) return { ...scope, settings };
  const folder =
    item.position === FINAL_POSITION ? 'final' : isAction(item) ? 'action' : String(item.lane ?? 0);
  const path = join(worktreesOf(service.home, job, member?.losses), folder);
  const { round } = scope.state;
  const name = [item.position, round > 0 && `retry${round}`, item.generation > 0 && `g${item.generation}`];
  return {
    ...scope,
    settings,
    worktree: { repo, path, name: name.filter((part) => part !== false).join('-') },
    clone: 'remote' in repo ? repo : undefined,
    workspace: join(path, git.subdirectory),
  };
}

/** What the store alone says, for a host that does not have the item's files. */
export function storedScope(job: Job, item: Item): ItemScope {
  const spec = fromJson(job.spec);
  return {
    item,
    job,
    state: fromJson(item.state),
    data: dataOf(job, item),
    // An item that is carried to a new branch runs no step, and so no step's check.
    spec: isCarried(item) ? { ...spec, verify: verifyOf(spec) } : spec,
    workspace: fromJson(job.place).directory,
  };
}

/** The item as commands and templates see it. */
export function dataOf(job: Job, { key, columns }: Item): ItemData {
  return { key: fromJson(key), columns: fromJson(columns), repo: repoDataOf(job) };
}

/** Does the git work of one phase of an item's life, then says what to store. */
export type Phase = (service: Service, scope: ItemScope) => Promise<Move>;

/** To a phase that has no turn. */
export function goTo(scope: ItemScope, phase: 'start' | 'queue' | 'land'): Move {
  return storeState(scope, { phase, turn: undefined });
}

/** The move that only changes the item's state. */
export function storeState({ item, state }: ItemScope, changes: Partial<ItemState>): Move {
  return (tx) => updateItem(tx, item.id, { state: toJson({ ...state, ...changes }) });
}

export function withState(scope: ItemScope, changes: Partial<ItemState>): ItemScope {
  return { ...scope, state: { ...scope.state, ...changes } };
}
