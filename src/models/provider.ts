import type { Endpoint } from './endpoint.js';
import type { ModelRequest, ModelResponse } from './model.js';
import type { ApiFailure } from './response/errors.js';

/** Builds one response from the events of its stream. */
export interface Assembler {
  /** Takes an event's parsed data. Error events never get here. */
  take(event: object): void;
  /** Undefined if the stream ended before the response did. `sawDone` is whether it sent `[DONE]`. */
  finish(sawDone: boolean): ModelResponse | undefined;
}

/** What differs between the APIs. Streaming, stalls, aborts and errors are the same for all. */
export interface Provider {
  endpoint: Endpoint;
  encode(model: string, request: ModelRequest): Buffer;
  post(body: Buffer, signal: AbortSignal): Promise<Response>;
  /** The server's answer in what `post` threw, or undefined if there was none. */
  failureIn(error: unknown): ApiFailure | undefined;
  assemble(request: ModelRequest): Assembler;
}

/** Settings for both SDKs. Retries and timeouts belong to the caller, whose timers are durable. */
export const CLIENT_OPTIONS = {
  maxRetries: 0,
  timeout: 2 ** 31 - 1,
  logLevel: 'off',
  // A redirect would carry the key and the transcript to a host that nobody named.
  fetchOptions: { redirect: 'manual' },
} as const;
