// The transcript's own format. It follows the Anthropic Messages API; other providers translate from it.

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
  /** `reasoning_content` of an OpenAI-compatible server, which has no signature. */
  | { type: 'reasoning'; text: string };

export type AssistantBlock = TextBlock | ToolUseBlock | ThinkingBlock;
export type UserBlock = TextBlock | ImageBlock | ToolResultBlock;

export type Message =
  { role: 'user'; content: UserBlock[] } | { role: 'assistant'; content: AssistantBlock[] };

/** The text of some content, without its images. */
export function textOf(content: string | readonly (UserBlock | AssistantBlock)[]): string {
  if (typeof content === 'string') return content;
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}
