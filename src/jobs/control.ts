// What a person can do to a job.
import { amountSpent } from '../budgets/budget.js';
import { budgetInReason, raisedReason, spentReason } from '../budgets/job-account.js';
import type { JobSpec } from '../config/job-spec.js';
import { InputError } from '../errors/input-error.js';
import { refuseIfRetired } from '../hosts/place.js';
import { pauseJob, setStatus } from '../lifecycle/job-status.js';
import { NANOS } from '../models/prices.js';
import { loadDocument } from '../store/documents.js';
import { ConflictError } from '../store/errors.js';
import {
  CANARY_POSITION,
  countItems,
  deleteItem,
  FINAL_POSITION,
  findItem,
  itemId,
  itemsWith,
  OPEN_STATUSES,
  updateItem,
} from '../store/items.js';
import { isUnderWay, nextGeneration, updateJob, type Job } from '../store/jobs.js';
import { fromJson, toJson } from '../store/json.js';
import { totalsOf } from '../store/models.js';
import { wakeItem, wakeJob } from '../store/outbox.js';
import type { Tx } from '../store/store.js';
import { checkPrices } from './check-spec.js';
import { cancelItemTurn, JOB_CANCELLED } from './clock.js';
import { reviewDependencies } from './dependencies/gate.js';
import { wakeItemsWithoutRepo } from './missing-repo.js';
import { rejoinHosts, renewJob, type Renewal } from './renew.js';
import { retriedState } from './run-item/retried-state.js';

export type JobLimits = Partial<Pick<JobSpec, 'concurrency' | 'maxTokens' | 'maxCost'>>;

function requireUnderWay(job: Job): void {
  if (!isUnderWay(job)) throw new ConflictError(`Job ${job.id} has ended: it is ${job.status}.`);
  if (job.cancelling) throw new ConflictError(`Job ${job.id} is being cancelled.`);
}

const BY_PERSON = 'A person paused it.';
const BY_AGENT = "It was paused by an agent's token";

export function pausedByAgent(token: string): string {
  return `${BY_AGENT}, ${token}.`;
}

/** An agent may resume a job that an agent paused, so a later pause by a person replaces that reason. */
export async function pauseByHand(tx: Tx, job: Job, agent?: string): Promise<void> {
  requireUnderWay(job);
  const reason = agent === undefined ? BY_PERSON : pausedByAgent(agent);
  if (fromJson(job.reason)?.startsWith(BY_AGENT)) await setStatus(tx, job, 'paused', reason);
  else await pauseJob(tx, job.id, reason);
}

export async function changeJob(tx: Tx, job: Job, limits: JobLimits): Promise<void> {
  requireUnderWay(job);
  const spec = { ...fromJson(job.spec), ...limits };
  if (limits.maxCost !== undefined) checkPrices(spec, await loadDocument(tx.db, job.settings));
  await updateJob(tx, job.id, { spec: toJson(spec), concurrency: spec.concurrency });
  await restateBudget(tx, job, spec);
  await wakeJob(tx, job);
}

/** A job that its budget has paused must not go on saying that the old figure is spent. `job` has the old spec. */
async function restateBudget(tx: Tx, job: Job, spec: JobSpec): Promise<void> {
  const limit = job.status === 'paused' ? budgetInReason(fromJson(job.reason)) : undefined;
  if (!limit) return;
  const [before = 0, now] = [fromJson(job.spec)[limit], spec[limit]];
  if (now === before) return;
  const { tokens, nanos } = amountSpent(await totalsOf(tx.db, job.id));
  const spent = limit === 'maxCost' ? nanos / NANOS : tokens;
  const wasSpent = fromJson(job.reason) === spentReason(limit, before);
  const hasRoom = now === undefined || now > Math.max(spent, wasSpent ? before : 0);
  // The status is the same, so nobody is notified again.
  await updateJob(tx, job.id, { reason: toJson((hasRoom ? raisedReason : spentReason)(limit, now)) });
}

/** The count for `maxFailureRate` starts afresh, and a canary that was denied counts as passed. */
export async function resumeJob(tx: Tx, job: Job, limits: JobLimits): Promise<void> {
  await changeJob(tx, job, limits);
  await rejoinHosts(tx, job, 'unfit');
  await wakeItemsWithoutRepo(tx, job);
  await forgetPause(tx, job);
  if (job.status !== 'paused') return;
  const canary = await findItem(tx.db, itemId(job.id, CANARY_POSITION));
  await updateJob(tx, job.id, { outcomes: '', canaryPassed: canary?.status === 'failed' ? 1 : undefined });
  await setStatus(tx, job, 'running');
}

