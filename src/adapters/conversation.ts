// A framework's conversation, as a session. Frameworks hand over calls one by one, and may drop any of them at a
// pause. So each call is a turn of its own, and is submitted only once those before it have ended. Only
// reads that follow each other share one.
import {
  HoldfastError,
  type ApprovalView,
  type CallSummary,
  type HoldfastClient,
  type PendingCalls,
  type Toolkit,
  type TurnView,
} from '../client/index.js';
import { strictForm, type StrictForm } from '../client/strict-schema.js';
import { Answers } from './answers.js';
import { CallOrder } from './call-order.js';
import {
  notStarted,
  outputOf,
  withoutImages,
  type AdapterOptions,
  type Call,
  type Ended,
  type ToolOutput,
  type Waiting,
} from './call.js';
import { EarlierCalls, firstOfEachTurn } from './earlier-calls.js';
import { describeTakeOver } from './lost-calls.js';
import { throughOutage } from './outage.js';
import { SharedReads } from './shared-reads.js';

export interface OfferedTool extends StrictForm {
  name: string;
  description: string;
  readOnly: boolean;
}

export interface Attempt {
  signal?: AbortSignal;
  /** The framework has had a yes to this call. */
  approved?: { reason?: string };
}

interface Response {
  ended: Map<string, Ended>;
  failedCommand?: string;
  isStopped?: boolean;
  /** The call whose result tells of lost calls. The model wrote the others without knowing of them too. */
  reportedIn?: string;
}

const NEVER_RAN: ToolOutput['errorKind'][] = ['invalid_input', 'blocked', 'denied', 'cancelled'];

export async function openConversation(
  client: HoldfastClient,
  options: AdapterOptions,
): Promise<Conversation> {
  const { strict, images, onNotice = (text) => console.warn(`Holdfast: ${text}`), ...settings } = options;
  const toolkit = await client.toolkit({ ...settings, onNotice });
  const listed = await client.tools.list({ ...settings, session: toolkit.session, external: 'recent' });
  const tools = toolkit.definitions.map(({ name, description, input_schema: schema }): OfferedTool => ({
    name,
    description,
    readOnly: listed.tools.some((tool) => tool.name === name && tool.readOnly),
    ...(strict ? strictForm(schema) : { strict: false, schema, restore: (input) => input }),
  }));
  return new Conversation(client, toolkit, tools, onNotice, images);
}

/** Without one, a run that is resumed in another process would find none of its calls, and make them again. */
export function requireSession(options: AdapterOptions | undefined): void {
  if (options?.session) return;
  throw new HoldfastError(
    'invalid_request',
    'holdfastTools needs a `session`: a name for this conversation that is the same after a restart.',
  );
}

export class Conversation {
  readonly order: CallOrder = new CallOrder();
  readonly earlier: EarlierCalls;
  readonly answers: Answers;
  readonly reads: SharedReads;
  readonly #responses = new WeakMap<object, Response>();

  constructor(
    private readonly client: HoldfastClient,
    private readonly toolkit: Toolkit,
    readonly tools: OfferedTool[],
    readonly tell: (notice: string) => void,
    /** The user's word on whether the model takes images in a result. */
    readonly images?: boolean,
  ) {
    const onlyReads = (name: string): boolean => this.#onlyReads(name);
    this.earlier = new EarlierCalls(client, toolkit.session, onlyReads);
    this.reads = new SharedReads(toolkit, this.earlier, onlyReads);
    this.answers = new Answers(client, toolkit, this.earlier, tell);
  }

  /** Takes a call as far as it goes without a person. */
  advance(call: Call, signal?: AbortSignal): Promise<Ended | Waiting> {
    return this.#drive(call, signal, () => Promise.resolve('pause'));
  }

