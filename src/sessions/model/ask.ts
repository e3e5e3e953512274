// The model's phase of a turn: make room if the conversation needs it, or else ask for the next response.
import { ModelError } from '../../models/model.js';
import { tokensInRequest } from '../../models/tokens.js';
import type { Runtime } from '../../pipeline/runtime.js';
import type { TurnScope } from '../../pipeline/scope.js';
import { digest } from '../../store/ids.js';
import type { Profile } from '../../store/sessions.js';
import { conversationOf } from '../context/conversation.js';
import { planReduction } from '../context/reduction.js';
import { allowanceOf } from '../context/window.js';
import { profileOf } from '../profile.js';
import type { Phase } from '../transition.js';
import { fail } from './failure.js';
import { reduceContext } from './reduce.js';
import { requestResponse } from './respond.js';

const profileSizes = new WeakMap<Profile, number>();

export const askModel: Phase = async (runtime, scope, signal) => {
  const { state, settings, request, session } = scope;
  const wakeAfterMs = (state.retry?.notBefore ?? 0) - Date.now();
  if (wakeAfterMs > 0) return { next: 'park', wakeAfterMs };
  const model = state.model ?? request.model ?? session.model;
  if (!model) {
    return end(
      runtime,
      scope,
      new ModelError('invalid', 'No model is named. Pass --model anthropic/NAME or openai/NAME.'),
    );
  }

  const profile = await profileOf(runtime, scope);
  const messages = (profile.arrivals ?? []).map(({ message }) => message);
  const fixedTokens = profileSizes.get(profile) ?? tokensInRequest({ ...profile, messages });
  profileSizes.set(profile, fixedTokens);
  const usual = allowanceOf(settings.options, state, model, fixedTokens);
  const { refused = false, fits = usual } = state.overflow ?? {};
  const allowance = Math.min(usual, fits);
  const binding = digest(`${model} ${profile.tools.map(({ name }) => name).join()}`);
  const conversation = await conversationOf(runtime.store.db, scope, binding, usual);
  const step = { model, profile, fixedTokens, conversation, allowance, signal };

  const reduction = planReduction(conversation, {
    allowance,
    refused,
    resultBudget: settings.options.resultBudgetTokens,
  });
  if (reduction) return reduceContext(runtime, scope, step, reduction);
  if (!refused && conversation.isComplete) return requestResponse(runtime, scope, step);
  const advice =
    'Nothing more can be set aside or summarised: send less at once, or use a model with a larger window.';
  return end(
    runtime,
    scope,
    new ModelError('context_full', [state.overflow?.message, advice].join('\n').trim()),
  );
};

async function end({ store }: Runtime, scope: TurnScope, error: ModelError): Promise<undefined> {
  await store.write((tx) => fail(tx, scope, error));
}
