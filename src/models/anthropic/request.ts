import type { Anthropic } from '@anthropic-ai/sdk';
import type { AssistantBlock } from '../messages.js';
import type { ModelRequest } from '../model.js';
import type { Provider } from '../provider.js';
import { callsOf, type Exchange, NO_CONTENT } from '../request/exchange.js';
import { carryImages, withoutImages } from '../request/result-images.js';
import { repairTools } from '../request/tools.js';
import { createTranscriptEncoder, joinBody } from '../request/transcript.js';

type Fields = Omit<Anthropic.MessageCreateParamsStreaming, 'messages'>;

export const MAX_NAME_LENGTH = 128;
const MIN_THINKING_BUDGET = 1024;
const BREAKPOINT = { cache_control: { type: 'ephemeral' } } as const;
/** Closes an exchange's last block, its content and its message. */
const CLOSING = '}]}';
const MARKED_CLOSING = Buffer.from(`,${JSON.stringify(BREAKPOINT).slice(1, -1)}${CLOSING}`);

export function createEncoder(): Provider['encode'] {
  const encodeTranscript = createTranscriptEncoder(MAX_NAME_LENGTH, translate);
  return (model, request) => {
    const fields: Fields = {
      model,
      max_tokens: request.maxOutputTokens,
      stream: true,
      thinking: configureThinking(request),
      ...defineTools(request),
      system: /\S/.test(request.system) ? [{ type: 'text', text: request.system, ...BREAKPOINT }] : undefined,
    };
    return joinBody(fields, markTail(encodeTranscript(request.messages)));
  };
}

function translate({ assistant, results, said }: Exchange): Anthropic.MessageParam[] {
  // The API takes only text in a result that is an error.
  const answers = results.map((result) =>
    result.is_error ? { ...result, content: withoutImages(result) } : result,
  );
  const images = results.filter(({ is_error }) => is_error).flatMap(carryImages);
  const user: Anthropic.MessageParam = { role: 'user', content: [...answers, ...images, ...said] };
  if (!assistant) return [user];
  const content = assistant.flatMap(translateBlock);
  const last = content.at(-1)?.type;
  if (last !== 'text' && last !== 'tool_use') content.push({ type: 'text', text: NO_CONTENT });
  return [{ role: 'assistant', content }, user];
}

function translateBlock(block: AssistantBlock): Anthropic.ContentBlockParam[] {
  // Thinking has no signature if it was cut off, or came from another provider.
  if (block.type === 'reasoning' || (block.type === 'thinking' && !block.signature)) return [];
  return [block];
}

/**
 * The cache looks back only 20 blocks from a breakpoint, and one step can add more than that.
 * So the place where the previous request ended is marked as well as the end.
 */
function markTail(exchanges: Buffer[]): Buffer[] {
  return exchanges.map((bytes, index) =>
    index < exchanges.length - 2
      ? bytes
      : Buffer.concat([bytes.subarray(0, -CLOSING.length), MARKED_CLOSING]),
  );
}

function defineTools({ tools, messages }: ModelRequest): Pick<Fields, 'tools' | 'tool_choice'> {
  const defined = repairTools(tools, MAX_NAME_LENGTH) as Anthropic.Tool[];
  const last = defined.pop();
  if (last) return { tools: [...defined, { ...last, ...BREAKPOINT }] };
  if (!messages.some((message) => callsOf(message).length > 0)) return {};
  // The API refuses earlier calls unless some tool is defined.
  return { tools: [{ name: 'none', input_schema: { type: 'object' } }], tool_choice: { type: 'none' } };
}

function configureThinking({ thinking, maxOutputTokens }: ModelRequest): Fields['thinking'] {
  if (thinking === 'adaptive') return { type: 'adaptive' };
  if (!thinking || maxOutputTokens <= MIN_THINKING_BUDGET) return undefined;
  const budget_tokens = Math.min(Math.max(thinking, MIN_THINKING_BUDGET), maxOutputTokens - 1);
  return { type: 'enabled', budget_tokens };
}
