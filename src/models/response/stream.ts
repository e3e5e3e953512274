import type { IncomingMessage } from 'node:http';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Endpoint } from '../endpoint.js';
import { parseObject } from '../json.js';
import { ModelError, type ModelRequest, type ModelResponse } from '../model.js';
import type { Assembler, Provider } from '../provider.js';
import { post } from '../request/post.js';
import { toModelError } from './errors.js';

/** A model may think, or a local server load its weights, for minutes before the first byte. */
const DEFAULT_STALL_MS = 300_000;

export async function streamResponse(
  provider: Provider,
  model: string,
  request: ModelRequest,
): Promise<ModelResponse> {
  const { signal, stallMs = DEFAULT_STALL_MS } = request;
  signal?.throwIfAborted();
  const body = provider.encode(model, request);
  const controller = new AbortController();
  const abort = (): void => controller.abort(signal?.reason);
  const stall = setTimeout(() => {
    const message = `${provider.endpoint.host} sent nothing for ${stallMs} ms`;
    controller.abort(new ModelError('transient', message));
  }, stallMs);
  signal?.addEventListener('abort', abort);
  try {
    const response = await send(provider, body, controller.signal);
    return await read(response, provider.assemble(request), provider.endpoint, stall);
  } catch (error) {
    controller.signal.throwIfAborted();
    controller.abort();
    throw error;
  } finally {
    clearTimeout(stall);
    signal?.removeEventListener('abort', abort);
  }
}

async function send(provider: Provider, body: Buffer[], signal: AbortSignal): Promise<IncomingMessage> {
  const { endpoint } = provider;
  const response = await post(provider, body, signal).catch((error: unknown) => {
    throw lost(error, endpoint);
  });
  const { statusCode: status = 0, statusMessage, headers } = response;
  if (status >= 200 && status < 300) return response;
  let said = '';
  try {
    for await (const text of readText(response, endpoint)) said += text;
  } catch {
    // The status still says what is wrong, as when a server hangs up on a request that is too large.
  }
  throw toModelError({ status, body: parseObject(said) ?? (said || statusMessage), headers }, endpoint);
}

// Pings count, since they are the only sign of life while a model thinks.
async function read(
  response: IncomingMessage,
  assembler: Assembler,
  endpoint: Endpoint,
  stall: NodeJS.Timeout,
): Promise<ModelResponse> {
  let sawDone = false;
  const parser = createParser({
    onEvent(event) {
      if (event.data.startsWith('[DONE]')) sawDone = true;
      else if (event.data.trim() && !sawDone) take(assembler, parseEvent(event, endpoint), endpoint);
    },
  });
  let start = '';
  for await (const text of readText(response, endpoint)) {
    stall.refresh();
    start ||= text;
    parser.feed(text);
  }
  return assembler.finish(sawDone) ?? failUnfinished(start, endpoint);
}

/** Events are not checked against a schema, so one that lacks a field shows only here. */
function take(assembler: Assembler, event: object, { host }: Endpoint): void {
  try {
    assembler.take(event);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new ModelError('transient', `${host} sent an event of the wrong shape: ${error.message}`);
  }
}

async function* readText(response: IncomingMessage, endpoint: Endpoint): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  try {
    for await (const bytes of response) yield decoder.decode(bytes, { stream: true });
  } catch (error) {
    throw lost(error, endpoint);
  }
}

function parseEvent({ event, data }: EventSourceMessage, endpoint: Endpoint): object {
  const body = parseObject(data);
  if (event === 'error' || body?.error || body?.object === 'error')
    throw toModelError({ body: body ?? data }, endpoint);
  if (body) return body;
  if (event === 'ping') return {};
  throw new ModelError('transient', `${endpoint.host} sent an event that is not JSON`);
}

function failUnfinished(start: string, endpoint: Endpoint): never {
  const body = parseObject(start);
  if (body?.error) throw toModelError({ body }, endpoint);
  if (body || /^\s*</.test(start)) {
    const advice = `Check that ${endpoint.urlVariable} names a model API that can stream.`;
    throw new ModelError('invalid', `${endpoint.host} did not answer with a stream. ${advice}`);
  }
  throw new ModelError('transient', `The stream from ${endpoint.host} ended before the response did`);
}

function lost(error: unknown, endpoint: Endpoint): ModelError {
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  const { message, code } = cause as NodeJS.ErrnoException;
  return new ModelError('transient', `The connection to ${endpoint.host} failed: ${message || code}`);
}
