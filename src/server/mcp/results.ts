import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import type { ResultView, TurnView } from '../../client/index.js';

export function failure(text: string): CallToolResult {
  return { content: [textBlock(text)], isError: true };
}

export function data(value: Record<string, unknown>): CallToolResult {
  return { content: [textBlock(JSON.stringify(value))], structuredContent: value };
}

/** Of a turn that has ended. What hooks and background tasks add for the model follows the call's own result. */
export function resultOf(turn: TurnView): CallToolResult {
  const errorKind = turn.results.find(({ isError }) => isError)?.errorKind;
  const isError = errorKind !== undefined || turn.results.length === 0;
  const added = [
    ...turn.messages,
    turn.stopped,
    turn.status === 'failed' || turn.results.length === 0 ? turn.error : undefined,
  ];
  return {
    content: [
      ...turn.results.flatMap(blocksOf),
      ...added.filter((text) => text !== undefined).map(textBlock),
    ],
    isError,
    _meta: { 'holdfast/session': turn.session, 'holdfast/turn': turn.turn, 'holdfast/errorKind': errorKind },
  };
}

/** The note follows the result, whose first block stays where a program looks for it. */
export function withNote(
  result: CallToolResult,
  note: string | undefined,
  meta: Record<string, unknown>,
): CallToolResult {
  const content = note === undefined ? result.content : [...result.content, textBlock(note)];
  return { ...result, content, _meta: { ...result._meta, ...meta } };
}

function blocksOf({ content }: ResultView): ContentBlock[] {
  if (typeof content === 'string') return [textBlock(content)];
  return content.map((block) =>
    block.type === 'text'
      ? textBlock(block.text)
      : { type: 'image', data: block.source.data, mimeType: block.source.media_type },
  );
}

function textBlock(text: string): ContentBlock {
  return { type: 'text', text };
}
