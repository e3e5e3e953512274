// Calls that have been handed over. All that matters is in the service, so any process can take them up again.
import type { ApprovalView } from '../../contract/approvals.js';
import type { CallFormat } from '../../contract/loop.js';
import type { TurnView } from '../../contract/turns.js';
import { HoldfastError } from '../error.js';
import { streamEvents } from '../events.js';
import { pathTo, type Transport } from '../transport.js';
import { replyTo, type Replies } from './reply.js';

export interface WaitOptions {
  /** Ends the wait, not the calls. */
  signal?: AbortSignal;
  /** The ids of requests that you know of, which do not end the wait. */
  ignore?: readonly string[];
}

/** Its fields are as they were when it was made. `wait` and `cancel` give a new one. */
export interface PendingCalls<Reply = Replies[CallFormat]> {
  /** All that `toolkit.resume` needs. */
  turn: string;
  session: string;
  status: TurnView['status'];
  /** The requests that wait for a person. */
  approvals: ApprovalView[];
  /** The whole turn, with the results so far. */
  view: TurnView;
  /**
   * Waits for every call, through any approval or restart. An aborted `signal` ends the wait, not the calls.
   * @throws {TurnStoppedError} if the loop should not go on.
   */
  result(signal?: AbortSignal): Promise<Reply>;
  /** Waits until the calls have ended, or a person is wanted. */
  wait(options?: WaitOptions): Promise<PendingCalls<Reply>>;
  /** Stops the calls, and resolves when each has a result. */
  cancel(): Promise<PendingCalls<Reply>>;
}

/** A hook has stopped the agent (the code `stopped`), or the turn has failed (`turn_failed`). */
export class TurnStoppedError extends HoldfastError {
  override readonly name: string = 'TurnStoppedError';
  /** An answer to every call, with which the conversation can go on later. */
  readonly reply: Replies[CallFormat];

  constructor(readonly view: TurnView) {
    const failed = view.status === 'failed';
    super(
      failed ? 'turn_failed' : 'stopped',
      failed ? `Turn ${view.turn} failed: ${view.error}` : `${view.stopped} (turn ${view.turn})`,
    );
    this.reply = replyTo(view);
  }
}

export interface Observer {
  /** Gets each state of a turn that is seen. */
  saw(turn: TurnView): void;
  /** The caller is about to get this turn's results. */
  delivering(turn: TurnView): void;
}

export function pendingCalls(transport: Transport, observer: Observer, view: TurnView): PendingCalls {
  const { turn, session, status, approvals } = view;
  const path = pathTo('turns', turn);
  const next = (later: TurnView): PendingCalls => pendingCalls(transport, observer, later);
  observer.saw(view);
  return {
    turn,
    session,
    status,
    approvals,
    view,
    async result(signal) {
      const ended = status === 'running' ? await transport.waitForEnd<TurnView>(path, signal) : view;
      observer.saw(ended);
      observer.delivering(ended);
      if (ended.status === 'failed' || ended.stopped !== undefined) throw new TurnStoppedError(ended);
      return replyTo(ended);
    },
    wait: async (options = {}) =>
      next(status === 'running' ? await untilEndOrRequest(transport, turn, options) : view),
    async cancel() {
      await transport.retryWhileAway(() => transport.json('POST', pathTo('turns', turn, 'cancel')));
      return next(await transport.waitForEnd<TurnView>(path));
    },
  };
}

async function untilEndOrRequest(
  transport: Transport,
  turn: string,
  { signal, ignore = [] }: WaitOptions,
): Promise<TurnView> {
  const look = (): Promise<TurnView> =>
    transport.retryWhileAway(() => transport.json('GET', pathTo('turns', turn), { signal }), signal);
  // The stream starts at the turn's first event, so a request that opened before this wait is found too.
  const types = ['approval.opened', 'turn.finished'] as const;
  for await (const event of streamEvents(transport, { turn, types: [...types], signal })) {
    if (event.type !== 'approval.opened' || ignore.includes(event.approval)) continue;
    const view = await look();
    if (view.approvals.some(({ id }) => !ignore.includes(id))) return view;
  }
  return look();
}
