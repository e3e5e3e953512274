import { startAbandoned } from './children.js';
import { renewIfLong, type Parking } from './parking.js';
import type { CallOutcome, CallStage, PlannedCall, WorkflowInput } from './protocol.js';
import { Slots } from './slots.js';
import { runStage } from './stage.js';

/** A generous count of the history that one call makes on its way to being parked. */
const EVENTS_FOR_A_CALL = 20;

/** What to do when every call that is left waits for a person. To `leave` is to return, and be called again later. */
export type WhenAsking = 'stay' | 'leave';

/** Takes a group of calls through their stages. Each settles on its own, and a parked one holds no slot. */
export async function runCalls(
  input: WorkflowInput,
  parking: Parking,
  { calls, parallel }: { calls: PlannedCall[]; parallel: number },
  whenAsking: WhenAsking,
): Promise<'settled' | 'left'> {
  const slots = new Slots(parallel);

  async function runCall(call: PlannedCall): Promise<'settled' | 'left'> {
    let stage: CallStage | 'settled' = call.stage;
    let alone = false;
    while (stage !== 'settled') {
      const name: CallStage = stage;
      const ticket = parking.ticket(call.key);
      const outcome: CallOutcome = await slots.run(alone && name === 'tool', () =>
        runStage(name, call.key, input.timing, call.tool),
      );
      for (const child of outcome.children ?? []) await startAbandoned(child, input.timing);
      if (outcome.next === 'park') {
        if (name === 'permission' && whenAsking === 'leave') return 'left';
        await parking.wait(call.key, ticket, outcome);
        await renewIfLong(input, calls.length * EVENTS_FOR_A_CALL);
      } else {
        stage = outcome.next;
        alone = outcome.alone ?? false;
      }
    }
    return 'settled';
  }

  return (await Promise.all(calls.map(runCall))).includes('left') ? 'left' : 'settled';
}
