import type { OpenAI } from 'openai';
import { wellFormed } from '../../../text/json.js';
import type { Endpoint } from '../../endpoint.js';
import { SKIP_SIGNATURE } from '../../gemini/signature.js';
import { textOf, type AssistantBlock } from '../../messages.js';
import type { ModelRequest } from '../../model.js';
import { callsOf, nativeOf, NO_CONTENT, type Exchange, type Said } from '../../request/exchange.js';
import { carryImages } from '../../request/result-images.js';
import { repairTools } from '../../request/tools.js';
import { createTranslator } from '../../request/transcript.js';
import { imageUrl, MAX_NAME_LENGTH, pdfFile, resultText } from '../shown.js';

type ChatMessage = OpenAI.ChatCompletionMessageParam;

/** The fields that a server added to a message and to each of its calls. Each server takes back only its own. */
export interface Extras {
  message: Record<string, unknown>;
  calls: Record<string, unknown>[];
}

interface Target {
  model: string;
  /** Known from the first request on, so it can be given others' reasoning with no change to its cached prefix. */
  isDeepSeek: boolean;
  /** DeepSeek wants `reasoning_content` on every message of the assistant's, whoever wrote it. */
  needsReasoning: boolean;
  /** Gemini wants a signature on the first call of each. */
  needsSignature: boolean;
}

/** OpenAI's own models, which may be behind a gateway. */
const OPENAI_MODEL = /^(o\d|gpt-\d)/;

const translateTranscript = createTranslator(MAX_NAME_LENGTH, translate);

export function writeChatRequest(
  { url }: Endpoint,
  name: string,
  request: ModelRequest,
): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, messages, tools, maxOutputTokens, effort } = request;
  const system = request.system.toWellFormed();
  const isDeepSeek = new URL(url).host === 'api.deepseek.com' || /^deepseek-(?!r1)/.test(name);
  const target = {
    model,
    isDeepSeek,
    needsReasoning:
      isDeepSeek ||
      messages.some(({ role, content }) => role === 'assistant' && sentReasoningContent(content, model)),
    needsSignature: /^(models\/)?gemini-(?![12]\b)/.test(name),
  };
  const functions = repairTools(tools, MAX_NAME_LENGTH).map(({ input_schema, ...tool }) => ({
    type: 'function' as const,
    function: { ...tool, parameters: input_schema },
  }));
  return {
    model: name,
    // OpenAI's reasoning models refuse the old field, and some compatible servers ignore the new one.
    ...(OPENAI_MODEL.test(name)
      ? { max_completion_tokens: maxOutputTokens }
      : { max_tokens: maxOutputTokens }),
    reasoning_effort: request.thinking === 'off' ? 'none' : effort,
    stream: true,
    stream_options: { include_usage: true },
    tools: functions.length > 0 ? functions : undefined,
    messages: [
      ...(/\S/.test(system) ? [{ role: 'system' as const, content: system }] : []),
      ...translateTranscript(messages, target).flat(),
    ],
  };
}

function extrasOf(blocks: AssistantBlock[], model: string): Extras | undefined {
  return nativeOf(blocks, 'chat', model) as Extras | undefined;
}

function sentReasoningContent(blocks: AssistantBlock[], model: string): boolean {
  return extrasOf(blocks, model)?.message.reasoning_content !== undefined;
}

function translate({ assistant, results, said }: Exchange, target: Target): ChatMessage[] {
  const shown = [...results.flatMap(carryImages), ...said];
  return [
    ...(assistant ? [translateAssistant(assistant, target)] : []),
    ...results.map((result): ChatMessage => ({
      role: 'tool',
      tool_call_id: result.tool_use_id,
      content: resultText(result),
    })),
    ...(shown.length > 0 ? [translateUser(shown)] : []),
  ];
}

function translateAssistant(blocks: AssistantBlock[], target: Target): ChatMessage {
  const content = textOf(blocks);
  const extras = extrasOf(blocks, target.model);
  const reasoning = blocks
    .map((block) => (block.type === 'reasoning' && target.isDeepSeek ? block.text : ''))
    .join('');
  const fields = { ...(target.needsReasoning && { reasoning_content: reasoning }), ...extras?.message };
  const tool_calls = callsOf({ content: blocks }).map(({ id, name, input }, index) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: JSON.stringify(wellFormed(input as object)) },
    ...(target.needsSignature &&
      index === 0 && { extra_content: { google: { thought_signature: SKIP_SIGNATURE } } }),
    ...extras?.calls[index],
  }));
  if (tool_calls.length === 0) return { role: 'assistant', content: content || NO_CONTENT, ...fields };
  return { role: 'assistant', content, ...fields, tool_calls };
}

function translateUser(blocks: Said[]): ChatMessage {
  // Servers for text-only models may not take a list of parts.
  if (blocks.every((block) => block.type === 'text')) return { role: 'user', content: textOf(blocks) };
  return { role: 'user', content: blocks.map(translatePart) };
}

function translatePart(block: Said): OpenAI.ChatCompletionContentPart {
  if (block.type === 'pdf') return { type: 'file', file: pdfFile(block) };
  return block.type === 'text' ? block : { type: 'image_url', image_url: { url: imageUrl(block) } };
}
