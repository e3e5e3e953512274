import type { HoldfastClient, JobView } from '../../client/index.js';
import { INTERRUPTED, untilInterrupted } from '../terminal/interrupt.js';
import { tell, wantsJson } from '../terminal/output.js';
import { showProgress } from './progress.js';
import { printJob } from './summary.js';

const REFRESH_MS = 500;
/** A notice that still holds is given again within this time. */
const NOTICE_LASTS_MS = 70_000;

/** Stays with a job until it ends or pauses. Ctrl-C ends only the watching. */
export async function followJob(client: HoldfastClient, first: JobView, opening?: string): Promise<void> {
  const { last: job } = await untilInterrupted((signal) => {
    // Only now, since Ctrl-C may follow at once.
    if (opening) tell(opening);
    return watchJob(client, first, signal);
  });
  process.exitCode = job.status === 'completed' ? 0 : job.status === 'running' ? INTERRUPTED : 1;
  if (job.status === 'running')
    tell(
      `The job goes on without this terminal.\n  To follow it: holdfast job wait ${job.job}\n  To cancel it: holdfast job cancel ${job.job}`,
    );
  if (wantsJson() || job.status !== 'running') await printJob(client, job);
}

/** The items of a repository are not counted until it has been opened. */
export function hasItemsLeft({ counts, repos }: JobView): boolean {
  return counts.pending + counts.running + (repos?.pending ?? 0) > 0;
}

/** Shows a job's progress until it ends or pauses, or until `signal`. Returns it as it was last seen. */
export async function watchJob(
  client: HoldfastClient,
  first: JobView,
  signal: AbortSignal,
): Promise<JobView> {
  const done = new AbortController();
  const watching = AbortSignal.any([signal, done.signal]);
  let progress = showProgress(process.stderr);
  let job = first;
  let wasHeldUp = false;
  const say = (text: string): void => {
    progress.end();
    tell(text);
    progress = showProgress(process.stderr);
  };
  // The loop below meets any failure of the service too.
  if (job.status === 'running') relayNotices(client, job.job, say, watching).catch(() => undefined);
  try {
    while (job.status === 'running') {
      if (job.waitingFor && !wasHeldUp) say(`Waiting. ${job.waitingFor}`);
      wasHeldUp = job.waitingFor !== undefined;
      progress.show(job);
      job = await client.jobs.get(job.job, REFRESH_MS, watching);
    }
  } catch (error) {
    if (!watching.aborted) throw error;
  } finally {
    done.abort();
    progress.end();
  }
  return job;
}

async function relayNotices(
  client: HoldfastClient,
  job: string,
  say: (text: string) => void,
  signal: AbortSignal,
): Promise<void> {
  for await (const event of client.events({ session: job, types: ['notice'], tail: 1, signal })) {
    const isFresh = Date.now() - Date.parse(event.at) < NOTICE_LASTS_MS;
    if (event.type === 'notice' && event.session === job && isFresh) say(event.text);
  }
}
