import type { Anthropic } from '@anthropic-ai/sdk';
import { remembered } from '../../text/remembered.js';
import type { AssistantBlock } from '../messages.js';
import type { ModelRequest } from '../model.js';
import { callsOf, type Exchange, NO_CONTENT, type Said } from '../request/exchange.js';
import { carryImages, withoutImages } from '../request/result-images.js';
import { repairTools } from '../request/tools.js';
import { createTranslator } from '../request/transcript.js';

type Fields = Anthropic.MessageCreateParamsStreaming;
type Turn = { role: 'user' | 'assistant'; content: Anthropic.ContentBlockParam[] };

export const MAX_NAME_LENGTH = 128;
const MIN_THINKING_BUDGET = 1024;
const BREAKPOINT = { cache_control: { type: 'ephemeral' } } as const;

const translateTranscript = createTranslator(MAX_NAME_LENGTH, translate);

export function writeMessagesRequest(model: string, request: ModelRequest): Fields {
  const { effort, maxOutputTokens } = request;
  const system = request.system.toWellFormed();
  return {
    model,
    max_tokens: maxOutputTokens,
    stream: true,
    thinking: configureThinking(request),
    output_config: effort && { effort },
    ...defineTools(request),
    system: /\S/.test(system) ? [{ type: 'text', text: system, ...BREAKPOINT }] : undefined,
    messages: markTail(translateTranscript(request.messages)),
  };
}

function translate({ assistant, results, said }: Exchange): Turn[] {
  // The API takes only text in a result that is an error.
  const answers = results.map((result) =>
    result.is_error ? { ...result, content: withoutImages(result) } : result,
  );
  const images = results.filter(({ is_error }) => is_error).flatMap(carryImages);
  const user: Turn = { role: 'user', content: [...answers, ...images, ...said.map(translateSaid)] };
  if (!assistant) return [user];
  const content = assistant.flatMap(translateBlock);
  const last = content.at(-1)?.type;
  if (last !== 'text' && last !== 'tool_use') content.push({ type: 'text', text: NO_CONTENT });
  return [{ role: 'assistant', content }, user];
}

function translateSaid(block: Said): Anthropic.ContentBlockParam {
  if (block.type !== 'pdf') return block;
  return { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: block.data } };
}

function translateBlock(block: AssistantBlock): Anthropic.ContentBlockParam[] {
  if (block.type === 'reasoning' || block.type === 'native') return [];
  // Thinking has no signature if it was cut off.
  return block.type === 'thinking' && !block.signature ? [] : [block];
}

/**
 * The cache looks back only 20 blocks from a breakpoint, and one step can add more than that.
 * So the place where the previous request ended is marked as well as the end.
 */
function markTail(exchanges: Turn[][]): Turn[] {
  return exchanges.flatMap((turns, index) =>
    index < exchanges.length - 2 ? turns : turns.map((turn) => (turn.role === 'user' ? mark(turn) : turn)),
  );
}

function mark({ role, content }: Turn): Turn {
  return {
    role,
    content: content.with(-1, { ...content.at(-1), ...BREAKPOINT } as Anthropic.TextBlockParam),
  };
}

const markTool = remembered((tool: Anthropic.Tool) => ({ ...tool, ...BREAKPOINT }));

function defineTools({ tools, messages }: ModelRequest): Pick<Fields, 'tools' | 'tool_choice'> {
  const defined = repairTools(tools, MAX_NAME_LENGTH) as Anthropic.Tool[];
  const last = defined.pop();
  if (last) return { tools: [...defined, markTool(last)] };
  if (!messages.some((message) => callsOf(message).length > 0)) return {};
  // The API refuses earlier calls unless some tool is defined.
  return { tools: [{ name: 'none', input_schema: { type: 'object' } }], tool_choice: { type: 'none' } };
}

function configureThinking({ thinking, maxOutputTokens }: ModelRequest): Fields['thinking'] {
  if (thinking === 'adaptive') return { type: 'adaptive', display: 'summarized' };
  if (thinking === 'off') return { type: 'disabled' };
  if (!thinking || maxOutputTokens <= MIN_THINKING_BUDGET) return undefined;
  const budget_tokens = Math.min(Math.max(thinking, MIN_THINKING_BUDGET), maxOutputTokens - 1);
  return { type: 'enabled', budget_tokens };
}
