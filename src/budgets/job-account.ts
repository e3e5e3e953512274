import { pauseJob } from '../lifecycle/job-status.js';
import type { Job } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import type { Account } from './account.js';

/** An agent that stops for this reason goes on when its job is resumed. */
export const BUDGET_SPENT = "The job's budget has no room for another request.";

export type JobBudget = 'maxTokens' | 'maxCost';

export function spentReason(limit: JobBudget, value: number | undefined): string {
  const flag = limit === 'maxCost' ? '--max-cost' : '--max-tokens';
  return `The budget is spent (${limit} ${value}). Resume it with a higher ${flag}.`;
}

export function raisedReason(limit: JobBudget, value: number | undefined): string {
  return `The budget has been raised (${limit} ${value ?? 'unlimited'}). Resume the job to go on.`;
}

/** The limit that paused a job, if its reason is one of the two above. */
export function budgetInReason(reason: string | undefined): JobBudget | undefined {
  return /^The budget (?:is spent|has been raised) \((\w+) /.exec(reason ?? '')?.[1] as JobBudget | undefined;
}

/** Every request of a job's agents is reserved against this before it is made. */
export function jobAccount(job: Job): Account {
  const { maxTokens, maxCost } = fromJson(job.spec);
  return {
    id: job.id,
    sessionId: job.id,
    limits: { ...(maxTokens && { maxTokens }), ...(maxCost && { maxCost }) },
    async whenSpent(tx, limit) {
      const reason = limit === 'maxCost' ? spentReason(limit, maxCost) : spentReason('maxTokens', maxTokens);
      await pauseJob(tx, job.id, reason);
      return { next: 'stop', reason: BUDGET_SPENT };
    },
  };
}
