/** Lets a limited number of a group's calls run at once, first come first served. */
export class Slots {
  #free: number;
  readonly #queue: { wanted: number; admit: () => void }[] = [];

  constructor(readonly size: number) {
    this.#free = size;
  }

  async run<T>(alone: boolean, work: () => Promise<T>): Promise<T> {
    const wanted = alone ? this.size : 1;
    await new Promise<void>((admit) => {
      this.#queue.push({ wanted, admit });
      this.#admit();
    });
    try {
      return await work();
    } finally {
      this.#free += wanted;
      this.#admit();
    }
  }

  #admit(): void {
    for (let next = this.#queue[0]; next && next.wanted <= this.#free; next = this.#queue[0]) {
      this.#queue.shift();
      this.#free -= next.wanted;
      next.admit();
    }
  }
}
