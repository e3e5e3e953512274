// OpenAI, Azure OpenAI, and every server that is compatible with one of their two APIs.
import { OpenAI } from 'openai';
import type { Endpoint } from '../endpoint.js';
import type { Link, ListedModel, Provider } from '../provider.js';
import { encodeBody } from '../request/body.js';
import { isolated, sdkOptions } from '../sdk-options.js';
import { read } from '../sources.js';
import { asCount } from '../tokens.js';
import { writeChatRequest } from './chat/request.js';
import { assembleCompletion } from './chat/response.js';
import { writeResponsesRequest } from './responses/request.js';
import { assembleResponse } from './responses/response.js';

/** From GPT-5.4 on, a model cannot both think and call tools on Chat Completions. Some never spoke it. */
const NEEDS_RESPONSES = /^(gpt-(5\.([4-9]|\d\d)|[6-9]|[1-24-9]\d)|(gpt-5|o\d).*-(codex|pro)\b|codex-)/;

/** What vLLM, Groq, OpenRouter and Mistral add to an entry of their listing. */
const WINDOW_FIELDS = ['max_model_len', 'context_window', 'context_length', 'max_context_length'];

export function apiOf({ api, official }: Endpoint, name: string): 'chat' | 'responses' {
  return api ?? (official || NEEDS_RESPONSES.test(name) ? 'responses' : 'chat');
}

export const provider: Provider = {
  async stream(link, name, request) {
    const { endpoint, signal } = link;
    const sending = (parts: Uint8Array[]): Promise<OpenAI> =>
      connect({ endpoint, fetch: link.fetchWith(parts) });
    if (apiOf(endpoint, name) === 'responses') {
      const { outline, parts } = encodeBody(writeResponsesRequest(name, request));
      const events = await (await sending(parts)).responses.create(outline, { signal });
      return { events, assembler: assembleResponse(request) };
    }
    const { outline, parts } = encodeBody(writeChatRequest(endpoint, name, request));
    const events = await (await sending(parts)).chat.completions.create(outline, { signal });
    return { events, assembler: assembleCompletion(request) };
  },
  async list(link) {
    const page = await (await connect(link)).models.list({ signal: link.signal });
    return page.data.map((model) => describe({ ...model }));
  },
};

async function connect(link: Pick<Link, 'endpoint' | 'fetch'>): Promise<OpenAI> {
  const { endpoint } = link;
  const account = endpoint.provider === 'openai' ? endpoint.env : {};
  const credential = await credentialOf(endpoint);
  return isolated(
    () =>
      new OpenAI({
        ...sdkOptions(link),
        // The SDK insists on a key, but sends what the headers say.
        apiKey: 'none',
        adminAPIKey: null,
        organization: read(account, 'OPENAI_ORG_ID') ?? null,
        project: read(account, 'OPENAI_PROJECT_ID') ?? null,
        defaultHeaders: { authorization: null, ...credential, ...endpoint.headers },
      }),
  );
}

async function credentialOf(endpoint: Endpoint): Promise<Record<string, string>> {
  const { client, key, keyVariable } = endpoint;
  if (key)
    return keyVariable === 'AZURE_OPENAI_API_KEY' ? { 'api-key': key } : { authorization: `Bearer ${key}` };
  if (client !== 'azure') return {};
  return { authorization: `Bearer ${await (await import('../entra.js')).entraToken(endpoint)}` };
}

function describe(model: Record<string, unknown>): ListedModel {
  return {
    name: String(model.id),
    window: WINDOW_FIELDS.map((field) => asCount(model[field])).find(Boolean),
    outputLimit: asCount(model.max_completion_tokens) || undefined,
  };
}
