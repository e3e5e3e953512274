/** Keeps the first `size` items in some order out of any number, in bounded memory. */
export class Shortlist<Item> {
  total = 0;
  private items: Item[] = [];

  constructor(
    private readonly size: number,
    private readonly compare: (a: Item, b: Item) => number,
  ) {}

  add(item: Item): void {
    this.total++;
    if (this.items.push(item) > 2 * this.size + 1000) this.items = this.sorted();
  }

  sorted(): Item[] {
    return this.items.sort(this.compare).slice(0, this.size);
  }
}

/** An order that is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
