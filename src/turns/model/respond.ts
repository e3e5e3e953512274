// A step's response is stored, calls and all, before any call with a side effect starts.
import type { Demand } from '../../budgets/budget.js';
import { ESTIMATE_MARGIN } from '../../budgets/metered.js';
import { finishTurn } from '../../lifecycle/finish.js';
import { nameAll } from '../../models/attachments.js';
import { textOf } from '../../models/messages.js';
import { ModelError, StaleThinkingError, UnknownModelError, type ModelResponse } from '../../models/model.js';
import { inputOf } from '../../models/tokens.js';
import { EarlyCalls } from '../../pipeline/early/calls.js';
import type { Target } from '../../runtime/models.js';
import type { TurnScope } from '../../runtime/scope.js';
import type { Runtime } from '../../runtime/service.js';
import { addCalls } from '../../store/calls.js';
import { isShared } from '../../store/clock.js';
import { toJson } from '../../store/json.js';
import { saveView } from '../../store/models.js';
import type { Tx } from '../../store/store.js';
import type { Profile } from '../../store/tables/sessions.js';
import type { TurnState } from '../../store/tables/turns.js';
import { appendMessage } from '../../store/transcript.js';
import { advanceVersion, getTurn } from '../../store/turns.js';
import type { Parked } from '../../workflows/protocol.js';
import { shownAttachments } from '../context/attachments.js';
import type { Conversation } from '../context/conversation.js';
import { referToAll } from '../context/reduction.js';
import { hasResultImages } from '../context/result-images.js';
import { densityOf } from '../context/window.js';
import { withArrivals } from '../profile.js';
import { attemptRequest } from './attempt.js';
import { errorOf, fail, goOn, recordFailure, recordOverflow } from './failure.js';
import { LiveText } from './live-text.js';
import { thinkingOf } from './thinking.js';

const LEAST_OUTPUT_TOKENS = 256;
const MOST_PAUSES = 10;

export interface Step extends Target {
  profile: Profile;
  /** The size of the profile. */
  fixedTokens: number;
  conversation: Conversation;
  /** The size up to which the conversation may grow. */
  allowance: number;
  signal: AbortSignal;
}

export async function requestResponse(
  runtime: Runtime,
  scope: TurnScope,
  step: Step,
): Promise<Parked | undefined> {
  const { model, endpoint, profile, conversation, signal } = step;
  const demand = demandOf(scope, step);
  const live = new LiveText(runtime, scope);
  const early = new EarlyCalls(runtime, scope);
  let stored: ModelResponse | undefined;
  const parked = await attemptRequest(runtime, scope, {
    demand,
    endpoint,
    request: {
      system: profile.system,
      tools: profile.tools,
      model,
      signal,
      messages: withArrivals(conversation, profile),
      ...thinkingOf(scope, step).sent,
      onText: (text) => live.add(text),
      onToolUse: (call) => early.offer(call),
    },
    onEnd() {
      live.close();
      early.close();
    },
    isStep: isUsable,
    abandon: (tx, reason) => live.discard(tx, reason),
    async record(tx, reply, outputTokens) {
      if (!(reply instanceof ModelError) && isUsable(reply)) {
        stored = reply;
        await live.keep(tx);
        return recordResponse(tx, scope, step, reply);
      }
      if (!(reply instanceof ModelError) && reply.stop === 'max_tokens') {
        await live.discard(tx, 'the response was cut off');
        return recordCutOff(tx, scope, step, { wanted: demand.outputTokens, allowed: outputTokens });
      }
      const error = reply instanceof ModelError ? reply : errorOf(reply);
      await live.discard(tx, error.message);
      if (error instanceof StaleThinkingError && hasThinking(conversation))
        return dropThinking(tx, scope, conversation);
      if (error.kind === 'invalid' && !(error instanceof UnknownModelError))
        return conversation.entries.some(({ message }) => hasResultImages(message))
          ? dropResultImages(tx, scope, conversation, error)
          : recordFailure(tx, scope, await setSuspectsAside(tx, scope, conversation, error));
      return error.kind === 'context_full' ? shrink(tx, scope, step, error) : recordFailure(tx, scope, error);
    },
  }).catch((error: unknown) => {
    early.discard();
    throw error;
  });
  if (stored) early.confirm(stored.content);
  else early.discard();
  return parked;
}

function isUsable({ stop }: ModelResponse): boolean {
  return stop === 'done' || stop === 'paused';
}

function hasThinking({ entries }: Conversation): boolean {
  return entries.some(
    ({ message }) =>
      message.role === 'assistant' &&
      message.content.some(({ type }) => type !== 'text' && type !== 'tool_use'),
  );
}

/** As after a change of account. The model loses its earlier reasoning, and the session goes on. */
async function dropThinking(tx: Tx, scope: TurnScope, { view, length }: Conversation): Promise<void> {
  await saveView(tx, scope.session.id, { ...view, refusedBefore: length });
  const notice = "The provider refused the model's earlier thinking, so it is left out from here on.";
  await goOn(tx, scope, {}, notice);
}

