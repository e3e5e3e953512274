import type { Service } from '../pipeline/runtime.js';
import { emit, type Origin } from '../store/events.js';
import type { Tx } from '../store/store.js';

const FLUSH_MS = 50;

/** Passes a model's words to the event log as they come, a few commits a second at most. */
export class LiveText {
  #pending = '';
  #shown = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly service: Service,
    private readonly origin: Origin,
  ) {}

  add(delta: string): void {
    this.#pending += delta;
    this.#timer ??= setTimeout(() => {
      this.service.store
        .write((tx) => this.flush(tx))
        .catch((error: unknown) => this.service.log.warn({ err: error }, 'text was not logged'));
    }, FLUSH_MS);
  }

  async flush(tx: Tx): Promise<void> {
    const text = this.#take();
    if (!text) return;
    this.#shown = true;
    await emit(tx, this.origin, { type: 'text.delta', text });
  }

  /** The response will not enter the transcript. */
  async discard(tx: Tx, reason: string): Promise<void> {
    this.#take();
    if (this.#shown) await emit(tx, this.origin, { type: 'text.discarded', reason });
  }

  #take(): string {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const text = this.#pending;
    this.#pending = '';
    return text;
  }
}
