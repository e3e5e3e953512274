// Runs a turn's client tools in this process.
import type { ClientCallResult, ClientCallView, ClientToolDeclaration } from '../contract/client-tools.js';
import type { TurnRequest, TurnView } from '../contract/turns.js';
import { messageOf } from '../errors/message-of.js';
import { ClientCalls } from './client-calls.js';
import { HoldfastError } from './error.js';
import { pause, randomKey } from './platform.js';
import { LONG_POLL_MS, type Transport } from './transport.js';
import { Turns } from './turns.js';

export interface ClientToolContext extends ClientCallView {
  /** Aborted when the call is cancelled or its deadline passes. */
  signal: AbortSignal;
}

export interface ClientTool<Input = unknown, Output = unknown> extends ClientToolDeclaration {
  /** The input fits `inputSchema`. What it throws becomes an error result. */
  call(input: Input, context: ClientToolContext): Output | Promise<Output>;
  /** What the model reads. By default a string as it is, and anything else as JSON. */
  render?(output: Output): ClientCallResult['content'];
}

export interface ServeOptions {
  /** Only the calls of this session and its sub-agents. */
  session?: string;
  /** Only the calls of this turn and its sub-agents, and only until it ends. */
  turn?: string;
  /** How many calls run at once. By default 8. */
  concurrency?: number;
  /** Stops claiming. The calls that are running finish, and their results are stored. */
  signal?: AbortSignal;
}

const CONCURRENCY = 8;
const RENEWALS_PER_CLAIM = 3;
/** A timer that is set for much longer than this would fire at once. */
const LONGEST_RENEWAL_MS = 3_600_000;

export class ClientTools {
  readonly #calls: ClientCalls;
  readonly #turns: Turns;

  constructor(private readonly transport: Transport) {
    this.#calls = new ClientCalls(transport);
    this.#turns = new Turns(transport);
  }

  /** The tools without their code, for a turn's `clientTools`. */
  declare(tools: readonly ClientTool[]): ClientToolDeclaration[] {
    return tools.map(({ call: _call, render: _render, ...declaration }) => declaration);
  }

  /** Submits a turn with these tools, and serves them until it ends. After an abort the turn goes on without them. */
  async run(
    request: Omit<TurnRequest, 'clientTools'>,
    tools: readonly ClientTool[],
    options: Pick<ServeOptions, 'concurrency' | 'signal'> = {},
  ): Promise<TurnView> {
    checkConcurrency(options.concurrency);
    options.signal?.throwIfAborted();
    const { turn } = await this.#turns.submit({ ...request, clientTools: this.declare(tools) });
    await this.serve(tools, { ...options, turn });
    return this.#turns.wait(turn, options.signal);
  }

  /** Claims and runs the calls to these tools in this token's own turns, through any restart of the service. */
  async serve(
    tools: readonly ClientTool[],
    { concurrency = CONCURRENCY, signal, ...scope }: ServeOptions = {},
  ): Promise<void> {
    checkConcurrency(concurrency);
    if (tools.length === 0) return;
    const filter = { ...scope, tools: tools.map(({ name }) => name) };
    const running = new Set<Promise<void>>();
    const fault = new AbortController();
    const stop = AbortSignal.any([fault.signal, ...(signal ? [signal] : [])]);
    try {
      while (!stop.aborted) {
        if (running.size >= concurrency) await Promise.race(running);
        // The wait is apart from the claim, so that a stop or a crash during the wait strands no call.
        const query = { ...filter, claimable: true, limit: 1 };
        const { calls, turnEnded } = await this.transport.retryWhileAway(
          () => this.#calls.page(query, { waitMs: LONG_POLL_MS, signal: stop }),
          stop,
        );
        if (turnEnded) break;
        if (calls.length === 0) continue;
        const key = randomKey();
        const { call } = await this.#calls.claim({ ...filter, key }, { signal: stop });
        if (!call) continue;
        const work: Promise<void> = this.#runCall(
          tools.find(({ name }) => name === call.tool)!,
          call,
          key,
        )
          .catch((error: unknown) => fault.abort(error))
          .finally(() => running.delete(work));
        running.add(work);
      }
    } catch (error) {
      if (!stop.aborted) throw error;
    } finally {
      await Promise.all(running);
    }
    fault.signal.throwIfAborted();
  }

  async #runCall(tool: ClientTool, call: ClientCallView, key: string): Promise<void> {
    const [ended, done] = [new AbortController(), new AbortController()];
    // Whatever makes these fail, such as a revoked token, is reported when the result is sent.
    this.#awaitEnd(call, done.signal).then(
      () => ended.abort(new Error('The call has ended: it was cancelled, or its deadline has passed.')),
      () => undefined,
    );
    this.#keepClaim(call, key, done.signal).catch(() => undefined);
    const result = await resultOf(tool, { ...call, signal: ended.signal });
    done.abort();
    try {
      await this.#calls.complete(call.id, result).catch((error: unknown) => {
        if (!hasCode(error, 'invalid_request', 'too_large')) throw error;
        return this.#calls.complete(call.id, unusable(tool, error));
      });
    } catch (error) {
      // The service keeps a late result. A call that is not found has been deleted with its session.
      if (!hasCode(error, 'conflict', 'not_found')) throw error;
    }
  }

  async #awaitEnd({ id }: ClientCallView, signal: AbortSignal): Promise<void> {
    const poll = (): Promise<ClientCallView> => this.#calls.get(id, { waitMs: LONG_POLL_MS, signal });
    for (;;) {
      const { status } = await this.transport.retryWhileAway(poll, signal);
      if (status !== 'claimed' && status !== 'waiting') return;
    }
  }

  async #keepClaim({ id, claimTimeoutMs }: ClientCallView, key: string, signal: AbortSignal): Promise<void> {
    if (claimTimeoutMs === undefined) return;
    do await pause(Math.min(claimTimeoutMs / RENEWALS_PER_CLAIM, LONGEST_RENEWAL_MS), signal);
    while ((await this.#calls.claim({ key, call: id }, { signal })).call);
  }
}

function checkConcurrency(concurrency: number = CONCURRENCY): void {
  if (!(concurrency >= 1)) throw new RangeError(`concurrency must be at least 1; got ${concurrency}`);
}

async function resultOf(tool: ClientTool, context: ClientToolContext): Promise<ClientCallResult> {
  let output: unknown;
  try {
    output = await tool.call(context.input, context);
  } catch (error) {
    return { content: `${tool.name} failed: ${messageOf(error)}`, isError: true };
  }
  try {
    if (tool.render) return { content: tool.render(output) };
    return { content: typeof output === 'string' ? output : (JSON.stringify(output) ?? '') };
  } catch (error) {
    return unusable(tool, error);
  }
}

function unusable({ name }: ClientTool, error: unknown): ClientCallResult {
  const content = `${name} ran, so do not repeat the call, but its result cannot be shown: ${messageOf(error)}`;
  return { content, isError: true };
}

function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof HoldfastError && codes.includes(error.code);
}
