// One request to the model. Its response is stored, calls and all, before any of them starts.
import { textOf } from '../models/messages.js';
import { ModelError, type ModelResponse } from '../models/model.js';
import type { Runtime } from '../pipeline/runtime.js';
import type { TurnScope } from '../pipeline/scope.js';
import { addCalls } from '../store/calls.js';
import { emit } from '../store/events.js';
import { removeEntry, underClaim } from '../store/journal.js';
import { toJson } from '../store/json.js';
import type { Tx } from '../store/store.js';
import { appendMessage } from '../store/transcript.js';
import { advanceVersion, getTurn } from '../store/turns.js';
import { conversationOf } from './conversation.js';
import { finishTurn } from './finish.js';
import { LiveText } from './live-text.js';
import { profileOf } from './profile.js';
import { momentOf, type Phase } from './transition.js';

const MOST_OUTPUT_TOKENS = 64_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;

export const askModel: Phase = async (runtime, scope, signal) => {
  const { store } = runtime;
  const { turn, state } = scope;
  const wakeAfterMs = (state.retry?.notBefore ?? 0) - Date.now();
  if (wakeAfterMs > 0) return { next: 'park', wakeAfterMs };
  const key = `${momentOf(turn)}.model`;

  await underClaim(store, {
    key,
    recorded: async (db) => (await getTurn(db, turn.id)).version !== turn.version || undefined,
    async work() {
      const live = new LiveText(runtime, scope);
      const reply = await request(runtime, scope, live, signal);
      await store.write(async (tx) => {
        await removeEntry(tx, key);
        if (reply === 'cancelled') await live.discard(tx, 'the turn was cancelled');
        else if (reply instanceof ModelError) await recordFailure(tx, scope, live, reply);
        else await recordResponse(tx, scope, live, reply);
      });
      return true;
    },
  });
  return undefined;
};

async function request(
  runtime: Runtime,
  scope: TurnScope,
  live: LiveText,
  signal: AbortSignal,
): Promise<ModelResponse | ModelError | 'cancelled'> {
  const model = scope.request.model ?? scope.session.model;
  if (!model)
    return new ModelError('invalid', 'No model is named. Pass --model anthropic/NAME or openai/NAME.');
  const { system, tools } = await profileOf(runtime, scope);
  const messages = await conversationOf(runtime.store.db, scope.session);
  try {
    const maxOutputTokens = outputLimit(scope);
    return await runtime.complete({
      model,
      system,
      tools,
      messages,
      maxOutputTokens,
      signal,
      onText: (text) => live.add(text),
    });
  } catch (error) {
    if (signal.aborted) return 'cancelled';
    if (error instanceof ModelError) return error;
    throw error;
  }
}

function outputLimit({ state, settings }: TurnScope): number {
  return state.maxOutputTokens ?? settings.options.maxOutputTokens;
}

async function recordResponse(
  tx: Tx,
  scope: TurnScope,
  live: LiveText,
  response: ModelResponse,
): Promise<void> {
  const { turn } = scope;
  const { content, stop } = response;
  if (stop === 'max_tokens' && outputLimit(scope) < MOST_OUTPUT_TOKENS) {
    await live.discard(tx, 'the response was cut off, and is asked for again with more room');
    const maxOutputTokens = Math.min(MOST_OUTPUT_TOKENS, outputLimit(scope) * 2);
    await advanceVersion(tx, turn, { state: toJson({ ...scope.state, maxOutputTokens }) });
    return;
  }
  if (stop !== 'done' && stop !== 'paused') return recordFailure(tx, scope, live, unusable(response));

  const calls = content.filter((block) => block.type === 'tool_use');
  const phase = calls.length > 0 ? 'calls' : stop === 'paused' ? 'model' : 'stopping';
  const state = toJson({ ...scope.state, text: textOf(content) || scope.state.text, retry: undefined });
  if (!(await advanceVersion(tx, turn, { phase, state }))) return live.discard(tx, 'the turn has moved on');
  await live.flush(tx);
  await appendMessage(tx, turn, { role: 'assistant', content });
  await addCalls(tx, turn.id, turn.step, calls);
}

function unusable({ stop, stopDetail }: ModelResponse): ModelError {
  const detail = stopDetail ? ` (${stopDetail})` : '';
  if (stop === 'refusal') return new ModelError('invalid', `The model refused to answer${detail}.`);
  if (stop === 'context_full') return new ModelError('context_full', "The model's context window is full.");
  if (stop === 'max_tokens')
    return new ModelError('invalid', `The response was cut off at ${MOST_OUTPUT_TOKENS} tokens.`);
  return new ModelError('transient', `The provider discarded the response${detail}.`);
}

async function recordFailure(tx: Tx, scope: TurnScope, live: LiveText, error: ModelError): Promise<void> {
  const { turn, state, settings } = scope;
  await live.discard(tx, error.message);
  const failures = (state.retry?.failures ?? 0) + 1;
  const isBusy = error.kind === 'rate_limit' || error.kind === 'overloaded';
  if (!isBusy && (error.kind !== 'transient' || failures > settings.options.maxModelRetries)) {
    await finishTurn(tx, turn, 'failed', { error: error.message, failure: error.kind });
    return;
  }
  const pauseMs = error.retryAfterMs ?? Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** (failures - 1));
  await advanceVersion(tx, turn, {
    state: toJson({ ...state, retry: { failures, notBefore: Date.now() + pauseMs } }),
  });
  await emit(tx, scope, {
    type: 'notice',
    text: `${error.message} Trying again in ${(pauseMs / 1000).toFixed(1)} s.`,
  });
}
