// Frameworks start all calls of a response at once. This lets them through one at a time, in the order asked.

export class CallOrder {
  #arrived: { position: number; enter: () => void }[] = [];
  #last: Promise<unknown> = Promise.resolve();

  /** Calls that arrive together go by `position`, and then by arrival. `work` keeps its caller's async context. */
  async run<T>(position: number, work: () => Promise<T>): Promise<T> {
    if (this.#arrived.length === 0) setTimeout(() => this.#admit());
    await new Promise<void>((enter) => this.#arrived.push({ position, enter }));
    const done = this.#last.then(work);
    this.#last = Promise.allSettled([done]);
    return done;
  }

  #admit(): void {
    const together = this.#arrived.splice(0).sort((one, other) => one.position - other.position);
    for (const { enter } of together) enter();
  }
}
