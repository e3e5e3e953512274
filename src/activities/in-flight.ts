// A stage's work belongs to the process, not to an activity: a local activity starts it, and if it is slow a
// regular one attaches to it. Neither a timeout nor a lost activity ever stops or repeats it.
import { ApplicationFailure, Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import type { Tuning } from '../config/tuning.js';
import type { Activity, Setting } from '../workflows/protocol.js';
import { Admission } from './admission.js';

const SATURATED = 0.6;
const MOST_EXTRA_ROUNDS = 4;
/** With the pauses between retries, about three seconds. */
const FAILURES_OF_A_STALL = 6;
/** The workflow task slots that slow stages leave for work that arrives. Each of the SDK's ten pollers takes one. */
const SPARE_SLOTS = { share: 0.2, least: 16 };
const STEPS = new Set(['step', 'laneStep']);
/** Longer than a workflow takes to go from one stage to the next, or to report its task. */
export const BETWEEN_STAGES_MS = 1000;

export class InFlight {
  /** Called at each further failure of a stage that keeps failing. */
  onStall?: (id: string, error: unknown) => void;
  readonly #failures = new LRUCache<string, number>({ max: 10_000, ttl: 30_000 });
  readonly #running = new Map<string, Promise<unknown>>();
  readonly #admission = new Admission();
  /** For each local activity, what makes it answer `slow`. */
  readonly #local = new Set<() => void>();
  /** How many activities each workflow has here. */
  readonly #activities = new Map<string, number>();
  readonly #lately = new LRUCache<string, true>({ max: 10_000, ttl: BETWEEN_STAGES_MS });
  /**
   * The workflows that were last at work, with what promotes their lone stages. When the SDK's cache is full, it drops
   * its oldest workflow even in a local activity, whose task then times out. So that stage is promoted beforehand.
   */
  readonly #recent: LRUCache<string, Set<() => void>>;
  #isClosed = false;

  constructor(
    private readonly tuning: Tuning,
    private readonly log: Logger,
  ) {
    this.#recent = new LRUCache({
      maxSize: Math.max(1, withoutSpare(tuning.maxCachedWorkflows)),
      sizeCalculation: () => 1,
      dispose: (local) => local.forEach((promote) => promote()),
    });
  }

  /** Makes an activity of a stage. */
  activity<T>(name: string, stage: (id: string) => Promise<T>): Activity<T> {
    return (id, setting = {}) => {
      // In the service's bundle it is there only before the first await.
      const context = Context.current();
      const key = `${name} ${id}`;
      // Answering `slow` makes the workflow schedule a regular activity, which waits in the host's task queue for the
      // next worker.
      if (this.#isClosed) return context.info.isLocal ? Promise.resolve('slow') : Promise.reject(dropped());
      const start = (): Promise<T> =>
        this.#start(key, () => this.#admission.run(setting.bulk === true, () => stage(id)));
      const workflowId = context.info.workflowExecution?.workflowId ?? id;
      const ownLocal = this.#touch(workflowId);
      const outcome = context.info.isLocal
        ? this.#briefly(start(), this.#holdMs(name, setting), setting.alone ? ownLocal : undefined)
        : this.#heartbeating((this.#running.get(key) as Promise<T> | undefined) ?? start(), context);
      return this.#noting(workflowId, outcome);
    };
  }

  /** Whether this worker is at work on the workflow. */
  isActive(workflowId: string): boolean {
    return this.#activities.has(workflowId) || this.#lately.has(workflowId);
  }

  /** Runs a stage for another worker, whose activity waits for it. */
  run<T>(name: string, id: string, stage: () => Promise<T>): Promise<T> {
    return this.#isClosed ? Promise.reject(dropped()) : this.#start(`${name} ${id}`, stage);
  }

  /** From now on no stage begins here, and those that run keep no workflow task open. */
  close(): void {
    this.#isClosed = true;
    for (const promote of this.#local) promote();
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

  async #noting<T>(workflowId: string, outcome: Promise<T>): Promise<T> {
    this.#activities.set(workflowId, (this.#activities.get(workflowId) ?? 0) + 1);
    try {
      return await outcome;
    } finally {
      const left = (this.#activities.get(workflowId) ?? 1) - 1;
      if (left > 0) this.#activities.set(workflowId, left);
      else this.#activities.delete(workflowId);
      this.#lately.set(workflowId, true);
      this.#touch(workflowId);
    }
  }

  #touch(workflowId: string): Set<() => void> {
    const local = this.#recent.get(workflowId) ?? new Set();
    if (!this.#recent.has(workflowId)) this.#recent.set(workflowId, local);
    return local;
  }

  /**
   * While a local activity runs, its workflow hears no signal and starts no child or timer. Only a stage that is alone
   * can afford that for long, and only while the worker has slots to spare.
   */
  #holdMs(name: string, { alone }: Setting): number {
    const { tuning } = this;
    const slots = Math.min(tuning.maxWorkflowTasks, tuning.maxCachedWorkflows, tuning.maxActivities);
    if (!alone || this.#local.size >= withoutSpare(slots)) return tuning.promoteAfterMs;
    return STEPS.has(name) ? tuning.promoteStepAfterMs : tuning.promoteLoneCallAfterMs;
  }

  /** On a saturated worker everything is slow, and promoting it all would only add to the load. */
  async #briefly<T>(work: Promise<T>, holdMs: number, ownLocal?: Set<() => void>): Promise<T | 'slow'> {
    let promote = (): void => {};
    const slow = new Promise<'slow'>((resolve) => (promote = () => resolve('slow')));
    const began = performance.eventLoopUtilization();
    let rounds = 0;
    const timer = setInterval(() => {
      const isSaturated = performance.eventLoopUtilization(began).utilization > SATURATED;
      if (!isSaturated || (rounds += 1) > MOST_EXTRA_ROUNDS) promote();
    }, holdMs);
    this.#local.add(promote);
    ownLocal?.add(promote);
    try {
      return await Promise.race([work, slow]);
    } finally {
      this.#local.delete(promote);
      ownLocal?.delete(promote);
      clearInterval(timer);
    }
  }

  async #heartbeating<T>(work: Promise<T>, context: Context): Promise<T> {
    const timer = setInterval(
      () => context.heartbeat(),
      (context.info.heartbeatTimeoutMs ?? this.tuning.heartbeatTimeoutMs) / 3,
    );
    try {
      // Workflows never cancel a stage, so this is a worker that stops or an attempt that has timed out.
      return await Promise.race([work, context.cancelled.catch(() => Promise.reject(dropped()))]);
    } finally {
      clearInterval(timer);
    }
  }
}

function withoutSpare(slots: number): number {
  return slots - Math.max(SPARE_SLOTS.least, Math.floor(slots * SPARE_SLOTS.share));
}

function dropped(): ApplicationFailure {
  return ApplicationFailure.retryable('The attempt was dropped');
}
