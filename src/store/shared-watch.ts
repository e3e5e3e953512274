import { setTimeout as sleep } from 'node:timers/promises';
import { FALLBACK_MS } from './change-feed.js';
import type { Store } from './store.js';
import type { Topic } from './topics.js';

/** However often the topic changes, looks are this far apart. */
const GAP_MS = 100;

/**
 * One look for all the members in a process: when a topic that is not logged changes, and now and then in case that
 * notification was lost. With no members there is none.
 */
export class SharedWatch<Member> {
  readonly #members = new Set<Member>();
  #timer: NodeJS.Timeout | undefined;
  #changedAt = -Infinity;
  #isLooking = false;
  #isStale = false;

  /** `look` must not throw. */
  constructor(
    store: Store,
    topic: Topic,
    private readonly look: (members: Member[]) => Promise<void>,
  ) {
    store.changeFeed.listen([topic], () => {
      this.#changedAt = performance.now();
      this.#lookSoon();
    });
  }

  /** For a member that has just read the store itself. Returns the function that removes it. */
  add(member: Member): () => void {
    this.#members.add(member);
    this.#timer ??= setInterval(() => this.#tick(), FALLBACK_MS).unref();
    // The change may have come between the member's own read and now.
    if (performance.now() - this.#changedAt < FALLBACK_MS) this.#lookSoon();
    return () => void this.#members.delete(member);
  }

  #tick(): void {
    if (this.#members.size > 0) return this.#lookSoon();
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #lookSoon(): void {
    this.#isStale = true;
    if (!this.#isLooking) void this.#lookWhileStale();
  }

  async #lookWhileStale(): Promise<void> {
    this.#isLooking = true;
    while (this.#isStale && this.#members.size > 0) {
      this.#isStale = false;
      await Promise.all([this.look([...this.#members]), sleep(GAP_MS, undefined, { ref: false })]);
    }
    this.#isLooking = false;
  }
}
