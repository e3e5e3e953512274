import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import { findHost } from '../store/hosts.js';
import type { Store } from '../store/store.js';

/** Ends the workflows that wait for a retired host, which Temporal would otherwise keep for ever. */
export async function dismissWorkflows(store: Store, client: Client, host: string): Promise<void> {
  const query = `ExecutionStatus = "Running" AND TaskQueue = ${JSON.stringify(host)}`;
  for await (const { workflowId, runId } of client.workflow.list({ query })) {
    // A host that has come back may have new work.
    if ((await findHost(store.db, host))?.status !== 'retired') return;
    await client.workflow
      .getHandle(workflowId, runId)
      .terminate('Its host was retired')
      .catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
  }
}
