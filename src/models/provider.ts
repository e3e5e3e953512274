import type { OutgoingHttpHeaders } from 'node:http';
import type { Endpoint } from './endpoint.js';
import type { ModelRequest, ModelResponse } from './model.js';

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
  /** Follows the endpoint's URL. */
  path: string;
  headers: OutgoingHttpHeaders;
  /** The request's body, in pieces. */
  encode(model: string, request: ModelRequest): Buffer[];
  assemble(request: ModelRequest): Assembler;
}
