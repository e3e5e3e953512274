import { checkAnthropicRules } from './anthropic-rules.js';
import { type AnthropicBlock, type AnthropicBody, anthropicBody } from './anthropic-shape.js';
import { anthropicEvent, renderAnthropic } from './anthropic-stream.js';
import { parseShape } from './checks.js';
import { type Accepted, MOCK_KEY, type Protocol, randomId, Rejection } from './protocol.js';

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

function textIn(content: string | AnthropicBlock[] = []): string {
  if (typeof content === 'string') return content;
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}

function summarize(body: AnthropicBody): Accepted['request'] {
  const { messages } = body;
  const tail = messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap((message): AnthropicBlock[] => message.content);
  return {
    provider: 'anthropic',
    model: body.model,
    system: textIn(body.system),
    tools: body.tool_choice?.type === 'none' ? [] : (body.tools?.map((tool) => tool.name) ?? []),
    maxTokens: body.max_tokens,
    step: messages.filter(({ role }) => role === 'assistant').length,
    prompt: textIn(messages[0]?.content),
    lastText: textIn(tail),
    lastResults: tail
      .filter((block) => block.type === 'tool_result')
      .map((block) => ({
        id: block.tool_use_id,
        text: textIn(block.content),
        isError: block.is_error ?? false,
      })),
  };
}

export const anthropic: Protocol = {
  checkKey(headers) {
    if (headers['x-api-key'] !== MOCK_KEY && headers.authorization !== `Bearer ${MOCK_KEY}`)
      throw new Rejection({ status: 401, message: 'invalid x-api-key' });
  },
  accept(raw) {
    const body = parseShape(anthropicBody, raw);
    checkAnthropicRules(body);
    return {
      request: summarize(body),
      render: (answer, usage) => renderAnthropic(body, answer, usage),
    };
  },
  tooLong: (tokens, window) => ({
    status: 400,
    message: `prompt is too long: ${tokens} tokens > ${window} maximum`,
  }),
  errorBody({ status, type = ERROR_TYPES[status] ?? 'api_error', message = type, code }) {
    const details = code === undefined ? undefined : { error_code: code };
    return { type: 'error', error: { type, message, details }, request_id: randomId('req') };
  },
  errorFrame: (type, message) => anthropicEvent('error', { error: { type, message } }),
};
