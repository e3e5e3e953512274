// Durable tools for an agent loop of your own.
import type { CallFormat } from '../../contract/loop.js';
import type { ToolsRequest } from '../../contract/tools.js';
import type { TurnRequest, TurnView } from '../../contract/turns.js';
import { nestsWithin, parseObject } from '../../text/json.js';
import { HoldfastError } from '../error.js';
import { randomKey } from '../platform.js';
import { strictForm } from '../strict-schema.js';
import { Tools } from '../tools.js';
import { pathTo, type Transport } from '../transport.js';
import {
  definitionsFor,
  type DefinitionOptions,
  type Definitions,
  type ToolDefinition,
} from './definitions.js';
import { pendingCalls, type Observer, type PendingCalls } from './pending.js';
import { readResponse, type FormatOf, type ModelCall, type ModelResponse } from './read-response.js';
import type { Replies } from './reply.js';

/** Where the calls run, and under which rules. Name a `session` to go on with it after a restart. */
export interface ToolkitOptions extends Omit<ToolsRequest, 'external'> {
  /** Gets each notice once: a rule that is invalid, a tool that did not load. By default they go to `console.warn`. */
  onNotice?: (text: string) => void;
}

export interface RunOptions {
  /** Ends the wait, not the calls. If it is aborted already, nothing starts. */
  signal?: AbortSignal;
  /** Which response of the session this is, such as its position. The same calls under the same key run once. */
  key?: string | number;
  /** False answers with a handle, as soon as the calls are stored. */
  wait?: boolean;
}

export interface Toolkit {
  session: string;
  /** For Anthropic's Messages API. */
  definitions: ToolDefinition[];
  definitionsFor<Format extends CallFormat>(format: Format, options?: DefinitionOptions): Definitions[Format];
  /** Stores the calls of a response as one turn, which goes on without this process. Undefined if it has no calls. */
  run<Response extends ModelResponse>(
    response: Response,
    options: RunOptions & { wait: false },
  ): Promise<PendingCalls<Replies[FormatOf<Response>]> | undefined>;
  /**
   * Runs the calls of a response as one turn, through any approval or restart, and answers in the same API's shape.
   * The answer is empty if it has no calls. A response that was handed over before is not run again.
   * @throws {TurnStoppedError} if the loop should not go on.
   */
  run<Response extends ModelResponse>(
    response: Response,
    options?: (RunOptions & { wait?: true }) | AbortSignal,
  ): Promise<Replies[FormatOf<Response>]>;
  /** Takes up a turn that `run` began, in any process. `Format` only types the reply, which is in the calls' shape. */
  resume<Format extends CallFormat = CallFormat>(turn: string): Promise<PendingCalls<Replies[Format]>>;
}

/** A turn that ends this quickly is answered by the request that submits it. */
const QUICK_MS = 1000;
/** Far deeper than any tool's input, and far from what overflows the stack of `JSON.stringify`. */
const MOST_LEVELS = 500;

export async function openToolkit(transport: Transport, options: ToolkitOptions): Promise<Toolkit> {
  const { onNotice = warn, session = `loop-${randomKey().slice(0, 12)}`, ...settings } = options;
  const listed = await new Tools(transport).list({ ...settings, session });
  const definitions = listed.tools
    .filter(({ offeredIn }) => offeredIn.includes('toolkit'))
    .map(({ name, description, input_schema }): ToolDefinition => ({
      name,
      description,
      input_schema: { ...input_schema, type: 'object' },
    }));
  const tell = eachOnce(onNotice);
  tell(listed.notices);

  // These tell a later response from one that is handed over again, when nothing in the response does.
  let received: string | undefined;
  const delivered = new Set<string>();
  const handedOver = new WeakMap<object, { sent: string; turn: string }>();
  const observer: Observer = {
    saw: ({ notices }) => tell(notices),
    delivering(turn) {
      if (turn.session === session && !delivered.has(turn.turn)) received = turn.turn;
      delivered.add(turn.turn);
    },
  };

  const get = (turn: string, signal?: AbortSignal): Promise<TurnView> =>
    transport.json('GET', pathTo('turns', turn), { signal });

  async function run(response: unknown, given: RunOptions | AbortSignal = {}): Promise<unknown> {
    const { signal, key, wait = true }: RunOptions = 'aborted' in given ? { signal: given } : given;
    signal?.throwIfAborted();
    const { id, calls } = readResponse(response);
    const [first] = calls;
    if (!first) return wait ? [] : undefined;
    const body: TurnRequest = {
      ...settings,
      session,
      calls: calls.map((call) => asRequest(call, definitions)),
      key: typeof key === 'number' ? String(key) : key,
      loop: { format: first.format, response: id, received },
    };
    const sent = JSON.stringify([body.key, body.calls]);
    const submit = async (): Promise<TurnView> => {
      const known = handedOver.get(first.item);
      const earlier = known?.sent === sent ? await get(known.turn, signal) : undefined;
      if (earlier && earlier.status !== 'failed') return earlier;
      const query = { wait: wait ? QUICK_MS : 0 };
      const view = await transport.keyed<TurnView>('/v1/turns', { body, query, signal });
      handedOver.set(first.item, { sent, turn: view.turn });
      return view;
    };
    if (!wait) return pendingCalls(transport, observer, await submit());
    return pendingCalls(transport, observer, await transport.retryWhileAway(submit, signal)).result(signal);
  }

  async function resume(turn: string): Promise<PendingCalls> {
    const view = await get(turn);
    if (view.format) return pendingCalls(transport, observer, view);
    throw new HoldfastError('invalid_request', `No toolkit began turn ${turn}. Read it with turns.get.`);
  }

  return {
    session,
    definitions,
    definitionsFor: (format, how) => definitionsFor(definitions, format, how) as Definitions[typeof format],
    run: run as Toolkit['run'],
    resume: resume as Toolkit['resume'],
  };
}

/** JSON that is no object, or too deep, goes to the service as it was written, and fails only its own call. */
function asRequest({ format, id, name, input, json }: ModelCall, definitions: ToolDefinition[]): object {
  const parsed = json === undefined ? input : parseObject(json);
  if (json !== undefined && !(parsed && nestsWithin(parsed, MOST_LEVELS)))
    return { id, function: { name, arguments: json } };
  // Whether the definitions were strict is not known here: another process may have asked the model.
  const schema = format !== 'anthropic' && definitions.find((tool) => tool.name === name)?.input_schema;
  const restored = schema ? strictForm(schema).restore(parsed) : parsed;
  return json === undefined
    ? { id, name, input: restored }
    : { id, function: { name, arguments: JSON.stringify(restored) } };
}

function eachOnce(onNotice: (text: string) => void): (notices: string[]) => void {
  const told = new Set<string>();
  return (notices) => {
    for (const text of notices) {
      if (!told.has(text)) onNotice(text);
      told.add(text);
    }
  };
}

function warn(text: string): void {
  console.warn(`Holdfast: ${text}`);
}
