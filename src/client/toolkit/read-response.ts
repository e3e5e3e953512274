// Finds the calls in a model's response. A call that was overlooked would end a loop as if its work were done, so
// whatever might be one and is not understood is refused.
import type { CallFormat } from '../../contract/loop.js';
import { isObject } from '../../text/json.js';
import { HoldfastError } from '../error.js';

type Fields = Record<string, unknown>;

/** A response of one of the three APIs, its message, or its list of blocks, calls or items. */
export type ModelResponse =
  | readonly { type?: string; id?: string | null }[]
  | { role: string; content?: unknown; tool_calls?: unknown }
  | { choices: readonly unknown[] }
  | { output: readonly unknown[] };

/** The API whose response has this type. */
export type FormatOf<Response> = 0 extends 1 & Response
  ? 'anthropic'
  : [Response] extends [readonly (infer Item)[]]
    ? FormatOfItems<Item>
    : [Response] extends [{ output: unknown }]
      ? 'responses'
      : [Extract<keyof Response, 'choices' | 'tool_calls'>] extends [never]
        ? 'anthropic'
        : 'chat';

type FormatOfItems<Item> = 0 extends 1 & Item
  ? 'anthropic'
  : [Extract<Item, { call_id: string }>] extends [never]
    ? [Extract<Item, { function: unknown }>] extends [never]
      ? 'anthropic'
      : 'chat'
    : 'responses';

export interface ModelCall {
  format: CallFormat;
  /** The caller's own object. */
  item: Fields;
  id: string;
  name: string;
  input: unknown;
  /** In place of `input`, where the model wrote it as JSON text. */
  json?: string;
}

export interface ReadResponse {
  /** Present if the whole response was given. */
  id?: string;
  calls: ModelCall[];
}

const SHAPES =
  'Give it a response of Anthropic Messages, Chat Completions or Responses, or its `content`, `tool_calls` or `output`.';
/** What a model says, and the calls that its provider has run, with their results. */
const NEEDS_NO_ANSWER =
  /^(text|(redacted_)?thinking|message|reasoning|refusal|compaction|container_upload|program|mcp_list_tools|(server|mcp)_tool_use|\w+_tool_result|(web_search|file_search|tool_search|code_interpreter|image_generation|mcp)_call|\w+_output)$/;

/** @throws {HoldfastError} `invalid_request`, before anything runs. */
export function readResponse(response: unknown): ReadResponse {
  if (Array.isArray(response)) return { calls: readItems(response) };
  if (!isObject(response)) throw refusal(`It was given ${describe(response)}.`);
  const id = typeof response.id === 'string' ? response.id : undefined;
  if (Array.isArray(response.output)) return { id, calls: readItems(response.output) };
  if (!Array.isArray(response.choices)) return { id, calls: readMessage(response) };
  if (response.choices.length !== 1)
    throw refusal(`The response has ${response.choices.length} choices.`, "Give it one choice's `message`.");
  return { id, calls: readMessage((response.choices[0] as Fields | null)?.message) };
}

function readMessage(message: unknown): ModelCall[] {
  if (!isObject(message) || message.role !== 'assistant')
    throw refusal(`It was given ${describe(message)}, which is no assistant's message.`);
  if (message.function_call)
    throw refusal('The message has a `function_call`.', 'Ask the model with `tools`, not `functions`.');
  const content = typeof message.content === 'string' ? [] : (message.content ?? []);
  const items = [content, message.tool_calls ?? []].flat();
  const calls = readItems(items);
  const last = calls.at(-1);
  // Anthropic's SDK closes the JSON of a call that was cut off, so half a command would look like a whole one.
  const wasCut = ['max_tokens', 'model_context_window_exceeded'].includes(message.stop_reason as string);
  if (wasCut && last && last.item === items.at(-1)) last.json = JSON.stringify(last.input).slice(0, -1);
  return calls;
}

function readItems(items: unknown[]): ModelCall[] {
  const known = items.filter((item) => isObject(item) && (formatOf(item) || needsNoAnswer(item)));
  const answered = new Set(
    (known as Fields[]).filter(({ type }) => String(type).endsWith('_output')).map(({ call_id }) => call_id),
  );
  const calls = items.flatMap((item, index): ModelCall[] => {
    const place = `Item ${index + 1}`;
    if (!isObject(item)) throw refusal(`${place} is ${describe(item)}.`);
    if (typeof item.call_id === 'string' && answered.has(item.call_id)) return [];
    const format = formatOf(item);
    if (format) return [readCall(item, format, place)];
    // The APIs keep gaining kinds of block, so one that is new and is clearly no call may stand among known ones.
    if (needsNoAnswer(item) || (known.length > 0 && !mayBeCall(item))) return [];
    throw refusal(`${place} is ${describe(item)}, which it cannot answer.`);
  });
  const formats = new Set(calls.map(({ format }) => format));
  if (formats.size > 1) throw refusal(`The calls are of several APIs: ${[...formats].join(' and ')}.`);
  return calls;
}

function formatOf(item: Fields): CallFormat | undefined {
  if (item.type === 'tool_use') return 'anthropic';
  if (item.type === 'function_call') return 'responses';
  return isObject(item.function) ? 'chat' : undefined;
}

function needsNoAnswer({ type, execution }: Fields): boolean {
  return typeof type === 'string' && NEEDS_NO_ANSWER.test(type) && execution !== 'client';
}

function mayBeCall(item: Fields): boolean {
  if (typeof item.type !== 'string' || /call|tool|function|custom|request/i.test(item.type)) return true;
  return ['input', 'arguments', 'args', 'call_id'].some((field) => field in item);
}

function readCall(item: Fields, format: CallFormat, place: string): ModelCall {
  const idField = format === 'responses' ? 'call_id' : 'id';
  const id = item[idField];
  const { name, input, arguments: written } = format === 'chat' ? (item.function as Fields) : item;
  if (typeof id !== 'string' || id === '')
    throw refusal(`${place} has no \`${idField}\`.`, 'Its result needs one.');
  if (typeof name !== 'string') throw refusal(`${place} has no \`name\`.`);
  const json = typeof written === 'string' ? written : undefined;
  return { format, item, id, name, input: input ?? written ?? {}, json };
}

function describe(value: unknown): string {
  if (value === undefined || value === null) return String(value);
  if (!isObject(value)) return Array.isArray(value) ? 'a list' : `a ${typeof value}`;
  if (typeof value.type === 'string') return `of the type ${JSON.stringify(value.type.slice(0, 60))}`;
  return `an object with the keys ${JSON.stringify(Object.keys(value)).slice(0, 200)}`;
}

function refusal(what: string, remedy: string = SHAPES): HoldfastError {
  return new HoldfastError('invalid_request', `The toolkit ran nothing. ${what} ${remedy}`);
}
