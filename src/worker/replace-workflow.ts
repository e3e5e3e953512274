// Workflows keep no state, so one can be ended and started again at any moment. The new run finds its work in the store.
import { defaultPayloadConverter, type Client, type WorkflowExecutionDescription } from '@temporalio/client';
import type { Tuning } from '../config/tuning.js';
import type { WorkflowInput } from '../workflows/protocol.js';
import { startOptions } from './dispatcher.js';

/** The others have the id of what they are for. */
const NAMED_IN_INPUT = new Set(['session', 'firing']);

/** With a client on the worker's own connection, the new run's first task comes straight to that worker. */
export async function replaceWorkflow(
  client: Client,
  tuning: Tuning,
  run: WorkflowExecutionDescription,
  { eager }: { eager: boolean },
): Promise<void> {
  const id = NAMED_IN_INPUT.has(run.type) ? await idInInput(client, run) : run.workflowId;
  // One request ends the old run and starts the new, so the sweep never takes this for a termination by a person.
  const replacement = await client.workflow.start(run.type, {
    ...startOptions(tuning, run.taskQueue, id),
    workflowId: run.workflowId,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    priority: run.priority,
    requestEagerStart: eager,
  });
  if (run.raw.workflowExtendedInfo?.cancelRequested) await replacement.cancel();
}

async function idInInput(
  client: Client,
  { workflowId, runId }: WorkflowExecutionDescription,
): Promise<string> {
  const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
  const input = events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[0];
  if (!input) throw new Error(`The workflow ${workflowId} has no input`);
  return defaultPayloadConverter.fromPayload<WorkflowInput>(input).id;
}
