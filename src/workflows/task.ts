import { CancellationScope } from '@temporalio/workflow';
import { repeatUntilEnd } from './repeat.js';
import type { WorkflowInput } from './protocol.js';
import { runStage } from './stage.js';

/** One background task. It is parked while the work goes on, and is woken when the spool has an end. */
export async function task(input: WorkflowInput): Promise<void> {
  CancellationScope.current().cancelRequested.catch(() =>
    CancellationScope.nonCancellable(() => runStage('cancelTask', input.id, input.timing)),
  );
  await CancellationScope.nonCancellable(() => repeatUntilEnd('watchTask', input));
}
