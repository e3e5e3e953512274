// The connection for one model request. The SDKs differ in how they time out and what they keep of a failure, so both are
// handled below them, in the `fetch` that they are given.
import type { Readable } from 'node:stream';
import { InputError } from '../../errors/input-error.js';
import { send, type Sending } from '../../network/send.js';
import { parseObject } from '../../text/json.js';
import type { Endpoint } from '../endpoint.js';
import { ModelError } from '../model.js';
import type { Link } from '../provider.js';
import { toModelError } from '../response/errors.js';

/** Enough of a body to tell what it is, or to hold an error. */
const MOST_KEPT_BYTES = 64 * 1024;
const DONE = '[DONE]';
const WITHOUT_BODY = new Set([204, 205]);

export class WatchedLink implements Link {
  /** The host that was asked, which an SDK may have chosen itself. */
  host: string;
  readonly #controller = new AbortController();
  readonly #stall: NodeJS.Timeout;
  readonly #abort = (): void => this.#controller.abort(this.outer?.reason);
  #refusal: ModelError | undefined;
  #start: Uint8Array | undefined;
  #end: Uint8Array = new Uint8Array();

  constructor(
    readonly endpoint: Endpoint,
    stallMs: number,
    private readonly outer?: AbortSignal,
  ) {
    this.host = new URL(endpoint.url).host;
    this.#stall = setTimeout(() => {
      this.#controller.abort(new ModelError('transient', `${this.host} sent nothing for ${stallMs} ms`));
    }, stallMs);
    outer?.addEventListener('abort', this.#abort);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** The first bytes of a successful answer. */
  get start(): string {
    return new TextDecoder().decode(this.#start);
  }

  /** The SDKs swallow the mark with which Chat Completions ends a stream. */
  get sawDone(): boolean {
    return Buffer.from(this.#end).includes(DONE);
  }

  readonly fetch: typeof fetch = async (input, init = {}) => {
    if (!(input instanceof Request) && typeof init.body === 'string')
      return this.fetchWith([Buffer.from(init.body)])(input, init);
    const request = new Request(input, init);
    const { method, headers } = request;
    const body = [new Uint8Array(await request.arrayBuffer())];
    return this.#send(new URL(request.url), { method, headers, body, signal: init.signal ?? this.signal });
  };

  fetchWith(body: readonly Uint8Array[]): typeof fetch {
    return (url, { method = 'GET', headers, signal } = {}) =>
      this.#send(new URL(url as string | URL), { method, headers: new Headers(headers), body, signal });
  }

  /** No redirect is followed, since it would carry the key and the transcript to a host that nobody named. */
  async #send(url: URL, sending: Sending): Promise<Response> {
    this.host = url.host;
    const { statusCode: status, statusText, body, ...answer } = await send(this.endpoint.env, url, sending);
    const headers = new Headers(
      Object.entries(answer.headers).map(([name, value]) => [name, String(value)] as [string, string]),
    );
    if (status < 300)
      return new Response(WITHOUT_BODY.has(status) ? null : this.#watch(body), { status, headers });
    const said = await readStart(body);
    this.#refusal = toModelError({ status, body: said || statusText, headers }, this.endpoint, this.host);
    throw this.#refusal;
  }

  // Pings count, since they are the only sign of life while a model thinks.
  #watch(body: Readable): ReadableStream<Uint8Array> {
    const chunks: AsyncIterator<Buffer, undefined> = body[Symbol.asyncIterator]();
    return new ReadableStream({
      pull: async (stream) => {
        const { value: bytes } = await chunks.next();
        if (!bytes) return stream.close();
        this.#stall.refresh();
        this.#start ??= bytes.subarray(0, MOST_KEPT_BYTES);
        this.#end = Buffer.concat([this.#end, bytes.subarray(-32)]).subarray(-32);
        stream.enqueue(bytes);
      },
      cancel: () => void body.on('error', () => undefined).destroy(),
    });
  }

  /** What an SDK's error means for the caller: a ModelError, or the reason for an abort. */
  explain(error: unknown): unknown {
    if (this.signal.aborted) return this.signal.reason;
    if (this.#refusal) return this.#refusal;
    let cause = error;
    while (cause instanceof Error && !(cause instanceof ModelError) && cause.cause) cause = cause.cause;
    if (cause instanceof ModelError) return cause;
    if (cause instanceof InputError) return new ModelError('invalid', cause.message);
    if (cause instanceof SyntaxError)
      return new ModelError('transient', `${this.host} sent an event that is not JSON`);
    const { message = '', code, error: sent } = cause as Partial<NodeJS.ErrnoException> & { error?: unknown };
    // An error within a stream. Google's SDK keeps it only as the end of a message.
    const body = sent ?? parseObject(message.slice(message.indexOf('{')));
    if (body) return toModelError({ body }, this.endpoint, this.host);
    return new ModelError('transient', `The connection to ${this.host} failed: ${message || code}`);
  }

  close(): void {
    clearTimeout(this.#stall);
    this.outer?.removeEventListener('abort', this.#abort);
  }

  /** Hangs up on a response that is not read to its end. */
  hangUp(): void {
    this.#controller.abort();
  }
}

async function readStart(body: AsyncIterable<Buffer>): Promise<string> {
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of body) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MOST_KEPT_BYTES) break;
    }
  } catch {
    // The status still says what is wrong, as when a server hangs up on a request that is too large.
  }
  return bytes.toString();
}
