import type { AnthropicBody } from './anthropic-shape.js';
import { argumentsOf, fragment, type Frames, randomId } from './protocol.js';
import type { Answer, MockUsage } from './script.js';
import { sign } from './signatures.js';

interface Block {
  opening: object;
  deltas: object[];
}

export function anthropicEvent(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

function listBlocks({ messages }: AnthropicBody, answer: Answer): Block[] {
  const blocks: Block[] = [];
  if (answer.thinking !== undefined) {
    blocks.push({
      opening: { type: 'thinking', thinking: '', signature: '' },
      deltas: [
        ...fragment(answer.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
        { type: 'signature_delta', signature: sign(messages, answer.thinking) },
      ],
    });
  }
  if (answer.redactedThinking)
    blocks.push({ opening: { type: 'redacted_thinking', data: sign(messages, '') }, deltas: [] });
  if (answer.text !== undefined) {
    const deltas = fragment(answer.text).map((text) => ({ type: 'text_delta', text }));
    blocks.push({ opening: { type: 'text', text: '', citations: null }, deltas });
  }
  for (const call of answer.calls ?? []) {
    const json = argumentsOf(call);
    // A call with no arguments streams no JSON at all.
    const pieces = ['', ...(json === '{}' ? [] : fragment(json))];
    blocks.push({
      opening: { type: 'tool_use', id: call.id ?? randomId('toolu'), name: call.name, input: {} },
      deltas: pieces.map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    });
  }
  return blocks;
}

function renderBlock({ opening, deltas }: Block, index: number): string {
  return [
    anthropicEvent('content_block_start', { index, content_block: opening }),
    anthropicEvent('ping'),
    ...deltas.map((delta) => anthropicEvent('content_block_delta', { index, delta })),
    anthropicEvent('content_block_stop', { index }),
  ].join('');
}

export function renderAnthropic(body: AnthropicBody, answer: Answer, usage: MockUsage): Frames {
  const stop_reason = answer.stop ?? (answer.calls?.length ? 'tool_use' : 'end_turn');
  const stop_details =
    stop_reason === 'refusal'
      ? { type: 'refusal', category: null, explanation: 'The request was declined.' }
      : null;
  const message = {
    id: randomId('msg'),
    type: 'message',
    role: 'assistant',
    model: body.model,
    content: [],
    stop_reason: null,
    usage: {
      input_tokens: usage.inputTokens,
      output_tokens: 1,
      cache_read_input_tokens: usage.cacheReadTokens,
      cache_creation_input_tokens: usage.cacheWriteTokens,
    },
  };
  const closing = anthropicEvent('message_delta', {
    delta: { stop_reason, stop_details, stop_sequence: null },
    usage: { input_tokens: null, output_tokens: usage.outputTokens },
  });
  return {
    // Clients must tolerate events that they do not know.
    start: anthropicEvent('message_start', { message }) + anthropicEvent('future_event'),
    blocks: listBlocks(body, answer).map(renderBlock),
    end: closing + anthropicEvent('message_stop'),
  };
}
