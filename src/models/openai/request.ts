import type { OpenAI } from 'openai';
import { toJson } from '../json.js';
import { type AssistantBlock, textOf } from '../messages.js';
import type { Provider } from '../provider.js';
import { callsOf, type Exchange, NO_CONTENT, type Result, type Shown } from '../request/exchange.js';
import { carryImages, withoutImages } from '../request/result-images.js';
import { repairTools } from '../request/tools.js';
import { createTranscriptEncoder, joinBody } from '../request/transcript.js';

type ChatMessage = OpenAI.ChatCompletionMessageParam & { reasoning_content?: string };

export const MAX_NAME_LENGTH = 64;
/** OpenAI's own models, which may be behind a gateway. */
const OPENAI_MODEL = /^(o\d|gpt-\d)/;

export function createEncoder(official: boolean): Provider['encode'] {
  const encodeTranscript = createTranscriptEncoder(MAX_NAME_LENGTH, (exchange) =>
    translate(exchange, official),
  );
  return (model, { system, messages, tools, maxOutputTokens }) => {
    // OpenAI's reasoning models refuse the old field, and some compatible servers ignore the new one.
    const limit = official || OPENAI_MODEL.test(model) ? 'max_completion_tokens' : 'max_tokens';
    const functions = repairTools(tools, MAX_NAME_LENGTH).map(({ input_schema, ...tool }) => ({
      type: 'function' as const,
      function: { ...tool, parameters: input_schema },
    }));
    const fields: Omit<OpenAI.ChatCompletionCreateParamsStreaming, 'messages'> = {
      model,
      [limit]: maxOutputTokens,
      stream: true,
      stream_options: { include_usage: true },
      tools: functions.length > 0 ? functions : undefined,
    };
    const opening = /\S/.test(system) ? [Buffer.from(toJson({ role: 'system', content: system }))] : [];
    return joinBody(fields, [...opening, ...encodeTranscript(messages)]);
  };
}

function translate({ assistant, results, said }: Exchange, official: boolean): ChatMessage[] {
  const shown = [...results.flatMap(carryImages), ...said];
  return [
    ...(assistant ? [translateAssistant(assistant, official)] : []),
    ...results.map(translateResult),
    ...(shown.length > 0 ? [translateUser(shown)] : []),
  ];
}

function translateAssistant(blocks: AssistantBlock[], official: boolean): ChatMessage {
  const content = textOf(blocks);
  const calls = callsOf({ content: blocks });
  if (calls.length === 0) return { role: 'assistant', content: content || NO_CONTENT };
  const reasoning = blocks.map((block) => (block.type === 'reasoning' ? block.text : '')).join('');
  return {
    role: 'assistant',
    content,
    ...(reasoning && !official && { reasoning_content: reasoning }),
    tool_calls: calls.map(({ id, name, input }) => ({
      id,
      type: 'function',
      function: { name, arguments: toJson(input) },
    })),
  };
}

/** A tool message holds only text, and has no error flag. */
function translateResult(result: Result): ChatMessage {
  const { tool_use_id, is_error } = result;
  const text = textOf(withoutImages(result));
  const prefix = is_error && !text.startsWith('Error: ') ? 'Error: ' : '';
  return { role: 'tool', tool_call_id: tool_use_id, content: prefix + text };
}

function translateUser(blocks: Shown[]): ChatMessage {
  // Servers for text-only models may not take a list of parts.
  if (blocks.every((block) => block.type === 'text')) return { role: 'user', content: textOf(blocks) };
  return { role: 'user', content: blocks.map(translatePart) };
}

function translatePart(block: Shown): OpenAI.ChatCompletionContentPart {
  if (block.type === 'text') return block;
  const { media_type, data } = block.source;
  return { type: 'image_url', image_url: { url: `data:${media_type};base64,${data}` } };
}
