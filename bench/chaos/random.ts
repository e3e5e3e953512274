import { createHash } from 'node:crypto';

/** A stream of choices that depends only on its name, so that one part's draws do not shift another's. */
export class Random {
  #draws = 0;

  constructor(private readonly name: string) {}

  fork(name: string | number): Random {
    return new Random(`${this.name}/${name}`);
  }

  between(least: number, most: number): number {
    const bytes = createHash('sha256').update(`${this.name}#${this.#draws++}`).digest();
    return least + (bytes.readUInt32BE() / 2 ** 32) * (most - least);
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<T>(items: readonly T[]): T {
    return items[Math.floor(this.between(0, items.length))]!;
  }

  /** A key, as often as its weight says. */
  weighted<Key extends string>(weights: Record<Key, number>): Key {
    const entries = Object.entries(weights) as [Key, number][];
    return this.pick(entries.flatMap(([key, weight]) => Array<Key>(weight).fill(key)));
  }
}
