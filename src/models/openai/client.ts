import { APIError, OpenAI } from 'openai';
import type { Endpoint } from '../endpoint.js';
import { CLIENT_OPTIONS, type Provider } from '../provider.js';
import { createEncoder } from './request.js';
import { assembleCompletion } from './response.js';

class Client extends OpenAI {
  constructor({ url, key }: Endpoint) {
    super({
      ...CLIENT_OPTIONS,
      baseURL: url,
      // The SDK insists on a key, even where its header is taken out below.
      apiKey: key ?? 'none',
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
    });
    // The SDK fills these from process.env, and they could replace the key.
    this._options.defaultHeaders = key ? undefined : { authorization: null };
  }

  /** Keeps the whole body. The SDK keeps only its `error` field, which some compatible servers lack. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, body, text, headers);
  }
}

export function connectOpenai(endpoint: Endpoint): Provider {
  const client = new Client(endpoint);
  const headers = { 'content-type': 'application/json' };
  return {
    endpoint,
    encode: createEncoder(endpoint.official),
    post: (body, signal) =>
      client.post('/chat/completions', { body, headers, signal, stream: true }).asResponse(),
    failureIn: (error) =>
      error instanceof APIError && error.status
        ? { status: error.status, body: error.error ?? error.message, headers: error.headers }
        : undefined,
    assemble: assembleCompletion,
  };
}
