// The model's phase of a turn: make room if the conversation needs it, or else ask for the next response.
import { ModelError } from '../../models/model.js';
import { tokensInRequest } from '../../models/tokens.js';
import { currentModel, findTarget, type Target } from '../../runtime/models.js';
import type { TurnScope } from '../../runtime/scope.js';
import type { Runtime } from '../../runtime/service.js';
import type { Profile } from '../../store/tables/sessions.js';
import { isAtVersion } from '../../store/turns.js';
import { digest } from '../../text/ids.js';
import type { Parked } from '../../workflows/protocol.js';
import { describeLosses } from '../context/attachments.js';
import { conversationOf } from '../context/conversation.js';
import { planReduction } from '../context/reduction.js';
import { allowanceOf } from '../context/window.js';
import { profileOf } from '../profile.js';
import type { Phase, StepScope } from '../transition.js';
import { awaitKey } from './await-key.js';
import { fail, goOn } from './failure.js';
import { reduceContext } from './reduce.js';
import { requestResponse } from './respond.js';
import { awaitScript } from './script-gate.js';
import { thinkingOf } from './thinking.js';

/** What a step needs of a profile, worked out once for each. */
const measures = new WeakMap<Profile, { fixedTokens: number; toolsDigest: string }>();

export const askModel: Phase = async (runtime, scope, signal) => {
  const { state } = scope;
  const wakeAfterMs = (state.retry?.notBefore ?? 0) - Date.now();
  if (wakeAfterMs > 0) return { next: 'park', wakeAfterMs };
  const held = await awaitScript(runtime.store, scope);
  if (held) return held;
  const model = currentModel(scope);
  if (!model) return end(runtime, scope, new ModelError('invalid', 'No model is named. Pass --model.'));
  let target: Target | undefined;
  try {
    target = await findTarget(runtime, scope, model);
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    return end(runtime, scope, error);
  }
  if (!target) return awaitKey(runtime, scope, model);
  // A sub-agent has the same flags as its root session, which has shown these notices already.
  const news = scope.session.parentId === null ? thinkingOf(scope, target).notices : [];
  const unheard = news.filter((text) => !state.notices?.includes(text));
  if (state.waitingForKey === undefined && unheard.length === 0)
    return takeStep(runtime, scope, target, signal);
  return announce(runtime, scope, unheard);
};

async function announce({ store }: Runtime, scope: TurnScope, unheard: string[]): Promise<undefined> {
  await store.write(
    async (tx) => {
      if (!(await isAtVersion(tx.db, scope.turn))) return;
      const notices = [...(scope.state.notices ?? []), ...unheard];
      await goOn(tx, scope, { notices, waitingForKey: undefined }, unheard.join('\n'));
    },
    { session: scope.session.id },
  );
}

async function takeStep(
  runtime: Runtime,
  scope: StepScope,
  target: Target,
  signal: AbortSignal,
): Promise<Parked | undefined> {
  const { state, settings } = scope;
  const profile = await profileOf(runtime, scope);
  const { fixedTokens, toolsDigest } = measure(profile);
  const usual = allowanceOf(target.traits, state, fixedTokens);
  const { refused = false, fits = usual } = state.overflow ?? {};
  const allowance = Math.min(usual, fits);
  // Thinking is signed together with the system prompt too.
  const { system = '', appendSystem = '' } = scope.request;
  const binding = digest(`${target.model} ${toolsDigest}${system}${appendSystem && `\0${appendSystem}`}`);
  const { readsPdf } = target.traits;
  const conversation = await conversationOf(runtime.store.db, scope, { binding, readsPdf }, usual);
  const step = { ...target, profile, fixedTokens, conversation, allowance, signal };

  const reduction = planReduction(conversation, {
    allowance,
    refused,
    resultBudget: settings.options.resultBudgetTokens,
  });
  if (reduction) return reduceContext(runtime, scope, step, reduction);
  const losses = describeLosses(conversation.entries, target).filter(
    (text) => !state.notices?.includes(text),
  );
  if (losses.length > 0) return announce(runtime, scope, losses);
  if (!refused && conversation.isComplete) return requestResponse(runtime, scope, step);
  const advice =
    'Nothing more can be set aside or summarised: send less at once, or use a model with a larger window.';
  const message = [state.overflow?.message, advice].join('\n').trim();
  return end(runtime, scope, new ModelError('context_full', message));
}

/** Claude signs its thinking together with every word of the tools' definitions. */
function measure(profile: Profile): { fixedTokens: number; toolsDigest: string } {
  const messages = (profile.arrivals ?? []).map(({ message }) => message);
  const known = measures.get(profile) ?? {
    fixedTokens: tokensInRequest({ ...profile, messages }),
    toolsDigest: digest(JSON.stringify(profile.tools)),
  };
  measures.set(profile, known);
  return known;
}

async function end({ store }: Runtime, scope: TurnScope, error: ModelError): Promise<undefined> {
  await store.write((tx) => fail(tx, scope, error), { session: scope.session.id });
}
