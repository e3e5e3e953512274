import {
  ThinkingLevel,
  type Content,
  type GenerateContentParameters,
  type Part,
  type ThinkingConfig,
} from '@google/genai';
import { textOf, type AssistantBlock } from '../messages.js';
import type { ModelRequest } from '../model.js';
import { type Exchange, nativeOf, NO_CONTENT, type Result, type Said } from '../request/exchange.js';
import { carryImages, withoutImages } from '../request/result-images.js';
import { repairTools } from '../request/tools.js';
import { createTranslator } from '../request/transcript.js';
import { SKIP_SIGNATURE } from './signature.js';

export const MAX_NAME_LENGTH = 64;

const translateTranscript = createTranslator(MAX_NAME_LENGTH, translate);

export function writeGeminiRequest(
  name: string,
  request: ModelRequest,
  abortSignal: AbortSignal,
): GenerateContentParameters {
  const functionDeclarations = repairTools(request.tools, MAX_NAME_LENGTH).map(
    ({ input_schema, ...tool }) => ({
      ...tool,
      parametersJsonSchema: input_schema,
    }),
  );
  return {
    model: name,
    contents: translateTranscript(request.messages, request.model).flat(),
    config: {
      abortSignal,
      systemInstruction: /\S/.test(request.system) ? request.system.toWellFormed() : undefined,
      maxOutputTokens: request.maxOutputTokens,
      tools: functionDeclarations.length > 0 ? [{ functionDeclarations }] : undefined,
      thinkingConfig: request.neverThinks ? undefined : configureThinking(request),
    },
  };
}

/** Thoughts are asked for because they are the only sign of life while the model thinks. */
function configureThinking({ thinking, effort }: ModelRequest): ThinkingConfig {
  if (thinking === 'off') return { thinkingBudget: 0 };
  if (typeof thinking === 'number') return { includeThoughts: true, thinkingBudget: thinking };
  const levels = { low: ThinkingLevel.LOW, medium: ThinkingLevel.MEDIUM };
  const thinkingLevel =
    effort && (effort === 'low' || effort === 'medium' ? levels[effort] : ThinkingLevel.HIGH);
  return { includeThoughts: true, thinkingLevel };
}

function translate({ assistant, results, said }: Exchange, model: string): Content[] {
  const shown = [...results.flatMap(carryImages), ...said].map(translateShown);
  if (!assistant) return [{ role: 'user', parts: shown }];
  const parts = (nativeOf(assistant, 'gemini', model) as Part[] | undefined) ?? translateAssistant(assistant);
  const calls = parts.flatMap(({ functionCall }) => functionCall ?? []);
  const answers = results.map((result, index) => ({
    functionResponse: { id: calls[index]?.id, name: calls[index]?.name, response: translateResult(result) },
  }));
  // The API counts the parts of the turn that answers calls, so anything else gets a turn of its own.
  const replies = [answers, shown].filter(({ length }) => length > 0);
  return [{ role: 'model', parts }, ...replies.map((reply) => ({ role: 'user', parts: reply }))];
}

function translateAssistant(blocks: AssistantBlock[]): Part[] {
  const first = blocks.find(({ type }) => type === 'tool_use');
  const parts = blocks.flatMap((block): Part[] => {
    if (block.type === 'text') return [{ text: block.text }];
    if (block.type !== 'tool_use') return [];
    const functionCall = { id: block.id, name: block.name, args: block.input as Record<string, unknown> };
    return [{ functionCall, thoughtSignature: block === first ? SKIP_SIGNATURE : undefined }];
  });
  return parts.length > 0 ? parts : [{ text: NO_CONTENT }];
}

function translateResult(result: Result): Record<string, string> {
  return { [result.is_error ? 'error' : 'output']: textOf(withoutImages(result)) };
}

function translateShown(block: Said): Part {
  if (block.type === 'pdf') return { inlineData: { mimeType: 'application/pdf', data: block.data } };
  if (block.type === 'text') return { text: block.text };
  const { media_type: mimeType, data } = block.source;
  if (mimeType === 'image/gif') return { text: '[An image was left out: this model takes no GIF.]' };
  return { inlineData: { mimeType, data } };
}
