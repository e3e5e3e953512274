import { HoldfastError } from './error.js';
import { nodeWire } from './node-wire.js';
import { pause, randomKey } from './platform.js';
import { fetchWire, type Reply, type Wire } from './wire.js';

export const defaultWire: Wire =
  typeof globalThis.process?.getBuiltinModule === 'function' ? nodeWire : fetchWire;

export interface Endpoint {
  url: string;
  token: string;
}

export interface ClientOptions extends Endpoint {
  /**
   * Asked before each request for the service's address, which may have changed. Undefined means that it is away:
   * nothing is sent then, since whatever has its old port must not get the token.
   */
  relocate?: () => string | undefined;
  /** Told once each time that the service goes away while something is being waited for. */
  onAway?: () => void;
  /** Carries the requests, in place of Node's `http` or a browser's `fetch`. */
  wire?: Wire;
}

export interface Call {
  /** An object is sent as JSON. */
  query?: Record<string, string | number | boolean | Record<string, string> | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Shorter than proxies wait for an answer. */
export const LONG_POLL_MS = 25_000;
const RECONNECT_MS = 250;
const MOST_THROTTLED_TRIES = 10;

export class Transport {
  #url: string;
  #away = false;

  constructor(private readonly options: ClientOptions) {
    this.#url = options.url;
  }

  async json<T>(method: string, path: string, call: Call = {}): Promise<T> {
    return JSON.parse(await this.#read(await this.open(method, path, call))) as T;
  }

  /** Every item of a paged list. */
  async list<T>(path: string, field: string, query: Call['query'] = {}): Promise<T[]> {
    const items: T[] = [];
    let after: string | undefined;
    do {
      const page = await this.json<{ next?: string }>('GET', path, {
        query: { ...query, after, limit: 1000 },
      });
      items.push(...((page as Record<string, T[]>)[field] ?? []));
      after = page.next;
    } while (after !== undefined);
    return items;
  }

  /** Resolves to a successful response, whose body is still to be read. It waits out a rate limit. */
  async open(method: string, path: string, call: Call): Promise<Reply> {
    for (let tries = 1; ; tries++) {
      const response = await this.#send(method, path, call);
      if (response.status === 200) return response;
      const refusal = refusalOf(response.status, await this.#read(response));
      // After a lock-out the token would most likely be refused anyway.
      if (response.status !== 429 || refusal.code === 'locked_out' || tries === MOST_THROTTLED_TRIES)
        throw refusal;
      await pause((Number(response.header('retry-after')) || 1) * 1000, call.signal);
    }
  }

  async #send(method: string, path: string, { query = {}, body, signal, ...call }: Call): Promise<Reply> {
    const address = this.options.relocate ? this.options.relocate() : this.#url;
    if (address === undefined) throw this.unreachable(new Error('it is not running'));
    this.#url = address;
    const url = new URL(address.replace(/\/+$/, '') + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined)
        url.searchParams.set(name, typeof value === 'object' ? JSON.stringify(value) : String(value));
    const headers = {
      ...call.headers,
      authorization: `Bearer ${this.options.token}`,
      'content-type': 'application/json',
    };
    const request = { method, headers, signal, body: body === undefined ? undefined : JSON.stringify(body) };
    const response = await (this.options.wire ?? defaultWire)(url, request).catch((error: unknown) => {
      throw signal?.aborted ? signal.reason : this.unreachable(error);
    });
    this.#away = false;
    return response;
  }

  /** Sends a request under an Idempotency-Key, and sends it again if it may have arrived but its answer was lost. */
  keyed<T>(path: string, call: Call): Promise<T> {
    const headers = { 'idempotency-key': randomKey() };
    const send = (): Promise<T> => this.json('POST', path, { ...call, headers });
    return send().catch((error: unknown) => {
      if (!(error instanceof HoldfastError && error.mayHaveArrived)) throw error;
      return this.retryWhileAway(send, call.signal);
    });
  }

  /** Long-polls a turn, task or job until it is no longer running, through any restart of the service. */
  async waitForEnd<T extends { status: string }>(path: string, signal?: AbortSignal): Promise<T> {
    const poll = (): Promise<T> => this.json('GET', path, { query: { wait: LONG_POLL_MS }, signal });
    for (;;) {
      const view = await this.retryWhileAway(poll, signal);
      if (view.status !== 'running') return view;
    }
  }

  /** Repeats a harmless request for as long as the service is away. */
  async retryWhileAway<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        await this.recover(error, signal);
      }
    }
  }

  /** Pauses before another try if the service was unreachable, and throws any other error again. */
  async recover(error: unknown, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (!(error instanceof HoldfastError) || error.code !== 'unreachable') throw error;
    if (!this.#away) this.options.onAway?.();
    this.#away = true;
    await pause(RECONNECT_MS, signal);
  }

  unreachable(cause: unknown): HoldfastError {
    const { code, message, syscall } = cause as NodeJS.ErrnoException;
    // `fetch` does not say how far a request got.
    const wasCut =
      code === 'ECONNRESET' || syscall === 'read' || (code === undefined && cause instanceof TypeError);
    return new HoldfastError(
      'unreachable',
      `Cannot reach Holdfast at ${this.#url}: ${message}`,
      undefined,
      wasCut,
    );
  }

  async #read(response: Reply): Promise<string> {
    try {
      let text = '';
      for await (const chunk of response.text()) text += chunk;
      return text;
    } catch (error) {
      throw this.unreachable(error);
    }
  }
}

function refusalOf(status: number | undefined, text: string): HoldfastError {
  try {
    const { error } = JSON.parse(text) as { error: { code: string; message: string } };
    return new HoldfastError(error.code, error.message, status);
  } catch {
    // Not Holdfast's own answer: a proxy's, for one.
    const code = status !== undefined && status >= 502 ? 'unreachable' : 'unexpected';
    return new HoldfastError(
      code,
      `The server answered ${status}: ${text.slice(0, 200)}`,
      status,
      code === 'unreachable',
    );
  }
}

export function pathTo(collection: string, id: string, action?: string): string {
  return ['/v1', collection, encodeURIComponent(id), ...(action ? [action] : [])].join('/');
}
