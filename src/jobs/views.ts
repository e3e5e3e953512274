import { amountSpent } from '../budgets/budget.js';
import { JOB_LOGS } from '../contract/job-logs.js';
import type { ItemView, JobView } from '../contract/jobs.js';
import { NANOS } from '../models/prices.js';
import { countPending } from '../store/approval-groups.js';
import { shownStatusOf } from '../store/item-status.js';
import { itemSession, type Item } from '../store/items.js';
import { latestActions, openActions } from '../store/job-actions.js';
import { countBegunItems, countCancelledItems, worstFinalVerify } from '../store/job-progress.js';
import { isParent } from '../store/job-repos.js';
import type { Job } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import { metadataOfSession } from '../store/metadata.js';
import { totalsOf } from '../store/models.js';
import { findSession } from '../store/sessions.js';
import type { Db } from '../store/store.js';
import type { ItemState } from '../store/tables/items.js';
import { viewAction } from './actions/view.js';
import { viewHosts } from './hosts/view.js';
import { withoutFrame } from './log/brief.js';
import { countBySteps } from './step-counts.js';
import { memberSpec } from './repos/member-spec.js';
import { countRepos } from './repos/views.js';
import { viewRepeat } from './sync/view.js';

export async function viewJob(db: Db, job: Job): Promise<JobView> {
  const spec = fromJson(job.spec);
  const { name, repo, remote, trial, finalVerify, maxTokens, maxCost } = spec;
  const rows = await countBegunItems(db, job.id);
  const counts = Object.fromEntries(rows.map(({ status, count }) => [status, count]));
  const { running = 0, waiting = 0, ready = 0, succeeded = 0, unchanged = 0, failed = 0 } = counts;
  const { blocked = 0, reverted = 0 } = counts;
  const begun = running + waiting + ready;
  const cancelled = failed > 0 ? await countCancelledItems(db, job.id) : 0;
  const logs = JOB_LOGS.filter((command) => spec[command] !== undefined);
  const totals = await totalsOf(db, job.id);
  const { rootId } = (await findSession(db, job.id)) ?? { rootId: job.id };
  return {
    job: job.id,
    name,
    metadata: await metadataOfSession(db, job.id),
    status: job.status === 'loading' ? 'running' : job.status,
    reason: fromJson(job.reason),
    counts: {
      total: job.total,
      pending: job.total - begun - succeeded - unchanged - failed - blocked - reverted,
      running: begun,
      succeeded,
      unchanged,
      failed: failed - cancelled,
      cancelled,
      blocked,
      reverted,
    },
    steps: await countBySteps(db, job, succeeded + unchanged + reverted),
    finalVerify:
      finalVerify && succeeded + unchanged + failed + blocked + reverted === job.total
        ? await viewFinalVerify(db, job)
        : undefined,
    waiting,
    parked: ready,
    approvals: await countPending(db, { rootId }),
    concurrency: job.concurrency,
    budget: (maxTokens ?? maxCost) ? { maxTokens, maxCost } : undefined,
    logs: logs.length > 0 ? logs : undefined,
    repo: isParent(job) ? '' : repo,
    repos: isParent(job) ? await countRepos(db, job) : undefined,
    pool: job.pool ?? undefined,
    remote,
    ...(await viewHosts(db, job)),
    trial: trial || undefined,
    branch: trial
      ? undefined
      : isParent(job)
        ? memberSpec(job, repo).branch
        : fromJson(job.place).git?.branch,
    actions: await viewActions(db, job),
    sync: await viewRepeat(db, job),
    usage: {
      tokens: amountSpent(totals).tokens,
      cost: totals.requests > totals.unpriced ? totals.nanos / NANOS : undefined,
    },
    createdAt: new Date(job.createdAt).toISOString(),
    finishedAt: job.finishedAt === null ? undefined : new Date(job.finishedAt).toISOString(),
  };
}

async function viewActions(db: Db, job: Job): Promise<JobView['actions']> {
  const [latest] = await latestActions(db, job.id, 1);
  if (!latest) return undefined;
  const open = await openActions(db, job.id);
  return (open.length > 0 ? open : [latest]).map(viewAction);
}

async function viewFinalVerify(db: Db, job: Job): Promise<JobView['finalVerify']> {
  const check = await worstFinalVerify(db, job.id);
  if (!check) return undefined;
  const { bisection, failure } = fromJson(check.state);
  if (check.finishedAt === null) return bisection ? 'bisecting' : 'running';
  if (failure?.cause === 'cancelled' && !bisection) return undefined;
  if (failure) return 'failed';
  // Some of its repositories may not have got that far.
  return isParent(job) && job.status !== 'completed' ? undefined : 'passed';
}

export function viewItem(item: Item): ItemView {
  const { position, key, status, finishedAt } = item;
  const state = fromJson(item.state);
  const { attempts, conflicts, lost = 0, agent, commit, patch, failure, startedAt, turn } = state;
  const hasRun = attempts > 0 || turn !== undefined;
  return {
    position,
    key: fromJson(key),
    status: shownStatusOf(status, state),
    blockedBy: status === 'blocked' ? fromJson(item.blockedBy) : undefined,
    step: state.steps?.current?.name,
    gone: state.gone && true,
    attempts: state.runs ?? attempts + conflicts + lost,
    checks: state.checks,
    redone: viewRedos(state),
    lastWords: state.lastWords,
    beyond: state.beyond,
    session: agent ?? (hasRun ? itemSession(item) : undefined),
    commit,
    previous: state.previous,
    merged: state.isMerged,
    redoFailure: state.redoFailure && {
      ...state.redoFailure,
      detail: withoutFrame(state.redoFailure.detail),
    },
    patch,
    discarded: state.discarded,
    failure: failure && { ...failure, detail: withoutFrame(failure.detail) },
    finishedAt: finishedAt === null ? undefined : new Date(finishedAt).toISOString(),
    durationMs: finishedAt === null || startedAt === undefined ? undefined : finishedAt - startedAt,
  };
}

function viewRedos({ conflicts, lost = 0, redoneFor, conflictsIn }: ItemState): ItemView['redone'] {
  if (conflicts + lost === 0) return undefined;
  const after = conflicts === 0 ? 'lostHost' : (redoneFor ?? 'conflict');
  return { times: conflicts + lost, after, files: conflictsIn };
}
