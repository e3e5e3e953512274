// Workflows keep no state, so a new build does not replay what another build began. It starts each such workflow
// again, and the new run finds its work in the store. That is why workflow code may change without `patched()`.
import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import type { Tuning } from '../config/tuning.js';
import type { Service } from '../runtime/service.js';
import type * as workflows from '../workflows/index.js';
import { replaceWorkflow } from './replace-workflow.js';
import { listWorkflows, runningOn } from './running-workflows.js';

/** Temporal adds one such entry to a workflow's `BuildIds` for each build of a worker that has run it. */
const BUILD_ENTRY = 'unversioned:';

const TYPES: Record<keyof typeof workflows, true> = {
  errand: true,
  firing: true,
  job: true,
  lane: true,
  script: true,
  session: true,
  task: true,
  turn: true,
};

/**
 * Returns a function for each sweep to call. It looks only at this host's queue, so the hosts of a team upgrade
 * independently. Once a pass finds nothing it does no more, since listing thousands of workflows is slow.
 */
export function workflowReplacer(
  { host, log }: Service,
  client: Client,
  tuning: Tuning,
  ownBuild: string | undefined,
): () => Promise<void> {
  const isOtherBuild = (entry: unknown): boolean =>
    String(entry).startsWith(BUILD_ENTRY) && entry !== `${BUILD_ENTRY}${ownBuild}`;
  let isDue = true;

  async function replaceAll(): Promise<number> {
    let count = 0;
    for await (const workflow of listWorkflows(client, runningOn(host))) {
      if (!workflow.searchAttributes.BuildIds?.some(isOtherBuild)) continue;
      await replace(workflow).catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
      count += 1;
    }
    if (count > 0) log.info({ count }, 'replaced the open workflows of another build');
    return count;
  }

  async function replace({ workflowId, runId }: { workflowId: string; runId: string }): Promise<void> {
    const handle = client.workflow.getHandle(workflowId, runId);
    const run = await handle.describe();
    // The list may lag, and a workflow that someone has terminated must stay so.
    if (run.status.name !== 'RUNNING') return;
    if (run.type in TYPES) await replaceWorkflow(client, tuning, run, { eager: false });
    // Its work is in the store, where another kind of workflow finds it.
    else await handle.terminate('This build has no such workflow');
  }

  return async () => {
    if (!isDue) return;
    // Cleared first, so that a long pass is not joined by the next sweep's.
    isDue = false;
    try {
      isDue = (await replaceAll()) > 0;
    } catch (error) {
      isDue = true;
      throw error;
    }
  };
}
