import type { ActionView, HoldfastClient } from '../../client/index.js';
import { INTERRUPTED, untilInterrupted } from '../terminal/interrupt.js';
import { plain, print, printJson, tell, wantsJson } from '../terminal/output.js';

const REFRESH_MS = 500;

/**
 * Stays with an action until it ends or its job pauses under it, prints it, and sets the exit code. Ctrl-C ends
 * only the watching.
 */
export async function followAction(
  client: HoldfastClient,
  first: ActionView,
  { detach }: { detach?: boolean },
): Promise<ActionView> {
  if (detach) {
    if (wantsJson()) printJson(first);
    else print(first.action);
    return first;
  }
  const { last: action, wasInterrupted } = await untilInterrupted((signal) =>
    watchAction(client, first, signal),
  );
  process.exitCode = action.status === 'succeeded' ? 0 : wasInterrupted ? INTERRUPTED : 1;
  if (wasInterrupted)
    tell(`The ${action.kind} goes on without this terminal.\n  To see it: holdfast job status ${action.job}`);
  if (wantsJson()) printJson(action);
  else if (action.finishedAt) print(plain(action.summary ?? action.status));
  return action;
}

export async function watchAction(
  client: HoldfastClient,
  first: ActionView,
  signal: AbortSignal,
): Promise<ActionView> {
  const told = new Set<string>();
  const say = (text: string | false | undefined): void => {
    if (text && !told.has(text)) tell(plain(text));
    if (text) told.add(text);
  };
  let action = first;
  try {
    while (!action.finishedAt) {
      say(action.summary);
      action = await client.jobs.action(action.job, action.action, REFRESH_MS, signal);
      if (action.finishedAt) break;
      const job = await client.jobs.get(action.job, 0, signal);
      say(job.approvals > 0 && `A person is needed: holdfast approvals --session ${job.job}`);
      say(job.waitingFor && `Waiting. ${job.waitingFor}`);
      if (job.status !== 'paused' || job.actions?.[0]?.status !== 'waiting') continue;
      say(
        `The job is paused. ${job.reason}\n  The ${action.kind} goes on after: holdfast job resume ${job.job}`,
      );
      break;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return action;
}
