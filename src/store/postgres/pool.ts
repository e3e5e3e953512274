import pLimit, { type LimitFunction } from 'p-limit';
import { Connection, type Limits } from './connection.js';

/** Until then an idle connection keeps one of the server's places from other processes. */
const IDLE_MS = 30_000;

/** The connections of a process for reading and writing, which are opened when they are first needed. */
export class Pool {
  readonly #limit: LimitFunction;
  /** The longest idle first. */
  readonly #idle: { connection: Connection; since: number }[] = [];
  readonly #trimming = setInterval(() => this.#trim(), IDLE_MS).unref();
  #isClosed = false;

  constructor(
    private readonly url: string,
    private readonly limits: Limits,
  ) {
    this.#limit = pLimit(limits.connections);
  }

  /** `work` must leave no transaction open. */
  use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.#limit(async () => {
      if (this.#isClosed) throw new Error('The store is closed');
      const connection = this.#takeIdle() ?? (await Connection.open(this.url, this.limits));
      try {
        return await work(connection);
      } finally {
        if (this.#isClosed) await connection.close();
        if (!connection.lost) this.#idle.push({ connection, since: performance.now() });
      }
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#trimming);
    await Promise.all(this.#idle.splice(0).map(({ connection }) => connection.close()));
  }

  #takeIdle(): Connection | undefined {
    while (this.#idle.at(-1)?.connection.lost) this.#idle.pop();
    return this.#idle.pop()?.connection;
  }

  /** One stays, so that a server with no place left cannot lock this process out. */
  #trim(): void {
    const longAgo = performance.now() - IDLE_MS;
    while (this.#idle.length > 1 && (this.#idle[0]?.since ?? Infinity) < longAgo)
      void this.#idle.shift()?.connection.close();
  }
}
