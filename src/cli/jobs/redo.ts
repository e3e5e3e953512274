import type { ActionView, HoldfastClient, JobView, RedoRequest } from '../../client/index.js';
import { shellEnvironment } from '../../config/environment.js';
import { InputError } from '../../errors/input-error.js';
import { connect, isRemote } from '../connect.js';
import { INTERRUPTED, untilInterrupted } from '../terminal/interrupt.js';
import { plain, tell } from '../terminal/output.js';
import { followAction } from './follow-action.js';
import { hasItemsLeft, watchJob } from './follow.js';
import { findItem } from './inspect.js';
import { findPattern } from './patterns.js';

export interface RedoOptions {
  only?: string[];
  pattern?: string[];
  unchanged?: boolean;
  canary?: boolean;
  dropCommit?: string[];
  detach?: boolean;
}

export function wantsRedo({ only, pattern, unchanged, canary, dropCommit }: RedoOptions): boolean {
  return Boolean(only ?? pattern ?? unchanged ?? canary ?? dropCommit);
}

export async function revertItems(id: string, names: string[], options: RedoOptions): Promise<void> {
  if (names.length === 0 && !options.pattern)
    throw new InputError('Name the items to revert, or a --pattern.');
  const client = await connect();
  const items = (await keysOfPatterns(client, id, options)) ?? [];
  for (const name of names) items.push((await findItem(client, id, name)).key);
  const request = { items, dropCommits: options.dropCommit, env: environment() };
  await follow(client, await client.jobs.revert(id, request), options);
}

export async function redoItems(id: string, spec: RedoRequest['spec'], options: RedoOptions): Promise<void> {
  const { only, unchanged, canary, dropCommit: dropCommits } = options;
  const client = await connect();
  const items = await keysOfPatterns(client, id, options);
  const request = { items, only, unchanged, canary, dropCommits, spec, env: environment() };
  await follow(client, await client.jobs.redo(id, request), options);
}

async function keysOfPatterns(
  client: HoldfastClient,
  id: string,
  { pattern: names }: RedoOptions,
): Promise<string[] | undefined> {
  if (!names) return undefined;
  const keys: string[] = [];
  for (const name of new Set(names))
    keys.push(...(await findPattern(client, id, name)).items.map(({ key }) => key));
  return keys;
}

function environment(): Record<string, string> | undefined {
  return isRemote() ? undefined : shellEnvironment(process.env);
}

/** If the job has no other items left, `finalVerify` belongs to the action, so that is followed too. */
async function follow(client: HoldfastClient, first: ActionView, options: RedoOptions): Promise<void> {
  const action = await followAction(client, first, options);
  if (options.detach || !action.result) return;
  const before = await client.jobs.get(action.job);
  if (before.status !== 'running') return judge(before);
  if (hasItemsLeft(before)) {
    const next = options.canary
      ? `The canary asks again: holdfast approvals --session ${before.job}`
      : `The job goes on: holdfast job wait ${before.job}`;
    return tell(next);
  }
  const { last: job, wasInterrupted } = await untilInterrupted((signal) => watchJob(client, before, signal));
  if (wasInterrupted) process.exitCode = INTERRUPTED;
  else judge(job);
}

function judge({ finalVerify, reason }: JobView): void {
  if (finalVerify === 'passed') tell('finalVerify passed.');
  if (finalVerify !== 'failed') return;
  tell(plain(reason ?? 'finalVerify failed.'));
  process.exitCode = 1;
}
