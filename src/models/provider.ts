import type { Traits } from './catalog/families.js';
import type { Endpoint } from './endpoint.js';
import type { ModelRequest, ModelResponse } from './model.js';

/** What an SDK is given for one request. Its `fetch` knows the proxy, watches for stalls and reports failures. */
export interface Link {
  endpoint: Endpoint;
  fetch: typeof fetch;
  /** As `fetch`, but it sends these bytes in place of the body that it is given. */
  fetchWith(body: readonly Uint8Array[]): typeof fetch;
  signal: AbortSignal;
}

/** Builds one response from the events of its stream. */
export interface Assembler {
  take(event: object): void;
  /** Undefined if the stream ended before the response did. `sawDone` is whether it sent `[DONE]`. */
  finish(sawDone: boolean): ModelResponse | undefined;
}

export interface Streaming {
  events: AsyncIterable<object>;
  assembler: Assembler;
}

export interface ListedModel extends Traits {
  name: string;
}

/** What differs between the SDKs. Stalls, aborts and errors are the same for all, and retries are the caller's. */
export interface Provider {
  /** `name` is the model's, without the provider. */
  stream(link: Link, name: string, request: ModelRequest): Promise<Streaming>;
  /** Absent where the API has no listing. */
  list?(link: Link): Promise<ListedModel[]>;
}
