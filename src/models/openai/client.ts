import type { Endpoint } from '../endpoint.js';
import type { Provider } from '../provider.js';
import { createEncoder } from './request.js';
import { assembleCompletion } from './response.js';

export function connectOpenai(endpoint: Endpoint): Provider {
  return {
    endpoint,
    path: '/chat/completions',
    headers: endpoint.key ? { authorization: `Bearer ${endpoint.key}` } : {},
    encode: createEncoder(endpoint.official),
    assemble: assembleCompletion,
  };
}
