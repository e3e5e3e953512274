// `holdfast/openai-agents`: the tools for OpenAI's Agents SDK. Only the service can tell whether a call needs a
// person, so `needsApproval` submits it, and `execute` hands over its result.
import {
  tool,
  type AgentInputItem,
  type FunctionTool,
  type RunContext,
  type ToolCallOutputContent,
} from '@openai/agents';
import { TurnStoppedError, type HoldfastClient } from '../client/index.js';
import { randomKey } from '../client/platform.js';
import { flagged, type AdapterOptions, type Call, type ToolOutput } from './call.js';
import { openConversation, requireSession, type Conversation, type OfferedTool } from './conversation.js';

export interface OpenAiAgentsOptions extends AdapterOptions {
  /** Names this conversation, and is the same after a restart. */
  session: string;
  /** The conversation so far, which the SDK shows no tool. A call that is not in it may have been lost in a crash. */
  history?: readonly AgentInputItem[];
}

type CallDetails = Parameters<FunctionTool['invoke']>[2];

/** What is kept for one run of the SDK. */
interface RunRecord {
  /** Renewed before each request to the model. */
  response: { position?: string };
  rejections?: { approvals: string; passedOn: Promise<void> };
  stop?: TurnStoppedError;
}

/** Such as `call_0` or `functions.Bash:1`, which a later response uses again. */
const COUNTED_ID = /(^|[_:.-])\d{1,4}$/;

export async function holdfastTools(
  client: HoldfastClient,
  options: OpenAiAgentsOptions,
): Promise<FunctionTool[]> {
  requireSession(options);
  const { history = [], strict = true, ...rest } = options;
  const saved = new Set(history.flatMap((item) => (item.type === 'function_call' ? item.callId : [])));
  return new Runs(await openConversation(client, { ...rest, strict }), saved).tools();
}

class Runs {
  readonly #records = new WeakMap<RunContext, RunRecord>();
  /** The SDK changes a name that has a hyphen. */
  readonly #names = new Map<string, string>();

  constructor(
    private readonly conversation: Conversation,
    private readonly saved: Set<string>,
  ) {}

  tools(): FunctionTool[] {
    return this.conversation.tools.map((offered) => {
      const made = tool({
        name: offered.name,
        description: offered.description,
        // The SDK's types tie the schema to a literal `strict`.
        parameters: offered.schema as never,
        strict: offered.strict as false,
        // A tool's own failure is a result. Anything else ends the run, since a model would try again.
        errorFunction: null,
        isEnabled: ({ runContext }) => this.#beforeModel(runContext),
        needsApproval: (context: RunContext, input: unknown, id?: string) =>
          this.#needsApproval(context, offered, input, id),
        execute: (input: unknown, context?: RunContext, details?: CallDetails) =>
          this.#execute(context as RunContext, offered, input, details?.toolCall?.callId, details?.signal),
      });
      this.#names.set(offered.name, made.name);
      return made as FunctionTool;
    });
  }

  /** `isEnabled` is all that the SDK calls between a rejection and its next request to the model. */
  async #beforeModel(context: RunContext): Promise<boolean> {
    const record = this.#record(context);
    const { stop } = record;
    Object.assign(record, { response: {}, stop: undefined });
    if (stop) throw stop;
    await this.#passOnRejections(context);
    return true;
  }

  async #needsApproval(
    context: RunContext,
    offered: OfferedTool,
    input: unknown,
    id?: string,
  ): Promise<boolean> {
    const call = this.#call(context, offered, input, id);
    // On a resume the SDK asks again about a call that was approved, if it has parsed its input anew.
    if (this.#decisionOn(context, call.name, call.id)) return true;
    this.conversation.reads.expect(call);
    await this.#passOnRejections(context);
    // The SDK does not say which call came first. One that has an answer most likely did.
    const progress = await this.conversation.order.run(1, () => this.conversation.advance(call));
    return progress.state !== 'ended';
  }

  async #execute(
    context: RunContext,
    offered: OfferedTool,
    input: unknown,
    id?: string,
    signal?: AbortSignal,
  ): Promise<string | ToolCallOutputContent[]> {
    const call = this.#call(context, offered, input, id);
    const approved = this.#decisionOn(context, call.name, call.id) ? {} : undefined;
    await this.#passOnRejections(context);
    const { output, stopped } = await this.conversation.order.run(0, () =>
      this.conversation.finish(call, { signal, approved }),
    );
    if (stopped) this.#record(context).stop ??= new TurnStoppedError(stopped);
    return forModel(output);
  }

  /** Asks the service only when the run's answers have changed. */
  #passOnRejections(context: RunContext): Promise<void> {
    const record = this.#record(context);
    const answers = context.toJSON().approvals;
    const approvals = JSON.stringify(answers);
    if (record.rejections?.approvals === approvals) return record.rejections.passedOn;
    if (Object.keys(answers).length === 0) return Promise.resolve();
    const passedOn = this.conversation.answers.passOnRejection((stored) => {
      const id = this.conversation.earlier.idOf(stored);
      const isRejected = this.#decisionOn(context, stored.tool, id) === false;
      const reason = context.getRejectionMessage(this.#names.get(stored.tool) ?? stored.tool, id);
      return Promise.resolve(isRejected ? { reason } : undefined);
    });
    record.rejections = { approvals, passedOn };
    return passedOn;
  }

  #decisionOn(context: RunContext, name: string, callId: string): boolean | undefined {
    return context.isToolApproved({ toolName: this.#names.get(name) ?? name, callId });
  }

  #call(context: RunContext, { name, restore }: OfferedTool, input: unknown, id: string = randomKey()): Call {
    const { response } = this.#record(context);
    // The usage is saved with the run's state, and its input grows with the conversation.
    response.position ??= `${context.usage.requests} ${context.usage.inputTokens}`;
    return {
      id,
      name,
      input: restore(input),
      response,
      repeat: COUNTED_ID.test(id) ? response.position : '0',
      knows: (other) =>
        this.saved.has(other) || this.conversation.earlier.isOurs(other) || this.#wasAnswered(context, other),
    };
  }

  #wasAnswered(context: RunContext, id: string): boolean {
    const answers = Object.values(context.toJSON().approvals);
    return answers.some(({ approved, rejected }) => [approved, rejected].flat().includes(id));
  }

  #record(context: RunContext): RunRecord {
    const record = this.#records.get(context) ?? { response: {} };
    this.#records.set(context, record);
    return record;
  }
}

function forModel(output: ToolOutput): string | ToolCallOutputContent[] {
  const blocks = flagged(output);
  if (typeof blocks === 'string') return blocks;
  return blocks.map((block) =>
    block.type === 'text'
      ? block
      : { type: 'image', image: { data: block.source.data, mediaType: block.source.media_type } },
  );
}
