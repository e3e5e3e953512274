import type { TurnScope } from '../../runtime/scope.js';
import type { Service } from '../../runtime/service.js';
import { emit } from '../../store/events.js';
import { toJson } from '../../store/json.js';
import type { Tx } from '../../store/store.js';
import { isAtVersion, updateTurn } from '../../store/turns.js';

const FLUSH_MS = 50;

interface Words {
  text: string;
  isFirst: boolean;
}

/**
 * Passes a model's words to the event log as they come, a few commits a second at most. A write may be made again,
 * so none uses up what its next try needs.
 */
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
      let words: Words | undefined;
      this.service.store
        .write((tx) => this.#show(tx, (words ??= this.#take())), { session: this.scope.session.id })
        .catch((error: unknown) => this.service.log.warn({ err: error }, 'text was not logged'));
    }, FLUSH_MS);
  }

  /** The stream is over, so what is left goes with the response's own write, however long that has to wait. */
  close(): void {
    clearTimeout(this.#timer);
  }

  /** The response enters the transcript. */
  async keep(tx: Tx): Promise<void> {
    this.close();
    const first = this.#shown ? undefined : true;
    if (this.#pending) await emit(tx, this.scope, { type: 'text.delta', text: this.#pending, first });
  }

  /** The response will not enter the transcript. */
  async discard(tx: Tx, reason: string): Promise<void> {
    this.#take();
    if (this.#shown) await emit(tx, this.scope, { type: 'text.discarded', reason });
  }

  async #show(tx: Tx, { text, isFirst }: Words): Promise<void> {
    const { turn, state } = this.scope;
    if (!text || !(await isAtVersion(tx.db, turn))) return;
    // If this process dies, this flag tells the next worker that streamed text has to be discarded.
    if (isFirst) await updateTurn(tx, turn.id, { state: toJson({ ...state, speaking: true }) });
    this.#shown = true;
    await emit(tx, this.scope, { type: 'text.delta', text, first: isFirst || undefined });
  }

  #take(): Words {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const text = this.#pending;
    this.#pending = '';
    return { text, isFirst: !this.#shown };
  }
}