/** Providers word this refusal in many ways, so only a try without the images shows whether they were its cause. */
async function dropResultImages(
  tx: Tx,
  scope: TurnScope,
  { view, length }: Conversation,
  error: ModelError,
): Promise<void> {
  await saveView(tx, scope.session.id, { ...view, imagesRefusedBefore: length, unsigned: [[0, length]] });
  const notice = `The model is asked again without the images in its tools' results, after a refusal: ${error.message}`;
  await goOn(tx, scope, { notices: [...new Set([...(scope.state.notices ?? []), notice])] }, notice);
}

/** An image or a PDF that the provider refuses would otherwise fail every later turn of the session too. */
async function setSuspectsAside(
  tx: Tx,
  scope: TurnScope,
  conversation: Conversation,
  error: ModelError,
): Promise<ModelError> {
  const suspects = shownAttachments(conversation.entries).filter(({ content }) => content?.form !== 'text');
  const reduction = suspects.length > 0 ? referToAll(conversation, conversation.entries) : undefined;
  if (!reduction) return error;
  await saveView(tx, scope.session.id, reduction.view);
  const advice = `The model may not take ${nameAll(suspects)}. Later turns get only a path, so attach again what another model should see.`;
  return new ModelError('invalid', `${error.message}\n${advice}`);
}

function outputLimit({ state }: TurnScope, { traits }: Step): number {
  return Math.min(state.maxOutputTokens ?? traits.outputTokens, traits.mostOutputTokens);
}

function demandOf(scope: TurnScope, step: Step): Demand {
  const { model, traits, fixedTokens, conversation } = step;
  const { state } = scope;
  const estimate = fixedTokens + conversation.tokens;
  const counted =
    state.measured && state.measured.estimate <= estimate ? state.measured : { tokens: 0, estimate: 0 };
  const inputTokens =
    counted.tokens + Math.ceil((estimate - counted.estimate) * Math.max(ESTIMATE_MARGIN, densityOf(state)));
  // Some servers refuse a request whose output could overrun the window.
  const free = Math.floor(
    traits.window - Math.max(estimate, counted.tokens + estimate - counted.estimate) * 1.05,
  );
  const outputTokens = Math.min(outputLimit(scope, step), Math.max(free, LEAST_OUTPUT_TOKENS));
  const leastOutputTokens = Math.min(outputTokens, state.leastOutputTokens ?? LEAST_OUTPUT_TOKENS);
  return { model, steps: 1, inputTokens, outputTokens, leastOutputTokens };
}

async function recordResponse(
  tx: Tx,
  scope: TurnScope,
  { model, conversation, fixedTokens }: Step,
  { content, stop, usage }: ModelResponse,
): Promise<void> {
  const { turn } = scope;
  const calls = content.filter((block) => block.type === 'tool_use');
  const phase = calls.length > 0 ? 'calls' : stop === 'paused' ? 'model' : 'stopping';
  const pauses = phase === 'model' ? (scope.state.pauses ?? 0) + 1 : undefined;
  const state: TurnState = {
    ...scope.state,
    text: textOf(content) || scope.state.text,
    measured:
      inputOf(usage) > 0
        ? { tokens: inputOf(usage), estimate: fixedTokens + conversation.tokens }
        : undefined,
    answeredBy: model,
    pauses,
    retry: undefined,
    overflow: undefined,
    leastOutputTokens: undefined,
  };
  // A call's claim or the turn's end follows, and is synced. But a database server can lose a commit while workers
  // live on, and one of them could then take the calls of the next response for those that it had judged.
  tx.maySyncLater = !isShared(tx.db);
  await advanceVersion(tx, turn, { phase, state: toJson(state) });
  if (!conversation.isSaved) await saveView(tx, turn.sessionId, conversation.view);
  await appendMessage(tx, turn, { role: 'assistant', content }, { known: scope });
  await addCalls(tx, turn.id, turn.step, calls);
  if (pauses === MOST_PAUSES) {
    const stopped = `The model paused ${MOST_PAUSES} times in a row without finishing.`;
    await finishTurn(tx, await getTurn(tx.db, turn.id), 'completed', { stopped });
  }
}

/** Whatever held the output down has to give: a budget, the window, or the limit itself. */
function recordCutOff(
  tx: Tx,
  scope: TurnScope,
  step: Step,
  { wanted, allowed }: { wanted: number; allowed: number },
): Promise<void> {
  const limit = outputLimit(scope, step);
  const most = step.traits.mostOutputTokens;
  if (allowed < wanted) return goOn(tx, scope, { leastOutputTokens: allowed * 2 });
  if (wanted < limit) {
    const error = new ModelError('context_full', "The response did not fit in the model's context window.");
    return shrink(tx, scope, step, error);
  }
  if (limit < most) return goOn(tx, scope, { maxOutputTokens: Math.min(most, limit * 2) });
  const advice = `Ask for less at once${step.traits.outputLimit ? '' : ', or raise maxOutputTokens'}.`;
  return fail(tx, scope, new ModelError('invalid', `The response was cut off at ${limit} tokens. ${advice}`));
}

function shrink(tx: Tx, scope: TurnScope, { conversation }: Step, error: ModelError): Promise<void> {
  return recordOverflow(tx, scope, error, { refused: true, fits: Math.floor(conversation.tokens * 0.7) });
}
