// What follows a request that gave nothing usable: another try, another model, a smaller request, or the end.
import { isBusy, pauseAfter } from '../../budgets/metered.js';
import { finishTurn } from '../../lifecycle/finish.js';
import { ModelError, type ModelResponse } from '../../models/model.js';
import type { TurnScope } from '../../runtime/scope.js';
import { emit } from '../../store/events.js';
import { toJson } from '../../store/json.js';
import type { Tx } from '../../store/store.js';
import type { TurnState } from '../../store/tables/turns.js';
import { advanceVersion } from '../../store/turns.js';
import { pauseForFailure } from './script-gate.js';

const FAILURES_BEFORE_FALLBACK = 3;
const MOST_OVERFLOWS = 10;

/** The provider has answered, so this says nothing of other requests. */
class UnusableResponse extends ModelError {}

export function errorOf({ stop, stopDetail }: ModelResponse): ModelError {
  const detail = stopDetail ? ` (${stopDetail})` : '';
  if (stop === 'refusal') return new ModelError('refusal', `The model refused to answer${detail}.`);
  if (stop === 'context_full') return new ModelError('context_full', "The model's context window is full.");
  if (stop === 'discard')
    return new UnusableResponse('transient', `The provider discarded the response${detail}.`);
  return new UnusableResponse('transient', 'The model gave an empty answer.');
}

export async function recordFailure(tx: Tx, scope: TurnScope, error: ModelError): Promise<void> {
  const { state, request, settings } = scope;
  const { failures = 0, busy = 0 } = state.retry ?? {};
  const mayPass = isBusy(error) || error.kind === 'transient';
  const mayRetry = isBusy(error) || (mayPass && failures < settings.options.maxModelRetries);
  const isRepeated = mayPass && (!mayRetry || failures + busy + 1 >= FAILURES_BEFORE_FALLBACK);
  const model = state.model === undefined ? request.fallbackModel : undefined;
  if (model && (error.kind === 'overloaded' || error.kind === 'refusal' || isRepeated)) {
    const fresh = {
      model,
      retry: undefined,
      maxOutputTokens: undefined,
      summaryTokens: undefined,
      measured: undefined,
      overflow: undefined,
    };
    return goOn(tx, scope, fresh, `${error.message} Going on with ${model}.`);
  }
  if (!mayRetry) return fail(tx, scope, error);
  // A busy provider holds back all sessions alike, so only another failure needs a time of this turn's own.
  const pauseMs = pauseAfter(error, isBusy(error) ? busy : failures);
  const last = { error: error.message, nextTryAt: Date.now() + pauseMs };
  const retry = isBusy(error)
    ? { failures, busy: busy + 1, last }
    : { failures: failures + 1, busy, notBefore: last.nextTryAt, last };
  return goOn(tx, scope, { retry }, `${error.message} Trying again in ${(pauseMs / 1000).toFixed(1)} s.`);
}

/** The server has found a request too long. The next one is held to `smaller`. */
export async function recordOverflow(
  tx: Tx,
  scope: TurnScope,
  error: ModelError,
  smaller: Omit<NonNullable<TurnState['overflow']>, 'times' | 'message'>,
): Promise<void> {
  const { overflow } = scope.state;
  const times = (overflow?.times ?? 0) + 1;
  if (times > MOST_OVERFLOWS) return fail(tx, scope, error);
  return goOn(tx, scope, { overflow: { ...overflow, ...smaller, times, message: error.message } });
}

export async function fail(tx: Tx, scope: TurnScope, error: ModelError): Promise<void> {
  const { turn, state } = scope;
  if (!(error instanceof UnusableResponse) && (await pauseForFailure(tx, scope, error)))
    return goOn(tx, scope, { retry: undefined });
  await finishTurn(tx, turn, 'failed', { error: error.message, failure: error.kind }, state);
}

export async function goOn(tx: Tx, scope: TurnScope, changes: TurnState, notice?: string): Promise<void> {
  await advanceVersion(tx, scope.turn, { state: toJson({ ...scope.state, ...changes }) });
  if (notice) await emit(tx, scope, { type: 'notice', text: notice });
}
