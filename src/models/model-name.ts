import { InputError } from '../config/input-error.js';

export type ProviderName = 'anthropic' | 'openai';

export interface ModelName {
  provider: ProviderName;
  /** As the provider spells it. It may hold slashes of its own. */
  name: string;
}

export function parseModelName(text: string): ModelName {
  const [, provider, name] = /^(anthropic|openai)\/(\S+)$/.exec(text) ?? [];
  if (name) return { provider: provider as ProviderName, name };
  throw new InputError(
    `A model is named anthropic/NAME, or openai/NAME for any OpenAI-compatible server; got ${JSON.stringify(text)}`,
  );
}
