// What a model is told of calls that its conversation has lost.
import type { CallDetail, CallSummary } from '../client/index.js';

const MOST_CHARACTERS = 1000;

export function describeTakeOver({ createdAt }: CallSummary, laterCalls: number): string {
  const since = laterCalls > 0 ? ' Other calls have run since, so it may be out of date.' : '';
  return (
    `[The same call was made at ${createdAt}, and its result may not have reached you. This is that result: ` +
    `the call did not run a second time.${since} If you do want it to run anew, make it again.]`
  );
}

export function describeLost(calls: CallDetail[], leftOut: number): string {
  const lines = calls.map(({ tool, input, content = '', errorKind, createdAt }) => {
    const blocks = typeof content === 'string' ? [{ type: 'text', text: content } as const] : content;
    const text = blocks.map((block) => (block.type === 'text' ? block.text : '[an image]')).join('\n');
    const outcome = errorKind ? `Error (${errorKind})` : 'Result';
    return `- ${createdAt} ${tool} ${cut(JSON.stringify(input))}\n  ${outcome}: ${cut(JSON.stringify(text))}`;
  });
  return [
    'These calls were made earlier in this session, and may be missing from your conversation, as after a restart:',
    ...(leftOut > 0 ? [`- (${leftOut} older ones are not shown)`] : []),
    ...lines,
    'Do not repeat what they have done. If your call is still needed, make it again.',
  ].join('\n');
}

function cut(text: string): string {
  return text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS).toWellFormed()}… (cut)` : text;
}
