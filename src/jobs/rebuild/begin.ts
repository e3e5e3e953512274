// The first step of a rebuild: which commits stay as they are, and what becomes of the others.
import { GitError } from '../../git/run.js';
import { setStatus } from '../../lifecycle/job-status.js';
import { CANARY_POSITION, findItem, itemId, itemsWith, type Item } from '../../store/items.js';
import { updateAction } from '../../store/job-actions.js';
import { getJob, updateJob } from '../../store/jobs.js';
import { fromJson, toJson } from '../../store/json.js';
import type { Db, Tx } from '../../store/store.js';
import type { OldCommit, RebuildProgress } from '../../store/tables/rebuilds.js';
import { countOf } from '../../text/count.js';
import type { ActionScope } from '../actions/moves.js';
import { readLine } from '../git/line.js';
import { locate } from '../git/repository.js';
import { findBlock, openStage, readBranch } from '../git/stage.js';
import { fail } from '../run-item/end.js';
import { goTo, type Move } from '../run-item/scope.js';
import { enlist, type Enlisted } from './enlist.js';
import { emptySummary, withdrawOwnStep } from './settle.js';
import type { RebuildSummary } from '../../contract/job-rebuild.js';

/** Items are named by their positions. */
export interface RebuildPlan {
  /** The new base: a commit that the job's repository has. */
  onto?: string;
  /** Landed items whose change the new base is known to have. Others are found. */
  merged?: number[];
  drop?: { position: number; becomes: 'reverted' | 'pending' }[];
  /** Items to run again, landed or not. None may be open. */
  redo?: number[];
  /** The first digits of the hashes of people's commits that are to be left out. */
  dropCommits?: string[];
  /** A paused job is not paused again afterwards. */
  resumes?: boolean;
}

interface Layout {
  /** The commit from which the new branch grows. */
  start: string;
  fork: string;
  items: Enlisted[];
  progress: RebuildProgress;
}

export async function beginRebuild(
  db: Db,
  scope: ActionScope,
  plan: RebuildPlan,
  then: (summary: RebuildSummary) => Move,
): Promise<Move> {
  const { repo } = scope.worktree;
  const refs = await readBranch(repo);
  const block = await findBlock(repo, refs);
  const { head, claim } = refs;
  const refusal = fail(scope, { cause: 'task', detail: `${block} Nothing was changed.` });
  if (!head || !claim) return refusal;
  const { onto = claim, merged = [], drop = [], redo = [], dropCommits = [] } = plan;
  if (onto === claim && merged.length + drop.length + redo.length + dropCommits.length === 0)
    return then(emptySummary(head));
  const layout = await layOut(db, scope, plan, { head, claim });
  if (block && layout.start !== head) return refusal;
  await openStage(repo, scope.action.number, onto, layout.start);
  return async (tx) => {
    await store(tx, scope, layout, plan);
    await goTo(scope, 'start')(tx);
  };
}

async function layOut(
  db: Db,
  { job, worktree }: ActionScope,
  plan: RebuildPlan,
  { head, claim }: { head: string; claim: string },
): Promise<Layout> {
  const { onto = claim, drop = [], dropCommits = [] } = plan;
  const landed = await landedItems(db, job.id);
  const line = await readLine(await locate(worktree.repo), head, [claim, onto], landed);
  const isUnwanted = (commit: string): boolean => dropCommits.some((hash) => commit.startsWith(hash));
  const unknown = dropCommits.find(
    (hash) => !line.some(({ commit }) => commit.startsWith(hash) && !landed.has(commit)),
  );
  if (unknown) throw new GitError(`${unknown} is no commit that a person added to ${worktree.repo.branch}.`);

  const redo = new Set(plan.redo);
  const gone = new Set([...(plan.merged ?? []), ...drop.map(({ position }) => position)]);
  const changes = ({ commit }: OldCommit): boolean => {
    const position = landed.get(commit)?.position;
    return position === undefined ? isUnwanted(commit) : redo.has(position) || gone.has(position);
  };
  const moves = onto !== claim && line[0]?.parent !== onto;
  const first = moves ? 0 : line.findIndex(changes);
  const rest = (first < 0 ? [] : line.slice(first)).map((old, index) => ({ ...old, place: index + 1 }));
  const items: Enlisted[] = rest.flatMap(({ place, ...old }) => {
    const item = landed.get(old.commit);
    if (!item || gone.has(item.position)) return [];
    return { item, place, old, mode: redo.delete(item.position) ? 'redo' : 'carry' };
  });
  const onLine = new Set(line.map(({ commit }) => commit));
  const inBase =
    onto === claim
      ? []
      : [...landed].flatMap(([commit, { position }]) => (onLine.has(commit) ? [] : position));
  for (const [index, position] of [...redo].entries()) {
    const item = await findItem(db, itemId(job.id, position));
    if (item) items.push({ item, place: rest.length + index + 1, mode: 'redo' });
  }
  const becoming = (status: string): number[] =>
    drop.flatMap(({ position, becomes }) => (becomes === status ? position : []));
  const fork = rest[0]?.parent ?? head;
  return {
    start: moves ? onto : fork,
    fork,
    items,
    progress: {
      before: head,
      base: onto,
      movesBase: onto !== claim,
      commits: rest.filter(({ commit }) => !landed.has(commit)),
      keptCommits: 0,
      droppedCommits: [],
      dropCommits,
      leaving: {
        reverted: becoming('reverted'),
        pending: becoming('pending'),
        merged: [...(plan.merged ?? []), ...inBase.filter((position) => !gone.has(position))],
      },
    },
  };
}

/** By their commits. */
async function landedItems(db: Db, job: string): Promise<Map<string, Item>> {
  const landed = new Map<string, Item>();
  for (const item of await itemsWith(db, job, ['succeeded'])) {
    const { commit } = fromJson(item.state);
    if (commit) landed.set(commit, item);
  }
  return landed;
}

async function store(tx: Tx, { action }: ActionScope, layout: Layout, plan: RebuildPlan): Promise<void> {
  const { items, fork, progress } = layout;
  const job = await getJob(tx.db, action.jobId);
  const isPaused = job.status === 'paused';
  const pausedFor = isPaused && !plan.resumes ? fromJson(job.reason) : undefined;
  await updateJob(tx, job.id, {
    rebuild: toJson({ action: action.number, upTo: 0, fork, pausedFor }),
    wasRebuilt: 1,
    outcomes: '',
  });
  const toRedo = items.filter(({ mode }) => mode === 'redo').length;
  const work = [
    toRedo > 0 && `${countOf(toRedo, 'item')} to redo`,
    items.length > toRedo && `${countOf(items.length - toRedo, 'item')} to move and verify`,
  ].filter(Boolean);
  const summary = `Rebuilding the branch${work.length > 0 ? `: ${work.join(', and ')}` : ''}.`;
  await updateAction(tx, action.id, { rebuild: toJson(progress), summary: toJson(summary) });
  // Its request shows diffs that are about to change.
  const canary = await findItem(tx.db, itemId(job.id, CANARY_POSITION));
  if (canary?.finishedAt === null) await withdrawOwnStep(tx, canary);
  await enlist(tx, job, items);
  if (isPaused) await setStatus(tx, job, 'running');
}
