import {
  scheduleActivity,
  scheduleLocalActivity,
  workflowInfo,
  type RetryPolicy,
} from '@temporalio/workflow';
import { BULK, type Setting, type Stages, type Timing } from './protocol.js';

// An activity fails only when the machinery does; what a tool gets wrong is a result. So it is retried for ever.
const retry: RetryPolicy = { initialInterval: 100, maximumInterval: 2000 };

/** Runs a stage as a local activity. If it proves slow, a regular, heartbeating activity attaches to it. */
export async function runStage<Name extends keyof Stages>(
  name: Name,
  id: string,
  timing: Timing,
  { summary, alone }: { summary?: string; alone?: boolean } = {},
): Promise<Stages[Name]> {
  const setting: Setting = { alone, bulk: workflowInfo().priority?.priorityKey === BULK.priorityKey };
  const outcome = await scheduleLocalActivity<Stages[Name] | 'slow'>(name, [id, setting], {
    startToCloseTimeout: '5 minutes',
    retry,
    summary,
  });
  return outcome === 'slow' ? runRegularStage(name, id, timing, summary) : outcome;
}

export function runRegularStage<Name extends keyof Stages>(
  name: Name,
  id: string,
  timing: Timing,
  summary?: string,
): Promise<Stages[Name]> {
  return scheduleActivity<Stages[Name]>(name, [id], {
    startToCloseTimeout: '365 days',
    heartbeatTimeout: timing.heartbeatTimeoutMs,
    retry,
    summary,
  });
}
