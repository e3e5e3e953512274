import { runCalls } from './calls.js';
import { Parking, renewIfLong } from './parking.js';
import type { WorkflowInput } from './protocol.js';
import { runStage } from './stage.js';
import { stepper } from './steps.js';

/**
 * One slot of a job's sliding window: it runs one item after another, and ends when there is none for it. It drives
 * the items' turns (setup, task, verify) itself, which saves a workflow for each item and each turn.
 */
export async function lane(input: WorkflowInput): Promise<void> {
  const { id, timing } = input;
  const parking = new Parking();
  const takeStep = stepper('laneStep', input);
  for (;;) {
    const ticket = parking.ticket(id);
    const step = await takeStep();
    if (step.next === 'end') return;
    if (step.next === 'park') await parking.wait(id, ticket, step);
    else if ((await runCalls(input, parking, step, 'leave')) === 'left')
      await runStage('leaveLane', id, timing);
    await renewIfLong(input);
  }
}
