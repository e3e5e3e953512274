// Tells the service what becomes of each request, so that it can tell a repeat from a new call.
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { HoldfastClient, TurnView } from '../../client/index.js';
import { name } from '../../contract/basics.js';
import type { McpCallRequest, McpCallView, McpDelivery, McpWaiter } from '../../contract/mcp-calls.js';
import { InputError } from '../../errors/input-error.js';
import { messageOf } from '../../errors/message-of.js';
import { KEY_META } from '../../mcp/key-meta.js';
import { withNote } from './results.js';

/** A turn that ends this quickly is answered by the request that submits it. */
const QUICK_MS = 250;

/** Such as "Request timed out", "timed out after 5s", "TimeoutError" and "context deadline exceeded". */
const TIMEOUT = /time[ds]?[ _-]?out|deadline/i;

/** By request. */
const submitting = new Map<string, Promise<unknown>>();
/** Reports of clients that have given up. A repeat may be right behind one, and must not overtake it. */
const unreported = new Set<Promise<void>>();

export type Ending = Exclude<McpDelivery['outcome'], 'delivered'>;

export interface Reporter {
  client: HoldfastClient;
  /** For the person who runs the server. */
  tell: (text: string) => void;
}

/** A client that has only run out of patience still wants its call. */
export function endingFor(reason: unknown): Ending {
  return typeof reason === 'string' && TIMEOUT.test(reason) ? 'lost' : 'cancelled';
}

/** The request may have been answered already: the client then drops that answer. */
export function giveUp({ client, tell }: Reporter, request: string, outcome: Ending): Promise<void> {
  const reported: Promise<void> = Promise.allSettled([submitting.get(request)])
    .then(() => client.mcpCalls.report({ request, outcome }))
    .catch((error: unknown) => {
      const failed = outcome === 'cancelled' ? 'cancel a call' : 'record that a client has gone';
      tell(`Could not ${failed}: ${messageOf(error)}`);
    })
    .finally(() => unreported.delete(reported));
  unreported.add(reported);
  return reported;
}

/** The way of one request's result to its client. */
export class Delivery {
  #accepted?: McpCallView;
  #isSubmitted = false;
  #fetched?: string;

  constructor(
    private readonly reporter: Reporter,
    private readonly waiter: McpWaiter,
    private readonly signal: AbortSignal,
    /** As the client sent it. */
    private readonly key: unknown,
  ) {}

  async submit(call: Omit<McpCallRequest, 'waiter' | 'key'>): Promise<TurnView> {
    const key = name.optional().safeParse(this.key);
    if (!key.success)
      throw new InputError(`_meta["${KEY_META}"] must be text of 1 to 200 characters, with no control ones.`);
    await Promise.all(unreported);
    this.signal.throwIfAborted();
    const { waiter } = this;
    const sent = this.reporter.client.mcpCalls.submit({ ...call, waiter, key: key.data }, QUICK_MS);
    this.#isSubmitted = true;
    submitting.set(waiter.request, sent);
    this.#accepted = await sent.finally(() => submitting.delete(waiter.request));
    return this.#accepted.turn;
  }

  /** The answer will hold the result of an earlier call. */
  fetches(turn: string): void {
    this.#fetched = turn;
  }

  /** The answer will not be the call's result. */
  fail(outcome: Ending): void {
    if (!this.#isSubmitted) return;
    void giveUp(this.reporter, this.waiter.request, outcome);
    const turn = this.#accepted?.turn.turn;
    if (turn !== undefined && outcome === 'lost')
      this.reporter.tell(`The client no longer waits. Unless it has cancelled, see: holdfast wait ${turn}`);
  }

  /** Comes before the answer is sent, since a client that has it may at once make the same call on purpose. */
  async complete(result: CallToolResult): Promise<CallToolResult> {
    if (!this.#accepted && this.#fetched === undefined) return result;
    this.signal.throwIfAborted();
    await this.reporter.client.mcpCalls
      .report({ request: this.waiter.request, outcome: 'delivered', fetched: this.#fetched })
      .catch((error: unknown) => this.reporter.tell(`Could not record a delivery: ${messageOf(error)}`));
    const { attached, follows, turn } = this.#accepted ?? {};
    if (follows !== undefined)
      return withNote(result, mayHaveActed(follows), { 'holdfast/follows': follows });
    if (!attached || !turn) return result;
    // A client that sends a key knows that it repeats itself.
    const note = this.key === undefined ? notRunAgain(turn.turn) : undefined;
    return withNote(result, note, { 'holdfast/attached': true });
  }
}

function notRunAgain(turn: string): string {
  return `The same call was made earlier (turn ${turn}), and its answer had not been delivered. So it was not run again, and this is the result of that one run, which may not reflect what has changed since. If you do mean to run it once more, call it again.`;
}

function mayHaveActed(turn: string): string {
  return `The same call was made earlier (turn ${turn}) and was cancelled while it ran, so that attempt may have had an effect too.`;
}
