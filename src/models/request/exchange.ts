import { isObject } from '../../text/json.js';
import type {
  AssistantBlock,
  ImageBlock,
  Message,
  NativeBlock,
  TextBlock,
  ToolResultBlock,
  ToolUseBlock,
  UserBlock,
} from '../messages.js';
import { showAttachment, type PdfBlock } from './attachments.js';
import { repairImage } from './images.js';
import { aliasOf } from './names.js';

export type Shown = TextBlock | ImageBlock;
export type Said = Shown | PdfBlock;
export type Result = Omit<ToolResultBlock, 'content'> & { content: Shown[] };

/** What the assistant said and what came back, in a state that any API accepts. */
export interface Exchange {
  /** Absent in the exchange that opens a transcript. */
  assistant?: AssistantBlock[];
  /** One for each call, in their order, and none empty. */
  results: Result[];
  /** The rest of the user's side. It is empty only if there are results. */
  said: Said[];
}

export const NO_CONTENT = '(no content)';
const NO_RESULT = 'No result was recorded for this call. It may or may not have run.';
const OPENING = '(The conversation starts here.)';
const GO_ON = 'Continue.';

export function callsOf({ content }: { content: readonly (AssistantBlock | UserBlock)[] }): ToolUseBlock[] {
  return content.filter((block) => block.type === 'tool_use');
}

/** What this model needs back of the assistant's side, if it wrote it. */
export function nativeOf(blocks: readonly AssistantBlock[], api: NativeBlock['api'], model: string): unknown {
  const native = blocks.find((block) => block.type === 'native');
  return native?.api === api && native.model === model ? native.data : undefined;
}

/** `messages` are the assistant's, then the user's. `ids` replace those of the calls, in order. */
export function repairExchange(
  messages: readonly Message[],
  ids: readonly string[],
  maxNameLength: number,
): Exchange {
  const responses = messages.filter((message) => message.role === 'assistant');
  // The native form of one response cannot stand for several that were joined.
  const spoken = responses.flatMap(({ content }) =>
    responses.length > 1 ? content.filter(({ type }) => type !== 'native') : content,
  );
  const heard = messages.flatMap((message) => (message.role === 'user' ? message.content : []));
  const assistant: AssistantBlock[] = [];
  const results: Result[] = [];
  for (const block of spoken) {
    if (block.type === 'tool_use') {
      const id = ids[results.length] ?? block.id;
      const input = isObject(block.input) ? block.input : { value: block.input };
      assistant.push({ type: 'tool_use', id, name: aliasOf(block.name, maxNameLength), input });
      results.push(repairResult(id, takeResult(heard, block.id)));
    } else if (block.type === 'text') assistant.push(...repairText(block.text));
    else assistant.push(block);
  }
  const said = heard.flatMap((block): Said[] =>
    block.type === 'attachment' ? showAttachment(block) : repairUserBlock(block),
  );
  const opens = messages[0]?.role !== 'assistant';
  // Current models refuse a transcript that ends with the assistant's words.
  if (said.length + results.length === 0) said.push(...repairText(opens ? OPENING : GO_ON));
  return { assistant: opens ? undefined : assistant, results, said };
}

function takeResult(blocks: UserBlock[], id: string): ToolResultBlock | undefined {
  const at = blocks.findIndex((block) => block.type === 'tool_result' && block.tool_use_id === id);
  return at < 0 ? undefined : (blocks.splice(at, 1)[0] as ToolResultBlock);
}

function repairResult(id: string, stored: ToolResultBlock | undefined): Result {
  const content = stored ? repairContent(stored) : repairText(NO_RESULT);
  return {
    type: 'tool_result',
    tool_use_id: id,
    content: content.length > 0 ? content : repairText(NO_CONTENT),
    ...((!stored || stored.is_error) && { is_error: true }),
  };
}

function repairContent({ content }: ToolResultBlock): Shown[] {
  return typeof content === 'string' ? repairText(content) : content.flatMap(repairUserBlock);
}

function repairUserBlock(block: Shown | ToolResultBlock): Shown[] {
  if (block.type === 'text') return repairText(block.text);
  if (block.type === 'image') return [repairImage(block)];
  // A result without its call can only be sent as text, which must not pass for the user's own.
  const body = repairContent(block);
  return [...repairText('<earlier-tool-output>'), ...body, ...repairText('</earlier-tool-output>')];
}

function repairText(text: string): TextBlock[] {
  return /\S/.test(text) ? [{ type: 'text', text }] : [];
}
