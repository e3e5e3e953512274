import { startChild, type ChildWorkflowHandle, type Workflow } from '@temporalio/workflow';
import type { Child, Timing } from './protocol.js';

/** Children are abandoned, so that they outlive a parent's continue-as-new. The store tracks and cancels them. */
export async function startAbandoned(
  child: Child,
  timing: Timing,
): Promise<ChildWorkflowHandle<Workflow> | undefined> {
  try {
    return await startChild(child.workflow, {
      workflowId: child.id,
      args: [{ id: child.id, timing }],
      workflowTaskTimeout: timing.workflowTaskTimeoutMs,
      parentClosePolicy: 'ABANDON',
      cancellationType: 'ABANDON',
    });
  } catch (error) {
    if ((error as Error).name === 'WorkflowExecutionAlreadyStartedError') return undefined;
    throw error;
  }
}
