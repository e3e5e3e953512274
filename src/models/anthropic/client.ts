import { Anthropic } from '@anthropic-ai/sdk';
import { LRUCache } from 'lru-cache';
import { EFFORTS } from '../../config/options/model-names.js';
import type { Endpoint } from '../endpoint.js';
import type { Link, ListedModel, Provider } from '../provider.js';
import { encodeBody } from '../request/body.js';
import { isolated, sdkOptions } from '../sdk-options.js';
import { writeMessagesRequest } from './request.js';
import { assembleMessage } from './response.js';

interface MessagesClient {
  messages: Pick<Anthropic.Messages, 'create'>;
}

/** Holdfast watches for stalls and writes spans itself, in the same way for every provider. */
const OWN_MONITORING = { streamIdleTimeout: null, openTelemetry: false } as const;

export function clientOptions(
  link: Pick<Link, 'endpoint' | 'fetch'>,
): ReturnType<typeof sdkOptions> & typeof OWN_MONITORING {
  return { ...sdkOptions(link), ...OWN_MONITORING };
}

/** Claude speaks the same API on every cloud. Only the client differs, which may rewrite or sign the body. */
export function streamWith(connect: (link: Link, name: string) => MessagesClient): Provider['stream'] {
  return async (link, name, request) => {
    const client = isolated(() => connect(link, name));
    const events = await client.messages.create(writeMessagesRequest(name, request), { signal: link.signal });
    return { events, assembler: assembleMessage(request) };
  };
}

/** A request's own `fetch`, which the SDK passes on among its options. */
type Routed = RequestInit & { through: typeof fetch };

/** To make a client costs as much as a request does, so requests with the same address and credentials share one. */
const clients = new LRUCache<string, Anthropic, Endpoint>({
  max: 64,
  memoMethod: (_key, _stale, { context }) => isolated(() => connect(context)),
});

function clientOf(endpoint: Endpoint): Anthropic {
  const { url, key, keyVariable, headers, official } = endpoint;
  return clients.memo(JSON.stringify([url, key, keyVariable, headers, official]), { context: endpoint });
}

function optionsOf({ signal }: Link, through: typeof fetch): Anthropic.RequestOptions {
  return { signal, fetchOptions: { through } as Anthropic.RequestOptions['fetchOptions'] };
}

function connect(endpoint: Endpoint): Anthropic {
  const { key, keyVariable, headers, official } = endpoint;
  // A gateway may want a key in either header. An auth token goes only in `Authorization`.
  const needsKeyHeader = key !== undefined && !official && keyVariable !== 'ANTHROPIC_AUTH_TOKEN';
  return new Anthropic({
    ...clientOptions({ endpoint, fetch: (url, init) => (init as Routed).through(url, init) }),
    apiKey: key ?? 'none',
    defaultHeaders: {
      ...(needsKeyHeader && { 'x-api-key': key }),
      ...(key === undefined && { authorization: null }),
      ...headers,
    },
  });
}

export const provider: Provider = {
  async stream(link, name, request) {
    const { outline, parts } = encodeBody(writeMessagesRequest(name, request));
    const events = await clientOf(link.endpoint).messages.create(
      outline,
      optionsOf(link, link.fetchWith(parts)),
    );
    return { events, assembler: assembleMessage(request) };
  },
  async list(link) {
    const page = await clientOf(link.endpoint).models.list({ limit: 1000 }, optionsOf(link, link.fetch));
    return page.data.map(describe);
  },
};

/** A gateway's listing may have nothing but names. */
function describe({ id, max_input_tokens, max_tokens, capabilities }: Anthropic.ModelInfo): ListedModel {
  const types = capabilities?.thinking?.types;
  const modes = { off: types?.disabled, adaptive: types?.adaptive, budget: types?.enabled };
  return {
    name: id,
    window: max_input_tokens ?? undefined,
    outputLimit: max_tokens ?? undefined,
    thinking: types && (['off', 'adaptive', 'budget'] as const).filter((mode) => modes[mode]?.supported),
    efforts: capabilities?.effort && EFFORTS.filter((level) => capabilities.effort[level]?.supported),
  };
}
