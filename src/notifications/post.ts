// One POST of JSON. Plain node:http, which follows no redirect and, unlike `fetch`, puts no URL in its errors.
import { request as requestHttp, type IncomingMessage } from 'node:http';
import { request as requestHttps } from 'node:https';
import { InputError } from '../errors/input-error.js';
import { readRetryAfter } from '../models/response/errors.js';
import { proxyAgentFor } from '../network/agent.js';
import { ProxyError } from '../network/dial.mjs';

export type Outcome =
  | { kind: 'delivered' }
  | { kind: 'gone'; error: string }
  | { kind: 'failed'; error: string; retryAfterMs?: number };

const MOST_BYTES_READ = 256;

/** No error holds the URL or anything that the receiver may have copied from it. */
export async function post(
  address: string,
  body: string,
  timeoutMs: number,
  moreHeaders: Record<string, string> = {},
): Promise<Outcome> {
  const headers = { 'content-type': 'application/json', 'user-agent': 'Holdfast', ...moreHeaders };
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const url = new URL(address);
    const request = url.protocol === 'https:' ? requestHttps : requestHttp;
    const agent = proxyAgentFor(url, process.env, { signal });
    return await judge(
      await new Promise<IncomingMessage>((resolve, reject) => {
        request(url, { method: 'POST', headers, signal, agent }, resolve).on('error', reject).end(body);
      }),
    );
  } catch (error) {
    const text = signal.aborted ? `No answer within ${timeoutMs} ms` : explain(error);
    return { kind: 'failed', error: text };
  }
}

function explain(error: unknown): string {
  // These name the proxy, and at most the receiver's host.
  if (error instanceof ProxyError || error instanceof InputError)
    return `The request failed: ${error.message}`;
  return `The request failed (${(error as NodeJS.ErrnoException).code ?? 'unknown'})`;
}

async function judge(response: IncomingMessage): Promise<Outcome> {
  const status = response.statusCode ?? 0;
  if (status >= 200 && status < 300) {
    // Reading to the end frees the connection for the next one. The deadline still holds.
    response.on('error', () => undefined).resume();
    return { kind: 'delivered' };
  }
  const word = await wordIn(response).catch(() => undefined);
  const detail = status >= 300 && status < 400 ? 'redirects are not followed' : word;
  const error = `HTTP ${status}${detail ? ` (${detail})` : ''}`;
  if (status === 410) return { kind: 'gone', error };
  const retryAfterMs = readRetryAfter({ 'retry-after': response.headers['retry-after'] });
  return { kind: 'failed', error, retryAfterMs };
}

/** Slack explains a refusal in one word, such as `invalid_blocks`. Any other body may repeat the URL. */
async function wordIn(response: IncomingMessage): Promise<string | undefined> {
  let text = '';
  for await (const chunk of response) {
    text += String(chunk);
    if (text.length > MOST_BYTES_READ) return undefined;
  }
  return /^[a-z]{1,20}(_[a-z]{1,20}){1,5}$/.exec(text.trim())?.[0];
}
