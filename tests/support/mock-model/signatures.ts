// A signature binds a thinking block to its own text and to every message before it, so the mock keeps no state.
import { createHash } from 'node:crypto';
import type { AnthropicMessage } from './anthropic-shape.js';
import { reject } from './protocol.js';

function digest(text: string): string {
  return createHash('sha1').update(text).digest('hex');
}

function extend(history: string, message: AnthropicMessage): string {
  const content = message.content.map((block) => ({ ...block, cache_control: undefined }));
  return digest(history + message.role + JSON.stringify(content));
}

function signAfter(history: string, thinking: string): string {
  return `${digest(thinking)}.${history}`;
}

export function sign(messages: AnthropicMessage[], thinking: string): string {
  return signAfter(messages.reduce(extend, ''), thinking);
}

export function checkSignatures(messages: AnthropicMessage[]): void {
  const last = messages.findLastIndex(({ content }) =>
    content.some((block) => block.type.endsWith('thinking')),
  );
  let history = '';
  for (const [index, message] of messages.slice(0, last + 1).entries()) {
    for (const [position, block] of message.content.entries()) {
      if (block.type !== 'thinking' && block.type !== 'redacted_thinking') continue;
      const [text, signature] =
        block.type === 'thinking' ? [block.thinking, block.signature] : ['', block.data];
      const problem = `messages.${index}.content.${position}: Invalid \`signature\` in \`${block.type}\` block`;
      if (!signature.startsWith(signAfter('', text))) reject(problem);
      if (signature !== signAfter(history, text))
        reject(`${problem}: the messages before it have changed since it was created`);
    }
    history = extend(history, message);
  }
}
