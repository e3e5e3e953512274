// `holdfast/langchain`: the tools for LangChain's `createAgent` and LangGraph's `ToolNode`.
import { AIMessage, ToolMessage, type BaseMessage } from '@langchain/core/messages';
import { tool, type StructuredToolInterface, type ToolRunnableConfig } from '@langchain/core/tools';
import { GraphInterrupt, interrupt, isGraphInterrupt } from '@langchain/langgraph';
import { LRUCache } from 'lru-cache';
import type { ApprovalView, DecisionRequest, HoldfastClient, TurnView } from '../client/index.js';
import { randomKey } from '../client/platform.js';
import { imageUrl } from '../models/openai/shown.js';
import { digest } from '../text/ids.js';
import { isObject } from '../text/json.js';
import {
  flagged,
  withoutImages,
  type AdapterOptions,
  type Block,
  type Call,
  type Ended,
  type ToolOutput,
} from './call.js';
import { openConversation, type Conversation, type OfferedTool } from './conversation.js';

/** Without a `session`, each thread has one of its own. */
export type LangChainOptions = AdapterOptions;

/** The value of an interrupt. */
export type HoldfastInterrupt =
  | {
      type: 'holdfast.approval';
      id: string;
      request: ApprovalView;
      /** Why the last answer was not taken. */
      refused?: string;
    }
  | { type: 'holdfast.stopped'; id: string; reason: string };

/** The value to resume with. `id` is the interrupt value's. A stop needs nothing more. */
export interface HoldfastAnswer extends Partial<DecisionRequest> {
  id: string;
}

type Config = ToolRunnableConfig & { state?: BaseMessage[] | { messages?: BaseMessage[] } };

/** A thread that is dropped is opened again at its next call. */
const MOST_THREADS = 1000;

export async function holdfastTools(
  client: HoldfastClient,
  options: LangChainOptions = {},
): Promise<StructuredToolInterface[]> {
  const shared = await openConversation(client, options);
  const threads = new LRUCache<string, Conversation>({
    max: MOST_THREADS,
    ignoreFetchAbort: true,
    fetchMethod: (session) => openConversation(client, { ...options, session }),
  });
  const conversationOf = ({ configurable }: Config): Conversation | Promise<Conversation> => {
    const thread: unknown = configurable?.thread_id;
    if (options.session !== undefined || thread === undefined) return shared;
    const place = options.cwd ?? options.defaultCwd;
    return threads.forceFetch(`thread-${digest(JSON.stringify([place, thread])).slice(0, 24)}`);
  };
  return shared.tools.map((offered) =>
    tool(
      async (input: unknown, config: Config) => runCall(await conversationOf(config), offered, input, config),
      {
        name: offered.name,
        description: offered.description,
        schema: offered.schema,
        verboseParsingErrors: true,
      },
    ),
  );
}

async function runCall(
  conversation: Conversation,
  { name, restore }: OfferedTool,
  input: unknown,
  { toolCall, state, signal, configurable }: Config,
): Promise<ToolMessage> {
  const id = toolCall?.id ?? randomKey();
  const messages = (Array.isArray(state) ? state : state?.messages) ?? [];
  const responses = messages.filter((message) => AIMessage.isInstance(message));
  const ids = responses.flatMap(idsIn);
  const response = responses.findLast((message) => idsIn(message).includes(id));
  const siblings = response ? idsIn(response) : [];
  const canPause = Boolean(configurable?.__pregel_checkpointer);
  const uses = ids.filter((other) => other === id).length;
  const call: Call = {
    id,
    name,
    input: restore(input),
    response: response ?? {},
    // A summary takes earlier uses of an id away. A message that is checkpointed keeps an id of its own.
    repeat: canPause && response?.id ? digest(`${uses} ${response.id}`) : String(uses),
    // Sub-agents of one thread share its session, and not its messages.
    knows: (other) => ids.includes(other) || conversation.earlier.isOurs(other),
  };
  conversation.reads.expect(call, siblings.indexOf(id));
  const { output } = await conversation.order.run(siblings.indexOf(id), async () => {
    const ended = canPause
      ? await runWithPauses(conversation, call, siblings, signal)
      : await conversation.finish(call, { signal });
    if (ended.stopped && configurable?.__pregel_scratchpad) stopGraph(ended.stopped, canPause);
    else if (ended.stopped) conversation.tell(reasonOf(ended.stopped));
    return ended;
  });
  return toMessage(call, output, imageFormOf(response, conversation.images));
}

