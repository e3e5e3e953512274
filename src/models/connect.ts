import type { Environment } from '../config/home.js';
import { connectAnthropic } from './anthropic/client.js';
import { type Endpoint, readEndpoint } from './endpoint.js';
import { type Complete, ModelError } from './model.js';
import { type ModelName, parseModelName, type ProviderName } from './model-name.js';
import { connectOpenai } from './openai/client.js';
import type { Provider } from './provider.js';
import { streamResponse } from './response/stream.js';

const CONNECTORS: Record<ProviderName, (endpoint: Endpoint) => Provider> = {
  anthropic: connectAnthropic,
  openai: connectOpenai,
};

/** Keys and base URLs come from `env` alone. A missing key fails the first request that needs it. */
export function connectModels(env: Environment): Complete {
  const providers: Partial<Record<ProviderName, Provider>> = {};
  return async (request) => {
    const { provider, name } = readModelName(request.model);
    providers[provider] ??= CONNECTORS[provider](readEndpoint(provider, env));
    return streamResponse(providers[provider], name, request);
  };
}

function readModelName(text: string): ModelName {
  try {
    return parseModelName(text);
  } catch (error) {
    throw new ModelError('invalid', (error as Error).message);
  }
}
