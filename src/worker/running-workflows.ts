import type { Client, WorkflowExecutionInfo } from '@temporalio/client';

/** The query for the workflows that are open on a host's queue. Its answers may lag. */
export function runningOn(host: string): string {
  return `ExecutionStatus = "Running" AND TaskQueue = ${JSON.stringify(host)}`;
}

/** One request for a thousand workflows. */
export function listWorkflows(client: Client, query: string): AsyncIterable<WorkflowExecutionInfo> {
  return client.workflow.list({ query, pageSize: 1000 });
}
