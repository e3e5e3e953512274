// What a test says to the mock, and what it hears back. Nothing here depends on the provider.

export interface MockResult {
  id: string;
  text: string;
  /** Chat Completions has no error flag: there, it is whether the text starts with `Error: `. */
  isError: boolean;
}

export interface MockRequest {
  provider: 'anthropic' | 'openai';
  /** Without the provider's prefix. */
  model: string;
  system: string;
  /** The names of the tools that the model may call. */
  tools: string[];
  maxTokens: number | undefined;
  /** The number of assistant messages so far. */
  step: number;
  /** The text of the first user message. */
  prompt: string;
  /** The user's text since the last assistant message, without results. */
  lastText: string;
  /** The results since the last assistant message. */
  lastResults: MockResult[];
  headers: Record<string, string | string[] | undefined>;
  body: { messages: { role: string; content?: unknown }[] } & Record<string, unknown>;
}

export interface MockCall {
  name: string;
  input: unknown;
  id?: string;
  /** Sent instead of the JSON of `input`, to make malformed or cut-off arguments. */
  rawInput?: string;
}

/** The ways in which OpenAI-compatible servers depart from the protocol. */
export type Quirk =
  | 'stop-despite-calls'
  | 'no-index'
  | 'index-zero'
  | 'no-id'
  | 'repeat-id'
  | 'repeat-name'
  | 'object-arguments'
  | 'interleave'
  | 'reasoning-field'
  | 'no-usage';

export interface StreamFault {
  /** `cut` drops the connection, `end` closes the stream too soon, `stall` goes silent, `error` sends an error event. */
  kind: 'cut' | 'end' | 'stall' | 'error';
  /** How many blocks are sent first. All of them, by default. */
  afterBlocks?: number;
  /** Of an error event: `overloaded_error` by default. */
  type?: string;
  message?: string;
}

type Wait = number | Promise<unknown> | undefined;

/** Its blocks are the thinking, then the text, then each call. */
export interface Answer {
  text?: string;
  calls?: MockCall[];
  thinking?: string;
  /** Anthropic only: adds a `redacted_thinking` block. */
  redactedThinking?: boolean;
  /** Anthropic's `stop_reason`; it is translated for Chat Completions. */
  stop?:
    | 'end_turn'
    | 'tool_use'
    | 'stop_sequence'
    | 'max_tokens'
    | 'pause_turn'
    | 'refusal'
    | 'model_context_window_exceeded'
    | 'schema_enforcement_failed';
  /** By default, input and output are a token for every four bytes, and nothing is cached. */
  usage?: Partial<MockUsage>;
  quirks?: Quirk[];
  /** After each block: milliseconds, a promise to wait on, or a function of the block's index that gives either. */
  pause?: Wait | ((block: number) => Wait);
  fault?: StreamFault;
}

export interface MockUsage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
}

export interface Failure {
  status: number;
  type?: string;
  /** OpenAI's `code`, or Anthropic's `details.error_code`. */
  code?: string;
  message?: string;
  /** The `retry-after` header: seconds, or a date. */
  retryAfter?: number | string;
  headers?: Record<string, string>;
}

export type Reply = Answer | Failure;

/** An array is indexed by `step`, so a retried request gets the same reply. */
export type Script = readonly Reply[] | ((request: MockRequest) => Reply | Promise<Reply>);

export interface MockOptions {
  /** In tokens, at four bytes of the request to a token. */
  contextWindow?: number;
  /** `false` leaves `requests` empty, for long benchmarks. */
  keepRequests?: boolean;
  /** Asks for no key, like a local server. */
  keyless?: boolean;
}
