import type { Environment } from '../config/home.js';
import { ModelError } from './model.js';
import type { ProviderName } from './model-name.js';

export interface Endpoint {
  url: string;
  host: string;
  urlVariable: string;
  /** Whether it is the provider's own API, and not a gateway or a compatible server. */
  official: boolean;
  /** Absent for a local server that asks for none. */
  key?: string;
  keyVariable: string;
}

export const BEARER_VARIABLE = 'ANTHROPIC_AUTH_TOKEN';

const SOURCES = {
  anthropic: {
    urlVariable: 'ANTHROPIC_BASE_URL',
    officialUrl: 'https://api.anthropic.com',
    keyVariables: ['ANTHROPIC_API_KEY', BEARER_VARIABLE],
  },
  openai: {
    urlVariable: 'OPENAI_BASE_URL',
    officialUrl: 'https://api.openai.com/v1',
    keyVariables: ['OPENAI_API_KEY'],
  },
} as const;

export function adviseOn(variable: string): string {
  return `The worker reads ${variable} from its own environment: set it, then run \`holdfast up --restart\`.`;
}

export function readEndpoint(provider: ProviderName, env: Environment): Endpoint {
  const { urlVariable, officialUrl, keyVariables } = SOURCES[provider];
  const url = env[urlVariable]?.trim() || officialUrl;
  const { host } = parseUrl(url, urlVariable);
  const official = host === new URL(officialUrl).host;
  const keyVariable = keyVariables.find((name) => env[name]?.trim()) ?? keyVariables[0];
  const key = env[keyVariable]?.trim() || undefined;
  if (!key && (official || provider === 'anthropic'))
    throw new ModelError('auth', `${keyVariable} is not set. ${adviseOn(keyVariable)}`);
  if (key && /[^ -~]/.test(key)) {
    const problem = `${keyVariable} holds a line break or another character that no key has.`;
    throw new ModelError('auth', `${problem} ${adviseOn(keyVariable)}`);
  }
  return { url, host, urlVariable, official, key, keyVariable };
}

function parseUrl(text: string, variable: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  // The value is not repeated, as it may hold a password.
  const problem = `${variable} must be an http:// or https:// URL with no user name or password.`;
  throw new ModelError('invalid', `${problem} ${adviseOn(variable)}`);
}
