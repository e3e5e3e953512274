import { Parking, renewIfLong } from './parking.js';
import type { WorkflowInput } from './protocol.js';
import { runStage } from './stage.js';
import { driveTurn } from './turn.js';

/**
 * One item of a job. It drives its turns (setup, task, verify) itself, which saves a workflow for each. When only a
 * person can help, it ends and frees its lane; the answer starts it again.
 */
export async function item(input: WorkflowInput): Promise<void> {
  const { id, timing } = input;
  const parking = new Parking();
  for (;;) {
    const ticket = parking.ticket(id);
    const step = await runStage('itemStep', id, timing);
    if (step.next === 'end') return;
    if (step.next === 'park') await parking.wait(id, ticket, step);
    else if ((await driveTurn(input, parking, step.turn, 'leave')) === 'left')
      await runStage('leaveLane', id, timing);
    await renewIfLong(input);
  }
}
