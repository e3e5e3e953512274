// A framework may die before it has saved a response. It then asks the model again, which makes the same call under
// a new id. The session's own record of calls is what shows that it has been made already.
import { isDeepStrictEqual } from 'node:util';
import { HoldfastError, type CallSummary, type HoldfastClient } from '../client/index.js';
import { isObject } from '../text/json.js';
import type { Call } from './call.js';

const MOST_CALLS = 200;

export class EarlierCalls {
  /** For each lost call that was taken over, the id of the call that did. */
  readonly #takenBy = new Map<string, string>();
  readonly #submitted = new Set<string>();

  constructor(
    private readonly client: HoldfastClient,
    private readonly session: string,
  ) {}

  /** The first call of each of the session's latest turns, newest first. The others were made by that call. */
  async list(): Promise<CallSummary[]> {
    try {
      const { calls } = await this.client.sessions.calls(this.session, { limit: MOST_CALLS });
      return [...new Map(calls.map((call) => [call.turn, call])).values()];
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
    // The conversation was saved after this call, so nothing before it was lost in a crash.
    const saved = stored.findIndex(({ id }) => call.knows(id) && !this.isOurs(id));
    for (const earlier of stored.slice(0, saved < 0 ? undefined : saved).reverse()) {
      if (earlier.tool !== call.name || call.knows(this.idOf(earlier)) || cameToNothing(earlier)) continue;
      if (!(await this.hasInput(earlier, call))) continue;
      // Someone else, such as a schedule, ran it in this session.
      if (!(await this.client.turns.get(earlier.turn)).format) continue;
      this.#takenBy.set(earlier.key, call.id);
      return earlier;
    }
    return undefined;
  }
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
