/** Enough to keep the thread busy, and few enough that a turn of the event loop stays short. */
const STAGES_IN_A_TURN = 4;

/**
 * Lets a few stages begin in each turn of the event loop, a person's before those of jobs and scripts. While the
 * thread has time to spare nothing waits. When it has none, the queue forms here, where it can be ordered, and a
 * stage that waits for a model or a command takes no room.
 */
export class Admission {
  readonly #people: (() => void)[] = [];
  readonly #bulk: (() => void)[] = [];
  #begun = 0;

  run<T>(isBulk: boolean, stage: () => Promise<T>): Promise<T> {
    if (this.#begun < STAGES_IN_A_TURN) {
      this.#count();
      return stage();
    }
    return new Promise<void>((admit) => (isBulk ? this.#bulk : this.#people).push(admit)).then(stage);
  }

  #count(): void {
    if ((this.#begun += 1) === 1) setImmediate(() => this.#nextTurn());
  }

  /** The last place of each turn is for bulk work, which would otherwise never run beside a crowd of people. */
  #nextTurn(): void {
    this.#begun = 0;
    const people = this.#people.splice(0, STAGES_IN_A_TURN - Math.min(1, this.#bulk.length));
    for (const admit of [...people, ...this.#bulk.splice(0, STAGES_IN_A_TURN - people.length)]) {
      this.#count();
      admit();
    }
  }
}
