import { Parking, renewIfLong } from './parking.js';
import type { WorkflowInput } from './protocol.js';
import { runStage } from './stage.js';

/** Runs one stage until it says that it is done, and is parked in between. */
export async function repeatUntilEnd(
  stage: 'watchTask' | 'fireSchedule',
  input: WorkflowInput,
): Promise<void> {
  const { id, timing } = input;
  const parking = new Parking();
  for (;;) {
    const ticket = parking.ticket(id);
    const outcome = await runStage(stage, id, timing);
    if (outcome.next === 'end') return;
    await parking.wait(id, ticket, outcome);
    await renewIfLong(input);
  }
}
