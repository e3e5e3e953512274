// One request of a turn, for a step or for a summary: claimed, cleared, sent, and stored with what it used.
import type { Demand } from '../../budgets/budget.js';
import { clearRequest } from '../../budgets/clearance.js';
import { releaseHolds } from '../../budgets/holds.js';
import { sendRequest } from '../../budgets/metered.js';
import { finishTurn } from '../../lifecycle/finish.js';
import type { Endpoint } from '../../models/endpoint.js';
import { ModelError, type ModelRequest, type ModelResponse } from '../../models/model.js';
import type { TurnScope } from '../../runtime/scope.js';
import type { Runtime } from '../../runtime/service.js';
import { emit } from '../../store/events.js';
import { stopWaiting } from '../../store/holds.js';
import { removeEntry, underClaim } from '../../store/journal.js';
import { fromJson, toJson } from '../../store/json.js';
import { getSession } from '../../store/sessions.js';
import type { Store, Tx } from '../../store/store.js';
import { advanceVersion, endClaim, getTurn, isAtVersion, type Turn } from '../../store/turns.js';
import type { Parked } from '../../workflows/protocol.js';
import { requestClaimOf } from '../transition.js';

export interface Attempt {
  request: Omit<ModelRequest, 'maxOutputTokens'>;
  endpoint: Endpoint;
  demand: Demand;
  /** The stream is over, and what came of it is about to be stored. */
  onEnd?(): void;
  isStep(response: ModelResponse): boolean;
  /** Must move the turn on. `outputTokens` is what the budgets allowed. */
  record(tx: Tx, reply: ModelResponse | ModelError, outputTokens: number): Promise<void>;
  /** The turn was cancelled, or has moved on, while the request was made. */
  abandon?(tx: Tx, reason: string): Promise<void>;
}

export function attemptRequest(
  runtime: Runtime,
  scope: TurnScope,
  attempt: Attempt,
): Promise<Parked | undefined> {
  const { store } = runtime;
  const { turn, state } = scope;
  return underModelClaim(store, turn, async (key) => {
    const clearance = await clearRequest(runtime, scope, turn.id, attempt.demand);
    if (clearance.next === 'park') return clearance;
    if (clearance.next === 'stop') {
      await store.write(
        async (tx) => {
          await forgetRequest(tx, turn);
          await finishTurn(tx, turn, 'completed', { stopped: clearance.reason });
        },
        { session: turn.sessionId },
      );
      return undefined;
    }
    const maxOutputTokens = clearance.outputTokens;
    const sent = await sendRequest(runtime, scope, clearance, attempt.endpoint, {
      ...attempt.request,
      maxOutputTokens,
    });
    attempt.onEnd?.();
    const { reply } = sent;
    await store.write(
      async (tx) => {
        const isCurrent = await endClaim(tx, key, turn);
        const isStep = reply !== 'cancelled' && !(reply instanceof ModelError) && attempt.isStep(reply);
        await sent.settle(tx, { isStep, earlierFailures: state.retry?.busy });
        if (!isCurrent) return attempt.abandon?.(tx, 'the turn has moved on');
        if (reply !== 'cancelled') return attempt.record(tx, reply, maxOutputTokens);
        await attempt.abandon?.(tx, 'the turn was cancelled');
        await advanceVersion(tx, turn, { state: toJson(state) });
      },
      { session: turn.sessionId },
    );
    return undefined;
  });
}

/**
 * Emits `text.discarded` for a response whose worker died in mid-stream. If that worker is still alive, this waits for
 * it.
 */
export async function retractWords(store: Store, turn: Turn): Promise<void> {
  await underModelClaim(store, turn, (key) =>
    store.write(
      async (tx) => {
        await removeEntry(tx, key);
        const state = toJson({ ...fromJson(turn.state), speaking: undefined });
        if (!(await advanceVersion(tx, turn, { state }))) return undefined;
        const session = await getSession(tx.db, turn.sessionId);
        const reason = 'the worker stopped in the middle of the response';
        await emit(tx, { session, turn }, { type: 'text.discarded', reason });
        return undefined;
      },
      { session: turn.sessionId },
    ),
  );
}

/** Clears away what a turn that is about to end has left of a request that it waited for or never finished. */
export async function forgetRequest(tx: Tx, turn: Turn): Promise<void> {
  await removeEntry(tx, requestClaimOf(turn));
  await releaseHolds(tx, turn.id);
  await stopWaiting(tx, turn.id);
}

async function underModelClaim(
  store: Store,
  turn: Turn,
  work: (key: string) => Promise<Parked | undefined>,
): Promise<Parked | undefined> {
  const key = requestClaimOf(turn);
  const { parked } = await underClaim<{ parked?: Parked; hasChanged?: boolean }>(store, {
    key,
    scope: { session: turn.sessionId },
    harmless: true,
    recorded: async (db) => ((await isAtVersion(db, turn)) ? undefined : {}),
    hasRemovedEntry: ({ parked, hasChanged }) => !parked && !hasChanged,
    async work({ isRetry }) {
      // The other worker may have streamed more text since the turn was read, and then died.
      const hasChanged = isRetry && (await getTurn(store.db, turn.id)).state !== turn.state;
      return hasChanged ? { hasChanged } : { parked: await work(key) };
    },
  });
  return parked;
}
