import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 10;

/** SQLite answers at once, so a long loop of queries would never let other requests, or heartbeats, be served. */
export async function* paced<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let since = performance.now();
  for (const item of items) {
    if (performance.now() - since > SLICE_MS) {
      await nextTurn();
      since = performance.now();
    }
    yield item;
  }
}
