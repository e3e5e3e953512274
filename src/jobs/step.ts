// A job's own step: keep its lanes going, and when they have all closed, ask about the canary, verify, or end.
import { pauseJob, setStatus } from '../lifecycle/job-status.js';
import type { Service } from '../runtime/service.js';
import {
  CANARY_POSITION,
  countItems,
  deleteItem,
  FINAL_POSITION,
  findItem,
  freshState,
  hasItems,
  insertItem,
  itemId,
} from '../store/items.js';
import { countCancelledItems } from '../store/job-progress.js';
import { findJob, getJob, isUnderWay, jobWorkflow, nextGeneration, type Job } from '../store/jobs.js';
import { removeEntry, underClaim } from '../store/journal.js';
import { fromJson, toJson } from '../store/json.js';
import type { Db, Tx } from '../store/store.js';
import type { JobOutcome } from '../workflows/protocol.js';
import { advanceActions } from './actions/schedule.js';
import { keepTime } from './clock.js';
import { releaseStranded } from './dependencies/gate.js';
import { dropLandingRecords, GitError, removeWorktrees } from './git/index.js';
import type { Reconciler } from './hosts/reconciler.js';
import { rosterOf } from './hosts/roster.js';
import { openLanes, startable } from './lanes.js';
import { inBrief } from './log/brief.js';
import { worktreesOf, repoOf } from './repo.js';
import { tidySteps } from './tidy-steps.js';
import { closeTrial } from './trial.js';

/** Under a claim, so that no attempt can open a lane while another removes the worktrees. */
export function stepJob(service: Service, reconciler: Reconciler, id: string): Promise<JobOutcome> {
  const { store } = service;
  if (id.includes('@')) {
    reconciler.trigger();
    return store.write((tx) => stepPoolJob(tx, id), { tree: jobOfWorkflow(id) });
  }
  const key = `${id}.step`;
  return underClaim<JobOutcome>(store, {
    key,
    scope: { session: id },
    async recorded(db) {
      const job = await findJob(db, id);
      return job && isUnderWay(job) ? undefined : { next: 'end', lanes: [] };
    },
    async work() {
      const outcome = await store.write(async (tx) => schedule(tx, await getJob(tx.db, id)), { tree: id });
      if (!outcome) await tidy(service, await getJob(store.db, id));
      return store.write(
        async (tx) => {
          await removeEntry(tx, key);
          const job = await getJob(tx.db, id);
          // A retry may have brought more work while the worktrees were being removed.
          return outcome ?? (await schedule(tx, job)) ?? finish(tx, job);
        },
        outcome ? { session: id } : { tree: id },
      );
    },
  });
}

function jobOfWorkflow(workflow: string): string {
  return workflow.replace(/@.*/, '');
}

/** It touches no files, so any host can do it. Each host tidies its own when it sees that the job has ended. */
async function stepPoolJob(tx: Tx, workflow: string): Promise<JobOutcome> {
  const job = await findJob(tx.db, jobOfWorkflow(workflow));
  if (!job || !isUnderWay(job) || jobWorkflow(job) !== workflow) return { next: 'end', lanes: [] };
  return (await schedule(tx, job)) ?? finish(tx, job);
}

/** Undefined if nothing is left to do. */
async function schedule(tx: Tx, job: Job): Promise<JobOutcome | undefined> {
  let lanes = await openLanes(tx, job);
  if (lanes.count === 0 && (await advanceActions(tx, job))) return schedule(tx, await getJob(tx.db, job.id));
  const lacksHost = async (): Promise<boolean> =>
    (job.pool ?? job.parentId) !== null && lanes.count === 0 && (await startable(tx.db, job, 1)).length > 0;
  if (
    !(await lacksHost()) &&
    lanes.count === 0 &&
    job.heldBy === null &&
    (job.status === 'running' || job.cancelling) &&
    !(await hasItems(tx.db, job.id, ['waiting', 'ready']))
  ) {
    if (await releaseStranded(tx, job)) return schedule(tx, job);
    const position = await ownStepDue(tx.db, job);
    if (position === undefined) return undefined;
    // The canary of a job with `repos` is asked about once, by the parent.
    if (position !== CANARY_POSITION || job.parentId === null) await addOwnStep(tx, job, position);
    lanes = await openLanes(tx, job);
  }
  const deadlock = (await lacksHost()) && (await rosterOf(tx.db, job)).deadlock;
  if (deadlock) await pauseJob(tx, job.id, deadlock);
  return { next: 'park', wakeAfterMs: await keepTime(tx, job, lanes.count > 0), lanes: lanes.unbegun };
}

async function ownStepDue(db: Db, job: Job): Promise<number | undefined> {
  if (job.cancelling) return undefined;
  // With no lane open and nobody waiting, pending items can only be waiting for the canary's approval.
  if ((await countItems(db, job.id, 'pending')) > 0) return CANARY_POSITION;
  const isVerified = !fromJson(job.spec).finalVerify || (await findItem(db, itemId(job.id, FINAL_POSITION)));
  return isVerified ? undefined : FINAL_POSITION;
}

export async function addOwnStep(tx: Tx, job: Job, position: number): Promise<void> {
  const where = { lane: job.pool === null ? 0 : null, generation: await nextGeneration(tx, job) };
  const id = itemId(job.id, position);
  const key = toJson(position === CANARY_POSITION ? 'canary' : 'finalVerify');
  await deleteItem(tx, id);
  await insertItem(tx, {
    id,
    jobId: job.id,
    position,
    status: 'ready',
    ...where,
    key,
    state: toJson(freshState()),
  });
}

/** No item is open now, and one that is retried lands under a new name, so no landing can be repeated. */
async function tidy(service: Service, job: Job): Promise<void> {
  const repo = await repoOf(service, job);
  if (!repo) return;
  try {
    await removeWorktrees(repo, worktreesOf(service.home, job));
    await tidySteps(service.store.db, job, repo);
    await (repo.isTrial ? closeTrial(service.store, repo) : dropLandingRecords(repo));
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    service.log.warn({ err: error, job: job.id }, "the job's worktrees or records were not removed");
  }
}

async function finish(tx: Tx, job: Job): Promise<JobOutcome> {
  const cancelled = await countCancelledItems(tx.db, job.id);
  const failed = (await countItems(tx.db, job.id, 'failed')) - cancelled;
  const blocked = await countItems(tx.db, job.id, 'blocked');
  const final = await findItem(tx.db, itemId(job.id, FINAL_POSITION));
  const unverified = final && fromJson(final.state).failure;
  const reasons = [
    ...(failed > 0 ? [`${failed} of ${job.total} items failed.`] : []),
    ...(cancelled > 0
      ? [`${cancelled} of ${job.total} items ${cancelled === 1 ? 'was' : 'were'} cancelled.`]
      : []),
    ...(blocked > 0
      ? [`${blocked} ${blocked === 1 ? 'is' : 'are'} blocked by items that have not landed.`]
      : []),
    ...(unverified ? [`finalVerify failed: ${inBrief(unverified.detail, job.id, 'finalVerify')}`] : []),
  ];
  const isIdle = (await countItems(tx.db, job.id, 'unchanged')) === job.total;
  if (job.cancelling) await setStatus(tx, job, 'cancelled');
  else if (reasons.length > 0) await setStatus(tx, job, 'failed', reasons.join(' '));
  else await setStatus(tx, job, 'completed', isIdle ? 'No item changed anything.' : undefined);
  return { next: 'end', lanes: [] };
}