/** A paused job runs for a rebuild, and would be paused again after it. */
async function forgetPause(tx: Tx, job: Job): Promise<void> {
  const rebuilding = fromJson(job.rebuild);
  if (rebuilding) await updateJob(tx, job.id, { rebuild: toJson({ ...rebuilding, pausedFor: undefined }) });
}

/** What has landed stays. The job ends once its open items have saved their work. */
export async function cancelJob(tx: Tx, job: Job): Promise<void> {
  if (job.syncEvery !== null) await updateJob(tx, job.id, { syncEvery: null });
  if (!isUnderWay(job) || job.cancelling) return;
  await updateJob(tx, job.id, { cancelling: 1 });
  for (const item of await itemsWith(tx.db, job.id, OPEN_STATUSES)) {
    await cancelItemTurn(tx, item, JOB_CANCELLED);
    await wakeItem(tx, item.id);
  }
  await setStatus(tx, job, 'running', 'It is being cancelled.');
}

export function requireRetriable(job: Job, { revision }: Renewal): void {
  if (fromJson(job.spec).trial)
    throw new ConflictError(`Job ${job.id} is a trial, which cannot be retried. Run a new one.`);
  if (revision?.spec.trial) throw new InputError('A retry cannot make a job a trial. Run a new job.');
  if (job.status === 'loading') throw new ConflictError(`Job ${job.id} is still being submitted.`);
  if (isUnderWay(job)) requireUnderWay(job);
}

/**
 * A retry is the answer to a pause for failures, so it ends that. It is no answer to a pause by hand, or to a spent
 * budget, unless it brings an edited job. `resume` is what the caller has asked for, if anything.
 */
export function staysPaused(job: Job, { revision }: Renewal, resume?: boolean): boolean {
  const reason = job.status === 'paused' ? fromJson(job.reason) : fromJson(job.rebuild)?.pausedFor;
  if (reason === undefined) return false;
  if (resume !== undefined) return !resume;
  if (reason === BY_PERSON || reason.startsWith(BY_AGENT)) return true;
  return budgetInReason(reason) !== undefined && !revision;
}

/** Runs the failed and cancelled items again. Items that succeeded are never touched. */
export async function retryJob(tx: Tx, job: Job, renewal: Renewal = {}, resume?: boolean): Promise<void> {
  const { revision } = renewal;
  requireRetriable(job, renewal);
  if (job.pool === null) await refuseIfRetired(tx.db, job);
  const failed = (await itemsWith(tx.db, job.id, ['failed'])).filter(({ position }) => position > 0);
  if (
    job.status === 'completed' ||
    (isUnderWay(job) && !revision && failed.length + (await countItems(tx.db, job.id, 'pending')) === 0)
  ) {
    throw new ConflictError(`Job ${job.id} has no failed items.`);
  }
  const isHeld = staysPaused(job, renewal, resume);
  await renewJob(tx, job, renewal);
  if (!isHeld) await forgetPause(tx, job);
  for (const { id, version, state } of failed) {
    const fresh = toJson(retriedState(fromJson(state)));
    await updateItem(tx, id, {
      status: 'pending',
      version: version + 1,
      generation: await nextGeneration(tx, job),
      host: null,
      lane: null,
      finishedAt: null,
      state: fresh,
    });
  }
  await reviewDependencies(tx, job);
  const final = await findItem(tx.db, itemId(job.id, FINAL_POSITION));
  if (final?.finishedAt === null)
    throw new ConflictError(`Job ${job.id} is in its finalVerify. Wait for it to end.`);
  if (final) await deleteItem(tx, final.id);
  // A denied canary is asked about again. If its row stayed, the next resume would count it as passed.
  const canary = itemId(job.id, CANARY_POSITION);
  if ((await findItem(tx.db, canary))?.status === 'failed') await deleteItem(tx, canary);
  await updateJob(tx, job.id, { cancelling: 0, outcomes: '' });
  if (!isHeld) return setStatus(tx, job, 'running');
  if (revision) await restateBudget(tx, job, revision.spec);
  await wakeJob(tx, job);
}
