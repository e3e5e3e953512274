// `holdfast/temporal`: turns for a user's own workflows. It is bundled with them, and so imports nothing of Node's.
// Their histories record the activities below. Another name or order would break the replay of those that are waiting.
import type { Duration } from '@temporalio/common';
import {
  ActivityCancellationType,
  CancellationScope,
  isCancellation,
  proxyActivities,
  uuid4,
} from '@temporalio/workflow';
import type { TurnRequest } from '../contract/turns.js';
import type { HoldfastActivities, TurnOutcome } from './contract.js';

export type { TurnOutcome, TurnRequest };

export interface TurnOptions {
  /** Of the workers that have `holdfastPlugin`. By default the workflow's own. */
  taskQueue?: string;
  /**
   * How often a wait is renewed, which is also the longest that a turn's end goes unnoticed after the worker
   * that watched it has stopped. One minute by default.
   */
  recheckEvery?: Duration;
}

/**
 * Submits calls or a prompt once, and resolves when the turn has ended, also if it has failed. Cancelling the
 * workflow, or the scope around this, cancels the turn.
 * @throws {ActivityFailure} if Holdfast refuses the request. Its cause has the refusal's code as its `type`.
 */
export async function runTurn(request: TurnRequest, options: TurnOptions = {}): Promise<TurnOutcome> {
  return awaitTurn(await startTurn(request, options), options);
}

/** The first half of `runTurn`. Resolves to the turn's id once it is stored. */
export async function startTurn(request: TurnRequest, options: TurnOptions = {}): Promise<string> {
  const key = request.key ?? `temporal-${uuid4()}`;
  // An attempt whose answer was lost may have stored the turn, and then only the key finds it.
  return cancellingTurn({ key }, options, () => requests(options).holdfastSubmitTurn({ ...request, key }));
}

/** The second half of `runTurn`. The turn may have been started by anyone, such as an earlier run of the workflow. */
export async function awaitTurn(turn: string, options: TurnOptions = {}): Promise<TurnOutcome> {
  await cancellingTurn({ turn }, options, () => untilEnded(turn, options));
  return requests(options).holdfastReadTurn(turn);
}

/** If `work` is cancelled, so is the turn. It has ended before the workflow hears of that, and begins to undo things. */
async function cancellingTurn<T>(
  which: Parameters<HoldfastActivities['holdfastCancelTurn']>[0],
  options: TurnOptions,
  work: () => Promise<T>,
): Promise<T> {
  try {
    const value = await work();
    // An attempt that was under way when the cancellation came still succeeds.
    const scope = CancellationScope.current();
    return scope.consideredCancelled ? await scope.cancelRequested : value;
  } catch (error) {
    if (isCancellation(error)) {
      await CancellationScope.nonCancellable(async () => {
        const turn = await requests(options).holdfastCancelTurn(which);
        if (turn !== null) await untilEnded(turn, options);
      });
    }
    throw error;
  }
}

function requests({ taskQueue }: TurnOptions): HoldfastActivities {
  return proxyActivities<HoldfastActivities>({
    taskQueue,
    startToCloseTimeout: '1 minute',
    retry: { maximumInterval: '30 seconds' },
    // Otherwise a submission that is under way could arrive after the look for a turn to cancel.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
}

/** Each attempt that times out is followed by another, and retries add nothing to the history. */
function untilEnded(turn: string, { taskQueue, recheckEvery = '1 minute' }: TurnOptions): Promise<void> {
  return proxyActivities<HoldfastActivities>({
    taskQueue,
    startToCloseTimeout: recheckEvery,
    retry: { initialInterval: '100 milliseconds', backoffCoefficient: 1 },
    cancellationType: ActivityCancellationType.TRY_CANCEL,
    summary: `Waits for turn ${turn}`,
  }).holdfastAwaitTurn(turn);
}
