// Where a result cannot hold its images, they follow the results.
import type { TextBlock } from '../messages.js';
import type { Result, Shown } from './exchange.js';

export function withoutImages({ content }: Result): TextBlock[] {
  return content.map((block) =>
    block.type === 'text' ? block : { type: 'text', text: '[An image, shown after the results.]' },
  );
}

export function carryImages({ tool_use_id, content }: Result): Shown[] {
  const images = content.filter((block) => block.type === 'image');
  if (images.length === 0) return [];
  return [{ type: 'text', text: `From the result of tool call ${tool_use_id}:` }, ...images];
}
