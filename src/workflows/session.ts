import { startAbandoned } from './children.js';
import { Parking, renewIfLong } from './parking.js';
import type { WorkflowInput } from './protocol.js';
import { runStage } from './stage.js';

/** Runs a session's queued turns in order, and ends when there are none. An idle session has no workflow. */
export async function session(input: WorkflowInput): Promise<void> {
  const { id, timing } = input;
  const parking = new Parking();
  for (;;) {
    const ticket = parking.ticket(id);
    const { turn } = await runStage('nextTurn', id, timing);
    const child =
      turn === undefined ? undefined : await startAbandoned({ workflow: 'turn', id: turn }, timing);
    // A turn that someone terminated is left to the sweep, which settles it.
    const ranOne = await child?.result().then(
      () => true,
      () => false,
    );
    if (!ranOne && parking.ticket(id) === ticket) return;
    await renewIfLong(input);
  }
}
