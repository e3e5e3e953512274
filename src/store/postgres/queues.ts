import pLimit, { type LimitFunction } from 'p-limit';

/** A queue for each key, for as long as it is in use. */
export class Queues {
  readonly #queues = new Map<string, { limit: LimitFunction; users: number }>();

  constructor(private readonly atOnce: number) {}

  /** Without a key, `work` runs at once. */
  async run<T>(key: string | undefined, work: () => Promise<T>): Promise<T> {
    if (key === undefined) return work();
    const queue = this.#queues.get(key) ?? { limit: pLimit(this.atOnce), users: 0 };
    this.#queues.set(key, queue);
    queue.users += 1;
    try {
      return await queue.limit(work);
    } finally {
      if ((queue.users -= 1) === 0) this.#queues.delete(key);
    }
  }
}
