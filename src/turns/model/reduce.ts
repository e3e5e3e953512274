// Stores a smaller view of the conversation. The transcript itself is never changed.
import { ESTIMATE_MARGIN } from '../../budgets/metered.js';
import { moreRoom, withLeastThinking } from '../../budgets/side-requests.js';
import { textOf } from '../../models/messages.js';
import { ModelError } from '../../models/model.js';
import { tokensInRequest } from '../../models/tokens.js';
import type { TurnScope } from '../../runtime/scope.js';
import type { Runtime } from '../../runtime/service.js';
import { emit } from '../../store/events.js';
import { saveView } from '../../store/models.js';
import type { Tx } from '../../store/store.js';
import type { View } from '../../store/tables/models.js';
import { isAtVersion } from '../../store/turns.js';
import type { Parked } from '../../workflows/protocol.js';
import { describeSetAside } from '../context/attachments.js';
import { applyView, sizeOf, type Shown } from '../context/conversation.js';
import type { Reduction } from '../context/reduction.js';
import { requestSummary, summarizedView } from '../context/summary.js';
import { densityOf } from '../context/window.js';
import { attemptRequest } from './attempt.js';
import { errorOf, goOn, recordFailure, recordOverflow } from './failure.js';
import type { Step } from './respond.js';

const SUMMARY_TOKENS = { least: 512, most: 8000, share: 0.2 };
/** However short the conversation that was refused, its summary may be asked for with this much of it. */
const LEAST_RECORD_TOKENS = 2000;

export async function reduceContext(
  runtime: Runtime,
  scope: TurnScope,
  step: Step,
  reduction: Reduction,
): Promise<Parked | undefined> {
  if (reduction.how === 'summary') return summarize(runtime, scope, step, reduction.head);
  await runtime.store.write(
    async (tx) => {
      if (await isAtVersion(tx.db, scope.turn))
        await recordView(tx, scope, step, 'references', reduction.view);
    },
    { session: scope.session.id },
  );
  return undefined;
}

function summarize(
  runtime: Runtime,
  scope: TurnScope,
  step: Step,
  head: readonly Shown[],
): Promise<Parked | undefined> {
  const { model, endpoint, traits, conversation, allowance, signal } = step;
  const fits = scope.state.overflow?.summaryFits ?? Math.max(allowance, LEAST_RECORD_TOKENS);
  const { covered, ...request } = requestSummary(conversation, head, fits);
  const tokens = tokensInRequest(request);
  const { least, most, share } = SUMMARY_TOKENS;
  const answerTokens = Math.min(traits.outputTokens, most, Math.max(least, Math.floor(allowance * share)));
  const { maxOutputTokens: usual, ...thinking } = withLeastThinking(step, answerTokens);
  const { summaryTokens } = scope.state;
  const outputTokens = summaryTokens ?? usual;
  const inputTokens = Math.ceil(tokens * Math.max(ESTIMATE_MARGIN, densityOf(scope.state)));
  return attemptRequest(runtime, scope, {
    endpoint,
    request: { ...request, ...thinking, model, signal },
    // A summary does not count as a step, but it is not worth making if the step limit allows none after it.
    demand: { model, steps: 1, inputTokens, outputTokens, leastOutputTokens: outputTokens },
    isStep: () => false,
    record(tx, reply) {
      const isUsable =
        !(reply instanceof ModelError) && (reply.stop === 'done' || reply.stop === 'max_tokens');
      const text = isUsable ? textOf(reply.content).trim() : '';
      // A model that only rambles would use up any room, so a long summary that is cut off again is kept.
      const isCutOff = isUsable && reply.stop === 'max_tokens' && (summaryTokens === undefined || !text);
      const room = Math.min(moreRoom(step, outputTokens), Math.floor(traits.window - tokens * 1.05));
      if (isCutOff && room > outputTokens) return goOn(tx, scope, { summaryTokens: room });
      if (text) {
        const view = summarizedView(scope, conversation, { covered, text, allowance });
        return recordView(tx, scope, step, 'summary', view);
      }
      const error = reply instanceof ModelError ? reply : errorOf(reply);
      if (error.kind !== 'context_full') return recordFailure(tx, scope, error);
      return recordOverflow(tx, scope, error, { summaryFits: Math.floor(Math.min(fits, tokens) / 2) });
    },
  });
}

async function recordView(
  tx: Tx,
  scope: TurnScope,
  { conversation, fixedTokens }: Step,
  how: Reduction['how'],
  view: View,
): Promise<void> {
  const { state, session, outputs } = scope;
  const tokensOf = (size: number): number => Math.round((fixedTokens + size) * densityOf(state));
  const visible = applyView(conversation, view, outputs);
  const after = sizeOf(visible);
  const notice = describeSetAside(conversation.entries, visible.entries);
  // Once there is only the summary and the latest exchange, the server is asked again before that goes too.
  const fits =
    how === 'summary' && after <= conversation.tokens && view.start < conversation.length - 2
      ? state.overflow?.fits
      : undefined;
  await goOn(
    tx,
    scope,
    {
      retry: undefined,
      summaryTokens: undefined,
      overflow: state.overflow && { ...state.overflow, refused: false, fits },
      notices: notice ? [...(state.notices ?? []), notice] : state.notices,
    },
    notice,
  );
  await saveView(tx, session.id, view);
  await emit(tx, scope, {
    type: 'context.reduced',
    how,
    tokensBefore: tokensOf(conversation.tokens),
    tokensAfter: tokensOf(after),
  });
}
