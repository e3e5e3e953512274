// A session's turns run one after another, so reads overlap only if they share a turn. A framework can pause only
// for a call that has a turn of its own, so a shared turn is given up as soon as one of its calls wants a person.
import type { CallSummary, Toolkit, TurnView } from '../client/index.js';
import { digest } from '../text/ids.js';
import type { Call } from './call.js';
import type { EarlierCalls } from './earlier-calls.js';

export class SharedReads {
  /** By response, the calls that the framework is about to hand over, in the order asked. */
  readonly #expected = new WeakMap<object, { call: Call; position: number }[]>();
  /** Each try with one of these tools would leave a withdrawn request behind. */
  readonly #asking = new Set<string>();

  constructor(
    private readonly toolkit: Toolkit,
    private readonly earlier: EarlierCalls,
    private readonly onlyReads: (tool: string) => boolean,
  ) {}

  /** Calls with the same `position` go by arrival. */
  expect(call: Call, position = 0): void {
    const others = (this.#expected.get(call.response) ?? []).filter((other) => other.call.id !== call.id);
    const all = [...others, { call, position }].sort((one, other) => one.position - other.position);
    this.#expected.set(call.response, all);
  }

  /** Submits a read together with those that directly follow it, if there are any. Returns their turn. */
  async start(call: Call, signal?: AbortSignal): Promise<string | undefined> {
    const expected = (this.#expected.get(call.response) ?? []).map((each) => each.call);
    const at = expected.findIndex((other) => sharedId(other) === sharedId(call));
    const rest = at < 0 ? [] : expected.slice(at);
    const end = rest.findIndex(({ name }) => !this.onlyReads(name) || this.#asking.has(name));
    const reads = end < 0 ? rest : rest.slice(0, end);
    if (reads.length < 2) return undefined;
    const blocks = reads.map((read) => ({
      type: 'tool_use',
      id: sharedId(read),
      name: read.name,
      input: read.input,
    }));
    return (await this.toolkit.run(blocks, { wait: false, key: 'reads', signal }))?.turn;
  }

  /** The shared turn that has this call, whichever process began it. */
  find(call: Call, stored: CallSummary[]): string | undefined {
    const id = sharedId(call);
    return stored.find((other) => other.id === id)?.turn;
  }

  /** The ended turn, as if it had only this call. Undefined if the call has to be made again, alone. */
  async outcome(call: Call, turn: string, signal?: AbortSignal): Promise<TurnView | undefined> {
    const pending = await (await this.toolkit.resume(turn)).wait({ signal });
    const { view } = pending.status === 'running' ? await pending.cancel() : pending;
    const calls = view.status === 'cancelled' ? await this.earlier.all() : [];
    const asking = calls.filter((other) => other.turn === turn && other.waits.length > 0);
    for (const { tool } of asking) this.#asking.add(tool);
    const kept = view.results.filter(({ errorKind }) => asking.length === 0 || errorKind !== 'cancelled');
    const result = kept.find(({ id }) => id === sharedId(call));
    if (!result) return undefined;
    // What concerns the whole turn is said once, and a stop only after each read has had its result.
    const isLast = result === kept.at(-1);
    return { ...view, results: [result], ...(!isLast && { messages: [], stopped: undefined }) };
  }
}

/** Not the model's id, which some models use again, and which a call keeps if it is made again alone. */
function sharedId({ id, name, input, repeat }: Call): string {
  return `read-${digest(JSON.stringify([id, name, input, repeat])).slice(0, 24)}`;
}
