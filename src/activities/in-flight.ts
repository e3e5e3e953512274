// A stage's work belongs to the process, not to an activity: a local activity starts it, and if it is slow a
// regular one attaches to it. Neither a timeout nor a lost activity ever stops or repeats it.
import { ApplicationFailure, Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import type { Tuning } from '../config/tuning.js';

const SATURATED = 0.6;
const MOST_EXTRA_ROUNDS = 4;
/** With the pauses between retries, about three seconds. */
const FAILURES_OF_A_STALL = 6;

export class InFlight {
  /** Called at each further failure of a stage that keeps failing. */
  onStall?: (id: string, error: unknown) => void;
  readonly #failures = new LRUCache<string, number>({ max: 10_000, ttl: 30_000 });
  readonly #running = new Map<string, Promise<unknown>>();
  #isClosed = false;

  constructor(
    private readonly tuning: Tuning,
    private readonly log: Logger,
  ) {}

  /** Makes an activity of a stage. */
  activity<T>(name: string, stage: (id: string) => Promise<T>): (id: string) => Promise<T | 'slow'> {
    return (id) => {
      const context = Context.current();
      const key = `${name} ${id}`;
      // Answering `slow` makes the workflow schedule a regular activity, which waits in the host's task queue for the
      // next worker.
      if (this.#isClosed) return context.info.isLocal ? Promise.resolve('slow') : Promise.reject(dropped());
      if (context.info.isLocal) return this.#briefly(this.#start(key, () => stage(id)));
      const running = this.#running.get(key) as Promise<T> | undefined;
      return this.#heartbeating(running ?? this.#start(key, () => stage(id)), context);
    };
  }

  /** Runs a stage for another worker, whose activity waits for it. */
  run<T>(name: string, id: string, stage: () => Promise<T>): Promise<T> {
    return this.#isClosed ? Promise.reject(dropped()) : this.#start(`${name} ${id}`, stage);
  }

  /** From now on no stage begins here. */
  close(): void {
    this.#isClosed = true;
  }

  /** Resolves when the work that is running now has ended. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.#running.values());
  }

  /**
   * If this stage is already running, it read the store before the latest wake signal and may have missed what caused
   * it. So a new run is queued behind it.
   */
  #start<T>(key: string, stage: () => Promise<T>): Promise<T> {
    const work: Promise<T> = (this.#running.get(key)?.then(stage, stage) ?? stage())
      .catch((error: unknown) => {
        this.log.error({ err: error, stage: key }, 'a stage failed, and will be retried');
        const failures = (this.#failures.get(key) ?? 0) + 1;
        this.#failures.set(key, failures);
        if (failures >= FAILURES_OF_A_STALL) this.onStall?.(key.slice(key.indexOf(' ') + 1), error);
        // The error's own text may quote a user's content, which must not enter Temporal.
        throw ApplicationFailure.retryable("A fault in Holdfast's machinery; the worker's log has it");
      })
      .finally(() => this.#running.get(key) === work && this.#running.delete(key));
    this.#running.set(key, work);
    return work;
  }

  /** On a saturated worker everything is slow, and promoting it all would only add to the load. */
  async #briefly<T>(work: Promise<T>): Promise<T | 'slow'> {
    let timer: NodeJS.Timeout | undefined;
    const slow = new Promise<'slow'>((resolve) => {
      const began = performance.eventLoopUtilization();
      let rounds = 0;
      timer = setInterval(() => {
        const isSaturated = performance.eventLoopUtilization(began).utilization > SATURATED;
        if (!isSaturated || (rounds += 1) > MOST_EXTRA_ROUNDS) resolve('slow');
      }, this.tuning.promoteAfterMs);
    });
    try {
      return await Promise.race([work, slow]);
    } finally {
      clearInterval(timer);
    }
  }

  async #heartbeating<T>(work: Promise<T>, context: Context): Promise<T> {
    const timer = setInterval(() => context.heartbeat(), (context.info.heartbeatTimeoutMs ?? 2000) / 8);
    try {
      // Workflows never cancel a stage, so this is a worker that stops or an attempt that has timed out.
      return await Promise.race([work, context.cancelled.catch(() => Promise.reject(dropped()))]);
    } finally {
      clearInterval(timer);
    }
  }
}

function dropped(): ApplicationFailure {
  return ApplicationFailure.retryable('The attempt was dropped');
}
