// A heartbeating activity would cost several requests a second for a day. So a task's workflow is parked, and the
// worker watches the spool, records the end and wakes it. A watch that dies with its worker is taken up by the next.
import { stopCommand, trackCommand } from '../processes/command.js';
import { watchSpool } from '../processes/watch.js';
import { spoolOf } from '../runtime/paths.js';
import type { Service } from '../runtime/service.js';
import type { Task } from '../store/tables/tasks.js';
import { findTask, runningTasks } from '../store/tasks.js';
import type { WatchOutcome } from '../workflows/protocol.js';
import { refreshTask } from './finish.js';

/** An end is noticed at once. The poll is for a supervisor that was killed. */
const POLL_MS = 2000;

export class TaskWatch {
  readonly #watched = new Map<string, AbortController>();
  #stopped = false;

  constructor(private readonly service: Service) {}

  /** The one stage of a task's workflow. */
  async look(id: string): Promise<WatchOutcome> {
    const task = await findTask(this.service.store.db, id);
    if (task?.status !== 'running') return { next: 'end' };
    if (task.stoppedBy !== null) await stopCommand(spoolOf(this.service, task.callKey));
    if ((await refreshTask(this.service, task)).status !== 'running') return { next: 'end' };
    this.#watch(task);
    return { next: 'park' };
  }

  async watchAll(): Promise<void> {
    for (const task of await runningTasks(this.service.store.db, this.service.host)) this.#watch(task);
  }

  stop(): void {
    this.#stopped = true;
    for (const watch of this.#watched.values()) watch.abort();
  }

  #watch(task: Task): void {
    const { id, callKey } = task;
    if (this.#stopped || this.#watched.has(id)) return;
    const { log } = this.service;
    const spool = spoolOf(this.service, callKey);
    const watch = new AbortController();
    this.#watched.set(id, watch);
    const command = trackCommand(spool);
    watchSpool(spool, () => command.state().kind !== 'running' || undefined, watch.signal, {
      lastPollMs: POLL_MS,
    })
      .finally(command.close)
      .then(() => refreshTask(this.service, task))
      .catch((error: unknown) => {
        if (!this.#stopped)
          log.warn({ err: error, task: id }, 'a watch failed; the sweep will begin another');
      })
      .finally(() => this.#watched.delete(id));
  }
}
