import { Anthropic, APIError, type ClientOptions } from '@anthropic-ai/sdk';
import { BEARER_VARIABLE, type Endpoint } from '../endpoint.js';
import { CLIENT_OPTIONS, type Provider } from '../provider.js';
import { createEncoder } from './request.js';
import { assembleMessage } from './response.js';

class Client extends Anthropic {
  constructor({ url, key, keyVariable }: Endpoint) {
    const credential = keyVariable === BEARER_VARIABLE ? { authToken: key } : { apiKey: key };
    super({ ...CLIENT_OPTIONS, ...credential, baseURL: url, webhookKey: null, openTelemetry: false });
    // The SDK fills these from process.env, and they could replace the key.
    (this as unknown as { _options: ClientOptions })._options.defaultHeaders = undefined;
  }
}

export function connectAnthropic(endpoint: Endpoint): Provider {
  const client = new Client(endpoint);
  const headers = { 'content-type': 'application/json' };
  return {
    endpoint,
    encode: createEncoder(),
    post: (body, signal) => client.post('/v1/messages', { body, headers, signal, stream: true }).asResponse(),
    failureIn: (error) =>
      error instanceof APIError && error.status
        ? { status: error.status, body: error.error ?? error.message, headers: error.headers }
        : undefined,
    assemble: assembleMessage,
  };
}
