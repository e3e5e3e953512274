// The two model APIs, whole and streamed, as far as the peers use them.

export interface Request {
  model: string;
  stream?: boolean;
  messages: { role: string; content?: unknown; tool_call_id?: string }[];
}

export type Move = { text: string } | { id: string; command: string };

export interface Dialect {
  results(request: Request): { id: string; content: unknown }[];
  whole(request: Request, move: Move): object;
  streamed(request: Request, move: Move): string;
}

interface Block {
  type: string;
  tool_use_id: string;
  content: unknown;
}

/** Few tokens are reported, so that nobody summarises and everybody sends the whole conversation. */
const TOKENS = 10;
let replies = 0;

const anthropic: Dialect = {
  results: ({ messages }) =>
    messages
      .flatMap(({ content }) => (Array.isArray(content) ? (content as Block[]) : []))
      .filter(({ type }) => type === 'tool_result')
      .map(({ tool_use_id: id, content }) => ({ id, content })),
  whole: ({ model }, move) => ({
    id: `msg_${(replies += 1)}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [
      'text' in move
        ? { type: 'text', text: move.text }
        : { type: 'tool_use', id: move.id, name: 'Bash', input: { command: move.command } },
    ],
    stop_reason: 'text' in move ? 'end_turn' : 'tool_use',
    stop_sequence: null,
    usage: { input_tokens: TOKENS, output_tokens: TOKENS },
  }),
  streamed(request, move) {
    const whole = anthropic.whole(request, move) as { stop_reason: string };
    const [block, delta] =
      'text' in move
        ? [
            { type: 'text', text: '' },
            { type: 'text_delta', text: move.text },
          ]
        : [
            { type: 'tool_use', id: move.id, name: 'Bash', input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify({ command: move.command }) },
          ];
    const ending = { stop_reason: whole.stop_reason, stop_sequence: null };
    return [
      { type: 'message_start', message: { ...whole, content: [], stop_reason: null } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: ending, usage: { output_tokens: TOKENS } },
      { type: 'message_stop' },
    ]
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
      .join('');
  },
};

const openai: Dialect = {
  results: ({ messages }) =>
    messages.flatMap(({ tool_call_id: id, content }) => (id === undefined ? [] : [{ id, content }])),
  whole({ model }, move) {
    const call = (id: string, command: string): object => ({
      id,
      type: 'function',
      function: { name: 'Bash', arguments: JSON.stringify({ command }) },
    });
    const said =
      'text' in move ? { content: move.text } : { content: null, tool_calls: [call(move.id, move.command)] };
    return {
      id: `chatcmpl-${(replies += 1)}`,
      object: 'chat.completion',
      created: 0,
      model,
      choices: [
        {
          index: 0,
          message: { role: 'assistant', ...said },
          finish_reason: 'text' in move ? 'stop' : 'tool_calls',
        },
      ],
      usage: { prompt_tokens: TOKENS, completion_tokens: TOKENS, total_tokens: 2 * TOKENS },
    };
  },
  streamed() {
    throw new Error('No peer streams Chat Completions');
  },
};

export const DIALECTS: Record<string, Dialect> = {
  '/v1/messages': anthropic,
  '/v1/chat/completions': openai,
};
