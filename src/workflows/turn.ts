import { CancellationScope } from '@temporalio/workflow';
import { runCalls, type WhenAsking } from './calls.js';
import { Parking, renewIfLong } from './parking.js';
import type { WorkflowInput } from './protocol.js';
import { runStage } from './stage.js';

export async function turn(input: WorkflowInput): Promise<void> {
  const { id, timing } = input;
  const parking = new Parking();

  // A cancellation in Temporal becomes an ordinary one, so that every call still gets its result.
  CancellationScope.current().cancelRequested.catch(() =>
    CancellationScope.nonCancellable(() => runStage('cancelTurn', id, timing)),
  );

  await CancellationScope.nonCancellable(() => driveTurn(input, parking, id, 'stay'));
}

/** Ask the store what is next, run that group of calls, and ask again. */
export async function driveTurn(
  input: WorkflowInput,
  parking: Parking,
  id: string,
  whenAsking: WhenAsking,
): Promise<'ended' | 'left'> {
  for (;;) {
    const ticket = parking.ticket(id);
    const step = await runStage('step', id, input.timing);
    if (step.next === 'end') return 'ended';
    if (step.next === 'park') await parking.wait(id, ticket, step);
    else if ((await runCalls(input, parking, step, whenAsking)) === 'left') return 'left';
    await renewIfLong(input);
  }
}
