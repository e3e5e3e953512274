import type { Service } from '../../pipeline/runtime.js';
import type { TurnScope } from '../../pipeline/scope.js';
import { emit } from '../../store/events.js';
import { toJson } from '../../store/json.js';
import type { Tx } from '../../store/store.js';
import { isAtVersion, updateTurn } from '../../store/turns.js';

const FLUSH_MS = 50;

/** Passes a model's words to the event log as they come, a few commits a second at most. */
export class LiveText {
  #pending = '';
  #shown = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly service: Service,
    private readonly scope: TurnScope,
  ) {}

  add(delta: string): void {
    this.#pending += delta;
    this.#timer ??= setTimeout(() => {
      this.service.store
        .write((tx) => this.#show(tx))
        .catch((error: unknown) => this.service.log.warn({ err: error }, 'text was not logged'));
    }, FLUSH_MS);
  }

  /** The response enters the transcript. */
  async keep(tx: Tx): Promise<void> {
    const text = this.#take();
    if (text) await emit(tx, this.scope, { type: 'text.delta', text });
  }

  /** The response will not enter the transcript. */
  async discard(tx: Tx, reason: string): Promise<void> {
    this.#take();
    if (this.#shown) await emit(tx, this.scope, { type: 'text.discarded', reason });
  }

  async #show(tx: Tx): Promise<void> {
    const { turn, state } = this.scope;
    const text = this.#take();
    if (!text || !(await isAtVersion(tx.db, turn))) return;
    // If this process dies, the mark tells the next one that there are words to take back.
    if (!this.#shown) await updateTurn(tx, turn.id, { state: toJson({ ...state, speaking: true }) });
    this.#shown = true;
    await emit(tx, this.scope, { type: 'text.delta', text });
  }

  #take(): string {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const text = this.#pending;
    this.#pending = '';
    return text;
  }
}
