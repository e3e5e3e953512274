import { BEARER_VARIABLE, type Endpoint } from '../endpoint.js';
import type { Provider } from '../provider.js';
import { createEncoder } from './request.js';
import { assembleMessage } from './response.js';

/** The version that the SDK's types describe. A test holds the two together. */
const API_VERSION = '2026-10-21';

export function connectAnthropic(endpoint: Endpoint): Provider {
  const { key, keyVariable } = endpoint;
  const credential =
    keyVariable === BEARER_VARIABLE ? { authorization: `Bearer ${key}` } : { 'x-api-key': key };
  return {
    endpoint,
    path: '/v1/messages',
    headers: { 'anthropic-version': API_VERSION, ...credential },
    encode: createEncoder(),
    assemble: assembleMessage,
  };
}
