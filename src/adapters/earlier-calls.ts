// A framework may die before it has saved a response. It then asks the model again, which makes the same call under
// a new id, or in other words. The session's own record of calls is what shows that it has been made already.
import { isDeepStrictEqual } from 'node:util';
import { HoldfastError, type CallSummary, type HoldfastClient } from '../client/index.js';
import { isObject } from '../text/json.js';
import type { Call } from './call.js';
import { describeLost } from './lost-calls.js';

const MOST_CALLS = 200;
const MOST_REPORTED = 20;

export class EarlierCalls {
  /** For each lost call that was taken over, the id of the call that did. */
  readonly #takenBy = new Map<string, string>();
  readonly #submitted = new Set<string>();
  /** The keys of lost calls that the model has been told of. */
  readonly #reported = new Set<string>();

  constructor(
    private readonly client: HoldfastClient,
    private readonly session: string,
    private readonly onlyReads: (tool: string) => boolean,
  ) {}

  async list(): Promise<CallSummary[]> {
    return firstOfEachTurn(await this.all());
  }

  /** The session's latest calls, newest first. */
  async all(): Promise<CallSummary[]> {
    try {
      return (await this.client.sessions.calls(this.session, { limit: MOST_CALLS })).calls;
    } catch (error) {
      if (error instanceof HoldfastError && error.code === 'not_found') return [];
      throw error;
    }
  }

  submitting(call: Call): void {
    this.#submitted.add(call.id);
  }

  /** Whether this process has submitted the call, or taken it over. */
  isOurs(id: string): boolean {
    return this.#submitted.has(id);
  }

  /** The id under which the framework knows a stored call. */
  idOf({ key, id }: CallSummary): string {
    return this.#takenBy.get(key) ?? id;
  }

  async hasInput(stored: CallSummary, { name, input }: Call): Promise<boolean> {
    const detail = await this.client.sessions.call(this.session, stored.key);
    return isDeepStrictEqual(effectOf(name, detail.input), effectOf(name, input));
  }

  /** The oldest call like this one that the conversation has lost. It belongs to this one from now on. */
  async takeOver(call: Call, stored: CallSummary[]): Promise<CallSummary | undefined> {
    const taken = stored.find(({ key }) => this.#takenBy.get(key) === call.id);
    if (taken || stored.some(({ id }) => id === call.id)) return taken;
    // Once the conversation has been saved, or has changed something, an older result is of no use to it.
    const isPast = (known: CallSummary): boolean =>
      call.knows(known.id) && (!this.isOurs(known.id) || this.#mayHaveActed(known));
    for (const earlier of this.#lost(call, stored, isPast)) {
      if (earlier.tool !== call.name || !(await this.hasInput(earlier, call))) continue;
      if (!(await this.#isFromLoop(earlier))) continue;
      this.#takenBy.set(earlier.key, call.id);
      return earlier;
    }
    return undefined;
  }

  /** What the model has to hear before a new call runs, since that may be a lost one in other words. Said once. */
  async reportLost(call: Call, stored: CallSummary[]): Promise<string | undefined> {
    // No call is submitted before the model has heard of all that came before it.
    const lost = this.#lost(call, stored, ({ id, key }) => call.knows(id) || this.#reported.has(key));
    const latest = await Promise.all(
      lost
        .slice(-MOST_REPORTED)
        .map(async (earlier) =>
          (await this.#isFromLoop(earlier)) ? this.client.sessions.call(this.session, earlier.key) : [],
        ),
    );
    for (const { key } of lost) this.#reported.add(key);
    const details = latest.flat();
    return details.length > 0 ? describeLost(details, lost.length - latest.length) : undefined;
  }

  /** How many calls that may have changed something came after this one. */
  countAfter(earlier: CallSummary, stored: CallSummary[]): number {
    return stored.slice(0, stored.indexOf(earlier)).filter((later) => this.#mayHaveActed(later)).length;
  }

  /** Those after the newest call that is `isPast`, oldest first. */
  #lost(call: Call, stored: CallSummary[], isPast: (stored: CallSummary) => boolean): CallSummary[] {
    const end = stored.findIndex(isPast);
    return stored
      .slice(0, end < 0 ? undefined : end)
      .filter((earlier) => this.#mayHaveActed(earlier) && !call.knows(this.idOf(earlier)))
      .reverse();
  }

  #mayHaveActed(stored: CallSummary): boolean {
    return !this.onlyReads(stored.tool) && !cameToNothing(stored);
  }

  /** Someone else, such as a schedule, may run calls in this session too. */
  async #isFromLoop({ turn }: CallSummary): Promise<boolean> {
    return (await this.client.turns.get(turn)).format !== undefined;
  }
}

/** Newest first. A turn's other calls were made by its first, or are reads that share the turn with it. */
export function firstOfEachTurn(calls: CallSummary[]): CallSummary[] {
  return [...new Map(calls.map((call) => [call.turn, call])).values()];
}

/** A person's denial counts as something: to ask again would get round it. */
function cameToNothing({ status, startedAt, waits }: CallSummary): boolean {
  return status === 'finished' && startedAt === undefined && waits.length === 0;
}

/** A model that is asked again seldom describes its command in the same words. */
function effectOf(tool: string, input: unknown): unknown {
  if (tool !== 'Bash' || !isObject(input)) return input;
  const { description: _description, timeout: _timeout, ...effect } = input;
  return effect;
}
