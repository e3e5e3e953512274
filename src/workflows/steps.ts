import type { StepOutcome, WorkflowInput } from './protocol.js';
import { runRegularStage, runStage } from './stage.js';

/** Far below what one workflow task may carry, even if hooks double it. */
const STAGES_IN_A_TASK = 400;
const STAGES_OF_A_CALL = 2;

/**
 * Returns the function that takes the next step. Local activities reach the history only when their workflow task
 * ends, which quick steps would put off until there were too many. So now and then a step is a regular activity.
 */
export function stepper(
  stage: 'step' | 'laneStep',
  { id, timing }: WorkflowInput,
): () => Promise<StepOutcome> {
  let count = 0;
  return async () => {
    const endsTask = count >= Math.min(STAGES_IN_A_TASK, timing.historyEvents);
    const step = await (endsTask
      ? runRegularStage(stage, id, timing)
      : runStage(stage, id, timing, { alone: true }));
    count = (endsTask ? 0 : count) + 1 + (step.next === 'calls' ? step.calls.length * STAGES_OF_A_CALL : 0);
    return step;
  };
}
