// `holdfast/ai-sdk`: the tools for Vercel's AI SDK. Only the service can tell whether a call needs a person, so
// `needsApproval` submits it, and `execute` hands over its result.
import { jsonSchema, type LanguageModel, type ModelMessage, type Tool, type ToolApprovalResponse } from 'ai';
import { TurnStoppedError, type HoldfastClient } from '../client/index.js';
import { parseObject } from '../text/json.js';
import { readHistory, type History } from './ai-sdk-history.js';
import { withImagesItTakes } from './ai-sdk-images.js';
import { watchResponses, type WholeResponse } from './ai-sdk-response.js';
import { flagged, textOf, type AdapterOptions, type Call, type ToolOutput } from './call.js';
import { openConversation, requireSession, type Conversation, type OfferedTool } from './conversation.js';

export type { ToolOutput };

export interface AiSdkOptions extends AdapterOptions {
  /** Names this conversation, and is the same after a restart. */
  session: string;
}

/** Spread both into the options of `generateText`, `streamText` or `ToolLoopAgent`. */
export interface AiSdkTools {
  tools: Record<string, Tool<unknown, ToolOutput>>;
  /**
   * Passes rejections on, throws if a hook has stopped the agent, and returns the model in a form that shows the
   * tools its whole response. In a `prepareStep` of your own, call it and return its `model`.
   */
  prepareStep(step: { messages: ModelMessage[]; model: LanguageModel }): Promise<{ model: LanguageModel }>;
}

const LEFT_TO_INBOX = 'Left to the Holdfast inbox';

/** An answer that decides nothing: the call goes on as the inbox has decided, or waits until it has. */
export function leaveToInbox(approvalId: string): ToolApprovalResponse {
  return { type: 'tool-approval-response', approvalId, approved: true, reason: LEFT_TO_INBOX };
}

export async function holdfastTools(client: HoldfastClient, options: AiSdkOptions): Promise<AiSdkTools> {
  requireSession(options);
  const run = new Run(await openConversation(client, options));
  return {
    tools: Object.fromEntries(run.conversation.tools.map((tool) => [tool.name, toolFor(tool, run)])),
    prepareStep: async ({ messages, model }) => ({ model: await run.beforeModel(messages, model) }),
  };
}

function toolFor({ name, description, schema, strict }: OfferedTool, run: Run): Tool<unknown, ToolOutput> {
  return {
    description,
    inputSchema: jsonSchema(schema),
    ...(strict && { strict }),
    onInputAvailable: ({ messages, abortSignal }) => void run.signals.set(messages, abortSignal),
    needsApproval: (input, { toolCallId, messages }) => run.needsApproval(toolCallId, name, input, messages),
    execute: (input, { toolCallId, messages, abortSignal }) =>
      run.execute(toolCallId, name, input, messages, abortSignal),
    toModelOutput({ output }) {
      const blocks = flagged(output);
      if (typeof blocks === 'string')
        return { type: output.isError ? 'error-text' : 'text', value: textOf(output) };
      const value = blocks.map((block) =>
        block.type === 'text'
          ? block
          : ({ type: 'image-data', data: block.source.data, mediaType: block.source.media_type } as const),
      );
      return { type: 'content', value };
    },
  };
}

class Run {
  /** By the step's messages. `needsApproval` is not given the signal. */
  readonly signals: WeakMap<object, AbortSignal | undefined> = new WeakMap();
  readonly #histories = new WeakMap<object, History>();
  /** By the step's messages. */
  readonly #responses = new WeakMap<object, Promise<WholeResponse>>();
  /** The calls of runs that came to their end here. A later run may lack them, but has not lost them. */
  readonly #concluded = new Set<string>();
  /** The SDK shows the model whatever `execute` throws, and goes on. So this is thrown before the next request. */
  #failure: Error | undefined;

  constructor(readonly conversation: Conversation) {}

