import { checkImage, checkTools, parseShape } from './checks.js';
import { type OpenaiBody, openaiBody, type OpenaiMessage } from './openai-shape.js';
import { openaiEvent, renderOpenai } from './openai-stream.js';
import { type Accepted, MOCK_KEY, type Protocol, reject, Rejection } from './protocol.js';

function checkPairing(messages: OpenaiMessage[]): void {
  const open = new Set<string>();
  for (const [index, message] of messages.entries()) {
    if (message.role === 'tool') {
      if (open.delete(message.tool_call_id)) continue;
      reject(`messages.${index}: role 'tool' must respond to a preceding message's 'tool_calls'`);
    }
    if (open.size > 0) break;
    if (message.role !== 'assistant') continue;
    if (!message.content && !message.tool_calls)
      reject(`messages.${index}: an assistant message needs 'content' or 'tool_calls'`);
    for (const { id } of message.tool_calls ?? []) {
      if (open.has(id)) reject(`messages.${index}: duplicate tool_call_id ${id}`);
      open.add(id);
    }
  }
  if (open.size > 0) reject(`These tool_call_ids did not have response messages: ${[...open].join(', ')}`);
}

function checkContent(message: OpenaiMessage, index: number): void {
  // vLLM and llama.cpp parse earlier arguments to fill their chat templates.
  for (const call of (message.role === 'assistant' && message.tool_calls) || []) {
    if (!call.function.arguments.trimStart().startsWith('{'))
      reject(`messages.${index}: 'arguments' must be a JSON object`);
  }
  for (const part of Array.isArray(message.content) ? message.content : []) {
    if (part.type !== 'image_url') continue;
    const [head = '', data = ''] = part.image_url.url.split(';base64,');
    checkImage(`messages.${index}`, head.replace(/^data:/, ''), data);
  }
}

function textIn(messages: OpenaiMessage[]): string {
  return messages
    .flatMap(({ content }) =>
      Array.isArray(content)
        ? content.flatMap((part) => (part.type === 'text' ? [part.text] : []))
        : [content],
    )
    .join('\n');
}

function summarize(body: OpenaiBody): Accepted['request'] {
  const { messages } = body;
  const tail = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  return {
    provider: 'openai',
    model: body.model,
    system: textIn(messages.filter(({ role }) => role === 'system' || role === 'developer')),
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    maxTokens: body.max_completion_tokens ?? body.max_tokens,
    step: messages.filter(({ role }) => role === 'assistant').length,
    prompt: textIn(messages.filter(({ role }) => role === 'user').slice(0, 1)),
    lastText: textIn(tail.filter(({ role }) => role === 'user')),
    lastResults: tail
      .filter((message) => message.role === 'tool')
      .map((message) => {
        const text = textIn([message]);
        return { id: message.tool_call_id, text, isError: text.startsWith('Error: ') };
      }),
  };
}

function defaultType(status: number): string {
  if (status === 429) return 'requests';
  return status >= 500 ? 'server_error' : 'invalid_request_error';
}

export const openai: Protocol = {
  checkKey({ authorization }) {
    if (authorization === `Bearer ${MOCK_KEY}`) return;
    const message = `Incorrect API key provided: ${authorization?.replace('Bearer ', '') ?? ''}.`;
    throw new Rejection({ status: 401, code: 'invalid_api_key', message });
  },
  accept(raw) {
    const body = parseShape(openaiBody, raw);
    // OpenAI's reasoning models refuse the older field.
    if (body.max_tokens && /^(o\d|gpt-5)/.test(body.model))
      reject("'max_tokens' is not supported with this model.", 'unsupported_parameter');
    checkTools(body.tools?.map(({ function: f }) => ({ name: f.name, schema: f.parameters })) ?? []);
    checkPairing(body.messages);
    body.messages.forEach(checkContent);
    return {
      request: summarize(body),
      render: (answer, usage) => renderOpenai(body, answer, usage),
    };
  },
  tooLong: (tokens, window) => ({
    status: 400,
    code: 'context_length_exceeded',
    message: `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
  }),
  errorBody({ status, type = defaultType(status), message = type, code }) {
    return { error: { message, type, param: null, code: code ?? null } };
  },
  errorFrame: (type, message) => openaiEvent({ error: { message, type, param: null, code: null } }),
};
