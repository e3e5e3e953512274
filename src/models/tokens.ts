// Estimates, for what no server has counted yet. Each model has its own tokenizer, and few are published.
import type { AssistantBlock, ResultContent, UserBlock } from './messages.js';
import type { ModelRequest, Usage } from './model.js';

export const BYTES_PER_TOKEN = 4;
/** The APIs scale an image down to about this, whatever its bytes. */
export const IMAGE_TOKENS = 1600;
/** A block's type, id and punctuation. */
const FRAME_TOKENS = 25;

export function tokensIn(content: ResultContent | readonly (UserBlock | AssistantBlock)[]): number {
  if (typeof content === 'string') return Math.ceil(Buffer.byteLength(content) / BYTES_PER_TOKEN);
  return content.reduce((sum, block) => sum + FRAME_TOKENS + tokensInBlock(block), 0);
}

function tokensInBlock(block: UserBlock | AssistantBlock): number {
  if (block.type === 'image') return IMAGE_TOKENS;
  if (block.type === 'text') return tokensIn(block.text);
  if (block.type === 'attachment') return block.tokens;
  if (block.type === 'native') return block.hiddenTokens ?? 0;
  if (block.type === 'tool_result') return tokensIn(block.content);
  return tokensIn(JSON.stringify(block.type === 'tool_use' ? block.input : block) ?? '');
}

export function tokensInRequest({
  system,
  tools,
  messages,
}: Pick<ModelRequest, 'system' | 'tools' | 'messages'>): number {
  return messages.reduce(
    (sum, { content }) => sum + tokensIn(content),
    tokensIn(system + JSON.stringify(tools)),
  );
}

/** Everything that the model read, cached or not. */
export function inputOf({ inputTokens, cacheReadTokens, cacheWriteTokens }: Usage): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens;
}

/** A count as a server gave it. The store takes only whole numbers, so nonsense is treated as no count. */
export function asCount(reported: unknown): number | undefined {
  const count = Math.ceil(Number(reported ?? Number.NaN));
  return count >= 0 && count < 2 ** 31 ? count : undefined;
}

/** For an API whose count of the prompt includes what was cached. */
export function splitInput(all: unknown, read: unknown, written?: unknown): Omit<Usage, 'outputTokens'> {
  const cacheReadTokens = asCount(read) ?? 0;
  const cacheWriteTokens = asCount(written) ?? 0;
  const inputTokens = Math.max(0, (asCount(all) ?? 0) - cacheReadTokens - cacheWriteTokens);
  return { inputTokens, cacheReadTokens, cacheWriteTokens };
}
