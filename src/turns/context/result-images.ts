// A model that takes only text refuses every request that holds a tool's image, for as long as that is in view.
import type { Message, UserBlock } from '../../models/messages.js';

const LEFT_OUT = '[An image was here. The provider refused it, so you may be unable to see images.]';

export function hasResultImages(message: Message): boolean {
  return (
    message.role === 'user' &&
    message.content.some(
      (block) =>
        block.type === 'tool_result' &&
        typeof block.content !== 'string' &&
        block.content.some(({ type }) => type === 'image'),
    )
  );
}

export function withoutResultImages(message: Message): Message {
  if (message.role !== 'user' || !hasResultImages(message)) return message;
  const content = message.content.map((block): UserBlock => {
    if (block.type !== 'tool_result' || typeof block.content === 'string') return block;
    return {
      ...block,
      content: block.content.map((part) => (part.type === 'image' ? { type: 'text', text: LEFT_OUT } : part)),
    };
  });
  return { role: 'user', content };
}
