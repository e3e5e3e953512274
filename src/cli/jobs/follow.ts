import type { HoldfastClient, JobView } from '../../client/index.js';
import { tell } from '../terminal/output.js';
import { showProgress } from './progress.js';
import { printJob } from './summary.js';

const REFRESH_MS = 500;
const INTERRUPTED = 130;

/** Stays with a job until it ends or pauses. Ctrl-C ends only the watching. */
export async function followJob(client: HoldfastClient, first: JobView, json: boolean): Promise<void> {
  const watching = new AbortController();
  const leave = (): void => watching.abort();
  let progress = showProgress(process.stderr);
  let job = first;
  let wasHeldUp = false;
  process.once('SIGINT', leave);
  try {
    while (job.status === 'running') {
      if (job.waitingFor && !wasHeldUp) {
        progress.end();
        tell(`Waiting. ${job.waitingFor}`);
        progress = showProgress(process.stderr);
      }
      wasHeldUp = job.waitingFor !== undefined;
      progress.show(job);
      job = await client.jobs.get(job.job, REFRESH_MS, watching.signal);
    }
  } catch (error) {
    if (!watching.signal.aborted) throw error;
  } finally {
    process.off('SIGINT', leave);
    progress.end();
  }
  process.exitCode = job.status === 'completed' ? 0 : job.status === 'running' ? INTERRUPTED : 1;
  if (job.status === 'running')
    tell(
      `The job goes on without this terminal.\n  To follow it: holdfast job wait ${job.job}\n  To cancel it: holdfast job cancel ${job.job}`,
    );
  if (json || job.status !== 'running') await printJob(client, job, json);
}
