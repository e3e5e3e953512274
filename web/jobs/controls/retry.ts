import type { HoldfastClient, JobView } from '../../../src/client/index.js';
import { toast } from '../../ui/toast.js';
import { isUnderWay } from '../states.js';

type Jobs = HoldfastClient['jobs'];

const LOOK_MS = 2000;

export function canRetry(job: JobView): boolean {
  if (job.trial) return false;
  return isUnderWay(job) ? job.counts.failed + job.counts.cancelled > 0 : job.status !== 'completed';
}

/** Only Resume lets a paused job go on. */
export async function retry(jobs: Jobs, id: string): Promise<void> {
  const { status } = await jobs.retry(id, { resume: false });
  toast(status === 'paused' ? 'They will run again when the job is resumed.' : 'Retrying.');
}

/** The retry waits for the sync to succeed, so that the old code never runs in place of the fix. */
export async function syncAndRetry(jobs: Jobs, id: string, signal: AbortSignal): Promise<void> {
  const wasCancelled = (await jobs.get(id)).status === 'cancelled';
  let sync = await jobs.sync(id);
  while (!sync.finishedAt) sync = await jobs.action(id, sync.action, LOOK_MS, signal);
  if (sync.status === 'failed')
    throw new Error(`The sync failed, so nothing was retried. ${sync.summary ?? ''}`);
  // A job takes no retry in its final check, which follows if no item is left, or while a cancelled one closes again.
  let job = await jobs.get(id);
  while (job.status === 'running' && (wasCancelled || job.counts.pending + job.counts.running === 0))
    job = await jobs.get(id, LOOK_MS, signal);
  signal.throwIfAborted();
  if (canRetry(job)) await retry(jobs, id);
  else toast('It is synced, and nothing is left to retry.');
}
