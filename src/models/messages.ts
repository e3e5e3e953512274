// The transcript's own format. It follows the Anthropic Messages API; other providers translate from it.
import type { AttachmentBlock } from './attachments.js';

export interface TextBlock {
  type: 'text';
  text: string;
}

export interface ImageBlock {
  type: 'image';
  source: {
    type: 'base64';
    media_type: 'image/jpeg' | 'image/png' | 'image/gif' | 'image/webp';
    data: string;
  };
}

/** What a tool's result shows: a string, or blocks where there is an image. */
export type ResultContent = string | (TextBlock | ImageBlock)[];

export interface ToolUseBlock {
  type: 'tool_use';
  id: string;
  name: string;
  input: unknown;
  /** The model's arguments where they were no JSON object, or too deep. `input` is then `{}`; the call must not run. */
  malformedInput?: string;
}

export interface ToolResultBlock {
  type: 'tool_result';
  tool_use_id: string;
  content: ResultContent;
  is_error?: boolean;
}

export type ThinkingBlock =
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'redacted_thinking'; data: string }
  /** What a model other than Claude shows of its thinking. */
  | { type: 'reasoning'; text: string };

/**
 * What another API needs back of a response, such as signatures and encrypted reasoning, in that API's own form.
 * It goes back only to the model that wrote it. Any other model gets the message's other blocks.
 */
export interface NativeBlock {
  type: 'native';
  api: 'responses' | 'chat' | 'gemini';
  /** With its provider's prefix. */
  model: string;
  data: unknown;
  /** How much thinking it holds, where that cannot be read. */
  hiddenTokens?: number;
}

export type AssistantBlock = TextBlock | ToolUseBlock | ThinkingBlock | NativeBlock;
export type UserBlock = TextBlock | ImageBlock | ToolResultBlock | AttachmentBlock;

export type Message =
  { role: 'user'; content: UserBlock[] } | { role: 'assistant'; content: AssistantBlock[] };

/** The text of some content, without its images. */
export function textOf(content: string | readonly (UserBlock | AssistantBlock)[]): string {
  if (typeof content === 'string') return content;
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}

export function attachmentsIn(message: Message): AttachmentBlock[] {
  return message.role === 'user' ? message.content.filter((block) => block.type === 'attachment') : [];
}