  /** Takes a call to its end, where the framework cannot pause. It waits for whoever is still needed. */
  async finish(call: Call, { signal, approved }: Attempt): Promise<Ended> {
    const progress = await this.#drive(call, signal, async (request) => {
      const isAnswered = approved && (await this.answers.wasShown(request, call));
      if (isAnswered) await this.answers.decide(request, { behavior: 'allow', reason: approved.reason });
      const now = await this.client.approvals.get(request.id);
      if (now.status === 'pending') this.tell(describeWait(now));
      return 'wait';
    });
    if (progress.state === 'ended') return progress;
    // To wait here would keep the framework from showing its pause for the earlier call.
    const reason = `an earlier one is in the way. ${describeWait(progress.request)} Make it again after that`;
    this.tell(`${call.name} call ${call.id} was not started. ${describeWait(progress.request)}`);
    return { state: 'ended', output: notStarted(reason) };
  }

  async #drive(
    call: Call,
    signal: AbortSignal | undefined,
    onRequest: (request: ApprovalView) => Promise<'pause' | 'wait'>,
  ): Promise<Ended | Waiting> {
    const response = this.#responses.get(call.response) ?? { ended: new Map<string, Ended>() };
    this.#responses.set(call.response, response);
    const known = response.ended.get(call.id) ?? ruledOut(call, response);
    if (known) return known;
    const progress = await throughOutage(
      this.tell,
      async (): Promise<Ended | Waiting> => {
        const begun = await this.#begin(call, response, signal);
        if ('state' in begun) return begun;
        const ignore: string[] = [];
        for (;;) {
          const { view, approvals } = await begun.pending.wait({ signal, ignore });
          if (view.status !== 'running') return endOf(view, begun.notes);
          for (const request of approvals.filter(({ id }) => !ignore.includes(id))) {
            if ((await onRequest(request)) === 'pause') return { state: 'asks', request };
            ignore.push(request.id);
          }
        }
      },
      signal,
    );
    if (progress.state !== 'ended') return progress;
    const ended = this.images === false ? { ...progress, output: withoutImages(progress.output) } : progress;
    record(response, call, ended);
    return ended;
  }

  async #begin(
    call: Call,
    response: Response,
    signal?: AbortSignal,
  ): Promise<Ended | Waiting | { pending: PendingCalls; notes: string[] }> {
    signal?.throwIfAborted();
    const { id, name, input, repeat } = call;
    const all = await this.earlier.all();
    const stored = firstOfEachTurn(all);
    const onlyReads = this.#onlyReads(name);
    const shared = onlyReads ? this.reads.find(call, all) : undefined;
    const read = shared && (await this.reads.outcome(call, shared, signal));
    if (read) return endOf(read);
    const lost = onlyReads ? undefined : await this.earlier.takeOver(call, stored);
    if (!lost && !(await this.#isStored(call, stored))) {
      const request = await this.#requestInTheWay(stored, signal);
      if (request) return { state: 'behind', request };
      const held = await this.#holdForLostCalls(call, response, stored);
      if (held) return { state: 'ended', output: held };
      const started = onlyReads && !shared && (await this.reads.start(call, signal));
      const first = started && (await this.reads.outcome(call, started, signal));
      if (first) return endOf(first);
    }
    this.earlier.submitting(call);
    const block = { type: 'tool_use', id, name, input };
    const pending = lost
      ? await this.toolkit.resume(lost.turn)
      : ((await this.toolkit.run([block], { wait: false, key: `call ${repeat}`, signal })) as PendingCalls);
    // A model that counts its ids makes a lost call again under the same one, and the service finds its turn.
    const taken = lost ?? (call.isNew ? stored.find(({ turn }) => turn === pending.turn) : undefined);
    return { pending, notes: taken ? [describeTakeOver(taken, this.earlier.countAfter(taken, stored))] : [] };
  }

  async #holdForLostCalls(
    call: Call,
    response: Response,
    stored: CallSummary[],
  ): Promise<ToolOutput | undefined> {
    if (response.reportedIn) return notStarted(`of what the result of call ${response.reportedIn} says`);
    const report = await this.earlier.reportLost(call, stored);
    if (report === undefined) return undefined;
    response.reportedIn = call.id;
    const output = notStarted('you have to know of earlier calls first');
    return { ...output, content: [...output.content, { type: 'text', text: report }] };
  }

  #onlyReads(name: string): boolean {
    return this.tools.some((tool) => tool.name === name && tool.readOnly);
  }

  /** Some models use an id again, so the input has to agree too. */
  async #isStored(call: Call, stored: CallSummary[]): Promise<boolean> {
    const namesake = stored.find(({ id, tool }) => id === call.id && tool === call.name);
    return namesake !== undefined && (await this.earlier.hasInput(namesake, call));
  }

  /** A turn that queued behind a request would run on its approval, even if the framework had rejected it since. */
  async #requestInTheWay(stored: CallSummary[], signal?: AbortSignal): Promise<ApprovalView | undefined> {
    for (const { turn } of stored.filter(({ status }) => status !== 'finished').reverse()) {
      const view = await this.client.turns.get(turn);
      const { approvals } = view.format ? await (await this.toolkit.resume(turn)).wait({ signal }) : view;
      if (approvals[0]) return approvals[0];
    }
    return undefined;
  }
}

/** The service does the same for calls that share a turn. */
function ruledOut(call: Call, { isStopped, failedCommand }: Response): Ended | undefined {
  if (isStopped) return { state: 'ended', output: notStarted('the agent was stopped') };
  if (call.name !== 'Bash' || failedCommand === undefined) return undefined;
  return { state: 'ended', output: notStarted(`Bash call ${failedCommand} of the same response failed`) };
}

function endOf(view: TurnView, notes: string[] = []): Ended {
  const isStopped = view.status === 'failed' || view.stopped !== undefined;
  return { state: 'ended', output: outputOf(view, notes), stopped: isStopped ? view : undefined };
}

function record(response: Response, call: Call, ended: Ended): void {
  const { errorKind } = ended.output;
  response.ended.set(call.id, ended);
  if (ended.stopped) response.isStopped = true;
  if (call.name === 'Bash' && errorKind && !NEVER_RAN.includes(errorKind)) response.failedCommand = call.id;
}

function describeWait({ id, summary, stillNeeded }: ApprovalView): string {
  return `${summary} waits in the inbox as ${id}, and needs ${stillNeeded ?? 'a person to decide'}.`;
}
