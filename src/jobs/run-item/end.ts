// The ways in which an item gives up its lane: for good, or for a while.
import { originOf, pauseJob } from '../../lifecycle/job-status.js';
import { emit } from '../../store/events.js';
import { actionNumber, CANARY_POSITION, isAction, updateItem } from '../../store/items.js';
import { getAction } from '../../store/job-actions.js';
import {
  BREAKER_WINDOW,
  countSuccess,
  getJob,
  nextGeneration,
  updateJob,
  type Job,
} from '../../store/jobs.js';
import { fromJson, toJson } from '../../store/json.js';
import { wakeJob } from '../../store/outbox.js';
import { needTree, sharesTree } from '../../store/scopes.js';
import type { Tx } from '../../store/store.js';
import type { ItemFailure } from '../../store/tables/items.js';
import { startOf } from '../../text/clip.js';
import { closeAction } from '../actions/queue.js';
import { JOB_CANCELLED } from '../clock.js';
import { passOn } from '../dependencies/gate.js';
import { SETUP_FAILED } from '../log/brief.js';
import { hasPendingItems, inWhole } from '../repos/items.js';
import { afterReplay } from '../rebuild/after-replay.js';
import { askToTakeBack } from '../rebuild/denial.js';
import { isCarried } from '../rebuild/order.js';
import { leaveQueue } from './queue.js';
import { giveWay } from './queue-turns.js';
import { storeState, type ItemScope, type Move } from './scope.js';

const BREAKER_LEAST = 20;

/** Without a commit, an item in a worktree is `unchanged`. Without a worktree, only an agent's word can say so. */
export function succeed(scope: ItemScope, commit?: string): Move {
  const { item, state, worktree } = scope;
  const isUnchanged = item.position > 0 && (worktree ? commit === undefined : state.hadNothingToDo);
  const ending = { commit, patch: undefined, beyond: isUnchanged ? undefined : state.beyond };
  return (tx) => finish(tx, scope, isUnchanged ? 'unchanged' : 'succeeded', ending);
}

/** An item of a trial lands nothing, so its work stays under its ref. */
export function passTrial(scope: ItemScope): Move {
  return (tx) => finish(tx, scope, 'succeeded', {});
}

export function fail(scope: ItemScope, { cause, detail }: ItemFailure): Move {
  const { state, clone } = scope;
  const failure = { cause, detail };
  if (!clone || !state.patch || state.phase === 'keep')
    return (tx) => finish(tx, scope, 'failed', { failure });
  return async (tx) => {
    await leaveQueue(tx, scope.item);
    await storeState(scope, { failure, phase: 'keep', turn: undefined })(tx);
  };
}

/** Lets any host of the pool begin the item anew, from this state. The new version locks its old lane out. */
export async function release(tx: Tx, { item, state }: ItemScope): Promise<void> {
  const job = await getJob(tx.db, item.jobId);
  await giveWay(tx, job, item);
  await updateItem(tx, item.id, {
    status: 'ready',
    version: item.version + 1,
    generation: await nextGeneration(tx, job),
    host: null,
    lane: null,
    deadline: null,
    waitsFor: null,
    state: toJson(state),
  });
  await wakeJob(tx, job);
}

/** `waiting` is for a person's answer; `ready` comes back as soon as the job runs. */
export async function leave(
  tx: Tx,
  { item, state, spec }: ItemScope,
  status: 'waiting' | 'ready',
): Promise<void> {
  const job = await getJob(tx.db, item.jobId);
  const away = { timeLeftMs: item.deadline === null ? spec.timeoutMs : item.deadline - Date.now() };
  await giveWay(tx, job, item);
  await updateItem(tx, item.id, {
    status,
    deadline: null,
    waitsFor: null,
    state: toJson({ ...state, away }),
  });
  // No lane has the item now, so the job's timer must expire its approval.
  await wakeJob(tx, job);
}

