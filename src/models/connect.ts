import type { Environment } from '../config/home.js';
import { type Endpoint, readEndpoint } from './endpoint.js';
import { type Complete, ModelError } from './model.js';
import { type ModelName, parseModelName, type ProviderName } from './model-name.js';
import type { Provider } from './provider.js';
import { streamResponse } from './response/stream.js';

// An SDK takes a noticeable time to load, and most workers need one at most.
const LOADERS: Record<ProviderName, (endpoint: Endpoint) => Promise<Provider>> = {
  anthropic: async (endpoint) => (await import('./anthropic/client.js')).connectAnthropic(endpoint),
  openai: async (endpoint) => (await import('./openai/client.js')).connectOpenai(endpoint),
};

/** Keys and base URLs come from `env` alone. A missing key fails the first request that needs it. */
export function connectModels(env: Environment): Complete {
  const providers: Partial<Record<ProviderName, Promise<Provider>>> = {};
  return async (request) => {
    const { provider, name } = readModelName(request.model);
    providers[provider] ??= LOADERS[provider](readEndpoint(provider, env));
    return streamResponse(await providers[provider], name, request);
  };
}

function readModelName(text: string): ModelName {
  try {
    return parseModelName(text);
  } catch (error) {
    throw new ModelError('invalid', (error as Error).message);
  }
}
