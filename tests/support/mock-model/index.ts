// A loopback server that speaks Anthropic Messages and OpenAI Chat Completions, and refuses what they refuse.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { anthropic } from './anthropic.js';
import { parseJson } from './checks.js';
import { openai } from './openai.js';
import { playAnswer, playFailure } from './play.js';
import { MOCK_KEY, type Protocol, reject, Rejection } from './protocol.js';
import type { Answer, MockOptions, MockRequest, MockUsage, Reply, Script } from './script.js';

export type * from './script.js';

export interface MockModel {
  url: string;
  /** Points both providers at the mock. */
  env: Record<'ANTHROPIC_BASE_URL' | 'ANTHROPIC_API_KEY' | 'OPENAI_BASE_URL' | 'OPENAI_API_KEY', string>;
  /** Every request that was accepted. */
  requests: MockRequest[];
  /** Why each of the others was refused. A script that throws or runs out is reported here too. */
  rejections: string[];
  close(): Promise<void>;
}

const MAX_BYTES = 32 * 1024 * 1024;
const PROTOCOLS: Record<string, Protocol> = {
  '/v1/messages': anthropic,
  '/v1/chat/completions': openai,
};

export async function startMockModel(script: Script, options: MockOptions = {}): Promise<MockModel> {
  const requests: MockRequest[] = [];
  const rejections: string[] = [];

  async function serve(
    incoming: IncomingMessage,
    response: ServerResponse,
    protocol: Protocol,
  ): Promise<void> {
    const bytes = await readBody(incoming);
    if (!options.keyless) protocol.checkKey(incoming.headers);
    const body = parseJson(bytes.toString()) as MockRequest['body'];
    const accepted = protocol.accept(body);
    const tokens = countTokens(bytes.length);
    if (options.contextWindow && tokens > options.contextWindow)
      throw new Rejection(protocol.tooLong(tokens, options.contextWindow));
    const request = { ...accepted.request, headers: incoming.headers, body };
    if (options.keepRequests !== false) requests.push(request);
    const reply = await replyTo(script, request);
    if ('status' in reply) return playFailure(response, protocol, reply);
    await playAnswer(response, protocol, reply, accepted.render(reply, usageOf(reply, tokens)));
  }

  const server = createServer({ keepAliveTimeout: 600_000 }, (incoming, response) => {
    const protocol = PROTOCOLS[incoming.url?.split('?')[0] ?? ''];
    const refuse = (error: unknown): void => {
      // A client that died while sending has asked for nothing.
      if (protocol && !incoming.complete) return;
      const failure =
        error instanceof Rejection
          ? error.failure
          : { status: 400, message: `The mock's script failed: ${String(error)}` };
      rejections.push(`${failure.status} ${failure.message}`);
      if (response.headersSent) response.destroy();
      else playFailure(response, protocol ?? anthropic, failure);
    };
    if (protocol) serve(incoming, response, protocol).catch(refuse);
    else refuse(new Rejection({ status: 404, message: `Not found: ${incoming.url}` }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: MOCK_KEY,
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: MOCK_KEY,
    },
    requests,
    rejections,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function readBody(incoming: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await once(
    incoming.on('data', (chunk: Buffer) => chunks.push(chunk)),
    'end',
  );
  const bytes = Buffer.concat(chunks);
  if (bytes.length > MAX_BYTES)
    throw new Rejection({ status: 413, message: 'Request exceeds the maximum size' });
  return bytes;
}

async function replyTo(script: Script, request: MockRequest): Promise<Reply> {
  if (typeof script === 'function') return script(request);
  return script[request.step] ?? reject(`The mock's script has no reply for step ${request.step}`);
}

function countTokens(bytes: number): number {
  return Math.ceil(bytes / 4);
}

function usageOf({ text, thinking, calls, usage }: Answer, inputTokens: number): MockUsage {
  const outputTokens = countTokens(JSON.stringify([text, thinking, calls]).length);
  return { inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: 0, ...usage };
}
