import { startAbandoned } from './children.js';
import { Parking, renewIfLong } from './parking.js';
import type { WorkflowInput } from './protocol.js';
import { runStage } from './stage.js';

/** How long a lane that lost track of its item, by being restarted, waits before it looks again. */
const LOOK_AGAIN_MS = 1000;

/** Keeps as many lanes going as the job has work for. It hears nothing of single items, so its history stays small. */
export async function job(input: WorkflowInput): Promise<void> {
  const { id, timing } = input;
  const parking = new Parking();
  for (;;) {
    const ticket = parking.ticket(id);
    const outcome = await runStage('jobStep', id, timing);
    await Promise.all(outcome.lanes.map((lane) => startAbandoned({ workflow: 'lane', id: lane }, timing)));
    if (outcome.next === 'park') await parking.wait(id, ticket, outcome);
    else if (parking.ticket(id) === ticket) return;
    await renewIfLong(input);
  }
}

/** One slot of a job's sliding window: it runs one item after another, and ends when there is none for it. */
export async function lane(input: WorkflowInput): Promise<void> {
  const { id, timing } = input;
  const parking = new Parking();
  for (;;) {
    const { item } = await runStage('laneStep', id, timing);
    if (item === undefined) return;
    const child = await startAbandoned({ workflow: 'item', id: item }, timing);
    const ended = await child?.result().then(
      () => true,
      () => false,
    );
    if (!ended) await parking.wait(id, parking.ticket(id), { next: 'park', wakeAfterMs: LOOK_AGAIN_MS });
    await renewIfLong(input);
  }
}