export function halt(scope: ItemScope, reason?: string): Move {
  return async (tx) => {
    // A job that is being cancelled does not pause, so the item would come straight back to the same obstacle.
    if ((await getJob(tx.db, scope.job.id)).cancelling)
      return fail(scope, { cause: 'cancelled', detail: `It was stopped: ${JOB_CANCELLED}.` })(tx);
    // An action runs in a paused job too, so a pause would not keep it from the obstacle either.
    if (isAction(scope.item)) {
      const why = reason ?? fromJson((await getJob(tx.db, scope.job.id)).reason) ?? 'It was halted.';
      return fail(scope, { cause: 'task', detail: why })(tx);
    }
    // A model's fault is met in every repository of a job. Any other stops only this one.
    const { id, parentId } = scope.job;
    const isOwn = parentId !== null && scope.state.phase !== 'task';
    if (reason) await pauseJob(tx, isOwn ? id : (parentId ?? id), reason);
    if (reason && isOwn)
      return fail(scope, { cause: reason.startsWith(SETUP_FAILED) ? 'setup' : 'git', detail: reason })(tx);
    await leave(tx, scope, 'ready');
  };
}

async function finish(
  tx: Tx,
  scope: ItemScope,
  status: 'succeeded' | 'unchanged' | 'failed',
  ending: Pick<ItemScope['state'], 'commit' | 'patch' | 'failure' | 'beyond'>,
): Promise<void> {
  const { item, state } = scope;
  const { failure } = ending;
  const job = await getJob(tx.db, item.jobId);
  await giveWay(tx, job, item, ending.commit);
  await updateItem(tx, item.id, {
    status,
    deadline: null,
    waitsFor: null,
    finishedAt: Date.now(),
    state: toJson({ ...state, ...ending, evidence: undefined, mending: undefined, accepted: undefined }),
  });
  if (isAction(item) && failure) {
    const action = await getAction(tx.db, job.id, actionNumber(item.position));
    await closeAction(tx, action, { status: 'failed', summary: failure.detail });
  } else if (item.position === CANARY_POSITION) {
    const refusal = 'The canary was not approved. Resume the job to go on all the same.';
    if (!failure) await updateJob(tx, job.id, { canaryPassed: 1 });
    else if (!(await askToTakeBack(tx, job, state.turn)))
      await pauseJob(tx, job.id, `${refusal} ${failure.detail}`);
    await wakeJob(tx, job);
  } else if (item.position > 0) {
    const whole = await inWhole(tx, job, item);
    // One that a rebuild has only moved had finished before.
    if (!isCarried(item))
      await emit(tx, await originOf(tx.db, whole.job), {
        type: 'item.finished',
        job: whole.job.id,
        position: whole.position,
        key: startOf(whole.key, 200).toWellFormed(),
        status: failure?.cause === 'cancelled' ? 'cancelled' : status,
        cause: failure?.cause,
      });
    if (!(await afterReplay(tx, job, item))) await passOn(tx, job, item, failure !== undefined);
    const isRepoStopped = job.parentId !== null && (job.cancelling === 1 || job.reason !== null);
    if (!isRepoStopped && !isCarried(item)) await feedBreaker(tx, whole.job, scope, failure);
  }
}

/** A circuit breaker: it pauses the job when too many of the latest items have failed. */
async function feedBreaker(tx: Tx, job: Job, { spec }: ItemScope, failure?: ItemFailure): Promise<void> {
  if (!failure && sharesTree(tx)) return countSuccess(tx, job.id);
  needTree(tx);
  const outcomes = (job.outcomes + (failure ? 'f' : 's')).slice(-BREAKER_WINDOW);
  await updateJob(tx, job.id, { outcomes });
  const failures = outcomes.replaceAll('s', '').length;
  if (!failure || outcomes.length < BREAKER_LEAST || failures / outcomes.length <= spec.maxFailureRate)
    return;
  if (!(await hasPendingItems(tx.db, job))) return;
  const latest = `${failure.cause}: ${startOf(failure.detail, 300).toWellFormed()}`;
  await pauseJob(
    tx,
    job.id,
    `${failures} of the last ${outcomes.length} items failed (maxFailureRate ${spec.maxFailureRate}). The latest, in ${latest}`,
  );
}
