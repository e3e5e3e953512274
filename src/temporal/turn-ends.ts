// One stream of events tells a worker of the end of every turn that it waits for.
import type { EventQuery, HoldfastClient } from '../client/index.js';

const ENDS: EventQuery = { types: ['turn.finished'] };

/** Whatever it misses, the wait's next attempt finds. So it keeps everything in memory, and may fail. */
export class TurnEnds {
  /** By turn, and then by who waits. */
  readonly #listeners = new Map<string, Map<string, () => void>>();
  readonly #stopped = new AbortController();
  #isFollowing = false;

  constructor(private readonly holdfast: () => HoldfastClient) {}

  /** Calls `onEnd` if the turn ends after this has resolved. It replaces the same waiter's earlier one. */
  async listen(turn: string, waiter: string, onEnd: () => void, signal: AbortSignal): Promise<void> {
    this.#listeners.set(
      turn,
      (this.#listeners.get(turn) ?? new Map<string, () => void>()).set(waiter, onEnd),
    );
    if (this.#isFollowing) return;
    let after = 0;
    for await (const { id } of this.holdfast().events({ ...ENDS, tail: 1, follow: false, signal }))
      after = id;
    if (!this.#isFollowing) void this.#follow(after);
  }

  forget(turn: string, waiter: string): void {
    const listeners = this.#listeners.get(turn);
    listeners?.delete(waiter);
    if (listeners?.size === 0) this.#listeners.delete(turn);
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #follow(after: number): Promise<void> {
    this.#isFollowing = true;
    try {
      for await (const { turn = '' } of this.holdfast().events({
        ...ENDS,
        after,
        signal: this.#stopped.signal,
      })) {
        this.#listeners.get(turn)?.forEach((onEnd) => onEnd());
        this.#listeners.delete(turn);
      }
    } catch {
      // The worker is stopping, or the token was refused. The next attempt is then refused too, and says so.
    } finally {
      this.#isFollowing = false;
    }
  }
}
