import { startAbandoned } from './children.js';
import { renewIfLong, type Parking } from './parking.js';
import type { CallOutcome, CallStage, Parked, PlannedCall, WorkflowInput } from './protocol.js';
import { Slots } from './slots.js';
import { runStage } from './stage.js';

/** A generous count of the history that one call makes on its way to being parked. */
const EVENTS_FOR_A_CALL = 20;

/** What to do when every call that is left waits for a person. To `leave` is to return, and be called again later. */
export type WhenAsking = 'stay' | 'leave';

type Halt = { stage: CallStage | 'settled' } | { stage: CallStage; parked: Parked; ticket: number };

/** Takes a group of calls through their stages. Each settles on its own, and a parked one holds no slot. */
export async function runCalls(
  input: WorkflowInput,
  parking: Parking,
  { calls, parallel }: { calls: PlannedCall[]; parallel: number },
  whenAsking: WhenAsking,
): Promise<'settled' | 'left'> {
  const slots = new Slots(parallel);

  /** Goes on until the call is settled or parked, or turns out to need the group to itself. */
  async function advance({ key, tool }: PlannedCall, from: CallStage): Promise<Halt> {
    for (let stage = from; ;) {
      const ticket = parking.ticket(key);
      const outcome: CallOutcome = await runStage(stage, key, input.timing, {
        summary: tool,
        alone: calls.length === 1,
      });
      for (const child of outcome.children ?? []) await startAbandoned(child, input.timing);
      if (outcome.next === 'park') return { stage, parked: outcome, ticket };
      if (outcome.next === 'settled' || (outcome.alone && calls.length > 1)) return { stage: outcome.next };
      stage = outcome.next;
    }
  }

  async function runCall(call: PlannedCall): Promise<'settled' | 'left'> {
    let halt = await slots.run(false, () => advance(call, call.stage));
    while (halt.stage !== 'settled') {
      const { stage } = halt;
      if ('parked' in halt) {
        if (stage === 'permission' && whenAsking === 'leave') return 'left';
        await parking.wait(call.key, halt.ticket, halt.parked);
        await renewIfLong(input, calls.length * EVENTS_FOR_A_CALL);
      }
      halt = await slots.run(!('parked' in halt), () => advance(call, stage));
    }
    return 'settled';
  }

  return (await Promise.all(calls.map(runCall))).includes('left') ? 'left' : 'settled';
}
