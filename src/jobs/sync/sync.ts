// `job sync`: moves the branch onto today's base, and brings the list of items up to date.
import { GitError } from '../../git/run.js';
import type { Service } from '../../runtime/service.js';
import { hasItems, itemsWith } from '../../store/items.js';
import { getJob, updateJob } from '../../store/jobs.js';
import { fromJson, toJson } from '../../store/json.js';
import { pendingItems } from '../../store/lanes.js';
import { partsOf, type Part } from '../../store/parts.js';
import type { Db, Tx } from '../../store/store.js';
import { countOf } from '../../text/count.js';
import { handOver, withProgress, type ActionKind } from '../actions/moves.js';
import { followOpenParts } from '../follow/follower.js';
import { locate } from '../git/repository.js';
import { findBlock, readBranch } from '../git/stage.js';
import type { RebuildPlan } from '../rebuild/begin.js';
import { rebuild, type AfterRebuild } from '../rebuild/rebuild.js';
import { goTo, type Move } from '../run-item/scope.js';
import { forgetListing } from '../sources/list-stored.js';
import { findBase } from './base.js';
import { deletedBetween } from './changes.js';
import { conclude } from './conclude.js';
import { findInParts, findMerged, type Landed } from './merged.js';
import { pathOf, type Added, type SyncProgress, type SyncScope } from './progress.js';
import { planUpdate } from './update-items.js';

export const sync: ActionKind<SyncScope['input'], SyncProgress> = {
  async start(service, scope) {
    const { progress } = scope;
    if (!progress) return begin(service, scope);
    if (!progress.rebuilt) return rebuild(service, scope, {}, afterRebuild(scope, progress));
    if (!progress.added) return updateItems(service, scope, progress);
    await forgetListing(service, scope.action.id);
    return conclude(service, scope, { ...progress, rebuilt: progress.rebuilt, added: progress.added });
  },
};

async function begin(service: Service, scope: SyncScope): Promise<Move> {
  const { job, worktree, input } = scope;
  const { db } = service.store;
  const refs = await readBranch(worktree.repo);
  const { head, claim: from } = refs;
  if (!head || !from) throw new GitError(`${await findBlock(worktree.repo, refs)} Nothing was changed.`);
  // Before the fetch, so that the base has every part which is known to be merged.
  await followOpenParts(service, job.id);
  const parts = await partsOf(db, job.id);
  const { name, commit: onto, follows, fetched, notices } = await findBase(service, scope, from, parts);
  const merged = parts.filter(({ state, target }) => state === 'merged' && fromJson(target) === fetched);
  const leaving = onto === from ? {} : await findLeaving(db, scope, { head, from, onto }, merged);
  const progress = { base: { name, from, to: onto }, follows, notices };
  const plan = { ...leaving, onto, dropCommits: input.dropCommits };
  return withProgress(scope, progress, await rebuild(service, scope, plan, afterRebuild(scope, progress)));
}

/** The landed items that are not to be moved: the base has their change, or no longer has their file. */
async function findLeaving(
  db: Db,
  scope: SyncScope,
  commits: { head: string; from: string; onto: string },
  mergedParts: Part[],
): Promise<Pick<RebuildPlan, 'merged' | 'drop'>> {
  const { job, worktree } = scope;
  const place = await locate(worktree.repo);
  const landed = new Map<string, Landed>();
  for (const { position, key, state } of await itemsWith(db, job.id, ['succeeded'])) {
    const { commit, previous } = fromJson(state);
    if (commit) landed.set(commit, { position, key: fromJson(key), wasRedone: previous !== undefined });
  }
  const merged = new Set(await findMerged(place, job.parentId ?? job.id, landed, commits));
  for (const position of await findInParts(place, mergedParts, landed, commits)) merged.add(position);
  const deleted = await deletedBetween(place, commits.from, commits.onto);
  const path = pathOf(scope);
  const gone = [...landed.values()].filter(
    ({ position, key }) => !merged.has(position) && deleted.has(path(key)),
  );
  return { merged: [...merged], drop: gone.map(({ position }) => ({ position, becomes: 'pending' })) };
}

function afterRebuild(scope: SyncScope, progress: SyncProgress): AfterRebuild {
  return (rebuilt) => async (tx) => {
    if (scope.input.base !== undefined) await follow(tx, scope.job.id, progress.follows);
    await withProgress(scope, { ...progress, rebuilt }, goTo(scope, 'start'))(tx);
  };
}

async function follow(tx: Tx, id: string, follows: string): Promise<void> {
  const place = fromJson((await getJob(tx.db, id)).place);
  await updateJob(tx, id, { place: toJson({ ...place, git: place.git && { ...place.git, follows } }) });
}

async function updateItems(service: Service, scope: SyncScope, progress: SyncProgress): Promise<Move> {
  const update = await planUpdate(service, scope, progress);
  const { added } = update;
  const next = { ...progress, added, notices: [...progress.notices, ...update.notices] };
  return async (tx) => {
    const job = await getJob(tx.db, scope.job.id);
    await update.apply(tx);
    // In a job that has other work to do, waiting for the new items would hold up every later action.
    const mayWait =
      added.new.count > 0 &&
      job.status === 'running' &&
      !job.cancelling &&
      !scope.action.wasCancelled &&
      !(await hasItems(tx.db, job.id, ['waiting', 'ready'])) &&
      !(await hasOlderPending(tx.db, job.id, added));
    const then = mayWait ? handOver(scope) : goTo(scope, 'start');
    await withProgress(
      scope,
      next,
      then,
      mayWait ? `Running ${countOf(added.new.count, 'new item')}.` : undefined,
    )(tx);
  };
}

async function hasOlderPending(db: Db, job: string, { after, returned }: Added): Promise<boolean> {
  const first = await pendingItems(db, job, after, returned.length + 1);
  const isBack = new Set(returned);
  return first.some(({ position }) => !isBack.has(position));
}
