// They run in a user's own worker, and reach Holdfast as any client does. Holdfast never reaches their Temporal.
import { CompleteAsyncError, Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { HoldfastError, type HoldfastClient } from '../client/index.js';
import { messageOf } from '../errors/message-of.js';
import type { HoldfastActivities } from './contract.js';
import { fitOutcome } from './outcome.js';
import type { TurnEnds } from './turn-ends.js';

/** Well within an attempt's minute, so that no attempt goes on after Temporal has given it up. */
const REQUEST_MS = 20_000;
const AWAY_RETRY_MS = 2000;
/** Too many tries with a bad token lock an address out. */
const REFUSED_RETRY_MS = 30_000;

export function createActivities(holdfast: () => HoldfastClient, ends: TurnEnds): HoldfastActivities {
  return {
    holdfastSubmitTurn: (request) =>
      attempt(async (signal) => (await holdfast().turns.submit(request, undefined, signal)).turn),

    async holdfastAwaitTurn(turn) {
      const { client, info, log } = Context.current();
      const { workflowId = '', runId } = info.workflowExecution ?? {};
      const activity = { workflowId, runId, activityId: info.activityId };
      const waiter = JSON.stringify(activity);
      const wake = (): void =>
        void client.activity
          .complete(activity, undefined)
          .catch((error: unknown) => log.debug('The wait has ended, or its next attempt ends it', { error }));
      let isRunning = false;
      try {
        isRunning = await attempt(async (signal) => {
          await ends.listen(turn, waiter, wake, signal);
          return (await holdfast().turns.get(turn, signal)).status === 'running';
        });
      } finally {
        if (!isRunning) ends.forget(turn, waiter);
      }
      // This frees the slot. To Temporal the activity goes on, until `wake` or its timeout.
      if (isRunning) throw new CompleteAsyncError();
    },

    holdfastReadTurn: (turn) =>
      attempt(async (signal) => fitOutcome(await holdfast().turns.get(turn, signal))),

    holdfastCancelTurn: (which) =>
      attempt(async (signal) => {
        const { turns } = holdfast();
        const view = await ('turn' in which ? turns.get(which.turn, signal) : turns.find(which.key, signal));
        if (view?.status === 'running') await turns.cancel(view.turn);
        return view?.turn ?? null;
      }),
  };
}

/** Fails for good only if Holdfast has refused this very request. An outage or a bad token can be mended. */
async function attempt<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const signal = AbortSignal.timeout(REQUEST_MS);
  try {
    return await work(signal);
  } catch (error) {
    const { code = signal.aborted ? 'unreachable' : 'unexpected', status = 0 } =
      error instanceof HoldfastError ? error : {};
    const isRefusal =
      code !== 'unexpected' && status >= 400 && status < 500 && ![401, 408, 429].includes(status);
    throw ApplicationFailure.create({
      type: code,
      message: signal.aborted ? `Holdfast did not answer within ${REQUEST_MS / 1000} s.` : messageOf(error),
      nonRetryable: isRefusal,
      nextRetryDelay: code === 'unreachable' ? AWAY_RETRY_MS : REFUSED_RETRY_MS,
    });
  }
}
