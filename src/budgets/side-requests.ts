// The short requests beside a turn's steps, such as the classifier's. They wait in place.
import { fitThinking } from '../models/catalog/thinking.js';
import { explainMissingKey } from '../models/choose.js';
import { textOf } from '../models/messages.js';
import { ModelError, type Complete, type ModelRequest, type ModelResponse } from '../models/model.js';
import { tokensInRequest } from '../models/tokens.js';
import { findTarget, type Target } from '../runtime/models.js';
import type { TurnScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { FALLBACK_MS } from '../store/change-feed.js';
import { topic } from '../store/topics.js';
import { watchStore } from '../store/watch.js';
import { newId } from '../text/ids.js';
import { clearRequest, type Cleared } from './clearance.js';
import { ESTIMATE_MARGIN, sendRequest } from './metered.js';

/** Thinking counts against the output's limit. */
const THINKING_ROOM = 4096;
/** A request with a lower output limit than this only needs the answer's first word, so being cut off does no harm. */
const ONE_WORD_TOKENS = 256;
const MOST_TRIES = 3;

type SideRequest = Pick<ModelRequest, 'maxOutputTokens' | 'thinking' | 'effort' | 'neverThinks'>;

/** As little thinking as the model allows, and room for it beside `answerTokens`. */
export function withLeastThinking({ model, traits, endpoint }: Target, answerTokens: number): SideRequest {
  const { sent } = fitThinking({ thinking: 'off' }, traits, model, endpoint.client);
  const room = traits.thinking && !traits.thinking.includes('off') ? THINKING_ROOM : 0;
  return { ...sent, maxOutputTokens: Math.min(answerTokens + room, traits.mostOutputTokens) };
}

/** The limit for asking again after an answer was cut off at `limit`. It is `limit` if the model allows no more. */
export function moreRoom({ traits }: Target, limit: number): number {
  return Math.max(limit, Math.min(Math.max(limit * 4, 2 * THINKING_ROOM), traits.mostOutputTokens));
}

/** If a budget has no room for a request, this calls `onSpent` and fails as `quota`. */
export function meteredComplete(
  runtime: Runtime,
  scope: TurnScope,
  onSpent?: (reason: string) => void,
): Complete {
  async function send(target: Target, request: ModelRequest): Promise<ModelResponse> {
    const { model, maxOutputTokens: outputTokens, signal } = request;
    const key = newId('request');
    const inputTokens = Math.ceil(tokensInRequest(request) * ESTIMATE_MARGIN);
    const demand = { model, steps: 0, inputTokens, outputTokens, leastOutputTokens: outputTokens };
    let lookAgainMs = FALLBACK_MS;
    const clear = async (): Promise<Cleared | undefined> => {
      signal?.throwIfAborted();
      const clearance = await clearRequest(runtime, scope, key, demand);
      if (clearance.next === 'request') return clearance;
      if (clearance.next === 'stop') {
        onSpent?.(clearance.reason);
        throw new ModelError('quota', clearance.reason);
      }
      lookAgainMs = Math.min(clearance.wakeAfterMs ?? Infinity, FALLBACK_MS);
      return undefined;
    };
    const watch = { topics: [topic('hold', key)], signal, lookAgainMs: () => lookAgainMs };
    const cleared = await watchStore(runtime.store, clear, watch);
    if (!cleared) throw signal?.reason;
    const sent = await sendRequest(runtime, scope, cleared, target.endpoint, request);
    await runtime.store.write((tx) => sent.settle(tx), { session: scope.session.id });
    if (sent.reply === 'cancelled') throw signal?.reason;
    if (sent.reply instanceof ModelError) throw sent.reply;
    return sent.reply;
  }

  return async (asked) => {
    const target = await findTarget(runtime, scope, asked.model);
    if (!target) throw new ModelError('auth', explainMissingKey(asked.model, scope.settings));
    let request = { ...asked, ...withLeastThinking(target, asked.maxOutputTokens) };
    for (let tries = 1; ; tries++) {
      const response = await send(target, request);
      const maxOutputTokens = moreRoom(target, request.maxOutputTokens);
      const mayGrow = tries < MOST_TRIES && maxOutputTokens > request.maxOutputTokens;
      if (!mayGrow || !needsRoom(asked, response)) return response;
      request = { ...request, maxOutputTokens };
    }
  };
}

/** Some local models put their thinking in the text. */
function needsRoom({ maxOutputTokens }: ModelRequest, { stop, content }: ModelResponse): boolean {
  const text = textOf(content).trim();
  return (
    stop === 'max_tokens' && (maxOutputTokens >= ONE_WORD_TOKENS || text === '' || text.startsWith('<think>'))
  );
}