  async needsApproval(id: string, name: string, input: unknown, messages: ModelMessage[]): Promise<boolean> {
    // On a resume the SDK asks again, and takes a no for a denial.
    if (this.#history(messages).open.has(id)) return true;
    const response = await this.#responses.get(messages);
    if (response?.isComplete === false) return false;
    const call = this.#call(id, name, input, messages);
    const { conversation } = this;
    if (this.#history(messages).current.size === 0) this.#expectAll(response, messages);
    const progress = await conversation.order.run(0, () =>
      conversation.advance(call, this.signals.get(messages)),
    );
    this.#history(messages).current.add(id);
    return progress.state !== 'ended';
  }

  async execute(
    id: string,
    name: string,
    input: unknown,
    messages: ModelMessage[],
    signal?: AbortSignal,
  ): Promise<ToolOutput> {
    const { answers, open } = this.#history(messages);
    const answer = open.has(id) ? answers.get(id) : undefined;
    const approved = answer?.reason === LEFT_TO_INBOX ? undefined : answer;
    const call = this.#call(id, name, input, messages);
    try {
      const { output, stopped } = await this.conversation.order.run(answer?.position ?? 0, async () => {
        if (answer) await this.#passOnRejections(messages);
        return this.conversation.finish(call, { signal, approved });
      });
      if (stopped) this.#failure ??= new TurnStoppedError(stopped);
      return output;
    } catch (error) {
      if (!signal?.aborted) this.#failure ??= error as Error;
      throw error;
    }
  }

  async beforeModel(messages: ModelMessage[], model: LanguageModel): Promise<LanguageModel> {
    const failure = this.#failure;
    this.#failure = undefined;
    // After a new message it belongs to a run that has ended anyway.
    if (failure && messages.at(-1)?.role === 'tool') throw failure;
    await this.#passOnRejections(messages);
    const fitted = this.conversation.images === undefined ? withImagesItTakes(model) : model;
    return watchResponses(fitted, (response) =>
      this.#responses.set(
        messages,
        response.then((whole) => this.#noteEnd(whole, messages)),
      ),
    );
  }

  #noteEnd(response: WholeResponse, messages: ModelMessage[]): WholeResponse {
    if (response.isComplete && response.calls.length === 0)
      for (const id of this.#history(messages).uses.keys()) this.#concluded.add(id);
    return response;
  }

  #expectAll(response: WholeResponse | undefined, messages: ModelMessage[]): void {
    for (const { toolCallId, toolName, input } of response?.calls ?? []) {
      const parsed = parseObject(input);
      // The SDK refuses a call that is not JSON, and goes on with the others.
      if (parsed) this.conversation.reads.expect(this.#call(toolCallId, toolName, parsed, messages));
    }
  }

  async #passOnRejections(messages: ModelMessage[]): Promise<void> {
    const rejected = [...this.#history(messages).answers.values()].filter(({ approved }) => !approved);
    if (rejected.length === 0) return;
    const { earlier } = this.conversation;
    await this.conversation.answers.passOnRejection(async (stored, all) => {
      for (const { id, name, input } of rejected)
        await earlier.takeOver(this.#call(id, name, input, messages), all);
      return rejected.find(({ id }) => id === earlier.idOf(stored));
    });
  }

  #call(id: string, name: string, given: unknown, messages: ModelMessage[]): Call {
    const { uses, open, current } = this.#history(messages);
    const tool = this.conversation.tools.find((offered) => offered.name === name);
    return {
      id,
      name,
      input: tool ? tool.restore(given) : given,
      response: messages,
      // On a resume the messages have this call too.
      repeat: String((uses.get(id) ?? 0) - (open.has(id) ? 1 : 0)),
      isNew: !open.has(id),
      knows: (other) => uses.has(other) || current.has(other) || this.#concluded.has(other),
    };
  }

  #history(messages: ModelMessage[]): History {
    const history = this.#histories.get(messages) ?? readHistory(messages);
    this.#histories.set(messages, history);
    return history;
  }
}
