// Sends a model request that its budgets have cleared. Afterwards its reservations are replaced by what it really used.
import type { Endpoint } from '../models/endpoint.js';
import type { AssistantBlock } from '../models/messages.js';
import { ModelError, type ModelRequest, type ModelResponse, type Usage } from '../models/model.js';
import { inputOf, tokensIn, tokensInRequest } from '../models/tokens.js';
import type { TurnScope } from '../runtime/scope.js';
import type { Runtime } from '../runtime/service.js';
import { report, type ModelFact } from '../store/facts.js';
import { stopWaiting } from '../store/holds.js';
import type { Tx } from '../store/store.js';
import type { Cleared } from './clearance.js';
import { releaseHolds, whileHolding } from './holds.js';
import { backOff } from './pace.js';
import { recordUsage } from './usage.js';

/** Code and other scripts take more tokens than the estimate, and a reservation must not fall short. */
export const ESTIMATE_MARGIN = 1.5;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;

export type Reply = ModelResponse | ModelError | 'cancelled';

export interface Sent {
  reply: Reply;
  /** Call it in the transaction that stores the reply. `earlierFailures` lengthen a back-off. */
  settle(tx: Tx, facts?: { isStep?: boolean; earlierFailures?: number }): Promise<void>;
}

export function isBusy(reply: Reply): reply is ModelError & { kind: 'rate_limit' | 'overloaded' } {
  return reply instanceof ModelError && (reply.kind === 'rate_limit' || reply.kind === 'overloaded');
}

export function pauseAfter(error: ModelError, earlierFailures: number): number {
  const doubled = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** earlierFailures);
  return Math.max(FIRST_PAUSE_MS, error.retryAfterMs ?? doubled);
}

export async function sendRequest(
  runtime: Runtime,
  scope: TurnScope,
  cleared: Cleared,
  endpoint: Endpoint,
  request: ModelRequest,
): Promise<Sent> {
  const { key, isHolding } = cleared;
  const heard = { text: '', calls: [] as AssistantBlock[] };
  const startedAt = Date.now();
  const answer = runtime.keys.complete(
    endpoint,
    {
      stallMs: scope.settings.options.modelStallMs,
      ...request,
      onText(delta) {
        heard.text += delta;
        request.onText?.(delta);
      },
      onToolUse(block) {
        heard.calls.push(block);
        request.onToolUse?.(block);
      },
    },
    scope.settings.projectRoot,
  );
  const reply = await (isHolding ? whileHolding(runtime, key, answer) : answer).catch(
    (error: unknown): Reply => {
      if (request.signal?.aborted) return 'cancelled';
      if (error instanceof ModelError) return error;
      throw error;
    },
  );
  report(() => ({ ...describeExchange(request, reply), turn: scope.turn.id, startedAt }));
  return {
    reply,
    async settle(tx, { isStep, earlierFailures = 0 } = {}) {
      if (isHolding) {
        await releaseHolds(tx, key);
        await stopWaiting(tx, key);
      }
      if (isBusy(reply)) await backOff(tx, request.model, pauseAfter(reply, earlierFailures));
      const response = reply === 'cancelled' || reply instanceof ModelError ? undefined : reply;
      if (response && inputOf(response.usage) > 0)
        return recordUsage(tx, scope, cleared, response.usage, { isStep });
      // A stream that broke off is billed too, and no count of it arrives.
      if (!response && !heard.text && heard.calls.length === 0) return;
      const output = response ? tokensIn(response.content) : tokensIn(heard.text) + tokensIn(heard.calls);
      await recordUsage(tx, scope, cleared, estimateUsage(request, output), {
        isStep,
        estimated: true,
      });
    },
  };
}

function describeExchange(request: ModelRequest, reply: Reply): Omit<ModelFact, 'turn' | 'startedAt'> {
  const { model, maxOutputTokens } = request;
  const common = { kind: 'model', model, maxOutputTokens, at: Date.now() } as const;
  if (reply === 'cancelled') return { ...common, outcome: reply };
  if (reply instanceof ModelError) return { ...common, outcome: reply.kind };
  return { ...common, outcome: 'ok', stop: reply.stop, usage: reply.usage };
}

function estimateUsage(request: ModelRequest, output: number): Usage {
  const outputTokens = Math.min(output, request.maxOutputTokens);
  return { inputTokens: tokensInRequest(request), outputTokens, cacheReadTokens: 0, cacheWriteTokens: 0 };
}
