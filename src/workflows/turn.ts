import { CancellationScope } from '@temporalio/workflow';
import { runCalls } from './calls.js';
import { Parking, renewIfLong } from './parking.js';
import type { WorkflowInput } from './protocol.js';
import { runStage } from './stage.js';
import { stepper } from './steps.js';

export async function turn(input: WorkflowInput): Promise<void> {
  const { id, timing } = input;
  const parking = new Parking();

  // A cancellation in Temporal becomes an ordinary one, so that every call still gets its result.
  CancellationScope.current().cancelRequested.catch(() =>
    CancellationScope.nonCancellable(() => runStage('cancelTurn', id, timing)),
  );

  await CancellationScope.nonCancellable(() => driveTurn(input, parking));
}

/** Ask the store what is next, run that group of calls, and ask again. */
async function driveTurn(input: WorkflowInput, parking: Parking): Promise<void> {
  const { id } = input;
  const takeStep = stepper('step', input);
  for (;;) {
    const ticket = parking.ticket(id);
    const step = await takeStep();
    if (step.next === 'end') return;
    if (step.next === 'park') await parking.wait(id, ticket, step);
    else await runCalls(input, parking, step, 'stay');
    await renewIfLong(input);
  }
}
