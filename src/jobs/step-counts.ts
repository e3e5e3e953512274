import { stepsOf } from '../config/job-steps.js';
import type { StepCount } from '../contract/job-steps.js';
import type { ShownStatus } from '../store/item-status.js';
import { countItemsByStep } from '../store/item-steps.js';
import type { Job } from '../store/jobs.js';
import { fromJson } from '../store/json.js';
import type { Db } from '../store/store.js';

/** `ended` is how many items ended well, even if reverted since, and so passed every step. Undefined for a job with a `task`. */
export async function countBySteps(db: Db, job: Job, ended: number): Promise<StepCount[] | undefined> {
  const spec = fromJson(job.spec);
  if (!spec.steps) return undefined;
  const rows = await countItemsByStep(db, job.id);
  const sum = (isCounted: (step: number, status: ShownStatus) => boolean): number =>
    rows.reduce((total, { step, shown, count }) => total + (step && isCounted(step, shown) ? count : 0), 0);
  return stepsOf(spec).map(({ name }, index) => ({
    name,
    running: sum((step, status) => step === index + 1 && (status === 'running' || status === 'waiting')),
    passed: ended + sum((step) => step > index + 1),
    failed: sum((step, status) => step === index + 1 && status === 'failed'),
  }));
}
