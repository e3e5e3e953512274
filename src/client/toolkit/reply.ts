// A turn's results, as each model API wants them back.
import type { CallFormat } from '../../contract/loop.js';
import type { ResultView, TurnView } from '../../contract/turns.js';
import type { ImageBlock, TextBlock } from '../../models/messages.js';
import { imageUrl, resultText } from '../../models/openai/shown.js';
import type { Result } from '../../models/request/exchange.js';
import { carryImages, withoutImages } from '../../models/request/result-images.js';

type Shown = TextBlock | ImageBlock;

/** Content of Anthropic's next user message. */
export type ReplyBlock =
  { type: 'tool_result'; tool_use_id: string; content: ResultView['content']; is_error: boolean } | Shown;

type ChatPart = TextBlock | { type: 'image_url'; image_url: { url: string } };

export type ChatReplyMessage =
  { role: 'tool'; tool_call_id: string; content: string } | { role: 'user'; content: string | ChatPart[] };

type ResponsesPart =
  { type: 'input_text'; text: string } | { type: 'input_image'; image_url: string; detail: 'auto' };

export type ResponsesReplyItem =
  | { type: 'function_call_output'; call_id: string; output: string | ResponsesPart[] }
  | { type: 'message'; role: 'user'; content: string };

export interface Replies {
  anthropic: ReplyBlock[];
  chat: ChatReplyMessage[];
  responses: ResponsesReplyItem[];
}

export function replyTo(turn: TurnView): Replies[CallFormat] {
  return { anthropic: toAnthropic, chat: toChat, responses: toResponses }[turn.format ?? 'anthropic'](turn);
}

/** The API takes only text in a result that is an error, so its images follow the results. */
function toAnthropic({ results, messages }: TurnView): ReplyBlock[] {
  const answers = results.map((result): ReplyBlock => {
    const { id, content, isError } = result;
    const shown = isError && typeof content !== 'string' ? withoutImages(asBlock(result)) : content;
    return { type: 'tool_result', tool_use_id: id, content: shown, is_error: isError };
  });
  return [...answers, ...imagesOf(results.filter(({ isError }) => isError)), ...messages.map(asText)];
}

/** A tool's message holds only text, so images follow in a user's message. */
function toChat({ results, messages }: TurnView): ChatReplyMessage[] {
  const answers = results.map((result): ChatReplyMessage => ({
    role: 'tool',
    tool_call_id: result.id,
    content: resultText(asBlock(result)),
  }));
  const images = imagesOf(results).map((block): ChatPart =>
    block.type === 'text' ? block : { type: 'image_url', image_url: { url: imageUrl(block) } },
  );
  if (images.length > 0) return [...answers, { role: 'user', content: [...images, ...messages.map(asText)] }];
  return messages.length > 0 ? [...answers, { role: 'user', content: messages.join('\n\n') }] : answers;
}

function toResponses({ results, messages }: TurnView): ResponsesReplyItem[] {
  return [
    ...results.map((result): ResponsesReplyItem => ({
      type: 'function_call_output',
      call_id: result.id,
      output: responsesOutput(result),
    })),
    ...messages.map((content): ResponsesReplyItem => ({ type: 'message', role: 'user', content })),
  ];
}

function responsesOutput(result: ResultView): string | ResponsesPart[] {
  const blocks = blocksOf(result);
  if (blocks.every(({ type }) => type === 'text')) return resultText(asBlock(result));
  return [...(result.isError ? [asText('Error:')] : []), ...blocks].map((block) =>
    block.type === 'text'
      ? { type: 'input_text', text: block.text }
      : { type: 'input_image', image_url: imageUrl(block), detail: 'auto' },
  );
}

function imagesOf(results: ResultView[]): Shown[] {
  return results.flatMap((result) => carryImages(asBlock(result)) as Shown[]);
}

function asBlock(result: ResultView): Result {
  return { type: 'tool_result', tool_use_id: result.id, content: blocksOf(result), is_error: result.isError };
}

function blocksOf({ content }: ResultView): Shown[] {
  return typeof content === 'string' ? [asText(content)] : content;
}

function asText(text: string): TextBlock {
  return { type: 'text', text };
}
