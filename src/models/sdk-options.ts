import { LONGEST_TIMER_MS } from '../config/longest-timer.js';
import type { Link } from './provider.js';

/** What the SDKs take from `process.env` even when their options say otherwise. */
const AMBIENT = [
  'ANTHROPIC_CUSTOM_HEADERS',
  'OPENAI_CUSTOM_HEADERS',
  'ANTHROPIC_FOUNDRY_RESOURCE',
  'ANTHROPIC_FOUNDRY_API_KEY',
  'ANTHROPIC_VERTEX_BASE_URL',
  'ANTHROPIC_LOG',
  'OPENAI_LOG',
];

interface SdkOptions {
  baseURL: string;
  defaultHeaders: Record<string, string>;
  fetch: typeof fetch;
  maxRetries: 0;
  timeout: number;
  logLevel: 'off';
}

/** What Anthropic's and OpenAI's clients share. Retries and timeouts are left to Holdfast, whose timers are durable. */
export function sdkOptions({ endpoint, fetch }: Pick<Link, 'endpoint' | 'fetch'>): SdkOptions {
  const { url: baseURL, headers: defaultHeaders } = endpoint;
  return { baseURL, defaultHeaders, fetch, maxRetries: 0, timeout: LONGEST_TIMER_MS, logLevel: 'off' };
}

/** Makes a client that takes nothing from this process's variables, which may be for another address than its own. */
export function isolated<Client>(create: () => Client): Client {
  const hidden = AMBIENT.flatMap((name) => (name in process.env ? [[name, process.env[name]] as const] : []));
  for (const [name] of hidden) delete process.env[name];
  try {
    return create();
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}
