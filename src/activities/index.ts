// Activities are thin: load by id, call a module below, and hand back flags.
import { runHostRequest, type AnyHostRequest } from '../hosts/run-request.js';
import type { Reconciler } from '../jobs/hosts/reconciler.js';
import { stepAnyJob } from '../jobs/repos/step.js';
import { leaveLane, stepLane } from '../jobs/run-item/step.js';
import { withSyncTimer } from '../jobs/sync/repeat.js';
import { cancelTurn } from '../lifecycle/cancel.js';
import { admitNextTurn } from '../lifecycle/queue.js';
import type { Runtime } from '../runtime/service.js';
import { fireSchedule } from '../schedules/fire.js';
import { stepScript } from '../scripts/step.js';
import type { Db } from '../store/store.js';
import { requestStop, taskOfCall } from '../store/tasks.js';
import { findTurn, unbegunTurnsOf } from '../store/turns.js';
import type { TaskWatch } from '../tasks/watch.js';
import { stepTurn } from '../turns/step.js';
import type { Activities, CallOutcome, CallStage, Child, StepOutcome } from '../workflows/protocol.js';
import { runCallStage } from './call-stage.js';
import type { Cancellations } from './cancellations.js';
import type { InFlight } from './in-flight.js';
import { reportStalls } from './stalls.js';

export function createActivities(
  runtime: Runtime,
  inFlight: InFlight,
  cancellations: Cancellations,
  tasks: TaskWatch,
  reconciler: Reconciler,
  hostRequests: readonly AnyHostRequest[],
): Activities {
  const { store } = runtime;
  inFlight.onStall = reportStalls(runtime);

  const callStage = (name: CallStage): Activities[CallStage] =>
    inFlight.activity(name, async (key): Promise<CallOutcome> => {
      const { children: known, ...outcome } = await runCallStage(runtime, cancellations, name, key);
      const children = known ?? (name === 'tool' ? await childrenOf(store.db, key) : []);
      // If this workflow task times out, only the sweep starts the child. The task's end must not wait for that.
      for (const child of children) if (child.workflow === 'task') await tasks.look(child.id);
      return children.length > 0 ? { ...outcome, children } : outcome;
    });

  const step = (turn: string): Promise<StepOutcome> =>
    cancellations.during({ turn }, (signal) => stepTurn(runtime, turn, signal));

  return {
    step: inFlight.activity('step', step),
    preHooks: callStage('preHooks'),
    permission: callStage('permission'),
    tool: callStage('tool'),
    postHooks: callStage('postHooks'),
    nextTurn: inFlight.activity('nextTurn', async (session) => ({
      turn: await admitNextTurn(store, session),
    })),
    cancelTurn: inFlight.activity('cancelTurn', (id) =>
      store.write(async (tx) => {
        const turn = await findTurn(tx.db, id);
        if (turn) await cancelTurn(tx, turn, 'its workflow was cancelled in Temporal');
        return {};
      }),
    ),
    watchTask: inFlight.activity('watchTask', (id) => tasks.look(id)),
    cancelTask: inFlight.activity('cancelTask', async (id) => {
      await store.write((tx) => requestStop(tx, id, 'person'));
      return {};
    }),
    runErrand: inFlight.activity('runErrand', (id) =>
      runHostRequest(runtime, hostRequests, id).then(() => ({})),
    ),
    jobStep: inFlight.activity('jobStep', (id) =>
      withSyncTimer(runtime.store, id, () => stepAnyJob(runtime, reconciler, id)),
    ),
    scriptStep: inFlight.activity('scriptStep', (id) => stepScript(runtime, id)),
    laneStep: inFlight.activity('laneStep', (id) => stepLane(runtime, id, step)),
    leaveLane: inFlight.activity('leaveLane', (id) => leaveLane(runtime, id).then(() => ({}))),
    fireSchedule: inFlight.activity('fireSchedule', (id) => store.write((tx) => fireSchedule(tx, id))),
  };
}

/** The workflows that a call has asked for. They come from the store, so a retry gives the same ones. */
export async function childrenOf(db: Db, callKey: string): Promise<Child[]> {
  const turns = (await unbegunTurnsOf(db, callKey)).map(({ id }): Child => ({ workflow: 'turn', id }));
  const task = await taskOfCall(db, callKey);
  return task?.status === 'running' ? [...turns, { workflow: 'task', id: task.id }] : turns;
}