async function runWithPauses(
  conversation: Conversation,
  call: Call,
  siblings: string[],
  signal?: AbortSignal,
): Promise<Ended> {
  const first = await conversation.advance(call, signal);
  if (first.state === 'ended') return first;
  // That sibling has paused the graph already. This call only has to stay unfinished, so that it is run again.
  if (first.state === 'behind' && (await isSiblings(conversation, first.request, siblings)))
    throw new GraphInterrupt([]);
  const answer = latestAnswer();
  const refused = answer === undefined ? undefined : await applyAnswer(conversation, first.request, answer);
  const progress = answer === undefined ? first : await conversation.advance(call, signal);
  if (progress.state === 'ended') return progress;
  const { request } = progress;
  return pauseGraph({ type: 'holdfast.approval', id: request.id, request, ...(refused && { refused }) });
}

/**
 * At each resume LangGraph runs a node from its start, and gives its `interrupt`s all earlier answers again. Only the
 * latest may count: the yes of one approver must not be cast again with the token of the next.
 */
function latestAnswer(): unknown {
  let answer: unknown;
  for (;;) {
    try {
      answer = interrupt(undefined);
    } catch (error) {
      if (isGraphInterrupt(error)) return answer;
      throw error;
    }
  }
}

/** `interrupt` throws once the answers are used up. */
function pauseGraph(value: HoldfastInterrupt): never {
  for (;;) interrupt(value);
}

async function isSiblings({ earlier }: Conversation, request: ApprovalView, ids: string[]): Promise<boolean> {
  const open = (await earlier.list()).findLast(({ status }) => status !== 'finished');
  return ids.includes(open ? earlier.idOf(open) : request.call);
}

/** Only the id keeps the answer to an earlier request from approving this one. */
async function applyAnswer(
  conversation: Conversation,
  request: ApprovalView,
  answer: unknown,
): Promise<string | undefined> {
  if (!isObject(answer) || typeof answer.id !== 'string')
    return `Resume with { id: '${request.id}', behavior: 'allow' or 'deny' }.`;
  const { id, ...decision } = answer as unknown as HoldfastAnswer & DecisionRequest;
  if (id !== request.id || decision.behavior === undefined) return undefined;
  if (decision.behavior !== 'deny') return conversation.answers.decide(request, decision);
  await conversation.answers.deny(request, decision);
  return undefined;
}

/** A tool's error only goes to the model. An interrupt is the one way in which a tool can halt the graph. */
function stopGraph(turn: TurnView, canResume: boolean): void {
  const value: HoldfastInterrupt = { type: 'holdfast.stopped', id: turn.turn, reason: reasonOf(turn) };
  if (!canResume) throw new GraphInterrupt([{ value }]);
  const answer = latestAnswer();
  if (!isObject(answer) || answer.id !== value.id) pauseGraph(value);
}

function reasonOf({ stopped, error }: TurnView): string {
  return stopped ?? `The turn failed: ${error}`;
}

function idsIn({ tool_calls = [] }: AIMessage): string[] {
  return tool_calls.flatMap(({ id }) => id ?? []);
}

type ImageForm = 'image_url' | 'input_image' | 'none';

/** LangChain passes a tool's blocks on as they are, so they must suit the API that made the call. */
function imageFormOf(response: AIMessage | undefined, images: boolean | undefined): ImageForm {
  const {
    model_provider: provider,
    output,
    id,
  } = (response?.response_metadata ?? {}) as Record<string, unknown>;
  const isResponses = Array.isArray(output) || (typeof id === 'string' && id.startsWith('resp_'));
  if (provider === 'openai' && isResponses) return 'input_image';
  // The others speak Chat Completions, or something like it.
  const takesImages = typeof provider !== 'string' || /anthropic|bedrock|google/.test(provider);
  return (images ?? takesImages) ? 'image_url' : 'none';
}

function toMessage({ id, name }: Call, output: ToolOutput, form: ImageForm): ToolMessage {
  const blocks = flagged(form === 'none' ? withoutImages(output) : output);
  const content = typeof blocks === 'string' ? blocks : blocks.map((block) => toPart(block, form));
  return new ToolMessage({ tool_call_id: id, name, content, status: output.isError ? 'error' : 'success' });
}

function toPart(block: Block, form: ImageForm): { type: string; [field: string]: unknown } {
  if (block.type === 'text')
    return { type: form === 'input_image' ? 'input_text' : 'text', text: block.text };
  const url = imageUrl(block);
  return form === 'input_image'
    ? { type: form, image_url: url, detail: 'auto' }
    : { type: form, image_url: { url } };
}
