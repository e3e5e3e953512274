import type { Anthropic } from '@anthropic-ai/sdk';
import type { AssistantBlock, TextBlock, ThinkingBlock } from '../messages.js';
import type { ModelRequest, StopReason, Usage } from '../model.js';
import type { Assembler } from '../provider.js';
import { createCallBuilder, type StreamedCall } from '../response/calls.js';
import { MAX_NAME_LENGTH } from './request.js';
import { asCount } from '../tokens.js';

type OpenBlock = TextBlock | ThinkingBlock | (StreamedCall & { type: 'call'; opening: unknown });

const STOP_REASONS: Partial<Record<Anthropic.StopReason, StopReason>> = {
  max_tokens: 'max_tokens',
  pause_turn: 'paused',
  refusal: 'refusal',
  model_context_window_exceeded: 'context_full',
  schema_enforcement_failed: 'discard',
};

export function assembleMessage(request: ModelRequest): Assembler {
  const buildCall = createCallBuilder(request, MAX_NAME_LENGTH);
  const open = new Map<number, OpenBlock | undefined>();
  const content: AssistantBlock[] = [];
  const usage: Usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
  let ending: Anthropic.RawMessageDeltaEvent.Delta | undefined;

  function close(index: number): void {
    const block = open.get(index);
    open.delete(index);
    if (block?.type === 'call') {
      const call = buildCall({ ...block, json: block.json || JSON.stringify(block.opening ?? {}) });
      content.push(call);
      request.onToolUse?.(call);
    } else if (block && (block.type !== 'text' || block.text)) content.push(block);
  }

  function take(event: Anthropic.RawMessageStreamEvent): void {
    switch (event.type) {
      case 'message_start':
        return count(usage, event.message.usage);
      case 'content_block_start':
        open.set(event.index, openBlock(event.content_block));
        if (event.content_block.type === 'text' && event.content_block.text)
          request.onText?.(event.content_block.text);
        return;
      case 'content_block_delta':
        extend(open.get(event.index), event.delta);
        if (event.delta.type === 'text_delta') request.onText?.(event.delta.text);
        return;
      case 'content_block_stop':
        return close(event.index);
      case 'message_delta':
        if (event.delta.stop_reason) ending = event.delta;
        return count(usage, event.usage);
    }
  }

  return {
    take,
    finish() {
      if (!ending?.stop_reason) return undefined;
      for (const index of open.keys()) close(index);
      const stop = STOP_REASONS[ending.stop_reason] ?? 'done';
      const stopDetail = ending.stop_details?.explanation ?? ending.stop_details?.category;
      return { content, stop, ...(stopDetail && { stopDetail }), usage };
    },
  };
}

/** Undefined for a kind of block that Holdfast never asks for. */
function openBlock(block: Anthropic.ContentBlock): OpenBlock | undefined {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text ?? '' };
    case 'thinking':
      return { type: 'thinking', thinking: block.thinking ?? '', signature: block.signature ?? '' };
    case 'redacted_thinking':
      return { type: 'redacted_thinking', data: block.data };
    case 'tool_use':
      return { type: 'call', id: block.id, name: block.name, json: '', opening: block.input };
    default:
      return undefined;
  }
}

function extend(block: OpenBlock | undefined, delta: Anthropic.RawContentBlockDelta): void {
  if (block?.type === 'text' && delta.type === 'text_delta') block.text += delta.text;
  if (block?.type === 'call' && delta.type === 'input_json_delta') block.json += delta.partial_json;
  if (block?.type !== 'thinking') return;
  if (delta.type === 'thinking_delta') block.thinking += delta.thinking;
  if (delta.type === 'signature_delta') block.signature = delta.signature;
}

/** Counts are cumulative: a later one replaces an earlier one. */
function count(usage: Usage, reported: Partial<Anthropic.MessageDeltaUsage> | undefined): void {
  usage.inputTokens = asCount(reported?.input_tokens) ?? usage.inputTokens;
  usage.outputTokens = asCount(reported?.output_tokens) ?? usage.outputTokens;
  usage.cacheReadTokens = asCount(reported?.cache_read_input_tokens) ?? usage.cacheReadTokens;
  usage.cacheWriteTokens = asCount(reported?.cache_creation_input_tokens) ?? usage.cacheWriteTokens;
}
