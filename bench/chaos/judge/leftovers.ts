// What must be gone once all work has ended.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { identify, type ProcessIdentity } from '../../../src/processes/identity.js';
import { git } from '../../support/git.js';
import { commandLineOf, describeProcess } from '../../support/processes.js';
import type { Stage } from '../load/world.js';

/** Longer than the service's sweep takes to come round. */
const TIMEOUT_MS = 45_000;

/** What a run has started inherits its ledger's path, but for the launchers, which run its own copy of the build. */
export function processesOf(ledger: string, dist: string): ProcessIdentity[] {
  const isOurs = (pid: number): boolean => {
    try {
      const environment = readFileSync(`/proc/${pid}/environ`, 'utf8');
      const isLauncher = !environment.includes('PATH=') && commandLineOf(pid).includes(`${dist}/`);
      return isLauncher || environment.includes(`=${ledger}\0`);
    } catch {
      // It has ended, or belongs to someone else.
      return false;
    }
  };
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  return pids.filter(isOurs).flatMap((pid) => identify(pid) ?? []);
}

export async function judgeLeftovers(
  { run, repo, remote, project }: Stage,
  temporal: Client,
  orphans: () => ProcessIdentity[],
): Promise<void> {
  async function find(): Promise<string[]> {
    const found = orphans().map(({ pid }) => `the process ${describeProcess(pid)}`);
    for await (const { type, workflowId } of temporal.workflow.list({
      query: 'ExecutionStatus = "Running"',
    })) {
      // The list may have missed an end, when the engine was killed.
      const { status } = await temporal.workflow.getHandle(workflowId).describe();
      if (status.name === 'RUNNING') found.push(`the ${type} workflow ${workflowId}`);
    }
    const worktrees = (await git(repo, 'worktree', 'list')).split('\n').slice(1);
    const drafts = readdirSync(project).filter((name) => !name.endsWith('.txt'));
    return [
      ...found,
      ...worktrees.map((it) => `the worktree ${it}`),
      ...drafts.map((it) => `the file ${it}`),
    ];
  }

  const deadline = Date.now() + TIMEOUT_MS;
  let leftovers = await find();
  for (; leftovers.length > 0 && Date.now() < deadline; leftovers = await find()) await sleep(500);
  for (const leftover of leftovers) run.report('left behind', leftover);
  for (const place of [repo, remote])
    await git(place, 'fsck', '--no-dangling').catch((error: unknown) =>
      run.report('wrong git history', String(error)),
    );
}
