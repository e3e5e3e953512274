import { setTimeout as sleep } from 'node:timers/promises';
import type { ActionView, HoldfastClient, SyncResult } from '../../client/index.js';
import { shellEnvironment } from '../../config/environment.js';
import type { JobSpec } from '../../config/job-spec.js';
import { LEAST_SYNC_EVERY_MS, MOST_SYNC_EVERY_MS } from '../../contract/job-sync.js';
import { InputError } from '../../errors/input-error.js';
import { forgeVariables } from '../../forges/tokens.js';
import { readJobFile } from '../../jobs/file/job-file.js';
import { describeRepeat } from '../../jobs/report/repeat.js';
import { toStoredSource } from '../../jobs/sources/stored.js';
import { parseDuration } from '../../text/duration.js';
import { connect, connectWithKeys, isRemote } from '../connect.js';
import { INTERRUPTED, untilInterrupted } from '../terminal/interrupt.js';
import { plain, print, printJson, tell, wantsJson } from '../terminal/output.js';
import { followAction, watchAction } from './follow-action.js';
import { hasItemsLeft, watchJob } from './follow.js';
import { printJob } from './summary.js';

export interface SyncOptions {
  every?: string;
  stop?: boolean;
  base?: string;
  publish?: boolean;
  dropCommit?: string[];
  detach?: boolean;
}

const LOOK_EVERY_MS = 1000;

export async function syncJob(
  id: string,
  path: string | undefined,
  { stop, detach, ...options }: SyncOptions,
): Promise<void> {
  const { every, base, publish, dropCommit: dropCommits } = options;
  if (stop && (path !== undefined || Object.keys(options).length > 0))
    throw new InputError('--stop starts no sync, so it takes no file and no other option.');
  const everyMs = every === undefined ? undefined : readInterval(every);
  const spec = path === undefined ? undefined : await readSpec(path);
  const client = await (stop ? connect() : connectWithKeys());
  if (stop) {
    const job = await client.jobs.stopSyncing(id);
    tell('The job is not synced again unless you ask.');
    return printJob(client, job);
  }
  const env = isRemote() ? undefined : shellEnvironment(process.env);
  const first = await client.jobs.sync(id, {
    everyMs,
    base,
    publish,
    dropCommits,
    spec,
    env,
    forgeEnv: forgeVariables(process.env),
  });
  if (detach) {
    await followAction(client, first, { detach });
    return;
  }

  const { last, wasInterrupted } = await untilInterrupted((signal) =>
    follow(client, first, everyMs !== undefined, signal),
  );
  if (wantsJson()) printJson(last);
  if (!wasInterrupted) return;
  process.exitCode = INTERRUPTED;
  const stopping = everyMs === undefined ? '' : `\n  To stop repeating it: holdfast job sync ${id} --stop`;
  tell(`The sync goes on without this terminal.\n  To see it: holdfast job status ${id}${stopping}`);
}

async function readSpec(path: string): Promise<JobSpec> {
  const { spec, source, document, repos } = await readJobFile(path, process.env, tell);
  if (repos) return { ...spec, repoColumns: [] };
  return { ...spec, items: toStoredSource(source, document, { withList: true }) };
}

function readInterval(written: string): number {
  const ms = parseDuration(written);
  if (ms !== undefined && ms >= LEAST_SYNC_EVERY_MS && ms <= MOST_SYNC_EVERY_MS) return ms;
  throw new InputError(
    `--every needs a time from 1s to 30d, with its unit, such as 30m or 6h; got ${written}`,
  );
}

/** Returns the latest sync that it saw. */
async function follow(
  client: HoldfastClient,
  first: ActionView,
  repeats: boolean,
  signal: AbortSignal,
): Promise<ActionView> {
  for (let next = first; ;) {
    const action = await followOne(client, next, next === first, signal);
    if (!repeats || !action.finishedAt || signal.aborted) return action;
    const later = await waitForNext(client, action, action.action === first.action, signal).catch(
      (error: unknown) => {
        if (!signal.aborted) throw error;
      },
    );
    if (!later) return action;
    next = later;
  }
}

/** With the publishing and the `finalVerify` that it brings about. */
async function followOne(
  client: HoldfastClient,
  begun: ActionView,
  isFirst: boolean,
  signal: AbortSignal,
): Promise<ActionView> {
  const action = await watchAction(client, begun, signal);
  const result = action.result as SyncResult | undefined;
  process.exitCode = action.status === 'succeeded' ? 0 : 1;
  if (!action.finishedAt) return action;
  if (isFirst || !result?.isIdle) show(action.summary);
  if (result?.publish) {
    const published = await watchAction(
      client,
      await client.jobs.action(action.job, result.publish, 0),
      signal,
    );
    if (published.finishedAt) show(published.summary);
    if (published.status !== 'succeeded') process.exitCode = 1;
  }
  let job = await client.jobs.get(action.job, 0);
  // A job that has items left to run is not this command's to wait for.
  if (job.status === 'running' && !hasItemsLeft(job)) job = await watchJob(client, job, signal);
  if (job.finalVerify === 'failed' && (isFirst || !result?.isIdle)) show(job.reason);
  if (job.finalVerify === 'failed') process.exitCode = 1;
  return action;
}

/** Undefined once the job is no longer synced. */
async function waitForNext(
  client: HoldfastClient,
  last: ActionView,
  isFirst: boolean,
  signal: AbortSignal,
): Promise<ActionView | undefined> {
  for (let isTold = !isFirst; ; isTold = true) {
    const job = await client.jobs.get(last.job, 0, signal);
    if (job.actions?.some(({ number }) => number > last.number)) {
      const next = (await client.jobs.actions(last.job)).findLast(
        ({ kind, number }) => kind === 'sync' && number > last.number,
      );
      if (next) return next;
    }
    if (!job.sync) return undefined;
    if (!isTold) tell(`${describeRepeat(job)}. Ctrl-C ends only the watching.`);
    await sleep(LOOK_EVERY_MS, undefined, { signal });
  }
}

function show(text: string | undefined): void {
  if (text) (wantsJson() ? tell : print)(plain(text));
}
