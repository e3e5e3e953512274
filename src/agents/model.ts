import { InputError } from '../config/input-error.js';
import type { Options } from '../config/options.js';
import { parseModelName } from '../models/model-name.js';

/**
 * The first of the wishes that names a model. An alias that `modelAliases` does not map, such as `inherit`, leaves
 * the choice to the next.
 * @throws {InputError} if none does, or one names a provider that there is not.
 */
export function chooseModel(wishes: (string | null | undefined)[], { modelAliases }: Options): string {
  for (const wish of wishes) {
    if (!wish) continue;
    const mapped = Object.hasOwn(modelAliases, wish) ? modelAliases[wish] : undefined;
    const model = mapped ?? (wish.startsWith('claude-') ? `anthropic/${wish}` : wish);
    if (/^[a-z]+(\[\w+\])?$/i.test(model)) continue;
    parseModelName(model);
    return model;
  }
  throw new InputError(
    'The agent has no model, and the session has none to inherit. Set "model" to anthropic/NAME or openai/NAME, or map an alias in the modelAliases setting.',
  );
}
