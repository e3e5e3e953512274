import type { Service } from '../runtime/service.js';
import { cancelledAmong } from '../store/call-lookups.js';
import { fromJson } from '../store/json.js';
import { SharedWatch } from '../store/shared-watch.js';
import { topic } from '../store/topics.js';

interface Watched {
  turn: string;
  call?: string;
  controller: AbortController;
}

/**
 * Aborts running work when the store says that its turn or call is cancelled. The store decides, not Temporal,
 * because the process that runs a tool need not be the one that holds its activity.
 */
export class Cancellations {
  readonly #watch: SharedWatch<Watched>;

  constructor(private readonly service: Pick<Service, 'store' | 'log'>) {
    this.#watch = new SharedWatch(service.store, topic('cancellation'), (watched) =>
      this.#look(watched).catch((error: unknown) =>
        service.log.warn({ err: error }, 'could not look for cancellations'),
      ),
    );
  }

  async during<T>(
    subject: { turn: string; call?: string; cancelledFor?: string },
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const controller = new AbortController();
    if (subject.cancelledFor !== undefined) controller.abort(new Error(subject.cancelledFor));
    const stopWatching = this.#watch.add({ ...subject, controller });
    try {
      return await work(controller.signal);
    } finally {
      stopWatching();
    }
  }

  async #look(watched: Watched[]): Promise<void> {
    const turnIds = [...new Set(watched.map(({ turn }) => turn))];
    const callKeys = watched.flatMap(({ call }) => call ?? []);
    const cancelled = await cancelledAmong(this.service.store.db, turnIds, callKeys);
    const reasons = new Map(cancelled.map(({ id, cancelReason }) => [id, fromJson(cancelReason)]));
    for (const { turn, call, controller } of watched) {
      const reason = reasons.get(call ?? turn) ?? reasons.get(turn);
      if (reason !== undefined) controller.abort(new Error(reason));
    }
  }
}
